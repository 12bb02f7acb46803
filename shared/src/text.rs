//! Small operations on the text of apps and users.

/// A regular expression that is compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a built-in pattern is valid"));
        &*PATTERN
    }};
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The deepest cause of an error, which is where a refused connection or certificate is named.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// Replaces `value` wherever it is not part of a longer word.
pub fn replace_word(text: &str, value: &str, with: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        if !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric) {
            masked.extend([&text[copied..start], with]);
            copied = end;
        }
    }
    masked + &text[copied..]
}

/// A label without what varies between two sightings of one control: case, numbers, dates and typed text.
pub fn shape(label: &str) -> String {
    if crate::marker::find(label).next().is_some() {
        return "*".to_owned();
    }
    let lower = label.to_lowercase();
    if !lower.bytes().any(|byte| byte.is_ascii_digit()) {
        return lower;
    }
    let dateless = pattern!(
        r"(?-u:\b)(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|(mon|tues|wednes|thurs|fri|satur|sun)day)[a-z]*[.,]?"
    )
    .replace_all(&lower, "");
    pattern!(r"[ (]*[0-9a-f-]*[0-9][0-9a-f.,:/ -]*(?-u:\b)\)?|[0-9]+").replace_all(&dateless, "#").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_dates_and_typed_text_do_not_change_a_shape() {
        assert_eq!(shape("Cart (3)"), shape("cart (12)"));
        assert_eq!(shape("March 2027"), shape("April 2031"));
        assert_eq!(shape("Edit Maple zqbcdfg"), shape("Edit Fern zqhjklm"));
        assert_ne!(shape("Add user"), shape("Add group"));
    }

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("日本語です", 3), "日本語…");
        assert_eq!(clip("abc", 3), "abc");
    }
}
