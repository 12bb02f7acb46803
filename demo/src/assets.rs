//! Scripts, styles and pictures, embedded in the binary.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::Variant;
use crate::shop::Shop;

const SWITCH: &str = "js/planted.js";

macro_rules! embed {
    ($($path:literal,)*) => { &[$(($path, include_str!(concat!("../web/", $path))),)*] };
}

const FILES: &[(&str, &str)] = embed![
    "css/base.css",
    "css/controls.css",
    "css/shop.css",
    "img/kiln.svg",
    "img/workshop.svg",
    "js/analytics.js",
    "js/api.js",
    "js/dialog.js",
    "js/dom.js",
    "js/forms.js",
    "js/header.js",
    "js/main.js",
    "js/notice.js",
    "js/parts.js",
    "js/planted.js",
    "js/router.js",
    "js/routes.js",
    "js/suggestions.js",
    "js/views/about.js",
    "js/views/account.js",
    "js/views/admin.js",
    "js/views/cart.js",
    "js/views/catalogue.js",
    "js/views/checkout.js",
    "js/views/contact.js",
    "js/views/gift-note.js",
    "js/views/home.js",
    "js/views/orders.js",
    "js/views/product.js",
    "js/views/search.js",
];

pub async fn asset(State(shop): State<Shop>, Path(path): Path<String>) -> Response {
    let Some(&(_, text)) = FILES.iter().find(|(name, _)| *name == path) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let content_type = match path.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    // Both variants may take turns on one port, so the one file that differs is never reused from a cache.
    let cache = if path == SWITCH { "no-cache" } else { "public, max-age=3600" };
    let headers = [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, cache)];
    if path == SWITCH && shop.variant == Variant::Buggy {
        return (headers, text.replace("BUGGY = false", "BUGGY = true")).into_response();
    }
    (headers, text).into_response()
}
