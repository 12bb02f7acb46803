//! A picture of the app's own that is on the page and does not show.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;
use throng_shared::{marker, route};

use super::Turn;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    // A picture in an agent's record may be a generated file that is no picture, or an address that it made up.
    let is_the_apps =
        |image: &&Anomaly| turn.scope.is_open(&image.detail) && image.marker.is_none() && !marker::is_in(&image.detail);
    let finding = |image: &Anomaly| {
        let path = route::template(&image.detail);
        let signature = Signature::new(Kind::BrokenImage).part("route", &path);
        let message = format!("The image “{}” at {} does not load", image.text, route::local_part(&image.detail));
        turn.blemish(signature, image, &format!("Broken image {path}"), message, "The image shows.")
    };
    turn.anomalies(Rule::BrokenImage).filter(is_the_apps).map(finding).collect()
}
