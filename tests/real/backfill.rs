//! What `scan` writes for Prometheus, through promtool and a real server.

use std::fs::{self, File};
use std::process::Command;

use jiff::Timestamp;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Prometheus, Scan};

const PODS: &str = "tests/recordings/1.29-text/pods";
const SERVERS: [(&str, &str); 2] = [("prometheus", "promtool"), ("prometheus3", "promtool3")];

#[track_caller]
fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
}

fn backfilled(path: &str, (server, promtool): (&str, &str), folder: &TempDir) -> Prometheus {
    let (samples, data) = (folder.path().join("samples.om"), folder.path().join(server));
    fs::write(&samples, Scan::run([path, "--output=backfill"]).text()).unwrap();
    run(Command::new(promtool)
        .args(["tsdb", "create-blocks-from", "openmetrics"])
        .args([&samples, &data]));
    Prometheus::start(server, "{}", Some(&data))
}

/// The time of the first sample after the report's last record.
fn end_of(report: &Value) -> f64 {
    let end: Timestamp = report["end"].as_str().unwrap().parse().unwrap();
    (end.as_second() / 15 * 15 + 15) as f64
}

#[test]
fn increase_over_the_incident_gives_the_reports_counts() {
    let report = Scan::run([PODS, "--output=json"]).json();
    let counted = Scan::run([PODS, "--output=prometheus"]).page();
    let (folder, signals) = (TempDir::new().unwrap(), &report["signals"]);
    for programs in SERVERS {
        let prometheus = backfilled(PODS, programs, &folder);
        let increase = |selector: &str| {
            let sums =
                prometheus.query_at(&format!("sum(increase({selector}[1h]))"), end_of(&report));
            sums.first().unwrap_or_else(|| panic!("no {selector}")).value
        };
        for (selector, count) in [
            ("kubelog_connection_refused_total", &signals[0]["count"]),
            ("kubelog_webhook_failures_total{webhook!='apiserver'}", &signals[1]["count"]),
            ("kubelog_etcd_trace_duration_seconds_count", &signals[2]["kinds"]["etcd_trace"]),
            ("kubelog_leases_lost_total", &signals[3]["kinds"]["lease_lost"]),
        ] {
            assert_eq!(Some(increase(selector)), count.as_f64(), "{selector} in {programs:?}");
        }
        let buckets = "kubelog_slow_trace_duration_seconds_bucket";
        assert_eq!(
            increase(&format!("{buckets}{{le='2.5'}}")),
            counted.total(buckets, &[("le", "2.5")])
        );
        // The dashboard's variables are filled from this.
        let builds = prometheus.query_at("kubelog_build_info", end_of(&report));
        let mut instances: Vec<_> = builds.iter().map(|it| &it.labels["instance"]).collect();
        instances.sort();
        assert_eq!(instances, ["cp1", "cp2", "cp3"]);
    }
}

#[test]
fn a_hostile_label_and_a_long_silence_survive() {
    let folder = TempDir::new().unwrap();
    let (log, name) = (folder.path().join("a.log"), r#"a"}\n{é"#);
    let line = |day| {
        format!(
            "{day}T03:04:05Z stderr F W0102 03:04:05.000000       1 a.go:1] Failed calling webhook, failing open {name}: EOF\n"
        )
    };
    fs::write(&log, ["2025-01-02", "2026-01-02"].map(line).concat()).unwrap();
    let log = log.to_str().unwrap();
    let end = end_of(&Scan::run([log, "--output=json"]).json());
    for programs in SERVERS {
        let found = backfilled(log, programs, &folder)
            .query_at("increase(kubelog_webhook_failures_total[2y])", end);
        let found: Vec<_> = found.iter().map(|it| (&*it.labels["webhook"], it.value)).collect();
        assert_eq!(found, [(name, 2.0)]);
    }
}

#[test]
fn the_prometheus_output_passes_promtool() {
    let folder = TempDir::new().unwrap();
    let page = folder.path().join("page");
    fs::write(&page, Scan::run([PODS, "--output=prometheus"]).text()).unwrap();
    for (_, promtool) in SERVERS {
        run(Command::new(promtool).args(["check", "metrics"]).stdin(File::open(&page).unwrap()));
    }
}
