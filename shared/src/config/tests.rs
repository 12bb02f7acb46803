use std::{env, io};

use super::*;
use crate::yaml::YamlError;

const AWKWARD: &str = " sword#fish: '\"${HOME}\n";
const STATE: &str = r#"{"cookies": [{"name": "id", "value": "swordfish", "domain": "localhost"}], "origins": []}"#;

fn parse(text: &str) -> Result<Config, YamlError> {
    let variable = |name: &str| match name {
        "AWKWARD" => Ok(AWKWARD.to_owned()),
        "TOKEN" => Ok("swordfish".to_owned()),
        "EMPTY" => Ok(String::new()),
        _ => Err(env::VarError::NotPresent),
    };
    let file = |path: &str| match path {
        "state.json" => Ok(STATE.to_owned()),
        "broken.json" => Ok(r#"{"cookies": "swordfish"}"#.to_owned()),
        "package.json" => Ok(r#"{"name": "swordfish"}"#.to_owned()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    Config::parse(text, &Sources { variable: &variable, file: &file })
}

fn login(keys: &str) -> Login {
    parse(&format!("login:\n  username: ann\n  {keys}")).unwrap().login.unwrap()
}

#[test]
fn an_empty_file_is_the_default() {
    assert_eq!(parse("login:\nheaders:\n").unwrap(), Config::default());
}

#[test]
fn a_password_arrives_exactly_as_given() {
    for (written, password) in [
        ("007", "007"),
        ("${AWKWARD}", AWKWARD),
        ("a${TOKEN}${EMPTY}b", "aswordfishb"),
        ("$$a$${TOKEN}$", "$$a${TOKEN}$"),
    ] {
        assert_eq!(login(&format!("password: {written}")).accounts[0].password.0, password);
    }
}

#[test]
fn origins_seeds_and_keys_are_normalised() {
    let login = login(
        "password: x\n  totp: jbsw y3dp ehpk 3pxp==\n  origins: ['HTTPS://Id.Example.com:443/in', 'http://[::1]:81']\n  \
         steps:\n  - Fill: {field: Code, value: '{totp}'}\n  - press: enter",
    );
    assert_eq!(login.accounts[0].totp, Some(Secret("JBSWY3DPEHPK3PXP".to_owned())));
    assert_eq!(login.origins, ["https://id.example.com", "http://[::1]:81"]);
    let fill = LoginStep::Fill { field: Glob("Code".to_owned()), value: Secret("{totp}".to_owned()) };
    assert_eq!(login.steps, [fill, LoginStep::Press("Enter".to_owned())]);
}

#[test]
fn a_storage_state_needs_no_account() {
    let login = parse("login: {storage_state: state.json}").unwrap().login.unwrap();
    assert_eq!(login, Login { storage_state: Some(Secret(STATE.to_owned())), ..Login::default() });
}

#[test]
fn a_reset_hook_is_a_url_or_a_request() {
    let hook = |method: &str| Some(ResetHook { url: "/reset".to_owned(), method: method.to_owned() });
    assert_eq!(parse("reset: /reset").unwrap().reset, hook("POST"));
    assert_eq!(parse("Reset: {URL: /reset, Method: delete}").unwrap().reset, hook("DELETE"));
}

#[test]
fn scripts_are_not_expanded() {
    let config = parse("invariants:\n- name: n\n  script: '`${TOKEN}` != 1'").unwrap();
    assert_eq!(config.invariants[0].rule, InvariantRule::Script("`${TOKEN}` != 1".to_owned()));
}

#[test]
fn every_rule_has_a_name_and_values_keep_their_order() {
    let config =
        parse("include: {widgets: Add*}\nexclude: {urls: /admin/*}\nvalues: {Zip_Code: 01234, Age: 7}").unwrap();
    assert_eq!(
        config.rule_names(),
        ["include.widgets: Add*", "exclude.urls: /admin/*", "values: Zip_Code", "values: Age"]
    );
    assert_eq!(config.values[0].1, "01234");
}

#[test]
fn mistakes_are_explained_with_their_line_and_without_their_value() {
    let signed_in = |keys| format!("login:\n  username: ann\n  password: swordfish\n  {keys}");
    let plain = |text: &str| text.to_owned();
    for (text, line, expected) in [
        (plain("headers:\n  A: ${MISSING}"), 2, "MISSING is not set"),
        (plain("headers:\n  A: ${EMPTY}"), 2, "EMPTY is empty"),
        (plain("headers:\n  A: ${swordfish"), 2, "write `$${`"),
        (plain("headers:\n  A: x${AWKWARD}x"), 2, "one line of printable ASCII"),
        (plain("headers:\n  Bearer swordfish: x"), 2, "not a header name"),
        (plain("headers:\n  X-A: swordfish\n  x-a: b"), 3, "duplicate header"),
        (plain("headers:\n  Host: swordfish"), 2, "sets the `host` header itself"),
        (plain("values:\n  Code: ${TOKEN}"), 2, "kept in trails"),
        (plain("start_urls:\n- /a\n- localhost:3000/swordfish"), 3, "not a web address"),
        (plain("reset: http://ann:swordfish@localhost/"), 1, "holds credentials"),
        (plain("reset:\n  url: /r\n  method: swordfish"), 3, "one of GET, POST"),
        (plain("reset:\n  url: /r\n  metod: GET"), 3, "did you mean `method`?"),
        (plain("exclude:\n  - /admin"), 1, "the keys are urls, widgets"),
        (plain("exclude:\n  urls: ''"), 2, "`exclude.urls` is empty"),
        (plain("mask:\n  regions:\n  - #card\n"), 3, "needs quotes"),
        (plain("invariants:\n- name: a"), 2, "exactly one of"),
        (plain("invariants:\n- {name: a, script: b, never_text: c}"), 2, "exactly one of"),
        (plain("invariants:\n- {name: a, script: b}\n- {name: a, script: c}"), 3, "same name"),
        (plain("login:\n  password: swordfish"), 2, "`login.username` is missing"),
        (plain("login:\n  url: /in"), 2, "no way to sign in"),
        (plain("login:\n  accounts:\n  - username: ann"), 3, "`password` is missing"),
        (signed_in("accounts: {username: bo, password: x}"), 2, "both `accounts`"),
        (signed_in("totp: swordfish1"), 4, "not a Base32 seed"),
        (signed_in("origins: swordfish.example.com"), 4, "takes origins"),
        (signed_in("origins: https://*.example.com"), 4, "takes origins"),
        (signed_in("steps: {click: a, press: Enter}"), 4, "exactly one of"),
        (signed_in("steps: {fill: {field: a, value: {password}}}"), 4, "needs quotes"),
        (signed_in("steps: {fill: {field: a, value: '{totp}'}}"), 4, "no `totp` seed"),
        (signed_in("storage_state: absent.json"), 4, "cannot be read"),
        (signed_in("storage_state: broken.json"), 4, "not a Playwright storage state"),
        (signed_in("storage_state: package.json"), 4, "not a Playwright storage state"),
    ] {
        let error = parse(&text).unwrap_err();
        let message = error.to_string();
        assert!(message.contains(expected) && !message.contains("swordfish"), "{text:?} gave {message:?}");
        assert_eq!(error.line(), Some(line), "{text:?} gave {message:?}");
    }
}

#[test]
fn the_examples_in_the_manual_parse() {
    let sources = Sources { variable: &|_| Ok("JBSWY3DPEHPK3PXP".to_owned()), file: &|_| Ok(STATE.to_owned()) };
    let manual = concat!(include_str!("../../../docs/configuration.md"), include_str!("../../../docs/login.md"));
    let examples: Vec<_> = manual.split("```").filter_map(|block| block.strip_prefix("yaml")).collect();
    assert!(examples.len() >= 10);
    for example in examples {
        assert_ne!(Config::parse(example, &sources).expect(example), Config::default());
    }
}
