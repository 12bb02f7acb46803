//! How a persona's three dimensions weigh an agent's choices.

use rand::{Rng, RngExt};
use throng_shared::persona::{InputHabit, Mindset, Persona, Strategy};

use super::chance::Sort;

/// A persona at one step, with any dimension that it leaves open drawn afresh.
#[derive(Clone, Copy)]
pub struct Temper {
    pub mindset: Mindset,
    pub strategy: Strategy,
    pub habit: InputHabit,
}

impl Temper {
    pub fn draw(persona: &Persona, rng: &mut impl Rng) -> Self {
        Self {
            mindset: persona
                .mindset
                .unwrap_or_else(|| [Mindset::Sequential, Mindset::Divergent][rng.random_range(0..2)]),
            strategy: persona
                .strategy
                .unwrap_or_else(|| [Strategy::Click, Strategy::Core, Strategy::Input][rng.random_range(0..3)]),
            habit: persona
                .input
                .unwrap_or_else(|| [InputHabit::Short, InputHabit::Long, InputHabit::Invalid][rng.random_range(0..3)]),
        }
    }

    pub fn appeal(self, sort: Sort, is_core: bool) -> f32 {
        let [visit, act, flow, input, core] = match self.strategy {
            Strategy::Click => [3.0, 3.0, 0.5, 0.2, 1.0],
            Strategy::Core => [1.0, 1.0, 1.5, 0.6, 3.0],
            Strategy::Input => [0.4, 0.3, 1.0, 3.0, 1.0],
        };
        let by_sort = match sort {
            Sort::Visit => visit,
            Sort::Act => act,
            Sort::Flow => flow,
            Sort::Input(habit) if habit == self.habit => input,
            Sort::Input(_) => input * 0.1,
        };
        if is_core { by_sort * core } else { by_sort }
    }

    /// A factor for a widget that comes `distance` widgets after the one used last, in reading order.
    pub fn whim(self, distance: usize, is_untried: bool, rng: &mut impl Rng) -> f32 {
        match self.mindset {
            Mindset::Sequential if is_untried => 0.6 + 1.0 / (1.0 + distance as f32 / 4.0),
            Mindset::Divergent if is_untried => rng.random_range(0.3..1.9),
            // When nothing is new, each chance is drawn in proportion to its score.
            _ => (1.0 / -rng.random_range(0.001f32..0.999).ln()).min(1000.0) / 20.0,
        }
    }

    /// The odds of dropping a form or a flow at any one step.
    pub fn restlessness(self) -> f64 {
        match self.mindset {
            Mindset::Sequential => 0.0,
            Mindset::Divergent => 0.07,
        }
    }

    /// How many times better something elsewhere must be, for the agent to leave the screen that it is on.
    pub fn attachment(self) -> f32 {
        match self.mindset {
            Mindset::Sequential => 4.0,
            Mindset::Divergent => 2.0,
        }
    }
}
