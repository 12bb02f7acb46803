//! `report.html` in a real browser. The checks themselves are in `browser/page.spec.js`.

use std::path::Path;

use throng_shared::finding::ImageId;

use crate::exports::hostile_report;
use crate::tools::{playwright, written};

#[test]
fn the_page_works_in_chromium() {
    let dir = written(&hostile_report());
    let image = dir.path().join("screenshots").join(ImageId::of(b"present").as_str());
    let specs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/report/browser");
    let page = dir.path().join("report.html");
    let ran = playwright(&specs, &[("REPORT", page.to_str().unwrap()), ("IMAGE", image.to_str().unwrap())]);
    assert!(!ran.is_empty() && ran.iter().all(|test| test.status == "passed"), "{ran:#?}");
}
