//! What is measured afresh for each scrape.

use std::collections::BTreeMap;
use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::process::{Resource, getrlimit};
use rustix::time::{ClockId, clock_gettime};

use super::inputs::{Inputs, Trouble};
use crate::metrics::{Gauge, own};
use crate::tail::component;

#[derive(Default)]
struct Health {
    files: usize,
    unread_bytes: u64,
    last_record: Option<SystemTime>,
    unreadable: BTreeMap<&'static str, usize>,
}

fn unix_seconds(time: SystemTime) -> f64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as f64 / 1e3
}

pub fn of_inputs(inputs: &Inputs) -> [Gauge; 4] {
    let mut components = BTreeMap::<&str, Health>::new();
    for source in inputs.sources() {
        let health = components.entry(source.component).or_default();
        health.files += source.files;
        health.unread_bytes += source.unread_bytes;
        health.last_record = health.last_record.max(source.last_record);
    }
    for trouble in inputs.troubles() {
        *components
            .entry(trouble.component)
            .or_default()
            .unreadable
            .entry(trouble.cause())
            .or_default() += 1;
    }
    if components.is_empty() {
        // Blind must look different from quiet.
        components.insert(component::UNKNOWN, Health::default());
    }
    let labelled = || {
        components.iter().map(|(name, health)| (vec![("component", (*name).to_owned())], health))
    };
    let unreadable = labelled().flat_map(|(labels, health)| {
        Trouble::CAUSES.map(|cause| {
            let labels = labels.iter().cloned().chain([("cause", cause.to_owned())]).collect();
            (labels, health.unreadable.get(cause).copied().unwrap_or(0) as f64)
        })
    });
    [
        Gauge::new(
            &own::FILES_FOLLOWED,
            labelled().map(|(labels, health)| (labels, health.files as f64)),
        ),
        Gauge::new(
            &own::UNREAD_BYTES,
            labelled().map(|(labels, health)| (labels, health.unread_bytes as f64)),
        ),
        Gauge::new(
            &own::LAST_RECORD,
            labelled()
                .filter_map(|(labels, health)| Some((labels, unix_seconds(health.last_record?)))),
        ),
        Gauge::new(&own::UNREADABLE_FILES, unreadable),
    ]
}

pub fn of_process(started: SystemTime) -> impl Iterator<Item = Gauge> {
    let memory = fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let bytes = |field: usize| {
        Some(memory.split(' ').nth(field)?.parse::<f64>().ok()? * rustix::param::page_size() as f64)
    };
    let cpu = clock_gettime(ClockId::ProcessCPUTime);
    // The listing's own descriptor is not counted.
    let open =
        fs::read_dir("/proc/self/fd").ok().map(|descriptors| descriptors.count() as f64 - 1.0);
    let measured = [
        (own::PROCESS_CPU, Some(cpu.tv_sec as f64 + cpu.tv_nsec as f64 / 1e9)),
        (own::PROCESS_RESIDENT, bytes(1)),
        (own::PROCESS_VIRTUAL, bytes(0)),
        (own::PROCESS_OPEN_FDS, open),
        (own::PROCESS_MAX_FDS, getrlimit(Resource::Nofile).current.map(|limit| limit as f64)),
        (own::PROCESS_START, Some(unix_seconds(started))),
    ];
    let build = vec![("revision", own::REVISION.to_owned()), ("version", own::VERSION.to_owned())];
    let process = measured
        .into_iter()
        .filter_map(|(description, value)| Some(Gauge::single(&description, value?)));
    [Gauge::new(&own::BUILD_INFO, [(build, 1.0)])].into_iter().chain(process)
}
