//! The command line.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};

use crate::config::{self, Config, SourceFlags};
use crate::{daemon, logging, scan, server, state};

const EXAMPLES: &str = "\
Examples:
  kubelog-exporter                                   Follow /var/log/pods; serve 127.0.0.1:10291
  kubelog-exporter --preset k3s --web.listen-address :10291
  kubelog-exporter --path.log '/var/log/kube-*.log' --config.file rules.yaml
  kubectl logs -n kube-system etcd-cp1 | kubelog-exporter scan -
  kubelog-exporter check-config rules.yaml
  kubelog-exporter completions bash > /etc/bash_completion.d/kubelog-exporter";

/// Counts refused connections, webhook failures, slow etcd traces and leader changes in the logs
/// of a Kubernetes control plane, and serves them to Prometheus
#[derive(Parser)]
#[command(name = "kubelog-exporter", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// YAML with further sources, limits and rules; reloaded when it changes
    #[arg(long = "config.file", env = "KUBELOG_CONFIG_FILE", value_name = "FILE")]
    config_file: Option<PathBuf>,
    /// Where positions and counts are kept [default: $XDG_STATE_HOME/kubelog-exporter, or
    /// ~/.local/state/kubelog-exporter]
    #[arg(long = "path.state", env = "KUBELOG_PATH_STATE", value_name = "DIR")]
    state: Option<PathBuf>,
    /// Where to listen; ":10291" means every address
    #[arg(
        long = "web.listen-address",
        env = "KUBELOG_WEB_LISTEN_ADDRESS",
        value_name = "ADDR",
        default_value = "127.0.0.1:10291"
    )]
    listen_address: String,
    /// The path of the metrics
    #[arg(
        long = "web.telemetry-path",
        env = "KUBELOG_WEB_TELEMETRY_PATH",
        value_name = "PATH",
        default_value = "/metrics"
    )]
    telemetry_path: String,
    /// TLS and passwords, in the format of the Prometheus exporter toolkit
    #[arg(long = "web.config.file", env = "KUBELOG_WEB_CONFIG_FILE", value_name = "FILE")]
    web_config: Option<PathBuf>,
    /// The least severe of its own messages to write
    #[arg(
        long = "log.level",
        env = "KUBELOG_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info"
    )]
    log_level: logging::Level,
    /// The format of its own messages
    #[arg(
        long = "log.format",
        env = "KUBELOG_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "logfmt"
    )]
    log_format: logging::Format,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Read saved logs once and report what happened
    Scan(scan::Options),
    /// Validate a configuration file and run the examples of all rules
    CheckConfig {
        /// Without one, only the built-in rules are checked
        #[arg(env = "KUBELOG_CONFIG_FILE")]
        file: Option<PathBuf>,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Make a state folder writable by its group, for an exporter that is not root
    InitState { folder: PathBuf },
}

impl Cli {
    pub fn run(mut self) -> Result<ExitCode> {
        match self.command.take() {
            None => self.run_daemon()?,
            Some(Command::Scan(options)) => return scan::run(&options),
            Some(Command::CheckConfig { file }) => {
                let config = Config::load(file.as_deref())?;
                let (rules, examples) =
                    (config.ruleset()?.rules.len(), config::examples::run(&config)?);
                writeln!(
                    io::stdout(),
                    "The configuration is valid: {rules} rules, and all {examples} examples pass."
                )?;
            }
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut Self::command(),
                    "kubelog-exporter",
                    &mut script,
                );
                io::stdout().write_all(&script)?;
            }
            Some(Command::InitState { folder }) => state::share_with_group(&folder)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn run_daemon(self) -> Result<()> {
        logging::start(self.log_level, self.log_format)?;
        let state = self.state.or_else(|| Some(dirs::state_dir()?.join("kubelog-exporter")));
        daemon::run(daemon::Options {
            config_file: self.config_file,
            sources: self.sources,
            state: state
                .context("there is no home folder to keep the state in; give --path.state")?,
            server: server::Options {
                listen_address: self.listen_address,
                telemetry_path: self.telemetry_path,
                web_config: self.web_config,
            },
        })
    }
}
