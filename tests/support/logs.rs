//! Log lines to write, and the files and folders that they go in.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::TempDir;

use super::Daemon;

pub const REFUSED: &str = "kubelog_connection_refused_total";
pub const PROBLEMS: &str = "kubelog_input_problems_total";

/// As in real logs, no two headers are the same.
pub fn klog(message: &str) -> String {
    static MICROS: AtomicU64 = AtomicU64::new(0);
    let micros = MICROS.fetch_add(1, Ordering::Relaxed);
    format!(
        "E0102 03:04:{:02}.{:06}       1 test.go:1] {message}\n",
        micros / 1_000_000 % 60,
        micros % 1_000_000
    )
}

pub fn refusal(target: &str) -> String {
    klog(&format!("Get \"https://{target}/\": dial tcp {target}: connect: connection refused"))
}

pub fn refusals(count: usize) -> String {
    (0..count).map(|_| refusal("192.0.2.10:6443")).collect()
}

pub fn frame(tag: char, content: &str) -> String {
    format!("2026-01-02T03:04:05.000000001Z stderr {tag} {content}\n")
}

/// The lines as a container runtime stores them.
pub fn cri(lines: &str) -> String {
    lines.lines().map(|line| frame('F', line)).collect()
}

pub fn open_to_append(path: &Path) -> File {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    OpenOptions::new().create(true).append(true).open(path).unwrap()
}

pub fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    open_to_append(path).write_all(bytes.as_ref()).unwrap();
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    format!("{}{suffix}", path.display()).into()
}

/// The name that the kubelet gives the `number`th rotated file.
pub fn rotated_name(live: &Path, number: usize) -> PathBuf {
    with_suffix(live, &format!(".20260102-{number:06}"))
}

/// Compresses as the kubelet does, calling `between` wherever a reader could look in.
pub fn compress(path: &Path, mut between: impl FnMut()) {
    let unfinished = with_suffix(path, ".tmp");
    let mut encoder = GzEncoder::new(File::create(&unfinished).unwrap(), Compression::fast());
    io::copy(&mut File::open(path).unwrap(), &mut encoder).unwrap();
    between();
    encoder.finish().unwrap();
    fs::rename(unfinished, with_suffix(path, ".gz")).unwrap();
    between();
    fs::remove_file(path).unwrap();
}

/// A node's folders, on which daemons can be started one after another.
pub struct Node(TempDir);

impl Node {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    /// The log of a control-plane container's `run`th start.
    pub fn pod_log(&self, container: &str, run: usize) -> PathBuf {
        self.path(&format!("pods/kube-system_{container}-cp1_1/{container}/{run}.log"))
    }

    /// Besides its pods, it follows `files/*.log`.
    pub fn flags(&self) -> Vec<String> {
        let flag =
            |name: &str, relative| format!("--path.{name}={}", self.path(relative).display());
        vec![flag("pod-logs", "pods"), flag("state", "state"), flag("log", "files/*.log")]
    }

    pub fn start(&self) -> Daemon {
        Daemon::start(self.flags())
    }
}
