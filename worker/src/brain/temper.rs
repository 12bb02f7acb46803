//! How a persona's three dimensions weigh an agent's choices.

use rand::{Rng, RngExt};
use throng_shared::persona::{InputHabit, Mindset, Persona, Strategy};

use super::chance::Sort;

/// After this many steps without trying an input, that appeals as much as an ordinary choice. The urge grows with the
/// square of the steps, until it outweighs a link to a new page.
const PATIENCE: f32 = 7.0;
const STRONGEST_URGE: f32 = 8.0;

/// A persona at one step, with any dimension that it leaves open drawn afresh.
#[derive(Clone, Copy)]
pub struct Temper {
    pub mindset: Mindset,
    pub strategy: Strategy,
    pub habit: InputHabit,
    /// Without it, an agent that prefers to click would show its habit only once nothing is left to click.
    urge_to_type: f32,
}

impl Temper {
    /// `idle` counts the steps since the agent last tried a class of input.
    pub fn draw(persona: &Persona, idle: u64, rng: &mut impl Rng) -> Self {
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
            urge_to_type: (idle as f32 / PATIENCE).powi(2).min(STRONGEST_URGE),
        }
    }

    pub fn appeal(self, sort: Sort, is_core: bool) -> f32 {
        let [visit, act, flow, input, core] = match self.strategy {
            // Core functions lead into long flows, which are other agents' business.
            Strategy::Click => [3.0, 3.0, 0.5, 0.2, 0.4],
            Strategy::Core => [1.0, 1.0, 1.5, 0.6, 3.0],
            // A new page, which may have more fields, comes before a field's second awkward value.
            Strategy::Input => [0.9, 0.3, 1.0, 3.0, 1.0],
        };
        let by_sort = match sort {
            Sort::Visit => visit,
            Sort::Act => act,
            Sort::Flow if self.mindset == Mindset::Divergent => flow * 0.4,
            Sort::Flow => flow,
            Sort::Input(habit) if habit == self.habit => input + self.urge_to_type,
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;

    use super::*;

    fn tempers(name: &str, idle: u64) -> impl Iterator<Item = Temper> {
        let persona = Persona::builtin().into_iter().find(|persona| persona.name == name).unwrap();
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        std::iter::repeat_with(move || Temper::draw(&persona, idle, &mut rng))
    }

    #[test]
    fn x_takes_on_every_combination_and_a_persona_one() {
        let combinations = |name| {
            let named = |temper: Temper| format!("{:?}", (temper.mindset, temper.strategy, temper.habit));
            tempers(name, 0).take(300).map(named).collect::<BTreeSet<_>>().len()
        };
        assert_eq!((combinations("X"), combinations("G")), (2 * 3 * 3, 1));
    }

    #[test]
    fn an_agent_that_has_long_only_clicked_turns_to_its_own_kind_of_input() {
        let prefers = |habit, idle| {
            let temper = tempers("G", idle).next().unwrap();
            temper.appeal(Sort::Input(habit), false) > temper.appeal(Sort::Visit, false)
        };
        assert!(!prefers(InputHabit::Invalid, 0) && prefers(InputHabit::Invalid, 20));
        assert!(!prefers(InputHabit::Long, 20));
    }
}
