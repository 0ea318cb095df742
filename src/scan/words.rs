//! Numbers, times and foreign text as a person should see them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Text that can neither drive a terminal nor reorder the line that it stands in.
pub fn printable(bytes: &[u8]) -> String {
    let is_invisible = |letter| matches!(letter, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    String::from_utf8_lossy(bytes)
        .chars()
        .map(|letter| match letter {
            '\t' | '\n' => ' ',
            _ if letter.is_control() || is_invisible(letter) => char::REPLACEMENT_CHARACTER,
            _ => letter,
        })
        .collect()
}

pub fn printable_path(path: &Path) -> String {
    printable(path.as_os_str().as_bytes())
}

/// `1,234,567`
pub fn number(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// `1 file`, `2 files`
pub fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", number(count))
}
