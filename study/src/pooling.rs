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

pub fn pool(steps: &[&[f32]]) -> Vec<f32> {
    direction(steps[0].len(), steps)
}
