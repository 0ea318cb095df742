//! Counts over time in bounded memory: when there are too many bins, they get wider.

use foldhash::HashMap;

/// Ten thousand years: nothing is gained by going wider.
const WIDEST: i64 = 10_000 * 365 * 86_400_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bin {
    pub count: u64,
    pub sum: f64,
}

pub struct Bins {
    /// In milliseconds.
    pub width: i64,
    most: usize,
    /// By row, which is the caller's to number, and by time divided by `width`.
    bins: HashMap<(usize, i64), Bin>,
}

impl Bin {
    #[inline]
    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
    }
}

impl Bins {
    pub fn new(width: i64, most: usize) -> Self {
        Self { width, most, bins: HashMap::default() }
    }

    #[inline]
    pub fn add(&mut self, row: usize, millis: i64, sum: f64) {
        let bin = self.bins.entry((row, millis.div_euclid(self.width)));
        bin.or_default().absorb(Bin { count: 1, sum });
        if self.bins.len() > self.most {
            // Leaving room keeps this rare.
            while self.bins.len() > self.most * 3 / 4 && self.widen() {}
            self.most = self.most.max(self.bins.len() * 4 / 3);
        }
    }

    /// Doubles the width, unless that cannot help any more.
    #[cold]
    pub fn widen(&mut self) -> bool {
        if self.width > WIDEST {
            return false;
        }
        self.width *= 2;
        for ((row, slot), bin) in std::mem::take(&mut self.bins) {
            self.bins.entry((row, slot.div_euclid(2))).or_default().absorb(bin);
        }
        true
    }

    /// Each bin with its row and its start in milliseconds, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (usize, i64, Bin)> {
        let bins = self.bins.iter();
        bins.map(|(&(row, slot), &bin)| (row, slot * self.width, bin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widening_bounds_the_bins_and_keeps_every_count_in_its_place() {
        let (mut bins, mut random) = (Bins::new(1000, 64), fastrand::Rng::with_seed(1));
        let times: Vec<_> = (0..5000).map(|_| random.i64(-1 << 40..1 << 41)).collect();
        times.iter().for_each(|&time| bins.add(0, time, 0.0));
        assert!((16..=64).contains(&bins.iter().count()));
        for (_, start, bin) in bins.iter() {
            let inside = times.iter().filter(|time| (start..start + bins.width).contains(time));
            assert_eq!(bin.count, inside.count() as u64);
        }
        assert_eq!(bins.iter().map(|(.., bin)| bin.count).sum::<u64>(), 5000);
    }
}
