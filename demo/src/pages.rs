//! HTML documents: the shell of the single-page app, and the help pages that the server renders into it.

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::Html;

use crate::shop::Shop;

const SHELL: &str = include_str!("../web/pages/shell.html");
const SHAPES: &str = include_str!("../web/img/shapes.svg");
const MAX_ID_DIGITS: usize = 9;

/// The paths that `web/js/routes.js` renders.
const APP_ROUTES: &[&str] = &[
    "/",
    "/about",
    "/account",
    "/account/lists",
    "/account/notifications",
    "/account/rewards",
    "/account/security",
    "/admin",
    "/cart",
    "/catalogue",
    "/checkout",
    "/checkout/address",
    "/checkout/delivery",
    "/checkout/payment",
    "/checkout/review",
    "/contact",
    "/gift-note",
    "/orders",
    "/orders/{id}",
    "/orders/{id}/receipt",
    "/products/{id}",
    "/search",
];

pub async fn page(State(shop): State<Shop>, uri: Uri) -> (StatusCode, Html<String>) {
    match uri.path() {
        "/help" => render(StatusCode::OK, include_str!("../web/pages/help.html")),
        "/help/gift-notes" => render(StatusCode::OK, include_str!("../web/pages/gift-notes.html")),
        "/help/warranty" => render(StatusCode::OK, include_str!("../web/pages/warranty.html")),
        "/help/returns" => {
            let warranty = if shop.planted("warranty-link") { "/help/warranty-terms" } else { "/help/warranty" };
            render(StatusCode::OK, &include_str!("../web/pages/returns.html").replace("{warranty}", warranty))
        }
        path if APP_ROUTES.contains(&template(path).as_str()) => {
            render(StatusCode::OK, include_str!("../web/pages/loading.html"))
        }
        _ => render(StatusCode::NOT_FOUND, include_str!("../web/pages/not-found.html")),
    }
}

fn template(path: &str) -> String {
    let is_id = |part: &str| (1..=MAX_ID_DIGITS).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_digit());
    path.split('/').map(|part| if is_id(part) { "{id}" } else { part }).collect::<Vec<_>>().join("/")
}

fn render(status: StatusCode, content: &str) -> (StatusCode, Html<String>) {
    (status, Html(SHELL.replace("<!-- shapes -->", SHAPES).replace("<!-- content -->", content)))
}
