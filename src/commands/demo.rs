//! `throng demo`.

use std::process::ExitCode;

use anyhow::Context;
use throng_demo::Variant;
use tokio::net::TcpListener;

use super::run::{CrowdArgs, run_crowd};
use crate::campaign::Target;

#[derive(clap::Args)]
pub struct Args {
    /// The shop without its bugs
    #[arg(long)]
    fixed: bool,
    /// Only serve the shop, on this port of 127.0.0.1
    #[arg(long, value_name = "PORT")]
    serve: Option<u16>,
    #[command(flatten)]
    crowd: CrowdArgs,
}

pub async fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        !args.crowd.detach,
        "the shop would stop with this command; serve it with --serve, then `throng run`"
    );
    let port = args.serve.unwrap_or(0);
    let listener = TcpListener::bind(("127.0.0.1", port))
        .await
        .with_context(|| format!("cannot listen on port {port}; choose another"))?;
    let url = format!("http://{}/", listener.local_addr()?);
    let shop = throng_demo::serve(listener, if args.fixed { Variant::Fixed } else { Variant::Buggy });
    if args.serve.is_some() {
        eprintln!("The demo shop is at {url}");
        shop.await?;
        return Ok(ExitCode::SUCCESS);
    }
    tokio::spawn(shop);
    args.crowd.disposable = true;
    run_crowd(Target::parse(&url)?, &args.crowd).await
}
