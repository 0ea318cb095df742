//! Writes a log at a steady pace.

use std::io::{self, Read, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::corpus::MB;

/// In bytes a second.
pub const STORM_PACE: u64 = 20 * MB;

/// Sleeps until `done` units are due, at `per_second` since `started`.
pub fn keep_pace(started: Instant, done: u64, per_second: u64) {
    let due = Duration::from_secs_f64(done as f64 / per_second as f64);
    sleep(due.saturating_sub(started.elapsed()));
}

/// Its writes end anywhere, so readers also meet half-written lines.
pub fn copy_paced(mut from: impl Read, mut to: impl Write, per_second: u64) -> io::Result<()> {
    let (started, mut done) = (Instant::now(), 0);
    loop {
        match io::copy(&mut from.by_ref().take(32 * 1024), &mut to)? {
            0 => return Ok(()),
            copied => done += copied,
        }
        keep_pace(started, done, per_second);
    }
}
