//! Describes the result of a finding in one phrase, with its count, unit, test and level, and its scope.

use priolab_results::collect_distinct;

use super::evaluation::Finding;
use super::mean_pairs::{MeanPair, compute_subject_differences};
use super::pooling::DistinctEvidence;
use crate::claims::describe_exception;
use crate::replication::JOINT_TEST_ALPHA;
use crate::spec::{PairTest, Rule};
use crate::summary::get_metric_sign;
use crate::text::{format_count, format_list};

const POOLED_TEST: (&str, f64) = ("Conover-Iman on pooled scores", priolab_stats::ALPHA);

/// The predicate, unit and statistical test that describe the checks of a rule.
struct RuleDescription {
    predicate: String,
    /// The plural noun for the rule's checks. `None` if a check is one contrast in one group.
    unit: Option<&'static str>,
    /// The name of the statistical test, and the significance level.
    test: Option<(&'static str, f64)>,
}

impl RuleDescription {
    fn new(rule: &Rule, has_joint_test: bool) -> Self {
        let (predicate, unit, test) = match *rule {
            Rule::Beats { confidence: None, .. } => ("better mean".into(), None, None),
            Rule::Beats {
                confidence: Some(percent),
                ..
            } => ("significantly better".into(), None, Some(("z-test", to_alpha(percent)))),
            Rule::VariesLess { .. } => ("smaller interquartile range".into(), None, None),
            Rule::BeatsAcrossSubjects { confidence, .. } => (
                "significantly better".into(),
                Some("comparisons"),
                Some(("Wilcoxon's test over subjects", to_alpha(confidence))),
            ),
            Rule::RanksNoLower { .. } => ("Scott-Knott rank no worse".into(), None, None),
            Rule::NoDifference { test, .. } => ("not significant".into(), None, Some(describe_test(test))),
            Rule::Outperforms { test, .. } => ("significantly better".into(), None, Some(describe_test(test))),
            Rule::MediansReproduced { tolerance } | Rule::PooledMediansReproduced { tolerance } => {
                (format!("within {tolerance} points"), Some("medians"), None)
            }
            Rule::PooledBeats { .. } => ("significantly better".into(), Some("comparisons"), Some(POOLED_TEST)),
            Rule::PooledNoWorse { .. } => ("not significantly worse".into(), Some("comparisons"), Some(POOLED_TEST)),
            Rule::RanksReproduced {} => ("equal".into(), Some("Scott-Knott ranks"), None),
            Rule::Reproduced { .. } if has_joint_test => (
                "reproduced".into(),
                Some("subject-technique pairs"),
                Some(("joint test", JOINT_TEST_ALPHA)),
            ),
            Rule::Reproduced { .. } => ("within the band or tolerance".into(), Some("means"), None),
            Rule::CountsReproduced { tolerance, .. } => (format!("within {tolerance} groups"), Some("counts"), None),
        };
        Self { predicate, unit, test }
    }
}

/// Converts a confidence in percent to a significance level, without the rounding error of the subtraction.
fn to_alpha(confidence_percent: f64) -> f64 {
    ((100.0 - confidence_percent) * 1e6).round() / 1e8
}

fn describe_test(test: PairTest) -> (&'static str, f64) {
    let name = match test {
        PairTest::Paired => "paired test",
        _ => test.name().trim_prefix("the "),
    };
    (name, priolab_stats::ALPHA)
}

/// Formats a phrase such as `significantly better in 19 of 33 subject-budget pairs (z-test, α = 0.001)`.
pub(super) fn describe_checks(findings: &[&Finding], evidence: &DistinctEvidence) -> String {
    let mut rule_descriptions = Vec::new();
    for finding in findings {
        let has_joint_test = !finding.slice.index.results.joint.is_empty();
        rule_descriptions.extend(
            finding
                .evidence
                .iter()
                .map(|claim| RuleDescription::new(&claim.claim.rule, has_joint_test)),
        );
    }

    let predicate = match collect_distinct(
        rule_descriptions
            .iter()
            .map(|description| description.predicate.as_str()),
    )[..]
    {
        [predicate] => predicate,
        _ => "its rules pass",
    };
    let unit = rule_descriptions[0].unit.unwrap_or_else(|| get_check_unit(evidence));
    let mut text = format!(
        "{predicate} in {} of {} {unit}",
        evidence.count_passed(),
        evidence.checks.len()
    );

    let tests = rule_descriptions.iter().filter_map(|description| description.test);
    let has_untested_rule = rule_descriptions.iter().any(|description| description.test.is_none());
    let test_names = collect_distinct(tests.clone().map(|(name, _)| name));
    let levels = collect_distinct(tests.map(|(_, alpha)| alpha.to_string()));
    if !test_names.is_empty() {
        let alternative = if has_untested_rule { ", or no test" } else { "" };
        text += &format!(
            " ({}, α = {}{alternative})",
            test_names.join(" or "),
            levels.join(" or ")
        );
    }
    if let [
        Finding {
            evidence: Some(claim), ..
        },
    ] = findings
        && let Some(draw_counts) = claim.result.draws
    {
        text += &format!(" in the first draw of versions; {draw_counts}");
    }
    text
}

/// Returns the plural noun for the checks, based on the columns that identify each check uniquely.
fn get_check_unit(evidence: &DistinctEvidence) -> &'static str {
    let cells = evidence
        .checks
        .iter()
        .filter_map(|(finding, check)| Some(&finding.slice.index.results.summary[check.cell?]));
    let check_count = evidence.checks.len();
    if collect_distinct(cells.clone().map(|cell| &cell.subject)).len() == check_count {
        "subjects"
    } else if collect_distinct(cells.map(|cell| (&cell.subject, cell.budget))).len() == check_count {
        "subject-budget pairs"
    } else {
        "comparisons"
    }
}

/// Describes a finding without a claim by the number of subjects on which the technique has the better mean.
pub(super) fn describe_effect(findings: &[&Finding], pairs: &[MeanPair]) -> String {
    let sign = get_metric_sign(findings[0].slice.metric);
    let differences = compute_subject_differences(pairs);
    let win_count = differences.iter().filter(|&difference| sign * difference > 0.0).count();

    let mut text = "better mean".to_owned();
    if findings[0].has_best_baseline {
        text += &format!(
            " than {}",
            format_list(collect_distinct(pairs.iter().map(|pair| pair.labels[1])))
        );
    }
    format!(
        "{text} on {win_count} of {} (by the 95% CI)",
        format_count(differences.len(), "subject")
    )
}

/// Describes the metric, the variant, the compared labels and the excluded cells.
pub(super) fn describe_scope(findings: &[&Finding], evidence: &DistinctEvidence) -> String {
    let mut sentences = vec![format!("Metric: {}.", findings[0].slice.metric.name)];
    let variant_names = collect_distinct(findings.iter().map(|finding| finding.variant.name.as_str()));
    if variant_names != [""] {
        sentences.push(format!("Variant: {}.", format_list(variant_names)));
    }

    let pairs = &evidence.pairs;
    if !pairs.is_empty() {
        let label_pairs = collect_distinct(pairs.iter().map(|pair| pair.labels.join(" − ")));
        sentences.push(format!(
            "The effect is the mean of {} over {}.",
            format_list(label_pairs),
            format_count(compute_subject_differences(pairs).len(), "subject")
        ));
    }
    if evidence.repeated_count > 0 {
        sentences.push(format!(
            "Repeats of an earlier experiment's comparison ({}) are not counted again.",
            evidence.repeated_count
        ));
    }

    for finding in findings {
        sentences.extend(finding.slice.describe_subject_selection());
        if !finding.exceptions.is_empty() {
            let cells = format_list(finding.exceptions.iter().map(describe_exception));
            sentences.push(format!("Excluded from {}: {cells}.", finding.slice.index.manifest.name));
        }
    }
    collect_distinct(sentences).join(" ")
}
