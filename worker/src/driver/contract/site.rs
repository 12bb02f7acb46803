//! The pages that a browser is checked on, served on two ports: the target's origin, and another.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use axum::response::{Html, IntoResponse, Redirect, Response};
use parking_lot::Mutex;
use throng_shared::campaign::Campaign;
use throng_shared::config::Secret;
use tokio::net::TcpListener;

pub const HEADER: &str = "x-contract";
const MAX_REQUESTS: usize = 10_000;

/// It is served for as long as Throng runs.
pub struct Site {
    pub origin: String,
    other: String,
    requests: Mutex<Vec<String>>,
}

impl Site {
    pub async fn serve(address: IpAddr) -> std::io::Result<Arc<Self>> {
        let (own, other) = (TcpListener::bind((address, 0)).await?, TcpListener::bind((address, 0)).await?);
        let origin = |listener: &TcpListener| listener.local_addr().map(|address| format!("http://{address}"));
        let site = Arc::new(Self { origin: origin(&own)?, other: origin(&other)?, requests: Mutex::default() });
        for (name, listener) in [("own", own), ("other", other)] {
            let site = Arc::clone(&site);
            let answer = async move |request: Request| site.answer(name, request).await;
            tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        }
        Ok(site)
    }

    /// Keeps of a campaign's settings only what says how to get a browser.
    pub fn configure(campaign: &mut Campaign) {
        let capabilities = campaign.config.capabilities.take();
        campaign.config = throng_shared::config::Config { capabilities, ..Default::default() };
        if !campaign.plan.setting.allows_unguarded_grid {
            campaign.config.headers.insert(HEADER.to_owned(), Secret("for the target".to_owned()));
        }
    }

    pub(super) fn requests(&self) -> Vec<String> {
        self.requests.lock().clone()
    }

    async fn answer(&self, name: &str, request: Request) -> Response {
        let headers =
            request.headers().iter().map(|(name, value)| format!("\n{name}: {}", value.to_str().unwrap_or_default()));
        let line = format!("{name} {} {}{}", request.method(), request.uri(), headers.collect::<String>());
        if self.requests.lock().len() < MAX_REQUESTS {
            self.requests.lock().push(line);
        }
        let script =
            |text: &str| ([(CONTENT_TYPE, "text/javascript")], text.replace("OTHER", &self.other)).into_response();
        let page = |text: &str| Html(text.replace("OTHER", &self.other)).into_response();
        let (path, is_known) = (request.uri().path().to_owned(), request.headers().contains_key(AUTHORIZATION));
        let mut response = match path.as_str() {
            "/" => page(include_str!("pages/first.html")),
            "/second" => page(include_str!("pages/second.html")),
            "/leaks" => page(include_str!("pages/leaks.html")),
            "/page.js" => script(include_str!("pages/page.js")),
            "/leaks.js" => script(include_str!("pages/leaks.js")),
            "/worker.js" => script(include_str!("pages/worker.js")),
            "/fail" => (StatusCode::INTERNAL_SERVER_ERROR, "The disk is full").into_response(),
            "/slow" => {
                tokio::time::sleep(Duration::from_millis(300)).await;
                "At last".into_response()
            }
            "/away" => Redirect::to(&format!("{}/page", self.other)).into_response(),
            "/away/read" => Redirect::to(&format!("{}/read/redirected", self.other)).into_response(),
            "/private" | "/read/private" if !is_known => {
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Basic realm=\"contract\"")], "Who?").into_response()
            }
            _ => Html("Welcome").into_response(),
        };
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        response
    }
}
