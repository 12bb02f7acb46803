//! Finding the browser, and starting it so that it cannot outlive Throng.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use command_fds::{CommandFdExt, FdMapping};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use tempfile::TempDir;
use tokio::net::unix::pipe;

use crate::driver::{DriverError, Result};

const BROWSER_VARIABLE: &str = "THRONG_BROWSER";
const NO_SANDBOX_VARIABLE: &str = "THRONG_NO_SANDBOX";
/// The headless shell comes first: it needs a third of the memory and starts a context several times faster.
const NAMES: &[&str] = &[
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/usr/lib64/chromium-browser/headless_shell",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

/// A proxy name that never resolves. Sockets to other origins are sent there.
pub const DEAD_END: &str = "blocked.invalid";

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-startup-window",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-gpu",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-popup-blocking",
    "--disable-quic",
    "--disable-smooth-scrolling",
    "--disable-sync",
    // Every request is intercepted in the main process anyway.
    "--enable-features=NetworkServiceInProcess2",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    // A page that leaks takes down its own renderer and no other.
    "--js-flags=--max-old-space-size=1024",
    "--disable-features=DeferRendererTasksAfterInput,BackForwardCache,RenderDocument,PaintHolding,Translate,\
     MediaRouter,OptimizationHints,AutofillServerCommunication,HttpsUpgrades,Prerender2,SpareRendererForSitePerProcess,\
     ProactivelySwapBrowsingInstance",
];

pub fn find(headed: bool) -> Result<PathBuf> {
    if let Some(named) = std::env::var_os(BROWSER_VARIABLE).filter(|named| !named.is_empty()) {
        return which::which(&named).map_err(|_| {
            DriverError::Launch(format!(
                "{BROWSER_VARIABLE} names {named:?}, which is not a program; correct or unset it"
            ))
        });
    }
    let usable = NAMES.iter().filter(|name| !headed || !name.contains("headless"));
    usable.filter_map(|name| which::which(name).ok()).next().ok_or_else(|| {
        let package = if headed { "chromium" } else { "chromium-headless-shell" };
        DriverError::Launch(format!(
            "no Chromium or Chrome was found; install one (on Debian: apt-get install {package}), \
             or set {BROWSER_VARIABLE} to its path"
        ))
    })
}

/// What one more context needs on a light page.
pub fn memory_per_context() -> u64 {
    let is_shell = find(false).is_ok_and(|program| program.to_string_lossy().contains("headless"));
    if is_shell { 30 << 20 } else { 64 << 20 }
}

/// The browser's processes, which end when this is dropped. If Throng is killed, the closing pipe ends them.
pub struct Process {
    child: Child,
    profile: TempDir,
}

impl Process {
    pub fn start(program: &Path, headed: bool) -> std::io::Result<(Self, pipe::Sender, pipe::Receiver)> {
        let profile = tempfile::Builder::new().prefix("throng-browser-").tempdir()?;
        let (their_input, commands) = std::io::pipe()?;
        let (answers, their_output) = std::io::pipe()?;
        let mut command = Command::new(program);
        command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
        command.arg(format!("--host-resolver-rules=MAP {DEAD_END} ~NOTFOUND"));
        let has_no_sandbox =
            geteuid().is_root() || std::env::var_os(NO_SANDBOX_VARIABLE).is_some_and(|value| value == "1");
        command.args((!headed).then_some("--headless")).args(has_no_sandbox.then_some("--no-sandbox"));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(std::fs::File::create(profile.path().join("log"))?);
        let mappings = [(their_input.into(), 3), (their_output.into(), 4)];
        command
            .fd_mappings(mappings.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd }).into())
            .map_err(std::io::Error::other)?;
        // A group of its own keeps Ctrl-C from the browser, and lets Throng end all its processes at once.
        let child = std::os::unix::process::CommandExt::process_group(&mut command, 0).spawn()?;
        let process = Self { child, profile };
        Ok((process, pipe::Sender::from_owned_fd(commands.into())?, pipe::Receiver::from_owned_fd(answers.into())?))
    }

    /// A folder that is removed with the browser.
    pub fn scratch(&self) -> &Path {
        self.profile.path()
    }

    /// Why the browser did not start, from what it last said.
    pub fn explain_failure(&self) -> String {
        let log = std::fs::read_to_string(self.scratch().join("log")).unwrap_or_default();
        let line = log.lines().find(|line| line.contains("FATAL")).or(log.lines().last());
        let said = throng_shared::text::clip(line.unwrap_or("it said nothing"), 400);
        let advice = match throng_shared::pattern!("(?i)sandbox|namespace").is_match(&said) {
            true => format!("in a container that confines it anyway, set {NO_SANDBOX_VARIABLE}=1"),
            false => format!("try another in {BROWSER_VARIABLE}"),
        };
        format!("the browser did not start ({said}); {advice}")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGKILL);
        let _ = self.child.wait();
    }
}
