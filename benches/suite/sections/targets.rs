//! The targets that several sections are held to.

use crate::corpus::{Corpus, Kind};
use crate::follower::Peer;
use crate::one_shot;
use crate::report::{Report, ratio};
use crate::usage::Usage;

const STORM_MEGABYTES: f64 = 8.0;

/// Below this size, in MB, a corpus has not yet shown all of its series.
const SETTLED_SIZE: u64 = 20;
/// Peaks of the same run differ by this much.
const MEMORY_NOISE: f64 = 1.05;

/// The daemon's speed beside that of `peers`, and its memory in a storm.
pub fn daemon(
    report: &mut Report,
    mode: &str,
    (kind, corpus): (Kind, &Corpus),
    usage: Option<Usage>,
    peers: &[(Peer, Option<Usage>)],
) {
    let speed = |usage: Option<Usage>| Some(usage?.speed(corpus.counts.bytes));
    let times = |factor: f64, wanted: Peer| {
        let (_, usage) = peers.iter().find(|(peer, _)| *peer == wanted)?;
        Some(factor * speed(*usage)?)
    };
    let (basis, target) = match kind {
        Kind::Quiet => {
            let ripgrep = report.accept("ripgrep", one_shot::count_literals(corpus));
            ("half of ripgrep", speed(ripgrep).map(|speed| speed / 2.0))
        }
        Kind::Traces | Kind::EtcdJson | Kind::KlogJson => ("10 × mtail", times(10.0, Peer::Mtail)),
        // Debian 12's mtail has half the speed of the fastest peer.
        Kind::Mixed | Kind::Refused | Kind::Webhooks => {
            match (times(20.0, Peer::Mtail), times(10.0, Peer::FluentBit)) {
                (by_mtail, by_fluent_bit) if by_fluent_bit > by_mtail => {
                    ("10 × Fluent Bit", by_fluent_bit)
                }
                (by_mtail, _) => ("20 × mtail", by_mtail),
            }
        }
    };
    let name = format!("{mode}, {}", kind.name());
    let measure = format!("{name}: MB per CPU-second, against {basis}");
    report.at_least(&measure, speed(usage), target);
    if matches!(kind, Kind::Refused | Kind::Webhooks) {
        let peak = usage.map(|usage| usage.peak_megabytes);
        report.at_most(&format!("{name}: peak MB"), peak, Some(STORM_MEGABYTES));
    }
}

/// Runs of one program, each with its corpus and size, to see how cost grows with input.
#[derive(Default)]
pub struct Growth(Vec<(Kind, u64, Option<Usage>)>);

impl Growth {
    pub fn add(&mut self, kind: Kind, size: u64, usage: Option<Usage>) {
        if size >= SETTLED_SIZE {
            self.0.push((kind, size, usage));
        }
    }

    /// Compares each run with that of the next smaller size, and judges the worst.
    pub fn judge(&self, report: &mut Report, mode: &str) {
        let (mut cpu, mut memory) = (Vec::new(), Vec::new());
        for &(kind, size, large) in &self.0 {
            let smaller = self.0.iter().filter(|run| run.0 == kind && run.1 < size);
            if let Some(&(_, small_size, small)) = smaller.max_by_key(|run| run.1) {
                let growth = |of: fn(Usage) -> f64| ratio(large.map(of), small.map(of));
                let per_tenfold = 10.0 * small_size as f64 / size as f64;
                cpu.push(growth(|usage| usage.cpu_seconds).map(|times| times * per_tenfold));
                memory.push(growth(|usage| usage.peak_megabytes));
            }
        }
        let measure = format!("{mode}, 10 × the input: times the");
        report.worst_at_most(&format!("{measure} CPU"), &cpu, 10.0);
        report.worst_at_most(&format!("{measure} peak memory"), &memory, MEMORY_NOISE);
    }
}
