//! A model in a character's place: it chooses steps, judges success that is written in prose, and appraises the app.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_shared::character::{
    Appraisal, Character, Classification, Item, ItemSource, Means, Played, Rating, Scenario, ScenarioOutcome, Weight,
    item_id,
};
use throng_shared::model::BrainKind;
use throng_shared::signature::BugId;
use throng_shared::text::clip;
use throng_shared::trail::Step;

use crate::brain::{OPERATIONS, Operation, Scene};
use crate::crowd::Crowd;
use crate::model::{Model, Question};
use crate::proposals::portrait;
use crate::session::Session;

/// How many screens a judgement rests on.
const MAX_SIGHTS: usize = 3;
const MAX_ITEMS: usize = 10;

pub struct Voice<'a> {
    model: &'a Model,
    agent: u32,
    name: &'a str,
    character: &'a Character,
    portrait: Value,
}

pub struct Sight {
    screen: Value,
    picture: Option<Vec<u8>>,
}

pub enum Next {
    Step(Box<Step>),
    Stop,
}

#[derive(Deserialize, JsonSchema)]
struct Choice {
    intent: String,
    /// Whether the scenario is done, or the character gives up.
    stop: bool,
    /// The label of a known route to go to, or nothing.
    route: String,
    operation: Operation,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Judgement {
    evidence: String,
    outcome: ScenarioOutcome,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Opinion {
    account: String,
    criteria: Vec<Rated>,
    items: Vec<Remark>,
    legibility: Rating,
    alignment: Rating,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Rated {
    name: String,
    evidence: String,
    rating: Rating,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Remark {
    description: String,
    priority: Weight,
    classification: Classification,
    /// The id of the settled matter that this is, or nothing.
    same_as: String,
}

impl<'a> Voice<'a> {
    pub fn of(crowd: &'a Crowd, agent: u32, character: &'a Character) -> Option<Self> {
        let persona = crowd.plan.persona_of(agent);
        Some(Self { model: crowd.model.as_ref()?, agent, name: &persona.name, character, portrait: portrait(persona) })
    }

    fn question(&self, purpose: &'static str, instructions: &str, mut data: Value, sights: &[Sight]) -> Question {
        let sights = &sights[sights.len().saturating_sub(MAX_SIGHTS)..];
        data["character"] = self.portrait.clone();
        data["screens"] = sights.iter().map(|sight| sight.screen.clone()).collect();
        data["settled"] = json!(self.character.settled);
        let images = sights.iter().filter_map(|sight| sight.picture.clone()).collect();
        Question { agent: Some(self.agent), images, ..Question::new(purpose, instructions, data) }
    }

    /// A screen reader's user gets no picture.
    pub async fn sight(&self, session: &mut Session) -> Sight {
        let screen = Scene::of(session).await.describe(60, 1500);
        let sees = self.model.sees() && self.character.outfit.uses != Means::ScreenReader;
        Sight { screen, picture: if sees { session.picture().await } else { None } }
    }

    /// None leaves the step to the built-in brain. `sights` gains the screen, if it is a new one.
    pub async fn next(
        &self,
        session: &mut Session,
        scenario: &Scenario,
        played: &Played,
        sights: &mut Vec<Sight>,
    ) -> Option<Next> {
        let sight = self.sight(session).await;
        sights.pop_if(|last| last.screen["page"] == sight.screen["page"]);
        sights.drain(..sights.len().saturating_sub(MAX_SIGHTS));
        sights.push(sight);
        if self.model.plan.brain == BrainKind::Builtin {
            return None;
        }
        let clarified =
            self.character.settled.values().filter_map(|settled| Some((settled.note.clone(), settled.route.clone()?)));
        let routes: Vec<(String, String)> = clarified.chain(self.character.known_routes.iter().cloned()).collect();
        let data = json!({"scenario": brief(scenario), "steps": played.steps, "known_routes": routes});
        let instructions = format!("{}{OPERATIONS}", include_str!("../../prompts/pursue.txt"));
        let question = Question {
            widgets: Some(session.view.keys.len()),
            ..self.question("pursue", &instructions, data, &sights[sights.len() - 1..])
        };
        let step = |choice: Choice| match routes.iter().find(|(label, route)| [label, route].contains(&&choice.route)) {
            _ if choice.stop => Some(None),
            Some((_, route)) => Some(Some(Step::open(route, &clip(&choice.intent, 200)))),
            None => choice.operation.step(&session.view, &choice.intent).map(Some),
        };
        Some(self.model.ask_for(question, step).await.ok()?.map_or(Next::Stop, |step| Next::Step(Box::new(step))))
    }

    pub async fn judge(&self, scenario: &Scenario, played: &Played, sights: &[Sight]) -> (ScenarioOutcome, String) {
        let data = json!({"scenario": brief(scenario), "steps": played.steps, "errors": played.errors});
        match self.model.ask(self.question("scenario", include_str!("../../prompts/scenario.txt"), data, sights)).await
        {
            Ok(Judgement { outcome, evidence }) if !evidence.trim().is_empty() => (outcome, clip(&evidence, 600)),
            Ok(_) => (ScenarioOutcome::NotJudged, "The model gave no evidence.".to_owned()),
            Err(why) => (ScenarioOutcome::NotJudged, format!("The model did not judge it: {why}.")),
        }
    }

    pub async fn appraise(&self, played: &[&Played], sights: &[Sight], bugs: &[(BugId, String)]) -> Option<Appraisal> {
        let told = |played: &&Played| {
            let Played { name, outcome, evidence, steps, errors, backtracks, .. } = played;
            json!({"name": name, "outcome": outcome, "evidence": evidence, "steps": steps, "errors": errors, "backtracks": backtracks})
        };
        let criteria = self.character.criteria.iter().filter(|criterion| criterion.is_for_a_model());
        let data = json!({
            "scenarios": played.iter().map(told).collect::<Value>(),
            "criteria": criteria.map(|criterion| json!({"name": criterion.name, "question": criterion.question})).collect::<Value>(),
            "bugs": bugs.iter().take(30).map(|(_, title)| title).collect::<std::collections::BTreeSet<_>>(),
        });
        let question = self.question("appraise", include_str!("../../prompts/appraise.txt"), data, sights);
        let has_seen = !question.images.is_empty();
        let opinion: Opinion = self.model.ask(question).await.ok()?;
        let ratings = opinion.criteria.into_iter().filter(|rated| !rated.evidence.trim().is_empty());
        let remarks = opinion.items.into_iter().filter(|remark| !remark.description.trim().is_empty());
        Some(Appraisal {
            account: clip(opinion.account.trim(), 3000),
            ratings: ratings.map(|rated| (rated.name, rated.rating, clip(&rated.evidence, 600))).collect(),
            items: remarks.take(MAX_ITEMS).map(|remark| self.item(remark)).collect(),
            legibility: if has_seen { opinion.legibility } else { Rating::NotTested },
            alignment: if has_seen { opinion.alignment } else { Rating::NotTested },
        })
    }

    fn item(&self, Remark { description, priority, classification, same_as }: Remark) -> Item {
        let known = BugId::try_from(same_as).ok().filter(|id| self.character.settled.contains_key(id));
        let id = known.unwrap_or_else(|| item_id(self.name, description.trim()));
        let description = clip(description.trim(), 400);
        Item { id, description, priority, classification, source: ItemSource::Model, settled: None, is_open: false }
    }
}

fn brief(scenario: &Scenario) -> Value {
    json!({"name": scenario.name, "description": scenario.description, "success": scenario.success})
}
