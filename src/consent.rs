//! Agents type junk and press Delete, so they run only where somebody has said that they may.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use throng_shared::campaign::Plan;

/// One origin a line.
fn file() -> Option<PathBuf> {
    Some(dirs::config_dir()?.join("throng").join("disposable"))
}

pub fn require(plan: &Plan, is_disposable: bool) -> anyhow::Result<()> {
    let origin = plan
        .package()
        .map_or_else(|| plan.target.origin().ascii_serialization(), |package| format!("android:{package}"));
    if is_disposable {
        return Ok(());
    }
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
        let doubt = if plan.package().is_some() { "may use a live server" } else { "is not on this machine" };
        ensure!(
            plan.target_is_loopback(),
            "agents change and delete data, and {origin} {doubt}; if its data is disposable, pass --disposable"
        );
        return Ok(());
    }
    let remembered = file().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    if remembered.lines().any(|line| line.trim() == origin) {
        return Ok(());
    }
    eprint!("Agents type junk, send forms and press Delete.\nMay they change and delete the data of {origin}? [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        bail!("nothing was sent to {origin}; run Throng on a copy of the app whose data is disposable");
    }
    let Some(file) = file() else { return Ok(()) };
    remember(&file, &origin)
        .with_context(|| format!("cannot remember the answer in {}; pass --disposable instead", file.display()))
}

fn remember(file: &Path, origin: &str) -> std::io::Result<()> {
    file.parent().map(std::fs::create_dir_all).transpose()?;
    writeln!(std::fs::File::options().create(true).append(true).open(file)?, "{origin}")
}
