//! A program's insides shown to the user: `undefined`, `NaN`, raw templates, translation keys and stack traces.

use throng_shared::finding::{Finding, Kind};
use throng_shared::pattern;
use throng_shared::screen::{Anomaly, Rule};
use throng_shared::signature::Signature;
use throng_shared::text::clip;

use super::Turn;

/// Running text may talk about these things. A value or a label is short.
const MAX_WORDS: usize = 12;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let typed = turn.typed();
    let finding = |anomaly: &Anomaly| {
        let (sort, token) = leak(&anomaly.detail, &anomaly.text, &anomaly.element)?;
        if typed.iter().any(|text| text.contains(token)) {
            return None;
        }
        let signature = turn.placed(Signature::new(Kind::BadText).part("shows", sort), &anomaly.element);
        let message =
            format!("The page shows “{}”", if anomaly.text.contains(token) { &anomaly.text } else { &anomaly.detail });
        let mut finding = turn.blemish(
            signature,
            anomaly,
            &format!("“{}” is shown", clip(token, 60)),
            message,
            "The page shows a real value or wording.",
        );
        finding.evidence.detail = token.to_owned();
        Some(finding)
    };
    turn.anomalies(Rule::BadText).filter_map(finding).collect()
}

/// The sort of leak in a piece of text, and the offending part. `around` is the text of its element.
fn leak<'a>(text: &'a str, around: &str, element: &str) -> Option<(&'a str, &'a str)> {
    // An app that shows its uncaught errors adds nothing to the exception itself.
    if around.starts_with("Uncaught ") {
        return None;
    }
    if let Some(trace) = pattern!(r"Traceback \(most recent call last\)|(?m)^\s*at .+:[0-9]+\)?$").find(text) {
        // Documentation quotes traces in preformatted blocks too, but seldom opens one with the error.
        let is_quoted = element.ends_with("pre") || element.contains("pre.");
        return (!is_quoted || pattern!(r"^\w*(Error|Exception)").is_match(text))
            .then(|| ("a stack trace", trace.as_str().trim()));
    }
    if element.contains("pre") && pattern!(r"(^| )pre($|\.)").is_match(element)
        || around.split_whitespace().count() > MAX_WORDS
    {
        return None;
    }
    if let Some(template) =
        pattern!(r"(?:^|[^{])(\{\{ ?[A-Za-z_$][\w$. |]* ?\}\}|\$\{[A-Za-z_][\w.]*\}|\{% .* %\}|<%=.*%>)").captures(text)
    {
        let is_instruction =
            pattern!(r"(?i)(?-u:\b)(use|type|write|insert|placeholders?|variables?|e\.g|example|like)(?-u:\b)")
                .is_match(around);
        return template.get(1).filter(|_| !is_instruction).map(|found| ("a template", found.as_str()));
    }
    if let Some(raw) =
        pattern!(r"%[0-9]\$[sdf]|^@string/\w+$|(?-u:\b)[a-z]+(\.\w+)+\.[A-Z][\w$]*@[0-9a-f]{5,8}(?-u:\b)").find(text)
    {
        return Some(("a raw resource or object", raw.as_str()));
    }
    if is_translation_key(text) && text == around || text.to_lowercase().starts_with("translation missing") {
        return Some(("a translation key", text));
    }
    let value = pattern!(
        r"\[object [A-Z]\w+\]|Invalid Date|(?-u:\b)(?:undefined|null)(?-u:\b)|(?:^|[^A-Za-z])(NaN)(?:[^a-z]|$)"
    )
    .captures(text)?;
    let token = value.get(1).or(value.get(0))?.as_str();
    let is_prose = pattern!(
        r#"(?i)((?-u:\b)(is|are|be|was|an?|the|or|not|if|as|means|returns?|remains?|left|word|why|what) |["“'‘`/-])(undefined|null|nan)|(undefined|null|nan)(["”'’`-]| (behaviou?r|variables?|values?|index|symbol|pointer|reference|is|means|or|terms?|hypothesis|island)(?-u:\b))"#
    );
    // Data viewers and API documentation show a bare null on purpose.
    let is_meant = token == "null"
        && (around.len() < 8 || around.contains(['"', '|', '{']) || pattern!(r"(?i)default|type").is_match(around));
    (!is_prose.is_match(around) && !is_meant).then_some((token, token))
}

/// Dotted names are also hosts, files, packages and settings. A key has a part that names a piece of a screen.
fn is_translation_key(text: &str) -> bool {
    pattern!(r"^[a-z][A-Za-z_-]+(\.[a-z][A-Za-z0-9_-]+)+$").is_match(text)
        && !pattern!(r"\.(com|org|net|io|dev|app|edu|gov|[a-z]{2}|html?|css|json|txt|png|jpe?g|svg|gif|pdf|csv|xml|ini|ya?ml|zip|log|cgi|conf|docx?|xlsx?)$").is_match(text)
        && (text.matches('.').count() > 1 || pattern!(r"(?i)title|label|button|heading|message|placeholder|description|hint|text").is_match(text))
        && !pattern!(r"^(www|com|org|java|os|sys)\.").is_match(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_leak(text: &str) -> bool {
        leak(text, text, "p").is_some()
    }

    #[test]
    fn leaked_values_are_found() {
        for text in [
            "Total: $NaN",
            "Hello, undefined!",
            "Ships from [object Object]",
            "Hi {{ user.name }}",
            "cart.empty.title",
            "Due Invalid Date",
            "%1$d items",
            "By com.example.User@1a2b3c4",
        ] {
            assert!(is_leak(text), "{text}");
        }
    }

    #[test]
    fn words_about_them_are_not() {
        for text in [
            "The order is undefined.",
            "Avoid undefined behaviour",
            "NaNoWriMo",
            "Use {{name}} in the subject",
            "docs.example.com",
            "app.min.js",
            "null",
            "Uncaught TypeError: Cannot read properties of undefined (reading 'id')",
        ] {
            assert!(!is_leak(text), "{text}");
        }
    }
}
