//! Finds the files that the sources name.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

use super::rotation::Name;
use super::{Unreadable, component};

#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Holds `<namespace>_<pod>_<uid>/<container>/<restart count>.log`.
    pub pod_logs: PathBuf,
    pub pods: Vec<PodSource>,
    pub files: Vec<FileSource>,
}

/// Each of these containers in each of these namespaces, by exact name.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PodSource {
    pub namespaces: Vec<String>,
    pub containers: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FileSource {
    pub glob: Pattern,
    pub component: Option<String>,
}

pub struct Found {
    /// The log's live file, with symlinks resolved. It need not exist.
    pub live: PathBuf,
    pub found_as: PathBuf,
    pub component: String,
    pub restarts_since: usize,
}

#[derive(Default)]
pub struct Discovery {
    pub found: Vec<Found>,
    /// Where a change is likely to bring a new log.
    pub folders: Vec<PathBuf>,
    pub unreadable: Vec<Unreadable>,
}

impl FileSource {
    /// A rotated file matches if its live file would, which may be missing for now.
    fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let live = path
            .file_name()
            .and_then(|name| name.to_str())
            .map(|name| path.with_file_name(Name::parse(name).live));
        live.as_deref()
            .into_iter()
            .chain([path])
            .any(|path| self.glob.matches_path_with(path, options))
    }

    fn component_of(&self, path: &Path) -> String {
        self.component.as_deref().unwrap_or_else(|| component::of_path(path)).to_owned()
    }
}

impl Sources {
    fn in_namespace_of<'a>(&'a self, pod: &'a str) -> impl Iterator<Item = &'a PodSource> + Clone {
        let namespace = pod.split_once('_').map(|(namespace, _)| namespace);
        self.pods
            .iter()
            .filter(move |source| source.namespaces.iter().any(|it| Some(it.as_str()) == namespace))
    }

    fn has_container(&self, pod: &str, container: &str) -> bool {
        self.in_namespace_of(pod).any(|source| source.containers.iter().any(|it| it == container))
    }

    /// Whether a log that was once found by this path is still a source, even if the path is gone.
    pub fn includes(&self, path: &Path) -> bool {
        let mut parts = path
            .strip_prefix(&self.pod_logs)
            .into_iter()
            .flatten()
            .filter_map(|part| part.to_str());
        parts
            .next()
            .zip(parts.next())
            .is_some_and(|(pod, container)| self.has_container(pod, container))
            || self.files.iter().any(|source| source.matches(path))
    }

    pub fn discover(&self) -> Discovery {
        let mut discovery =
            Discovery { folders: vec![self.pod_logs.clone()], ..Discovery::default() };
        for pod in discovery.list(&self.pod_logs, component::UNKNOWN) {
            if self.in_namespace_of(&pod).next().is_some() {
                self.discover_pod(&pod, &mut discovery);
            }
        }
        self.files.iter().for_each(|source| discovery.expand(source));
        discovery
    }

    fn discover_pod(&self, pod: &str, discovery: &mut Discovery) {
        let folder = self.pod_logs.join(pod);
        let containers =
            discovery.list(&folder, component::named_in(pod).unwrap_or(component::UNKNOWN));
        let mut is_watched = containers.is_empty();
        for container in containers.iter().filter(|container| self.has_container(pod, container)) {
            discovery.add_container(&folder.join(container), container);
            is_watched = true;
        }
        if is_watched {
            discovery.folders.push(folder);
        }
    }
}

impl Discovery {
    fn report(&mut self, path: &Path, component: &str, error: io::Error) {
        self.unreadable.push(Unreadable {
            path: path.to_owned(),
            component: component.to_owned(),
            error,
        });
    }

    fn list(&mut self, folder: &Path, component: &str) -> Vec<String> {
        match fs::read_dir(folder) {
            Ok(entries) => {
                entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect()
            }
            Err(error) => {
                if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
                    self.report(folder, component, error);
                }
                Vec::new()
            }
        }
    }

    fn add_container(&mut self, folder: &Path, container: &str) {
        self.folders.push(folder.to_owned());
        let run_of = |name: &str| Name::parse(name).live.strip_suffix(".log")?.parse::<u64>().ok();
        let names = self
            .list(folder, container)
            .into_iter()
            .filter(|name| Name::parse(name).live.ends_with(".log"));
        let mut runs: Vec<_> = names.map(|name| (run_of(&name), name)).collect();
        runs.sort_by(|one, other| other.0.cmp(&one.0).then_with(|| one.1.cmp(&other.1)));
        runs.dedup_by(|one, other| one.0.is_some() && one.0 == other.0);
        // Beside the kubelet's numbered files, any other is somebody's copy.
        if runs.first().is_some_and(|(run, _)| run.is_some()) {
            runs.retain(|(run, _)| run.is_some());
        }
        for (newer, (run, name)) in runs.iter().enumerate() {
            self.add(folder.join(name), container.to_owned(), run.map_or(0, |_| newer));
        }
    }

    fn expand(&mut self, source: &FileSource) {
        let pattern = Path::new(source.glob.as_str());
        let is_literal = |folder: &&Path| !folder.to_string_lossy().contains(['*', '?', '[']);
        self.folders.extend(pattern.ancestors().skip(1).find(is_literal).map(Path::to_owned));
        // The glob library takes a path that it may not look at for one that is not there.
        if let Some(Err(error)) = pattern.ancestors().find(is_literal).map(fs::metadata)
            && error.kind() == io::ErrorKind::PermissionDenied
        {
            return self.report(pattern, &source.component_of(pattern), error);
        }
        let text = source.glob.as_str();
        let with_rotated = if text.ends_with('*') { text.to_owned() } else { format!("{text}*") };
        for path in glob::glob(&with_rotated).into_iter().flatten() {
            match path {
                Ok(path)
                    if !source.matches(&path)
                        || path.extension().is_some_and(|it| it == "tmp")
                        || path.is_dir() => {}
                Ok(path) => {
                    let component = source.component_of(&path);
                    self.add(path, component, 0);
                }
                Err(error) => {
                    let path = error.path().to_owned();
                    self.report(&path, &source.component_of(pattern), error.into());
                }
            }
        }
    }

    fn add(&mut self, found_as: PathBuf, component: String, restarts_since: usize) {
        let resolved = fs::canonicalize(&found_as).and_then(|path| {
            let name = path
                .to_str()
                .and(found_as.to_str())
                .and(path.file_name().and_then(|name| name.to_str()));
            let name = name.ok_or_else(|| io::Error::other("its path is not UTF-8"))?;
            Ok(path.with_file_name(Name::parse(name).live))
        });
        match resolved {
            Ok(live) => self.found.push(Found { live, found_as, component, restarts_since }),
            // It was renamed just now. Its folder may still tell where it went.
            Err(error) if error.kind() == io::ErrorKind::NotFound && !found_as.is_symlink() => {
                let folder = found_as.parent().and_then(|folder| fs::canonicalize(folder).ok());
                if let Some((folder, name)) =
                    folder.zip(found_as.file_name().and_then(|name| name.to_str()))
                {
                    self.found.push(Found {
                        live: folder.join(Name::parse(name).live),
                        found_as,
                        component,
                        restarts_since,
                    });
                }
            }
            Err(error) => self.report(&found_as, &component, error),
        }
    }
}
