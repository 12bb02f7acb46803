//! One action that makes two records.

use throng_shared::finding::{Finding, Kind};
use throng_shared::screen::{Echo, Screen};
use throng_shared::signature::Signature;
use throng_shared::trail::Action;
use throng_shared::{pattern, route};

use super::{Moment, Turn};

/// The rows that show a marker, each as its list and its text without numbers.
fn rows<'a>(screen: &'a Screen, marker: &'a str) -> impl Iterator<Item = (&'a Echo, u32, String)> {
    let shown = screen.echoes.iter().filter(move |echo| echo.marker == marker && !echo.passing);
    shown.filter_map(|echo| {
        echo.row.as_ref().map(|(list, text)| (echo, *list, pattern!(r"[0-9]+").replace_all(text, "").into_owned()))
    })
}

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let Moment { step, before, after } = turn.now;
    // Only a single, first submission counts: a second one may rightly make a second record.
    if !matches!(step.action, Action::Click | Action::Press { .. }) {
        return Vec::new();
    }
    let inputs = turn
        .earlier
        .iter()
        .rev()
        .take_while(|moment| moment.step.target.as_ref().is_some_and(|target| target.role.takes_input()));
    let is_new = |marker: &&str| {
        rows(&before.screen, marker).next().is_none()
            && turn.typed().iter().filter(|text| text.contains(*marker)).count() == 1
    };
    let markers = inputs
        .filter(|moment| super::class_of(&moment.step) != throng_shared::input::InputClass::Duplicate)
        .filter_map(|moment| throng_shared::marker::find(moment.step.typed()?).next());
    let twins = markers.filter(is_new).find_map(|marker| {
        let all: Vec<_> = rows(&after.screen, marker).collect();
        let (echo, list, text) = all.first()?;
        // A row that shows the marker twice, as a title and again below, gives as many echoes as two rows do.
        let copies = all
            .iter()
            .filter(|(other, other_list, other_text)| {
                other.element == echo.element && other_list == list && other_text == text
            })
            .count();
        (copies > text.matches(marker).count().max(1)).then_some(*echo)
    });
    let Some(echo) = twins else { return Vec::new() };
    let signature = Signature::new(Kind::DuplicateRecord).part("page", route::family(&before.screen.url));
    let control = step.target.as_ref().map_or("", |target| target.caption());
    let message =
        format!("One use of “{control}” made two rows that show “{}”", throng_shared::text::clip(&echo.text, 80));
    let mut finding = turn.finding(signature, "One action makes two records", message, "One action makes one record.");
    (finding.evidence.detail, finding.evidence.element) = (echo.marker.clone(), echo.element.clone());
    vec![finding]
}
