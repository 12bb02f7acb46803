//! A submitted form, and the checks on its fields.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde::Deserialize;

use crate::error::{ApiError, ApiResult};

const MAX_EMAIL_CHARS: usize = 120;

/// Every value arrives as the text that was typed.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Fields(HashMap<String, String>);

impl Fields {
    /// The trimmed value, empty when the field is missing.
    pub fn raw(&self, field: &str) -> &str {
        self.0.get(field).map_or("", |value| value.trim())
    }

    pub fn optional(&self, field: &'static str, max_chars: usize) -> ApiResult<String> {
        let value = self.raw(field);
        if value.chars().count() > max_chars {
            return Err(ApiError::invalid(field, format!("Use at most {max_chars} characters.")));
        }
        Ok(value.to_owned())
    }

    pub fn required(&self, field: &'static str, max_chars: usize) -> ApiResult<String> {
        if self.raw(field).is_empty() {
            return Err(ApiError::invalid(field, "This field is required."));
        }
        self.optional(field, max_chars)
    }

    pub fn matching(&self, field: &'static str, message: &str, valid: impl Fn(&str) -> bool) -> ApiResult<String> {
        let value = self.raw(field);
        if valid(value) { Ok(value.to_owned()) } else { Err(ApiError::invalid(field, message)) }
    }

    pub fn choice(&self, field: &'static str, options: &[&str]) -> ApiResult<String> {
        self.matching(field, "Choose one of the options.", |value| options.contains(&value))
    }

    pub fn email(&self, field: &'static str) -> ApiResult<String> {
        self.required(field, MAX_EMAIL_CHARS)?;
        self.matching(field, "Enter a valid email address, such as name@example.com.", |value| {
            !value.contains(char::is_whitespace)
                && value.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
        })
    }

    pub fn number(&self, field: &str) -> Option<f64> {
        self.raw(field).parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn whole(&self, field: &'static str, range: RangeInclusive<u32>) -> ApiResult<u32> {
        self.raw(field).parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            ApiError::invalid(field, format!("Enter a whole number between {} and {}.", range.start(), range.end()))
        })
    }
}
