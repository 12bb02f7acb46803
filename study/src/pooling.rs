//! From the vectors of a trail's steps to one vector for the trail.

/// The sum of these vectors scaled to length 1, or all zeros if there are none.
pub fn direction(width: usize, vectors: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Vec<f32> {
    let mut sum = vec![0.0; width];
    for vector in vectors {
        sum.iter_mut().zip(vector.as_ref()).for_each(|(sum, value)| *sum += value);
    }
    let length = (dot(&sum, &sum) as f32).sqrt().max(f32::MIN_POSITIVE);
    sum.into_iter().map(|value| value / length).collect()
}

/// The cosine of two vectors of length 1.
pub fn dot(one: &[f32], other: &[f32]) -> f64 {
    one.iter().zip(other).map(|(one, other)| f64::from(one * other)).sum()
}

/// A trail in three parts of equal weight: what was done, what followed what, and what was typed. The second sums a
/// product of each step and the next, one of them shifted by a place so that their order matters. The third keeps the
/// habit of an agent that seldom types from drowning among its clicks.
pub fn pool(steps: &[&[f32]], typing: &[&[f32]]) -> Vec<f32> {
    let width = steps[0].len();
    let succession = |pair: &[&[f32]]| -> Vec<f32> {
        pair[0].iter().cycle().skip(1).zip(pair[1]).map(|(earlier, later)| earlier * later).collect()
    };
    let parts = [direction(width, steps), direction(width, steps.windows(2).map(succession)), direction(width, typing)];
    direction(parts.len() * width, [parts.concat()])
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: &[f32] = &[1.0, 0.0, 0.0];
    const TYPE: &[f32] = &[0.0, 0.6, 0.8];

    #[test]
    fn the_order_of_the_steps_makes_up_a_third() {
        let alike = dot(&pool(&[OPEN, TYPE], &[TYPE]), &pool(&[TYPE, OPEN], &[TYPE]));
        assert!((alike - 2.0 / 3.0).abs() < 1e-6);
    }

    #[test]
    fn a_trail_of_one_step_and_no_typing_has_length_1() {
        let trail = pool(&[OPEN], &[]);
        assert!((dot(&trail, &trail) - 1.0).abs() < 1e-6);
    }
}
