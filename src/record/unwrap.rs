//! Takes runtime frames, tool prefixes and k0s's quoting off a line.

use std::mem::take;

use serde::{Deserialize, Serialize};

use super::clipped::Clipped;
use super::fields::{Fields, Syntax, Text};
use super::frame::{self, Frame};
use super::head::{Format, Head};
use super::joiner::{Joiner, Line, Part};
use super::prefix::{self, Prefix};
use super::{Origin, Output, collapsed, copied};
use crate::tail::component;

const BOM: &[u8] = "\u{feff}".as_bytes();
const REMEMBERED_PREFIXES: usize = 16;
/// The writer of lines with no prefix, and of a container's standard error.
const MAIN: &str = "";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unwrapper {
    /// Unfinished lines of standard error and standard output.
    partials: [Clipped; 2],
    /// Most recently used first.
    prefixes: Vec<Prefix>,
    /// The last record had no prefix, so words before a header may be quoted text.
    is_bare: bool,
    pub joiner: Joiner,
    #[serde(skip)]
    decoded: Vec<u8>,
}

/// How much of an unfinished line is whole records, if it is a collapsed log.
pub fn whole_records(text: &[u8]) -> Option<usize> {
    let start = text.len() - text.strip_prefix(BOM).unwrap_or(text).len();
    let line = &text[start..];
    let skipped = prefix::length(line).filter(|_| !frame::is_framed(line)).unwrap_or(0);
    let (words, content) = line.split_at(skipped);
    let head = Head::parse(content).filter(|&head| collapsed::may_be(content, head))?;
    let last_prefixed = (skipped > 0).then(|| Prefix::learn(words).last_before_header(content));
    let last = last_prefixed.flatten().or_else(|| collapsed::last_record(content, head))?;
    Some(start + skipped + last)
}

impl Unwrapper {
    /// Whether `text` starts as this log's lines do, and so is not the rest of one.
    pub fn starts_line(&self, text: &[u8]) -> bool {
        frame::is_framed(text)
            || Head::parse(text).is_some()
            || (!self.prefixes.is_empty() && prefix::length(text).is_some())
    }

    #[inline(always)]
    pub fn line(&mut self, text: &[u8], number: u64, output: &mut Output) {
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        match Frame::cri(text) {
            Some(frame) => self.frame(&frame, number, output),
            None => self.other_line(text, number, output),
        }
    }

    /// Kept apart, so that the path of a runtime's lines stays short.
    #[inline(never)]
    fn other_line(&mut self, text: &[u8], number: u64, output: &mut Output) {
        // A writer that keeps its offset through a truncation leaves a hole before its next line.
        let text = &text[text.iter().take_while(|&&byte| byte == 0).count()..];
        let text = text.strip_prefix(BOM).unwrap_or(text);
        let cleaned = copied::cleaned(text);
        let (text, mut decoded) = (cleaned.as_deref().unwrap_or(text), take(&mut self.decoded));
        let frame = match text.first() {
            Some(b'{') if frame::is_docker(text) => Some(Frame::docker(text, &mut decoded)),
            Some(b'{') => Frame::journal(text, &mut decoded),
            _ => Frame::cri(text),
        };
        match frame {
            Some(frame) => self.frame(&frame, number, output),
            None => self.unframed(text, Origin { line: number, ..Origin::default() }, output),
        }
        self.decoded = decoded;
    }

    /// Ends the lines that a container left unfinished when it exited.
    pub fn finish(&mut self, number: u64, output: &mut Output) {
        for is_stdout in [false, true] {
            if !self.partials[usize::from(is_stdout)].is_empty() {
                self.frame(
                    &Frame { stamp: b"", is_stdout, is_partial: false, content: b"" },
                    number,
                    output,
                );
            }
        }
        self.joiner.show_all(output);
    }

    #[inline(always)]
    fn frame(&mut self, frame: &Frame, number: u64, output: &mut Output) {
        let partial = &mut self.partials[usize::from(frame.is_stdout)];
        let mut text = frame.content;
        if frame.is_partial || !partial.is_empty() {
            partial.push(text, output);
            if frame.is_partial {
                return;
            }
            text = partial.clip(output);
        }
        let writer = if frame.is_stdout { "stdout" } else { MAIN };
        let origin = Origin { stamp: frame.stamp, component: None, line: number };
        unquote(
            &mut self.joiner,
            &Line { text, head: Head::parse(text), writer, origin, part: Part::Whole },
            output,
        );
        if !partial.is_empty() {
            partial.clear();
        }
    }

    fn unframed(&mut self, text: &[u8], origin: Origin, output: &mut Output) {
        let mut line =
            Line { text, head: Head::parse(text), writer: MAIN, origin, part: Part::Whole };
        if line.head.is_some() {
            self.is_bare = true;
        } else if let Some(stripped) = self.strip_prefix(text) {
            let (whole, prefix) = (text, &self.prefixes[0]);
            let (tag, text, head) = tagged(stripped.rest);
            if head.is_some_and(|head| collapsed::may_be(text, head))
                && prefix.next_in(text).is_some()
            {
                return self.split_at_prefixes(whole, whole.len() - text.len(), origin, output);
            }
            self.is_bare &= head.is_none();
            let origin = Origin {
                stamp: stripped.stamp,
                component: tag.or(prefix.component.as_deref()),
                ..origin
            };
            line = Line { text, head, writer: &prefix.writer, origin, part: Part::Whole };
        } else if !self.is_bare
            && text.starts_with(b" ")
            && let Some(prefix) = self.prefixes.first()
        {
            // journalctl indents the further lines of one message instead of repeating its prefix.
            line.writer = &prefix.writer;
        } else if !self.is_bare
            && let Some(text) = prefix::after_grep(text)
        {
            (line.text, line.head) = (text, Head::parse(text));
        }
        while let Some((length, next)) =
            line.head.and_then(|head| collapsed::next_record(line.text, head))
        {
            let (first, rest) = line.text.split_at(length);
            // The header found in the whole line may reach past its first record.
            let text = first.trim_ascii_end();
            unquote(&mut self.joiner, &Line { text, head: Head::parse(text), ..line }, output);
            (line.text, line.head) = (rest, Some(next));
        }
        unquote(&mut self.joiner, &line, output);
    }

    /// Gives a collapsed log its lines back. `skipped` is the length of its first prefix.
    #[cold]
    fn split_at_prefixes(
        &mut self,
        mut text: &[u8],
        mut skipped: usize,
        origin: Origin,
        output: &mut Output,
    ) {
        let prefix = self.prefixes[0].clone();
        while let Some(next) = prefix.next_in(&text[skipped..]) {
            let (line, rest) = text.split_at(skipped + next.start);
            self.unframed(line.trim_ascii_end(), origin, output);
            (text, skipped) = (rest, next.len());
        }
        self.unframed(text, origin, output);
    }

    /// Leaves the prefix that came off at the front of `self.prefixes`.
    fn strip_prefix<'a>(&mut self, text: &'a [u8]) -> Option<prefix::Stripped<'a>> {
        if self.is_bare && (text.starts_with(b"\t") || self.joiner.is_open(MAIN)) {
            return None;
        }
        let known = self
            .prefixes
            .iter()
            .enumerate()
            .find_map(|(at, prefix)| Some((at, prefix.strip(text)?)));
        if let Some((at, stripped)) = known {
            self.prefixes[..=at].rotate_right(1);
            return Some(stripped);
        }
        let words = &text[..prefix::length(text)?];
        if self.is_bare && !prefix::is_unmistakable(words) {
            return None;
        }
        self.prefixes.truncate(REMEMBERED_PREFIXES - 1);
        self.prefixes.insert(0, Prefix::learn(words));
        self.prefixes[0].strip(text)
    }
}

/// Finds the header after a prefix, allowing for padding or for the name that a process of many
/// components (MicroShift) puts before it.
fn tagged(text: &[u8]) -> (Option<&'static str>, &[u8], Option<Head>) {
    if let Some(head) = Head::parse(text) {
        return (None, text, Some(head));
    }
    let (name, rest) = text.split_at(
        text.iter().position(|byte| !matches!(byte, b'a'..=b'z' | b'-' | b'?')).unwrap_or(0),
    );
    let rest = &rest[rest.iter().take_while(|&&byte| byte == b' ').count()..];
    match Head::parse(rest) {
        Some(head) => (str::from_utf8(name).ok().and_then(component::named_in), rest, Some(head)),
        None => (None, text, None),
    }
}

/// Passes a line on, or the line of a supervised component that k0s has quoted in it.
#[inline(always)]
fn unquote(joiner: &mut Joiner, line: &Line, output: &mut Output) {
    match line.head {
        Some(Head { format: Format::Logfmt, .. }) => unquote_logfmt(joiner, line, output),
        _ => joiner.push(line, output),
    }
}

#[inline(never)]
fn unquote_logfmt(joiner: &mut Joiner, line: &Line, output: &mut Output) {
    let Some((message, component, part)) = quoted(line.text) else {
        return joiner.push(line, output);
    };
    let mut text = take(&mut joiner.unquoted);
    text.clear();
    message.decode_into(&mut text);
    let origin = Origin {
        component: component::named_in(component).or(line.origin.component),
        ..line.origin
    };
    joiner.push(
        &Line { text: &text, head: Head::parse(&text), writer: component, origin, part },
        output,
    );
    joiner.unquoted = text;
}

fn quoted(text: &[u8]) -> Option<(Text<'_>, &str, Part)> {
    let (mut message, mut component, mut part, mut has_stream) = (None, None, Part::Whole, false);
    for (key, value) in Fields::new(text, Syntax::Pairs) {
        match key {
            b"time" | b"level" => {}
            b"msg" => message = Some(value),
            b"component" => {
                component = str::from_utf8(value.raw).ok().filter(|name| name.len() < 64)
            }
            b"stream" => has_stream = true,
            b"chunk" => part = if value.raw == b"1" { Part::First } else { Part::Further },
            _ => return None,
        }
    }
    let component = component.filter(|name| has_stream || component::named_in(name).is_some())?;
    Some((message?, component, part))
}
