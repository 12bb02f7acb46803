//! What an agent with no errand does next: something on this screen, a journey, or a way out of a tarpit.

use rand::RngExt;
use throng_shared::screen::Gesture;
use throng_shared::trail::{Action, Step};

use super::attempt::Experiment;
use super::chance::{Chance, Deed, Sort};
use super::errand::Errand;
use super::form::Form;
use super::tarpit::Rung;
use super::temper::Temper;
use super::{Brain, Fact, Move, Trouble};
use crate::path::Taken;
use crate::view::View;

/// An agent starts afresh after this many steps, which keeps trails short.
pub const EPISODE: f32 = 100.0;
/// For how many decisions an agent stays on a page that it has primed with an awkward value.
const FOLLOW_THROUGH: u32 = 6;

impl Brain {
    pub(super) fn decide(&mut self, view: &View, path: &[Taken], temper: Temper) -> Move {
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
