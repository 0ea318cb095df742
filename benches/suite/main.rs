//! Measures the exporter beside its peers and prints Markdown: `cargo bench -- --help`.
//!
//! A figure is printed only if the program's counts were right.

#![allow(clippy::unwrap_used)]

mod corpus;
mod follower;
mod machine;
mod node;
mod one_shot;
mod options;
mod report;
mod sections;
#[path = "../../tests/support/mod.rs"]
mod support;
mod usage;
mod writer;

use std::fs;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use tempfile::TempDir;

use options::Options;
use report::Report;
use sections::Bench;

fn main() -> Result<ExitCode> {
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let options = Options::parse();
    // Not in /tmp, which is often memory.
    let scratch = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    let bench =
        Bench { folder: folder.canonicalize()?, peers: follower::installed_peers(), options };
    machine::describe(&bench)?;
    let mut report = Report::default();
    for section in bench.options.sections() {
        section.run(&bench, &mut report)?;
    }
    Ok(report.finish())
}
