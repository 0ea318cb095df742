//! What is known about one client, and how long it may take.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Bytes;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout_at};

use super::Scraper;

/// From connecting, or from the first byte of a later request, to the end of the headers.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// From the end of the headers until the answer has been taken.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// A scraper's connection is its identity, so it has to outlast any scrape interval.
const SCRAPER_IDLE_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// How much a client has shown itself to be a Prometheus. Lower gives way to higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Stranger,
    /// Has asked for metrics as a scraper does.
    Claimant,
    /// Has also taken a whole page.
    Scraper,
    /// Has come back for another.
    Regular,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Receiving,
    /// Counts the unfinished answers, of which pipelining makes several.
    Answering(usize),
    Idle,
    Evicted,
}

#[derive(Clone, Copy)]
pub struct State {
    pub standing: Standing,
    pub phase: Phase,
    /// When `phase` began.
    pub since: Instant,
    /// Bytes of pages that the client has yet to take.
    pub held_bytes: usize,
    /// When `held_bytes` last rose from zero.
    pub held_since: Instant,
}

impl State {
    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.since = Instant::now();
    }

    fn deadline(&self) -> Instant {
        self.since
            + match self.phase {
                Phase::Receiving => REQUEST_TIMEOUT,
                Phase::Answering(_) => ANSWER_TIMEOUT,
                Phase::Idle if self.standing == Standing::Stranger => IDLE_TIMEOUT,
                Phase::Idle => SCRAPER_IDLE_TIMEOUT,
                Phase::Evicted => Duration::ZERO,
            }
    }
}

pub struct Connection {
    pub address: IpAddr,
    /// Shared by all connections from the address, for work at which addresses take turns.
    pub address_gate: Arc<Mutex<()>>,
    identity: Arc<()>,
    state: watch::Sender<State>,
}

impl Connection {
    pub fn new(address: IpAddr, address_gate: Arc<Mutex<()>>) -> Self {
        let now = Instant::now();
        let state = State {
            standing: Standing::Stranger,
            phase: Phase::Receiving,
            since: now,
            held_bytes: 0,
            held_since: now,
        };
        Self { address, address_gate, identity: Arc::default(), state: watch::Sender::new(state) }
    }

    pub fn state(&self) -> State {
        *self.state.borrow()
    }

    pub fn evict(&self) {
        self.state.send_modify(|state| state.enter(Phase::Evicted));
    }

    /// Resolves when the client has been evicted or has run out of time.
    pub async fn overdue(&self) {
        let mut changes = self.state.subscribe();
        while self.state().phase != Phase::Evicted
            && timeout_at(self.state().deadline(), changes.changed()).await.is_ok()
        {}
    }

    pub fn bytes_arrived(&self) {
        if self.state().phase == Phase::Idle {
            self.state.send_modify(|state| state.enter(Phase::Receiving));
        }
    }

    pub fn begin_answer(self: &Arc<Self>) -> Answer {
        self.state.send_modify(|state| match &mut state.phase {
            Phase::Answering(unfinished) => *unfinished += 1,
            Phase::Receiving | Phase::Idle => state.enter(Phase::Answering(1)),
            Phase::Evicted => {}
        });
        Answer { connection: Arc::clone(self), body: Vec::new(), held_bytes: 0, is_scrape: false }
    }
}

/// One answer, from its request until hyper has written the last byte of the body and drops it.
pub struct Answer {
    connection: Arc<Connection>,
    body: Vec<u8>,
    held_bytes: usize,
    is_scrape: bool,
}

impl Answer {
    pub fn standing(&self) -> Standing {
        self.connection.state().standing
    }

    /// Marks the request as a scraper's.
    pub fn scraper(&mut self) -> Scraper {
        self.is_scrape = true;
        let Connection { address, identity, state, .. } = &*self.connection;
        state.send_modify(|state| state.standing = state.standing.max(Standing::Claimant));
        Scraper { address: *address, connection: Arc::downgrade(identity) }
    }

    /// Counts `body`, and `overhead` bytes more, against the connection while the result lives.
    pub fn hold(mut self, mut body: Vec<u8>, overhead: usize) -> Bytes {
        body.shrink_to_fit();
        self.held_bytes = body.len() + overhead;
        self.connection.state.send_modify(|state| {
            if state.held_bytes == 0 {
                state.held_since = Instant::now();
            }
            state.held_bytes += self.held_bytes;
        });
        self.body = body;
        Bytes::from_owner(self)
    }
}

impl AsRef<[u8]> for Answer {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        self.connection.state.send_modify(|state| {
            state.held_bytes -= self.held_bytes;
            if self.is_scrape && !self.body.is_empty() {
                state.standing = match state.standing {
                    Standing::Stranger | Standing::Claimant => Standing::Scraper,
                    Standing::Scraper | Standing::Regular => Standing::Regular,
                };
            }
            match state.phase {
                Phase::Answering(1) => state.enter(Phase::Idle),
                Phase::Answering(unfinished) => state.enter(Phase::Answering(unfinished - 1)),
                Phase::Receiving | Phase::Idle | Phase::Evicted => {}
            }
        });
    }
}
