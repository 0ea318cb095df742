//! Lays the report out for a terminal. Whoever prints it strips the colours where they do not belong.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::shape::{Episode, Report, Source, Top, Verdict};
use super::wording::causes;
use crate::record::Severity;
use crate::scan::story::kind::Signal;
use crate::words::{Moment, counted, duration, excerpt, number};

const TIMELINE_ROWS: usize = 20;
const LIST_ROWS: usize = 3;
const LONGEST_MESSAGE: usize = 96;
/// Every boot logs some that no rule knows. More than this deserve a look in a healthy log too.
const USUAL_ERRORS: u64 = 20;
const USUAL_WARNINGS: u64 = 500;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

const BAD: Style = AnsiColor::Red.on_default().bold();
const GOOD: Style = AnsiColor::Green.on_default();
const HEADING: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut input =
        format!("{} in {}", counted(report.records, "record"), counted(report.files, "file"));
    if let Some((start, end)) = report.start.zip(report.end) {
        input += &format!(", {} to {} UTC", start.seen_from(None), end.seen_from(Some(start)));
    }
    match report.verdict {
        Verdict::NoRecords => writeln!(
            out,
            "{BAD}No verdict:{BAD:#} found no log record of Kubernetes or etcd to judge in {}.",
            counted(report.files, "file")
        )?,
        Verdict::Incomplete => writeln!(
            out,
            "{BAD}No verdict:{BAD:#} some input could not be read. No failure in the rest: {input}."
        )?,
        Verdict::Healthy => healthy(report, &input, out)?,
        Verdict::Incident => {
            writeln!(out, "{HEADING}{input}{HEADING:#}\n")?;
            verdicts(report, out)?;
            timeline(report, out)?;
            sparklines(report, out)?;
            top("Top webhooks", &report.webhooks, out)?;
            top("Top refusing targets", &report.targets, out)?;
            slowest(report, out)?;
            unknown(report, out)?;
            if !report.notes.is_empty() {
                writeln!(out)?;
            }
        }
    }
    let mut notes = report.notes.iter();
    notes.try_for_each(|note| writeln!(out, "{FAINT}{note}{FAINT:#}"))
}

fn healthy(report: &Report, input: &str, out: &mut impl Write) -> io::Result<()> {
    let is_hiccup = |episode: &&Episode| matches!(episode.kind, "boot_refused" | "boot_slow");
    let aside = match report.timeline.iter().filter(is_hiccup).map(|it| it.count).sum() {
        0 => String::new(),
        count => format!(", but for {} while starting", number(count)),
    };
    writeln!(
        out,
        "{GOOD}Healthy:{GOOD:#} no refused connection, webhook failure, slow request or leader change{aside} ({input})."
    )?;
    let errors = report.unknown.iter().filter(|it| it.severity != Severity::Warning.name());
    if errors.map(|it| it.count).sum::<u64>() > USUAL_ERRORS
        || report.unknown_records > USUAL_WARNINGS
    {
        unknown(report, out)?;
    }
    Ok(())
}

fn heading(text: &str, aside: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{text}{HEADING:#}{FAINT}{aside}{FAINT:#}")
}

fn cited(source: &Source) -> String {
    format!("{FAINT}{}:{}{FAINT:#}", source.short_file, source.line)
}

fn verdicts(report: &Report, out: &mut impl Write) -> io::Result<()> {
    for signal in &report.signals {
        let title = signal.signal.title();
        match signal.count {
            0 if signal.signal == Signal::Other => {}
            0 if report.records == 0 => writeln!(out, "? {title:<21}no line is in a known format")?,
            0 => writeln!(out, "{GOOD}✓ {title:<21}{GOOD:#}none")?,
            _ => writeln!(out, "{BAD}✗ {title:<21}{BAD:#}{}", signal.summary)?,
        }
    }
    Ok(())
}

fn timeline(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let shown: Vec<_> = report.timeline.iter().filter(|it| it.rank <= TIMELINE_ROWS).collect();
    let aside = match report.episodes - shown.len() {
        0 => String::new(),
        left_out => {
            format!(" (without {}; see --output json)", counted(left_out as u64, "lesser episode"))
        }
    };
    heading("Timeline", &aside, out)?;
    let mut day =
        report.start.map(Moment::day).filter(|day| report.end.is_some_and(|end| end.day() == *day));
    for episode in shown {
        if day.replace(episode.start.day()) != day {
            writeln!(out, "  {}", episode.start.day())?;
        }
        let style = if episode.signal.is_some() { Style::new() } else { FAINT };
        let (when, summary) = (when(episode), &episode.summary);
        writeln!(out, "  {style}{when:<24} {summary}{style:#}  {}", cited(&episode.first))?;
    }
    Ok(())
}

fn when(episode: &Episode) -> String {
    let start = episode.start.time_of_day();
    match episode.end.0 - episode.start.0 {
        0 => start,
        length if episode.end.time_of_day() == start && length < 1000 => {
            format!("{start} {:>15}", duration(length))
        }
        length => format!("{start}-{} {:>6}", episode.end.time_of_day(), duration(length)),
    }
}

fn sparklines(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let start = report.activity_start.map(|start| start.seen_from(report.end));
    let step = duration(report.activity_step_seconds * 1000).replace(".0s", "s");
    heading("Over time", &format!(" (from {}, {step} a column)", start.unwrap_or_default()), out)?;
    for signal in report.signals.iter().filter(|signal| signal.count > 0) {
        let peak = signal.activity.iter().copied().max().unwrap_or_default();
        let bar = |&count: &u64| match count {
            0 => '·',
            _ => BARS[((count * 8).div_ceil(peak) - 1) as usize],
        };
        let line: String = signal.activity.iter().map(bar).collect();
        writeln!(
            out,
            "  {:<21}{line}  {FAINT}peak {}{FAINT:#}",
            signal.signal.title(),
            number(peak)
        )?;
    }
    Ok(())
}

/// A heading and the first few rows, each a figure and its text. Nothing if there are no rows.
fn list(
    title: &str,
    aside: &str,
    rows: impl Iterator<Item = (String, String)>,
    out: &mut impl Write,
) -> io::Result<()> {
    for (index, (figure, text)) in rows.take(LIST_ROWS).enumerate() {
        if index == 0 {
            heading(title, aside, out)?;
        }
        writeln!(out, "  {figure:>7}  {text}")?;
    }
    Ok(())
}

fn top(title: &str, tops: &[Top], out: &mut impl Write) -> io::Result<()> {
    let rows = tops.iter().map(|top| {
        let why =
            if top.why.is_empty() { String::new() } else { format!(": {}", causes(&top.why)) };
        let role = top.role.replace(' ', ", fails ").replace('_', " ");
        (
            number(top.count),
            format!("{} ({role}){why}", excerpt(top.name.as_bytes(), LONGEST_MESSAGE)),
        )
    });
    list(title, "", rows, out)
}

fn slowest(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let rows = report.slowest_traces.iter().map(|trace| {
        let waited_on = if trace.waited_on == "other" { "" } else { &trace.waited_on };
        let parts =
            [(" ", &*trace.resource), (" by ", &trace.client), (", waiting on ", waited_on)];
        let mut text = trace.operation.clone();
        text.extend(
            parts.into_iter().filter(|(_, part)| !part.is_empty()).flat_map(<[_; 2]>::from),
        );
        (duration((trace.seconds * 1000.0) as i64), format!("{text}  {}", cited(&trace.source)))
    });
    list("Slowest traces", "", rows, out)
}

fn unknown(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let rows = report.unknown.iter().map(|message| {
        let example = excerpt(message.example.as_bytes(), LONGEST_MESSAGE);
        (number(message.count), format!("{example}  {}", cited(&message.source)))
    });
    let aside = format!(" ({} in all)", number(report.unknown_records));
    list("Commonest warnings and errors that no rule knows", &aside, rows, out)
}
