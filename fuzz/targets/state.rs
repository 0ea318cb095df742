//! Any file is refused or opens, and any state that opens can be used and saved again.
#![no_main]

use std::time::Duration;

use kubelog_exporter::daemon::Checkpoint;
use kubelog_exporter::state::format::{Encoded, decode};
use kubelog_exporter_fuzz::count;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = decode::<Checkpoint>(bytes);
    // No fuzzer guesses a checksum, so the body is also tried without one.
    let Ok(mut state) = serde_json::from_slice::<Checkpoint>(bytes) else { return };
    let encoded = Encoded::new(&state).expect("what was read can be written");
    decode::<Checkpoint>(&[encoded.header().as_bytes(), &encoded.body].concat())
        .expect("what was written can be read");
    for log in state.logs.values_mut() {
        let more: [&[u8]; 2] = [b"dial tcp 192.0.2.1:1: connect: ", b"connection refused\n"];
        count(
            std::mem::take(&mut state.counts),
            &mut log.stream,
            more.into_iter(),
            Duration::from_secs(5),
        );
    }
});
