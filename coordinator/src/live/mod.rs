//! The live page: a read-only view of the campaigns in a store.
//!
//! The page itself holds no data. Its script fetches that with the token in a header, which no other site can add and
//! no browser adds by itself, so another site cannot read it and neither can the app under test.

mod board;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;
use throng_proto::access::Token;
use throng_shared::finding::ImageId;
use tokio::net::TcpListener;
use tonic::metadata::MetadataMap;
use tonic::service::Routes;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server};

use self::board::Board;
use crate::store::Store;
use crate::{Artifacts, ServeError, server};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src blob: data:; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const STYLE: &str = concat!(include_str!("../report/writers/html/page.css"), include_str!("live.css"));

/// A live page that has its port.
pub struct LivePage {
    listener: TcpListener,
    server: Server,
    router: Router,
    link: String,
}

struct Sources {
    board: Board,
    artifacts: Artifacts,
}

impl LivePage {
    /// Without a token it makes one for itself, which is then part of its link.
    pub async fn bind(
        address: SocketAddr,
        token: Token,
        tls: Option<Identity>,
        store: Arc<dyn Store>,
        artifacts: Artifacts,
    ) -> Result<Self, ServeError> {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let server = server::guarded(address, &token, tls)?.accept_http1(true);
        let (listener, address) = server::listen(address).await?;
        let own = (!token.is_set()).then(|| format!("{:032x}", rand::random::<u128>()));
        let token = own.as_deref().and_then(|own| Token::new(own).ok()).unwrap_or(token);
        let link = format!("{scheme}://{address}/{}", own.map(|own| format!("#token={own}")).unwrap_or_default());

        let file =
            |kind: &'static str, text: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], text) });
        let router = Router::new()
            .route("/board", get(show_board))
            .route("/screenshots/{campaign}/{image}", get(show_image))
            .route_layer(from_fn_with_state(token, admit))
            .route("/", file("text/html; charset=utf-8", include_str!("live.html")))
            .route("/live.js", file("text/javascript; charset=utf-8", include_str!("live.js")))
            .route("/live.css", file("text/css; charset=utf-8", STYLE))
            .layer(map_response(confine))
            .with_state(Arc::new(Sources { board: Board::new(store), artifacts }));
        Ok(Self { listener, server, router, link })
    }

    pub fn link(&self) -> &str {
        &self.link
    }

    /// Serves until the future is dropped.
    pub async fn serve(mut self) -> Result<(), ServeError> {
        let incoming = TcpIncoming::from(self.listener);
        Ok(self.server.add_routes(Routes::from(self.router)).serve_with_incoming(incoming).await?)
    }
}

async fn admit(State(token): State<Token>, request: Request, next: Next) -> Response {
    let metadata = MetadataMap::from_headers(request.headers().clone());
    match token.admit(tonic::Request::from_parts(metadata, Default::default(), ())) {
        Ok(_) => next.run(request).await,
        Err(_) => StatusCode::UNAUTHORIZED.into_response(),
    }
}

async fn confine(mut response: Response) -> Response {
    let headers = [
        ("content-security-policy", POLICY),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
    response
}

#[derive(Deserialize)]
struct Choice {
    campaign: Option<String>,
}

async fn show_board(State(sources): State<Arc<Sources>>, Query(choice): Query<Choice>) -> Response {
    match sources.board.render(choice.campaign.filter(|id| !id.is_empty())).await {
        Ok(html) => Html(html).into_response(),
        Err(status) => (StatusCode::SERVICE_UNAVAILABLE, status.message().to_owned()).into_response(),
    }
}

async fn show_image(State(sources): State<Arc<Sources>>, Path((campaign, id)): Path<(String, ImageId)>) -> Response {
    match sources.artifacts.image(&campaign, &id).await {
        Ok(jpeg) => ([(header::CONTENT_TYPE, "image/jpeg")], jpeg).into_response(),
        Err(_) => StatusCode::NOT_FOUND.into_response(),
    }
}
