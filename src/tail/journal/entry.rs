//! Finds the message among an entry's fields.

use std::io;

use super::format::{Id, Stamp, damaged, is_damage};
use super::objects::Objects;

const REMEMBERED_FIELDS: usize = 1024;

#[derive(Default)]
pub struct Message {
    pub text: Vec<u8>,
    /// journald cut a long line here, and the next entry continues it.
    pub cut: bool,
    /// Written by journald itself, which no client can pretend to be.
    pub from_journald: bool,
}

/// Most of an entry's twenty fields are shared with the entries before it, so
/// those of no interest are read once and then known by their offset.
#[derive(Default)]
pub struct EntryReader {
    file: Option<Id>,
    ignored: Vec<u64>,
    fields: Vec<u64>,
    message: Message,
}

impl EntryReader {
    /// Moves to the entry at `offset`.
    pub fn open(&mut self, objects: &mut Objects, offset: u64) -> io::Result<Stamp> {
        if self.file.replace(objects.header.id()) != self.file {
            self.ignored.clear();
            self.ignored.resize(REMEMBERED_FIELDS, u64::MAX);
        }
        let layout = objects.header.layout();
        let entry = objects.entry(offset)?;
        self.fields.clear();
        let unknown = |&field: &u64| self.ignored[slot(field)] != field;
        self.fields.extend(layout.fields(entry).filter(unknown));
        Some(Stamp::parse(entry))
            .filter(Stamp::is_valid)
            .ok_or_else(|| damaged("an entry has no valid time"))
    }

    /// The message of the entry that was last opened, if it has one.
    pub fn message(&mut self, objects: &mut Objects) -> io::Result<Option<&Message>> {
        let message = &mut self.message;
        (message.cut, message.from_journald) = (false, false);
        // Damage matters only if it may have hit the message.
        let mut found = Ok(false);
        for &field in &self.fields {
            match objects.payload(field) {
                Ok(b"_LINE_BREAK=line-max") => message.cut = true,
                Ok(b"_TRANSPORT=driver") => message.from_journald = true,
                Ok(payload) => match payload.strip_prefix(b"MESSAGE=") {
                    Some(text) => {
                        text.clone_into(&mut message.text);
                        found = Ok(true);
                    }
                    None => self.ignored[slot(field)] = field,
                },
                Err(error) if !is_damage(&error) => return Err(error),
                Err(_) if matches!(found, Ok(true)) => {}
                Err(error) => found = Err(error),
            }
        }
        Ok(found?.then_some(message))
    }
}

/// Objects are aligned to 8 bytes.
fn slot(offset: u64) -> usize {
    (offset / 8) as usize % REMEMBERED_FIELDS
}
