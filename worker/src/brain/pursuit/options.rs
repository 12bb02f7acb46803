//! What a screen offers, and how much each offer looks like the scenario.

use rand::RngExt;
use throng_shared::character::Comfort;
use throng_shared::key::Key;
use throng_shared::screen::{Gesture, Role, Widget};
use throng_shared::{pattern, route};

use super::wishes::{self, Wish};
use super::wording::{Value, stems};
use super::{Pursuit, Spent};
use crate::brain::Mind;
use crate::brain::form::{Form, field_of, harm_in, leads_on};
use crate::view::View;

/// What a term is still worth once the way here has used it.
const SPENT: f32 = 0.3;
/// What a term is worth while a record that comes before it has not been found.
const PREMATURE: f32 = 0.5;
/// What a link that shows a quoted value is worth.
const NAMED_RECORD: f32 = 2.0;

pub struct Prospect {
    pub score: f32,
    pub key: Key,
    /// The words that taking it uses up.
    pub words: String,
    pub deed: Deed,
}

pub enum Deed {
    Open(String),
    Use(usize),
    Send { form: usize, button: Option<Key>, wishes: Vec<Wish> },
}

pub fn address_key(url: &str) -> Key {
    let routed = pattern!(r"#([^/!].*)?$").replace(route::local_part(url), "");
    Key::of("address").and(&routed)
}

/// One screen, with what has been used up on the way to it.
struct Outlook<'a> {
    pursuit: &'a Pursuit,
    view: &'a View,
    spent: &'a Spent,
    is_in_flow: bool,
    /// The stems of the screen's name.
    subject: Vec<String>,
}

impl Pursuit {
    pub(super) fn best(&self, view: &View, spent: &Spent, is_here: bool, mind: &mut Mind) -> Option<Prospect> {
        let subject = stems(&view.screen.name());
        let outlook = Outlook { pursuit: self, view, spent, is_in_flow: is_here && self.is_in_flow, subject };
        let forms = Form::all(view);
        let sends = |key: Key| forms.iter().any(|form| form.submits.iter().any(|(_, button)| *button == key));
        let widgets = view.widgets().enumerate().filter(|(_, (_, key))| !sends(*key));
        let routes = self.routes.iter().filter(|_| is_here).map(|(label, route)| Prospect {
            score: 1.3 * outlook.likeness(label, "", route),
            key: address_key(route),
            words: label.clone(),
            deed: Deed::Open(route.clone()),
        });
        (widgets.filter_map(|(position, (widget, key))| outlook.control(position, widget, key)))
            .chain(forms.iter().enumerate().filter_map(|(number, form)| outlook.form(number, form)))
            .chain(routes)
            .filter(|prospect| prospect.score > 0.0 && !self.tried.contains(&prospect.key))
            .map(|prospect| Prospect {
                score: prospect.score * (1.0 + self.whim * mind.rng.random::<f32>()),
                ..prospect
            })
            .max_by(|one, other| one.score.total_cmp(&other.score))
    }
}

impl Outlook<'_> {
    /// The scenario's terms in a label, and for less in its row and its address. Earlier terms count more.
    fn likeness(&self, label: &str, row: &str, address: &str) -> f32 {
        let (label, row, address) = (stems(label), stems(row), stems(route::local_part(address)));
        let terms = &self.pursuit.wording.terms;
        let matching = label.iter().filter(|word| terms.iter().any(|term| term.fit(std::slice::from_ref(word)) > 0.0));
        let precision = 0.5 + 0.5 * matching.count() as f32 / label.len().max(1) as f32;
        let (mut rank, mut verbs, mut things) = (0.0, 0.0f32, 0.0);
        for term in terms {
            let is_spent = self.spent.contains(&term.stem);
            let urgency = if is_spent { SPENT } else { 1.0 / (1.0 + 0.12 * rank) };
            let urgency = urgency
                * if term.follows.as_ref().is_some_and(|record| !self.spent.contains(record)) {
                    PREMATURE
                } else {
                    1.0
                };
            rank += f32::from(!is_spent && !term.is_verb());
            let fit = (term.fit(&label) * precision).max(0.4 * term.fit(&row)).max(0.4 * term.fit(&address));
            match term.is_verb() {
                true => verbs = verbs.max(0.8 * term.weight * urgency * fit),
                false => things += term.weight * urgency * fit,
            }
        }
        verbs + things
    }

    fn unentered(&self) -> Vec<&Value> {
        self.pursuit.wording.values.iter().filter(|value| !self.pursuit.entered.contains(&value.text)).collect()
    }

    fn missing_record(&self) -> Option<&Value> {
        self.pursuit.wording.values.iter().find(|value| value.is_record && !self.spent.contains(&value.text))
    }

    /// Whether a value still has to be found, entered or come across before something is stored.
    fn lacks_a_value(&self, shown: &str) -> bool {
        let is_open = |value: &&Value| !self.spent.contains(&value.text) && value.text.contains(char::is_alphabetic);
        let mut open = self.pursuit.wording.values.iter().filter(is_open).peekable();
        open.peek().is_some() && !open.any(|value| value.is_in(shown) || value.is_in(&self.view.screen.name()))
    }

    /// Whether the label does something that the scenario does not ask for, and that would be a pity.
    fn is_rash(&self, label: &str) -> bool {
        harm_in(label).is_some_and(|harm| !self.pursuit.wording.asks_to(harm))
    }

    fn control(&self, position: usize, widget: &Widget, key: Key) -> Option<Prospect> {
        let Pursuit { wording, comfort, followed, .. } = self.pursuit;
        let (row, screen) = (widget.row.as_deref().unwrap_or_default(), &self.view.screen);
        let is_link = widget.role == Role::Link && address_key(&widget.href) != address_key(&screen.url);
        let is_usable = match widget.role {
            Role::Link => is_link || widget.href.contains('#'),
            Role::Button | Role::Option => true,
            Role::Tab => !widget.selected,
            Role::Item => widget.gestures.contains(&Gesture::Click),
            Role::Checkbox => {
                !widget.bulk
                    && wording.values.iter().any(|value| value.is_in(row))
                    && ["mark", "tick", "complete", "select"].iter().any(|verb| wording.names(verb))
            }
            _ => false,
        };
        // A newcomer does not try what has no words on it.
        let is_cryptic = *comfort == Comfort::Low && !widget.label.contains(char::is_alphanumeric);
        if !is_usable
            || is_cryptic
            || self.is_rash(&widget.label)
            || pattern!(r"(?i)\.(zip|pdf|csv|txt)$|format=").is_match(&widget.href) && !wording.asks_to("export")
        {
            return None;
        }
        let mut score = self.likeness(&widget.label, row, if is_link { &widget.href } else { "" });
        let mut words = widget.label.clone();
        for value in wording.values.iter().filter(|value| value.text.contains(char::is_alphabetic)) {
            let urgency = if self.spent.contains(&value.text) { SPENT / 2.0 } else { 1.0 };
            if value.is_in(&widget.label) {
                score += NAMED_RECORD * urgency;
            } else if value.is_in(row) && (score > 0.0 || widget.role == Role::Checkbox) {
                score += 0.6 * NAMED_RECORD * urgency;
                words = format!("{words} {}", value.text);
            }
        }
        let shown = format!("{row} {}", widget.label);
        // A row that offers the right action on another record is no way to this one.
        let is_other = if is_link {
            self.missing_record().is_some_and(|record| !record.is_in(&shown))
                && self.likeness(&widget.label, "", "") == 0.0
        } else {
            self.lacks_a_value(&shown)
        };
        if widget.row.is_some() && is_other {
            score *= 0.1;
        }
        if self.is_in_flow && leads_on(&widget.label) && !widget.chrome {
            score += if is_link { 0.5 } else { 1.2 };
        }
        // With no word to go by, people try menus before the body of a page, and tire of one list.
        let alike = followed.get(&widget.build).copied().unwrap_or(0) as f32;
        let curiosity = match widget.role {
            _ if widget.incidental => 0.03,
            Role::Link if widget.row.is_some() => 0.16 / (1.0 + alike),
            Role::Link | Role::Tab => 0.2,
            _ if pattern!(r"(?i)menu|more|^\W*$").is_match(&widget.label) => 0.18,
            _ => 0.02,
        };
        let score = score * if widget.incidental { 0.6 } else { 1.0 } + curiosity / (1.0 + position as f32 / 40.0);
        let key = if is_link { address_key(&widget.href) } else { address_key(&screen.url).with(key).and(row) };
        Some(Prospect { score, key, words, deed: Deed::Use(position) })
    }

    fn form(&self, number: usize, form: &Form<'_>) -> Option<Prospect> {
        if wishes::is_search(form) {
            return self.search(number, form);
        }
        let wording = &self.pursuit.wording;
        let wishes = wishes::list(form, self.view, wording, &self.unentered());
        let buttons = form.submits.iter().enumerate().filter(|(_, (button, _))| !self.is_rash(&button.label));
        // Another button than the main one must be named outright.
        let (fit, button) = (buttons.filter(|(rank, (button, _))| *rank == 0 || wording.names(&button.label)))
            .map(|(_, button)| (self.likeness(&button.0.label, "", ""), Some(button)))
            .max_by(|one, other| one.0.total_cmp(&other.0))
            .or(form.submits.is_empty().then_some((0.0, None)))?;
        let label = button.map_or("", |(button, _)| &button.label);
        let worth: f32 = wishes.iter().map(|wish| wish.worth).sum();
        let is_the_point = wording.terms.iter().any(|term| term.weight == 1.0 && term.fit(&self.subject) > 0.0)
            || wording.values.iter().any(|value| value.is_in(&self.view.screen.name()));
        let is_aside = form.inputs[0].0.chrome;
        let mut score = worth + fit;
        if is_the_point && !is_aside {
            score = 1.5 * score + if wording.values.is_empty() { 0.4 } else { 0.0 };
        }
        if self.is_in_flow && form.is_main() {
            score += 1.5;
        }
        let typed: Vec<&str> = wishes.iter().map(|wish| wish.words.as_str()).collect();
        if self.lacks_a_value(&typed.join(" ")) && !(self.is_in_flow && form.is_main()) {
            score *= 0.1;
        }
        if wording.only_looks() && pattern!(r"(?i)^\W*(save|create|add|post|send)").is_match(label) {
            return None;
        }
        if self
            .missing_record()
            .is_some_and(|record| !record.is_in(&self.view.screen.name()) && !typed.contains(&&*record.text))
        {
            score *= 0.1;
        }
        let key = address_key(&self.view.screen.url).with(form.key).with(self.view.id);
        let (words, button) = (label.to_owned(), button.map(|(_, key)| *key));
        Some(Prospect {
            score: score * if is_aside { 0.5 } else { 1.0 },
            key,
            words,
            deed: Deed::Send { form: number, button, wishes },
        })
    }

    fn search(&self, number: usize, form: &Form<'_>) -> Option<Prospect> {
        let Pursuit { wording, comfort, is_hurried, .. } = self.pursuit;
        let (is_asked, values) = (wording.asks_to("search"), wording.values.iter());
        let sought = values.filter(|value| value.text.contains(char::is_alphabetic)).map(|value| &value.text).next();
        let thing = || wording.terms.iter().find(|term| term.weight == 1.0 && !term.is_verb()).map(|term| &term.stem);
        let text = (self.missing_record().map(|record| &record.text))
            .or(sought)
            .or_else(thing)
            .filter(|text| is_asked || !self.spent.contains(*text))?;
        let liking = match (comfort, is_hurried) {
            _ if is_asked && wording.names("search") => 3.0,
            _ if is_asked || self.missing_record().is_some() && *comfort != Comfort::Low => 0.9,
            _ if self.missing_record().is_some() => 0.6,
            (Comfort::High, _) | (_, true) => 0.45,
            (Comfort::Moderate, _) => 0.35,
            (Comfort::Low, _) => 0.25,
        };
        let (_, input) = form.inputs.iter().find(|(widget, _)| widget.role == Role::Field)?;
        if form.inputs.iter().any(|(field, _)| field_of(field).value == *text) {
            return None;
        }
        let (wishes, button) = (vec![wishes::fill(*input, text, 0.0)], form.submits.first().map(|(_, key)| *key));
        let action = form.submits.first().map_or("", |(button, _)| &button.href);
        let place = if action.is_empty() && !form.inputs[0].0.chrome { &self.view.screen.url } else { action };
        let key = Key::of("search").and(text).and(&route::family(place));
        Some(Prospect {
            score: liking,
            key,
            words: "search".to_owned(),
            deed: Deed::Send { form: number, button, wishes },
        })
    }
}
