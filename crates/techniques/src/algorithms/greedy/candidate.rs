//! The candidate record shared by the lazy and the eager search.

#[derive(Clone, Copy)]
pub struct RankedCandidate {
    /// The index in the candidate list. Ties are broken by ascending rank.
    pub rank: u32,
    /// The row in the coverage matrix.
    pub row: u32,
    pub cost: f64,
}
