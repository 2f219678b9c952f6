//! The values that a paper published, and lookups in them.

#![allow(
    missing_docs,
    reason = "each field is a key of the experiment file, which the manual describes"
)]

use std::collections::BTreeMap;

use priolab_model::Budget;
use serde::{Deserialize, Serialize};

/// The `[published]` table of an experiment file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Published {
    /// The metric of the means and z values; defaults to the primary metric.
    pub metric: Option<String>,
    /// The published label for techniques that have no published values, such as the variants of a sweep.
    pub others: Option<Others>,
    pub counts: Vec<PublishedCount>,
    pub means: Vec<PublishedMeans>,
    pub medians: Vec<PublishedMedians>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pooled: Vec<PublishedPooled>,
    pub z: Vec<PublishedZ>,
    pub facts: Vec<PublishedFacts>,
}

/// The `others` key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a label, or a list of labels")]
pub enum Others {
    One(String),
    /// Each technique is compared with the first listed label that is a prefix of its label.
    ByPrefix(Vec<String>),
}

impl Others {
    pub(crate) fn labels(&self) -> &[String] {
        match self {
            Self::One(label) => std::slice::from_ref(label),
            Self::ByPrefix(labels) => labels,
        }
    }

    pub(crate) fn find_label(&self, technique: &str) -> Option<&String> {
        self.labels()
            .iter()
            .find(|label| matches!(self, Self::One(_)) || technique.starts_with(*label))
    }
}

/// A row for each subject. The columns are in row-major order over techniques, suites and budgets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedMeans {
    /// The paper's table.
    pub source: String,
    pub techniques: Vec<String>,
    pub suites: Vec<String>,
    pub budgets: Vec<Budget>,
    pub rows: BTreeMap<String, Vec<f64>>,
}

/// For each subject and label: the median, the interquartile range and the rank.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedMedians {
    /// The paper's table.
    pub source: String,
    /// The cases or plans that the medians are compared with.
    pub suites: Vec<String>,
    /// Whether the paper gives rank 1 to the worst technique.
    #[serde(default)]
    pub highest_rank_is_best: bool,
    pub rows: BTreeMap<String, BTreeMap<String, (f64, f64, usize)>>,
}

/// Statistics of the scores of several subjects as one sample, for each case and label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedPooled {
    /// The subjects that the paper pooled.
    pub subjects: Vec<String>,
    pub rows: BTreeMap<String, BTreeMap<String, PublishedPooledValue>>,
}

/// The median, the standard deviation and the letter groups, of which `a` is best.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PublishedPooledValue(pub f64, pub f64, pub String);

/// The z values of one technique, laid out as means are, with `versus` in place of techniques.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedZ {
    pub technique: String,
    pub versus: Vec<String>,
    pub suites: Vec<String>,
    pub budgets: Vec<Budget>,
    /// The default confidence, as printed, for the values that specify none.
    #[serde(default)]
    pub confidence: String,
    pub rows: BTreeMap<String, Vec<ZValue>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a z value, or one with its confidence such as [2.51, \">98.8%\"]"
)]
pub enum ZValue {
    Plain(f64),
    WithConfidence(f64, String),
}

/// Published properties of the subjects: a row for each, with a value for each column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedFacts {
    pub columns: Vec<Fact>,
    pub rows: BTreeMap<String, Vec<PublishedValue>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or a string")]
pub enum PublishedValue {
    Number(f64),
    Text(String),
}

/// A property of a subject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fact {
    Tests,
    Faults,
    /// The mean size of these suites.
    Size(String),
    /// The number of requirements of this criterion.
    Requirements(String),
    TotalTime,
    MeanTime,
    LongestTime,
    ShortestTime,
    /// A column, under this heading, that only the paper has.
    Quoted(String),
}

/// The numbers of groups in which a technique did not differ significantly from its baselines, and was better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PublishedCount {
    pub metric: String,
    pub technique: String,
    pub suites: String,
    pub groups: usize,
    pub same: usize,
    pub better: usize,
}

impl Published {
    /// Iterates over the labels that have published means, with repetitions.
    pub(crate) fn mean_labels(&self) -> impl Iterator<Item = &String> {
        self.means.iter().flat_map(|block| &block.techniques)
    }

    /// Iterates over the labels that have published medians, with repetitions.
    pub(crate) fn median_labels(&self) -> impl Iterator<Item = &String> {
        self.medians
            .iter()
            .flat_map(|block| block.rows.values())
            .flat_map(BTreeMap::keys)
    }

    /// Finds the mean of a published label, and the paper's table that contains it.
    pub fn find_mean(&self, subject: &str, suites: &str, budget: Budget, technique: &str) -> Option<(f64, &str)> {
        self.means.iter().find_map(|block| {
            let column = find_column_index(
                (&block.techniques, technique),
                (&block.suites, suites),
                (&block.budgets, budget),
            )?;
            Some((*block.rows.get(subject)?.get(column)?, block.source.as_str()))
        })
    }

    /// Finds the z value of a pair of published labels, and its confidence as printed.
    pub fn find_z(
        &self,
        subject: &str,
        suites: &str,
        budget: Budget,
        technique: &str,
        versus: &str,
    ) -> Option<(f64, &str)> {
        self.z
            .iter()
            .filter(|block| block.technique == technique)
            .find_map(|block| {
                let column = find_column_index(
                    (&block.versus, versus),
                    (&block.suites, suites),
                    (&block.budgets, budget),
                )?;
                Some(match block.rows.get(subject)?.get(column)? {
                    ZValue::Plain(z) => (*z, block.confidence.as_str()),
                    ZValue::WithConfidence(z, confidence) => (*z, confidence.as_str()),
                })
            })
    }

    /// Finds a published property of a subject.
    pub fn find_fact(&self, subject: &str, fact: &Fact) -> Option<&PublishedValue> {
        self.facts.iter().find_map(|block| {
            block
                .rows
                .get(subject)?
                .get(block.columns.iter().position(|column| column == fact)?)
        })
    }

    /// Finds the published counts of a published label.
    pub fn find_count(&self, metric: &str, technique: &str, suites: &str) -> Option<&PublishedCount> {
        self.counts
            .iter()
            .find(|row| row.metric == metric && row.technique == technique && row.suites == suites)
    }
}

/// Computes the row-major index over label, suites and budget. Each argument is an axis and the value to find in it.
fn find_column_index(
    (labels, label): (&[String], &str),
    (all_suites, suites): (&[String], &str),
    (budgets, budget): (&[Budget], Budget),
) -> Option<usize> {
    let label_index = labels.iter().position(|candidate| candidate == label)?;
    let suites_index = all_suites.iter().position(|candidate| candidate == suites)?;
    Some(
        (label_index * all_suites.len() + suites_index) * budgets.len()
            + budgets.iter().position(|candidate| *candidate == budget)?,
    )
}
