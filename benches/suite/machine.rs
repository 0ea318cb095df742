//! Says what was measured, and on what.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread::available_parallelism;

use anyhow::{Context, Result};

use crate::report::Table;
use crate::sections::Bench;

pub fn describe(bench: &Bench) -> Result<()> {
    let table = Table::start(
        "Hardware and versions",
        "CPU is a process's user and system time, in all threads. Logs are in the page cache. \
         An MB is 1,000,000 bytes.",
        ["Part", "Version"],
    );
    let (cpus, memory) = (read("/proc/cpuinfo")?, read("/proc/meminfo")?);
    let model = field(&cpus, "model name").unwrap_or(std::env::consts::ARCH);
    table.row(["CPU", &format!("{model}, {} cores", available_parallelism()?)]);
    table.row(["Memory", field(&memory, "MemTotal").unwrap_or("unknown")]);
    table.row(["Linux", read("/proc/sys/kernel/osrelease")?.trim()]);
    table.row(["Exporter", &version(&bench.options.binary)?]);
    let peers = bench.peers.iter().map(|peer| peer.program());
    for program in peers.chain(["rg", "wc"]) {
        table.row([program, &version(program.as_ref())?]);
    }
    Ok(())
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {path}"))
}

/// The value of a `name: value` line, as files in /proc have them.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields.find_map(|(key, value)| (key.trim() == name).then_some(value.trim()))
}

pub fn version(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("--version").output();
    let output = output.with_context(|| format!("cannot run {}", program.display()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.trim().lines().next().unwrap_or("unknown").to_owned())
}
