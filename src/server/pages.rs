//! Gets pages from the engine, one at a time and within a bound on memory.
//!
//! A page stays in memory until its client has taken it. The next is made only when those held
//! add up to `HELD_BYTES` or less, so pages never cost more than that and one page.

use std::sync::{Arc, mpsc};
use std::time::Duration;

use tokio::sync::{Mutex, oneshot};
use tokio::time::{Instant, sleep};

use super::Request;
use super::connection::Standing;
use super::table::Table;

pub const HELD_BYTES: usize = 512 * 1024;
/// How long a client may hold a page while another waits for the room.
const GRACE: Duration = Duration::from_secs(1);
/// The same once the other has waited for `GRACE`. A full table of stalled clients has to be
/// worked off well within Prometheus's default timeout of 10 s.
const SHORT_GRACE: Duration = Duration::from_millis(50);
const ROOM_POLL: Duration = Duration::from_millis(5);

pub struct Pages {
    requests: mpsc::Sender<Request>,
    table: Arc<Table>,
    /// Fair locks in a row. Higher standing skips the first ones, and so all but one of those
    /// who queue there.
    strangers_gate: Mutex<()>,
    claimants_gate: Mutex<()>,
    engine_gate: Arc<Mutex<()>>,
}

impl Pages {
    pub fn new(requests: mpsc::Sender<Request>, table: Arc<Table>) -> Self {
        Self {
            requests,
            table,
            strangers_gate: Mutex::default(),
            claimants_gate: Mutex::default(),
            engine_gate: Arc::default(),
        }
    }

    /// `None` if the engine declines or is gone. The caller bounds the wait, and turns the page
    /// into a body before it next yields.
    pub async fn get(
        &self,
        standing: Standing,
        request: impl FnOnce(oneshot::Sender<String>) -> Request,
    ) -> Option<String> {
        let arrived = Instant::now();
        let _first = match standing {
            Standing::Stranger => Some(self.strangers_gate.lock().await),
            _ => None,
        };
        let _second = match standing {
            Standing::Stranger | Standing::Claimant => Some(self.claimants_gate.lock().await),
            _ => None,
        };
        let turn = Arc::clone(&self.engine_gate).lock_owned().await;
        self.make_room(standing, arrived).await;

        let (reply, page) = oneshot::channel();
        self.requests.send(request(reply)).ok()?;
        // The turn lasts until the engine answers even if the client leaves, so that requests
        // cannot pile up before an engine that is busy.
        let (page, _turn) = tokio::spawn(async { (page.await, turn) }).await.ok()?;
        page.ok()
    }

    async fn make_room(&self, standing: Standing, arrived: Instant) {
        while !self.evict_for_room(standing, arrived.elapsed()) {
            sleep(ROOM_POLL).await;
        }
    }

    /// Says whether there is room, and if not closes a large holder whose grace is over.
    fn evict_for_room(&self, standing: Standing, waited: Duration) -> bool {
        let open = self.table.open();
        let sizes = open.iter().map(|connection| connection.state().held_bytes);
        if sizes.clone().sum::<usize>() <= HELD_BYTES {
            return true;
        }
        let largest = sizes.max().unwrap_or_default();
        let victim = open.iter().find(|connection| {
            let holder = connection.state();
            let pressing = waited >= GRACE && standing >= holder.standing;
            let grace = if pressing { SHORT_GRACE } else { GRACE };
            2 * holder.held_bytes >= largest && holder.held_since.elapsed() >= grace
        });
        if let Some(victim) = victim {
            log::debug!("closing a connection from {}: it reads too slowly", victim.address);
            victim.evict();
        }
        false
    }
}
