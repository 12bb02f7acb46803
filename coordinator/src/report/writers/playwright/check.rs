//! The last statement of a test: that the bug does not show.

use throng_shared::config::InvariantRule;
use throng_shared::finding::{Evidence, Kind};
use throng_shared::report::Bug;
use throng_shared::{pattern, route, signature};

use super::{escape_unseen, string};

pub(super) fn write(bug: &Bug) -> String {
    let Evidence { detail, element, request, .. } = &bug.evidence;
    // A shown stack trace names the host and the line, which differ on another copy of the app.
    let token = string(&pattern!(r"^(at \S+ \()https?://.*|…$").replace(detail, "$1"));
    let element = string(if element.is_empty() { "*" } else { element });
    let (method, url) = request.as_ref().map_or(("", ""), |request| (&request.method, &request.url));
    let call = match bug.kind {
        Kind::Crash | Kind::Hang => "expectToAnswer()".to_owned(),
        Kind::Exception => format!("expectNoException({})", error_pattern(bug)),
        Kind::ConsoleError => format!("expectNoConsoleError({})", error_pattern(bug)),
        Kind::HttpError => format!("expectNoServerError({}, {})", string(method), path_pattern(url)),
        // The page itself said that it was not found, in this heading.
        Kind::BrokenLink if request.is_none() => format!("expectNoText({token})"),
        Kind::BrokenLink => format!("expectNoBrokenLink({})", path_pattern(url)),
        Kind::BrokenImage => format!("expectNoBrokenImage({})", path_pattern(detail)),
        Kind::BadText => format!("expectNoText({token}, {element})"),
        Kind::GarbledInput => format!("expectNoGarbling({token}, {element})"),
        Kind::LostData => format!("expectText({token})"),
        Kind::DuplicateRecord => format!("expectOneRecord({token}, {element})"),
        Kind::UnescapedInput => "expectNoMarkup()".to_owned(),
        Kind::StuckLoading => format!("expectLoadingToEnd({element})"),
        Kind::BlankPage => "expectContent()".to_owned(),
        Kind::DeadControl => "expectReaction()".to_owned(),
        Kind::Layout => format!("expectTextToFit({element}, {token})"),
        Kind::ModelJudged => return unchecked("A model judged this bug.", bug),
        Kind::KeyboardTrap
        | Kind::KeyboardUnreachable
        | Kind::InvisibleFocus
        | Kind::UnlabelledForm
        | Kind::UnlabelledControl => {
            return unchecked("`throng replay` checks this bug.", bug);
        }
        Kind::Invariant => match serde_json::from_str(detail) {
            Ok(InvariantRule::NeverText(text)) => format!("expectNoText({})", string(&text)),
            Ok(InvariantRule::AlwaysText(text)) => format!("expectText({})", string(&text)),
            Ok(InvariantRule::Script(script)) => format!("expectToHold({})", string(&script)),
            Err(_) => return format!("throw new Error({});", string(&format!("Unreadable invariant: {detail}"))),
        },
    };
    format!("await app.{call};")
}

fn unchecked(why: &str, bug: &Bug) -> String {
    format!(
        "test.fixme(true, {});",
        string(&format!("{why} Put a check in place of this line. Expected: {}", bug.expected))
    )
}

/// The first line of the message, with a gap wherever it may differ in another run or as Playwright words it.
fn error_pattern(bug: &Bug) -> String {
    let typed: Vec<&str> = bug.steps.iter().filter_map(|step| step.step.typed()).collect();
    let line = bug.message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let line = pattern!(r"^(Uncaught:? )?(\(in promise\):? )?").replace(line, "");
    // A class of the app's own need not be the error's name.
    let built_in = pattern!(r"^(Type|Range|Reference|Syntax|URI|Eval)Error\b").is_match(&line);
    let is_named = bug.kind == Kind::Exception && !built_in;
    let line = line.split_once(": ").filter(|_| is_named).map_or(&*line, |(_, message)| message);
    let line = pattern!(r"https?://\S+|\{.*").replace_all(line, "…");
    let masked = signature::normalise(&line, &typed);
    let parts: Vec<String> = masked.split('…').map(str::trim).filter(|part| !part.is_empty()).map(literal).collect();
    match parts.is_empty() {
        true => "/^/".to_owned(),
        false => format!("/{}/", parts.join(".*")),
    }
}

/// The URL's path, with any segment in place of an id.
fn path_pattern(url: &str) -> String {
    let template = route::template(url.split(['?', '#']).next().unwrap_or_default());
    let segments = template.split('/').filter(|segment| !segment.is_empty());
    let segment = |segment| format!(r"\/{}", if segment == ":id" { "[^/]+".to_owned() } else { literal(segment) });
    format!(r"/^{}\/?$/", segments.map(segment).collect::<String>())
}

/// The part of a regular expression literal that matches `text`.
fn literal(text: &str) -> String {
    escape_unseen(&pattern!(r"[\\/^$.*+?()\[\]{}|]").replace_all(text, r"\$0"))
}
