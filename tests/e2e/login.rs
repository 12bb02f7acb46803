//! Each way of signing in leads to work being done as the user.

pub mod app;

use std::collections::BTreeSet;

use axum::Router;
use axum::extract::{Form, Query, State};
use axum::middleware::from_fn;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use serde_json::json;
use totp_rs::{Algorithm, Secret, TOTP};

use self::app::{ANN, Desk, Fields, PASSWORD, basic_auth, check_password, work};
use crate::support::{App, Run};
use crate::template::page;

const CROWD: &str = "--agents 2 --persona A --seed 1 --duration 120s --steps 3 --no-share --without heuristics";

fn with_form(router: Router<Desk>) -> Router<Desk> {
    router.route("/login", get(page!("login/form", error = "")).post(check_password))
}

fn serve(router: Router<Desk>, desk: &Desk) -> App {
    App::serve(router.with_state(desk.clone()))
}

fn assert_both_agents_work_as_ann(app: &App, desk: &Desk, settings: &str) {
    let run = Run::of(&app.origin, CROWD, settings);
    assert_eq!(run.code(), Some(0), "{}", run.text());
    assert_eq!(workers(desk), ["ann 0", "ann 1"], "{}", run.text());
}

fn workers(desk: &Desk) -> Vec<String> {
    let work = desk.work.lock().unwrap();
    work.iter().map(|(user, agent)| format!("{user} {agent}")).collect::<BTreeSet<_>>().into_iter().collect()
}

fn assert_signs_in(router: Router<Desk>, settings: &str) {
    let desk = Desk::default();
    assert_both_agents_work_as_ann(&serve(router, &desk), &desk, settings);
}

#[test]
fn a_form_on_one_page() {
    assert_signs_in(with_form(Desk::behind(Redirect::to("/login"))), ANN);
}

#[test]
fn a_form_behind_a_link() {
    assert_signs_in(with_form(Desk::behind(page!("login/landing"))), ANN);
}

#[test]
fn a_single_page_app_that_keeps_a_token() {
    let token = async |State(desk): State<Desk>, Form(fields): Fields| {
        assert_eq!(fields["password"], PASSWORD);
        desk.admit(&fields["username"])
    };
    let router = Router::new().route("/", get(page!("login/spa"))).route("/token", post(token));
    assert_signs_in(router.route("/work", post(work)), ANN);
}

#[test]
fn a_form_on_two_pages() {
    let next = async |Form(fields): Fields| page!("login/password", username = fields["username"]);
    let router = Desk::behind(page!("login/name")).route("/name", post(next));
    assert_signs_in(router.route("/login", post(check_password)), ANN);
}

#[test]
fn http_basic_behind_a_link() {
    let enter = get(async |State(desk): State<Desk>| desk.welcome("ann")).layer(from_fn(basic_auth));
    assert_signs_in(Desk::behind(page!("login/landing")).route("/login", enter), ANN);
}

#[test]
fn a_form_behind_http_basic() {
    assert_signs_in(with_form(Desk::behind(Redirect::to("/login"))).layer(from_fn(basic_auth)), ANN);
}

#[test]
fn a_one_time_code_is_used_once() {
    const SEED: &str = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP";
    let verify = async |State(desk): State<Desk>, Form(fields): Fields| {
        let totp = TOTP::new(Algorithm::SHA1, 6, 1, 30, Secret::Encoded(SEED.to_owned()).to_bytes().unwrap()).unwrap();
        match totp.check_current(&fields["code"]).unwrap() {
            true => desk.welcome("ann"),
            false => page!("login/code").into_response(),
        }
    };
    let router = Desk::behind(page!("login/form", error = "")).route("/login", post(page!("login/code")));
    let desk = Desk::default();
    let app = serve(router.route("/code", post(verify)), &desk);
    assert_both_agents_work_as_ann(&app, &desk, &format!("{ANN}  totp: {SEED}"));
    assert_eq!(app.count("POST /code"), 1);
}

const STEPS: &str = "  steps:
    - open: /door
    - click: Knock
    - fill: { field: Who*, value: '{username}' }
    - fill: { field: Watchword, value: '{password}' }
    - press: Enter";

fn odd_door() -> Router<Desk> {
    Desk::behind(Redirect::to("/door")).route("/door", get(page!("login/odd"))).route("/login", post(check_password))
}

#[test]
fn listed_steps() {
    assert_signs_in(odd_door(), &format!("{ANN}{STEPS}"));
}

#[test]
fn a_storage_state_with_a_cookie_or_a_token() {
    let desk = Desk::default();
    let by_cookie = serve(with_form(Desk::behind(Redirect::to("/login"))), &desk);
    let by_token = serve(Router::new().route("/", get(page!("login/spa"))).route("/work", post(work)), &desk);
    let cookie = json!({"name": "sid", "value": desk.admit("ann"), "domain": "127.0.0.1", "path": "/", "expires": -1});
    let stored = json!({"origin": by_token.origin, "localStorage": [{"name": "token", "value": desk.admit("ann")}]});
    for (app, state) in [
        (&by_cookie, json!({"cookies": [cookie], "origins": []})),
        (&by_token, json!({"cookies": [], "origins": [stored]})),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, state.to_string()).unwrap();
        desk.work.lock().unwrap().clear();
        assert_both_agents_work_as_ann(app, &desk, &format!("login:\n  storage_state: {}", file.path().display()));
    }
}

#[test]
fn a_form_on_another_origin_is_used_only_if_it_is_listed() {
    let back = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let address = back.clone();
    let vouch = async move |Form(fields): Fields| {
        assert_eq!(fields["password"], PASSWORD);
        Redirect::to(&format!("{}/callback?user={}", address.get().unwrap(), fields["username"]))
    };
    let provider = App::serve(Router::new().route("/login", get(page!("login/form", error = "")).post(vouch)));
    let callback =
        async |State(desk): State<Desk>, Query(query): Query<Vec<(String, String)>>| desk.welcome(&query[0].1);
    let router = Desk::behind(Redirect::to(&format!("{}/login", provider.origin))).route("/callback", get(callback));
    let desk = Desk::default();
    let app = serve(router, &desk);
    back.set(app.origin.clone()).unwrap();

    let run = Run::of(&app.origin, CROWD, ANN);
    assert_eq!(run.code(), Some(3), "{}", run.text());
    assert!(run.text().contains(&provider.origin) && run.text().contains("login.origins"), "{}", run.text());
    assert_eq!(provider.requests().len(), 0);

    assert_both_agents_work_as_ann(&app, &desk, &format!("{ANN}  origins: {}", provider.origin));
}

#[test]
fn agents_take_accounts_in_turn_and_by_role() {
    let desk = Desk::default();
    let app = serve(with_form(Desk::behind(Redirect::to("/login"))), &desk);
    let folder = tempfile::tempdir().unwrap();
    let persona = folder.path().join("clerk.yaml");
    std::fs::write(&persona, "name: Clerk\nstrategy: click\nrole: staff").unwrap();
    let accounts = [("ann", "owner"), ("bob", "staff"), ("cy", "staff")]
        .map(|(name, role)| json!({"username": name, "password": PASSWORD, "role": role}));
    let flags = CROWD.replace("--persona A", &format!("--persona {}", persona.display()));
    let run = Run::of(&app.origin, &flags, &json!({"login": {"accounts": accounts}}).to_string());

    assert_eq!(workers(&desk), ["bob 0", "cy 1"], "{}", run.text());
}

#[test]
fn an_agent_signs_in_again_when_its_session_expires() {
    for (router, steps) in [
        (with_form(Desk::behind(Redirect::to("/login"))), ""),
        (with_form(Desk::behind(page!("login/landing"))), ""),
        (odd_door(), STEPS),
    ] {
        let desk = Desk::expiring();
        let app = serve(router, &desk);
        let flags = "--agents 1 --persona A --seed 1 --duration 120s --steps 8 --without heuristics";
        let run = Run::of(&app.origin, flags, &format!("{ANN}{steps}"));
        assert_eq!(run.code(), Some(0), "{}", run.text());
        assert!(app.count("POST /login") > 1 && desk.work.lock().unwrap().len() > 1, "{steps}\n{}", run.text());
    }
}

#[test]
fn a_wrong_password_is_tried_once_and_ends_the_run() {
    let settings = "login:\n  username: ann\n  password: not-the-password";
    let form = serve(with_form(Desk::behind(Redirect::to("/login"))), &Desk::default());
    let basic = App::serve(Router::new().route("/", get(page!("login/home"))).layer(from_fn(basic_auth)));
    for app in [form, basic] {
        let run = Run::of(&app.origin, CROWD, settings);
        assert_eq!(run.code(), Some(3), "{}", run.text());
        assert!(run.text().contains("did not accept"), "{}", run.text());
        let tries = app.requests().into_iter();
        let tries = tries.filter(|seen| seen.line == "POST /login" || seen.headers.contains_key("authorization"));
        assert_eq!(tries.count(), 1);
        assert_eq!(crate::secrets::screenshots(&run).len(), 1);
    }
}
