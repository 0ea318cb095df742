//! The HTTP endpoint.
//!
//! | Route | Answer |
//! |---|---|
//! | the telemetry path | the metrics page |
//! | `/` | the status page |
//! | `/-/healthy`, `/-/ready` | probes, which need no credentials |

mod body;
mod connection;
mod listener;
mod negotiate;
mod pages;
mod request;
mod routes;
mod security;
mod table;
#[cfg(test)]
mod tests;
mod transport;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};

use anyhow::Context;

use pages::Pages;
pub use request::{Request, Scraper};
use routes::Routes;
use security::Security;
use table::Table;

pub struct Options {
    /// `host:port`, or `:port` for every IPv4 and IPv6 address.
    pub listen_address: String,
    pub telemetry_path: String,
    /// A file in the format of the Prometheus exporter toolkit.
    pub web_config: Option<PathBuf>,
}

/// A bound socket that is not yet being served.
pub struct Server {
    listener: std::net::TcpListener,
    security: Security,
    telemetry_path: String,
}

impl Server {
    /// Checks the options and takes the port. Needs no runtime.
    pub fn bind(options: Options) -> anyhow::Result<Server> {
        routes::check_telemetry_path(&options.telemetry_path)?;
        let security = Security::load(options.web_config)?;
        let listener = listener::bind(&options.listen_address)
            .with_context(|| format!("cannot listen on {:?}", options.listen_address))?;
        log::info!("listening on {}", listener.local_addr()?);
        Ok(Server { listener, security, telemetry_path: options.telemetry_path })
    }

    /// Serves until the future is dropped. At most one request is ever waiting in `requests`.
    pub async fn serve(
        self,
        requests: mpsc::Sender<Request>,
        ready: Arc<AtomicBool>,
    ) -> anyhow::Result<Infallible> {
        let listener = tokio::net::TcpListener::from_std(self.listener)?;
        let table = Arc::new(Table::default());
        let routes = Arc::new(Routes {
            telemetry_path: self.telemetry_path,
            pages: Pages::new(requests, Arc::clone(&table)),
            security: self.security,
            ready,
        });
        loop {
            let (socket, peer) = listener::accept(&listener, &table).await;
            let connection = table.admit(peer.ip().to_canonical());
            tokio::spawn(transport::serve(socket, connection, Arc::clone(&routes)));
            // Lets the newcomer be heard, and the evicted be closed, before the next is let in.
            tokio::task::yield_now().await;
        }
    }
}
