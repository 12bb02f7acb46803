//! `report.json`, whose schema is `docs/report.schema.json`.

use throng_shared::report::Report;

use super::Output;

pub(super) fn write(report: &Report) -> Vec<Output> {
    vec![Output::new("report.json", serde_json::to_string_pretty(report).expect("a report is plain data") + "\n")]
}
