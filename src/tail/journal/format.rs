//! The layout of a journal file, as systemd's `JOURNAL_FILE_FORMAT.md` gives it.

use std::io;

const SIGNATURE: &[u8] = b"LPKSHHRH";
const KEYED_HASH: u32 = 1 << 2;
const COMPACT: u32 = 1 << 4;
/// The two above and the three kinds of compression.
const KNOWN_FEATURES: u32 = 0b1_1111;
const ONLINE: u8 = 1;

/// The leading half of one of systemd's random 128-bit identifiers.
pub type Id = u64;

pub fn damaged(what: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what)
}

/// Whether the file's content is at fault, so that trying again cannot help.
pub fn is_damage(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::InvalidData
}

/// Callers have read the whole fixed part of a structure, so `at` is within `bytes`.
fn array<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("a field of a structure")
}

pub fn number(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(array(bytes, at))
}

fn id(bytes: &[u8], at: usize) -> Id {
    Id::from_be_bytes(array(bytes, at))
}

#[derive(Clone, Copy)]
pub struct Header {
    features: u32,
    file_id: [u8; 16],
    pub online: bool,
    /// Names the run of sequence numbers that the file shares with those before and after it.
    pub series: Id,
    pub first_seqnum: u64,
    pub last_seqnum: u64,
    pub hash_table: u64,
    pub hash_buckets: u64,
    pub used_bytes: u64,
    pub all_entries: List,
}

impl Header {
    /// As far as every version of the format goes.
    pub const SIZE: usize = 208;
    pub const BUCKET_SIZE: u64 = 16;

    pub fn parse(bytes: &[u8; Self::SIZE]) -> io::Result<Self> {
        if !bytes.starts_with(SIGNATURE) {
            return Err(damaged("not a journal file"));
        }
        let features = u32::from_le_bytes(array(bytes, 12));
        if features & !KNOWN_FEATURES != 0 {
            return Err(damaged("uses a newer journal format than is supported"));
        }
        Ok(Self {
            features,
            online: bytes[16] == ONLINE,
            file_id: array(bytes, 24),
            series: id(bytes, 72),
            hash_table: number(bytes, 104),
            hash_buckets: number(bytes, 112) / Self::BUCKET_SIZE,
            used_bytes: number(bytes, 136),
            last_seqnum: number(bytes, 160),
            first_seqnum: number(bytes, 168),
            all_entries: List {
                inline: None,
                first_array: number(bytes, 176),
                len: number(bytes, 152),
            },
        })
    }

    pub fn id(&self) -> Id {
        id(&self.file_id, 0)
    }

    pub fn hash_key(&self) -> Option<&[u8; 16]> {
        (self.features & KEYED_HASH != 0).then_some(&self.file_id)
    }

    pub fn layout(&self) -> Layout {
        Layout { compact: self.features & COMPACT != 0 }
    }
}

/// What differs between the regular format and the compact one of systemd 252 and later.
#[derive(Clone, Copy)]
pub struct Layout {
    compact: bool,
}

impl Layout {
    pub fn payload_start(self) -> usize {
        Kind::Data.fixed_size() + if self.compact { 8 } else { 0 }
    }

    pub fn slot_size(self) -> usize {
        if self.compact { 4 } else { 8 }
    }

    /// The entry offsets in part of an entry array.
    pub fn slots(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        self.offsets(bytes, self.slot_size())
    }

    /// The offsets of an entry's data objects.
    pub fn fields(self, entry: &[u8]) -> impl Iterator<Item = u64> {
        let item_size = if self.compact { 4 } else { 16 };
        self.offsets(&entry[Kind::Entry.fixed_size()..], item_size)
    }

    fn offsets(self, bytes: &[u8], stride: usize) -> impl Iterator<Item = u64> {
        bytes.chunks_exact(stride).map(move |item| {
            if self.compact { u32::from_le_bytes(array(item, 0)).into() } else { number(item, 0) }
        })
    }
}

#[derive(Clone, Copy)]
pub enum Kind {
    Data = 1,
    Entry = 3,
    EntryArray = 6,
}

impl Kind {
    pub const fn fixed_size(self) -> usize {
        match self {
            Self::Data | Self::Entry => 64,
            Self::EntryArray => 24,
        }
    }

    /// The size of the object that begins with `start`, if it is one of this kind.
    pub fn size_of(self, start: &[u8]) -> io::Result<u64> {
        let size = number(start, 8);
        if start[0] == self as u8 && size >= self.fixed_size() as u64 {
            Ok(size)
        } else {
            Err(damaged("an offset leads to no valid object"))
        }
    }
}

/// Entry offsets in ascending order, kept in a chain of entry arrays.
#[derive(Clone, Copy, Default)]
pub struct List {
    /// A data object holds the first of its entries itself.
    pub inline: Option<u64>,
    pub first_array: u64,
    pub len: u64,
}

/// The fixed part of the object that stores one `FIELD=value` for all entries that have it.
pub struct Data {
    pub hash: u64,
    pub next_in_bucket: u64,
    pub entries: List,
}

impl Data {
    pub fn parse(object: &[u8]) -> Self {
        Self {
            hash: number(object, 16),
            next_in_bucket: number(object, 24),
            entries: List {
                inline: Some(number(object, 40)),
                first_array: number(object, 48),
                len: number(object, 56),
            },
        }
    }
}

/// When an entry was written. Both clocks count microseconds.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub realtime: u64,
    pub monotonic: u64,
    pub boot: Id,
}

impl Stamp {
    pub fn parse(entry: &[u8]) -> Self {
        Self { realtime: number(entry, 24), monotonic: number(entry, 32), boot: id(entry, 40) }
    }

    /// By journald's own rule, which allows dates up to the year 3111.
    pub fn is_valid(&self) -> bool {
        (1..1 << 55).contains(&self.realtime)
    }

    /// Wall clocks jump, so they decide only between different boots.
    pub fn is_after(&self, other: &Self) -> bool {
        if self.boot == other.boot {
            self.monotonic > other.monotonic
        } else {
            self.realtime > other.realtime
        }
    }
}
