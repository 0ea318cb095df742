//! Follows systemd units in journal files.
//!
//! Each file indexes its entries by field, so only the followed units' entries
//! are visited. They come out as a container runtime's lines. Entries are missed
//! only if their file is damaged or vacuumed before it is read, or if journald
//! drops them; see [`Losses`].

mod entry;
mod file;
mod format;
mod hash;
mod lines;
mod listing;
mod objects;
mod payload;
mod position;
mod shelf;
mod track;

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use file::Cursor;
use lines::Lines;
pub use position::Position;
use shelf::Shelf;
use track::{Scratch, Track};

/// The work of one [`Journal::read`], in bytes.
const STEP: usize = 256 << 10;
/// Marks journald's "Suppressed N messages from UNIT".
const RATE_LIMIT_NOTICE: &str = "MESSAGE_ID=a596d6fe7bfa4994828e72309e95d61e";
/// The kinds of unit that have processes, and so can log.
const UNIT_TYPES: [&str; 5] = [".service", ".scope", ".socket", ".mount", ".swap"];

/// Times that entries are known to have been missed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Losses {
    /// A file was deleted unread, or journald's rate limit dropped a unit's lines.
    pub deleted: u64,
    /// Entries were damaged or too large.
    pub corrupt: u64,
}

struct Unit {
    name: String,
    /// Its first place in the caller's list.
    index: usize,
    lines: Track,
    notices: Track,
}

/// Reads the entries of some units from the journal files in some folders.
pub struct Journal {
    shelf: Shelf,
    /// The caller's list, which may name a unit twice.
    names: Vec<String>,
    units: Vec<Unit>,
    /// All of the position but the followed units.
    rest: Position,
    /// Whose turn it is, so that a flooding unit cannot starve the others.
    turn: usize,
    /// Files have changed or entries been read since the last reckoning.
    eventful: bool,
    losses: Losses,
    scratch: Scratch,
    lines: Lines,
}

impl Journal {
    /// Journal files lie in `folders` or one level down; a folder may be missing.
    /// A unit without a type is a service. Nothing is opened before the first look.
    pub fn new(folders: Vec<PathBuf>, units: Vec<String>, mut position: Position) -> Self {
        let names: Vec<String> = units.into_iter().map(full_name).collect();
        let mut units: Vec<Unit> = Vec::new();
        for (index, name) in names.iter().enumerate() {
            if names[..index].contains(name) {
                continue;
            }
            let saved = position.units.remove(name).unwrap_or_default();
            let track = |nth, field: String, progress| Track {
                slot: units.len() * 2 + nth,
                field: field.into_bytes(),
                progress,
            };
            units.push(Unit {
                name: name.clone(),
                index,
                lines: track(0, format!("_SYSTEMD_UNIT={name}"), saved.lines),
                notices: track(1, RATE_LIMIT_NOTICE.to_owned(), saved.notices),
            });
        }
        position.forget_stalest_units();
        Self {
            shelf: Shelf::new(folders),
            names,
            units,
            rest: position,
            turn: 0,
            eventful: false,
            losses: Losses::default(),
            scratch: Scratch::default(),
            lines: Lines::default(),
        }
    }

    /// Notices new files and entries, and fixes how far [`Self::read`] will go.
    pub fn look(&mut self) {
        if self.units.is_empty() {
            return;
        }
        self.eventful |= self.shelf.refresh();
        let tracks = || self.units.iter().flat_map(|u| [&u.lines, &u.notices]);
        for file in &mut self.shelf.files {
            if file.cursors.is_empty() {
                let resume = |track: &Track| Cursor {
                    read: track.progress.read_from(file.header.id()),
                    ..Cursor::default()
                };
                file.cursors = tracks().map(resume).collect();
            }
            let fields = tracks().map(|track| track.field.as_slice());
            file.look(fields, &mut self.scratch.buffers);
        }
        self.reckon_if_caught_up();
    }

    /// Does a bounded amount of work, giving `sink` a unit's index and blocks of
    /// whole CRI lines. Returns whether more remains, up to the last look.
    pub fn read(&mut self, sink: &mut dyn FnMut(usize, &[u8])) -> bool {
        let Some(due) = self.next_due() else {
            return false;
        };
        (self.turn, self.eventful) = (due + 1, true);
        let Self { shelf, scratch, losses, lines, .. } = self;
        let unit = &mut self.units[due];

        let sink = &mut |block: &[u8]| sink(unit.index, block);
        unit.lines.read(shelf, scratch, STEP, losses, &mut |time, message| {
            lines.push(time, message, sink)
        });
        lines.flush(sink);

        let mut suppressions = 0;
        unit.notices.read(shelf, scratch, STEP, losses, &mut |_, notice| {
            let subject = notice.text.rsplit(|&byte| byte == b' ').next();
            let ours = notice.from_journald && subject == Some(unit.name.as_bytes());
            suppressions += u64::from(ours);
            notice.text.len()
        });
        losses.deleted += suppressions;

        !self.reckon_if_caught_up()
    }

    fn next_due(&self) -> Option<usize> {
        let count = self.units.len();
        (0..count).map(|n| (self.turn + n) % count).find(|&at| {
            let unit = &self.units[at];
            unit.lines.is_due(&self.shelf) || unit.notices.is_due(&self.shelf)
        })
    }

    /// Accounts for files that have gone. Other units' entries alone never
    /// change the position, and so never cause the state to be written.
    fn reckon_if_caught_up(&mut self) -> bool {
        let caught_up = self.next_due().is_none();
        if !caught_up || !self.shelf.certain {
            return caught_up;
        }
        let conclusive = std::mem::take(&mut self.eventful) && !self.shelf.is_partly_closed();
        if conclusive {
            let holes = self.shelf.holes(&mut self.rest.series);
            if self.shelf.unopened().next().is_some() {
                self.losses.corrupt += holes;
            } else {
                self.losses.deleted += holes;
            }
        }
        let vacuumed = self.shelf.tidy();
        if conclusive || !vacuumed.is_empty() {
            let present: Vec<_> = self.shelf.files.iter().map(|f| f.header.id()).collect();
            for unit in &mut self.units {
                unit.lines.progress.forget_files(&vacuumed, &present);
                unit.notices.progress.forget_files(&vacuumed, &present);
            }
        }
        true
    }

    /// Covers exactly what the sink has been given.
    pub fn position(&self) -> Position {
        let mut position = self.rest.clone();
        for unit in &self.units {
            let saved = position::Unit {
                lines: unit.lines.progress.clone(),
                notices: unit.notices.progress.clone(),
            };
            if saved != position::Unit::default() {
                position.units.insert(unit.name.clone(), saved);
            }
        }
        position
    }

    /// The losses since the last call.
    pub fn take_losses(&mut self) -> Losses {
        std::mem::take(&mut self.losses)
    }

    /// The files and folders that cannot be read now. Damage has the kind `InvalidData`.
    pub fn unreadable(&self) -> impl Iterator<Item = (&Path, &io::Error)> {
        let files = self.shelf.files.iter();
        let failing = files.filter_map(|file| Some((file.path.as_path(), file.problem.as_ref()?)));
        self.shelf.unopened().chain(failing)
    }

    /// The number of journal files that were found, whichever units they hold.
    pub fn files(&self) -> usize {
        self.shelf.files.len()
    }

    /// An estimate, from the number of unread entries and the average size of one.
    pub fn unread_bytes(&self) -> u64 {
        let unread = self.shelf.files.iter().map(|file| file.unread_bytes());
        unread.fold(0, u64::saturating_add)
    }

    /// When the last entry read from a unit was written, also before a restart.
    pub fn last_entry(&self, unit: usize) -> Option<SystemTime> {
        let name = self.names.get(unit)?;
        let unit = self.units.iter().find(|unit| unit.name == *name)?;
        let micros = unit.lines.progress.last_entry_micros?;
        SystemTime::UNIX_EPOCH.checked_add(Duration::from_micros(micros))
    }
}

fn full_name(unit: String) -> String {
    if UNIT_TYPES.iter().any(|suffix| unit.ends_with(suffix)) { unit } else { unit + ".service" }
}
