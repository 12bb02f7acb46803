//! Tarpits: places that an agent keeps acting in, or cycling through, without getting anywhere.

use std::collections::HashSet;

use throng_shared::key::Key;
use throng_shared::trail::Step;

/// So many decisions in a row without progress, on so few screens, are a tarpit.
/// A whole form is one decision, so a long form is none.
const PATIENCE: usize = 8;
const FEW_SCREENS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rung {
    Known,
    SolveForm,
    Untried,
    Escape,
    Back,
    Leave,
}

const LADDER: [Rung; 7] =
    [Rung::Known, Rung::SolveForm, Rung::Untried, Rung::Untried, Rung::Escape, Rung::Back, Rung::Leave];

#[derive(Default)]
pub struct Tarpit {
    /// The screens of the decisions since the last progress.
    idle: Vec<Key>,
    climb: Option<Climb>,
}

struct Climb {
    rung: usize,
    /// The screen on which the current rung began, and its steps.
    screen: Key,
    steps: Vec<Step>,
}

impl Tarpit {
    /// Notes the screen that the last decision led to. If a rung of the ladder has just led out, returns where it
    /// began and its steps.
    pub fn arrive(&mut self, screen: Key, progressed: bool) -> Option<(Key, Vec<Step>)> {
        let is_out = progressed || self.climb.is_some() && !self.idle.contains(&screen);
        if is_out {
            self.idle.clear();
            return self.climb.take().map(|climb| (climb.screen, climb.steps)).filter(|(from, _)| *from != screen);
        }
        if self.climb.is_none() {
            self.idle.drain(..self.idle.len().saturating_sub(PATIENCE - 1));
            self.idle.push(screen);
        }
        None
    }

    /// The next thing to try, if the agent is stuck.
    pub fn rung(&mut self, screen: Key) -> Option<Rung> {
        if self.idle.len() < PATIENCE || self.idle.iter().collect::<HashSet<_>>().len() > FEW_SCREENS {
            return None;
        }
        let rung = self.climb.as_ref().map_or(0, |climb| climb.rung + 1);
        self.climb = Some(Climb { rung, screen, steps: Vec::new() });
        if LADDER[rung] == Rung::Leave {
            *self = Self::default();
        }
        Some(LADDER[rung])
    }

    pub fn note(&mut self, step: &Step) {
        if let Some(climb) = &mut self.climb {
            climb.steps.push(step.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycling() -> Tarpit {
        let mut tarpit = Tarpit::default();
        for turn in 0..PATIENCE as u64 {
            assert_eq!(tarpit.rung(Key(0)), None);
            tarpit.arrive(Key(turn % 2), false);
        }
        tarpit
    }

    #[test]
    fn a_cycle_is_a_tarpit_and_only_the_rung_that_worked_is_kept() {
        let mut tarpit = cycling();
        assert_eq!(tarpit.rung(Key(1)), Some(Rung::Known));
        tarpit.note(&Step::open("/failed", ""));
        assert_eq!(tarpit.arrive(Key(0), false), None);
        assert_eq!(tarpit.rung(Key(0)), Some(Rung::SolveForm));
        tarpit.note(&Step::open("/worked", ""));
        assert_eq!(tarpit.arrive(Key(7), false), Some((Key(0), vec![Step::open("/worked", "")])));
        assert_eq!(tarpit.rung(Key(7)), None);
    }

    #[test]
    fn the_ladder_ends_in_leaving() {
        let mut tarpit = cycling();
        let rungs: Vec<Rung> = std::iter::from_fn(|| tarpit.rung(Key(0))).collect();
        assert_eq!(rungs, LADDER);
    }
}
