//! What a session perceives with a screen reader, and meets with a keyboard.

use throng_shared::character::Means;
use throng_shared::finding::Finding;
use throng_shared::screen::{Anomaly, Role, Rule, Widget};
use throng_shared::text::clip;

use super::Session;
use crate::driver::Spoken;
use crate::view::View;

const UNNAMED: &str = "a screen reader has no name for it";

impl Session {
    /// The findings of the last step, with those that a walk through the page with the Tab key shows.
    pub async fn tour(&mut self) -> Vec<Finding> {
        let usable: Vec<u32> = self.view.screen.widgets.iter().map(|widget| widget.handle).collect();
        let barriers = self.driver.tour(&usable).await.unwrap_or_default();
        let findings = self.judge(&barriers);
        self.observe().await.ok();
        findings
    }

    /// Leaves a screen reader's user with what the accessibility tree exposes. The guards have seen the whole screen.
    pub(super) async fn listen(&mut self, view: &mut View) {
        if self.outfit.uses != Means::ScreenReader || view.screen.widgets.is_empty() {
            return;
        }
        let handles: Vec<u32> = view.screen.widgets.iter().map(|widget| widget.handle).collect();
        let spoken = self.driver.spoken(&handles).await.unwrap_or_default();
        let (widgets, keys) = (std::mem::take(&mut view.screen.widgets), std::mem::take(&mut view.keys));
        let masks = &self.crowd.scope.config.mask.fields;
        let mut heard = Vec::new();
        for ((mut widget, key), spoken) in widgets.into_iter().zip(keys).zip(spoken) {
            let is_control =
                |spoken: &Spoken| !matches!(widget.role, Role::Item | Role::Pane) || !spoken.name.is_empty();
            let Some(spoken) = spoken.filter(|spoken| is_control(spoken) && spoken.role != "none") else {
                view.spared.push((widget, "it is not in the accessibility tree"));
                continue;
            };
            if let Some(field) = &mut widget.field {
                field.hint = spoken.description;
                if !field.value.is_empty() && masks.iter().any(|glob| glob.matches(&widget.label)) {
                    "[hidden]".clone_into(&mut field.value);
                }
            }
            let name = clip(spoken.name.trim_end_matches([':', '*', ' ']), 80);
            heard.push((std::mem::replace(&mut widget.label, name), widget, key));
        }
        view.screen
            .anomalies
            .extend(unnamed(&heard.iter().map(|(seen, widget, _)| (seen, widget)).collect::<Vec<_>>()));
        for (seen, widget, key) in heard {
            // A field that holds something is read out with its value.
            let has_value =
                widget.role != Role::Checkbox && widget.field.as_ref().is_some_and(|field| !field.value.is_empty());
            if widget.label.is_empty() && !has_value {
                view.spared.push((Widget { label: seen, ..widget }, UNNAMED));
            } else {
                view.screen.widgets.push(widget);
                view.keys.push(key);
            }
        }
    }
}

/// Takes each widget as it is heard, with what a sighted person would call it.
fn unnamed(widgets: &[(&String, &Widget)]) -> Vec<Anomaly> {
    let anomaly = |(seen, widget): &(&String, &Widget)| {
        let is_fellow = |other: &Widget| other.role.takes_input() && other.form.is_some() && other.form == widget.form;
        let fields: Vec<_> = widgets.iter().filter(|(_, other)| is_fellow(other)).collect();
        let called = |seen: &str, widget: &Widget| if seen.is_empty() { widget.caption() } else { seen }.to_owned();
        let (rule, detail, text) = match fields.len() > 1 && fields.iter().all(|(_, field)| field.label.is_empty()) {
            true if widget.role.takes_input() => {
                let names: Vec<String> = fields.iter().map(|(seen, field)| called(seen, field)).collect();
                (Rule::UnnamedForm, fields[0].1.name.clone(), clip(&names.join(", "), 200))
            }
            _ => (Rule::Unnamed, format!("{:08x}", widget.build), called(seen, widget)),
        };
        Anomaly { rule, detail, text, element: widget.role.name().to_owned(), marker: None }
    };
    widgets.iter().filter(|(_, widget)| widget.label.is_empty()).take(40).map(anomaly).collect()
}
