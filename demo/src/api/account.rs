//! Signing in and out, and the customer's own settings.

use axum::extract::State;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde_json::json;

use super::{Caller, cart};
use crate::error::{ApiError, ApiResult};
use crate::fields::Fields;
use crate::session::{Account, Session};
use crate::shop::{Data, Shop, push_newest};

const MAX_LISTS: usize = 30;
const MIN_PASSWORD_CHARS: usize = 8;
const TOPICS: [&str; 3] = ["order_updates", "back_in_stock", "weekly_digest"];

pub fn routes() -> Router<Shop> {
    Router::new()
        .route("/session", get(summary).post(sign_in).delete(sign_out))
        .route("/account", get(show).put(save_profile).delete(delete))
        .route("/account/lists", post(add_list))
        .route("/account/notifications", put(save_notifications))
        .route("/account/password", put(change_password))
        .route("/account/rewards", get(rewards))
}

/// Edits the session, signed in or not, and returns what the header shows.
fn change_session(shop: &Shop, caller: Caller, edit: impl FnOnce(&mut Session)) -> ApiResult {
    let Data { catalogue, sessions } = &mut *shop.data();
    let session = sessions.open(*caller);
    edit(session);
    let items: u32 = cart::price(&session.cart, catalogue).lines.iter().map(|line| line.quantity).sum();
    Ok(Json(json!({ "name": session.signed_in.then_some(&session.account.name), "items": items })))
}

fn change(shop: &Shop, caller: Caller, edit: impl FnOnce(&mut Account)) -> ApiResult {
    shop.signed_in(*caller, |session, _| {
        edit(&mut session.account);
        Ok(Json(json!(session.account)))
    })
}

async fn summary(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    change_session(&shop, caller, |_| ())
}

async fn sign_in(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    change_session(&shop, caller, |session| session.signed_in = true)
}

async fn sign_out(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    change_session(&shop, caller, |session| session.signed_in = false)
}

async fn delete(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    change_session(&shop, caller, |session| *session = Session { signed_in: false, ..Session::demo_customer() })
}

async fn show(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    change(&shop, caller, |_| ())
}

async fn save_profile(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let name = fields.required("name", 80)?;
    let phone = fields.matching("phone", "Enter a phone number, such as 202-555-0142.", |phone| {
        phone.len() <= 24 && phone.chars().all(|c| c.is_ascii_digit() || " +-().".contains(c))
    })?;
    change(&shop, caller, |account| {
        account.name = name;
        if !shop.planted("lost-phone") {
            account.phone = phone;
        }
    })
}

async fn add_list(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let name = fields.required("name", 80)?;
    change(&shop, caller, |account| push_newest(&mut account.lists, name, MAX_LISTS))
}

async fn save_notifications(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let topics = TOPICS.into_iter().filter(|topic| !fields.raw(topic).is_empty()).collect();
    change(&shop, caller, |account| account.notifications = topics)
}

/// Checks the form but stores nothing: the demo customer signs in without a password.
async fn change_password(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    fields.required("current", 200)?;
    let password = fields.required("password", 200)?;
    if password.chars().count() < MIN_PASSWORD_CHARS {
        return Err(ApiError::invalid("password", format!("Use at least {MIN_PASSWORD_CHARS} characters.")));
    }
    fields.matching("confirmation", "The passwords do not match.", |again| again == password)?;
    change(&shop, caller, |_| ())
}

async fn rewards(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    shop.signed_in(*caller, |session, _| {
        Ok(Json(json!({ "points": session.orders.iter().map(|order| order.total / 100).sum::<u64>() })))
    })
}
