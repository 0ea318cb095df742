//! What a process has cost, by the kernel's account.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;

use crate::corpus::MB;
use crate::machine::field;

const MOST_RUNS: usize = 5;
const ENOUGH_TIME: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

impl Usage {
    /// In MB per CPU-second.
    pub fn speed(self, bytes: u64) -> f64 {
        bytes as f64 / MB as f64 / self.cpu_seconds
    }

    /// Without the CPU that had been used at an earlier time.
    pub fn since(mut self, cpu_seconds: f64) -> Self {
        self.cpu_seconds -= cpu_seconds;
        self
    }

    pub fn cheaper(self, other: Self) -> Self {
        std::cmp::min_by(self, other, |a, b| a.cpu_seconds.total_cmp(&b.cpu_seconds))
    }
}

/// The cheapest of a few runs, since other work on the machine only ever adds. Long ones run once.
pub fn best_of(mut run: impl FnMut() -> Result<Usage>) -> Result<Usage> {
    let started = Instant::now();
    let mut best = run()?;
    for _ in (1..MOST_RUNS).take_while(|_| started.elapsed() < ENOUGH_TIME) {
        best = best.cheaper(run()?);
    }
    Ok(best)
}

/// To the nanosecond, with threads that have ended. It can be read until the process is reaped.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    let clock = clock_getcpuclockid(Pid::from_raw(pid.try_into()?))?;
    Ok(Duration::from(clock.now()?).as_secs_f64())
}

/// `VmRSS` or its peak `VmHWM`; none once the process has exited.
pub fn megabytes(pid: u32, name: &str) -> Option<f64> {
    Some(number(pid, "status", name)? as f64 * 1024.0 / MB as f64)
}

pub fn bytes_read(pid: u32) -> Option<u64> {
    number(pid, "io", "rchar")
}

fn number(pid: u32, file: &str, name: &str) -> Option<u64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    field(&text, name)?.trim_end_matches(" kB").parse().ok()
}
