//! A link of the app's own that leads to nothing. Only links that an agent follows are judged; none is probed.

use throng_shared::finding::{Exchange, Finding, Kind};
use throng_shared::screen::{Role, Screen};
use throng_shared::signature::Signature;
use throng_shared::trail::Action;
use throng_shared::{marker, pattern, route};

use super::Turn;
use crate::driver::Purpose;

fn says_not_found(screen: &Screen) -> bool {
    pattern!(r"(?i)^(error )?404\W*(\w* ?not found)?$|^(page )?not found\W*$|page (does not|doesn.t) exist")
        .is_match(&screen.heading)
}

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let (step, after) = (&turn.now.step, &turn.now.after.screen);
    let Some(target) = step.target.as_ref().filter(|target| target.role == Role::Link && step.action == Action::Click)
    else {
        return Vec::new();
    };
    let link = target.locate(&turn.now.before.screen).map_or(&target.href, |link| &link.href);
    let page = turn.replies().rfind(|reply| reply.purpose == Purpose::Page).map(|reply| &reply.exchange);
    let missing = page.filter(|page| matches!(page.status, 404 | 410));
    let is_soft =
        after.url != turn.now.before.screen.url && says_not_found(after) && !says_not_found(&turn.now.before.screen);
    // A link made of typed text is the agent's doing, and a wiki's link to a page that is yet to be written is meant.
    let is_typed = [link, &target.label].into_iter().chain(&target.row).any(|text| marker::is_in(text))
        || turn.typed().iter().any(|text| !text.is_empty() && *text == target.label);
    let is_invitation =
        after.widgets.iter().any(|widget| !widget.chrome && pattern!(r"(?i)^create").is_match(&widget.label));
    if missing.is_none() && !is_soft || is_typed || is_invitation {
        return Vec::new();
    }
    let address = turn.scope.portable(link);
    let signature = Signature::new(Kind::BrokenLink).part("route", route::family(link));
    let message = format!("The link “{}” leads to {address}, which is not found", target.label);
    let mut finding = turn.finding(
        signature,
        &format!("Broken link to {}", route::template(link)),
        message,
        "The link opens a page.",
    );
    finding.evidence.request =
        missing.map(|page| Exchange { url: turn.scope.portable(&page.url).to_owned(), ..page.clone() });
    finding.evidence.detail.clone_from(&after.heading);
    vec![finding]
}
