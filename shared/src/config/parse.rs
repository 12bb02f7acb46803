//! Turns the text of `throng.yaml` into a checked [`Config`].

use std::collections::BTreeMap;

use http::{HeaderName, HeaderValue};

use super::file::{ConfigFile, InvariantFile, ResetFile, RulesFile, Text};
use super::value::{Checked, Sources, filled, substitute};
use super::{Config, Glob, Invariant, InvariantRule, Mask, ResetHook, Rules, Secret, login};
use crate::yaml::{self, Entries, Located, YamlError};

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
/// Headers that describe one request's transport, which a browser does not let anyone else set.
const BROWSER_HEADERS: [&str; 5] = ["connection", "content-length", "host", "transfer-encoding", "upgrade"];

impl Config {
    /// Variables are expanded after parsing, so what they hold is never read as YAML.
    pub fn parse(text: &str, sources: &Sources) -> Result<Config, YamlError> {
        let file: ConfigFile = yaml::parse(text)?;
        let regions = file.mask.regions.iter().map(|selector| sources.text("mask.regions", selector));
        Ok(Config {
            login: file.login.map(|section| login::login(section, sources)).transpose()?,
            headers: headers(&file.headers, sources)?,
            start_urls: file.start_urls.iter().map(|url| sources.link("start_urls", url)).collect::<Checked<_>>()?,
            include: rules("include", &file.include, sources)?,
            exclude: rules("exclude", &file.exclude, sources)?,
            values: file.values.0.iter().map(|(field, text)| value(field, text)).collect::<Checked<_>>()?,
            reset: file.reset.map(|hook| reset(hook, sources)).transpose()?,
            invariants: invariants(&file.invariants, sources)?,
            android: file.android.check(sources)?,
            mask: Mask {
                fields: sources.globs("mask.fields", &file.mask.fields)?,
                regions: regions.collect::<Checked<_>>()?,
            },
            environments: file.environments.check()?,
            capabilities: file.webdriver.capabilities(sources)?,
            model: None,
        })
    }
}

fn headers(entries: &Entries<Text>, sources: &Sources) -> Checked<BTreeMap<String, Secret>> {
    let mut first_lines = BTreeMap::new();
    let mut headers = BTreeMap::new();
    for (name, text) in &entries.0 {
        let Ok(lower) = HeaderName::try_from(&name.value) else {
            return Err(name.error("this is not a header name; use letters, digits and `-`, with no spaces"));
        };
        if BROWSER_HEADERS.contains(&lower.as_str()) {
            return Err(name.error(format!("the browser sets the `{lower}` header itself; remove it")));
        }
        if let Some(first) = first_lines.insert(lower.to_string(), name.line) {
            return Err(name.error(format!("duplicate header, first given on line {first}; keep one of the two")));
        }
        let value = sources.secret(text)?.0.trim().to_owned();
        if !HeaderValue::try_from(&value).is_ok_and(|value| value.to_str().is_ok()) {
            return Err(text.error("a header value must be one line of printable ASCII; encode anything else"));
        }
        headers.insert(name.value.clone(), Secret(value));
    }
    Ok(headers)
}

fn rules(section: &str, file: &RulesFile, sources: &Sources) -> Checked<Rules> {
    Ok(Rules {
        urls: sources.globs(&format!("{section}.urls"), &file.urls)?,
        widgets: sources.globs(&format!("{section}.widgets"), &file.widgets)?,
    })
}

fn value(field: &Text, text: &Text) -> Checked<(Glob, String)> {
    let typed = substitute(text, |name| {
        Err(format!(
            "`values` cannot use the variable {name}, since what agents type is kept in trails and reports; \
             write the value out, or put a secret under `login`"
        ))
    })?;
    Ok((Glob(filled("values", field, &field.value)?), typed))
}

fn reset(file: Located<ResetFile>, sources: &Sources) -> Checked<ResetHook> {
    let (url, method) = match file.value {
        ResetFile::Url(value) => (Located { line: file.line, value }, None),
        ResetFile::Request(request) => (request.url, request.method),
    };
    let method = method.map(|method| sources.choice("reset.method", &method, &METHODS)).transpose()?;
    Ok(ResetHook { url: sources.url("reset", &url)?, method: method.unwrap_or_else(|| "POST".to_owned()) })
}

fn invariants(files: &[Located<InvariantFile>], sources: &Sources) -> Checked<Vec<Invariant>> {
    let mut first_lines = BTreeMap::new();
    let check = |file: &Located<InvariantFile>| {
        let InvariantFile { name, url, never_text, always_text, script } = &file.value;
        let rule = match (never_text, always_text, script) {
            (Some(text), None, None) => InvariantRule::NeverText(sources.text("never_text", text)?),
            (None, Some(text), None) => InvariantRule::AlwaysText(sources.text("always_text", text)?),
            // JavaScript has its own use for `${`.
            (None, None, Some(script)) => InvariantRule::Script(filled("script", script, &script.value)?),
            _ => return Err(file.error("an invariant takes exactly one of never_text, always_text, script")),
        };
        let name = sources.text("name", name)?;
        if let Some(first) = first_lines.insert(name.clone(), file.line) {
            return Err(file.error(format!("the invariant on line {first} has the same name; rename one of the two")));
        }
        Ok(Invariant { name, url: url.as_ref().map(|url| sources.glob("url", url)).transpose()?, rule })
    };
    files.iter().map(check).collect()
}
