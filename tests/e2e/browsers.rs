//! Each browser's driver against the contract, and what is particular to Firefox and to grids.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use axum::routing::{get, post};
use axum::{Json, Router};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use serde_json::{Value, json};

use crate::background::eventually;
use crate::fixture::{pages, said};
use crate::support::{App, Run, throng};

/// A real chromedriver.
struct Chromedriver {
    process: Child,
    url: String,
    _profiles: tempfile::TempDir,
}

impl Chromedriver {
    fn start() -> Self {
        let profiles = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        command.arg("--port=0").env("TMPDIR", profiles.path()).stdout(Stdio::piped()).process_group(0);
        let mut process = command.spawn().expect("chromedriver is missing; scripts/test installs it");
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port =
            lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
        Self { process, url: format!("http://127.0.0.1:{}", port.unwrap()), _profiles: profiles }
    }

    fn settings(has_bidi: bool) -> String {
        let flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"];
        let args: Vec<_> = flags.into_iter().chain(geteuid().is_root().then_some("--no-sandbox")).collect();
        json!({"webdriver": {"capabilities": {"webSocketUrl": has_bidi, "goog:chromeOptions": {"args": args}}}})
            .to_string()
    }
}

impl Drop for Chromedriver {
    fn drop(&mut self) {
        killpg(Pid::from_raw(self.process.id() as i32), Signal::SIGKILL).ok();
        self.process.wait().ok();
    }
}

/// Says how many checks were skipped.
fn keeps_the_contract(flags: &str, settings: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("throng.yaml"), settings).unwrap();
    let output = throng(&folder).arg("contract").args(flags.split_whitespace()).output().unwrap();
    let text = said(&output);
    assert!(output.status.success() && text.matches("\nok ").count() >= 15, "{text}");
    text.matches("\nskipped ").count()
}

#[test]
fn chromium_keeps_the_contract() {
    assert_eq!(keeps_the_contract("", ""), 0);
}

#[test]
fn firefox_keeps_the_contract() {
    assert_eq!(keeps_the_contract("--browser firefox", ""), 0);
}

#[test]
fn chromedriver_keeps_the_contract() {
    let grid = Chromedriver::start();
    assert_eq!(keeps_the_contract(&format!("--webdriver {}", grid.url), &Chromedriver::settings(true)), 0);
}

#[test]
fn chromedriver_without_bidi_keeps_what_needs_no_events() {
    let grid = Chromedriver::start();
    let flags = format!("--webdriver {} --allow-unguarded-grid", grid.url);
    assert_eq!(keeps_the_contract(&flags, &Chromedriver::settings(false)), 9);
}

#[test]
fn a_slip_that_two_engines_word_differently_is_one_bug() {
    let app = App::serve(pages("browsers"));
    let run = Run::of(
        &app.origin,
        "--browser chromium,firefox --agents 2 --steps 2 --duration 150s --without heuristics",
        "",
    );
    let bugs = run.bugs();
    assert_eq!(bugs.len(), 3, "{}", run.text());
    for bug in bugs {
        assert_eq!((&bug["status"], bug["found_by"].as_array().unwrap().len()), (&json!("confirmed"), 2), "{bug}");
    }
}

#[test]
fn nothing_of_firefox_outlives_a_killed_throng() {
    let (app, folder, scratch) =
        (App::serve(pages("browsers")), tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut command = throng(&folder);
    command.args(["run", &app.origin, "--browser", "firefox", "--agents", "1", "--duration", "150s"]);
    let mut child = command.env("TMPDIR", scratch.path()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let are_running = || {
        let listed = Command::new("ps").args(["-A", "-ww", "-o", "args"]).output().unwrap();
        said(&listed).lines().filter(|line| line.contains(scratch.path().to_str().unwrap())).count()
    };
    eventually(|| (app.count("GET /slips.js") > 0).then_some(())).expect("Firefox loads the page");
    assert!(are_running() >= 2);
    child.kill().unwrap();
    child.wait().unwrap();
    eventually(|| (are_running() == 0).then_some(())).expect("the processes end");
    let left: Vec<_> = std::fs::read_dir(scratch.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!format!("{left:?}").contains("browser"), "{left:?}");
}

#[test]
fn a_missing_geckodriver_is_explained() {
    let (app, folder) = (App::serve(pages("browsers")), tempfile::tempdir().unwrap());
    let mut command = throng(&folder);
    command.env("PATH", "").env("THRONG_FIREFOX", "/bin/sh").env_remove("THRONG_GECKODRIVER");
    let output = command.args(["run", &app.origin, "--browser", "firefox"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(said(&output).contains("cargo install geckodriver"), "{}", said(&output));
}

#[test]
fn a_grid_without_bidi_is_refused_and_its_session_ended_with_the_credentials() {
    let granted: Value = json!({"value": {"sessionId": "s1", "capabilities": {"browserName": "Safari"}}});
    let simulated = Router::new().route("/wd/hub/status", get("{}")).route("/wd/hub/session", post(Json(granted)));
    let (grid, app, folder) = (App::serve(simulated), App::serve(pages("browsers")), tempfile::tempdir().unwrap());
    let mut command = throng(&folder);
    command.env("THRONG_WEBDRIVER_USER", "ann").env("THRONG_WEBDRIVER_KEY", "maple-key-77");
    command.args(["run", &app.origin, "--agents", "1", "--webdriver", &format!("{}/wd/hub", grid.origin)]);
    let output = command.output().unwrap();

    let text = said(&output);
    assert!(
        output.status.code() > Some(1) && text.contains("--allow-unguarded-grid") && !text.contains("maple-key"),
        "{text}"
    );
    assert!(grid.count("POST /wd/hub/session") > 0);
    assert_eq!(grid.count("DELETE /wd/hub/session/s1"), grid.count("POST /wd/hub/session"));
    assert!(grid.requests().iter().all(|seen| seen.headers["authorization"] == "Basic YW5uOm1hcGxlLWtleS03Nw=="));
}
