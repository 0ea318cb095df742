//! A child process whose stderr is kept, and which does not outlive its test.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rustix::process::{Pid, Signal, kill_process};

use super::wait_for_some;

pub struct Process {
    child: Child,
    stderr: Arc<Mutex<String>>,
    reader: JoinHandle<()>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::null()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let stderr = Arc::new(Mutex::new(String::new()));
        let kept = Arc::clone(&stderr);
        let reader = thread::spawn(move || {
            for line in lines {
                kept.lock().unwrap().push_str(&(line.unwrap() + "\n"));
            }
        });
        Self { child, stderr, reader }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Everything written so far.
    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Waits for a line that contains `text`, and returns the first.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) -> String {
        wait_for_some(&format!("{text:?} on stderr"), || {
            let ended = self.reader.is_finished();
            let line = self.stderr().lines().find(|line| line.contains(text)).map(String::from);
            assert!(line.is_some() || !ended, "the process ended without logging {text:?}");
            line
        })
    }

    /// The loopback address in the first line that contains `text`.
    pub fn logged_address(&self, text: &str) -> SocketAddr {
        let line = self.wait_for_log(text);
        let (_, rest) = line.split_once("127.0.0.1:").expect("a loopback address");
        let port = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap();
        ([127, 0, 0, 1], port.parse().unwrap()).into()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for the exit and for the last of stderr.
    pub fn wait(&mut self) -> ExitStatus {
        wait_for_some("the process to exit", || {
            self.child.try_wait().unwrap().filter(|_| self.reader.is_finished())
        })
    }

    /// SIGTERM, and waits for the exit.
    pub fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        self.wait()
    }

    /// SIGKILL, and waits for the exit.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.wait();
    }

    /// A size from /proc/PID/status, such as `VmRSS` or its peak `VmHWM`.
    pub fn memory_bytes(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() * 1024
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if thread::panicking() {
            eprintln!("stderr of process {}:\n{}", self.pid(), self.stderr());
        }
    }
}
