//! The daemon's parts, driven by hand.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use kubelog_exporter::matcher::{Ruleset, spec};
use kubelog_exporter::metrics::Counts;
use kubelog_exporter::pipeline::{Limits, Pipeline, Stream};
use kubelog_exporter::tail::{FileSource, Logs, Notice, PodSource, Sources, Tailer};

use crate::support::logs::Node;

/// An event counts only if all its lines and parts were joined.
const RULES: &str = "
metrics: [{name: events_total, help: a, labels: {event: []}}]
rules: [{name: a, metric: events_total, match: {message: '*begin <event> *end <same>.'}, labels: {event: <event>-<same>}}]";

pub struct Exporter {
    sources: Sources,
    tailer: Tailer<Stream>,
    pipeline: Pipeline,
    saved: String,
}

fn pipeline(counts: Counts) -> Pipeline {
    let document: spec::Document = serde_yaml::from_str(RULES).unwrap();
    Pipeline::new(Ruleset::compile(&[document], &[]).unwrap(), Limits::default(), counts)
}

impl Exporter {
    pub fn new(node: &Node) -> Self {
        let sources = Sources {
            pod_logs: node.path("pods"),
            pods: vec![PodSource {
                namespaces: vec!["kube-system".into()],
                containers: vec!["etcd".into(), "kube-apiserver".into()],
            }],
            files: vec![FileSource {
                glob: node.path("files/*.log").to_str().unwrap().parse().unwrap(),
                component: None,
            }],
        };
        let tailer = Tailer::new(sources.clone(), Logs::new());
        let mut exporter =
            Self { sources, tailer, pipeline: pipeline(Counts::default()), saved: String::new() };
        exporter.save();
        exporter
    }

    /// Reads for this many turns, going by what it saw at its last look, and then looks again.
    pub fn poll(&mut self, turns: usize) {
        let sink = &mut |component: &str, stream: &mut Stream, notice: Notice| {
            self.pipeline.handle(component, stream, notice, |_| {})
        };
        (0..turns).for_each(|_| _ = self.tailer.read(SystemTime::now(), sink));
        self.tailer.glance(SystemTime::now(), sink);
    }

    /// Looks, and so holds every file open, but reads nothing.
    pub fn look(&mut self) {
        self.tailer.look(SystemTime::now(), &mut |component, stream, notice| {
            self.pipeline.handle(component, stream, notice, |_| {})
        });
    }

    /// How often each event has been counted.
    pub fn scrape(&mut self, seconds_later: u64) -> BTreeMap<String, u64> {
        self.look();
        let now = SystemTime::now() + Duration::from_secs(seconds_later);
        while self.tailer.read(now, &mut |component, stream, notice| {
            self.pipeline.handle(component, stream, notice, |_| {})
        }) {}
        self.save();
        let (_, family) = self.pipeline.registry.families().next().unwrap();
        family
            .sorted()
            .map(|(labels, series)| (labels.last().unwrap().to_owned(), series.count))
            .collect()
    }

    pub fn save(&mut self) {
        self.saved =
            serde_json::to_string(&(self.tailer.logs(), self.pipeline.registry.counts())).unwrap();
    }

    pub fn crash(&mut self) {
        let (logs, counts) = serde_json::from_str(&self.saved).unwrap();
        (self.tailer, self.pipeline) = (Tailer::new(self.sources.clone(), logs), pipeline(counts));
    }
}
