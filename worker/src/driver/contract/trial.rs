//! A driver under test, and what it has shown.

use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_shared::environment::Outfit;
use throng_shared::screen::{Screen, Widget};
use throng_shared::trail::Action;

use super::{Checked, Site, Verdict, require};
use crate::crowd::Crowd;
use crate::driver::{Act, Driver, DriverError, Event, Hidden, Look, Outcome, Pace};
use crate::view::View;

const PATIENCE: Duration = Duration::from_secs(20);

pub struct Trial {
    pub driver: Box<dyn Driver>,
    pub crowd: Arc<Crowd>,
    pub site: Option<Arc<Site>>,
    pub outfit: Outfit,
    pub screen: Screen,
    /// Since the last start.
    pub events: Vec<Event>,
}

impl Trial {
    pub async fn new(crowd: Arc<Crowd>, outfit: Outfit, site: Option<Arc<Site>>) -> Result<Self, DriverError> {
        let mut driver = crowd.drivers.take("contract".to_owned(), outfit).await?;
        driver.reset(Pace::Careful).await?;
        Ok(Self { driver, crowd, site, outfit, screen: Screen::default(), events: Vec::new() })
    }

    /// Another user of the same browser, at the start.
    pub async fn neighbour(&self, outfit: Outfit) -> Checked<Self> {
        self.needs_events()?;
        let mut other = Self::new(Arc::clone(&self.crowd), outfit, self.site.clone()).await?;
        other.start().await.map(|()| other)
    }

    pub fn needs_events(&self) -> Checked {
        match self.crowd.plan.setting.allows_unguarded_grid {
            true => Err(Verdict::Skipped("it needs WebDriver BiDi, which --allow-unguarded-grid does without")),
            false => Ok(()),
        }
    }

    /// Becomes a new visitor on the first screen.
    pub async fn start(&mut self) -> Checked {
        self.driver.reset(Pace::Hasty).await?;
        self.events.clear();
        self.open(&self.crowd.scope.starts[0].clone()).await?;
        Ok(self.driver.forget_history().await?)
    }

    pub async fn open(&mut self, address: &str) -> Checked {
        self.must(&Action::Open { url: self.crowd.scope.absolute(address) }, None).await
    }

    pub async fn look(&mut self) -> Checked {
        let (screen, events) = self.driver.observe(Look { settle: true, markers: &[], symptoms: true }).await?;
        self.screen = screen;
        self.events.extend(events);
        Ok(())
    }

    pub async fn attempt(&mut self, act: Act<'_>) -> Checked<Outcome> {
        let outcome = self.driver.perform(act).await?;
        self.look().await.map(|()| outcome)
    }

    pub async fn may(&mut self, action: &Action, widget: Option<u32>) -> Checked<Outcome> {
        self.attempt(Act { action, widget, onto: None, cancels: false }).await
    }

    pub async fn must(&mut self, action: &Action, widget: Option<u32>) -> Checked {
        let outcome = self.may(action, widget).await?;
        require!(outcome == Outcome::Done, "{action:?} was {outcome:?}");
        Ok(())
    }

    pub fn handle(&self, label: &str) -> Checked<u32> {
        let widget = self.screen.widgets.iter().find(|widget| widget.label == label);
        widget
            .map(|widget| widget.handle)
            .ok_or_else(|| Verdict::Broken(format!("“{label}” is not on {}", self.screen.url)))
    }

    pub async fn on(&mut self, label: &str, action: Action) -> Checked {
        self.must(&action, Some(self.handle(label)?)).await
    }

    pub async fn click(&mut self, label: &str) -> Checked {
        self.on(label, Action::Click).await
    }

    /// The widgets that the guards let an agent use.
    pub fn usable(&self) -> Vec<Widget> {
        View::new(self.screen.clone(), &self.crowd).screen.widgets
    }

    pub async fn text(&mut self) -> Checked<String> {
        Ok(self.driver.text(&Hidden::default()).await?.join("\n"))
    }

    /// Keeps looking until something holds of the trial and the text on show.
    pub async fn until(&mut self, what: &str, holds: impl Fn(&Self, &str) -> bool) -> Checked {
        let started = Instant::now();
        loop {
            let text = self.text().await?;
            if holds(self, &text) {
                return Ok(());
            }
            let (notes, events) = (
                text.lines().find(|line| line.starts_with("Noted")),
                &self.events[self.events.len().saturating_sub(3)..],
            );
            require!(started.elapsed() < PATIENCE, "{what} did not come, but {notes:?} and {events:?}");
            tokio::time::sleep(Duration::from_millis(50)).await;
            self.look().await?;
        }
    }

    pub async fn shows(&mut self, wanted: &str) -> Checked {
        self.until(&format!("“{wanted}”"), |_, text| text.contains(wanted)).await
    }

    pub async fn hears(&mut self, what: &str, fits: impl Fn(&Event) -> bool) -> Checked {
        self.until(what, |trial, _| trial.events.iter().any(&fits)).await
    }

    /// The requests that the site has had, as `other GET /path`, each with its headers after it.
    pub fn requests(&self) -> Vec<String> {
        self.site.iter().flat_map(|site| site.requests()).collect()
    }
}
