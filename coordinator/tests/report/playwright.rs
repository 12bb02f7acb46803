//! The exported tests under real Playwright: each fails on `browser/app.html`, and passes once that is fixed.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::{get, post};
use throng_shared::campaign::Plan;
use throng_shared::finding::{Evidence, Exchange, Finding, Kind};
use throng_shared::screen::Role;
use throng_shared::trail::{Action, Step, Target, Upload};

use crate::exports::hostile_report;
use crate::records::*;
use crate::tools::{Ran, playwright, written};

const REFUSED_EARLIER: &str = "Went on";

/// Serves the app until the runtime is dropped.
fn serve(fixed: bool) -> (tokio::runtime::Runtime, String) {
    let page = include_str!("browser/app.html").replace("/* FIXED */ false", &fixed.to_string());
    let unless_fixed = move |status| if fixed { StatusCode::OK } else { status };
    let picture = if fixed { r#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>"# } else { "" };
    let app = Router::new()
        .route("/", get(Html(page)))
        .route("/api/orders/{id}", post(unless_fixed(StatusCode::INTERNAL_SERVER_ERROR)))
        .route("/help/{id}", get((unless_fixed(StatusCode::NOT_FOUND), if fixed { "Help" } else { "Not found" })))
        .route("/pictures/{name}", get(([("content-type", "image/svg+xml")], picture)))
        .route("/slow", get(|| tokio::time::sleep(Duration::from_millis(1500))));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = format!("http://{}/", listener.local_addr().unwrap());
    runtime.spawn(async { axum::serve(listener, app).await });
    (runtime, address)
}

fn on(role: Role, label: &str, action: Action) -> Step {
    Step::new(action, Some(Target { role, label: label.to_owned(), ..Target::default() }), "")
}

fn fill(label: &str, text: &str) -> Step {
    on(Role::Field, label, Action::Fill { text: text.to_owned(), class: Default::default() })
}

fn click_on(selectors: &[&str]) -> Step {
    let selectors = selectors.iter().map(|selector| (*selector).to_owned()).collect();
    Step::new(Action::Click, Some(Target { selectors, ..Target::default() }), "")
}

/// `what` is the finding's message and detail, or the URL of its request.
fn case(kind: Kind, what: &str, element: &str, steps: &[Step]) -> Finding {
    let method = if kind == Kind::HttpError { "POST" } else { "GET" }.to_owned();
    let request = Some(Exchange { method, url: what.to_owned(), ..Exchange::default() });
    Finding {
        title: format!("{kind} {what}"),
        message: what.to_owned(),
        evidence: Evidence { detail: what.to_owned(), element: element.to_owned(), request, ..Evidence::default() },
        trail: [&[Step::open("/", "")], steps].concat(),
        ..finding(kind, &format!("{what} {}", steps.len()), 0)
    }
}

fn cases() -> Vec<Finding> {
    use Kind::*;
    let name = |text| fill("Name", text);
    let every_input = [
        fill("Count", "1e"),
        fill("Day", "2031-02-03"),
        on(Role::Select, "Size", Action::Select { option: "Large".to_owned() }),
        on(Role::Checkbox, "Gift", Action::Check { on: true }),
        on(
            Role::Upload,
            "Photo",
            Action::Upload { file: Upload { name: "a.txt".to_owned(), base64: "YQ==".to_owned() } },
        ),
        Step::new(Action::Scroll, None, ""),
        on(Role::Button, "Send", Action::Press { key: "Enter".to_owned() }),
    ];
    let row_then_throw =
        [name("Tea zqbcdfg"), click("Add"), click_on(&[r#"li:has-text("ZQBCDFG") >> button"#]), click("Throw")];
    let mut soft_404 = case(BrokenLink, "Not found", "", &[on(Role::Link, "Help", Action::Click)]);
    soft_404.evidence.request = None;
    vec![
        case(Crash, "crash", "", &[click("Freeze")]),
        case(Hang, "hang", "", &[click("Freeze")]),
        case(HttpError, "http://old/api/orders/17?x=1", "", &[click("Order")]),
        case(Exception, "TypeError: No price for 'Tea zqbcdfg' at 1700000000 (a/b)", "", &row_then_throw),
        case(ConsoleError, "Cart 17 is stale: {\"age\":1}", "", &[click("Log")]),
        case(BlankPage, "blank", "", &[click("Wipe")]),
        case(StuckLoading, "loading", "p", &[click("Load")]),
        case(LostData, "Tea zqbcdfg", "", &[name("Tea zqbcdfg"), click("Keep"), Step::new(Action::Reload, None, "")]),
        case(
            DuplicateRecord,
            "zqbcdfg",
            "li",
            &[name("zqbcdfg"), Step { hurried: true, ..click("Add") }, click("Add")],
        ),
        case(UnescapedInput, "zqbcdfg", "", &[name("<zq-mark>zqbcdfg</zq-mark>"), click("Echo")]),
        case(GarbledInput, "&amp;", "div", &[name("zqbcdfg & co"), click("Garble")]),
        case(BrokenLink, "http://old/help/99", "", &[on(Role::Link, "Help", Action::Click)]),
        soft_404,
        case(BrokenImage, "http://old/pictures/77.svg", "img", &[click("Picture")]),
        case(DeadControl, "Share", "", &[click("Share")]),
        case(BadText, "NaN", "span.total", &[click("Total")]),
        case(Layout, "clipped", "div.tight", &[click("Clip")]),
        case(Layout, "covers", "p.over", &[click("Cover")]),
        case(Invariant, r#"{"never_text":"Balance -"}"#, "", &[click("Owe")]),
        case(Invariant, r#"{"script":"!document.body.innerText.includes('-5')"}"#, "", &[click("Owe")]),
        case(Exception, "TypeError: Cancelled", "", &[Step { cancels: true, ..click("Ask") }]),
        case(Exception, "TypeError: Returned", "", &[click("Pop"), click("Close"), click("Return")]),
        case(Exception, "TypeError: Sent", "", &every_input),
        case(BadText, "$NaN", "span.total", &[click("Frame"), click_on(&["iframe", "text=Total"])]),
        case(Exception, &format!("TypeError: {REFUSED_EARLIER}"), "", &[click("Begin"), click("Go on")]),
    ]
}

fn run(plan: Plan, findings: &[Finding], variables: &[(&str, &str)]) -> Vec<Ran> {
    let dir = written(&report([started(plan)].into_iter().chain(findings.iter().flat_map(confirmed))));
    let ran = playwright(&dir.path().join("playwright"), variables);
    assert_eq!(ran.len(), findings.len());
    ran
}

#[test]
fn a_test_of_every_kind_fails_on_its_own_check_while_the_bug_exists() {
    // The tests of these kinds are left for the user to finish.
    let unchecked = [
        Kind::ModelJudged,
        Kind::KeyboardTrap,
        Kind::KeyboardUnreachable,
        Kind::InvisibleFocus,
        Kind::UnlabelledForm,
        Kind::UnlabelledControl,
    ];
    let kinds: BTreeSet<Kind> = cases().iter().map(Finding::kind).chain(unchecked).collect();
    assert_eq!(
        Some(kinds.len()),
        throng_coordinator::report::Report::schema()["$defs"]["Kind"]["enum"].as_array().map(Vec::len)
    );
    let (_server, address) = serve(false);
    let ran = run(Plan { target: address.parse().unwrap(), ..plan(1) }, &cases(), &[]);
    let wrong: Vec<&Ran> =
        ran.iter().filter(|test| test.status != "failed" || !test.message.contains("toEqual")).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_tests_pass_on_a_fixed_target_and_a_trail_that_breaks_off_says_so() {
    let (_server, address) = serve(true);
    let ran = run(plan(1), &cases(), &[("THRONG_TARGET", &address)]);
    let rest: Vec<&Ran> = ran.iter().filter(|test| test.status != "passed").collect();
    assert!(rest.len() == 1 && rest[0].title.contains(REFUSED_EARLIER) && rest[0].status == "skipped", "{rest:#?}");
    assert!(rest[0].message.contains("broke off at: Click “Go on”"), "{rest:#?}");
}

#[test]
fn an_app_that_needs_signing_in_takes_a_storage_state() {
    let (_server, address) = serve(false);
    let plan = Plan { target: address.parse().unwrap(), signs_in: true, ..plan(1) };
    let shows_account = [case(Kind::Invariant, r#"{"always_text":"Ana"}"#, "", &[])];
    assert!(run(plan.clone(), &shows_account, &[])[0].message.contains("Set THRONG_STORAGE_STATE"));

    let origin = serde_json::json!({ "origin": address, "localStorage": [{ "name": "name", "value": "Ana" }] });
    let state = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&state, serde_json::json!({ "cookies": [], "origins": [origin] }).to_string()).unwrap();
    assert_eq!(
        run(plan, &shows_account, &[("THRONG_STORAGE_STATE", state.path().to_str().unwrap())])[0].status,
        "passed"
    );
}

#[test]
fn hostile_text_stays_inside_its_strings() {
    let mut report = hostile_report();
    report.bugs.truncate(1);
    report.bugs[0].kind = Kind::Exception;
    let (_server, address) = serve(true);
    let ran = playwright(&written(&report).path().join("playwright"), &[("THRONG_TARGET", &address)]);
    assert!(ran[0].title.starts_with("=1+1 <img") && ran[0].status == "skipped", "{ran:#?}");
}

#[test]
fn the_recorded_marker_is_never_typed() {
    let (_server, address) = serve(true);
    let rule = r#"{"script":"/^zq(?!bcdfg)[a-z]{5}$/.test(document.querySelector('input').value)"}"#;
    let ran =
        run(plan(1), &[case(Kind::Invariant, rule, "", &[fill("Name", "zqbcdfg")])], &[("THRONG_TARGET", &address)]);
    assert_eq!(ran[0].status, "passed", "{ran:#?}");
}
