//! From bytes to counts: the one path that the daemon, `scan` and `check-config` share.

use serde::{Deserialize, Serialize};

use crate::matcher::{Matcher, Reason, Ruleset};
use crate::metrics::own::{Counter, Problem};
use crate::metrics::{Counts, Registry};
use crate::record::{Clock, Counted, Decoder, Output, Record, Tally};
use crate::tail::{Loss, Notice};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most bytes kept of one line or record.
    pub record_bytes: usize,
    /// The most lines of the metrics page that rules may fill.
    pub series: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { record_bytes: 128 * 1024, series: 12_000 }
    }
}

/// What is kept for each log between one block and the next.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Stream {
    pub decoder: Decoder,
    #[serde(skip)]
    pub clock: Clock,
}

/// A record that has just been counted. `matcher.verdict()` says how.
pub struct Seen<'a> {
    pub record: &'a Record<'a>,
    pub component: &'a str,
    pub matcher: &'a Matcher,
    pub clock: &'a mut Clock,
}

/// Chooses the records to count, and is shown what became of them.
pub trait Observer {
    fn admits(&mut self, record: &Record, clock: &mut Clock) -> bool;
    fn observe(&mut self, seen: Seen);
}

struct AdmitAll<F>(F);

impl<F: FnMut(Seen)> Observer for AdmitAll<F> {
    fn admits(&mut self, _: &Record, _: &mut Clock) -> bool {
        true
    }

    fn observe(&mut self, seen: Seen) {
        self.0(seen);
    }
}

pub struct Pipeline {
    pub matcher: Matcher,
    pub registry: Registry,
    record_bytes: usize,
}

impl Pipeline {
    pub fn new(ruleset: Ruleset, limits: Limits, counts: Counts) -> Self {
        let registry = Registry::new(&ruleset.metrics, limits.series, counts);
        Self { matcher: Matcher::new(ruleset), registry, record_bytes: limits.record_bytes }
    }

    /// `component` is the log's; a record's wrapping may name another.
    pub fn handle(
        &mut self,
        component: &str,
        stream: &mut Stream,
        notice: Notice,
        observe: impl FnMut(Seen),
    ) {
        self.handle_with(component, stream, notice, &mut AdmitAll(observe));
    }

    pub fn handle_with(
        &mut self,
        component: &str,
        stream: &mut Stream,
        notice: Notice,
        observer: &mut impl Observer,
    ) {
        let (Self { matcher, registry, record_bytes }, Stream { decoder, clock }) = (self, stream);
        let mut sink = |record: &Record, counted: &mut Counted| {
            if !observer.admits(record, clock) {
                return;
            }
            let component = record.origin.component.unwrap_or(component);
            if matcher.evaluate(record, component, counted) {
                count(registry, matcher, component, || clock.time(record).map(|time| time.millis));
            }
            observer.observe(Seen { record, component, matcher, clock });
        };
        let mut output = Output { sink: &mut sink, limit: *record_bytes, tally: Tally::default() };
        let mut own = None;
        match notice {
            Notice::Block(block) => {
                decoder.feed(&block, &mut output);
                own = Some((Counter::Bytes, block.bytes.len() as u64));
            }
            Notice::CaughtUp { still_for, has_ended } => {
                decoder.rest(still_for, has_ended, &mut output)
            }
            Notice::FileEnded(file) => decoder.end_file(file, &mut output),
            Notice::Ended => decoder.finish(&mut output),
            Notice::Lost(Loss::Truncated) => {
                own = Some((Counter::Problem(Problem::FileTruncated), 1))
            }
            Notice::Lost(Loss::Deleted) => own = Some((Counter::Problem(Problem::FileDeleted), 1)),
            Notice::Lost(Loss::Corrupt) => own = Some((Counter::Problem(Problem::FileCorrupt), 1)),
        }
        let Tally { lines, cut, unrecognised } = output.tally;
        let tallied = [
            (Counter::Lines, lines),
            (Counter::Problem(Problem::RecordCut), cut),
            (Counter::Problem(Problem::UnrecognisedLine), unrecognised),
        ];
        for (counter, amount) in tallied.into_iter().chain(own) {
            registry.add(component, counter, amount);
        }
    }
}

fn count(
    registry: &mut Registry,
    matcher: &Matcher,
    component: &str,
    mut logged: impl FnMut() -> Option<i64>,
) {
    let mut time = None;
    for event in matcher.verdict().events() {
        let time = *time.get_or_insert_with(|| logged().unwrap_or(registry.now * 1000));
        registry.count(component, &event, time);
    }
    for _ in matcher.verdict().passed.iter().filter(|passed| passed.reason == Reason::BadValue) {
        registry.add(component, Counter::Problem(Problem::BadValue), 1);
    }
}
