//! From flags and files to a campaign.

mod matrix;
mod target;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use throng_shared::campaign::{Campaign, MAX_DURATION, Parts, Plan};
use url::Url;

pub use self::matrix::MatrixArgs;
pub use self::target::{Target, web_address};
use crate::files;

/// The flags of every command that visits an app.
#[derive(Clone, Default, clap::Args)]
pub struct AppArgs {
    /// Login, scope and other settings [default: throng.yaml, if it exists]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Another origin that agents may visit and write to, such as the app's API; repeatable
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    pub allow_origin: Vec<String>,
}

fn origin(text: &str) -> anyhow::Result<String> {
    let url = web_address(text)?;
    ensure!(
        url.path() == "/" && !text.contains('*'),
        "an origin is a scheme, a host and a port, like https://api.example.com"
    );
    Ok(url.origin().ascii_serialization())
}

pub fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(&text.to_lowercase()));
    let duration = duration.context("write it like 90s, 5m or 1h")?;
    ensure!((Duration::from_secs(1)..=MAX_DURATION).contains(&duration), "it must be between 1 s and 7 days");
    Ok(duration)
}

/// A campaign with no agents and a day's budget, for the caller to fill in.
pub fn draft(target: Url, app: &AppArgs) -> anyhow::Result<Campaign> {
    if !target.username().is_empty() || target.password().is_some() {
        bail!("the target's URL holds credentials, which would be stored; put them under `login` in throng.yaml");
    }
    let config = files::config(app.config.as_deref())?;
    let now = jiff::Timestamp::now();
    let plan = Plan {
        id: format!("{}-{:06x}", now.strftime("%Y%m%d-%H%M%S"), rand::random::<u32>() >> 8),
        started_at: now.as_second(),
        agents: 0,
        personas: files::personas(&[])?,
        duration_ms: 24 * 3600 * 1000,
        steps: None,
        seed: 0,
        task: None,
        allowed_origins: app.allow_origin.clone(),
        parts: Parts::default(),
        rules: config.rule_names(),
        signs_in: config.login.is_some(),
        model: None,
        keeps_trails: false,
        setting: Default::default(),
        target,
    };
    // Those of an Android app are deep links, of any scheme.
    for start in config.start_urls.iter().filter(|_| plan.package().is_none()) {
        let is_web = plan.target.join(start).is_ok_and(|url| url.is_special());
        ensure!(is_web, "the start URL {start} is not a web address; write it as /path or https://host/path");
        let origin = plan.target.join(start).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        let is_open = origin == plan.target.origin().ascii_serialization() || plan.allowed_origins.contains(&origin);
        ensure!(is_open, "the start URL {start} is on another origin than the target; pass --allow-origin {origin}");
    }
    Ok(Campaign { plan, config, host: throng_worker::host_name(), rechecks: Vec::new() })
}
