//! The daemon and its peers, behind a paced writer.

use std::fs::File;

use anyhow::Result;

use super::{Bench, input_name, targets};
use crate::corpus::Corpus;
use crate::follower::{Follower, Peer};
use crate::report::{Report, Table};
use crate::usage::Usage;
use crate::writer::{STORM_PACE, copy_paced};

const LONGEST_SECONDS: u64 = 10;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let peers = bench.peers.iter().map(|peer| peer.program());
    let programs: Vec<_> = ["Daemon"].into_iter().chain(peers).collect();
    let mut columns = vec!["Corpus"];
    columns.extend(programs.iter().flat_map(|name| [name, "Its peak MB"]));
    let table = Table::start(
        "Following",
        "MB per CPU-second, from the first write until the counts are right. The log grows by \
         20 MB a second, or faster where that would take over 10 s.",
        &columns,
    );
    for (kind, size) in bench.options.inputs() {
        let (corpus, name) = (bench.corpus(kind, size)?, input_name(kind, size));
        let runs = programs.iter().zip(
            [None]
                .into_iter()
                .chain(bench.peers_at(size).iter().map(Some))
                .map(|peer| follow(bench, peer, &corpus)),
        );
        let mut usages: Vec<_> =
            runs.map(|(who, run)| report.accept(&format!("{who} following {name}"), run)).collect();
        usages.resize(programs.len(), None);

        let figures = usages.iter().flat_map(|usage| {
            let speed = usage.map(|usage| usage.speed(corpus.counts.bytes));
            [speed, usage.map(|usage| usage.peak_megabytes)]
        });
        table.figures(&name, figures);
        if size == bench.options.judged_size() {
            let peers = bench.peers.iter().copied().zip(usages[1..].iter().copied());
            let peers: Vec<_> = peers.collect();
            targets::daemon(report, "Following", (kind, &corpus), usages[0], &peers);
        }
    }
    Ok(())
}

/// The peer's usage, or the daemon's. They run apart, so that neither slows the other.
fn follow(bench: &Bench, peer: Option<&Peer>, corpus: &Corpus) -> Result<Usage> {
    let mut node = bench.node()?;
    let log = node.add_component("kube-apiserver")?;
    let follower = match peer {
        Some(&peer) => Follower::peer(peer, &node)?,
        None => bench.exporter(&node, &[])?,
    };
    let start = follower.cpu_seconds()?;
    let pace = STORM_PACE.max(corpus.counts.bytes / LONGEST_SECONDS);
    copy_paced(File::open(&corpus.path)?, log, pace)?;
    Ok(follower.usage_for(&corpus.counts)?.since(start))
}
