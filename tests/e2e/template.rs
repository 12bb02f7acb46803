//! Test pages with blanks to fill in.

/// The file `pages/PATH.html` as a reply, with each `{{name}}` replaced.
macro_rules! page {
    ($path:literal $(, $name:ident = $value:expr)* $(,)?) => {{
        let html = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/pages/", $path, ".html")).to_owned();
        $(let html = html.replace(concat!("{{", stringify!($name), "}}"), &$value.to_string());)*
        axum::response::Html(html)
    }};
}

pub(crate) use page;
