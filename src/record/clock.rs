//! Tells when a record was written.
//!
//! The runtime's timestamp is preferred. klog's own has no year and no zone: it is taken for UTC,
//! in the year that keeps the log in order.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::head::has_shape;
use super::{Format, Record};

const DAY_MILLIS: i64 = 86_400_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since the Unix epoch.
    pub millis: i64,
    pub assumed_year: bool,
    pub assumed_zone: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Clock {
    /// A time that the log cannot be later than, such as the file's modification time.
    latest: i64,
    previous: Option<i64>,
    /// The last stamp's date, hour and minute as text, and as milliseconds.
    minute: ([u8; 16], i64),
}

impl Clock {
    pub fn not_after(latest: Timestamp) -> Self {
        Self { latest: latest.as_millisecond(), ..Self::default() }
    }

    /// For a log that starts within half a year of this time, in milliseconds since the epoch.
    pub fn near(millis: i64) -> Self {
        Self { previous: Some(millis), ..Self::default() }
    }

    pub fn set_latest(&mut self, latest: Timestamp) {
        self.latest = latest.as_millisecond();
    }

    #[inline]
    pub fn time(&mut self, record: &Record) -> Option<Time> {
        let time = self.dated(record.origin.stamp).or_else(|| self.own_time(record))?;
        self.previous = Some(time.millis);
        Some(time)
    }

    fn own_time(&mut self, record: &Record) -> Option<Time> {
        let text = record.text;
        match record.format() {
            Format::Klog => self.undated(&text[1..]),
            Format::Json | Format::Logfmt => {
                let stamp = record.field("ts").or_else(|| record.field("time"))?.raw;
                self.dated(stamp).or_else(|| epoch(stamp))
            }
            Format::Capnslog | Format::GoLog | Format::ZapConsole => {
                self.dated(&text[text.iter().position(u8::is_ascii_digit)?..])
            }
            Format::Panic | Format::Plain => None,
        }
    }

    /// `YYYY-MM-DD hh:mm:ss[.fraction][zone]`, with any separators.
    #[inline]
    fn dated(&mut self, stamp: &[u8]) -> Option<Time> {
        let (minute, rest) = stamp.split_first_chunk::<16>()?;
        if *minute != self.minute.0 {
            let part = |range| number(&minute[range]);
            (minute[13] == b':').then_some(())?;
            let day = midnight(part(0..4)?, part(5..7)?, part(8..10)?)?;
            self.minute = (*minute, day + clock_minutes(&minute[11..])? * 60_000);
        }
        let (millis, zone) = seconds(rest)?;
        let offset = match zone {
            [b'Z', ..] => Some(0),
            [sign @ (b'+' | b'-'), offset @ ..] => {
                clock_minutes(offset).map(|it| if *sign == b'+' { it } else { -it })
            }
            _ => None,
        };
        let millis = self.minute.1 + millis - offset.unwrap_or(0) * 60_000;
        Some(Time { millis, assumed_year: false, assumed_zone: offset.is_none() })
    }

    /// `MMDD hh:mm:ss.fraction`
    fn undated(&mut self, stamp: &[u8]) -> Option<Time> {
        let (minute, rest) = stamp.split_first_chunk::<10>()?;
        let mut key = [0; 16];
        key[..10].copy_from_slice(minute);
        if key != self.minute.0 {
            let (month, day) = (number(&minute[..2])?, number(&minute[2..4])?);
            let around = self.previous.unwrap_or(self.latest);
            let year = i64::from(
                Offset::UTC.to_datetime(Timestamp::from_millisecond(around).ok()?).year(),
            );
            // Four years back reaches a 29 February; a day ahead allows for any zone.
            let days = (year - 4..=year + 1).filter_map(|year| midnight(year, month, day));
            let day = match self.previous {
                Some(previous) => days.min_by_key(|day| (day - previous).abs()),
                None => days.filter(|&day| day <= self.latest + DAY_MILLIS).max(),
            };
            self.minute = (key, day? + clock_minutes(&minute[5..])? * 60_000);
        }
        Some(Time {
            millis: self.minute.1 + seconds(rest)?.0,
            assumed_year: true,
            assumed_zone: true,
        })
    }
}

#[inline]
fn number(digits: &[u8]) -> Option<i64> {
    digits.iter().try_fold(0, |sum, digit| {
        digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'))
    })
}

fn midnight(year: i64, month: i64, day: i64) -> Option<i64> {
    let date =
        Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(Offset::UTC.to_timestamp(date.at(0, 0, 0, 0)).ok()?.as_millisecond())
}

/// `hh:mm` or `hhmm`
fn clock_minutes(text: &[u8]) -> Option<i64> {
    let minutes = if has_shape(text, b"00:00") { 3 } else { 2 };
    Some(number(text.get(..2)?)? * 60 + number(text.get(minutes..minutes + 2)?)?)
}

/// Reads `:ss[.fraction]` as milliseconds, and returns what follows.
#[inline]
fn seconds(text: &[u8]) -> Option<(i64, &[u8])> {
    // Runtimes and zap write up to nine digits, and nothing after the zone.
    if text.len() <= ":00.000000000Z".len() && text.ends_with(b"Z") && has_shape(text, b":00.000") {
        return Some((number(&text[1..3])? * 1000 + number(&text[4..7])?, b"Z"));
    }
    let (whole, rest) = text.strip_prefix(b":")?.split_at_checked(2)?;
    let fraction = rest.strip_prefix(b".").unwrap_or(&[]);
    let digits = fraction.iter().take_while(|digit| digit.is_ascii_digit()).count();
    let kept = digits.min(3);
    let millis = number(whole)? * 1000 + number(&fraction[..kept])? * [0, 100, 10, 1][kept];
    Some((millis, if digits == 0 { rest } else { &fraction[digits..] }))
}

/// klog's JSON counts milliseconds; zap's default counts seconds.
fn epoch(stamp: &[u8]) -> Option<Time> {
    const SECONDS_UNTIL_YEAR_5000: f64 = 1e11;
    let count: f64 = str::from_utf8(stamp).ok()?.parse().ok()?;
    let millis = if count < SECONDS_UNTIL_YEAR_5000 { count * 1000.0 } else { count } as i64;
    Timestamp::from_millisecond(millis).ok()?;
    Some(Time { millis, assumed_year: false, assumed_zone: false })
}
