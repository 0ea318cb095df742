//! The set of journal files, kept in step with their folders through rotation and vacuuming.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::file::JournalFile;
use super::format::{Id, is_damage};
use super::listing::{self, Listing};
use super::position::Hex;

/// Further archived files are opened each time they are read.
const MAX_HELD_FILES: usize = 64;
const MAX_LISTING_ATTEMPTS: usize = 4;
/// A change of permissions does not show in a folder's time.
const LOOKS_BETWEEN_RETRIES: u32 = 4;

pub struct Shelf {
    pub folders: Vec<PathBuf>,
    pub files: Vec<JournalFile>,
    listing: Listing,
    /// The folders held still while they were listed, so a file that was not met is gone.
    pub certain: bool,
    /// Looks left until files that could not be opened are tried again.
    retry_in: Option<u32>,
}

impl Shelf {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self {
            folders,
            files: Vec::new(),
            listing: Listing::default(),
            certain: false,
            retry_in: None,
        }
    }

    /// Returns whether files have come, gone or been renamed.
    pub fn refresh(&mut self) -> bool {
        self.retry_in = self.retry_in.map(|looks| looks.saturating_sub(1));
        if self.certain && self.retry_in != Some(0) && self.listing.is_current() {
            return false;
        }
        let before = (std::mem::take(&mut self.listing.files), self.files.len());
        let mut next = Listing::of(&self.folders);
        // A rotation between listing a name and opening it hides the rotated file.
        for _ in 0..MAX_LISTING_ATTEMPTS {
            self.listing = next;
            let met = self.open_listed();
            next = Listing::of(&self.folders);
            self.certain = next.files == self.listing.files;
            if self.certain {
                self.note_deletions(&met);
                break;
            }
        }
        before.0 != self.listing.files || before.1 != self.files.len()
    }

    fn open_listed(&mut self) -> Vec<Id> {
        let mut met = Vec::new();
        let mut headless = false;
        for (path, folder) in &self.listing.files {
            let same = |file: &&JournalFile| file.path == *path && !file.deleted;
            let known = self.files.iter().find(same);
            if let Some(file) = known.filter(|_| listing::is_archived(path)) {
                met.push(file.header.id());
                continue;
            }
            match JournalFile::open(path, *folder) {
                Ok(Some(file)) if met.contains(&file.header.id()) => {}
                Ok(Some(file)) => {
                    met.push(file.header.id());
                    admit(&mut self.files, file);
                }
                Ok(None) => headless |= !listing::is_archived(path),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => {
                    // A file that cannot be opened just now is not gone.
                    met.extend(known.map(|file| file.header.id()));
                    self.listing.problems.push((path.clone(), error));
                }
            }
        }
        self.retry_in = if headless {
            Some(0)
        } else {
            self.is_partly_closed().then_some(LOOKS_BETWEEN_RETRIES)
        };
        met
    }

    fn note_deletions(&mut self, met: &[Id]) {
        let Listing { files, problems, .. } = &self.listing;
        for file in &mut self.files {
            let hidden = problems.iter().any(|(path, _)| file.path.starts_with(path));
            if !hidden && !met.contains(&file.header.id()) {
                file.deleted = true;
                file.finished |= files.iter().any(|(path, _)| *path == file.path);
            }
        }
    }

    /// Closes the files that have been read for good and drops those that are deleted.
    /// Returns the ones that a vacuum took, as opposed to a whole folder going away.
    pub fn tidy(&mut self) -> Vec<Id> {
        let mut vacuumed = Vec::new();
        self.files.retain_mut(|file| {
            if !file.is_spent() {
                return true;
            }
            file.handle = None;
            let beside = |(path, _): &(PathBuf, _)| path.parent() == file.path.parent();
            if file.deleted && self.listing.files.iter().any(beside) {
                vacuumed.push(file.header.id());
            }
            !file.deleted
        });
        vacuumed
    }

    /// Counts the holes in the sequence numbers past `seen`, which it moves to their end.
    /// A hole is a file that was deleted unread, whichever units it held.
    pub fn holes(&self, seen: &mut BTreeMap<Hex, u64>) -> u64 {
        let mut headers: Vec<_> = self.files.iter().map(|file| &file.header).collect();
        headers.retain(|header| header.first_seqnum != 0);
        headers.sort_by_key(|header| (header.series, header.first_seqnum));
        let mut holes = 0;
        let before = std::mem::take(seen);
        for series in headers.chunk_by(|a, b| a.series == b.series) {
            let id = Hex(series[0].series);
            let mut reached = before.get(&id).copied();
            for header in series {
                holes += u64::from(reached.is_some_and(|last| header.first_seqnum - 1 > last));
                reached = reached.max(Some(header.last_seqnum));
            }
            seen.extend(reached.map(|last| (id, last)));
        }
        // An empty file carries on the numbering of a series whose other files may be gone.
        for header in self.files.iter().map(|file| &file.header) {
            if let Some(&last) = before.get(&Hex(header.series)) {
                seen.entry(Hex(header.series)).or_insert(last);
            }
        }
        holes
    }

    /// Whether a hole could be a file that is there but cannot be opened.
    pub fn is_partly_closed(&self) -> bool {
        self.unopened().any(|(_, error)| !is_damage(error))
    }

    pub fn unopened(&self) -> impl Iterator<Item = (&Path, &io::Error)> {
        let problems = self.listing.problems.iter();
        problems.map(|(path, error)| (path.as_path(), error))
    }
}

fn admit(files: &mut Vec<JournalFile>, mut new: JournalFile) {
    let held = files.iter().filter(|file| file.handle.is_some()).count();
    let id = new.header.id();
    if let Some(known) = files.iter_mut().find(|file| file.header.id() == id) {
        (known.path, known.folder, known.handle) = (new.path, new.folder, new.handle);
        (known.finished, known.deleted) = (new.finished, false);
        return;
    }
    if new.finished && held >= MAX_HELD_FILES {
        new.handle = None;
    }
    files.push(new);
}
