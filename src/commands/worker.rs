//! `throng worker`.

use std::process::ExitCode;

use throng_proto::access::{self, Token};
use throng_shared::campaign::MAX_AGENTS;
use throng_worker::Worker;

#[derive(clap::Args)]
pub struct Args {
    /// The coordinator to work for; its token, if it has one, goes in THRONG_TOKEN
    #[arg(long, value_name = "URL")]
    coordinator: String,
    /// How many agents to run at once [default: what the free memory holds]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_AGENTS)))]
    slots: Option<u32>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let client = access::client(&args.coordinator, Token::from_environment()?)?;
    let browser = throng_worker::check_browser(false).await?;
    let (slots, interrupted) = (args.slots.unwrap_or_else(throng_worker::slots_for_memory), super::interruption()?);
    eprintln!("Working for {} with {slots} slots in {browser}", args.coordinator);
    Worker::new(client, slots, false)
        .run(interrupted)
        .await
        .map_err(|status| anyhow::anyhow!("{}", status.message()))?;
    Ok(ExitCode::SUCCESS)
}
