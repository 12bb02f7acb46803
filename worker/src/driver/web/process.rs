//! Finding a program, and starting it so that it cannot outlive Throng.

use std::io::PipeWriter;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::driver::{DriverError, Result};

/// The program that the variable names, or else the first of `names` that there is. `missing` says what to do.
pub fn find<'a>(variable: &str, names: impl IntoIterator<Item = &'a &'a str>, missing: &str) -> Result<PathBuf> {
    if let Some(named) = std::env::var_os(variable).filter(|named| !named.is_empty()) {
        let why = format!("{variable} names {named:?}, which is not a program; correct or unset it");
        return which::which(&named).map_err(|_| DriverError::Launch(why));
    }
    let locate = |name: &&str| match name.strip_prefix('/').filter(|name| name.starts_with("Applications/")) {
        Some(own) => which::which(name).ok().or_else(|| which::which(std::env::home_dir()?.join(own)).ok()),
        None => which::which(name).ok(),
    };
    let why = || DriverError::Launch(format!("{missing}, or set {variable} to its path"));
    names.into_iter().find_map(locate).ok_or_else(why)
}

/// A program and all that it starts. They end, and their folder goes, when this is dropped or Throng is killed.
pub struct Process {
    child: Child,
    keeper: Child,
    _lifeline: PipeWriter,
    folder: TempDir,
}

impl Process {
    pub fn start(mut command: Command, folder: TempDir) -> std::io::Result<Self> {
        let log = std::fs::File::create(folder.path().join("log"))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        // A group of its own keeps Ctrl-C from the program, and lets Throng end all its processes at once.
        let mut child = command.process_group(0).spawn()?;
        let keep = || {
            let (watched, lifeline) = std::io::pipe()?;
            let mut keeper = Command::new("/bin/sh");
            keeper.args(["-c", include_str!("keeper.sh"), "throng-keeper", &child.id().to_string()]).arg(folder.path());
            Ok((keeper.stdin(watched).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?, lifeline))
        };
        let (keeper, _lifeline) = keep().inspect_err(|_: &std::io::Error| end(&mut child))?;
        Ok(Self { child, keeper, _lifeline, folder })
    }

    /// A folder that is removed with the program.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// The id of the group that all its processes are in.
    pub fn group(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    /// What it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.scratch().join("log")).unwrap_or_default()).into_owned()
    }

    /// The line of that which is likeliest to say why it failed.
    pub fn last_words(&self) -> String {
        let log = self.log();
        let line = log.lines().find(|line| line.contains("FATAL")).or(log.lines().last());
        throng_shared::text::clip(line.unwrap_or("it said nothing"), 400)
    }
}

fn end(leader: &mut Child) {
    let _ = killpg(Pid::from_raw(leader.id() as i32), Signal::SIGKILL);
    let _ = leader.wait();
}

impl Drop for Process {
    fn drop(&mut self) {
        end(&mut self.keeper);
        end(&mut self.child);
        // A process that is being killed may finish a write, and so keep a folder from being removed.
        for _ in 0..20 {
            if std::fs::remove_dir_all(self.scratch()).is_ok() {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}
