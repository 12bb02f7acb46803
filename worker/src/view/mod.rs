//! A screen as an agent gets it: only the widgets that it may use.

pub mod doubts;

use throng_shared::key::Key;
use throng_shared::screen::{Screen, Widget};

use crate::crowd::Crowd;
use crate::guard;

#[derive(Debug, Default)]
pub struct View {
    pub screen: Screen,
    /// The key of each of the screen's widgets.
    pub keys: Vec<Key>,
    /// The widgets that were taken out of `screen`, and why.
    pub spared: Vec<(Widget, &'static str)>,
    pub id: Key,
    /// Finer than `id`: the address and every widget, rows included.
    pub look: Key,
}

impl View {
    pub fn new(mut screen: Screen, crowd: &Crowd) -> Self {
        let mut reasons = guard::review(&screen, &crowd.scope, &crowd.accounts);
        doubts::add(&screen, crowd, &mut reasons);
        let all_keys: Vec<Key> = screen.widgets.iter().map(Widget::key).collect();
        let id = screen.id_by(&all_keys);
        let (mut keys, mut spared) = (Vec::new(), Vec::new());
        for ((widget, key), reason) in std::mem::take(&mut screen.widgets).into_iter().zip(all_keys).zip(reasons) {
            match reason {
                Some(reason) => spared.push((widget, reason)),
                None => {
                    screen.widgets.push(widget);
                    keys.push(key);
                }
            }
        }
        let look = keys.iter().fold(id.and(crowd.scope.portable(&screen.url)), |look, key| look.with(*key));
        Self { screen, keys, spared, id, look }
    }

    pub fn widgets(&self) -> impl DoubleEndedIterator<Item = (&Widget, Key)> + Clone {
        self.screen.widgets.iter().zip(self.keys.iter().copied())
    }

    pub fn all_widgets(&self) -> impl Iterator<Item = &Widget> + Clone {
        self.screen.widgets.iter().chain(self.spared.iter().map(|(widget, _)| widget))
    }

    /// Whether the screen shows or holds text that an agent typed.
    pub fn shows_typed_text(&self) -> bool {
        let mut values = self.screen.widgets.iter().filter_map(|widget| widget.field.as_ref());
        !self.screen.echoes.is_empty() || values.any(|field| throng_shared::marker::is_in(&field.value))
    }
}
