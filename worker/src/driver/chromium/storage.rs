//! What an app keeps in a context: wiping it, saving it and putting it back.

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use throng_shared::config::Secret;

use super::connection::BROWSER;
use super::context::Context;
use crate::driver::{DriverError, Result};

const STORES: [&str; 2] = ["localStorage", "sessionStorage"];
const COOKIE_FIELDS: [&str; 8] = ["name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite"];

impl Context {
    pub async fn wipe(&self) -> Result<()> {
        self.close_tabs(1).await;
        // Session storage can be reached only from a page, and the rest is safe to clear only once the page is gone.
        self.evaluate::<Value>(
            "try { sessionStorage.clear(); addEventListener('pagehide', () => sessionStorage.clear()) } catch {}",
        )
        .await?;
        self.open("about:blank").await?;
        self.loaded().await?;
        for origin in self.browser.scope.open_origins() {
            let kinds = "local_storage,indexeddb,service_workers,cache_storage,file_systems";
            self.tell("Storage.clearDataForOrigin", json!({"origin": origin, "storageTypes": kinds})).await?;
        }
        self.on_cookies::<IgnoredAny>("Storage.clearCookies", json!({})).await.map(drop)
    }

    pub async fn read_storage(&self) -> Result<Secret> {
        let jar: Value = self.on_cookies("Storage.getCookies", json!({})).await?;
        // A blank, sandboxed or crashed page has no storage to read, and the cookies count all the same.
        let stored = self.evaluate::<Value>("__throng.stored()").await.ok();
        Ok(Secret(json!({"cookies": jar["cookies"], "origins": Vec::from_iter(stored)}).to_string()))
    }

    pub async fn write_storage(&self, storage: &Secret) -> Result<()> {
        let state: Value = serde_json::from_str(&storage.0)
            .map_err(|_| DriverError::Refused("a storage state", "it is not JSON".to_owned()))?;
        let cookie = |saved: &Value| -> Value {
            let is_given =
                |(_, value): &(&str, &Value)| !value.is_null() && value.as_f64().is_none_or(|expires| expires > 0.0);
            COOKIE_FIELDS
                .map(|name| (name, &saved[name]))
                .into_iter()
                .filter(is_given)
                .map(|(name, value)| (name, value.clone()))
                .collect()
        };
        let cookies: Vec<Value> = state["cookies"].as_array().into_iter().flatten().map(cookie).collect();
        self.on_cookies::<IgnoredAny>("Storage.setCookies", json!({"cookies": cookies})).await?;

        for saved in state["origins"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|saved| STORES.iter().any(|store| saved[store][0].is_object()))
        {
            let Some(origin) = saved["origin"].as_str().filter(|origin| self.browser.scope.is_open(origin)) else {
                continue;
            };
            // Local storage can be written only from its origin, and must be there before the app's scripts run.
            let source = format!(
                "if (origin === {}) for (const store of {}) for (const {{ name, value }} of ({saved})[store] ?? []) window[store].setItem(name, value)",
                json!(origin),
                json!(STORES),
            );
            let added: Value = self.ask("Page.addScriptToEvaluateOnNewDocument", json!({"source": source})).await?;
            self.open(origin).await?;
            self.loaded().await?;
            self.tell("Page.removeScriptToEvaluateOnNewDocument", added).await?;
        }
        Ok(())
    }

    async fn on_cookies<T: serde::de::DeserializeOwned>(&self, method: &'static str, mut params: Value) -> Result<T> {
        params["browserContextId"] = json!(self.id);
        self.browser.connection.call(BROWSER, method, params).await
    }
}
