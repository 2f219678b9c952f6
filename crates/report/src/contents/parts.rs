//! Expands one table or figure specification into its outputs: one per metric, kind of suite, or page of subjects.

use priolab_analysis::spec::OutputSpec;
use priolab_analysis::summary::Slice;
use priolab_results::collect_distinct;

use super::ReportContents;

/// The maximum number of subject panels in one figure. Further subjects are paginated.
const MAX_PANELS_PER_FIGURE: usize = 12;

/// The name, title and data of one table or figure.
pub struct Part<'a> {
    pub name: String,
    pub title: String,
    /// One slice per metric. Never empty.
    pub slices: Vec<Slice<'a>>,
}

/// How the metrics of a specification are distributed over its parts.
#[derive(Clone, Copy, PartialEq)]
pub enum MetricLayout {
    OnePartPerMetric,
    SinglePart,
}

/// Splits `spec` by metric according to `metric_layout`, and by kind of suite if it sets `each_suites`.
pub fn expand_spec<'a, Kind>(
    contents: &ReportContents<'a>,
    spec: &OutputSpec<Kind>,
    metric_layout: MetricLayout,
) -> Vec<Part<'a>> {
    let all_slices = contents.select_slices(&spec.cells);
    // `None` selects every kind of suite.
    let suite_kinds: Vec<Option<&str>> = if spec.each_suites {
        collect_distinct(
            all_slices
                .iter()
                .flat_map(Slice::partition_by_case)
                .map(|(name, _)| Some(name)),
        )
    } else {
        vec![None]
    };
    let metrics_per_part = match metric_layout {
        MetricLayout::OnePartPerMetric => 1,
        MetricLayout::SinglePart => all_slices.len().max(1),
    };
    let title_has_metric = metric_layout == MetricLayout::OnePartPerMetric && spec.cells.metrics.len() > 1;

    let mut parts = Vec::new();
    for metric_slices in all_slices.chunks(metrics_per_part) {
        for &suite_kind in &suite_kinds {
            let slices: Vec<Slice> = metric_slices
                .iter()
                .map(|slice| {
                    slice.filter_groups(|group| suite_kind.is_none_or(|name| slice.index.get_base_name(group) == name))
                })
                .filter(|slice| !slice.groups.is_empty())
                .collect();
            if slices.is_empty() {
                continue;
            }

            let mut qualifiers = Vec::new();
            if title_has_metric {
                qualifiers.push(metric_slices[0].metric.name.as_str());
            }
            qualifiers.extend(suite_kind);
            let suffix = qualifiers.join(", ");
            let title = if suffix.is_empty() {
                spec.title.clone()
            } else {
                format!("{} ({suffix})", spec.title)
            };
            parts.push(Part {
                name: format!("{} {suffix}", spec.name),
                title,
                slices,
            });
        }
    }
    parts
}

/// Splits a figure with one panel per subject into numbered parts of at most `MAX_PANELS_PER_FIGURE` subjects.
pub fn paginate_subjects(part: Part) -> Vec<Part> {
    let slice = &part.slices[0];
    let subjects = slice.partition_by(|group| group.subject);
    let page_count = subjects.len().div_ceil(MAX_PANELS_PER_FIGURE);
    if page_count == 1 {
        return vec![part];
    }

    let mut pages = Vec::new();
    for (page_number, page_subjects) in (1..).zip(subjects.chunks(MAX_PANELS_PER_FIGURE)) {
        let groups = page_subjects.iter().flat_map(|(_, groups)| groups).copied().collect();
        pages.push(Part {
            name: format!("{} {page_number}", part.name),
            title: format!("{}, part {page_number} of {page_count}", part.title),
            slices: vec![slice.with_groups(groups)],
        });
    }
    pages
}
