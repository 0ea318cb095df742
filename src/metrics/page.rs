//! Writes the metrics page.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeLabel, EncodeLabelSet, LabelSetEncoder, NoLabelSet, prometheus_text,
    text,
};
use prometheus_client::metrics::MetricType;

use super::family::{Family, Series};
use super::own::Description;
use super::registry::Registry;
use crate::matcher::Metric;

/// An exposition format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Classic,
    OpenMetrics,
}

/// A value that is measured for each page and not kept. One whose name ends in `_total` is a
/// counter, and has no labels.
#[derive(Debug)]
pub struct Gauge {
    name: &'static str,
    help: &'static str,
    samples: Vec<(Vec<(&'static str, String)>, f64)>,
}

impl Gauge {
    pub fn new(
        description: &Description,
        samples: impl IntoIterator<Item = (Vec<(&'static str, String)>, f64)>,
    ) -> Self {
        Self {
            name: description.name,
            help: description.help,
            samples: samples.into_iter().collect(),
        }
    }

    pub fn single(description: &Description, value: f64) -> Self {
        Self::new(description, [(Vec::new(), value)])
    }
}

#[derive(Debug)]
struct Page {
    /// The library wants to own what it encodes, so the registry is lent through this.
    registry: Arc<Registry>,
    gauges: Vec<Gauge>,
    newest_revealed: u64,
}

impl Registry {
    /// Series born after `newest_revealed` are shown at zero.
    pub fn page(&mut self, format: Format, gauges: Vec<Gauge>, newest_revealed: u64) -> String {
        let registry = Arc::new(std::mem::take(self));
        let mut collectors = prometheus_client::registry::Registry::default();
        collectors.register_collector(Box::new(Page {
            registry: Arc::clone(&registry),
            gauges,
            newest_revealed,
        }));
        let mut page = String::new();
        let written = match format {
            Format::Classic => prometheus_text::encode(&mut page, &collectors),
            Format::OpenMetrics => text::encode(&mut page, &collectors),
        };
        written.expect("writing to a string cannot fail");
        drop(collectors);
        *self = Arc::into_inner(registry).expect("the only other reference was just dropped");
        page
    }
}

impl Collector for Page {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        for (metric, family) in
            self.registry.families().filter(|(_, family)| !family.series.is_empty())
        {
            self.encode_family(metric, family, &mut encoder)?;
        }
        for gauge in self.gauges.iter().filter(|gauge| !gauge.samples.is_empty()) {
            let counter = gauge.name.strip_suffix("_total");
            let kind = counter.map_or(MetricType::Gauge, |_| MetricType::Counter);
            let mut family =
                encoder.encode_descriptor(counter.unwrap_or(gauge.name), gauge.help, None, kind)?;
            for (labels, value) in &gauge.samples {
                match counter {
                    Some(_) => family.encode_counter::<NoLabelSet, _, f64>(value, None)?,
                    None if labels.is_empty() => family.encode_gauge(value)?,
                    None => family.encode_family(labels)?.encode_gauge(value)?,
                }
            }
        }
        Ok(())
    }
}

impl Page {
    fn encode_family(
        &self,
        metric: &Metric,
        family: &Family,
        encoder: &mut DescriptorEncoder,
    ) -> fmt::Result {
        let kind = if metric.is_histogram() { MetricType::Histogram } else { MetricType::Counter };
        let mut encoder = encoder.encode_descriptor(metric.family(), &metric.help, None, kind)?;
        let (zero, mut buckets) = (Series::default(), Vec::new());
        for (values, series) in family.sorted() {
            let series = if series.born > self.newest_revealed { &zero } else { series };
            let labels = Labels { metric, values };
            let mut sample = encoder.encode_family(&labels)?;
            if metric.is_histogram() {
                let counts = series.buckets.iter().copied().chain(std::iter::repeat(0));
                buckets.clear();
                buckets.extend(metric.buckets.iter().copied().zip(counts));
                buckets.push((
                    f64::INFINITY,
                    series.count.saturating_sub(series.buckets.iter().sum()),
                ));
                sample.encode_histogram::<NoLabelSet>(series.sum, series.count, &buckets, None)?;
            } else {
                sample.encode_counter::<NoLabelSet, _, u64>(&series.count, None)?;
            }
        }
        Ok(())
    }
}

struct Labels<'a, V> {
    metric: &'a Metric,
    values: V,
}

impl<'a, V: Iterator<Item = &'a str> + Clone> EncodeLabelSet for Labels<'a, V> {
    fn encode(&self, encoder: &mut LabelSetEncoder) -> fmt::Result {
        let names = ["component"]
            .into_iter()
            .chain(self.metric.labels.iter().map(|label| label.name.as_str()));
        // To Prometheus an empty label is no label.
        let mut labels = names.zip(self.values.clone()).filter(|(_, value)| !value.is_empty());
        labels.try_for_each(|label| label.encode(encoder.encode_label()))
    }
}
