//! What a field is for, going by its type, its names and what it holds.

use throng_shared::pattern;
use throng_shared::screen::{Field, Widget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Email,
    Password,
    Phone,
    Url,
    Path,
    Domain,
    Number,
    Year,
    Date,
    Time,
    Colour,
    Card,
    CardCheck,
    CardExpiry,
    Postcode,
    /// A user name, slug or key: one word.
    Handle,
    /// A coupon or the like, which must exist in the app.
    Code,
    Search,
    Prose,
    Text,
}

/// A field's names as lower-case words: `billingZip_code` gives `billing zip code`.
pub fn words(widget: &Widget, field: &Field) -> String {
    let name = pattern!(r"([a-z])([A-Z])").replace_all(&widget.name, "$1 $2");
    format!(" {} {name} {} ", widget.label, field.autocomplete)
        .to_lowercase()
        .replace(['_', '-', '[', ']', '.', ':', '(', ')'], " ")
}

impl Meaning {
    pub fn of(widget: &Widget, field: &Field) -> Self {
        let by_type = match field.kind.as_str() {
            "email" => Some(Self::Email),
            "password" => Some(Self::Password),
            "tel" => Some(Self::Phone),
            "url" => Some(Self::Url),
            "search" => Some(Self::Search),
            "date" | "datetime-local" | "month" | "week" => Some(Self::Date),
            "time" => Some(Self::Time),
            "color" => Some(Self::Colour),
            "textarea" | "editor" => Some(Self::Prose),
            _ => None,
        };
        by_type.unwrap_or_else(|| {
            let named = Self::by_name(&words(widget, field));
            match named {
                Some(digits @ (Self::Year | Self::Card | Self::CardCheck | Self::Postcode | Self::Phone)) => digits,
                _ if field.kind == "number" || field.kind == "range" => Self::Number,
                _ => named
                    .or_else(|| Self::by_look(&field.value))
                    .or_else(|| Self::by_look(&field.placeholder))
                    .or_else(|| pattern!(r"(?i)(dd|mm)[./-]yy|yy[./-]mm").is_match(&field.hint).then_some(Self::Date))
                    .unwrap_or(Self::Text),
            }
        })
    }

    fn by_name(words: &str) -> Option<Self> {
        const NAMED: [(Meaning, &str); 17] = [
            (Meaning::Search, r" (search|q|query|filter|find|keywords?) "),
            (Meaning::Email, r" (e ?mail|recipients?|bcc) "),
            (Meaning::CardCheck, r" (cvc|cvv|csc|security code) "),
            (Meaning::CardExpiry, r" (cc exp|expiry|expiration|mm ?/ ?yy) "),
            (Meaning::Card, r" (cc number|card ?number|credit card) | card +$"),
            (Meaning::Phone, r" (phone|telephone|mobile|tel|fax|sms) "),
            (Meaning::Postcode, r" (zip|zipcode|postcode|postal) "),
            (Meaning::Path, r" path "),
            (Meaning::Url, r" (url|website|homepage|link|webhook|endpoint) "),
            (Meaning::Domain, r" (domain|host|hostname|server) "),
            (Meaning::Year, r" year "),
            (Meaning::Date, r" (date|dob|birthday|birthdate|bday|due|deadline|duedate) "),
            (Meaning::Time, r" time "),
            (Meaning::Code, r" (coupon|promo|voucher|discount code|gift code|invite code) "),
            (
                Meaning::Number,
                r" (qty|quantity|amount|price|count|age|limit|max|min|total|stock|weight|days|per page|numeric|decimal|integer) ",
            ),
            (Meaning::Handle, r" (user ?name|login|slug|handle|sku|key|nickname|identifier) "),
            (Meaning::Colour, r" colou?r code "),
        ];
        static SET: std::sync::LazyLock<regex::RegexSet> = std::sync::LazyLock::new(|| {
            regex::RegexSet::new(NAMED.map(|(_, source)| source)).expect("built-in patterns are valid")
        });
        SET.matches(words).iter().next().map(|index| NAMED[index].0)
    }

    fn by_look(text: &str) -> Option<Self> {
        let date = pattern!(
            r"(?i)^([0-9]{1,4}[./-][0-9]{1,2}[./-][0-9]{1,4}|[a-z]{3,9} [0-9]{1,2}, [0-9]{4}|[ymd]{1,4}[./-][md]{1,2}[./-][yd]{1,4})"
        );
        match text.trim() {
            text if date.is_match(text) => Some(Self::Date),
            text if pattern!(r"^-?[0-9]+([.,][0-9]+)?$").is_match(text) => Some(Self::Number),
            text if pattern!(r"^\S+@\S+\.\w+$").is_match(text) => Some(Self::Email),
            text if text.starts_with("http://") || text.starts_with("https://") => Some(Self::Url),
            _ => None,
        }
    }

    /// What a complaint such as “Enter a valid date” says that the field wants.
    pub fn demanded(complaint: &str) -> Option<Self> {
        let wanted =
            pattern!(r"(?i)(?:valid|be an?|enter an?) (?:whole )?(date|time|number|integer|e-?mail|url|phone|domain)")
                .captures(complaint)?;
        Self::by_name(&format!(" {} ", wanted[1].to_lowercase().replace('-', "").replace("number", "integer")))
    }

    /// Whether any words will do, so that a marker can go in.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Text | Self::Prose)
    }

    /// Whether the app might send something to the value.
    pub fn is_contact(self) -> bool {
        matches!(self, Self::Email | Self::Phone)
    }
}
