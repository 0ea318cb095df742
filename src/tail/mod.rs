//! Finds log files, follows them, and knows them again after a rotation or a restart.
//!
//! A *log* is a live file and its rotated forms; a *cursor* is a position in one of those files.
//! Everything is polled, so nothing depends on inotify. Bytes can be missed only when they are
//! destroyed before they are read: in the moment between copytruncate's copy and its truncation,
//! or in a file that is deleted while no descriptor is held.

pub mod component;
mod content;
mod cursor;
mod discover;
mod folder;
pub mod journal;
mod log;
mod reconcile;
pub mod rotation;
mod survey;
mod tailer;

use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

pub use discover::{FileSource, PodSource, Sources};
pub use log::Log;
pub use tailer::{Logs, Tailer};

/// Tells apart the files of one log. It follows the content through renames, copies and gzip.
pub type FileId = u64;

/// The next bytes of a file, cut anywhere.
pub struct Block<'a> {
    pub file: FileId,
    pub starts_file: bool,
    pub bytes: &'a [u8],
}

/// What happened to a log.
pub enum Notice<'a> {
    Block(Block<'a>),
    /// All that was there has been read. `has_ended` says that its container has been replaced.
    CaughtUp {
        still_for: Duration,
        has_ended: bool,
    },
    FileEnded(FileId),
    /// Its last file is gone.
    Ended,
    Lost(Loss),
}

/// Why bytes may have been missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Truncated,
    Deleted,
    Corrupt,
}

/// Receives a log's component, what the consumer keeps for that log, and the news.
pub type Sink<'a, S> = &'a mut dyn FnMut(&str, &mut S, Notice);

/// A file or folder that cannot be read at present.
#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub component: String,
    pub error: io::Error,
}

/// The time between two moments, in either order, because clocks get set back.
fn apart(one: SystemTime, other: SystemTime) -> Duration {
    one.duration_since(other).unwrap_or_else(|earlier| earlier.duration())
}
