//! The loop that reads, counts, saves and answers.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use serde::Serialize;

use super::checkpoint::Checkpoint;
use super::inputs::Inputs;
use super::reload::{Reloader, Settings};
use super::scrapers::Scrapers;
use super::{gauges, status};
use crate::metrics::{Format, Gauge, own};
use crate::pipeline::{Pipeline, Stream};
use crate::server::{Request, Scraper};
use crate::state::Store;
use crate::tail::{Notice, Sink};

/// Each waking starts with cold caches, so polling more often makes a flood dearer.
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// Between scrapes, a kill costs only reading these seconds of logs again.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);
/// Once a file is gone, its counts are nowhere else.
const SAVE_INTERVAL_AFTER_DELETION: Duration = Duration::from_secs(1);
/// A write that takes longer is a stalled disk.
const DISK_PATIENCE: Duration = Duration::from_secs(2);
const DISK_PATIENCE_AT_EXIT: Duration = Duration::from_secs(10);

pub struct Engine {
    pub(super) inputs: Inputs,
    pub(super) pipeline: Pipeline,
    pub(super) reloader: Reloader,
    pub(super) store: Store,
    pub(super) started: SystemTime,
    pub(super) telemetry_path: String,
    scrapers: Scrapers,
    /// What was there at the start has been read.
    ready: Arc<AtomicBool>,
    /// While catching up after a start or a reload, the components that were counted before it.
    /// What any other turns out to have logged is history, and no burst.
    known_components: Option<BTreeSet<String>>,
    has_more: bool,
    last_save: Instant,
    save_interval: Duration,
}

fn checkpoint<'a>(
    inputs: &'a Inputs,
    pipeline: &'a Pipeline,
    scrapers: &'a Scrapers,
) -> impl Serialize + 'a {
    Checkpoint {
        logs: inputs.tailer.logs(),
        journal: inputs.journal.position(),
        units: &inputs.unit_streams,
        counts: pipeline.registry.counts(),
        scrapers,
    }
}

impl Engine {
    pub fn new(
        settings: Settings,
        reloader: Reloader,
        store: Store,
        saved: Checkpoint,
        ready: Arc<AtomicBool>,
        telemetry_path: String,
    ) -> Self {
        let pipeline = Pipeline::new(settings.ruleset, settings.limits, saved.counts);
        Self {
            known_components: Some(pipeline.registry.counted_components()),
            inputs: Inputs::new(
                settings.followed,
                &reloader.flags.journal_folders,
                saved.logs,
                saved.journal,
                saved.units,
            ),
            pipeline,
            reloader,
            store,
            started: SystemTime::now(),
            telemetry_path,
            scrapers: saved.scrapers,
            ready,
            has_more: false,
            last_save: Instant::now(),
            save_interval: SAVE_INTERVAL,
        }
    }

    /// Returns when `requests` is closed.
    pub fn run(mut self, requests: &Receiver<Request>) {
        self.look(true);
        let mut next_poll = Instant::now();
        loop {
            let wait = if self.has_more {
                Duration::ZERO
            } else {
                next_poll.saturating_duration_since(Instant::now())
            };
            match requests.recv_timeout(wait) {
                Ok(request) => self.answer(request),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if Instant::now() >= next_poll {
                self.poll();
                next_poll = Instant::now() + POLL_INTERVAL;
            }
            self.read();
        }
        self.store.save_and_sync(
            &checkpoint(&self.inputs, &self.pipeline, &self.scrapers),
            DISK_PATIENCE_AT_EXIT,
        );
    }

    pub(super) fn is_ready(&self) -> bool {
        self.ready.load(Ordering::Relaxed)
    }

    fn poll(&mut self) {
        self.reloader.watch_file();
        // History has a fixed end, so that a flood cannot put off readiness for ever.
        if self.is_ready() {
            self.look(false);
        }
        if self.last_save.elapsed() >= self.save_interval {
            (self.last_save, self.save_interval) = (Instant::now(), SAVE_INTERVAL);
            self.pipeline.registry.drop_idle_series();
            self.store.save_in_background(
                &checkpoint(&self.inputs, &self.pipeline, &self.scrapers),
                DISK_PATIENCE,
            );
        }
    }

    fn with_sink<T>(
        &mut self,
        action: impl FnOnce(&mut Inputs, SystemTime, Sink<Stream>) -> T,
    ) -> T {
        let now = Timestamp::now();
        self.pipeline.registry.now = now.as_second();
        action(&mut self.inputs, SystemTime::now(), &mut |component, stream, notice| {
            if matches!(notice, Notice::FileEnded(_)) {
                self.save_interval = SAVE_INTERVAL_AFTER_DELETION;
            }
            stream.clock.set_latest(now);
            self.pipeline.handle(component, stream, notice, |_| {});
        })
    }

    fn look(&mut self, is_thorough: bool) {
        if let Some(Settings { ruleset, limits, followed }) = self.reloader.reload() {
            self.pipeline = Pipeline::new(ruleset, limits, self.pipeline.registry.take_counts());
            self.known_components
                .get_or_insert_with(|| self.pipeline.registry.counted_components());
            self.inputs.follow(followed, &self.reloader.flags.journal_folders);
        }
        self.with_sink(|inputs, now, sink| inputs.look(is_thorough, now, sink));
        self.has_more = true;
    }

    fn read(&mut self) {
        self.has_more = self.has_more && self.with_sink(Inputs::read);
        if let Some(known) = self.known_components.take_if(|_| !self.has_more) {
            self.pipeline.registry.reveal_components_other_than(&known);
        }
        if !self.has_more && !self.is_ready() {
            match self.inputs.sources().map(|source| source.files).sum() {
                0 => log::warn!(
                    "ready, but there are no control-plane logs in {} or any other source yet",
                    self.reloader.flags.pod_logs.display()
                ),
                files => log::info!("ready, following {files} files"),
            }
            self.ready.store(true, Ordering::Relaxed);
        }
    }

    fn read_until(&mut self, deadline: Instant) {
        self.read();
        while self.has_more && Instant::now() < deadline {
            self.read();
        }
    }

    fn answer(&mut self, request: Request) {
        // A client that has left needs no answer.
        match request {
            Request::Scrape { format, scraper, deadline, reply } => {
                let patience =
                    DISK_PATIENCE.min(deadline.saturating_duration_since(Instant::now()) / 2);
                if !self.is_ready() {
                    self.read_until(deadline);
                }
                if self.is_ready() {
                    self.look(true);
                    self.read_until(deadline);
                    let scraper = scraper.filter(|_| !reply.is_closed());
                    reply.send(self.page(format, scraper.as_ref(), patience)).ok();
                }
            }
            Request::Status { reply } => _ = reply.send(status::page(self)),
        }
    }

    fn page(&mut self, format: Format, scraper: Option<&Scraper>, patience: Duration) -> String {
        let registry = &mut self.pipeline.registry;
        let followed = self.inputs.sources().filter(|source| source.files > 0);
        followed.for_each(|source| registry.follow(source.component));
        let births = registry.births();
        let newest_revealed =
            scraper.map_or(births, |scraper| self.scrapers.visit(scraper, births));
        // Saved before it is served, so that no counter can come back lower after a kill.
        self.store.save(&checkpoint(&self.inputs, &self.pipeline, &self.scrapers), patience);
        let flags = [
            (own::STATE_SAVED, self.store.is_healthy()),
            (own::CONFIG_RELOADED, self.reloader.is_healthy),
        ];
        let flags =
            flags.map(|(description, is_set)| Gauge::single(&description, u8::from(is_set).into()));
        let gauges = gauges::of_inputs(&self.inputs)
            .into_iter()
            .chain(flags)
            .chain(gauges::of_process(self.started));
        self.pipeline.registry.page(format, gauges.collect(), newest_revealed)
    }
}
