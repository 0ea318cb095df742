//! Brings every log up to date with what is on disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::content::Content;
use super::cursor::Cursor;
use super::discover::{Found, Sources};
use super::folder::{self, Entry, Inode};
use super::log::Log;
use super::tailer::Logs;
use super::{Loss, Notice, Sink, Unreadable};

/// Logs that are out of reach keep their positions, in case they come back. This many at most.
const RETIRED_LOGS: usize = 128;
/// Past this many, files of long-dead containers wait for their turn unopened.
const HISTORY_KEPT_OPEN: usize = 128;

pub struct Survey {
    /// Folders whose change calls for another survey.
    pub folders: BTreeSet<PathBuf>,
    pub unreadable: Vec<Unreadable>,
    /// Some folder changed while it was looked at.
    pub is_incomplete: bool,
}

type Listings = BTreeMap<PathBuf, Vec<Entry>>;

pub fn folder_of(live: &Path) -> &Path {
    live.parent().unwrap_or(live)
}

impl Survey {
    pub fn run<S: Default>(
        sources: &Sources,
        logs: &mut Logs<S>,
        now: SystemTime,
        sink: Sink<S>,
    ) -> Self {
        let discovery = sources.discover();
        let folders = discovery.folders.into_iter().collect();
        let mut survey = Self { folders, unreadable: discovery.unreadable, is_incomplete: false };
        // Of two paths to one file, the first one found names the component.
        discovery.found.into_iter().rev().for_each(|found| admit(logs, found));
        let mut listings = survey.list(sources, logs, now, sink);
        share_out(logs, &mut listings);
        let mut history_open = 0;
        for (live, entries) in &listings {
            let Some(log) = logs.get_mut(live) else {
                continue;
            };
            match log.reconcile(folder_of(live), entries, sink) {
                Ok(unreadable) => {
                    survey.unreadable.extend(unreadable);
                    (log.is_surveyed, log.retired) = (true, None);
                }
                Err(_) => survey.is_incomplete = true,
            }
            if log.is_history() {
                let open = log
                    .cursors
                    .iter_mut()
                    .filter(|cursor| cursor.is_listed && cursor.content.is_some());
                for cursor in open {
                    history_open += 1;
                    cursor.content.take_if(|_| history_open > HISTORY_KEPT_OPEN);
                }
            }
        }
        forget_longest_retired(logs);
        survey
    }

    fn list<S>(
        &mut self,
        sources: &Sources,
        logs: &mut Logs<S>,
        now: SystemTime,
        sink: Sink<S>,
    ) -> Listings {
        let mut by_folder = BTreeMap::<&Path, BTreeMap<&str, (&PathBuf, &mut Log<S>)>>::new();
        for (live, log) in logs.iter_mut() {
            log.is_surveyed = false;
            match live
                .file_name()
                .and_then(|name| name.to_str())
                .filter(|_| sources.includes(&log.found_as))
            {
                Some(name) => {
                    _ = by_folder.entry(folder_of(live)).or_default().insert(name, (live, log))
                }
                None => retire(log, now),
            }
        }
        let mut listings = Listings::new();
        for (folder, logs) in by_folder {
            match folder::snapshot(folder, |name| logs.contains_key(name)) {
                Ok(mut files) => {
                    self.folders.insert(folder.to_owned());
                    listings.extend(logs.iter().map(|(name, (live, _))| {
                        ((*live).clone(), files.remove(*name).unwrap_or_default())
                    }));
                }
                Err(error) if folder::is_changed(&error) => self.is_incomplete = true,
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    for (live, log) in logs.into_values() {
                        if log.is_deleted_with_folder(now, sink) {
                            listings.insert(live.clone(), Vec::new());
                        }
                    }
                }
                Err(error) => {
                    let component = logs
                        .into_values()
                        .map(|(_, log)| log.component.clone())
                        .next()
                        .unwrap_or_default();
                    self.unreadable.push(Unreadable { path: folder.to_owned(), component, error });
                }
            }
        }
        listings
    }
}

fn admit<S: Default>(logs: &mut Logs<S>, found: Found) {
    let log = logs.entry(found.live).or_default();
    log.is_settled &= log.restarts_since == found.restarts_since;
    (log.found_as, log.component, log.restarts_since) =
        (found.found_as, found.component, found.restarts_since);
}

fn retire<S>(log: &mut Log<S>, now: SystemTime) {
    log.retired.get_or_insert(now);
    for cursor in &mut log.cursors {
        (cursor.content, cursor.is_listed) = (None, false);
    }
}

fn forget_longest_retired<S>(logs: &mut Logs<S>) {
    let mut retired: Vec<_> =
        logs.iter().filter_map(|(live, log)| Some((log.retired?, live.clone()))).collect();
    retired.sort();
    for (_, live) in retired.iter().rev().skip(RETIRED_LOGS) {
        logs.remove(live);
    }
}

/// Leaves each file to one log, though it be hard-linked into two or moved from one to another.
fn share_out<S>(logs: &mut Logs<S>, listings: &mut Listings) {
    let mut owners = HashMap::<Inode, (PathBuf, Entry)>::new();
    for only_known in [true, false] {
        for (live, entries) in listings.iter() {
            let is_known = |entry: &Entry| {
                logs[live].cursors.iter().any(|cursor| cursor.stat.inode == entry.stat.inode)
            };
            for entry in entries.iter().rev().filter(|entry| !only_known || is_known(entry)) {
                owners.entry(entry.stat.inode).or_insert_with(|| (live.clone(), entry.clone()));
            }
        }
    }
    for (live, entries) in listings.iter_mut() {
        entries.retain(|entry| {
            owners
                .get(&entry.stat.inode)
                .is_some_and(|(log, kept)| log == live && kept.name == entry.name)
        });
    }
    let mut moved = Vec::new();
    for (live, log) in logs.iter_mut() {
        let has_moved = |cursor: &mut Cursor| {
            let owner = owners
                .get(&cursor.stat.inode)
                .filter(|(owner, _)| owner != live && !cursor.was_truncated);
            owner.is_some_and(|(owner, entry)| {
                Content::open(folder_of(owner), entry).is_ok_and(|mut it| it.holds(&cursor.mark))
            })
        };
        let cursors: Vec<_> = log.cursors.extract_if(.., has_moved).collect();
        if !cursors.is_empty() {
            moved.push((live.clone(), cursors));
        }
    }
    for (from, cursors) in moved {
        let Some((to, _)) = owners.get(&cursors[0].stat.inode) else {
            continue;
        };
        // A whole log that moved takes its unfinished lines along.
        if logs[&from].cursors.is_empty()
            && logs[to].next_id == 0
            && let Some(old) = logs.remove(&from)
        {
            logs.entry(to.clone())
                .and_modify(|log| (log.stream, log.next_id) = (old.stream, old.next_id));
        }
        for cursor in cursors {
            logs.entry(owners[&cursor.stat.inode].0.clone()).and_modify(|log| log.adopt(cursor));
        }
    }
}

impl<S> Log<S> {
    fn adopt(&mut self, mut cursor: Cursor) {
        if self.cursors.iter().any(|own| own.id == cursor.id) {
            cursor.id = self.next_id;
        }
        self.next_id = self.next_id.max(cursor.id + 1);
        self.cursors.push(cursor);
    }

    /// A missing folder may also have been moved, or not be mounted yet. Unless a descriptor
    /// shows that it was deleted, the log is read to its end and retired.
    fn is_deleted_with_folder(&mut self, now: SystemTime, sink: Sink<S>) -> bool {
        self.look();
        if self.cursors.iter().all(|cursor| cursor.mark.offset == 0)
            || self.cursors.iter().any(|cursor| cursor.is_deleted)
        {
            return true;
        }
        self.cursors.iter_mut().for_each(|cursor| cursor.is_listed = false);
        let held = || self.cursors.iter().filter(|cursor| cursor.content.is_some());
        self.is_surveyed = held().any(|cursor| cursor.is_behind);
        let was_unwatched = held().next().is_none() && self.retired.is_none();
        if was_unwatched && (self.restarts_since == 0 || self.unread_bytes() > 0) {
            sink(&self.component, &mut self.stream, Notice::Lost(Loss::Deleted));
        }
        if !self.is_surveyed {
            retire(self, now);
        }
        false
    }
}
