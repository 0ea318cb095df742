//! Numbers, times and foreign text as a person should see them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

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

/// The printable start of `bytes`, of at most `length` characters.
pub fn excerpt(bytes: &[u8], length: usize) -> String {
    let bytes = bytes.trim_ascii();
    let kept = &bytes[..bytes.len().min(4 * length + 4)];
    let mut text = printable(kept);
    let mut starts = text.char_indices().skip(length.saturating_sub(1));
    if let (Some((cut, _)), Some(_)) = (starts.next(), starts.next()) {
        text.replace_range(cut.., "…");
    }
    text
}

/// `8ms`, `2.6s`, `1m36s`, `3h05m`, `12d`
pub fn duration(millis: i64) -> String {
    let seconds = millis.saturating_add(500) / 1000;
    match seconds {
        _ if millis < 1000 => format!("{millis}ms"),
        ..10 => format!("{:.1}s", millis as f64 / 1000.0),
        10..60 => format!("{seconds}s"),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        3600..172_800 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{}d", seconds / 86_400),
    }
}

/// Milliseconds since the epoch, which JSON has in RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub i64);

impl Moment {
    fn format(self, pattern: &str) -> String {
        let time = Timestamp::from_millisecond(self.0);
        time.unwrap_or(Timestamp::MAX).strftime(pattern).to_string()
    }

    pub fn year(self) -> String {
        self.format("%Y")
    }

    pub fn day(self) -> String {
        self.format("%F")
    }

    pub fn time_of_day(self) -> String {
        self.format("%T")
    }

    /// Without the day if that is the day of `context`.
    pub fn seen_from(self, context: Option<Self>) -> String {
        let is_same_day = context.is_some_and(|it| it.day() == self.day());
        self.format(if is_same_day { "%T" } else { "%F %T" })
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.format("%FT%T%.3fZ"))
    }
}
