//! The tables of a report, in page order. A new automatic table is registered here.

use priolab_analysis::comparisons::MeanRanks;
use priolab_analysis::spec::{OutputSpec, TableKind};
use priolab_analysis::summary::Slice;
use priolab_results::{Test, collect_distinct};

use super::parts::{MetricLayout, expand_spec};
use super::{ReportContents, Section};
use crate::tables::{
    self, Table, anova, bands, claims, deviation, differences, joint_test, mean_ranks, solver, sweep, variants,
};
use crate::text::FileStemAllocator;

/// The maximum row count of an automatic statistics table. A longer one is omitted, but `comparisons.csv` and
/// `bands.csv` have all rows.
const MAX_STATISTICS_ROWS: usize = 400;

/// Builds every non-empty table, each with a unique file stem as its name.
pub fn build_tables(contents: &ReportContents) -> Vec<(Section, Table)> {
    let sections = [
        (
            Section::Claims,
            vec![claims::build_table(contents.results, &contents.claims)],
        ),
        (Section::Replication, build_replication_tables(contents)),
        (Section::Results, build_result_tables(contents)),
        (Section::Statistics, build_statistics_tables(contents)),
    ];

    let mut stems = FileStemAllocator::default();
    let mut all_tables = Vec::new();
    for (section, section_tables) in sections {
        for mut table in section_tables {
            if !table.rows.is_empty() && table.columns.len() > table.key_column_count {
                table.name = stems.allocate(&table.name);
                table.rename_subjects(contents.results.report_spec);
                all_tables.push((section, table));
            }
        }
    }

    for (finding_index, finding) in contents.findings.iter().enumerate() {
        if (1..=MAX_STATISTICS_ROWS).contains(&finding.pairs.len()) {
            all_tables.push((Section::Evidence, claims::evidence::build_table(finding, finding_index)));
        }
    }
    all_tables
}

/// Builds `main_table` by subject and averaged, if it compares a published table with several variants.
pub fn build_front_tables(contents: &ReportContents) -> Option<[Table; 2]> {
    let report_spec = contents.results.report_spec;
    let spec = report_spec.tables.iter().find(|spec| {
        Some(&spec.name) == report_spec.main_table.as_ref() && matches!(spec.kind, TableKind::Variants { .. })
    })?;
    let mut tables = build_from_spec(contents, spec).into_iter();
    Some([tables.next()?, tables.next()?])
}

/// Builds the tables for the terminal: `main_table`, or else the joint test, a sweep's rankings or the first table.
pub fn build_main_tables(contents: &ReportContents) -> Vec<Table> {
    let results = contents.results;
    let specs = collect_table_specs(contents);
    let main_name = results.report_spec.main_table.as_ref();
    let main_spec = specs.iter().find(|spec| Some(&spec.name) == main_name);
    if main_spec.is_none() {
        if !results.results.joint.is_empty() {
            return vec![joint_test::build_table(results)];
        }
        if contents.is_sweep() {
            return sweep::build_ranking_tables(results, &contents.deviations);
        }
    }

    match main_spec.or(specs.first()) {
        Some(spec) => {
            let mut tables = build_from_spec(contents, &contents.limit_to_top_techniques(spec));
            if !results.manifest.tuning.is_empty() {
                tables.push(tables::tuning::build_table(results));
            }
            tables
        }
        None => Vec::new(),
    }
}

fn build_replication_tables(contents: &ReportContents) -> Vec<Table> {
    let results = contents.results;
    let mut tables = vec![joint_test::build_table(results)];
    if contents.is_sweep() {
        tables.extend(sweep::build_ranking_tables(results, &contents.deviations));
        tables.push(sweep::build_parameter_table(results));
    }
    tables.push(deviation::build_table(results, &contents.deviations));
    tables
}

fn build_result_tables(contents: &ReportContents) -> Vec<Table> {
    let mut tables = Vec::new();
    for spec in collect_table_specs(contents) {
        tables.extend(build_from_spec(contents, &spec));
    }
    tables.push(tables::tuning::build_table(contents.results));
    tables.push(solver::build_table(contents.results));
    tables
}

fn build_statistics_tables(contents: &ReportContents) -> Vec<Table> {
    let slices = if contents.is_sweep() {
        Vec::new()
    } else {
        contents.select_slices(&contents.select_all_metrics())
    };

    let mut tables = Vec::new();
    for slice in &slices {
        tables.extend(build_difference_tables(slice));
        if let Some(ranks) = MeanRanks::from_slice(slice) {
            tables.push(mean_ranks::build_table(slice, &ranks));
        }
    }

    let has_history = contents
        .results
        .manifest
        .scenarios
        .iter()
        .any(|scenario| scenario.is_history);
    if has_history && contents.results.report_spec.tables.is_empty() {
        let spec = contents.create_default_spec("medians", "Medians and ranks", TableKind::Medians {});
        tables.extend(build_from_spec(contents, &spec));
    }
    tables.push(anova::build_table(&slices));
    if let Some(slice) = contents.select_cells_with_bands() {
        tables.push(bands::build_table(&slice));
    }

    tables.retain(|table| table.rows.len() <= MAX_STATISTICS_ROWS);
    tables
}

/// Builds the tables of paired differences in one metric: pooled over the groups, and per group.
fn build_difference_tables(slice: &Slice) -> Vec<Table> {
    let report_spec = slice.index.report_spec;
    let metric = &slice.metric.name;
    let comparisons = &slice.index.results.comparisons;
    let compared_pairs = collect_distinct(
        comparisons
            .iter()
            .filter(|row| matches!(row.test, Test::Paired | Test::A12) && row.metric == *metric)
            .filter_map(|row| row.technique.as_deref().zip(row.versus.as_deref())),
    );

    let mut tables = Vec::new();
    if compared_pairs.len() <= MAX_STATISTICS_ROWS {
        let table = differences::build_pooled_table(slice, &compared_pairs);
        tables.push(table.finish(
            format!("effects {metric}"),
            format!("Differences pooled over the groups ({metric})"),
        ));
    }

    // The per-group table is limited to the pairs that the claims name, if there are any.
    let mut pairs = collect_distinct(
        report_spec
            .claims
            .iter()
            .flat_map(|claim| slice.select_pairs(claim.rule.contrasts())),
    );
    pairs.retain(|&(first, second)| {
        compared_pairs.contains(&(first, second)) || compared_pairs.contains(&(second, first))
    });
    if pairs.is_empty() {
        pairs = compared_pairs;
    }
    let declares_pairs_table = report_spec
        .tables
        .iter()
        .any(|spec| matches!(spec.kind, TableKind::Pairs { .. }));
    if !declares_pairs_table && pairs.len() * slice.groups.len() <= MAX_STATISTICS_ROWS {
        let table = differences::build_per_group_table(slice, &pairs);
        tables.push(table.finish(
            format!("pairs {metric}"),
            format!("Differences in each group ({metric})"),
        ));
    }
    tables
}

/// Returns the declared tables, preceded by a default table of means if none of them shows scores.
fn collect_table_specs(contents: &ReportContents) -> Vec<OutputSpec<TableKind>> {
    let mut specs = contents.results.report_spec.tables.clone();
    let shows_scores = specs.iter().any(|spec| {
        matches!(
            spec.kind,
            TableKind::Means { .. }
                | TableKind::Variants { .. }
                | TableKind::MeanSd { .. }
                | TableKind::Medians {}
                | TableKind::Pooled {}
                | TableKind::Metrics {}
                | TableKind::Ranking { .. }
        )
    });
    if !shows_scores && !contents.is_sweep() {
        let kind = TableKind::Means {
            across: None,
            sizes: false,
        };
        specs.insert(0, contents.create_default_spec("means", "Mean scores", kind));
    }
    specs
}

fn build_from_spec(contents: &ReportContents, spec: &OutputSpec<TableKind>) -> Vec<Table> {
    let metric_layout = match spec.kind {
        TableKind::Counts { .. } | TableKind::Metrics {} => MetricLayout::SinglePart,
        _ => MetricLayout::OnePartPerMetric,
    };

    let mut part_tables = Vec::new();
    for part in expand_spec(contents, spec, metric_layout) {
        let mut tables = vec![tables::build_table(&spec.kind, &part.slices).finish(&part.name, &part.title)];
        if let TableKind::Variants { variants } = &spec.kind {
            let summary = variants::build_summary_table(&part.slices[0], variants);
            tables.push(summary.finish(
                format!("{} mean", part.name),
                format!("Mean over the subjects: {}", part.title),
            ));
        }
        for mut table in tables.into_iter().filter(|table| !table.rows.is_empty()) {
            table.add_note(&spec.note);
            table.width = spec.width;
            part_tables.push(table);
        }
    }
    part_tables
}
