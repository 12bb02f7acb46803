//! Browsing, search and reviews.

use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;

use super::Caller;
use crate::catalogue::Review;
use crate::error::{ApiError, ApiResult};
use crate::fields::Fields;
use crate::shop::{Shop, push_newest};

const MAX_REVIEWS: usize = 40;
const MAX_REVIEW_CHARS: usize = 2000;
const REVIEW_COLUMN_CHARS: usize = 200;
const STORE_LOOKUP: Duration = Duration::from_secs(1);

pub fn routes() -> Router<Shop> {
    Router::new()
        .route("/products", get(list))
        .route("/products/{id}", get(show))
        .route("/products/{id}/reviews", post(review))
        .route("/products/{id}/stock", get(store_stock))
        .route("/search", get(search))
}

async fn list(State(shop): State<Shop>) -> ApiResult {
    Ok(Json(json!(shop.data().catalogue.products())))
}

async fn show(State(shop): State<Shop>, Path(id): Path<u32>) -> ApiResult {
    let data = shop.data();
    let product = data.catalogue.get(id)?;
    Ok(Json(json!({ "product": product, "reviews": product.reviews })))
}

async fn store_stock(State(shop): State<Shop>, Path(id): Path<u32>) -> ApiResult {
    tokio::time::sleep(STORE_LOOKUP).await;
    Ok(Json(json!({ "stock": shop.data().catalogue.get(id)?.stock })))
}

async fn search(State(shop): State<Shop>, Query(fields): Query<Fields>) -> ApiResult {
    let typed = fields.raw("q");
    let wanted = typed.to_lowercase();
    let data = shop.data();
    let found = data.catalogue.products().iter().filter(|product| {
        !wanted.is_empty()
            && [&product.name, &product.category].iter().any(|text| text.to_lowercase().contains(&wanted))
    });
    let query = if shop.planted("garbled-search") { typed.bytes().map(char::from).collect() } else { typed.to_owned() };
    Ok(Json(json!({ "query": query, "products": found.collect::<Vec<_>>() })))
}

async fn review(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>, fields: Json<Fields>) -> ApiResult {
    let rating = fields.whole("rating", 1..=5)?;
    let text = fields.required("text", MAX_REVIEW_CHARS)?;
    if shop.planted("long-review") && text.chars().count() > REVIEW_COLUMN_CHARS {
        return Err(ApiError::Internal("value too long for column reviews.text"));
    }
    shop.signed_in(*caller, |session, catalogue| {
        let reviews = &mut catalogue.get_mut(id)?.reviews;
        push_newest(reviews, Review { author: session.account.name.clone(), rating, text }, MAX_REVIEWS);
        Ok(Json(json!(reviews)))
    })
}
