//! What a UI dump shows besides its widgets.

use throng_shared::screen::{Anomaly, Echo, Message, Rule, Screen};
use throng_shared::{marker, pattern};

use super::tree::{Node, Tree};
use super::widgets::squeezed;

const MAX_OF_A_KIND: usize = 30;

impl Tree {
    /// `activity` is the full name of its class, where that is known.
    pub fn screen(&self, activity: &str) -> Screen {
        let title = activity.rsplit('.').next().unwrap_or_default();
        let texts = || self.shown().filter(|(_, node)| !node.is_field() && !node.words().is_empty());
        let is_heading = |(position, node): &(usize, &Node)| {
            let mut around = self.upwards(*position).take(3).map(|outer| self.nodes[outer].id());
            !node.text.is_empty()
                && !node.clickable
                && around.any(|id| id.contains("toolbar") || id.contains("action_bar_title") || id == "action_bar")
        };
        let message = |(_, node): (usize, &Node)| {
            let is_error = pattern!("(?i)error|warning").is_match(node.id());
            (is_error || node.id().starts_with("snackbar_text"))
                .then(|| Message { text: squeezed(node.words(), 200), is_error })
        };
        let echo = |(position, node): (usize, &Node)| {
            Some(Echo {
                marker: marker::find(node.words()).next()?.to_lowercase(),
                text: squeezed(node.words(), 400),
                element: element(node),
                row: self.row_of(position).map(|row| (self.build(row), self.text_in(row))),
                passing: node.id().starts_with("snackbar") || self.dialog().is_some(),
            })
        };
        Screen {
            url: format!("android://{}/{title}", self.package),
            title: title.to_owned(),
            heading: texts().find(is_heading).map(|(_, node)| squeezed(node.words(), 80)).unwrap_or_default(),
            dialog: self.dialog(),
            widgets: self.widgets(),
            messages: texts().filter_map(message).take(MAX_OF_A_KIND).collect(),
            anomalies: texts().filter_map(|(position, _)| self.anomaly(position)).take(MAX_OF_A_KIND).collect(),
            echoes: texts().filter_map(echo).take(MAX_OF_A_KIND).collect(),
            is_handset: true,
            ..Screen::default()
        }
    }

    /// A cheap first sieve. The oracles have the real rules.
    fn anomaly(&self, position: usize) -> Option<Anomaly> {
        let node = &self.nodes[position];
        let odd = pattern!(
            r"undefined|NaN|null|\[object |Invalid Date|\{[{%]|\$\{|%[0-9]\$|@[0-9a-fs]|(?m)^\s*at .*:[0-9]+\)?$|^[a-z][A-Za-z_-]+(\.[A-Za-z0-9_-]+)+$"
        );
        let rule = match node.words() {
            text if odd.is_match(text) => Rule::BadText,
            text if pattern!(r"(?i)^(loading|please wait)(\.\.\.|…)?$").is_match(text) => Rule::Loading,
            _ => return None,
        };
        let record = self.text_in(self.row_of(position).unwrap_or(position));
        Some(Anomaly {
            rule,
            detail: throng_shared::text::clip(node.words(), 600),
            text: squeezed(node.words(), 200),
            element: element(node),
            marker: marker::find(&record).next().map(str::to_lowercase),
        })
    }
}

/// Its class and id, as in `TextView.total`.
fn element(node: &Node) -> String {
    if node.id().is_empty() { node.kind().to_owned() } else { format!("{}.{}", node.kind(), node.id()) }
}
