//! Table builders, one module per kind of table. Each turns analysis results into a format-independent [`Table`].
//!
//! A kind that an experiment file can declare is dispatched in [`build_table`]. The automatic tables are registered in
//! `contents::table_list`.

pub mod anova;
pub mod bands;
pub mod claims;
mod counts;
pub mod deviation;
pub mod differences;
pub mod joint_test;
mod leads;
mod letters;
pub mod mean_ranks;
mod mean_sd;
mod means;
mod medians;
mod metrics;
mod model;
mod pooled;
mod ranking;
pub mod solver;
mod standard_errors;
mod subjects;
pub mod sweep;
pub mod techniques;
mod timings;
pub mod tuning;
pub mod variants;
mod z_test;

pub use model::{
    COMPARISON_COLUMNS, DIFFERENCE_COLUMN, Emphasis, Entry, GENERATED_MARK, HIGHER_MARK, LOWER_MARK, OURS_COLUMN,
    PAPER_COLUMN, REPRODUCED_MARK, Row, SUITE_SIZE_SPANNER, Table,
};
use priolab_analysis::spec::TableKind;
use priolab_analysis::summary::{Group, Slice};

/// The note for a test that is computed as in a paper, regardless of the design's sampling units.
const INDEPENDENCE_NOTE: &str = "As in the papers that use it, the test treats all observations as independent.";

/// Builds a declared table. `slices` has one slice per metric for `Counts` and `Metrics`, and otherwise exactly one.
pub fn build_table(kind: &TableKind, slices: &[Slice]) -> Table {
    let slice = &slices[0];
    match kind {
        TableKind::Means { across, sizes } => means::build_table(slice, *across, *sizes),
        TableKind::Variants { variants } => variants::build_table(slice, variants),
        TableKind::MeanSd { versus } => mean_sd::build_table(slice, versus.as_deref()),
        TableKind::Timings {} => timings::build_table(slice),
        TableKind::Medians {} => medians::build_table(slice),
        TableKind::Letters { test } => letters::build_table(slice, *test),
        TableKind::Pooled {} => pooled::build_table(slice),
        TableKind::Metrics {} => metrics::build_table(slices),
        TableKind::Z { contrasts } => z_test::build_table(slice, contrasts),
        TableKind::StandardErrors { contrasts } => standard_errors::build_table(slice, contrasts),
        TableKind::Pairs { contrasts } => differences::build_per_group_table(slice, &slice.select_pairs(contrasts)),
        TableKind::Counts {
            contrasts,
            except,
            test,
        } => counts::build_table(slices, contrasts, except, *test),
        TableKind::Ranking { across: Some(_), .. } => ranking::build_per_case_table(slice),
        TableKind::Ranking { versus, .. } => ranking::build_table(slice, versus.as_deref()),
        TableKind::Leads { technique } => leads::build_table(slice, technique),
        TableKind::Subjects { facts } => subjects::build_table(slice, facts),
        TableKind::Techniques {} => techniques::build_table(slice),
    }
}

/// Returns the key columns of a table with several rows per group: the subject, each varying condition, `last_column`.
fn build_key_columns(slice: &Slice, last_column: &'static str) -> Vec<&'static str> {
    let mut names = vec!["Subject"];
    names.extend(slice.condition_column_names());
    names.push(last_column);
    names
}

/// Returns one row's values for the columns of [`build_key_columns`].
fn build_row_keys<'a>(slice: &Slice<'a>, group: Group<'a>, last_key: &str) -> Vec<String> {
    let mut keys = slice.format_group_key(group);
    keys.push(last_key.to_owned());
    keys
}
