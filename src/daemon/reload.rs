//! Loads the configuration again on SIGHUP, or when its file has changed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::config::{Config, Followed, SourceFlags};
use crate::matcher::Ruleset;
use crate::pipeline::Limits;

pub struct Settings {
    pub ruleset: Ruleset,
    pub limits: Limits,
    pub followed: Followed,
}

/// The inode tells a ConfigMap's swap of symlinks; the change time, everything else.
type Version = Option<(u64, i64, i64, u64)>;

pub struct Reloader {
    file: Option<PathBuf>,
    pub flags: SourceFlags,
    is_requested: Arc<AtomicBool>,
    loaded: Version,
    last_seen: Version,
    pub is_healthy: bool,
}

impl Reloader {
    pub fn new(file: Option<PathBuf>, flags: SourceFlags, is_requested: Arc<AtomicBool>) -> Self {
        let mut reloader =
            Self { file, flags, is_requested, loaded: None, last_seen: None, is_healthy: true };
        reloader.loaded = reloader.version();
        reloader
    }

    fn version(&self) -> Version {
        let metadata = fs::metadata(self.file.as_ref()?).ok()?;
        Some((metadata.ino(), metadata.ctime(), metadata.ctime_nsec(), metadata.len()))
    }

    pub fn load(&self) -> Result<Settings> {
        let config = Config::load(self.file.as_deref())?;
        Ok(Settings {
            ruleset: config.ruleset()?,
            limits: config.limits,
            followed: config.followed(&self.flags)?,
        })
    }

    /// A file that is being written may be valid and yet lack rules, so it must first hold still
    /// from one poll to the next.
    pub fn watch_file(&mut self) {
        let version = self.version();
        if version != self.loaded && version == self.last_seen {
            self.is_requested.store(true, Ordering::Relaxed);
        }
        self.last_seen = version;
    }

    /// New settings, if they were asked for and are good.
    pub fn reload(&mut self) -> Option<Settings> {
        self.is_requested.swap(false, Ordering::Relaxed).then_some(())?;
        self.loaded = self.version();
        let settings = self.load();
        // It changed while it was read; `watch_file` will ask again.
        (self.version() == self.loaded).then_some(())?;
        self.is_healthy = settings.is_ok();
        match &settings {
            Ok(_) => log::info!("reloaded the configuration"),
            Err(error) => {
                log::error!("the old configuration stays, because the new one is bad: {error:#}")
            }
        }
        settings.ok()
    }
}
