//! The real binary, running as a daemon.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::process::Command;

use tempfile::TempDir;

use super::{Client, Page, Process, Response, wait_for};

/// Dereferences to its [`Process`] for signals and stderr.
pub struct Daemon {
    process: Process,
    pub address: SocketAddr,
    _scratch: TempDir,
}

impl Daemon {
    /// Starts the daemon and waits until it is ready.
    ///
    /// Unless `args` say otherwise it has a free loopback port, no pod logs and a new state folder.
    pub fn start(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let daemon = Self::spawn(args);
        wait_for("the daemon to be ready", || daemon.get("/-/ready").status == 200);
        daemon
    }

    /// As [`Daemon::start`], but waits only until the port is bound.
    pub fn spawn(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let scratch = TempDir::new().unwrap();
        let pods = scratch.path().join("pods");
        std::fs::create_dir(&pods).unwrap();
        let process = Process::spawn(
            Command::new(env!("CARGO_BIN_EXE_kubelog-exporter"))
                .env("KUBELOG_WEB_LISTEN_ADDRESS", "127.0.0.1:0")
                .env("KUBELOG_PATH_POD_LOGS", pods)
                .env("KUBELOG_PATH_STATE", scratch.path().join("state"))
                .args(args),
        );
        let address = process.logged_address("listening on ");
        Self { process, address, _scratch: scratch }
    }

    pub fn connect(&self) -> Client {
        Client::connect(self.address)
    }

    /// One request on a connection of its own.
    pub fn get(&self, path: &str) -> Response {
        self.connect().get(path, &[])
    }

    /// The true values, as curl gets them.
    pub fn metrics(&self) -> Page {
        self.get("/metrics").page()
    }
}

impl Deref for Daemon {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl DerefMut for Daemon {
    fn deref_mut(&mut self) -> &mut Process {
        &mut self.process
    }
}
