//! `scan` in each of its outputs, beside the daemon.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::targets::Growth;
use super::{Bench, input_name};
use crate::corpus::counts::Counts;
use crate::one_shot;
use crate::report::{Report, Table, ratio};
use crate::support::Page;
use crate::usage::{Usage, best_of};

const MOST_TIMES_THE_DAEMON: f64 = 2.0;

type Check = fn(&str, &Counts) -> Result<()>;

const OUTPUTS: [(&str, Check); 4] = [
    ("text", check_text),
    ("json", check_json),
    ("prometheus", |page, counts| counts.check_page(&Page::parse(page))),
    ("backfill", check_backfill),
];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut columns = vec!["Corpus", "Daemon"];
    columns.extend(OUTPUTS.map(|(output, _)| output));
    columns.push("Highest peak MB");
    let table = Table::start(
        "`scan`",
        "MB per CPU-second for each `--output`. The peak is sampled every 2 ms.",
        columns,
    );
    let mut growths = OUTPUTS.map(|_| Growth::default());
    let mut times_the_daemon = OUTPUTS.map(|_| Vec::new());
    for (kind, size) in bench.options.inputs() {
        let (corpus, name) = (bench.corpus(kind, size)?, input_name(kind, size));
        let daemon = best_of(|| bench.catch_up(&corpus, &[]));
        let daemon = report.accept(&format!("daemon on {name}"), daemon);
        let scans = OUTPUTS.map(|(output, check)| {
            let mut command = Command::new(&bench.options.binary);
            command.env_clear().args(["scan", "--output", output]);
            let run =
                one_shot::measure(command.arg(&corpus.path), |text| check(text, &corpus.counts));
            report.accept(&format!("scan --output {output} on {name}"), run)
        });

        let speed = |usage: Option<Usage>| Some(usage?.speed(corpus.counts.bytes));
        let peaks = scans.iter().flatten().map(|usage| usage.peak_megabytes);
        let speeds = [daemon].into_iter().chain(scans).map(speed);
        table.figures(&name, speeds.chain([peaks.reduce(f64::max)]));
        for (index, scan) in scans.into_iter().enumerate() {
            growths[index].add(kind, size, scan);
            if size == bench.options.judged_size() {
                times_the_daemon[index].push(ratio(speed(daemon), speed(scan)));
            }
        }
    }
    for (index, (output, _)) in OUTPUTS.into_iter().enumerate() {
        let mode = format!("`scan`, {output}");
        let measure = format!("{mode}: times the daemon's CPU");
        report.worst_at_most(&measure, &times_the_daemon[index], MOST_TIMES_THE_DAEMON);
        growths[index].judge(report, &mode);
    }
    Ok(())
}

fn check_text(report: &str, counts: &Counts) -> Result<()> {
    let sum = |text: &str| -> f64 {
        let words = text.split_whitespace().map(|word| word.replace(',', ""));
        words.filter_map(|word| word.parse::<f64>().ok()).sum()
    };
    let (start, _) = report.split_once(" records").context("no records")?;
    let records = start.rsplit([' ', '(']).next().map_or(0.0, sum);
    let refusals = report.lines().find(|line| line.contains("Refused connections"));
    counts.check_report(records, refusals.map_or(0.0, sum))
}

fn check_json(report: &str, counts: &Counts) -> Result<()> {
    let report: Value = serde_json::from_str(report)?;
    let number = |path| report.pointer(path).and_then(Value::as_f64).context(path);
    counts.check_report(number("/records")?, number("/signals/0/count")?)
}

/// A series' last sample has its total.
fn check_backfill(samples: &str, counts: &Counts) -> Result<()> {
    let mut last = HashMap::new();
    for line in samples.lines() {
        last.insert(line.rsplitn(3, ' ').last(), line);
    }
    let page = Page::parse(&last.into_values().collect::<Vec<_>>().join("\n"));
    counts.check_families(|name| page.total(name, &[]))
}
