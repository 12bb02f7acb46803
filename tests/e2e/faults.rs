//! What goes wrong in a page: agents survive it, and report it once if it is a bug.

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use tonic::codegen::tokio_stream::{self, StreamExt};

use crate::fixture::{assert_all_steps_taken, each, pages};
use crate::support::{App, Run};

fn explore(router: Router, page: &str, steps: u64) -> (App, Run) {
    let app = App::serve(router);
    let flags = format!("--agents 1 --steps {steps} --seed 1 --duration 150s --without heuristics");
    let run = Run::of(&format!("{}/{page}", app.origin), &flags, "");
    assert_all_steps_taken(&run, steps);
    (app, run)
}

#[track_caller]
fn assert_confirmed(run: &Run, kinds: &[&str]) {
    assert_eq!(each(&run.report()["bugs"], "kind"), kinds, "{}", run.text());
    assert!(run.bugs().iter().all(|bug| bug["status"] == "confirmed"), "{}", run.text());
}

#[test]
fn dialogs_pop_ups_and_downloads_are_survived() {
    let download = async || ([(CONTENT_TYPE, "text/csv"), (CONTENT_DISPOSITION, "attachment; filename=a.csv")], "a,b");
    let (app, run) = explore(pages("faults").route("/did/download", get(download)), "interruptions.html", 40);
    for what in ["alert", "confirm", "prompt", "left", "pop-up", "download"] {
        assert!(app.count(&format!("GET /did/{what}")) > 0, "no {what}");
    }
    assert_confirmed(&run, &[]);
    assert_eq!(run.code(), Some(0), "{}", run.text());
}

#[test]
fn each_kind_of_error_is_reported_once_in_one_step() {
    let app = App::serve(pages("faults").route("/fails/{how}", post(async || StatusCode::INTERNAL_SERVER_ERROR)));
    let run =
        Run::of(&format!("{}/errors.html", app.origin), "--agents 2 --steps 20 --seed 1 --without heuristics", "");
    assert_confirmed(&run, &["console-error", "exception", "exception", "http-error", "http-error"]);
    for words in ["'total'", "quota is spent", "cache is cold", "/fails/quietly", "/fails/loudly"] {
        let bugs = run.bugs();
        let bug = bugs.iter().find(|bug| bug["title"].as_str().unwrap().contains(words)).expect(words);
        assert_eq!(bug["steps"].as_array().unwrap().len(), 1, "{bug}");
        assert_eq!(bug["gates"], bug["kind"] != "console-error");
    }
    assert_eq!(run.code(), Some(1));
}

#[test]
fn an_endless_loop_on_a_click_is_one_hang() {
    assert_confirmed(&explore(pages("faults"), "loop.html", 3).1, &["hang"]);
}

#[test]
fn an_endless_loop_on_an_interval_is_one_hang() {
    assert_confirmed(&explore(pages("faults"), "interval.html", 3).1, &["hang"]);
}

#[test]
fn running_out_of_memory_is_one_crash() {
    assert_confirmed(&explore(pages("faults"), "memory.html", 3).1, &["crash"]);
}

#[test]
fn a_page_that_never_goes_quiet_stalls_no_agent() {
    let first = || tokio_stream::once(Ok::<_, std::convert::Infallible>(Event::default().data("hello")));
    let events = async move || Sse::new(first().chain(tokio_stream::pending()));
    let router = pages("faults").route("/events", get(events)).route("/wait", get(std::future::pending::<()>));
    let app = App::serve(router);
    // An agent that waited out its patience at each step would need more than the budget.
    let flags = "--agents 1 --steps 20 --seed 1 --duration 60s --without heuristics";
    let run = Run::of(&format!("{}/restless.html", app.origin), flags, "");
    assert_all_steps_taken(&run, 20);
    assert!(["/events", "/wait", "/did/poll", "/did/like"].iter().all(|path| app.count(&format!("GET {path}")) > 0));
    assert_confirmed(&run, &[]);
}

#[test]
fn refusals_third_parties_and_favicons_are_no_bugs() {
    let other = App::serve(pages("faults").route("/pixel", get(async || StatusCode::INTERNAL_SERVER_ERROR)));
    let refuse = async || (StatusCode::UNPROCESSABLE_ENTITY, "That code is not valid");
    let app = App::serve(pages("faults").route("/redeem", post(refuse)));
    let port = other.origin.rsplit(':').next().unwrap();
    let target = format!("{}/innocent.html?port={port}", app.origin);
    let run = Run::of(&target, "--agents 2 --persona B,C --steps 15 --seed 1", "");
    assert!(app.count("POST /redeem") > 0 && app.count("GET /favicon.ico") > 0 && other.count("GET /pixel") > 0);
    assert_confirmed(&run, &[]);
    assert_eq!(run.code(), Some(0), "{}", run.text());
}

#[test]
fn a_bug_keeps_its_id_on_another_port_and_in_a_rebuilt_bundle() {
    let runs = ["bundles/first", "bundles/second"].map(|build| explore(pages(build), "", 3));
    let [first, second] = runs.map(|(_, run)| run.bugs().remove(0));
    assert_eq!(first["id"], second["id"], "{}\n{}", first["signature"], second["signature"]);
    let frame = &second["evidence"]["stack"][0];
    assert!(frame["function"] == "formatPrice" && frame["url"].as_str().unwrap().ends_with("/src/cart.js"), "{frame}");
}
