//! The page at `/`: what is followed, what has been counted, and what needs mending.
//!
//! It has no script and no outside asset. Of the logs it shows only label values, as the metrics
//! page does. Everything that is not a literal here goes through `escape`.

use std::cmp::Reverse;
use std::time::SystemTime;

use jiff::Timestamp;

use super::engine::Engine;
use super::inputs::Trouble;
use crate::matcher::Metric;
use crate::metrics::Family;
use crate::metrics::own::{REVISION, VERSION};
use crate::words::{Moment, counted, duration, number, printable};

const MOST_ROWS: usize = 100;
const MOST_SERIES: usize = 3;

/// Each with its metrics. The first of those is shown even at zero.
const SIGNALS: [(&str, &[&str]); 4] = [
    ("Refused connections", &["connection_refused_total"]),
    ("Webhook failures", &["webhook_failures_total"]),
    (
        "Slow requests",
        &[
            "etcd_slow_operations_total",
            "etcd_trace_duration_seconds",
            "slow_trace_duration_seconds",
            "kine_slow_sql_duration_seconds",
        ],
    ),
    (
        "Leader changes",
        &[
            "etcd_leader_changes_total",
            "etcd_elections_won_total",
            "etcd_leaders_lost_total",
            "leases_acquired_total",
            "leases_lost_total",
        ],
    ),
];

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kubelog-exporter</title>
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin: 0; font-size: 1.6rem } h2 { margin: 1.8rem 0 .4rem; font-size: 1.15rem }
table { width: 100%; border-collapse: collapse }
th, td { padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #8884; text-align: left; vertical-align: top; white-space: nowrap }
td:last-child { white-space: normal; overflow-wrap: anywhere; width: 100% }
th:nth-child(3), td:nth-child(3) { text-align: right; font-variant-numeric: tabular-nums }
small { opacity: .7 } code { font-size: .87em }
.problem { padding: .5rem .8rem; border-left: 4px solid #d33; background: #d332; overflow-wrap: anywhere }
</style>
<h1>kubelog-exporter</h1>
"#;

pub fn page(engine: &Engine) -> String {
    let state = if engine.is_ready() { "Ready" } else { "Reading history" };
    // Relative, so that it also works through the apiserver's proxy.
    let link = escape(&format!(".{}", engine.telemetry_path));
    format!(
        "{HEAD}<p>{state}. Version {}, revision {}. Started {}. <a href=\"{link}\">Metrics</a></p>\n{}{}{}",
        escape(VERSION),
        escape(REVISION),
        ago(millis(engine.started)),
        problems(engine),
        signals(engine),
        sources(engine),
    )
}

fn escape(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&#39;")];
    let text = printable(text.as_bytes());
    entities.iter().fold(text, |text, (letter, entity)| text.replace(letter, entity))
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

fn millis(time: SystemTime) -> i64 {
    Timestamp::try_from(time).unwrap_or_default().as_millisecond()
}

fn ago(millis: i64) -> String {
    let age = Timestamp::now().as_millisecond().saturating_sub(millis);
    let (length, side) = (duration(age.saturating_abs()), if age < 0 { "ahead" } else { "ago" });
    format!("{length} {side} <small>({} UTC)</small>", Moment(millis).seen_from(None))
}

/// Cells are HTML. The third column is a figure, and the last one wraps.
fn table<const N: usize>(
    title: &str,
    headings: [&str; N],
    mut rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut html = format!("<h2>{title}</h2>\n<table>\n<tr><th>{}\n", headings.join("<th>"));
    html.extend(
        rows.by_ref().take(MOST_ROWS).map(|cells| format!("<tr><td>{}\n", cells.join("<td>"))),
    );
    html + "</table>\n" + &remainder(rows.count())
}

fn remainder(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!("<p>And {} more.</p>\n", number(count as u64)),
    }
}

fn problem(what: &str, remedy: &str) -> String {
    format!("<p class=\"problem\"><strong>{what}</strong> {remedy}</p>\n")
}

fn problems(engine: &Engine) -> String {
    let mut html = String::new();
    if engine.inputs.sources().all(|source| source.files == 0)
        && engine.inputs.troubles().all(|trouble| trouble.cause() != "permission")
    {
        let pod_logs = code(&engine.reloader.flags.pod_logs.to_string_lossy());
        html += &problem(
            "No log is being followed.",
            &format!(
                "Run the exporter on a control-plane node, with the node's pod logs at {pod_logs}. \
                 k3s, k0s and MicroK8s need <code>--preset</code>, and other files <code>--path.log</code>. \
                 Managed control planes, such as EKS, GKE and AKS, have no such nodes."
            ),
        );
    }
    if !engine.store.is_healthy() {
        html += &problem(
            "The state could not be saved.",
            "Counting goes on, but counters may fall after a restart. Make sure that the folder of \
             <code>--path.state</code> is writable, and its disk neither full nor stalled. The exporter's log has the cause.",
        );
    }
    if !engine.reloader.is_healthy {
        html += &problem(
            "The configuration could not be reloaded.",
            "The old one is still in use. <code>kubelog-exporter check-config FILE</code> names the line to mend.",
        );
    }
    let mut troubles = engine.inputs.troubles();
    html.extend(troubles.by_ref().take(MOST_ROWS).map(|trouble| {
        let (path, error) =
            (code(&trouble.path.to_string_lossy()), escape(&trouble.error.to_string()));
        problem(&format!("Cannot read {path}: {error}."), remedy(&trouble))
    }));
    html + &remainder(troubles.count())
}

fn remedy(trouble: &Trouble) -> &'static str {
    match trouble.cause() {
        "permission" => {
            "Give the exporter the group that owns it: 0 for containerd's pod logs, systemd-journal for \
             the journal. If only its owner may read it, run as user 0 (<code>runAsRoot</code> in the chart). \
             Under SELinux the container also needs a type that may read logs."
        }
        "corrupt" => {
            "What follows the damage is not counted. Check it with <code>gzip --test</code> or <code>journalctl --verify</code>, and move it away."
        }
        _ => {
            "Check that the path is mounted and leads to a file, and that its disk is well. The exporter keeps trying."
        }
    }
}

fn signals(engine: &Engine) -> String {
    let rules = engine.pipeline.matcher.ruleset().metrics.len();
    let families = engine.pipeline.registry.families().take(rules);
    let mut shown: Vec<_> = families
        .map(|(metric, family)| (signal_of(metric), metric, family))
        .filter(|((signal, place), _, family)| {
            family.total() > 0 || (*signal < SIGNALS.len() && *place == 0)
        })
        .collect();
    shown.sort_by_key(|(order, ..)| *order);
    let mut previous = None;
    let rows = shown.into_iter().map(|((signal, _), metric, family)| {
        let title = SIGNALS.get(signal).map_or("Other", |(title, _)| title);
        let is_first = previous.replace(signal) != Some(signal);
        [
            if is_first { format!("<strong>{title}</strong>") } else { String::new() },
            code(metric.name.strip_prefix("kubelog_").unwrap_or(&metric.name)),
            number(family.total()),
            family.last_event.map_or("never".to_owned(), ago),
            largest_series(family),
        ]
    });
    table("Signals", ["Signal", "Metric", "Count", "Last", "Most of them"], rows)
}

/// Positions in `SIGNALS` and in that signal's metrics.
fn signal_of(metric: &Metric) -> (usize, usize) {
    let name = metric.name.strip_prefix("kubelog_");
    let mut signals = SIGNALS.iter().enumerate();
    signals
        .find_map(|(signal, (_, names))| {
            Some((signal, names.iter().position(|it| Some(*it) == name)?))
        })
        .unwrap_or((SIGNALS.len(), 0))
}

fn largest_series(family: &Family) -> String {
    let mut all: Vec<_> = family.sorted().filter(|(_, series)| series.count > 0).collect();
    all.sort_by_key(|(_, series)| Reverse(series.count));
    let lines = all.iter().take(MOST_SERIES).map(|(values, series)| {
        let values: Vec<_> = values.clone().filter(|value| !value.is_empty()).collect();
        format!("{} <small>{}</small>", number(series.count), escape(&values.join(" · ")))
    });
    lines.collect::<Vec<_>>().join("<br>")
}

fn sources(engine: &Engine) -> String {
    let mut sources: Vec<_> = engine.inputs.sources().collect();
    if sources.is_empty() {
        return String::new();
    }
    sources.sort_by_key(|source| (source.component, Reverse(source.last_record)));
    let rows = sources.iter().map(|source| {
        [
            escape(source.component),
            source.last_record.map_or("none yet".to_owned(), |time| ago(millis(time))),
            counted(source.unread_bytes, "byte"),
            code(&source.name),
        ]
    });
    table("Sources", ["Component", "Last record", "Behind by", "Log"], rows)
}
