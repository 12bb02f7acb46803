//! Keys as Playwright names them, and as the protocols do.

pub struct Named {
    pub name: &'static str,
    /// Its virtual-key code on Windows.
    pub number: u8,
    /// The character that stands for it in WebDriver.
    pub sign: char,
    pub text: &'static str,
}

const fn key(name: &'static str, number: u8, sign: char, text: &'static str) -> Named {
    Named { name, number, sign, text }
}

/// In the order of their bits in the DevTools protocol.
pub const MODIFIERS: [Named; 4] = [
    key("Alt", 18, '\u{e00a}', ""),
    key("Control", 17, '\u{e009}', ""),
    key("Meta", 91, '\u{e03d}', ""),
    key("Shift", 16, '\u{e008}', ""),
];

const KEYS: &[Named] = &[
    key("Backspace", 8, '\u{e003}', ""),
    key("Tab", 9, '\u{e004}', ""),
    key("Enter", 13, '\u{e006}', "\r"),
    key("Escape", 27, '\u{e00c}', ""),
    key("Space", 32, ' ', " "),
    key("PageUp", 33, '\u{e00e}', ""),
    key("PageDown", 34, '\u{e00f}', ""),
    key("End", 35, '\u{e010}', ""),
    key("Home", 36, '\u{e011}', ""),
    key("ArrowLeft", 37, '\u{e012}', ""),
    key("ArrowUp", 38, '\u{e013}', ""),
    key("ArrowRight", 39, '\u{e014}', ""),
    key("ArrowDown", 40, '\u{e015}', ""),
    key("Delete", 46, '\u{e017}', ""),
];

pub struct Chord<'a> {
    held: &'a str,
    pub key: &'a str,
}

impl<'a> Chord<'a> {
    /// `Enter`, `a` or `Control+z`.
    pub fn parse(chord: &'a str) -> Self {
        let (held, key) = chord.rsplit_once('+').filter(|(_, key)| !key.is_empty()).unwrap_or(("", chord));
        Self { held, key }
    }

    pub fn holds(&self, modifier: &Named) -> bool {
        self.held.contains(modifier.name)
    }

    pub fn named(&self) -> Option<&'static Named> {
        KEYS.iter().find(|named| named.name == self.key)
    }
}
