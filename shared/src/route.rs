//! The shapes of URLs: what is left when ids, slugs and typed text are taken out.

use crate::{marker, pattern};

/// `url` without its scheme and host. A URL that has none is returned as it is.
pub fn local_part(url: &str) -> &str {
    match url.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#'])) {
        Some((_, rest)) => rest.find('/').map_or("/", |start| &rest[start..]),
        None => url,
    }
}

/// The scheme, host and port of an absolute URL as a browser writes it.
pub fn origin(url: &str) -> &str {
    url.strip_suffix(local_part(url)).unwrap_or(url)
}

/// The path, followed by the fragment where the app routes by it (`#/cart`, `#!cart`), and the query.
fn split(url: &str) -> (Vec<&str>, &str) {
    let (address, fragment) = local_part(url).split_once('#').unwrap_or((local_part(url), ""));
    let (path, mut query) = address.split_once('?').unwrap_or((address, ""));
    let mut segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    if let Some(routed) = fragment.strip_prefix(['/', '!']) {
        let (path, routed_query) = routed.split_once('?').unwrap_or((routed, query));
        segments.extend(path.split('/').filter(|segment| !segment.is_empty()));
        query = routed_query;
    }
    (segments, query)
}

/// Whether a segment names a record that a fresh copy of the app may not have.
fn is_id(segment: &str) -> bool {
    marker::is_in(segment)
        || segment.contains('%')
        || pattern!(r"^[-+]?[0-9][0-9._-]*(\.[a-z]+)?$|[0-9]{3}|[-_][0-9]+$|^[0-9a-f-]{12,}$").is_match(segment)
}

/// The path with each id replaced: `/orders/:id/items`.
pub fn template(url: &str) -> String {
    join(split(url).0.into_iter().map(|segment| if is_id(segment) { ":id" } else { segment }))
}

/// The template with titles and slugs replaced too: `/wiki/:id` for every page of a wiki.
pub fn family(url: &str) -> String {
    let segments = split(url).0;
    let is_slug = |index: usize| {
        let (parent, segment) = (segments[index - 1], segments[index]);
        segment.starts_with(|first: char| first.is_ascii_uppercase())
            || pattern!(r"^[a-z]{2,}[0-9]+$").is_match(segment)
            || segment.contains('-') && (parent.ends_with('s') || segment.matches('-').count() > 1)
    };
    let mut shaped: Vec<&str> = (0..segments.len())
        .map(|index| if is_id(segments[index]) || index > 0 && is_slug(index) { ":id" } else { segments[index] })
        .collect();
    shaped.dedup_by(|next, previous| next == previous && *next == ":id");
    join(shaped.into_iter())
}

/// The first segment and the depth: `/admin/*/*` for every list of an admin site.
pub fn section(url: &str) -> String {
    let segments = split(url).0.into_iter().enumerate();
    join(segments.map(|(index, segment)| if index > 0 || is_id(segment) { "*" } else { segment }))
}

/// The query's names, with the values that are plain words and so probably choose a view: `action=edit&page`.
pub fn query_shape(url: &str) -> String {
    let mut pairs: Vec<&str> = (split(url).1.split('&'))
        .map(|pair| match pair.split_once('=') {
            Some((name, value)) if marker::is_in(value) || !pattern!(r"^[A-Za-z_]{1,16}$").is_match(value) => name,
            _ => pair,
        })
        .collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.join("&")
}

/// Whether the URL can be expected to lead to the same place on a fresh copy of the app.
pub fn is_stable(url: &str) -> bool {
    let (segments, query) = split(url);
    !marker::is_in(url) && !segments.into_iter().any(is_id) && !pattern!(r"(?i)(^|[&_])id=|redacted").is_match(query)
}

fn join<'a>(segments: impl Iterator<Item = &'a str>) -> String {
    let path: String = segments.flat_map(|segment| ["/", segment]).collect();
    if path.is_empty() { "/".to_owned() } else { path }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_leave_a_template_and_versions_stay() {
        assert_eq!(template("http://h:1/api/v2/orders/17/items?x=1#top"), "/api/v2/orders/:id/items");
        assert_eq!(template("http://h/#/users/9f1c2d3e-aaaa-bbbb"), "/users/:id");
        assert_eq!(template("/tags/zqbcdfg"), "/tags/:id");
    }

    #[test]
    fn slugs_leave_a_family_and_verbs_stay() {
        assert_eq!(family("/wiki/StartPage/Child"), "/wiki/:id");
        assert_eq!(family("/products/red-shoes/reviews"), "/products/:id/reviews");
        assert_eq!(family("/api/apply-coupon"), "/api/apply-coupon");
    }

    #[test]
    fn a_query_keeps_only_values_that_choose_a_view() {
        assert_eq!(query_shape("/p?page=3&action=edit&q=zqbcdfg"), "action=edit&page&q");
    }

    #[test]
    fn a_url_inside_a_query_is_not_the_origin() {
        assert_eq!(local_part("/go?to=http://other/x"), "/go?to=http://other/x");
        assert_eq!(origin("https://h:8/a?b=c"), "https://h:8");
    }
}
