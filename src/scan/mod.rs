//! Reads saved logs once, and tells what happened in them.
//!
//! `walk` finds the logs and `reader` feeds them through the daemon's pipeline. `gather` hands the
//! events to `story`, from which `report` is built, or to `backfill`; `explain` prints them as they come.

mod backfill;
mod bins;
mod caveats;
mod content;
mod explain;
mod gather;
mod options;
mod pod;
mod reader;
mod remarks;
mod report;
mod series;
mod story;
mod timing;
mod walk;
mod year;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;

use crate::config::{Config, SourceFlags};
use crate::metrics::{Counts, Format};
use crate::pipeline::Pipeline;
use crate::tail::component;
use crate::words::{counted, number};
use backfill::Backfill;
use explain::Explainer;
use gather::Gatherer;
pub use options::Options;
use options::Output;
use reader::{Outcome, Reader, Watcher};
use remarks::Remarks;
use report::{Facts, Report, Verdict};
use series::Table;
use story::Story;
use walk::Log;

const FOUND: u8 = 1;
const FAILED: u8 = 2;

struct Scan<'a> {
    options: &'a Options,
    logs: &'a [Log],
    pipeline: Pipeline,
    remarks: Remarks,
    window: Option<std::ops::Range<i64>>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let config = Config::load(options.config_file.as_deref())?;
    // Only the names of the sources matter here, not where the daemon would look for them.
    let flags = SourceFlags {
        pod_logs: "/".into(),
        logs: Vec::new(),
        preset: None,
        units: Vec::new(),
        journal_folders: Vec::new(),
    };
    let mut remarks = Remarks::default();
    let logs = walk::logs(&options.paths, &config.followed(&flags)?.files, &mut remarks)?;
    let mut scan = Scan {
        options,
        logs: &logs,
        pipeline: Pipeline::new(config.ruleset()?, config.limits, Counts::default()),
        remarks,
        window: options.window()?,
    };
    let (report, written) = if options.explain { (None, scan.explain()) } else { scan.summarise() };
    // A reader that leaves early, such as `head`, must not change the exit status.
    written.or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })?;
    scan.conclude(report.as_ref())
}

fn stdout() -> impl Write {
    BufWriter::with_capacity(64 * 1024, io::stdout().lock())
}

impl Scan<'_> {
    fn read(&mut self, watcher: &mut impl Watcher) -> Vec<Outcome> {
        let mut reader = Reader {
            pipeline: &mut self.pipeline,
            remarks: &mut self.remarks,
            window: self.window.clone(),
            year: self.options.year,
            shows_progress: !self.options.explain,
        };
        let outcomes = reader.read(self.logs, watcher);
        let notes = &mut self.remarks.notes;
        notes.extend(caveats::of_times(self.logs, &outcomes));
        notes.extend(caveats::of_limits(&self.pipeline.registry));
        if !self.options.prints_report() && outcomes.iter().all(|it| it.records == 0) {
            notes.push("Found no log record of Kubernetes or etcd.".to_owned());
            // A page with no series at all would look like a failure to run.
            if outcomes.iter().all(|it| it.files == 0) {
                self.pipeline.registry.follow(component::UNKNOWN);
            }
        }
        outcomes
    }

    fn explain(&mut self) -> io::Result<()> {
        self.pipeline.matcher.explains = true;
        let mut explainer = Explainer::new(self.logs, stdout());
        self.read(&mut explainer);
        explainer.finish()
    }

    fn summarise(&mut self) -> (Option<Report>, io::Result<()>) {
        let (options, logs) = (self.options, self.logs);
        let mut gatherer = Gatherer {
            table: Table::new(logs, &self.pipeline.matcher.ruleset().metrics),
            story: (options.prints_report() || !options.fail_on.is_empty()).then(Story::new),
            backfill: (options.output == Output::Backfill).then(Backfill::new),
        };
        let outcomes = &self.read(&mut gatherer);
        let Gatherer { table, story, backfill } = gatherer;
        let Pipeline { matcher, registry, .. } = &mut self.pipeline;
        let (table, metrics) = (&table, &matcher.ruleset().metrics);
        if table.folded > 0 {
            self.remarks.notes.push(format!(
                "Past {} series of one metric, {} went under the name \"overflow\".",
                number(series::MOST_PER_METRIC as u64),
                counted(table.folded, "event")
            ));
        }
        let samples = backfill.map(|it| it.finish(table, metrics, registry, logs, outcomes));
        self.remarks.notes.extend(samples.as_ref().and_then(|it| it.note()));
        let report = story.map(|mut story| {
            let (strands, story) = (story.strands(), &story);
            Facts { story, table, metrics, logs, outcomes }.report(&strands, &self.remarks)
        });
        let mut out = stdout();
        let written = match (options.output, &report, samples) {
            (Output::Text, Some(report), _) => report::text::write(report, &mut anstream::stdout()),
            (Output::Json, Some(report), _) => serde_json::to_writer_pretty(&mut out, report)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(out)),
            (.., Some(samples)) => samples.write(&mut out),
            _ => out.write_all(registry.page(Format::Classic, Vec::new(), u64::MAX).as_bytes()),
        };
        (report, written.and_then(|()| out.flush()))
    }

    fn conclude(mut self, report: Option<&Report>) -> Result<ExitCode> {
        let (mut errors, fail_on) = (io::stderr().lock(), &self.options.fail_on);
        for note in self.remarks.sentences().iter().filter(|_| !self.options.prints_report()) {
            writeln!(errors, "note: {note}").ok();
        }
        if !fail_on.is_empty() && report.is_some_and(|it| it.verdict == Verdict::NoRecords) {
            let failure = "--fail-on has no log record to judge";
            self.remarks.failures.push(failure.to_owned());
        }
        for failure in &self.remarks.failures {
            writeln!(errors, "error: {failure}").ok();
        }
        let mut status = 0;
        for signal in report.iter().flat_map(|report| &report.signals) {
            if signal.count > 0 && fail_on.iter().any(|choice| choice.covers(signal.signal)) {
                writeln!(
                    errors,
                    "failing on {}: {}",
                    signal.signal.title().to_lowercase(),
                    signal.summary
                )
                .ok();
                status = FOUND;
            }
        }
        Ok(ExitCode::from(if self.remarks.failures.is_empty() { status } else { FAILED }))
    }
}
