//! From scenarios, checks and a model's opinion to ratings, readiness and the visual score.

use throng_shared::character::{Check, Criterion, RatedCriterion, Rating, ScenarioOutcome, ScenarioReport, Visual};
use throng_shared::finding::{Kind, Severity};
use throng_shared::report::Bug;
use throng_shared::triage::Ruling;

use super::Case;
use crate::report::wording::count;

/// A scenario that is reached with this many backtracks is only fair.
const LOST: u32 = 3;
/// The share of texts with enough contrast, in percent, from which the contrast is fair.
const FAIR_CONTRAST: u32 = 90;

type Ruled = (Rating, String);

/// The weighted mean of the ratings, in which what nobody judged counts as `untested` percent.
pub(super) fn readiness(criteria: &[RatedCriterion], untested: u32) -> u32 {
    let points = criteria.iter().map(|rated| rated.weight.points() * rated.rating.percent().unwrap_or(untested));
    points.sum::<u32>().checked_div(criteria.iter().map(|rated| rated.weight.points()).sum()).unwrap_or(0)
}

fn by_scenario(scenario: &ScenarioReport) -> Ruled {
    let ScenarioReport { name, evidence, backtracks, .. } = scenario;
    match scenario.outcome {
        ScenarioOutcome::Reached => {
            let (steps, detours) = (count(scenario.steps.len(), "step"), count(*backtracks as usize, "backtrack"));
            (
                if *backtracks < LOST { Rating::Good } else { Rating::Fair },
                format!("Reached “{name}” in {steps}, with {detours}."),
            )
        }
        ScenarioOutcome::Failed => (Rating::Poor, format!("Failed “{name}”. {evidence}")),
        ScenarioOutcome::NotJudged => (Rating::NotTested, format!("“{name}” was not judged. {evidence}")),
    }
}

impl Case<'_> {
    /// A criterion is as good as the worst of its parts.
    pub(super) fn rate(&self, criterion: &Criterion) -> RatedCriterion {
        let scenarios = || self.scenarios.iter().filter(|scenario| criterion.scenarios.contains(&scenario.name));
        let checks = criterion.checks.iter().map(|check| self.by_check(*check));
        let mut parts: Vec<Ruled> = scenarios().map(by_scenario).chain(checks).collect();
        let opinions = self
            .appraisal()
            .filter(|_| criterion.is_for_a_model())
            .into_iter()
            .flat_map(|appraisal| &appraisal.ratings);
        let opinion =
            opinions.into_iter().find(|(name, ..)| name.trim().to_lowercase() == criterion.name.to_lowercase());
        parts.extend(opinion.map(|(_, rating, evidence)| (*rating, evidence.clone())));
        parts.sort_by_key(|(rating, _)| *rating);
        if parts.is_empty() {
            let why = match self.ledger.model_plan() {
                Some(_) => "The model did not rate it.",
                None => "It names no scenario or check, and no model was named.",
            };
            parts.push((Rating::NotTested, why.to_owned()));
        }
        RatedCriterion {
            name: criterion.name.clone(),
            weight: criterion.weight,
            question: criterion.question.clone(),
            rating: parts[0].0,
            evidence: parts.iter().map(|(_, evidence)| evidence.as_str()).collect::<Vec<_>>().join(" "),
            is_model_judged: opinion.is_some() || scenarios().any(|scenario| scenario.is_model_judged),
        }
    }

    fn by_check(&self, check: Check) -> Ruled {
        let (covers, clean): (fn(Kind) -> bool, _) = match check {
            Check::Contrast => return self.contrast(),
            Check::NoBugs => (|kind| kind.severity() != Severity::Low, "Met no bug."),
            Check::Keyboard => (
                |kind| matches!(kind, Kind::KeyboardTrap | Kind::KeyboardUnreachable),
                "Met no trap and no control out of reach.",
            ),
            Check::Focus => (|kind| kind == Kind::InvisibleFocus, "The focus showed at every stop."),
            Check::Labels => {
                (|kind| matches!(kind, Kind::UnlabelledForm | Kind::UnlabelledControl), "Every control had a name.")
            }
            Check::Layout => (|kind| kind == Kind::Layout, "No text was cut off or in the way."),
        };
        let is_real = |bug: &Bug| bug.triage.as_ref().is_none_or(|decision| decision.ruling != Ruling::NotABug);
        let met: Vec<&&Bug> = self.bugs.iter().filter(|bug| covers(bug.kind) && is_real(bug)).collect();
        let is_pending = self.ledger.sightings.iter().any(|(id, seen)| {
            let is_own = seen.agents.iter().any(|agent| self.ledger.persona_name(*agent) == self.name);
            is_own
                && covers(seen.shortest.finding.kind())
                && !self.ledger.confirmations.contains_key(id)
                && seen.shortest.finding.control.is_none()
                && seen.shortest.finding.broad.is_none()
        });
        let is_on = self.ledger.plan.as_ref().is_some_and(|plan| plan.parts.heuristics);
        match met.first() {
            Some(gravest) => {
                let is_slight = check == Check::NoBugs && gravest.severity > Severity::High;
                let evidence = format!("Met {}, such as {}: {}.", count(met.len(), "bug"), gravest.id, gravest.title);
                (if is_slight { Rating::Fair } else { Rating::Poor }, evidence)
            }
            None if !is_on => (Rating::NotTested, "The heuristic oracles were off.".to_owned()),
            None if !self.diary.is_done || is_pending => {
                (Rating::NotTested, "The run ended before the check did.".to_owned())
            }
            None => (Rating::Good, clean.to_owned()),
        }
    }

    fn contrast_share(&self) -> Option<u32> {
        let total = |side: usize| self.diary.inspections.values().map(|seen| seen.contrast[side]).sum::<u32>();
        (total(0) * 100).checked_div(total(0) + total(1))
    }

    pub(super) fn contrast(&self) -> Ruled {
        let faint = self.diary.inspections.values().filter(|seen| seen.contrast[1] > 0);
        let places: Vec<String> =
            faint.map(|seen| format!("{} on “{}”", count(seen.contrast[1] as usize, "text"), seen.name)).collect();
        match self.contrast_share() {
            None => (Rating::NotTested, "No text could be measured for contrast.".to_owned()),
            Some(100) => (Rating::Good, "All the text that was measured has the contrast of WCAG AA.".to_owned()),
            Some(share) => {
                let rating = if share >= FAIR_CONTRAST { Rating::Fair } else { Rating::Poor };
                (rating, format!("Too little contrast: {}.", places.join(", ")))
            }
        }
    }

    pub(super) fn visual(&self) -> Visual {
        let screens = self.diary.inspections.len();
        let tidy = self.diary.inspections.values().filter(|seen| seen.misfits == 0).count();
        let parts = [
            self.contrast_share(),
            (tidy * 100).checked_div(screens).map(|share| share as u32),
            self.appraisal().and_then(|appraisal| appraisal.legibility.percent()),
            self.appraisal().and_then(|appraisal| appraisal.alignment.percent()),
        ];
        let [contrast, overlap, legibility, alignment] = parts;
        let score = parts.iter().flatten().sum::<u32>().checked_div(parts.iter().flatten().count() as u32);
        Visual { score, screens, contrast, overlap, legibility, alignment }
    }
}
