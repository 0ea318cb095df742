//! Gives every record of one log a time, and keeps track of what that took for granted.

use crate::record::{Clock, Record};

const HALF_A_YEAR: i64 = 183 * 86_400_000;

/// Times are in milliseconds since the epoch.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    /// Of the latest record that had one, or else the best guess at the log's start.
    pub now: i64,
    pub has_times: bool,
    /// The first time whose year was assumed.
    pub first_without_year: Option<i64>,
    pub assumed_zone: bool,
    /// The latest time that came with its year.
    pub dated: Option<i64>,
    /// The first dated record, if it shows that the year assumed until then was wrong.
    pub contradiction: Option<i64>,
}

impl Timing {
    #[inline]
    pub fn advance(&mut self, record: &Record, clock: &mut Clock) {
        let Some(time) = clock.time(record) else {
            return;
        };
        if time.assumed_year {
            self.first_without_year.get_or_insert(time.millis);
        } else {
            if self.dated.is_none()
                && self.has_times
                && (time.millis - self.now).abs() > HALF_A_YEAR
            {
                self.contradiction = Some(time.millis);
            }
            self.dated = Some(time.millis);
        }
        self.assumed_zone |= time.assumed_zone;
        (self.now, self.has_times) = (time.millis, true);
    }
}
