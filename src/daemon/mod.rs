//! The long-running exporter.
//!
//! One thread owns the logs and the counters (`engine`), one serves HTTP and waits for signals,
//! and one writes the state. They share nothing but channels and two flags.

mod checkpoint;
mod engine;
mod gauges;
mod inputs;
mod reload;
mod scrapers;
mod status;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Result, anyhow};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

pub use checkpoint::Checkpoint;
use engine::Engine;
use reload::Reloader;

use crate::config::SourceFlags;
use crate::metrics::own::VERSION;
use crate::server::{self, Server};
use crate::state::Store;

pub struct Options {
    pub config_file: Option<PathBuf>,
    pub sources: SourceFlags,
    pub state: PathBuf,
    pub server: server::Options,
}

/// Runs until SIGTERM or SIGINT.
pub fn run(options: Options) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listen_for = |kind| runtime.block_on(async { signal(kind) });
    let (mut hangup, mut terminate, mut interrupt) = (
        listen_for(SignalKind::hangup())?,
        listen_for(SignalKind::terminate())?,
        listen_for(SignalKind::interrupt())?,
    );
    // A backlog of rotated files is held open until it has been read. The lower limit works too.
    let descriptors = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: descriptors, maximum: descriptors }).ok();

    let (ready, reload) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let reloader = Reloader::new(options.config_file, options.sources, Arc::clone(&reload));
    let settings = reloader.load()?;
    let (store, checkpoint) = Store::open(&options.state)?;
    let telemetry_path = options.server.telemetry_path.clone();
    let server = Server::bind(options.server)?;
    log::info!("kubelog-exporter {VERSION} keeps its state in {}", options.state.display());
    let engine = Engine::new(
        settings,
        reloader,
        store,
        checkpoint.unwrap_or_default(),
        Arc::clone(&ready),
        telemetry_path,
    );

    let (requests, queue) = mpsc::channel();
    let serve = async move {
        let on_hangup = async {
            while hangup.recv().await.is_some() {
                reload.store(true, Ordering::Relaxed);
            }
        };
        tokio::select! {
            biased;
            () = on_hangup => Ok(()),
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            failure = server.serve(requests, ready) => failure.map(drop),
        }
    };
    // Ending the runtime closes the channel, which is the engine's sign to stop.
    let server =
        thread::Builder::new().name("server".to_owned()).spawn(move || runtime.block_on(serve))?;
    engine.run(&queue);
    server.join().map_err(|_| anyhow!("the server panicked"))?
}
