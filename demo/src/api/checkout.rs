//! The steps of checkout, each saved as it is completed.

use axum::extract::State;
use axum::routing::{get, put};
use axum::{Json, Router};
use serde_json::json;

use super::{Caller, cart};
use crate::error::ApiResult;
use crate::fields::Fields;
use crate::session::{Address, Card, Checkout, Delivery};
use crate::shop::Shop;

pub fn routes() -> Router<Shop> {
    Router::new()
        .route("/checkout", get(show))
        .route("/checkout/address", put(address))
        .route("/checkout/delivery", put(delivery))
        .route("/checkout/payment", put(payment))
}

/// The delivery charge in cents.
pub fn charge(checkout: &Checkout) -> u64 {
    if checkout.delivery.as_ref().is_some_and(|delivery| delivery.method == "express") { 900 } else { 0 }
}

fn change(shop: &Shop, caller: Caller, edit: impl FnOnce(&mut Checkout)) -> ApiResult {
    shop.signed_in(*caller, |session, catalogue| {
        edit(&mut session.checkout);
        let cart = cart::price(&session.cart, catalogue);
        Ok(Json(json!({ "cart": cart, "saved": session.checkout, "charge": charge(&session.checkout) })))
    })
}

async fn show(State(shop): State<Shop>, caller: Caller) -> ApiResult {
    change(&shop, caller, |_| ())
}

async fn address(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let address = Address {
        name: fields.required("name", 80)?,
        email: fields.email("email")?,
        street: fields.required("street", 120)?,
        city: fields.required("city", 80)?,
        postcode: fields.matching("postcode", "Enter a postcode of 3 to 10 letters or digits.", |code| {
            (3..=10).contains(&code.len()) && code.chars().all(|c| c.is_ascii_alphanumeric() || " -".contains(c))
        })?,
    };
    change(&shop, caller, |checkout| checkout.address = Some(address))
}

async fn delivery(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let method = fields.choice("method", &["standard", "express", "pickup"])?;
    let date = fields.optional("date", "YYYY-MM-DD".len())?;
    change(&shop, caller, |checkout| checkout.delivery = Some(Delivery { method, date }))
}

async fn payment(State(shop): State<Shop>, caller: Caller, fields: Json<Fields>) -> ApiResult {
    let compact = |number: &str| number.replace([' ', '-'], "");
    let number =
        compact(&fields.matching("number", "Enter a card number of 13 to 19 digits.", |number| {
            digits(&compact(number), 13, 19)
        })?);
    fields.matching("expiry", "Enter the expiry date as MM/YY.", |expiry| {
        expiry.split_once('/').is_some_and(|(month, year)| {
            month.trim().parse().is_ok_and(|month: u8| (1..=12).contains(&month)) && digits(year.trim(), 2, 4)
        })
    })?;
    fields.matching("cvc", "Enter a security code of 3 or 4 digits.", |code| digits(code, 3, 4))?;
    change(&shop, caller, |checkout| checkout.card = Some(Card { last4: number[number.len() - 4..].to_owned() }))
}

fn digits(text: &str, min: usize, max: usize) -> bool {
    (min..=max).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}
