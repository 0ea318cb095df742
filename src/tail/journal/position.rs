//! How far each unit has been read. This is part of the saved state's format.
//!
//! Progress is a count of entries per file, and a file is known by the random
//! identifier in its header. That holds through renames, reboots, clock steps and
//! sequence numbers that are used twice, as they are after a flush or a power cut.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::format::{Id, Stamp};

/// Files that are not there now may be on a disk that is not mounted yet.
const MAX_ABSENT_FILES: usize = 128;
const MAX_UNFOLLOWED_UNITS: usize = 16;
const MAX_BOOTS_PER_FOLDER: usize = 2;
const MAX_FRONTS: usize = 8;

/// Where to resume. The default reads all history.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    /// By full name, including units that are no longer followed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) units: BTreeMap<String, Unit>,
    /// For each series of sequence numbers, the highest that is accounted for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) series: BTreeMap<Hex, u64>,
}

impl Position {
    /// Bounds the units that are remembered in case they come back.
    pub(super) fn forget_stalest_units(&mut self) {
        let mut units: Vec<_> = std::mem::take(&mut self.units).into_iter().collect();
        units.sort_by_key(|(_, unit)| std::cmp::Reverse(unit.lines.last_entry_micros));
        self.units = units.into_iter().take(MAX_UNFOLLOWED_UNITS).collect();
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Unit {
    /// Through the unit's own entries.
    #[serde(skip_serializing_if = "Progress::is_empty")]
    pub lines: Progress,
    /// Through journald's notices of rate limiting.
    #[serde(skip_serializing_if = "Progress::is_empty")]
    pub notices: Progress,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    /// How many matching entries have been read from each file, oldest file first.
    files: Vec<(Hex, u64)>,
    /// Oldest first.
    fronts: Vec<Front>,
    pub last_entry_micros: Option<u64>,
}

/// The latest entry of one boot that was met in one folder's system journal.
///
/// A flush copies entries from /run to /var, where nothing but their time says
/// that they are the same. An entry is a copy if another folder's front has reached it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Front {
    folder: String,
    boot: Hex,
    monotonic_micros: u64,
    /// Counts the entries of that same time: journald stamps a whole batch alike.
    rank: u64,
}

impl Progress {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn read_from(&self, file: Id) -> u64 {
        let mark = self.files.iter().find(|(id, _)| id.0 == file);
        mark.map_or(0, |&(_, count)| count)
    }

    pub fn set_read_from(&mut self, file: Id, count: u64) {
        match self.files.iter_mut().find(|(id, _)| id.0 == file) {
            Some(mark) => mark.1 = count,
            None if count > 0 => self.files.push((Hex(file), count)),
            None => {}
        }
    }

    /// Drops the files that are known to be deleted, and the oldest of too many absent ones.
    pub fn forget_files(&mut self, deleted: &[Id], present: &[Id]) {
        self.files.retain(|(id, _)| !deleted.contains(&id.0));
        let absent = |(id, _): &(Hex, u64)| !present.contains(&id.0);
        while self.files.iter().filter(|mark| absent(mark)).count() > MAX_ABSENT_FILES {
            let oldest = self.files.iter().position(absent);
            self.files.remove(oldest.expect("just counted"));
        }
    }

    /// Where an entry stands among the entries of its boot in `folder`.
    fn place(&self, folder: &str, stamp: &Stamp) -> (u64, u64) {
        let earlier = self.fronts.iter().rev().find(|front| {
            front.boot.0 == stamp.boot
                && front.monotonic_micros == stamp.monotonic
                && front.folder == folder
        });
        let rank = earlier.map_or(0, |front| front.rank).saturating_add(1);
        (stamp.monotonic, rank)
    }

    /// Whether the next entry of `folder` has been met in another folder.
    pub fn is_copy(&self, folder: &str, stamp: &Stamp) -> bool {
        self.fronts.iter().any(|front| {
            front.boot.0 == stamp.boot
                && front.monotonic_micros >= stamp.monotonic
                && front.folder != folder
                && front.place() >= self.place(folder, stamp)
        })
    }

    /// Moves the front of `folder` past its next entry.
    pub fn pass(&mut self, folder: &str, stamp: &Stamp) {
        let place = self.place(folder, stamp);
        let own = |front: &&mut Front| front.boot.0 == stamp.boot && front.folder == folder;
        if let Some(front) = self.fronts.iter_mut().rev().find(own) {
            (front.monotonic_micros, front.rank) = place.max(front.place());
            return;
        }
        let of_folder = |at: &usize| self.fronts[*at].folder == folder;
        let boots: Vec<usize> = (0..self.fronts.len()).filter(of_folder).collect();
        if boots.len() >= MAX_BOOTS_PER_FOLDER {
            self.fronts.remove(boots[0]);
        } else if self.fronts.len() >= MAX_FRONTS {
            self.fronts.remove(0);
        }
        self.fronts.push(Front {
            folder: folder.to_owned(),
            boot: Hex(stamp.boot),
            monotonic_micros: place.0,
            rank: place.1,
        });
    }
}

impl Front {
    fn place(&self) -> (u64, u64) {
        (self.monotonic_micros, self.rank)
    }
}

/// An identifier, written as `journalctl --header` begins it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Hex(pub Id);

impl From<Hex> for String {
    fn from(id: Hex) -> Self {
        format!("{:016x}", id.0)
    }
}

impl TryFrom<String> for Hex {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Id::from_str_radix(&text, 16).map(Self)
    }
}
