//! Which of an agent's steps came to something.

use throng_shared::screen::Role;
use throng_shared::stride::{Answer, Stride};
use throng_shared::trail::Action;

/// Whether the app responded in any way. A refusal is a response.
pub fn is_effective(stride: &Stride) -> bool {
    !matches!(stride.answer, Answer::Impossible | Answer::Nothing)
}

pub fn is_input(stride: &Stride) -> bool {
    stride.answer != Answer::Impossible
        && matches!(
            stride.step.action,
            Action::Fill { .. } | Action::Select { .. } | Action::Check { .. } | Action::Upload { .. }
        )
}

/// How many inputs reached the app: by a request of their own, or because the run of inputs that they belong to
/// ended in a button or in Enter, to which the app responded.
pub fn effective_inputs(strides: &[Stride]) -> usize {
    let (mut effective, mut waiting) = (0, 0);
    for stride in strides.iter().filter(|stride| stride.answer != Answer::Impossible) {
        let role = stride.step.target.as_ref().map(|target| target.role);
        let sends = match &stride.step.action {
            Action::Press { key } => key == "Enter",
            Action::Click | Action::DoubleClick => role == Some(Role::Button),
            _ => false,
        };
        match stride.answer {
            Answer::Served | Answer::Rejected if is_input(stride) => effective += 1,
            _ if is_input(stride) => waiting += 1,
            // Opening a picker and choosing from it are part of filling in a form.
            _ if role.is_some_and(|role| role == Role::Option || role.takes_input()) && !sends => {}
            _ if sends && is_effective(stride) => effective += std::mem::take(&mut waiting),
            _ => waiting = 0,
        }
    }
    effective
}

#[cfg(test)]
mod tests {
    use throng_shared::trail::{Step, Target};

    use super::*;

    fn stride(action: Action, role: Role, answer: Answer) -> Stride {
        let step = Step::new(action, Some(Target { role, ..Target::default() }), "");
        Stride { agent: 0, attempt: 0, number: 0, step, answer }
    }

    fn typing(answer: Answer) -> Stride {
        stride(Action::Fill { text: "a".to_owned(), class: Default::default() }, Role::Field, answer)
    }

    #[test]
    fn inputs_count_when_their_form_is_sent_and_answered() {
        let ending_in = |role, answer| {
            let picked = stride(Action::Click, Role::Option, Answer::Changed);
            let last = stride(Action::Click, role, answer);
            effective_inputs(&[typing(Answer::Changed), picked, typing(Answer::Changed), last])
        };
        assert_eq!(ending_in(Role::Button, Answer::Served), 2);
        assert_eq!(ending_in(Role::Button, Answer::Rejected), 2);
        assert_eq!(ending_in(Role::Button, Answer::Nothing), 0);
        assert_eq!(ending_in(Role::Link, Answer::Served), 0);
    }

    #[test]
    fn an_input_with_a_request_of_its_own_counts_once() {
        let sent = stride(Action::Click, Role::Button, Answer::Served);
        assert_eq!(effective_inputs(&[typing(Answer::Served), typing(Answer::Impossible), sent]), 1);
    }
}
