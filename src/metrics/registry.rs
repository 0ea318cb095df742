//! Counts events into series, and keeps their number and their labels within bounds.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::family::{Family, Key, SEPARATOR, Series};
use super::own::{self, Counter, Problem};
use crate::matcher::{Event, Metric};

/// The longest name that Kubernetes allows.
const LONGEST_LABEL: usize = 253;
const OVERFLOW: &str = "overflow";
const IDLE_SECONDS: i64 = 3 * 24 * 3600;

/// All that needs saving.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// One for each current metric, then those of metrics that may be configured again.
    pub(super) families: Vec<Family>,
    births: u64,
}

#[derive(Debug, Default)]
pub struct Registry {
    /// The rules' metrics, then the exporter's own counters.
    pub(super) metrics: Vec<Metric>,
    first_own: usize,
    pub(super) counts: Counts,
    /// Those whose known series exist.
    components: BTreeSet<String>,
    /// The most lines of the page that rules may fill.
    limit: usize,
    /// Seconds since the epoch.
    pub now: i64,
    key: Vec<u8>,
}

impl Registry {
    pub fn new(metrics: &[Metric], limit: usize, mut counts: Counts) -> Self {
        let first_own = metrics.len();
        let metrics: Vec<_> = metrics.iter().cloned().chain(own::counters()).collect();
        let mut saved = std::mem::take(&mut counts.families);
        for metric in &metrics {
            let family = saved
                .iter()
                .position(|family| family.name == metric.name)
                .map(|at| saved.swap_remove(at));
            counts.families.push(family.unwrap_or_default().fitted_to(metric));
        }
        counts.families.append(&mut saved);
        Self { metrics, first_own, counts, limit, ..Self::default() }
    }

    pub fn counts(&self) -> &Counts {
        &self.counts
    }

    pub fn take_counts(&mut self) -> Counts {
        std::mem::take(self).counts
    }

    /// The number of the newest series.
    pub fn births(&self) -> u64 {
        self.counts.births
    }

    /// The rules' metrics in order, then the exporter's own counters.
    pub fn families(&self) -> impl Iterator<Item = (&Metric, &Family)> {
        self.metrics.iter().zip(&self.counts.families)
    }

    /// Those that have any series.
    pub fn counted_components(&self) -> BTreeSet<String> {
        let keys = self.counts.families.iter().flat_map(|family| family.series.keys());
        keys.map(|key| key.component().to_owned()).collect()
    }

    /// Keeps the series of all other components from ever being shown at zero.
    pub fn reveal_components_other_than(&mut self, known: &BTreeSet<String>) {
        for (key, series) in self.counts.families.iter_mut().flat_map(|family| &mut family.series) {
            if !known.contains(key.component()) {
                series.born = 0;
            }
        }
    }

    /// Creates, at zero, the component's series whose labels are all known in advance.
    pub fn follow(&mut self, component: &str) {
        if self.components.contains(component) {
            return;
        }
        self.components.insert(component.to_owned());
        for index in 0..self.metrics.len() {
            let keys = self.metrics[index].labels.iter().fold(
                vec![component.to_owned()],
                |keys, label| {
                    keys.iter()
                        .flat_map(|key| {
                            label.values.iter().map(move |value| format!("{key}{SEPARATOR}{value}"))
                        })
                        .collect()
                },
            );
            keys.into_iter().for_each(|key| _ = self.series(index, key));
        }
    }

    /// `logged` is in milliseconds since the epoch.
    #[inline]
    pub fn count(&mut self, component: &str, event: &Event, logged: i64) {
        let family = &mut self.counts.families[event.metric];
        family.last_event = family.last_event.max(Some(logged));
        fill_key(&mut self.key, component, [event.joined_labels()]);
        match family.series.get_mut(&self.key[..]) {
            Some(series) => {
                series.observe(event.value, &self.metrics[event.metric].buckets, self.now)
            }
            None => self.count_in_new_series(component, event),
        }
    }

    pub fn add(&mut self, component: &str, counter: Counter, amount: u64) {
        if amount == 0 {
            return;
        }
        self.follow(component);
        let (index, label) = counter.address();
        let pieces = label.into_iter().flat_map(|label| [&[SEPARATOR as u8], label.as_bytes()]);
        fill_key(&mut self.key, component, pieces);
        if let Some(series) =
            self.counts.families[self.first_own + index].series.get_mut(&self.key[..])
        {
            series.count += amount;
        }
    }

    /// Makes the labels fit for the page, and folds them if there is no room for another series.
    fn key_of(&mut self, component: &str, event: &Event) -> String {
        let mut key = component.to_owned();
        for value in event.labels() {
            let (value, problem) = label_value(value);
            problem.inspect(|&problem| self.add(component, Counter::Problem(problem), 1));
            key.extend([SEPARATOR].into_iter().chain(value.chars()));
        }
        let (family, metric) = (&self.counts.families[event.metric], &self.metrics[event.metric]);
        // No metric takes more than it leaves, so a flood in one keeps room for the others.
        let has_room = family.size() + self.used() + 2 * family.series_size() <= self.limit;
        if has_room || family.series.contains_key(key.as_bytes()) {
            return key;
        }
        let mut folded = component.to_owned();
        for (value, label) in key.split(SEPARATOR).skip(1).zip(&metric.labels) {
            let is_known = value.is_empty() || label.values.iter().any(|known| known == value);
            folded.extend(
                [SEPARATOR].into_iter().chain(if is_known { value } else { OVERFLOW }.chars()),
            );
        }
        self.add(component, Counter::Problem(Problem::SeriesOverflow), u64::from(folded != key));
        folded
    }

    #[cold]
    fn count_in_new_series(&mut self, component: &str, event: &Event) {
        let key = self.key_of(component, event);
        let (bounds, now) = (self.metrics[event.metric].buckets.clone(), self.now);
        self.series(event.metric, key).observe(event.value, &bounds, now);
    }

    fn series(&mut self, metric: usize, key: String) -> &mut Series {
        let Counts { families, births } = &mut self.counts;
        families[metric].series.entry(Key(key.into())).or_insert_with(|| {
            *births += 1;
            let buckets = vec![0; self.metrics[metric].buckets.len()].into();
            Series { buckets, born: *births, touched: self.now, ..Series::default() }
        })
    }

    /// Drops series that have not risen for days, if room is getting short or their metric is gone.
    pub fn drop_idle_series(&mut self) {
        let is_fresh = |series: &Series| self.now - series.touched < IDLE_SECONDS;
        let is_crowded = self.used() > self.limit / 3;
        for (family, metric) in
            self.counts.families.iter_mut().zip(&self.metrics).filter(|_| is_crowded)
        {
            if metric.labels.iter().any(|label| label.values.is_empty()) {
                family.series.retain(|_, series| is_fresh(series));
            }
        }
        let is_stale = |family: &mut Family| !family.series.values().any(is_fresh);
        self.counts.families.extract_if(self.metrics.len().., is_stale).for_each(drop);
    }

    /// The lines of the page that rules fill.
    fn used(&self) -> usize {
        self.counts.families[..self.first_own].iter().map(Family::size).sum()
    }
}

#[inline]
fn fill_key<'a>(key: &mut Vec<u8>, component: &str, pieces: impl IntoIterator<Item = &'a [u8]>) {
    key.clear();
    key.extend_from_slice(component.as_bytes());
    pieces.into_iter().for_each(|piece| key.extend_from_slice(piece));
}

/// Bytes from a log as a label's value: valid, printable and not too long.
pub fn label_value(bytes: &[u8]) -> (String, Option<Problem>) {
    // Enough to fill a label, and to tell that there was more.
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(2 * LONGEST_LABEL)]);
    let mut value = text.replace(char::is_control, "\u{fffd}");
    let problem = match value.len() > LONGEST_LABEL {
        true => Some(Problem::LabelCut),
        false => (value.as_bytes() != bytes).then_some(Problem::LabelInvalid),
    };
    value.truncate(value.floor_char_boundary(LONGEST_LABEL));
    (value, problem)
}
