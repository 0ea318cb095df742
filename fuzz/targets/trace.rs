//! Whatever follows the opening of either kind of trace, the sums stay finite.
#![no_main]

use std::time::Duration;

use kubelog_exporter_fuzz::count;

const OPENINGS: [&[u8]; 2] =
    [b"I0102 03:04:05.000001       1 trace.go:1] Trace[", b"\n{\"msg\":\"trace"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let pieces = OPENINGS.into_iter().flat_map(|opening| [opening, bytes]);
    let page = count(Default::default(), &mut Default::default(), pieces, Duration::ZERO);
    let mut values = page
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.rsplit(' ').next());
    assert!(values.all(|value| value.parse().is_ok_and(f64::is_finite)));
});
