//! Describes the rule of a claim in words, for the report.

use crate::replication::JOINT_TEST_ALPHA;
use crate::spec::{Claim, Exception, Rule};
use crate::summary::ResultsIndex;
use crate::text::format_list;

const POOLED_TEST: &str = "the Conover-Iman test at 0.05, with every score of a case as one observation,";

/// Describes when a check passes, how many must pass, and what is excluded.
pub fn describe_rule(claim: &Claim, index: &ResultsIndex) -> String {
    let condition = describe_condition(&claim.rule, index);
    let required = if claim.needs < 100.0 {
        format!("at least {}% of its checks", claim.needs)
    } else {
        "every check".to_owned()
    };
    let mut text = format!("A check passes where {condition}. The claim needs {required}.");
    if !claim.except.is_empty() {
        text += &format!(
            " Excluded: {}.",
            format_list(claim.except.iter().map(describe_exception))
        );
    }
    text
}

pub fn describe_exception(exception: &Exception) -> String {
    let budget = exception.budget.map(|budget| format!("{budget}%"));
    let fields = [&exception.technique, &exception.subject, &exception.suites, &budget];
    fields.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
}

fn describe_condition(rule: &Rule, index: &ResultsIndex) -> String {
    match *rule {
        Rule::Beats { confidence: None, .. } => "the mean is better".to_owned(),
        Rule::Beats {
            confidence: Some(level),
            ..
        } => {
            let without_z = "published means that come without a z need only be better";
            format!("the mean is better, with {level}% confidence in a two-sided z-test; {without_z}")
        }
        Rule::VariesLess { .. } => "the interquartile range is smaller".to_owned(),
        Rule::BeatsAcrossSubjects { confidence, .. } => format!(
            "the mean over the subjects is better, with {confidence}% confidence in Wilcoxon's test on their means"
        ),
        Rule::RanksNoLower { .. } => "the technique's Scott-Knott rank is no worse than any baseline's".to_owned(),
        Rule::NoDifference { test, .. } => {
            format!(
                "{} at 0.05 finds no significant difference from any baseline",
                test.name()
            )
        }
        Rule::Outperforms { test, .. } => {
            format!("{} at 0.05 finds the technique better than every baseline", test.name())
        }
        Rule::MediansReproduced { tolerance } => {
            format!("the published median is within {tolerance} points of the measured one")
        }
        Rule::PooledBeats { .. } => format!("{POOLED_TEST} finds the technique better than the baseline"),
        Rule::PooledNoWorse { .. } => format!("{POOLED_TEST} does not find the technique worse than the baseline"),
        Rule::PooledMediansReproduced { tolerance } => {
            format!("the published median over a case's subjects is within {tolerance} points of the measured one")
        }
        Rule::RanksReproduced {} => "the published Scott-Knott rank equals the measured one".to_owned(),
        Rule::Reproduced { .. } if !index.results.joint.is_empty() => {
            format!(
                "the joint test of all of a subject's published means does not reject the technique at {JOINT_TEST_ALPHA}"
            )
        }
        Rule::Reproduced { tolerance } => format!(
            "the published mean lies in the band that single draws of versions give or, where no band was measured, \
             within {} points of the measured one",
            tolerance.unwrap_or_default()
        ),
        Rule::CountsReproduced { tolerance, .. } => {
            format!("a published count is within {tolerance} groups of the measured one")
        }
    }
}
