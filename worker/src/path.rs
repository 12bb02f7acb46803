//! Steps with what is known about each, and the shorter ways to the same place that this suggests.

use serde::{Deserialize, Serialize};
use throng_shared::key::Key;
use throng_shared::screen::Role;
use throng_shared::trail::{Action, Step};
use throng_shared::{marker, route};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    pub step: Step,
    /// The look of the screen just before the step.
    pub from: Key,
    /// Whether the app stored something, on the server or the device.
    pub wrote: bool,
    /// What the step's page and its writes were about, and the writes alone.
    pub touched: Topics,
    pub written: Topics,
    /// Whether the step could have been taken from any page, and so says nothing about the one that it left.
    pub is_jump: bool,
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

/// Which of the earlier legs that stored something a shortened path keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Legs {
    None,
    /// Those that wrote to what the later ones use.
    Related,
    /// The latest write by each control.
    Distinct,
    Last(usize),
}

/// The words of some URL paths, one bit for each: `/api/cart/3` and `/cart` have a topic in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Topics(u64);

impl Topics {
    /// What is stored on the device could be about anything.
    pub const ANY: Self = Self(u64::MAX);

    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether `other` is about something, and only about these.
    pub fn covers(self, other: Self) -> bool {
        other.0 != 0 && other.0 & !self.0 == 0
    }

    /// These and what the steps wrote to.
    #[must_use]
    pub fn with_writes_of(self, path: &[Taken]) -> Self {
        Self(path.iter().fold(self.0, |bits, taken| bits | taken.written.0))
    }

    #[must_use]
    pub fn and(self, url: &str) -> Self {
        let template = route::family(url);
        let words = template
            .split('/')
            .filter(|word| !matches!(*word, "" | ":id" | "api" | "v1" | "v2" | "rest" | "add" | "edit" | "new"));
        Self(words.fold(self.0, |bits, word| bits | 1 << (Key::of(word.trim_end_matches('s')).0 % 64)))
    }
}

pub fn steps(path: &[Taken]) -> Vec<Step> {
    path.iter().map(|taken| taken.step.clone()).collect()
}

/// A shorter way to where `path` ends: its last leg, after some of the legs in which the app stored something.
/// A leg runs from an address that can be opened to the next such address.
pub fn shorten(path: &[Taken], addresses: Addresses, legs: Legs) -> Vec<Taken> {
    let can_open = |index: &usize| {
        let taken = &path[*index];
        let is_usable = taken.landed.as_ref().is_some_and(|landing| landing.is_lasting || addresses == Addresses::Any);
        is_usable || matches!(taken.step.action, Action::Open { .. })
    };
    let starts: Vec<usize> = (0..path.len()).filter(can_open).collect();
    let Some((&last, earlier)) = starts.split_last() else { return path.to_vec() };

    // Each leg ends with the step that lands on the next leg's address.
    let mut kept = vec![(last, path.len() - 1)];
    let mut wanted = path[last..].iter().fold(0, |bits, taken| bits | taken.touched.0);
    let (mut controls, mut is_chain) = (Vec::new(), true);
    for (&start, &end) in earlier.iter().zip(&starts[1..]).rev() {
        // The legs that lead straight into the last one, as the pages of a wizard do, say what it is about.
        is_chain &= !path[end].is_jump;
        let mut writes = (start + 1..=end).rev().filter(|index| path[*index].wrote);
        let last_write = match legs {
            Legs::None => None,
            Legs::Last(count) => writes.next().filter(|_| kept.len() <= count),
            // Of the writes by one control, the latest will do.
            Legs::Related | Legs::Distinct => writes.find(|index| {
                let control = path[*index].step.target.as_ref().map(|target| &target.label);
                let is_wanted = is_chain && *index == end
                    || (path[*index].written.0 & wanted != 0 || legs == Legs::Distinct) && !controls.contains(&control);
                controls.extend(is_wanted.then_some(control));
                is_wanted
            }),
        };
        kept.extend(last_write.map(|write| (start, write)));
        if is_chain {
            wanted = path[start..end].iter().fold(wanted, |bits, taken| bits | taken.touched.0);
        }
    }
    kept.reverse();

    let mut short: Vec<Taken> = Vec::new();
    let mut reached = None;
    for (start, end) in kept {
        if reached != Some(start) {
            let step = path[start]
                .landed
                .as_ref()
                .map_or_else(|| path[start].step.clone(), |landing| Step::open(&landing.url, "go to the page"));
            short.push(Taken {
                step,
                from: Key::default(),
                wrote: false,
                is_jump: true,
                written: Topics::default(),
                ..path[start].clone()
            });
        }
        short.extend(without_detours(&path[start + 1..=end]));
        reached = Some(end);
    }
    short
}

/// Keeps, on each page, the steps toward its last `writes` writes and what follows them, and the writes that made or
/// changed a record which the kept steps use.
pub fn latest(path: &[Taken], writes: usize) -> Vec<Taken> {
    let (mut kept, mut seen, mut records) = (Vec::new(), 0, Vec::<String>::new());
    let marks = |taken: &Taken, typed: bool| -> Vec<String> {
        let shown =
            taken.step.target.iter().flat_map(|target| [Some(target.label.as_str()), target.row.as_deref()]).flatten();
        shown.chain(taken.step.typed().filter(|_| typed)).flat_map(marker::find).map(str::to_owned).collect()
    };
    for run in path.split_inclusive(|taken| taken.wrote || taken.landed.is_some()).rev() {
        let end = &run[run.len() - 1];
        seen = if end.landed.is_some() { 0 } else { seen } + usize::from(end.wrote);
        let is_on_record = run.iter().flat_map(|taken| marks(taken, true)).any(|mark| records.contains(&mark));
        if seen <= writes || is_on_record {
            records.extend(run.iter().flat_map(|taken| marks(taken, false)));
            kept.push(run);
        } else {
            // A tab stays open after the write that it was opened for.
            let is_tab = |taken: &Taken| taken.step.target.as_ref().is_some_and(|target| target.role == Role::Tab);
            kept.extend(run.iter().rfind(|taken| is_tab(taken)).map(std::slice::from_ref));
        }
    }
    kept.into_iter().rev().flatten().cloned().collect()
}

/// The likeliest short way to where `path` ends.
pub fn essence(path: &[Taken], legs: Legs) -> Vec<Taken> {
    let runs = latest(&shorten(path, Addresses::Lasting, legs), 1);
    runs.split_inclusive(|taken| taken.wrote).flat_map(without_retries).collect()
}

/// `path` as if its last step had led nowhere, so that any shorter way still ends with that step.
pub fn ending_in_place(path: &[Taken]) -> Vec<Taken> {
    let mut path = path.to_vec();
    if let Some(last) = path.last_mut().filter(|last| !matches!(last.step.action, Action::Open { .. })) {
        last.landed = None;
    }
    path
}

/// Keeps, on each page, only the last use of each widget: of several tries at a form, the last usually decides.
fn without_retries(path: &[Taken]) -> Vec<Taken> {
    let is_redone = |index: usize| {
        let step = &path[index].step;
        let same_page = path[index..]
            .iter()
            .position(|taken| taken.landed.is_some())
            .map_or(path.len(), |offset| index + offset + 1);
        let is_same = |later: &Taken| {
            let (one, other) = (step.target.as_ref(), later.step.target.as_ref());
            std::mem::discriminant(&step.action) == std::mem::discriminant(&later.step.action)
                && one.zip(other).is_some_and(|(one, other)| {
                    (one.role, &one.label, &one.name) == (other.role, &other.label, &other.name)
                })
        };
        let is_aside = matches!(step.action, Action::Press { .. } | Action::Scroll | Action::Reload)
            && step.target.is_none()
            && index + 1 < path.len();
        is_aside && path[index].landed.is_none() || path[index + 1..same_page].iter().any(is_same)
    };
    (0..path.len()).filter(|index| !is_redone(*index)).map(|index| path[index].clone()).collect()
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

    fn click(label: &str, written: &str, landed: &str) -> Taken {
        let step = Step::new(Action::Click, Some(Target { label: label.to_owned(), ..Target::default() }), "");
        let (touched, wrote) = (Topics::default().and(landed).and(written), !written.is_empty());
        let landed =
            (!landed.is_empty()).then(|| Landing { url: landed.to_owned(), is_lasting: !landed.contains('7') });
        Taken {
            step,
            from: Key::of(label),
            wrote,
            touched,
            written: Topics::default().and(written),
            is_jump: true,
            landed,
        }
    }

    fn told(path: &[Taken]) -> String {
        path.iter().map(|taken| taken.step.to_string()).collect::<Vec<_>>().join("; ").replace(['“', '”'], "")
    }

    #[test]
    fn only_the_legs_that_matter_are_kept() {
        let path = [
            click("Shop", "", "/shop"),
            click("Tea", "", "/p/7"),
            click("Add", "/api/cart", ""),
            click("Help", "", "/help"),
            click("Send", "/api/messages", ""),
            click("Cart", "", "/cart"),
            click("Coupon", "", ""),
        ];
        let short = |addresses, legs| told(&shorten(&path, addresses, legs));
        assert_eq!(short(Addresses::Any, Legs::None), "Open /cart; Click Coupon");
        assert_eq!(short(Addresses::Any, Legs::Last(1)), "Open /help; Click Send; Open /cart; Click Coupon");
        assert_eq!(short(Addresses::Any, Legs::Related), "Open /p/7; Click Add; Open /cart; Click Coupon");
        assert_eq!(
            short(Addresses::Lasting, Legs::Related),
            "Open /shop; Click Tea; Click Add; Open /cart; Click Coupon"
        );
    }

    #[test]
    fn the_last_try_on_a_page_stands_for_the_earlier_ones() {
        let path = [
            click("Next", "/a", "/two"),
            click("Size", "", ""),
            click("Next", "", ""),
            click("Size", "", ""),
            click("Next", "/a", "/three"),
        ];
        assert_eq!(told(&without_retries(&path)), "Click Next; Click Size; Click Next");
    }
}
