//! A page, or the main part of one, with nothing on it.

use throng_shared::finding::{Finding, Kind};
use throng_shared::route;
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;

use super::Turn;
use crate::driver::Purpose;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let was_refused = turn.replies().any(|reply| reply.purpose == Purpose::Page && reply.exchange.status >= 400);
    let page = route::family(&turn.now.after.screen.url);
    let finding = |blank: &Anomaly| {
        let signature = Signature::new(Kind::BlankPage).part("page", &page);
        turn.blemish(
            signature,
            blank,
            &format!("Blank page at {page}"),
            format!("The page {page} shows nothing"),
            "The page shows its content or a message.",
        )
    };
    turn.anomalies(Rule::Blank).filter(|_| !was_refused).map(finding).collect()
}
