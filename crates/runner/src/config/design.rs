//! The validated form of an experiment, which is the input of planning.

use std::path::PathBuf;

use priolab_analysis::spec::{AnalysisSpec, FigureKind, TableKind};
use priolab_model::BudgetUnit;
use priolab_subjects::{ColumnMap, Format};
use priolab_techniques::Registry;
use priolab_techniques::metrics::{Metric, Target};
use toml::Spanned;

use super::grid::expand_tables;
use super::parse::{ExperimentFile, parse_experiment};
use super::schema::{BandsConfig, JointTestConfig, SweepConfig};
use super::validation::validate_design;
use super::{Case, DesignError, Experiment, LabelledTechnique};

const DEFAULT_SEED: u64 = 1;

/// Values that take precedence over the experiment file, such as those of command-line options.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Overrides {
    /// Replaces the experiment's seed.
    pub seed: Option<u64>,
    /// Replaces the experiment's subjects, unless it is empty.
    pub subjects: Vec<String>,
}

/// A parsed and validated experiment. Creating one reads no subject.
pub struct Design {
    /// The source text of the design.
    pub experiment: Experiment,
    /// The title of the report.
    pub title: String,
    /// The `data` key, resolved against the directory of the experiment file.
    pub data_directory: Option<PathBuf>,
    /// The column names of the CI history tables, if they differ from the defaults.
    pub columns: Option<ColumnMap>,
    /// The command that the report shows for repeating the run. `None` generates a `priolab run` command.
    pub command: Option<String>,
    pub(crate) overrides: Overrides,
    pub(crate) seed: u64,
    /// The `format` key, which `--format` overrides.
    pub(crate) format: Option<Format>,
    pub(crate) cases: Vec<Case>,
    pub(crate) techniques: Vec<LabelledTechnique>,
    pub(crate) metrics: Vec<&'static Metric>,
    /// Whether missing data causes an omission instead of an error.
    pub(crate) skip_missing: bool,
    /// Coverage criteria that are loaded only so that the manifest records their size.
    pub(crate) record_criteria: Vec<String>,
    pub(crate) bands: Option<BandsConfig>,
    pub(crate) joint_test: Option<JointTestConfig>,
    pub(crate) sweep: Option<Sweep>,
    /// The part of the experiment that the analysis reads.
    pub(crate) analysis_spec: AnalysisSpec,
}

impl Design {
    /// Parses and validates `experiment`. Its techniques are looked up in `registry`.
    pub fn new(experiment: Experiment, registry: &Registry, overrides: &Overrides) -> Result<Self, DesignError> {
        let ExperimentFile {
            global,
            cases,
            report_spec,
        } = parse_experiment(&experiment)?;

        let mut metrics = Vec::new();
        for name in &global.metrics {
            let metric = registry
                .find_metric(name.get_ref())
                .map_err(|error| experiment.error_at_span(name.span(), error))?;
            metrics.push(metric);
        }
        let techniques = expand_tables(&experiment, registry, &global.techniques)?;
        let sweep = match &global.sweep {
            Some(config) => Some(Sweep::new(config, &experiment, registry)?),
            None => None,
        };

        let format = match &global.format {
            Some(text) => Some(
                text.get_ref()
                    .parse()
                    .map_err(|error| experiment.error_at_span(text.span(), error))?,
            ),
            None => None,
        };
        let mut overrides = overrides.clone();
        if overrides.subjects.is_empty() {
            overrides.subjects = global.only_subjects.unwrap_or_default();
        }

        let mut design = Self {
            format,
            title: global.title.unwrap_or_else(|| experiment.name.clone()),
            data_directory: global.data.map(|path| experiment.base_directory().join(path)),
            columns: global.columns,
            command: None,
            overrides: overrides.clone(),
            seed: overrides.seed.or(global.seed).unwrap_or(DEFAULT_SEED),
            cases,
            techniques,
            metrics,
            skip_missing: global.skip_missing,
            record_criteria: global.record_criteria,
            bands: global.bands,
            joint_test: global.joint,
            sweep,
            analysis_spec: AnalysisSpec {
                statistics: global.statistics,
                report: report_spec,
            },
            experiment,
        };
        validate_design(&design)?;
        if !overrides.subjects.is_empty() {
            design.replace_subjects(&overrides.subjects);
        }
        Ok(design)
    }

    /// Adds techniques to every table and figure of scores that lists its techniques explicitly.
    ///
    /// `statistics.compare` is unchanged, because more pairs would change each p value after Holm's correction.
    ///
    /// Each of `labels` is the label of a technique, or the common prefix of the labels of a grid.
    pub fn include_in_report(&mut self, labels: &[String]) {
        let report = &mut self.analysis_spec.report;
        let mut label_lists = Vec::new();
        for table in &mut report.tables {
            if matches!(
                table.kind,
                TableKind::Means { .. }
                    | TableKind::Variants { .. }
                    | TableKind::Medians { .. }
                    | TableKind::Pooled { .. }
                    | TableKind::Metrics { .. }
                    | TableKind::Ranking { .. }
            ) {
                label_lists.push(&mut table.cells.techniques);
            }
        }
        for figure in &mut report.figures {
            if !matches!(figure.kind, FigureKind::Gains { .. }) {
                label_lists.push(&mut figure.cells.techniques);
            }
        }
        // An empty list already selects all techniques.
        label_lists.retain(|list| !list.is_empty());

        for technique in &self.techniques {
            let is_grid_point = !technique.grid_values.is_empty();
            let is_selected = labels
                .iter()
                .any(|label| technique.label == *label || (is_grid_point && technique.label.starts_with(label)));
            for list in &mut label_lists {
                if is_selected && !list.contains(&technique.label) {
                    list.push(technique.label.clone());
                }
            }
        }
    }

    /// The variants of the sweep. Empty if there is no sweep.
    pub(crate) fn sweep_variants(&self) -> &[LabelledTechnique] {
        self.sweep.as_ref().map_or(&[], |sweep| &sweep.variants)
    }

    /// The techniques of the experiment, followed by the variants of its sweep and the candidates of tuning.
    pub(crate) fn all_techniques(&self) -> impl Iterator<Item = &LabelledTechnique> {
        let candidates = self.techniques.iter().flat_map(LabelledTechnique::candidates);
        self.techniques.iter().chain(self.sweep_variants()).chain(candidates)
    }

    /// Returns each metric that scores coverage, with its criterion.
    pub(crate) fn list_coverage_metrics(&self) -> impl Iterator<Item = (&'static Metric, &'static str)> {
        self.metrics.iter().filter_map(|&metric| match metric.target {
            Target::Coverage(criterion) => Some((metric, criterion)),
            Target::Faults => None,
        })
    }

    /// Whether a metric scores faults. If none does, a subject needs no faults.
    pub(crate) fn scores_faults(&self) -> bool {
        self.metrics.iter().any(|metric| metric.target == Target::Faults)
    }

    /// Whether the budget of `case` or a metric requires test times, regardless of the technique.
    pub(crate) fn requires_times(&self, case: &Case) -> bool {
        case.budget_unit == BudgetUnit::Time || self.metrics.iter().any(|metric| metric.needs_times)
    }

    /// Whether `case` reads the measured times of its subjects. False if it simulates times.
    pub(crate) fn reads_subject_times(&self, case: &Case) -> bool {
        case.time_spreads.is_empty()
            && (self.requires_times(case) || self.all_techniques().any(|technique| technique.recipe.needs_times))
    }

    /// Whether a run reads the test times of the subject `name`.
    pub fn requires_measured_times(&self, name: &str) -> bool {
        self.cases.iter().any(|case| {
            let mut patterns = case.subjects.iter().map(|pattern| pattern.get_ref());
            self.reads_subject_times(case) && patterns.any(|pattern| pattern == name || pattern == "*")
        })
    }

    /// Keeps each of `subjects` in the cases that list it, and adds it to the first case if none does.
    fn replace_subjects(&mut self, subjects: &[String]) {
        for case in &mut self.cases {
            case.subjects.retain(|name| subjects.contains(name.get_ref()));
        }
        for subject in subjects {
            let mut listed_names = self.cases.iter().flat_map(|case| &case.subjects);
            if !listed_names.any(|name| name.get_ref() == subject) {
                self.cases[0].subjects.push(Spanned::new(0..0, subject.clone()));
            }
        }
    }
}

/// A `[sweep]` with its grids expanded. All variants are screened on `suite_count` suites, and the best are rerun.
pub(crate) struct Sweep {
    /// The number of suites on which the variants are screened.
    pub suite_count: usize,
    /// The number of version samples for ranking variants by likelihood. If `None`, variants are ranked by error.
    pub draw_count: Option<usize>,
    /// The number of top-ranked variants that are rerun, per published technique.
    pub rerun_count: usize,
    pub variants: Vec<LabelledTechnique>,
}

impl Sweep {
    fn new(config: &SweepConfig, experiment: &Experiment, registry: &Registry) -> Result<Self, DesignError> {
        let mut variants = expand_tables(experiment, registry, config.technique.iter().chain(&config.techniques))?;
        if variants.is_empty() {
            return Err(
                experiment.error_at_key(&["sweep"], "the sweep has no variants; add a `[sweep.technique]` table")
            );
        }
        for variant in &mut variants {
            if variant.tuning.is_some() {
                return Err(experiment.error_at_span(
                    variant.span.clone(),
                    "a sweep does not support `tune_on`; move this table to `[[techniques]]`",
                ));
            }
            variant.recipe.fitted = true;
        }

        Ok(Self {
            suite_count: config.suite_count.get(),
            draw_count: config.draw_count,
            rerun_count: config.rerun_count,
            variants,
        })
    }
}
