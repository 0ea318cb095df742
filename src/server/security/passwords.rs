//! Basic authentication against bcrypt hashes.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use ring::digest::{self, Digest, SHA256};
use tokio::sync::Mutex;

use super::schema::Fault;

const COSTS: RangeInclusive<u32> = 4..=31;

#[derive(Default)]
pub struct Passwords {
    users: BTreeMap<String, Arc<User>>,
    /// bcrypt runs for one request at a time.
    bcrypt_gate: Arc<Mutex<()>>,
}

struct User {
    hash: String,
    cost: u32,
    /// The salted digest of the password, once someone has given it. Wrong guesses cannot
    /// displace it, so they never delay a client that has been let in before.
    known: OnceLock<Digest>,
}

impl Passwords {
    /// Takes a new list of users, and keeps what is known of those who have not changed.
    pub fn renew(&self, hashes: BTreeMap<String, String>) -> Result<Self, Fault> {
        let mut users = BTreeMap::new();
        for (name, hash) in hashes {
            let fault = |cause| Fault::at(&["basic_auth_users", &name], cause);
            if name.contains(':') {
                return Err(fault("a user name cannot contain a colon"));
            }
            let user = match self.users.get(&name) {
                Some(user) if user.hash == hash => Arc::clone(user),
                _ => Arc::new(User::new(hash).ok_or_else(|| fault("not a bcrypt hash"))?),
            };
            users.insert(name, user);
        }
        Ok(Self { users, bcrypt_gate: Arc::clone(&self.bcrypt_gate) })
    }

    pub fn are_required(&self) -> bool {
        !self.users.is_empty()
    }

    /// `address_gate` gives all of an address's connections one place in the queue for bcrypt.
    pub async fn accept(&self, headers: &HeaderMap, address_gate: &Mutex<()>) -> bool {
        let Some(highest_cost) = self.users.values().map(|user| user.cost).max() else {
            return true;
        };
        let Some((name, password)) = credentials(headers) else {
            return false;
        };
        let user = self.users.get(&name).cloned();
        let is_known = || user.as_ref().is_some_and(|user| user.knows(&password));
        if is_known() {
            return true;
        }
        let _place = address_gate.lock().await;
        if is_known() {
            return true;
        }
        let turn = Arc::clone(&self.bcrypt_gate).lock_owned().await;
        // The turn ends with the work, which goes on even if the client leaves.
        let check = move || (verify(user.as_deref(), &password, highest_cost), turn).0;
        tokio::task::spawn_blocking(check).await.unwrap_or(false)
    }
}

impl User {
    fn new(hash: String) -> Option<Self> {
        let cost = hash.parse::<bcrypt::HashParts>().ok()?.get_cost();
        COSTS.contains(&cost).then(|| Self { hash, cost, known: OnceLock::new() })
    }

    fn digest(&self, password: &[u8]) -> Digest {
        digest::digest(&SHA256, &[self.hash.as_bytes(), password].concat())
    }

    /// The salt is secret, so the time this comparison takes tells a guesser nothing.
    fn knows(&self, password: &[u8]) -> bool {
        self.known.get().is_some_and(|known| known.as_ref() == self.digest(password).as_ref())
    }
}

fn verify(user: Option<&User>, password: &[u8], highest_cost: u32) -> bool {
    if let Some(user) = user
        && bcrypt::verify(password, &user.hash).unwrap_or(false)
    {
        user.known.get_or_init(|| user.digest(password));
        return true;
    }
    for cost in padding(user.map(|user| user.cost), highest_cost) {
        let _ = black_box(bcrypt::hash_with_salt(password, cost, [0; 16]));
    }
    false
}

/// The costs to run so that every failure takes as long as the dearest user's, whoever was named.
fn padding(spent: Option<u32>, highest: u32) -> std::ops::Range<u32> {
    match spent {
        // Each step of cost doubles the work.
        Some(cost) => cost..highest,
        None => highest..highest + 1,
    }
}

fn credentials(headers: &HeaderMap) -> Option<(String, Vec<u8>)> {
    let (scheme, encoded) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let mut parts = decoded.splitn(2, |byte| *byte == b':');
    let name = String::from_utf8(parts.next()?.to_vec()).ok()?;
    Some((name, parts.next()?.to_vec()))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn users(password: &str) -> BTreeMap<String, String> {
        let hash = bcrypt::hash_with_salt(password, 4, [1; 16]).unwrap();
        [("prometheus".into(), hash.to_string())].into()
    }

    async fn accepts(passwords: &Passwords, credentials: &str) -> bool {
        let value = format!("Basic {}", BASE64_STANDARD.encode(credentials));
        let headers = HeaderMap::from_iter([(AUTHORIZATION, value.parse().unwrap())]);
        passwords.accept(&headers, &Mutex::default()).await
    }

    #[test]
    fn every_failure_costs_the_same() {
        for spent in [None, Some(4), Some(9), Some(12)] {
            let rounds: u32 = padding(spent, 12).chain(spent).map(|cost| 1 << cost).sum();
            assert_eq!(rounds, 1 << 12, "{spent:?}");
        }
    }

    #[tokio::test]
    async fn a_known_password_never_queues_for_bcrypt_even_after_a_reload() {
        let first = Passwords::default().renew(users("a:b")).ok().unwrap();
        assert!(accepts(&first, "prometheus:a:b").await);
        for wrong in ["prometheus:a", "prometheus:", "prometheus", "other:a:b", ""] {
            assert!(!accepts(&first, wrong).await, "{wrong}");
        }

        let reloaded = first.renew(users("a:b")).ok().unwrap();
        let busy = reloaded.bcrypt_gate.lock().await;
        let at_once = tokio::time::timeout(Duration::ZERO, accepts(&reloaded, "prometheus:a:b"));
        assert_eq!(at_once.await, Ok(true));
        drop(busy);

        let changed = reloaded.renew(users("new")).ok().unwrap();
        assert!(!accepts(&changed, "prometheus:a:b").await);
        assert!(accepts(&changed, "prometheus:new").await);
    }
}
