//! A real systemd-journald in private namespaces, writing to temporary folders.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::support::{Process, wait_for};

/// Sets up one boot. The kernel's log, the machine's journal and its identity are all hidden.
const BOOT: &str = r#"
mount -t tmpfs none /run
mount -t tmpfs none /var/log
mkdir -p /run/log/journal /var/log/journal /run/systemd/journald.conf.d
mount --bind var /var/log/journal
mount --bind machine-id /etc/machine-id
mount --bind boot-id /proc/sys/kernel/random/boot_id
[ ! -e /dev/kmsg ] || mount --bind /dev/null /dev/kmsg
cp journald.conf /run/systemd/journald.conf.d/test.conf
echo booted >&2
exec sleep infinity
"#;

/// journald takes a client's unit from its cgroup. Showing it one leaves the real cgroups alone.
/// It looks when the first line arrives, so the process stays until all are stored.
/// It can also garble what is sent while it accepts the connection, hence the first wait.
const SERVICE: &str = r#"
printf '1:name=systemd:/system.slice/%s\n0::/system.slice/%s\n' "$1" "$1" >/run/cgroup.$$
mount --bind /run/cgroup.$$ /proc/$$/cgroup
exec systemd-cat awk -v sync='journalctl --sync' \
  'BEGIN { system(sync) } { print } END { fflush(); exit system(sync) }'
"#;

/// The smallest files that journald allows in /var, and no vacuuming or rate limit.
/// Those in /run must not fill up: a flush would then store one entry twice.
const CONFIG: &str = "[Journal]
Storage=persistent
ReadKMsg=no
Audit=
ForwardToSyslog=no
ForwardToWall=no
RateLimitBurst=0
SystemMaxFileSize=512K
RuntimeMaxFileSize=32M
SystemMaxFiles=1000
RuntimeMaxFiles=1000
SystemMaxUse=512M
RuntimeMaxUse=512M
SystemKeepFree=1M
RuntimeKeepFree=1M
";

pub struct Journald {
    daemon: Option<Process>,
    /// Keeps the namespaces alive.
    machine: Option<Process>,
    boots: u32,
    environment: Vec<&'static str>,
    root: TempDir,
}

impl Journald {
    /// As on a running machine: writing to /var.
    pub fn flushed() -> Self {
        let journald = Self::booting("", &[]);
        journald.control("--flush");
        journald
    }

    /// As early in a boot: writing to /run. `environment` holds `NAME=value`.
    pub fn booting(settings: &str, environment: &[&'static str]) -> Self {
        let root = TempDir::new().unwrap();
        let write = |name, text: &str| fs::write(root.path().join(name), text).unwrap();
        write("journald.conf", &format!("{CONFIG}{settings}\n"));
        write("machine-id", "0123456789abcdef0123456789abcdef\n");
        fs::create_dir(root.path().join("var")).unwrap();
        let mut journald =
            Self { daemon: None, machine: None, boots: 0, environment: environment.to_vec(), root };
        journald.reboot();
        journald
    }

    /// Kills journald and comes back with an empty /run, another boot ID and an earlier monotonic clock.
    pub fn reboot(&mut self) {
        (self.daemon, self.machine) = (None, None);
        self.boots += 1;
        let root = self.root.path();
        let boot_id = format!("{:08x}-0000-4000-8000-000000000000\n", self.boots);
        fs::write(root.join("boot-id"), boot_id).unwrap();
        let machine = Process::spawn(
            Command::new("unshare")
                .args(["--map-root-user", "--mount", "--net", "--fork"])
                .args(["--kill-child", "--time", "--monotonic"])
                .arg((100_000 / self.boots).to_string())
                .args(["sh", "-ec", BOOT])
                .current_dir(root),
        );
        machine.wait_for_log("booted");
        // journald deletes what it has flushed only from a tmpfs.
        let runtime = format!("/proc/{}/root/run/log/journal", machine.pid());
        symlink(runtime, root.join("next")).unwrap();
        fs::rename(root.join("next"), root.join("run")).unwrap();
        self.machine = Some(machine);
        self.restart();
    }

    /// Kills journald, which leaves its file marked as in use, and starts it again.
    pub fn restart(&mut self) {
        self.daemon = None;
        self.daemon = Some(Process::spawn(
            self.inside("env")
                .args(["SYSTEMD_LOG_TARGET=console", "SYSTEMD_LOG_LEVEL=notice"])
                .args(&self.environment)
                .arg("/lib/systemd/systemd-journald"),
        ));
        wait_for("journald to answer", || {
            let sync = self.inside("journalctl").arg("--sync").output();
            sync.unwrap().status.success()
        });
    }

    /// Stands for /var/log/journal and /run/log/journal.
    pub fn folders(&self) -> Vec<PathBuf> {
        ["var", "run"].map(|top| self.root.path().join(top)).into()
    }

    /// Writes to a unit's standard output, and waits until journald has stored it.
    pub fn write(&self, unit: &str, text: &str) {
        let mut service = self
            .inside("sh")
            .args(["-ec", SERVICE, "-", &format!("{unit}.service")])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = service.stdin.take().unwrap();
        stdin.write_all(text.as_bytes()).unwrap();
        drop(stdin);
        assert!(service.wait().unwrap().success());
    }

    /// Runs journalctl, and returns what it prints.
    pub fn control(&self, arguments: &str) -> String {
        let mut journalctl = self.inside("journalctl");
        let output = journalctl.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn inside(&self, program: &str) -> Command {
        let namespaces = format!("/proc/{}/ns", self.machine.as_ref().unwrap().pid());
        let mut command = Command::new("nsenter");
        for (flag, name) in
            [("user", "user"), ("mount", "mnt"), ("net", "net"), ("time", "time_for_children")]
        {
            command.arg(format!("--{flag}={namespaces}/{name}"));
        }
        command.args(["--preserve-credentials", program]);
        command
    }
}
