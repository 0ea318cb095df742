//! Programs that read a corpus once and exit.

use std::io::{self, Seek};
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::corpus::Corpus;
use crate::corpus::counts::{LITERALS, REFUSED_TARGET, check};
use crate::usage::{self, Usage, best_of};

/// The kernel forgets a peak at exit, so it is the last that was seen while the program ran.
const SAMPLING_INTERVAL: Duration = Duration::from_millis(2);

/// Runs `command` a few times, and hands its output to `check` each time.
pub fn measure(command: &mut Command, check: impl Fn(&str) -> Result<()>) -> Result<Usage> {
    best_of(|| {
        let mut output = tempfile::tempfile()?;
        let mut child = command.stdout(output.try_clone()?).spawn()?;
        let mut peak_megabytes = 0.0;
        while let Some(peak) = usage::megabytes(child.id(), "VmHWM") {
            peak_megabytes = peak;
            sleep(SAMPLING_INTERVAL);
        }
        let cpu_seconds = usage::cpu_seconds(child.id());
        let status = child.wait()?;
        output.rewind()?;
        let output = io::read_to_string(output)?;
        // ripgrep exits with 1 when nothing matches, so the output is what decides.
        check(&output).with_context(|| status.to_string())?;
        ensure!(matches!(status.code(), Some(0 | 1)), "{status}");
        Ok(Usage { cpu_seconds: cpu_seconds?, peak_megabytes })
    })
}

pub fn count_lines(corpus: &Corpus) -> Result<Usage> {
    measure(Command::new("wc").arg("-l").arg(&corpus.path), |output| {
        check("lines", first_number(output)?, corpus.counts.lines)
    })
}

pub fn count_literals(corpus: &Corpus) -> Result<Usage> {
    let mut command = ripgrep(corpus);
    command.args(["--count", "--include-zero", "--fixed-strings"]);
    command.args(LITERALS.iter().flat_map(|literal| ["-e", literal]));
    measure(&mut command, |output| {
        check("lines", first_number(output)?, corpus.counts.lines_with_literal)
    })
}

pub fn extract_targets(corpus: &Corpus) -> Result<Usage> {
    let mut command = ripgrep(corpus);
    command.args(["--only-matching", "--replace", "$1", "-e", REFUSED_TARGET]);
    measure(&mut command, |output| {
        check("targets", output.lines().count() as f64, corpus.counts.targets)
    })
}

fn ripgrep(corpus: &Corpus) -> Command {
    let mut command = Command::new("rg");
    command.arg("--no-config").arg(&corpus.path);
    command
}

fn first_number(output: &str) -> Result<f64> {
    Ok(output.split_whitespace().next().context("no output")?.parse()?)
}
