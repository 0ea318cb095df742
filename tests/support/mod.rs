//! What the end-to-end tests share: the daemon, an HTTP client and a parsed metrics page.

// Each test binary uses its own part of this.
#![allow(dead_code, unused_imports)]

mod authority;
mod client;
mod daemon;
mod journal;
pub mod logs;
mod page;
mod process;
mod prometheus;
mod scan;
mod secured;

use std::time::{Duration, Instant};

pub use authority::{Authority, Identity};
pub use client::{Client, Response, SCRAPER};
pub use daemon::Daemon;
pub use journal::Follower;
pub use page::{Page, Sample};
pub use process::Process;
pub use prometheus::Prometheus;
pub use rustix::process::Signal;
pub use scan::Scan;
pub use secured::Secured;

/// Only a failing test waits this long, so it is generous.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `condition` holds. `what` completes "timed out waiting for".
#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for_some(what, || condition().then_some(()));
}

/// Polls until `attempt` gives a value.
#[track_caller]
pub fn wait_for_some<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The apiserver's line for one failed call to an admission webhook.
pub fn webhook_failure(name: &str) -> String {
    format!(
        "W0102 16:46:28.440999       1 dispatcher.go:210] Failed calling webhook, failing open \
         {name}: failed calling webhook \"{name}\": failed to call webhook: \
         Post \"https://hook.lab.svc:443/\": no endpoints available for service \"hook\"\n"
    )
}
