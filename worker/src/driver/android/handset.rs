//! One device: what it is, and putting the app on it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use throng_shared::pattern;

use super::adb::{Link, Output, quote};
use super::u2::FastServer;
use crate::driver::{DriverError, Result};
use crate::platform::Venue;

pub const DEADLINE: Duration = Duration::from_secs(10);
const INSTALL_DEADLINE: Duration = Duration::from_secs(300);
pub const LAUNCHER: &str = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER";
/// How often a lost fast server is started again.
const STARTS: u8 = 4;

#[derive(Clone)]
pub struct Handset {
    pub link: Link,
    /// Its model and version of Android.
    pub name: String,
    pub is_emulator: bool,
    /// Width and height before any rotation.
    pub size: Option<(i32, i32)>,
    pub api: u32,
    /// The app's first activity, as `package/class`.
    pub launcher: Option<String>,
    pub fast: Option<Arc<FastServer>>,
    starts_left: u8,
    pub may_clear: bool,
}

impl Handset {
    /// Asks the device about itself, and changes nothing.
    pub async fn meet(mut link: Link) -> Result<Self> {
        let script = "for name in ro.product.model ro.build.version.release ro.build.version.sdk ro.kernel.qemu \
            ro.boot.qemu ro.hardware ro.build.characteristics; do echo \"$name=$(getprop $name 2>/dev/null)\"; done; \
            echo \"runtime=$(command -v app_process)\"; timeout 9 sh -c 'echo timeout=yes'; wm size";
        let answer = link.shell("say what it is", script, DEADLINE).await?.text();
        let fact = |name: &str| {
            answer.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default().trim()
        };
        link.has_timeout = fact("timeout") == "yes";
        let model = throng_shared::text::clip(
            if fact("ro.product.model").is_empty() { "A device" } else { fact("ro.product.model") },
            40,
        );
        // An override follows the physical size.
        let size = pattern!("size: ([0-9]{1,5})x([0-9]{1,5})").captures_iter(&answer).last();
        Ok(Self {
            name: format!("{model}, Android {}", fact("ro.build.version.release")).trim_end().to_owned(),
            is_emulator: link.serial.starts_with("emulator-")
                || [fact("ro.kernel.qemu"), fact("ro.boot.qemu")].contains(&"1")
                || pattern!("^(goldfish|ranchu|cutf_cvm|vbox86)").is_match(fact("ro.hardware"))
                || fact("ro.build.characteristics").contains("emulator"),
            size: size.and_then(|size| Some((size[1].parse().ok()?, size[2].parse().ok()?))),
            api: fact("ro.build.version.sdk").parse().unwrap_or(u32::MAX),
            launcher: None,
            fast: None,
            starts_left: if fact("runtime").is_empty() { 0 } else { STARTS },
            may_clear: false,
            link,
        })
    }

    /// A `Launch` error says that this device cannot run the app.
    pub async fn set_up(link: Link, venue: &Venue) -> Result<Self> {
        let (mut handset, settings) = (Self::meet(link).await?, &venue.scope.config.android);
        let package = venue.plan.package().unwrap_or_default();
        if let Some(apk) = &venue.apk {
            handset.install(apk, !settings.denies_permissions).await?;
        }
        handset.require(package).await?;
        handset.launcher = handset.find_launcher(package).await?;
        handset.may_clear = handset.is_emulator || venue.plan.setting.clears_app_data;
        if settings.avoids_fast_server {
            handset.starts_left = 0;
        }
        Ok(handset)
    }

    pub async fn shell(&self, purpose: &str, script: &str) -> Result<Output> {
        self.link.shell(purpose, script, DEADLINE).await
    }

    pub async fn require(&self, package: &str) -> Result<()> {
        let script = format!("pm path {0} || pm list packages {0}", quote(package));
        let answer = self.shell("look for the app", &script).await?;
        let is_listed =
            |line: &str| line.strip_prefix("package:").is_some_and(|rest| rest.starts_with('/') || rest == package);
        // A device that cannot say gets the benefit of the doubt.
        if answer.text().lines().any(is_listed) || answer.complaint().is_some() {
            return Ok(());
        }
        Err(DriverError::Launch(format!(
            "{package} is not installed on {}; install it, or give Throng its APK",
            self.link.serial
        )))
    }

    /// `adb_client`'s own install takes no options.
    async fn install(&self, apk: &Path, grants: bool) -> Result<()> {
        let file = std::fs::File::open(apk)
            .map_err(|error| DriverError::Launch(format!("cannot read {}: {error}", apk.display())))?;
        let copy = self.link.scratch_file("apk");
        self.link.push("take the APK", file, &copy).await?;
        let script =
            format!("pm install -r -t {}{copy}; rm -f {copy}", if grants && self.api >= 23 { "-g " } else { "" });
        let answer = self.link.shell("install the APK", &script, INSTALL_DEADLINE).await?;
        if answer.text().lines().any(|line| line.starts_with("Success")) {
            return Ok(());
        }
        let why = answer.complaint().unwrap_or_else(|| throng_shared::text::clip(answer.text().trim(), 200));
        let is_in_the_way = pattern!("UPDATE_INCOMPATIBLE|VERSION_DOWNGRADE").is_match(&why);
        let advice = if is_in_the_way { "; remove the installed copy with `adb uninstall`" } else { "" };
        Err(DriverError::Launch(format!("{} refused the APK: {why}{advice}", self.link.serial)))
    }

    /// A debug build often has a second launcher, LeakCanary's.
    async fn find_launcher(&self, package: &str) -> Result<Option<String>> {
        let name = quote(package);
        let script = format!(
            "cmd package resolve-activity --brief {name}; cmd package query-activities --brief {LAUNCHER} {name}"
        );
        let answer = self.shell("find the app's first activity", &script).await?.text();
        let is_own = |line: &&str| {
            line.split_once('/').is_some_and(|(own, class)| own == package && !class.contains("leakcanary"))
        };
        Ok(answer.lines().map(str::trim).find(is_own).map(str::to_owned))
    }

    pub async fn start_fast_server(&mut self) {
        if self.fast.is_none() && self.starts_left > 0 {
            self.fast = FastServer::start(&self.link).await.map(Arc::new);
            self.starts_left = if self.fast.is_some() { self.starts_left - 1 } else { 0 };
        }
    }
}
