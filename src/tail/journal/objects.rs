//! Reads a file's objects through two small buffers.
//!
//! A mapping would count every page it touches as resident, and would turn a
//! truncated file into SIGBUS. Every chain that is followed here must lead
//! forwards in the file, so damage cannot make one endless.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use super::format::{Data, Header, Kind, List, damaged, number};
use super::hash::hash;
use super::payload::{MAX_PAYLOAD, Unpacker};

/// A read costs about as much as copying this many bytes more.
const READ_COST: usize = 2 << 10;
/// Holds an entry object, or the data object of an uncompressed line.
const SMALL_READ: usize = 640;
const MAX_READ_AHEAD: u64 = 64 << 10;
/// journald's files stay far below this, and sums of such offsets cannot overflow.
const MAX_OFFSET: u64 = 1 << 48;

#[derive(Default)]
struct Window {
    start: u64,
    len: usize,
    buffer: Vec<u8>,
}

impl Window {
    fn holds(&self, offset: u64, len: usize) -> bool {
        offset >= self.start && offset - self.start <= self.len as u64 && {
            len <= self.len - (offset - self.start) as usize
        }
    }

    fn get(&self, offset: u64, len: usize) -> &[u8] {
        &self.buffer[(offset - self.start) as usize..][..len]
    }

    fn fill(&mut self, file: &File, start: u64, len: usize) -> io::Result<()> {
        (self.start, self.len) = (start, 0);
        if self.buffer.len() < len {
            self.buffer.resize(len, 0);
        }
        if start < MAX_OFFSET {
            self.len = file.read_at(&mut self.buffer[..len], start)?;
        }
        Ok(())
    }
}

#[derive(Default)]
struct Windows {
    /// The stretch of the file that the next entries are in.
    ahead: Window,
    /// Whatever was last needed from elsewhere.
    aside: Window,
    work: usize,
}

impl Windows {
    fn bytes(&mut self, file: &File, offset: u64, len: usize) -> io::Result<&[u8]> {
        if self.ahead.holds(offset, len) {
            return Ok(self.ahead.get(offset, len));
        }
        if !self.aside.holds(offset, len) {
            self.work += READ_COST + len;
            self.aside.fill(file, offset, len.max(SMALL_READ))?;
            if !self.aside.holds(offset, len) {
                return Err(damaged("an object lies past the end of the file"));
            }
        }
        Ok(self.aside.get(offset, len))
    }

    fn object(&mut self, file: &File, offset: u64, kind: Kind) -> io::Result<&[u8]> {
        let size = kind.size_of(self.bytes(file, offset, kind.fixed_size())?)?;
        if size > MAX_PAYLOAD as u64 {
            return Err(damaged("a field is over 256 KiB"));
        }
        self.bytes(file, offset, size as usize)
    }
}

/// Memory that all files share.
#[derive(Default)]
pub struct Buffers {
    windows: Windows,
    unpacker: Unpacker,
}

/// A short visit to one file. What it has buffered does not follow the writer.
pub struct Objects<'a> {
    file: &'a File,
    pub header: Header,
    windows: &'a mut Windows,
    unpacker: &'a mut Unpacker,
}

impl<'a> Objects<'a> {
    pub fn new(file: &'a File, header: Header, buffers: &'a mut Buffers) -> Self {
        let Buffers { windows, unpacker } = buffers;
        (windows.ahead.len, windows.aside.len, windows.work) = (0, 0, 0);
        Self { file, header, windows, unpacker }
    }

    /// The cost of this visit so far, in bytes.
    pub fn work(&self) -> usize {
        self.windows.work
    }

    pub fn entry(&mut self, offset: u64) -> io::Result<&[u8]> {
        self.windows.object(self.file, offset, Kind::Entry)
    }

    pub fn payload(&mut self, offset: u64) -> io::Result<&[u8]> {
        let object = self.windows.object(self.file, offset, Kind::Data)?;
        self.unpacker.payload(object, self.header.layout())
    }

    fn fixed_part(&mut self, offset: u64, kind: Kind) -> io::Result<(u64, &[u8])> {
        let start = self.windows.bytes(self.file, offset, kind.fixed_size())?;
        Ok((kind.size_of(start)?, start))
    }

    pub fn data(&mut self, offset: u64) -> io::Result<Data> {
        Ok(Data::parse(self.fixed_part(offset, Kind::Data)?.1))
    }

    /// Buffers the first of `entries`, and those that follow closely, with the
    /// new fields that journald writes just before each.
    pub fn read_ahead(&mut self, entries: &[u64]) -> io::Result<()> {
        let first = entries[0];
        if self.windows.ahead.holds(first, SMALL_READ / 2) {
            return Ok(());
        }
        let reach = entries
            .windows(2)
            .take_while(|pair| pair[1].wrapping_sub(pair[0]) <= READ_COST as u64)
            .map(|pair| pair[1].wrapping_sub(first))
            .take_while(|&reach| reach < MAX_READ_AHEAD)
            .last();
        let len = reach.unwrap_or(0) as usize + 2 * SMALL_READ;
        self.windows.work += READ_COST + len;
        let start = first.saturating_sub(SMALL_READ as u64);
        self.windows.ahead.fill(self.file, start, len)
    }

    /// The entries that have `FIELD=value`.
    pub fn entries_with(&mut self, field: &[u8]) -> io::Result<List> {
        let hash = hash(self.header.hash_key(), field);
        let bucket = hash
            .checked_rem(self.header.hash_buckets)
            .and_then(|index| (index * Header::BUCKET_SIZE).checked_add(self.header.hash_table))
            .ok_or_else(|| damaged("the file has no index"))?;
        let mut offset = number(self.windows.bytes(self.file, bucket, 8)?, 0);
        while offset != 0 {
            let data = self.data(offset)?;
            if data.hash == hash && self.payload(offset)? == field {
                return Ok(data.entries);
            }
            offset = forwards(offset, data.next_in_bucket)?;
        }
        Ok(List::default())
    }

    /// Replaces `batch` with at least one and at most `limit` items of `list`,
    /// from `index` on, which must be within it.
    pub fn slice(
        &mut self,
        list: List,
        index: u64,
        limit: u64,
        batch: &mut Vec<u64>,
    ) -> io::Result<()> {
        batch.clear();
        let Some(mut skip) = index.checked_sub(list.inline.is_some().into()) else {
            batch.extend(list.inline);
            return Ok(());
        };
        let layout = self.header.layout();
        let (head, slot) = (Kind::EntryArray.fixed_size() as u64, layout.slot_size());
        let mut array = list.first_array;
        loop {
            let (size, start) = self.fixed_part(array, Kind::EntryArray)?;
            let slots = (size.min(MAX_OFFSET) - head) / slot as u64;
            if skip < slots {
                let count = limit.min(slots - skip).min(list.len - index) as usize;
                let from = array + head + skip * slot as u64;
                batch.extend(layout.slots(self.windows.bytes(self.file, from, count * slot)?));
                return Ok(());
            }
            skip -= slots;
            array = forwards(array, number(start, 16))?;
        }
    }

    /// The offset of the last entry of `list`, or 0.
    fn last_of(&mut self, list: List) -> io::Result<u64> {
        let mut batch = Vec::new();
        if let Some(index) = list.len.checked_sub(1) {
            self.slice(list, index, 1, &mut batch)?;
        }
        Ok(batch.pop().unwrap_or(0))
    }

    /// The offset of the file's last entry, and whether all its fields list it.
    ///
    /// If they do not, journald is still at it, or ran out of room and writes
    /// the entry again in the next file.
    pub fn last_entry(&mut self) -> io::Result<(u64, bool)> {
        let last = self.last_of(self.header.all_entries)?;
        let layout = self.header.layout();
        let fields: Vec<u64> = layout.fields(self.entry(last)?).collect();
        for field in fields {
            let entries = self.data(field)?.entries;
            if self.last_of(entries)? < last {
                return Ok((last, false));
            }
        }
        Ok((last, true))
    }
}

fn forwards(from: u64, to: u64) -> io::Result<u64> {
    if to == 0 || to > from { Ok(to) } else { Err(damaged("a chain of objects leads backwards")) }
}
