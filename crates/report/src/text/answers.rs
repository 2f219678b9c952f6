//! Expands the `[[answer]]` templates of an experiment file, so that each number in a report's prose is computed.

use priolab_analysis::claims::{ClaimResult, ClaimStatus, EvaluatedClaim};
use priolab_analysis::comparisons::GroupOutcome;
use priolab_analysis::replication::{Deviation, collect_named_pairs};
use priolab_analysis::spec::{Placeholder, Quantity, Selection, Template};
use priolab_analysis::summary::{Slice, recommend_budgets};
use priolab_analysis::text::{format_fixed, format_for_prose, format_list};
use priolab_results::group_by_key;

use crate::contents::ReportContents;

/// A question and the expanded templates that answer it.
pub struct Answer<'a> {
    pub question: &'a str,
    pub sentences: Vec<String>,
}

/// Returns the answers of one experiment, in the order of their questions.
pub fn collect_answers<'a>(contents: &ReportContents<'a>) -> Vec<Answer<'a>> {
    let sentences = expand_templates(contents).map(|(template, sentence)| (template.question.as_str(), sentence));
    group_by_key(sentences)
        .into_iter()
        .map(|(question, sentences)| Answer { question, sentences })
        .collect()
}

/// Merges the answers of several experiments by question, without the templates that set `detail`.
pub fn collect_overview_answers<'a>(experiments: impl Iterator<Item = &'a ReportContents<'a>>) -> Vec<Answer<'a>> {
    // Details are dropped after grouping, so that they still determine the order of the questions.
    let sentences = experiments
        .flat_map(expand_templates)
        .map(|(template, sentence)| (template.question.as_str(), (!template.detail).then_some(sentence)));
    group_by_key(sentences)
        .into_iter()
        .map(|(question, sentences)| Answer {
            question,
            sentences: sentences.into_iter().flatten().collect(),
        })
        .filter(|answer| !answer.sentences.is_empty())
        .collect()
}

/// Expands each template, skipping those with a placeholder that has no value in `contents`.
fn expand_templates<'a>(contents: &ReportContents<'a>) -> impl Iterator<Item = (&'a Template, String)> {
    let templates = &contents.results.report_spec.answer;
    templates.iter().filter_map(|template| {
        let sentence = TemplateExpander { contents, template }.expand()?;
        Some((template, sentence))
    })
}

struct TemplateExpander<'a, 'results> {
    contents: &'a ReportContents<'results>,
    template: &'a Template,
}

impl<'results> TemplateExpander<'_, 'results> {
    fn expand(&self) -> Option<String> {
        let mut sentence = String::new();
        for part in self.template.parse_segments() {
            let (literal, placeholder) = part.ok()?;
            sentence += literal;
            let Some(placeholder) = placeholder else {
                continue;
            };

            let mut value = self.format_placeholder(&placeholder)?;
            let starts_sentence = sentence.is_empty() || sentence.ends_with("? ");
            if placeholder.quantity == Quantity::Answer
                && starts_sentence
                && let Some(first_letter) = value.get_mut(..1)
            {
                first_letter.make_ascii_uppercase();
            }
            sentence += &value;
        }
        Some(sentence)
    }

    fn format_placeholder(&self, placeholder: &Placeholder) -> Option<String> {
        let arguments = &placeholder.arguments;
        // The name of a claim, technique, variant or metric, depending on the quantity.
        let name = arguments[0];
        let qualifiers = &placeholder.qualifiers;

        match placeholder.quantity {
            Quantity::Answer => Some(format_status(self.find_claim_result(name, qualifiers)?)),
            Quantity::Passed => Some(self.find_claim_result(name, qualifiers)?.format_passed()),
            Quantity::Checks => Some(format_checks(self.find_claim_result(name, qualifiers)?)),
            Quantity::Published => Some(self.find_claim(name)?.published.as_ref()?.format_passed()),
            Quantity::Directions => Some(format_group_counts(self.find_claim_result(name, qualifiers)?)),
            Quantity::Difference => Some(format_fixed(
                self.find_claim_result(name, qualifiers)?.compute_median_difference()?,
                1,
            )),
            Quantity::Mean => Some(format_for_prose(
                self.select_slice(qualifiers)?.compute_pooled_mean(name)?,
            )),
            Quantity::Gain => format_gain(&self.select_slice(qualifiers)?, name, arguments[1]),
            Quantity::Leaders => self
                .select_slice(&[arguments.as_slice(), qualifiers].concat())?
                .format_top_three(),
            Quantity::Lead => Some(
                self.select_slice(qualifiers)?
                    .compute_lead(name)?
                    .format_with_interval(),
            ),
            Quantity::Worst => self.select_slice(qualifiers)?.format_worst_lead(name),
            Quantity::Choice => {
                let selection = Selection {
                    metrics: vec![name.to_owned()],
                    ..self.template.cells.clone()
                };
                let risk_slices = self.contents.select_slices(&selection);
                let max_risk = arguments[1].parse().ok()?;
                let benefit_metric = arguments[2];
                recommend_budgets(risk_slices.first()?, benefit_metric, max_risk)
            }
            Quantity::Error => {
                let pairs = collect_named_pairs(&self.select_slice(qualifiers)?, name);
                Some(format_fixed(Deviation::from_pairs(&pairs)?.error, 1))
            }
        }
    }

    fn find_claim(&self, name: &str) -> Option<&EvaluatedClaim<'results>> {
        let claims = &self.contents.claims.claims;
        claims.iter().find(|evaluated_claim| evaluated_claim.claim.name == name)
    }

    /// Returns the first result of claim `name` whose variant and metric match all `qualifiers`.
    fn find_claim_result(&self, name: &str, qualifiers: &[&str]) -> Option<&ClaimResult> {
        let columns = &self.contents.claims.columns;
        columns
            .iter()
            .zip(&self.find_claim(name)?.results)
            .filter(|(column, _)| {
                qualifiers
                    .iter()
                    .all(|&qualifier| qualifier == column.variant || qualifier == column.metric.name)
            })
            .find_map(|(_, result)| result.as_ref())
    }

    /// Returns the template's cells without its exceptions. `qualifiers` override the template's metrics or suites.
    fn select_slice(&self, qualifiers: &[&str]) -> Option<Slice<'results>> {
        let results = self.contents.results;
        let (metrics, suites): (Vec<String>, Vec<String>) = qualifiers
            .iter()
            .map(|&name| name.to_owned())
            .partition(|name| results.manifest.metrics.iter().any(|metric| metric.name == *name));

        let mut selection = self.template.cells.clone();
        if !metrics.is_empty() {
            selection.metrics = metrics;
        }
        if !suites.is_empty() {
            selection.suites = suites;
        }
        let slices = self.contents.select_slices(&selection);
        Some(
            slices
                .first()?
                .filter_groups(|group| !results.is_excluded(&self.template.except, group, "")),
        )
    }
}

fn format_status(result: &ClaimResult) -> String {
    let text = match result.status {
        ClaimStatus::Holds => "yes",
        ClaimStatus::InPart => "in part",
        ClaimStatus::Fails => "no",
        ClaimStatus::Inconclusive => "inconclusive",
    };
    text.to_owned()
}

fn format_checks(result: &ClaimResult) -> String {
    let mut text = format!("{}; {}", result.format_passed(), result.format_requirement());
    if result.holds_only_on_real_inputs {
        text += "; holds on real inputs alone";
    }
    text
}

/// Lists the number of groups with each test outcome.
fn format_group_counts(result: &ClaimResult) -> String {
    let outcomes = [
        (GroupOutcome::Better, "better"),
        (GroupOutcome::PartlyBetter, "partly better"),
        (GroupOutcome::Worse, "worse"),
        (GroupOutcome::NotSignificant, "not significant"),
    ];

    let mut phrases = Vec::new();
    for (outcome, description) in outcomes {
        let count = result.count_outcome(outcome);
        if count > 0 || outcome != GroupOutcome::PartlyBetter {
            phrases.push(format!("{description} in {count}"));
        }
    }
    format_list(phrases)
}

fn format_gain(slice: &Slice, technique: &str, baseline: &str) -> Option<String> {
    let gain = slice.compute_effect(technique, baseline)?.difference.value;
    let direction = if gain < 0.0 { "below" } else { "above" };
    Some(format!("{} points {direction}", format_fixed(gain.abs(), 1)))
}
