//! A node's pod logs, in a folder that is removed afterwards.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;

use crate::corpus::Corpus;

pub struct Node {
    folder: TempDir,
    /// Those of the control plane, which are all that the peers are told of.
    pub logs: Vec<PathBuf>,
    pods: u64,
}

impl Node {
    pub fn new(within: &Path) -> Result<Self> {
        let folder = TempDir::new_in(within)?;
        fs::create_dir(folder.path().join("pods"))?;
        Ok(Self { folder, logs: Vec::new(), pods: 0 })
    }

    /// One whose apiserver has already written the whole corpus.
    pub fn with_history(within: &Path, corpus: &Corpus) -> Result<Self> {
        let mut node = Self::new(within)?;
        let log = node.add_pod("kube-system", "kube-apiserver")?;
        fs::hard_link(&corpus.path, &log)?;
        node.logs.push(log);
        Ok(node)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Adds a pod of the control plane, and returns its empty log.
    pub fn add_component(&mut self, container: &str) -> Result<File> {
        let log = self.add_pod("kube-system", container)?;
        let file = File::create(&log)?;
        self.logs.push(log);
        Ok(file)
    }

    /// Makes the folders as the kubelet names them, and returns the path for the log.
    pub fn add_pod(&mut self, namespace: &str, container: &str) -> Result<PathBuf> {
        self.pods += 1;
        let pod = format!("{namespace}_{container}-cp1_{:032x}", self.pods);
        let folder = self.path().join("pods").join(pod).join(container);
        fs::create_dir_all(&folder)?;
        Ok(folder.join("0.log"))
    }
}
