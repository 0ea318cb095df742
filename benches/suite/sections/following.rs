//! The daemon and its peers, side by side behind one paced writer.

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
        let runs = programs.iter().zip(follow(bench, bench.peers_at(size), &corpus)?);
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

/// The daemon's usage, then each peer's.
fn follow(bench: &Bench, peers: &[Peer], corpus: &Corpus) -> Result<Vec<Result<Usage>>> {
    let mut node = bench.node()?;
    let log = node.add_component("kube-apiserver")?;
    let mut followers = vec![bench.exporter(&node, &[])?];
    for &peer in peers {
        followers.push(Follower::peer(peer, &node)?);
    }
    let starts = followers.iter().map(Follower::cpu_seconds);
    let starts = starts.collect::<Result<Vec<_>>>()?;
    let pace = STORM_PACE.max(corpus.counts.bytes / LONGEST_SECONDS);
    copy_paced(File::open(&corpus.path)?, log, pace)?;
    let usages = followers
        .iter()
        .zip(starts)
        .map(|(follower, start)| Ok(follower.usage_for(&corpus.counts)?.since(start)));
    Ok(usages.collect())
}
