//! Mutated input for what masks an app's text and checks a model's.

use serde_json::json;
use throng_fuzz::Fuzz;
use throng_shared::config::{Account, Config, Login, Secret};
use throng_shared::screen::Widget;

use crate::guard::{Secrets, harmless};

#[test]
fn fuzz_no_password_leaves_the_worker() {
    let samples = [
        "p\"a ss&word\nbad p\"a ss&word…",
        "Pässwort<1>\n/?p=P%C3%A4sswort&token=0123456789abcdef",
        "dact\n[redacted]",
    ];
    Fuzz::of(samples).check(|text| {
        let (password, around) = text.split_once('\n').unwrap_or((text, ""));
        let password = format!("{}-9Xk2Qw7", throng_shared::text::clip(password, 200));
        let account = Account { password: Secret(password.clone()), ..Account::default() };
        let login = Some(Login { accounts: vec![account], ..Login::default() });
        let secrets = Secrets::new(&Config { login, ..Config::default() });
        let encoded: String = url::form_urlencoded::byte_serialize(password.as_bytes()).collect();
        let record = json!({"message": format!("{around}{password}{around}"), "url": format!("/?{around}={encoded}")});
        let clean = secrets.scrub(&record).unwrap();
        assert!(!clean["message"].as_str().unwrap().contains(&password), "{clean}");
        assert!(!clean["url"].as_str().unwrap().contains(&encoded), "{clean}");
        true
    });
}

#[test]
fn fuzz_what_is_learned_from_a_storage_state_is_masked() {
    let state = json!({
        "cookies": [{"name": "sid", "value": "a1b2c3d4e5", "domain": "h"}],
        "origins": [{"localStorage": [{"name": "user", "value": r#"{"auth": {"token": "0123456789abcdefgh"}}"#}]}],
    });
    Fuzz::of([state.to_string()]).check(|state| {
        let secrets = Secrets::default();
        secrets.learn(&Secret(state.to_owned()));
        let clean = secrets.encode(&state);
        assert!(secrets.all().iter().all(|secret| !clean.contains(secret) || "[redacted]".contains(secret)), "{clean}");
        !secrets.all().is_empty()
    });
}

#[test]
fn fuzz_what_a_model_may_type_names_only_reserved_domains() {
    let samples =
        ["ask ann@shop.invalid, https://a.invalid:81/b", "+44 20 7946 0000 or (020) 794-6000", "5555 5555 5555 4444"];
    Fuzz::of(samples).check(|text| {
        let Some(typed) = harmless(text, &Widget { label: "Phone or web site".to_owned(), ..Widget::default() }) else {
            return false;
        };
        for domain in throng_shared::pattern!(r"@([\w-]+(?:\.[\w-]+)+)").captures_iter(&typed) {
            assert!(throng_shared::pattern!(r"(?i)(^|\.)example\.(com|org|net)$").is_match(&domain[1]), "{typed}");
        }
        true
    });
}
