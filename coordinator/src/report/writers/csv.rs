//! `report.csv`: one row for each bug, for a spreadsheet or a tracker's import.

use throng_shared::report::{Bug, Report};

use super::Output;
use super::prose::{numbered_steps, replay_command};
use crate::report::wording::printable;

type Column = (&'static str, fn(&Bug) -> String);

const COLUMNS: [Column; 15] = [
    ("id", |bug| bug.id.to_string()),
    ("title", |bug| bug.title.clone()),
    ("severity", |bug| bug.severity.to_string()),
    ("kind", |bug| bug.kind.to_string()),
    ("status", |bug| bug.status.to_string()),
    ("gates", |bug| bug.gates.to_string()),
    ("history", |bug| bug.history.map(|history| history.to_string()).unwrap_or_default()),
    ("triage", |bug| bug.triage.as_ref().map(ToString::to_string).unwrap_or_default()),
    ("url", |bug| bug.url.clone()),
    ("steps", |bug| numbered_steps(bug).join("\n")),
    ("expected", |bug| bug.expected.clone()),
    ("actual", |bug| bug.message.clone()),
    ("found_by", |bug| bug.found_by.join(" ")),
    ("environment", |bug| bug.environment.clone()),
    ("replay", replay_command),
];

/// Without it, Excel reads the file in a legacy code page.
const BOM: &str = "\u{feff}";

pub(super) fn write(report: &Report) -> Vec<Output> {
    let rows = report.bugs.iter().map(|bug| COLUMNS.map(|(_, value)| value(bug)));
    vec![Output::new("report.csv", table(COLUMNS.map(|(name, _)| name), rows))]
}

/// A file that a spreadsheet opens as it is, whatever the cells hold.
pub fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::from(BOM));
    for row in [heads.map(str::to_owned)].into_iter().chain(rows) {
        table.write_record(row.map(|text| cell(&text))).expect("memory takes rows of equal length");
    }
    String::from_utf8_lossy(&table.into_inner().expect("memory takes any bytes")).into_owned()
}

/// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
fn cell(text: &str) -> String {
    let text = printable(text);
    let is_number = throng_shared::pattern!(r"^-[0-9]+(\.[0-9]+)?$").is_match(&text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number { format!("'{text}") } else { text }
}
