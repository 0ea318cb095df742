//! Reads saved logs once.

#![allow(dead_code)]

mod content;
mod options;
mod pod;
mod reader;
mod remarks;
mod timing;
mod walk;
mod words;
mod year;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;

use crate::config::{Config, SourceFlags};
use crate::metrics::{Counts, Format};
use crate::pipeline::{Pipeline, Seen};
use crate::tail::component;
pub use options::Options;
use reader::{Place, Reader, Watcher};
use remarks::Remarks;

struct Nobody;

impl Watcher for Nobody {
    fn needs_times(&self) -> bool {
        false
    }

    fn see(&mut self, _: &Seen, _: Place) {}
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let config = Config::load(options.config_file.as_deref())?;
    let flags = SourceFlags {
        pod_logs: "/".into(),
        logs: Vec::new(),
        preset: None,
        units: Vec::new(),
        journal_folders: Vec::new(),
    };
    let mut pipeline = Pipeline::new(config.ruleset()?, config.limits, Counts::default());
    let mut remarks = Remarks::default();
    let logs = walk::logs(
        &options.paths,
        &config.followed(&flags)?.files,
        &mut remarks,
    )?;
    let mut reader = Reader {
        pipeline: &mut pipeline,
        remarks: &mut remarks,
        window: options.window()?,
        year: options.year,
        shows_progress: true,
    };
    reader.read(&logs, &mut Nobody);
    if logs.is_empty() {
        pipeline.registry.follow(component::UNKNOWN);
    }
    let page = pipeline
        .registry
        .page(Format::Classic, Vec::new(), u64::MAX);
    io::stdout().write_all(page.as_bytes())?;
    for note in remarks.sentences() {
        writeln!(io::stderr(), "note: {note}")?;
    }
    for failure in &remarks.failures {
        writeln!(io::stderr(), "error: {failure}")?;
    }
    Ok(ExitCode::from(if remarks.failures.is_empty() {
        0
    } else {
        2
    }))
}
