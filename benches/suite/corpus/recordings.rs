//! Reads the recorded control planes as whole records.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::counts::{Counts, FAMILIES};
use super::template::Template;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

pub static RECORDS: LazyLock<Vec<Record>> =
    LazyLock::new(|| read_all().expect("the recordings are readable and count as expected"));

pub struct Record {
    /// Without CRI framing, and with partial lines joined.
    pub text: String,
    pub template: Template,
    pub counts: Counts,
    pub by_etcd: bool,
    /// From a control plane that ran with `--logging-format=json`.
    pub in_json_recording: bool,
}

fn read_all() -> Result<Vec<Record>> {
    let mut all = Vec::new();
    for expected in glob::glob(&format!("{}/*/expected.json", glob::Pattern::escape(FOLDER)))? {
        let expected = expected?;
        let pods = expected.with_file_name("pods");
        let pods = glob::Pattern::escape(&pods.to_string_lossy());
        let mut records = Vec::new();
        for log in glob::glob(&format!("{pods}/*/*/*.log"))? {
            records.extend(read_log(&log?)?);
        }
        check(&records, &expected).with_context(|| expected.display().to_string())?;
        all.extend(records);
    }
    ensure!(!all.is_empty(), "there are no recordings in {FOLDER}");
    Ok(all)
}

fn read_log(path: &Path) -> Result<Vec<Record>> {
    let log = fs::read_to_string(path)?;
    let lines: Vec<&str> = log.lines().collect();
    let recording = path.iter().rev().nth(4).unwrap_or_default();
    let records = lines.chunk_by(|before, line| unframe(before).0 || !starts_record(line));
    let records = records.map(|lines| {
        let parts = lines.iter().map(|line| unframe(line));
        let text: String = parts
            .flat_map(|(is_partial, text)| [text, if is_partial { "" } else { "\n" }])
            .collect();
        Record {
            template: Template::new(lines),
            counts: Counts::of(lines, &text),
            by_etcd: path.parent().is_some_and(|folder| folder.ends_with("etcd")),
            in_json_recording: recording.to_string_lossy().contains("json"),
            text,
        }
    });
    Ok(records.collect())
}

/// Whether a CRI line is partial, and its text.
pub fn unframe(line: &str) -> (bool, &str) {
    let mut fields = line.splitn(4, ' ').skip(2);
    (fields.next() == Some("P"), fields.next().unwrap_or(""))
}

fn starts_record(line: &str) -> bool {
    matches!(
        unframe(line).1.as_bytes(),
        [b'I' | b'W' | b'E' | b'F', b'0' | b'1', ..] | [b'{', b'"', ..]
    )
}

fn check(records: &[Record], expected: &Path) -> Result<()> {
    let rows: Vec<Value> = serde_json::from_slice(&fs::read(expected)?)?;
    for (index, (family, _)) in FAMILIES.into_iter().enumerate() {
        let is_total = |row: &&Value| row["metric"] == family && row["labels"] == json!({});
        let total = &rows.iter().find(is_total).context(family)?["value"];
        let counted: u64 = records.iter().map(|r| r.counts.families[index]).sum();
        ensure!(*total == counted, "{family}: {counted}, not {total}");
    }
    Ok(())
}
