//! The metrics that the exporter keeps about itself.

use crate::matcher::{Label, Metric};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const REVISION: &str = match option_env!("KUBELOG_REVISION") {
    Some(revision) => revision,
    None => "unknown",
};

pub struct Description {
    pub name: &'static str,
    pub help: &'static str,
}

macro_rules! descriptions {
    ($($constant:ident = $name:literal, $help:literal;)*) => {
        $(pub const $constant: Description = Description { name: $name, help: $help };)*
        /// No rule may take one of these.
        pub const NAMES: &[&str] = &[$($name),*];
    };
}

descriptions! {
    READ_LINES = "kubelog_read_lines_total", "Log lines read.";
    READ_BYTES = "kubelog_read_bytes_total", "Log bytes read, after decompression.";
    INPUT_PROBLEMS = "kubelog_input_problems_total", "Input that was skipped, cut, folded or may have been lost.";
    FILES_FOLLOWED = "kubelog_files_followed", "Log files and journal units being followed.";
    UNREAD_BYTES = "kubelog_unread_bytes", "Log bytes written but not yet read.";
    LAST_RECORD = "kubelog_last_record_timestamp_seconds", "When the newest record read was written.";
    UNREADABLE_FILES = "kubelog_unreadable_files", "Files and folders that cannot be read at present.";
    STATE_SAVED = "kubelog_state_last_save_successful", "Whether the last attempt to save positions and counts worked in time.";
    CONFIG_RELOADED = "kubelog_config_last_reload_successful", "Whether the last attempt to load the configuration worked.";
    BUILD_INFO = "kubelog_build_info", "The version and revision of the exporter.";
    PROCESS_CPU = "process_cpu_seconds_total", "User and system CPU time spent, in seconds.";
    PROCESS_RESIDENT = "process_resident_memory_bytes", "Resident memory size in bytes.";
    PROCESS_VIRTUAL = "process_virtual_memory_bytes", "Virtual memory size in bytes.";
    PROCESS_OPEN_FDS = "process_open_fds", "Open file descriptors.";
    PROCESS_MAX_FDS = "process_max_fds", "The limit on open file descriptors.";
    PROCESS_START = "process_start_time_seconds", "When the process started, in seconds since the Unix epoch.";
}

/// An own counter, with its label's value if it has one.
#[derive(Clone, Copy, Debug)]
pub enum Counter {
    Lines,
    Bytes,
    Problem(Problem),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    UnrecognisedLine,
    RecordCut,
    LabelCut,
    LabelInvalid,
    BadValue,
    SeriesOverflow,
    FileTruncated,
    FileDeleted,
    FileCorrupt,
}

/// In the order of `Problem`.
const CAUSES: [&str; 9] = [
    "unrecognised_line",
    "record_cut",
    "label_cut",
    "label_invalid",
    "bad_value",
    "series_overflow",
    "file_truncated",
    "file_deleted",
    "file_corrupt",
];

impl Problem {
    pub fn cause(self) -> &'static str {
        CAUSES[self as usize]
    }
}

impl Counter {
    /// Its position in `counters()`, and its label's value.
    pub(super) fn address(self) -> (usize, Option<&'static str>) {
        match self {
            Self::Lines => (0, None),
            Self::Bytes => (1, None),
            Self::Problem(problem) => (2, Some(problem.cause())),
        }
    }
}

pub(super) fn counters() -> [Metric; 3] {
    let cause = Label { name: "cause".to_owned(), values: CAUSES.map(str::to_owned).into() };
    [(READ_LINES, vec![]), (READ_BYTES, vec![]), (INPUT_PROBLEMS, vec![cause])].map(
        |(description, labels)| Metric {
            name: description.name.to_owned(),
            help: description.help.to_owned(),
            labels,
            buckets: Vec::new(),
        },
    )
}
