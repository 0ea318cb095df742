//! Gathers, in bounded memory and from logs in any order, what the report will tell.

pub mod kind;
pub mod leadership;
pub mod runs;
pub mod slowest;
pub mod unknown;

use super::bins::Bins;
use super::reader::Place;
use super::series::Table;
use crate::matcher::Event;
use crate::pipeline::Seen;
use kind::{KINDS, Kind};
use leadership::{Leadership, Sighting};
use runs::{Run, Runs};
use slowest::Slowest;
use unknown::Unknown;

const MOST_BINS: usize = 8192;

pub struct Story {
    /// For each series, its kind, and its kind when it is the first choice of a leader.
    kinds: Vec<[usize; 2]>,
    /// A series has a track for each of those two.
    pub runs: Runs,
    /// A row for each signal.
    pub activity: Bins,
    pub leadership: Leadership,
    pub slowest: Slowest,
    pub unknown: Unknown,
}

/// A run, with what it is a run of.
#[derive(Clone, Copy)]
pub struct Strand {
    /// Positions in `KINDS` and in the table of series.
    pub kind: usize,
    pub series: usize,
    pub run: Run,
}

impl Story {
    pub fn new() -> Self {
        Self {
            kinds: Vec::new(),
            runs: Runs::default(),
            activity: Bins::new(1000, MOST_BINS),
            leadership: Leadership::default(),
            slowest: Slowest::default(),
            unknown: Unknown::default(),
        }
    }

    #[inline]
    pub fn count(
        &mut self,
        series: usize,
        table: &Table,
        event: &Event,
        seen: &Seen,
        place: Place,
    ) {
        let metrics = &seen.matcher.ruleset().metrics;
        for new in &table.series[self.kinds.len()..] {
            self.kinds.push([false, true].map(|is_first| Kind::find(new, metrics, is_first)));
        }
        let mut sighting = Some((place, series));
        match KINDS[self.kinds[series][0]].name {
            "start" => self.leadership.start(place),
            "election" => sighting = self.leadership.see_leader(seen.record, (place, series)),
            "lease_taken" => {
                let lease = table.series[series].label(metrics, "lease");
                sighting = self.leadership.see_lease(lease.unwrap_or_default(), (place, series));
            }
            "slow_trace" | "webhook_trace" | "etcd_trace" => {
                self.slowest.offer(event.value, seen, place)
            }
            _ => {}
        }
        if let Some(sighting) = sighting {
            self.add(sighting, false, event.value);
        }
    }

    #[inline]
    fn add(&mut self, (place, series): Sighting, is_first: bool, value: f64) {
        let kind = &KINDS[self.kinds[series][usize::from(is_first)]];
        self.runs.add(2 * series + usize::from(is_first), kind.gap, place, value);
        if let Some(signal) = kind.signal {
            self.activity.add(signal as usize, place.millis, 0.0);
        }
    }

    /// Call once all logs have been read. The strands are in order of time.
    pub fn strands(&mut self) -> Vec<Strand> {
        for (sighting, is_first) in self.leadership.settle() {
            self.add(sighting, is_first, 0.0);
        }
        let strand = |(track, run): (usize, Run)| Strand {
            kind: self.kinds[track / 2][track % 2],
            series: track / 2,
            run,
        };
        let mut strands: Vec<_> = self.runs.iter().map(strand).collect();
        strands.sort_by_key(|strand| strand.run.first);
        strands
    }
}
