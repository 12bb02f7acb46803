//! This machine's Firefox, through a geckodriver of Throng's own.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde_json::{Value, json};
use throng_shared::environment::{ColorScheme, Outfit};
use throng_shared::pattern;

use super::bidi::Bidi;
use super::session::Server;
use crate::driver::web::process::{self, Process};
use crate::driver::web::traffic::Traffic;
use crate::driver::web::{Browser, Launcher, Pool};
use crate::driver::{DriverError, Result};
use crate::platform::{Equipment, Provider, Source, Venue};

const FIREFOX_VARIABLE: &str = "THRONG_FIREFOX";
const DRIVER_VARIABLE: &str = "THRONG_GECKODRIVER";
/// Where Firefox is a snap, the one on the path is a script that geckodriver cannot use.
const NAMES: &[&str] = &[
    "/snap/firefox/current/usr/lib/firefox/firefox",
    "firefox",
    "firefox-esr",
    "firefox-developer-edition",
    "/opt/firefox/firefox",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    "/Applications/Firefox Developer Edition.app/Contents/MacOS/firefox",
];
/// The first with all the commands of BiDi that the driver cannot do without.
const OLDEST_VERSION: u32 = 140;
const START_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
struct Installed {
    headed: bool,
}

pub fn provider(equipment: &Equipment) -> Arc<dyn Provider> {
    Arc::new(Installed { headed: equipment.headed })
}

/// Firefox and geckodriver.
fn find() -> Result<(PathBuf, PathBuf)> {
    let missing = "no Firefox was found; install it (on Debian: apt-get install firefox-esr)";
    let firefox = process::find(FIREFOX_VARIABLE, NAMES, missing)?;
    let missing = "Firefox is driven through geckodriver, and none was found; install it with `brew install geckodriver` \
                   or `cargo install geckodriver`, or from https://github.com/mozilla/geckodriver/releases";
    Ok((firefox, process::find(DRIVER_VARIABLE, &["geckodriver"], missing)?))
}

/// Starts geckodriver on a port of its choosing.
async fn start(program: &std::path::Path) -> Result<(Process, Server)> {
    let failed = |why: String| {
        DriverError::Launch(format!("{} did not start ({why}); try another in {DRIVER_VARIABLE}", program.display()))
    };
    // A snap has a folder for temporary files of its own, and cannot see this one.
    let snap =
        std::env::home_dir().filter(|_| program.starts_with("/snap")).map(|home| home.join("snap/firefox/common"));
    let spawn = || {
        let place = snap.unwrap_or_else(std::env::temp_dir);
        std::fs::create_dir_all(&place)?;
        let folder = tempfile::Builder::new().prefix("throng-browser-").tempdir_in(place)?;
        let mut command = Command::new(program);
        command.args(["--port", "0", "--websocket-port", "0", "--profile-root"]).arg(folder.path());
        // With its crash reporter, one page's crash would end the whole browser.
        command.env("TMPDIR", folder.path()).env("MOZ_CRASHREPORTER_DISABLE", "1");
        Process::start(command, folder)
    };
    let (process, started) = (spawn().map_err(|error| failed(error.to_string()))?, Instant::now());
    while started.elapsed() < START_DEADLINE {
        let log = process.log();
        let address = pattern!(r"Listening on (\S+)\n").captures(&log).map(|found| format!("http://{}", &found[1]));
        if let Some(url) = address.and_then(|address| address.parse().ok()) {
            return Ok((process, Server { url, credentials: None }));
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Err(failed(process.last_words()))
}

#[async_trait]
impl Provider for Installed {
    async fn check(&self) -> Result<String> {
        let (firefox, _) = find()?;
        let asked = tokio::process::Command::new(&firefox).arg("--version").kill_on_drop(true).output();
        let said = tokio::time::timeout(START_DEADLINE, asked).await.ok().and_then(std::result::Result::ok);
        let said = said.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
        let why = match pattern!(r"Firefox ([0-9]+)[0-9.]*").captures(&said) {
            Some(found) if found[1].parse().is_ok_and(|major: u32| major >= OLDEST_VERSION) => {
                return Ok(found[0].to_owned());
            }
            Some(found) => format!("is {}, and Throng needs {OLDEST_VERSION} or later", &found[0]),
            None => "is no Firefox that starts".to_owned(),
        };
        Err(DriverError::Launch(format!("{} {why}; name another in {FIREFOX_VARIABLE}", firefox.display())))
    }

    fn seats(&self) -> Option<u32> {
        None
    }

    fn source(self: Arc<Self>, venue: Venue) -> Arc<dyn Source> {
        Pool::new(venue.scope, *self)
    }
}

#[async_trait]
impl Launcher for Installed {
    async fn launch(&self, traffic: Arc<Traffic>, outfit: Outfit) -> Result<Arc<dyn Browser>> {
        let (firefox, geckodriver) = find()?;
        let (process, server) = start(&geckodriver).await?;
        let mut prefs: Value = serde_json::from_str(include_str!("firefox.json")).unwrap_or_default();
        prefs["layout.css.prefers-color-scheme.content-override"] =
            json!(u8::from(outfit.color_scheme == ColorScheme::Light));
        let options =
            json!({"binary": firefox, "args": Vec::from_iter((!self.headed).then_some("-headless")), "prefs": prefs});
        let session =
            server.open([("moz:firefoxOptions".to_owned(), options)].into_iter().collect()).await.map_err(|error| {
                DriverError::Launch(format!(
                    "Firefox did not start ({error}; {}); try another in {FIREFOX_VARIABLE}",
                    process.last_words()
                ))
            })?;
        let link = Bidi::connect(&session, traffic).await;
        let link = link.map_err(|error| {
            DriverError::Launch(format!("Firefox has no usable WebDriver BiDi ({error}); update it and geckodriver"))
        })?;
        Ok(Arc::new(Bidi::new(session, link, Some((process, outfit.color_scheme)))))
    }
}
