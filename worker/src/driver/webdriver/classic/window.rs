//! Commands for the tabs of a session that has no events, and so must be asked what has become of them.

use std::sync::Arc;

use serde_json::{Value, json};
use throng_shared::environment::Device;

use super::Classic;
use crate::driver::web::traffic::{Outgoing, Resource, Verdict};
use crate::driver::web::{Loading, Shared};
use crate::driver::{DriverError, Result};

/// A page that opens more dialogs than this in a row is given up on.
pub const MAX_DIALOGS: usize = 10;

pub struct Window {
    pub browser: Arc<Classic>,
    pub shared: Arc<Shared>,
    pub worn: Option<Device>,
    pub first_entry: Value,
}

impl Window {
    pub async fn raw(&self, path: &'static str, body: Option<Value>) -> Result<Value> {
        self.browser.within(path, self.browser.session.command(path, body)).await
    }

    /// A command for a tab. A dialog that is in its way is answered first.
    pub async fn command(&self, tab: &str, path: &'static str, body: Option<Value>) -> Result<Value> {
        if *self.browser.current.lock() != tab {
            self.raw("window", Some(json!({"handle": tab}))).await?;
            tab.clone_into(&mut self.browser.current.lock());
        }
        for _ in 0..MAX_DIALOGS {
            match self.raw(path, body.clone()).await {
                Err(DriverError::Refused(_, why)) if why.starts_with("unexpected alert open") => {
                    let (accept, text) = self.shared.state.lock().answer_dialog("");
                    // Only a prompt takes text.
                    self.raw("alert/text", Some(json!({"text": text}))).await.ok();
                    self.raw(if accept { "alert/accept" } else { "alert/dismiss" }, Some(json!({}))).await?;
                }
                other => return other,
            }
        }
        Err(DriverError::Refused(path, "the page keeps opening dialogs".to_owned()))
    }

    /// The server answers once the page has loaded.
    pub async fn navigate(&self, tab: &str, path: &'static str, body: Value) -> Result<()> {
        let answer = self.command(tab, path, Some(body)).await;
        self.shared.state.lock().set_loading(tab, Loading::Idle);
        answer.map(drop)
    }

    pub async fn count_tabs(&self) -> Result<()> {
        let open: Vec<String> = serde_json::from_value(self.raw("window/handles", None).await?).unwrap_or_default();
        let mut state = self.shared.state.lock();
        let known: Vec<String> = state.tabs.iter().map(|tab| tab.id.clone()).collect();
        known.iter().filter(|tab| !open.contains(tab)).for_each(|tab| state.remove_tab(tab));
        for tab in open.iter().filter(|tab| !known.contains(tab)) {
            state.add_tab(tab);
            state.set_loading(tab, Loading::Idle);
        }
        Ok(())
    }

    /// Gives a new page the script, or leaves it if agents may not be there.
    pub async fn enter(&self, tab: &str, url: &str) -> Result<()> {
        let request = Outgoing { url, method: "GET", resource: Resource::Page };
        let verdict = self.browser.traffic.judge(&request, Some(&mut self.shared.state.lock()));
        if matches!(verdict, Verdict::Blocked) {
            let is_popup = tab != self.browser.first_window;
            let (path, body) = if is_popup { ("url", json!({"url": "about:blank"})) } else { ("back", json!({})) };
            return self.navigate(tab, path, body).await;
        }
        self.command(tab, "execute/sync", Some(json!({"script": self.browser.script, "args": []}))).await?;
        let mut state = self.shared.state.lock();
        state.commit(tab);
        state.set_loading(tab, Loading::Idle);
        Ok(())
    }
}
