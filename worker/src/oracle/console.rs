//! Errors that the app writes to the console.

use throng_shared::finding::{Finding, Kind};
use throng_shared::pattern;
use throng_shared::signature::{Signature, normalise};

use super::exception::is_third_party;
use super::{Turn, wording};
use crate::driver::Event;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    // An app that logs the server's refusal of bad input is working.
    let refuses = |event: &Event| matches!(event, Event::Reply(reply) if (400..500).contains(&reply.exchange.status) && reply.purpose != crate::driver::Purpose::Asset);
    let typed = turn.typed();
    let judge_one = |event: &Event| {
        let Event::ConsoleError { text, stack } = event else { return None };
        let is_advice = pattern!(r"(?i)^warning:|deprecat").is_match(text);
        if text.is_empty() || is_advice || is_third_party(turn, stack) || turn.is_about_a_dropped_request(text) {
            return None;
        }
        let opening = text.lines().take(2).collect::<Vec<_>>().join(" ");
        let signature =
            Signature::new(Kind::ConsoleError).part("message", normalise(&wording::in_text(&opening), &typed));
        let mut finding =
            turn.finding(signature, &format!("Console error “{opening}”"), text.clone(), "The console shows no error.");
        finding.evidence.stack.clone_from(stack);
        Some(finding)
    };
    turn.undisturbed().iter().take_while(|event| !refuses(event)).filter_map(judge_one).collect()
}
