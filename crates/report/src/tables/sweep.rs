//! The results of a `[sweep]`: the variants closest to the published values, and the influence of each parameter.

use priolab_analysis::replication::{Deviation, PublishedPair, TechniqueDeviation, describe_published_cells, sweep};
use priolab_analysis::summary::{Group, ResultsIndex};
use priolab_results::{ScreeningRow, collect_distinct};

use super::{Entry, Table};

pub const PARAMETER_TITLE: &str = "Influence of each sweep parameter";

/// The minimum number of variants in a table that ranks by likelihood.
const MIN_SHOWN_VARIANTS: usize = 8;

/// Builds one ranking table per published technique, with the `deviations` of declared techniques as reference rows.
pub fn build_ranking_tables<'a>(results: &'a ResultsIndex<'a>, deviations: &[TechniqueDeviation]) -> Vec<Table> {
    let rankings = sweep::rank_variants(results);
    let is_single_ranking = rankings.len() == 1;

    let mut tables = Vec::new();
    for (published_label, variants) in rankings {
        let reference_deviations: Vec<&TechniqueDeviation> = deviations
            .iter()
            .filter(|deviation| {
                is_single_ranking || results.report_spec.find_published_label(deviation.technique) == published_label
            })
            .collect();

        let mut name = "closest-readings".to_owned();
        let mut title = format!("The closest of {} variants", variants.len());
        if !is_single_ranking {
            name += &format!(" {published_label}");
            title += &format!(" of {published_label}");
        }
        tables.push(build_ranking_table(results, &variants, &reference_deviations).finish(name, title));
    }
    tables
}

/// Builds a row for each top entry of `variants` (sorted by rank), and then for each of `reference_deviations`.
fn build_ranking_table<'a>(
    results: &'a ResultsIndex<'a>,
    variants: &[&'a ScreeningRow],
    reference_deviations: &[&TechniqueDeviation],
) -> Table {
    let layout = RankingLayout::new(results, variants, reference_deviations);
    let mut table = layout.create_table();
    for (rank, &variant) in (1..).zip(variants) {
        if variant.rerun || (layout.has_likelihood && rank <= MIN_SHOWN_VARIANTS) {
            let row_key = format!("{rank}. {}", variant.technique);
            layout.add_row(
                &mut table,
                &row_key,
                Some(variant),
                &sweep::pair_with_published(results, variant),
            );
        }
    }
    for deviation in reference_deviations {
        layout.add_row(&mut table, deviation.technique, None, &deviation.pairs);
    }

    let criterion = if layout.has_likelihood {
        "log-likelihood"
    } else {
        "error"
    };
    table.add_note(format!(
        "An error is the mean absolute difference from the published means, in points. The numbered variants are \
         ranked by their {criterion} in screening, and so are fitted to the tables used there; the errors by table are \
         of a full rerun."
    ));
    let pairs = reference_deviations.iter().flat_map(|deviation| &deviation.pairs);
    if !reference_deviations.is_empty() {
        table.add_note(format!("The cells are those of {}.", describe_published_cells(pairs)));
    }
    table
}

/// The column layout of a ranking table.
struct RankingLayout<'a> {
    results: &'a ResultsIndex<'a>,
    has_likelihood: bool,
    /// The paper's tables that have cells in this ranking, such as `Table 7`.
    source_tables: Vec<&'a str>,
    parameter_names: Vec<&'a str>,
}

impl<'a> RankingLayout<'a> {
    fn new(
        results: &'a ResultsIndex<'a>,
        variants: &[&'a ScreeningRow],
        reference_deviations: &[&TechniqueDeviation],
    ) -> Self {
        let mut pairs = sweep::pair_with_published(results, variants[0]);
        pairs.extend(reference_deviations.iter().flat_map(|deviation| &deviation.pairs));
        let published_blocks = &results.report_spec.published.means;
        let mut source_tables = collect_distinct(published_blocks.iter().map(|block| block.source.as_str()));
        source_tables.retain(|&source| pairs.iter().any(|pair| pair.source == source));

        let parameters = variants
            .iter()
            .flat_map(|variant| sweep::get_parameter_values(results, variant));
        Self {
            results,
            has_likelihood: variants[0].log_likelihood.is_some(),
            source_tables,
            parameter_names: collect_distinct(parameters.map(|(name, _)| name)),
        }
    }

    fn create_table(&self) -> Table {
        let mut table = Table::new(["Variant"]);
        if self.has_likelihood {
            table.add_columns("Screening", ["log-likelihood"]);
        }
        table.add_columns("Screening", ["error"]);
        for source in &self.source_tables {
            table.add_columns(source, ["error", "on real inputs"]);
        }
        for name in &self.parameter_names {
            table.add_text_column(name);
        }
        table
    }

    /// `variant` is `None` for a declared technique, which has no screening result and no sweep parameters.
    fn add_row(&self, table: &mut Table, row_key: &str, variant: Option<&ScreeningRow>, pairs: &[PublishedPair]) {
        let mut entries = Vec::new();
        if self.has_likelihood {
            entries.push(Entry::from_number(
                variant.and_then(|variant| variant.log_likelihood),
                1,
            ));
        }
        entries.push(Entry::from_error(variant.map(|variant| variant.error), 2));

        for &source in &self.source_tables {
            let source_pairs: Vec<PublishedPair> = pairs.iter().copied().filter(|pair| pair.source == source).collect();
            let overall_deviation = Deviation::from_pairs(&source_pairs);
            let real_input_deviation = Deviation::from_real_inputs(self.results, &source_pairs);
            for deviation in [overall_deviation, real_input_deviation] {
                entries.push(Entry::from_error(deviation.map(|deviation| deviation.error), 2));
            }
        }

        for &parameter_name in &self.parameter_names {
            let parameter = variant.and_then(|variant| {
                sweep::get_parameter_values(self.results, variant).find(|&(name, _)| name == parameter_name)
            });
            entries.push(parameter.map_or_else(Entry::blank, |(_, value)| Entry::from_text(value)));
        }

        let (groups, labels): (Vec<Group>, Vec<&str>) = pairs.iter().map(|pair| (pair.group, pair.technique)).unzip();
        table.add_row([row_key], entries, self.results.collect_warnings(&groups, &labels));
    }
}

/// Builds one row per value of each sweep parameter.
pub fn build_parameter_table(results: &ResultsIndex) -> Table {
    let mut table = Table::new(["Parameter", "Value"]);
    table.add_columns("", ["Variants"]);
    table.add_columns("Error", ["minimum", "median"]);
    table.add_columns("", ["Variance explained (%)"]);

    let warnings = results.collect_warnings(&results.groups, &[]).retain_subject_warnings();
    for parameter in sweep::rank_parameters(results) {
        for (index, (value, variant_count, errors)) in parameter.values.iter().enumerate() {
            let explained_variance = if index == 0 {
                Entry::from_number(100.0 * parameter.variance_share, 1)
            } else {
                Entry::blank()
            };
            let entries = [
                Entry::from_count(*variant_count),
                Entry::from_number(errors.min, 2),
                Entry::from_number(errors.median, 2),
                explained_variance,
            ];
            table.add_row([&parameter.name, *value], entries, warnings.clone());
        }
    }

    table.add_note(
        "Errors are those of the screening. Parameters interact, so the percentages of variance need not sum to 100.",
    );
    table.finish("choices", PARAMETER_TITLE)
}
