//! Any bytes, cut anywhere, with any pauses, make a page without control characters.
#![no_main]

use std::time::Duration;

use kubelog_exporter_fuzz::count;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, bytes)) = bytes.split_last() else { return };
    let (pieces, pause) =
        (bytes.chunks(usize::from(choice) + 1), Duration::from_secs(u64::from(choice % 8)));
    let page = count(Default::default(), &mut Default::default(), pieces, pause);
    assert!(!page.contains(|letter: char| letter.is_control() && letter != '\n'));
});
