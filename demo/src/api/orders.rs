//! Placing orders and looking them up.

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use super::{Caller, cart, checkout};
use crate::error::{ApiError, ApiResult};
use crate::session::{Cart, Checkout, Order, Session};
use crate::shop::Shop;

const MAX_ORDERS: usize = 20;

pub fn routes() -> Router<Shop> {
    Router::new()
        .route("/orders", get(list).post(place))
        .route("/orders/{id}", get(show))
        .route("/orders/{id}/tracking", get(track))
}

fn find(session: &Session, id: u32) -> ApiResult<&Order> {
    session.orders.iter().find(|order| order.id == id).ok_or(ApiError::NotFound("We have no order with that number."))
}

async fn list(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    shop.signed_in(*caller, |session, _| Ok(Json(json!(session.orders))))
}

async fn show(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>) -> ApiResult {
    shop.signed_in(*caller, |session, _| Ok(Json(json!(find(session, id)?))))
}

async fn track(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>) -> ApiResult {
    shop.signed_in(*caller, |session, _| {
        let status = match find(session, id)?.delivered {
            true if shop.planted("track-delivered") => return Err(ApiError::Internal("shipment has no next stop")),
            true => "Delivered and signed for.",
            false => "Being packed at the workshop.",
        };
        Ok(Json(json!({ "status": status })))
    })
}

async fn place(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    shop.signed_in(*caller, |session, catalogue| {
        let priced = cart::price(&session.cart, catalogue);
        if priced.lines.is_empty() {
            return Err(ApiError::Conflict("Your cart is empty."));
        }
        let Checkout { address: Some(address), delivery: Some(delivery), card: Some(_) } = &session.checkout else {
            return Err(ApiError::Conflict("Complete every step of checkout first."));
        };
        let destination = match delivery.method.as_str() {
            "pickup" if shop.planted("pickup-order") => return Err(ApiError::Internal("no carrier for this method")),
            "pickup" => "Fernhill workshop, for collection".to_owned(),
            _ => format!("{}, {}", address.street, address.city),
        };
        let id = session.orders.first().map_or(1, |newest| newest.id + 1);
        let total = priced.total + checkout::charge(&session.checkout);
        session.orders.insert(0, Order { id, delivered: false, lines: priced.lines, total, destination });
        if session.orders.len() > MAX_ORDERS {
            // The last order is the seeded, delivered one, which stays.
            session.orders.remove(MAX_ORDERS - 1);
        }
        session.cart = Cart::default();
        session.checkout = Checkout::default();
        Ok(Json(json!({ "id": id })))
    })
}
