//! Opens a file as UTF-8 text, and tells from its first bytes what it is.

use std::fs;
use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::ProgressBar;

use super::walk::File;

pub const STDIN: &str = "-";
/// How far to look ahead for a record with a year.
const HEAD: u64 = 256 * 1024;
const GZIP: &[u8] = b"\x1f\x8b";

/// Each with its signature's offset, and what to do about it.
const ARCHIVES: [(usize, &[u8], &str); 6] = [
    (257, b"ustar", "it is a tar archive; unpack it and scan the folder"),
    (0, b"PK\x03\x04", "it is a zip archive; unpack it and scan the folder"),
    (0, b"\xfd7zXZ\0", "it is compressed with xz; pipe it through xzcat"),
    (0, b"\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe it through zstdcat"),
    (4, b"1AY&SY", "it is compressed with bzip2; pipe it through bzcat"),
    (0, b"LPKSHHRH", "it is a systemd journal; pipe it from journalctl --file"),
];

pub struct Content {
    pub head: Vec<u8>,
    /// An error within the head waits here, so that the bytes before it are still used.
    rest: io::Result<Box<dyn Read>>,
    pub is_gzip: bool,
}

impl Content {
    pub fn open(file: &File, progress: &ProgressBar) -> io::Result<Self> {
        let source: Box<dyn Read> = if file.path == *STDIN {
            Box::new(io::stdin())
        } else {
            Box::new(fs::File::open(&file.path)?)
        };
        let (mut source, mut signature) = (progress.wrap_read(source), Vec::new());
        (&mut source).take(GZIP.len() as u64).read_to_end(&mut signature)?;
        let is_gzip = signature == GZIP;
        let mut bytes: Box<dyn Read> = Box::new(Cursor::new(signature).chain(source));
        if is_gzip {
            bytes = Box::new(MultiGzDecoder::new(bytes));
        }
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut head = Vec::new();
        let outcome = (&mut text).take(HEAD).read_to_end(&mut head);
        Ok(Self { head, rest: outcome.map(|_| Box::new(text) as _), is_gzip })
    }

    /// Says what kind of archive it is, and how to get at the logs in it.
    pub fn archive(&self) -> Option<&'static str> {
        let has = |at: usize, signature: &[u8]| {
            self.head.get(at..at + signature.len()) == Some(signature)
        };
        let found = ARCHIVES.iter().find(|(at, signature, _)| has(*at, signature));
        found
            .filter(|_| self.is_binary() || str::from_utf8(&self.head).is_err())
            .map(|(.., advice)| *advice)
    }

    pub fn is_binary(&self) -> bool {
        // copytruncate leaves zeros at the start of a log whose writer keeps its offset.
        let bytes = self.head.iter().skip_while(|&&byte| byte == 0);
        bytes.take(512).any(|&byte| byte == 0)
    }

    /// Such a log would be one record, and so look healthy.
    pub fn has_only_carriage_returns(&self) -> bool {
        !self.head.contains(&b'\n') && self.head.trim_ascii_end().contains(&b'\r')
    }

    /// Hands over all the text in blocks, for as long as `take` returns true.
    pub fn read(self, mut take: impl FnMut(&[u8]) -> bool) -> io::Result<()> {
        let Self { head, rest, .. } = self;
        let mut wants_more = take(&head);
        let (mut rest, mut buffer) = (rest?, vec![0; 64 * 1024]);
        while wants_more {
            wants_more = match rest.read(&mut buffer) {
                Ok(length) => length > 0 && take(&buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => true,
                Err(error) => return Err(error),
            };
        }
        Ok(())
    }
}

/// Whether `copy` starts with the same text as `original`, as far as it goes.
pub fn start_alike(original: &File, copy: &File) -> bool {
    let head = |file: &File| {
        file.size?;
        Some(Content::open(file, &ProgressBar::hidden()).ok()?.head)
    };
    (head(original).zip(head(copy))).is_some_and(|(original, copy)| original.starts_with(&copy))
}
