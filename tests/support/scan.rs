//! The real binary, running `scan`.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::Page;

pub struct Scan {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scan {
    /// Runs in the project's root.
    pub fn run(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        Self::run_in(Path::new(env!("CARGO_MANIFEST_DIR")), b"", args)
    }

    pub fn run_in(
        folder: &Path,
        stdin: &[u8],
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Self {
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(stdin).unwrap();
        input.rewind().unwrap();
        let output = Command::new(env!("CARGO_BIN_EXE_kubelog-exporter"))
            .current_dir(folder)
            .env_remove("CLICOLOR_FORCE")
            .stdin(input)
            .arg("scan")
            .args(args)
            .output()
            .unwrap();
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Standard output of a run that must have succeeded.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    #[track_caller]
    pub fn page(self) -> Page {
        Page::parse(&self.text())
    }
}
