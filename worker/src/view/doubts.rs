//! Further reasons to leave a drawn widget alone, since its label and its bounds are guesses.

use throng_shared::screen::{Screen, Widget, drawn_at};
use throng_shared::trail::{Action, Step};

use crate::crowd::Crowd;
use crate::guard;

/// Drawn widgets whose centres are no further apart than this may be in one row of a list.
const ROW: i32 = 12;
/// Those that are no further apart than this, across and down, may be the parts of one label.
const LABEL: (i32, i32) = (60, 28);

/// `reasons` has an entry for each of the screen's widgets.
pub fn add(screen: &Screen, crowd: &Crowd, reasons: &mut [Option<&'static str>]) {
    if screen.scene.is_none() {
        return;
    }
    let drawn = || screen.widgets.iter().filter(|widget| widget.drawn.is_some());
    let text_near = |widget: &Widget, (across, down): (i32, i32)| {
        let centre = |widget: &Widget| drawn_at(&widget.name).unwrap_or_default();
        let (x, y) = centre(widget);
        let near = drawn().filter(|other| (centre(other).0 - x).abs() <= across && (centre(other).1 - y).abs() <= down);
        near.map(|other| other.label.as_str()).collect::<Vec<_>>().join(" ")
    };
    let review = |reading: &dyn Fn(&Widget) -> Widget| {
        guard::review(
            &Screen { widgets: drawn().map(reading).collect(), ..screen.clone() },
            &crowd.scope,
            &crowd.accounts,
        )
    };
    let misread = review(&|widget| Widget { label: as_letters(&widget.label), ..widget.clone() });
    let in_rows = review(&|widget| Widget { row: Some(text_near(widget, (i32::MAX, ROW))), ..widget.clone() });

    let config = &crowd.scope.config;
    let has_much_to_lose = config.login.is_some() || !config.exclude.widgets.is_empty();
    let own = screen.widgets.iter().zip(reasons).filter(|(widget, _)| widget.drawn.is_some());
    for ((widget, reason), (misread, in_row)) in own.zip(misread.into_iter().zip(in_rows)) {
        // An icon can read as a letter or two.
        let is_unread = has_much_to_lose
            && widget.label.matches(char::is_alphanumeric).count() < 3
            && !widget.label.eq_ignore_ascii_case("ok");
        let unread = is_unread.then_some("it is drawn with no readable label, so it may sign out or be excluded");
        let whole = Widget { label: as_letters(&text_near(widget, LABEL)), ..Widget::default() };
        let beside = guard::is_sign_out(&whole).then_some("it may be part of a control that signs out");
        *reason = reason.or(misread).or(in_row).or(beside).or(unread);
    }
}

/// Why a step may not be taken although its drawn widget may be used.
pub fn veto(step: &Step, screen: &Screen) -> Option<&'static str> {
    let is_drawn = step.target.as_ref()?.locate(screen)?.drawn.is_some();
    (is_drawn && step.action == Action::DoubleClick).then_some("the second click would land on whatever is drawn next")
}

/// With the digits and bars in words put back to the letters that they are often read for.
fn as_letters(label: &str) -> String {
    let repair = |word: &str| match word.contains(char::is_alphabetic) {
        true => word.replace('0', "o").replace('5', "s").replace(['1', '|'], "l"),
        false => word.to_owned(),
    };
    label.split(' ').map(repair).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_misread_sign_out_is_still_one() {
    assert!(guard::is_sign_out(&Widget { label: as_letters("5IGN 0UT"), ..Widget::default() }));
    assert_eq!(as_letters("Level 10"), "Level 10");
}
