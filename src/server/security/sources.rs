//! Reads files, and later tells whether they still say the same.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use twox_hash::XxHash3_64;

/// Contents are compared, since times and inodes miss some ways of replacing a file.
#[derive(Default)]
pub struct Sources {
    /// The digest is `None` for a file that could not be read.
    seen: Vec<(PathBuf, Option<u64>)>,
}

impl Sources {
    pub fn read(&mut self, path: &Path) -> io::Result<String> {
        let text = read(path);
        self.seen.push((path.to_owned(), digest(&text)));
        text
    }

    /// For a file that is about to be read elsewhere, which is also where a failure is reported.
    pub fn watch(&mut self, path: &Path) {
        self.read(path).ok();
    }

    pub fn have_changed(&self) -> bool {
        self.seen.iter().any(|(path, seen)| digest(&read(path)) != *seen)
    }
}

fn read(path: &Path) -> io::Result<String> {
    io::read_to_string(DecodeReaderBytes::new(File::open(path)?))
}

fn digest(text: &io::Result<String>) -> Option<u64> {
    text.as_ref().ok().map(|text| XxHash3_64::oneshot(text.as_bytes()))
}
