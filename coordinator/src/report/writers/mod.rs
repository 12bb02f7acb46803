//! The formats of a report. Each is a pure function from the report to files.

mod characters;
pub mod csv;
pub mod html;
mod json;
mod junit;
pub(super) mod maestro;
mod markdown;
pub(super) mod playwright;
mod prose;
mod sarif;

use throng_shared::report::Report;
use throng_shared::signature::BugId;

const WRITERS: &[fn(&Report) -> Vec<Output>] = &[
    json::write,
    html::write,
    junit::write,
    sarif::write,
    csv::write,
    markdown::write,
    playwright::write,
    maestro::write,
    characters::write,
];

/// One file of a run folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// Its path within the folder.
    pub name: String,
    pub text: String,
}

impl Output {
    fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }
}

/// The bug whose test or flow has this file name.
pub fn bug_of(file_name: &str) -> Option<BugId> {
    file_name.strip_suffix(".spec.js").or(file_name.strip_suffix(".yaml"))?.to_owned().try_into().ok()
}

/// The report in every format.
pub fn render(report: &Report) -> Vec<Output> {
    WRITERS.iter().flat_map(|write| write(report)).collect()
}
