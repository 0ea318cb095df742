//! The open connections, and which of them gives way.
//!
//! Nobody is refused: if they were, whoever filled the table first would lock Prometheus out.

use std::cmp::Reverse;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use super::connection::{Connection, Phase, Standing};

const MAX_CONNECTIONS: usize = 64;
/// Places that scrapers cannot keep, so that a newcomer has time to say what it is.
const STRANGERS_SHARE: usize = 16;
/// Long enough for any real client to send its request.
const TIME_TO_SPEAK: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Table {
    connections: Mutex<Vec<Weak<Connection>>>,
}

impl Table {
    pub fn admit(&self, address: IpAddr) -> Arc<Connection> {
        let open = self.open();
        if open.len() >= MAX_CONNECTIONS
            && let Some(victim) = least_deserving(&open)
        {
            log::debug!("too many connections: closing one from {}", victim.address);
            victim.evict();
        }
        let neighbour = open.iter().find(|other| other.address == address);
        let gate = neighbour.map(|other| Arc::clone(&other.address_gate)).unwrap_or_default();
        let connection = Arc::new(Connection::new(address, gate));
        let kept = open.iter().chain([&connection]).map(Arc::downgrade).collect();
        *self.connections.lock().unwrap_or_else(PoisonError::into_inner) = kept;
        connection
    }

    pub fn open(&self) -> Vec<Arc<Connection>> {
        let connections = self.connections.lock().unwrap_or_else(PoisonError::into_inner);
        connections
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|connection| connection.state().phase != Phase::Evicted)
            .collect()
    }

    /// Frees descriptors when the process has run out.
    pub fn evict_idle_strangers(&self) {
        for connection in self.open() {
            let state = connection.state();
            if state.standing == Standing::Stranger
                && matches!(state.phase, Phase::Receiving | Phase::Idle)
                && state.since.elapsed() >= TIME_TO_SPEAK
            {
                connection.evict();
            }
        }
    }
}

/// Lowest standing first, then the address with the most connections, then the longest unchanged.
fn least_deserving(open: &[Arc<Connection>]) -> Option<&Arc<Connection>> {
    let (strangers, scrapers): (Vec<_>, Vec<_>) =
        open.iter().partition(|connection| connection.state().standing == Standing::Stranger);
    let candidates = if strangers.len() >= STRANGERS_SHARE { strangers } else { scrapers };
    candidates.iter().copied().min_by_key(|connection| {
        let state = connection.state();
        let crowd = candidates.iter().filter(|other| other.address == connection.address).count();
        (state.standing, Reverse(crowd), state.since)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit(table: &Table, host: u8) -> Arc<Connection> {
        table.admit([192, 0, 2, host].into())
    }

    fn scrape(connection: &Arc<Connection>) {
        let mut answer = connection.begin_answer();
        answer.scraper();
        answer.hold(b"page".into(), 0);
    }

    fn is_open(connection: &Connection) -> bool {
        connection.state().phase != Phase::Evicted
    }

    #[test]
    fn a_flood_evicts_its_own_address_first() {
        let table = Table::default();
        let bystander = admit(&table, 1);
        let flood: Vec<_> = (0..200).map(|_| admit(&table, 2)).collect();
        assert!(is_open(&bystander));
        assert_eq!(flood.iter().position(|c| is_open(c)), Some(200 - (MAX_CONNECTIONS - 1)));
        assert_eq!(table.open().len(), MAX_CONNECTIONS);
    }

    #[test]
    fn a_regular_scraper_outlasts_clients_that_scrape_once() {
        let table = Table::default();
        let prometheus = admit(&table, 1);
        scrape(&prometheus);
        scrape(&prometheus);
        let _flood: Vec<_> = (0..200).map(|_| admit(&table, 1)).inspect(scrape).collect();
        assert!(is_open(&prometheus));
        assert_eq!(table.open().len(), MAX_CONNECTIONS);
    }

    #[test]
    fn a_table_full_of_scrapers_leaves_a_newcomer_time_to_speak() {
        let table = Table::default();
        let _full: Vec<_> =
            (0..MAX_CONNECTIONS).map(|_| admit(&table, 1)).inspect(scrape).collect();
        let newcomers: Vec<_> = (0..STRANGERS_SHARE).map(|_| admit(&table, 1)).collect();
        assert!(newcomers.iter().all(|connection| is_open(connection)));
    }
}
