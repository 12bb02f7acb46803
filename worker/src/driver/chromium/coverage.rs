//! Which of the app's functions have run.

use serde::Deserialize;
use serde_json::json;
use throng_shared::key::Key;
use throng_shared::signature::script_name;

use super::context::Isolated;
use crate::driver::Result;

#[derive(Deserialize)]
struct Coverage {
    result: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Range>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Range {
    start_offset: u64,
    count: u64,
}

impl Isolated {
    /// Counts by function, since counting blocks slows a tight loop many times over.
    pub fn switch_coverage(&mut self, tab: &str, on: bool) {
        let connection = &self.browser.connection;
        if on && self.covered != tab {
            connection.send(tab, "Profiler.enable", json!({}));
            connection.send(tab, "Profiler.startPreciseCoverage", json!({"callCount": false, "detailed": false}));
            tab.clone_into(&mut self.covered);
        } else if !on && !self.covered.is_empty() {
            connection.send(&std::mem::take(&mut self.covered), "Profiler.disable", json!({}));
        }
    }

    pub async fn coverage(&self, tab: &str) -> Result<Vec<Key>> {
        let coverage: Coverage = self.ask(tab, "Profiler.takePreciseCoverage", json!({})).await?;
        let scripts = coverage.result.iter().filter(|script| !script.url.is_empty() && script.url != "throng");
        let keys = scripts.flat_map(|script| {
            let name = Key::of(&script_name(&script.url));
            let ranges = script.functions.iter().filter_map(|function| function.ranges.first());
            ranges.filter(|range| range.count > 0).map(move |range| name.with(Key(range.start_offset)))
        });
        Ok(keys.collect())
    }
}
