//! The findings of one experiment: the declared findings, and one for each claim that no declared finding references.

use priolab_results::collect_distinct;

use super::mean_pairs::{MeanPair, collect_pairs, select_groups};
use crate::claims::{ClaimResult, EvaluatedClaims};
use crate::spec::{Claim, Exception, FindingSpec, Rule, Unit, Variant};
use crate::summary::{Group, ResultsIndex, Slice, Warnings};

/// One finding, evaluated on one experiment.
pub struct Finding<'a> {
    /// The statement.
    pub text: &'a str,
    /// Whether a `[[findings]]` entry declares the finding.
    pub is_declared: bool,
    /// Whether an overview omits the finding.
    pub is_detail: bool,
    /// The selected groups and metric.
    pub slice: Slice<'a>,
    /// The variant that maps the technique labels.
    pub variant: &'a Variant,
    /// The excluded cells.
    pub exceptions: &'a [Exception],
    /// The pairs that the effect is computed from. Empty if the finding compares no means.
    pub pairs: Vec<MeanPair<'a>>,
    /// Whether the baseline was selected as the best of the other techniques.
    pub has_best_baseline: bool,
    /// The claim that determines the finding's result, if there is one.
    pub evidence: Option<ClaimEvidence<'a>>,
}

/// The result of a claim under one variant and metric.
pub struct ClaimEvidence<'a> {
    /// The claim's specification.
    pub claim: &'a Claim,
    /// The claim's index in [`EvaluatedClaims::claims`].
    pub claim_index: usize,
    /// The index of the variant and metric in [`EvaluatedClaims::columns`].
    pub column_index: usize,
    /// The result.
    pub result: ClaimResult,
}

/// Evaluates the declared findings, then the remaining claims. Findings without data in the results are omitted.
pub fn collect_findings<'a>(index: &'a ResultsIndex<'a>, claims: &EvaluatedClaims<'a>) -> Vec<Finding<'a>> {
    let report_spec = index.report_spec;
    let mut findings = Vec::new();
    for spec in &report_spec.findings {
        findings.extend(evaluate_declared_finding(index, claims, spec));
    }

    let has_declared_summary = !report_spec.findings.is_empty() || !report_spec.answer.is_empty();
    for (claim_index, evaluated) in claims.claims.iter().enumerate() {
        let name = Some(&evaluated.claim.name);
        if report_spec.findings.iter().all(|spec| spec.claim.as_ref() != name)
            && let Some(finding) = evaluate_claim_finding(index, claims, claim_index, &FindingSpec::default())
        {
            findings.push(Finding {
                is_detail: has_declared_summary,
                ..finding
            });
        }
    }
    findings
}

fn evaluate_declared_finding<'a>(
    index: &'a ResultsIndex<'a>,
    claims: &EvaluatedClaims<'a>,
    spec: &'a FindingSpec,
) -> Option<Finding<'a>> {
    let Some(name) = &spec.claim else {
        return evaluate_effect_finding(index, spec);
    };
    let claim_index = claims
        .claims
        .iter()
        .position(|evaluated| evaluated.claim.name == *name)?;
    Some(Finding {
        text: &spec.text,
        is_declared: true,
        is_detail: spec.detail,
        ..evaluate_claim_finding(index, claims, claim_index, spec)?
    })
}

/// Creates the finding of a claim, with the variant, the metric and the contrasts that `spec` selects.
fn evaluate_claim_finding<'a>(
    index: &'a ResultsIndex<'a>,
    claims: &EvaluatedClaims<'a>,
    claim_index: usize,
    spec: &FindingSpec,
) -> Option<Finding<'a>> {
    let evaluated = &claims.claims[claim_index];
    let claim = evaluated.claim;
    let column_index = claims
        .columns
        .iter()
        .zip(&evaluated.results)
        .position(|(column, result)| {
            result.is_some()
                && spec.variant.as_ref().is_none_or(|name| name == column.variant)
                && spec.metric.as_ref().is_none_or(|name| *name == column.metric.name)
        })?;
    let column = &claims.columns[column_index];
    let variant = index.report_spec.find_variant(Some(column.variant));
    let slice = select_groups(index, &claim.cells, column.metric);

    let contrasts = match claim.rule {
        _ if !spec.contrasts.is_empty() => &spec.contrasts,
        // The contrasts of these rules do not compare means.
        Rule::VariesLess { .. } | Rule::CountsReproduced { .. } | Rule::RanksNoLower { .. } => &[][..],
        _ => claim.rule.contrasts(),
    };
    Some(Finding {
        text: &claim.text,
        is_declared: false,
        is_detail: false,
        pairs: collect_pairs(&slice, contrasts, &claim.except, variant),
        slice,
        variant,
        exceptions: &claim.except,
        has_best_baseline: false,
        evidence: Some(ClaimEvidence {
            claim,
            claim_index,
            column_index,
            result: evaluated.results[column_index].clone()?,
        }),
    })
}

/// Creates a finding without a claim, from `spec.contrasts` or `spec.lead`.
fn evaluate_effect_finding<'a>(index: &'a ResultsIndex<'a>, spec: &'a FindingSpec) -> Option<Finding<'a>> {
    let metric = match &spec.metric {
        Some(name) => index.manifest.find_metric(name)?,
        None => index.manifest.metrics.first()?,
    };
    let variant = index.report_spec.find_variant(spec.variant.as_deref());

    let mut slice = select_groups(index, &spec.cells, metric);
    let mut pairs = collect_pairs(&slice, &spec.contrasts, &spec.except, variant);
    if let Some(label) = &spec.lead {
        let technique = variant.resolve_label(label);
        slice =
            Slice::new(index, &spec.cells, metric).filter_groups(|group| !index.is_excluded(&spec.except, group, ""));
        slice.unit = Unit::Subject;
        let baseline = slice.compute_lead(technique)?.baseline;
        let find_pair = |&group| MeanPair::find(&slice, group, technique, baseline);
        pairs.extend(slice.groups.iter().filter_map(find_pair));
    }
    if pairs.is_empty() {
        return None;
    }

    Some(Finding {
        text: &spec.text,
        is_declared: true,
        is_detail: spec.detail,
        slice,
        variant,
        exceptions: &spec.except,
        pairs,
        has_best_baseline: spec.lead.is_some(),
        evidence: None,
    })
}

impl Finding<'_> {
    /// Collects the warnings about the cells that the finding uses.
    pub fn collect_warnings(&self) -> Warnings {
        let index = self.slice.index;
        let checks = self.evidence.iter().flat_map(|evidence| &evidence.result.checks);
        let cells: Vec<_> = checks
            .filter_map(|check| check.cell)
            .chain(self.pairs.iter().flat_map(|pair| pair.summary_rows))
            .map(|row| &index.results.summary[row])
            .collect();
        if cells.is_empty() {
            return index.collect_warnings(&self.slice.groups, &[]);
        }

        let groups = collect_distinct(cells.iter().map(|cell| Group {
            subject: &*cell.subject,
            suites: &*cell.suites,
            budget: cell.budget,
        }));
        index.collect_warnings(&groups, &collect_distinct(cells.iter().map(|cell| &*cell.technique)))
    }
}
