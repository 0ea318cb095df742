//! Reads saved logs once.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::config::Config;
use crate::metrics::{Counts, Format};
use crate::pipeline::{Pipeline, Stream};
use crate::tail::{Block, Notice, component};

#[derive(clap::Args)]
pub struct Options {
    /// Files or folders; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[arg(long, value_parser = ["prometheus"], default_value = "prometheus")]
    output: String,
    /// YAML with further limits and rules
    #[arg(long = "config.file", env = "KUBELOG_CONFIG_FILE", value_name = "FILE")]
    config_file: Option<PathBuf>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let config = Config::load(options.config_file.as_deref())?;
    let mut pipeline = Pipeline::new(config.ruleset()?, config.limits, Counts::default());
    for path in &options.paths {
        read(path, &mut pipeline).with_context(|| format!("cannot read {}", path.display()))?;
    }
    io::stdout().write_all(
        pipeline
            .registry
            .page(Format::Classic, Vec::new(), u64::MAX)
            .as_bytes(),
    )?;
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path, pipeline: &mut Pipeline) -> io::Result<()> {
    if path.is_dir() {
        return path
            .read_dir()?
            .try_for_each(|entry| read(&entry?.path(), pipeline));
    }
    let mut file: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let (mut stream, mut buffer) = (Stream::default(), vec![0; 64 * 1024]);
    loop {
        let length = file.read(&mut buffer)?;
        let block = Block {
            file: 0,
            starts_file: false,
            bytes: &buffer[..length],
        };
        let notice = if length == 0 {
            Notice::Ended
        } else {
            Notice::Block(block)
        };
        pipeline.handle(component::of_path(path), &mut stream, notice, |_| {});
        if length == 0 {
            return Ok(());
        }
    }
}
