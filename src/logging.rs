//! The daemon's own log, on standard error.

use std::io::Write;

use clap::ValueEnum;
use jiff::Timestamp;
use log::{LevelFilter, Log, Metadata, Record};

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Format {
    Logfmt,
    Json,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

pub fn start(level: Level, format: Format) -> Result<(), log::SetLoggerError> {
    log::set_max_level(
        [LevelFilter::Debug, LevelFilter::Info, LevelFilter::Warn, LevelFilter::Error]
            [level as usize],
    );
    log::set_boxed_logger(Box::new(format))
}

impl Log for Format {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        let (time, level, message) =
            (Timestamp::now(), record.level().as_str().to_lowercase(), record.args().to_string());
        // Both quote the message, so a file's name cannot forge a line or reach a terminal raw.
        let line = match self {
            Self::Logfmt => format!("time={time:.3} level={level} msg={message:?}\n"),
            Self::Json => format!(
                "{}\n",
                serde_json::json!({"time": format!("{time:.3}"), "level": level, "msg": message})
            ),
        };
        // Nobody reading the log is no reason to stop counting.
        std::io::stderr().write_all(line.as_bytes()).ok();
    }

    fn flush(&self) {}
}
