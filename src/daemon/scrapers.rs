//! Remembers which series each scraper has seen, so that it can be shown a new one at zero first.
//!
//! `increase()` compares samples, so it misses the events that a series is born with. A series is
//! shown at zero only to a scraper that cannot have seen it higher.

use std::net::IpAddr;
use std::sync::Weak;

use serde::{Deserialize, Serialize};

use crate::server::Scraper;

const REMEMBERED: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Scrapers(Vec<Known>);

/// Series go by their number in order of birth.
#[derive(Serialize, Deserialize)]
pub struct Known {
    address: IpAddr,
    /// The newest series that it has been shown at all.
    introduced: u64,
    /// The newest series that it has been shown with its true value.
    revealed: u64,
    #[serde(skip)]
    connection: Weak<()>,
    #[serde(skip)]
    last_visit: u64,
}

impl Scrapers {
    /// Notes a scrape, and returns the newest series that it may show with its true value.
    pub fn visit(&mut self, scraper: &Scraper, births: u64) -> u64 {
        let visit = self.0.iter().map(|known| known.last_visit).max().unwrap_or(0) + 1;
        let at = self.recognise(scraper).unwrap_or_else(|| self.welcome(scraper.address, births));
        let known = &mut self.0[at];
        (known.revealed, known.introduced) = (known.introduced, births);
        (known.connection, known.last_visit) = (scraper.connection.clone(), visit);
        known.revealed
    }

    fn recognise(&mut self, scraper: &Scraper) -> Option<usize> {
        let at_address =
            || self.0.iter().enumerate().filter(|(_, known)| known.address == scraper.address);
        if let Some((at, _)) =
            at_address().find(|(_, known)| known.connection.ptr_eq(&scraper.connection))
        {
            return Some(at);
        }
        // It has reconnected, and may be any of those that share its address.
        let revealed = at_address().map(|(_, known)| known.revealed).max()?;
        let (at, _) = at_address()
            .filter(|(_, known)| known.connection.strong_count() == 0)
            .max_by_key(|(_, known)| known.last_visit)?;
        self.0[at].introduced = self.0[at].introduced.max(revealed);
        Some(at)
    }

    /// What a newcomer finds is history to it, and not a burst.
    fn welcome(&mut self, address: IpAddr, births: u64) -> usize {
        if let Some(stalest) = (0..self.0.len())
            .min_by_key(|&at| self.0[at].last_visit)
            .filter(|_| self.0.len() >= REMEMBERED)
        {
            self.0.remove(stalest);
        }
        self.0.push(Known {
            address,
            introduced: births,
            revealed: births,
            connection: Weak::new(),
            last_visit: 0,
        });
        self.0.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn connect(host: u8) -> (Arc<()>, Scraper) {
        let open = Arc::new(());
        let connection = Arc::downgrade(&open);
        (open, Scraper { address: [127, 0, 0, host].into(), connection })
    }

    #[test]
    fn two_scrapers_at_one_address_each_see_the_zero_once() {
        let (mut scrapers, (_a, a), (_b, b)) = (Scrapers::default(), connect(1), connect(1));
        assert_eq!([scrapers.visit(&a, 5), scrapers.visit(&b, 5)], [5, 5]);
        assert_eq!(
            [
                scrapers.visit(&a, 6),
                scrapers.visit(&a, 6),
                scrapers.visit(&b, 6),
                scrapers.visit(&b, 6)
            ],
            [5, 6, 5, 6]
        );
    }

    #[test]
    fn a_scraper_without_keep_alive_sees_the_zero_once() {
        let mut scrapers = Scrapers::default();
        let shown = [5, 6, 6, 6].map(|births| scrapers.visit(&connect(1).1, births));
        assert_eq!(shown, [5, 5, 6, 6]);
    }

    #[test]
    fn a_reconnected_scraper_is_never_shown_less_than_before() {
        let (mut scrapers, (a_open, a), (b_open, b)) =
            (Scrapers::default(), connect(1), connect(1));
        [(&b, 5), (&a, 5), (&a, 6), (&a, 6)]
            .iter()
            .for_each(|(scraper, births)| _ = scrapers.visit(scraper, *births));
        drop((a_open, b_open));
        let ((_b, b), (_a, a)) = (connect(1), connect(1));
        assert_eq!([scrapers.visit(&b, 6), scrapers.visit(&a, 6)], [6, 6]);
    }

    #[test]
    fn scrapers_are_known_again_after_a_restart() {
        let (mut scrapers, (_a, a), (_b, b)) = (Scrapers::default(), connect(1), connect(1));
        [&a, &b].iter().for_each(|scraper| _ = scrapers.visit(scraper, 5));
        let mut scrapers: Scrapers =
            serde_json::from_str(&serde_json::to_string(&scrapers).unwrap()).unwrap();
        let ((_a, a), (_b, b), (_c, stranger)) = (connect(1), connect(1), connect(2));
        assert_eq!(
            [scrapers.visit(&a, 6), scrapers.visit(&b, 6), scrapers.visit(&stranger, 6)],
            [5, 5, 6]
        );
    }
}
