//! Secrets reach no result and no other origin.

use std::path::{Path, PathBuf};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};

use crate::login::app::{ANN, Desk, PASSWORD, basic_auth, check_password, token};
use crate::support::{App, Run};
use crate::template::page;

const KEY: &str = "HeaderPlOkMiJnUhBy42";

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn screenshots(run: &Run) -> Vec<Vec<u8>> {
    let contents = files(&run.out()).into_iter().map(|path| std::fs::read(path).unwrap());
    contents.filter(|bytes| bytes.starts_with(&[0xff, 0xd8])).collect()
}

#[test]
fn secrets_that_the_app_echoes_are_in_no_result() {
    let home = async |State(desk): State<Desk>, headers: HeaderMap| match desk.user(&headers) {
        Some(_) => page!("secrets/echo", password = PASSWORD, cookie = token(&headers).unwrap(), key = KEY),
        None => page!("login/form", error = ""),
    };
    let fail = async |headers: HeaderMap, body: String| {
        (StatusCode::INTERNAL_SERVER_ERROR, format!("KeyError: {body} {KEY} {}\n{headers:?}", token(&headers).unwrap()))
    };
    let router = Router::new().route("/", get(home)).route("/login", post(check_password));
    let app = App::serve(router.route("/fail/{key}", post(fail)).with_state(Desk::default()));
    let flags = "--agents 1 --persona A --seed 1 --duration 120s --steps 9";
    let run = Run::of(&app.origin, flags, &format!("{ANN}headers:\n  X-Api-Key: {KEY}"));

    assert!(app.count("GET /?p=") > 0, "{}", run.text());
    for kind in ["exception", "console-error", "http-error"] {
        assert!(run.bugs().iter().any(|bug| bug["kind"] == kind), "no {kind}:\n{}", run.text());
    }
    let read = |path: PathBuf| (String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned(), path);
    for (text, path) in files(&run.out()).into_iter().map(read).chain([(run.text(), "the output".into())]) {
        // The start of a secret is enough, since results cut text short and mask its digits.
        for start in ["correct-h", "headerplo", "sessionzx", "localqvwx", "tabbedmnb"] {
            let text = text.to_ascii_lowercase();
            let around = |at: usize| String::from_utf8_lossy(&text.as_bytes()[at.saturating_sub(120)..at + 9]);
            assert_eq!(text.find(start).map(around), None, "in {}", path.display());
        }
    }
}

#[test]
fn a_screenshot_does_not_depend_on_what_is_masked() {
    let picture = |private: &str, public: &str| {
        let key = format!("key-{private}");
        let html = page!("secrets/card", private = private, key = key, public = public);
        let app = App::serve(Router::new().route("/", get(html)));
        let settings = format!("mask:\n  fields: Card*\n  regions: '#balance'\nheaders:\n  X-Api-Key: {key}");
        let run = Run::of(&app.origin, "--agents 1 --seed 1 --duration 120s --steps 1 --without heuristics", &settings);
        let pictures = std::collections::BTreeSet::from_iter(screenshots(&run));
        assert!(!pictures.is_empty(), "{}", run.text());
        pictures
    };
    let first = picture("11112222", "Gold");
    assert!(first == picture("98765430", "Gold"), "masked text shows");
    assert!(first != picture("11112222", "Silver"), "other text does not show");
}

#[test]
fn headers_and_credentials_stay_with_the_target() {
    let challenge = (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic realm=\"desk\"")]);
    let other = App::serve(Router::new().fallback(async move || challenge.into_response()));
    let origin = other.origin.clone();
    let away = async move |uri: axum::http::Uri| Redirect::temporary(&format!("{origin}{uri}"));
    let router = Router::new().route("/", get(page!("secrets/reader", other = other.origin)));
    let app = App::serve(router.route("/away/{what}", get(away)).layer(from_fn(basic_auth)));
    let flags = "--agents 2 --persona A --seed 1 --duration 120s --steps 5 --no-share --without heuristics";
    let settings = format!("{ANN}headers:\n  X-Api-Key: {KEY}");
    let run = Run::of(&app.origin, &format!("{flags} --allow-origin {}", other.origin), &settings);

    for path in ["/direct.svg", "/guarded", "/away/image", "/away/guarded", "/away/page"] {
        assert!(other.count(&format!("GET {path}")) > 0, "no {path}:\n{}", run.text());
    }
    for seen in other.requests() {
        assert!(
            !["x-api-key", "authorization", "x-throng"].iter().any(|name| seen.headers.contains_key(*name)),
            "{seen:?}"
        );
    }
    assert!(app.requests().iter().all(|seen| seen.headers["x-api-key"] == KEY));
    let campaign = run.report()["run"]["id"].as_str().unwrap().to_owned();
    // The first request checks that the target answers, and is no agent's.
    let labels: Vec<_> = app.requests().into_iter().skip(1).map(|seen| seen.headers["x-throng"].clone()).collect();
    for agent in run.report()["agents"].as_array().unwrap() {
        let label = format!("campaign={campaign}; agent={}", agent["id"].to_string().trim_matches('"'));
        assert!(labels.iter().any(|seen| *seen == label), "no {label} in {labels:?}");
    }
}
