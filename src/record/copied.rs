//! Undoes what terminals, web pages and word processors do to a line that is copied from them.

use std::sync::LazyLock;

use memchr::memchr3;
use regex::bytes::Regex;

const ESCAPE: u8 = 0x1b;

/// The line without colours, no-break spaces and curly quotes, if it may have any.
#[inline]
pub fn cleaned(line: &[u8]) -> Option<Vec<u8>> {
    // The last byte of a no-break space, and the first of a curly quote.
    memchr3(ESCAPE, 0xa0, 0xe2, line).map(|_| clean(line))
}

#[cold]
fn clean(line: &[u8]) -> Vec<u8> {
    // Only colours: a terminal's own parser would let a stray escape swallow the rest of the line.
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("the pattern is valid"));
    let line = if line.contains(&ESCAPE) { COLOUR.replace_all(line, b"") } else { line.into() };
    // Beside straight quotes, curly ones are quoted text, and must not end the string they are in.
    let had_straight_quotes = line.contains(&b'"');
    let mut clean = Vec::with_capacity(line.len());
    for chunk in line.utf8_chunks() {
        let straighten = |letter| match letter {
            '\u{a0}' => ' ',
            '‘' | '’' => '\'',
            '“' | '”' if !had_straight_quotes => '"',
            other => other,
        };
        clean.extend(chunk.valid().chars().map(straighten).collect::<String>().bytes());
        clean.extend(chunk.invalid());
    }
    clean
}
