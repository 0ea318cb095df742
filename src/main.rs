use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use kubelog_exporter::cli::Cli;

fn main() -> ExitCode {
    Cli::parse().run().unwrap_or_else(|error| {
        // Whoever closed the pipe, such as `head`, has what they wanted.
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        writeln!(io::stderr(), "error: {error:#}").ok();
        ExitCode::from(2)
    })
}
