//! Applies the rule of a claim to the results, or to the published values, and produces its checks.

use priolab_results::{Comparison, Test};
use priolab_stats::{ALPHA, compute_normal_p, compute_sign_test_p};

use super::pooled::{check_pooled_ranks, check_published_letters};
use super::reproduction::{check_counts, check_published_values};
use super::uncertainty::{OrientedDifference, estimate_unpaired_error};
use crate::comparisons::{GroupOutcome, classify_rows, find_contrast_rows, is_exact};
use crate::spec::{Claim, Contrast, PairTest, PublishedCount, Rule, Variant};
use crate::summary::{Group, Slice, get_metric_sign, has_real_inputs, pool_groups};
use crate::text::{format_fixed, format_p_value, format_signed};

/// The standard error of a normal sample's interquartile range, in standard errors of its mean.
const IQR_ERROR_FACTOR: f64 = 1.57;

/// One comparison that contributes to the result of a claim.
#[derive(Clone)]
pub struct Check {
    /// The group and the compared values, as text.
    pub description: String,
    /// Whether the comparison satisfies the rule.
    pub passed: bool,
    /// The probability that the check passes on another sample; 0 or 1 if its sampling error is not modelled.
    pub(super) pass_probability: f64,
    /// The subject of the check. Empty if the check covers several subjects.
    pub(super) subject: String,
    /// The index of the summary row of the checked cell.
    pub cell: Option<usize>,
    /// Whether an input of the checked group is generated or substituted.
    pub(super) has_synthetic_inputs: bool,
    /// For a significance test, its outcome and the magnitude of the largest significant difference.
    pub test_outcome: Option<(GroupOutcome, f64)>,
}

impl Check {
    /// Creates a check that concerns several groups.
    pub(super) fn for_groups(description: String, passed: bool) -> Self {
        Self {
            description,
            passed,
            pass_probability: f64::from(passed),
            subject: String::new(),
            cell: None,
            has_synthetic_inputs: false,
            test_outcome: None,
        }
    }

    /// Creates a check of one cell. Its description is the group's name followed by `details`.
    pub(super) fn for_cell<'a>(
        slice: &Slice<'a>,
        group: Group<'a>,
        technique: &str,
        passed: bool,
        details: &str,
    ) -> Self {
        Self {
            description: format!("{}: {details}", slice.format_group_key(group).join(" ")),
            passed,
            pass_probability: f64::from(passed),
            subject: group.subject.to_owned(),
            cell: slice.index.get_row_index(group, &slice.metric.name, technique),
            has_synthetic_inputs: !has_real_inputs(slice.index, group),
            test_outcome: None,
        }
    }
}

/// Applies the rule of `claim` to `slice`.
pub(super) struct Checker<'a> {
    pub slice: &'a Slice<'a>,
    pub claim: &'a Claim,
}

impl<'a> Checker<'a> {
    /// Checks the measured results under `variant`.
    pub fn check_results(&self, variant: &'a Variant) -> Vec<Check> {
        let resolved_claim = Claim {
            except: variant.resolve_exceptions(&self.claim.except),
            ..self.claim.clone()
        };
        let resolved_checker = Checker {
            slice: self.slice,
            claim: &resolved_claim,
        };
        let contrasts = self
            .claim
            .rule
            .contrasts()
            .iter()
            .map(|contrast| resolve_contrast(contrast, variant));

        match self.claim.rule {
            Rule::Beats { .. } => self.check_each_pair(variant, Self::check_better_mean),
            Rule::VariesLess { .. } => self.check_each_pair(variant, Self::check_smaller_iqr),
            Rule::BeatsAcrossSubjects { confidence, .. } => self.check_across_subjects(variant, confidence),
            Rule::RanksNoLower { .. } => contrasts
                .flat_map(|contrast| {
                    resolved_checker
                        .check_ranks(&contrast, |group, label| self.slice.get_scott_knott_rank(group, label))
                })
                .collect(),
            Rule::NoDifference { test, .. } => contrasts
                .flat_map(|contrast| resolved_checker.check_outcomes(&contrast, test, GroupOutcome::NotSignificant))
                .collect(),
            Rule::Outperforms { test, .. } => contrasts
                .flat_map(|contrast| resolved_checker.check_outcomes(&contrast, test, GroupOutcome::Better))
                .collect(),
            Rule::CountsReproduced { tolerance, .. } => contrasts
                .flat_map(|contrast| check_counts(&resolved_checker, &contrast, tolerance))
                .collect(),
            Rule::PooledBeats { .. } | Rule::PooledNoWorse { .. } => check_pooled_ranks(self, variant),
            Rule::Reproduced { .. }
            | Rule::MediansReproduced { .. }
            | Rule::PooledMediansReproduced { .. }
            | Rule::RanksReproduced {} => check_published_values(self, &|label| variant.resolve_label(label)),
        }
    }

    /// Applies the rule to the published values. Empty if the paper has no values that the rule can use.
    pub fn check_paper(&self) -> Vec<Check> {
        let mut checks = match &self.claim.rule {
            Rule::Beats { .. } => self.check_each_pair(&Variant::default(), Self::check_better_published_mean),
            Rule::RanksNoLower { contrasts } => contrasts
                .iter()
                .flat_map(|contrast| {
                    self.check_ranks(contrast, |group, label| {
                        Some(self.slice.find_published_median(group, label)?.rank)
                    })
                })
                .collect(),
            Rule::NoDifference {
                test: PairTest::Lsd, ..
            } => self.check_published_counts(|count| count.same),
            Rule::Outperforms {
                test: PairTest::Lsd, ..
            } => self.check_published_counts(|count| count.better),
            Rule::PooledBeats { .. } | Rule::PooledNoWorse { .. } => check_published_letters(self),
            _ => Vec::new(),
        };
        // Published values do not depend on the inputs of this run.
        for check in &mut checks {
            check.has_synthetic_inputs = false;
        }
        checks
    }

    /// Whether the claim's exceptions exclude `label` from `group`.
    pub fn is_excluded(&self, group: Group, label: &str) -> bool {
        self.slice.index.is_excluded(&self.claim.except, group, label)
    }

    fn check_each_pair(
        &self,
        variant: &Variant,
        check_pair: fn(&Self, Group<'a>, &str, &str) -> Option<Check>,
    ) -> Vec<Check> {
        let mut checks = Vec::new();
        for &group in &self.slice.groups {
            for (technique, baseline) in Contrast::pairs(self.claim.rule.contrasts()) {
                if !self.is_excluded(group, technique) && !self.is_excluded(group, baseline) {
                    checks.extend(check_pair(
                        self,
                        group,
                        variant.resolve_label(technique),
                        variant.resolve_label(baseline),
                    ));
                }
            }
        }
        checks
    }

    fn check_better_mean(&self, group: Group<'a>, technique: &str, baseline: &str) -> Option<Check> {
        let means = [
            self.slice.get_cell(group, technique)?.mean,
            self.slice.get_cell(group, baseline)?.mean,
        ];
        let get_row = |test| {
            self.slice
                .index
                .get_comparison(group, &self.slice.metric.name, test, technique, baseline)
        };
        // An exact difference needs no test. With too few suites for a z-test, no other difference is significant.
        let p = match get_row(Test::Paired) {
            Some(row) if is_exact(&row) => None,
            _ => Some(get_row(Test::Z).and_then(|row| row.p).unwrap_or(1.0)),
        };
        let oriented_difference = OrientedDifference::from_group(self.slice, group, technique, baseline)?;
        let pass_probability = match self.claim.rule {
            Rule::Beats {
                confidence: Some(level),
                ..
            } => oriented_difference.compute_significance_probabilities(p, 1.0 - level / 100.0)[0],
            _ => oriented_difference.compute_probability_above(0.0),
        };
        Some(Check {
            pass_probability,
            ..self.compare_means(group, [technique, baseline], means, p)
        })
    }

    fn check_better_published_mean(&self, group: Group<'a>, technique: &str, baseline: &str) -> Option<Check> {
        let slice = self.slice;
        let means = [
            slice.find_published_mean(group, technique)?,
            slice.find_published_mean(group, baseline)?,
        ];
        let metric = &slice.metric.name;
        let z = slice
            .index
            .find_published_z(group, metric, technique, baseline)
            .or_else(|| slice.index.find_published_z(group, metric, baseline, technique));
        Some(self.compare_means(group, [technique, baseline], means, z.map(|(z, _)| compute_normal_p(z))))
    }

    /// Passes if the first mean is better and, if `p` is given, the difference reaches the rule's confidence.
    fn compare_means(&self, group: Group<'a>, labels: [&str; 2], means: [f64; 2], p: Option<f64>) -> Check {
        let is_better = get_metric_sign(self.slice.metric) * (means[0] - means[1]) > 0.0;
        let is_significant = match (&self.claim.rule, p) {
            (
                &Rule::Beats {
                    confidence: Some(level),
                    ..
                },
                Some(p),
            ) => 100.0 * (1.0 - p) >= level,
            _ => true,
        };
        let suffix = if is_better && !is_significant {
            ", not significant"
        } else {
            ""
        };
        let [technique, baseline] = labels;
        let [mean, baseline_mean] = means.map(|mean| format_fixed(mean, self.slice.metric.digits));
        let details = format!("{technique} {mean}, {baseline} {baseline_mean}{suffix}");
        Check::for_cell(self.slice, group, technique, is_better && is_significant, &details)
    }

    fn check_smaller_iqr(&self, group: Group<'a>, technique: &str, baseline: &str) -> Option<Check> {
        let cells = [
            self.slice.get_cell(group, technique)?,
            self.slice.get_cell(group, baseline)?,
        ];
        let [iqr, baseline_iqr] = cells.map(|cell| cell.q3 - cell.q1);
        let details = format!(
            "{technique} has IQR {}, {baseline} {}",
            format_fixed(iqr, 1),
            format_fixed(baseline_iqr, 1)
        );
        let oriented_difference = OrientedDifference {
            value: baseline_iqr - iqr,
            standard_error: estimate_unpaired_error(self.slice, group, [technique, baseline])
                .map(|error| IQR_ERROR_FACTOR * error),
        };
        Some(Check {
            pass_probability: oriented_difference.compute_probability_above(0.0),
            ..Check::for_cell(self.slice, group, technique, iqr < baseline_iqr, &details)
        })
    }

    /// Produces one check per pair, plan and budget.
    fn check_across_subjects(&self, variant: &Variant, confidence: f64) -> Vec<Check> {
        let slice = self.slice;
        let mut checks = Vec::new();
        for ((_, budget), groups) in slice.partition_by(|group| (group.suites, group.budget)) {
            let all_subjects = Group {
                subject: "",
                ..groups[0]
            };
            let suites = slice.index.format_suites_name(groups[0]);
            for (technique, baseline) in Contrast::pairs(self.claim.rule.contrasts()) {
                let technique = variant.resolve_label(technique);
                let baseline = variant.resolve_label(baseline);
                let row = slice.index.get_comparison(
                    all_subjects,
                    &slice.metric.name,
                    Test::PairedSubjects,
                    technique,
                    baseline,
                );
                let Some(Comparison {
                    estimate: Some(difference),
                    statistic: Some(statistic),
                    p: Some(p),
                    n,
                    ..
                }) = row
                else {
                    continue;
                };

                let is_better = [difference, statistic]
                    .iter()
                    .all(|value| get_metric_sign(slice.metric) * value > 0.0);
                let mut description = format!(
                    "{suites} {budget}%: {technique} minus {baseline} is {} over {n} subjects, p {}",
                    format_signed(difference, 1),
                    format_p_value(p)
                );
                let alpha = 1.0 - confidence / 100.0;
                // Another sample has the same subjects, so only the errors within them count.
                let differences = groups
                    .iter()
                    .filter_map(|&group| Some((group.subject, slice.get_difference(group, technique, baseline)?)));
                let Some(pooled_difference) = pool_groups(differences) else {
                    continue;
                };
                let mut oriented_difference = OrientedDifference::from_difference(slice, pooled_difference);
                if compute_sign_test_p(0, n as usize) > alpha {
                    description += ", too few observations";
                    oriented_difference.standard_error = None;
                }
                checks.push(Check {
                    pass_probability: oriented_difference.compute_significance_probabilities(Some(p), alpha)[0],
                    ..Check::for_groups(description, is_better && 100.0 * (1.0 - p) >= confidence)
                });
            }
        }
        checks
    }

    fn check_ranks(&self, contrast: &Contrast, get_rank: impl Fn(Group, &str) -> Option<usize>) -> Vec<Check> {
        let technique = &contrast.technique;
        let mut checks = Vec::new();
        for &group in &self.slice.groups {
            let baselines = contrast.versus.iter().filter(|label| !self.is_excluded(group, label));
            let best_baseline = baselines
                .filter_map(|label| Some((get_rank(group, label)?, label)))
                .min();
            if !self.is_excluded(group, technique)
                && let Some((baseline_rank, baseline)) = best_baseline
                && let Some(rank) = get_rank(group, technique)
            {
                let details = format!("{technique} has rank {rank}, {baseline} rank {baseline_rank}");
                checks.push(Check::for_cell(
                    self.slice,
                    group,
                    technique,
                    rank <= baseline_rank,
                    &details,
                ));
            }
        }
        checks
    }

    pub fn check_outcomes(&self, contrast: &Contrast, test: PairTest, expected: GroupOutcome) -> Vec<Check> {
        let technique = &contrast.technique;
        let mut checks = Vec::new();
        for &group in &self.slice.groups {
            let Some(rows) = find_contrast_rows(self.slice, group, contrast, &self.claim.except, test) else {
                continue;
            };
            let (outcome, max_difference) = classify_rows(self.slice, &rows);
            let predicate = match outcome {
                GroupOutcome::NotSignificant => "differs significantly from no baseline",
                GroupOutcome::Better => "is significantly better than every baseline",
                GroupOutcome::PartlyBetter => "is significantly better than only some baselines",
                GroupOutcome::Worse => "is significantly worse than a baseline",
                GroupOutcome::TooFewObservations => "has too few observations for the test",
            };
            let details = format!("{technique} {predicate}");
            checks.push(Check {
                test_outcome: Some((outcome, max_difference)),
                pass_probability: if outcome == GroupOutcome::TooFewObservations {
                    0.5
                } else {
                    self.estimate_outcome_probability(group, &rows, expected)
                },
                ..Check::for_cell(self.slice, group, technique, outcome == expected, &details)
            });
        }
        checks
    }

    /// The probability that all `rows` are wins or, for any other `expected` outcome, that none is significant.
    fn estimate_outcome_probability(&self, group: Group, rows: &[Comparison], expected: GroupOutcome) -> f64 {
        let mut probability = 1.0_f64;
        for row in rows {
            let [technique, baseline] = [&row.technique, &row.versus].map(|label| label.as_deref().unwrap_or_default());
            if let Some(oriented_difference) = OrientedDifference::from_group(self.slice, group, technique, baseline) {
                let [win, loss] = oriented_difference.compute_significance_probabilities(row.p, ALPHA);
                probability = probability.min(if expected == GroupOutcome::Better {
                    win
                } else {
                    1.0 - win - loss
                });
            }
        }
        probability
    }

    /// A paper gives the number of passing groups but not which they are, so a claim on a subset of them gets no checks.
    fn check_published_counts(&self, get_passed_count: fn(&PublishedCount) -> usize) -> Vec<Check> {
        let Claim {
            cells, except, rule, ..
        } = self.claim;
        let excludes_groups = except
            .iter()
            .any(|exception| exception.subject.is_some() || exception.budget.is_some());
        if excludes_groups || !cells.subjects.is_empty() || !cells.budgets.is_empty() {
            return Vec::new();
        }

        let all_counts = rule
            .contrasts()
            .iter()
            .flat_map(|contrast| self.slice.count_outcomes(contrast, except, PairTest::Lsd));
        let mut checks = Vec::new();
        for count in all_counts.filter_map(|counts| counts.published) {
            let passed_count = get_passed_count(count);
            let description = format!(
                "{} {} {}: {passed_count} of {} groups",
                count.metric, count.technique, count.suites, count.groups
            );
            checks.extend((0..count.groups).map(|index| Check::for_groups(description.clone(), index < passed_count)));
        }
        checks
    }
}

fn resolve_contrast(contrast: &Contrast, variant: &Variant) -> Contrast {
    Contrast {
        technique: variant.resolve_label(&contrast.technique).to_owned(),
        versus: contrast
            .versus
            .iter()
            .map(|label| variant.resolve_label(label).to_owned())
            .collect(),
        name: None,
    }
}
