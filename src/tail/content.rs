//! Reads a plain or gzipped file by offset in its content, and recognises content seen before.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::folder::{self, Entry, Stat};

const HEAD: usize = 256;
/// How many bytes before an offset vouch for it.
pub const WINDOW: usize = 1024;

/// A position that can be recognised in any copy of the content.
///
/// First lines repeat from file to file, so the bytes before the offset are checked too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mark {
    pub offset: u64,
    /// The first bytes, as far as they have been seen.
    #[serde(with = "crate::base64_bytes")]
    head: Vec<u8>,
    window_hash: u64,
}

impl Mark {
    /// Nothing has been seen, so it fits any content.
    pub fn is_blank(&self) -> bool {
        self.head.is_empty()
    }

    pub fn window_length(&self) -> usize {
        self.offset.min(WINDOW as u64) as usize
    }

    pub fn window_start(&self) -> u64 {
        self.offset - self.window_length() as u64
    }

    /// Whether `bytes`, read from `window_start` on, are of the marked content.
    pub fn fits(&self, bytes: &[u8]) -> bool {
        match self.window_length() {
            0 => bytes.starts_with(&self.head),
            length => bytes
                .get(..length)
                .is_some_and(|window| XxHash3_64::oneshot(window) == self.window_hash),
        }
    }

    /// Lets a truncation be noticed even before the first read.
    pub fn note_head(&mut self, content: &mut Content, size: u64) {
        if self.is_blank() && size > 0 {
            self.head = content.bytes(0, size.min(HEAD as u64) as usize);
        }
    }

    /// Moves to the end of `bytes`, which start at `window_start`.
    pub fn advance(&mut self, bytes: &[u8]) {
        if self.head.len() < HEAD {
            self.head = bytes[..bytes.len().min(HEAD)].to_vec();
        }
        self.offset = self.window_start() + bytes.len() as u64;
        self.window_hash = XxHash3_64::oneshot(&bytes[bytes.len() - self.window_length()..]);
    }
}

pub struct Content {
    pub file: File,
    is_gzip: bool,
    /// Made on first use, because it is large.
    inflater: Option<Box<Inflater>>,
}

struct Inflater {
    decoder: MultiGzDecoder<File>,
    position: u64,
    /// The bytes before `position`, so that a read that overlaps the last does not start over.
    recent: Vec<u8>,
}

impl Content {
    /// Fails with `folder::changed` unless the name still leads to the listed file.
    pub fn open(folder: &Path, entry: &Entry) -> io::Result<Self> {
        // A FIFO that took the file's place must not block the open.
        let flags = OFlags::NONBLOCK.bits() as i32;
        let file = OpenOptions::new().read(true).custom_flags(flags).open(folder.join(&entry.name));
        let file = file.map_err(folder::changed_if_missing)?;
        if Stat::from(&file.metadata()?).inode != entry.stat.inode {
            return Err(folder::changed());
        }
        Ok(Self { file, is_gzip: entry.name.ends_with(".gz"), inflater: None })
    }

    /// Reads what there is at `offset`. Only the end of a file or damage makes it read less.
    pub fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if !self.is_gzip {
            return self.file.read_at(buffer, offset);
        }
        let is_ahead =
            |inflater: &Inflater| offset + inflater.recent.len() as u64 >= inflater.position;
        let mut inflater = match self.inflater.take().filter(|inflater| is_ahead(inflater)) {
            Some(inflater) => inflater,
            None => {
                let mut file = self.file.try_clone()?;
                file.rewind()?;
                Box::new(Inflater {
                    decoder: MultiGzDecoder::new(file),
                    position: 0,
                    recent: Vec::new(),
                })
            }
        };
        let length = inflater.read_at(buffer, offset)?;
        self.inflater = Some(inflater);
        Ok(length)
    }

    /// Frees what reading a gzip file took.
    pub fn rest(&mut self) {
        self.inflater = None;
    }

    fn bytes(&mut self, offset: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        let read = self.read_at(&mut bytes, offset).unwrap_or(0);
        bytes.truncate(read);
        bytes
    }

    /// The length of the content. A gzip trailer has it modulo 4 GiB, for the last member only.
    pub fn stated_length(&self) -> io::Result<u64> {
        let size = self.file.metadata()?.len();
        if !self.is_gzip {
            return Ok(size);
        }
        let mut trailer = [0; 4];
        self.file.read_at(&mut trailer, size.saturating_sub(4))?;
        Ok(u32::from_le_bytes(trailer).into())
    }

    pub fn mark_at_end(&mut self) -> io::Result<Mark> {
        Ok(self.mark_at(self.stated_length()?))
    }

    pub fn mark_at(&mut self, offset: u64) -> Mark {
        let mut mark = Mark { offset, head: self.bytes(0, HEAD), window_hash: 0 };
        mark.head.truncate(mark.window_length());
        mark.window_hash =
            XxHash3_64::oneshot(&self.bytes(mark.window_start(), mark.window_length()));
        mark
    }

    /// Whether it starts as the marked content does, as far as both go.
    pub fn starts_like(&mut self, mark: &Mark) -> bool {
        let head = self.bytes(0, mark.head.len());
        !head.is_empty() && mark.head.starts_with(&head)
    }

    /// Whether it has all of a full head, which with its timestamps no other log has.
    pub fn has_head_of(&mut self, mark: &Mark) -> bool {
        mark.head.len() == HEAD && self.bytes(0, HEAD) == mark.head
    }

    /// Whether it has all the content up to the mark.
    pub fn holds(&mut self, mark: &Mark) -> bool {
        let length = if mark.offset == 0 { mark.head.len() } else { mark.window_length() };
        (mark.offset == 0 || self.starts_like(mark))
            && mark.fits(&self.bytes(mark.window_start(), length))
    }

    /// Whether it is a copy of `original`, whole or still being made.
    pub fn is_copy_of(&mut self, original: &mut Self) -> bool {
        let head = self.bytes(0, HEAD);
        original.bytes(0, HEAD).starts_with(&head)
            && self
                .mark_at_end()
                .is_ok_and(|mark| original.holds(&mark) || self.is_unfinished_archive(&mark))
    }

    fn is_unfinished_archive(&mut self, end: &Mark) -> bool {
        self.is_gzip
            && self.bytes(end.window_start(), end.window_length()).len() < end.window_length()
    }
}

impl Inflater {
    fn read_at(&mut self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        if offset > self.position {
            self.position +=
                io::copy(&mut (&mut self.decoder).take(offset - self.position), &mut io::sink())?;
            self.recent.clear();
        }
        let Some(overlap) = self.position.checked_sub(offset) else {
            return Ok(0);
        };
        let overlap = &self.recent[self.recent.len() - overlap as usize..];
        let known = overlap.len().min(buffer.len());
        buffer[..known].copy_from_slice(&overlap[..known]);
        let mut filled = known;
        while filled < buffer.len() {
            match self.decoder.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(read) => filled += read,
                // What came before the damage is good; the next read meets the damage again.
                Err(_) if filled > known => break,
                Err(error) => return Err(error),
            }
        }
        if filled > known {
            self.position = offset + filled as u64;
            self.recent = buffer[filled.saturating_sub(WINDOW)..filled].to_vec();
        }
        Ok(filled)
    }
}
