//! Confirming, shrinking and replaying bugs, and comparing runs.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use serde_json::{Value, json};

use crate::fixture::{each, explorer, pages, said};
use crate::support::{App, Run, throng};

const FLAGS: &str = "--agents 1 --persona X --steps 40 --seed 1 --duration 120s --without heuristics";

/// A list of notes that starts empty, in which the named actions fail.
fn notes(failing: &'static [&str]) -> App {
    let stored = Arc::<Mutex<Vec<String>>>::default();
    let written = Arc::clone(&stored);
    let list = async move || Json(stored.lock().unwrap().clone());
    let add = async move |text: String| written.lock().unwrap().push(text);
    let act = async move |axum::extract::Path(action): axum::extract::Path<String>| match failing.contains(&&*action) {
        true => StatusCode::INTERNAL_SERVER_ERROR,
        false => StatusCode::OK,
    };
    App::serve(pages("notes").route("/notes", get(list).post(add)).route("/actions/{action}", post(act)))
}

#[test]
fn a_bug_that_needs_a_record_is_shrunk_and_replays_on_a_fresh_copy() {
    let run = Run::of(&notes(&["archive"]).origin, FLAGS, "");
    let [bug] = &run.bugs()[..] else { panic!("{}", run.text()) };
    assert_eq!(bug["status"], "confirmed");
    assert_eq!(bug["steps"].as_array().unwrap().len(), 3, "{:#}", bug["steps"]);

    let without_storage = App::serve(pages("notes").route("/notes", get(async || "[]").post(async || ())));
    for (app, code, words) in [
        (notes(&["archive"]), 1, "1 reproduced"),
        (notes(&[]), 0, "1 fixed"),
        (without_storage, 3, "could not get there"),
    ] {
        let output = throng(&run.folder).args(["replay", "run", "--target", &app.origin]).output().unwrap();
        assert!(output.status.code() == Some(code) && said(&output).contains(words), "{code}: {}", said(&output));
    }
}

/// Two reports, which both fail from the moment that a negative amount is stored.
fn ledger() -> App {
    let is_spoiled = Arc::new(AtomicBool::new(false));
    let written = Arc::clone(&is_spoiled);
    let add = async move |amount: String| _ = written.fetch_or(amount.starts_with('-'), Ordering::Relaxed);
    let read = async move || match is_spoiled.load(Ordering::Relaxed) {
        true => StatusCode::INTERNAL_SERVER_ERROR,
        false => StatusCode::OK,
    };
    App::serve(pages("ledger").route("/entries", post(add)).route("/reports/{name}", get(read)))
}

#[test]
fn a_stored_value_that_breaks_several_pages_is_one_bug_that_replays_on_a_fresh_copy() {
    let run = Run::of(&ledger().origin, "--agents 1 --persona C --steps 12 --seed 1 --without heuristics", "");
    let [bug] = &run.bugs()[..] else { panic!("{}", run.text()) };
    assert!(bug["title"].as_str().unwrap().ends_with("since a value was stored"), "{bug:#}");

    let fresh = ledger();
    let output = throng(&run.folder).args(["replay", "run", "--target", &fresh.origin]).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", said(&output));
}

#[test]
fn a_trail_keeps_the_key_that_closes_a_calendar_over_the_button() {
    let show =
        async |date: String| if date.starts_with("0001") { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK };
    let app = App::serve(pages("ledger").route("/show", post(show)));
    let flags = "--agents 1 --persona C --steps 15 --seed 1 --without heuristics";
    let run = Run::of(&format!("{}/calendar.html", app.origin), flags, "");
    let [bug] = &run.bugs()[..] else { panic!("{}", run.text()) };
    assert_eq!(bug["status"], "confirmed");
    assert_eq!(each(&bug["steps"], "action"), ["click", "fill", "press"], "{bug:#}");
}

#[test]
fn a_flaky_bug_gets_its_rate() {
    let replays = Arc::new(AtomicU32::new(0));
    // It always fails for the explorer, and for every fourth replay.
    let save = async move |headers: HeaderMap| {
        let fails = explorer(&headers).is_some() || replays.fetch_add(1, Ordering::Relaxed) % 4 == 3;
        if fails { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::OK }
    };
    let app = App::serve(pages("faults").route("/save", post(save)));
    let run = Run::of(&format!("{}/save.html", app.origin), "--agents 1 --steps 2 --seed 1 --without heuristics", "");
    let [bug] = &run.bugs()[..] else { panic!("{}", run.text()) };
    assert_eq!(json!([bug["status"], bug["reproduced"], bug["replays"]]), json!(["flaky", 1, 4]));
    assert!(run.code() == Some(1) && run.text().contains("[flaky]"), "{}", run.text());
}

#[test]
fn against_a_baseline_bugs_are_known_fixed_or_new() {
    let before = Run::of(&notes(&["archive", "export"]).origin, FLAGS, "");
    let flags = format!("{FLAGS} --baseline {} --fail-on new", before.out().display());
    let after = Run::of(&notes(&["export", "print"]).origin, &flags, "");
    let report = after.report();
    let history = |list: &str, action: &str| {
        let is_it = |bug: &&Value| bug["title"].as_str().unwrap().contains(&format!("/actions/{action}"));
        report[list].as_array().unwrap().iter().find(is_it).map(|bug| json!([bug["history"], bug["gates"]]))
    };
    assert_eq!(each(&report["bugs"], "history"), ["known", "new"], "{}", after.text());
    assert_eq!(history("bugs", "export"), Some(json!(["known", false])));
    assert_eq!(history("bugs", "print"), Some(json!(["new", true])));
    assert_eq!(history("earlier_bugs", "archive"), Some(json!(["fixed", null])), "{:#}", report["earlier_bugs"]);
    assert_eq!(after.code(), Some(1));
}
