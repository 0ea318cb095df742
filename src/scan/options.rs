//! The command line of `scan`.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::story::kind::Signal;

const EXAMPLES: &str = "\
Examples:
  kubectl logs -n kube-system kube-apiserver-cp1 | kubelog-exporter scan -
  kubelog-exporter scan /var/log/pods --since 2h
  kubelog-exporter scan support-bundle/ --since '2026-01-02 03:00' --until '2026-01-02 04:00'
  kubelog-exporter scan --fail-on webhooks,leadership --output json logs/ > report.json
  kubelog-exporter scan --output backfill logs/ > incident.om
  kubelog-exporter scan --explain --config.file rules.yaml kube-scheduler.log

Exit status: 0, or 1 if --fail-on found its signal, or 2 if some input could not be read.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Files, plain or gzipped, or folders of them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// What to print
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub(super) output: Output,
    /// Leave out records before this time: 2026-01-02T03:04:05+01:00, "2026-01-02 03:04" in UTC,
    /// or an age such as 90m
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Timestamp>,
    /// Leave out records from this time on
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Timestamp>,
    /// The year in which logs start whose timestamps have none [default: from dated records, or
    /// else the file's modification time]
    #[arg(long, value_parser = clap::value_parser!(i16).range(1970..9999))]
    pub(super) year: Option<i16>,
    /// Exit with status 1 if one of these signals occurred; repeatable
    #[arg(long, value_name = "SIGNAL", value_delimiter = ',')]
    pub(super) fail_on: Vec<FailOn>,
    /// Instead of a report, show which rule counted each record, or why it did not
    #[arg(long, conflicts_with_all = ["output", "fail_on"])]
    pub(super) explain: bool,
    /// YAML with further limits and rules
    #[arg(long = "config.file", env = "KUBELOG_CONFIG_FILE", value_name = "FILE")]
    pub(super) config_file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    /// A report for a person
    Text,
    /// The same report, with longer lists
    Json,
    /// The daemon's counters, as they stand at the end of the logs
    Prometheus,
    /// Timestamped OpenMetrics for `promtool tsdb create-blocks-from openmetrics`
    Backfill,
}

/// One signal, or any.
#[derive(Clone, Copy)]
pub struct FailOn(Option<Signal>);

impl FailOn {
    pub fn covers(self, signal: Signal) -> bool {
        self.0.is_none_or(|chosen| chosen == signal)
    }
}

impl ValueEnum for FailOn {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Self(Some(Signal::Refused)),
            Self(Some(Signal::Webhooks)),
            Self(Some(Signal::Slow)),
            Self(Some(Signal::Leadership)),
            Self(Some(Signal::Other)),
            Self(None),
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self.0 {
            Some(signal) => signal.to_possible_value(),
            None => Some(PossibleValue::new("any").help("Any of those")),
        }
    }
}

impl Options {
    pub(super) fn prints_report(&self) -> bool {
        !self.explain && matches!(self.output, Output::Text | Output::Json)
    }

    /// In milliseconds since the epoch. `None` if every record counts.
    pub(super) fn window(&self) -> Result<Option<Range<i64>>> {
        let window = self.since.map_or(i64::MIN, Timestamp::as_millisecond)
            ..self.until.map_or(i64::MAX, Timestamp::as_millisecond);
        ensure!(!window.is_empty(), "--since must be before --until");
        Ok(self.since.or(self.until).map(|_| window))
    }
}

fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let ago = || {
        // The library would also read a time of day, such as 21:16:27, as an age.
        let age: Span = text.parse().ok().filter(|_| !text.contains(':'))?;
        let age = age.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Timestamp::now().checked_sub(age.abs()).ok()
    };
    text.parse().ok().or_else(in_utc).or_else(ago).ok_or(
        "write a date with an optional time, such as \"2026-01-02 03:04:05\", or an age such as 90m",
    )
}
