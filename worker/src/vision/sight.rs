//! What a crowd has made of the surfaces that have no widget tree, kept so that it sees each the same way every time.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use throng_shared::key::Key;
use tokio::sync::OnceCell;

use super::{Bounds, Likeness, Picture, Recogniser, Sighted, VisionError, key_of, off_thread};

const MAX_PICTURES: usize = 500;
/// A surface has at most this many scenes. After that, a picture belongs to the scene that it is most like.
const MAX_SCENES: usize = 24;
/// Pictures with no words that are this alike show one scene.
const SAME_LOOK: f32 = 0.9;
/// So do moving pictures with this share of their words in common, since what moves hides some.
const SAME_WORDS: f32 = 0.5;

type Words = BTreeSet<String>;

/// One picture of a surface, recognised.
pub struct Glance {
    /// Of the whole picture.
    pub bounds: Bounds,
    picture_key: Key,
    widgets: Vec<Sighted>,
    /// Of its widgets alone, so that a backdrop does not count.
    likeness: Likeness,
    is_still: AtomicBool,
}

impl Glance {
    /// Whether this very picture has been seen twice in a row, so that a second look would add nothing.
    pub fn is_still(&self) -> bool {
        self.is_still.load(Ordering::Relaxed)
    }

    pub fn words(&self) -> Words {
        self.widgets.iter().flat_map(words_of).collect()
    }

    /// Whether the app has moved on to something else since the earlier glance.
    pub fn replaces(&self, earlier: &Self) -> bool {
        let words = self.words();
        2 * words.difference(&earlier.words()).count() > words.len()
    }
}

struct Scene {
    key: Key,
    words: Words,
    likeness: Likeness,
}

#[derive(Default)]
pub struct Sight {
    recogniser: Recogniser,
    /// By the picture's exact bytes. Likeness would not do: “Sign in” and “Sign out” look alike.
    glances: Mutex<HashMap<Key, Arc<OnceCell<Arc<Glance>>>>>,
    /// By surface.
    scenes: Mutex<HashMap<Key, Vec<Scene>>>,
}

impl Sight {
    /// Agents that bring the same picture wait for one recognition.
    pub async fn glance(&self, encoded: Vec<u8>) -> Result<Arc<Glance>, VisionError> {
        let picture_key = key_of(&encoded);
        let cell = {
            let mut glances = self.glances.lock();
            if glances.len() >= MAX_PICTURES {
                glances.clear();
            }
            Arc::clone(glances.entry(picture_key).or_default())
        };
        let recognise = async || {
            let picture = Arc::new(off_thread(move || Picture::decode(&encoded)).await?);
            let widgets = self.recogniser.recognise(&picture).await?;
            let parts: Vec<_> = widgets.iter().map(|widget| widget.bounds).collect();
            let bounds = picture.bounds();
            let likeness = off_thread(move || Likeness::of_parts(&picture, &parts)).await;
            Ok(Arc::new(Glance { bounds, picture_key, widgets, likeness, is_still: false.into() }))
        };
        cell.get_or_try_init(recognise).await.cloned()
    }

    /// The scene that two glances in a row show, and the widgets that stayed in place between them.
    pub fn steady(&self, surface: Key, first: &Glance, second: &Glance) -> (Key, Vec<Sighted>) {
        first.is_still.fetch_or(first.picture_key == second.picture_key, Ordering::Relaxed);
        let stayed = |widget: &Sighted| {
            first.widgets.iter().any(|earlier| match widget.label.is_empty() {
                true => earlier == widget,
                // A button may pulse, and a score may count.
                false => {
                    !earlier.label.is_empty()
                        && words_of(earlier) == words_of(widget)
                        && earlier.bounds.intersection_over_union(widget.bounds) >= 0.6
                }
            })
        };
        let words: Words = second.widgets.iter().filter(|widget| stayed(widget)).flat_map(words_of).collect();
        let mut scenes = self.scenes.lock();
        let scenes = scenes.entry(surface).or_default();
        let index = scene_among(scenes, &words, first, second).unwrap_or_else(|| {
            let start = if words.is_empty() { surface.with(second.picture_key) } else { surface };
            let key = words.iter().fold(start, |key, word| key.and(word));
            scenes.push(Scene { key, words, likeness: second.likeness.clone() });
            scenes.len() - 1
        });
        // Something may have passed over it in the first picture.
        let belongs = |words: Words| !words.is_empty() && words.is_subset(&scenes[index].words);
        let widgets = second.widgets.iter().filter(|widget| stayed(widget) || belongs(words_of(widget)));
        (scenes[index].key, widgets.cloned().collect())
    }
}

/// Without numbers, and without scraps of a letter or two, which are often misread icons.
fn words_of(widget: &Sighted) -> Words {
    let words = widget.label.split(|letter: char| !letter.is_alphabetic());
    words.filter(|word| word.chars().count() > 2).map(str::to_lowercase).collect()
}

/// The position of the known scene that two glances show, unless they show a new one.
fn scene_among(scenes: &[Scene], words: &Words, first: &Glance, second: &Glance) -> Option<usize> {
    let closeness = |scene: &Scene| match scene.words.union(words).count() {
        0 => scene.likeness.similarity(&second.likeness),
        either => scene.words.intersection(words).count() as f32 / either as f32,
    };
    let enough = match (words.is_empty(), first.picture_key == second.picture_key) {
        // Where things move, the picture differs from itself, and so may it from its scene.
        (true, _) => SAME_LOOK * first.likeness.similarity(&second.likeness).powi(2),
        (false, true) => 1.0,
        (false, false) => SAME_WORDS,
    };
    let (index, best) = scenes.iter().map(closeness).enumerate().max_by(|one, other| one.1.total_cmp(&other.1))?;
    (best >= enough || scenes.len() >= MAX_SCENES).then_some(index)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::{ImageFormat, RgbImage};

    use super::*;

    /// Plain squares of 30 pixels, with these corners.
    async fn squares(sight: &Sight, corners: &[(u32, u32)]) -> Arc<Glance> {
        let is_in =
            |x, y| corners.iter().any(|&(left, top)| (left..left + 30).contains(&x) && (top..top + 30).contains(&y));
        let mut png = Cursor::new(Vec::new());
        let image = RgbImage::from_fn(200, 120, |x, y| [if is_in(x, y) { 90 } else { 255 }; 3].into());
        image.write_to(&mut png, ImageFormat::Png).unwrap();
        sight.glance(png.into_inner()).await.unwrap()
    }

    #[tokio::test]
    async fn what_moves_is_no_widget_and_makes_no_new_scene() {
        let sight = Sight::default();
        let mut glances = Vec::new();
        for left in [10, 40, 70, 100, 130] {
            glances.push(squares(&sight, &[(10, 10), (60, 10), (110, 10), (left, 70)]).await);
        }
        let seen: Vec<_> = glances.windows(2).map(|pair| sight.steady(Key(1), &pair[0], &pair[1])).collect();
        assert!(seen.iter().all(|(scene, widgets)| *scene == seen[0].0 && widgets.len() == 3), "{seen:?}");
        let other = squares(&sight, &[(150, 50)]).await;
        assert_ne!(sight.steady(Key(1), &other, &other).0, seen[0].0);
    }

    #[test]
    fn ever_new_words_make_only_so_many_scenes() {
        let (sight, picture) = (Sight::default(), Picture(RgbImage::new(8, 8)));
        let scene = |length: usize| {
            let widgets =
                vec![Sighted { role: Default::default(), label: "x".repeat(length), bounds: picture.bounds() }];
            let glance = Glance {
                bounds: picture.bounds(),
                picture_key: Key(0),
                widgets,
                likeness: Likeness::of_parts(&picture, &[]),
                is_still: true.into(),
            };
            sight.steady(Key(1), &glance, &glance).0
        };
        assert_eq!((3..60).map(scene).collect::<BTreeSet<_>>().len(), MAX_SCENES);
    }
}
