//! Logs of any size, made from the recordings, with the counts that they should give.

pub mod counts;
pub mod journal;
mod recordings;
mod template;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use counts::Counts;
use recordings::{RECORDS, Record};
use template::Template;
pub use template::Variation;

pub const MB: u64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Kind {
    /// Informational records that tell of no failure
    Quiet,
    /// Every record of the text recordings
    Mixed,
    /// A storm of refused connections, with their echoes
    Refused,
    /// A storm of failed webhook calls, with their echoes
    Webhooks,
    /// Multi-line Trace blocks
    Traces,
    /// Every record of etcd
    EtcdJson,
    /// Every record of the Kubernetes components that logged JSON
    KlogJson,
}

impl Kind {
    pub fn name(self) -> String {
        self.to_possible_value().unwrap().get_name().to_owned()
    }

    fn takes(self, record: &Record) -> bool {
        let (text, counts) = (&record.text, &record.counts);
        match self {
            Self::EtcdJson => record.by_etcd,
            Self::KlogJson => record.in_json_recording && !record.by_etcd,
            _ if record.in_json_recording => false,
            Self::Mixed => true,
            Self::Quiet => {
                let is_info = text.starts_with('I') || text.starts_with(r#"{"level":"info""#);
                let events = counts.lines_with_literal + counts.families.iter().sum::<u64>();
                is_info && events == 0 && !text.contains(" leader ")
            }
            Self::Refused => text.contains("connection refused") && !text.contains("webhook"),
            Self::Webhooks => text.contains("failed calling webhook"),
            Self::Traces => counts::is_trace(text),
        }
    }
}

pub struct Corpus {
    pub path: PathBuf,
    pub counts: Counts,
}

impl Corpus {
    /// Writes the corpus into `folder`, unless it is there already.
    pub fn obtain(kind: Kind, megabytes: u64, folder: &Path) -> Result<Self> {
        let path = folder.join(format!("{}-{megabytes}MB.log", kind.name()));
        // Written last, so that it also marks the corpus as whole.
        let counts_path = path.with_extension("json");
        if !counts_path.exists() {
            let mut file = File::create(&path)?;
            let counts = generate(kind, megabytes * MB, &mut Variation::default(), &mut file)?;
            fs::write(&counts_path, serde_json::to_vec(&counts)?)?;
        }
        let counts = serde_json::from_slice(&fs::read(counts_path)?)?;
        Ok(Self { path, counts })
    }
}

/// Goes through the records again and again, each time in a new order.
pub fn generate(
    kind: Kind,
    bytes: u64,
    variation: &mut Variation,
    out: &mut impl Write,
) -> Result<Counts> {
    let mut records: Vec<&Record> = RECORDS.iter().filter(|r| kind.takes(r)).collect();
    let (mut round, mut counts) = (String::new(), Counts::default());
    while counts.bytes < bytes {
        variation.rng.shuffle(&mut records);
        round.clear();
        for record in &records {
            if counts.bytes + round.len() as u64 >= bytes {
                break;
            }
            record.template.write(variation, &mut round);
            counts += record.counts;
        }
        counts.bytes += round.len() as u64;
        out.write_all(round.as_bytes())?;
    }
    Ok(counts)
}

/// One failure each of so many webhooks, which makes as many series.
pub fn distinct_webhooks(webhooks: usize, out: &mut impl Write) -> Result<Counts> {
    let (mut log, mut counts) = (String::new(), Counts::default());
    let mut variation = Variation::default();
    for number in 0..webhooks {
        let name = format!("validate.tenant-{number}.example.com");
        let line = format!(
            "2026-01-02T03:04:05Z stderr F W0102 03:04:05.000001       1 dispatcher.go:210] \
             Failed calling webhook, failing open {name}: failed calling webhook \"{name}\": \
             failed to call webhook: Post \"https://hooks.lab.svc:443/validate\": EOF"
        );
        Template::new(&[&line]).write(&mut variation, &mut log);
        counts += Counts::of(&[&line], &line);
    }
    counts.bytes = log.len() as u64;
    out.write_all(log.as_bytes())?;
    Ok(counts)
}
