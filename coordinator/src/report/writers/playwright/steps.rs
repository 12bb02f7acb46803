//! A trail's steps as statements of a test.

use throng_shared::report::BugStep;
use throng_shared::screen::{Role, drawn_at};
use throng_shared::trail::{Action, Step, Target};

use super::{fresh, string};
use crate::report::wording::one_line;

pub(super) fn write(steps: &[BugStep]) -> impl Iterator<Item = String> {
    steps.iter().enumerate().map(|(index, BugStep { sentence, step, .. })| {
        let repeats = index.checked_sub(1).is_some_and(|previous| is_double_click(&steps[previous].step, step));
        let options: Vec<&str> =
            [(step.hurried, "hurried: true"), (step.cancels, "cancels: true"), (repeats, "mayBeRefused: true")]
                .into_iter()
                .filter_map(|(holds, option)| holds.then_some(option))
                .collect();
        let options = if options.is_empty() { String::new() } else { format!(", {{ {} }}", options.join(", ")) };
        format!("await app.step({}, () =>\n  {}{options});", string(&one_line(sentence)), action(step, repeats))
    })
}

/// Whether `step` repeats a submission that is still under way, which a sound app refuses.
fn is_double_click(previous: &Step, step: &Step) -> bool {
    let control = |step: &Step| step.target.as_ref().map(|target| (target.role, target.build));
    previous.hurried && previous.action == step.action && control(previous) == control(step)
}

fn action(step: &Step, repeats: bool) -> String {
    let widget = step.target.as_ref().map_or_else(|| r#"app.find("html")"#.to_owned(), locator);
    match &step.action {
        Action::Open { url } => format!("app.open({})", string(url)),
        Action::Click if repeats => format!("{widget}.click({{ force: true, noWaitAfter: true }})"),
        Action::Click if step.hurried => format!("{widget}.click({{ noWaitAfter: true }})"),
        Action::Click => format!("{widget}.click()"),
        Action::DoubleClick => format!("{widget}.dblclick()"),
        Action::RightClick => format!(r#"{widget}.click({{ button: "right" }})"#),
        Action::Hover => format!("{widget}.hover()"),
        Action::Drag { onto } => format!("{widget}.dragTo({})", locator(onto)),
        Action::Fill { text, .. } => format!("app.type({widget}, {})", string(text)),
        Action::Select { option } => format!("{widget}.selectOption({{ label: {} }})", fresh(option)),
        Action::Check { on } => format!("app.check({widget}, {on})"),
        Action::Upload { file } => format!("app.upload({widget}, {}, {})", string(&file.name), string(&file.base64)),
        Action::Press { key } if step.target.is_none() => format!("app.page.keyboard.press({})", string(key)),
        Action::Press { key } if step.hurried => format!("{widget}.press({}, {{ noWaitAfter: true }})", string(key)),
        Action::Press { key } => format!("{widget}.press({})", string(key)),
        Action::Scroll => format!("app.scroll({widget})"),
        Action::Back => "app.page.goBack()".to_owned(),
        Action::Reload => "app.page.reload()".to_owned(),
        Action::LongPress | Action::Swipe { .. } | Action::Rotate | Action::Resume => {
            r#"Promise.reject(new Error("this step takes a handset"))"#.to_owned()
        }
    }
}

fn locator(target: &Target) -> String {
    let selectors: Vec<String> = target.selectors.iter().map(|selector| string(selector)).collect();
    if let Some((x, y)) = drawn_at(&target.name) {
        let canvas = if selectors.is_empty() { string("canvas:visible") } else { selectors.join(", ") };
        return format!("app.drawnOn(app.find({canvas}), {x}, {y})");
    }
    if !selectors.is_empty() {
        return format!("app.find({})", selectors.join(", "));
    }
    let facts = [
        ("role", role(target.role)),
        ("label", target.label.trim_end_matches('…')),
        ("name", &target.name),
        ("testId", &target.test_id),
        ("row", target.row.as_deref().unwrap_or_default()),
    ];
    let facts: Vec<String> = (facts.into_iter().filter(|(_, value)| !value.is_empty()))
        .map(|(name, value)| format!("{name}: {}", string(value)))
        .chain((target.nth > 0).then(|| format!("nth: {}", target.nth)))
        .collect();
    format!("app.findLike({{ {} }})", facts.join(", "))
}

/// The ARIA role, where Throng's role implies one.
fn role(role: Role) -> &'static str {
    match role {
        Role::Link | Role::Button | Role::Tab | Role::Option | Role::Checkbox | Role::Radio => role.name(),
        Role::Field => "textbox",
        Role::Select => "combobox",
        Role::Upload | Role::Item | Role::Pane => "",
    }
}
