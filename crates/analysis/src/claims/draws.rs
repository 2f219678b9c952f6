//! Evaluates the claims on each of many draws of versions, where all suites share one draw.
//!
//! The tables and figures show the first draw. A claim's result is that of most draws, so it does not depend on which
//! draw is first.

use std::fmt;

use priolab_results::{ClaimDrawsRecord, Error, Group, Manifest, Scores};
use priolab_stats::{ALPHA, compute_sign_test_p};
use rayon::prelude::*;

use super::evaluation::evaluate_claim;
use super::{ClaimResult, ClaimStatus};
use crate::Results;
use crate::comparisons::{ComparisonPlan, compare_across_subjects, summarize_group};
use crate::spec::AnalysisSpec;
use crate::summary::{ResultsIndex, SamplingDesign, ScoreSummary, Slice};

const CONCLUSIVE_STATUSES: [ClaimStatus; 3] = [ClaimStatus::Holds, ClaimStatus::InPart, ClaimStatus::Fails];

/// The number of draws of versions in which a claim holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawShare {
    /// The number of draws in which the required number of checks pass.
    pub holding_count: usize,
    /// The number of all draws.
    pub draw_count: usize,
}

impl fmt::Display for DrawShare {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "holds in {} of {} draws",
            self.holding_count, self.draw_count
        )
    }
}

/// Returns the stored status of `record`.
pub(super) fn parse_status(record: &ClaimDrawsRecord) -> ClaimStatus {
    CONCLUSIVE_STATUSES
        .into_iter()
        .find(|status| status.to_string() == record.result)
        .unwrap_or(ClaimStatus::Inconclusive)
}

/// Collects the rows that the claims need, for each draw.
pub(crate) struct DrawAnalysis {
    /// One element per draw, with only the groups that have several draws. Empty if there are no claims.
    draws: Vec<Results>,
}

impl DrawAnalysis {
    pub fn new(manifest: &Manifest, spec: &AnalysisSpec) -> Self {
        // Scenarios with different numbers of draws are evaluated on the draws that all of them have.
        let draw_counts = manifest.scenarios.iter().map(|scenario| scenario.sampling.draw_count());
        let draw_count = draw_counts.filter(|&count| count > 1).min().unwrap_or(0);
        if spec.report.claims.is_empty() {
            return Self { draws: Vec::new() };
        }

        let mut claims_spec = spec.clone();
        claims_spec.statistics.tests = Some(Vec::new());
        claims_spec.report.tables.clear();
        claims_spec.report.figures.clear();
        Self {
            draws: vec![Results::new(manifest.clone(), claims_spec); draw_count],
        }
    }

    /// Adds a group. Each of `cells` has the scores of all `draw_count` draws.
    pub fn add_group(
        &mut self,
        group: &Group,
        cells: &[(Scores, SamplingDesign)],
        draw_count: usize,
    ) -> Result<(), Error> {
        self.draws
            .par_iter_mut()
            .enumerate()
            .try_for_each(|(draw_index, draw)| {
                let summaries: Vec<ScoreSummary> = cells
                    .iter()
                    .filter_map(|(scores, design)| {
                        let design = SamplingDesign {
                            is_one_of_many_draws: true,
                            ..*design
                        };
                        ScoreSummary::new(scores.select_draw(draw_index, draw_count), design)
                    })
                    .collect();
                let (cells, comparisons) =
                    summarize_group(group, &summaries, &ComparisonPlan::new(&draw.manifest, &draw.spec))?;
                draw.summary.extend(cells);
                draw.comparisons.extend(comparisons);
                Ok(())
            })
    }

    /// Evaluates the claims that concern a group with several draws. `results` supplies the other groups.
    pub fn evaluate_claims(mut self, results: &Results) -> Vec<ClaimDrawsRecord> {
        self.draws
            .par_iter_mut()
            .for_each(|draw| add_shared_rows(draw, results));
        let indexes: Vec<ResultsIndex> = self.draws.par_iter().map(ResultsIndex::new).collect();
        let Some(first_index) = indexes.first() else {
            return Vec::new();
        };

        let mut records = Vec::new();
        for (claim_index, claim) in first_index.report_spec.claims.iter().enumerate() {
            let evaluations: Vec<_> = indexes
                .par_iter()
                .map(|index| evaluate_claim(index, claim_index, claim).results)
                .collect();
            let variants = first_index.report_spec.variants_or_identity().iter();
            let columns =
                variants.flat_map(|variant| results.manifest.metrics.iter().map(move |metric| (variant, metric)));
            for (column_index, (variant, metric)) in columns.enumerate() {
                let cells = claim.select_all_techniques();
                let groups = Slice::new(first_index, &cells, metric).groups;
                let has_multiple_draws = groups
                    .iter()
                    .any(|group| has_draws(&results.manifest, group.subject, group.suites));
                let draw_results: Vec<&ClaimResult> = evaluations
                    .iter()
                    .filter_map(|row| row[column_index].as_ref())
                    .collect();
                if has_multiple_draws && !draw_results.is_empty() {
                    records.push(ClaimDrawsRecord {
                        claim: claim_index,
                        variant: variant.name.clone(),
                        metric: metric.name.clone(),
                        draws: draw_results.len(),
                        holding: count_observed(&draw_results, ClaimStatus::Holds),
                        result: combine_draws(&draw_results).to_string(),
                    });
                }
            }
        }
        records
    }
}

fn has_draws(manifest: &Manifest, subject: &str, suites: &str) -> bool {
    manifest
        .find_scenario(subject, suites)
        .is_some_and(|scenario| scenario.sampling.draw_count() > 1)
}

/// Adds to `draw` the rows of `results` that no draw changes, and then the comparisons across subjects.
fn add_shared_rows(draw: &mut Results, results: &Results) {
    let manifest = &results.manifest;
    let cells = results.summary.iter();
    draw.summary.extend(
        cells
            .filter(|cell| !has_draws(manifest, &cell.subject, &cell.suites))
            .cloned(),
    );
    for row in &results.comparisons {
        if let (Some(subject), Some(suites)) = (&row.subject, &row.suites)
            && !has_draws(manifest, subject, suites)
        {
            draw.comparisons.push(row.clone());
        }
    }
    let across_subjects = compare_across_subjects(&draw.summary, &ComparisonPlan::new(manifest, &draw.spec));
    draw.comparisons.extend(across_subjects);
    draw.screening = results.screening.clone();
    draw.joint = results.joint.clone();
    draw.bands = results.bands.clone();
}

fn count_observed(results: &[&ClaimResult], status: ClaimStatus) -> usize {
    results
        .iter()
        .filter(|result| result.observed_status() == status)
        .count()
}

/// Returns the status that is robust to both sources of error. For the versions, significantly over half of the draws
/// must have it. For the suites, which all draws share, it must be conclusive in more than half of the draws.
fn combine_draws(results: &[&ClaimResult]) -> ClaimStatus {
    for status in CONCLUSIVE_STATUSES {
        let conclusive_count = results.iter().filter(|result| result.status == status).count();
        let p = compute_sign_test_p(count_observed(results, status), results.len());
        if 2 * conclusive_count > results.len() && p < ALPHA {
            return status;
        }
    }
    ClaimStatus::Inconclusive
}
