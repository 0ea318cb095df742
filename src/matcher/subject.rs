//! The things that a rule can test or put in a label, each worked out at most once per record.

use std::ops::Range;

use super::pattern::Captures;
use super::sieve::Start;
use super::trace::Trace;
use crate::record::Record;

/// Numbers a capture's or a field's name.
pub type Slot = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Message,
    Error,
    /// The message, or else the error.
    Text,
    Severity,
    File,
    Component,
    Field(Slot),
    Trace(TracePart),
    Capture(Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TracePart {
    Operation,
    Resource,
    WaitedOn,
    SlowestStep,
    Duration,
}

const BUILT_IN: [(&str, Subject); 11] = [
    ("message", Subject::Message),
    ("error", Subject::Error),
    ("text", Subject::Text),
    ("severity", Subject::Severity),
    ("file", Subject::File),
    ("component", Subject::Component),
    ("trace.operation", Subject::Trace(TracePart::Operation)),
    ("trace.resource", Subject::Trace(TracePart::Resource)),
    ("trace.waited_on", Subject::Trace(TracePart::WaitedOn)),
    ("trace.slowest_step", Subject::Trace(TracePart::SlowestStep)),
    ("trace.duration", Subject::Trace(TracePart::Duration)),
];

#[derive(Debug, Default)]
pub struct Names(Vec<String>);

impl Names {
    fn slot(&mut self, name: &str) -> Slot {
        let slot = self.0.iter().position(|known| known == name).unwrap_or_else(|| {
            self.0.push(name.to_owned());
            self.0.len() - 1
        });
        slot as Slot
    }

    pub fn name(&self, slot: Slot) -> &str {
        &self.0[slot as usize]
    }

    pub fn capture(&mut self, name: &str) -> Result<Slot, String> {
        match self.subject(name) {
            Ok(Subject::Capture(slot)) => Ok(slot),
            Ok(_) => {
                Err(format!("<{name}> is a part of every record; give the capture another name"))
            }
            Err(_) => Err(format!(
                "<{name}> is not a capture's name: use letters, digits and _, or write \\< for the character"
            )),
        }
    }

    pub fn subject(&mut self, name: &str) -> Result<Subject, String> {
        if let Some(&(_, subject)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
            Ok(subject)
        } else if let Some(field) = name.strip_prefix("field.") {
            Ok(Subject::Field(self.slot(field)))
        } else if !name.is_empty()
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        {
            Ok(Subject::Capture(self.slot(name)))
        } else {
            Err(unknown(name))
        }
    }
}

pub fn unknown(name: &str) -> String {
    let built_in = BUILT_IN.map(|(name, _)| name).join(", ");
    format!("{name:?} is not a capture of this rule, nor field.NAME, nor one of {built_in}")
}

/// Room for one record's decoded text, reused for the next.
#[derive(Debug, Default)]
pub struct Scratch {
    pub text: Vec<u8>,
    /// Only the few that the current clause has set.
    pub captures: Captures,
    /// Nearly every rule asks for it, so it is not kept in the list.
    message: Range<usize>,
    /// Of the message's first byte.
    pub first_bit: u64,
    known: Vec<(Subject, Option<Range<usize>>)>,
    /// They borrow from `text`, so they are gathered here before they are appended to it.
    trace_parts: Vec<u8>,
}

impl Scratch {
    #[inline]
    pub fn start(&mut self, record: &Record) {
        self.text.clear();
        self.known.clear();
        record.message().decode_into(&mut self.text);
        self.message = 0..self.text.len();
        self.first_bit = Start::first_bit(self.text.first().copied().unwrap_or_default());
    }
}

pub struct View<'a> {
    pub record: &'a Record<'a>,
    pub component: &'a str,
    pub names: &'a Names,
    pub scratch: &'a mut Scratch,
}

impl View<'_> {
    /// The subject as a range of `scratch.text`, if the record has it.
    #[inline(always)]
    pub fn locate(&mut self, subject: Subject) -> Option<Range<usize>> {
        match subject {
            Subject::Message | Subject::Text => Some(self.scratch.message.clone()),
            Subject::Capture(slot) => self
                .scratch
                .captures
                .iter()
                .rfind(|(set, _)| *set == slot)
                .map(|(_, range)| range.clone()),
            _ => match self.scratch.known.iter().find(|(known, _)| *known == subject) {
                Some((_, range)) => range.clone(),
                None => self.work_out(subject),
            },
        }
    }

    #[inline(never)]
    fn work_out(&mut self, subject: Subject) -> Option<Range<usize>> {
        let (record, text) = (self.record, &mut self.scratch.text);
        let start = text.len();
        let found = match subject {
            Subject::Error => record.error(),
            Subject::Field(slot) => record.field(self.names.name(slot)),
            Subject::Severity => Some(record.severity().name().as_bytes().into()),
            Subject::File => Some(record.file().into()),
            Subject::Component => Some(self.component.as_bytes().into()),
            Subject::Trace(_) => return self.parse_trace(subject),
            Subject::Message | Subject::Text | Subject::Capture(_) => None,
        };
        let range = found.map(|found| {
            found.decode_into(text);
            start..text.len()
        });
        self.scratch.known.push((subject, range.clone()));
        range
    }

    fn parse_trace(&mut self, wanted: Subject) -> Option<Range<usize>> {
        let message = self.locate(Subject::Message)?;
        let Scratch { text, known, trace_parts, .. } = self.scratch;
        let trace = Trace::parse(&text[message], self.record)?;
        for (part, value) in [
            (TracePart::Operation, trace.operation),
            (TracePart::Resource, trace.resource),
            (TracePart::WaitedOn, trace.waited_on.as_bytes()),
            (TracePart::SlowestStep, trace.slowest_step),
            (TracePart::Duration, trace.duration),
        ] {
            let start = text.len() + trace_parts.len();
            trace_parts.extend_from_slice(value);
            known.push((Subject::Trace(part), Some(start..start + value.len())));
        }
        text.append(trace_parts);
        self.locate(wanted)
    }
}
