//! Finding Chromium or one of its kin, and starting it.

use std::path::{Path, PathBuf};
use std::process::Command;

use command_fds::{CommandFdExt, FdMapping};
use nix::unistd::geteuid;
use tokio::net::unix::pipe;

use crate::driver::Result;
use crate::driver::web::process::{self, Process};
use crate::driver::web::traffic::DEAD_END;

const BROWSER_VARIABLE: &str = "THRONG_BROWSER";
const NO_SANDBOX_VARIABLE: &str = "THRONG_NO_SANDBOX";
/// The headless shell comes first: it needs a third of the memory and starts a context several times faster.
const NAMES: &[&str] = &[
    "chromium-headless-shell",
    "chrome-headless-shell",
    "/usr/lib64/chromium-browser/headless_shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/opt/google/chrome/chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
];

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
    let usable = NAMES.iter().filter(|name| !headed || !name.contains("headless"));
    let package = if headed { "chromium" } else { "chromium-headless-shell" };
    let missing = format!("no Chromium, Chrome or Edge was found; install one (on Debian: apt-get install {package})");
    process::find(BROWSER_VARIABLE, usable, &missing)
}

/// What one more context needs on a light page.
pub fn memory_per_context() -> u64 {
    let is_shell = find(false).is_ok_and(|program| program.to_string_lossy().contains("headless"));
    if is_shell { 30 << 20 } else { 64 << 20 }
}

/// With the pipes for its commands and its answers.
pub fn start(program: &Path, headed: bool) -> std::io::Result<(Process, pipe::Sender, pipe::Receiver)> {
    let profile = tempfile::Builder::new().prefix("throng-browser-").tempdir()?;
    let (their_input, commands) = std::io::pipe()?;
    let (answers, their_output) = std::io::pipe()?;
    let mut command = Command::new(program);
    command.args(FLAGS).arg(format!("--user-data-dir={}", profile.path().display()));
    command.arg(format!("--host-resolver-rules=MAP {DEAD_END} ~NOTFOUND"));
    let has_no_sandbox = geteuid().is_root() || std::env::var_os(NO_SANDBOX_VARIABLE).is_some_and(|value| value == "1");
    command.args((!headed).then_some("--headless")).args(has_no_sandbox.then_some("--no-sandbox"));
    let mappings = [(their_input.into(), 3), (their_output.into(), 4)];
    command
        .fd_mappings(mappings.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd }).into())
        .map_err(std::io::Error::other)?;
    let process = Process::start(command, profile)?;
    Ok((process, pipe::Sender::from_owned_fd(commands.into())?, pipe::Receiver::from_owned_fd(answers.into())?))
}

/// Why the browser did not start, from what it last said.
pub fn explain_failure(process: &Process) -> String {
    let said = process.last_words();
    let advice = match throng_shared::pattern!("(?i)sandbox|namespace").is_match(&said) {
        true => format!("in a container that confines it anyway, set {NO_SANDBOX_VARIABLE}=1"),
        false => format!("try another in {BROWSER_VARIABLE}"),
    };
    format!("the browser did not start ({said}); {advice}")
}
