//! Using a page with keys alone.

use std::time::Duration;

use throng_shared::screen::Anomaly;
use throng_shared::trail::Action;

use super::actions::takes;
use super::visit::Visit;
use crate::driver::{Act, DriverError, Event, OUT_OF_REACH, Result};

const MAX_PRESSES: usize = 400;
/// How long a dialog may take to close.
const CLOSING: Duration = Duration::from_millis(400);

impl Visit {
    /// Brings the focus to the act's widget, and gives the key that does a mouse's part in the act.
    pub async fn key_for(&self, act: &Act<'_>) -> Result<Option<&'static str>> {
        let key = match act.action {
            Action::DoubleClick | Action::RightClick | Action::Hover | Action::Drag { .. } => {
                return Err(takes("a mouse"));
            }
            Action::Scroll => Some("PageDown"),
            Action::Click => Some("Enter"),
            Action::Check { .. } => Some("Space"),
            _ => None,
        };
        if let Some(widget) = act.widget {
            self.reach(widget).await?;
        }
        Ok(key)
    }

    async fn reach(&self, widget: u32) -> Result<()> {
        self.evaluate::<()>("__throng.keyboard.setOut()").await?;
        for _ in 0..MAX_PRESSES {
            match self.evaluate::<Option<String>>(&format!("__throng.keyboard.keyTowards({widget})")).await? {
                Some(key) if key.is_empty() => return Ok(()),
                Some(key) => self.strike(&key).await?,
                None => break,
            }
        }
        Err(DriverError::Refused("an action", OUT_OF_REACH.to_owned()))
    }

    pub async fn tab_through(&self, usable: &[u32]) -> Result<Vec<Anomaly>> {
        self.evaluate::<()>("__throng.keyboard.setOut()").await?;
        for _ in 0..MAX_PRESSES {
            self.strike("Tab").await?;
            if self.evaluate("__throng.keyboard.tourStop()").await? {
                break;
            }
        }
        let suspicion: Option<Vec<u32>> = self.evaluate("__throng.keyboard.suspectTrap()").await?;
        let stops: usize = self.evaluate("__throng.keyboard.enterTrap()").await?;
        let mut barriers = Vec::new();
        match suspicion {
            Some(buttons) if !self.gets_out(stops, buttons.iter().filter(|button| usable.contains(button))).await? => {
                barriers.push(self.evaluate("__throng.keyboard.trapBarrier()").await?);
                barriers.extend(self.evaluate::<Vec<Anomaly>>("__throng.keyboard.endTour()").await?);
            }
            Some(_) => {}
            None => barriers = self.evaluate("__throng.keyboard.endTour()").await?,
        }
        // No step of a trail set these off.
        self.shared.state.lock().retain(|event| matches!(event, Event::Loaded | Event::Hang | Event::Crash));
        Ok(barriers)
    }

    /// Tries Escape and then each of the buttons, with a round of the trap's stops after each.
    async fn gets_out(&self, stops: usize, buttons: impl Iterator<Item = &u32>) -> Result<bool> {
        let ways: Vec<Option<u32>> = [None].into_iter().chain(buttons.copied().map(Some)).collect();
        for button in ways {
            match button {
                None => self.strike("Escape").await?,
                Some(button) if self.reach(button).await.is_ok() => self.strike("Enter").await?,
                Some(_) => continue,
            }
            tokio::time::sleep(CLOSING).await;
            for _ in 0..=stops {
                if self.evaluate("__throng.keyboard.isOutOfTrap()").await? {
                    return Ok(true);
                }
                self.strike("Tab").await?;
            }
        }
        Ok(false)
    }
}
