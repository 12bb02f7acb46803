//! Typed text that comes back in the wrong encoding, or escaped twice.

use throng_shared::finding::{Finding, Kind};
use throng_shared::pattern;
use throng_shared::screen::Echo;
use throng_shared::signature::Signature;
use throng_shared::text::clip;

use super::Turn;

pub fn judge(turn: &Turn<'_>) -> Vec<Finding> {
    let finding = |echo: &Echo| {
        let step = turn.typing_of(&echo.marker)?;
        let (typed, field) = (step.typed()?, step.target.as_ref()?.caption());
        let garbled = garbling(typed, &echo.text, &echo.marker)?;
        let signature = turn.placed(Signature::new(Kind::GarbledInput), &echo.element);
        let message = format!("“{}” typed into “{field}” is shown as “{}”", clip(typed, 80), clip(&echo.text, 160));
        let mut finding = turn.finding(
            signature,
            &format!("Text from “{field}” is garbled"),
            message,
            "Typed text is shown as it was typed.",
        );
        (finding.evidence.detail, finding.evidence.element) = (garbled.to_owned(), echo.element.clone());
        Some(finding)
    };
    turn.now.after.screen.echoes.iter().filter_map(finding).collect()
}

fn garbling<'a>(typed: &str, shown: &'a str, marker: &str) -> Option<&'a str> {
    // The address of a link or a request is encoded on purpose.
    if shown.contains("://") || pattern!(r"[?&]\w+=").is_match(shown) {
        return None;
    }
    let at = shown.find(marker)?;
    if pattern!(r"/[^/\s]+/[^/\s]*$").is_match(&shown[..at]) {
        return None;
    }
    let miscoded = pattern!(r"[ÃÂÐÑØÙ×âãäåæçèéð][\u{80}-\u{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|\u{fffd}|\?{2,}|[a-zA-Z]\?[a-z]|(%[C-F][0-9A-F]%[89AB][0-9A-F])").find(&shown[at..]);
    let escaped = pattern!(r"&(amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);").find(shown);
    let is_intact = shown.contains(typed.trim());
    let found =
        miscoded.filter(|_| !typed.is_ascii()).or(escaped.filter(|_| typed.contains(['&', '<', '>', '"', '\''])));
    found.map(|found| found.as_str()).filter(|found| !is_intact && !typed.contains(found))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wrong_encoding_is_garbling() {
        let shown_as = |typed, shown| garbling(typed, shown, "zqbcdfg");
        assert_eq!(shown_as("zqbcdfg Zoë", "Hi zqbcdfg ZoÃ«"), Some("Ã«"));
        assert_eq!(shown_as("zqbcdfg O'Neil", "zqbcdfg O&#39;Neil"), Some("&#39;"));
        assert_eq!(shown_as("zqbcdfg Zoë", "Is it zqbcdfg Zoë??"), None);
        assert_eq!(shown_as("zqbcdfg Zoë", "zqbcdfg-zoe"), None);
        assert_eq!(shown_as("zqbcdfg Zoë", "Loading /notes/zqbcdfg%20Zo%C3%AB failed"), None);
    }
}
