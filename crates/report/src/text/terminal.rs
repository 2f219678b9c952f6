//! The plain-text summary that `priolab run` prints.

use priolab_analysis::replication::describe_variant_errors;

use super::answers::collect_answers;
use super::findings::{SINGLE_EXPERIMENT_NOTE, format_sentence};
use super::headlines::collect_headlines;
use super::to_single_line;
use crate::contents::{ReportContents, build_main_tables};
use crate::table_formats::plain_text;

/// The maximum line width, in characters.
const LINE_WIDTH: usize = 100;

/// The indentation of a paragraph's continuation lines.
const INDENT: &str = "  ";

/// Renders the title, main tables, findings, answers, headlines and warnings, separated by blank lines.
pub fn render_summary(contents: &ReportContents) -> String {
    let results = contents.results;
    let warnings = results.collect_all_warnings();

    let mut blocks = vec![
        wrap_paragraph(&results.manifest.title) + &wrap_paragraphs(&warnings.clone().format_simulation_warnings()),
    ];
    for table in build_main_tables(contents) {
        let title = wrap_paragraph(&table.title);
        let body = plain_text::render_table(&table, LINE_WIDTH);
        let notes = wrap_paragraph(&table.format_notes());
        blocks.push(format!("{title}\n{body}{notes}"));
    }

    let mut findings = contents.pool_declared_findings();
    findings.retain(|finding| !finding.is_detail);
    let answers = collect_answers(contents);
    if !findings.is_empty() {
        let mut paragraphs = vec!["Findings, with effects in points and their 95% CIs:".to_owned()];
        paragraphs.extend(findings.iter().map(|finding| format!("- {}", format_sentence(finding))));
        if results.report_spec.paper.is_some() {
            paragraphs.push(SINGLE_EXPERIMENT_NOTE.to_owned());
        }
        blocks.push(wrap_paragraphs(&paragraphs));
        blocks.extend(describe_variant_errors(results, &contents.deviations).map(|text| wrap_paragraph(&text)));
    } else if answers.is_empty() && !contents.deviations.is_empty() {
        let mut paragraphs = vec![format!("Against the published {}s:", results.compared_statistic())];
        paragraphs.extend(
            contents
                .deviations
                .iter()
                .map(|deviation| deviation.format_sentence(results)),
        );
        blocks.push(wrap_paragraphs(&paragraphs));
    }
    for answer in answers {
        let mut paragraphs = vec![answer.question.to_owned()];
        paragraphs.extend(answer.sentences.iter().map(|sentence| format!("- {sentence}")));
        blocks.push(wrap_paragraphs(&paragraphs));
    }

    blocks.push(wrap_paragraphs(&collect_headlines(contents)) + &wrap_paragraphs(&contents.claims.format_remarks()));
    blocks.push(wrap_paragraphs(&warnings.format_sentences()) + &wrap_paragraphs(&results.manifest.omissions));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn wrap_paragraphs(paragraphs: &[String]) -> String {
    paragraphs.iter().map(|paragraph| wrap_paragraph(paragraph)).collect()
}

/// Wraps `paragraph` at `LINE_WIDTH` with a hanging indent. The result is empty or ends with a line break.
fn wrap_paragraph(paragraph: &str) -> String {
    let mut text = String::new();
    let mut column = 0;
    for word in to_single_line(paragraph).split_whitespace() {
        let word_length = word.chars().count();
        if column > 0 && column + 1 + word_length > LINE_WIDTH {
            text.push('\n');
            text.push_str(INDENT);
            column = INDENT.len();
        } else if column > 0 {
            text.push(' ');
            column += 1;
        }
        text.push_str(word);
        column += word_length;
    }
    if !text.is_empty() {
        text.push('\n');
    }
    text
}
