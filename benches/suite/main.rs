//! Writes the benchmark's corpora.

#![allow(clippy::unwrap_used)]

mod corpus;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use corpus::{Corpus, Kind};

#[derive(Parser)]
struct Options {
    /// Where to write the corpora
    #[arg(long, value_name = "DIR")]
    keep: PathBuf,
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let options = Options::parse();
    for kind in Kind::value_variants() {
        let corpus = Corpus::obtain(*kind, 200, &options.keep)?;
        println!("{}: {} lines", corpus.path.display(), corpus.counts.lines);
    }
    Ok(())
}
