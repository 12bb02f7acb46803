//! The commands, their exit codes, and what is left when one is cut short.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::Value;
use tempfile::TempDir;

use crate::background::{Background, eventually, living_processes, report_in};
use crate::fixture::{each, explorer, pages, said};
use crate::support::{App, Run, throng};

/// Runs a command, checks its exit code and gives what it said.
#[track_caller]
fn expect(folder: &TempDir, arguments: &str, code: i32) -> String {
    let output = throng(folder).args(arguments.split_whitespace()).output().unwrap();
    assert_eq!(output.status.code(), Some(code), "throng {arguments}\n{}", said(&output));
    said(&output)
}

fn names_in(folder: &std::path::Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_run_that_cannot_start_says_what_to_do_and_leaves_nothing() {
    let app = App::serve(pages("widgets"));
    // Bound but not listening, so the port is this test's and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (closed, open) = (socket.local_addr().unwrap(), format!("{}/pointer.html", app.origin));
    let inputs = tempfile::tempdir().unwrap();
    let bad = inputs.path().join("bad.yaml");
    fs::write(&bad, "name: Al\ninput: lnog\n").unwrap();

    for (arguments, browser, advice) in [
        (format!("http://{closed}/"), None, "Check that the app is running"),
        (format!("{open} --coordinator {closed}"), None, "check that `throng coordinator` runs there"),
        (open.clone(), Some("/no/such/browser"), "correct or unset it"),
        (open.clone(), Some("false"), "THRONG_BROWSER"),
        (format!("{open} --config absent.yaml"), None, "`throng init` writes one"),
        (format!("{open} --persona {}", bad.display()), None, "bad.yaml: line 2"),
        (format!("{open} --baseline absent"), None, "cannot use the baseline"),
        (format!("{open} --duration soon"), None, "write it like 90s"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = throng(&folder);
        command.arg("run").args(arguments.split(' ')).envs(browser.map(|browser| ("THRONG_BROWSER", browser)));
        let output = command.output().unwrap();
        assert!(output.status.code() == Some(2) && said(&output).contains(advice), "{arguments}: {}", said(&output));
        assert_eq!(names_in(folder.path()), [""; 0], "{arguments}");
    }
    assert_eq!(app.count(""), 0);
}

#[test]
fn out_never_takes_a_foreign_folder() {
    let (app, folder) = (App::serve(pages("widgets")), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("thesis.txt"), "mine").unwrap();
    for out in [".", "thesis.txt"] {
        assert!(expect(&folder, &format!("run {} --out {out}", app.origin), 2).contains("--out"));
    }
    assert_eq!(names_in(folder.path()), ["thesis.txt"]);
    assert_eq!(app.count(""), 0);
}

fn run_until_a_bug_is_found(app: &App) -> Background {
    let run = Background::start(&format!("run {}/throws.html --agents 2 --duration 5m --out run", app.origin), &[]);
    run.await_words("found exception");
    run
}

#[test]
fn ctrl_c_still_writes_a_report() {
    let app = App::serve(pages("faults"));
    let mut run = run_until_a_bug_is_found(&app);
    run.signal(Signal::SIGINT);
    assert_eq!(run.exit_code(), Some(1), "{}", run.text());
    let report = report_in(&run.out());
    assert_eq!(report["run"]["ending"], "interrupted");
    assert_eq!(each(&report["bugs"], "kind"), ["exception"]);
    assert!(run.out().join("report.html").exists());
    assert_eq!(names_in(run.folder.path()).iter().find(|name| name.starts_with("throng-browser")), None);
}

#[test]
fn no_browser_outlives_a_killed_run_and_its_report_can_be_rebuilt() {
    let app = App::serve(pages("faults"));
    let mut run = run_until_a_bug_is_found(&app);
    let browser = run.descendants();
    assert!(browser.len() > 1, "{browser:?}");
    run.signal(Signal::SIGKILL);
    assert_eq!(run.exit_code(), None);
    let is_gone = || living_processes().iter().all(|(id, _)| !browser.contains(id)).then_some(());
    eventually(is_gone).expect("the browser's processes end");

    assert!(expect(&run.folder, "report run", 1).contains("cut short"));
    let report = report_in(&run.out());
    assert_eq!(report["run"]["ending"], "killed");
    assert_eq!(each(&report["bugs"], "kind"), ["exception"]);
}

#[test]
fn a_finished_run_fits_the_schema_is_kept_and_gates_as_it_is_told() {
    let app = App::serve(pages("faults"));
    let target = format!("{}/throws.html", app.origin);
    let run = Run::of(&target, "--agents 1 --steps 6 --seed 1 --fail-on never", "");
    assert_eq!(run.code(), Some(0), "{}", run.text());
    let (report, folder) = (run.report(), &run.folder);
    let schema: Value = serde_json::from_str(include_str!("../../docs/report.schema.json")).unwrap();
    jsonschema::validate(&schema, &report).unwrap();

    assert!(expect(folder, &format!("run {target} --out run"), 2).contains("--out"));
    expect(folder, "report run", 0);
    assert_eq!(run.report(), report);

    for (gate, code) in [("hang", 0), ("exception", 1), ("medium", 1), ("sometimes", 2)] {
        expect(folder, &format!("report run --fail-on {gate}"), code);
    }
    let id = report["bugs"][0]["id"].as_str().unwrap();
    expect(folder, &format!("triage accept {id} --reason planned --run run"), 0);
    assert!(expect(folder, "triage", 0).contains("planned"));
    assert!(expect(folder, "report run --fail-on medium", 0).contains("[accepted]"));
    expect(folder, &format!("triage forget {id}"), 0);
    expect(folder, "report run --fail-on medium", 1);
}

#[test]
fn the_helper_commands_answer() {
    let folder = tempfile::tempdir().unwrap();
    assert!(expect(&folder, "doctor", 0).contains("ok       browser"));
    assert!(expect(&folder, "completions bash", 0).contains("--allow-origin"));
    assert_eq!(expect(&folder, "personas", 0).lines().count(), 13);
    fs::write(folder.path().join("owl.yaml"), "name: Owl\nmindset: divergent\n").unwrap();
    assert!(expect(&folder, "personas owl.yaml", 0).contains("Owl"));
    fs::write(folder.path().join("throng.yaml"), "logn: {}\n").unwrap();
    assert!(expect(&folder, "doctor", 2).contains("PROBLEM  settings"));
}

#[test]
fn inspect_lists_widgets_and_uses_none() {
    let (app, folder) = (App::serve(pages("widgets")), tempfile::tempdir().unwrap());
    assert!(expect(&folder, &format!("inspect {}/nested.html", app.origin), 0).contains("In the shadow"));
    let json = expect(&folder, &format!("inspect {}/modal.html --json", app.origin), 0);
    assert_eq!(
        each(&serde_json::from_str::<Value>(&json).unwrap()["widgets"], "label"),
        ["Archive", "Rename", "Share"]
    );
    assert_eq!(app.count("POST"), 0);
}

#[test]
fn the_same_seed_repeats_the_same_requests() {
    let requests = |seed| {
        let app = App::serve(pages("forms"));
        let flags = format!("--agents 2 --persona E,F --steps 25 --no-share --seed {seed}");
        let run = Run::of(&format!("{}/constraints.html", app.origin), &flags, "");
        let mut sent: Vec<(u32, String)> =
            (app.requests().into_iter()).filter_map(|seen| Some((explorer(&seen.headers)?, seen.line))).collect();
        sent.sort_by_key(|(agent, _)| *agent);
        assert!(sent.len() > 2, "{sent:?}\n{}", run.text());
        sent
    };
    let first = requests(7);
    assert_eq!(requests(7), first);
    assert_ne!(requests(8), first);
}
