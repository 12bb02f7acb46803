//! Characters: their limits, the gate and the loop, the stop at a blocker, and a model in their place.

mod gate;
mod limits;
mod voice;

use std::process::Output;

use serde_json::Value;
use tempfile::TempDir;

use crate::background::report_in;
use crate::fixture::said;
use crate::support::throng;

/// A folder with one character in `kit.yaml`, in which commands run.
struct Desk(TempDir);

impl Desk {
    fn with(character: &str) -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write("kit.yaml", &format!("name: Kit\n{character}"));
        desk
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.0.path().join(name)).unwrap()).unwrap()
    }

    fn command(&self, words: &str) -> Output {
        throng(&self.0).args(words.split_whitespace()).output().unwrap()
    }

    /// The report of a run that must end with this exit code.
    #[track_caller]
    fn run(&self, target: &str, out: &str, flags: &str, code: i32) -> Value {
        let output =
            self.command(&format!("run {target} --persona kit.yaml --seed 1 --duration 100s --out {out} {flags}"));
        assert_eq!(output.status.code(), Some(code), "{}", said(&output));
        report_in(&self.0.path().join(out))
    }
}
