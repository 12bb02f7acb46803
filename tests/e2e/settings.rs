//! What `throng.yaml` says about the app is obeyed.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::{get, post};

use crate::support::{App, Run};
use crate::template::page;

const CROWD: &str = "--agents 2 --persona A --persona B --seed 1 --duration 120s --without heuristics";

fn shop() -> Router {
    Router::new()
        .route("/", get(page!("settings/shop")))
        .fallback(page!("settings/plain", text = "Something went wrong"))
}

fn assert_requests(app: &App, run: &Run, made: &[&str], not_made: &[&str]) {
    for request in made {
        assert!(app.count(request) > 0, "no {request}:\n{}", run.text());
    }
    for request in not_made {
        assert_eq!(app.count(request), 0, "{request}");
    }
}

#[test]
fn agents_leave_alone_what_is_excluded_and_idle_rules_are_named() {
    let app = App::serve(shop());
    let settings =
        "start_urls: /labs\nexclude:\n  urls: [/shop/billing/*, /nowhere]\n  widgets: [Send invoice*, Absent]";
    let run = Run::of(&app.origin, &format!("{CROWD} --steps 12"), settings);

    let made = ["GET /labs", "GET /shop/cart", "GET /blog", "POST /restock"];
    assert_requests(&app, &run, &made, &["GET /shop/billing", "POST /invoice"]);
    let text = run.text();
    let mut idle: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("matched nothing: ")?.1)).collect();
    idle.sort_unstable();
    assert_eq!(idle, ["exclude.urls: /nowhere", "exclude.widgets: Absent"], "{text}");
}

#[test]
fn agents_use_only_what_is_included() {
    let app = App::serve(shop());
    let settings = "include:\n  urls: /shop/*\n  widgets: [Cart, Blog, Home, Restock]";
    let run = Run::of(&app.origin, &format!("{CROWD} --steps 8"), settings);

    let not_made = ["GET /blog", "GET /shop/billing", "POST /invoice", "POST /shop/coupon"];
    assert_requests(&app, &run, &["GET /shop/cart", "POST /restock"], &not_made);
}

#[test]
fn a_named_field_gets_its_value() {
    let sent: Arc<Mutex<Vec<String>>> = Arc::default();
    let log = Arc::clone(&sent);
    let apply = async move |body: String| {
        log.lock().unwrap().push(body);
        Redirect::to("/")
    };
    let app = App::serve(shop().route("/shop/coupon", post(apply)));
    let run = Run::of(&app.origin, &format!("{CROWD} --steps 10"), "values:\n  Coupon*: WELCOME10");

    assert!(sent.lock().unwrap().contains(&"coupon=WELCOME10".to_owned()), "{sent:?}\n{}", run.text());
}

#[test]
fn a_broken_invariant_is_a_bug_and_one_that_holds_is_not() {
    let app = App::serve(shop());
    let settings = "
start_urls: /shop/cart
invariants:
  - { name: No fallback page, url: /shop/cart, never_text: Something went wrong }
  - { name: The cart has a total, url: /shop/cart, always_text: Total }
  - { name: The cart has a form, url: /shop/cart, script: document.forms.length > 0 }
  - { name: Holds everywhere, script: document.title !== '' }
  - { name: Holds at home, url: /, always_text: Shop }";
    let run = Run::of(&app.origin, "--agents 2 --seed 1 --duration 120s --steps 1", settings);

    assert_eq!((run.code(), run.bugs().len()), (Some(1), 3), "{}", run.text());
    for name in ["No fallback page", "The cart has a total", "The cart has a form"] {
        assert!(run.bugs().iter().any(|bug| bug["title"].as_str().unwrap().contains(name)), "{}", run.text());
    }
}

#[test]
fn the_reset_hook_is_called_once_before_agents_start() {
    let app = App::serve(shop());
    let run = Run::of(&app.origin, &format!("{CROWD} --steps 3"), "reset: { url: /reset, method: PUT }");

    let lines: Vec<String> = app.requests().into_iter().map(|seen| seen.line).collect();
    assert_eq!(lines[..3], ["GET /", "PUT /reset", "GET /"], "{}", run.text());
    assert_eq!(app.count("PUT /reset"), 1);
}

#[test]
fn a_reset_hook_that_fails_stops_the_run() {
    let app = App::serve(shop().route("/reset", post(StatusCode::FORBIDDEN)));
    let run = Run::of(&app.origin, CROWD, "reset: /reset");

    assert_eq!(run.code(), Some(2));
    assert!(run.text().contains("/reset answered 403"), "{}", run.text());
}
