//! The cookie that tells visitors apart.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;

const COOKIE: &str = "fernhill_session";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Visitor(u64);

/// Attaches a [`Visitor`] to the request, and hands a cookie to anyone who came without one.
pub async fn identify(mut request: Request, next: Next) -> Response {
    let known = from_cookie(request.headers());
    let visitor = known.unwrap_or_else(|| Visitor(rand::random()));
    request.extensions_mut().insert(visitor);

    let mut response = next.run(request).await;
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if known.is_none() {
        let cookie = format!("{COOKIE}={:016x}; Path=/; HttpOnly; SameSite=Lax", visitor.0);
        response.headers_mut().insert(header::SET_COOKIE, cookie.parse().expect("the cookie is ASCII"));
    }
    response
}

fn from_cookie(headers: &HeaderMap) -> Option<Visitor> {
    let cookies = headers.get(header::COOKIE)?.to_str().ok()?;
    let value = cookies.split(';').find_map(|pair| pair.trim().strip_prefix(COOKIE)?.strip_prefix('='))?;
    u64::from_str_radix(value, 16).ok().map(Visitor)
}
