//! Makes copies of a record that differ as real ones do: in times, addresses, names and ids.

use std::fmt::Write;
use std::sync::LazyLock;

use fastrand::Rng;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

#[derive(Clone, Copy)]
enum Slot {
    RuntimeTime,
    KlogTime,
    ZapTime,
    UnixMillis,
    Host,
    Namespace,
    Id,
    TraceId,
}

/// The group in each pattern is what varies. Webhook names stay: the recordings have hundreds.
const SLOTS: [(Slot, &str); 8] = [
    (Slot::RuntimeTime, r"^([0-9T:.-]+Z) "),
    (Slot::KlogTime, r"[IWEF](\d{4} \d\d:\d\d:\d\d\.\d{6}) "),
    (Slot::ZapTime, r#""ts":"([0-9T:.-]+Z)""#),
    (Slot::UnixMillis, r#""ts":([0-9.]+)"#),
    (Slot::Host, r"(127\.\d+\.\d+\.\d+)"),
    (Slot::Namespace, r#"[/:"](lab)[/,"]"#),
    (Slot::Id, r"([0-9a-f]{8})-[0-9a-f]{4}-"),
    (Slot::TraceId, r"race\[(\d+)\]"),
];
const NAMESPACES: [&str; 6] = ["default", "shop", "payments", "ci", "monitoring", "team-data"];
const HOSTS: u8 = 12;

/// Fixed text, and the slot that follows it.
pub struct Template(Vec<(String, Option<Slot>)>);

/// The seeded source of everything that varies.
pub struct Variation {
    pub rng: Rng,
    now: Timestamp,
}

impl Default for Variation {
    fn default() -> Self {
        Self { rng: Rng::with_seed(1), now: Timestamp::constant(1_767_323_045, 0) }
    }
}

impl Template {
    pub fn new(lines: &[&str]) -> Self {
        static ANY_SLOT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("(?m-u){}", SLOTS.map(|slot| slot.1).join("|"))).unwrap()
        });
        let text = lines.join("\n") + "\n";
        let (mut pieces, mut done) = (Vec::new(), 0);
        for groups in ANY_SLOT.captures_iter(&text) {
            for (group, (slot, _)) in groups.iter().skip(1).zip(SLOTS) {
                if let Some(group) = group {
                    pieces.push((text[done..group.start()].to_owned(), Some(slot)));
                    done = group.end();
                }
            }
        }
        pieces.push((text[done..].to_owned(), None));
        Self(pieces)
    }

    /// Appends a copy that is up to 2 ms later than the one before.
    pub fn write(&self, variation: &mut Variation, out: &mut String) {
        let Variation { rng, now } = variation;
        *now += SignedDuration::from_nanos(rng.i64(1_000..2_000_000));
        let (host, id) = (10 + rng.u8(..HOSTS), rng.u32(..));
        let namespace = NAMESPACES[rng.usize(..NAMESPACES.len())];
        for (text, slot) in &self.0 {
            out.push_str(text);
            let Some(slot) = slot else { continue };
            let written = match slot {
                Slot::RuntimeTime => write!(out, "{now}"),
                Slot::KlogTime => {
                    let time = Offset::UTC.to_datetime(*now);
                    let (month, day) = (time.month(), time.day());
                    write!(out, "{month:02}{day:02} {:.6}", time.time())
                }
                Slot::ZapTime => write!(out, "{now:.6}"),
                Slot::UnixMillis => write!(out, "{}.{:03}", now.as_millisecond(), id % 1000),
                Slot::Host => write!(out, "10.0.{}.{host}", host % 3),
                Slot::Namespace => out.write_str(namespace),
                Slot::Id => write!(out, "{id:08x}"),
                Slot::TraceId => write!(out, "{}", id / 2),
            };
            written.expect("a string takes any text");
        }
    }
}
