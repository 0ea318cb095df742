//! Random writes, rotations, truncations, deletions and crashes on real files.
//!
//! Every event has a label of its own, so a loss and a repeat cannot cancel out. The exporter may
//! look, read a little, save or crash between any two steps that a kubelet or logrotate takes.

mod exporter;
mod writers;

use std::collections::BTreeSet;

use crate::support::logs::Node;
use exporter::Exporter;
use writers::{Rotation, Writer};

pub struct World {
    random: fastrand::Rng,
    exporter: Exporter,
    /// Events whose last byte has been written.
    finished: BTreeSet<String>,
    next_event: usize,
}

impl World {
    /// Gives the exporter a chance to act.
    fn interleave(&mut self) {
        match self.random.u8(..16) {
            0..=2 => self.exporter.poll(self.random.usize(..3)),
            3 => self.exporter.save(),
            4 => self.exporter.crash(),
            5 => self.scrape(),
            _ => {}
        }
    }

    fn scrape(&mut self) {
        // Long stillness shows unfinished records early.
        let counted = self.exporter.scrape(if self.random.u8(..4) == 0 { 7 } else { 0 });
        let repeated: Vec<_> = counted.iter().filter(|(_, times)| **times > 1).collect();
        let lost: Vec<_> =
            self.finished.iter().filter(|event| !counted.contains_key(*event)).collect();
        assert!(repeated.is_empty() && lost.is_empty(), "repeated: {repeated:?}, lost: {lost:?}");
    }
}

fn run(seed: u64) {
    let node = Node::new();
    let mut world = World {
        random: fastrand::Rng::with_seed(seed),
        exporter: Exporter::new(&node),
        finished: BTreeSet::new(),
        next_event: 0,
    };
    let mut writers = [
        Writer::new(node.pod_log("etcd", 0), Rotation::Kubelet),
        Writer::new(node.pod_log("kube-apiserver", 0), Rotation::Kubelet),
        Writer::new(node.path("files/create.log"), Rotation::Create),
        Writer::new(node.path("files/copy.log"), Rotation::CopyTruncate),
    ];
    for _ in 0..120 {
        writers[world.random.usize(..4)].step(&mut world);
        world.interleave();
    }
    writers.iter_mut().for_each(|writer| writer.finish(&mut world));
    world.scrape();
    assert_eq!(world.exporter.scrape(7).len(), world.next_event);
}

/// `MODEL_SEEDS=0..1000 cargo test model` goes further.
#[test]
fn every_event_counts_exactly_once() {
    // Seeds that reach the rarest orders of events.
    const RARE: [u64; 3] = [70, 106, 240];
    let seeds = std::env::var("MODEL_SEEDS").map(|range| {
        let (first, end) = range.split_once("..").unwrap();
        (first.parse().unwrap()..end.parse().unwrap()).collect::<Vec<u64>>()
    });
    for seed in seeds.unwrap_or_else(|_| (0..20).chain(RARE).collect()) {
        assert!(std::panic::catch_unwind(|| run(seed)).is_ok(), "seed {seed}");
    }
}
