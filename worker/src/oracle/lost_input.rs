//! Typed text that a rotation wipes out.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::Screen;
use throng_shared::signature::Signature;
use throng_shared::text::clip;
use throng_shared::trail::{Action, Target};
use throng_shared::{marker, route};

use super::{Moment, Turn};

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let is_rotation = |moment: &&Moment| moment.step.action == Action::Rotate;
    let Some(first) = turn.moments().rev().take_while(is_rotation).take(2).last() else { return Vec::new() };
    let (before, after) = (&first.before.screen, &turn.now.after.screen);
    // In landscape a field may be out of sight, so its absence counts only once the device is turned back.
    let is_turned_back = !std::ptr::eq(first, turn.now);
    let loss = |typing: &Moment| {
        let (target, typed) = (typing.step.target.as_ref()?, typing.step.typed()?);
        let held = value(target, before)
            .filter(|held| held == typed || marker::is_in(held) && typed.contains(held.as_str()))?;
        let was_there = value(target, &typing.before.screen).is_some_and(|earlier| earlier == held);
        let is_lost = match value(target, after) {
            Some(now) => now.trim() != held.trim(),
            None => is_turned_back && before.dialog.is_some() && after.dialog.is_none(),
        };
        (is_lost && !was_there && !held.trim().is_empty() && before.url == after.url).then_some(held)
    };
    let finding = |typing: &Moment| {
        let (held, field) = (loss(typing)?, typing.step.target.as_ref()?.caption());
        // A screen that loses several fields has one fault.
        let signature = Signature::new(Kind::LostData).part("page", route::family(&before.url)).part("on", "rotation");
        let message = format!("“{}” was typed into “{field}”, and is gone after a rotation", clip(&held, 80));
        let mut finding = turn.finding(
            signature,
            &format!("The input in “{field}” is lost"),
            message,
            "What was typed is still there.",
        );
        finding.evidence.detail = held;
        Some(finding)
    };
    turn.earlier.iter().rev().find_map(finding).into_iter().collect()
}

/// Apps drop a password on purpose.
fn value(target: &Target, screen: &Screen) -> Option<String> {
    target.locate(screen)?.field.as_ref().filter(|field| field.kind != "password").map(|field| field.value.clone())
}
