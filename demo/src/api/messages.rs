//! The contact form and the newsletter. Both are checked and acknowledged; nothing is kept or sent.

use std::time::Duration;

use axum::extract::State;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::json;

use crate::error::{ApiError, ApiResult};
use crate::fields::Fields;
use crate::shop::Shop;

/// Long enough that the second press of a double submit always finds the first still pending.
const MAILING_LIST_DELAY: Duration = Duration::from_millis(600);

pub fn routes() -> Router<Shop> {
    Router::new().route("/messages", post(contact)).route("/newsletter", post(subscribe))
}

async fn contact(State(shop): State<Shop>, fields: Json<Fields>) -> ApiResult {
    let subject = fields.required("subject", 120)?;
    let message = fields.required("message", 2000)?;
    if shop.planted("quoted-message") && [&subject, &message].iter().any(|text| text.contains(['\'', '"'])) {
        return Err(ApiError::Internal("unterminated quoted string"));
    }
    Ok(Json(json!({ "subject": subject })))
}

async fn subscribe(fields: Json<Fields>) -> ApiResult {
    tokio::time::sleep(MAILING_LIST_DELAY).await;
    Ok(Json(json!({ "email": fields.email("email")? })))
}
