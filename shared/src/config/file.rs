//! `throng.yaml` as it is written, before variables are expanded and values checked.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, Visitor};

use super::environments::{EnvironmentsFile, WebDriverFile};
use crate::yaml::{Entries, Located};

pub type Text = Located<String>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ConfigFile {
    pub login: Option<Located<LoginFile>>,
    pub headers: Entries<Text>,
    pub start_urls: Vec<Text>,
    pub include: RulesFile,
    pub exclude: RulesFile,
    pub values: Entries<Text>,
    pub reset: Option<Located<ResetFile>>,
    pub invariants: Vec<Located<InvariantFile>>,
    pub mask: MaskFile,
    pub android: super::android::AndroidFile,
    pub environments: EnvironmentsFile,
    pub webdriver: WebDriverFile,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LoginFile {
    pub username: Option<Text>,
    pub password: Option<Text>,
    pub totp: Option<Text>,
    pub role: Option<Text>,
    pub accounts: Vec<AccountFile>,
    pub url: Option<Text>,
    pub origins: Vec<Text>,
    pub steps: Vec<Located<StepFile>>,
    pub storage_state: Option<Text>,
}

#[derive(Deserialize)]
pub struct AccountFile {
    pub username: Text,
    pub password: Text,
    pub totp: Option<Text>,
    pub role: Option<Text>,
}

#[derive(Deserialize)]
pub struct StepFile {
    pub open: Option<Text>,
    pub click: Option<Text>,
    pub fill: Option<FillFile>,
    pub press: Option<Text>,
}

#[derive(Deserialize)]
pub struct FillFile {
    pub field: Text,
    pub value: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RulesFile {
    pub urls: Vec<Text>,
    pub widgets: Vec<Text>,
}

#[derive(Deserialize)]
pub struct InvariantFile {
    pub name: Text,
    pub url: Option<Text>,
    pub never_text: Option<Text>,
    pub always_text: Option<Text>,
    pub script: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MaskFile {
    pub fields: Vec<Text>,
    pub regions: Vec<Text>,
}

pub enum ResetFile {
    Url(String),
    Request(RequestFile),
}

#[derive(Deserialize)]
pub struct RequestFile {
    pub url: Text,
    pub method: Option<Text>,
}

impl<'de> Deserialize<'de> for ResetFile {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct UrlOrRequest;

        impl<'de> Visitor<'de> for UrlOrRequest {
            type Value = ResetFile;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a URL, or the keys url and method")
            }

            fn visit_str<E: Error>(self, url: &str) -> Result<ResetFile, E> {
                Ok(ResetFile::Url(url.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<ResetFile, A::Error> {
                RequestFile::deserialize(MapAccessDeserializer::new(map)).map(ResetFile::Request)
            }
        }

        deserializer.deserialize_struct("ResetFile", &["url", "method"], UrlOrRequest)
    }
}
