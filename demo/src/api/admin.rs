//! Adding, editing and deleting the products that all visitors share.

use axum::extract::{Path, State};
use axum::routing::{post, put};
use axum::{Json, Router};
use serde_json::json;

use super::Caller;
use crate::catalogue::{CATEGORIES, Product};
use crate::error::{ApiError, ApiResult};
use crate::fields::Fields;
use crate::shop::Shop;

pub fn routes() -> Router<Shop> {
    Router::new().route("/admin/products", post(add)).route("/admin/products/{id}", put(edit).delete(delete))
}

fn name_taken() -> ApiError {
    ApiError::invalid("name", "A product with this name already exists.")
}

/// Applies the form to a copy of `product`. Only the stock and tags of a core product can change.
fn apply(fields: &Fields, mut product: Product) -> ApiResult<Product> {
    if !product.core {
        product.name = fields.required("name", 80)?;
        product.category = fields.choice("category", &CATEGORIES)?;
        let price = fields.number("price").filter(|price| (0.01..=9999.0).contains(price));
        let price = price.ok_or_else(|| ApiError::invalid("price", "Enter a price between 0.01 and 9999."))?;
        product.cents = (price * 100.0).round() as u32;
    }
    product.stock = fields.whole("stock", 0..=9999)?;
    let tags = fields.optional("tags", 120)?;
    product.tags = tags.split(", ").filter(|tag| !tag.is_empty()).map(str::to_owned).collect();
    Ok(product)
}

async fn add(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let blank = Product { shape: "vase".into(), summary: "New from the workshop.".into(), ..Product::default() };
    let product = apply(&fields, blank)?;
    shop.signed_in(*caller, |_, catalogue| match catalogue.named(&product.name) {
        Some(_) if shop.planted("duplicate-name") => Err(ApiError::Internal("unique constraint failed: products.name")),
        Some(_) => Err(name_taken()),
        None => Ok(Json(json!(catalogue.add(product)))),
    })
}

async fn edit(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>, fields: Json<Fields>) -> ApiResult {
    shop.signed_in(*caller, |_, catalogue| {
        let edited = apply(&fields, catalogue.get(id)?.clone())?;
        if catalogue.named(&edited.name).is_some_and(|other| other.id != id) {
            return Err(name_taken());
        }
        let stored = catalogue.get_mut(id)?;
        *stored = edited;
        Ok(Json(json!(stored)))
    })
}

async fn delete(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>) -> ApiResult {
    shop.signed_in(*caller, |_, catalogue| catalogue.delete(id).map(|()| Json(json!({ "id": id }))))
}
