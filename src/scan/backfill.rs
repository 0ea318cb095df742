//! Writes the samples that Prometheus would have scraped while the logs were written.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::ops::Range;

use super::bins::{Bin, Bins};
use super::reader::{Outcome, Place};
use super::series::{Series, Table, Writer};
use super::walk::Log;
use crate::matcher::{Event, Metric};
use crate::metrics::{Registry, own};
use crate::words::duration;

const STEP_MILLIS: i64 = 15_000;
const MOST_BINS: usize = 100_000;
const MOST_SAMPLES: usize = 5_000_000;
/// Steps before the first record and after the last, so that `increase` sees both ends.
const MARGIN: i64 = 4;
/// A longer silence in all logs, in steps, gets no samples.
const LONGEST_SILENCE: i64 = 240;
/// A series has a row for each bucket, of which there are fewer than this.
const ROWS: usize = 64;
/// The row that marks when anything was logged.
const ACTIVITY: usize = usize::MAX;

pub struct Backfill {
    bins: Bins,
    /// Times that are known to be marked as active.
    marked: Range<i64>,
}

/// A series' observations, by the start of their step and by bucket.
type History = BTreeMap<(i64, usize), Bin>;

/// All that goes into the output.
pub struct Samples<'a> {
    metrics: &'a [Metric],
    series: BTreeMap<Series, History>,
    files: BTreeMap<Writer, u64>,
    step: i64,
    /// In milliseconds since the epoch.
    times: Vec<i64>,
}

impl Backfill {
    pub fn new() -> Self {
        Self { bins: Bins::new(STEP_MILLIS, MOST_BINS), marked: 0..0 }
    }

    #[inline]
    pub fn mark(&mut self, place: Place) {
        if !self.marked.contains(&place.millis) {
            self.bins.add(ACTIVITY, place.millis, 0.0);
            let start = place.millis - place.millis.rem_euclid(self.bins.width);
            self.marked = start..start + self.bins.width;
        }
    }

    #[inline]
    pub fn count(&mut self, series: usize, event: &Event, metric: &Metric, place: Place) {
        let bucket = metric.buckets.partition_point(|&bound| bound < event.value);
        self.bins.add(series * ROWS + bucket, place.millis, event.value);
        self.mark(place);
    }

    pub fn finish<'a>(
        mut self,
        table: &Table,
        metrics: &'a [Metric],
        registry: &Registry,
        logs: &[Log],
        outcomes: &[Outcome],
    ) -> Samples<'a> {
        let mut files = BTreeMap::new();
        for ((index, log), outcome) in (0..).zip(logs).zip(outcomes).filter(|(_, it)| it.files > 0)
        {
            *files.entry(table.writer(index, &log.component)).or_default() += outcome.files;
        }
        for series in &table.series {
            files.entry(series.writer.clone()).or_insert(1);
        }
        let all = files.keys().flat_map(|writer| known_series(writer, metrics, registry));
        let all = all.chain(table.series.iter().cloned());
        let mut series: BTreeMap<_, _> = all.map(|series| (series, History::new())).collect();
        let lines = |series: &Series| match metrics[series.metric].buckets.len() {
            0 => 1,
            bounds => bounds + 3,
        };
        let most_steps = MOST_SAMPLES / series.keys().map(lines).sum::<usize>().max(1);
        let most_steps = most_steps.max(4 * MARGIN as usize);
        while self.times().nth(most_steps).is_some() && self.bins.widen() {}
        for (row, start, bin) in self.bins.iter().filter(|(row, ..)| *row != ACTIVITY) {
            if let Some(history) = series.get_mut(&table.series[row / ROWS]) {
                history.insert((start, row % ROWS), bin);
            }
        }
        Samples { metrics, series, files, step: self.bins.width, times: self.times().collect() }
    }

    fn times(&self) -> impl Iterator<Item = i64> + use<> {
        let step = self.bins.width;
        let active = self.bins.iter().filter(|(row, ..)| *row == ACTIVITY);
        let active: BTreeSet<_> = active.map(|(_, start, _)| start / step).collect();
        let mut next = None;
        let slots = active.into_iter().flat_map(move |slot| {
            let first = next.filter(|next| slot - next <= LONGEST_SILENCE);
            first.unwrap_or(slot - MARGIN)..*next.insert(slot + MARGIN + 1)
        });
        slots.map(move |slot| slot * step)
    }
}

/// The series that the daemon shows at zero from the start.
fn known_series(writer: &Writer, metrics: &[Metric], registry: &Registry) -> Vec<Series> {
    let mut known = Vec::new();
    for (index, (_, family)) in registry.families().take(metrics.len()).enumerate() {
        for (mut values, _) in family
            .sorted()
            .filter(|_| metrics[index].labels.iter().all(|label| !label.values.is_empty()))
        {
            if values.next() == Some(&writer.component) {
                known.push(Series {
                    metric: index,
                    writer: writer.clone(),
                    labels: values.map(str::to_owned).collect(),
                });
            }
        }
    }
    known
}

impl Samples<'_> {
    pub fn note(&self) -> Option<String> {
        (self.step > STEP_MILLIS).then(|| {
            format!(
                "There would be too many samples, so they are {} apart, not 15s. --since and --until give finer ones.",
duration(self.step)
            )
        })
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let stamps: Vec<_> = self.times.iter().map(|time| format!(" {}\n", time / 1000)).collect();
        let mut previous = None;
        for (series, history) in &self.series {
            let metric = &self.metrics[series.metric];
            if previous.replace(series.metric) != Some(series.metric) {
                let kind = if metric.is_histogram() { "histogram" } else { "counter" };
                describe(out, metric.family(), &metric.help, kind)?;
            }
            let names = metric.labels.iter().map(|label| label.name.as_str());
            let own = names.zip(series.labels.iter().map(String::as_str));
            let labels = label_set(
                &series.writer.node,
                [("component", &*series.writer.component)].into_iter().chain(own),
            );
            let mut buckets = vec![Bin::default(); metric.buckets.len() + 1];
            let (mut history, mut lines) = (history.iter().peekable(), Vec::new());
            for (time, stamp) in self.times.iter().zip(&stamps) {
                while let Some(((_, bucket), bin)) = history.next_if(|((start, _), _)| start < time)
                {
                    buckets[*bucket].absorb(*bin);
                    lines.clear();
                }
                if lines.is_empty() {
                    lines = sample_lines(metric, &labels, &buckets);
                }
                write_at(out, &lines, stamp)?;
            }
        }
        // The dashboard finds its instances by the first, and tells blind from quiet by the second.
        let nodes: BTreeSet<_> = self.files.keys().map(|writer| &writer.node).collect();
        let build = [("revision", own::REVISION), ("version", own::VERSION)];
        let builds = nodes.iter().map(|node| (label_set(node, build), 1));
        let files = self.files.iter().map(|(writer, &files)| {
            (label_set(&writer.node, [("component", &*writer.component)]), files)
        });
        let gauges: [(_, Vec<_>); 2] =
            [(own::BUILD_INFO, builds.collect()), (own::FILES_FOLLOWED, files.collect())];
        for (own::Description { name, help }, series) in gauges {
            describe(out, name, help, "gauge")?;
            for (labels, value) in series {
                let line = [format!("{name}{{{labels}}} {value}")];
                stamps.iter().try_for_each(|stamp| write_at(out, &line, stamp))?;
            }
        }
        writeln!(out, "# EOF")
    }
}

fn describe(out: &mut impl Write, family: &str, help: &str, kind: &str) -> io::Result<()> {
    writeln!(out, "# HELP {family} {help}\n# TYPE {family} {kind}")
}

fn write_at(out: &mut impl Write, lines: &[String], stamp: &str) -> io::Result<()> {
    let mut parts = lines.iter().flat_map(|line| [line.as_str(), stamp]);
    parts.try_for_each(|part| out.write_all(part.as_bytes()))
}

/// prometheus-client cannot write timestamps, so the format is spelt out here.
fn label_set<'a>(node: &'a str, labels: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let instance = if node.is_empty() { "saved-logs" } else { node };
    let target = [("job", "kubelog-scan"), ("instance", instance)];
    let labels = target.into_iter().chain(labels).filter(|(_, value)| !value.is_empty());
    let escape = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"");
    let pairs: Vec<_> =
        labels.map(|(name, value)| format!("{name}=\"{}\"", escape(value))).collect();
    pairs.join(",")
}

fn sample_lines(metric: &Metric, labels: &str, buckets: &[Bin]) -> Vec<String> {
    let name = &metric.name;
    if !metric.is_histogram() {
        return vec![format!("{name}{{{labels}}} {}", buckets[0].count)];
    }
    let (mut lines, mut total) = (Vec::new(), Bin::default());
    let bounds = metric.buckets.iter().map(|bound| format!("{bound:?}"));
    for (bound, bin) in bounds.chain(["+Inf".to_owned()]).zip(buckets) {
        total.absorb(*bin);
        lines.push(format!("{name}_bucket{{{labels},le=\"{bound}\"}} {}", total.count));
    }
    lines.push(format!("{name}_count{{{labels}}} {}", total.count));
    lines.push(format!("{name}_sum{{{labels}}} {}", total.sum));
    lines
}
