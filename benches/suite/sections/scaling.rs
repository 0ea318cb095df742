//! Whether cost grows faster than the number of files or series.

use anyhow::{Result, ensure};

use super::Bench;
use crate::corpus::counts::Counts;
use crate::corpus::{Kind, Variation, distinct_webhooks, generate};
use crate::report::{Report, Table, ratio};
use crate::usage::{Usage, best_of};

const FILE_BYTES: u64 = 100_000;
/// Enough that the cost of starting does not hide theirs.
const SCRAPES: usize = 20;

type Trial = fn(&Bench, usize) -> Result<Usage>;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let table = Table::start(
        "Ten times the files and the series",
        "The daemon starts, catches up and is scraped. Each file has 100 kB of the mixed corpus; \
         each series is a webhook that failed once, and is scraped 20 times.",
        ["Load", "CPU, ms", "Peak MB"],
    );
    let trials: [(&str, usize, Trial); 2] = [("files", 50, files), ("series", 500, series)];
    for (what, few, trial) in trials {
        let [small, large] = [few, 10 * few].map(|number| {
            let name = format!("{number} {what}");
            let usage = report.accept(&name, trial(bench, number));
            let millis = usage.map(|usage| usage.cpu_seconds * 1e3);
            table.figures(&name, [millis, usage.map(|usage| usage.peak_megabytes)]);
            millis
        });
        let measure = format!("10 × the {what}: times the CPU");
        report.at_most(&measure, ratio(large, small), Some(10.0));
    }
    Ok(())
}

fn files(bench: &Bench, number: usize) -> Result<Usage> {
    let (mut node, mut counts) = (bench.node()?, Counts::default());
    let mut variation = Variation::default();
    for _ in 0..number {
        let mut log = node.add_component("kube-apiserver")?;
        counts += generate(Kind::Mixed, FILE_BYTES, &mut variation, &mut log)?;
    }
    best_of(|| bench.exporter(&node, &[])?.usage_for(&counts))
}

fn series(bench: &Bench, number: usize) -> Result<Usage> {
    let mut node = bench.node()?;
    let counts = distinct_webhooks(number, &mut node.add_component("kube-apiserver")?)?;
    best_of(|| {
        let daemon = bench.exporter(&node, &[])?;
        for _ in 1..SCRAPES {
            let series = daemon.page()?.samples.len();
            ensure!(series >= number, "only {series} series");
        }
        daemon.usage_for(&counts)
    })
}
