//! The binary as a process that a test watches and signals.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::throng;

const PATIENCE: Duration = Duration::from_secs(90);

/// Killed when it is dropped.
pub struct Background {
    child: Child,
    pub folder: TempDir,
}

impl Background {
    /// `arguments` are split at spaces.
    pub fn start(arguments: &str, variables: &[(&str, &str)]) -> Self {
        Self::start_after("", arguments, variables)
    }

    /// With shell commands, each ending in `;`, that first set up the process.
    pub fn start_after(set_up: &str, arguments: &str, variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = std::fs::File::create(folder.path().join("log")).unwrap();
        let (throng, mut command) = (throng(&folder), Command::new("sh"));
        command.args(["-c", &format!(r#"{set_up} exec "$0" "$@""#)]).arg(throng.get_program());
        command.envs(throng.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(&folder).stdin(Stdio::null());
        // What a killed process leaves among its temporary files goes with the folder.
        command.args(arguments.split_whitespace()).env("TMPDIR", folder.path()).envs(variables.iter().copied());
        Self { child: command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap(), folder }
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The rest of the first line in which it says `words`.
    #[track_caller]
    pub fn await_words(&self, words: &str) -> String {
        let rest = eventually(|| Some(self.text().split_once(words)?.1.split_once('\n')?.0.to_owned()));
        rest.unwrap_or_else(|| panic!("it never said {words:?}:\n{}", self.text()))
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.child.try_wait().unwrap())
            .unwrap_or_else(|| panic!("still running:\n{}", self.text()))
            .code()
    }

    /// The folder of a run that was given `--out run`.
    pub fn out(&self) -> PathBuf {
        self.folder.path().join("run")
    }

    pub fn descendants(&self) -> Vec<u32> {
        let (all, mut family) = (living_processes(), vec![self.child.id()]);
        let mut next = 0;
        while let Some(&ancestor) = family.get(next) {
            family.extend(all.iter().filter(|(_, parent)| *parent == ancestor).map(|(id, _)| id));
            next += 1;
        }
        family.split_off(1)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Each process's id with its parent's, apart from those that have ended and wait to be reaped.
pub fn living_processes() -> Vec<(u32, u32)> {
    let table = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]).output().unwrap().stdout;
    let read = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [id, parent, state] if !state.starts_with('Z') => Some((id.parse().ok()?, parent.parse().ok()?)),
        _ => None,
    };
    String::from_utf8_lossy(&table).lines().filter_map(read).collect()
}

/// Asks until there is an answer, or patience runs out.
pub fn eventually<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match ask() {
            None if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(50)),
            answer => return answer,
        }
    }
}

pub fn report_in(out: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(out.join("report.json")).unwrap()).unwrap()
}
