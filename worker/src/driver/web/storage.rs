//! What an app keeps in a context: wiping it, saving it and putting it back.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_shared::config::Secret;

use super::traffic::BLANK_PATH;
use super::visit::Visit;
use crate::driver::{DriverError, Result};

/// As Playwright and the DevTools protocol have it.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    pub domain: String,
    pub path: String,
    /// In seconds since 1970.
    #[serde(alias = "expiry", skip_serializing_if = "ends_with_the_session")]
    pub expires: f64,
    pub http_only: bool,
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
}

impl Cookie {
    pub fn for_webdriver(&self) -> Value {
        let mut cookie = json!(Self { expires: 0.0, ..self.clone() });
        if !ends_with_the_session(&self.expires) {
            cookie["expiry"] = json!(self.expires as u64);
        }
        cookie
    }
}

fn ends_with_the_session(expires: &f64) -> bool {
    *expires <= 0.0
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Saved {
    cookies: Vec<Cookie>,
    origins: Vec<Value>,
}

impl Visit {
    pub async fn wipe(&self) -> Result<()> {
        self.close_tabs(1).await;
        // Session storage can be reached only from a page, and the rest is safe to clear only once the page is gone.
        self.evaluate::<()>("globalThis.__throng?.leaveNoSession()").await?;
        let (tab, context) = self.tab()?;
        if !context.needs_a_page() {
            self.load("about:blank").await?;
        }
        for origin in self.pool.traffic.scope.open_origins() {
            if context.needs_a_page() {
                self.load_blank(origin).await?;
            }
            self.watching(context.clear(&tab, origin)).await?;
        }
        Ok(())
    }

    pub async fn read_storage(&self) -> Result<Secret> {
        let cookies = self.context.as_ref().ok_or(DriverError::Broken)?.cookies().await?;
        // A blank, sandboxed or crashed page has no storage to read, and the cookies count all the same.
        let stored = self.evaluate::<Value>("__throng.stored()").await.ok();
        Ok(Secret(json!({"cookies": cookies, "origins": Vec::from_iter(stored)}).to_string()))
    }

    pub async fn write_storage(&self, storage: &Secret) -> Result<()> {
        let saved: Saved = serde_json::from_str(&storage.0)
            .map_err(|_| DriverError::Refused("a storage state", "it is not JSON of Playwright's form".to_owned()))?;
        let (scope, (_, context)) = (&self.pool.traffic.scope, self.tab()?);
        if context.needs_a_page() {
            self.load_blank(scope.absolute("/").trim_end_matches('/')).await?;
        }
        context.set_cookies(&saved.cookies).await?;
        for stores in &saved.origins {
            let has_entries = ["localStorage", "sessionStorage"].iter().any(|store| stores[store][0].is_object());
            if let Some(origin) = stores["origin"].as_str().filter(|origin| has_entries && scope.is_open(origin)) {
                self.load_blank(origin).await?;
                self.evaluate::<()>(&format!("__throng.store({stores})")).await?;
            }
        }
        Ok(())
    }

    /// Storage can be written only from its origin, and the app's scripts must not run meanwhile.
    async fn load_blank(&self, origin: &str) -> Result<()> {
        self.load(&format!("{origin}{BLANK_PATH}")).await
    }

    async fn load(&self, url: &str) -> Result<()> {
        self.open(url).await?;
        self.loaded().await
    }
}
