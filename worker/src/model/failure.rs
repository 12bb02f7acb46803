//! What a provider's error means for the question, and for the crowd's further calls.

use reqwest::header::HeaderMap;
use serde_json::Value;
use throng_shared::config::Secret;
use throng_shared::pattern;
use throng_shared::text::clip;

use super::book::{STRIKES, Setback};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the model's server cannot be reached ({0})")]
    Unreachable(String),
    #[error("the model did not answer in time")]
    Silent,
    #[error("the model's server answered {status} ({message})")]
    Status { status: u16, message: String, cause: Cause },
    #[error("the server's reply is not that of a model's API")]
    Foreign,
    #[error("the model answered, but {0}")]
    Unusable(&'static str),
}

/// Providers give one cause under different statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The server is busy or broken, and has nothing against the request.
    Passing {
        wait_ms: u64,
    },
    Key,
    Credit,
    Request,
}

impl Failure {
    pub fn of_status(status: u16, headers: &HeaderMap, body: &str, key: Option<&Secret>) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini's OpenAI-compatible API puts its error in a list.
        let json = json.get(0).unwrap_or(&json);
        let error = &json["error"];
        let message = [&error["message"], error, &json["message"]].into_iter().find_map(Value::as_str).unwrap_or(body);
        let message = key.map_or(message.to_owned(), |key| message.replace(&key.0, "[redacted]"));
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let detail = |name| error["details"].as_array().into_iter().flatten().find_map(|detail| detail[name].as_str());

        let codes = [&error["type"], &error["code"], &error["details"]["error_code"]];
        let billing = pattern!("insufficient_quota|credit_balance|spend_limit|usage_limit");
        let cause = match status {
            401 => Cause::Key,
            _ if detail("reason") == Some("API_KEY_INVALID") => Cause::Key,
            402 => Cause::Credit,
            _ if codes.into_iter().filter_map(Value::as_str).any(|code| billing.is_match(code)) => Cause::Credit,
            _ if pattern!("credit balance is too low|specified (workspace )?API usage limits").is_match(&message) => {
                Cause::Credit
            }
            _ if header("x-should-retry").map_or(matches!(status, 408 | 409 | 429 | 500..), |told| told == "true") => {
                let exact = header("retry-after-ms").and_then(wait_ms).map(|thousandfold| thousandfold / 1000);
                let in_body = detail("retryDelay").map(|delay| delay.trim_end_matches('s'));
                Cause::Passing { wait_ms: exact.or_else(|| wait_ms(header("retry-after").or(in_body)?)).unwrap_or(0) }
            }
            _ => Cause::Request,
        };
        Self::Status { status, cause, message: clip(&message.split_whitespace().collect::<Vec<_>>().join(" "), 200) }
    }

    /// A gateway that has sent its 200 before the model fails can tell of that only in the body.
    pub fn within(body: &Value, key: Option<&Secret>) -> Option<Self> {
        let error = body.get("error").filter(|error| !error.is_null())?;
        let status = error["code"].as_u64().filter(|code| (400..600).contains(code)).map_or(200, |code| code as u16);
        Some(Self::of_status(status, &HeaderMap::new(), &body.to_string(), key))
    }

    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Status { cause: Cause::Passing { .. }, .. })
    }

    pub fn is_worth_retrying(&self) -> bool {
        self.is_passing() || matches!(self, Self::Unreachable(_) | Self::Foreign | Self::Unusable(_))
    }

    pub fn setback(&self) -> Setback {
        let setback = Setback { reason: self.to_string(), strikes: 1, ..Setback::default() };
        match self {
            Self::Status { cause: Cause::Passing { wait_ms }, .. } => Setback { pause_ms: Some(*wait_ms), ..setback },
            Self::Status { cause: Cause::Key | Cause::Credit, .. } => Setback { is_final: true, ..setback },
            Self::Unreachable(_) => Setback { pause_ms: Some(0), ..setback },
            Self::Silent => Setback { strikes: STRIKES / 2, ..setback },
            _ => setback,
        }
    }
}

/// `Retry-After` holds seconds or a date.
fn wait_ms(value: &str) -> Option<u64> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some((date.as_millisecond() - jiff::Timestamp::now().as_millisecond()) as f64 / 1000.0)
    };
    value.trim().parse::<f64>().ok().or_else(until_date).map(|seconds| (seconds * 1000.0) as u64)
}

#[cfg(test)]
mod tests {
    use throng_fuzz::Fuzz;

    use super::*;

    fn cause(status: u16, headers: &[(&'static str, &str)]) -> Cause {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let Failure::Status { cause, .. } = Failure::of_status(status, &headers, "", None) else { unreachable!() };
        cause
    }

    #[test]
    fn retry_after_is_read_as_seconds_or_a_date() {
        assert_eq!(["2", "0.5", "-1", "soon"].map(wait_ms), [Some(2000), Some(500), Some(0), None]);
        assert_eq!(wait_ms("Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        assert!(wait_ms("Fri, 31 Dec 2100 23:59:59 GMT") > Some(1_000_000));
    }

    #[test]
    fn the_headers_that_the_providers_own_clients_obey_are_obeyed() {
        assert_eq!(cause(429, &[("retry-after", "2"), ("retry-after-ms", "1250")]), Cause::Passing { wait_ms: 1250 });
        assert_eq!(cause(500, &[("x-should-retry", "false")]), Cause::Request);
        assert_eq!(cause(404, &[("x-should-retry", "true")]), Cause::Passing { wait_ms: 0 });
    }

    #[test]
    fn fuzz_an_error_is_one_short_line_without_the_key() {
        let key = Secret("sk-0123456789".to_owned());
        let samples = [
            r#"{"error": {"message": "Incorrect key sk-0123456789", "type": "invalid_request_error", "code": 401}}"#,
            r#"[{"error": {"details": [{"retryDelay": "22s"}, {"reason": "API_KEY_INVALID"}], "message": "no"}}]"#,
            "<html>\n<h1>Bad gateway for sk-0123456789</h1>",
        ];
        Fuzz::of(samples).check(|body| {
            let said = Failure::of_status(429, &HeaderMap::new(), body, Some(&key)).setback().reason;
            assert!(!said.contains(&key.0) && !said.contains('\n') && said.chars().count() < 250, "{said}");
            Failure::within(&serde_json::from_str(body).unwrap_or_default(), Some(&key)).is_some()
        });
    }
}
