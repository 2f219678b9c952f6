//! Selects what a report contains: the tables and figures that the experiment declares, and automatic ones for the
//! statistics that its results hold.

mod figure_list;
mod parts;
mod table_list;

pub use figure_list::{build_figures, build_main_figure, find_main_figure};
use priolab_analysis::claims::EvaluatedClaims;
use priolab_analysis::comparisons::MAX_TECHNIQUES_FOR_ALL_PAIRS;
use priolab_analysis::findings::{Finding, PooledFinding, collect_findings, pool_findings};
use priolab_analysis::replication::{TechniqueDeviation, compute_deviations};
use priolab_analysis::spec::{OutputSpec, Selection};
use priolab_analysis::summary::{ResultsIndex, Slice};
pub use table_list::{build_front_tables, build_main_tables, build_tables};

/// The number of techniques that a figure or the terminal shows if there are over `MAX_TECHNIQUES_FOR_ALL_PAIRS`.
const TOP_TECHNIQUE_COUNT: usize = 12;

/// The number of decimals of a mean in a ranking by case. Means that are equal at this precision share rank 1.
pub const PER_CASE_DECIMALS: usize = 1;

/// The section of `report.html` that shows a table or figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The table of this section is only written to files. The page has its own layout for claims.
    Claims,
    /// Comparisons with published values.
    Replication,
    Results,
    /// The tables of this section are only on the page. They repeat values that other files hold.
    Evidence,
    Statistics,
}

/// The analysis results from which every part of a report is rendered.
pub struct ReportContents<'a> {
    pub results: &'a ResultsIndex<'a>,
    pub claims: EvaluatedClaims<'a>,
    pub findings: Vec<Finding<'a>>,
    /// The deviation of each technique from the published values.
    pub deviations: Vec<TechniqueDeviation<'a>>,
}

impl<'a> ReportContents<'a> {
    pub fn new(results: &'a ResultsIndex<'a>) -> Self {
        let claims = EvaluatedClaims::evaluate(results);
        Self {
            results,
            findings: collect_findings(results, &claims),
            claims,
            deviations: compute_deviations(results),
        }
    }

    /// Returns the rows of the findings that the experiment declares.
    pub fn pool_declared_findings(&self) -> Vec<PooledFinding<'_>> {
        let declared_count = self.findings.partition_point(|finding| finding.is_declared);
        pool_findings([&self.findings[..declared_count]])
    }

    /// Whether the experiment has a `[sweep]` over variants.
    pub fn is_sweep(&self) -> bool {
        !self.results.results.screening.is_empty()
    }

    /// Returns one slice per selected metric that has scores. A selection without metrics selects the first metric.
    pub fn select_slices(&self, selection: &Selection) -> Vec<Slice<'a>> {
        let all_metrics = &self.results.manifest.metrics;
        let metrics: Vec<_> = if selection.metrics.is_empty() {
            all_metrics.iter().take(1).collect()
        } else {
            selection
                .metrics
                .iter()
                .filter_map(|name| all_metrics.iter().find(|metric| metric.name == *name))
                .collect()
        };
        metrics
            .into_iter()
            .map(|metric| Slice::new(self.results, selection, metric))
            .filter(|slice| !slice.groups.is_empty())
            .collect()
    }

    /// Returns a selection of every cell in every metric.
    fn select_all_metrics(&self) -> Selection {
        let metrics = &self.results.manifest.metrics;
        Selection {
            metrics: metrics.iter().map(|metric| metric.name.clone()).collect(),
            ..Selection::default()
        }
    }

    /// Returns the cells that have bands, in the metric of the published values.
    fn select_cells_with_bands(&self) -> Option<Slice<'a>> {
        let metric = self.results.published_metric()?;
        let has_band = |group, label: &str| self.results.get_band(group, &metric.name, label).is_some();

        let slice = Slice::from_all_cells(self.results, metric);
        let slice = slice.filter_techniques(|label| slice.groups.iter().any(|&group| has_band(group, label)));
        let slice = slice.filter_groups(|group| slice.techniques.iter().any(|label| has_band(group, label)));
        (!slice.groups.is_empty()).then_some(slice)
    }

    /// Returns the specification of an automatic table or figure, which covers every metric.
    fn create_default_spec<Kind>(&self, name: &str, title: &str, kind: Kind) -> OutputSpec<Kind> {
        OutputSpec {
            name: name.to_owned(),
            title: title.to_owned(),
            note: String::new(),
            cells: self.select_all_metrics(),
            each_suites: false,
            width: None,
            shared_y: false,
            kind,
        }
    }

    /// Restricts `spec` to the best `TOP_TECHNIQUE_COUNT` techniques, if it exceeds `MAX_TECHNIQUES_FOR_ALL_PAIRS`.
    fn limit_to_top_techniques<Kind: Clone>(&self, spec: &OutputSpec<Kind>) -> OutputSpec<Kind> {
        let mut spec = spec.clone();
        if let Some(slice) = self.select_slices(&spec.cells).first()
            && slice.techniques.len() > MAX_TECHNIQUES_FOR_ALL_PAIRS
        {
            let top_entries = slice.rank_techniques().into_iter().take(TOP_TECHNIQUE_COUNT);
            spec.cells.techniques = top_entries.map(|entry| entry.technique.to_owned()).collect();
            spec.note += &format!(
                " These are the best {TOP_TECHNIQUE_COUNT} of {} techniques.",
                slice.techniques.len()
            );
        }
        spec
    }
}
