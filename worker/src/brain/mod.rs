//! The built-in brain. It needs no model: it scores what a screen offers by how new that is to the crowd and how much
//! it appeals to the persona, and travels when something elsewhere scores far better.

mod attempt;
mod awkward;
mod chance;
mod choice;
mod errand;
mod form;
mod guided;
mod map;
mod meaning;
mod mind;
mod pursuit;
mod tarpit;
mod temper;
mod valid;

use std::sync::Arc;

use rand::RngExt;
use throng_shared::key::Key;
use throng_shared::persona::Persona;
use throng_shared::record::Tally;
use throng_shared::screen::Widget;
use throng_shared::trail::Step;

pub use self::awkward::{ingredients, traces};
pub use self::chance::novelty;
use self::chance::{Chance, Lead, Sort};
use self::errand::Errand;
pub use self::errand::clearing_the_way;
use self::form::Form;
pub use self::guided::{Guide, OPERATIONS, Operation, Scene, judge_again, told};
pub use self::map::{Fact, Journey, Map};
pub use self::mind::Mind;
pub use self::pursuit::Pursuit;
use self::tarpit::Tarpit;
use self::temper::Temper;
use crate::crowd::Crowd;
use crate::path::{self, Addresses, Legs, Taken};
use crate::session::Effect;
use crate::view::View;

const MOST_REVEALED: usize = 3;
const LONGEST_JOURNEY: usize = 40;
/// How many earlier legs that stored something a journey repeats, once the likeliest ones have failed to lead there.
const JOURNEY_LEGS: usize = 5;

pub enum Move {
    Step(Step),
    Travel(Journey),
    Restart,
}

/// Where the brain has got no further, and a model might.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    Tarpit,
    Form,
}

pub struct Brain {
    pub mind: Mind,
    pub tally: Tally,
    /// How many ordinary steps take as long as opening a page.
    pub cost_of_opening: f32,
    trouble: Option<Trouble>,
    persona: Persona,
    errand: Errand,
    /// What the errand is trying, whether that is a first, and whether it has led to anything new so far.
    trying: Option<(Lead, bool)>,
    has_gained: bool,
    /// What the agent has travelled here for.
    errand_ahead: Option<Key>,
    last_position: usize,
    /// How many steps the agent had taken when it last began to try a class of input.
    last_experiment: u64,
    /// The controls that the last write brought up. Getting back to them would take that write again.
    revealed: Vec<Key>,
    staying: u32,
    is_at_dead_end: bool,
    tarpit: Tarpit,
}

impl Brain {
    pub fn new(crowd: Arc<Crowd>, agent: u32, attempt: u32) -> Self {
        let persona = crowd.plan.persona_of(agent).clone();
        let (tally, errand, tarpit) = Default::default();
        let mind = Mind::new(crowd, agent, attempt);
        Self {
            mind,
            tally,
            cost_of_opening: 1.0,
            trouble: None,
            persona,
            errand,
            trying: None,
            has_gained: false,
            errand_ahead: None,
            last_position: 0,
            last_experiment: 0,
            revealed: Vec::new(),
            staying: 0,
            is_at_dead_end: false,
            tarpit,
        }
    }

    pub fn next(&mut self, view: &View, path: &[Taken]) -> Move {
        let temper = Temper::draw(&self.persona, self.tally.steps - self.last_experiment, &mut self.mind.rng);
        if self.errand.is_lengthy() && self.mind.rng.random_bool(temper.restlessness()) {
            if let Some((lead, _)) = self.trying.take_if(|(lead, _)| self.errand.is_unsent() || lead.sort == Sort::Flow)
            {
                self.mind.map.lock().abandon(&lead);
            }
            self.errand = Errand::default();
        }
        let chosen = match self.errand.next(view, temper, &mut self.mind, &mut self.tally) {
            Some(step) => Move::Step(step),
            None => self.decide(view, path, temper),
        };
        if let Move::Step(step) = &chosen {
            self.tarpit.note(step);
        }
        chosen
    }

    /// Whether the step under way is the first of its kind, and so worth measuring coverage for.
    pub fn is_on_new_ground(&self) -> bool {
        self.trying.is_some_and(|(_, is_first)| is_first) && !self.errand.is_lengthy()
    }

    /// Takes in what a step led to. `novelties` are the routes and functions that it touched.
    pub fn learn(&mut self, from: &View, view: &View, effect: Option<&Effect>, novelties: &[Key], path: &[Taken]) {
        self.mind.recall_writes(path, &view.screen.url);
        self.revealed.clear();
        if effect.is_some_and(|effect| effect.wrote)
            && from.screen.url == view.screen.url
            && from.screen.dialog.is_none()
        {
            let is_new = |(widget, key): &(&Widget, Key)| widget.row.is_none() && !from.keys.contains(key);
            self.revealed.extend(view.widgets().filter(is_new).map(|(_, key)| key).take(MOST_REVEALED));
        }
        let mut map = self.mind.map.lock();
        self.has_gained |= novelties.iter().filter(|key| map.discover(**key)).count() > 0;
        self.is_at_dead_end = effect.is_some_and(|effect| effect.is_dead_end);
        if let Some((lead, _)) = self.trying.filter(|_| effect.is_some_and(|effect| effect.is_broken)) {
            let used = path.last().and_then(|last| last.step.target.as_ref()?.locate(&from.screen));
            map.shun(
                &lead,
                used.filter(|widget| !widget.submits && !widget.role.takes_input()).map(|widget| widget.key()),
            );
        }
        drop(map);
        match effect {
            Some(effect) if !effect.is_dead_end => {
                self.errand.learn(from, view, effect, path, &mut self.mind, &mut self.tally);
                self.trouble = std::mem::take(&mut self.errand.was_turned_away).then_some(Trouble::Form);
                // The screens inside a flow have chances of their own, for this agent's colleagues.
                if from.id != view.id && self.errand.is_lengthy() {
                    self.survey(view, &Form::all(view), path);
                }
            }
            None if self.errand.clear_the_way() => {}
            _ => self.errand = Errand::default(),
        }
    }

    /// Drops what the agent was doing, since it has moved by other means than its own steps.
    pub fn start_over(&mut self) {
        self.conclude();
        (self.errand, self.tarpit, self.staying, self.is_at_dead_end) = Default::default();
    }

    /// Whether a journey's lead is on this screen. If so, it is what the agent does next.
    pub fn has_arrived(&mut self, journey: &Journey, view: &View) -> bool {
        let Some(lead) = journey.lead else { return !view.screen.widgets.is_empty() };
        let is_here =
            chance::list(view, &Form::all(view), &mut self.mind).iter().any(|chance| chance.lead.key == lead.key);
        self.errand_ahead = is_here.then_some(lead.key);
        is_here
    }

    /// Lists the screen's chances, and puts the new ones on the map.
    fn survey(&mut self, view: &View, forms: &[Form<'_>], path: &[Taken]) -> Vec<Chance> {
        let chances = chance::list(view, forms, &mut self.mind);
        let mut map = self.mind.map.lock();
        let leads = || chances.iter().filter(|chance| chance.widget.is_some()).map(|chance| &chance.lead);
        self.has_gained |= leads().filter(|lead| map.discover(lead.kin[0])).count() > 0;
        map.survey(view.look, leads(), |has_failed| {
            let way = |legs| path::shorten(path, Addresses::Lasting, legs);
            let first = if has_failed || view.screen.is_handset {
                path::latest(&way(Legs::Last(JOURNEY_LEGS)), 2)
            } else {
                path::essence(path, Legs::Related)
            };
            std::iter::once(first)
                .chain(std::iter::once_with(|| way(Legs::None)))
                .find(|way| way.len() <= LONGEST_JOURNEY)
        });
        let is_new = map.discover(view.id);
        drop(map);
        if is_new {
            self.mind.read(view);
        }
        chances
    }

    /// Credits the errand that has ended, and says whether it was progress.
    fn conclude(&mut self) -> bool {
        let gained = std::mem::take(&mut self.has_gained);
        self.trying.take().is_none_or(|(lead, is_first)| {
            let mut map = self.mind.map.lock();
            map.credit(&lead, gained);
            is_first && lead.sort != Sort::Act && lead.sort != Sort::Visit
        }) || gained
    }
}
