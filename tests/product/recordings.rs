//! The counts for real control planes, and the whole page for one of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Daemon, Page};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

#[derive(serde::Deserialize)]
struct Row {
    metric: String,
    labels: BTreeMap<String, String>,
    value: f64,
}

fn follow(recording: &Path) -> Daemon {
    Daemon::start([Path::new("--path.pod-logs"), &recording.join("pods")])
}

#[test]
fn the_daemon_and_scan_count_every_recording_exactly() {
    let recordings: Vec<_> = fs::read_dir(RECORDINGS)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert_eq!(recordings.len(), 5);
    for recording in recordings {
        let scan = Command::new(env!("CARGO_BIN_EXE_kubelog-exporter"))
            .args(["scan", "--output=prometheus"])
            .arg(recording.join("pods"))
            .output();
        let pages = [
            follow(&recording).metrics(),
            Page::parse(&String::from_utf8(scan.unwrap().stdout).unwrap()),
        ];
        let rows: Vec<Row> =
            serde_json::from_slice(&fs::read(recording.join("expected.json")).unwrap()).unwrap();
        for (page, row) in pages.iter().flat_map(|page| rows.iter().map(move |row| (page, row))) {
            let labels: Vec<_> =
                row.labels.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
            let total = page.total(&row.metric, &labels);
            assert!(
                (total - row.value).abs() < 1e-6,
                "{}: {} {labels:?} is {total}, not {}",
                recording.display(),
                row.metric,
                row.value
            );
        }
    }
}

/// `UPDATE_SNAPSHOTS=1 cargo test` rewrites the file.
#[test]
fn the_page_is_as_reviewed() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/product/metrics.golden");
    let page = follow(&Path::new(RECORDINGS).join("1.29-text")).metrics().text;
    let is_volatile = |line: &&str| {
        ["process_", "kubelog_last_record_", "kubelog_build_info"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    let stable: String = page.split_inclusive('\n').filter(|line| !is_volatile(line)).collect();
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&golden, &stable).unwrap();
    }
    let expected = fs::read_to_string(golden).unwrap();
    stable.lines().zip(expected.lines()).for_each(|(line, expected)| assert_eq!(line, expected));
    assert_eq!(stable.len(), expected.len());
}
