//! The daemon reading a log that is already there.

use std::fs::File;
use std::io;

use anyhow::Result;

use super::targets::{self, Growth};
use super::{Bench, input_name};
use crate::corpus::Corpus;
use crate::follower::{Follower, Peer};
use crate::one_shot;
use crate::report::{Report, Table};
use crate::usage::{Usage, best_of};

type Limit = fn(&Corpus) -> Result<Usage>;

const LIMITS: [(&str, Limit); 3] = [
    ("`wc -l`", one_shot::count_lines),
    ("ripgrep, five literals", one_shot::count_literals),
    ("ripgrep, extracting", one_shot::extract_targets),
];

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let mut columns = vec!["Corpus", "Daemon", "Its peak MB"];
    columns.extend(LIMITS.map(|(name, _)| name));
    columns.extend(bench.peers.iter().map(|peer| peer.program()));
    let table = Table::start(
        "Catching up",
        "MB per CPU-second, from the start of the process until its counts are right. Short runs \
         are the best of up to five.",
        columns,
    );
    let mut growth = Growth::default();
    for (kind, size) in bench.options.inputs() {
        let (corpus, name) = (bench.corpus(kind, size)?, input_name(kind, size));
        let mut accept = |who: &str, run| report.accept(&format!("{who} on {name}"), run);
        // These come first, which also brings the corpus into the page cache.
        let limits = LIMITS.map(|(limit, run)| accept(limit, run(&corpus)));
        let daemon = accept("daemon", best_of(|| bench.catch_up(&corpus, &[])));
        let mut peers = Vec::new();
        for &peer in &bench.peers {
            let runs = bench.peers_at(size).contains(&peer);
            let run = runs.then(|| best_of(|| peer_catch_up(bench, peer, &corpus)));
            peers.push((peer, run.and_then(|run| accept(peer.program(), run))));
        }

        let speed = |usage: Option<Usage>| Some(usage?.speed(corpus.counts.bytes));
        let mut figures = vec![speed(daemon), daemon.map(|usage| usage.peak_megabytes)];
        figures.extend(limits.map(speed));
        figures.extend(peers.iter().map(|(_, usage)| speed(*usage)));
        table.figures(&name, figures);
        growth.add(kind, size, daemon);
        if size == bench.options.judged_size() {
            targets::daemon(report, "Catching up", (kind, &corpus), daemon, &peers);
        }
    }
    growth.judge(report, "Catching up");
    Ok(())
}

/// A peer skips history, so it gets the corpus in one go just after its start.
fn peer_catch_up(bench: &Bench, peer: Peer, corpus: &Corpus) -> Result<Usage> {
    let mut node = bench.node()?;
    let mut log = node.add_component("kube-apiserver")?;
    let follower = Follower::peer(peer, &node)?;
    io::copy(&mut File::open(&corpus.path)?, &mut log)?;
    follower.usage_for(&corpus.counts)
}
