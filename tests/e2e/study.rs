//! `throng study`. The real embedding model is left to `tests/slow/study`.

use std::fs;
use std::process::Output;

use axum::Router;
use serde_json::{Value, json};
use tempfile::TempDir;
use throng_study::Runs;

use crate::fixture::{each, pages, said};
use crate::support::{App, throng};

fn study(folder: &TempDir, hub: &App, flags: &str) -> Output {
    let mut command = throng(folder);
    command.env("HF_ENDPOINT", &hub.origin).env("XDG_CACHE_HOME", folder.path().join("cache"));
    command.arg("study").args(flags.split_whitespace()).output().unwrap()
}

#[test]
fn both_crowds_get_the_same_budget_and_their_stored_runs_make_a_study() {
    let (folder, app, hub) = (tempfile::tempdir().unwrap(), App::serve(pages("study")), App::serve(Router::new()));
    let flags = "--persona A,C --steps 3 --runs 3 --seed 4 --without heuristics --only-runs --out study";
    let output = study(&folder, &hub, &format!("{} {flags}", app.origin));
    assert!(output.status.success() && hub.requests().is_empty(), "{}", said(&output));
    drop(app);

    let dir = folder.path().join("study");
    let first_agent = |campaign: &str| {
        let report: Value = serde_json::from_slice(&fs::read(dir.join(campaign).join("report.json")).unwrap()).unwrap();
        report["agents"][0]["persona"].clone()
    };
    assert_eq!(["seed-4-personas", "seed-5-personas", "seed-4-x"].map(first_agent), ["A", "C", "X"]);

    // A simulated model, to which no two sentences are alike.
    let runs = Runs::load(&dir).unwrap();
    let sentences = runs.sentences();
    let axis = |own| (0..sentences.len()).map(|axis| f32::from(axis == own)).collect();
    let vectors = sentences.iter().enumerate().map(|(own, sentence)| (sentence.clone(), axis(own))).collect();
    let files = throng_study::render(&throng_study::analyse(&runs, &vectors), &runs);
    let file = |name: &str| &files.iter().find(|file| file.name == name).unwrap().text;

    let result: Value = serde_json::from_str(file("study.json")).unwrap();
    assert_eq!(each(&result["runs"], "seed"), ["4", "5", "6"]);
    for run in result["runs"].as_array().unwrap() {
        assert_eq!([&run["personas"]["steps"], &run["x"]["steps"]], [6, 6], "{run}");
    }
    assert_eq!(result["doubts"], json!([]));
    assert_eq!(result["bugs"].as_array().unwrap().len(), 1, "{}", result["bugs"]);
    assert_eq!(result["bugs"][0]["found_in"][0], 3, "A clicks the only button in every run");
    assert_eq!(file("steps.csv").lines().count(), 1 + 3 * 2 * 6);
    assert!(file("study.html").contains("&lt;img src=x&gt;") && !file("study.html").contains("<img"));

    // Half a run is none.
    fs::remove_dir_all(dir.join("seed-5-x")).unwrap();
    let output = study(&folder, &hub, "--from study");
    assert!(said(&output).contains("needs 3 complete runs, and study holds 2"), "{}", said(&output));
    // A copy is no further run.
    fs::rename(dir.join("seed-4-x"), dir.join("seed-5-x")).unwrap();
    assert!(said(&study(&folder, &hub, "--from study")).contains("is not named after its seed"));
}

#[test]
fn without_the_right_model_no_campaign_starts_and_nothing_is_cached() {
    let (folder, app) = (tempfile::tempdir().unwrap(), App::serve(pages("study")));
    let (empty, wrong) = (App::serve(Router::new()), App::serve(Router::new().fallback(async || "{}")));
    for (hub, flags, complaint) in [
        (&empty, "", "404 Not Found"),
        (&wrong, "", "it is not the published file"),
        (&empty, "--embedder nowhere", "cannot use the embedding model in nowhere"),
    ] {
        let output = study(&folder, hub, &format!("{} {flags}", app.origin));
        assert!(output.status.code() == Some(2) && said(&output).contains(complaint), "{}", said(&output));
    }
    assert_eq!(empty.count("GET /Xenova/all-MiniLM-L6-v2/resolve/main/tokenizer.json"), 1);
    assert!(app.requests().is_empty() && fs::read_dir(&folder).unwrap().next().is_none());
}

#[test]
fn what_would_make_the_comparison_unfair_or_lose_files_is_refused() {
    let (folder, app) = (tempfile::tempdir().unwrap(), App::serve(pages("study")));
    fs::write(folder.path().join("clerk.yaml"), "name: Clerk\ninput: long\nrole: staff\n").unwrap();
    for (flags, complaint) in [
        ("--persona A", "2 to 32 personas"),
        ("--persona A,X", "every study adds X"),
        ("--persona A,phone", "is a character"),
        ("--persona A,clerk.yaml", "Clerk has a role"),
        ("--agents 4", "one agent for each persona"),
        ("--runs 2", "needs 3 runs"),
        ("--steps 99999", "at most 1000000 steps"),
        ("--out .", "not an empty folder"),
    ] {
        let output = study(&folder, &app, &format!("{} {flags}", app.origin));
        assert!(output.status.code() == Some(2) && said(&output).contains(complaint), "{flags}: {}", said(&output));
    }
    assert!(app.requests().is_empty());
}
