//! Apps made of the files in `pages/`, and ways to read what a run made of them.

use std::path::Path;
use std::process::Output;

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri, header::CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use serde_json::Value;

use crate::support::Run;

/// Serves `pages/FOLDER`. A page tells the test what was done to it by a request to `/did/...`.
pub fn pages(folder: &'static str) -> Router {
    Router::new().route("/did/{*what}", any(async || "Done")).fallback(async move |uri: Uri| file(folder, uri.path()))
}

fn file(folder: &str, path: &str) -> Response {
    let name = Some(path.trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        _ => "application/json",
    };
    match std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/pages").join(folder).join(name)) {
        Ok(bytes) => ([(CONTENT_TYPE, kind)], bytes).into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}

/// Standard error, then standard output.
pub fn said(output: &Output) -> String {
    [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes)).concat()
}

/// The explorer that sent a request. A replay is none.
pub fn explorer(headers: &HeaderMap) -> Option<u32> {
    headers.get("x-throng")?.to_str().ok()?.split_once("agent=")?.1.parse().ok()
}

/// One text property of each item, sorted.
pub fn each(items: &Value, property: &str) -> Vec<String> {
    let read = |item: &Value| item[property].as_str().unwrap().to_owned();
    let mut values: Vec<String> = items.as_array().unwrap().iter().map(read).collect();
    values.sort();
    values
}

/// Every agent took all its steps, so nothing that the app did stopped or stalled one.
#[track_caller]
pub fn assert_all_steps_taken(run: &Run, steps: u64) {
    for agent in run.report()["agents"].as_array().unwrap() {
        let is_done = agent["outcome"] == "finished" && agent["steps"].as_u64() >= Some(steps);
        assert!(is_done, "{agent}\n{}", run.text());
    }
}
