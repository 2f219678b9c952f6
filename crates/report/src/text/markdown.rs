//! The Markdown summary of several experiments, which `priolab report --splice` inserts into a README.

use priolab_analysis::findings::PooledFinding;
use priolab_results::{FINDINGS_FIGURE_STEM, INDEX, collect_distinct};

use super::answers::collect_answers;
use super::findings::{COLUMN_NAMES, EFFECT_NOTE, format_effect};
use super::headlines::collect_headlines;
use super::{encode_url_path, escape_markdown};
use crate::collection::{ExperimentReport, PaperGroup, draw_forest_plot};
use crate::contents::{build_front_tables, build_main_figure};
use crate::table_formats::markdown::{format_line, render_table_body};

/// The number of headlines shown for an experiment without findings and answers.
const MAX_HEADLINES: usize = 2;

/// `link_prefix` is empty or ends with `/`.
pub fn render_summary(groups: &[PaperGroup], link_prefix: &str) -> String {
    let mut blocks = Vec::new();
    for report in groups.iter().flat_map(|group| &group.reports) {
        blocks.extend(render_front_tables(report));
    }
    blocks.extend(render_findings(groups, link_prefix));
    for group in groups {
        blocks.extend(render_prose(group, link_prefix));
    }
    blocks.extend(render_figure(groups, link_prefix));

    let blocks: Vec<&str> = blocks
        .iter()
        .map(|block| block.trim())
        .filter(|block| !block.is_empty())
        .collect();
    blocks.join("\n\n") + "\n"
}

/// Returns the experiment's main table, if it compares a published table with several variants.
fn render_front_tables(report: &ExperimentReport) -> Vec<String> {
    let Some([by_subject, summary]) = build_front_tables(&report.contents) else {
        return Vec::new();
    };
    vec![
        format!("### {}", escape_markdown(&by_subject.title)),
        render_table_body(&summary),
        escape_markdown(&summary.format_caption()),
        "<details><summary>The table by subject</summary>".to_owned(),
        render_table_body(&by_subject),
        "</details>".to_owned(),
    ]
}

/// Returns one table with the main findings of all groups, and its notes.
fn render_findings(groups: &[PaperGroup], link_prefix: &str) -> Vec<String> {
    let mut rows = String::new();
    for group in groups
        .iter()
        .filter(|group| group.iter_main_findings().next().is_some())
    {
        let [heading, metrics] = [group.heading, &group.format_metrics()].map(escape_markdown);
        rows += &format!("| **{heading}** {metrics} | | | |\n");
        for finding in group.iter_main_findings() {
            rows += &format_finding_row(group, finding, link_prefix);
        }
    }
    if rows.is_empty() {
        return Vec::new();
    }

    let warnings = collect_distinct(groups.iter().flat_map(PaperGroup::collect_claim_warnings));
    let index_url = encode_url_path(&format!("{link_prefix}{INDEX}"));
    vec![
        "### Findings".to_owned(),
        format!("| {} |\n|:--|--:|:--|:--|\n{rows}", COLUMN_NAMES.join(" | ")),
        format!("{EFFECT_NOTE} The [index]({index_url}) says what each row leaves out."),
        warnings.join(" "),
    ]
}

fn format_finding_row(group: &PaperGroup, finding: &PooledFinding, link_prefix: &str) -> String {
    let links: Vec<String> = group
        .build_evidence_links(finding, link_prefix)
        .iter()
        .map(|link| format!("[{}]({})", escape_markdown(&link.text), link.url))
        .collect();
    let cells = [
        escape_markdown(&finding.format_text()),
        finding.effect.map(format_effect).unwrap_or_default(),
        format!(
            "**{}**: {}",
            finding.status,
            escape_markdown(&finding.status_description)
        ),
        links.join(", "),
    ];
    format_line(cells.into_iter())
}

/// Returns the group's answers, and a line for each of its experiments that has no row among the findings.
fn render_prose(group: &PaperGroup, link_prefix: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for answer in group.merge_answers() {
        lines.push(format!("- **{}**", escape_markdown(answer.question)));
        for sentence in &answer.sentences {
            lines.push(format!("  - {}", escape_markdown(sentence)));
        }
    }

    for report in &group.reports {
        let contents = &report.contents;
        let has_answers = !collect_answers(contents).is_empty();
        if !has_answers && !contents.findings.is_empty() {
            continue;
        }
        let mut sentences = if has_answers {
            Vec::new()
        } else {
            collect_headlines(contents)
        };
        sentences.truncate(MAX_HEADLINES);
        sentences.extend(contents.claims.warning().map(String::from));
        sentences.extend(contents.results.collect_all_warnings().format_sentences());

        let title = escape_markdown(&contents.results.manifest.title);
        let line = format!(
            "- [{title}]({}). {}",
            report.build_url(link_prefix),
            escape_markdown(&sentences.join(" "))
        );
        lines.push(line.trim_end().to_owned());
    }
    if lines.is_empty() {
        return Vec::new();
    }

    let [heading, about] = [group.heading, group.about].map(escape_markdown);
    vec![format!("**{heading}.** {about}"), lines.join("\n")]
}

/// Returns the forest plot or, if no finding has an effect, the main figure of the first experiment with its caption.
fn render_figure(groups: &[PaperGroup], link_prefix: &str) -> Vec<String> {
    let format_image = |title: &str, path: String| {
        let url = encode_url_path(&format!("{link_prefix}{path}.svg"));
        format!("![{}]({url})", escape_markdown(title))
    };
    if let Some(figure) = draw_forest_plot(groups) {
        return vec![format_image(&figure.title, FINDINGS_FIGURE_STEM.to_owned())];
    }

    let Some(report) = groups.first().map(|group| group.reports[0]) else {
        return Vec::new();
    };
    let Some(figure) = build_main_figure(&report.contents) else {
        return Vec::new();
    };
    let caption = format!(
        "{}. {}",
        report.contents.results.manifest.title,
        figure.format_caption()
    );
    vec![
        format_image(&figure.title, format!("{}/figures/{}", report.directory, figure.name)),
        escape_markdown(&caption),
    ]
}
