//! Everything that could be tried on a screen, named so that the crowd can tell what is new.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::persona::InputHabit;
use throng_shared::screen::{Gesture, Role, Widget};
use throng_shared::{marker, pattern, route, text};

use super::attempt::{Experiment, Impatience};
use super::form::{Form, field_of, harm_in, is_picker, leads_on};
use super::meaning::Meaning;
use super::{Mind, awkward};
use crate::view::View;

/// However many records an app has, they fall into this many lots, so a list cannot offer novelty for ever.
const LOTS: u64 = 32;
/// Of a longer list of options, only the first few and the last are tried.
const SHORT_LIST: usize = 12;
const SHORTCUTS: [&str; 8] = ["Escape", "Enter", "ArrowDown", "ArrowRight", "/", "?", "Control+k", "Control+z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sort {
    /// Follow a link.
    Visit,
    /// Use any other control.
    Act,
    /// Get a form accepted, and go on from there.
    Flow,
    Input(InputHabit),
}

/// What the map knows a chance by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lead {
    pub key: Key,
    /// Its close and its distant relatives. The more of them have led to nothing new, the less it promises.
    pub kin: [Key; 2],
    pub sort: Sort,
    pub is_core: bool,
    pub weight: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    Use(Gesture),
    /// Click again and again: to the last page, or until the list is empty.
    Repeat,
    /// Answer a native dialog with Cancel.
    Decline,
    Form(usize, Experiment),
    Press(&'static str),
    Scroll,
    Reload,
    Back,
    /// Type into its fields, rotate a handset, and rotate it back.
    Rotate,
    Resume,
}

pub struct Chance {
    pub lead: Lead,
    pub deed: Deed,
    /// The position of its widget on the screen.
    pub widget: Option<usize>,
}

/// What a request counts as, in judging whether it was new. Numbered records are all one, but a page with a name of its
/// own often differs from its siblings in what it holds and allows.
pub fn novelty(method: &str, url: &str) -> Key {
    Key::of(method).and(&route::family(url)).with(Key(Key::of(&route::template(url)).0 % LOTS))
}

pub fn list(view: &View, forms: &[Form<'_>], mind: &mut Mind) -> Vec<Chance> {
    let mut chances = Vec::new();
    let family = Key::of(&route::family(&view.screen.url));
    let page =
        family.with(Key(Key::of(route::local_part(&view.screen.url).split('?').next().unwrap_or_default()).0 % LOTS));
    // One activity may show many screens.
    let page = if view.screen.is_handset { view.id } else { page };
    let mut rows: HashMap<u32, u64> = HashMap::new();
    let harmful = mind.map.lock().harmful.clone();
    for (index, (widget, key)) in view.widgets().enumerate().filter(|(_, (_, key))| !harmful.contains(key)) {
        let row = rows.entry(widget.build).and_modify(|row| *row += 1).or_default();
        of_widget(widget, key, (family, page, *row), mind, |mut lead, deed| {
            // A handset has no links, so any tap may lead to another screen, one on the current tab too.
            if view.screen.is_handset && deed == Deed::Use(Gesture::Click) && widget.form.is_none() {
                lead.weight = lead.weight.max(if widget.row.is_none() { 3.0 } else { 1.5 });
            }
            chances.push(Chance { lead, deed, widget: Some(index) })
        });
    }
    for (number, form) in forms.iter().enumerate() {
        let position = view.screen.widgets.iter().position(|widget| widget.handle == form.inputs[0].0.handle);
        of_form(form, page, mind, |lead, experiment| {
            chances.push(Chance { lead, deed: Deed::Form(number, experiment), widget: position })
        });
    }

    let keys = SHORTCUTS
        .iter()
        .filter(|key| view.screen.shortcuts || **key == "Escape" && view.screen.dialog.is_some())
        .map(|key| (Deed::Press(key), *key, 0.1));
    let scroll = view.screen.scrolls.then_some((Deed::Scroll, "scroll", 0.15));
    let mut moves = vec![(Deed::Reload, "reload", 0.12), (Deed::Back, "back", 0.12)];
    if view.screen.is_handset {
        let has_fields = view.screen.widgets.iter().any(|widget| widget.role == Role::Field);
        moves.extend([(Deed::Rotate, "rotate", if has_fields { 1.5 } else { 0.3 }), (Deed::Resume, "resume", 0.2)]);
    }
    for (deed, name, weight) in keys.chain(scroll).chain(moves) {
        let lead = Lead {
            key: view.id.and(name),
            kin: [family.and(name), Key::of(name)],
            sort: Sort::Act,
            is_core: false,
            weight,
        };
        chances.push(Chance { lead, deed, widget: None });
    }
    // On a handset the second tap could land in another app.
    let is_double = |deed: &Deed| {
        matches!(deed, Deed::Use(Gesture::Double) | Deed::Form(_, Experiment::Impatient(Impatience::DoubleSubmit)))
    };
    chances.retain(|chance| !(view.screen.is_handset && is_double(&chance.deed)));
    chances
}

fn of_widget(
    widget: &Widget,
    key: Key,
    (family, page, row): (Key, Key, u64),
    mind: &Mind,
    mut offer: impl FnMut(Lead, Deed),
) {
    let build = Key(widget.build.into());
    let is_address = widget.role == Role::Link && widget.href.starts_with("http") && !widget.href.ends_with('#');
    let mut lead = Lead { key, kin: [key, build], sort: Sort::Act, is_core: mind.is_core(widget), weight: 1.0 };
    if is_address {
        let (address, query) = (route::local_part(&widget.href), route::query_shape(&widget.href));
        let names: String = query.split('&').map(|pair| pair.split('=').next().unwrap_or_default()).collect();
        let anchor = address.split_once('#').map(|(_, anchor)| anchor).filter(|anchor| !anchor.starts_with(['/', '!']));
        let destination = Key::of(&route::family(address));
        // A query often chooses another view of one page, but sorting and filtering give endless variants.
        lead.kin[0] = if anchor.is_some() { build.and("anchor") } else { destination.and(&names) };
        lead.kin[1] = if query.is_empty() && anchor.is_none() { destination.and("any") } else { build };
        let lot = if marker::is_in(address) { 0 } else { Key::of(address).0 % LOTS };
        lead.key = Key::of(&route::template(address)).and(&query).with(Key(lot));
        lead.sort = Sort::Visit;
        // Another page brings more that is new than another view of this one, or one more of its buttons.
        lead.weight = if query.is_empty() && anchor.is_none() { 2.5 } else { 1.0 };
        // What the agent has just stored, such as an item in a cart, may have changed what that page offers.
        let writes = if widget.row.is_none() && query.is_empty() { mind.writes_about(address) } else { 0 };
        if writes > 0 {
            let stocked = Key::of("after a write");
            (lead.key, lead.kin) =
                (lead.key.with(stocked).with(Key(writes.min(3) as u64)), lead.kin.map(|kin| kin.with(stocked)));
            (lead.is_core, lead.weight) = (true, 4.0);
        }
    } else if widget.row.is_some() {
        let verb = if widget.role == Role::Button {
            text::shape(widget.label.split(' ').next().unwrap_or_default())
        } else {
            String::new()
        };
        lead.kin[0] = family.with(build).and(&verb);
        let is_typed = marker::is_in(widget.row.as_deref().unwrap_or_default());
        lead.key = lead.kin[0].with(Key(if is_typed { LOTS + row % 3 } else { key.with(Key(row)).0 % LOTS }));
    } else if !widget.chrome {
        let number = if widget.label.len() < 4 { widget.label.as_str() } else { "" };
        (lead.key, lead.kin[0]) = (key.with(page).and(number), key.with(family).and(number));
        // A button that sends a form with nothing to fill in leads to another page, as a link does.
        if widget.submits && widget.form.is_none() && harm_in(&widget.label).is_none() {
            (lead.sort, lead.weight, lead.kin[1]) = (Sort::Visit, 2.5, key);
        }
    }

    let variant = |name: &str, weight: f32| Lead {
        key: lead.key.and(name),
        kin: [lead.kin[0].and(name), lead.kin[1].and(name)],
        sort: Sort::Act,
        weight,
        ..lead
    };
    let is_formless_switch = matches!(widget.role, Role::Checkbox | Role::Radio)
        && (widget.form.is_none() || widget.row.is_some() || widget.bulk);
    if is_formless_switch
        || matches!(widget.role, Role::Link | Role::Button | Role::Tab | Role::Option)
        || widget.gestures.contains(&Gesture::Click)
    {
        let weight = match () {
            () if lead.sort == Sort::Visit => lead.weight,
            () if widget.selected && !is_formless_switch => 0.2,
            () if widget.submits && widget.form.is_some() || is_formless_switch && widget.form.is_some() => 0.3,
            () => 1.0,
        };
        offer(Lead { weight, ..lead }, Deed::Use(Gesture::Click));
    }
    // Component libraries have every button listen for a right click, only to end an animation.
    let has_menu = widget.role == Role::Item || widget.row.is_some() && widget.role != Role::Button;
    for (gesture, name, weight) in [
        (Gesture::Double, "double", 1.0),
        (Gesture::Context, "context", if has_menu { 0.7 } else { 0.05 }),
        (Gesture::Hover, "hover", 0.4),
        (Gesture::Drag, "drag", 0.7),
        (Gesture::Hold, "hold", 0.5),
        (Gesture::Swipe, "swipe", 0.5),
    ] {
        if widget.gestures.contains(&gesture) {
            offer(variant(name, weight), Deed::Use(gesture));
        }
    }
    if widget.role == Role::Pane {
        offer(variant("scroll", 0.3), Deed::Scroll);
    }
    if matches!(widget.role, Role::Button | Role::Link) && !widget.chrome {
        if pattern!(r"(?i)^\W*(next|older|newer|prev|previous|(load|show) more|remove|delete|increase|decrease)(?-u:\b)|^[+−›»→×✕-]$")
            .is_match(&widget.label)
        {
            offer(
                Lead {
                    key: lead.kin[1].with(family).with(Key::of(widget.label.split(' ').next().unwrap_or_default())),
                    ..variant("repeat", 0.7)
                },
                Deed::Repeat,
            );
        }
        if widget.role == Role::Button && !widget.submits {
            offer(Lead { key: lead.kin[0].and("double"), ..variant("double", 0.1) }, Deed::Use(Gesture::Double));
        }
        if pattern!(r"(?i)^(delete|remove|discard|clear|rename)").is_match(&widget.label) {
            offer(Lead { key: lead.kin[0].and("decline"), ..variant("decline", 0.1) }, Deed::Decline);
        }
    }
}

/// The field that starts the range which `end` ends: the one just before it, if both hold numbers or both dates.
pub fn range_start(form: &Form<'_>, end: Key, mind: &mut Mind) -> Option<Key> {
    let fields: Vec<_> = form.inputs.iter().filter(|(widget, _)| widget.role == Role::Field).collect();
    let pair = fields.windows(2).find(|pair| pair[1].1 == end)?;
    let [first, second] = [pair[0], pair[1]].map(|(widget, key)| mind.meaning(form.key.with(*key), widget));
    (first == second).then_some(pair[0].1)
}

fn of_form(form: &Form<'_>, page: Key, mind: &mut Mind, mut offer: impl FnMut(Lead, Experiment)) {
    let main = form.submits.first().map(|(button, _)| *button);
    let is_core =
        main.is_some_and(|button| mind.is_core(button)) || form.inputs.iter().any(|(widget, _)| mind.is_task(widget));
    let flow =
        |key: Key, kin: Key, weight| Lead { key, kin: [kin, form.key.and("flows")], sort: Sort::Flow, is_core, weight };
    let is_everywhere = form.inputs[0].0.chrome;
    offer(flow(if is_everywhere { form.key } else { form.key.with(page) }, form.key, 2.0), Experiment::Solve);
    for (_, button) in form.submits.iter().skip(1) {
        offer(flow(form.key.with(*button), form.key.with(*button), 0.8), Experiment::SendWith { button: *button });
    }
    if main.is_some_and(|button| !button.chrome) {
        let weight = if main.is_some_and(|button| leads_on(&button.label)) { 0.8 } else { 0.3 };
        for (index, impatience) in
            [Impatience::DoubleSubmit, Impatience::BackAndResend, Impatience::Reload, Impatience::LeaveEarly]
                .into_iter()
                .enumerate()
        {
            let weight = if impatience == Impatience::DoubleSubmit { 1.0 } else { weight };
            offer(
                flow(form.key.with(Key(index as u64)), form.key.and("impatient"), weight),
                Experiment::Impatient(impatience),
            );
        }
    }

    for (widget, key) in &form.inputs {
        let (field, slot) = (field_of(widget), form.key.with(*key));
        let options = match widget.role {
            _ if is_picker(widget) => 6,
            Role::Select => field.options.len(),
            Role::Checkbox | Role::Radio => usize::from(widget.row.is_none() && !widget.bulk),
            _ => 0,
        };
        let is_worth_it = |option: &usize| {
            (options <= SHORT_LIST || *option < 3 || option + 1 == options)
                && field.options.get(*option).is_none_or(|label| !label.contains('@'))
        };
        for option in (0..options).filter(is_worth_it) {
            let group = if widget.role == Role::Select { slot } else { form.key.and(&widget.name) };
            let weight = if form.is_main() { 3.0 } else { 0.6 };
            offer(
                flow(slot.with(Key(option as u64)), group.and("choices"), weight),
                Experiment::Choose { field: *key, option },
            );
        }
        let meaning = mind.meaning(slot, widget);
        let classes = match widget.role {
            Role::Field => awkward::classes(meaning, field),
            Role::Upload => awkward::UPLOAD_CLASSES,
            _ => &[],
        };
        let is_first_field =
            form.inputs.iter().find(|(other, _)| other.role == Role::Field).is_some_and(|(_, first)| first == key);
        let names_a_record =
            (is_first_field || meaning != Meaning::Text && meaning != Meaning::Prose) && !form.is_main();
        let mut ranks = [0.0; 3];
        for class in classes {
            let is_pointless = *class == InputClass::Markup && field.rich
                || *class == InputClass::Reversed && range_start(form, *key, mind).is_none()
                || *class == InputClass::Duplicate && !names_a_record;
            if !is_pointless {
                // Numbers and dates are parsed, and parsing fails in more ways than storing does.
                let is_parsed = matches!(meaning, Meaning::Number | Meaning::Date | Meaning::Search);
                let rank = &mut ranks[class.habit() as usize];
                let weight = if is_parsed { 1.5 } else { 1.0 } / (1.0 + 0.3 * *rank);
                *rank += 1.0;
                // A try in a wizard costs the steps of all its later pages.
                let weight = if form.is_main() { 0.7 * weight } else { weight };
                let lead = Lead {
                    key: slot.and(class.phrase()),
                    kin: [slot.with(Key(class.habit() as u64)), key.and(class.phrase())],
                    sort: Sort::Input(class.habit()),
                    is_core,
                    weight,
                };
                offer(lead, Experiment::Vary { field: *key, class: *class });
            }
        }
    }
}
