//! Builds the report from what was gathered.

mod episodes;
mod shape;
pub mod text;
mod wording;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::content::STDIN;
use super::reader::{Outcome, Place};
use super::remarks::Remarks;
use super::series::Table;
use super::story::kind::{KINDS, Signal, USUAL_GAP};
use super::story::{Story, Strand, leadership, unknown};
use super::walk::Log;
use crate::matcher::Metric;
use crate::words::{Moment, counted, duration, number, printable, printable_path};
pub use shape::{Report, Verdict};
use shape::{SignalReport, SlowTrace, Source, Top, UnknownMessage};

const COLUMNS: i64 = 72;
const MOST_LISTED: usize = 20;

/// All that is known once the logs have been read.
pub struct Facts<'a> {
    pub story: &'a Story,
    pub table: &'a Table,
    pub metrics: &'a [Metric],
    pub logs: &'a [Log],
    pub outcomes: &'a [Outcome],
}

impl<'a> Facts<'a> {
    pub fn report(&self, strands: &[Strand], remarks: &Remarks) -> Report {
        let strands = episodes::excuse_boots(&episodes::find_crash_loops(strands, self), self);
        let spans = self.outcomes.iter().filter_map(|outcome| outcome.span);
        let span = spans.reduce(|(start, end), other| (start.min(other.0), end.max(other.1)));
        let (start, end) = span.unwrap_or_default();
        let width = self.story.activity.width;
        let origin = start - start.rem_euclid(width);
        let step = ((end - origin) / (width * COLUMNS) + 1) * width;
        let columns = span.map_or(0, |_| (end - origin) / step + 1) as usize;
        let mut signals = Signal::ALL.map(|signal| signal_report(signal, &strands, columns));
        for (row, time, bin) in self.story.activity.iter() {
            // A signal without a count may still have had refusals that a boot excuses.
            if signals[row].count > 0 {
                signals[row].activity[((time - origin) / step) as usize] += bin.count;
            }
        }
        for Strand { run, .. } in strands.iter().filter(|it| KINDS[it.kind].name == "crash_loop") {
            let column = ((run.first.millis - origin) / step) as usize;
            signals[Signal::Other as usize].activity[column] += run.count;
        }
        let records = self.outcomes.iter().map(|outcome| outcome.records).sum();
        let (timeline, episodes) = episodes::timeline(&strands, self);
        Report {
            verdict: match records {
                _ if signals.iter().any(|signal| signal.count > 0) => Verdict::Incident,
                0 => Verdict::NoRecords,
                _ if remarks.failures.is_empty() => Verdict::Healthy,
                _ => Verdict::Incomplete,
            },
            files: self.outcomes.iter().map(|outcome| outcome.files).sum(),
            records,
            start: span.map(|_| Moment(start)),
            end: span.map(|_| Moment(end)),
            signals: signals.into(),
            activity_start: span.map(|_| Moment(origin)),
            activity_step_seconds: step / 1000,
            timeline,
            episodes,
            webhooks: self.top(&strands, Signal::Webhooks, &["kind", "policy"]),
            targets: self.top(&strands, Signal::Refused, &["peer"]),
            slowest_traces: self.slowest_traces(),
            unknown: self.unknown(),
            unknown_records: self.story.unknown.total,
            notes: remarks.sentences().into_iter().chain(self.limits()).collect(),
            errors: remarks.failures.clone(),
        }
    }

    fn metric(&self, strand: &Strand) -> &'a Metric {
        &self.metrics[self.table.series[strand.series].metric]
    }

    fn label(&self, strand: &Strand, name: &str) -> &'a str {
        let series = &self.table.series[strand.series];
        series.label(self.metrics, name).unwrap_or_default()
    }

    fn subject(&self, strand: &Strand) -> &'a str {
        match &KINDS[strand.kind] {
            kind if kind.name == "custom" => &self.metric(strand).name,
            kind => self.label(strand, kind.subject.0),
        }
    }

    fn source(&self, place: Place) -> Source {
        let file = &self.logs[place.log as usize].files[place.file as usize];
        let name = file.path.file_name().unwrap_or_default();
        let short = match &file.container {
            Some(container) if file.is_in_tree => Path::new(&container.pod).join(name),
            _ if file.path == *STDIN => "stdin".into(),
            _ => self.distinctive_end(&file.path),
        };
        Source {
            file: printable_path(&file.path),
            line: place.line,
            short_file: printable_path(&short),
        }
    }

    fn distinctive_end(&self, path: &Path) -> PathBuf {
        let parts: Vec<_> = path.iter().collect();
        let files = || self.logs.iter().flat_map(|log| &log.files);
        let mut ends = (0..parts.len()).rev().map(|at| PathBuf::from_iter(&parts[at..]));
        ends.find(|end| files().filter(|file| file.path.ends_with(end)).nth(1).is_none())
            .unwrap_or_else(|| path.to_owned())
    }

    /// The subjects of `signal` that failed most, each described by its `roles` labels.
    fn top(&self, strands: &[Strand], signal: Signal, roles: &[&str]) -> Vec<Top> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for strand in strands.iter().filter(|strand| KINDS[strand.kind].signal == Some(signal)) {
            groups.entry((self.subject(strand), strand.kind)).or_default().push(*strand);
        }
        let top = |((name, kind), strands): ((&str, usize), Vec<Strand>)| {
            let roles: Vec<_> = roles.iter().map(|role| self.label(&strands[0], role)).collect();
            Top {
                name: printable(name.as_bytes()),
                count: strands.iter().map(|strand| strand.run.count).sum(),
                role: printable(roles.join(" ").trim().as_bytes()),
                why: wording::shares(&strands, |strand| self.label(strand, KINDS[kind].cause)),
            }
        };
        let mut tops: Vec<_> = groups.into_iter().map(top).collect();
        tops.sort_by_key(|top| std::cmp::Reverse(top.count));
        tops.truncate(MOST_LISTED);
        tops
    }

    fn slowest_traces(&self) -> Vec<SlowTrace> {
        let traces = self.story.slowest.0.iter().map(|slow| SlowTrace {
            seconds: slow.seconds,
            time: Moment(slow.place.millis),
            component: slow.component.clone(),
            operation: slow.operation.clone(),
            resource: slow.resource.clone(),
            client: slow.client.clone(),
            waited_on: slow.waited_on.clone(),
            source: self.source(slow.place),
        });
        traces.collect()
    }

    fn unknown(&self) -> Vec<UnknownMessage> {
        let commonest = self.story.unknown.commonest().into_iter().take(MOST_LISTED);
        let messages = commonest.map(|statement| UnknownMessage {
            count: statement.count,
            severity: statement.severity.name(),
            component: statement.component.clone(),
            example: statement.example.clone(),
            source: self.source(statement.place),
        });
        messages.collect()
    }

    fn limits(&self) -> impl Iterator<Item = String> {
        let Story { runs, leadership, unknown, .. } = self.story;
        let merged = (runs.forced_gap >= USUAL_GAP).then(|| {
            let gap = duration(runs.forced_gap);
            format!("There were too many episodes, so those up to {gap} apart are merged.")
        });
        let elections = (leadership.unmatched > 0).then(|| {
            let most = counted(leadership::MOST_ELECTIONS as u64, "election");
            format!("After {most}, each member's sighting of a new etcd leader counts as one.")
        });
        let statements = unknown.is_crowded.then(|| {
            let most = number(unknown::MOST_STATEMENTS as u64);
            format!(
                "There were over {most} different unknown warnings, so their counts may be low."
            )
        });
        [merged, elections, statements].into_iter().flatten()
    }
}

fn signal_report(signal: Signal, strands: &[Strand], columns: usize) -> SignalReport {
    let mut counts = BTreeMap::<usize, u64>::new();
    for strand in strands.iter().filter(|strand| KINDS[strand.kind].signal == Some(signal)) {
        *counts.entry(strand.kind).or_default() += strand.run.count;
    }
    let briefs =
        counts.iter().map(|(&kind, &count)| wording::fill(KINDS[kind].brief, count, "", ""));
    SignalReport {
        signal,
        count: counts.values().sum(),
        kinds: counts.iter().map(|(&kind, &count)| (KINDS[kind].name, count)).collect(),
        summary: briefs.collect::<Vec<_>>().join(", "),
        activity: vec![0; columns],
    }
}
