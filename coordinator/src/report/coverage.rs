//! Where the crowd went and where it did not: screens, advisories, blocked origins and idle rules.

use std::collections::BTreeMap;

use throng_shared::key::Key;
use throng_shared::record::{Blocked, Notice};
use throng_shared::report::{AdvisoryGroup, BlockedOrigin, Place, ScreenCoverage, UnusedControl};

use super::gate::Gate;
use super::ledger::Ledger;

const IMPACTS: [&str; 4] = ["critical", "serious", "moderate", "minor"];

pub(super) fn screens(ledger: &Ledger) -> Vec<ScreenCoverage> {
    let mut screens: Vec<ScreenCoverage> = (ledger.screens.iter())
        .map(|(id, screen)| {
            let mut unused: Vec<UnusedControl> = (screen.controls.values())
                .filter(|control| !ledger.used.contains_key(&control.key))
                .map(|control| UnusedControl { left_alone: control.left_alone.clone(), label: control.label.clone() })
                .collect();
            unused.sort();
            ScreenCoverage {
                id: id.to_string(),
                name: screen.name.clone(),
                url: screen.url.clone(),
                leads_to: (ledger.transitions.range((*id, Key(0))..=(*id, Key(u64::MAX))))
                    .filter(|(_, to)| to != id && ledger.screens.contains_key(to))
                    .map(|(_, to)| to.to_string())
                    .collect(),
                controls: screen.controls.len(),
                unused,
            }
        })
        .collect();
    screens.sort_by(|one, other| (&one.url, &one.name).cmp(&(&other.url, &other.name)));
    screens
}

/// By rule, the gravest first.
pub(super) fn advisories(ledger: &Ledger, gate: &Gate) -> Vec<AdvisoryGroup> {
    let gravity = |impact: &str| IMPACTS.iter().position(|known| *known == impact).unwrap_or(IMPACTS.len());
    let mut rules: BTreeMap<&str, AdvisoryGroup> = BTreeMap::new();
    for advisory in ledger.advisories.values() {
        let is_known = gate.baseline.as_ref().is_some_and(|baseline| baseline.advisory_rules.contains(&advisory.rule));
        let group = rules.entry(&advisory.rule).or_insert_with(|| AdvisoryGroup {
            rule: advisory.rule.clone(),
            impact: advisory.impact.clone(),
            help: advisory.help.clone(),
            help_url: advisory.help_url.clone(),
            gates: gate.fail_on.covers_advisory(is_known),
            places: Vec::new(),
        });
        if gravity(&advisory.impact) < gravity(&group.impact) {
            group.impact.clone_from(&advisory.impact);
        }
        let screen = ledger.screens.get(&advisory.screen);
        group.places.push(Place {
            screen: screen.map_or_else(|| advisory.screen.to_string(), |screen| screen.name.clone()),
            url: screen.map(|screen| screen.url.clone()).unwrap_or_default(),
            elements: advisory.elements.clone(),
        });
    }
    let mut groups: Vec<AdvisoryGroup> = rules.into_values().collect();
    for group in &mut groups {
        group.places.sort();
        group.places.dedup();
    }
    groups.sort_by_key(|group| gravity(&group.impact));
    groups
}

pub(super) fn blocked(ledger: &Ledger) -> Vec<BlockedOrigin> {
    let mut origins: BTreeMap<&String, Vec<Blocked>> = BTreeMap::new();
    for notice in &ledger.notices {
        if let Notice::Blocked { origin, what } = notice {
            origins.entry(origin).or_default().push(*what);
        }
    }
    let describe = |(origin, what): (&String, _)| BlockedOrigin {
        origin: origin.clone(),
        what,
        allow_with: format!("--allow-origin {origin}"),
    };
    origins.into_iter().map(describe).collect()
}

pub(super) fn unmatched_rules(ledger: &Ledger) -> Vec<String> {
    let rules = ledger.plan.iter().flat_map(|plan| &plan.rules);
    rules.filter(|rule| !ledger.notices.contains(&Notice::RuleMatched((*rule).clone()))).cloned().collect()
}
