//! Takes off whatever a tool wrote before each line, without knowing the tool.
//!
//! The words before a record's header are a prefix. Its shape is remembered, so that it also
//! comes off the lines that continue a record and have no header to go by. Its unchanging words
//! name the writer, which keeps interleaved pods and units apart.

use std::net::IpAddr;
use std::ops::Range;

use memchr::{memchr_iter, memchr2_iter};
use serde::{Deserialize, Serialize};

use super::head::{Head, has_shape};
use crate::tail::component;

const LONGEST: usize = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prefix {
    /// `None` stands for a date, a time or another number that changes from line to line.
    words: Vec<Option<String>>,
    pub writer: String,
    pub component: Option<String>,
}

pub struct Stripped<'a> {
    /// The prefix's RFC 3339 timestamp, or empty.
    pub stamp: &'a [u8],
    pub rest: &'a [u8],
}

fn starts_record(text: &[u8]) -> bool {
    Head::parse(text).is_some() || has_shape(text, b"Trace[0")
}

/// The record after grep's `file:`, `line:` or both, which no space follows.
pub fn after_grep(line: &[u8]) -> Option<&[u8]> {
    let word = line[..line.len().min(LONGEST)].split(|byte| b" \t\"".contains(byte)).next()?;
    memchr_iter(b':', word).map(|colon| &line[colon + 1..]).find(|rest| starts_record(rest))
}

/// Where the record starts in a line that has a prefix.
pub fn length(line: &[u8]) -> Option<usize> {
    let window = &line[..line.len().min(LONGEST)];
    let window = window.split(|&byte| byte == b'"').next()?;
    if starts_record(line) || after_grep(line).is_some() {
        return None;
    }
    memchr2_iter(b' ', b'\t', window)
        .map(|space| space + 1)
        .find(|&start| starts_record(&line[start..]))
}

/// Whether ordinary text is unlikely to look like this.
pub fn is_unmistakable(prefix: &[u8]) -> bool {
    let text = String::from_utf8_lossy(prefix);
    let last = text.split_whitespace().next_back().unwrap_or_default();
    // stern ends with the container's name, and talosctl with the node's address.
    let names_writer = component::named_in(last) == Some(last)
        || last.strip_suffix(':').is_some_and(|node| node.parse::<IpAddr>().is_ok());
    prefix.starts_with(b"[") || has_clock(prefix) || names_writer
}

fn has_clock(text: &[u8]) -> bool {
    text.windows(8).any(|window| has_shape(window, b"00:00:00"))
}

fn varies(word: &[u8]) -> bool {
    let is_number = word.iter().any(u8::is_ascii_digit)
        && !word.iter().any(u8::is_ascii_alphabetic)
        && word.iter().filter(|&&byte| byte == b'.').count() <= 1;
    is_number || has_clock(word)
}

impl Prefix {
    pub fn learn(text: &[u8]) -> Self {
        let mut words: Vec<&[u8]> =
            text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        // A word after syslog's `name[pid]:` is the program's own, and only headers carry it.
        if let [.., tag, _] = words[..]
            && tag.ends_with(b"]:")
        {
            words.pop();
        }
        let fixed =
            |word: &&[u8]| (!varies(word)).then(|| String::from_utf8_lossy(word).into_owned());
        let words: Vec<_> = words.iter().map(fixed).collect();
        let writer = words.iter().flatten().map(String::as_str).collect::<Vec<_>>();
        Self {
            component: writer.last().and_then(|word| component::named_in(word)).map(str::to_owned),
            writer: writer.join(" "),
            words,
        }
    }

    /// Where it stands again in `text`. Numbers alone prove nothing unless a record follows them.
    pub fn next_in(&self, text: &[u8]) -> Option<Range<usize>> {
        let starts = memchr_iter(b' ', text).map(|space| space + 1);
        starts.filter(|&start| text.get(start) != Some(&b' ')).find_map(|start| {
            let rest = self.strip(&text[start..])?.rest;
            (!self.writer.is_empty() || starts_record(rest)).then(|| start..text.len() - rest.len())
        })
    }

    /// Where in `text` it last starts a record.
    pub fn last_before_header(&self, text: &[u8]) -> Option<usize> {
        let (mut from, mut last) = (0, None);
        while let Some(next) = self.next_in(&text[from..]) {
            last = Head::parse(&text[from + next.end..]).map(|_| from + next.start).or(last);
            from += next.end;
        }
        last
    }

    pub fn strip<'a>(&self, line: &'a [u8]) -> Option<Stripped<'a>> {
        let mut stripped = Stripped { stamp: b"", rest: line };
        for expected in &self.words {
            let rest = stripped.rest.trim_ascii_start();
            let (word, rest) =
                rest.split_at(memchr::memchr2(b' ', b'\t', rest).unwrap_or(rest.len()));
            match expected {
                // Bytes that are not UTF-8, such as a month in a legacy locale, were learnt as U+FFFD.
                Some(expected)
                    if expected.as_bytes() == word
                        || *expected == String::from_utf8_lossy(word) => {}
                None if has_shape(word, b"0000-00-00T00:00:00") => stripped.stamp = word,
                None if varies(word) => {}
                _ => return None,
            }
            stripped.rest = rest.get(1..).unwrap_or_default();
        }
        Some(stripped)
    }
}
