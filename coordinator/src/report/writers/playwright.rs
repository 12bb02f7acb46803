//! One Playwright test for each bug.

use throng_shared::report::Report;
use throng_shared::signature::BugId;

use super::Output;

pub const FOLDER: &str = "playwright";

pub(super) fn write(_: &Report) -> Vec<Output> {
    vec![Output::new(format!("{FOLDER}/throng.js"), "")]
}

/// The bug whose test has this file name.
pub fn bug_of(file_name: &str) -> Option<BugId> {
    file_name.strip_suffix(".spec.js")?.to_owned().try_into().ok()
}
