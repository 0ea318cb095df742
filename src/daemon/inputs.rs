//! Files and journal units, read as one.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::config::{Followed, Unit};
use crate::pipeline::Stream;
use crate::tail::journal::{Journal, Position};
use crate::tail::{Block, Logs, Loss, Notice, Sink, Tailer, component};

pub struct Inputs {
    pub tailer: Tailer<Stream>,
    pub journal: Journal,
    units: Vec<Unit>,
    pub unit_streams: BTreeMap<String, Stream>,
    /// Paths whose trouble has been logged.
    reported: BTreeSet<PathBuf>,
}

/// A log or a journal unit, as it stands now.
pub struct Source<'a> {
    pub name: String,
    pub component: &'a str,
    pub files: usize,
    pub unread_bytes: u64,
    pub last_record: Option<SystemTime>,
}

pub struct Trouble<'a> {
    pub path: &'a Path,
    pub component: &'a str,
    pub error: &'a io::Error,
}

impl Trouble<'_> {
    pub const CAUSES: [&'static str; 3] = ["permission", "corrupt", "io"];

    pub fn cause(&self) -> &'static str {
        Self::CAUSES[match self.error.kind() {
            io::ErrorKind::PermissionDenied => 0,
            io::ErrorKind::InvalidData => 1,
            _ => 2,
        }]
    }
}

fn open_journal(folders: &[PathBuf], units: &[Unit], position: Position) -> Journal {
    Journal::new(folders.to_vec(), units.iter().map(|unit| unit.name.clone()).collect(), position)
}

impl Inputs {
    pub fn new(
        followed: Followed,
        journal_folders: &[PathBuf],
        logs: Logs<Stream>,
        position: Position,
        unit_streams: BTreeMap<String, Stream>,
    ) -> Self {
        let journal = open_journal(journal_folders, &followed.units, position);
        Self {
            tailer: Tailer::new(followed.files, logs),
            journal,
            units: followed.units,
            unit_streams,
            reported: BTreeSet::new(),
        }
    }

    pub fn follow(&mut self, followed: Followed, journal_folders: &[PathBuf]) {
        self.tailer.set_sources(followed.files);
        if followed.units != self.units {
            self.journal = open_journal(journal_folders, &followed.units, self.journal.position());
            self.units = followed.units;
        }
    }

    /// `is_thorough` finds everything written so far; otherwise the rarest changes can take a while.
    pub fn look(&mut self, is_thorough: bool, now: SystemTime, sink: Sink<Stream>) {
        if is_thorough {
            self.tailer.look(now, sink)
        } else {
            self.tailer.glance(now, sink)
        }
        self.journal.look();
        let mut reported = BTreeSet::new();
        for Trouble { path, error, .. } in self.troubles() {
            if reported.insert(path.to_owned()) && !self.reported.contains(path) {
                log::warn!("cannot read {}: {error}", path.display());
            }
        }
        self.reported = reported;
    }

    /// Reads a bounded amount, and says whether there is more.
    pub fn read(&mut self, now: SystemTime, sink: Sink<Stream>) -> bool {
        self.tailer.read(now, sink) | self.read_journal(now, sink)
    }

    fn read_journal(&mut self, now: SystemTime, sink: Sink<Stream>) -> bool {
        let Self { journal, units, unit_streams, .. } = self;
        let mut tell = |index: usize, notice: Notice| {
            let Unit { name, component } = &units[index];
            sink(component, unit_streams.entry(name.clone()).or_default(), notice);
        };
        let has_more = journal.read(&mut |index, bytes| {
            tell(index, Notice::Block(Block { file: 0, starts_file: false, bytes }))
        });
        for index in (0..units.len()).filter(|_| !has_more) {
            let still_for = journal
                .last_entry(index)
                .and_then(|last| now.duration_since(last).ok())
                .unwrap_or_default();
            tell(index, Notice::CaughtUp { still_for, has_ended: false });
        }
        // There is no telling whose entries they were, so the first unit stands for all.
        let losses = journal.take_losses();
        for (loss, times) in [(Loss::Deleted, losses.deleted), (Loss::Corrupt, losses.corrupt)] {
            (0..times).for_each(|_| tell(0, Notice::Lost(loss)));
        }
        has_more
    }

    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        let logs = self.tailer.followed().map(|(path, log)| Source {
            name: path.display().to_string(),
            component: &log.component,
            files: log.files(),
            unread_bytes: log.unread_bytes(),
            last_record: log.last_written(),
        });
        let units = self.units.iter().enumerate().map(|(index, unit)| Source {
            name: format!("journal unit {}", unit.name),
            component: &unit.component,
            // A unit that has never logged is probably not on this node.
            files: usize::from(
                self.journal.files() > 0 && self.journal.last_entry(index).is_some(),
            ),
            unread_bytes: if index == 0 { self.journal.unread_bytes() } else { 0 },
            last_record: self.journal.last_entry(index),
        });
        logs.chain(units)
    }

    pub fn troubles(&self) -> impl Iterator<Item = Trouble<'_>> {
        let files = self.tailer.unreadable().iter().map(|it| Trouble {
            path: &it.path,
            component: &it.component,
            error: &it.error,
        });
        let component = self.units.first().map_or(component::UNKNOWN, |unit| &unit.component);
        files.chain(self.journal.unreadable().map(move |(path, error)| Trouble {
            path,
            component,
            error,
        }))
    }
}
