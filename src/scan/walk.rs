//! Turns the paths on the command line into logs, so that no file is in two of them.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::content;
use super::pod::{self, Container};
use super::remarks::{Remarks, Skip};
use crate::tail::rotation::Name;
use crate::tail::{Sources, component};
use crate::words::{printable, printable_path};

/// A live file and its rotated generations.
pub struct Log {
    pub component: String,
    /// Oldest first, and never empty.
    pub files: Vec<File>,
}

pub struct File {
    pub path: PathBuf,
    /// `None` for a pipe, which can be read only once.
    pub size: Option<u64>,
    pub modified: Timestamp,
    pub container: Option<Container>,
    /// How many levels it lies below the path on the command line.
    depth: usize,
    /// With links resolved.
    real: PathBuf,
    identity: (u64, u64),
    pub is_in_tree: bool,
}

impl File {
    pub fn is_named(&self) -> bool {
        self.depth == 0
    }

    /// Other files may be anything that a support bundle holds.
    pub fn is_surely_a_log(&self) -> bool {
        self.is_named() || self.container.is_some()
    }

    fn new(path: &Path, metadata: Option<&Metadata>, depth: usize) -> Self {
        let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let in_tree = Container::in_tree(path).or_else(|| Container::in_tree(&real));
        let regular = metadata.filter(|it| it.is_file());
        let modified = regular.and_then(|it| Timestamp::from_second(it.mtime()).ok());
        Self {
            path: path.to_owned(),
            size: regular.map(Metadata::len),
            modified: modified.unwrap_or_else(Timestamp::now),
            is_in_tree: in_tree.is_some(),
            container: in_tree.or_else(|| Container::in_link_name(path)),
            depth,
            real,
            identity: metadata.map_or((0, 0), |it| (it.dev(), it.ino())),
        }
    }

    fn name(&self) -> String {
        let name = self.real.file_name().unwrap_or_default();
        // Escaping keeps apart names that differ only in bytes that are not UTF-8.
        name.as_encoded_bytes().escape_ascii().to_string()
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.path.extension().and_then(|it| it.to_str());
        own.is_some_and(|own| extensions.contains(&own))
    }

    fn component(&self, sources: &Sources) -> String {
        let absolute = path::absolute(&self.path).unwrap_or_default();
        let live = absolute.with_file_name(Name::parse(&self.name()).live);
        let configured = sources
            .files
            .iter()
            .find(|source| source.glob.matches_path(&absolute) || source.glob.matches_path(&live));
        match (&self.container, configured.and_then(|it| it.component.as_ref())) {
            (Some(container), _) => printable(container.name.as_bytes()),
            (None, Some(component)) => component.clone(),
            (None, None) => component::of_path(&absolute).to_owned(),
        }
    }
}

struct Walk<'a> {
    sources: &'a Sources,
    remarks: &'a mut Remarks,
    folders: HashSet<(u64, u64)>,
    files: Vec<File>,
}

/// Fails if one of `paths` is missing. Trouble further down is left in `remarks`.
pub fn logs(paths: &[PathBuf], sources: &Sources, remarks: &mut Remarks) -> Result<Vec<Log>> {
    let mut walk = Walk { sources, remarks, folders: HashSet::new(), files: Vec::new() };
    // The deepest go first, so that a pod's folder counts as named even if its parent is named too.
    let mut paths: Vec<_> = paths.iter().collect();
    paths.sort_by_cached_key(|path| {
        std::cmp::Reverse(fs::canonicalize(path).map_or(0, |real| real.iter().count()))
    });
    for path in paths {
        if path == content::STDIN {
            walk.files.push(File::new(path, None, 0));
            continue;
        }
        let metadata =
            fs::metadata(path).with_context(|| format!("cannot read {}", printable_path(path)))?;
        walk.visit(path, &metadata, 0);
    }
    Ok(walk.into_logs())
}

impl Walk<'_> {
    fn visit(&mut self, path: &Path, metadata: &Metadata, depth: usize) {
        if metadata.is_file() || (depth == 0 && !metadata.is_dir()) {
            self.files.push(File::new(path, Some(metadata), depth));
        } else if !metadata.is_dir() {
            self.remarks.skip(Skip::NotALog, path);
        } else if self.folders.insert((metadata.dev(), metadata.ino()))
            && let Err(error) = self.enter(path, depth)
        {
            self.stumble(path, &error, depth);
        }
    }

    fn enter(&mut self, folder: &Path, depth: usize) -> io::Result<()> {
        let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            match fs::metadata(&path) {
                Ok(metadata) => self.visit(&path, &metadata, depth + 1),
                Err(error) => self.stumble(&path, &error, depth + 1),
            }
        }
        Ok(())
    }

    fn stumble(&mut self, path: &Path, error: &io::Error, depth: usize) {
        let container = Container::in_tree(path);
        let is_source = container.is_some_and(|it| it.is_among(self.sources));
        if error.kind() != io::ErrorKind::PermissionDenied && path.is_symlink() && !is_source {
            self.remarks.skip(Skip::NotALog, path);
        } else if depth > 0 && pod::is_tenant_folder(path, self.sources) {
            self.remarks.skip(Skip::Tenant, path);
        } else {
            self.remarks.fail(path, error);
        }
    }

    /// Why the file is no input, whatever it holds.
    fn objection(&self, file: &File) -> Option<(Skip, PathBuf)> {
        let is_chosen = file.depth <= if Container::in_tree(&file.path).is_some() { 2 } else { 0 };
        match &file.container {
            Some(container) if !is_chosen && !container.is_among(self.sources) => {
                Some((Skip::Tenant, PathBuf::from(&container.pod)))
            }
            // A pod's manifest quotes the last lines of its log.
            _ if !file.is_named() && file.has_extension(&["yaml", "yml", "md", "html"]) => {
                Some((Skip::NotALog, file.path.clone()))
            }
            _ => None,
        }
    }

    fn into_logs(mut self) -> Vec<Log> {
        let mut files = std::mem::take(&mut self.files);
        // Of a file's names, the one that says most about it is kept.
        files.sort_by_cached_key(|file| {
            (!file.is_named(), !file.is_in_tree, file.path.is_symlink())
        });
        let (mut identities, mut containers) = (HashSet::new(), HashSet::new());
        let mut generations = BTreeMap::<PathBuf, Vec<File>>::new();
        for file in files {
            // A bundle made by following links holds /var/log/containers as copies.
            let is_copy = !file.is_in_tree
                && !file.is_named()
                && file.container.as_ref().is_some_and(|it| containers.contains(it));
            if let Some((why, what)) = self.objection(&file) {
                self.remarks.skip(why, &what);
            } else if is_copy || !identities.insert(file.identity) {
                self.remarks.skip(Skip::Duplicate, &file.path);
            } else {
                containers.extend(file.container.clone().filter(|_| file.is_in_tree));
                let live = Name::parse(file.name().trim_end_matches(".tmp")).live;
                let log = generations.entry(file.real.with_file_name(live));
                log.or_default().push(file);
            }
        }
        let logs = generations.into_values().map(|files| self.log(files));
        logs.collect()
    }

    fn log(&mut self, mut generations: Vec<File>) -> Log {
        // A plain file sorts before the copies that are being compressed from it.
        generations.sort_by_cached_key(File::name);
        let mut files = Vec::<File>::new();
        for file in generations {
            let stem = |file: &File| {
                let name = file.name();
                name.trim_end_matches(".tmp").trim_end_matches(".gz").to_owned()
            };
            let is_twin = |other: &File| {
                stem(other) == stem(&file)
                    && (file.has_extension(&["tmp"]) || content::start_alike(other, &file))
            };
            if files.iter().rev().take(3).any(is_twin) {
                self.remarks.skip(Skip::Duplicate, &file.path);
            } else {
                files.push(file);
            }
        }
        files.sort_by(|one, other| {
            let (one, other) = (one.name(), other.name());
            let age = |name| Name::parse(str::trim_end_matches(name, ".tmp")).age;
            age(&one).cmp(&age(&other))
        });
        Log { component: files[files.len() - 1].component(self.sources), files }
    }
}
