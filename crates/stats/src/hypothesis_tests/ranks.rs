//! Ranks with ties, for the tests of Wilcoxon and Friedman.

/// A group of tied values.
pub struct Tie<'a, T> {
    pub members: &'a [T],
    /// The mean of the one-based positions of `members`.
    pub rank: f64,
}

impl<T> Tie<'_, T> {
    /// The tie correction t³ − t for t members, to which the reduction in rank variance is proportional.
    pub fn compute_correction(&self) -> f64 {
        let size = self.members.len() as f64;
        size * size * size - size
    }
}

/// Splits `sorted`, which ascends by `get_value`, into groups wherever neighbours differ by more than `tolerance`.
pub fn group_ties<T>(sorted: &[T], tolerance: f64, get_value: impl Fn(&T) -> f64) -> impl Iterator<Item = Tie<'_, T>> {
    sorted
        .chunk_by(move |a, b| get_value(b) - get_value(a) <= tolerance)
        .scan(0, |preceding_count, members| {
            let rank = *preceding_count as f64 + (members.len() + 1) as f64 / 2.0;
            *preceding_count += members.len();
            Some(Tie { members, rank })
        })
}
