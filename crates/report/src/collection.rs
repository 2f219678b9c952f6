//! Groups several experiments by the paper that they replicate, for `index.html` and the Markdown summary.

use priolab_analysis::Results;
use priolab_analysis::findings::{PooledFinding, pool_findings};
use priolab_analysis::spec::Paper;
use priolab_analysis::summary::ResultsIndex;
use priolab_results::{REPORT, collect_distinct, group_by_key};

use crate::contents::{ReportContents, Section, build_tables};
use crate::figures::{Figure, forest};
use crate::html::find_evidence_fragment;
use crate::tables::Table;
use crate::text::answers::{Answer, collect_overview_answers};
use crate::text::encode_url_path;
use crate::text::findings::Link;

/// The report of one experiment in a collection.
pub struct ExperimentReport<'a> {
    /// The name of the experiment's results directory.
    pub directory: &'a str,
    pub contents: ReportContents<'a>,
    /// The tables of the report page, which are the targets of links.
    pub tables: Vec<(Section, Table)>,
}

impl<'a> ExperimentReport<'a> {
    fn paper(&self) -> Option<&'a Paper> {
        self.contents.results.report_spec.paper.as_ref()
    }

    /// Returns the URL of the report page. `link_prefix` is empty or ends with `/`.
    pub fn build_url(&self, link_prefix: &str) -> String {
        encode_url_path(&format!("{link_prefix}{}/{REPORT}", self.directory))
    }
}

/// The experiments that replicate one paper, or a single experiment that replicates none.
pub struct PaperGroup<'a> {
    pub paper: Option<&'a Paper>,
    /// The paper's name, or else the experiment's title.
    pub heading: &'a str,
    /// The description of the paper, or else of the experiment.
    pub about: &'a str,
    pub reports: Vec<&'a ExperimentReport<'a>>,
    /// The findings, pooled over `reports`.
    pub findings: Vec<PooledFinding<'a>>,
}

/// Calls `render` with the groups of `experiments`, which borrow from indexes that are local to this call.
pub fn with_groups<T>(experiments: &[(String, Results)], render: impl FnOnce(&[PaperGroup]) -> T) -> T {
    let indexes: Vec<ResultsIndex> = experiments
        .iter()
        .map(|(_, results)| ResultsIndex::new(results))
        .collect();
    let mut reports = Vec::new();
    for ((directory, _), index) in experiments.iter().zip(&indexes) {
        let contents = ReportContents::new(index);
        reports.push(ExperimentReport {
            directory,
            tables: build_tables(&contents),
            contents,
        });
    }
    render(&group_by_paper(&reports))
}

/// Groups `reports` by paper name, in order of first occurrence. The experiments without a paper are last.
fn group_by_paper<'a>(reports: &'a [ExperimentReport<'a>]) -> Vec<PaperGroup<'a>> {
    let keyed_reports = reports.iter().map(|report| match report.paper() {
        Some(paper) => ((true, paper.name.as_str()), report),
        None => ((false, report.directory), report),
    });
    let mut groups: Vec<PaperGroup> = group_by_key(keyed_reports)
        .into_iter()
        .map(|(_, reports)| PaperGroup::new(reports))
        .collect();
    groups.sort_by_key(|group| group.paper.is_none());
    groups
}

/// Draws the forest plot of the main findings, if one of them has an effect.
pub fn draw_forest_plot(groups: &[PaperGroup]) -> Option<Figure> {
    let blocks: Vec<_> = groups
        .iter()
        .map(|group| (group.heading, group.iter_main_findings().collect()))
        .collect();
    forest::draw_figure(&blocks)
}

impl<'a> PaperGroup<'a> {
    fn new(reports: Vec<&'a ExperimentReport<'a>>) -> Self {
        let first_results = reports[0].contents.results;
        let paper = reports[0].paper();
        Self {
            paper,
            heading: paper.map_or(&first_results.manifest.title, |paper| &paper.name),
            about: paper.map_or(&first_results.report_spec.about, |paper| &paper.about),
            findings: pool_findings(reports.iter().map(|&report| report.contents.findings.as_slice())),
            reports,
        }
    }

    /// Iterates over the findings that are not details.
    pub fn iter_main_findings(&self) -> impl Iterator<Item = &PooledFinding<'a>> {
        self.findings.iter().filter(|finding| !finding.is_detail)
    }

    /// Names the metrics of the main findings, in parentheses.
    pub fn format_metrics(&self) -> String {
        let names = collect_distinct(self.iter_main_findings().map(|finding| finding.metric.name.as_str()));
        format!("({})", names.join(", "))
    }

    /// Returns one link per source of `finding`. Further links to the same experiment are numbered.
    pub fn build_evidence_links(&self, finding: &PooledFinding, link_prefix: &str) -> Vec<Link> {
        let mut links = Vec::new();
        for (source_index, &(report_index, source)) in finding.sources.iter().enumerate() {
            let report = self.reports[report_index];
            let earlier_sources = finding.sources[..source_index].iter();
            let text = match earlier_sources
                .filter(|&&(earlier_index, _)| earlier_index == report_index)
                .count()
            {
                0 => report.directory.to_owned(),
                earlier_count => format!("({})", earlier_count + 1),
            };
            links.push(Link {
                text,
                url: report.build_url(link_prefix) + &find_evidence_fragment(&report.contents, &report.tables, source),
            });
        }
        links
    }

    /// Merges the answers of all experiments by question.
    pub fn merge_answers(&self) -> Vec<Answer<'a>> {
        collect_overview_answers(self.reports.iter().map(|report| &report.contents))
    }

    /// Returns the distinct warnings about how the experiments' claims were evaluated.
    pub fn collect_claim_warnings(&self) -> Vec<&'static str> {
        collect_distinct(
            self.reports
                .iter()
                .filter_map(|report| report.contents.claims.warning()),
        )
    }
}
