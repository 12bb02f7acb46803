//! `throng coordinator`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use throng_coordinator::{Artifacts, Coordinator, Settings};
use throng_proto::access::Token;

#[derive(clap::Args)]
pub struct Args {
    /// Beyond loopback, THRONG_TOKEN must be set here and for every worker and client
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = address)]
    listen: SocketAddr,
    /// Where screenshots wait for their clients [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    artifacts: Option<PathBuf>,
}

fn address(text: &str) -> anyhow::Result<SocketAddr> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|all| all.min());
    found.ok_or_else(|| anyhow::anyhow!("write it like 127.0.0.1:7420"))
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let scratch = tempfile::Builder::new().prefix("throng-artifacts-").tempdir()?;
    let images = args.artifacts.as_deref().unwrap_or(scratch.path());
    anyhow::ensure!(!images.to_string_lossy().contains("://"), "--artifacts takes a folder");
    let local = Settings::local(Token::from_environment()?, Artifacts::scratch(images)?);
    let retention = Some(Duration::from_secs(3600));
    let coordinator = Coordinator::bind(Settings { address: args.listen, retention, ..local }).await?;
    let interrupted = super::interruption()?;
    eprintln!("The coordinator is at http://{}", coordinator.address());
    coordinator.serve(interrupted).await?;
    Ok(ExitCode::SUCCESS)
}
