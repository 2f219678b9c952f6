//! The rows of the CSV files in a results directory. Field names are the column names.

use priolab_model::Budget;
use serde::{Deserialize, Serialize};

use super::columns::{ColumnGetter, ColumnValues, Row, TableColumn};
use crate::directory::{BANDS, BLOCKS, COMPARISONS, JOINT, SCREENING, SUMMARY};

/// Distinguishes the columns that are named after sweep parameters from the fixed columns.
const CHOICE_PREFIX: &str = "choice.";

/// A row of `summary.csv`. A cell with no score has no row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// The subject's name.
    pub subject: String,
    /// The scenario's label.
    pub suites: String,
    /// The budget, in percent.
    pub budget: Budget,
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// The number of scores.
    pub n: u64,
    /// The mean of the scores.
    pub mean: f64,
    /// The sample standard deviation of the scores; 0 for a single score.
    pub sd: f64,
    /// The lower bound of the mean's 95% confidence interval, from the design's sampling units. `None` for a single unit.
    pub ci_low: Option<f64>,
    /// The upper bound of the 95% interval.
    pub ci_high: Option<f64>,
    /// The lowest score.
    pub min: f64,
    /// The lowest score within 1.5 IQR of the first quartile.
    pub whisker_low: f64,
    /// The first quartile.
    pub q1: f64,
    /// The median.
    pub median: f64,
    /// The third quartile.
    pub q3: f64,
    /// The highest score within 1.5 IQR of the third quartile.
    pub whisker_high: f64,
    /// The highest score.
    pub max: f64,
    /// The number of scores beyond the whiskers.
    pub outliers: u64,
}

impl Row for Cell {
    const FILE_NAME: &str = SUMMARY;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("subject", ColumnGetter::Text(|row| &row.subject)),
        ("suites", ColumnGetter::Text(|row| &row.suites)),
        ("budget", ColumnGetter::Budget(|row| Some(row.budget))),
        ("technique", ColumnGetter::Text(|row| &row.technique)),
        ("metric", ColumnGetter::Text(|row| &row.metric)),
        ("n", ColumnGetter::Integer(|row| row.n)),
        ("mean", ColumnGetter::FiniteFloat(|row| row.mean)),
        ("sd", ColumnGetter::FiniteFloat(|row| row.sd)),
        ("ci_low", ColumnGetter::OptionalFloat(|row| row.ci_low)),
        ("ci_high", ColumnGetter::OptionalFloat(|row| row.ci_high)),
        ("min", ColumnGetter::FiniteFloat(|row| row.min)),
        ("whisker_low", ColumnGetter::FiniteFloat(|row| row.whisker_low)),
        ("q1", ColumnGetter::FiniteFloat(|row| row.q1)),
        ("median", ColumnGetter::FiniteFloat(|row| row.median)),
        ("q3", ColumnGetter::FiniteFloat(|row| row.q3)),
        ("whisker_high", ColumnGetter::FiniteFloat(|row| row.whisker_high)),
        ("max", ColumnGetter::FiniteFloat(|row| row.max)),
        ("outliers", ColumnGetter::Integer(|row| row.outliers)),
    ];
}

/// A row of `comparisons.csv`: one test or effect size.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Comparison {
    /// `None` for a test across subjects.
    pub subject: Option<String>,
    /// `None`, like `budget`, for a test over all scenarios.
    pub suites: Option<String>,
    /// The budget, in percent.
    pub budget: Option<Budget>,
    /// The metric's name.
    pub metric: String,
    /// The statistical test, which determines the columns that have a value.
    pub test: Test,
    /// `None` for a test of all techniques at once.
    pub technique: Option<String>,
    /// The second technique of a pair. Each pair has one row per test, the earlier label of the experiment first;
    /// estimates and statistics are positive when `technique` scores higher.
    pub versus: Option<String>,
    /// The sample size: pairs for a paired test, subjects for a test across subjects, otherwise all values.
    pub n: u64,
    /// The effect size.
    pub estimate: Option<f64>,
    /// The lower bound of the effect's 95% confidence interval.
    pub low: Option<f64>,
    /// The upper bound of the 95% interval.
    pub high: Option<f64>,
    /// The test statistic. Infinite if two constant samples differ.
    pub statistic: Option<f64>,
    /// The two-sided p value.
    pub p: Option<f64>,
    /// The p value after Holm's correction.
    pub p_holm: Option<f64>,
    /// For an ANOVA and its LSD, the labels that the exceptions of a claim or table exclude.
    pub without: Option<String>,
}

impl Row for Comparison {
    const FILE_NAME: &str = COMPARISONS;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("subject", ColumnGetter::OptionalText(|row| row.subject.as_deref())),
        ("suites", ColumnGetter::OptionalText(|row| row.suites.as_deref())),
        ("budget", ColumnGetter::Budget(|row| row.budget)),
        ("metric", ColumnGetter::Text(|row| &row.metric)),
        ("test", ColumnGetter::Text(|row| row.test.name())),
        ("technique", ColumnGetter::OptionalText(|row| row.technique.as_deref())),
        ("versus", ColumnGetter::OptionalText(|row| row.versus.as_deref())),
        ("n", ColumnGetter::Integer(|row| row.n)),
        ("estimate", ColumnGetter::OptionalFloat(|row| row.estimate)),
        ("low", ColumnGetter::OptionalFloat(|row| row.low)),
        ("high", ColumnGetter::OptionalFloat(|row| row.high)),
        ("statistic", ColumnGetter::OptionalFloat(|row| row.statistic)),
        ("p", ColumnGetter::OptionalFloat(|row| row.p)),
        ("p_holm", ColumnGetter::OptionalFloat(|row| row.p_holm)),
        ("without", ColumnGetter::OptionalText(|row| row.without.as_deref())),
    ];
}

/// A statistical test or effect size, with the fields of [`Comparison`] that it sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Test {
    /// Two-sample z on suite means: `statistic`, `p`.
    Z,
    /// Two-sample z on all scores: `statistic`, `p`.
    ZScores,
    /// The mean paired difference with its 95% interval (`estimate`, `low`, `high`), and the matching t test
    /// (`statistic`, `p`, `p_holm`). An exact difference has no test, and one of too few observations no interval either.
    Paired,
    /// Vargha and Delaney's A12: `estimate`.
    A12,
    /// One-way ANOVA across techniques: `statistic`, `p`.
    Anova,
    /// Fisher's LSD after the ANOVA: the difference of means in `estimate`, `statistic`, `p`.
    Lsd,
    /// Friedman's test with subjects as blocks: `statistic`, `p`, and Nemenyi's critical difference in `estimate`.
    Friedman,
    /// One technique's mean rank in Friedman's test, 1 being best: `estimate`.
    MeanRank,
    /// Nemenyi's test of a pair: the difference of mean ranks in `estimate`, `p`.
    Nemenyi,
    /// As `Wilcoxon`, with each subject's mean as one unit.
    PairedSubjects,
    /// One technique's Scott-Knott rank in a group, 1 being best: `estimate`.
    ScottKnott,
    /// One technique's scores on all subjects of a case: the median in `estimate`, the standard deviation in `statistic`.
    PooledMedian,
    /// The Conover-Iman test on the pooled scores: the difference of mean ranks in `estimate`, `statistic`, `p`.
    PooledRanks,
    /// Wilcoxon's signed-rank test on paired units: the mean difference in `estimate`, `statistic`, `p`, `p_holm`.
    Wilcoxon,
    /// The Mann-Whitney U test: the difference of means in `estimate`, U₁ − U₂ in `statistic`, `p`.
    MannWhitney,
    /// As `Lsd`, with Bonferroni's correction in `p`.
    Bonferroni,
    /// As `Lsd`, with the `p` of Tukey's HSD.
    Tukey,
    /// The Kruskal-Wallis test across techniques: `statistic`, `p`.
    KruskalWallis,
    /// The Conover-Iman test of a pair after Kruskal-Wallis: the difference of means in `estimate`, `statistic`, `p`.
    Conover,
}

impl Test {
    /// The value of the `test` column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Z => "z",
            Self::ZScores => "z-scores",
            Self::Paired => "paired",
            Self::A12 => "a12",
            Self::Anova => "anova",
            Self::Lsd => "lsd",
            Self::Friedman => "friedman",
            Self::MeanRank => "mean-rank",
            Self::Nemenyi => "nemenyi",
            Self::PairedSubjects => "paired-subjects",
            Self::ScottKnott => "scott-knott",
            Self::PooledMedian => "pooled-median",
            Self::PooledRanks => "pooled-ranks",
            Self::Wilcoxon => "wilcoxon",
            Self::MannWhitney => "mann-whitney",
            Self::Bonferroni => "bonferroni",
            Self::Tukey => "tukey",
            Self::KruskalWallis => "kruskal-wallis",
            Self::Conover => "conover",
        }
    }
}

/// A row of `screening.csv`: one variant of a sweep under one metric.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct ScreeningRow {
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// The mean absolute difference from the published values that the sweep ranks on.
    pub error: f64,
    /// The log-likelihood of the published values, summed over the subjects, in a sweep that ranks by it.
    pub log_likelihood: Option<f64>,
    /// Whether the variant was rerun on all suites, and therefore has cells in the summary.
    pub rerun: bool,
    /// Each sweep parameter with this variant's value. All rows have the same parameters in the same order.
    #[serde(skip)]
    pub choices: Vec<(String, String)>,
}

impl Row for ScreeningRow {
    const FILE_NAME: &str = SCREENING;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("technique", ColumnGetter::Text(|row| &row.technique)),
        ("metric", ColumnGetter::Text(|row| &row.metric)),
        ("error", ColumnGetter::FiniteFloat(|row| row.error)),
        ("log_likelihood", ColumnGetter::OptionalFloat(|row| row.log_likelihood)),
        ("rerun", ColumnGetter::Boolean(|row| row.rerun)),
    ];

    /// The `choice.NAME` columns.
    fn dynamic_columns(rows: &[Self]) -> Vec<TableColumn> {
        let Some(first_row) = rows.first() else {
            return Vec::new();
        };
        let mut columns = Vec::new();
        for (index, (name, _)) in first_row.choices.iter().enumerate() {
            let values = rows
                .iter()
                .map(|row| row.choices.get(index).map(|(_, value)| value.clone()));
            columns.push((
                format!("{CHOICE_PREFIX}{name}"),
                ColumnValues::Strings(values.collect()),
            ));
        }
        columns
    }

    fn set_dynamic_field(&mut self, column_name: &str, value: &str) {
        if let Some(name) = column_name.strip_prefix(CHOICE_PREFIX) {
            self.choices.push((name.to_owned(), value.to_owned()));
        }
    }
}

impl ScreeningRow {
    /// The sort key of a sweep: the negative log-likelihood if present, otherwise the error. Lower is better.
    pub fn loss(&self) -> f64 {
        self.log_likelihood.map_or(self.error, |log_likelihood| -log_likelihood)
    }
}

/// A row of `joint.csv`: one technique tested against all published means of one subject and label.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct JointTestRow {
    /// The subject's name.
    pub subject: String,
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// The published label. Each technique is tested against every label, so that mismatched pairs are controls.
    pub against: String,
    /// The number of distinct published means tested.
    pub cells: u64,
    /// The number of shared draws of versions replayed.
    pub draws: u64,
    /// Hotelling's T², which is near `cells` for the technique that the authors ran.
    pub t2: f64,
    /// The p value, under the hypothesis that the authors ran this technique.
    pub p: f64,
    /// The Gaussian log-likelihood of the published means.
    pub log_likelihood: f64,
    /// The mean absolute difference of the published means from the means over all draws.
    pub error: f64,
}

impl Row for JointTestRow {
    const FILE_NAME: &str = JOINT;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("subject", ColumnGetter::Text(|row| &row.subject)),
        ("technique", ColumnGetter::Text(|row| &row.technique)),
        ("metric", ColumnGetter::Text(|row| &row.metric)),
        ("against", ColumnGetter::Text(|row| &row.against)),
        ("cells", ColumnGetter::Integer(|row| row.cells)),
        ("draws", ColumnGetter::Integer(|row| row.draws)),
        ("t2", ColumnGetter::FiniteFloat(|row| row.t2)),
        ("p", ColumnGetter::FiniteFloat(|row| row.p)),
        ("log_likelihood", ColumnGetter::FiniteFloat(|row| row.log_likelihood)),
        ("error", ColumnGetter::FiniteFloat(|row| row.error)),
    ];
}

/// A row of `bands.csv`: the variation of a cell's mean when all suites share one draw of versions.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Band {
    /// The subject's name.
    pub subject: String,
    /// The scenario's label.
    pub suites: String,
    /// The budget, in percent.
    pub budget: Budget,
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// The number of shared draws of versions.
    pub draws: u64,
    /// The mean of the scores.
    pub mean: f64,
    /// The standard deviation of the draws' means.
    pub sd: f64,
    /// The lower bound of the 95% prediction interval for the mean of a new draw.
    pub low: f64,
    /// The upper bound of the 95% interval.
    pub high: f64,
}

impl Row for Band {
    const FILE_NAME: &str = BANDS;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("subject", ColumnGetter::Text(|row| &row.subject)),
        ("suites", ColumnGetter::Text(|row| &row.suites)),
        ("budget", ColumnGetter::Budget(|row| Some(row.budget))),
        ("technique", ColumnGetter::Text(|row| &row.technique)),
        ("metric", ColumnGetter::Text(|row| &row.metric)),
        ("draws", ColumnGetter::Integer(|row| row.draws)),
        ("mean", ColumnGetter::FiniteFloat(|row| row.mean)),
        ("sd", ColumnGetter::FiniteFloat(|row| row.sd)),
        ("low", ColumnGetter::FiniteFloat(|row| row.low)),
        ("high", ColumnGetter::FiniteFloat(|row| row.high)),
    ];
}

/// A row of `blocks.csv`: one technique's mean over a block of consecutive builds of a CI history.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct BuildBlock {
    /// The subject's name.
    pub subject: String,
    /// The scenario's label.
    pub suites: String,
    /// The budget, in percent.
    pub budget: Budget,
    /// The technique's label.
    pub technique: String,
    /// The metric's name.
    pub metric: String,
    /// The 1-based number of the block's first build.
    pub first: u64,
    /// The 1-based number of the block's last build.
    pub last: u64,
    /// The number of the block's builds that have a score.
    pub n: u64,
    /// The mean score of the block's builds.
    pub mean: f64,
}

impl Row for BuildBlock {
    const FILE_NAME: &str = BLOCKS;
    const COLUMNS: &[(&str, ColumnGetter<Self>)] = &[
        ("subject", ColumnGetter::Text(|row| &row.subject)),
        ("suites", ColumnGetter::Text(|row| &row.suites)),
        ("budget", ColumnGetter::Budget(|row| Some(row.budget))),
        ("technique", ColumnGetter::Text(|row| &row.technique)),
        ("metric", ColumnGetter::Text(|row| &row.metric)),
        ("first", ColumnGetter::Integer(|row| row.first)),
        ("last", ColumnGetter::Integer(|row| row.last)),
        ("n", ColumnGetter::Integer(|row| row.n)),
        ("mean", ColumnGetter::FiniteFloat(|row| row.mean)),
    ];
}
