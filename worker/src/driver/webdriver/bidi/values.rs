//! BiDi's forms of a script's values, of bytes and of cookies.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::driver::web::Cookie;

/// A remote value as JSON.
pub fn plain(mut remote: Value) -> Value {
    match (remote["value"].take(), remote["type"].as_str()) {
        (Value::Array(items), Some("array")) => items.into_iter().map(plain).collect(),
        (Value::Array(pairs), Some("object")) => {
            let defined = pairs.into_iter().filter(|pair| pair[1]["type"] != "undefined");
            defined.map(|mut pair| (pair[0].as_str().unwrap_or_default().to_owned(), plain(pair[1].take()))).collect()
        }
        // NaN, the infinities and -0 come as text.
        (Value::String(_), Some("number")) => json!(0),
        (value, _) => value,
    }
}

pub fn bytes(text: &str) -> Value {
    json!({"type": "string", "value": text})
}

/// None for bytes that are no text.
pub fn text(bytes: &Value) -> Option<String> {
    let value = bytes["value"].as_str()?;
    match bytes["type"] == "base64" {
        true => String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok(),
        false => Some(value.to_owned()),
    }
}

pub fn read_cookie(mut cookie: Value) -> Option<Cookie> {
    cookie["value"] = json!(text(&cookie["value"])?);
    // Firefox says `none` of a cookie that did not say, and takes that back only with `secure`.
    cookie["sameSite"] = match cookie["sameSite"].as_str() {
        Some("strict") => json!("Strict"),
        Some("lax") => json!("Lax"),
        Some("none") if cookie["secure"] == true => json!("None"),
        _ => Value::Null,
    };
    serde_json::from_value(cookie).ok()
}

pub fn write_cookie(cookie: &Cookie) -> Value {
    let mut written = cookie.for_webdriver();
    written["value"] = bytes(&cookie.value);
    if let Some(policy) = &cookie.same_site {
        written["sameSite"] = json!(policy.to_lowercase());
    }
    written
}
