//! The JSON API. Each module owns the routes of one part of the shop.

mod account;
mod admin;
mod cart;
mod checkout;
mod messages;
mod orders;
mod products;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;

use crate::error::ApiError;
use crate::shop::{Data, Shop};
use crate::visitor::Visitor;

/// The visitor who sent the request.
type Caller = axum::Extension<Visitor>;

pub fn routes() -> Router<Shop> {
    Router::new()
        .merge(account::routes())
        .merge(admin::routes())
        .merge(cart::routes())
        .merge(checkout::routes())
        .merge(messages::routes())
        .merge(orders::routes())
        .merge(products::routes())
        .route("/reset", post(reset))
        .fallback(async || ApiError::NotFound("There is no such resource."))
}

async fn reset(State(shop): State<Shop>) -> StatusCode {
    *shop.data() = Data::seeded();
    StatusCode::NO_CONTENT
}
