//! Checks the `login` section.

use serde::Deserialize;

use super::file::{AccountFile, LoginFile, StepFile, Text};
use super::value::{Checked, Sources};
use super::{Account, Login, LoginStep, Secret};
use crate::yaml::{Located, YamlError};

const KEYS: [&str; 8] = ["Enter", "Tab", "Escape", "Space", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

pub fn login(section: Located<LoginFile>, sources: &Sources) -> Checked<Login> {
    let Located { line, value: mut file } = section;
    let mistake = |message| Err(YamlError::new(line, message));
    match (file.username, file.password, file.totp, file.role) {
        (None, None, None, None) => {}
        _ if !file.accounts.is_empty() => {
            return mistake("`login` has both `accounts` and an account of its own; move that one into the list");
        }
        (Some(username), Some(password), totp, role) => {
            file.accounts.push(AccountFile { username, password, totp, role })
        }
        (None, ..) => return mistake("`login.username` is missing or has no value; add it"),
        (_, None, ..) => {
            return mistake("`login.password` is missing or has no value; add it, as in `${APP_PASSWORD}`");
        }
    }
    if file.accounts.is_empty() && file.storage_state.is_none() {
        return mistake("`login` has no way to sign in; give `username` and `password`, `accounts` or `storage_state`");
    }
    let accounts = file.accounts.iter().map(|file| account(file, sources)).collect::<Checked<Vec<_>>>()?;
    Ok(Login {
        url: file.url.map(|url| sources.link("login.url", &url)).transpose()?,
        origins: file.origins.iter().map(|origin| sources.origin("login.origins", origin)).collect::<Checked<_>>()?,
        steps: file.steps.iter().map(|file| step(file, &accounts, sources)).collect::<Checked<_>>()?,
        storage_state: file.storage_state.map(|path| storage_state(&path, sources)).transpose()?,
        accounts,
    })
}

fn account(file: &AccountFile, sources: &Sources) -> Checked<Account> {
    Ok(Account {
        username: sources.text("username", &file.username)?,
        password: sources.secret(&file.password)?,
        totp: file.totp.as_ref().map(|seed| sources.totp(seed)).transpose()?,
        role: file.role.as_ref().map(|role| sources.text("role", role)).transpose()?,
    })
}

fn step(file: &Located<StepFile>, accounts: &[Account], sources: &Sources) -> Checked<LoginStep> {
    let StepFile { open, click, fill, press } = &file.value;
    Ok(match (open, click, fill, press) {
        (Some(url), None, None, None) => LoginStep::Open(sources.link("open", url)?),
        (None, Some(label), None, None) => LoginStep::Click(sources.glob("click", label)?),
        (None, None, Some(fill), None) => {
            let value = sources.secret(&fill.value)?;
            if value.0.contains("{totp}") && accounts.iter().any(|account| account.totp.is_none()) {
                return Err(fill.value.error("this step types `{totp}`, but an account has no `totp` seed; add it"));
            }
            LoginStep::Fill { field: sources.glob("field", &fill.field)?, value }
        }
        (None, None, None, Some(key)) => LoginStep::Press(sources.choice("press", key, &KEYS)?),
        _ => return Err(file.error("a step takes exactly one of open, click, fill, press; start each with `- `")),
    })
}

/// What every file written by Playwright's `storageState()` has.
#[derive(Deserialize)]
struct StorageState {
    #[serde(default)]
    cookies: Vec<Item>,
    #[serde(default)]
    origins: Vec<OriginState>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the shape is checked")]
struct OriginState {
    origin: url::Url,
    #[serde(default, rename = "localStorage")]
    local_storage: Vec<Item>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "only the shape is checked")]
struct Item {
    name: String,
    value: String,
}

fn storage_state(path: &Text, sources: &Sources) -> Checked<Secret> {
    let advice = "save one from a signed-in browser with `npx playwright codegen --save-storage=FILE URL`";
    let mistake = |problem: String| path.error(format!("`login.storage_state` {problem}; {advice}"));
    let json = (sources.file)(&sources.text("login.storage_state", path)?)
        .map_err(|error| mistake(format!("cannot be read ({error})")))?;
    let json = json.trim_start_matches('\u{feff}');
    // serde_json's own message can quote a cookie.
    let state: StorageState = serde_json::from_str(json)
        .map_err(|error| mistake(format!("is not a Playwright storage state (see its line {})", error.line())))?;
    if state.cookies.is_empty() && state.origins.is_empty() {
        return Err(mistake("is not a Playwright storage state with `cookies` or `origins` in it".to_owned()));
    }
    Ok(Secret(json.to_owned()))
}
