//! The keys of an experiment file that apply to all its cases. `docs/reference/experiments.md` documents them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use priolab_analysis::spec::StatisticsSpec;
use priolab_subjects::ColumnMap;
use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

/// A `[[techniques]]` table. It is untyped, because its valid keys depend on its `kind`.
pub type TechniqueTable = Spanned<BTreeMap<Spanned<String>, Spanned<Value>>>;

/// The top-level keys that a case cannot override, other than those of the report.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalConfig {
    pub title: Option<String>,
    pub data: Option<PathBuf>,
    pub columns: Option<ColumnMap>,
    pub seed: Option<u64>,
    pub only_subjects: Option<Vec<String>>,
    pub format: Option<Spanned<String>>,
    #[expect(
        dead_code,
        reason = "`Experiment::base_directory` reads it, and this field validates it"
    )]
    pub base_directory: Option<PathBuf>,
    pub metrics: Vec<Spanned<String>>,
    pub techniques: Vec<TechniqueTable>,
    #[serde(default)]
    pub skip_missing: bool,
    #[serde(default)]
    pub record_criteria: Vec<String>,
    #[serde(default)]
    pub statistics: StatisticsSpec,
    pub bands: Option<BandsConfig>,
    pub joint: Option<JointTestConfig>,
    pub sweep: Option<SweepConfig>,
}

impl GlobalConfig {
    /// The TOML keys of the fields.
    pub const KEYS: &[&str] = &[
        "title",
        "data",
        "columns",
        "seed",
        "only_subjects",
        "format",
        "base_directory",
        "metrics",
        "techniques",
        "skip_missing",
        "record_criteria",
        "statistics",
        "bands",
        "joint",
        "sweep",
    ];
}

/// The `[bands]` table: estimates how much a mean score varies with the sample of versions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BandsConfig {
    #[serde(rename = "draws")]
    pub draw_count: usize,
    pub suite_count: Count,
    /// The labels of the techniques that get a band.
    pub techniques: Vec<String>,
}

/// The `[joint]` table: tests whether one sample of versions explains all published means of a subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JointTestConfig {
    #[serde(rename = "draws")]
    pub draw_count: usize,
    pub suite_count: Count,
}

/// The `[sweep]` table: searches parameter grids for the variants that best match the published means.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SweepConfig {
    pub suite_count: Count,
    #[serde(rename = "draws")]
    pub draw_count: Option<usize>,
    #[serde(rename = "keep")]
    pub rerun_count: usize,
    pub technique: Option<TechniqueTable>,
    #[serde(default)]
    pub techniques: Vec<TechniqueTable>,
}

/// A positive integer. Unlike that of `NonZeroUsize`, its error message does not mention a Rust type.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Count(usize);

impl Count {
    pub const ONE: Self = Self(1);

    pub fn get(self) -> usize {
        self.0
    }
}

impl TryFrom<Value> for Count {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value.as_integer().map(usize::try_from) {
            Some(Ok(count)) if count > 0 => Ok(Self(count)),
            _ => Err(format!("expected a positive integer, found {value}")),
        }
    }
}
