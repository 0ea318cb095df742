//! What the routes ask of the thread that owns the logs and the counters.

use std::net::IpAddr;
use std::sync::Weak;
use std::time::Instant;

use tokio::sync::oneshot;

use crate::metrics::Format;

pub enum Request {
    /// The reply is dropped unanswered if history is still being read at `deadline`.
    Scrape {
        format: Format,
        /// `None` for a person, who always gets true values.
        scraper: Option<Scraper>,
        /// When to stop catching up with the logs and answer.
        deadline: Instant,
        reply: oneshot::Sender<String>,
    },
    /// The status page, as HTML.
    Status { reply: oneshot::Sender<String> },
}

/// A client that sent `X-Prometheus-Scrape-Timeout-Seconds`.
#[derive(Clone, Debug)]
pub struct Scraper {
    pub address: IpAddr,
    /// Alive while the connection is open. It tells apart scrapers that share an address.
    pub connection: Weak<()>,
}
