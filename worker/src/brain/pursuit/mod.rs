//! Steering by a scenario's words, with no model: a best-first search over the screens that the character has seen.

mod options;
mod wishes;
mod wording;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use throng_shared::character::{Character, Comfort, Means, Scenario, item_id};
use throng_shared::key::Key;
use throng_shared::pattern;
use throng_shared::persona::{InputHabit, Mindset, Persona};
use throng_shared::screen::{Role, Widget};
use throng_shared::trail::{Action, Step, Target};

use self::options::{Deed, Prospect};
use self::wishes::Wish;
use self::wording::{Wording, stems};
use super::Mind;
use super::attempt::{Attempt, Experiment, Verdict};
use super::form::Form;
use crate::session::Effect;
use crate::view::View;

/// What something on an earlier screen is worth, against the same on this one.
const GOING_BACK: f32 = 0.6;
const MAX_PLACES: usize = 12;

/// The terms and values that the way to a screen has taken care of.
type Spent = HashSet<String>;

pub struct Pursuit {
    wording: Wording,
    routes: Vec<(String, String)>,
    comfort: Comfort,
    is_hurried: bool,
    /// How far chance may move a score.
    whim: f32,
    habit: InputHabit,
    spent: Spent,
    entered: HashSet<String>,
    tried: HashSet<Key>,
    /// How often links of each build were followed.
    followed: HashMap<u32, u32>,
    places: Vec<(Arc<View>, Spent)>,
    filling: Option<Filling>,
    /// Whether the last move stored something or chose the way on, so that a flow may be under way.
    is_in_flow: bool,
    pub moves: u32,
    pub backtracks: u32,
}

struct Filling {
    attempt: Attempt,
    wishes: VecDeque<Wish>,
    /// The list in which an option has just been marked.
    marked: Option<Key>,
}

impl Pursuit {
    pub fn new(persona: &Persona, character: &Character, scenario: &Scenario) -> Self {
        let own = item_id(&persona.name, &scenario.name);
        let clarified = character.settled.iter().filter_map(|(id, settled)| {
            let label = if *id == own { &scenario.description } else { &settled.note };
            Some((label.clone(), settled.route.clone()?))
        });
        let routes = clarified.chain(character.known_routes.iter().cloned());
        Self {
            wording: Wording::of(scenario, character.outfit.uses != Means::ScreenReader),
            routes: routes.filter(|(_, route)| !route.contains(['{', '*'])).collect(),
            comfort: character.comfort(),
            is_hurried: character.is_hurried(),
            whim: if persona.mindset == Some(Mindset::Divergent) { 0.4 } else { 0.1 },
            habit: persona.input.unwrap_or(InputHabit::Short),
            spent: Spent::new(),
            entered: HashSet::new(),
            tried: HashSet::new(),
            followed: HashMap::new(),
            places: Vec::new(),
            filling: None,
            is_in_flow: false,
            moves: 0,
            backtracks: 0,
        }
    }

    pub fn is_filling(&self) -> bool {
        self.filling.is_some()
    }

    /// The next step, or none if nothing is left that it would try.
    pub fn next(&mut self, view: &Arc<View>, mind: &mut Mind) -> Option<Step> {
        if let Some(step) = self.go_on_filling(view, mind) {
            return Some(step);
        }
        self.moves += 1;
        let scope = Arc::clone(&mind.crowd.scope);
        if view.screen.dialog.is_none() && !view.screen.is_popup && !view.screen.widgets.is_empty() {
            self.places.retain(|(place, _)| place.screen.url != view.screen.url);
            self.places.push((Arc::clone(view), self.spent.clone()));
            // The start page has the ways to everywhere else.
            if self.places.len() > MAX_PLACES {
                self.places.remove(1);
            }
        }
        let here = self.best(view, &self.spent, true, mind);
        let earlier = (self.places.iter().enumerate())
            .filter(|(_, (place, _))| place.screen.url != view.screen.url || view.screen.dialog.is_some())
            .filter_map(|(index, (place, spent))| {
                Some((self.best(place, spent, false, mind)?.score * GOING_BACK, index))
            })
            .max_by(|one, other| one.0.total_cmp(&other.0));
        match (here, earlier) {
            (here, Some((score, index))) if here.as_ref().is_none_or(|here| here.score < score) => {
                let (place, spent) = self.places.remove(index);
                (self.spent, self.is_in_flow) = (spent, false);
                self.backtracks += 1;
                Some(Step::open(scope.portable(&place.screen.url), "go back and look elsewhere"))
            }
            (here, _) => self.begin(here?, view, mind),
        }
    }

    fn begin(&mut self, prospect: Prospect, view: &Arc<View>, mind: &mut Mind) -> Option<Step> {
        tracing::trace!(score = prospect.score, words = prospect.words, "pursuing");
        self.tried.insert(prospect.key);
        self.spend(&prospect.words);
        self.is_in_flow = prospect.score > 0.5;
        match prospect.deed {
            Deed::Open(route) => Some(Step::open(route, "go to a page that I know")),
            Deed::Use(position) => {
                let widget = &view.screen.widgets[position];
                *self.followed.entry(widget.build).or_default() += 1;
                let action =
                    if widget.role == Role::Checkbox { Action::Check { on: !widget.selected } } else { Action::Click };
                Some(on(widget, view, action, "follow the scenario's words"))
            }
            Deed::Send { form, button, wishes } => {
                let form = Form::all(view).swap_remove(form);
                let mut attempt = Attempt::new(
                    &form,
                    button.map_or(Experiment::Solve, |button| Experiment::SendWith { button }),
                    self.habit,
                );
                attempt.insist(wishes.iter().map(|wish| wish.input));
                for wish in &wishes {
                    self.spend(&wish.words);
                    self.entered.extend((!wishes::is_search(&form)).then(|| wish.words.clone()));
                }
                if wishes::is_search(&form) {
                    // What was searched for is still to be picked from the results.
                    wishes.iter().for_each(|wish| {
                        self.spent.retain(|word| *word != wish.words && !stems(&wish.words).contains(word))
                    });
                }
                self.filling = Some(Filling { attempt, wishes: wishes.into(), marked: None });
                self.next(view, mind)
            }
        }
    }

    fn spend(&mut self, words: &str) {
        let found = stems(words);
        let terms = self.wording.terms.iter().filter(|term| term.fit(&found) > 0.0).map(|term| term.stem.clone());
        let values = self.wording.values.iter().filter(|value| value.is_in(words)).map(|value| value.text.clone());
        self.spent.extend(terms.chain(values));
    }

    fn go_on_filling(&mut self, view: &View, mind: &mut Mind) -> Option<Step> {
        let filling = self.filling.as_mut()?;
        if let Some(mover) = filling.marked.take().and_then(|list| mover(view, list)) {
            return Some(on(mover, view, Action::Click, "move the choice across"));
        }
        while let Some(Wish { input, action, .. }) = filling.wishes.pop_front() {
            if let Some(((widget, _), action)) = view.widgets().find(|(_, key)| *key == input).zip(action) {
                filling.marked = matches!(action, Action::Select { .. }).then_some(input);
                return Some(on(widget, view, action, "enter what the scenario says"));
            }
        }
        let step = (!filling.attempt.is_sent).then(|| filling.attempt.next(view, mind)).flatten();
        self.filling.take_if(|_| step.is_none());
        step
    }

    /// Takes in what the last step led to. One that could not be taken has no effect.
    pub fn learn(&mut self, view: &View, effect: Option<&Effect>, mind: &mut Mind) {
        self.tried.insert(options::address_key(&view.screen.url));
        let Some(effect) = effect else { return };
        if let Some(filling) = self.filling.as_mut().filter(|filling| filling.attempt.is_sent) {
            match filling.attempt.judge(view, effect, mind) {
                Verdict::Repairing => return,
                Verdict::Accepted => self.is_in_flow = true,
                Verdict::Rejected => self.entered.clear(),
            }
            self.filling = None;
        }
        if effect.wrote && !self.is_filling() {
            // The earlier screens are out of date, and pages that it has seen may now show what it has stored.
            self.places.drain(1.min(self.places.len())..);
            self.places.iter_mut().for_each(|(_, spent)| spent.clone_from(&self.spent));
            let links =
                view.screen.widgets.iter().filter(|widget| widget.role == Role::Link && widget.href != view.screen.url);
            for link in links {
                self.tried.remove(&options::address_key(&link.href));
            }
        }
    }
}

fn on(widget: &Widget, view: &View, action: Action, intent: &str) -> Step {
    Step::new(action, Some(Target::of(widget, &view.screen)), intent)
}

/// The control between this list and the next that moves what is marked across.
fn mover(view: &View, list: Key) -> Option<&Widget> {
    let from = view.widgets().find(|(_, key)| *key == list)?.0.handle;
    let lists = view.all_widgets().filter(|widget| widget.role == Role::Select).map(|widget| widget.handle);
    let to = lists.filter(|handle| (from + 1..from + 8).contains(handle)).min()?;
    view.screen.widgets.iter().find(|widget| {
        (from..to).contains(&widget.handle)
            && matches!(widget.role, Role::Link | Role::Button)
            && pattern!(r"(?i)^(choose|add|select|move|[>›→])( selected.*)?$").is_match(&widget.label)
    })
}
