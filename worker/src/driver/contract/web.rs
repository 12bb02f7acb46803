//! What every browser's driver does, on the site's pages. These note what happens to them.

use throng_shared::environment::{ColorScheme, Device, Means, Outfit};
use throng_shared::input::InputClass;
use throng_shared::trail::{Action, Upload};

use super::{Checked, Trial, checks, require};
use crate::driver::{Act, Event, Outcome, Pace};

checks! {
    "gives a field its keys, its focus and its change, beside another agent" => fills,
    "selects, ticks, uploads and presses keys" => chooses,
    "double-clicks, right-clicks, hovers, drags and scrolls" => points,
    "accepts and cancels dialogs" => answers,
    "waits for what an action sets off" => waits,
    "follows links and tabs, and goes back no further than the start" => travels,
    "sees exceptions, rejections and console errors" => sees_errors,
    "sees a failed request with its body" => sees_failures,
    "sees what fails while a page loads" => sees_early,
    "forgets what was stored, and restores it" => stores,
    "keeps agents apart" => isolates,
    "applies a locale, a time zone, a colour scheme and a phone's screen" => dresses,
    "reports a hang, which stops no other agent" => hangs,
}

fn fill(text: &str) -> Action {
    Action::Fill { text: text.to_owned(), class: InputClass::Plain }
}

fn press(key: &str) -> Action {
    Action::Press { key: key.to_owned() }
}

async fn fills(trial: &mut Trial) -> Checked {
    let _other = trial.neighbour(trial.outfit).await?;
    trial.on("Name", fill("Ann")).await?;
    trial.click("Later").await?;
    trial.shows("name focus; name input; name keydown; name input; name change; name blur;").await
}

async fn chooses(trial: &mut Trial) -> Checked {
    trial.on("Size", Action::Select { option: "Large".to_owned() }).await?;
    trial.on("Gift", Action::Check { on: true }).await?;
    trial.on("File", Action::Upload { file: Upload { name: "a b.txt".to_owned(), base64: "aGk=".to_owned() } }).await?;
    trial.on("Name", press("Enter")).await?;
    trial.shows("sent Large true a b.txt text/plain 2;").await?;
    trial.driver.equip(Outfit { uses: Means::Keyboard, ..trial.outfit });
    let by_keys = trial.click("Later").await;
    trial.driver.equip(trial.outfit);
    by_keys.and(trial.shows("later;").await)
}

async fn points(trial: &mut Trial) -> Checked {
    for action in [Action::Hover, Action::DoubleClick, Action::RightClick, Action::Click, Action::Click] {
        trial.on("Pad", action).await?;
    }
    trial.shows("mouseenter; click; click; dblclick; contextmenu; click; click;").await?;
    let (widget, onto) = (Some(trial.handle("Parcel")?), Some(trial.handle("Bin")?));
    trial.attempt(Act { action: &Action::Drag { onto: Box::default() }, widget, onto, cancels: false }).await?;
    trial.shows("contextmenu; click; click; drop;").await?;
    trial.must(&Action::Scroll, None).await?;
    trial.shows("end;").await
}

async fn answers(trial: &mut Trial) -> Checked {
    trial.click("Ask").await?;
    trial
        .attempt(Act { action: &Action::Click, widget: Some(trial.handle("Ask")?), onto: None, cancels: true })
        .await?;
    trial.shows("answer true; answer false;").await
}

async fn waits(trial: &mut Trial) -> Checked {
    trial.driver.reset(Pace::Careful).await?;
    trial.open("/").await?;
    trial.click("Fetch").await?;
    require!(trial.text().await?.contains("fetched;"), "it looked before the reply had come");
    Ok(())
}

async fn travels(trial: &mut Trial) -> Checked {
    for link in ["Next", "New tab", "Pop-up"] {
        trial.click(link).await?;
        trial.shows("Second page").await?;
        trial.must(&Action::Back, None).await?;
        trial.shows("First page").await?;
    }
    require!(trial.may(&Action::Back, None).await? != Outcome::Done, "it went back beyond the start");
    Ok(())
}

fn is_error(event: &Event, kind: &str, text: &str, function: &str) -> bool {
    matches!(event, Event::Exception { name, message, stack }
        if name == kind && message == text && stack.first().is_some_and(|top| top.function.ends_with(function) && top.url.ends_with("/page.js")))
}

async fn sees_errors(trial: &mut Trial) -> Checked {
    trial.click("Fail").await?;
    trial.hears("the exception", |event| is_error(event, "TypeError", "thrown", "failNow")).await?;
    trial.hears("the rejection", |event| is_error(event, "RangeError", "rejected", "failLater")).await?;
    let is_logged =
        |event: &Event| matches!(event, Event::ConsoleError { text, .. } if text == "3 left {id: 7} Error: logged");
    trial.hears("the console error", is_logged).await
}

fn is_failure(event: &Event, method: &str) -> bool {
    matches!(event, Event::Reply(reply) if reply.exchange.status == 500 && reply.exchange.method == method)
}

async fn sees_failures(trial: &mut Trial) -> Checked {
    trial.click("Save").await?;
    let has_body = |event: &Event| matches!(event, Event::Reply(reply) if reply.exchange.body == "The disk is full");
    trial.hears("the 500", |event| is_failure(event, "POST") && has_body(event)).await?;
    trial.events.clear();
    trial.open("/fail").await?;
    trial.hears("the page's 500", |event| is_failure(event, "GET")).await
}

async fn sees_early(trial: &mut Trial) -> Checked {
    trial.needs_events()?;
    trial.open("/?failing").await?;
    trial.hears("the exception", |event| is_error(event, "TypeError", "thrown", "failNow")).await?;
    trial.hears("the 500", |event| is_failure(event, "GET")).await
}

const STORED: &str = "stored a=1 2 3;";
const NOTHING: &str = "stored null null;";

async fn stores(trial: &mut Trial) -> Checked {
    trial.click("Store").await?;
    trial.must(&Action::Reload, None).await?;
    trial.shows(STORED).await?;
    let storage = trial.driver.storage().await?;
    trial.start().await?;
    trial.shows(NOTHING).await?;
    trial.driver.restore(&storage).await?;
    trial.open("/").await?;
    trial.shows(STORED).await
}

async fn isolates(trial: &mut Trial) -> Checked {
    trial.click("Store").await?;
    trial.neighbour(trial.outfit).await?.shows(NOTHING).await?;
    trial.must(&Action::Reload, None).await?;
    trial.shows(STORED).await
}

async fn dresses(trial: &mut Trial) -> Checked {
    let (locale, time_zone) = ("de-DE".parse().ok(), "Asia/Tokyo".parse().ok());
    let outfit =
        Outfit { locale, time_zone, color_scheme: ColorScheme::Dark, device: Device::Phone, ..trial.outfit }.fitted();
    let mut other = trial.neighbour(outfit).await?;
    other.click("Describe").await?;
    other
        .shows(&format!("de-DE 1,5 Asia/Tokyo {} 390 Mobile touch;", outfit.color_scheme == ColorScheme::Dark))
        .await?;
    require!(
        trial.requests().iter().any(|line| line.contains("accept-language: de-DE")),
        "no request asked for German"
    );
    trial.click("Describe").await?;
    trial.shows("false 1280 Desktop mouse;").await
}

async fn hangs(trial: &mut Trial) -> Checked {
    let mut other = trial.neighbour(trial.outfit).await?;
    other.driver.expect_hang();
    other.click("Hang").await?;
    require!(other.events.contains(&Event::Hang), "it saw only {:?}", other.events);
    trial.click("Later").await?;
    trial.shows("later;").await?;
    other.start().await?;
    other.shows("First page").await
}
