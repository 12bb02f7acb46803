//! Steps with what is known about each, and the shorter ways to the same place that this suggests.

use serde::{Deserialize, Serialize};
use throng_shared::key::Key;
use throng_shared::trail::{Action, Step};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    pub step: Step,
    /// The look of the screen just before the step.
    pub from: Key,
    /// Whether the app stored something, on the server or the device.
    pub wrote: bool,
    /// The address that the step led to, if opening that address might do as well.
    pub landed: Option<Landing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Landing {
    pub url: String,
    /// Whether a fresh copy of the app will have that address too.
    pub is_lasting: bool,
}

/// Which addresses a shortened path may open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Addresses {
    Any,
    Lasting,
}

pub fn steps(path: &[Taken]) -> Vec<Step> {
    path.iter().map(|taken| taken.step.clone()).collect()
}

/// A shorter way to where `path` ends: its last leg, after the last `writing_legs` legs in which the app stored
/// something. A leg runs from an address that can be opened to the next such address.
pub fn shorten(path: &[Taken], addresses: Addresses, writing_legs: usize) -> Vec<Taken> {
    let can_open = |index: &usize| {
        let taken = &path[*index];
        let is_usable = taken.landed.as_ref().is_some_and(|landing| landing.is_lasting || addresses == Addresses::Any);
        is_usable || matches!(taken.step.action, Action::Open { .. })
    };
    let starts: Vec<usize> = (0..path.len()).filter(can_open).collect();
    let Some((&last, earlier)) = starts.split_last() else { return path.to_vec() };

    // Each leg ends with the step that lands on the next leg's address.
    let legs = earlier.iter().zip(&starts[1..]).map(|(start, end)| (*start, *end));
    let mut kept: Vec<(usize, usize)> = legs
        .rev()
        .filter(|(start, end)| path[start + 1..=*end].iter().any(|taken| taken.wrote))
        .take(writing_legs)
        .collect();
    kept.reverse();
    kept.push((last, path.len() - 1));

    let mut short: Vec<Taken> = Vec::new();
    let mut reached = None;
    for (start, end) in kept {
        if reached != Some(start) {
            short.pop_if(|previous| !previous.wrote && previous.landed.is_some());
            let step = path[start]
                .landed
                .as_ref()
                .map_or_else(|| path[start].step.clone(), |landing| Step::open(&landing.url, "go to the page"));
            short.push(Taken { step, from: Key::default(), wrote: false, landed: path[start].landed.clone() });
        }
        short.extend(without_detours(&path[start + 1..=end]));
        reached = Some(end);
    }
    short
}

/// Drops each run of steps that came back to the same look having stored and entered nothing.
fn without_detours(leg: &[Taken]) -> Vec<Taken> {
    let mut direct: Vec<Taken> = Vec::new();
    for taken in leg {
        let is_idle = |earlier: &&Taken| {
            !earlier.wrote && !earlier.step.target.as_ref().is_some_and(|target| target.role.takes_input())
        };
        let idle = direct.iter().rev().take_while(is_idle).count();
        let first_idle = direct.len() - idle;
        if let Some(offset) = direct[first_idle..].iter().position(|earlier| earlier.from == taken.from) {
            direct.truncate(first_idle + offset);
        }
        direct.push(taken.clone());
    }
    direct
}

#[cfg(test)]
mod tests {
    use throng_shared::trail::Target;

    use super::*;

    fn click(label: &str, wrote: bool, landed: Option<&str>) -> Taken {
        let target = Target { label: label.to_owned(), ..Target::default() };
        let landed = landed.map(|url| Landing { url: url.to_owned(), is_lasting: !url.contains('7') });
        Taken { step: Step::new(Action::Click, Some(target), ""), from: Key::of(label), wrote, landed }
    }

    fn told(path: &[Taken]) -> String {
        path.iter().map(|taken| taken.step.to_string()).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn only_the_legs_that_stored_something_are_kept() {
        let path = [
            click("Shop", false, Some("/shop")),
            click("Tea", false, Some("/p/7")),
            click("Add", true, None),
            click("Help", false, Some("/help")),
            click("Cart", false, Some("/cart")),
            click("Coupon", false, None),
        ];
        assert_eq!(told(&shorten(&path, Addresses::Any, 0)), "Open /cart; Click “Coupon”");
        assert_eq!(told(&shorten(&path, Addresses::Any, 9)), "Open /p/7; Click “Add”; Open /cart; Click “Coupon”");
        assert_eq!(
            told(&shorten(&path, Addresses::Lasting, 9)),
            "Open /shop; Click “Tea”; Click “Add”; Open /cart; Click “Coupon”"
        );
    }
}
