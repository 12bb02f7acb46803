//! The formats of a report. Each is a pure function from the report to files.

mod characters;
pub mod csv;
pub mod html;
mod json;
mod junit;
mod markdown;
pub(super) mod playwright;
mod prose;
mod sarif;

use throng_shared::report::Report;

const WRITERS: &[fn(&Report) -> Vec<Output>] = &[
    json::write,
    html::write,
    junit::write,
    sarif::write,
    csv::write,
    markdown::write,
    playwright::write,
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

/// The report in every format.
pub fn render(report: &Report) -> Vec<Output> {
    WRITERS.iter().flat_map(|write| write(report)).collect()
}
