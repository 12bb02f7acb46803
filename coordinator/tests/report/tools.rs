//! The real programs that consume reports. A missing one fails the test.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use throng_coordinator::report::{Gate, Report, RunFolder};

pub fn npm_file(path: &str) -> PathBuf {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/node_modules").join(path);
    assert!(file.exists(), "{} is missing; run `npm ci` in tests/", file.display());
    file
}

/// What an npm tool prints about a file.
pub fn consume(tool: &str, file: &Path) -> String {
    let output = Command::new(npm_file(&format!(".bin/{tool}"))).arg(file).output().unwrap();
    assert!(output.status.success(), "{tool} refused the file: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A run folder with every format of `report` in it.
pub fn written(report: &Report) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    RunFolder::create(dir.path(), &Gate::default()).unwrap().write_reports(report).unwrap();
    dir
}

fn browser() -> PathBuf {
    let names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
    (std::env::var_os("THRONG_BROWSER").map(PathBuf::from))
        .or_else(|| names.into_iter().find_map(|name| which::which(name).ok()))
        .expect("no Chromium is on the PATH; install one, or name it in THRONG_BROWSER")
}

#[derive(Debug)]
pub struct Ran {
    pub title: String,
    /// `passed`, `failed`, `timedOut` or `skipped`.
    pub status: String,
    /// The error, or the reason for skipping.
    pub message: String,
}

/// Runs the Playwright tests in `dir`.
pub fn playwright(dir: &Path, variables: &[(&str, &str)]) -> Vec<Ran> {
    let scratch = tempfile::tempdir().unwrap();
    let output = Command::new(npm_file(".bin/playwright"))
        .args(["test", "--reporter=json", "--workers=3", "--global-timeout=300000", "--config"])
        .args([dir, "--output".as_ref(), &scratch.path().join("results")])
        .current_dir(scratch.path())
        .env("NODE_PATH", npm_file(""))
        .env("THRONG_BROWSER", browser())
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(json["errors"], serde_json::json!([]));
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    (json["suites"].as_array().unwrap().iter().flat_map(|file| file["specs"].as_array().unwrap()))
        .map(|spec| {
            let (test, result) = (&spec["tests"][0], &spec["tests"][0]["results"][0]);
            Ran {
                title: text(&spec["title"]),
                status: text(&result["status"]),
                message: text(&result["error"]["message"]) + &text(&test["annotations"][0]["description"]),
            }
        })
        .collect()
}
