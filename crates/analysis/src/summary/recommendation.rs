//! Recommends a technique and a budget for a CI history: the smallest budget that keeps a risk metric within a limit.

use priolab_model::{BudgetUnit, Note};
use priolab_results::Cell;

use crate::summary::Group;
use crate::summary::Slice;
use crate::text::{format_count, format_fixed};

/// By the rule of three, an event that did not occur in n builds has a rate below 300/n percent, with 95% confidence.
const RULE_OF_THREE: f64 = 300.0;

/// Returns a sentence per subject. The metric of `risk_slice` and `limit` are in percent of builds.
pub fn recommend_budgets(risk_slice: &Slice, benefit_metric: &str, limit: f64) -> Option<String> {
    let subjects = risk_slice.partition_by(|group| group.subject).into_iter();
    let sentences: Vec<String> = subjects
        .filter_map(|(_, groups)| recommend_for_subject(&risk_slice.with_groups(groups), benefit_metric, limit))
        .collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// Formats a metric's title for use within a sentence, without its unit.
fn format_inline_title(title: &str) -> String {
    title.trim_end_matches(" (%)").to_lowercase()
}

fn recommend_for_subject(risk_slice: &Slice, benefit_metric: &str, limit: f64) -> Option<String> {
    let index = risk_slice.index;
    let first_group = *risk_slice.groups.first()?;
    let repetition_count = index
        .get_scenario(first_group)
        .filter(|scenario| scenario.is_history)?
        .suite_count;
    let build_count = risk_slice
        .techniques
        .iter()
        .find_map(|label| risk_slice.get_cell(first_group, label))?
        .n
        / repetition_count as u64;
    let subject = first_group.subject;
    let build_count_text = format_count(build_count as usize, "failing build");
    let risk_name = format_inline_title(&risk_slice.metric.title);
    if build_count == 0 {
        return None;
    }
    if index
        .get_subject(subject)?
        .provenance
        .notes
        .contains(&Note::StoppedBuilds)
    {
        return Some(format!(
            "On {subject} no pick is safe: failing builds seem to stop at their failure, which hides the risk. Record whole runs."
        ));
    }
    let unobserved_rate = RULE_OF_THREE / build_count as f64;
    if unobserved_rate > limit {
        let required_build_count = (RULE_OF_THREE / limit).ceil();
        return Some(format!(
            "On {subject} it is too early to tell: {risk_name} rest on {build_count_text}, and about {required_build_count} are needed for that limit."
        ));
    }

    let Some(cell) = risk_slice
        .groups
        .iter()
        .filter_map(|&group| find_min_risk_cell(risk_slice, group, unobserved_rate, limit))
        .min_by_key(|cell| cell.budget)
    else {
        return Some(format!(
            "On {subject}, run every test: no smaller budget surely keeps {risk_name} within {limit}%, over {build_count_text}."
        ));
    };

    let group = Group {
        subject,
        suites: &*cell.suites,
        budget: cell.budget,
    };
    let benefit_name = format_inline_title(
        &index
            .manifest
            .metrics
            .iter()
            .find(|metric| metric.name == benefit_metric)?
            .title,
    );
    let benefit_text = index
        .get_cell(group, benefit_metric, &cell.technique)
        .map(|benefit_cell| format!("{benefit_name} {}%, ", format_fixed(benefit_cell.mean, 1)));
    let unit = if index.get_scenario(first_group)?.budget_of == BudgetUnit::Time {
        "time (`--budget-of time`)"
    } else {
        "tests"
    };
    let control = index
        .find_random_control()
        .and_then(|label| risk_slice.get_cell(group, label));
    Some(format!(
        "On {subject}, pick {} with a budget of {}% of the {unit}: {}{risk_name} {}% (at most {}%, over {build_count_text}){}.",
        cell.technique,
        cell.budget,
        benefit_text.unwrap_or_default(),
        format_fixed(cell.mean, 1),
        format_fixed(compute_risk_bound(cell, unobserved_rate), 1),
        control
            .map(|cell| format!(", against {}% for a random order", format_fixed(cell.mean, 1)))
            .unwrap_or_default(),
    ))
}

/// Finds the competitor with the lowest risk in `group`, among those that skip tests and stay within `limit`.
fn find_min_risk_cell<'a>(risk_slice: &Slice<'a>, group: Group, unobserved_rate: f64, limit: f64) -> Option<&'a Cell> {
    risk_slice
        .techniques
        .iter()
        .filter(|label| !risk_slice.index.is_upper_bound(label))
        .filter_map(|label| risk_slice.get_cell(group, label))
        .filter(|cell| cell.budget.percent() < 100.0 && compute_risk_bound(cell, unobserved_rate) <= limit)
        .min_by(|a, b| a.mean.total_cmp(&b.mean))
}

/// The upper confidence bound of a risk, which is at least `unobserved_rate` above its mean.
fn compute_risk_bound(cell: &Cell, unobserved_rate: f64) -> f64 {
    (cell.mean + unobserved_rate).max(cell.ci_high.unwrap_or(f64::INFINITY))
}
