//! Statistical tests and effect sizes between techniques, within a group and across subjects.

mod across_subjects;
pub(crate) mod anova;
mod counts;
mod letters;
mod mean_ranks;
mod outcome;
mod plan;
mod pooled;
mod post_hoc;
pub(crate) mod row_builder;
mod within_group;

pub use across_subjects::compare_across_subjects;
pub use counts::{GroupCounts, GroupOutcome, has_every_subject};
pub(crate) use counts::{classify_rows, count_groups, find_contrast_rows};
pub use letters::{LetterEntry, PooledAnova, compute_letter_groups, compute_pooled_anova};
pub use mean_ranks::MeanRanks;
pub use outcome::{PairOutcome, is_exact};
pub(crate) use plan::find_reference_technique;
pub use plan::{ComparisonPlan, MAX_TECHNIQUES_FOR_ALL_PAIRS};
pub(crate) use pooled::PooledScores;
pub use within_group::summarize_group;
