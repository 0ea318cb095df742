//! Tells changes of leader from the first choice of one, and one election from its many witnesses.
//!
//! Logs are read one after another, so neither is known until all have been.

use foldhash::HashMap;
use memchr::memmem;
use twox_hash::XxHash3_64;

use crate::record::Record;
use crate::scan::reader::Place;

pub const MOST_ELECTIONS: usize = 20_000;
const MOST_MEMBERS: usize = 16;
/// A new cluster's first election.
const FIRST_TERM: u64 = 2;
/// All members that are up hear of a new leader well within this many milliseconds.
const SAME_MOMENT: i64 = 5000;

/// An event, with the number of its series.
pub type Sighting = (Place, usize);

#[derive(Default)]
pub struct Leadership {
    /// By the hash of the leader and the term.
    elections: HashMap<u64, Election>,
    /// The log that last showed a start, and the members that have had a leader in it since.
    started: Option<(u32, Vec<u64>)>,
    first_leases: HashMap<String, Sighting>,
    /// Sightings that there was no room to compare.
    pub unmatched: u64,
}

struct Election {
    first: Sighting,
    /// When a member that had known another leader first saw this one.
    first_as_change: Option<i64>,
}

impl Leadership {
    pub fn start(&mut self, place: Place) {
        let mut members = self.started.take().map(|it| it.1).unwrap_or_default();
        members.clear();
        self.started = Some((place.log, members));
    }

    /// Takes `raft.node: <member> elected leader <id> at term <n>` and its variants. Gives the
    /// sighting back if it cannot be compared with others.
    pub fn see_leader(&mut self, record: &Record, sighting: Sighting) -> Option<Sighting> {
        let Some((member, election, term)) = parse(record.message().raw) else {
            return Some(sighting);
        };
        let is_boot = match &mut self.started {
            Some((log, members))
                if *log == sighting.0.log
                    && !members.contains(&member)
                    && members.len() < MOST_MEMBERS =>
            {
                members.push(member);
                true
            }
            _ => term <= FIRST_TERM,
        };
        if self.elections.len() >= MOST_ELECTIONS && !self.elections.contains_key(&election) {
            self.unmatched += 1;
            return Some(sighting);
        }
        let election = self
            .elections
            .entry(election)
            .or_insert(Election { first: sighting, first_as_change: None });
        election.first = election.first.min(sighting);
        if !is_boot {
            let millis = sighting.0.millis;
            election.first_as_change =
                Some(election.first_as_change.map_or(millis, |it| it.min(millis)));
        }
        None
    }

    /// Keeps the earliest acquisition of each lease, and gives back one that is later.
    pub fn see_lease(&mut self, lease: &str, sighting: Sighting) -> Option<Sighting> {
        let Some(first) = self.first_leases.get_mut(lease) else {
            return self.first_leases.insert(lease.to_owned(), sighting);
        };
        let later = sighting.max(*first);
        *first = sighting.min(*first);
        Some(later)
    }

    /// What was held back, in order of time, and whether each is a first choice of leader.
    pub fn settle(&mut self) -> Vec<(Sighting, bool)> {
        let elections = self.elections.drain().map(|(_, it)| {
            let is_change =
                it.first_as_change.is_some_and(|millis| millis - it.first.0.millis <= SAME_MOMENT);
            (it.first, !is_change)
        });
        let leases = self.first_leases.drain().map(|(_, first)| (first, true));
        let mut settled: Vec<_> = elections.chain(leases).collect();
        settled.sort_unstable();
        settled
    }
}

/// Hashes of the member and of the election, and the term.
fn parse(message: &[u8]) -> Option<(u64, u64, u64)> {
    const AT_TERM: &[u8] = b" at term ";
    let at = memmem::rfind(message, AT_TERM)?;
    let mut words = message[..at].split(|&byte| byte == b' ');
    let (member, leader) = (words.nth(1)?, words.next_back()?);
    let digits = message[at + AT_TERM.len()..].split(|byte| !byte.is_ascii_digit()).next()?;
    let term = str::from_utf8(digits).ok()?.parse().ok()?;
    Some((XxHash3_64::oneshot(member), XxHash3_64::oneshot_with_seed(term, leader), term))
}
