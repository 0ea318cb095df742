//! Numbers the series that events fall into, for each node apart, and bounds how many there are.

use std::path::Path;

use foldhash::HashMap;

use super::walk::{File, Log};
use crate::matcher::{Event, Metric};
use crate::metrics::label_value;
use crate::words::printable;

pub const MOST_PER_METRIC: usize = 2000;
const OVERFLOW: &[u8] = b"overflow";
/// As a webhook's name, it tells an outage from a broken webhook, so it is never folded.
const APISERVER: &[u8] = b"apiserver";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub metric: usize,
    pub writer: Writer,
    pub labels: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Writer {
    /// Empty unless a name tells.
    pub node: String,
    pub component: String,
}

pub struct Table {
    pub series: Vec<Series>,
    /// Events whose free labels became `overflow`.
    pub folded: u64,
    /// For each log, its node, and the first log of that node.
    nodes: Vec<(String, u32)>,
    numbers: HashMap<Box<[u8]>, usize>,
    sizes: Vec<usize>,
    key: Vec<u8>,
}

impl Series {
    pub fn label<'a>(&'a self, metrics: &[Metric], name: &str) -> Option<&'a str> {
        let labels = &metrics[self.metric].labels;
        Some(&self.labels[labels.iter().position(|label| label.name == name)?])
    }
}

/// Outside a pod's folder, only the names of several logs of one component tell nodes apart.
fn node_of<'a>(log: &'a Log, all: &[Log]) -> &'a str {
    let File { container, path, .. } = &log.files[0];
    if let Some(container) = container {
        return container.node();
    }
    let others = || {
        let alike = all.iter().filter(|other| other.component == log.component);
        alike.map(|other| &other.files[0].path).filter(|other| *other != path)
    };
    let name = path.file_name().and_then(|name| name.to_str()?.split(".log").next());
    let in_name = name.and_then(|name| name.strip_prefix(&log.component)?.strip_prefix('-'));
    let folder = path.ancestors().skip(1).find(|it| !it.ends_with(&log.component));
    let is_apart = |folder: &&Path| others().any(|other| !other.starts_with(folder));
    let in_folder = || folder.filter(is_apart)?.file_name()?.to_str();
    others().next().and_then(|_| in_name.or_else(in_folder)).unwrap_or_default()
}

impl Table {
    pub fn new(logs: &[Log], metrics: &[Metric]) -> Self {
        let mut firsts = HashMap::default();
        let nodes = (0..).zip(logs).map(|(index, log)| {
            let node = node_of(log, logs);
            (printable(node.as_bytes()), *firsts.entry(node).or_insert(index))
        });
        Self {
            series: Vec::new(),
            folded: 0,
            nodes: nodes.collect(),
            numbers: HashMap::default(),
            sizes: vec![0; metrics.len()],
            key: Vec::new(),
        }
    }

    pub fn writer(&self, log: u32, component: &str) -> Writer {
        Writer { node: self.nodes[log as usize].0.clone(), component: component.to_owned() }
    }

    /// The position in `self.series` of the event's series.
    #[inline]
    pub fn number(&mut self, log: u32, component: &str, event: &Event, metric: &Metric) -> usize {
        let owner = (event.metric, log, component);
        if let Some(number) = self.find(owner, event.labels()) {
            return number;
        }
        if self.sizes[event.metric] < MOST_PER_METRIC {
            return self.insert(owner, event.labels());
        }
        let folded = event.labels().zip(&metric.labels).map(|(value, label)| {
            let is_listed = label.values.iter().any(|it| it.as_bytes() == value);
            let is_kept = is_listed || value.is_empty() || value == APISERVER;
            if is_kept { value } else { OVERFLOW }
        });
        self.folded += u64::from(!folded.clone().eq(event.labels()));
        let known = self.find(owner, folded.clone());
        known.unwrap_or_else(|| self.insert(owner, folded))
    }

    #[inline]
    fn find<'a>(
        &mut self,
        (metric, log, component): (usize, u32, &str),
        labels: impl Iterator<Item = &'a [u8]>,
    ) -> Option<usize> {
        let owner = (metric as u64) << 32 | u64::from(self.nodes[log as usize].1);
        self.key.clear();
        self.key.extend_from_slice(&owner.to_le_bytes());
        self.key.extend_from_slice(component.as_bytes());
        for value in labels {
            self.key.push(b'\t');
            self.key.extend_from_slice(value);
        }
        self.numbers.get(&self.key[..]).copied()
    }

    #[cold]
    fn insert<'a>(
        &mut self,
        owner: (usize, u32, &str),
        labels: impl Iterator<Item = &'a [u8]>,
    ) -> usize {
        let labels: Vec<_> = labels.map(|value| label_value(value).0).collect();
        if let Some(number) = self.find(owner, labels.iter().map(String::as_bytes)) {
            return number;
        }
        let (metric, log, component) = owner;
        self.numbers.insert(self.key[..].into(), self.series.len());
        self.sizes[metric] += 1;
        self.series.push(Series { metric, writer: self.writer(log, component), labels });
        self.series.len() - 1
    }
}
