//! Keeps the checkpoint on disk, without ever making the caller wait long for that disk.
//!
//! Each save replaces one file by a rename, which survives `kill -9`. The disk is etcd's too, so
//! only a rare save is synced; that one is also kept under a second name, for after a power cut.

mod folder;
pub mod format;
#[cfg(test)]
mod tests;

use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use folder::Folder;
pub use folder::share_with_group;
use format::Encoded;

const SYNC_INTERVAL: Duration = Duration::from_secs(300);

pub struct Store {
    jobs: mpsc::Sender<(Encoded, bool)>,
    results: mpsc::Receiver<io::Result<()>>,
    /// When the write that is under way began.
    writing_since: Option<Instant>,
    /// The checksum of what is on disk or on its way there, and whether it is synced.
    written: Option<(u64, bool)>,
    last_sync: Instant,
    is_healthy: bool,
}

impl Store {
    /// Locks the folder and reads what it holds.
    pub fn open<T: DeserializeOwned>(path: &Path) -> Result<(Self, Option<T>)> {
        let mut folder = Folder::lock(path)?;
        let state = folder::read(path)?;
        let (jobs, queue) = mpsc::channel::<(Encoded, bool)>();
        let (done, results) = mpsc::channel();
        let write_all = move || {
            for (encoded, sync) in queue {
                let result = folder.write(&encoded, sync);
                // The page that waits for this result can then reuse the memory.
                drop(encoded);
                done.send(result).ok();
                folder.remove_previous();
            }
        };
        thread::Builder::new().name("state".to_owned()).spawn(write_all)?;
        Ok((
            Self {
                jobs,
                results,
                writing_since: None,
                written: None,
                last_sync: Instant::now(),
                is_healthy: true,
            },
            state,
        ))
    }

    /// Whether the last save worked, and in time.
    pub fn is_healthy(&self) -> bool {
        self.is_healthy
    }

    /// Saves if anything has changed, and waits at most `patience` for each write.
    pub fn save(&mut self, state: &impl Serialize, patience: Duration) {
        self.write(state, patience, false);
    }

    pub fn save_and_sync(&mut self, state: &impl Serialize, patience: Duration) {
        self.write(state, patience, true);
    }

    /// As `save`, but syncs now and then and does not wait.
    pub fn save_in_background(&mut self, state: &impl Serialize, patience: Duration) {
        if self.finish(patience) {
            self.begin(state, self.last_sync.elapsed() > SYNC_INTERVAL);
        }
    }

    fn write(&mut self, state: &impl Serialize, patience: Duration, sync: bool) {
        if self.finish(patience) {
            self.begin(state, sync);
            self.finish(patience);
        }
    }

    fn begin(&mut self, state: &impl Serialize, sync: bool) {
        let encoded = match Encoded::new(state) {
            Ok(encoded) => encoded,
            Err(error) => return self.report(Err(error.into())),
        };
        if self.written.is_some_and(|(checksum, is_synced)| {
            checksum == encoded.checksum && (is_synced || !sync)
        }) {
            return;
        }
        (self.written, self.writing_since) = (Some((encoded.checksum, sync)), Some(Instant::now()));
        if sync {
            self.last_sync = Instant::now();
        }
        self.jobs.send((encoded, sync)).expect("the writer lives as long as the store");
    }

    /// Waits for the write that is under way, and says whether it is over.
    fn finish(&mut self, patience: Duration) -> bool {
        let Some(since) = self.writing_since else {
            return true;
        };
        match self.results.recv_timeout(patience.saturating_sub(since.elapsed())) {
            Ok(result) => {
                self.written = self.written.filter(|_| result.is_ok());
                self.writing_since = None;
                self.report(result);
            }
            Err(_) => self.report(Err(io::Error::other("the disk is not answering"))),
        }
        self.writing_since.is_none()
    }

    fn report(&mut self, result: io::Result<()>) {
        match (&result, self.is_healthy) {
            (Err(error), true) => log::error!(
                "cannot save the state, so a restart may recount or lose events: {error}"
            ),
            (Ok(()), false) => log::info!("the state is being saved again"),
            _ => {}
        }
        self.is_healthy = result.is_ok();
    }
}
