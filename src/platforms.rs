//! The flags that choose browsers and devices, and the machine that has them.

use anyhow::{Context, bail, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use throng_shared::campaign::{Campaign, MAX_AGENTS};
use throng_shared::config::Secret;
use throng_shared::environment::Platform;
use throng_worker::{Equipment, Grid, Machine};
use url::Url;

use crate::campaign;

const GRID_USER: &str = "THRONG_WEBDRIVER_USER";
const GRID_KEY: &str = "THRONG_WEBDRIVER_KEY";
const DEFAULT_SESSIONS: u32 = 4;

/// The flags of every command that drives browsers or devices.
#[derive(Clone, Default, clap::Args)]
pub struct MachineArgs {
    /// The browser to use, or several with commas; `grid` is that of --webdriver
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = browser())]
    browser: Vec<Platform>,
    /// Use this WebDriver server; its credentials go in THRONG_WEBDRIVER_USER and THRONG_WEBDRIVER_KEY
    #[arg(long, value_name = "URL")]
    webdriver: Option<String>,
    /// How many sessions to open on it at once [default: 4]
    #[arg(long, value_name = "N", requires = "webdriver", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_AGENTS)))]
    webdriver_sessions: Option<u32>,
    /// An Android device to use, as `adb devices` names it; repeatable [default: all]
    #[arg(long, value_name = "SERIAL")]
    device: Vec<String>,
}

/// The flags of every command that starts a campaign.
#[derive(Clone, Default, clap::Args)]
pub struct PlatformArgs {
    #[command(flatten)]
    pub machine: MachineArgs,
    /// Use a grid even if it cannot keep agents from other origins
    #[arg(long)]
    allow_unguarded_grid: bool,
    /// The Android app's data may be cleared on a physical device
    #[arg(long)]
    clear_app_data: bool,
}

fn browser() -> impl TypedValueParser<Value = Platform> {
    let named =
        |name: String| Platform::ALL.into_iter().find(|platform| platform.to_string() == name).unwrap_or_default();
    PossibleValuesParser::new(["chromium", "firefox", "grid"]).map(named)
}

impl MachineArgs {
    /// The platforms that the flags name.
    pub fn platforms(&self) -> Vec<Platform> {
        let mut platforms = Vec::new();
        let named = self.browser.iter().copied().chain(self.webdriver.iter().map(|_| Platform::Grid));
        for platform in named.chain(self.device.first().map(|_| Platform::Android)) {
            (!platforms.contains(&platform)).then(|| platforms.push(platform));
        }
        platforms
    }

    pub fn equipment(&self, headed: bool) -> anyhow::Result<Equipment> {
        let grid = |address: &String| {
            let url = grid_address(address)?;
            let credentials =
                match [GRID_USER, GRID_KEY].map(|name| std::env::var(name).ok().filter(|text| !text.is_empty())) {
                    [Some(user), Some(key)] => Some((user, Secret(key))),
                    [None, None] => None,
                    _ => bail!("set both {GRID_USER} and {GRID_KEY}, or neither"),
                };
            Ok(Grid { url, credentials, sessions: self.webdriver_sessions.unwrap_or(DEFAULT_SESSIONS) })
        };
        Ok(Equipment { headed, grid: self.webdriver.as_ref().map(grid).transpose()?, devices: self.device.clone() })
    }

    /// This machine, which must have each of the platforms.
    pub async fn machine(
        &self,
        platforms: impl IntoIterator<Item = Platform> + Clone,
        headed: bool,
    ) -> anyhow::Result<Machine> {
        let machine = Machine::new(platforms.clone(), &self.equipment(headed)?);
        for platform in platforms {
            ensure!(platform != Platform::Grid || self.webdriver.is_some(), "name the grid with --webdriver URL");
            machine.check(platform).await?;
        }
        Ok(machine)
    }

    /// A coordinator's workers have their own grids and devices.
    pub fn check_remote(&self) -> anyhow::Result<()> {
        ensure!(
            self.webdriver.is_none(),
            "give --webdriver to the coordinator's workers, and pass --browser grid here"
        );
        ensure!(self.device.is_empty(), "give --device to the coordinator's workers");
        Ok(())
    }
}

/// No message repeats the address, which may hold a key.
fn grid_address(text: &str) -> anyhow::Result<Url> {
    let url = campaign::web_address(text).context("--webdriver takes the address of a WebDriver server")?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "the address of --webdriver holds credentials, which other users of this machine could read; put them in {GRID_USER} and {GRID_KEY}"
    );
    Ok(url)
}

impl PlatformArgs {
    /// Tells the campaign what the user allows, and gives the platforms that the flags choose for it.
    pub fn apply(&self, campaign: &mut Campaign) -> anyhow::Result<Vec<Platform>> {
        let (setting, mut platforms) = (&mut campaign.plan.setting, self.machine.platforms());
        (setting.allows_unguarded_grid, setting.clears_app_data) = (self.allow_unguarded_grid, self.clear_app_data);
        if campaign.plan.package().is_some() {
            ensure!(
                !platforms.iter().any(|platform| platform.is_browser()),
                "an Android app takes no --browser or --webdriver"
            );
            return Ok(vec![Platform::Android]);
        }
        ensure!(self.machine.device.is_empty(), "--device is for Android apps; the target is a web app");
        if self.machine.webdriver.is_some() && !self.machine.browser.contains(&Platform::Grid) {
            match platforms[..] {
                [browser, _] => ask_for(browser, &mut campaign.config.capabilities)?,
                [_] => {}
                _ => bail!("a grid provides one browser; to use it beside this machine's, add `grid` to --browser"),
            }
            platforms = vec![Platform::Grid];
        }
        Ok(platforms)
    }
}

fn ask_for(browser: Platform, capabilities: &mut Option<Secret>) -> anyhow::Result<()> {
    let mut all: serde_json::Value = serde_json::from_str(capabilities.as_ref().map_or("{}", |json| &json.0))?;
    all["browserName"] = if browser == Platform::Chromium { "chrome".to_owned() } else { browser.to_string() }.into();
    *capabilities = Some(Secret(all.to_string()));
    Ok(())
}
