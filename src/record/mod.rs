//! Turns blocks of bytes into records: unwraps lines, joins their parts, and parses on demand.
//!
//! `decoder` cuts lines, `unwrap` takes off what runtimes and tools put around them, and `joiner`
//! gathers the lines of one record. Nothing here allocates for an ordinary line.

mod clipped;
mod clock;
mod collapsed;
mod copied;
mod decoder;
mod fields;
mod frame;
mod head;
mod joiner;
mod prefix;
#[cfg(test)]
mod tests;
mod unwrap;

pub use clock::{Clock, Time};
pub use decoder::Decoder;
pub use fields::{Text, strings_in};
pub use head::Format;

use fields::{Fields, Syntax};
use head::Head;
use memchr::{memchr, memrchr, memrchr2};

/// Marks that the consumer leaves on a record for what it has counted.
///
/// A record is shown as soon as it may be whole, and again if it grows. The marks come back with
/// it, even after a restart, so that it still counts once.
pub type Counted = Vec<u32>;

/// Where records go, and what was met on the way.
pub struct Output<'a> {
    pub sink: &'a mut dyn FnMut(&Record, &mut Counted),
    /// The most bytes kept of one line or record.
    pub limit: usize,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub lines: u64,
    /// Lines and records that lost their middle to the limit.
    pub cut: u64,
    /// Lines in no known format that continue no record.
    pub unrecognised: u64,
}

/// What the wrapping said about a line.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin<'a> {
    /// The runtime's RFC 3339 timestamp, or empty.
    stamp: &'a [u8],
    pub component: Option<&'a str>,
    /// Counts from 1 across all that this decoder has been fed.
    pub line: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    None,
    Info,
    Warning,
    Error,
    Fatal,
}

impl Severity {
    pub fn name(self) -> &'static str {
        ["none", "info", "warning", "error", "fatal"][self as usize]
    }

    /// Every logger here can be told by the first letter of its level.
    fn from_level(level: &[u8]) -> Self {
        match level.first().map(u8::to_ascii_uppercase) {
            Some(b'W') => Self::Warning,
            // After a record at the level `panic`, the runtime reports the panic itself.
            Some(b'E' | b'P') => Self::Error,
            Some(b'F' | b'C') => Self::Fatal,
            _ => Self::Info,
        }
    }
}

/// One log statement, in any format, without its wrapping.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// From the header to the end of the last line, still escaped.
    pub text: &'a [u8],
    pub origin: Origin<'a>,
    /// It was shown before, when it was shorter.
    pub again: bool,
    head: Head,
}

/// Kubernetes 1.31 moved many messages into the `err` field of this one.
const UNHANDLED_ERROR: &[u8] = b"\"Unhandled Error\"";

impl<'a> Record<'a> {
    pub fn format(&self) -> Format {
        self.head.format
    }

    fn body(&self) -> &'a [u8] {
        &self.text[self.head.body..]
    }

    /// The escaped text that holds the message and all fields.
    #[inline]
    pub fn content(&self) -> &'a [u8] {
        &self.text[if self.head.format == Format::Klog { self.head.body } else { 0 }..]
    }

    /// The escaped text from the message's first byte on, found without looking for its end.
    #[inline(always)]
    pub fn opening(&self) -> &'a [u8] {
        let body = self.body();
        match body.strip_prefix(UNHANDLED_ERROR) {
            Some(fields) => fields.strip_prefix(b" err=\"").unwrap_or_else(|| self.message().raw),
            // Half of all messages are quoted, so a branch would often be mispredicted.
            None => &body[usize::from(body.first() == Some(&b'"'))..],
        }
    }

    pub fn message(&self) -> Text<'a> {
        let unwrapped = self.body().starts_with(UNHANDLED_ERROR).then(|| self.error());
        unwrapped.flatten().unwrap_or_else(|| self.split().0)
    }

    #[inline]
    pub fn error(&self) -> Option<Text<'a>> {
        let mut fields = self.split().1;
        fields.find(|(key, _)| matches!(*key, b"err" | b"error")).map(|(_, value)| value)
    }

    pub fn field(&self, name: &str) -> Option<Text<'a>> {
        self.split().1.get(name)
    }

    #[inline]
    fn split(&self) -> (Text<'a>, Fields<'a>) {
        let body = self.body();
        let unstructured = (Text::from(body), Fields::new(b"", Syntax::Pairs));
        match self.head.format {
            Format::Klog => fields::structured(body).unwrap_or(unstructured),
            Format::Json => {
                (fields::value(body, Syntax::Json).0, Fields::new(self.text, Syntax::Json))
            }
            Format::Logfmt => {
                (fields::value(body, Syntax::Pairs).0, Fields::new(self.text, Syntax::Pairs))
            }
            Format::ZapConsole => {
                let (message, fields) = body.split_at(memchr(b'\t', body).unwrap_or(body.len()));
                (Text::from(message), Fields::new(fields, Syntax::Json))
            }
            Format::Capnslog | Format::GoLog | Format::Panic | Format::Plain => unstructured,
        }
    }

    /// Cheaper than asking for the severity. Loggers that have this level put it before the message.
    #[inline]
    pub fn is_fatal(&self) -> bool {
        let level = self.text.get(self.head.level).map(|letter| letter | 0x20);
        matches!(level, Some(b'f' | b'c' | b'p')) && self.severity() == Severity::Fatal
    }

    pub fn severity(&self) -> Severity {
        match self.head.format {
            Format::Plain => Severity::None,
            Format::Panic => Severity::Fatal,
            Format::Json | Format::Logfmt if self.head.level == 0 => match self.field("level") {
                Some(level) => Severity::from_level(level.raw).min(Severity::Error),
                // klog's JSON has no severity: errors are the records without a verbosity.
                None if self.field("v").is_some() => Severity::Info,
                None => Severity::Error,
            },
            _ => Severity::from_level(&self.text[self.head.level..]),
        }
    }

    /// The base name of the source file that wrote it, such as `reflector.go`, or empty.
    pub fn file(&self) -> &'a [u8] {
        let caller = match self.head.format {
            Format::Klog | Format::ZapConsole => &self.text[..self.head.body],
            Format::Json | Format::Logfmt => {
                self.field("caller").map_or(&[][..], |caller| caller.raw)
            }
            _ => b"",
        };
        let path = &caller[..memrchr(b':', caller).unwrap_or(0)];
        &path[memrchr2(b' ', b'/', path).map_or(0, |at| at + 1)..]
    }
}
