//! One log: reads its files oldest first, and lets go of those that are done.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use super::{FileId, Loss, Notice, Sink, apart, folder};

/// A busy log gives way to the others after this many blocks.
const BLOCKS_PER_TURN: usize = 8;
/// The live file and the one before it, which its writer may not have let go of yet.
const FILES_KEPT_OPEN: usize = 2;
/// How long a file that was moved out of the folder is still read.
const MOVED_AWAY_PATIENCE: Duration = Duration::from_secs(300);
/// After this much stillness a consumer has nothing left to wait for.
const SETTLED_AFTER: Duration = Duration::from_secs(10);

#[derive(Default, Serialize, Deserialize)]
pub struct Log<S> {
    /// The path that a source matched, which may be a symlink.
    pub(super) found_as: PathBuf,
    pub component: String,
    /// Oldest first.
    pub(super) cursors: Vec<Cursor>,
    pub(super) next_id: FileId,
    /// How many later runs its container has had.
    pub(super) restarts_since: usize,
    /// Since when it has been out of the configuration, or its folder missing.
    pub(super) retired: Option<SystemTime>,
    /// The consumer's own, saved with the positions.
    pub stream: S,
    /// The last survey succeeded, so the cursors can be trusted.
    #[serde(skip)]
    pub(super) is_surveyed: bool,
    #[serde(skip)]
    last_read: Option<SystemTime>,
    #[serde(skip)]
    pub(super) is_settled: bool,
}

impl<S> Log<S> {
    pub fn files(&self) -> usize {
        self.cursors.iter().filter(|cursor| cursor.is_listed).count()
    }

    pub fn unread_bytes(&self) -> u64 {
        self.cursors.iter().map(Cursor::unread_bytes).sum()
    }

    /// When its newest line was written.
    pub fn last_written(&self) -> Option<SystemTime> {
        let newest = self.cursors.iter().rfind(|cursor| cursor.mark.offset > 0)?;
        let plain =
            self.cursors.iter().filter(|cursor| cursor.mark.offset > 0 && !cursor.is_gzip());
        plain.map(|cursor| cursor.stat.modified).max().or(Some(newest.stat.modified))
    }

    /// The kubelet keeps one dead container, so anything older is about to be deleted.
    pub(super) fn is_history(&self) -> bool {
        self.restarts_since > 1
    }

    /// Newest first: what is then seen in a file was written after all that is seen in older ones.
    pub(super) fn look(&mut self) {
        self.cursors.iter_mut().rev().for_each(Cursor::look);
    }

    /// Takes one turn at reading, and says whether there is more.
    pub(super) fn read(
        &mut self,
        folder: &Path,
        buffer: &mut [u8],
        now: SystemTime,
        sink: Sink<S>,
    ) -> io::Result<bool> {
        for _ in 0..BLOCKS_PER_TURN {
            let is_readable = |cursor: &&mut Cursor| {
                cursor.is_behind && (cursor.is_listed || cursor.content.is_some())
            };
            let Some(cursor) = self.cursors.iter_mut().find(is_readable) else {
                self.caught_up(folder, now, sink);
                return Ok(false);
            };
            self.is_settled = false;
            match cursor.read(folder, buffer) {
                Ok(Some(block)) => {
                    self.last_read = Some(now);
                    sink(&self.component, &mut self.stream, Notice::Block(block));
                }
                Ok(None) => {}
                Err(error)
                    if cursor.is_gzip()
                        && error.raw_os_error().is_none()
                        && !folder::is_changed(&error) =>
                {
                    log::warn!("{} is damaged: {error}", folder.join(&cursor.name).display());
                    cursor.is_behind = false;
                    sink(&self.component, &mut self.stream, Notice::Lost(Loss::Corrupt));
                }
                Err(error) => return Err(error),
            }
            if !cursor.is_behind && cursor.is_gzip() {
                cursor.content = None;
            }
        }
        Ok(true)
    }

    fn caught_up(&mut self, folder: &Path, now: SystemTime, sink: Sink<S>) {
        let kept_open = if self.is_history() { 0 } else { FILES_KEPT_OPEN };
        let listed = self.cursors.iter_mut().rev().filter(|cursor| cursor.is_listed);
        for (newer, cursor) in listed.enumerate() {
            if newer >= kept_open || cursor.is_gzip() {
                cursor.content = None;
            } else if cursor.content.is_none() {
                // Failing here costs only latency: surveys look at closed files too.
                cursor.open(folder).ok();
            }
        }
        let is_over = |cursor: &mut Cursor| {
            let has_waited =
                || cursor.is_deleted || apart(now, cursor.stat.modified) > MOVED_AWAY_PATIENCE;
            !cursor.is_listed && cursor.content.is_some() && has_waited()
        };
        for cursor in self.cursors.extract_if(.., is_over) {
            sink(&self.component, &mut self.stream, Notice::FileEnded(cursor.id));
        }
        if !self.is_settled {
            // The file's own time covers history; ours covers a file whose time is in the future.
            let since =
                |time: Option<SystemTime>| time.and_then(|time| now.duration_since(time).ok());
            let still_for =
                since(self.last_written()).max(since(Some(*self.last_read.get_or_insert(now))));
            let still_for = still_for.unwrap_or_default();
            self.is_settled = still_for > SETTLED_AFTER;
            sink(
                &self.component,
                &mut self.stream,
                Notice::CaughtUp { still_for, has_ended: self.restarts_since > 0 },
            );
        }
    }
}
