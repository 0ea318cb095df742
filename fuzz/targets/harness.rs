//! What the targets share.

use std::cell::RefCell;
use std::time::Duration;

use kubelog_exporter::config::Config;
use kubelog_exporter::metrics::{Counts, Format, Registry};
use kubelog_exporter::pipeline::{Limits, Pipeline, Stream};
use kubelog_exporter::tail::{Block, Notice};

/// Small, so that inputs reach them.
const LIMITS: Limits = Limits { record_bytes: 512, series: 100 };

thread_local! {
    static PIPELINE: RefCell<Pipeline> = {
        let ruleset = Config::load(None).and_then(|config| config.ruleset()).expect("the built-in rules are valid");
        RefCell::new(Pipeline::new(ruleset, LIMITS, Counts::default()))
    };
}

/// Feeds the pieces to the built-in rules, with a pause after each, and returns the page.
pub fn count<'a>(
    counts: Counts,
    stream: &mut Stream,
    pieces: impl Iterator<Item = &'a [u8]>,
    pause: Duration,
) -> String {
    PIPELINE.with_borrow_mut(|pipeline| {
        pipeline.registry =
            Registry::new(&pipeline.matcher.ruleset().metrics, LIMITS.series, counts);
        let notices = pieces.flat_map(|bytes| {
            [
                Notice::Block(Block { file: 0, starts_file: false, bytes }),
                Notice::CaughtUp { still_for: pause, has_ended: false },
            ]
        });
        for notice in notices.chain([Notice::Ended]) {
            pipeline.handle("fuzz", stream, notice, |seen| {
                let record = seen.record;
                _ = (
                    record.message(),
                    record.error(),
                    record.file(),
                    record.severity(),
                    seen.clock.time(record),
                );
            });
        }
        pipeline.registry.page(Format::OpenMetrics, Vec::new(), u64::MAX)
    })
}
