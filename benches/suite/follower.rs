//! A running program that follows a node's logs and serves counts: the exporter or a peer.

use std::ffi::OsStr;
use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::corpus::counts::Counts;
use crate::node::Node;
use crate::support::{Client, Page, Process, wait_for};
use crate::usage::{self, Usage};

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");

/// Asking costs the program CPU, so it is done seldom.
const ASKING_INTERVAL: Duration = Duration::from_millis(50);
const SCRAPE_INTERVAL: Duration = Duration::from_millis(500);
/// For counts to appear once their lines have been read.
const COUNTING_PATIENCE: Duration = Duration::from_secs(10);
const READING_PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Mtail,
    FluentBit,
}

impl Peer {
    pub fn program(self) -> &'static str {
        match self {
            Self::Mtail => "mtail",
            Self::FluentBit => "fluent-bit",
        }
    }
}

/// mtail is required, and comes first.
pub fn installed_peers() -> Vec<Peer> {
    match crate::machine::version(Peer::FluentBit.program().as_ref()) {
        Ok(_) => vec![Peer::Mtail, Peer::FluentBit],
        Err(_) => vec![Peer::Mtail],
    }
}

pub struct Follower {
    process: Process,
    pub address: SocketAddr,
    is_peer: bool,
    _state: TempDir,
}

impl Follower {
    /// Returns when the exporter has read the node's history.
    pub fn exporter(binary: &Path, node: &Node, arguments: &[&OsStr]) -> Result<Self> {
        let state = TempDir::new_in(node.path())?;
        let process = Process::spawn(
            Command::new(binary)
                .env_clear()
                .args(["--web.listen-address", "127.0.0.1:0", "--path.pod-logs"])
                .arg(node.path().join("pods"))
                .arg("--path.state")
                .arg(state.path())
                .args(arguments),
        );
        let address = process.logged_address("listening on ");
        let mut client = Client::connect(address);
        wait_for_reading(|| Ok(client.request("GET", "/-/ready", &[])?.status == 200))?;
        Ok(Self { process, address, is_peer: false, _state: state })
    }

    /// Peers skip history, so they count only what is written after this returns.
    pub fn peer(peer: Peer, node: &Node) -> Result<Self> {
        let state = TempDir::new_in(node.path())?;
        let logs: Vec<_> = node.logs.iter().map(|log| log.to_string_lossy()).collect();
        let (process, address) = match peer {
            Peer::Mtail => start_mtail(&logs.join(",")),
            Peer::FluentBit => start_fluent_bit(&logs.join(","), state.path())?,
        };
        wait_for("the peer to open the logs", || {
            node.logs.iter().all(|log| holds_open(&process, log))
        });
        Ok(Self { process, address, is_peer: true, _state: state })
    }

    pub fn page(&self) -> Result<Page> {
        let response = Client::connect(self.address).request("GET", "/metrics", &[])?;
        ensure!(response.status == 200, "status {}", response.status);
        Ok(Page::parse(&response.text()))
    }

    /// Waits for the counts to be right, and returns the cost up to then.
    pub fn usage_for(&self, counts: &Counts) -> Result<Usage> {
        if self.is_peer {
            let read = || usage::bytes_read(self.process.pid()).context("it has exited");
            wait_for_reading(|| Ok(read()? >= counts.bytes))?;
        }
        let started = Instant::now();
        loop {
            let checked = self.page().and_then(|page| match self.is_peer {
                true => counts.check_peer_page(&page),
                false => counts.check_page(&page),
            });
            if checked.is_ok() || started.elapsed() > COUNTING_PATIENCE {
                checked?;
                return Ok(Usage {
                    cpu_seconds: self.cpu_seconds()?,
                    peak_megabytes: self.megabytes("VmHWM")?,
                });
            }
            sleep(SCRAPE_INTERVAL);
        }
    }

    pub fn cpu_seconds(&self) -> Result<f64> {
        usage::cpu_seconds(self.process.pid())
    }

    pub fn megabytes(&self, name: &str) -> Result<f64> {
        usage::megabytes(self.process.pid(), name).context("it has exited")
    }
}

fn start_mtail(logs: &str) -> (Process, SocketAddr) {
    let process = Process::spawn(
        Command::new(Peer::Mtail.program())
            .args(["-address", "127.0.0.1", "-port", "0", "-logtostderr"])
            .args(["-progs", &format!("{PEERS}/tuned.mtail"), "-logs", logs]),
    );
    let address = process.logged_address("Listening on ");
    (process, address)
}

fn start_fluent_bit(logs: &str, state: &Path) -> Result<(Process, SocketAddr)> {
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let config = fs::read_to_string(format!("{PEERS}/fluent-bit-raw.yaml"))?
        .replace("@LOGS@", logs)
        .replace("@STATE@", &state.to_string_lossy())
        .replace("@PORT@", &address.port().to_string());
    let path = state.join("fluent-bit.yaml");
    fs::write(&path, config)?;
    let mut command = Command::new(Peer::FluentBit.program());
    let process = Process::spawn(command.arg("--config").arg(path).stdout(Stdio::null()));
    wait_for("Fluent Bit to listen", || TcpStream::connect(address).is_ok());
    Ok((process, address))
}

fn holds_open(process: &Process, log: &Path) -> bool {
    let descriptors = fs::read_dir(format!("/proc/{}/fd", process.pid()));
    let mut descriptors = descriptors.into_iter().flatten().flatten();
    descriptors.any(|entry| fs::read_link(entry.path()).is_ok_and(|path| path == log))
}

fn wait_for_reading(mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        ensure!(started.elapsed() < READING_PATIENCE, "it never caught up");
        sleep(ASKING_INTERVAL);
    }
    Ok(())
}
