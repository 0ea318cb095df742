//! Why linemux is not in the data path: both follow one log while it rotates as the kubelet's do.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jiff::{Timestamp, ToSpan};
use linemux::MuxedLines;
use tokio::time::timeout;

use super::Bench;
use crate::follower::Follower;
use crate::report::{Report, Table};
use crate::writer::keep_pace;

const LINES: usize = 100_000;
const LINES_PER_FILE: usize = 1_000;
/// Written to the renamed file, before the runtime reopens the log.
const LATE_LINES: usize = 10;
/// The daemon gives counts and not lines, so lines are told apart by the port that they name.
const PORTS: usize = 5_000;
/// linemux is done when it has given nothing for this long after the last write.
const SILENCE: Duration = Duration::from_secs(2);

struct Faults {
    lost: u64,
    repeated: u64,
}

impl Faults {
    /// From how often each line, or each port, was seen.
    fn among(seen: &[u64]) -> Self {
        let expected = (LINES / seen.len()) as u64;
        Self {
            lost: seen.iter().map(|&n| expected.saturating_sub(n)).sum(),
            repeated: seen.iter().map(|&n| n.saturating_sub(expected)).sum(),
        }
    }

    fn require_none(&self) -> Result<()> {
        let Self { lost, repeated } = self;
        ensure!(lost + repeated == 0, "{lost} lost, {repeated} repeated");
        Ok(())
    }
}

pub fn run(bench: &Bench, report: &mut Report) -> Result<()> {
    let table = Table::start(
        "Rotation",
        "100,000 lines. After every 1,000 the log is renamed, gets ten more, and is made anew.",
        ["Writer", "Reader", "Lost", "Repeated"],
    );
    for (writer, pace) in [("5,000 lines a second", 5_000), ("Unpaced", u64::MAX)] {
        let mut node = bench.node()?;
        let log = node.add_component("kube-apiserver")?;
        let daemon = bench.exporter(&node, &[])?;
        let by_linemux = follow_with_linemux(&node.logs[0], || write(log, &node.logs[0], pace))?;
        let by_daemon = Faults::among(&ports_seen(&daemon)?);
        report.accept("daemon under rotation", by_daemon.require_none());
        for (reader, faults) in [("Daemon", by_daemon), ("linemux 0.3", by_linemux)] {
            let [lost, repeated] = [faults.lost, faults.repeated].map(|n| n.to_string());
            table.row([writer, reader, &lost, &repeated]);
        }
    }
    Ok(())
}

fn write(mut log: File, path: &Path, lines_per_second: u64) -> Result<()> {
    let (started, mut rotated) = (Instant::now(), Timestamp::now());
    for number in 0..LINES {
        if number >= LINES_PER_FILE && number % LINES_PER_FILE == 0 {
            // The kubelet's names have whole seconds, so its clock has to run ahead.
            rotated += 1.second();
            let suffix = rotated.strftime("log.%Y%m%d-%H%M%S").to_string();
            fs::rename(path, path.with_extension(suffix))?;
        } else if number >= LINES_PER_FILE && number % LINES_PER_FILE == LATE_LINES {
            log = File::create_new(path)?;
        }
        let line = format!(
            "{} stderr F E0102 03:04:05.000001       1 reflector.go:1] Failed to watch: \
             dial tcp 192.0.2.10:{}: connect: connection refused #{number}\n",
            Timestamp::now(),
            number % PORTS,
        );
        log.write_all(line.as_bytes())?;
        keep_pace(started, number as u64, lines_per_second);
    }
    Ok(())
}

fn follow_with_linemux(path: &Path, write: impl FnOnce() -> Result<()> + Send) -> Result<Faults> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut lines = MuxedLines::new()?;
    runtime.block_on(lines.add_file(path))?;
    thread::scope(|scope| {
        let writer = scope.spawn(write);
        let seen = runtime.block_on(lines_seen(&mut lines, &writer));
        writer.join().unwrap()?;
        Ok(Faults::among(&seen))
    })
}

async fn lines_seen<T>(lines: &mut MuxedLines, writer: &ScopedJoinHandle<'_, T>) -> Vec<u64> {
    let (mut seen, mut last_activity) = (vec![0; LINES], Instant::now());
    while last_activity.elapsed() < SILENCE {
        // After an error it is asked again, so that only what it never gives counts as lost.
        if let Ok(Ok(Some(line))) = timeout(SILENCE, lines.next_line()).await {
            tally(&mut seen, line.line(), '#', 1);
            last_activity = Instant::now();
        } else if !writer.is_finished() {
            last_activity = Instant::now();
        }
    }
    seen
}

fn ports_seen(daemon: &Follower) -> Result<Vec<u64>> {
    let mut seen = vec![0; PORTS];
    for sample in daemon.page()?.series("kubelog_connection_refused_total", &[]) {
        tally(&mut seen, &sample.labels["target"], ':', sample.value as u64);
    }
    Ok(seen)
}

/// Adds to the number that `text` ends with. A torn line has none, and so shows as lost.
fn tally(seen: &mut [u64], text: &str, separator: char, times: u64) {
    let number = text.rsplit_once(separator).and_then(|(_, end)| end.parse::<usize>().ok());
    if let Some(count) = number.and_then(|number| seen.get_mut(number)) {
        *count += times;
    }
}
