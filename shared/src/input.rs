//! The classes of value that agents type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::persona::InputHabit;

/// A kind of value. Any field can be given any class that suits it; all are awkward at most, never attacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum InputClass {
    #[default]
    Plain,
    Long,
    VeryLong,
    Accented,
    NonLatin,
    RightToLeft,
    Emoji,
    Lowest,
    Highest,
    Duplicate,
    Empty,
    Blank,
    Zero,
    Negative,
    Huge,
    Fraction,
    WrongType,
    LookAlikeDigits,
    FarPast,
    FarFuture,
    ImpossibleDate,
    Reversed,
    Quotes,
    Brackets,
    Separators,
    Percent,
    Markup,
    Punctuation,
    Scripts,
}

impl InputClass {
    /// The habit whose agents prefer this class.
    pub fn habit(self) -> InputHabit {
        use InputClass::*;
        match self {
            Plain | Accented | Lowest | Duplicate => InputHabit::Short,
            Long | VeryLong | Highest | NonLatin | RightToLeft | Emoji | Scripts | FarFuture => InputHabit::Long,
            _ => InputHabit::Invalid,
        }
    }

    /// Words that fit after "with": "with a negative number".
    pub fn phrase(self) -> &'static str {
        use InputClass::*;
        match self {
            Plain => "a plain value",
            Long => "a long value",
            VeryLong => "very long text",
            Accented => "accented letters",
            NonLatin => "non-Latin text",
            RightToLeft => "right-to-left text",
            Emoji => "emoji",
            Lowest => "the lowest value",
            Highest => "the highest value",
            Duplicate => "a value used before",
            Empty => "nothing",
            Blank => "only spaces",
            Zero => "zero",
            Negative => "a negative number",
            Huge => "a huge number",
            Fraction => "a fraction",
            WrongType => "the wrong kind of value",
            LookAlikeDigits => "look-alike digits",
            FarPast => "a date in the far past",
            FarFuture => "a date in the far future",
            ImpossibleDate => "an impossible date",
            Reversed => "a reversed range",
            Quotes => "quotes",
            Brackets => "brackets",
            Separators => "separators",
            Percent => "percent signs",
            Markup => "angle brackets",
            Punctuation => "mixed punctuation",
            Scripts => "mixed scripts",
        }
    }
}
