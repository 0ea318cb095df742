//! The command line of `scan`.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

#[derive(clap::Args)]
pub struct Options {
    /// Files, plain or gzipped, or folders of them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// What to print
    #[arg(long, short, value_name = "FORMAT", default_value = "prometheus")]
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
    /// YAML with further limits and rules
    #[arg(long = "config.file", env = "KUBELOG_CONFIG_FILE", value_name = "FILE")]
    pub(super) config_file: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Output {
    /// The daemon's counters, as they stand at the end of the logs
    Prometheus,
}

impl Options {
    /// In milliseconds since the epoch. `None` if every record counts.
    pub(super) fn window(&self) -> Result<Option<Range<i64>>> {
        let window = self.since.map_or(i64::MIN, Timestamp::as_millisecond)
            ..self.until.map_or(i64::MAX, Timestamp::as_millisecond);
        ensure!(!window.is_empty(), "--since must be before --until");
        Ok(self.since.or(self.until).map(|_| window))
    }
}

fn parse_time(text: &str) -> Result<Timestamp, &'static str> {
    let in_utc = || {
        Offset::UTC
            .to_timestamp(text.parse::<DateTime>().ok()?)
            .ok()
    };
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
