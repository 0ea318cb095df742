//! One module for each table.

mod catching_up;
mod following;
mod idle;
mod journald;
mod rotation;
mod rules;
mod scaling;
mod scan;
mod scrape;
mod targets;

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::corpus::{Corpus, Kind};
use crate::follower::{Follower, Peer};
use crate::node::Node;
use crate::options::Options;
use crate::report::Report;
use crate::usage::Usage;

#[derive(Clone, Copy, ValueEnum)]
pub enum Section {
    /// The daemon reading history, beside its peers, ripgrep and wc
    CatchingUp,
    /// The daemon and its peers behind a paced writer
    Following,
    /// `scan` in each output, beside the daemon
    Scan,
    /// The daemon on a journal
    Journald,
    /// 100 more rules that match nothing
    Rules,
    /// CPU and memory while nothing is written
    Idle,
    /// Latency of a large page during a storm
    Scrape,
    /// Ten times the files, and ten times the series
    Scaling,
    /// Lines lost and repeated under rotation, beside linemux
    Rotation,
}

impl Section {
    pub fn run(self, bench: &Bench, report: &mut Report) -> Result<()> {
        match self {
            Self::CatchingUp => catching_up::run(bench, report),
            Self::Following => following::run(bench, report),
            Self::Scan => scan::run(bench, report),
            Self::Journald => journald::run(bench, report),
            Self::Rules => rules::run(bench, report),
            Self::Idle => idle::run(bench, report),
            Self::Scrape => scrape::run(bench, report),
            Self::Scaling => scaling::run(bench, report),
            Self::Rotation => rotation::run(bench, report),
        }
    }
}

pub struct Bench {
    pub options: Options,
    /// Holds the corpora and the nodes.
    pub folder: PathBuf,
    pub peers: Vec<Peer>,
}

impl Bench {
    fn corpus(&self, kind: Kind, size: u64) -> Result<Corpus> {
        Corpus::obtain(kind, size, &self.folder)
    }

    fn node(&self) -> Result<Node> {
        Node::new(&self.folder)
    }

    fn exporter(&self, node: &Node, arguments: &[&OsStr]) -> Result<Follower> {
        Follower::exporter(&self.options.binary, node, arguments)
    }

    /// The daemon's cost from its start until a scrape has shown all of the corpus.
    fn catch_up(&self, corpus: &Corpus, arguments: &[&OsStr]) -> Result<Usage> {
        let node = Node::with_history(&self.folder, corpus)?;
        self.exporter(&node, arguments)?.usage_for(&corpus.counts)
    }

    /// The peers that are worth the wait at this size.
    fn peers_at(&self, size: u64) -> &[Peer] {
        if size <= self.options.judged_size() { &self.peers } else { &[] }
    }
}

fn input_name(kind: Kind, size: u64) -> String {
    format!("{}, {size} MB", kind.name())
}
