//! Findings: the `[[findings]]` entries of an experiment file, each one row of the overview of a paper.

use serde::{Deserialize, Serialize};

use super::{Contrast, Exception, Selection};

/// A statement, with the claim that determines its result and the comparison that gives its effect size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindingSpec {
    /// The statement. The findings of one paper that have the same text are pooled into one row.
    pub text: String,
    /// The name of the claim. If `None`, the confidence interval of the effect determines the result.
    pub claim: Option<String>,
    /// The name of the variant. Defaults to the first under which the claim has a result.
    #[serde(rename = "reading")]
    pub variant: Option<String>,
    /// Defaults to the first metric in which the claim has a result.
    pub metric: Option<String>,
    /// The comparisons whose mean difference is the effect. Defaults to those of the claim.
    #[serde(default)]
    pub contrasts: Vec<Contrast>,
    /// A technique whose difference from the best other technique is the effect.
    pub lead: Option<String>,
    /// The cells of a finding without a claim.
    #[serde(default)]
    pub cells: Selection,
    /// The cells to exclude from `cells`.
    #[serde(default)]
    pub except: Vec<Exception>,
    /// Whether to omit the finding from the Markdown summary and from the top of the index page.
    #[serde(default)]
    pub detail: bool,
}
