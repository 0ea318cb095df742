//! Recognises the header with which each logger starts a record.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memmem};

use super::fields::{Fields, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `E0102 03:04:05.000001       1 file.go:12] message`
    Klog,
    /// klog's or zap's JSON.
    Json,
    /// `time="..." level=info msg="message"`, from logrus.
    Logfmt,
    /// `2026-01-02 03:04:05.000001 W | package: message`, from etcd up to 3.4.
    Capnslog,
    /// `2026/01/02 03:04:05 INFO message`, from raft, gRPC and slog.
    GoLog,
    /// Tab-separated, from etcd's `--log-format=console`.
    ZapConsole,
    /// The Go runtime's last words.
    Panic,
    /// None of those: the whole line is the message.
    Plain,
}

/// Offsets are relative to the record's text.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub format: Format,
    /// The first letter of the level, where it comes before the message.
    pub level: usize,
    /// The message, with its opening quote if it has one.
    pub body: usize,
}

/// Where klog's process id begins, padded to `PID_WIDTH` columns.
pub const PID_AT: usize = 22;
pub const PID_WIDTH: usize = 7;
const LONGEST_HEADER: usize = 160;

impl Head {
    pub const PLAIN: Self = Self::new(Format::Plain, 0, 0);

    const fn new(format: Format, level: usize, body: usize) -> Self {
        Self { format, level, body }
    }

    #[inline(always)]
    pub fn parse(line: &[u8]) -> Option<Self> {
        match line.first()? {
            b'I' | b'W' | b'E' | b'F' if has_shape(&line[1..], b"0000 00:00:00.00") => klog(line),
            b'{' => zap_json(line).or_else(|| keyed(line, Format::Json, Syntax::Json)),
            _ => uncommon(line),
        }
    }
}

/// Whether `text` starts like `shape`, in which `0` stands for any digit.
#[inline(always)]
pub fn has_shape<const N: usize>(text: &[u8], shape: &[u8; N]) -> bool {
    let Some(text) = text.first_chunk::<N>() else {
        return false;
    };
    // Eight bytes at once: only a digit may differ, in its low half and by at most 9.
    // Plain loops are what the compiler reliably turns into constants.
    for first in (0..N).step_by(8) {
        let (mut found, mut wanted, mut digits) = (0u64, 0u64, 0u64);
        for at in first..N.min(first + 8) {
            let shift = 8 * (at - first);
            found |= u64::from(text[at]) << shift;
            wanted |= u64::from(shape[at]) << shift;
            digits |= u64::from(shape[at] == b'0') << shift;
        }
        let difference = found ^ wanted;
        if (difference | difference.wrapping_add(6 * digits)) & !(0x0f * digits) != 0 {
            return false;
        }
    }
    true
}

#[inline(always)]
fn klog(line: &[u8]) -> Option<Head> {
    let end = PID_AT + memchr(b']', line.get(PID_AT..line.len().min(LONGEST_HEADER))?)?;
    Some(Head::new(Format::Klog, 0, line.len().min(end + 2)))
}

/// etcd and klog write JSON with zap, whose fixed order spares the walk over the first fields.
#[inline]
fn zap_json(line: &[u8]) -> Option<Head> {
    const LEVEL: &[u8] = b"{\"level\":\"";
    const MESSAGE: &[u8] = b",\"msg\":\"";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(MESSAGE));
    let level = match line {
        [b'{', b'"', b't', b's', b'"', b':', b'0'..=b'9', ..] => 0,
        _ => line.starts_with(LEVEL).then_some(LEVEL.len())?,
    };
    let key = FINDER.find(line)?;
    let is_nested = memchr(b'{', &line[1..key]).is_some();
    (!is_nested).then(|| Head::new(Format::Json, level, key + MESSAGE.len() - 1))
}

#[inline(never)]
fn keyed(line: &[u8], format: Format, syntax: Syntax) -> Option<Head> {
    let (mut fields, mut level) = (Fields::new(line, syntax), 0);
    loop {
        match fields.key()? {
            b"msg" => return Some(Head::new(format, level, line.len() - fields.rest().len())),
            b"level" => {
                level =
                    line.len() - fields.rest().len() + usize::from(fields.rest().starts_with(b"\""))
            }
            _ => {}
        }
        fields.skip_value();
    }
}

#[inline(never)]
fn uncommon(line: &[u8]) -> Option<Head> {
    let starts =
        |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening.as_bytes()));
    match line[0] {
        b'0'..=b'9' => capnslog(line).or_else(|| zap_console(line)).or_else(|| go_log(line)),
        b'I' | b'W' | b'E' | b'F' | b'r' => go_log(line),
        b't' | b'l' if starts(&["time=", "ts=", "level="]) => {
            keyed(line, Format::Logfmt, Syntax::Pairs)
        }
        b'p' | b'f' if starts(&["panic: ", "fatal error: "]) => {
            Some(Head::new(Format::Panic, 0, 0))
        }
        _ => None,
    }
}

fn capnslog(line: &[u8]) -> Option<Head> {
    const TIME: &[u8; 27] = b"0000-00-00 00:00:00.000000 ";
    if !has_shape(line, TIME) {
        return None;
    }
    let rest = line.get(TIME.len() + 1..)?.strip_prefix(b" | ")?;
    let package =
        memchr(b' ', rest).filter(|&at| rest[..at].ends_with(b":")).map_or(0, |at| at + 1);
    Some(Head::new(Format::Capnslog, TIME.len(), line.len() - rest.len() + package))
}

fn zap_console(line: &[u8]) -> Option<Head> {
    if !has_shape(line, b"0000-00-00T00:00:00") {
        return None;
    }
    let header = &line[..line.len().min(LONGEST_HEADER)];
    let level = memchr(b'\t', header).filter(|&at| !header[..at].contains(&b' '))? + 1;
    let levels: [&[u8]; 6] = [b"debug\t", b"info\t", b"warn\t", b"error\t", b"panic\t", b"fatal\t"];
    levels.iter().find(|name| header[level..].starts_with(name))?;
    let caller = memmem::find(header, b".go:")?;
    Some(Head::new(Format::ZapConsole, level, caller + memchr(b'\t', &header[caller..])? + 1))
}

/// The level stands before or after the date; a date alone is some tool's prefix.
fn go_log(line: &[u8]) -> Option<Head> {
    const TIME: &[u8; 20] = b"0000/00/00 00:00:00 ";
    let after_level = |at: usize| {
        let levels = ["DEBUG", "INFO", "WARNING", "WARN", "ERROR", "FATAL", "PANIC"];
        let rest = levels.iter().find_map(|level| line[at..].strip_prefix(level.as_bytes()))?;
        let rest = rest.strip_prefix(b":").unwrap_or(rest).strip_prefix(b" ")?;
        Some(line.len() - rest.len())
    };
    if let Some(time) = after_level(0) {
        return has_shape(&line[time..], TIME)
            .then(|| Head::new(Format::GoLog, 0, time + TIME.len()));
    }
    let time = if line.starts_with(b"raft") { 4 } else { 0 };
    let level = has_shape(&line[time..], TIME).then_some(time + TIME.len())?;
    Some(Head::new(Format::GoLog, level, after_level(level)?))
}
