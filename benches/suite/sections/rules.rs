//! What an operator's rules cost when they match nothing.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::{Bench, input_name};
use crate::corpus::Corpus;
use crate::corpus::counts::check;
use crate::node::Node;
use crate::report::{Report, Table, ratio};
use crate::usage::{Usage, best_of};

const METRIC: &str = "operator_failures_total";
const MOST_SLOWDOWN: f64 = 1.2;

/// Each wording is used for each thing. They share their common words with the corpora.
const WORDINGS: [&str; 10] = [
    "failed to reconcile {} <name>: ",
    "Unable to update the status of {} <name> after ",
    "error syncing {} <name>, requeuing",
    "{} <name> is stuck in deletion",
    "Dropping {} <name> out of the queue",
    "*timed out waiting for {} <name> to be ready",
    "*could not find the owner of {} <name> in ",
    "*{} <name> has an invalid spec",
    "*exceeded the quota for {} <name> in ",
    "*failed to attach a finalizer to {} <name>: ",
];
const THINGS: [&str; 10] = [
    "volume snapshot",
    "load balancer",
    "ingress class",
    "network policy",
    "machine pool",
    "backup schedule",
    "DNS record",
    "storage bucket",
    "gateway route",
    "node group",
];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let table = Table::start(
        "100 more rules",
        "The daemon catching up, in MB per CPU-second. None of the rules matches; half look at the \
         start of the message and half anywhere in it.",
        ["Corpus", "Built-in rules", "With 100 more", "Times the CPU"],
    );
    let size = bench.options.judged_size();
    for &kind in bench.options.corpora(size) {
        let (corpus, name) = (bench.corpus(kind, size)?, input_name(kind, size));
        let runs = [
            best_of(|| bench.catch_up(&corpus, &[])),
            best_of(|| catch_up_with_rules(bench, &corpus)),
        ];
        let [plain, extended] = runs.map(|run| {
            let usage = report.accept(&format!("rules on {name}"), run);
            usage.map(|usage| usage.speed(corpus.counts.bytes))
        });
        let slowdown = ratio(plain, extended);
        table.figures(&name, [plain, extended, slowdown]);
        let measure = format!("100 more rules, {}: times the CPU", kind.name());
        report.at_most(&measure, slowdown, Some(MOST_SLOWDOWN));
    }
    Ok(())
}

fn catch_up_with_rules(bench: &Bench, corpus: &Corpus) -> Result<Usage> {
    let node = Node::with_history(&bench.folder, corpus)?;
    let path = node.path().join("rules.yaml");
    fs::write(&path, config()?)?;
    let daemon = bench.exporter(&node, &["--config.file".as_ref(), path.as_ref()])?;
    let usage = daemon.usage_for(&corpus.counts)?;
    check(METRIC, daemon.page()?.total(METRIC, &[]), 0)?;
    Ok(usage)
}

fn config() -> Result<String> {
    let patterns = THINGS.map(|thing| WORDINGS.map(|wording| wording.replace("{}", thing)));
    let rules = patterns.iter().flatten().enumerate().map(|(number, pattern)| {
        let message = pattern.replace('*', "sync: ").replace("<name>", "a");
        let line = format!("E0102 03:04:05.000001       1 controller.go:1] {message}now");
        json!({
            "name": format!("operator-{number}"),
            "metric": METRIC,
            "match": {"message": pattern},
            "labels": {"object": "<name>"},
            "examples": [{"line": line, "labels": {"object": "a"}}],
        })
    });
    Ok(serde_yaml::to_string(&json!({
        "metrics": [{"name": METRIC, "help": "Failures of an operator.", "labels": {"object": []}}],
        "rules": rules.collect::<Vec<_>>(),
    }))?)
}
