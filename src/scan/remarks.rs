//! What the reader of a report must know about how the input was read.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use crate::words::{counted, printable_path};

/// Why something that was found in a folder was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Tenant,
    Duplicate,
    Archive,
    NotALog,
}

#[derive(Default)]
pub struct Remarks {
    /// Each makes the exit status non-zero.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
    skipped: BTreeMap<Skip, BTreeSet<String>>,
}

impl Remarks {
    pub fn fail(&mut self, path: &Path, cause: impl Display) {
        self.failures.push(format!("cannot read {}: {cause}", printable_path(path)));
    }

    pub fn skip(&mut self, why: Skip, what: &Path) {
        let names = self.skipped.entry(why).or_default();
        names.insert(printable_path(what));
    }

    /// What was passed over, then the other notes.
    pub fn sentences(&self) -> Vec<String> {
        let skipped = self.skipped.iter().filter_map(|(why, names)| {
            let (noun, detail) = match why {
                Skip::Tenant => {
                    ("pod", "outside the control plane; name a pod's folder to read it")
                }
                Skip::Duplicate => ("file", "already read under another name"),
                Skip::Archive => ("archive", "to unpack first"),
                Skip::NotALog => ("file", "with no log records"),
            };
            let (count, first) = (counted(names.len() as u64, noun), names.first()?);
            let more = if names.len() > 1 { ", …" } else { "" };
            Some(format!("Passed over {count} ({first}{more}) {detail}."))
        });
        skipped.chain(self.notes.iter().cloned()).collect()
    }
}
