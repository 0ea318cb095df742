//! Reads the entries that have one field, from all files, in the order they were written.

use std::io;

use super::Losses;
use super::entry::{EntryReader, Message};
use super::file::{Cursor, JournalFile};
use super::format::{Stamp, is_damage};
use super::listing;
use super::objects::{Buffers, Objects};
use super::position::Progress;
use super::shelf::Shelf;

const BATCH: u64 = 512;
/// Charged for each entry and each turn, so that no step is endless.
const LEAST_WORK: usize = 64;

/// Takes a message with its time, and returns the work that it made, in bytes.
pub type Consumer<'a> = dyn FnMut(u64, &Message) -> usize + 'a;

/// Memory that all tracks share.
#[derive(Default)]
pub struct Scratch {
    pub buffers: Buffers,
    entries: EntryReader,
    batch: Vec<u64>,
}

pub struct Track {
    /// Which of each file's cursors is this track's.
    pub slot: usize,
    /// `FIELD=value`.
    pub field: Vec<u8>,
    pub progress: Progress,
}

/// What one turn in one file may do.
struct Turn<'a> {
    /// Stop at the first entry later than this: another file has the next one.
    until: Option<Stamp>,
    /// In bytes of work. With none, the turn only finds the time of the next entry.
    budget: usize,
    /// The top folder, if the file can hold entries that are also in another.
    flush_folder: Option<&'a str>,
    work: usize,
    damage: Option<io::Error>,
}

impl Track {
    pub fn is_due(&self, shelf: &Shelf) -> bool {
        let mut files = shelf.files.iter();
        files.any(|file| file.cursors[self.slot].is_due())
    }

    /// Reads until about `budget` bytes of work are done or nothing is due.
    pub fn read(
        &mut self,
        shelf: &mut Shelf,
        scratch: &mut Scratch,
        mut budget: usize,
        losses: &mut Losses,
        consume: &mut Consumer,
    ) {
        while budget > 0 {
            let Some((index, until)) = self.choose(&shelf.files) else {
                return;
            };
            let file = &mut shelf.files[index];
            let folder = shelf.folders[file.folder].to_string_lossy();
            let mut cursor = file.cursors[self.slot];
            let mut turn = Turn {
                until,
                budget: if cursor.next.is_some() { budget } else { 0 },
                flush_folder: listing::is_system(&file.path).then_some(&folder),
                work: LEAST_WORK,
                damage: None,
            };
            let result = file.descriptor().and_then(|handle| {
                let Scratch { buffers, entries, batch } = scratch;
                let mut objects = Objects::new(&handle, file.header, buffers);
                let result =
                    objects.slice(cursor.entries, cursor.read, BATCH, batch).and_then(|()| {
                        let mut source = (&mut objects, entries, file.horizon);
                        self.take_turn(&mut source, batch, &mut cursor, &mut turn, consume)
                    });
                turn.work += objects.work();
                result
            });
            budget = budget.saturating_sub(turn.work);
            conclude(file, &mut cursor, result, turn.damage, losses);
            file.cursors[self.slot] = cursor;
            self.progress.set_read_from(file.header.id(), cursor.read);
        }
    }

    /// The file with the earliest unread entry, and the time of the earliest in
    /// any other. A file whose next entry has not been looked at goes first.
    fn choose(&self, files: &[JournalFile]) -> Option<(usize, Option<Stamp>)> {
        let cursors = files.iter().map(|file| &file.cursors[self.slot]);
        let due = cursors.enumerate().filter(|(_, cursor)| cursor.is_due());
        if let Some((index, _)) = due.clone().find(|(_, cursor)| cursor.next.is_none()) {
            return Some((index, None));
        }
        // A batch with one time can span a rotation.
        let is_after = |(a, at): &(usize, Stamp), (b, bt): &(usize, Stamp)| {
            let (a, b) = (&files[*a].header, &files[*b].header);
            let tied = !bt.is_after(at) && a.series == b.series;
            at.is_after(bt) || tied && a.first_seqnum > b.first_seqnum
        };
        let earlier = |a, b| if is_after(&a, &b) { b } else { a };
        let heads = due.filter_map(|(index, cursor)| Some((index, cursor.next?)));
        let (first, _) = heads.clone().reduce(earlier)?;
        let second = heads.filter(|(index, _)| *index != first).reduce(earlier);
        Some((first, second.map(|(_, stamp)| stamp)))
    }

    fn take_turn(
        &mut self,
        (objects, entries, horizon): &mut (&mut Objects, &mut EntryReader, u64),
        batch: &[u64],
        cursor: &mut Cursor,
        turn: &mut Turn,
        consume: &mut Consumer,
    ) -> io::Result<()> {
        for (at, &offset) in batch.iter().enumerate() {
            let upcoming = if turn.budget == 0 { at + 1 } else { batch.len() };
            objects.read_ahead(&batch[at..upcoming])?;
            if let Some(stamp) = turn.tolerate(entries.open(objects, offset))? {
                if offset > *horizon {
                    // The next look restores the length, if the entry is completed.
                    cursor.entries.len = cursor.read;
                    break;
                }
                let overtaken = turn.until.is_some_and(|until| stamp.is_after(&until));
                let spent = turn.work + objects.work() >= turn.budget;
                if turn.budget == 0 || at > 0 && (overtaken || spent) {
                    cursor.next = Some(stamp);
                    break;
                }
                let is_copy = |folder| self.progress.is_copy(folder, &stamp);
                if !turn.flush_folder.is_some_and(is_copy) {
                    if let Some(message) = turn.tolerate(entries.message(objects))?.flatten() {
                        turn.work += consume(stamp.realtime, message);
                    }
                    self.progress.last_entry_micros = Some(stamp.realtime);
                }
                if let Some(folder) = turn.flush_folder {
                    self.progress.pass(folder, &stamp);
                }
            }
            turn.work += LEAST_WORK;
            (cursor.read, cursor.next) = (cursor.read + 1, None);
        }
        Ok(())
    }
}

impl Turn<'_> {
    /// Damage to one entry costs that entry only.
    fn tolerate<T>(&mut self, result: io::Result<T>) -> io::Result<Option<T>> {
        match result {
            Err(error) if is_damage(&error) => {
                self.damage = Some(error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

/// Gives up on what can never be read, and leaves the rest for another look.
fn conclude(
    file: &mut JournalFile,
    cursor: &mut Cursor,
    result: io::Result<()>,
    mut damage: Option<io::Error>,
    losses: &mut Losses,
) {
    if (result.is_err() || damage.is_some()) && file.is_gone() {
        cursor.read = cursor.entries.len;
        losses.deleted += 1;
        return;
    }
    match result {
        Ok(()) => {
            file.problem.take_if(|error| !is_damage(error));
        }
        Err(error) if is_damage(&error) => {
            (cursor.read, cursor.next) = (cursor.entries.len, None);
            damage = Some(error);
        }
        Err(error) => {
            cursor.waiting = true;
            file.problem = Some(error);
        }
    }
    if let Some(error) = damage {
        losses.corrupt += 1;
        if !std::mem::replace(&mut file.damaged, true) {
            log::warn!("skipping entries of {}: {error}", file.path.display());
        }
    }
}
