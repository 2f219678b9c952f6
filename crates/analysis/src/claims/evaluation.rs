//! The result of each claim under each variant and metric, and on the published values.

use std::fmt;

use priolab_results::MetricRecord;
use priolab_stats::BoxPlot;

use super::checks::{Check, Checker};
use super::draws::{DrawShare, parse_status};
use super::reproduction::{Control, check_controls};
use super::uncertainty::{MIN_RESULT_PROBABILITY, compute_pass_distribution, sum_probabilities};
use crate::comparisons::GroupOutcome;
use crate::spec::{Claim, Rule};
use crate::summary::{ResultsIndex, Slice};
use crate::text::format_list;

const NO_JOINT_TEST_REMARK: &str = "Published means are judged here one by one, which a wrong technique often passes too. \
    It takes `[joint]` to show that they are reproduced.";

/// Whether enough checks of a claim pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimStatus {
    /// At least the required number of checks pass.
    Holds,
    /// Most checks pass, but fewer than the claim needs.
    InPart,
    /// At most half of the checks pass, and fewer than required.
    Fails,
    /// The data do not determine the result.
    Inconclusive,
}

impl fmt::Display for ClaimStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Holds => "holds",
            Self::InPart => "holds in part",
            Self::Fails => "fails",
            Self::Inconclusive => "inconclusive",
        })
    }
}

impl ClaimStatus {
    fn from_counts(passed_count: usize, check_count: usize, required_count: usize) -> Self {
        if passed_count >= required_count {
            Self::Holds
        } else if 2 * passed_count > check_count {
            Self::InPart
        } else {
            Self::Fails
        }
    }
}

/// Explains the asterisk on a claim that holds on real inputs only.
const REAL_INPUTS_FOOTNOTE: &str =
    "* It holds on real inputs alone, leaving out the cells with something generated or substituted.";

/// The status of a claim, with the checks that determine it.
#[derive(Clone)]
pub struct ClaimResult {
    /// The status.
    pub status: ClaimStatus,
    /// The number of draws in which the claim holds, if its suites share a draw. `checks` is from the first draw.
    pub draws: Option<DrawShare>,
    /// All checks, passed or not.
    pub checks: Vec<Check>,
    /// The number of checks that must pass.
    required_count: usize,
    /// Whether the claim does not hold, but would without the groups that have synthetic inputs.
    pub holds_only_on_real_inputs: bool,
    controls: Vec<Control>,
}

impl ClaimResult {
    /// Returns `None` if `checks` is empty.
    pub(crate) fn from_checks(checks: Vec<Check>, required_percent: f64) -> Option<Self> {
        if checks.is_empty() {
            return None;
        }
        let required_count = count_required(checks.len(), required_percent);
        let get_status = |passed_count| ClaimStatus::from_counts(passed_count, checks.len(), required_count);
        let observed_status = get_status(count_passed(&checks));
        let probability = sum_probabilities(&compute_pass_distribution(&checks), |count| {
            get_status(count) == observed_status
        });
        let status = if probability >= MIN_RESULT_PROBABILITY {
            observed_status
        } else {
            ClaimStatus::Inconclusive
        };

        let real_checks: Vec<&Check> = checks.iter().filter(|check| !check.has_synthetic_inputs).collect();
        let holds_on_real_inputs = !real_checks.is_empty()
            && count_passed(real_checks.iter().copied()) >= count_required(real_checks.len(), required_percent);
        Some(Self {
            status,
            draws: None,
            checks,
            required_count,
            holds_only_on_real_inputs: observed_status != ClaimStatus::Holds && holds_on_real_inputs,
            controls: Vec::new(),
        })
    }

    /// The status that the passed checks give, regardless of their sampling error.
    pub(super) fn observed_status(&self) -> ClaimStatus {
        ClaimStatus::from_counts(count_passed(&self.checks), self.checks.len(), self.required_count)
    }

    /// Formats the number of passed checks, such as `3 of 4`.
    pub fn format_passed(&self) -> String {
        format!("{} of {}", count_passed(&self.checks), self.checks.len())
    }

    /// Formats the required number of checks, the number that each control passes, and the draw counts.
    pub fn format_requirement(&self) -> String {
        let controls = self
            .controls
            .iter()
            .map(|control| format!("; {} gets {}", control.name, count_passed(&control.checks)));
        let draws = self
            .draws
            .map(|draw_counts| format!("; {draw_counts}"))
            .unwrap_or_default();
        format!("needs {}{}{draws}", self.required_count, controls.collect::<String>())
    }

    /// Counts the checks whose significance test has `outcome`.
    pub fn count_outcome(&self, outcome: GroupOutcome) -> usize {
        let outcomes = self.checks.iter().filter_map(|check| check.test_outcome);
        outcomes.filter(|&(actual, _)| actual == outcome).count()
    }

    /// Computes the median size of the significant differences.
    pub fn compute_median_difference(&self) -> Option<f64> {
        let outcomes = self.checks.iter().filter_map(|check| check.test_outcome);
        let differences = outcomes.map(|(_, difference)| difference).filter(|&size| size > 0.0);
        Some(BoxPlot::from_values(differences.collect())?.median)
    }

    /// Whether the rule was also applied to a control technique.
    pub fn has_controls(&self) -> bool {
        !self.controls.is_empty()
    }

    /// `*` if the claim holds only on real inputs, otherwise empty.
    pub fn footnote_marker(&self) -> &'static str {
        if self.holds_only_on_real_inputs { "*" } else { "" }
    }
}

fn count_passed<'a>(checks: impl IntoIterator<Item = &'a Check>) -> usize {
    checks.into_iter().filter(|check| check.passed).count()
}

impl fmt::Display for ClaimResult {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} ({}{}; {})",
            self.status,
            self.format_passed(),
            self.footnote_marker(),
            self.format_requirement()
        )
    }
}

/// The category of a claim, which determines its position in the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// The paper makes the claim.
    Paper,
    /// The claim is that the published values are reproduced.
    Reproduction,
    /// The experiment adds the claim.
    Experiment,
}

impl Origin {
    /// The heading above the claims of this category.
    pub fn heading(self) -> &'static str {
        match self {
            Self::Paper => "What the paper claims",
            Self::Reproduction => "Whether the published values are reproduced",
            Self::Experiment => "Additional claims of this experiment",
        }
    }
}

/// A claim with its results.
pub struct EvaluatedClaim<'a> {
    /// The claim's specification.
    pub claim: &'a Claim,
    /// The claim's category.
    pub origin: Origin,
    /// The result on the published values, for a claim of the paper.
    pub published: Option<ClaimResult>,
    /// One entry per element of [`EvaluatedClaims::columns`].
    pub results: Vec<Option<ClaimResult>>,
}

/// One variant under one metric.
pub struct VariantAndMetric<'a> {
    /// The variant's name. Empty if the experiment declares no variants.
    pub variant: &'a str,
    /// Whether the variant uses a technique that was fitted to published values.
    pub fitted: bool,
    has_fitted_suffix: bool,
    /// The metric.
    pub metric: &'a MetricRecord,
}

impl VariantAndMetric<'_> {
    /// Formats the variant's name, which states whether it is fitted.
    pub fn format_variant_name(&self) -> String {
        if self.has_fitted_suffix {
            format!("{} (fitted)", self.variant)
        } else {
            self.variant.to_owned()
        }
    }

    /// Formats the names of the variant and the metric.
    pub fn format_name(&self) -> String {
        if self.variant.is_empty() {
            self.metric.name.clone()
        } else {
            format!("{}, {}", self.format_variant_name(), self.metric.name)
        }
    }
}

/// The results of all claims of an experiment.
pub struct EvaluatedClaims<'a> {
    /// The variants and metrics under which at least one claim has a result.
    pub columns: Vec<VariantAndMetric<'a>>,
    /// The claims that have a result, sorted by origin.
    pub claims: Vec<EvaluatedClaim<'a>>,
    untested: Vec<&'a Claim>,
    has_synthetic_subjects: bool,
    has_joint_test: bool,
}

impl<'a> EvaluatedClaims<'a> {
    /// Evaluates all claims.
    pub fn evaluate(index: &'a ResultsIndex<'a>) -> Self {
        let mut columns = Vec::new();
        for variant in index.report_spec.variants_or_identity() {
            let is_fitted = variant.labels.values().any(|label| index.is_fitted(label));
            for metric in &index.manifest.metrics {
                columns.push(VariantAndMetric {
                    variant: &variant.name,
                    fitted: is_fitted,
                    has_fitted_suffix: is_fitted && !variant.name_states_fitted,
                    metric,
                });
            }
        }

        let (mut claims, untested): (Vec<EvaluatedClaim>, Vec<_>) = index
            .report_spec
            .claims
            .iter()
            .enumerate()
            .map(|(claim_index, claim)| evaluate_claim(index, claim_index, claim))
            .partition(|evaluated| evaluated.results.iter().any(Option::is_some));
        claims.sort_by_key(|evaluated| evaluated.origin);
        for column in (0..columns.len()).rev() {
            if claims.iter().all(|evaluated| evaluated.results[column].is_none()) {
                columns.remove(column);
                for evaluated in &mut claims {
                    evaluated.results.remove(column);
                }
            }
        }

        Self {
            columns,
            claims,
            untested: untested.iter().map(|evaluated| evaluated.claim).collect(),
            has_synthetic_subjects: index.groups.iter().any(|group| index.is_simulated(group.subject)),
            has_joint_test: !index.results.joint.is_empty(),
        }
    }

    /// The footnote for the asterisk, if any result has one.
    pub fn footnote(&self) -> Option<&'static str> {
        self.claims
            .iter()
            .flat_map(|evaluated| &evaluated.results)
            .flatten()
            .any(|result| result.holds_only_on_real_inputs)
            .then_some(REAL_INPUTS_FOOTNOTE)
    }

    /// Whether any claim has a result on the published values.
    pub fn has_published_results(&self) -> bool {
        self.claims.iter().any(|evaluated| evaluated.published.is_some())
    }

    /// Formats each claim with its first result.
    pub fn format_sentences(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        for evaluated in &self.claims {
            let mut results = self.columns.iter().zip(&evaluated.results);
            if let Some((column, Some(result))) = results.find(|(_, result)| result.is_some()) {
                let mut sentence = format!("\"{}\" {result} with {}.", evaluated.claim.text, column.format_name());
                if result.holds_only_on_real_inputs {
                    sentence += &format!(" {REAL_INPUTS_FOOTNOTE}");
                }
                sentences.push(sentence);
            }
        }
        sentences
    }

    /// The warning for claims of the paper that were evaluated on synthetic subjects.
    pub fn warning(&self) -> Option<&'static str> {
        let warning =
            "Claim results on synthetic subjects only demonstrate the method, and say nothing about the paper.";
        (self.has_synthetic_subjects && self.has_paper_claims()).then_some(warning)
    }

    /// Whether any claim is from the paper.
    pub fn has_paper_claims(&self) -> bool {
        self.claims.iter().any(|evaluated| evaluated.origin == Origin::Paper)
    }

    /// Describes the claims that could not be evaluated, and the paper's claims that its published values contradict.
    pub fn format_remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.warning().map(String::from));
        if !self.has_joint_test
            && self
                .claims
                .iter()
                .any(|evaluated| matches!(evaluated.claim.rule, Rule::Reproduced { .. }))
        {
            remarks.push(NO_JOINT_TEST_REMARK.to_owned());
        }
        for evaluated in &self.claims {
            if let Some(result) = &evaluated.published
                && result.status != ClaimStatus::Holds
            {
                remarks.push(format!(
                    "The paper's own numbers do not bear out \"{}\": {} checks pass.",
                    evaluated.claim.text,
                    result.format_passed()
                ));
            }
        }
        if !self.untested.is_empty() {
            let texts = format_list(self.untested.iter().map(|claim| format!("\"{}\"", claim.text)));
            remarks.push(format!("This run has nothing to test {texts} on."));
        }
        remarks
    }
}

pub(super) fn evaluate_claim<'a>(
    index: &'a ResultsIndex<'a>,
    claim_index: usize,
    claim: &'a Claim,
) -> EvaluatedClaim<'a> {
    let cells = claim.select_all_techniques();
    let mut slices = Vec::new();
    for metric in &index.manifest.metrics {
        let is_selected = cells.metrics.is_empty() || cells.metrics.contains(&metric.name);
        slices.push(is_selected.then(|| Slice::new(index, &cells, metric)));
    }

    let mut results = Vec::new();
    for variant in index.report_spec.variants_or_identity() {
        for slice in &slices {
            results.push(slice.as_ref().and_then(|slice| {
                let checker = Checker { slice, claim };
                let mut result = ClaimResult::from_checks(checker.check_results(variant), claim.needs)?;
                result.controls = check_controls(&checker, variant);
                let mut records = index.manifest.claim_draws.iter();
                let key = (claim_index, &variant.name, &slice.metric.name);
                if let Some(record) = records.find(|record| (record.claim, &record.variant, &record.metric) == key) {
                    result.status = parse_status(record);
                    result.draws = Some(DrawShare {
                        holding_count: record.holding,
                        draw_count: record.draws,
                    });
                }
                Some(result)
            }));
        }
    }

    let origin = match claim.rule {
        Rule::Reproduced { .. }
        | Rule::MediansReproduced { .. }
        | Rule::PooledMediansReproduced { .. }
        | Rule::RanksReproduced {}
        | Rule::CountsReproduced { .. } => Origin::Reproduction,
        _ if claim.source.is_empty() => Origin::Experiment,
        _ => Origin::Paper,
    };
    let mut published_checks = Vec::new();
    if origin == Origin::Paper {
        for slice in slices.iter().flatten() {
            published_checks.extend(Checker { slice, claim }.check_paper());
        }
    }
    EvaluatedClaim {
        claim,
        origin,
        published: ClaimResult::from_checks(published_checks, claim.needs),
        results,
    }
}

fn count_required(check_count: usize, required_percent: f64) -> usize {
    (required_percent * check_count as f64 / 100.0).ceil() as usize
}
