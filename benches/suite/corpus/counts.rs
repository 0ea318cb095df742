//! What a record should count for, judged by plain substring tests that share no code with the
//! exporter. [`super::recordings`] holds them against each recording's `expected.json`.

use std::ops::AddAssign;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::support::Page;

type Test = fn(&str) -> bool;

/// The exporter's families that are checked, each with the records that count for it.
pub const FAMILIES: [(&str, Test); 8] = [
    ("kubelog_connection_refused_total", |text| {
        text.contains("connect: connection refused") && !is_echo(text)
    }),
    ("kubelog_webhook_failures_total", is_webhook_failure),
    ("kubelog_slow_trace_duration_seconds_count", is_trace),
    ("kubelog_etcd_trace_duration_seconds_count", |text| text.contains(r#""msg":"trace["#)),
    ("kubelog_etcd_slow_operations_total", |text| has_any(text, &SLOW_OPERATIONS)),
    ("kubelog_etcd_leader_changes_total", |text| {
        has_any(text, &[" elected leader ", " changed leader "])
    }),
    ("kubelog_leases_acquired_total", |text| text.contains("uccessfully acquired lease")),
    ("kubelog_leases_lost_total", |text| {
        text.contains("ailed to renew lease") && !text.contains("context canceled")
    }),
];

/// The peers' counters, each with the lines that count for it. They know no records or echoes.
pub const PEER_FAMILIES: [(&str, &str); 4] = [
    ("k8s_refused_total", REFUSED_TARGET),
    ("k8s_trace_ms_count", r"total time: [0-9]+ms"),
    ("k8s_webhook_total", r#"^[^ ]+ std... F E.*failed calling webhook \\?"[^"\\]"#),
    ("k8s_leader_total", "leader changed|successfully acquired lease"),
];

/// What ripgrep extracts.
pub const REFUSED_TARGET: &str = "dial tcp ([^ ]+): connect: connection refused";

/// What ripgrep counts, and what the peers look for.
pub const LITERALS: [&str; 5] = [
    "connection refused",
    "failed calling webhook",
    "total time:",
    "leader changed",
    "successfully acquired lease",
];

const SLOW_OPERATIONS: [&str; 4] = [
    "apply request took too long",
    "slow fdatasync",
    "failed to send out heartbeat on time",
    "waiting for ReadIndex response took too long",
];

const ECHOES: [&str; 9] = [
    "Retrying watch after internal error",
    "Unable to authenticate the request",
    "errors.go:",
    "retrying of unary invoker failed",
    "latest connection error",
    "failed to get version",
    "Event occurred",
    "denied the request",
    "Trace[",
];

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Counts {
    pub bytes: u64,
    pub lines: u64,
    pub records: u64,
    pub families: [u64; FAMILIES.len()],
    pub peer_families: [u64; PEER_FAMILIES.len()],
    pub lines_with_literal: u64,
    pub targets: u64,
}

impl Counts {
    /// All but `bytes`, for one record: its framed `lines`, and the `text` that they join into.
    pub fn of(lines: &[&str], text: &str) -> Self {
        static PEERS: LazyLock<[Regex; PEER_FAMILIES.len()]> =
            LazyLock::new(|| PEER_FAMILIES.map(|(_, lines)| Regex::new(lines).unwrap()));
        let count = |test: &dyn Fn(&str) -> bool| lines.iter().filter(|l| test(l)).count() as u64;
        let targets = lines.iter().flat_map(|line| PEERS[0].find_iter(line));
        Self {
            bytes: 0,
            lines: lines.len() as u64,
            records: 1,
            families: FAMILIES.map(|(_, test)| test(text).into()),
            peer_families: PEERS.each_ref().map(|re| count(&|line| re.is_match(line))),
            lines_with_literal: count(&|line| has_any(line, &LITERALS)),
            targets: targets.count() as u64,
        }
    }

    /// Holds the exporter's totals, as `total` gives them by name, against these.
    pub fn check_families(&self, total: impl Fn(&str) -> f64) -> Result<()> {
        let mut expected = FAMILIES.iter().zip(self.families);
        expected.try_for_each(|((name, _), count)| check(name, total(name), count))
    }

    pub fn check_page(&self, page: &Page) -> Result<()> {
        let lines = page.total("kubelog_read_lines_total", &[]);
        check("lines", lines, self.lines)?;
        self.check_families(|name| page.total(name, &[]))
    }

    /// A report has its own grouping of most events, but gives these two totals as they are.
    pub fn check_report(&self, records: f64, refusals: f64) -> Result<()> {
        check("records", records, self.records)?;
        check("refusals", refusals, self.families[0])
    }

    pub fn check_peer_page(&self, page: &Page) -> Result<()> {
        let mut expected = PEER_FAMILIES.iter().zip(self.peer_families);
        expected.try_for_each(|((name, _), count)| check(name, page.total(name, &[]), count))
    }
}

pub fn check(what: &str, counted: f64, expected: u64) -> Result<()> {
    ensure!(counted == expected as f64, "{what}: {counted}, not {expected}");
    Ok(())
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        let add = |(sum, count): (&mut u64, u64)| *sum += count;
        self.bytes += other.bytes;
        self.lines += other.lines;
        self.records += other.records;
        self.families.iter_mut().zip(other.families).for_each(add);
        let peer_families = self.peer_families.iter_mut();
        peer_families.zip(other.peer_families).for_each(add);
        self.lines_with_literal += other.lines_with_literal;
        self.targets += other.targets;
    }
}

pub fn is_trace(text: &str) -> bool {
    text.contains("Trace[") && text.contains("(total time: ")
}

fn is_webhook_failure(text: &str) -> bool {
    let of_other_kinds = ["Failed to make webhook auth", "Error in audit plugin"];
    let is_call = text.contains("Failed calling webhook, failing ")
        || has_any(text, &of_other_kinds)
        || text.contains("conversion webhook for ") && !is_echo(text);
    is_call && !text.contains("context canceled")
}

fn is_echo(text: &str) -> bool {
    let is_reflector_warning = text.contains("reflector.go:")
        && text.contains("failed to list ")
        && !has_any(text, &["Failed to watch", "unexpected ListAndWatch error"]);
    let repeats_a_call = text.contains("failed calling webhook")
        && !text.contains("Failed calling webhook, failing ");
    is_reflector_warning || repeats_a_call || has_any(text, &ECHOES)
}

fn has_any(text: &str, literals: &[&str]) -> bool {
    literals.iter().any(|literal| text.contains(literal))
}
