//! What came of a step, summed up from its events.

use super::Session;
use crate::driver::{Event, Purpose, is_read};
use crate::oracle::{self};
use crate::path::{Landing, Topics};
use crate::view::View;
use throng_shared::finding::Finding;
use throng_shared::trail::{Action, Step};
use throng_shared::{marker, route};

/// What came of a step that could be taken.
#[derive(Debug, Default)]
pub struct Effect {
    pub findings: Vec<Finding>,
    pub responded: bool,
    pub requested: bool,
    pub loaded: bool,
    pub wrote: bool,
    pub blocked_write: bool,
    /// The server answered with a 4xx.
    pub was_rejected: bool,
    /// The page is an error page, has hung or has crashed.
    pub is_dead_end: bool,
    pub is_broken: bool,
    pub is_signed_out: bool,
}

impl Session {
    pub(super) fn effect_of(&self, step: &Step, before: &View) -> Effect {
        let (scope, screen) = (&self.crowd.scope, &self.view.screen);
        let is_typing = matches!(step.action, Action::Fill { .. } | Action::Open { .. } | Action::Reload);
        let mut effect = Effect { wrote: screen.stored && !is_typing || step.hurried, ..Effect::default() };
        for event in &self.events {
            match event {
                Event::Reply(reply) if reply.purpose != Purpose::Asset && scope.is_open(&reply.exchange.url) => {
                    let status = reply.exchange.status;
                    effect.requested = true;
                    effect.wrote |=
                        !is_read(&reply.exchange.method) && status < 400 && !matches!(step.action, Action::Open { .. });
                    effect.was_rejected |= (400..500).contains(&status) && !matches!(status, 404 | 429);
                    effect.is_dead_end |= reply.purpose == Purpose::Page && status >= 400;
                    effect.is_signed_out |= status == 401
                        && !self.events.contains(&Event::Authenticated)
                        && self.crowd.logins.is_expiry(&reply.exchange.url, self.path.is_empty() && self.has_new_login);
                }
                Event::Blocked { origin, is_write, .. } => {
                    effect.blocked_write |= is_write;
                    effect.is_signed_out |= scope.is_trusted(origin) && !scope.is_open(origin);
                }
                Event::Hang | Event::Crash => effect.is_broken = true,
                Event::Loaded => effect.loaded = true,
                _ => {}
            }
        }
        effect.is_signed_out =
            scope.config.login.is_some() && (effect.is_signed_out || self.crowd.logins.is_asked_for(&self.view));
        effect.is_dead_end |= effect.is_broken || !scope.is_open(&screen.url);
        effect.responded = oracle::responded(before, &self.view, &self.events);
        effect
    }

    /// What the last step's page and its writes were about, and the writes alone.
    pub(super) fn topics(&self, effect: &Effect) -> (Topics, Topics) {
        let on_device = if effect.wrote && self.view.screen.stored { Topics::ANY } else { Topics::default() };
        let start = (Topics::default().and(&self.view.screen.url), on_device);
        self.events.iter().fold(start, |(touched, written), event| match event {
            Event::Reply(reply) if !is_read(&reply.exchange.method) => {
                (touched.and(&reply.exchange.url), written.and(&reply.exchange.url))
            }
            _ => (touched, written),
        })
    }

    pub(super) fn landing(&self, step: &Step, before: &View, effect: &Effect) -> Option<Landing> {
        let url = &self.view.screen.url;
        let mut pages = self.events.iter().filter_map(|event| match event {
            Event::Reply(reply) if reply.purpose == Purpose::Page => Some(reply),
            _ => None,
        });
        let was_posted = pages.next_back().is_some_and(|page| !is_read(&page.exchange.method));
        let has_moved = url.trim_end_matches('#') != before.screen.url.trim_end_matches('#')
            || matches!(step.action, Action::Open { .. });
        // A pop-up is not the same page without its opener, and no address leads to a handset's screen.
        let has_address = !self.view.screen.is_popup && !self.view.screen.is_handset;
        (has_moved && !was_posted && has_address && !effect.is_dead_end).then(|| {
            let url = self.crowd.scope.portable(url).to_owned();
            // A record with an id lasts if it came with the app, which is likely if it shows nothing that agents typed.
            let is_seeded = !marker::is_in(&url) && !self.view.shows_typed_text() && !effect.wrote;
            Landing { is_lasting: route::is_stable(&url) || is_seeded, url }
        })
    }
}
