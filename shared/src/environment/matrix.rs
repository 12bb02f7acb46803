//! The environment matrix, and a few environments in which every two of its values meet.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{ColorScheme, Device, Locale, Network, Outfit, Platform, TimeZone};

/// Each bug is replayed in every environment, so there cannot be many.
pub const MAX_ENVIRONMENTS: usize = 64;
const FACTORS: usize = 6;

/// The values of each factor. An empty list stands for the default alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    pub platforms: Vec<Platform>,
    pub devices: Vec<Device>,
    pub locales: Vec<Locale>,
    pub time_zones: Vec<TimeZone>,
    pub color_schemes: Vec<ColorScheme>,
    pub networks: Vec<Network>,
}

/// A factor and the position of one of its values.
type Value = (usize, usize);

impl Matrix {
    /// Every two values that can go together do so in one of these. They come in the order of the lists.
    pub fn environments(&self) -> Vec<Outfit> {
        let all: Vec<Value> = (0..FACTORS).flat_map(|factor| self.values(factor)).collect();
        let mut apart: BTreeSet<(Value, Value)> =
            pairs(&all).filter(|(one, other)| self.go_together(&[*one, *other])).collect();
        let mut rows = BTreeSet::new();
        // Each row starts from two values that have not met, and takes the values that bring the most new pairs.
        while let Some((one, other)) = apart.first().copied() {
            let mut row = vec![one, other];
            for factor in (0..FACTORS).filter(|factor| ![one.0, other.0].contains(factor)) {
                let gain = |value: Value| {
                    row.iter().filter(|own| apart.contains(&(value.min(**own), value.max(**own)))).count()
                };
                let left = |value: Value| apart.iter().filter(|pair| pair.0 == value || pair.1 == value).count();
                let possible = self.values(factor).filter(|value| self.go_together(&[&row[..], &[*value]].concat()));
                row.extend(possible.min_by_key(|value| Reverse((gain(*value), left(*value)))));
            }
            pairs(&row).for_each(|pair| _ = apart.remove(&pair));
            row.sort();
            rows.insert(row);
        }
        rows.iter().map(|row| self.outfit(row)).collect()
    }

    /// The two longest lists alone need this many.
    pub fn fewest_environments(&self) -> usize {
        let mut sizes = self.sizes();
        sizes.sort();
        sizes[FACTORS - 1] * sizes[FACTORS - 2]
    }

    /// A value that none of the platforms can be given.
    pub fn unusable_value(&self) -> Option<String> {
        let value = (1..FACTORS).flat_map(|factor| self.values(factor)).find(|value| !self.go_together(&[*value]))?;
        Some(self.outfit(&[value]).traits().join(", "))
    }

    fn sizes(&self) -> [usize; FACTORS] {
        let Self { platforms, devices, locales, time_zones, color_schemes, networks } = self;
        [platforms.len(), devices.len(), locales.len(), time_zones.len(), color_schemes.len(), networks.len()]
            .map(|size| size.max(1))
    }

    fn values(&self, factor: usize) -> impl Iterator<Item = Value> + use<> {
        (0..self.sizes()[factor]).map(move |position| (factor, position))
    }

    /// A factor that the row lacks has its default.
    fn outfit(&self, row: &[Value]) -> Outfit {
        let at = |factor| row.iter().find(|value| value.0 == factor).map_or(usize::MAX, |value| value.1);
        Outfit {
            platform: self.platforms.get(at(0)).copied().unwrap_or_default(),
            device: self.devices.get(at(1)).copied().unwrap_or_default(),
            locale: self.locales.get(at(2)).copied(),
            time_zone: self.time_zones.get(at(3)).copied(),
            color_scheme: self.color_schemes.get(at(4)).copied().unwrap_or_default(),
            network: self.networks.get(at(5)).copied().unwrap_or_default(),
            ..Outfit::default()
        }
    }

    /// Whether the row's platform, or any platform if it has none yet, can be given its other values.
    fn go_together(&self, row: &[Value]) -> bool {
        self.values(0).map(|platform| self.outfit(&[row, &[platform]].concat())).any(|outfit| outfit.fitted() == outfit)
    }
}

fn pairs(values: &[Value]) -> impl Iterator<Item = (Value, Value)> {
    values.iter().flat_map(move |one| values.iter().filter(|other| one.0 < other.0).map(|other| (*one, *other)))
}
