//! `throng coordinator`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use throng_coordinator::metrics::{self, Reading};
use throng_coordinator::store::{RedisSecrets, RedisStore};
use throng_coordinator::{Artifacts, Coordinator, LivePage, Seal, Settings};
use throng_proto::access::Token;
use tonic::transport::Identity;

use crate::campaign;

#[derive(clap::Args)]
pub struct Args {
    /// Beyond loopback, THRONG_TOKEN must be set here and for every worker and client
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420", value_parser = address)]
    listen: SocketAddr,
    /// Keep campaigns in this Redis, which any number of coordinators can share; its password goes in
    /// THRONG_REDIS_PASSWORD [default: in memory]
    #[arg(long, value_name = "URL")]
    redis: Option<String>,
    /// Where screenshots and ended campaigns are kept [default: a temporary folder, or with --redis
    /// throng/artifacts in your data folder]
    #[arg(long, value_name = "DIR|s3://BUCKET/PREFIX")]
    artifacts: Option<String>,
    /// How long Redis or memory keeps a campaign once it is safe among the artifacts
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = campaign::duration)]
    retention: Duration,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Serve /metrics, /healthz and /readyz here, without a token
    #[arg(long, value_name = "ADDR", value_parser = address)]
    metrics: Option<SocketAddr>,
    /// Serve the live page here, with the same token and certificate [default: a free port of 127.0.0.1]
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", hide_default_value = true, value_parser = address)]
    live: SocketAddr,
}

pub fn address(text: &str) -> anyhow::Result<SocketAddr> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok().and_then(|all| all.min());
    found.ok_or_else(|| anyhow::anyhow!("write it like 127.0.0.1:7420"))
}

pub async fn serve_metrics(
    address: SocketAddr,
    read: impl Fn() -> Reading + Send + Sync + 'static,
) -> anyhow::Result<()> {
    eprintln!("Metrics are at http://{}/metrics", metrics::serve(address, read).await?);
    Ok(())
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut scratch = None;
    // Screenshots must last as long as the records that name them.
    let artifacts = match (&args.artifacts, &args.redis) {
        (Some(location), _) => Artifacts::open(location)?,
        (None, Some(_)) => {
            let data = dirs::data_dir().context("there is no home folder, so --redis needs --artifacts")?;
            Artifacts::open(&data.join("throng/artifacts").to_string_lossy())?
        }
        (None, None) => {
            Artifacts::scratch(scratch.insert(tempfile::TempDir::with_prefix("throng-artifacts-")?).path())?
        }
    };
    let mut settings = Settings::local(Token::from_environment()?, artifacts);
    (settings.address, settings.retention) = (args.listen, Some(args.retention));
    if let Some((certificate, key)) = args.tls_cert.zip(args.tls_key) {
        settings.tls = Some(Identity::from_pem(read(&certificate)?, read(&key)?));
    }
    if let Some(url) = &args.redis {
        settings.seal = Seal::from_environment()?;
        let store = RedisStore::connect(&url.parse()?, RedisSecrets::from_environment()?).await;
        let advice = "check that it runs there, and THRONG_REDIS_PASSWORD and THRONG_REDIS_CA";
        settings.store = Arc::new(store.with_context(|| format!("cannot use {url}; {advice}"))?);
    }

    let scheme = if settings.tls.is_some() { "https" } else { "http" };
    let (token, tls) = (settings.token.clone(), settings.tls.clone());
    let (coordinator, interrupted) = (Coordinator::bind(settings).await?, super::interruption()?);
    if let Some(address) = args.metrics {
        serve_metrics(address, coordinator.meter(interrupted.clone())).await?;
    }
    let page = LivePage::bind(args.live, token, tls, coordinator.store(), coordinator.artifacts()).await?;
    eprintln!("The live page is at {}", page.link());
    tokio::spawn(page.serve());
    eprintln!("Artifacts go to {}", coordinator.artifacts().location());
    eprintln!("The coordinator is at {scheme}://{}", coordinator.address());
    coordinator.serve(interrupted).await?;
    Ok(ExitCode::SUCCESS)
}
