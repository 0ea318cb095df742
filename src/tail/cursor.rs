//! A position in one file.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::content::{Content, Mark};
use super::folder::{self, Entry, Stat};
use super::{Block, FileId};

#[derive(Serialize, Deserialize)]
pub struct Cursor {
    pub id: FileId,
    /// The file's name when it was last listed.
    pub name: String,
    /// As of the last look, which is as far as reading goes.
    pub stat: Stat,
    pub mark: Mark,
    /// The file has changed since it was last read to its end.
    pub is_behind: bool,
    /// The file no longer has the marked content, which may be in a copy.
    pub was_truncated: bool,
    #[serde(skip)]
    pub content: Option<Content>,
    /// It was in the folder at the last survey.
    #[serde(skip)]
    pub is_listed: bool,
    #[serde(skip)]
    pub is_deleted: bool,
    /// Its mark has been made or checked since the exporter started.
    #[serde(skip)]
    pub is_confirmed: bool,
}

impl Cursor {
    pub fn new(id: FileId, entry: Entry, content: Option<Content>) -> Self {
        let Entry { name, stat } = entry;
        let mark = Mark::default();
        Self {
            id,
            name,
            stat,
            mark,
            is_behind: true,
            was_truncated: false,
            content,
            is_listed: true,
            is_deleted: false,
            is_confirmed: true,
        }
    }

    /// Goes on in another file that has the same content.
    pub fn move_to(&mut self, entry: Entry, content: Content) {
        *self = Self {
            mark: std::mem::take(&mut self.mark),
            ..Self::new(self.id, entry, Some(content))
        };
    }

    pub fn is_gzip(&self) -> bool {
        self.name.ends_with(".gz")
    }

    pub fn unread_bytes(&self) -> u64 {
        match self.is_behind {
            false => 0,
            true if self.is_gzip() => self.stat.size,
            true => self.stat.size.saturating_sub(self.mark.offset),
        }
    }

    pub fn see(&mut self, stat: Stat) {
        self.is_behind |= stat != self.stat;
        self.stat = stat;
    }

    /// Looks at the file through its descriptor, if one is held.
    pub fn look(&mut self) {
        let is_gzip = self.is_gzip();
        let Some(content) = &mut self.content else {
            return;
        };
        let Ok(metadata) = content.file.metadata() else {
            return;
        };
        if !is_gzip {
            self.mark.note_head(content, metadata.len());
        }
        self.is_deleted = metadata.nlink() == 0;
        self.see(Stat::from(&metadata));
    }

    pub fn open(&mut self, folder: &Path) -> io::Result<&mut Content> {
        let content = match self.content.take() {
            Some(content) => content,
            None => Content::open(folder, &Entry { name: self.name.clone(), stat: self.stat })?,
        };
        Ok(self.content.insert(content))
    }

    /// Fails with `folder::changed` if the file has been truncated or rewritten.
    pub fn verify(&mut self) -> io::Result<()> {
        match self.content.as_mut().is_none_or(|content| content.holds(&self.mark)) {
            true => Ok(()),
            false => Err(self.truncated()),
        }
    }

    fn truncated(&mut self) -> io::Error {
        (self.content, self.was_truncated, self.is_listed) = (None, true, false);
        folder::changed()
    }

    /// Reads the next block along with the window before it, so that no truncation can fall
    /// between checking the position and using it.
    pub fn read<'a>(
        &mut self,
        folder: &Path,
        buffer: &'a mut [u8],
    ) -> io::Result<Option<Block<'a>>> {
        let (start, window) = (self.mark.window_start(), self.mark.window_length());
        let end = if self.is_gzip() { u64::MAX } else { self.stat.size.max(self.mark.offset) };
        let wanted = (end - start).min(buffer.len() as u64) as usize;
        let length = self.open(folder)?.read_at(&mut buffer[..wanted], start)?;
        if !self.mark.fits(&buffer[..length]) {
            return Err(self.truncated());
        }
        let starts_file = self.mark.offset == 0;
        self.mark.advance(&buffer[..length]);
        self.is_behind = length > window && self.mark.offset < end;
        Ok((length > window).then(|| Block {
            file: self.id,
            starts_file,
            bytes: &buffer[window..length],
        }))
    }
}
