//! Guesses at a short trail to where a long one ends. Replays find out which of them work.

use std::collections::HashMap;

use parking_lot::Mutex;
use throng_shared::finding::{Finding, Kind};
use throng_shared::key::Key;
use throng_shared::trail::{Action, Step};
use throng_shared::{marker, route, text};

use crate::brain::Map;
use crate::path::{self, Addresses, Legs, Taken};

const LONGEST_APPROACH: usize = 20;
const MAX_APPROACHES: usize = 2000;

/// For the first control that was used on a page, the fewest steps in which a new visitor has got to it.
/// A page such as a cart offers its controls only after steps elsewhere, and one visit shows the rest which.
#[derive(Default)]
pub struct Approaches(Mutex<HashMap<Key, Vec<Step>>>);

fn approach_key(url: &str, step: &Step) -> Option<Key> {
    Some(Key::of(&route::family(url)).and(&text::shape(step.target.as_ref()?.caption())))
}

impl Approaches {
    /// `path` holds every step of a visit, and its last was taken at `url`.
    pub fn note(&self, path: &[Taken], url: &str) {
        let Some((last, before)) = path.split_last().filter(|_| path.len() <= LONGEST_APPROACH) else { return };
        let Some(arrival) = before.iter().rposition(|taken| taken.landed.is_some()) else { return };
        let Some(key) =
            approach_key(url, &last.step).filter(|_| !before[arrival + 1..].iter().any(|taken| taken.wrote))
        else {
            return;
        };
        let mut known = self.0.lock();
        if known.get(&key).map_or(known.len() < MAX_APPROACHES, |steps| before.len() < steps.len()) {
            known.insert(key, path::steps(before));
        }
    }

    /// The trail from each of its last two pages on, after a known approach to that page.
    fn variants(&self, trail: &[Step]) -> Vec<Vec<Step>> {
        let known = self.0.lock();
        let openings = trail.iter().enumerate().rev().filter_map(|(index, step)| match &step.action {
            Action::Open { url } => Some((url, &trail[index + 1..])),
            _ => None,
        });
        let approached = |(url, rest): (&String, &[Step])| {
            let approach = known.get(&approach_key(url, rest.first()?)?).filter(|approach| approach.len() > 1)?;
            Some([approach, rest].concat())
        };
        openings.take(2).filter_map(approached).collect()
    }

    /// The trails to try for a sighting, the shortest first and its own last.
    pub fn trails_to(&self, sighting: &Finding) -> Vec<Vec<Step>> {
        let mut trails = sighting.shortcuts.clone();
        trails.extend(sighting.shortcuts.iter().flat_map(|trail| self.variants(trail)));
        // A write may fail only because the same was written before.
        let was_a_write = sighting.evidence.request.as_ref().is_some_and(|request| request.method == "POST");
        if sighting.kind() == Kind::HttpError && was_a_write {
            let typing = sighting.shortcuts.iter().find(|trail| trail.iter().any(|step| step.typed().is_some()));
            trails.extend(typing.map(|trail| [&trail[..], trail].concat()));
        }
        in_order(&mut trails);
        trails.push(sighting.trail.clone());
        trails
    }
}

fn in_order(trails: &mut Vec<Vec<Step>>) {
    trails.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    trails.dedup();
}

/// Trails that are likely to end like `path`, on a fresh copy of the app too. The shortest come first.
pub fn shortcuts(path: &[Taken], map: &Map) -> Vec<Vec<Step>> {
    let Some(last) = path.last() else { return Vec::new() };
    let (mut plain, mut prepared) = (Vec::new(), Vec::new());
    // A fault that shows as a page loads may need no more than the address.
    if let Some(landing) = last.landed.as_ref().filter(|landing| landing.is_lasting) {
        plain.push(vec![Step::open(&landing.url, "go to the page")]);
    }
    let path = path::ending_in_place(path);
    let whole = |legs| path::shorten(&path, Addresses::Lasting, legs);
    let (last_leg, related) = (path::essence(&path, Legs::None), path::essence(&path, Legs::Related));
    let ways = [
        last_leg,
        related,
        path::latest(&whole(Legs::Related), 2),
        path::essence(&path, Legs::Distinct),
        whole(Legs::Last(8)),
    ];
    for (rank, way) in ways.into_iter().enumerate() {
        let trail = path::steps(&way);
        let typed: String = trail.iter().filter_map(Step::typed).collect();

        // A record that another trail made is either replaced by any other, or made first.
        let mut foreign: Vec<String> = Vec::new();
        let mut general = trail.clone();
        for text in general.iter_mut().flat_map(Step::texts_mut) {
            *text = marker::replace(text, |found| {
                (!typed.contains(found)).then(|| foreign.push(found.to_owned())).map(|()| String::new())
            })
            .into_owned();
        }
        foreign.dedup();
        let mut creations: Vec<&[Step]> = foreign.iter().filter_map(|marker| map.creation(marker)).collect();
        creations.dedup();
        if !creations.is_empty() && rank < 3 {
            prepared.push([creations.concat(), trail].concat());
        }
        plain.push(general);
    }
    plain.extend(prepared);
    in_order(&mut plain);
    plain
}
