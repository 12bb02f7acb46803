//! One file for each command.

mod campaigns;
mod contract;
mod coordinator;
mod demo;
mod doctor;
mod improve;
mod init;
mod inspect;
mod personas;
mod replay;
mod report;
mod run;
mod score;
mod study;
mod triage;
mod worker;

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub use report::summarise;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a crowd on the built-in demo shop
    Demo(demo::Args),
    /// Run a crowd on your app
    Run(run::Args),
    /// Run, hand the fixable items to a command, and run again
    Loop(improve::Args),
    /// Replay the bugs of a run: exit 1 if one reproduces, else 3 if a trail broke off, else 0
    Replay(replay::Args),
    /// Rebuild the reports of a run from what it stored
    Report(report::Args),
    /// Record decisions about bugs
    Triage(triage::Args),
    /// List the built-in personas, check persona files, or start a new one
    Personas(personas::Args),
    /// Have a model score proposed features for each persona, from 1 to 5
    Score(score::Args),
    /// Measure how distinct the personas are on an app, and what they find that agents with none do not
    Study(study::Args),
    /// Show what an agent sees on a page or in a screenshot, and what it leaves alone
    Inspect(inspect::Args),
    /// Write a commented throng.yaml
    Init(init::Args),
    /// Check that this machine can run a crowd
    Doctor,
    /// Check that a browser, a grid or an Android device does what Throng relies on
    Contract(contract::Args),
    /// Serve campaigns to workers in other processes
    Coordinator(coordinator::Args),
    /// Run agents for a coordinator
    Worker(worker::Args),
    /// List, watch, fetch and cancel the campaigns of a coordinator
    Campaigns(campaigns::Args),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (service, log_level) = match self {
            Self::Coordinator(_) => ("throng-coordinator", "warn,throng=info"),
            Self::Worker(_) => ("throng-worker", "warn,throng=info"),
            _ => ("throng", "error,throng=warn"),
        };
        // Throng needs a few percent of the processor time that its browsers do, so one thread serves many cores.
        let cores_per_thread = if matches!(self, Self::Coordinator(_)) { 1 } else { 4 };
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(cores_per_thread));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
        let _telemetry = runtime.block_on(async { crate::telemetry::start(service, log_level) })?;
        let outcome = runtime.block_on(self.dispatch());
        drop((_telemetry, runtime));
        throng_worker::await_closing_sessions();
        outcome
    }

    async fn dispatch(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Demo(args) => demo::run(args).await,
            Self::Run(args) => run::run(args).await,
            Self::Loop(args) => improve::run(args).await,
            Self::Score(args) => score::run(args).await,
            Self::Replay(args) => replay::run(args).await,
            Self::Report(args) => report::run(args),
            Self::Triage(args) => triage::run(args),
            Self::Personas(args) => personas::run(args),
            Self::Study(args) => study::run(args).await,
            Self::Inspect(args) => inspect::run(args).await,
            Self::Init(args) => init::run(args),
            Self::Doctor => doctor::run().await,
            Self::Contract(args) => contract::run(args).await,
            Self::Coordinator(args) => coordinator::run(args).await,
            Self::Worker(args) => worker::run(args).await,
            Self::Campaigns(args) => campaigns::run(args).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::Cli::command(), "throng", &mut script);
                print(&String::from_utf8_lossy(&script));
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// A reader that has gone away, as `head` does, is no error.
fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

/// Cancelled by Ctrl-C or SIGTERM, which from now on no longer end the process by themselves.
pub fn interruption() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let token = CancellationToken::new();
    let guard = token.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => drop(guard),
            _ = terminate.recv() => drop(guard),
        }
    });
    Ok(token)
}
