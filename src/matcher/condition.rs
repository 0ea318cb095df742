//! Conditions, and the templates and tables that give labels their values.

use std::ops::Range;

use super::fault::Fault;
use super::pattern::Pattern;
use super::sieve::{Literal, Start};
use super::spec::{self, Any};
use super::subject::{Names, Slot, Subject, View};
use crate::record::Severity;

/// Holds when each subject matches one of its patterns.
#[derive(Debug)]
pub struct Condition {
    tests: Vec<Test>,
    /// What it lets the message start with, which rules most records out in one step.
    first_bits: u64,
}

#[derive(Debug)]
struct Test {
    subject: Subject,
    /// Of all its patterns together.
    first_bits: u64,
    patterns: Vec<(Start, Pattern)>,
}

/// Text with `<name>` placeholders.
#[derive(Debug)]
pub struct Template(Vec<Part>);

#[derive(Debug)]
enum Part {
    Text(String),
    Subject(Subject),
    Table(usize),
}

/// The first case that holds gives the value. One without conditions always holds.
pub type Table = Vec<(Vec<Condition>, Template)>;

/// The captures that something reads and sets, to tell a mistyped name from a real one.
#[derive(Debug, Default)]
pub struct CaptureUse {
    pub read: Vec<(Slot, Fault)>,
    pub set: Vec<Slot>,
    pub tables: Vec<usize>,
}

pub struct Scope<'a> {
    pub names: &'a mut Names,
    pub table_names: &'a [&'a str],
    pub captures: CaptureUse,
}

impl Scope<'_> {
    fn subject(&mut self, name: &str, place: &Fault) -> Result<Subject, Fault> {
        let subject = self.names.subject(name).map_err(|cause| place.because(cause))?;
        if let Subject::Capture(slot) = subject {
            self.captures.read.push((slot, place.clone()));
        }
        Ok(subject)
    }

    pub fn conditions(
        &mut self,
        any: &Any<spec::Condition>,
        place: &Fault,
    ) -> Result<Vec<Condition>, Fault> {
        any.0
            .iter()
            .enumerate()
            .map(|(index, condition)| self.condition(condition, &place.index(index)))
            .collect()
    }

    fn condition(&mut self, spec: &spec::Condition, place: &Fault) -> Result<Condition, Fault> {
        let mut tests = Vec::new();
        for (name, alternatives) in &spec.0 {
            let place = place.key(name);
            let subject = self.subject(name, &place)?;
            let compile = |(index, spec)| {
                Pattern::compile(spec, self.names)
                    .map_err(|cause| place.index(index).because(cause))
            };
            let patterns: Vec<_> =
                alternatives.0.iter().enumerate().map(compile).collect::<Result<_, _>>()?;
            self.captures.set.extend(patterns.iter().flat_map(Pattern::slots));
            tests.push(Test {
                subject,
                first_bits: patterns.iter().fold(0, |bits, it| bits | it.start().first_bits()),
                patterns: patterns.into_iter().map(|it| (it.start(), it)).collect(),
            });
        }
        if tests.is_empty() || tests.iter().any(|test| test.patterns.is_empty()) {
            return Err(place.because("the condition is empty"));
        }
        let tests = captures_first(tests)
            .ok_or_else(|| place.because("its tests need each other's captures"))?;
        let of_message = tests.iter().find(|test| test.subject == Subject::Message);
        Ok(Condition { first_bits: of_message.map_or(u64::MAX, |test| test.first_bits), tests })
    }

    pub fn template(&mut self, source: &str, place: &Fault) -> Result<Template, Fault> {
        let mut pieces = source.split('<');
        let mut parts = Vec::from_iter(pieces.next().map(|text| Part::Text(text.to_owned())));
        for piece in pieces {
            let (name, text) =
                piece.split_once('>').ok_or_else(|| place.because("a < is never closed"))?;
            parts.push(match name.strip_prefix("table.") {
                Some(table) => {
                    let index = self.table_names.iter().position(|known| *known == table);
                    let index = index.ok_or_else(|| {
                        place.because(format!("no table named {table:?} can be used here"))
                    })?;
                    self.captures.tables.push(index);
                    Part::Table(index)
                }
                None => Part::Subject(self.subject(name, place)?),
            });
            parts.push(Part::Text(text.to_owned()));
        }
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Ok(Template(parts))
    }
}

/// Puts each test of a capture after those that set it, since Helm and other tools sort keys.
fn captures_first(mut waiting: Vec<Test>) -> Option<Vec<Test>> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |test: &Test| {
            let others = waiting.iter().filter(|other| other.subject != test.subject);
            let mut set = others.flat_map(|other| &other.patterns).flat_map(|(_, it)| it.slots());
            !set.any(|slot| Subject::Capture(slot) == test.subject)
        };
        ordered.push(waiting.remove(waiting.iter().position(is_ready)?));
    }
    Some(ordered)
}

impl Condition {
    /// Literals of which every matching record has one: those of the first test that has good
    /// ones, since only the rule's author knows which are rare, or else the best.
    pub fn literals(&self) -> Option<Vec<Literal>> {
        let sets = || self.tests.iter().filter_map(Test::literals);
        sets()
            .find(|literals| literals.iter().all(Literal::is_telling))
            .or_else(|| sets().max_by_key(|literals| literals.iter().map(Literal::strength).min()))
    }

    /// Keeps its captures only if it holds.
    #[inline(always)]
    pub fn holds(&self, view: &mut View) -> bool {
        self.first_bits & view.scratch.first_bit != 0 && self.passes_tests(view)
    }

    // Here and below, plain loops: the compiler leaves iterator chains of this size as calls.
    fn passes_tests(&self, view: &mut View) -> bool {
        let before = view.scratch.captures.len();
        for test in &self.tests {
            // `Text` is located as the message, and falls back on the error.
            let mut subject = test.subject;
            while !test.passes(subject, view) {
                if subject != Subject::Text {
                    view.scratch.captures.truncate(before);
                    return false;
                }
                subject = Subject::Error;
            }
        }
        true
    }
}

#[inline(always)]
pub fn any_holds(conditions: &[Condition], view: &mut View) -> bool {
    conditions.iter().any(|condition| condition.holds(view))
}

impl Test {
    fn literals(&self) -> Option<Vec<Literal>> {
        let patterns = || self.patterns.iter().map(|(_, pattern)| pattern);
        match self.subject {
            Subject::Severity => {
                let admits = |severity: Severity| {
                    patterns().any(|it| it.matches(severity.name().as_bytes(), 0, &mut Vec::new()))
                };
                let is_rare =
                    ![Severity::Info, Severity::Warning, Severity::Error].into_iter().any(admits);
                is_rare.then(|| vec![Literal::RareSeverity])
            }
            Subject::Message | Subject::Error | Subject::Text | Subject::Field(_) => {
                let each =
                    patterns().map(|pattern| pattern.literals(self.subject == Subject::Message));
                Some(each.collect::<Option<Vec<_>>>()?.concat())
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn passes(&self, subject: Subject, view: &mut View) -> bool {
        let Some(Range { start: from, end }) = view.locate(subject) else {
            return false;
        };
        let (text, captures) = (&view.scratch.text, &mut view.scratch.captures);
        // What lies past the subject's end can only let a pattern through to the full match.
        let (start, before) = (Start::of(text, from), captures.len());
        if self.first_bits & Start::first_bit(start as u8) == 0 {
            return false;
        }
        for (opening, pattern) in &self.patterns {
            if opening.admits(start) && pattern.matches(&text[..end], from, captures) {
                return true;
            }
            captures.truncate(before);
        }
        false
    }
}

impl Template {
    /// The value, if it is the same for every record.
    pub fn constant(&self) -> Option<&str> {
        match &self.0[..] {
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn render(&self, tables: &[Table], view: &mut View, out: &mut Vec<u8>) {
        for part in &self.0 {
            match part {
                Part::Text(text) => out.extend_from_slice(text.as_bytes()),
                Part::Subject(subject) => {
                    let range = view.locate(*subject).unwrap_or_default();
                    out.extend_from_slice(&view.scratch.text[range]);
                }
                Part::Table(table) => {
                    let case = tables[*table]
                        .iter()
                        .find(|(when, _)| when.is_empty() || any_holds(when, view));
                    case.inspect(|(_, value)| value.render(tables, view, out));
                }
            }
        }
    }
}
