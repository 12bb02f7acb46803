//! The `environments` and `webdriver` sections.

use serde::Deserialize;
use serde_json::Value;

use super::Secret;
use super::value::{Checked, Sources};
use crate::environment::{ColorScheme, Device, Locale, Matrix, Network, Platform, TimeZone};
use crate::yaml::Located;

const MAX_VALUES: usize = 32;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EnvironmentsFile {
    browsers: Vec<Located<Browser>>,
    viewports: Vec<Located<Device>>,
    locales: Vec<Located<Locale>>,
    time_zones: Vec<Located<TimeZone>>,
    #[serde(alias = "colour_schemes")]
    color_schemes: Vec<Located<ColorScheme>>,
    networks: Vec<Located<Network>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Browser {
    Chromium,
    Firefox,
    Grid,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WebDriverFile {
    capabilities: Option<Located<Value>>,
}

impl EnvironmentsFile {
    pub fn check(&self) -> Checked<Matrix> {
        let platform = |browser| match browser {
            Browser::Chromium => Platform::Chromium,
            Browser::Firefox => Platform::Firefox,
            Browser::Grid => Platform::Grid,
        };
        Ok(Matrix {
            platforms: distinct(&self.browsers)?.into_iter().map(platform).collect(),
            devices: distinct(&self.viewports)?,
            locales: distinct(&self.locales)?,
            time_zones: distinct(&self.time_zones)?,
            color_schemes: distinct(&self.color_schemes)?,
            networks: distinct(&self.networks)?,
        })
    }
}

fn distinct<T: Copy + PartialEq>(items: &[Located<T>]) -> Checked<Vec<T>> {
    let mut values = Vec::new();
    for item in items {
        if values.contains(&item.value) {
            return Err(item.error("this list has a value twice; keep one of the two"));
        }
        if values.len() == MAX_VALUES {
            return Err(item.error(format!("a list under `environments` has at most {MAX_VALUES} values")));
        }
        values.push(item.value);
    }
    Ok(values)
}

impl WebDriverFile {
    pub fn capabilities(self, sources: &Sources) -> Checked<Option<Secret>> {
        let Some(mut capabilities) = self.capabilities else { return Ok(None) };
        if !capabilities.value.is_object() {
            return Err(capabilities.error("`capabilities` takes `name: value` lines, such as `browserName: chrome`"));
        }
        expand(&mut capabilities.value, capabilities.line, sources)?;
        Ok(Some(Secret(capabilities.value.to_string())))
    }
}

fn expand(value: &mut Value, line: usize, sources: &Sources) -> Checked<()> {
    match value {
        Value::String(text) => *text = sources.secret(&Located { line, value: text.clone() })?.0,
        Value::Array(items) => items.iter_mut().try_for_each(|item| expand(item, line, sources))?,
        Value::Object(fields) => fields.values_mut().try_for_each(|field| expand(field, line, sources))?,
        _ => {}
    }
    Ok(())
}
