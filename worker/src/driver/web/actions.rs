//! From an action to the gestures that make it up.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use throng_shared::environment::Device;
use throng_shared::trail::Action;

use super::visit::Visit;
use super::{Gesture, Loading, Point};
use crate::driver::{Act, DriverError, Outcome, Result};

/// The click that a tap leads to comes after the browser has acknowledged the tap.
const TAP_TO_CLICK: Duration = Duration::from_millis(80);

/// The page's answer to a request to aim at a widget.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Aim {
    refused: Option<String>,
    #[serde(flatten)]
    at: Point,
    #[serde(rename = "box")]
    pub bounds: [f64; 4],
    /// The key that completes the action.
    key: Option<String>,
    /// Whether the page had to do all of it.
    done: bool,
}

/// The text goes in at once, and its last letter as a key for the apps that listen for keys.
fn typing(text: &str) -> Vec<Gesture<'_>> {
    match text.char_indices().last() {
        None => vec![Gesture::Press("Backspace")],
        Some((0, last)) if last.is_ascii_alphanumeric() => vec![Gesture::Press(text)],
        Some((at, last)) if last.is_ascii_alphanumeric() => {
            vec![Gesture::Insert(&text[..at]), Gesture::Press(&text[at..])]
        }
        Some(_) => vec![Gesture::Insert(text), Gesture::Press("End")],
    }
}

pub fn takes(what: &str) -> DriverError {
    DriverError::Refused("an action", format!("it takes {what}"))
}

impl Visit {
    pub async fn act(&self, act: &Act<'_>) -> Result<Outcome> {
        if self.outfit.has_only_keys()
            && let Some(key) = self.key_for(act).await?
        {
            self.begin_action().await?;
            return self.strike(key).await.map(|()| Outcome::Done);
        }
        let (tab, context) = self.tab()?;
        match (act.action, act.widget) {
            (Action::Open { url }, _) => return self.open(url).await,
            (Action::Back, _) => return self.back().await,
            (action, _) if action.needs_a_handset() => return Err(takes("a handset")),
            (Action::Reload, _) => {
                self.note_loading(Loading::Requested);
                self.watching(context.reload(&tab)).await?;
            }
            (Action::Press { key }, None) => {
                self.begin_action().await?;
                self.strike(key).await?;
            }
            (Action::Scroll, None) => {
                self.begin_action().await?;
                let [x, y] = self.outfit.device.viewport().map(|side| f64::from(side / 2));
                self.send(&[Gesture::Scroll(Point { x, y })]).await?;
            }
            (_, None) => return Ok(Outcome::Refused("the step names no widget".to_owned())),
            (Action::Scroll, Some(widget)) => self.send(&[Gesture::Scroll(self.point_on(widget).await?)]).await?,
            (Action::Fill { text, .. }, Some(widget)) => {
                if !self.aim("prepareFill", widget, text).await?.done {
                    self.send(&typing(text)).await?;
                }
            }
            (Action::Select { option }, Some(widget)) => {
                if let Some(key) = self.aim("prepareSelect", widget, option).await?.key {
                    self.strike(&key).await?;
                }
            }
            (Action::Press { key }, Some(widget)) => {
                self.aim("focus", widget, "").await?;
                self.strike(key).await?;
            }
            (Action::Upload { file }, Some(widget)) => {
                self.begin_action().await?;
                self.watching(context.attach(&tab, widget, file)).await?;
            }
            (action, Some(widget)) if self.outfit.device == Device::Phone => self.tap(action, widget).await?,
            (action, Some(widget)) => self.point(action, widget, act.onto).await?,
        }
        Ok(Outcome::Done)
    }

    async fn point(&self, action: &Action, widget: u32, onto: Option<u32>) -> Result<()> {
        let to = match onto {
            Some(onto) => Some(self.point_on(onto).await?),
            None => None,
        };
        let at = self.point_on(widget).await?;
        let gesture = match (action, to) {
            (Action::Hover, _) => Gesture::Hover(at),
            (Action::RightClick, _) => Gesture::RightClick(at),
            (Action::DoubleClick, _) => Gesture::DoubleClick(at),
            (_, Some(to)) if self.evaluate(&format!("__throng.dragAndDrop(...{})", json!([at, to]))).await? => {
                return Ok(());
            }
            (_, Some(to)) => Gesture::Drag(at, to),
            _ => Gesture::Click(at),
        };
        self.send(&[gesture]).await
    }

    async fn tap(&self, action: &Action, widget: u32) -> Result<()> {
        if !matches!(action, Action::Click | Action::Check { .. }) {
            return Err(takes("a mouse"));
        }
        let at = self.point_on(widget).await?;
        // The aim is in the layout viewport, of which a phone may show only a part.
        let [left, top]: [f64; 2] = self.evaluate("[visualViewport.offsetLeft, visualViewport.offsetTop]").await?;
        self.send(&[Gesture::Tap(Point { x: at.x - left, y: at.y - top })]).await?;
        tokio::time::sleep(TAP_TO_CLICK).await;
        Ok(())
    }

    async fn begin_action(&self) -> Result<()> {
        self.evaluate("globalThis.__throng?.beginAction()").await
    }

    pub async fn strike(&self, key: &str) -> Result<()> {
        self.send(&[Gesture::Press(key)]).await
    }

    async fn send(&self, gestures: &[Gesture<'_>]) -> Result<()> {
        let (tab, context) = self.tab()?;
        self.watching(context.send(&tab, gestures, self.pace)).await
    }

    async fn point_on(&self, widget: u32) -> Result<Point> {
        Ok(self.aim("aim", widget, "").await?.at)
    }

    pub async fn aim(&self, function: &str, widget: u32, text: &str) -> Result<Aim> {
        match self.evaluate(&format!("__throng.{function}({widget}, {})", json!(text))).await? {
            Aim { refused: Some(why), .. } => Err(DriverError::Refused("an action", why)),
            aim => Ok(aim),
        }
    }

    pub async fn open(&self, url: &str) -> Result<Outcome> {
        self.close_tabs(1).await;
        let (tab, context) = self.tab()?;
        self.note_loading(Loading::Requested);
        self.watching(context.open(&tab, url)).await
    }

    async fn back(&self) -> Result<Outcome> {
        self.begin_action().await?;
        let (tab, context) = self.tab()?;
        self.note_loading(Loading::Requested);
        if self.watching(context.back(&tab)).await? {
            return Ok(Outcome::Done);
        }
        self.note_loading(Loading::Idle);
        let tabs = self.shared.state.lock().tabs.len();
        if tabs == 1 {
            return Ok(Outcome::Refused("there is no earlier page".to_owned()));
        }
        self.close_tabs(tabs.saturating_sub(1)).await;
        Ok(Outcome::Done)
    }

    fn note_loading(&self, loading: Loading) {
        self.shared.state.lock().tabs.last_mut().into_iter().for_each(|tab| tab.loading = loading);
    }

    /// Closes all but the first `kept` tabs.
    pub async fn close_tabs(&self, kept: usize) {
        let Some(context) = &self.context else { return };
        let closing: Vec<String> = self.shared.state.lock().tabs.iter().skip(kept).map(|tab| tab.id.clone()).collect();
        for tab in closing {
            context.close(&tab).await;
        }
        self.until(Duration::from_secs(5), |state| state.tabs.len() <= kept).await;
    }
}
