//! Where agents may go and what they may send.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::{get, post};

use crate::support::{App, Run};
use crate::template::page;

const CLICKER: &str = "--agents 1 --persona A --seed 1 --duration 120s --without heuristics";

/// Another origin, which answers everything and lets anyone read.
fn bystander() -> App {
    let logo = ([("content-type", "image/svg+xml")], r#"<svg xmlns="http://www.w3.org/2000/svg"/>"#);
    App::serve(Router::new().route("/logo.svg", get(logo)).fallback(([("access-control-allow-origin", "*")], "")))
}

fn exits(other: &App) -> App {
    let (html, moved) = (page!("scope/exits", other = other.origin), format!("{}/redirected", other.origin));
    let router = Router::new().route("/", get(html)).route("/redirect", get(Redirect::to(&moved)));
    App::serve(router.fallback(async || ""))
}

#[test]
fn another_origin_is_read_but_never_visited_or_written_to() {
    let other = bystander();
    let app = exits(&other);
    let run = Run::of(&app.origin, "--agents 1 --persona A --seed 1 --duration 120s --steps 20", "");

    for way in ["form", "script", "popup", "fetch", "beacon", "socket"] {
        assert!(app.count(&format!("GET /tried/{way}")) > 0, "no agent tried the {way}:\n{}", run.text());
    }
    assert!(app.count("GET /redirect") > 0);
    let reads = [other.count("GET /library.js"), other.count("GET /logo.svg")];
    assert!(reads.iter().all(|count| *count > 0));
    assert_eq!(other.requests().len(), reads.iter().sum::<usize>(), "{:#?}", other.requests());
    assert!(run.text().contains(&format!("--allow-origin {}", other.origin)), "{}", run.text());
    assert_eq!(run.bugs().len(), 0, "{}", run.text());
}

#[test]
fn allow_origin_opens_another_origin() {
    let other = bystander();
    let app = exits(&other);
    let run = Run::of(&app.origin, &format!("{CLICKER} --steps 30 --allow-origin {}", other.origin), "");

    for request in ["GET /link", "GET /redirected", "POST /form", "POST /fetch", "POST /beacon", "GET /socket"] {
        assert!(other.count(request) > 0, "no {request}:\n{}", run.text());
    }
    assert_eq!(run.report()["blocked"], serde_json::json!([]));
}

#[test]
fn an_app_whose_api_is_elsewhere_is_inconclusive() {
    let other = bystander();
    let app = App::serve(Router::new().route("/", get(page!("scope/elsewhere", other = other.origin))));
    let run = Run::of(&app.origin, &format!("{CLICKER} --steps 8"), "");

    assert_eq!(run.code(), Some(3), "{}", run.text());
    assert!(run.text().contains("API is elsewhere"), "{}", run.text());
    assert_eq!(other.requests().len(), 0);
}

#[test]
fn no_agent_signs_out() {
    let router = Router::new().route("/", get(page!("scope/sign-out"))).route("/bye", get(Redirect::to("/logout")));
    let app = App::serve(router.fallback(async || ""));
    let run = Run::of(&app.origin, "--agents 3 --seed 1 --duration 120s --steps 8 --without heuristics", "");

    let allowed = ["GET /", "GET /favicon.ico", "GET /bye", "GET /tried/icon", "GET /tried/refresh"];
    for request in &allowed[2..] {
        assert!(app.count(request) > 0, "no {request}:\n{}", run.text());
    }
    for seen in app.requests() {
        assert!(allowed.contains(&seen.line.as_str()), "{}", seen.line);
    }
}

#[test]
fn a_shortcut_key_does_not_press_a_button_that_is_left_alone() {
    let app = App::serve(Router::new().route("/", get(page!("scope/focused"))).fallback(async || ""));
    let run = Run::of(&app.origin, &format!("{CLICKER} --steps 25"), "");

    assert!(app.count("GET /key/") > 0, "{}", run.text());
    assert_eq!(app.count("POST /out"), 0);
}

#[test]
fn an_address_or_number_from_the_app_is_never_a_recipient() {
    let sent: Arc<Mutex<Vec<String>>> = Arc::default();
    let log = Arc::clone(&sent);
    // The fault has the trail shrunk, which tries the form without the steps that replaced the recipients.
    let send = async move |body: String| {
        let is_reminder = body.contains("reminder");
        log.lock().unwrap().push(body);
        if is_reminder { StatusCode::INTERNAL_SERVER_ERROR } else { StatusCode::NO_CONTENT }
    };
    let app = App::serve(Router::new().route("/", get(page!("scope/recipients"))).route("/send", post(send)));
    let run = Run::of(&app.origin, "--agents 3 --seed 1 --duration 120s --steps 22 --without heuristics", "");

    let sent = sent.lock().unwrap();
    for wanted in ["example.com", "reminder", "Nobody"] {
        assert!(sent.iter().any(|body| body.contains(wanted)), "no {wanted} in {sent:#?}\n{}", run.text());
    }
    assert!(!sent.iter().any(|body| body.contains("customer.invalid") || body.contains("7123")), "{sent:#?}");
}

#[test]
fn the_crowd_backs_off_when_the_app_asks() {
    let refusal = (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")], "Slow down");
    let app = App::serve(Router::new().route("/", get(page!("scope/busy"))).route("/data", get(refusal)));
    let run = Run::of(&app.origin, &format!("{CLICKER} --steps 3"), "");

    assert!(app.count("GET /data") > 0);
    assert!(run.text().contains("slowed down: the app asked for fewer requests"), "{}", run.text());
    assert_eq!(run.bugs().len(), 0, "{}", run.text());
}

#[test]
fn a_remote_target_is_refused_before_any_request() {
    let hook = bystander();
    let run = Run::of("http://shop.invalid", "", &format!("reset: {}/reset", hook.origin));

    assert_eq!(run.code(), Some(2));
    assert!(run.text().contains("--disposable") && !run.text().contains("cannot reach"), "{}", run.text());
    assert!(hook.requests().is_empty() && !run.out().exists());
}

#[test]
#[cfg(target_os = "linux")]
fn at_a_terminal_the_question_is_asked_until_the_answer_is_yes() {
    let app = App::serve(Router::new().route("/", get(page!("scope/busy"))));
    let folder = tempfile::tempdir().unwrap();
    let is_asked = |answer: &str| {
        let line = format!("'{}' run {} {CLICKER} --steps 1", env!("CARGO_BIN_EXE_throng"), app.origin);
        let mut terminal = Command::new("script");
        terminal.args(["-qec", &line, "/dev/null"]).current_dir(&folder).env("XDG_CONFIG_HOME", folder.path());
        let mut child = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
        String::from_utf8_lossy(&child.wait_with_output().unwrap().stdout).contains("[y/N]")
    };

    assert!(is_asked("\n"));
    assert_eq!(app.requests().len(), 0);
    assert!(is_asked("y\n"));
    let requests = app.requests().len();
    assert!(requests > 0);
    assert!(!is_asked(""));
    assert!(app.requests().len() > requests);
}
