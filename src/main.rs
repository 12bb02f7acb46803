//! The one binary: arguments, progress and exit codes.

mod android;
mod campaign;
mod collect;
mod commands;
mod consent;
mod files;
mod follow;
#[cfg(test)]
mod manual;
mod model;
mod platforms;
mod progress;
mod resume;
mod telemetry;

use std::process::ExitCode;

use clap::Parser;

const USAGE_OR_SET_UP: u8 = 2;

/// A crowd of persona-driven agents tests your app, and reports each bug once with steps that replay.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 nothing gates, 1 bugs, 2 usage or set-up, 3 inconclusive.")]
pub struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    throng_proto::access::choose_cryptography();
    Cli::parse().command.run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(USAGE_OR_SET_UP)
    })
}
