//! One journal file, and how much of it is ready to be read.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::OFlags;

use super::format::{Header, List, Stamp, damaged, is_damage};
use super::listing;
use super::objects::{Buffers, Objects};

/// The entries of one file that one track selects.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub entries: List,
    /// How many of them have been read.
    pub read: u64,
    /// The time of the next one, once it has been looked at.
    pub next: Option<Stamp>,
    /// The next one cannot be read before another look.
    pub waiting: bool,
}

impl Cursor {
    pub fn unread(&self) -> u64 {
        self.entries.len.saturating_sub(self.read)
    }

    pub fn is_due(&self) -> bool {
        !self.waiting && self.unread() > 0
    }
}

pub struct JournalFile {
    pub path: PathBuf,
    /// The index of the top folder.
    pub folder: usize,
    /// Keeps the file readable when a flush deletes it. Archived files can do without.
    pub handle: Option<Arc<File>>,
    pub header: Header,
    /// One for each track.
    pub cursors: Vec<Cursor>,
    /// Entries at later offsets were not complete at the last look.
    pub horizon: u64,
    /// The number of entries at the last look, if that left nothing to come back for.
    surveyed: Option<u64>,
    /// The last look found the last entry damaged, which a torn read can also cause.
    suspect: bool,
    /// journald will write no more to it.
    pub finished: bool,
    /// The cursors cover all that the file will ever hold.
    complete: bool,
    pub deleted: bool,
    /// Damage has been counted as a loss.
    pub damaged: bool,
    pub problem: Option<io::Error>,
}

impl JournalFile {
    /// Returns `None` for a file that has no header yet.
    pub fn open(path: &Path, folder: usize) -> io::Result<Option<Self>> {
        let handle = open(path)?;
        if handle.metadata()?.len() == 0 {
            return Ok(None);
        }
        Ok(Some(Self {
            path: path.to_owned(),
            folder,
            header: read_header(&handle)?,
            handle: Some(Arc::new(handle)),
            cursors: Vec::new(),
            horizon: 0,
            surveyed: None,
            suspect: false,
            finished: listing::is_archived(path),
            complete: false,
            deleted: false,
            damaged: false,
            problem: None,
        }))
    }

    /// Whether nothing is left to read, now or later.
    pub fn is_spent(&self) -> bool {
        self.complete && self.cursors.iter().all(|cursor| cursor.unread() == 0)
    }

    /// The held descriptor, or a new one.
    pub fn descriptor(&self) -> io::Result<Arc<File>> {
        let reopen = || open(&self.path).map(Arc::new);
        self.handle.clone().map_or_else(reopen, Ok)
    }

    /// Brings the cursors, which select `fields`, up to date. One read if nothing is new.
    pub fn look<'a>(&mut self, fields: impl Iterator<Item = &'a [u8]>, buffers: &mut Buffers) {
        for cursor in &mut self.cursors {
            cursor.waiting = false;
        }
        if self.complete {
            return;
        }
        let handle = self.descriptor();
        let result = handle.and_then(|handle| self.survey(&handle, fields, buffers));
        let gone = result.is_err() && self.is_gone();
        self.problem = result.err().filter(|_| !gone);
        self.complete = gone || self.finished && self.problem.as_ref().is_none_or(is_damage);
    }

    /// A vacuum also zeroes what it deletes, which must not be taken for damage.
    pub fn is_gone(&self) -> bool {
        match &self.handle {
            Some(handle) => handle.metadata().is_ok_and(|meta| meta.nlink() == 0),
            None => matches!(self.path.try_exists(), Ok(false)),
        }
    }

    fn survey<'a>(
        &mut self,
        handle: &File,
        fields: impl Iterator<Item = &'a [u8]>,
        buffers: &mut Buffers,
    ) -> io::Result<()> {
        self.header = read_header(handle)?;
        // journald goes on writing to a deleted file until it notices.
        self.finished |= self.deleted && !self.header.online;
        let count = self.header.all_entries.len;
        if count == 0 || self.surveyed == Some(count) {
            return Ok(());
        }
        // First, so that the lists read below hold everything up to the horizon.
        let whole = self.finished || self.find_horizon(handle, buffers)?;
        let mut objects = Objects::new(handle, self.header, buffers);
        let mut result = Ok(());
        for (cursor, field) in self.cursors.iter_mut().zip(fields) {
            match objects.entries_with(field) {
                // A longer list is damaged, or has grown since the header was read.
                Ok(list) => {
                    let len = list.len.min(count);
                    cursor.entries = List { len, ..list };
                }
                Err(error) => result = Err(error),
            }
        }
        // A restart need not visit the far end of every old file.
        if self.finished && self.cursors.iter().any(Cursor::is_due) {
            self.find_horizon(handle, buffers)?;
        }
        self.surveyed = (whole && result.is_ok()).then_some(count);
        result
    }

    /// Returns whether the horizon takes in every entry that the header counts.
    fn find_horizon(&mut self, handle: &File, buffers: &mut Buffers) -> io::Result<bool> {
        let last = Objects::new(handle, self.header, buffers).last_entry();
        let was_suspect = std::mem::replace(&mut self.suspect, last.is_err());
        let (horizon, whole) = match last {
            Ok((last, linked)) if linked || listing::is_abandoned(&self.path) => (last, true),
            Ok((last, _)) => (last.saturating_sub(1), false),
            Err(error) if !is_damage(&error) => return Err(error),
            Err(_) if was_suspect || self.finished => (u64::MAX, true),
            Err(_) => (self.horizon, false),
        };
        self.horizon = horizon;
        Ok(whole)
    }

    /// The unread entries' share of the file.
    pub fn unread_bytes(&self) -> u64 {
        let average = self.header.used_bytes / self.header.all_entries.len.max(1);
        let unread = self.cursors.iter().map(Cursor::unread);
        let bytes = unread.fold(0, u64::saturating_add).saturating_mul(average);
        bytes.min(self.header.used_bytes)
    }
}

/// Does not wait if the name turns out to be a pipe's.
fn open(path: &Path) -> io::Result<File> {
    let flags = OFlags::NONBLOCK.bits() as i32;
    File::options().read(true).custom_flags(flags).open(path)
}

fn read_header(handle: &File) -> io::Result<Header> {
    let mut bytes = [0; Header::SIZE];
    if handle.read_at(&mut bytes, 0)? < bytes.len() {
        return Err(damaged("the header is cut short"));
    }
    Header::parse(&bytes)
}
