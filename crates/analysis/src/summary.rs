//! Descriptive statistics: the reduction of scores to cells, and indexed, filtered and pooled views of the cells.

mod anova_design;
mod best;
mod index;
mod lead;
mod pooled_case;
mod pooling;
mod recommendation;
mod sampling;
mod score_summary;
mod slice;
mod solver;
pub(crate) mod unit_values;
mod warnings;

pub use anova_design::{count_anova_degrees_of_freedom, is_in_anova};
pub use best::{find_best_by_mean, find_best_by_pooled_mean, find_best_by_rank, find_winners_by_case};
pub use index::{Group, ResultsIndex, get_metric_sign};
pub use lead::Lead;
pub use pooled_case::{PooledCase, PooledSample};
pub use pooling::{Effect, GROUP_POOLING_NOTE, RankingEntry, pool_groups};
pub use recommendation::recommend_budgets;
pub(crate) use sampling::PairedDifference;
pub use sampling::{SamplingDesign, SessionSampling};
pub use score_summary::ScoreSummary;
pub use slice::Slice;
pub use solver::SolverTotals;
pub use warnings::{Warnings, has_generated_suites, has_real_inputs};
