//! The names that rotated files get.

use std::cmp::Reverse;

/// A file's name, read as one generation of a log.
#[derive(Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// The name of the file that is being written.
    pub live: String,
    pub age: Age<'a>,
    pub is_gzip: bool,
}

/// Sorts oldest first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age<'a> {
    /// `0.log.20260102-030405` from the kubelet, `x.log-20260102` from logrotate, or
    /// `kubelet-2026-01-02T03-04-05.000.log` from lumberjack.
    Dated(&'a str),
    /// `x.log.2`, from logrotate, Docker and Talos.
    Numbered(Reverse<u32>),
    /// `x.log.old` or `x.log.gz`.
    Previous,
    Live,
}

/// From lumberjack, and from logrotate's `extension`.
const DATES_BEFORE_EXTENSION: [&str; 2] = ["-0000-00-00T00-00-00.000", "-00000000"];
const DATES: [&str; 7] = [
    "00000000-000000",
    "00000000-0000000000",
    "0000-00-00",
    "00000000000000",
    "000000000000",
    "0000000000",
    "00000000",
];

impl<'a> Name<'a> {
    pub fn parse(name: &'a str) -> Self {
        let (plain, is_gzip) =
            name.strip_suffix(".gz").map_or((name, false), |plain| (plain, true));
        let unrotated = || (plain.to_owned(), if is_gzip { Age::Previous } else { Age::Live });
        let (live, age) = rotated(plain).unwrap_or_else(unrotated);
        Self { live, age, is_gzip }
    }

    /// The kubelet only renames and compresses, and never reuses such a name.
    pub fn is_from_kubelet(&self) -> bool {
        matches!(self.age, Age::Dated(date) if date.len() == DATES[0].len())
    }
}

fn rotated(name: &str) -> Option<(String, Age<'_>)> {
    let dated = DATES.iter().find_map(|shape| split_shape(name, shape));
    if let Some((live, date)) =
        dated.and_then(|(rest, date)| Some((rest.strip_suffix(['.', '-'])?, date)))
    {
        return Some((live.to_owned(), Age::Dated(date)));
    }
    let (stem, extension) = name.rsplit_once('.')?;
    if let Some((stem, date)) =
        DATES_BEFORE_EXTENSION.iter().find_map(|shape| split_shape(stem, shape))
    {
        return Some((format!("{stem}.{extension}"), Age::Dated(date)));
    }
    // After a digit, a number is more likely part of a version or an address.
    if let Some((stem, number)) = stem.rsplit_once('.')
        && let Ok(number) = number.parse()
        && extension == "log"
        && !stem.ends_with(|last: char| last.is_ascii_digit())
    {
        return Some((format!("{stem}.log"), Age::Numbered(Reverse(number))));
    }
    let age = match extension {
        "old" => Age::Previous,
        number => Age::Numbered(Reverse(number.parse().ok()?)),
    };
    Some((stem.to_owned(), age))
}

/// Splits off an ending like `shape`, in which `0` stands for any digit.
fn split_shape<'a>(name: &'a str, shape: &str) -> Option<(&'a str, &'a str)> {
    let (rest, ending) = name.split_at_checked(name.len().checked_sub(shape.len())?)?;
    let fits = |(byte, want): (u8, u8)| byte == want || (want == b'0' && byte.is_ascii_digit());
    ending.bytes().zip(shape.bytes()).all(fits).then_some((rest, ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generations_belong_to_their_live_file_and_sort_oldest_first() {
        for names in [
            &["0.log.20260102-030405.gz", "0.log.20260102-030415", "0.log"][..],
            &["etcd.log.10.gz", "etcd.log.2.gz", "etcd.log.1", "etcd.log"],
            &["k3s-20260101.log.gz", "k3s.2.log.gz", "k3s.1.log", "k3s.log"],
            &["node-192.0.2.10.log.1", "node-192.0.2.10.log"],
            &["k3s.log-202601020304.gz", "k3s.log"],
            &["k3s.log-20260101.gz", "k3s.log-20260102", "k3s.log.old", "k3s.log"],
            &[
                "kubelet-2026-01-02T03-04-05.000.log.gz",
                "kubelet-2026-01-03T00-00-00.000.log",
                "kubelet.log",
            ],
        ] {
            let parsed: Vec<_> = names.iter().map(|name| Name::parse(name)).collect();
            assert!(parsed.iter().all(|name| name.live == names[names.len() - 1]), "{parsed:?}");
            assert!(parsed.is_sorted_by(|older, newer| older.age < newer.age), "{parsed:?}");
        }
    }

    #[test]
    fn a_half_written_archive_is_no_generation() {
        assert_eq!(Name::parse("0.log.20260102-030405.tmp").live, "0.log.20260102-030405.tmp");
    }
}
