//! The files in the state folder.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::de::DeserializeOwned;

use super::format::{self, Encoded, FORMAT, Refusal};

const LATEST: &str = "state.json";
const LAST_SYNCED: &str = "state.synced.json";
const UNFINISHED: &str = "state.tmp";
const SHARED_FOLDER: u32 = 0o770;

pub struct Folder {
    path: PathBuf,
    /// Holds the lock. `None` while the disk is too full to create the folder.
    handle: Option<File>,
}

/// Lets an exporter that is not root, but is in the folder's group, write there.
pub fn share_with_group(path: &Path) -> Result<()> {
    let shared = fs::create_dir_all(path)
        .and_then(|()| fs::set_permissions(path, Permissions::from_mode(SHARED_FOLDER)));
    shared.with_context(|| format!("cannot prepare {}", path.display()))
}

fn create_and_lock(path: &Path) -> io::Result<File> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let handle = File::open(path)?;
    handle.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => io::Error::other("another kubelog-exporter is using it"),
        TryLockError::Error(error) => error,
    })?;
    Ok(handle)
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self> {
        let handle = match create_and_lock(path) {
            Err(error) if error.kind() == io::ErrorKind::StorageFull => None,
            other => Some(other.with_context(|| {
                format!("cannot use {} for the state (see --path.state)", path.display())
            })?),
        };
        Ok(Self { path: path.to_owned(), handle })
    }

    pub fn write(&mut self, encoded: &Encoded, sync: bool) -> io::Result<()> {
        let handle = match self.handle.take() {
            Some(handle) => handle,
            None => create_and_lock(&self.path)?,
        };
        let handle = self.handle.insert(handle);
        let [latest, last_synced, unfinished] =
            [LATEST, LAST_SYNCED, UNFINISHED].map(|name| self.path.join(name));
        // After a crash it may be a second name of the latest state, which must not be written over.
        fs::remove_file(&unfinished).ok();
        // It holds a little log text, and the logs are not everyone's to read.
        let mut file =
            OpenOptions::new().write(true).create_new(true).mode(0o600).open(&unfinished)?;
        // The next exporter may be another user of the group, and no capability lets it read this.
        if handle.metadata()?.permissions().mode() & 0o777 == SHARED_FOLDER {
            file.set_permissions(Permissions::from_mode(0o660))?;
        }
        file.write_all(encoded.header().as_bytes())?;
        file.write_all(&encoded.body)?;
        if sync {
            file.sync_data()?;
        }
        // ext4 starts writing a file out when it replaces another, but not when they swap names.
        // The first save has nothing to swap with, and some file systems cannot.
        renameat_with(CWD, &unfinished, CWD, &latest, RenameFlags::EXCHANGE)
            .or_else(|_| fs::rename(&unfinished, &latest))?;
        if sync {
            fs::remove_file(&unfinished).ok();
            fs::hard_link(&latest, &unfinished)?;
            fs::rename(&unfinished, last_synced)?;
            handle.sync_all()?;
        }
        Ok(())
    }

    /// Freeing the previous state can wait for the disk, so no scrape waits for this.
    pub fn remove_previous(&self) {
        fs::remove_file(self.path.join(UNFINISHED)).ok();
    }
}

/// The latest state that is whole. Damaged ones are set aside.
pub fn read<T: DeserializeOwned>(folder: &Path) -> Result<Option<T>> {
    for path in [LATEST, LAST_SYNCED].map(|name| folder.join(name)) {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        match format::decode(&bytes) {
            Ok(state) => return Ok(Some(state)),
            Err(Refusal::Newer(format)) => bail!(
                "{} has format {format}, from a newer kubelog-exporter; this one reads up to {FORMAT}. Upgrade, or use another --path.state",
                path.display()
            ),
            Err(Refusal::Damaged(cause)) => {
                let aside = path.with_extension("json.damaged");
                let fate = fs::rename(&path, &aside).map_or_else(
                    |error| format!("cannot be moved ({error})"),
                    |()| format!("is set aside as {}", aside.display()),
                );
                log::warn!(
                    "{} is damaged ({cause}) and {fate}; the logs are read again from the last good state, or from their start",
                    path.display()
                );
            }
        }
    }
    Ok(None)
}
