//! The Playwright tests that a real run exports, under real Playwright.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use throng_demo::Variant;

use crate::support::{App, Run};

/// The title, status and message of each exported test.
pub fn playwright(run: &Run, app: &App) -> Vec<[String; 3]> {
    let modules = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node_modules");
    let output = Command::new(modules.join(".bin/playwright"))
        .args(["test", "--reporter=json", "--workers=3", "--global-timeout=300000", "--config", "run/playwright"])
        .current_dir(&run.folder)
        .env("NODE_PATH", &modules)
        .env("THRONG_BROWSER", throng_worker::find_browser(false).unwrap())
        .env("THRONG_TARGET", &app.origin)
        .output()
        .expect("Playwright is missing; run `npm ci` in tests/");
    let json: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let specs = json["suites"].as_array().unwrap().iter().flat_map(|file| file["specs"].as_array().unwrap());
    let read = |spec: &Value| {
        let result = &spec["tests"][0]["results"][0];
        [&spec["title"], &result["status"], &result["error"]["message"]].map(|text| text.as_str().unwrap_or("").into())
    };
    specs.map(read).collect()
}

#[test]
fn they_fail_on_the_demo_shop_and_pass_once_it_is_fixed() {
    let shop = App::serve(throng_demo::app(Variant::Buggy));
    let run = Run::of(&shop.origin, "--agents 3 --steps 40 --seed 1 --no-share --duration 150s", "");
    let [buggy, fixed] =
        [Variant::Buggy, Variant::Fixed].map(|variant| playwright(&run, &App::serve(throng_demo::app(variant))));
    assert!(buggy.len() >= 3 && fixed.len() == buggy.len(), "{buggy:#?}\n{}", run.text());
    let has_seen_its_bug = |[_, status, message]: &[String; 3]| status == "failed" && message.contains("toEqual");
    let wrong: Vec<_> = buggy.iter().filter(|test| !has_seen_its_bug(test)).collect();
    assert!(wrong.is_empty(), "on the buggy shop: {wrong:#?}");
    let wrong: Vec<_> = fixed.iter().filter(|[_, status, _]| status != "passed").collect();
    assert!(wrong.is_empty(), "on the fixed shop: {wrong:#?}");
}
