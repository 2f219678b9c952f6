//! Statistics of the scores of all subjects of a case as one sample, as Miranda et al. (2018) report them. Like that
//! paper, they treat every score as independent.

use priolab_model::Budget;
use priolab_results::{Cell, Comparison, Group, Scores, Test};
use priolab_stats::{BoxPlot, KruskalWallis, Moments};

use super::row_builder::{RowBuilder, round_row};
use crate::spec::{AnalysisSpec, FigureKind, TableKind};
use crate::summary::ScoreSummary;

/// The samples of one case, budget and metric.
struct PooledCase {
    suites: String,
    budget: Budget,
    metric: String,
    /// Each technique's label and scores.
    samples: Vec<(String, Vec<f64>)>,
}

impl PooledCase {
    /// Returns the number of scores of a technique that ran on all subjects.
    fn get_max_sample_size(&self) -> usize {
        self.samples.iter().map(|(_, sample)| sample.len()).max().unwrap_or(0)
    }
}

/// Collects the scores of a run in memory, if the report uses pooled statistics.
pub struct PooledScores {
    needs_comparisons: bool,
    needs_cells: bool,
    cases: Vec<PooledCase>,
}

impl PooledScores {
    pub fn new(spec: &AnalysisSpec) -> Self {
        let report = &spec.report;
        Self {
            needs_cells: report
                .figures
                .iter()
                .any(|figure| figure.kind == FigureKind::Boxes { overall: true }),
            needs_comparisons: report.claims.iter().any(|claim| claim.rule.is_pooled())
                || report.tables.iter().any(|table| table.kind == TableKind::Pooled {}),
            cases: Vec::new(),
        }
    }

    pub fn add_cell(&mut self, group: &Group, cell: &Scores) {
        if !self.needs_comparisons && !self.needs_cells {
            return;
        }
        let case = find_or_push(
            &mut self.cases,
            |case| case.suites == group.suites && case.budget == group.budget && case.metric == cell.metric,
            || PooledCase {
                suites: group.suites.clone(),
                budget: group.budget,
                metric: cell.metric.clone(),
                samples: Vec::new(),
            },
        );
        let (_, sample) = find_or_push(
            &mut case.samples,
            |(label, _)| *label == cell.technique,
            || (cell.technique.clone(), Vec::new()),
        );
        sample.extend(cell.values.iter().filter(|score| !score.is_nan()));
    }

    /// Returns one cell per case, budget, metric and technique, with an empty subject. It has no interval, because the
    /// scores of one subject are not independent.
    pub fn summarize_cases(&self) -> Vec<Cell> {
        if !self.needs_cells {
            return Vec::new();
        }
        let mut cells = Vec::new();
        for case in &self.cases {
            let group = Group {
                subject: String::new(),
                suites: case.suites.clone(),
                budget: case.budget,
            };
            let max_size = case.get_max_sample_size();
            for (label, sample) in case.samples.iter().filter(|(_, sample)| sample.len() == max_size) {
                let summary = ScoreSummary::from_scores(Scores {
                    technique: label.clone(),
                    metric: case.metric.clone(),
                    per_suite: 1,
                    values: sample.clone(),
                });
                cells.extend(summary.map(|summary| Cell {
                    ci_low: None,
                    ci_high: None,
                    ..summary.to_cell(&group)
                }));
            }
        }
        cells
    }

    /// Returns the `pooled-median` and `pooled-ranks` rows.
    pub fn into_comparisons(self) -> Vec<Comparison> {
        if !self.needs_comparisons {
            return Vec::new();
        }
        self.cases.into_iter().flat_map(compare_case).map(round_row).collect()
    }
}

fn find_or_push<T>(items: &mut Vec<T>, predicate: impl Fn(&T) -> bool, create_item: impl FnOnce() -> T) -> &mut T {
    match items.iter().position(predicate) {
        Some(index) => &mut items[index],
        None => items.push_mut(create_item()),
    }
}

fn compare_case(mut case: PooledCase) -> Vec<Comparison> {
    // A technique that lacks a subject would be compared on different faults than the other techniques.
    let max_size = case.get_max_sample_size();
    case.samples.retain(|(_, sample)| sample.len() == max_size);
    let builder = RowBuilder {
        suites: Some(&case.suites),
        budget: Some(case.budget),
        metric: &case.metric,
        ..RowBuilder::default()
    };

    let mut rows = Vec::new();
    for (label, sample) in &case.samples {
        let median = BoxPlot::from_values(sample.clone()).map(|plot| plot.median);
        rows.push(Comparison {
            statistic: Moments::from_values(sample).map(|moments| moments.standard_deviation()),
            ..builder
                .for_technique(label)
                .build_estimate(Test::PooledMedian, sample.len(), median)
        });
    }

    let samples: Vec<&[f64]> = case.samples.iter().map(|(_, sample)| sample.as_slice()).collect();
    let Some(test) = KruskalWallis::from_samples(&samples) else {
        return rows;
    };
    for (a, (technique, _)) in case.samples.iter().enumerate() {
        for (b, (versus, _)) in case.samples.iter().enumerate().skip(a + 1) {
            rows.push(Comparison {
                estimate: Some(test.mean_ranks[a] - test.mean_ranks[b]),
                ..builder
                    .for_pair(technique, versus)
                    .build_test(Test::PooledRanks, test.n, test.compare_pair(a, b))
            });
        }
    }
    rows
}
