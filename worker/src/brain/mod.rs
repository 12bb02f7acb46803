//! The built-in brain. It needs no model: it scores what a screen offers by how new that is to the crowd and how much
//! it appeals to the persona, and travels when something elsewhere scores far better.

mod attempt;
mod awkward;
mod chance;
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
use throng_shared::screen::{Gesture, Widget};
use throng_shared::trail::{Action, Step};

use self::attempt::Experiment;
pub use self::awkward::{ingredients, traces};
pub use self::chance::novelty;
use self::chance::{Chance, Deed, Lead, Sort};
use self::errand::Errand;
pub use self::errand::clearing_the_way;
use self::form::Form;
pub use self::guided::{Guide, OPERATIONS, Operation, Scene, judge_again, told};
pub use self::map::{Fact, Journey, Map};
pub use self::mind::Mind;
pub use self::pursuit::Pursuit;
use self::tarpit::{Rung, Tarpit};
use self::temper::Temper;
use crate::crowd::Crowd;
use crate::path::{self, Addresses, Legs, Taken};
use crate::session::Effect;
use crate::view::View;

/// An agent starts afresh after this many steps, which keeps trails short.
const EPISODE: f32 = 100.0;
const MOST_REVEALED: usize = 3;
const LONGEST_JOURNEY: usize = 40;
/// How many earlier legs that stored something a journey repeats, once the likeliest ones have failed to lead there.
const JOURNEY_LEGS: usize = 5;
/// For how many decisions an agent stays on a page that it has primed with an awkward value.
const FOLLOW_THROUGH: u32 = 6;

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
                let is_solving =
                    self.errand.is_lengthy() && self.trying.is_some_and(|(lead, _)| lead.sort == Sort::Flow);
                self.errand.learn(from, view, effect, path, &mut self.mind, &mut self.tally);
                self.trouble = (is_solving && !self.errand.is_lengthy()).then_some(Trouble::Form);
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
            let first = if has_failed {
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

    fn decide(&mut self, view: &View, path: &[Taken], temper: Temper) -> Move {
        let forms = Form::all(view);
        let chances = if self.is_at_dead_end { Vec::new() } else { self.survey(view, &forms, path) };
        let had_lead = self.trying.is_some();
        let gained = self.has_gained;
        let progressed = self.conclude() && had_lead || gained;
        if let Some((screen, steps)) = self.tarpit.arrive(view.id, progressed) {
            self.tally.tarpits_escaped += 1;
            let mut map = self.mind.map.lock();
            if map.escape(screen).is_none() {
                map.publish(Fact::Escape { screen, steps });
            }
        }
        self.staying = if std::mem::take(&mut self.errand).has_primed_the_page {
            FOLLOW_THROUGH
        } else {
            self.staying.saturating_sub(1)
        };

        let ahead = self.errand_ahead.take().and_then(|key| chances.iter().find(|chance| chance.lead.key == key));
        if let Some(chance) = ahead.filter(|chance| self.mind.map.lock().is_untried(&chance.lead)) {
            return self.begin(chance, view, &forms, temper);
        }
        // Where a page takes long to start, agents stay longer on the one that they have.
        let inertia = 1.0 + self.cost_of_opening / 6.0;
        if path.len() as f32 > EPISODE * inertia.min(2.5) && self.staying == 0 {
            return Move::Restart;
        }
        let best = self.best(&chances, view, temper);
        if self.mind.crowd.plan.parts.escapes && self.staying == 0 {
            let to_beat = best.map_or(0.0, |(_, score)| score * temper.attachment() * inertia);
            if let Some(journey) = self.mind.map.lock().claim(|sort, is_core| temper.appeal(sort, is_core), to_beat) {
                return Move::Travel(journey);
            }
            while let Some(rung) = self.tarpit.rung(view.id) {
                self.trouble = Some(Trouble::Tarpit).filter(|_| !self.is_at_dead_end);
                if let Some(escape) = self.climb(rung, &chances, view, &forms, temper) {
                    return escape;
                }
            }
        }
        match best {
            Some((chance, _)) => self.begin(chance, view, &forms, temper),
            None => self.leave(),
        }
    }

    /// The chance that the agent likes best, and the highest plain score on the screen.
    fn best<'a>(&mut self, chances: &'a [Chance], view: &View, temper: Temper) -> Option<(&'a Chance, f32)> {
        let (map, count) = (self.mind.map.lock(), view.keys.len().max(1));
        let mut highest = 0.0f32;
        let scored = chances.iter().filter_map(|chance| {
            // Following through means using the page as it is now, not changing or reloading it.
            let undoes = matches!(chance.deed, Deed::Reload | Deed::Back) || matches!(chance.lead.sort, Sort::Input(_));
            if self.staying > 0 && undoes || view.screen.widgets.is_empty() && view.spared.is_empty() {
                return None;
            }
            let score = map.promise(&chance.lead) * temper.appeal(chance.lead.sort, chance.lead.is_core);
            let is_revealed = chance.deed == Deed::Use(Gesture::Click)
                && chance.widget.is_some_and(|widget| self.revealed.contains(&view.keys[widget]));
            let score = if is_revealed && map.is_untried(&chance.lead) { 20.0 * score } else { score };
            highest = highest.max(score);
            let distance =
                chance.widget.map_or(count, |position| (position + count - self.last_position % count) % count);
            Some((chance, score * temper.whim(distance, map.is_untried(&chance.lead), &mut self.mind.rng)))
        });
        let (chance, _) = scored.max_by(|one, other| one.1.total_cmp(&other.1))?;
        Some((chance, highest))
    }

    fn begin(&mut self, chance: &Chance, view: &View, forms: &[Form<'_>], temper: Temper) -> Move {
        let mut map = self.mind.map.lock();
        self.trying = Some((chance.lead, map.is_untried(&chance.lead)));
        map.begin(&chance.lead);
        drop(map);
        self.last_position = chance.widget.unwrap_or(self.last_position);
        if matches!(chance.lead.sort, Sort::Input(_)) {
            self.last_experiment = self.tally.steps;
        }
        let errand = Errand::begin(chance, view, forms, temper, &mut self.mind, &mut self.tally);
        self.run(errand, view, temper).unwrap_or(Move::Restart)
    }

    fn run(&mut self, errand: Errand, view: &View, temper: Temper) -> Option<Move> {
        self.errand = errand;
        self.errand.next(view, temper, &mut self.mind, &mut self.tally).map(Move::Step)
    }

    /// The move for one rung of the ladder out of a tarpit, if that rung applies here.
    fn climb(
        &mut self,
        rung: Rung,
        chances: &[Chance],
        view: &View,
        forms: &[Form<'_>],
        temper: Temper,
    ) -> Option<Move> {
        let escaping = |action| vec![Step::new(action, None, "get out of here")];
        let steps = match rung {
            Rung::Known => self.mind.map.lock().escape(view.id)?,
            Rung::SolveForm => {
                let solves = |chance: &&Chance| matches!(chance.deed, Deed::Form(number, Experiment::Solve) if !forms[number].inputs[0].0.chrome);
                return Some(self.begin(chances.iter().find(solves)?, view, forms, temper));
            }
            Rung::Untried => {
                let map = self.mind.map.lock();
                let untried = chances.iter().filter(|chance| map.is_untried(&chance.lead));
                let chance =
                    untried.max_by(|one, other| map.promise(&one.lead).total_cmp(&map.promise(&other.lead)))?;
                drop(map);
                return Some(self.begin(chance, view, forms, temper));
            }
            Rung::Escape => escaping(Action::Press { key: "Escape".to_owned() }),
            Rung::Back => escaping(Action::Back),
            Rung::Leave => return Some(self.leave()),
        };
        self.run(Errand::of_steps(steps), view, temper)
    }

    fn leave(&mut self) -> Move {
        let draw = self.mind.rng.random();
        let journey = self.mind.map.lock().anywhere(draw).filter(|_| self.mind.crowd.plan.parts.escapes);
        journey.map_or(Move::Restart, Move::Travel)
    }
}
