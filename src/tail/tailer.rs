//! Decides when to look at what, and reads all logs in turn.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::content::WINDOW;
use super::discover::Sources;
use super::log::Log;
use super::survey::{Survey, folder_of};
use super::{Notice, Sink, Unreadable, apart, folder};

/// By the resolved path of the live file. This is all that needs saving.
pub type Logs<S> = BTreeMap<PathBuf, Log<S>>;

const BLOCK_SIZE: usize = 64 * 1024;
/// Catches what no watched folder gives away, such as a new container in a foreign pod.
const SURVEY_INTERVAL: Duration = Duration::from_secs(20);
/// A folder modified this recently could change again and keep its time.
const TIME_GRANULARITY: Duration = Duration::from_secs(1);
/// A folder that keeps changing is left for the next look.
const SURVEY_ATTEMPTS: usize = 32;

pub struct Tailer<S> {
    sources: Sources,
    logs: Logs<S>,
    /// Each with its modification time at the last survey.
    watched: Vec<(Option<SystemTime>, PathBuf)>,
    /// `None` when a survey is due.
    surveyed: Option<SystemTime>,
    unreadable: Vec<Unreadable>,
    buffer: Vec<u8>,
}

fn modified(folder: &Path) -> Option<SystemTime> {
    fs::metadata(folder).and_then(|metadata| metadata.modified()).ok()
}

impl<S: Default> Tailer<S> {
    pub fn new(sources: Sources, logs: Logs<S>) -> Self {
        let buffer = vec![0; WINDOW + BLOCK_SIZE];
        Self { sources, logs, watched: Vec::new(), surveyed: None, unreadable: Vec::new(), buffer }
    }

    pub fn set_sources(&mut self, sources: Sources) {
        (self.sources, self.surveyed) = (sources, None);
    }

    pub fn logs(&self) -> &Logs<S> {
        &self.logs
    }

    pub fn followed(&self) -> impl Iterator<Item = (&PathBuf, &Log<S>)> {
        self.logs.iter().filter(|(_, log)| log.retired.is_none())
    }

    pub fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }

    /// The cheap look of every poll: surveys only if a watched folder has changed.
    pub fn glance(&mut self, now: SystemTime, sink: Sink<S>) {
        let is_recent =
            self.surveyed.is_some_and(|surveyed| apart(now, surveyed) < SURVEY_INTERVAL);
        if is_recent && self.watched.iter().all(|(time, folder)| modified(folder) == *time) {
            self.logs.values_mut().for_each(Log::look);
        } else {
            self.look(now, sink);
        }
    }

    /// Finds all that has been written so far. `read` goes that far and no further, so a flood
    /// cannot keep it from finishing.
    pub fn look(&mut self, now: SystemTime, sink: Sink<S>) {
        let mut survey = Survey::run(&self.sources, &mut self.logs, now, sink);
        for _ in 1..SURVEY_ATTEMPTS {
            if !survey.is_incomplete {
                break;
            }
            survey = Survey::run(&self.sources, &mut self.logs, now, sink);
        }
        self.logs.values_mut().for_each(Log::look);
        self.unreadable = survey.unreadable;
        self.watched =
            survey.folders.into_iter().map(|folder| (modified(&folder), folder)).collect();
        let is_unsure = self
            .watched
            .iter()
            .flat_map(|(time, _)| *time)
            .any(|time| apart(now, time) < TIME_GRANULARITY);
        self.surveyed = (!survey.is_incomplete && !is_unsure).then_some(now);
    }

    /// Gives each log one turn, and says whether any has more.
    pub fn read(&mut self, now: SystemTime, sink: Sink<S>) -> bool {
        let (mut has_more, mut has_changed) = (false, false);
        self.logs.retain(|live, log| {
            if !log.is_surveyed {
                return true;
            }
            match log.read(folder_of(live), &mut self.buffer, now, sink) {
                Ok(more) => has_more |= more,
                Err(error) if folder::is_changed(&error) => has_changed = true,
                Err(error) => {
                    log.is_surveyed = false;
                    self.unreadable.push(Unreadable {
                        path: live.clone(),
                        component: log.component.clone(),
                        error,
                    });
                }
            }
            if log.cursors.is_empty() {
                sink(&log.component, &mut log.stream, Notice::Ended);
            }
            !log.cursors.is_empty()
        });
        if has_changed {
            self.look(now, sink);
        }
        has_more || has_changed
    }
}
