//! The text of a step that is embedded: what someone who watched the screen could write down.

use throng_shared::trail::{Step, Target};
use throng_shared::{marker, pattern};

/// The agent's intent and the class of its input would give its persona away, and a step's sentence holds neither.
/// Markers, serial numbers and rows are left out as noise.
pub fn of(step: &Step) -> String {
    let target = step.target.clone().map(|target| Target { row: None, ..target });
    let sentence = Step { target, ..step.clone() }.to_string();
    let unmarked = marker::replace(&sentence, |_| Some("x".to_owned()));
    pattern!(r"[0-9]{4}").replace_all(&unmarked, "1000").into_owned()
}

#[cfg(test)]
mod tests {
    use throng_shared::input::InputClass;
    use throng_shared::trail::Action;

    use super::*;

    fn typing(text: &str, class: InputClass, intent: &str) -> String {
        let field = Target { label: "Name".to_owned(), row: Some(text.to_owned()), ..Target::default() };
        of(&Step::new(Action::Fill { text: text.to_owned(), class }, Some(field), intent))
    }

    #[test]
    fn what_the_agent_had_in_mind_does_not_show() {
        let sentence = typing("abc", InputClass::WrongType, "use a core function");
        assert_eq!(sentence, typing("abc", InputClass::Plain, "fill in the form"));
        assert_eq!(sentence, "Type “abc” into “Name”");
    }

    #[test]
    fn markers_and_serial_numbers_do_not_tell_steps_apart() {
        let plain = |text| typing(text, InputClass::Plain, "");
        assert_eq!(plain("Maple zqbcdfg 4821"), plain("Maple zqhjklm 7355"));
        assert_ne!(plain("-1"), plain("0"));
    }
}
