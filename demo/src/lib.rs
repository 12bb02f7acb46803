//! Fernhill, a small shop for a crowd to test, served with or without its planted bugs.
//!
//! Each bug sits behind one `planted("name")` check, here or in `web/js`, and is described in `bugs.json`.

mod api;
mod assets;
mod catalogue;
mod error;
mod fields;
mod pages;
mod session;
mod shop;
mod visitor;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use tokio::net::TcpListener;

const MAX_BODY_BYTES: usize = 64 * 1024;

/// Whether the shop has its planted bugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Every bug in `bugs.json` is present.
    Buggy,
    /// The same shop with none of them.
    Fixed,
}

/// Builds the shop, with data of its own.
pub fn app(variant: Variant) -> Router {
    Router::new()
        .nest("/api", api::routes())
        .fallback(get(pages::page))
        .layer(axum::middleware::from_fn(visitor::identify))
        .route("/static/{*path}", get(assets::asset))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(shop::Shop::new(variant))
}

/// Serves a fresh shop until the future is dropped.
pub async fn serve(listener: TcpListener, variant: Variant) -> std::io::Result<()> {
    axum::serve(listener, app(variant)).await
}
