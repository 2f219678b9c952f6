//! The text formatting of a finding, which the terminal, the HTML pages and the Markdown summary share.

use priolab_analysis::findings::PooledFinding;
use priolab_analysis::text::format_signed;
use priolab_stats::Estimate;

pub const COLUMN_NAMES: [&str; 4] = ["Claim", "Effect (95% CI)", "Result", "Evidence"];

pub const EFFECT_NOTE: &str = "An effect is the technique's mean minus its baseline's, in points. Its interval is over \
    the subjects, if there are several. A comparison is one contrast on one subject, kind of suite and budget. \
    A claim holds in part if it is true in most comparisons, but in fewer than it states, and is \
    inconclusive if another sample could change its result.";

/// Follows the findings of a single experiment that replicates a paper.
pub const SINGLE_EXPERIMENT_NOTE: &str = "These rows cover this experiment alone. Where several experiments test a \
    claim, their index page has its overall result.";

/// A link to the evidence for a finding.
pub struct Link {
    pub text: String,
    pub url: String,
}

pub fn format_effect_value(value: f64) -> String {
    format_signed(value, 1).replace('-', "−")
}

/// Formats the bounds of the interval as `(+1.0 to +2.0)`, if there is one.
pub fn format_interval(effect: Estimate) -> Option<String> {
    let (low, high) = effect.interval()?;
    Some(format!(
        "({} to {})",
        format_effect_value(low),
        format_effect_value(high)
    ))
}

/// Formats the effect, followed by any interval.
pub fn format_effect(effect: Estimate) -> String {
    let value = format_effect_value(effect.value);
    match format_interval(effect) {
        Some(interval) => format!("{value} {interval}"),
        None => value,
    }
}

/// Formats a finding as one sentence.
pub fn format_sentence(finding: &PooledFinding) -> String {
    let mut sentence = format!("\"{}\" {}", finding.format_text(), finding.status);
    sentence += &format!(": {}.", finding.status_description);
    if let Some(effect) = finding.effect {
        sentence += &format!(" Effect on {}: {}.", finding.metric.name, format_effect(effect));
    }
    sentence
}
