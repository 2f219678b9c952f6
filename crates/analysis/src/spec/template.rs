//! Text templates for the `[[answer]]` entries, with placeholders that the report fills from the results.

use serde::{Deserialize, Serialize};

use super::{Exception, Selection};

/// The template of one sentence of the answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Template {
    /// The question that the sentence answers. Sentences are grouped by question, across a paper's experiments.
    pub question: String,
    /// The text, with placeholders such as `{mean KP}` or `{checks vc-beats-kp | napfd}`.
    pub text: String,
    /// Whether to omit the sentence from the index and the findings, which cover several experiments.
    #[serde(default)]
    pub detail: bool,
    /// The cells that its means, gains and errors are computed from.
    #[serde(default)]
    pub cells: Selection,
    /// The groups to exclude from `cells`.
    #[serde(default)]
    pub except: Vec<Exception>,
}

/// The value that replaces a placeholder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quantity {
    /// Of a claim: yes, in part or no.
    Answer,
    /// Of a claim: the numbers of passed and of all checks.
    Passed,
    /// As `Passed`, with the required number and the results of any controls.
    Checks,
    /// Of a claim: the number of checks that pass on the published values.
    Published,
    /// Of a claim that tests differences: the win/tie/loss counts over the groups.
    Directions,
    /// Of a claim that tests differences: the median size of the significant differences.
    Difference,
    /// Of a label: its mean.
    Mean,
    /// Of two labels: the difference of their means.
    Gain,
    /// Of a label: the difference between its mean and that of the best other technique.
    Lead,
    /// Of a label: the number of subject-case pairs in which it ranks first, and its worst difference.
    Worst,
    /// Of a variant or a label: its mean absolute difference from the published means.
    Error,
    /// Of a metric: the best three techniques, with their means.
    Leaders,
    /// Of a metric of risk, its limit and a metric of gain: the technique and budget recommended for each history.
    Choice,
}

/// A placeholder in a template, such as `{mean KP | napfd}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placeholder<'a> {
    /// The quantity that the placeholder's first word names.
    pub quantity: Quantity,
    /// The claim, labels, variant or metrics that the quantity takes as arguments.
    pub arguments: Vec<&'a str>,
    /// Names of a variant, a metric or suites, in any order.
    pub qualifiers: Vec<&'a str>,
}

impl Template {
    /// Splits the text into literals, each with the placeholder that follows it. An error holds an invalid placeholder.
    pub fn parse_segments(&self) -> impl Iterator<Item = Result<(&str, Option<Placeholder<'_>>), &str>> {
        self.text.split_inclusive('}').map(|part| match part.split_once('{') {
            Some((literal, body)) => Ok((literal, Some(Placeholder::parse(body).ok_or(body)?))),
            None => Ok((part, None)),
        })
    }
}

impl<'a> Placeholder<'a> {
    /// Parses `text`, which starts after the opening brace and ends with the closing brace.
    fn parse(text: &'a str) -> Option<Self> {
        let (word, names) = text.strip_suffix('}')?.split_once(' ')?;
        let quantity = serde_json::from_value(word.into()).ok()?;
        let mut arguments: Vec<&str> = names.split('|').map(str::trim).collect();
        let argument_count = match quantity {
            Quantity::Choice => 3,
            Quantity::Gain => 2,
            _ => 1,
        };
        (arguments.len() >= argument_count).then(|| Self {
            quantity,
            qualifiers: arguments.split_off(argument_count),
            arguments,
        })
    }
}
