//! The series of one metric, in the form in which they are saved.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::matcher::{self, Metric};

/// No label value has a control character.
pub(super) const SEPARATOR: char = matcher::LABEL_SEPARATOR;

/// The component and then each label's value. It is looked up by bytes, straight from a log.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Key(pub Box<str>);

impl Key {
    pub fn component(&self) -> &str {
        self.0.split(SEPARATOR).next().unwrap_or_default()
    }
}

impl Borrow<[u8]> for Key {
    fn borrow(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_bytes().hash(hasher);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series {
    pub count: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub sum: f64,
    /// For each bound, the observations above the one before it.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub buckets: Box<[u64]>,
    /// Series are numbered in the order in which they came to be.
    pub(super) born: u64,
    /// When it last rose, in seconds by the exporter's clock.
    pub(super) touched: i64,
}

fn is_zero(sum: &f64) -> bool {
    *sum == 0.0
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Family {
    pub(super) name: String,
    labels: Vec<String>,
    bounds: Vec<f64>,
    /// When its latest event was logged, in milliseconds since the epoch.
    pub last_event: Option<i64>,
    pub(super) series: HashMap<Key, Series>,
}

impl Series {
    #[inline]
    pub(super) fn observe(&mut self, value: f64, bounds: &[f64], now: i64) {
        self.count += 1;
        self.sum += value;
        self.touched = now;
        self.fill(value, 1, bounds);
    }

    #[inline]
    fn fill(&mut self, value: f64, times: u64, bounds: &[f64]) {
        if let Some(bucket) = self.buckets.get_mut(bounds.partition_point(|&bound| bound < value)) {
            *bucket += times;
        }
    }
}

impl Family {
    /// Each series with its component and then its labels' values, in that order.
    pub fn sorted(&self) -> impl Iterator<Item = (impl Iterator<Item = &str> + Clone, &Series)> {
        let mut series: Vec<_> =
            self.series.iter().map(|(key, series)| (&*key.0, series)).collect();
        series.sort_unstable_by_key(|&(key, _)| key);
        series.into_iter().map(|(key, series)| (key.split(SEPARATOR), series))
    }

    /// The number of events in all its series.
    pub fn total(&self) -> u64 {
        self.series.values().map(|series| series.count).sum()
    }

    /// The lines that one of its series takes on the page.
    pub(super) fn series_size(&self) -> usize {
        if self.bounds.is_empty() { 1 } else { self.bounds.len() + 3 }
    }

    pub(super) fn size(&self) -> usize {
        self.series.len() * self.series_size()
    }

    /// Carries the counts over to a definition with other labels or buckets.
    pub(super) fn fitted_to(self, metric: &Metric) -> Self {
        let labels = metric.labels.iter().map(|label| label.name.clone()).collect();
        let (name, bounds) = (metric.name.clone(), metric.buckets.clone());
        let mut fitted =
            Self { name, labels, bounds, last_event: self.last_event, series: HashMap::default() };
        if (&fitted.labels, &fitted.bounds) == (&self.labels, &self.bounds) {
            return Self { series: self.series, ..fitted };
        }
        for (key, old) in self.series {
            let values: Vec<_> = key.0.split(SEPARATOR).collect();
            let value_of = |name| {
                self.labels
                    .iter()
                    .position(|old| old == name)
                    .and_then(|at| values.get(at + 1).copied())
            };
            let values: Vec<_> = [values[0]]
                .into_iter()
                .chain(fitted.labels.iter().map(|name| value_of(name).unwrap_or("")))
                .collect();
            let empty = Series {
                buckets: vec![0; fitted.bounds.len()].into(),
                born: old.born,
                ..Series::default()
            };
            let new = fitted
                .series
                .entry(Key(values.join(&SEPARATOR.to_string()).into()))
                .or_insert(empty);
            (new.count, new.sum) = (new.count.saturating_add(old.count), new.sum + old.sum);
            (new.born, new.touched) = (new.born.min(old.born), new.touched.max(old.touched));
            self.bounds
                .iter()
                .zip(old.buckets)
                .for_each(|(&bound, times)| new.fill(bound, times, &fitted.bounds));
        }
        fitted
    }
}
