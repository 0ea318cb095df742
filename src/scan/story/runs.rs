//! Stretches of events close in time, for each track apart, in bounded memory.

use super::kind::USUAL_GAP;
use crate::scan::reader::Place;

/// Not counting each track's first.
const MOST_RUNS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub first: Place,
    /// In milliseconds since the epoch.
    pub last: i64,
    pub count: u64,
    /// The largest value observed.
    pub longest: f64,
}

#[derive(Default)]
pub struct Runs {
    tracks: Vec<Vec<Run>>,
    further_runs: usize,
    /// Zero until there are too many runs; then a gap that no track's runs are closer than.
    pub forced_gap: i64,
}

impl Run {
    #[inline]
    pub fn is_within(&self, gap: i64, other: &Self) -> bool {
        other.first.millis <= self.last + gap && self.first.millis <= other.last + gap
    }

    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        if other.first.millis < self.first.millis {
            self.first = other.first;
        }
        self.last = self.last.max(other.last);
        self.count += other.count;
        self.longest = self.longest.max(other.longest);
    }
}

impl Runs {
    /// Events may come in any order.
    #[inline]
    pub fn add(&mut self, track: usize, gap: i64, place: Place, value: f64) {
        if track >= self.tracks.len() {
            self.tracks.resize_with(track + 1, Vec::new);
        }
        let run = Run { first: place, last: place.millis, count: 1, longest: value };
        let runs = &mut self.tracks[track];
        match runs.last_mut() {
            Some(last) if last.is_within(gap.max(self.forced_gap), &run) => last.absorb(&run),
            last => {
                self.further_runs += usize::from(last.is_some());
                runs.push(run);
                if self.further_runs > MOST_RUNS {
                    self.make_room();
                }
            }
        }
    }

    #[cold]
    fn make_room(&mut self) {
        loop {
            self.further_runs = 0;
            for runs in &mut self.tracks {
                runs.sort_unstable_by_key(|run| run.first);
                runs.dedup_by(|later, earlier| {
                    let is_close = earlier.is_within(self.forced_gap, later);
                    is_close.then(|| earlier.absorb(later)).is_some()
                });
                runs.shrink_to_fit();
                self.further_runs += runs.len().saturating_sub(1);
            }
            if self.further_runs <= MOST_RUNS / 2 {
                return;
            }
            self.forced_gap = (self.forced_gap * 2).max(USUAL_GAP);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Run)> {
        let tracks = self.tracks.iter().enumerate();
        tracks.flat_map(|(track, runs)| runs.iter().map(move |run| (track, *run)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_scattered_over_decades_stay_bounded_and_all_count() {
        let (mut runs, mut random) = (Runs::default(), fastrand::Rng::with_seed(1));
        for line in 0..100_000 {
            let millis = random.i64(0..1 << 40);
            let place = Place { millis, line, ..Place::default() };
            runs.add(random.usize(0..3), USUAL_GAP, place, 0.0);
        }
        assert!(runs.iter().count() <= MOST_RUNS + 3);
        assert!(runs.forced_gap > USUAL_GAP);
        assert_eq!(runs.iter().map(|(_, run)| run.count).sum::<u64>(), 100_000);
    }
}
