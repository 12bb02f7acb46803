//! Perception: the vision model says which parts of a screen matter, once for all screens that look alike.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_shared::key::Key;
use throng_shared::text::clip;

use super::Asker;
use super::scene::{Scene, fitting, without_blanks};
use crate::model::Question;
use crate::vision::Likeness;

const ALIKE: f32 = 0.99;
/// A screen that never looks the same twice is perceived this often, and then the last result serves.
const MAX_LOOKS: u64 = 12;
const WIDGETS: usize = 60;
const TEXT_LENGTH: usize = 1500;

#[derive(Deserialize, JsonSchema)]
struct Reply {
    summary: String,
    irrelevant: Vec<usize>,
    transient: Vec<usize>,
    static_text: Vec<usize>,
    meanings: Vec<Meaning>,
}

#[derive(Deserialize, JsonSchema)]
struct Meaning {
    widget: usize,
    purpose: String,
}

/// It names widgets and lines by key, so it applies to a later screen, whose values and messages are read afresh.
#[derive(Default, Serialize, Deserialize)]
pub struct Perception {
    likeness: Option<Likeness>,
    summary: String,
    irrelevant: BTreeSet<Key>,
    transient: BTreeSet<Key>,
    static_text: BTreeSet<Key>,
    meanings: BTreeMap<String, String>,
}

impl Perception {
    /// Without an answer, nothing is dropped or marked.
    pub(super) async fn of(scene: &Scene, images: Vec<Vec<u8>>, asker: &Asker) -> Self {
        let jpeg = images.first().cloned();
        let likeness = tokio::task::spawn_blocking(|| Likeness::of(&jpeg?).ok()).await.ok().flatten();
        let is_alike = |known: &Self| match (&known.likeness, &likeness) {
            (Some(one), Some(other)) => one.similarity(other) >= ALIKE,
            _ => true,
        };
        let (keys, lines) = (&scene.view.keys, scene.prose());
        let text: Value = fitting(lines.iter().copied(), TEXT_LENGTH)
            .into_iter()
            .enumerate()
            .map(|(id, line)| (id.to_string(), line))
            .collect();
        let widgets: Vec<Value> = scene.foremost(WIDGETS).into_iter().map(|id| scene.widget(id)).collect();
        let data = json!({"page": scene.page(), "text": text, "widgets": widgets});
        let accept = |reply: Reply| {
            let widgets = |ids: Vec<usize>| ids.into_iter().filter_map(|id| keys.get(id).copied()).collect();
            let meaning = |meaning: Meaning| Some((keys.get(meaning.widget)?.to_string(), clip(&meaning.purpose, 60)));
            Some(Self {
                likeness: likeness.clone(),
                summary: clip(&reply.summary, 200),
                irrelevant: widgets(reply.irrelevant),
                transient: widgets(reply.transient),
                static_text: reply.static_text.into_iter().filter_map(|id| Some(Key::of(lines.get(id)?))).collect(),
                meanings: reply.meanings.into_iter().filter_map(meaning).collect(),
            })
        };

        // An open dropdown changes few pixels, so screens must also have the same widgets to count as alike.
        let screen = keys.iter().fold(scene.view.id.and("perceive"), |screen, key| screen.with(*key));
        let mut perception = Self::default();
        for look in (0..MAX_LOOKS).map(|look| screen.with(Key(look))) {
            let question = asker.question("perceive", include_str!("../../../prompts/perceive.txt"), data.clone());
            let question = Question { images: images.clone(), key: Some(look), ..question };
            let Ok(answer) = asker.model().ask_for(question, accept).await else { break };
            perception = answer;
            if is_alike(&perception) {
                break;
            }
        }
        perception
    }

    /// The screen as JSON, for the model that decides.
    pub fn apply(&self, scene: &Scene) -> Value {
        let keys = &scene.view.keys;
        let mut ids = scene.foremost(WIDGETS);
        let matters = |id: &usize| !self.irrelevant.contains(&keys[*id]) || self.transient.contains(&keys[*id]);
        if ids.iter().any(matters) {
            ids.retain(matters);
        }
        let describe = |id: usize| {
            let mut widget = scene.widget(id);
            widget["purpose"] = json!(self.meanings.get(&keys[id].to_string()));
            widget["transient"] = self.transient.contains(&keys[id]).into();
            without_blanks(widget)
        };
        let text = scene.prose().into_iter().filter(|line| !self.static_text.contains(&Key::of(line)));
        without_blanks(json!({
            "page": scene.page(),
            "summary": self.summary,
            "text": fitting(text, TEXT_LENGTH),
            "widgets": ids.into_iter().map(describe).collect::<Value>(),
        }))
    }
}
