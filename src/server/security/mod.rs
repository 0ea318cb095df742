//! TLS and passwords, as `--web.config.file` sets them.
//!
//! The files are read again for every handshake and request, as the exporter toolkit does, and
//! parsed again only when they differ.

mod passwords;
mod policy;
mod schema;
mod sources;
#[cfg(test)]
mod tests;
mod tls;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

pub use policy::{Channel, Policy, Refusal};
use sources::Sources;

#[derive(Default)]
pub struct Security {
    file: Option<PathBuf>,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    /// The last good one.
    policy: Arc<Policy>,
    /// What the last attempt read, whether or not it was good.
    sources: Sources,
}

impl Security {
    pub fn load(file: Option<PathBuf>) -> anyhow::Result<Self> {
        let mut loaded = Loaded::default();
        if let Some(file) = &file {
            loaded.policy = Arc::new(Policy::load(file, &mut loaded.sources, &loaded.policy)?);
        }
        Ok(Self { file, loaded: Mutex::new(loaded) })
    }

    pub fn policy(&self) -> Arc<Policy> {
        let loaded = &mut *self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = &self.file
            && loaded.sources.have_changed()
        {
            loaded.sources = Sources::default();
            match Policy::load(file, &mut loaded.sources, &loaded.policy) {
                Ok(policy) => {
                    log::info!("reloaded the web configuration from {}", file.display());
                    loaded.policy = Arc::new(policy);
                }
                Err(error) => log::error!("keeping the last good web configuration: {error:#}"),
            }
        }
        Arc::clone(&loaded.policy)
    }
}
