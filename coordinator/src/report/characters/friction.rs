//! A scenario as the report has it, with the shortest way that the crowd's map knows.

use std::collections::BTreeSet;

use throng_shared::character::{Character, Played, Scenario, ScenarioOutcome, ScenarioReport};
use throng_shared::key::Key;

use super::Diary;
use crate::report::Ledger;

pub(super) fn describe(ledger: &Ledger, character: &Character, diary: &Diary, scenario: &Scenario) -> ScenarioReport {
    let carried = character.finished.iter().find(|played| played.name == scenario.name);
    let unplayed = || Played { evidence: "The run ended first.".to_owned(), ..Played::default() };
    let played =
        carried.or(diary.played.get(&scenario.name).map(|(_, played)| played)).cloned().unwrap_or_else(unplayed);
    ScenarioReport {
        name: scenario.name.clone(),
        description: scenario.description.clone(),
        is_carried_over: carried.is_some(),
        shortest_steps: (played.outcome == ScenarioOutcome::Reached).then(|| shortest(ledger, &played)),
        outcome: played.outcome,
        evidence: played.evidence,
        is_model_judged: played.is_model_judged,
        steps: played.steps,
        backtracks: played.backtracks,
        errors: played.errors,
        waiting_ms: played.waiting_ms,
        screenshot: played.screenshot,
    }
}

/// The steps that stayed on a screen, and the fewest moves from each waypoint to the next.
fn shortest(ledger: &Ledger, played: &Played) -> u32 {
    let moves: Option<u32> = played.waypoints.windows(2).map(|leg| distance(&ledger.transitions, leg[0], leg[1])).sum();
    (played.steps.len() as u32).saturating_sub(played.moves) + moves.unwrap_or(u32::MAX).min(played.moves)
}

fn distance(transitions: &BTreeSet<(Key, Key)>, from: Key, to: Key) -> Option<u32> {
    let (mut seen, mut frontier, mut moves) = (BTreeSet::from([from]), vec![from], 0);
    while !seen.contains(&to) && !frontier.is_empty() {
        let next = frontier.iter().flat_map(|screen| transitions.range((*screen, Key(0))..=(*screen, Key(u64::MAX))));
        frontier = next.map(|(_, screen)| *screen).filter(|screen| seen.insert(*screen)).collect();
        moves += 1;
    }
    seen.contains(&to).then_some(moves)
}
