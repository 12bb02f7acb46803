//! Puts the widgets that are drawn on a screen's surfaces in the place of those surfaces.

use std::sync::Arc;

use throng_shared::key::Key;
use throng_shared::route;
use throng_shared::screen::{Gesture, Role, Screen, Widget, drawn_name};

use super::Session;
use crate::driver::{Adopted, DriverError};
use crate::guard::Secrets;
use crate::vision::{Bounds, Glance, Sighted, VisionError};

/// A screen's further surfaces are not used.
const MAX_SURFACES: usize = 3;
/// Unlabelled widgets with their centres in one square of this many pixels are the same widget.
const CELL: i32 = 24;

#[derive(Debug, thiserror::Error)]
enum Unseen {
    #[error(transparent)]
    Driver(#[from] DriverError),
    #[error(transparent)]
    Vision(#[from] VisionError),
}

impl Session {
    pub(super) async fn recognise(&mut self, screen: &mut Screen) {
        // An excluded surface stays whole, for the guards to take out.
        let is_excluded = |widget: &Widget| {
            let mut globs = self.crowd.scope.config.exclude.widgets.iter();
            globs.any(|glob| [&widget.label, &widget.test_id].iter().any(|text| !text.is_empty() && glob.matches(text)))
        };
        let surfaces: Vec<Widget> =
            screen.widgets.extract_if(.., |widget| widget.is_surface && !is_excluded(widget)).collect();
        // Of a stack of canvases, the last is on top.
        for surface in surfaces.iter().rev().take(MAX_SURFACES) {
            match self.recognise_on(surface, screen).await {
                Ok(()) => {}
                // The page has moved on or broken, which the next observation will show.
                Err(Unseen::Driver(error)) => tracing::debug!(%error, "a canvas could not be captured"),
                Err(Unseen::Vision(error)) => tracing::warn!("a canvas is left alone: {error}"),
            }
        }
    }

    async fn recognise_on(&mut self, surface: &Widget, screen: &mut Screen) -> Result<(), Unseen> {
        let mut first = self.glance(surface).await?;
        let mut second = if first.is_still() { Arc::clone(&first) } else { self.glance(surface).await? };
        if second.replaces(&first) {
            first = std::mem::replace(&mut second, self.glance(surface).await?);
        }
        let place = Key::of(&route::section(&screen.url)).with(Key(surface.build.into()));
        let (scene, mut sighted) = self.crowd.sight.steady(place, &first, &second);
        if sighted.is_empty() && second.words().is_empty() {
            // It may be a board to draw on, or say nothing but wait for a click.
            sighted.push(Sighted { role: Role::Item, label: String::new(), bounds: second.bounds });
        }
        let parts: Vec<Bounds> = sighted.iter().map(|widget| widget.bounds).collect();
        let adopted = self.driver.adopt(surface.handle, &parts).await?;

        screen.scene = Some(screen.scene.map_or(scene, |other| other.with(scene)));
        if screen.heading.is_empty() {
            screen.heading = title_among(&sighted).unwrap_or_default();
        }
        // Keys that go to no other widget may work any of these, so the guards must weigh that.
        let focused = !screen.widgets.iter().any(|widget| widget.focused && widget.drawn.is_none());
        let drawn =
            |(seen, adopted): (_, Option<_>)| Some(Widget { focused, ..widget(surface, scene, seen, &adopted?) });
        screen.widgets.extend(sighted.into_iter().zip(adopted).filter_map(drawn));
        Ok(())
    }

    async fn glance(&mut self, surface: &Widget) -> Result<Arc<Glance>, Unseen> {
        let picture = self.driver.picture_of(surface.handle).await?;
        Ok(self.crowd.sight.glance(picture).await?)
    }
}

/// Whether a screenshot must black out the widget's surface.
pub(super) fn shows_secret(widget: &Widget, secrets: &Secrets) -> bool {
    widget.drawn.is_some() && secrets.all().iter().any(|secret| widget.label.contains(secret))
}

/// The first of the bare texts in the largest type.
fn title_among(sighted: &[Sighted]) -> Option<String> {
    let mut texts = sighted.iter().filter(|widget| widget.role == Role::Item && !widget.label.is_empty());
    let tallest = texts.clone().map(|text| text.bounds.height()).max()?;
    texts.find(|text| 4 * text.bounds.height() >= 3 * tallest).map(|text| text.label.clone())
}

fn widget(surface: &Widget, scene: Key, sighted: Sighted, &Adopted { handle, centre }: &Adopted) -> Widget {
    let cell = Key::of(&drawn_name((centre.0 / CELL, centre.1 / CELL)));
    Widget {
        handle,
        // Whatever it looks like, it can only be clicked, and a frame that comes with a hover must not make it another.
        role: Role::Button,
        label: sighted.label,
        name: drawn_name(centre),
        build: Key(surface.build.into()).with(cell).0 as u32,
        // A guess promises nothing, so it is never a dead control. The scene tells screens apart.
        incidental: true,
        gestures: surface.gestures.iter().copied().filter(|gesture| *gesture == Gesture::Context).collect(),
        drawn: Some(scene),
        ..Widget::default()
    }
}
