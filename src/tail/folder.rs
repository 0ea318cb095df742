//! Lists a folder as it was at one moment.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::rotation::Name;

/// Inode numbers are reused and device numbers can change at boot, so birth time is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Inode {
    Born { number: u64, nanos: u64 },
    OnDevice { number: u64, device: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub inode: Inode,
    pub size: u64,
    pub modified: SystemTime,
}

impl From<&Metadata> for Stat {
    fn from(metadata: &Metadata) -> Self {
        let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let inode = match born.filter(|born| !born.is_zero()) {
            Some(born) => Inode::Born { number: metadata.ino(), nanos: born.as_nanos() as u64 },
            None => Inode::OnDevice { number: metadata.ino(), device: metadata.dev() },
        };
        Self {
            inode,
            size: metadata.len(),
            modified: metadata.modified().unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub stat: Stat,
}

/// The error for "the folder changed under us; look again".
pub fn changed() -> io::Error {
    io::ErrorKind::Interrupted.into()
}

pub fn is_changed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Interrupted
}

pub fn changed_if_missing(error: io::Error) -> io::Error {
    if error.kind() == io::ErrorKind::NotFound { changed() } else { error }
}

/// The files of each wanted log, by the name of its live file, oldest first.
///
/// A listing can miss a file that is being renamed, so it is taken twice.
pub fn snapshot(
    folder: &Path,
    is_wanted: impl Fn(&str) -> bool,
) -> io::Result<BTreeMap<String, Vec<Entry>>> {
    let names = list(folder, &is_wanted)?;
    let mut logs = BTreeMap::<String, Vec<Entry>>::new();
    for name in names.keys() {
        let parsed = Name::parse(name);
        // Until the plain file is gone, its archive may be half-written.
        let has_plain_twin = name
            .strip_suffix(".gz")
            .is_some_and(|plain| plain != parsed.live && names.contains_key(plain));
        if !has_plain_twin {
            let metadata = fs::symlink_metadata(folder.join(name)).map_err(changed_if_missing)?;
            logs.entry(parsed.live)
                .or_default()
                .push(Entry { name: name.clone(), stat: Stat::from(&metadata) });
        }
    }
    if list(folder, &is_wanted).map_err(changed_if_missing)? != names {
        return Err(changed());
    }
    for entries in logs.values_mut() {
        entries.sort_by(|one, other| Name::parse(&one.name).age.cmp(&Name::parse(&other.name).age));
    }
    Ok(logs)
}

fn list(folder: &Path, is_wanted: &impl Fn(&str) -> bool) -> io::Result<BTreeMap<String, u64>> {
    let mut names = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if let Ok(name) = entry.file_name().into_string()
            && is_wanted(&Name::parse(&name).live)
            && entry.file_type().map_err(changed_if_missing)?.is_file()
        {
            names.insert(name, entry.ino());
        }
    }
    Ok(names)
}
