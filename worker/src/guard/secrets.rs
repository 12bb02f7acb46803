//! Keeps passwords, cookies, tokens and keys out of everything that leaves the worker.

use std::collections::VecDeque;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use parking_lot::RwLock;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use throng_shared::config::{Config, LoginStep, Secret};
use throng_shared::{marker, pattern};

use crate::driver::Event;

const REDACTED: &str = "[redacted]";
/// Cookies come and go with sessions, and only the latest are remembered.
const MAX_LEARNED: usize = 256;
/// Anything shorter may also be an ordinary word, so it is replaced only where it stands alone in free text.
const DISTINCTIVE: usize = 8;
/// A value this long needs less to count as a token.
const LONG: usize = 16;
/// Where text was cut short, this much of a secret's start is taken for the secret.
const TELLING_START: usize = 6;
/// Pages are never cut to less than this, and other text ends in an ellipsis where it is cut.
const SHORTEST_CUT: usize = 40;
/// Fields whose values Throng chooses from a fixed set or computes.
const STRUCTURAL: &[&str] =
    &["action", "role", "kind", "class", "state", "what", "image", "screenshot", "bug", "sort", "key"];
const ADDRESSES: &[&str] = &["url", "href", "name", "selectors", "element"];

#[derive(Default)]
pub struct Secrets {
    configured: Vec<String>,
    learned: RwLock<VecDeque<String>>,
}

/// Tokens that can be told by their look, or by the name of the parameter that carries them.
fn token() -> &'static regex::Regex {
    pattern!(
        r#"(?i-u)((?:token|secret|password|passwd|api_?key|sess(?:ion)?_?id|signature|auth)=|bearer )[a-z0-9%._~+/-]{12,}|()eyJ[a-z0-9_-]{8,}\.[a-z0-9_-]{8,}\.[a-z0-9_-]*"#
    )
}

fn stored_secrets(storage: &Secret) -> Vec<String> {
    let state: Value = serde_json::from_str(&storage.0).unwrap_or_default();
    let origins = state["origins"].as_array().into_iter().flatten();
    let stores = origins.flat_map(|origin| [&origin["localStorage"], &origin["sessionStorage"]]);
    let mut secrets = Vec::new();
    for entry in stores.chain([&state["cookies"]]).filter_map(Value::as_array).flatten() {
        let (Some(name), Some(value)) = (entry["name"].as_str(), entry["value"].as_str()) else { continue };
        if is_opaque(value) && (is_telling(name) || entry["domain"].is_string() && value.len() >= LONG) {
            secrets.push(value.to_owned());
        } else if let Ok(json) = serde_json::from_str(value) {
            collect_nested(name, &json, &mut secrets);
        }
    }
    secrets
}

fn collect_nested(name: &str, json: &Value, secrets: &mut Vec<String>) {
    match json {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| collect_nested(name, value, secrets)),
        Value::String(value) if value.len() >= LONG && is_telling(name) && is_opaque(value) => {
            secrets.push(value.clone())
        }
        _ => {}
    }
}

fn is_telling(name: &str) -> bool {
    pattern!(r"(?i)sess|token|auth|sid|key|secret|csrf|jwt").is_match(name)
}

fn is_opaque(value: &str) -> bool {
    pattern!(r"^[A-Za-z0-9%._~+/=:|-]{8,}$").is_match(value)
        && !value.contains("://")
        && !value.starts_with('/')
        && !marker::is_in(value)
}

impl Secrets {
    pub fn new(config: &Config) -> Self {
        let mut plain: Vec<String> = Vec::new();
        for value in config.headers.values().filter(|value| value.0.len() >= DISTINCTIVE) {
            plain.extend(
                [value.0.as_str()]
                    .into_iter()
                    .chain(value.0.split(' ').filter(|word| word.len() >= DISTINCTIVE))
                    .map(str::to_owned),
            );
        }
        // A shorter key is a stand-in for a server that wants none.
        plain.extend(config.model_keys().map(|key| key.0.clone()).filter(|key| key.len() >= DISTINCTIVE));
        for login in config.login.iter() {
            for account in &login.accounts {
                plain.extend([&account.password].into_iter().chain(&account.totp).map(|secret| secret.0.clone()));
                plain.push(BASE64_STANDARD.encode(format!("{}:{}", account.username, account.password.0)));
            }
            plain.extend(login.steps.iter().filter_map(|step| match step {
                LoginStep::Fill { value, .. } if !pattern!(r"\{(username|password|totp)\}").is_match(&value.0) => {
                    Some(value.0.clone())
                }
                _ => None,
            }));
            plain.extend(login.storage_state.iter().flat_map(stored_secrets));
        }
        let spellings = |secret: &String| {
            let encoded: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
            let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
            let json = secret.replace('\\', r"\\").replace('"', "\\\"");
            let apostrophes = ["&#39;", "&#x27;"].map(|entity| html.replace('\'', entity));
            [secret.clone(), encoded.replace('+', "%20"), encoded, html, json].into_iter().chain(apostrophes)
        };
        let mut configured: Vec<String> =
            plain.iter().filter(|secret| !secret.is_empty()).flat_map(spellings).collect();
        configured.sort_by(|one, other| (other.len(), other).cmp(&(one.len(), one)));
        configured.dedup();
        Self { configured, learned: RwLock::default() }
    }

    /// Remembers the cookies and tokens in a storage state.
    pub fn learn(&self, storage: &Secret) {
        let mut learned = self.learned.write();
        for secret in stored_secrets(storage) {
            learned.retain(|known| *known != secret);
            learned.push_front(secret);
        }
        learned.truncate(MAX_LEARNED);
    }

    pub fn all(&self) -> Vec<String> {
        self.configured.iter().chain(self.learned.read().iter()).cloned().collect()
    }

    /// Takes the secrets out of an event before an oracle masks or cuts its text, which would disguise them.
    pub fn clean(&self, event: &mut Event) {
        let texts = match event {
            Event::Exception { message: text, .. } | Event::ConsoleError { text, .. } => vec![(text, "")],
            Event::Fatal(fatal) => vec![(&mut fatal.message, "")],
            Event::Reply(reply) if reply.exchange.status >= 400 => {
                vec![(&mut reply.exchange.url, "url"), (&mut reply.exchange.body, "")]
            }
            _ => return,
        };
        let secrets = self.all();
        texts.into_iter().for_each(|(text, field)| redact_text(text, field, &secrets));
    }

    /// The value as JSON, without secrets.
    pub fn encode<T: Serialize>(&self, value: &T) -> String {
        let json = serde_json::to_string(value).expect("shared types have only text keys");
        // A secret that JSON escapes cannot be looked for in the JSON.
        let may_hold = |secret: &String| {
            json.contains(start_of(secret))
                || secret.contains(|letter: char| matches!(letter, '"' | '\\') || letter.is_control())
        };
        if !token().is_match(&json) && !self.configured.iter().chain(self.learned.read().iter()).any(may_hold) {
            return json;
        }
        let mut tree = serde_json::to_value(value).unwrap_or_default();
        redact(&mut tree, "", &self.all());
        tree.to_string()
    }

    pub fn scrub<T: Serialize + DeserializeOwned>(&self, value: &T) -> Option<T> {
        serde_json::from_str(&self.encode(value)).ok()
    }
}

fn redact(value: &mut Value, field: &str, secrets: &[String]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, field, secrets)),
        Value::Object(fields) => fields.iter_mut().for_each(|(field, value)| redact(value, field, secrets)),
        Value::String(text) if !STRUCTURAL.contains(&field) => redact_text(text, field, secrets),
        _ => {}
    }
}

fn start_of(secret: &str) -> &str {
    secret.char_indices().nth(TELLING_START).map_or(secret, |(end, _)| &secret[..end])
}

fn redact_text(text: &mut String, field: &str, secrets: &[String]) {
    let is_address = ADDRESSES.contains(&field);
    let may_end_in_a_cut = !is_address && text.len() >= SHORTEST_CUT;
    for secret in secrets {
        if secret.len() >= DISTINCTIVE {
            *text = text.replace(secret, REDACTED);
        } else if is_address {
            *text = text.replace(&format!("={secret}"), &format!("={REDACTED}"));
        } else {
            *text = throng_shared::text::replace_word(text, secret, REDACTED);
        }
    }
    for secret in secrets.iter().filter(|secret| secret.len() >= DISTINCTIVE) {
        let mut from = 0;
        while let Some(found) = text[from..].find(start_of(secret)) {
            let start = from + found;
            let reach = text.floor_char_boundary(start + secret.len() + 4);
            let end = text[start..reach].find('…').map_or(reach, |length| start + length);
            if secret.starts_with(&text[start..end]) && (end < text.len() || may_end_in_a_cut) {
                text.replace_range(start..end, REDACTED);
            }
            from = start + text[start..].chars().next().map_or(0, char::len_utf8);
        }
    }
    *text = token().replace_all(text, format!("${{1}}{REDACTED}")).into_owned();
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use throng_shared::config::{Account, Login};

    use super::*;

    fn knowing(password: &str) -> Secrets {
        let account = Account { username: "u".to_owned(), password: Secret(password.to_owned()), ..Account::default() };
        Secrets::new(&Config {
            login: Some(Login { accounts: vec![account], ..Login::default() }),
            ..Config::default()
        })
    }

    #[test]
    fn a_password_is_redacted_however_it_is_spelled() {
        let json =
            knowing("p\"a ss&word").encode(&json!({"message": "bad p\"a ss&word", "url": "/?p=p%22a+ss%26word"}));
        assert_eq!(json, r#"{"message":"bad [redacted]","url":"/?p=[redacted]"}"#);
    }

    #[test]
    fn an_escaped_password_and_the_start_of_a_cut_one_are_redacted() {
        let json = knowing("password<&>1").encode(&["password&lt;&amp;&gt;1", "bad password<…", "Change password"]);
        assert_eq!(json, r#"["[redacted]","bad [redacted]…","Change password"]"#);
    }

    #[test]
    fn a_password_that_is_a_common_word_leaves_trails_usable() {
        let json = knowing("admin").encode(&json!({"message": "password admin", "url": "/admin/"}));
        assert_eq!(json, r#"{"message":"password [redacted]","url":"/admin/"}"#);
    }

    #[test]
    fn session_cookies_and_tokens_in_urls_are_redacted() {
        let secrets = Secrets::default();
        secrets.learn(&Secret(json!({"cookies": [{"name": "sid", "value": "a1b2c3d4e5"}]}).to_string()));
        assert_eq!(
            secrets.encode(&"a1b2c3d4e5 /x?access_token=0123456789abcdef&a=1"),
            r#""[redacted] /x?access_token=[redacted]&a=1""#
        );
    }
}
