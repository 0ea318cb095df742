//! Gathers the lines of each record, for each writer apart.
//!
//! A record is shown as soon as its first line is here, unless that line promises more. Nothing
//! marks the end of a printf message, so one that goes on is shown again.

use serde::{Deserialize, Serialize};

use super::clipped::Clipped;
use super::head::{Format, Head};
use super::{Counted, Origin, Output, Record};

/// Past this many writers in one log, the oldest one's record is ended.
const WRITERS: usize = 16;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a [u8],
    pub head: Option<Head>,
    pub writer: &'a str,
    pub origin: Origin<'a>,
    pub part: Part,
}

/// k0s cuts long lines into numbered parts, and does not mark the last.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    First,
    Further,
}

/// The last line that a record's first line promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Awaited {
    /// `Trace[1]: [1s] [1s] END`
    TraceEnd,
    /// `}. Err: ...`, after the indented address that old gRPC prints.
    Brace,
    /// ` > more=fields`, after `key=<`.
    BlockEnd,
}

impl Awaited {
    #[inline]
    fn after(line: &[u8], head: Head) -> Option<Self> {
        match (head.format, line[head.body..].trim_ascii_end()) {
            (Format::Klog, [.., b'=', b'<']) => Some(Self::BlockEnd),
            (Format::Klog, [.., b' ', b'{']) => Some(Self::Brace),
            (Format::Klog, body @ [.., b')', b':']) if body.starts_with(b"Trace[") => {
                Some(Self::TraceEnd)
            }
            _ => None,
        }
    }

    fn is(self, line: &[u8]) -> bool {
        let trimmed = line.trim_ascii();
        match self {
            Self::TraceEnd => trimmed.ends_with(b"] END"),
            Self::Brace => line.starts_with(b"}") || trimmed.starts_with(b"}."),
            Self::BlockEnd => {
                trimmed.starts_with(b">") && !line.starts_with(b"\t") && !trimmed.ends_with(b"=<")
            }
        }
    }
}

/// A writer's latest record, while it may still go on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Pending {
    writer: String,
    text: Clipped,
    #[serde(with = "crate::base64_bytes")]
    stamp: Vec<u8>,
    component: Option<String>,
    #[serde(skip)]
    line: u64,
    awaited: Option<Awaited>,
    was_shown: bool,
    has_unshown_text: bool,
    counted: Counted,
}

/// What came of showing an unfinished line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preview {
    pub counted: Counted,
    /// Half a header passes for more of the record before. The marks are then that record's.
    pub continued: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Joiner {
    pending: Vec<Pending>,
    /// For the next line, if it was shown before it was finished.
    #[serde(skip)]
    pub preview: Option<Preview>,
    #[serde(skip)]
    pub unquoted: Vec<u8>,
}

impl Joiner {
    #[inline(always)]
    pub fn push(&mut self, line: &Line, output: &mut Output) {
        let at = self.position(line.writer).unwrap_or_else(|| self.add(line.writer, output));
        let pending = &mut self.pending[at];
        let continues = match line.part {
            Part::Further => !pending.text.is_empty(),
            _ if line.head.is_some() => false,
            _ if line.text.trim_ascii().is_empty() => return,
            _ => !pending.text.is_empty(),
        };
        if !continues {
            pending.end(output);
        }
        if self.preview.is_some()
            && let Some(preview) = self.preview.take().filter(|it| it.continued == continues)
        {
            // The preview of a further line has the record's own marks too.
            pending.counted.extend(preview.counted);
            pending.counted.sort_unstable();
            pending.counted.dedup();
        }
        if continues {
            pending.extend(line, output);
        } else {
            pending.start(line, output);
        }
    }

    pub fn is_open(&self, writer: &str) -> bool {
        self.position(writer).is_some_and(|at| self.pending[at].awaited.is_some())
    }

    /// Shows the records that have grown and promise no more.
    pub fn show_finished(&mut self, output: &mut Output) {
        self.pending
            .iter_mut()
            .filter(|pending| pending.awaited.is_none())
            .for_each(|pending| pending.show(output));
    }

    pub fn show_all(&mut self, output: &mut Output) {
        self.pending.iter_mut().for_each(|pending| pending.show(output));
    }

    #[inline]
    fn position(&self, writer: &str) -> Option<usize> {
        // The usual writer has an empty name, which spares the call to compare bytes.
        self.pending.iter().position(|pending| {
            pending.writer.len() == writer.len() && (writer.is_empty() || pending.writer == writer)
        })
    }

    #[cold]
    fn add(&mut self, writer: &str, output: &mut Output) -> usize {
        if self.pending.len() >= WRITERS {
            self.pending.remove(0).end(output);
        }
        self.pending.reserve_exact(1);
        self.pending.push(Pending { writer: writer.to_owned(), ..Pending::default() });
        self.pending.len() - 1
    }
}

impl Pending {
    #[inline(always)]
    fn start(&mut self, line: &Line, output: &mut Output) {
        let head = line.head.unwrap_or(Head::PLAIN);
        output.tally.unrecognised += u64::from(line.head.is_none());
        self.awaited = Awaited::after(line.text, head);
        self.was_shown = self.awaited.is_none() && line.part == Part::Whole;
        self.has_unshown_text = !self.was_shown;
        if self.was_shown {
            (output.sink)(
                &Record { text: line.text, origin: line.origin, again: false, head },
                &mut self.counted,
            );
            if !may_run_on(line.text, head) {
                return;
            }
        }
        self.text.push(line.text, output);
        self.stamp.clear();
        self.stamp.extend_from_slice(line.origin.stamp);
        if self.component.as_deref() != line.origin.component {
            self.component = line.origin.component.map(str::to_owned);
        }
        self.line = line.origin.line;
    }

    fn extend(&mut self, line: &Line, output: &mut Output) {
        if line.part != Part::Further {
            self.text.push(b"\n", output);
        }
        self.text.push(line.text, output);
        self.has_unshown_text = true;
        if self.awaited.is_some_and(|awaited| awaited.is(line.text)) {
            self.end(output);
        }
    }

    #[inline]
    fn end(&mut self, output: &mut Output) {
        self.show(output);
        self.text.clear();
        self.counted.clear();
        self.awaited = None;
    }

    #[inline]
    fn show(&mut self, output: &mut Output) {
        if self.has_unshown_text {
            self.show_text(output);
        }
    }

    #[inline(never)]
    fn show_text(&mut self, output: &mut Output) {
        let text = self.text.clip(output);
        let origin =
            Origin { stamp: &self.stamp, component: self.component.as_deref(), line: self.line };
        let head = Head::parse(text).unwrap_or(Head::PLAIN);
        (output.sink)(&Record { text, origin, again: self.was_shown, head }, &mut self.counted);
        (self.was_shown, self.has_unshown_text) = (true, false);
    }
}

/// Only a printf message can hold a bare newline, and next to none of those starts with a quote.
#[inline]
fn may_run_on(line: &[u8], head: Head) -> bool {
    match head.format {
        Format::Klog => line.get(head.body) != Some(&b'"'),
        Format::Panic => true,
        _ => false,
    }
}
