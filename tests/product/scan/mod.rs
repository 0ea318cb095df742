//! `scan`: what it reads, the times it assumes, and what it reports.

mod input;
mod report;
mod times;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::Scan;

const REFUSED: &str = "kubelog_connection_refused_total";

/// A folder of saved logs, in which `scan` runs.
struct Saved(TempDir);

impl Saved {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn scan(&self, args: &[&str]) -> Scan {
        Scan::run_in(self.0.path(), b"", args)
    }

    fn report(&self, args: &[&str]) -> Value {
        self.scan(&[&["--output=json"], args].concat()).json()
    }

    fn refusals(&self, args: &[&str]) -> f64 {
        let page = self.scan(&[&["--output=prometheus"], args].concat()).page();
        page.total(REFUSED, &[])
    }
}

fn piped(log: impl AsRef<[u8]>, args: &[&str]) -> Scan {
    Scan::run_in(&std::env::temp_dir(), log.as_ref(), [args, &["-"]].concat())
}

fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// `time` is `MMDD hh:mm:ss`.
fn klog(severity: char, time: &str, message: &str) -> String {
    format!("{severity}{time}.000000       1 server.go:10] {message}\n")
}

fn refusal(time: &str) -> String {
    klog('E', time, "dial tcp 192.0.2.10:6443: connect: connection refused")
}

/// The value of `key` in each episode of the timeline.
fn column<'a>(report: &'a Value, key: &str) -> Vec<&'a Value> {
    let episodes = report["timeline"].as_array().unwrap();
    episodes.iter().map(|episode| &episode[key]).collect()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
