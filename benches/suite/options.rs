//! What to measure.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::corpus::Kind;
use crate::sections::Section;

/// The size, in MB, for which the targets are set. Peers are not given more.
const STANDARD_SIZE: u64 = 200;

/// Measures kubelog-exporter beside its peers. Needs mtail, ripgrep and systemd-journal-remote,
/// and uses Fluent Bit if it is on PATH. A complete run needs 10 GB of disk
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
pub struct Options {
    /// [default: all]
    #[arg(value_name = "SECTION")]
    sections: Vec<Section>,
    /// [default: all, but above 200 MB only mixed, refused and traces]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    corpora: Vec<Kind>,
    /// Targets are judged at the largest size up to 200
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "MB,...",
        default_value = "1,200,2000",
        value_parser = clap::value_parser!(u64).range(1..)
    )]
    pub sizes: Vec<u64>,
    /// Another build to measure
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_kubelog-exporter"), hide_default_value = true)]
    pub binary: PathBuf,
    /// Write the corpora here, and reuse those that are here already
    #[arg(long, value_name = "DIR")]
    pub keep: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    pub fn sections(&self) -> &[Section] {
        match &self.sections[..] {
            [] => Section::value_variants(),
            chosen => chosen,
        }
    }

    pub fn corpora(&self, size: u64) -> &[Kind] {
        match &self.corpora[..] {
            [] if size > STANDARD_SIZE => &[Kind::Mixed, Kind::Refused, Kind::Traces],
            [] => Kind::value_variants(),
            chosen => chosen,
        }
    }

    /// Every size with each of its corpora.
    pub fn inputs(&self) -> impl Iterator<Item = (Kind, u64)> {
        let with_corpora = |&size| self.corpora(size).iter().map(move |&kind| (kind, size));
        self.sizes.iter().flat_map(with_corpora)
    }

    pub fn judged_size(&self) -> u64 {
        let sizes = self.sizes.iter().copied();
        let judged = sizes.filter(|&size| size <= STANDARD_SIZE).max();
        judged.unwrap_or(STANDARD_SIZE)
    }
}
