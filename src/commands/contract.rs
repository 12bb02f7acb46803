//! `throng contract`.

use std::net::IpAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use throng_coordinator::report::wording::one_line;
use throng_shared::environment::{Outfit, Platform};
use throng_shared::text::clip;
use throng_worker::contract::{Contract, Site, Verdict};

use crate::campaign::{self, AppArgs, Target};
use crate::platforms::PlatformArgs;

#[derive(clap::Args)]
pub struct Args {
    /// An installed app to check an Android device on. Browsers are checked on Throng's own pages
    #[arg(value_name = "android:PACKAGE", value_parser = Target::parse)]
    app: Option<Target>,
    #[command(flatten)]
    platforms: PlatformArgs,
    /// The settings with the grid's capabilities [default: throng.yaml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The address of this machine at which to serve the pages, which a grid's browser must reach
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    host: IpAddr,
    /// The app's data may be changed and deleted
    #[arg(long)]
    disposable: bool,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    ensure!(!args.host.is_unspecified(), "--host takes one address of this machine, which the browser can reach");
    let (site, target) = match args.app {
        Some(app) => (None, app.url),
        None => {
            let site = Site::serve(args.host).await.with_context(|| format!("cannot listen on {}", args.host))?;
            let target = site.origin.parse()?;
            (Some(site), target)
        }
    };
    let mut campaign = campaign::draft(target, &AppArgs { config: args.config, ..AppArgs::default() })?;
    let mut platforms = args.platforms.apply(&mut campaign)?;
    platforms.extend(platforms.is_empty().then(Platform::default));
    if site.is_some() {
        Site::configure(&mut campaign);
    } else {
        ensure!(campaign.plan.package().is_some(), "a browser is checked on Throng's own pages; leave out the address");
        crate::consent::require(&campaign.plan, args.disposable)?;
        crate::android::prepare(&campaign.plan, false, &args.platforms.machine.equipment(false)?.devices).await?;
    }
    let machine = args.platforms.machine.machine(platforms.clone(), false).await?;

    let mut is_kept = true;
    let mut report = |promise: &str, verdict| {
        is_kept &= !matches!(verdict, Verdict::Broken(_));
        super::print(&match verdict {
            Verdict::Kept => format!("ok       {promise}\n"),
            Verdict::Skipped(why) => format!("skipped  {promise}: {why}\n"),
            Verdict::Broken(why) => format!("FAILED   {promise}: {}\n", clip(&one_line(&why), 1000)),
        });
    };
    let checks = async {
        for platform in platforms {
            let outfit = Outfit { platform, ..Outfit::default() };
            let mut contract = Contract::new(campaign.clone(), machine.clone(), outfit, site.clone()).await?;
            super::print(&format!("{}\n", one_line(&contract.subject())));
            contract.check(&mut report).await;
        }
        anyhow::Ok(())
    };
    super::interruption()?.run_until_cancelled(checks).await.context("the checks were interrupted")??;
    Ok(ExitCode::from(u8::from(!is_kept)))
}
