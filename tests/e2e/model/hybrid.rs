//! The hybrid brain: what it asks about, and how seldom.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::server::{Asked, Reply, Scripted};
use super::{operation, verdict_on_the_till};
use crate::fixture::{explorer, pages, said};
use crate::support::{App, Run, throng};

const COLOURS: [&str; 7] = ["Blue", "Green", "Red", "Red", "Yellow", "Blue", "Green"];

fn advice(steps: Vec<Value>) -> Reply {
    Reply::Json(json!({"intent": "get past it", "steps": steps}))
}

fn run(app: &App, page: &str, server: &Scripted, flags: &str) -> Run {
    let flags = format!("--seed 1 --duration 200s --without heuristics {} {flags}", server.flags());
    Run::of(&format!("{}/{page}", app.origin), &flags, "")
}

fn agents_behind(app: &App) -> BTreeSet<u32> {
    let requests = app.requests();
    requests.iter().filter(|seen| seen.line == "GET /behind.html").filter_map(|seen| explorer(&seen.headers)).collect()
}

#[test]
fn a_tarpit_is_asked_about_once_and_all_nine_leave_it() {
    let server = Scripted::serve(|asked| {
        let steps = || COLOURS.map(|colour| operation(asked, "click", colour, "")).to_vec();
        let knows = asked.purpose == "escape" && asked.data["text"].to_string().contains("sky, grass, blood");
        knows.then(|| Reply::After(Duration::from_millis(300), Box::new(advice(steps()))))
    });
    let app = App::serve(pages("model"));
    let run = run(&app, "lock.html", &server, "--steps 50 --no-images");
    assert_eq!((server.asked("escape").len(), agents_behind(&app).len()), (1, 9), "{}", run.text());
    assert!(server.asked("").iter().all(|asked| asked.images == 0));
}

#[test]
fn a_form_that_resists_is_filled_on_the_second_advice() {
    let server = Scripted::serve(|asked| {
        let answer = if asked.data["advice_that_failed"].to_string().contains("Lyon") { "Paris" } else { "Lyon" };
        let steps =
            || vec![operation(asked, "type", "The capital of France", answer), operation(asked, "click", "Send", "")];
        (asked.purpose == "form" || asked.purpose == "escape").then(|| advice(steps()))
    });
    let app = App::serve(pages("model"));
    let run = run(&app, "riddle.html", &server, "--agents 1 --persona B --steps 60 --no-images");
    assert_eq!(agents_behind(&app).len(), 1, "{}", run.text());
    assert_eq!(server.asked("form")[0].data["text"][0], "That answer is invalid.");
    let is_advice = |asked: &&Asked| asked.data["page"]["title"] == "Riddle" && asked.data["widgets"].is_array();
    assert_eq!(server.asked("").iter().filter(is_advice).count(), 2);
}

#[test]
fn a_task_is_planned_screen_by_screen() {
    let server = Scripted::serve(|asked| {
        let is_at_the_lock = asked.purpose == "plan" && asked.data["page"]["title"] == "Lock";
        is_at_the_lock.then(|| advice(COLOURS.map(|colour| operation(asked, "click", colour, "")).to_vec()))
    });
    let app = App::serve(pages("model"));
    let run = run(&app, "lock.html", &server, "--agents 1 --steps 12 --task Unlock");
    let asked = server.asked("plan");
    assert_eq!((asked.len(), agents_behind(&app).len()), (2, 1), "{}", run.text());
    assert!(asked[0].body["messages"][0]["content"].as_str().unwrap().contains("The task: Unlock"));
    assert_eq!(run.report()["model"]["journal"][0]["intent"], "get past it");
}

#[test]
fn a_bug_that_only_the_model_sees_is_judged_again_shrunk_and_replayed() {
    let server =
        Scripted::serve(|asked| asked.purpose.ends_with("judge").then(|| Reply::Json(verdict_on_the_till(asked))));
    let app = App::serve(pages("model"));
    let run = run(&app, "till.html", &server, "--agents 2 --persona A --steps 25 --model-price 1,2");
    let (report, bugs) = (run.report(), run.bugs());
    assert_eq!((run.code(), bugs.len()), (Some(0), 1), "{}", run.text());
    let bug = &bugs[0];
    assert_eq!(
        [&bug["kind"], &bug["status"], &bug["evidence"]["detail"]],
        ["model-judged", "confirmed", "Total to pay: 99"]
    );
    assert!(bug["screenshot"].is_string() && bug["steps"].as_array().unwrap().len() <= 2, "{bug:#}");
    assert!(server.asked("rejudge")[0].images == 1 && report["model"]["per_bug"]["cost_usd"].as_f64() > Some(0.0));

    let exit = |arguments: &str| {
        let output = throng(&run.folder).args(arguments.split(' ')).output().unwrap();
        (output.status.code().unwrap(), said(&output))
    };
    assert_eq!(exit("report run --fail-on model-judged").0, 1);
    assert!(matches!(exit("replay run"), (3, text) if text.contains("name one with --model")));
    assert_eq!(exit(&format!("replay run {}", server.flags())).0, 1);
    let content = Scripted::serve(|_| None);
    assert_eq!(exit(&format!("replay run {}", content.flags())).0, 0);
}

#[test]
fn a_verdict_that_is_not_repeated_is_no_bug() {
    let server = Scripted::serve(|asked| (asked.purpose == "judge").then(|| Reply::Json(verdict_on_the_till(asked))));
    let run = run(&App::serve(pages("model")), "till.html", &server, "--agents 1 --persona A --steps 12 --no-images");
    assert!(run.bugs().is_empty() && !server.asked("rejudge").is_empty(), "{}", run.text());
}
