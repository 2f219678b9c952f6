//! The tables and figures that an experiment requests.

use serde::{Deserialize, Serialize};

use super::{Contrast, Exception, Fact, PairTest, Selection};

/// The specification of a table or a figure. `K` is [`TableKind`] or [`FigureKind`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputSpec<K> {
    /// The stem of the output file names.
    pub name: String,
    /// The heading.
    pub title: String,
    /// Text appended to the caption.
    #[serde(default)]
    pub note: String,
    /// The cells to show.
    #[serde(default)]
    pub cells: Selection,
    /// Whether to produce a separate output for each value of `suites`.
    #[serde(default)]
    pub each_suites: bool,
    /// The output's width in a paper with two columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub width: Option<Width>,
    /// Whether all panels of a figure have the same y-axis.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared_y: bool,
    /// The kind, with its kind-specific keys.
    #[serde(flatten)]
    pub kind: K,
}

/// The width of a float in a paper with two columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Width {
    /// One column.
    Column,
    /// Both columns.
    Page,
}

/// A `[[tables]]` entry.
pub type TableSpec = OutputSpec<TableKind>;

/// A `[[figures]]` entry.
pub type FigureSpec = OutputSpec<FigureKind>;

/// The kinds of table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant describes its keys")]
pub enum TableKind {
    /// Means by subject, with columns `across` one dimension, and with `sizes` the mean size of the suites.
    Means {
        across: Option<Dimension>,
        #[serde(default)]
        sizes: bool,
    },
    /// The published means next to the measured means under each of `variants`, by subject and averaged over subjects.
    #[serde(rename = "readings")]
    Variants {
        #[serde(rename = "readings")]
        variants: Vec<VariantColumn>,
    },
    /// Mean ± SD by subject and technique, with a mark on each that differs significantly from `versus`.
    MeanSd { versus: Option<String> },
    /// The time that each technique takes to train and to order.
    Timings {},
    /// Medians, interquartile ranges and Scott-Knott ranks by subject.
    Medians {},
    /// Medians, standard deviations and letter groups of the scores of all subjects of each case.
    Pooled {},
    /// Techniques by their mean, with the letter groups of `test`.
    Letters { test: PairTest },
    /// The means of several metrics side by side.
    Metrics {},
    /// The z-test of each contrast.
    Z { contrasts: Vec<Contrast> },
    /// The standard error of each contrast, relative to the one that its published z implies.
    StandardErrors { contrasts: Vec<Contrast> },
    /// Paired differences, Wilcoxon's test and A12.
    Pairs { contrasts: Vec<Contrast> },
    /// The number of groups in which the `test` finds a difference, excluding the comparisons in `except`.
    Counts {
        contrasts: Vec<Contrast>,
        #[serde(default)]
        except: Vec<Exception>,
        #[serde(default)]
        test: PairTest,
    },
    /// Techniques by their mean, with effect sizes against `versus`, or else `across` the cases.
    Ranking {
        versus: Option<String>,
        across: Option<Dimension>,
    },
    /// One `technique` against the best other technique, on each subject in each case.
    Leads { technique: String },
    /// A column for each of the `facts` about the subjects.
    Subjects { facts: Vec<Fact> },
    /// Each technique's description and parameters.
    Techniques {},
}

/// A variant that a table shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VariantColumn {
    /// The variant's name.
    pub name: String,
    /// The variant's heading in the table. Defaults to `name`.
    pub heading: Option<String>,
}

/// The kinds of figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant describes its keys")]
pub enum FigureKind {
    /// Boxplots of all scores by subject, and with `overall` also of all subjects as one sample.
    Boxes {
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        overall: bool,
    },
    /// Means as lines `across` the budgets or the spreads.
    Lines { across: Option<Axis> },
    /// The paired difference of each contrast with its interval, `across` the budgets or the spreads.
    Gains {
        contrasts: Vec<Contrast>,
        across: Option<Axis>,
    },
    /// Means over the blocks of a history's builds, as lines.
    Builds {},
    /// Each technique's mean with its interval.
    Ranking {},
}

/// The dimension of a table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "each is a column of the summary")]
pub enum Dimension {
    Suites,
    Budgets,
    Techniques,
}

/// The variable on the x axis of a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axis {
    /// The budget, in percent.
    Budgets,
    /// The spread of simulated times.
    Spread,
}
