//! The techniques and the degrees of freedom of a stored ANOVA row.

use priolab_results::Comparison;

use crate::summary::{Group, ResultsIndex, Slice};

/// Whether the ANOVA of a group includes `label`: it is neither an upper bound nor in `statistics.anova_without`.
pub fn is_in_anova(index: &ResultsIndex, label: &str) -> bool {
    !index.is_upper_bound(label)
        && index
            .statistics
            .anova_without
            .iter()
            .all(|excluded_label| excluded_label != label)
}

/// Returns the degrees of freedom between and within techniques. `slice` has all techniques of the run.
pub fn count_anova_degrees_of_freedom(slice: &Slice, group: Group, anova: &Comparison) -> Option<[u64; 2]> {
    let technique_count = slice
        .techniques
        .iter()
        .filter(|label| is_in_anova(slice.index, label) && slice.get_cell(group, label).is_some())
        .count() as u64;
    Some([technique_count.checked_sub(1)?, anova.n.checked_sub(technique_count)?])
}
