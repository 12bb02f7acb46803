//! The cart, its coupon and its totals.

use axum::extract::{Path, State};
use axum::routing::{get, put};
use axum::{Json, Router};
use serde::Serialize;

use super::Caller;
use crate::catalogue::Catalogue;
use crate::error::{ApiError, ApiResult};
use crate::fields::Fields;
use crate::session::{Cart, Line};
use crate::shop::Shop;

const MAX_LINES: usize = 30;
const MAX_QUANTITY: u32 = 99;
const COUPON: &str = "WELCOME10";
const COUPON_PERCENT: u64 = 10;

/// A cart at today's prices, in cents.
#[derive(Serialize)]
pub struct Priced {
    pub lines: Vec<Line>,
    pub coupon: Option<String>,
    pub subtotal: u64,
    pub discount: u64,
    pub total: u64,
}

type Reply = ApiResult<Json<Priced>>;

pub fn routes() -> Router<Shop> {
    Router::new()
        .route("/cart", get(show).post(add))
        .route("/cart/{id}", put(set_quantity).delete(remove))
        .route("/coupon", put(apply_coupon).delete(remove_coupon))
}

/// Prices the cart, leaving out products that have since been deleted.
pub fn price(cart: &Cart, catalogue: &Catalogue) -> Priced {
    let line = |&(id, quantity): &(u32, u32)| {
        let product = catalogue.get(id).ok()?;
        Some(Line { id, name: product.name.clone(), shape: product.shape.clone(), cents: product.cents, quantity })
    };
    let lines: Vec<Line> = cart.items.iter().filter_map(line).collect();
    let subtotal = lines.iter().map(|line| u64::from(line.cents) * u64::from(line.quantity)).sum();
    let discount = if cart.coupon.is_some() { subtotal * COUPON_PERCENT / 100 } else { 0 };
    Priced { lines, coupon: cart.coupon.clone(), subtotal, discount, total: subtotal - discount }
}

fn change(shop: &Shop, caller: Caller, edit: impl FnOnce(&mut Cart, &Catalogue) -> ApiResult<()>) -> Reply {
    shop.signed_in(*caller, |session, catalogue| {
        session.cart.items.retain(|&(id, _)| catalogue.get(id).is_ok());
        edit(&mut session.cart, catalogue)?;
        Ok(Json(price(&session.cart, catalogue)))
    })
}

async fn show(State(shop): State<Shop>, caller: Caller) -> Reply {
    change(&shop, caller, |_, _| Ok(()))
}

async fn add(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> Reply {
    if shop.planted("huge-quantity") && fields.number("quantity").is_some_and(|number| number > i16::MAX.into()) {
        return Err(ApiError::Internal("smallint out of range"));
    }
    let id = fields.whole("product", 1..=u32::MAX)?;
    let quantity = fields.whole("quantity", 1..=MAX_QUANTITY)?;
    change(&shop, caller, |cart, catalogue| {
        catalogue.get(id)?;
        match cart.items.iter().position(|item| item.0 == id) {
            Some(index) if cart.items[index].1 + quantity > MAX_QUANTITY => {
                return Err(ApiError::invalid(
                    "quantity",
                    format!("A cart holds at most {MAX_QUANTITY} of a product."),
                ));
            }
            Some(index) => cart.items[index].1 += quantity,
            None if cart.items.len() >= MAX_LINES => return Err(ApiError::Conflict("Your cart is full.")),
            None => cart.items.push((id, quantity)),
        }
        Ok(())
    })
}

async fn set_quantity(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>, fields: Json<Fields>) -> Reply {
    if shop.planted("zero-quantity") && fields.number("quantity").is_some_and(|number| number <= 0.0) {
        return Err(ApiError::Internal("row violates check constraint quantity_positive"));
    }
    let quantity = fields.whole("quantity", 1..=MAX_QUANTITY)?;
    change(&shop, caller, |cart, _| {
        let item = cart.items.iter_mut().find(|item| item.0 == id);
        item.ok_or(ApiError::NotFound("This product is no longer in your cart."))?.1 = quantity;
        Ok(())
    })
}

async fn remove(State(shop): State<Shop>, caller: Caller, Path(id): Path<u32>) -> Reply {
    change(&shop, caller, |cart, _| {
        cart.items.retain(|item| item.0 != id);
        Ok(())
    })
}

async fn apply_coupon(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> Reply {
    fields.matching("code", "That coupon code is not valid.", |code| code.eq_ignore_ascii_case(COUPON))?;
    change(&shop, caller, |cart, _| {
        cart.coupon = Some(COUPON.into());
        Ok(())
    })
}

async fn remove_coupon(State(shop): State<Shop>, caller: Caller) -> Reply {
    change(&shop, caller, |cart, _| {
        cart.coupon = None;
        Ok(())
    })
}
