//! Lists the journal files in some folders, and tells cheaply when the list may have changed.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

/// A second change within a file system's clock tick leaves a folder's time as it was.
const COARSEST_TICK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Listing {
    /// Each file with the index of the top folder that it is under.
    pub files: Vec<(PathBuf, usize)>,
    pub problems: Vec<(PathBuf, io::Error)>,
    folders: Vec<(PathBuf, Option<SystemTime>)>,
    /// Every folder had been still for a tick, so any later change will show.
    settled: bool,
}

impl Listing {
    pub fn of(folders: &[PathBuf]) -> Self {
        let mut listing = Self { settled: true, ..Self::default() };
        for (top, folder) in folders.iter().enumerate() {
            for machine in listing.add(folder, top) {
                listing.add(&machine, top);
            }
        }
        listing.files.sort();
        listing
    }

    pub fn is_current(&self) -> bool {
        let unchanged = |(folder, time): &(PathBuf, _)| modified(folder) == *time;
        self.settled && self.folders.iter().all(unchanged)
    }

    /// Adds the files in `folder`, and returns the folders in it.
    fn add(&mut self, folder: &Path, top: usize) -> Vec<PathBuf> {
        let time = modified(folder);
        let age = time.map(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()));
        self.settled &= age.is_none_or(|age| age > COARSEST_TICK);
        self.folders.push((folder.to_owned(), time));

        let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.unwrap_or_else(|error| {
            if error.kind() != io::ErrorKind::NotFound {
                self.problems.push((folder.to_owned(), error));
            }
            Vec::new()
        });
        let (files, mut others): (Vec<_>, Vec<_>) =
            entries.iter().map(fs::DirEntry::path).partition(|path| is_journal(path));
        self.files.extend(files.into_iter().map(|path| (path, top)));
        // /var/log/journal is sometimes a file system of its own.
        others.retain(|path| path.is_dir() && !path.ends_with("lost+found"));
        others
    }
}

fn modified(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).and_then(|meta| meta.modified()).ok()
}

fn name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

fn is_journal(path: &Path) -> bool {
    name(path).ends_with(b".journal") || is_abandoned(path)
}

/// Set aside after journald or the machine crashed.
pub fn is_abandoned(path: &Path) -> bool {
    name(path).ends_with(b".journal~")
}

/// A file gets such a name after its last write, and keeps it.
pub fn is_archived(path: &Path) -> bool {
    name(path).contains(&b'@') || is_abandoned(path)
}

/// Not a user's journal or another machine's, which are never flushed.
pub fn is_system(path: &Path) -> bool {
    name(path).starts_with(b"system.") || name(path).starts_with(b"system@")
}
