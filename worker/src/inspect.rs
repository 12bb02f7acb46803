//! One look at a page through an agent's eyes.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use throng_shared::campaign::Campaign;
use throng_shared::screen::Widget;
use throng_shared::trail::Step;

use crate::crowd::Crowd;
use crate::driver::{DriverError, Pace};
use crate::login::account_for;
use crate::platform::{Equipment, Machine};
use crate::session::{Session, SessionError};

#[derive(Serialize, serde::Deserialize)]
pub struct Inspection {
    pub url: String,
    /// The screen's id and name.
    pub screen: String,
    pub name: String,
    pub browser: String,
    pub widgets: Vec<Inspected>,
    /// What the oracles make of the page, before any confirmation.
    pub findings: Vec<String>,
}

#[derive(Serialize, serde::Deserialize)]
pub struct Inspected {
    #[serde(flatten)]
    pub widget: Widget,
    pub left_alone: Option<String>,
}

/// Opens the campaign's target, signed in if its settings say so, and uses nothing on it.
pub async fn inspect(campaign: Campaign) -> Result<Inspection, SessionError> {
    let outfit = campaign.plan.outfit_of(0);
    let machine = Machine::new([outfit.platform], &Equipment::default());
    let crowd = Arc::new(Crowd::new(campaign, Duration::ZERO, machine, None));
    let account = account_for(crowd.scope.config.login.as_ref(), None, 0);
    let mut session = Session::new(Arc::clone(&crowd), "inspect".to_owned(), account, outfit).await?;
    session.restart(Pace::Careful).await?;
    session.take(Step::open(&crowd.scope.starts[0], "")).await?.map_err(|why| DriverError::Refused("the page", why))?;
    let findings = session.scrutinise().await.into_iter().map(|finding| finding.title).collect();
    session.learn_secrets().await;

    let view = &session.view;
    let usable = view.screen.widgets.iter().map(|widget| (widget, None));
    let all = usable.chain(view.spared.iter().map(|(widget, why)| (widget, Some((*why).to_owned()))));
    let mut widgets: Vec<Inspected> =
        all.map(|(widget, left_alone)| Inspected { widget: widget.clone(), left_alone }).collect();
    widgets.sort_by_key(|inspected| inspected.widget.handle);
    let (url, screen, name) = (view.screen.url.clone(), view.id.to_string(), view.screen.name());
    let inspection = Inspection { url, screen, name, browser: session.driver.environment(), widgets, findings };
    Ok(crowd.outbox.secrets.scrub(&inspection).ok_or(DriverError::Broken)?)
}
