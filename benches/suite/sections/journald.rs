//! The daemon on a journal that systemd itself writes.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Bench;
use crate::corpus::counts::check;
use crate::corpus::journal::{UNIT, export};
use crate::corpus::{Corpus, Kind};
use crate::one_shot;
use crate::report::{Report, Table};
use crate::usage::best_of;
use crate::writer::copy_paced;

const JOURNAL_REMOTE: &str = "/lib/systemd/systemd-journal-remote";

/// systemd writes far more slowly than a container runtime.
const LARGEST_SIZE: u64 = 20;
const ENTRIES_PER_SECOND: u64 = 10_000;

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let size = bench.options.judged_size().min(LARGEST_SIZE);
    let corpus = bench.corpus(Kind::Mixed, size)?;
    let counts = &corpus.counts;
    let folder = bench.folder.join(format!("journald-{size}MB"));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    let node = bench.node()?;
    let [unit_flag, unit, folder_flag] = ["--journal.unit", UNIT, "--path.journal"].map(OsStr::new);
    let start = || bench.exporter(&node, &[unit_flag, unit, folder_flag, folder.as_os_str()]);

    let follower = start()?;
    let before = follower.cpu_seconds()?;
    write_journal(&corpus, &folder)?;
    let following = follower.usage_for(counts).map(|usage| usage.since(before));
    drop(follower);
    let catching_up = best_of(|| start()?.usage_for(counts));
    let mut journalctl = Command::new("journalctl");
    journalctl.args(["--output=cat", "--unit", UNIT, "--directory"]);
    let journalctl = one_shot::measure(journalctl.arg(&folder), |output| {
        check("entries", output.lines().count() as f64, counts.lines)
    });

    let table = Table::start(
        "Journal",
        &format!(
            "The mixed corpus of {size} MB, written by systemd-journal-remote at up to \
             {ENTRIES_PER_SECOND} entries a second. MB are those of the corpus, not of the journal."
        ),
        ["Reader", "MB per CPU-second", "Entries per CPU-second", "Peak MB"],
    );
    for (name, run) in [
        ("Daemon, catching up", catching_up),
        ("Daemon, following", following),
        ("`journalctl --output=cat`", journalctl),
    ] {
        let usage = report.accept(&format!("{name} on the journal"), run);
        let figures = [
            usage.map(|usage| usage.speed(counts.bytes)),
            usage.map(|usage| counts.lines as f64 / usage.cpu_seconds),
            usage.map(|usage| usage.peak_megabytes),
        ];
        table.figures(name, figures);
    }
    Ok(())
}

fn write_journal(corpus: &Corpus, folder: &Path) -> Result<()> {
    let stream = export(&fs::read_to_string(&corpus.path)?)?;
    let mut writer = Command::new(JOURNAL_REMOTE)
        .arg("--output")
        .arg(folder.join("system.journal"))
        .arg("-")
        .env("SYSTEMD_LOG_LEVEL", "warning")
        .stdin(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot run {JOURNAL_REMOTE}"))?;
    let pace = stream.len() as u64 * ENTRIES_PER_SECOND / corpus.counts.lines;
    let copied = copy_paced(stream.as_bytes(), writer.stdin.take().unwrap(), pace);
    let status = writer.wait()?;
    ensure!(status.success(), "{JOURNAL_REMOTE}: {status}");
    Ok(copied?)
}
