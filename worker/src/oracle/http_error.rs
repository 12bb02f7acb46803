//! Replies in which the app's server says that it failed.

use serde_json::Value;
use throng_shared::finding::{Exchange, Finding, Kind};
use throng_shared::input::InputClass;
use throng_shared::screen::Role;
use throng_shared::signature::{Signature, normalise};
use throng_shared::text::clip;
use throng_shared::{pattern, route};

use super::{Moment, Turn, class_of, widget_name};
use crate::driver::{Purpose, Reply};

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let is_failure = |reply: &&Reply| {
        let Exchange { method, url, status, .. } = &reply.exchange;
        let is_probe = matches!(method.as_str(), "OPTIONS" | "HEAD") || url.contains("/favicon");
        *status >= 500 && !is_probe && reply.retry_after.is_none() && turn.scope.is_first_party(url)
    };
    turn.replies().filter(is_failure).map(|reply| finding(turn, reply)).collect()
}

fn finding(turn: &Turn<'_>, reply: &Reply) -> Finding {
    let Exchange { method, url, status, body } = &reply.exchange;
    let (route, said) = (route::family(url), complaint(body));
    let start = Signature::new(Kind::HttpError).part("method", method).part("status", status.to_string());
    // A page that serves several kinds of record, and names one cause for them, is one piece of code.
    let is_shared =
        !said.is_empty() && reply.purpose == Purpose::Page && pattern!(r"^/[^/]+/[^/:]+/:id").is_match(&route);
    let place = if is_shared { route::section(url) } else { route.clone() };
    let broad = start.clone().part("route", place).part("cause", normalise(&said, &turn.typed()));
    let what = format!("{status} from {method} {route}");
    let message = format!(
        "{method} {} answered {status}{}{said}",
        clip(route::local_part(url), 200),
        if said.is_empty() { "" } else { ": " }
    );
    let mut finding =
        turn.finding(broad.clone(), &what, message, "The server succeeds, or refuses with a 4xx and a message.");
    finding.evidence.request = Some(Exchange {
        url: clip(turn.scope.portable(url), 2000),
        body: clip(&readable(body), 600),
        ..reply.exchange.clone()
    });

    // Writes that overlap are seen within one browser only, so an error that speaks of contention is always suspect.
    let is_jam =
        pattern!(r"(?i)(?-u:\b)(dead)?lock|busy|concurr|could not serializ|time.?out|too many|(changed|modified) (external|by |since|in the mean)").is_match(&said);
    let is_own_repeat = turn.awkward_input().is_some_and(|input| class_of(&input.step) == InputClass::Duplicate);
    let may_be_a_race = said.is_empty() || !is_own_repeat && pattern!(r"(?i)unique|integrity|conflict").is_match(&said);
    finding.crowded = is_jam || may_be_a_race && (reply.overlapped || matches!(status, 502..=504));

    // Where the server does not say what went wrong, the field with the awkward value tells causes apart.
    if let Some(input) = trigger(turn, reply).filter(|_| said.is_empty()) {
        let form = input
            .step
            .target
            .as_ref()
            .and_then(|target| target.locate(&input.before.screen))
            .and_then(|widget| widget.form);
        let fields =
            input.before.screen.widgets.iter().filter(|widget| widget.form == form && widget.role == Role::Field);
        // One search box that fails alike on sibling pages is one piece of code.
        let is_search = fields.count() == 1 && method == "GET";
        finding.signature = start
            .part("route", if is_search { route::section(url) } else { route })
            .part("field", widget_name(&input.step));
        finding.broad = Some(broad);
    }
    finding
}

fn trigger<'a>(turn: &'a Turn<'_>, reply: &Reply) -> Option<&'a Moment> {
    let query = reply.exchange.url.split_once('?').map_or("", |(_, query)| query);
    let sent: Vec<_> =
        [query, &reply.sent].into_iter().flat_map(|pairs| url::form_urlencoded::parse(pairs.as_bytes())).collect();
    let was_sent = |moment: &&Moment| {
        let is_value = |text: &str| !text.is_empty() && sent.iter().any(|(_, value)| value == text);
        class_of(&moment.step) != InputClass::Plain && moment.step.typed().is_some_and(is_value)
    };
    turn.moments().rev().find(was_sent).or_else(|| turn.awkward_input())
}

fn readable(body: &str) -> String {
    let bare = pattern!(r"(?is)<(script|style|head)[ >].*?</(script|style|head)>|<[^>]*>").replace_all(body, " ");
    let text = [
        ("&#34;", "\""),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("&#x27;", "'"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
    ]
    .into_iter()
    .fold(bare.into_owned(), |text, (entity, letter)| text.replace(entity, letter));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a failed reply says about its cause, if it says more than that it failed.
fn complaint(body: &str) -> String {
    let from_json = |json: Value| {
        let places = ["/message", "/error/message", "/detail", "/error", "/errors/0/message", "/title"];
        places.into_iter().find_map(|place| json.pointer(place)?.as_str().map(str::to_owned)).unwrap_or_default()
    };
    let from_page = || {
        let named =
            pattern!(r"(?-u:\b)(?:[A-Z][a-z]+|[A-Z]{2,})+(?:Error|Exception)(?-u:\b)(?::[^\n<]{0,200})?").find(body);
        let shown = pattern!(r#"(?is)<p[^>]* class="[^"]*(?:error|message)[^"]*"[^>]*>(.*?)</p>"#)
            .captures(body)
            .and_then(|parts| parts.get(1));
        named.or(shown).map_or(if body.len() < 300 { body } else { "" }, |found| found.as_str()).to_owned()
    };
    let said = readable(&serde_json::from_str(body).map_or_else(|_| from_page(), from_json));
    let rest = pattern!(r"(?i)internal|server|errors?|an? |unexpected|occurred|something went wrong|please|try again|later|bad gateway|service unavailable|[^\p{L}]").replace_all(&said, "");
    if rest.is_empty() { String::new() } else { clip(&said, 200) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_is_taken_only_from_a_body_that_names_one() {
        assert_eq!(complaint("<h1>Server Error (500)</h1>"), "");
        assert_eq!(complaint(r#"{"error":"Internal Server Error","id":"a1"}"#), "");
        assert_eq!(complaint(r#"{"error":"no such column"}"#), "no such column");
        let page = format!("{}<pre>ValueError: bad &#39;x&#39;</pre>", "<p>menu</p>".repeat(99));
        assert_eq!(complaint(&page), "ValueError: bad 'x'");
    }
}
