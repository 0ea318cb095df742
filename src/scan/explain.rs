//! Says, record by record, what the rules did and why.

use std::io::{self, Write};

use super::reader::{Place, Watcher};
use super::walk::Log;
use crate::matcher::Reason;
use crate::metrics::label_value;
use crate::pipeline::Seen;
use crate::words::{counted, excerpt, number, printable, printable_path};

const LONGEST_EXCERPT: usize = 300;

pub struct Explainer<'a, W> {
    logs: &'a [Log],
    out: W,
    result: io::Result<()>,
    records: u64,
    events: u64,
    passed: u64,
}

impl<'a, W: Write> Explainer<'a, W> {
    pub fn new(logs: &'a [Log], out: W) -> Self {
        Self { logs, out, result: Ok(()), records: 0, events: 0, passed: 0 }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.result?;
        writeln!(
            self.out,
            "{} read: {} counted, {} matched and not counted. No rule matches the records not shown.",
            counted(self.records, "record"),
            counted(self.events, "event"),
            number(self.passed)
        )?;
        self.out.flush()
    }

    fn explain(&mut self, seen: &Seen, place: Place) -> io::Result<()> {
        let (ruleset, verdict) = (seen.matcher.ruleset(), seen.matcher.verdict());
        let file = &self.logs[place.log as usize].files[place.file as usize];
        let (path, text) = (printable_path(&file.path), excerpt(seen.record.text, LONGEST_EXCERPT));
        writeln!(self.out, "{path}:{}: {text}", place.line)?;
        for event in verdict.events() {
            let (rule, metric) = (&ruleset.rules[event.rule].name, &ruleset.metrics[event.metric]);
            let name = &metric.name;
            write!(self.out, "  counted by {rule}: {name}{{component={:?}", seen.component)?;
            for (label, value) in
                metric.labels.iter().zip(event.labels()).filter(|(_, value)| !value.is_empty())
            {
                write!(
                    self.out,
                    ",{}={:?}",
                    label.name,
                    printable(label_value(value).0.as_bytes())
                )?;
            }
            match metric.is_histogram() {
                true => writeln!(self.out, "}} observes {}", event.value)?,
                false => writeln!(self.out, "}}")?,
            }
            self.events += 1;
        }
        for passed in &verdict.passed {
            write!(self.out, "  not counted by {}: ", ruleset.rules[passed.rule].name)?;
            match passed.reason {
                Reason::Echo(echo) => {
                    let echo = &ruleset.echoes[echo];
                    writeln!(self.out, "it is the echo {}, as {}", echo.name, echo.because)?;
                }
                Reason::Unless => writeln!(self.out, "the rule's `unless` holds")?,
                Reason::BadValue => {
                    writeln!(self.out, "its value is neither a number nor a duration")?
                }
            }
            self.passed += 1;
        }
        Ok(())
    }
}

impl<W: Write> Watcher for Explainer<'_, W> {
    fn needs_times(&self) -> bool {
        false
    }

    fn see(&mut self, seen: &Seen, place: Place) {
        let verdict = seen.matcher.verdict();
        self.records += u64::from(!seen.record.again);
        if self.result.is_ok() && (verdict.events().next().is_some() || !verdict.passed.is_empty())
        {
            self.result = self.explain(seen, place);
        }
    }

    fn has_given_up(&self) -> bool {
        self.result.is_err()
    }
}
