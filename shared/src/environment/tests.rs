use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::subsequence;
use proptest::test_runner::RngSeed;

use super::*;
use crate::config::{Config, Sources};

fn names<T: std::str::FromStr<Err = String>>(list: &str) -> Vec<T> {
    list.split(' ').map(|name| name.parse().unwrap()).collect()
}

fn largest() -> Matrix {
    Matrix {
        platforms: vec![Platform::Chromium, Platform::Firefox, Platform::Grid],
        devices: vec![Device::Desktop, Device::Phone],
        locales: names("en-US de-DE ja-JP ar-EG"),
        time_zones: names("UTC Asia/Tokyo America/Lima"),
        color_schemes: vec![ColorScheme::Light, ColorScheme::Dark],
        networks: vec![Network::Fast, Network::Slow],
    }
}

fn matrices() -> impl Strategy<Value = Matrix> {
    fn some<T: Clone + std::fmt::Debug + 'static>(all: Vec<T>) -> impl Strategy<Value = Vec<T>> {
        subsequence(all.clone(), 1..=all.len()).prop_shuffle()
    }
    let all = largest();
    (
        some(all.platforms),
        some(all.devices),
        some(all.locales),
        some(all.time_zones),
        some(all.color_schemes),
        some(all.networks),
    )
        .prop_map(|(platforms, devices, locales, time_zones, color_schemes, networks)| Matrix {
            platforms,
            devices,
            locales,
            time_zones,
            color_schemes,
            networks,
        })
}

/// Every combination that its platform can be given.
fn product(matrix: &Matrix) -> Vec<Outfit> {
    fn times<T: Copy>(outfits: Vec<Outfit>, values: &[T], set: fn(Outfit, T) -> Outfit) -> Vec<Outfit> {
        outfits.into_iter().flat_map(|outfit| values.iter().map(move |value| set(outfit, *value))).collect()
    }
    let all = times(vec![Outfit::default()], &matrix.platforms, |outfit, platform| Outfit { platform, ..outfit });
    let all = times(all, &matrix.devices, |outfit, device| Outfit { device, ..outfit });
    let all = times(all, &matrix.locales, |outfit, locale| Outfit { locale: Some(locale), ..outfit });
    let all = times(all, &matrix.time_zones, |outfit, zone| Outfit { time_zone: Some(zone), ..outfit });
    let all = times(all, &matrix.color_schemes, |outfit, color_scheme| Outfit { color_scheme, ..outfit });
    let all = times(all, &matrix.networks, |outfit, network| Outfit { network, ..outfit });
    all.into_iter().filter(|outfit| outfit.fitted() == *outfit).collect()
}

fn pairs(outfits: &[Outfit]) -> BTreeSet<(String, String)> {
    let of = |values: Vec<String>| {
        values.iter().flat_map(|one| values.iter().map(move |other| (one.clone(), other.clone()))).collect::<Vec<_>>()
    };
    outfits.iter().flat_map(|outfit| of(outfit.values())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_two_values_that_can_meet_do_so_in_few_environments(matrix in matrices()) {
        let environments = matrix.environments();
        prop_assert!(environments.iter().all(|outfit| outfit.fitted() == *outfit));
        let (possible, met) = (pairs(&product(&matrix)), pairs(&environments));
        prop_assert!(possible.is_subset(&met), "{:?} never meet", possible.difference(&met));
        prop_assert_eq!(environments.iter().collect::<BTreeSet<_>>().len(), environments.len());
        prop_assert!(environments.len() <= 2 * matrix.fewest_environments() + 2, "{}", environments.len());
    }
}

#[test]
fn no_lists_give_the_default_alone_and_the_first_values_come_first() {
    assert_eq!(Matrix::default().environments(), [Outfit::default()]);
    let matrix = Matrix { devices: vec![Device::Phone, Device::Desktop], locales: names("fr de"), ..Matrix::default() };
    assert_eq!(matrix.environments()[0].traits(), ["phone", "fr"]);
}

#[test]
fn a_value_that_no_platform_can_be_given_is_named() {
    let firefox = Matrix { platforms: vec![Platform::Firefox], ..largest() };
    assert_eq!((firefox.unusable_value().as_deref(), largest().unusable_value()), (Some("slow network"), None));
}

#[test]
fn the_settings_take_any_spelling_and_say_what_is_wrong_where() {
    let sources = Sources { variable: &|_| Ok("sesame".to_owned()), file: &|_| Ok(String::new()) };
    let text = "environments:\n  locales: [PT_br, zh-hant-tw]\n  time-zones: asia/tokyo\n  colour_schemes: [Dark]\n\
                webdriver:\n  capabilities: {browserName: chrome, 'a:options': {keys: ['${KEY}']}}";
    let config = Config::parse(text, &sources).unwrap();
    let traits: Vec<String> =
        config.environments.environments().iter().map(|outfit| outfit.traits().join(" ")).collect();
    assert_eq!(traits, ["pt-BR Asia/Tokyo dark", "zh-Hant-TW Asia/Tokyo dark"]);
    assert!(config.capabilities.unwrap().0.contains(r#""a:options":{"keys":["sesame"]}"#));
    for (line, expected) in [
        ("locales: German", "like de-DE"),
        ("time_zones: [Mars/Olympus]", "like Asia/Tokyo"),
        ("browsers: [android]", "firefox"),
        ("viewports: [phone, Phone]", "twice"),
    ] {
        let error = Config::parse(&format!("environments:\n  {line}"), &sources).unwrap_err();
        assert!(error.line() == Some(2) && error.to_string().contains(expected), "{error}");
    }
}
