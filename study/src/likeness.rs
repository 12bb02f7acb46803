//! How alike trails are. Two trails of one run met the same data, so only trails of different runs are compared.

use crate::estimate::mean;
use crate::pooling::dot;

/// A trail as a vector of length 1.
pub struct Point {
    pub run: usize,
    pub group: usize,
    pub vector: Vec<f32>,
}

/// The mean cosine between the trails of two groups, for each two runs.
pub struct Likeness {
    /// By group and run, the mean of the vectors. The mean of all pairs' products is the product of the means.
    centres: Vec<Vec<Vec<f32>>>,
}

impl Likeness {
    pub fn new(points: &[Point], groups: usize, runs: usize) -> Self {
        let centre = |group, run| {
            let own: Vec<&Point> = points.iter().filter(|point| (point.group, point.run) == (group, run)).collect();
            let axis = |axis: usize| mean(own.iter().map(|point| point.vector[axis].into())) as f32;
            (0..points[0].vector.len()).map(axis).collect()
        };
        Self { centres: (0..groups).map(|group| (0..runs).map(|run| centre(group, run)).collect()).collect() }
    }

    /// How alike the trails of two groups are, as a function of the runs that count. A group with itself gives its
    /// cohesion.
    pub fn between(&self, one: usize, other: usize) -> impl Fn(&[usize]) -> f64 + use<> {
        let with = |centre: &Vec<f32>| self.centres[other].iter().map(|other| dot(centre, other)).collect();
        let table: Vec<Vec<f64>> = self.centres[one].iter().map(with).collect();
        move |runs| {
            let pairs = runs.iter().flat_map(|one| runs.iter().map(move |other| (*one, *other)));
            mean(pairs.filter(|(one, other)| one != other).map(|(one, other)| table[one][other]))
        }
    }
}

/// The group of the trail that is nearest to `point` among those of the other runs.
pub fn classify(point: &Point, points: &[Point]) -> Option<usize> {
    let known = points.iter().filter(|other| other.run != point.run);
    let scored = known.map(|other| (dot(&point.vector, &other.vector), other.group));
    scored.max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, group)| group)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(run: usize, group: usize, degrees: f32) -> Point {
        Point { run, group, vector: vec![degrees.to_radians().cos(), degrees.to_radians().sin()] }
    }

    #[test]
    fn the_classifier_never_sees_the_run_that_it_is_asked_about() {
        let points = [at(0, 0, 0.0), at(0, 0, 1.0), at(1, 1, 20.0), at(1, 0, 90.0)];
        assert_eq!(classify(&points[0], &points), Some(1));
    }

    #[test]
    fn cohesion_is_the_mean_over_pairs_from_different_runs() {
        let likeness = Likeness::new(&[at(0, 0, 0.0), at(0, 0, 180.0), at(1, 0, 60.0), at(2, 0, 120.0)], 1, 3);
        // The two trails of run 0 cancel out against anything, and runs 1 and 2 are 60° apart.
        assert!((likeness.between(0, 0)(&[0, 1, 2]) - 0.5 / 3.0).abs() < 1e-6);
        assert!((likeness.between(0, 0)(&[1, 2]) - 0.5).abs() < 1e-6);
    }
}
