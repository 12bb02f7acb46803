//! The live page of a local run, in a real browser.

use std::path::Path;
use std::process::Command;

use crate::background::Background;
use crate::fixture::{pages, said};
use crate::support::App;

#[test]
fn the_live_page_shows_the_run_to_the_holder_of_its_link_only() {
    let app = App::serve(pages("live"));
    let run = Background::start(&format!("run {} --agents 1 --duration 5m --out run", app.origin), &[]);
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let output = Command::new(tests.join("node_modules/.bin/playwright"))
        .args(["test", "e2e/live.spec.js", "--workers=1", "--output"])
        .arg(run.folder.path().join("results"))
        .current_dir(tests)
        .env("THRONG_BROWSER", throng_worker::find_browser(false).unwrap())
        .envs([("LINK", run.await_words("Watch it at ")), ("APP", app.origin.clone())])
        .output()
        .expect("Playwright is missing; run `npm ci` in tests/");
    assert!(output.status.success() && said(&output).contains("3 passed"), "{}", said(&output));
}
