//! The environments of a run, and in which of them each bug reproduces.

use std::collections::BTreeSet;

use throng_shared::environment::Outfit;
use throng_shared::record::Compared;
use throng_shared::report::{Agent, BugEnvironment, Environment, Presence, Status};

use super::grouping::Group;
use super::ledger::Ledger;

/// None for a run with a single environment.
fn outfits(ledger: &Ledger) -> &[Outfit] {
    ledger.plan.as_ref().map_or(&[], |plan| plan.setting.compared())
}

/// An outfit in words, with the browser's version or the device's model if one of these agents, or else any, tells it.
pub(super) fn name(ledger: &Ledger, outfit: Outfit, agents: &BTreeSet<u32>) -> String {
    let is_there =
        |agent: &u32| ledger.plan.as_ref().is_none_or(|plan| plan.outfit_of(*agent).platform == outfit.platform);
    let told = |agent: &u32| {
        ledger.progress.get(agent)?.values().map(|progress| &progress.environment).rfind(|text| !text.is_empty())
    };
    match agents.iter().chain(ledger.progress.keys()).filter(|agent| is_there(agent)).find_map(told) {
        Some(driver) if !outfit.platform.is_browser() || !driver.contains('×') => driver.clone(),
        Some(driver) => outfit.environment(driver),
        None => outfit.environment(outfit.platform.name()),
    }
}

pub(super) fn list(ledger: &Ledger, agents: &[Agent]) -> Vec<Environment> {
    let describe = |outfit: &Outfit| {
        let is_there =
            |agent: &&Agent| ledger.plan.iter().any(|plan| plan.outfit_of(agent.id).surroundings() == *outfit);
        let there = || agents.iter().filter(is_there);
        Environment {
            name: name(ledger, *outfit, &BTreeSet::new()),
            outfit: *outfit,
            agents: there().count(),
            steps: there().map(|agent| agent.steps).sum(),
        }
    };
    outfits(ledger).iter().map(describe).collect()
}

pub(super) fn of_bug(ledger: &Ledger, group: &Group<'_>) -> Vec<BugEnvironment> {
    let describe = |outfit: &Outfit| {
        let (presence, why) = presence(ledger, group, *outfit);
        BugEnvironment { name: name(ledger, *outfit, &BTreeSet::new()), presence, why }
    };
    outfits(ledger).iter().map(describe).collect()
}

fn presence(ledger: &Ledger, group: &Group<'_>, outfit: Outfit) -> (Presence, Option<String>) {
    let rounds = group.ids.iter().filter_map(|id| ledger.confirmations.get(id)).flat_map(|rounds| rounds.values());
    let proven = rounds.filter_map(|round| round.finding.as_ref().filter(|_| round.reproduced > 0));
    let mut proven = proven.chain((group.best.reproduced > 0).then_some(group.best.finding));
    let compared = group.ids.iter().filter_map(|id| ledger.comparisons.get(&(id.clone(), outfit))).min();
    let mut sightings = group.ids.iter().filter_map(|id| ledger.sightings.get(id));
    // A heuristic sighting is only a suspicion.
    let was_seen = !group.best.finding.kind().is_heuristic() && sightings.any(|seen| seen.outfits.contains(&outfit));
    let unknown = |why: &str| (Presence::Unknown, Some(why.to_owned()));
    match compared {
        _ if proven.any(|finding| finding.outfit.surroundings() == outfit) => (Presence::Reproduces, None),
        Some(Compared::Reproduced(_)) => (Presence::Reproduces, None),
        _ if was_seen => (Presence::Seen, None),
        Some(Compared::Absent) if group.best.status() == Status::Confirmed => (Presence::Absent, None),
        Some(Compared::Absent) => unknown("it did not show, but it is flaky"),
        Some(Compared::BrokeOff(why)) => unknown(&format!("the replay broke off: {why}")),
        None => (Presence::NotReplayed, None),
    }
}

/// The values that every environment with the bug has, and none of those in which it is absent.
pub(super) fn only_with(ledger: &Ledger, results: &[BugEnvironment]) -> Vec<String> {
    let values = |is_meant: fn(Presence) -> bool| -> Vec<_> {
        let picked = outfits(ledger).iter().zip(results).filter(|(_, result)| is_meant(result.presence));
        picked.map(|(outfit, _)| outfit.values()).collect()
    };
    let (present, absent) = (values(Presence::shows), values(|presence| presence == Presence::Absent));
    let tells_apart = |value: &&String| {
        present.iter().all(|values| values.contains(value)) && !absent.iter().any(|values| values.contains(value))
    };
    present.first().filter(|_| !absent.is_empty()).into_iter().flatten().filter(tells_apart).cloned().collect()
}
