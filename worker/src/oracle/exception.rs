//! Uncaught exceptions and unhandled rejections.

use throng_shared::finding::{Finding, Kind, StackFrame};
use throng_shared::pattern;
use throng_shared::signature::{Signature, normalise, script_name};

use super::{Turn, wording};
use crate::driver::Event;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    findings(turn, turn.undisturbed())
}

/// An exception that came before a server's failure cannot follow from it.
pub fn judge_early(turn: &Turn<'_>) -> Vec<Finding> {
    let events = turn.undisturbed();
    let fails = |event: &Event| matches!(event, Event::Reply(reply) if reply.exchange.status >= 500);
    let early = events.iter().position(fails).map_or_else(Vec::new, |failure| findings(turn, &events[..failure]));
    match early.is_empty() {
        true => early,
        false => early.into_iter().chain(super::http_error::judge(turn)).collect(),
    }
}

fn findings(turn: &Turn<'_>, events: &[Event]) -> Vec<Finding> {
    let typed = turn.typed();
    let judge_one = |event: &Event| {
        let Event::Exception { name, message, stack } = event else { return None };
        let line = if message.is_empty() { name.clone() } else { format!("{name}: {message}") };
        if is_third_party(turn, stack)
            || turn.is_about_a_dropped_request(&line)
            || message.starts_with("ResizeObserver loop")
        {
            return None;
        }
        let own: Vec<&StackFrame> = stack.iter().filter(|frame| turn.scope.is_first_party(&frame.url)).collect();
        let (name, wording) = wording::of_error(name, message.lines().next().unwrap_or_default());
        let signature = signature(name, &normalise(&wording, &typed), &own);
        let mut finding =
            turn.finding(signature, line.lines().next().unwrap_or_default(), line.clone(), "No script fails.");
        finding.evidence.stack.clone_from(stack);
        Some(finding)
    };
    events.iter().filter_map(judge_one).collect()
}

pub fn is_third_party(turn: &Turn<'_>, stack: &[StackFrame]) -> bool {
    // Code that a page has evaluated carries a name of its own in place of an address.
    let is_foreign = |frame: &StackFrame| {
        pattern!(r"^(https?|[a-z]+-extension)://").is_match(&frame.url) && !turn.scope.is_first_party(&frame.url)
    };
    !stack.is_empty() && stack.iter().all(is_foreign)
}

/// The innermost frame of the app's own code counts, and its callers do not: one slip is reached by many paths.
fn signature(name: &str, message: &str, stack: &[&StackFrame]) -> Signature {
    let is_library =
        |frame: &StackFrame| pattern!(r"node_modules|bower_components|/vendor|/libs?/|jquery").is_match(&frame.url);
    let frame = stack.iter().find(|frame| !is_library(frame)).or(stack.first());
    let function = frame
        .filter(|frame| frame.column < 500)
        .map_or("", |frame| frame.function.rsplit(['.', ' ']).next().unwrap_or_default());
    let is_named = function.len() > 3 && !pattern!(r"^on[a-z]+$|[<>\[\]]|^eval$").is_match(function);
    // Minifiers rename variables in each build.
    let message = pattern!(r"(^|[ (])[A-Za-z_$][A-Za-z0-9_$]?(\.|\(| is )").replace_all(message, "${1}_${2}");
    let script =
        frame.map(|frame| script_name(&frame.url)).filter(|script| !script.starts_with('/')).unwrap_or_default();
    let signature = Signature::new(Kind::Exception).part("type", name).part("script", script);
    if !is_named {
        return signature.part("message", message);
    }
    let cited = pattern!(r#"^cannot use property (.*)|^(\S+) is not|['"]([A-Za-z_$][\w$.]*)['"]"#).captures(&message);
    let cited = cited.and_then(|parts| {
        parts.iter().skip(1).flatten().next().map(|name| name.as_str().trim_matches('\'').to_owned())
    });
    let opening = || {
        message.split([':', '…']).next().unwrap_or_default().split_whitespace().take(3).collect::<Vec<_>>().join(" ")
    };
    signature.part("function", function).part("cites", cited.unwrap_or_else(opening))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(message: &str, frames: &[(&str, &str, u32)]) -> Signature {
        let frame = |(function, url, column): &(&str, &str, u32)| StackFrame {
            function: function.to_string(),
            url: url.to_string(),
            line: 1,
            column: *column,
        };
        let stack: Vec<StackFrame> = frames.iter().map(frame).collect();
        signature(
            "TypeError",
            &normalise(&wording::of_error("TypeError", message).1, &[]),
            &stack.iter().collect::<Vec<_>>(),
        )
    }

    #[test]
    fn one_function_can_hold_two_bugs_and_one_bug_can_have_two_callers() {
        let reading = |name| format!("Cannot read properties of null (reading '{name}')");
        let via = |caller| [("renderCart", "http://h/cart.js", 9), (caller, "http://h/app.js", 9)];
        assert_eq!(id(&reading("price"), &via("route")), id(&reading("price"), &via("onChange")));
        assert_ne!(id(&reading("price"), &via("route")), id(&reading("title"), &via("route")));
    }

    #[test]
    fn a_rebuilt_bundle_keeps_the_signature() {
        assert_eq!(
            id("e.trim is not a function", &[("Xt", "http://a:1/assets/index-B7x_k2Qa.js", 9041)]),
            id("n.trim is not a function", &[("qr", "http://b:2/assets/index-Zp01aaQ9.js", 8733)])
        );
    }
}
