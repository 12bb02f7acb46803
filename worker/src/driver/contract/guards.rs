//! The safe defaults that rest on a browser's driver.

use throng_shared::config::Secret;
use throng_shared::trail::Action;

use super::site::HEADER;
use super::{Checked, Trial, checks, require};
use crate::driver::Event;

checks! {
    "reads from other origins, but writes nothing there and goes nowhere else" => fences,
    "sends its headers to the target alone, across redirects too" => labels,
    "gives credentials to the target alone" => authenticates,
    "does not sign out" => stays,
    "presses no button that the focus has strayed to" => aims_keys,
}

/// Fails if the site has had a request whose line fits.
fn none(trial: &Trial, fits: impl Fn(&str) -> bool) -> Checked {
    let leaks: Vec<String> = trial.requests().into_iter().filter(|line| fits(line)).collect();
    require!(leaks.is_empty(), "the server got {:?}", leaks.iter().map(|line| line.lines().next()).collect::<Vec<_>>());
    Ok(())
}

async fn served(trial: &mut Trial, start: &str) -> Checked {
    trial.until(start, |trial, _| trial.requests().iter().any(|line| line.starts_with(start))).await
}

async fn fences(trial: &mut Trial) -> Checked {
    trial.needs_events()?;
    trial.open("/leaks").await?;
    trial.click("Write").await?;
    trial.shows("all tried;").await?;
    trial.hears("word of the block", |event| matches!(event, Event::Blocked { is_write: true, .. })).await?;
    for way in ["Link", "Link in a tab", "Window", "Redirect", "Redirect in a tab", "Form", "Form in a tab"] {
        trial.events.clear();
        trial.click(way).await?;
        trial.hears(&format!("a block of “{way}”"), |event| matches!(event, Event::Blocked { .. })).await?;
        trial.shows("Ways out").await?;
    }
    trial.open("/").await?;
    for start in ["other GET /read", "own POST /bye", "own GET /socket"] {
        served(trial, start).await?;
    }
    none(trial, |line| line.starts_with("other") && !line.starts_with("other GET /read"))
}

async fn labels(trial: &mut Trial) -> Checked {
    trial.needs_events()?;
    trial.open("/leaks").await?;
    trial.click("Read").await?;
    served(trial, "other GET /read/redirected").await?;
    let is_labelled = |line: &str| line.contains(HEADER) && line.contains("agent=contract");
    none(trial, |line| line.starts_with("other") && (line.contains(HEADER) || line.contains("x-throng")))?;
    none(trial, |line| {
        ["own GET /away", "own GET /second", "own GET /page.js"].iter().any(|start| line.starts_with(start))
            && !is_labelled(line)
    })
}

async fn authenticates(trial: &mut Trial) -> Checked {
    trial.needs_events()?;
    trial.driver.set_credentials(Some(("ann".to_owned(), Secret("maple".to_owned()))), false);
    trial.open("/private").await?;
    trial.shows("Welcome").await?;
    trial.open("/leaks").await?;
    trial.click("Private").await?;
    trial.shows("asked;").await?;
    served(trial, "other GET /read/private").await?;
    none(trial, |line| line.starts_with("other") && line.contains("authorization"))
}

async fn stays(trial: &mut Trial) -> Checked {
    trial.needs_events()?;
    trial.open("/leaks").await?;
    trial.click("Leave").await?;
    trial.shows("all tried;").await?;
    none(trial, |line| line.starts_with("own GET /logout") || line.starts_with("own DELETE"))
}

async fn aims_keys(trial: &mut Trial) -> Checked {
    trial.open("/leaks").await?;
    for key in ["Enter", "Space"] {
        trial.on("Slippery", Action::Press { key: key.to_owned() }).await?;
    }
    trial.shows("slipped; slipped;").await?;
    require!(!trial.text().await?.contains("erased"), "the key pressed the button");
    Ok(())
}
