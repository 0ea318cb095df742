//! Keeps the slowest traces.

use crate::matcher::trace::Trace;
use crate::pipeline::Seen;
use crate::scan::reader::Place;
use crate::words::excerpt;

const KEPT: usize = 20;
const LONGEST_PART: usize = 120;

/// Parts that a trace does not have are empty.
pub struct Slow {
    pub seconds: f64,
    pub place: Place,
    pub component: String,
    pub operation: String,
    pub resource: String,
    pub client: String,
    pub waited_on: String,
}

/// Slowest first.
#[derive(Default)]
pub struct Slowest(pub Vec<Slow>);

impl Slowest {
    #[inline]
    pub fn offer(&mut self, seconds: f64, seen: &Seen, place: Place) {
        if self.0.get(KEPT - 1).is_none_or(|last| seconds > last.seconds) {
            self.insert(seconds, seen, place);
        }
    }

    #[cold]
    fn insert(&mut self, seconds: f64, seen: &Seen, place: Place) {
        let mut message = Vec::new();
        seen.record.message().decode_into(&mut message);
        let trace = Trace::parse(&message, seen.record).unwrap_or_default();
        let program = trace
            .field("user-agent")
            .and_then(|agent| agent.split(|byte| b"/ ".contains(byte)).next());
        let client: Vec<_> = program.into_iter().chain(trace.field("client")).collect();
        let key = seen.record.field("detail").and_then(|detail| {
            let key = detail.raw.strip_prefix(b"{range_begin:")?;
            key.split(|&byte| byte == b';').next()
        });
        let part = |bytes: &[u8]| excerpt(bytes, LONGEST_PART);
        let slow = Slow {
            seconds,
            place,
            component: seen.component.to_owned(),
            operation: part(trace.operation),
            resource: part(key.unwrap_or(trace.resource)),
            client: part(&client.join(&b" at "[..])),
            waited_on: part(&[trace.waited_on.as_bytes(), trace.slowest_step].concat()),
        };
        self.0.insert(self.0.partition_point(|it| it.seconds >= seconds), slow);
        self.0.truncate(KEPT);
    }
}
