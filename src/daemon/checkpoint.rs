//! Positions and counts, which are only ever saved together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scrapers::Scrapers;
use crate::metrics::Counts;
use crate::pipeline::Stream;
use crate::tail::Logs;
use crate::tail::journal::Position;

/// It owns its parts when loaded, and borrows them when saved.
#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint<L = Logs<Stream>, U = BTreeMap<String, Stream>, C = Counts, S = Scrapers> {
    pub logs: L,
    pub journal: Position,
    /// By the name of the journal unit.
    pub units: U,
    pub counts: C,
    pub scrapers: S,
}
