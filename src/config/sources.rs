//! Which logs to follow: the usual ones, a preset's, the file's and the flags'.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use glob::Pattern;
use serde::Deserialize;

use super::yaml::Source;
use crate::matcher::Fault;
use crate::tail::{FileSource, PodSource, Sources, component};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Preset {
    Kubeadm,
    Rke2,
    Talos,
    Openshift,
    K3s,
    K0s,
    Microk8s,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Sources")]
pub struct SourceFlags {
    /// The kubelet's folder of pod logs
    #[arg(
        long = "path.pod-logs",
        env = "KUBELOG_PATH_POD_LOGS",
        value_name = "DIR",
        default_value = "/var/log/pods"
    )]
    pub pod_logs: PathBuf,
    /// Further files to follow, along with their rotated forms; repeatable
    #[arg(long = "path.log", env = "KUBELOG_PATH_LOG", value_name = "GLOB")]
    pub logs: Vec<String>,
    /// Also follow the files and journal units of this distribution
    #[arg(long, env = "KUBELOG_PRESET", value_name = "NAME")]
    pub preset: Option<Preset>,
    /// A systemd unit to follow in the journal; repeatable
    #[arg(long = "journal.unit", env = "KUBELOG_JOURNAL_UNIT", value_name = "UNIT")]
    pub units: Vec<String>,
    /// Where the journal's files are; repeatable
    #[arg(long = "path.journal", env = "KUBELOG_PATH_JOURNAL", value_name = "DIR", default_values = ["/var/log/journal", "/run/log/journal"])]
    pub journal_folders: Vec<PathBuf>,
}

/// Sources as YAML lists them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Listed {
    pods: Vec<PodSource>,
    files: Vec<ListedFile>,
    journal: Vec<ListedUnit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListedFile {
    path: String,
    component: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListedUnit {
    unit: String,
    component: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub name: String,
    pub component: String,
}

pub struct Followed {
    pub files: Sources,
    pub units: Vec<Unit>,
}

impl Listed {
    pub(super) fn check(&self, place: &Fault) -> Result<(), Fault> {
        let check_name = |name: &String, place: Fault| {
            let is_allowed =
                |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
            let is_name = (1..64).contains(&name.len()) && name.chars().all(is_allowed);
            is_name.then_some(()).ok_or_else(|| {
                place.because(format!(
                    "{name:?} is not a name: use up to 63 letters, digits and - _ ."
                ))
            })
        };
        for (index, pods) in self.pods.iter().enumerate() {
            pods.namespaces
                .iter()
                .chain(&pods.containers)
                .try_for_each(|name| check_name(name, place.key("pods").index(index)))?;
        }
        for (index, file) in self.files.iter().enumerate() {
            let place = place.key("files").index(index);
            glob(&file.path).map_err(|error| place.key("path").because(format!("{error:#}")))?;
            file.component.iter().try_for_each(|name| check_name(name, place.key("component")))?;
        }
        let mut components = self
            .journal
            .iter()
            .enumerate()
            .filter_map(|(index, unit)| Some((index, unit.component.as_ref()?)));
        components.try_for_each(|(index, name)| {
            check_name(name, place.key("journal").index(index).key("component"))
        })
    }
}

/// Absolute, so that a log is the same log whatever the working folder.
fn glob(pattern: &str) -> Result<Pattern> {
    let base = Pattern::escape(&path::absolute(".").unwrap_or_default().to_string_lossy());
    let absolute = path::absolute(Path::new(&base).join(pattern))?;
    anyhow::ensure!(!pattern.is_empty(), "the path is empty");
    Pattern::new(&absolute.to_string_lossy()).with_context(|| format!("{pattern:?} is not a glob"))
}

impl Followed {
    pub(super) fn gather(
        flags: &SourceFlags,
        preset: Option<Preset>,
        from_file: &Listed,
    ) -> Result<Self> {
        let presets: BTreeMap<String, Listed> =
            Source::built_in("config/presets.yaml", include_str!("../../config/presets.yaml"))
                .parse()?;
        let from_flags = Listed {
            pods: Vec::new(),
            files: flags
                .logs
                .iter()
                .map(|path| ListedFile { path: path.clone(), component: None })
                .collect(),
            journal: flags
                .units
                .iter()
                .map(|unit| ListedUnit { unit: unit.clone(), component: None })
                .collect(),
        };
        let preset = preset
            .and_then(|preset| preset.to_possible_value())
            .map(|name| &presets[name.get_name()]);
        let mut files =
            Sources { pod_logs: path::absolute(&flags.pod_logs)?, ..Sources::default() };
        let mut units = Vec::<Unit>::new();
        // The first to name a log gives it its component.
        for listed in [from_file, &from_flags, &presets["common"]].into_iter().chain(preset) {
            files.pods.extend_from_slice(&listed.pods);
            for ListedFile { path, component } in &listed.files {
                files.files.push(FileSource { glob: glob(path)?, component: component.clone() });
            }
            for ListedUnit { unit, component } in &listed.journal {
                let name = unit.strip_suffix(".service").unwrap_or(unit).to_owned();
                let component = component
                    .as_deref()
                    .or(component::named_in(unit))
                    .unwrap_or(component::UNKNOWN)
                    .to_owned();
                if units.iter().all(|known| known.name != name) {
                    units.push(Unit { name, component });
                }
            }
        }
        Ok(Self { files, units })
    }
}
