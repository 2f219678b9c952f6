//! The figures of a report, in page order. A new automatic figure is registered here.

use priolab_analysis::comparisons::MeanRanks;
use priolab_analysis::spec::{FigureKind, OutputSpec, TableKind};

use super::parts::{MetricLayout, Part, expand_spec, paginate_subjects};
use super::{ReportContents, Section};
use crate::figures::{self, Figure, agreement, bands, critical_difference, sweep};
use crate::text::{FileStemAllocator, to_file_stem};

/// Draws every figure that has data, each with a unique file stem as its name.
pub fn build_figures(contents: &ReportContents) -> Vec<Figure> {
    let mut figures = Vec::new();
    figures.extend(sweep::draw_figure(contents.results));
    figures.extend(build_agreement_figure(contents));
    for spec in collect_figure_specs(contents) {
        figures.extend(build_from_spec(contents, &contents.limit_to_top_techniques(&spec)));
    }
    figures.extend(build_statistics_figures(contents));

    let mut stems = FileStemAllocator::default();
    for figure in &mut figures {
        figure.name = stems.allocate(&figure.name);
    }
    figures
}

/// Returns the index of the figure that represents the experiment in an overview.
///
/// The key `main_figure` is documented as a prefix of the file name, because one specification can expand to several
/// figures. Without a match, the first figure is the main one.
pub fn find_main_figure(contents: &ReportContents, figures: &[Figure]) -> usize {
    let Some(name) = &contents.results.report_spec.main_figure else {
        return 0;
    };
    let prefix = to_file_stem(name);
    figures
        .iter()
        .position(|figure| figure.name.starts_with(&prefix))
        .unwrap_or(0)
}

pub fn build_main_figure(contents: &ReportContents) -> Option<Figure> {
    let figures = build_figures(contents);
    let index = find_main_figure(contents, &figures);
    figures.into_iter().nth(index)
}

/// Plots measured against published scores or, without published scores, measured against published counts.
fn build_agreement_figure(contents: &ReportContents) -> Option<Figure> {
    if let Some(figure) = agreement::draw_scores(contents.results, &contents.deviations) {
        return Some(figure);
    }
    contents
        .results
        .report_spec
        .tables
        .iter()
        .find_map(|spec| match &spec.kind {
            TableKind::Counts { contrasts, except, .. } => {
                agreement::draw_counts(&contents.select_slices(&spec.cells), contrasts, except)
            }
            _ => None,
        })
}

fn build_statistics_figures(contents: &ReportContents) -> Vec<Figure> {
    let mut figures = Vec::new();
    if !contents.is_sweep() && contents.results.reference_technique().is_none() {
        for slice in contents.select_slices(&contents.select_all_metrics()) {
            if let Some(ranks) = MeanRanks::from_slice(&slice) {
                figures.push(critical_difference::draw_figure(&slice, &ranks));
            }
        }
    }

    if let Some(slice) = contents.select_cells_with_bands() {
        let all_subjects = Part {
            name: "bands".to_owned(),
            title: "The range of each mean over random draws of versions".to_owned(),
            slices: vec![slice],
        };
        for part in paginate_subjects(all_subjects) {
            let figure = Figure::new(Section::Statistics, &part.name, &part.title);
            figures.push(bands::draw_figure(figure, &part.slices[0]));
        }
    }
    figures
}

/// Returns the declared figures or, if there are none, the defaults. A sweep has no default figures.
fn collect_figure_specs(contents: &ReportContents) -> Vec<OutputSpec<FigureKind>> {
    let declared_specs = &contents.results.report_spec.figures;
    if !declared_specs.is_empty() || contents.is_sweep() {
        return declared_specs.clone();
    }

    let mut boxplot_spec =
        contents.create_default_spec("boxes", "Scores by subject", FigureKind::Boxes { overall: false });
    // One panel cannot fit every combination of suites and budget.
    boxplot_spec.each_suites = contents
        .select_slices(&boxplot_spec.cells)
        .iter()
        .any(|slice| slice.suites_vary && slice.budgets_vary);
    let builds_spec = contents.create_default_spec("builds", "Scores over the builds", FigureKind::Builds {});
    vec![boxplot_spec, builds_spec]
}

fn build_from_spec(contents: &ReportContents, spec: &OutputSpec<FigureKind>) -> Vec<Figure> {
    let mut parts = expand_spec(contents, spec, MetricLayout::OnePartPerMetric);
    // A ranking pools the subjects, so it has no panels to paginate.
    if !matches!(spec.kind, FigureKind::Ranking {}) {
        parts = parts.into_iter().flat_map(paginate_subjects).collect();
    }

    let mut part_figures = Vec::new();
    for part in parts {
        let empty_figure =
            Figure::new(Section::Results, &part.name, &part.title).with_layout(spec.width, spec.shared_y);
        if let Some(mut figure) = figures::draw_figure(empty_figure, &spec.kind, &part.slices[0]) {
            figure.notes.push(spec.note.clone());
            part_figures.push(figure);
        }
    }
    part_figures
}
