//! The report's content. Its JSON form is documented in docs/scan.md; all text in it is printable.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::scan::story::kind::Signal;
use crate::words::Moment;

#[derive(Serialize)]
pub struct Report {
    pub verdict: Verdict,
    pub files: u64,
    pub records: u64,
    pub start: Option<Moment>,
    pub end: Option<Moment>,
    pub signals: Vec<SignalReport>,
    pub activity_start: Option<Moment>,
    pub activity_step_seconds: i64,
    pub timeline: Vec<Episode>,
    /// Including those that `timeline` has no room for.
    pub episodes: usize,
    pub webhooks: Vec<Top>,
    pub targets: Vec<Top>,
    pub slowest_traces: Vec<SlowTrace>,
    pub unknown: Vec<UnknownMessage>,
    pub unknown_records: u64,
    pub notes: Vec<String>,
    pub errors: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Incident,
    Healthy,
    /// No incident in what could be read.
    Incomplete,
    NoRecords,
}

#[derive(Serialize)]
pub struct SignalReport {
    pub signal: Signal,
    pub count: u64,
    pub kinds: BTreeMap<&'static str, u64>,
    pub summary: String,
    pub activity: Vec<u64>,
}

#[derive(Serialize)]
pub struct Episode {
    /// 1 is the last that would be left out.
    pub rank: usize,
    pub kind: &'static str,
    pub signal: Option<Signal>,
    pub start: Moment,
    pub end: Moment,
    pub seconds: f64,
    pub count: u64,
    pub summary: String,
    pub who: Vec<Share>,
    pub against: Vec<Share>,
    pub why: Vec<Share>,
    pub longest_seconds: Option<f64>,
    pub first: Source,
}

#[derive(Serialize)]
pub struct Share {
    pub name: String,
    pub count: u64,
}

#[derive(Serialize)]
pub struct Source {
    pub file: String,
    pub line: u64,
    /// Enough of `file` to tell it from the others.
    #[serde(skip)]
    pub short_file: String,
}

#[derive(Serialize)]
pub struct Top {
    pub name: String,
    pub count: u64,
    /// A webhook's kind and policy, or what listens at a target.
    pub role: String,
    pub why: Vec<Share>,
}

#[derive(Serialize)]
pub struct SlowTrace {
    pub seconds: f64,
    pub time: Moment,
    pub component: String,
    pub operation: String,
    pub resource: String,
    pub client: String,
    pub waited_on: String,
    pub source: Source,
}

#[derive(Serialize)]
pub struct UnknownMessage {
    pub count: u64,
    pub severity: &'static str,
    pub component: String,
    pub example: String,
    pub source: Source,
}
