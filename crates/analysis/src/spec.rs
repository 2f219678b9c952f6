//! The analysis specification: the keys of an experiment file that select statistics, tables, figures and claims.
//!
//! Field names are the TOML keys, and are also stored in `manifest.json`.

mod claims;
mod findings;
mod outputs;
mod published;
mod statistics;
mod template;
mod validation;
mod variant;

use std::collections::BTreeMap;

use priolab_model::Budget;
use serde::{Deserialize, Serialize};

pub use claims::{Claim, Contrast, Exception, PairTest, Rule, Selection, Unit};
pub use findings::FindingSpec;
pub use outputs::{Axis, Dimension, FigureKind, FigureSpec, OutputSpec, TableKind, TableSpec, VariantColumn, Width};
pub use published::{
    Fact, Others, Published, PublishedCount, PublishedFacts, PublishedMeans, PublishedMedians, PublishedPooled,
    PublishedPooledValue, PublishedValue, PublishedZ, ZValue,
};
pub use statistics::{Sample, StatisticsSpec};
pub use template::{Placeholder, Quantity, Template};
pub use validation::{DeclaredNames, SpecError};
pub use variant::Variant;

/// The part of an experiment file that the analysis reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AnalysisSpec {
    /// The `[statistics]` table.
    pub statistics: StatisticsSpec,
    /// Tables, figures, published values and claims.
    #[serde(rename = "presentation")]
    pub report: ReportSpec,
}

/// Tables, figures, published values, claims and departures.
///
/// It is deserialized from the whole experiment file, so it ignores unknown top-level keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[allow(missing_docs, reason = "the type of a field describes it")]
pub struct ReportSpec {
    /// A few sentences for the top of the report.
    pub about: String,
    /// The name of the table that the terminal shows.
    pub main_table: Option<String>,
    /// The name of the figure that represents the experiment on an index page.
    pub main_figure: Option<String>,
    pub paper: Option<Paper>,
    /// Display names by suites label. Labels with the same name share a table column.
    pub suite_names: BTreeMap<String, String>,
    /// Display names by subject.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub subject_names: BTreeMap<String, String>,
    /// The number of decimals of every score. Each metric has its own default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digits: Option<usize>,
    /// `#rrggbb` by label.
    pub colours: BTreeMap<String, String>,
    #[serde(rename = "readings")]
    pub variants: Vec<Variant>,
    pub answer: Vec<Template>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<FindingSpec>,
    pub claims: Vec<Claim>,
    pub tables: Vec<OutputSpec<TableKind>>,
    pub figures: Vec<OutputSpec<FigureKind>>,
    pub departures: Vec<Departure>,
    pub published: Published,
}

impl ReportSpec {
    /// Returns the name under which tables and figures show `subject`.
    pub fn get_subject_name<'a>(&'a self, subject: &'a str) -> &'a str {
        self.subject_names.get(subject).map_or(subject, String::as_str)
    }

    /// Whether a table shows the techniques' running times, which a run must then measure.
    pub fn requires_timings(&self) -> bool {
        self.tables.iter().any(|table| table.kind == TableKind::Timings {})
    }

    /// The declared variants, or a single identity variant if there are none.
    pub fn variants_or_identity(&self) -> &[Variant] {
        static IDENTITY: [Variant; 1] = [Variant {
            name: String::new(),
            note: String::new(),
            labels: BTreeMap::new(),
            name_states_fitted: false,
        }];
        if self.variants.is_empty() {
            &IDENTITY
        } else {
            &self.variants
        }
    }

    /// Returns the variant called `name`, or else the first.
    pub fn find_variant(&self, name: Option<&str>) -> &Variant {
        let variants = self.variants_or_identity();
        let named_variant = variants.iter().find(|variant| Some(variant.name.as_str()) == name);
        named_variant.unwrap_or(&variants[0])
    }

    /// Returns the published label whose values `technique` is compared with.
    pub fn find_published_label<'a>(&'a self, technique: &'a str) -> &'a str {
        if self.published.mean_labels().any(|label| label == technique) {
            return technique;
        }
        let mut mappings = self.variants.iter().flat_map(|variant| &variant.labels);
        if let Some((published_label, _)) = mappings.find(|(_, label)| *label == technique) {
            return published_label;
        }
        let fallback = self
            .published
            .others
            .as_ref()
            .and_then(|others| others.find_label(technique));
        fallback.map_or(technique, String::as_str)
    }

    /// The published mean, in `published.metric`, that `technique` is compared with.
    pub fn find_published_mean(&self, subject: &str, suites: &str, budget: Budget, technique: &str) -> Option<f64> {
        self.published
            .find_mean(subject, suites, budget, self.find_published_label(technique))
            .map(|(mean, _)| mean)
    }
}

/// The study that the experiment replicates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paper {
    /// Authors and year.
    pub name: String,
    /// The full reference.
    #[serde(default)]
    pub citation: String,
    /// A short description of the study and its techniques.
    #[serde(default)]
    pub about: String,
    /// The source of the study's data.
    #[serde(default)]
    pub data: String,
}

/// A deviation from the paper's method, or a decision that the paper does not specify.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Departure {
    /// A short title.
    pub title: String,
    /// The description and rationale of the departure.
    pub text: String,
}
