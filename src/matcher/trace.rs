//! Parses Kubernetes `Trace[...]` blocks and etcd's `trace[...]` records.
//!
//! A trace's fields are not escaped and some come from the client, so names are read from the
//! start of a line and times from its end.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};

use super::duration;
use crate::record::{Record, strings_in};

/// Parts that a kind of trace does not have are empty.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Trace<'a> {
    pub operation: &'a [u8],
    pub resource: &'a [u8],
    pub waited_on: &'static str,
    pub slowest_step: &'a [u8],
    /// As Go writes it.
    pub duration: &'a [u8],
    fields: &'a [u8],
}

/// In rising order of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WaitedOn {
    Other,
    Storage,
    Etcd,
    Webhook,
}

static TRACE_LINE: LazyLock<Finder> = LazyLock::new(|| Finder::new("Trace["));
static RESOURCE: LazyLock<Finder> = LazyLock::new(|| Finder::new("resource:"));
static USER_AGENT: LazyLock<Finder> = LazyLock::new(|| Finder::new(",user-agent:"));

impl<'a> Trace<'a> {
    /// `message` is the record's, decoded.
    pub fn parse(message: &'a [u8], record: &Record<'a>) -> Option<Self> {
        if message.starts_with(b"Trace[") {
            Self::kubernetes(message)
        } else {
            Self::etcd(message, record)
        }
    }

    pub fn seconds(&self) -> Option<f64> {
        duration::seconds(self.duration)
    }

    /// A header field of a Kubernetes trace, such as `client`, up to the next comma.
    pub fn field(&self, name: &str) -> Option<&'a [u8]> {
        let mut fields = self.fields.split(|&byte| byte == b',');
        fields.find_map(|field| field.strip_prefix(name.as_bytes())?.strip_prefix(b":"))
    }

    fn kubernetes(message: &'a [u8]) -> Option<Self> {
        let mut lines = lines_of(message)?;
        let (operation, header) = quoted_name(lines.next()?)?;
        let (header, total) = last_parenthesis(header.strip_suffix(b":")?)?;
        let duration = total.strip_prefix(b"total time: ")?;
        let half = duration::seconds(duration)? / 2.0;
        let fields =
            last_parenthesis(header).map_or(header, |(fields, _started)| fields).trim_ascii_start();
        let mut waited_on = WaitedOn::of(operation, operation);
        for (name, duration) in lines.filter_map(step) {
            let candidate = WaitedOn::of(name, operation);
            if candidate > waited_on
                && duration::seconds(duration).is_some_and(|seconds| seconds >= half)
            {
                waited_on = candidate;
            }
        }
        let waited_on = ["other", "storage", "etcd", "webhook"][waited_on as usize];
        let mut trace = Self { operation, waited_on, duration, fields, ..Self::default() };
        trace.resource = trace.find_resource().unwrap_or_default();
        Some(trace)
    }

    fn find_resource(&self) -> Option<&'a [u8]> {
        // The client chooses `accept`, which comes first, and `user-agent`, which comes last.
        let trusted = &self.fields[..USER_AGENT.find(self.fields).unwrap_or(self.fields.len())];
        let named =
            RESOURCE.find_iter(trusted).filter(|&at| at == 0 || trusted[at - 1] == b',').last();
        let resource = match named.map(|at| &trusted[at + RESOURCE.needle().len()..]) {
            // Webhook spans have `resource:apps/v1, Resource=deployments`.
            Some(value) => value[memchr(b',', value).unwrap_or(0)..]
                .strip_prefix(b", Resource=")
                .unwrap_or(value),
            None => self
                .field("url")
                .and_then(resource_in_url)
                .or_else(|| resource_in_key(self.field("key")?))?,
        };
        // Spans add the group, as in `leases.coordination.k8s.io`, and requests do not.
        resource.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-').next()
    }

    fn etcd(message: &'a [u8], record: &Record<'a>) -> Option<Self> {
        let operation = match message.strip_prefix(b"trace")? {
            rest @ [b'[', ..] => rest[memchr(b']', rest)? + 1..].trim_ascii(),
            _ => record.field("operation")?.raw,
        };
        let steps = record.field("steps").map_or(&[][..], |steps| steps.raw);
        let timed = strings_in(steps).filter_map(|step| {
            let name = step.raw.split(|&byte| byte == b'\'').nth(1)?;
            Some((
                name,
                duration::seconds(last_parenthesis(step.raw)?.1.strip_prefix(b"duration: ")?)?,
            ))
        });
        let slowest_step =
            timed.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(&[][..], |(name, _)| name);
        Some(Self {
            operation,
            slowest_step,
            duration: record.field("duration")?.raw,
            ..Self::default()
        })
    }
}

impl WaitedOn {
    fn of(name: &[u8], operation: &[u8]) -> Self {
        let storage: [&[u8]; 5] = [
            b"Write to database call",
            b"Object stored in database",
            b"Object deleted from database",
            b"Listing from storage done",
            b"cacher",
        ];
        if name.starts_with(b"Call ") && name.ends_with(b" webhook") {
            Self::Webhook
        } else if name.ends_with(b" etcd3") {
            Self::Etcd
        } else if storage.iter().any(|step| name.starts_with(step))
            || (operation == b"Get" && name == b"About to write a response")
        {
            Self::Storage
        } else {
            Self::Other
        }
    }
}

/// What follows each `Trace[<id>]:`. Going by that and not by newlines also reads a collapsed log.
fn lines_of(message: &[u8]) -> Option<impl Iterator<Item = &[u8]>> {
    let marker = message.get(..memchr(b']', message)? + 2)?;
    let starts =
        TRACE_LINE.find_iter(message).skip(1).filter(move |&at| message[at..].starts_with(marker));
    let mut start = 0;
    Some(starts.chain([message.len()]).map(move |end| {
        let line = message.get(start + marker.len()..end).unwrap_or_default();
        start = end;
        line[..memchr(b'\n', line).filter(|_| end == message.len()).unwrap_or(line.len())]
            .trim_ascii()
    }))
}

/// A step's or a nested span's name and duration.
fn step(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let Some((name, rest)) =
        line.strip_prefix(b"---").or_else(|| line.strip_prefix(b"[")).and_then(quoted_name)
    else {
        // Before 1.19: `[<since the start>] [<this step>] name`.
        let mut ends = memchr_iter(b']', line);
        let (first, second) = (ends.next()?, ends.next()?);
        return Some((line[second + 1..].trim_ascii(), line.get(first + 3..second)?));
    };
    let (timed, _) = last_parenthesis(&rest[..=memrchr(b')', rest)?])?;
    Some((name, &timed[memrchr(b' ', timed)? + 1..]))
}

fn quoted_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_prefix(b"\"")?;
    let end = memchr(b'"', text)?;
    Some((&text[..end], &text[end + 1..]))
}

/// Splits `before (inside)`.
fn last_parenthesis(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let text = text.strip_suffix(b")")?;
    let open = memrchr(b'(', text)?;
    Some((text[..open].trim_ascii_end(), &text[open + 1..]))
}

/// `/api/v1/...` or `/apis/<group>/<version>/...`, then `[namespaces/<name>/]<resource>`.
fn resource_in_url(url: &[u8]) -> Option<&[u8]> {
    let mut parts = url.split(|&byte| byte == b'/').skip(1);
    let skipped = match parts.next()? {
        b"api" => 1,
        b"apis" => 2,
        _ => return None,
    };
    let first = parts.nth(skipped)?;
    let namespaced = parts
        .nth(1)
        .filter(|part| first == b"namespaces" && !matches!(*part, b"status" | b"finalize"));
    Some(namespaced.unwrap_or(first))
}

/// `/<resource>/...`, with the group before it for a custom resource.
fn resource_in_key(key: &[u8]) -> Option<&[u8]> {
    // A few resources are stored under older names.
    let renamed: [(&[u8], &[u8]); 3] = [
        (b"/minions", b"nodes"),
        (b"/services/endpoints", b"endpoints"),
        (b"/controllers", b"replicationcontrollers"),
    ];
    let is_under = |prefix| {
        key.strip_prefix(prefix)
            .is_some_and(|rest: &[u8]| matches!(rest.first(), None | Some(b'/')))
    };
    let current = renamed.into_iter().find(|(prefix, _)| is_under(*prefix)).map(|(_, name)| name);
    current.or_else(|| {
        key.split(|&byte| byte == b'/').find(|part| !part.is_empty() && !part.contains(&b'.'))
    })
}
