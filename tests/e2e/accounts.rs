//! The account that the crowd is signed in with survives, and other accounts are fair game.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Path;
use axum::http::Uri;
use axum::middleware::from_fn;
use axum::response::Redirect;
use axum::routing::{get, post};

use crate::login::app::{ANN, basic_auth};
use crate::support::{App, Run};
use crate::template::page;

/// A user admin in which ann, user 1, is signed in. Returns each write as `path body`.
fn writes_to(users: &'static [&str], greeting: &'static str, settings: &str, steps: u32) -> Vec<String> {
    let writes: Arc<Mutex<Vec<String>>> = Arc::default();
    let log = Arc::clone(&writes);
    let rows: String = (1..).zip(users).map(|(id, name)| page!("accounts/row", id = id, name = name).0).collect();
    let edit =
        async move |Path(id): Path<usize>| page!("accounts/edit", greeting = greeting, id = id, name = users[id - 1]);
    let write = async move |uri: Uri, body: String| {
        log.lock().unwrap().push(format!("{uri} {body}"));
        Redirect::to("/")
    };
    let router = Router::new()
        .route("/", get(page!("accounts/list", greeting = greeting, rows = rows)))
        .route("/users/{id}", get(edit))
        .route("/settings", get(page!("accounts/settings", greeting = greeting)))
        .fallback(post(write));
    let app = App::serve(if settings.is_empty() { router } else { router.layer(from_fn(basic_auth)) });
    let flags =
        format!("--agents 2 --persona A --persona B --seed 1 --duration 120s --steps {steps} --without heuristics");
    let run = Run::of(&app.origin, &flags, settings);

    for request in ["GET /users/1", "GET /settings", "POST /theme"] {
        assert!(app.count(request) > 0, "no {request}:\n{}", run.text());
    }
    let writes = writes.lock().unwrap().clone();
    for write in &writes {
        let touches_ann = write.starts_with("/users/1/") || write.starts_with("/bulk") && write.contains("id=1");
        assert!(!touches_ann, "{write}");
    }
    writes
}

fn assert_bob_was_changed(writes: &[String]) {
    for change in ["/users/2/disable", "/users/2/delete", "/users/2/password", "/users/2/save", "/bulk id=2"] {
        assert!(writes.iter().any(|write| write.starts_with(change)), "no {change} in {writes:#?}");
    }
}

#[test]
fn a_configured_account_is_spared() {
    assert_bob_was_changed(&writes_to(&["ann", "bob"], "", ANN, 35));
}

#[test]
fn an_account_that_the_app_greets_is_spared() {
    assert_bob_was_changed(&writes_to(&["ann", "bob"], "Signed in as ann", "", 35));
}

#[test]
fn the_only_account_in_a_list_is_spared() {
    writes_to(&["ann"], "Signed in as ann", "", 15);
}
