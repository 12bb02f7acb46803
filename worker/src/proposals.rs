//! Has a model score proposed features in each persona's place.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_shared::persona::Persona;
use throng_shared::text::clip;

use crate::model::{Model, Question, Unanswered};

/// How many features go into one question.
const AT_ONCE: usize = 10;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// The feature's number in the question.
    feature: usize,
    pub reason: String,
    /// From 1 to 5.
    pub score: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Scores {
    scores: Vec<Score>,
}

/// Who a persona is, for a model that speaks in its place.
pub(crate) fn portrait(persona: &Persona) -> Value {
    let Some(character) = &persona.character else {
        return json!({"name": persona.name, "context": persona.description});
    };
    json!({
        "name": persona.name,
        "title": character.title,
        "experience": character.experience,
        "technical_comfort": character.technical_comfort,
        "context": character.context,
        "goals": character.goals,
        "voice": character.voice,
        "limits": character.outfit.limits(),
    })
}

/// One score for each feature, in their order.
pub async fn score(model: &Model, persona: &Persona, features: &[String]) -> Result<Vec<Score>, Unanswered> {
    let mut all = Vec::new();
    for some in features.chunks(AT_ONCE) {
        let numbered: Value =
            some.iter().zip(1..).map(|(text, number)| json!({"feature": number, "text": text})).collect();
        let data = json!({"character": portrait(persona), "features": numbered});
        let complete = |Scores { mut scores }| {
            scores.sort_by_key(|score| score.feature);
            scores.iter_mut().for_each(|score| score.reason = clip(&score.reason, 300));
            let is_whole = scores.iter().map(|score| score.feature).eq(1..=some.len());
            (is_whole && scores.iter().all(|score| (1..=5).contains(&score.score))).then_some(scores)
        };
        all.extend(model.ask_for(Question::new("score", include_str!("../prompts/score.txt"), data), complete).await?);
    }
    Ok(all)
}
