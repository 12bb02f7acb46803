//! What an agent does once it has chosen: one step, a form, or a flow of several forms.

use std::collections::VecDeque;

use rand::RngExt;
use throng_shared::input::InputClass;
use throng_shared::key::Key;
use throng_shared::marker;
use throng_shared::persona::InputHabit;
use throng_shared::record::Tally;
use throng_shared::screen::{Gesture, Role, Widget};
use throng_shared::trail::{Action, Step, Target};

use super::Mind;
use super::attempt::{Attempt, Experiment, Impatience, Verdict};
use super::chance::{self, Chance, Deed, Sort};
use super::form::{Form, field_of, leads_on};
use super::temper::Temper;
use crate::oracle::claims_saved;
use crate::path::{self, Legs, Taken};
use crate::session::Effect;
use crate::view::View;

const MAX_REPEATS: usize = 12;
/// How many fields are filled before a rotation.
const MAX_FIELDS: usize = 4;
const MAX_FLOW_SCREENS: usize = 10;

#[derive(Default)]
pub struct Errand {
    planned: VecDeque<Step>,
    attempt: Option<Attempt>,
    /// The screens of the flow so far. Empty unless the errand goes on to the flow's end.
    flow: Vec<Key>,
    /// The rest of the flow is to be hurried in the same way.
    impatience: Option<Impatience>,
    /// A record that this errand made or changed, to be opened again.
    record: Option<String>,
    /// An awkward value went into the page's state without a request, so its effect has yet to show.
    pub has_primed_the_page: bool,
    /// The app has refused a form that held nothing awkward, and repairs have not helped.
    pub was_turned_away: bool,
    is_repeating: bool,
    was_obstructed: bool,
    has_filled_a_form: bool,
}

pub fn on(widget: &Widget, view: &View, action: Action, intent: &str) -> Step {
    Step::new(action, Some(Target::of(widget, &view.screen)), intent)
}

pub fn clearing_the_way() -> Step {
    Step::new(Action::Press { key: "Escape".to_owned() }, None, "close what is in the way")
}

/// The steps that made a record, with new values everywhere but in the field that is to get a duplicate.
fn again(creation: &[Step], mind: &mut Mind) -> Vec<Step> {
    let mut steps = creation.to_vec();
    for step in &mut steps {
        step.intent = "enter the same value again".to_owned();
        if let Action::Fill { text, class } = &mut step.action
            && *class != InputClass::Duplicate
        {
            *text = marker::replace(text, |_| Some(mind.marker())).into_owned();
        }
    }
    steps
}

/// The click in a row of the list on show that opened the form which has just been sent.
fn opener<'a>(path: &'a [Taken], view: &View) -> Option<&'a Step> {
    let mut steps = path.iter().rev().skip(1).take_while(|taken| !taken.wrote).map(|taken| &taken.step);
    steps.find(|step| {
        let target = step.target.as_ref().filter(|target| step.action == Action::Click && target.row.is_some());
        target.is_some_and(|target| target.locate(&view.screen).is_some())
    })
}

impl Errand {
    pub fn of_steps(steps: impl IntoIterator<Item = Step>) -> Self {
        Self { planned: steps.into_iter().collect(), ..Self::default() }
    }

    pub fn begin(
        chance: &Chance,
        view: &View,
        forms: &[Form<'_>],
        temper: Temper,
        mind: &mut Mind,
        tally: &mut Tally,
    ) -> Self {
        let widget = chance.widget.map(|index| &view.screen.widgets[index]);
        let step =
            |action, intent: &str| Step::new(action, widget.map(|widget| Target::of(widget, &view.screen)), intent);
        let click = || match widget.map(|widget| (widget.role, widget.selected)) {
            Some((Role::Checkbox | Role::Radio, selected)) => step(Action::Check { on: !selected }, "flip the switch"),
            _ if chance.lead.is_core && temper.strategy == throng_shared::persona::Strategy::Core => {
                step(Action::Click, "use a core function")
            }
            _ if chance.lead.sort == Sort::Visit => step(Action::Click, "see where this leads"),
            _ => step(Action::Click, "see what this does"),
        };
        let mut errand = Self::of_steps(match &chance.deed {
            Deed::Form(..) => vec![],
            Deed::Use(Gesture::Double) => vec![step(Action::DoubleClick, "try a double click")],
            Deed::Use(Gesture::Context) => vec![step(Action::RightClick, "look for a menu")],
            Deed::Use(Gesture::Hover) => vec![step(Action::Hover, "look for hidden controls")],
            Deed::Use(Gesture::Drag) => {
                let is_other = |other: &&Widget| widget.is_some_and(|widget| other.handle != widget.handle);
                let spots: Vec<&Widget> = view
                    .screen
                    .widgets
                    .iter()
                    .filter(is_other)
                    .filter(|other| {
                        other.gestures.iter().any(|gesture| matches!(gesture, Gesture::Drop | Gesture::Drag))
                    })
                    .collect();
                let onto = spots
                    .get(mind.rng.random_range(0..spots.len().max(1)))
                    .map(|spot| Box::new(Target::of(spot, &view.screen)));
                vec![onto.map_or_else(click, |onto| step(Action::Drag { onto }, "move it"))]
            }
            Deed::Use(Gesture::Hold) => vec![step(Action::LongPress, "look for a menu")],
            Deed::Use(Gesture::Swipe) => {
                vec![step(Action::Swipe { back: mind.rng.random_bool(0.25) }, "see what is beside it")]
            }
            Deed::Use(_) => vec![click()],
            Deed::Rotate => {
                let fields =
                    view.screen.widgets.iter().filter(|widget| field_of(widget).kind == "text").take(MAX_FIELDS);
                let fill = |field| {
                    on(
                        field,
                        view,
                        Action::Fill { text: mind.marker(), class: InputClass::Plain },
                        "leave something to lose",
                    )
                };
                fields.map(fill).chain(vec![step(Action::Rotate, "see what survives a rotation"); 2]).collect()
            }
            Deed::Resume => vec![step(Action::Resume, "see what survives an interruption")],
            Deed::Repeat => vec![step(Action::Click, "go on to the end"); MAX_REPEATS],
            Deed::Decline => vec![Step { cancels: true, ..step(Action::Click, "think better of it") }],
            Deed::Press(key) => vec![step(Action::Press { key: (*key).to_owned() }, "try a shortcut")],
            Deed::Scroll => vec![step(Action::Scroll, "see what is below")],
            Deed::Reload => vec![step(Action::Reload, "see what survives a reload")],
            Deed::Back => vec![step(Action::Back, "go back")],
        });
        errand.is_repeating = chance.deed == Deed::Repeat;
        if let Deed::Form(number, experiment) = &chance.deed {
            errand.attempt = Some(Attempt::new(&forms[*number], experiment.clone(), temper.habit));
            errand.has_filled_a_form = true;
            tally.flows_started += 1;
        } else if chance.deed == Deed::Use(Gesture::Click)
            && widget.is_some_and(|widget| leads_on(&widget.label) || widget.label.to_lowercase().starts_with("delete"))
        {
            errand.flow.push(view.id);
        }
        errand
    }

    /// Whether it is a form or a flow, which a restless agent may drop.
    pub fn is_lengthy(&self) -> bool {
        self.attempt.is_some() || !self.flow.is_empty()
    }

    pub fn is_unsent(&self) -> bool {
        self.attempt.is_some() && self.flow.is_empty()
    }

    /// After a step of a form could not be taken, once tries to close what lies over it. Says whether to go on.
    pub fn clear_the_way(&mut self) -> bool {
        let Some(attempt) = self.attempt.as_mut().filter(|_| !self.was_obstructed) else { return false };
        (attempt.is_sent, self.was_obstructed) = (false, true);
        self.planned.push_back(clearing_the_way());
        true
    }

    pub fn next(&mut self, view: &View, temper: Temper, mind: &mut Mind, tally: &mut Tally) -> Option<Step> {
        if let Some(step) = self.planned.pop_front() {
            if step.target.as_ref().is_none_or(|target| target.locate(&view.screen).is_some()) {
                return Some(step);
            }
            self.planned.clear();
        }
        if let Some(attempt) = &mut self.attempt {
            attempt.habit = temper.habit;
            return attempt.next(view, mind);
        }
        if let Some(step) = self.flow_on(view, temper, mind) {
            return Some(step);
        }
        tally.flows_finished += u64::from(std::mem::take(&mut self.has_filled_a_form));
        let record = self.record.take()?;
        let shows = |widget: &&Widget| {
            widget.label.contains(&record) || widget.row.as_ref().is_some_and(|row| row.contains(&record))
        };
        let opens = |widget: &&Widget| {
            widget.role == Role::Link
                || throng_shared::pattern!(r"(?i)^(edit|open|view|details)").is_match(&widget.label)
        };
        view.screen
            .widgets
            .iter()
            .filter(shows)
            .find(opens)
            .map(|widget| on(widget, view, Action::Click, "reopen what was changed"))
    }

    /// The first step on the next screen of a flow, if this is one.
    fn flow_on(&mut self, view: &View, temper: Temper, mind: &mut Mind) -> Option<Step> {
        if self.flow.is_empty()
            || self.flow.contains(&view.id)
            || self.flow.len() >= MAX_FLOW_SCREENS
            || !mind.crowd.plan.parts.forms
        {
            self.flow.clear();
            return None;
        }
        self.flow.push(view.id);
        let forms = Form::all(view);
        let Some(number) = forms.iter().position(Form::is_main) else {
            let button = view.screen.widgets.iter().find(|widget| {
                widget.role == Role::Button && !widget.chrome && !widget.incidental && leads_on(&widget.label)
            })?;
            let is_double = self.impatience == Some(Impatience::DoubleSubmit);
            return Some(on(
                button,
                view,
                if is_double { Action::DoubleClick } else { Action::Click },
                "carry the flow on",
            ));
        };
        // Passing through is the cheapest way to try a later screen's choices, for an agent that will finish.
        let chances = chance::list(view, &forms, mind);
        let mut map = mind.map.lock();
        let untried = chances.into_iter().find_map(|chance| match chance.deed {
            Deed::Form(form, experiment @ Experiment::Choose { .. })
                if form == number && temper.restlessness() == 0.0 && map.is_untried(&chance.lead) =>
            {
                Some((chance.lead, experiment))
            }
            _ => None,
        });
        let experiment =
            untried.map_or(Experiment::SendWith { button: forms[number].submits[0].1 }, |(lead, experiment)| {
                map.begin(&lead);
                map.credit(&lead, false);
                experiment
            });
        drop(map);
        self.attempt.insert(Attempt::new(&forms[number], experiment, temper.habit)).next(view, mind)
    }

    /// Takes in what the last step led to. `from` is the screen on which it was taken.
    pub fn learn(
        &mut self,
        from: &View,
        view: &View,
        effect: &Effect,
        path: &[Taken],
        mind: &mut Mind,
        tally: &mut Tally,
    ) {
        if self.is_repeating && !effect.responded {
            self.planned.clear();
        }
        let Some(mut attempt) = self.attempt.take_if(|attempt| attempt.is_sent) else { return };
        let bare = |action, intent: &str| Step::new(action, None, intent);
        if attempt.experiment == Experiment::Impatient(Impatience::LeaveEarly) {
            self.planned.push_back(bare(Action::Back, "leave before the answer comes"));
            return;
        }
        match attempt.judge(view, effect, mind) {
            Verdict::Repairing => return self.attempt = Some(attempt),
            Verdict::Rejected => {
                self.was_turned_away = !matches!(attempt.experiment, Experiment::Vary { .. });
                // An experiment that the app refuses has run its course.
                self.flow.clear();
                return tally.flows_finished +=
                    u64::from(std::mem::take(&mut self.has_filled_a_form) && attempt.experiment != Experiment::Solve);
            }
            Verdict::Accepted => self.flow.push(from.id),
        }

        let markers: Vec<&str> = attempt.typed.values().filter_map(|(text, _)| marker::find(text).next()).collect();
        let class = if let Experiment::Vary { class, .. } = attempt.experiment { class } else { InputClass::Plain };
        if effect.wrote && !markers.is_empty() {
            let creation = path::steps(&path::essence(&path::ending_in_place(path), Legs::None));
            if class == InputClass::Duplicate {
                self.planned.extend(again(&creation, mind));
                return self.flow.clear();
            }
            mind.map.lock().note_creation(markers.join(" "), creation);
        }
        let stays = from.screen.url == view.screen.url;
        let is_worth_checking = match attempt.experiment {
            Experiment::Solve => stays || !markers.is_empty(),
            Experiment::Choose { .. } => stays && from.screen.dialog.is_none(),
            _ => stays && class.habit() == InputHabit::Long && !markers.is_empty(),
        };
        self.has_primed_the_page = class != InputClass::Plain && !effect.requested && from.id == view.id;
        self.record = markers
            .iter()
            .find(|marker| view.screen.echoes.iter().any(|echo| echo.marker == **marker && !echo.passing))
            .map(|marker| (*marker).to_owned());
        self.record.take_if(|_| !effect.wrote || class == InputClass::Plain && attempt.experiment != Experiment::Solve);
        if effect.wrote
            && self.record.is_none()
            && from.id != view.id
            && let Some(opener) = opener(path, view)
            && mind.map.lock().discover(attempt.form.and("reopened"))
        {
            self.planned.push_back(Step { intent: "reopen what was changed".to_owned(), ..opener.clone() });
        }
        match attempt.experiment {
            Experiment::Impatient(Impatience::Reload) => {
                self.planned.push_back(bare(Action::Reload, "reload in mid-flow"))
            }
            Experiment::Impatient(Impatience::BackAndResend) if from.screen.url != view.screen.url => {
                self.planned.push_back(bare(Action::Back, "go back in mid-flow"));
                self.planned.extend(
                    path.last().map(|last| Step { intent: "send the form again".to_owned(), ..last.step.clone() }),
                );
            }
            Experiment::Impatient(impatience) => self.impatience = Some(impatience),
            _ if is_worth_checking && claims_saved(&view.screen).is_some() => {
                self.planned.push_back(bare(Action::Reload, "check that it was saved"));
            }
            _ => {}
        }
    }
}
