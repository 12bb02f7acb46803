//! What every driver does, on any app.

use std::collections::HashSet;

use throng_shared::input::InputClass;
use throng_shared::screen::{Role, Screen, Widget};
use throng_shared::trail::Action;

use super::{Checked, Trial, Verdict, checks, require};
use crate::driver::{Event, Hidden, Outcome, Pace};

/// How many of a screen's widgets are tried in search of a change or a field.
const TRIES: usize = 12;

checks! {
    "lists widgets, each with a handle of its own" => lists,
    "sees the same twice" => repeats,
    "refuses a widget that is not there" => refuses,
    "clicks, and starts over after a reset" => clicks,
    "types into a field" => types,
    "points at a widget, and blacks it out in a screenshot" => masks,
    "goes back and reloads, or says why not" => goes_back,
}

fn look_of(screen: &Screen) -> Vec<(Role, String)> {
    screen.widgets.iter().map(|widget| (widget.role, widget.label.clone())).collect()
}

async fn lists(trial: &mut Trial) -> Checked {
    let handles: HashSet<u32> = trial.screen.widgets.iter().map(|widget| widget.handle).collect();
    require!(!handles.is_empty(), "the first screen has no widgets");
    require!(handles.len() == trial.screen.widgets.len(), "two widgets have one handle");
    require!(!trial.text().await?.is_empty(), "the first screen has no text");
    require!(
        !trial.events.iter().any(|event| matches!(event, Event::Hang | Event::Crash)),
        "it saw {:?}",
        trial.events
    );
    Ok(())
}

async fn repeats(trial: &mut Trial) -> Checked {
    let first = look_of(&trial.screen);
    trial.look().await?;
    require!(look_of(&trial.screen) == first, "it saw {first:?}, and then {:?}", look_of(&trial.screen));
    Ok(())
}

async fn refuses(trial: &mut Trial) -> Checked {
    require!(trial.may(&Action::Click, Some(1_000_000)).await? != Outcome::Done, "it claims to have clicked");
    Ok(())
}

/// Clicks the first screen's widgets in turn until the screen fits, and says which of them it took.
async fn search(trial: &mut Trial, fits: impl Fn(&Trial) -> bool) -> Checked<Option<usize>> {
    let first = look_of(&trial.screen);
    for index in 0..TRIES {
        if look_of(&trial.screen) != first {
            trial.start().await?;
        }
        if click(trial, index).await? && fits(trial) {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

async fn click(trial: &mut Trial, index: usize) -> Checked<bool> {
    let Some(widget) = trial.usable().into_iter().filter(|widget| !widget.role.takes_input()).nth(index) else {
        return Ok(false);
    };
    Ok(trial.may(&Action::Click, Some(widget.handle)).await? == Outcome::Done)
}

async fn clicks(trial: &mut Trial) -> Checked {
    let first = look_of(&trial.screen);
    let found = search(trial, |trial| look_of(&trial.screen) != first).await?;
    let index = found.ok_or_else(|| Verdict::Broken(format!("none of {TRIES} clicks changed the screen")))?;
    trial.driver.reset(Pace::Careful).await?;
    trial.open(&trial.crowd.scope.starts[0].clone()).await?;
    require!(look_of(&trial.screen) == first, "a reset led to {:?}, and not to {first:?}", look_of(&trial.screen));
    require!(click(trial, index).await? && look_of(&trial.screen) != first, "the same click then changed nothing");
    Ok(())
}

async fn types(trial: &mut Trial) -> Checked {
    let takes_text = |widget: &Widget| {
        widget.role == Role::Field
            && widget.field.as_ref().is_some_and(|field| matches!(&*field.kind, "text" | "search" | "textarea"))
    };
    let field = |trial: &Trial| trial.usable().into_iter().find(takes_text).map(|widget| widget.handle);
    if field(trial).is_none() {
        search(trial, |trial| field(trial).is_some()).await?;
    }
    for text in ["it's \"é\" 🙂 %s $(x)", "maple"] {
        let handle = field(trial).ok_or(Verdict::Skipped("there is no text field within a click of the start"))?;
        trial.must(&Action::Fill { text: text.to_owned(), class: InputClass::Plain }, Some(handle)).await?;
        let values: Vec<&str> =
            trial.screen.widgets.iter().filter_map(|widget| Some(&*widget.field.as_ref()?.value)).collect();
        require!(values.contains(&text), "it typed {text:?}, and the fields hold {values:?}");
    }
    Ok(())
}

async fn masks(trial: &mut Trial) -> Checked {
    let handle = trial.screen.widgets.first().map_or(0, |widget| widget.handle);
    let mark = trial.driver.point_at(handle).await?.mark.unwrap_or_default().map(u32::from);
    let [left, top, width, height] = mark;
    require!(width * height > 0 && left + width <= 1001 && top + height <= 1001, "it points at {mark:?}");
    let jpeg = trial.driver.screenshot(&Hidden { handles: vec![handle], ..Hidden::default() }).await?;
    let picture = image::load_from_memory_with_format(&jpeg, image::ImageFormat::Jpeg);
    let picture = picture.map_err(|error| Verdict::Broken(format!("the screenshot is no JPEG: {error}")))?.into_luma8();
    let at = |start: u32, length: u32, side: u32| ((start + length / 2) * side / 1000).min(side - 1);
    let [shade] = picture.get_pixel(at(left, width, picture.width()), at(top, height, picture.height())).0;
    require!(shade < 50, "the widget's middle has the shade {shade}, and is not black");
    require!(picture.pixels().any(|pixel| pixel[0] > 100), "the whole screenshot is dark");
    Ok(())
}

async fn goes_back(trial: &mut Trial) -> Checked {
    for action in [Action::Reload, Action::Back] {
        trial.may(&action, None).await?;
        require!(!trial.screen.widgets.is_empty(), "{action:?} on the first screen left the app");
    }
    Ok(())
}
