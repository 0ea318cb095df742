//! Turns a CRI log into the export stream from which systemd-journal-remote writes a journal.

use std::fmt::Write;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::recordings::unframe;

pub const UNIT: &str = "k3s.service";

/// What journald adds to each line that a service prints.
const FIELDS: &str = "\
_BOOT_ID=0123456789abcdef0123456789abcdef
_MACHINE_ID=fedcba9876543210fedcba9876543210
_HOSTNAME=cp1
_TRANSPORT=stdout
_STREAM_ID=00112233445566778899aabbccddeeff
PRIORITY=6
SYSLOG_FACILITY=3
SYSLOG_IDENTIFIER=k3s
_PID=812
_UID=0
_GID=0
_COMM=k3s-server
_EXE=/usr/local/bin/k3s
_CMDLINE=/usr/local/bin/k3s server
_CAP_EFFECTIVE=1ffffffffff
_SYSTEMD_SLICE=system.slice
_SYSTEMD_CGROUP=/system.slice/k3s.service
_SYSTEMD_INVOCATION_ID=ffeeddccbbaa99887766554433221100
";

pub fn export(log: &str) -> Result<String> {
    let mut stream = String::new();
    for (number, line) in (1..).zip(log.lines()) {
        let (time, _) = line.split_once(' ').context("a line without framing")?;
        let micros = time.parse::<Timestamp>()?.as_microsecond();
        let (is_partial, message) = unframe(line);
        let line_break = if is_partial { "_LINE_BREAK=line-max\n" } else { "" };
        write!(
            stream,
            "__REALTIME_TIMESTAMP={micros}\n__MONOTONIC_TIMESTAMP={number}\n\
             {FIELDS}_SYSTEMD_UNIT={UNIT}\n{line_break}MESSAGE={message}\n\n"
        )?;
    }
    Ok(stream)
}
