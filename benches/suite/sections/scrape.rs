//! How long Prometheus waits for a large page while a log floods.

use std::fs::File;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::Bench;
use crate::corpus::{Kind, distinct_webhooks};
use crate::report::{Report, Table};
use crate::support::{Client, SCRAPER};
use crate::writer::{STORM_PACE, copy_paced};

const SERIES: usize = 5_000;
const COPIES_OF_THE_STORM: usize = 3;
const MOST_MILLIS: f64 = 20.0;

/// A scrape first reads what is new. Pauses as long as the daemon's own keep that realistic.
const LONGEST_PAUSE_MILLIS: u64 = 250;

const AS_PROMETHEUS: [(&str, &str); 3] = [
    ("Accept", "application/openmetrics-text;version=1.0.0"),
    ("Accept-Encoding", "gzip"),
    SCRAPER,
];

struct Scrapes {
    /// In ascending order.
    millis: Vec<f64>,
    series: usize,
    peak_megabytes: f64,
}

impl Scrapes {
    fn percentile(&self, percent: usize) -> f64 {
        self.millis[(self.millis.len() * percent).div_ceil(100) - 1]
    }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let scrapes = report.accept("scrapes in a storm", scrape_in_storm(bench));
    let table = Table::start(
        "Scrapes during a storm",
        "OpenMetrics with gzip, on one connection, at random times while refused connections are \
         logged at 20 MB a second. Times are until the last byte.",
        ["Series", "Scrapes", "Median, ms", "99th percentile", "Longest", "Peak MB"],
    );
    if let Some(scrapes) = &scrapes {
        let [median, high, longest] = [50, 99, 100].map(|percent| scrapes.percentile(percent));
        let counts = format!("{} | {}", scrapes.series, scrapes.millis.len());
        table.figures(&counts, [median, high, longest, scrapes.peak_megabytes].map(Some));
    }
    report.at_most(
        "Scrape of 5,000 series in a storm: ms at the 99th percentile",
        scrapes.map(|scrapes| scrapes.percentile(99)),
        Some(MOST_MILLIS),
    );
    Ok(())
}

fn scrape_in_storm(bench: &Bench) -> Result<Scrapes> {
    let storm = bench.corpus(Kind::Refused, bench.options.judged_size())?;
    let mut node = bench.node()?;
    let mut log = node.add_component("kube-apiserver")?;
    let mut counts = distinct_webhooks(SERIES, &mut log)?;
    let daemon = bench.exporter(&node, &[])?;
    let mut client = Client::connect(daemon.address);
    let (mut millis, mut rng) = (Vec::new(), fastrand::Rng::with_seed(1));
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (0..COPIES_OF_THE_STORM).try_for_each(|_| {
                counts += storm.counts;
                copy_paced(File::open(&storm.path)?, &log, STORM_PACE)
            })
        });
        while millis.is_empty() || !writer.is_finished() {
            sleep(Duration::from_millis(rng.u64(..LONGEST_PAUSE_MILLIS)));
            let started = Instant::now();
            let response = client.request("GET", "/metrics", &AS_PROMETHEUS)?;
            millis.push(started.elapsed().as_secs_f64() * 1e3);
            ensure!(response.status == 200, "status {}", response.status);
        }
        Ok(writer.join().unwrap()?)
    })?;
    millis.sort_by(f64::total_cmp);
    let peak_megabytes = daemon.usage_for(&counts)?.peak_megabytes;
    let series = daemon.page()?.samples.len();
    ensure!(series >= SERIES, "only {series} series");
    Ok(Scrapes { millis, series, peak_megabytes })
}
