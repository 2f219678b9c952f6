//! Tables and figures as LaTeX floats. A table is split so that each part fits a two-column page at 7 points or more.
//!
//! LaTeX does not run here, so widths and heights are upper estimates. All widths are in points.

use priolab_analysis::spec::Width;

use super::layout::{collect_spanners, format_rows, has_separator_above};
use super::split::WidthModel;
use crate::figures::Figure;
use crate::tables::{Emphasis, Entry, Row, Table};
use crate::text::to_single_line;

/// The width of one column of the two-column `article` class.
const COLUMN_WIDTH: f64 = 228.0;
/// The text width of the two-column `article` class.
const PAGE_WIDTH: f64 = 468.0;

/// The maximum ratio of estimated to declared width at which a table is not split. In IEEEtran's narrower font and
/// wider columns such a table still fits, and in any other class it is scaled down.
const MAX_OVERESTIMATE: f64 = 1.4;

/// A float cannot break across pages, so a table with more lines, including its caption, becomes several floats.
const LINES_PER_PAGE: f64 = 47.0;

/// The height of the separator above a block of rows, in lines.
const SEPARATOR_HEIGHT: f64 = 0.55;

/// The number of floats between `\clearpage` commands, which flush LaTeX's bounded queue of unprocessed floats.
const MAX_PENDING_FLOATS: usize = 8;

/// The maximum cell width. Wider text is wrapped in a `\parbox`.
const MAX_CELL_WIDTH: f64 = 120.0;

/// The em of Computer Modern at 7 points.
const POINTS_PER_EM: f64 = 8.0;

const POINT_WIDTHS: WidthModel = WidthModel {
    measure_text: estimate_cell_width,
    column_gap: 6.0,
    spanner_gap: 0.0,
};

/// The non-ASCII characters that pdfLaTeX accepts in UTF-8 without a package.
const SUPPORTED_CHARACTERS: &str =
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž‘’“”–—…†";

/// The math commands for α to ω, in code point order. Omicron has no command.
const GREEK_COMMANDS: &str = concat!(
    r"\alpha \beta \gamma \delta \epsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o \pi \rho ",
    r"\varsigma \sigma \tau \upsilon \phi \chi \psi \omega",
);

/// Renders `table` as one or more floats. The first has the label `tab:{experiment_stem}:{table.name}`.
pub fn render_table(table: &Table, experiment_stem: &str) -> String {
    let title = escape_text(&move_table_number(&table.title));
    let notes = table.format_caption();

    let max_width = match table.width {
        Some(Width::Column) => MAX_OVERESTIMATE * COLUMN_WIDTH,
        Some(Width::Page) => MAX_OVERESTIMATE * PAGE_WIDTH,
        None => PAGE_WIDTH,
    };

    let mut floats = Vec::new();
    for part in POINT_WIDTHS.split_table(table, max_width) {
        let fits_column = table
            .width
            .map_or(POINT_WIDTHS.measure_table(&part) <= COLUMN_WIDTH, |width| {
                width == Width::Column
            });
        let (environment, float_width) = if fits_column {
            ("table", COLUMN_WIDTH)
        } else {
            ("table*", PAGE_WIDTH)
        };
        let available_line_count =
            (LINES_PER_PAGE - estimate_line_count(&notes, float_width)).max(LINES_PER_PAGE / 4.0);
        let page_count = (estimate_body_height(&part) / available_line_count).ceil().max(1.0) as usize;
        let rows_per_page = part.rows.len().div_ceil(page_count).max(1);

        for rows in part.rows.chunks(rows_per_page) {
            let caption = if floats.is_empty() {
                format!(r"\caption{{{title}}}\label{{tab:{experiment_stem}:{}}}", table.name)
            } else {
                format!(r"\caption{{{title}, continued}}")
            };
            floats.push(render_float(
                environment,
                &caption,
                &render_tabular(&part, rows),
                &notes,
            ));
        }
    }

    let batches: Vec<String> = floats.chunks(MAX_PENDING_FLOATS).map(<[String]>::concat).collect();
    format!(
        "% Needs \\usepackage{{booktabs,graphicx}}.\n{}",
        batches.join("\\clearpage\n")
    )
}

/// Renders a float that includes the PDF of `figure`, with the label `fig:{experiment_stem}:{figure.name}`.
pub fn render_figure(figure: &Figure, experiment_stem: &str) -> String {
    let environment = if figure.fits_column() { "figure" } else { "figure*" };
    let name = &figure.name;
    let caption = escape_text(&format!(
        "{}. {}",
        figure.title.trim_suffix('.'),
        figure.format_caption()
    ));
    let lines = [
        r"% Needs \usepackage{graphicx}, and this directory in \graphicspath.",
        &format!(r"\begin{{{environment}}}[tp]"),
        r"\centering",
        &format!(r"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{name}.pdf}}"),
        &format!(r"\caption{{{caption}}}\label{{fig:{experiment_stem}:{name}}}"),
        &format!("\\end{{{environment}}}\n"),
    ];
    lines.join("\n")
}

/// Wraps `tabular` in a float. If it is too wide in `\footnotesize`, it is set in 7 points, and then scaled down.
fn render_float(environment: &str, caption: &str, tabular: &str, notes: &str) -> String {
    // A significance mark extends into the gap after its column.
    let half_gap = if tabular.contains(r"\rlap") { 4.0 } else { 2.5 };
    let lines = [
        &format!(r"\begin{{{environment}}}[tp]"),
        &format!(r"\centering\setlength{{\tabcolsep}}{{{half_gap}pt}}"),
        &format!(r"{caption}\smallskip"),
        &format!(r"\def\priolabtable{{{tabular}}}"),
        r"\footnotesize\sbox0{\priolabtable}",
        r"\ifdim\wd0>\linewidth\sbox0{\fontsize{7}{8.4}\selectfont\priolabtable}\fi",
        r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
        &format!(r"\par\smallskip\raggedright {}", escape_text(notes)),
        &format!("\\end{{{environment}}}\n"),
    ];
    lines.join("\n")
}

/// Renders `rows` under the header of `table`.
fn render_tabular(table: &Table, rows: &[Row]) -> String {
    let alignments: String = table
        .columns
        .iter()
        .map(|column| if column.is_text { 'l' } else { 'r' })
        .collect();
    let mut latex = format!("\\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n\\toprule\n");
    latex += &render_spanners(table);
    latex += &format_line(table.columns.iter().map(|column| format_text_cell(&column.name)));
    latex += "\\midrule\n";

    let formatted_rows = format_rows(rows, table.key_column_count);
    for (index, (row, texts)) in rows.iter().zip(&formatted_rows).enumerate() {
        if has_separator_above(&formatted_rows, index) {
            latex += "\\addlinespace\n";
        }
        latex += &format_line(
            row.entries
                .iter()
                .zip(texts)
                .map(|(entry, text)| format_cell(entry, text)),
        );
    }
    latex + "\\bottomrule\n\\end{tabular}"
}

/// Renders the row of spanners and their underlines, or nothing if `table` has no spanner.
fn render_spanners(table: &Table) -> String {
    let spanners = collect_spanners(table);
    if spanners.is_empty() {
        return String::new();
    }

    let mut cells = Vec::new();
    let mut underlines = String::new();
    let mut start = 0;
    for spanner in spanners {
        let end = start + spanner.column_count;
        let text = format_text_cell(spanner.text);
        cells.push(format!(r"\multicolumn{{{}}}{{c}}{{{text}}}", spanner.column_count));
        if !spanner.text.is_empty() {
            underlines += &format!(r"\cmidrule(lr){{{}-{end}}}", start + 1);
        }
        start = end;
    }
    format!("{}{underlines}\n", format_line(cells.into_iter()))
}

fn format_line(cells: impl Iterator<Item = String>) -> String {
    let cells: Vec<String> = cells.collect();
    format!("{} \\\\\n", cells.join(" & "))
}

/// Moves a paper's `Table N. ` prefix to the end of `title`, since LaTeX adds its own table number.
fn move_table_number(title: &str) -> String {
    if let Some(numbered_title) = title.strip_prefix("Table ")
        && let Some((number, text)) = numbered_title.split_once(". ")
        && number.parse::<u32>().is_ok()
    {
        format!("{text} (after the paper's Table {number})")
    } else {
        title.to_owned()
    }
}

fn format_cell(entry: &Entry, text: &str) -> String {
    let latex = if entry.is_number {
        escape_text(&text.replace('-', "−"))
    } else {
        format_text_cell(text)
    };
    match entry.emphasis {
        Some(Emphasis::Best) => format!(r"\textbf{{{latex}}}"),
        Some(Emphasis::LargestDifference) => format!(r"\underline{{{latex}}}"),
        None => latex,
    }
}

/// Escapes `text`, and wraps long text in a `\parbox`, whose width is in em so that it scales with the font size.
fn format_text_cell(text: &str) -> String {
    let cell_width = estimate_cell_width(text);
    let latex = escape_text(text);
    if estimate_text_width(text) <= cell_width {
        latex
    } else {
        let width_in_em = cell_width / POINTS_PER_EM;
        format!(r"\parbox[t]{{{width_in_em:.1}em}}{{\raggedright {latex}\strut}}")
    }
}

/// Returns the height of all rows, in lines.
fn estimate_body_height(table: &Table) -> f64 {
    let formatted_rows = format_rows(&table.rows, table.key_column_count);
    let mut total_height = 0.0;
    for (index, texts) in formatted_rows.iter().enumerate() {
        let mut row_height = texts
            .iter()
            .map(|text| estimate_line_count(text, estimate_cell_width(text).max(MAX_CELL_WIDTH)))
            .fold(1.0, f64::max);
        if has_separator_above(&formatted_rows, index) {
            row_height += SEPARATOR_HEIGHT;
        }
        total_height += row_height;
    }
    total_height
}

/// Returns the number of lines of `text` as a paragraph, with a margin of 20% for the ragged right edge.
fn estimate_line_count(text: &str, line_width: f64) -> f64 {
    let text_width = estimate_text_width(text);
    if text_width <= line_width {
        1.0
    } else {
        (1.2 * text_width / line_width).ceil()
    }
}

/// Returns the width of `text` after wrapping at `MAX_CELL_WIDTH`. A single word can exceed that limit.
fn estimate_cell_width(text: &str) -> f64 {
    let text_width = estimate_text_width(text);
    if text_width <= MAX_CELL_WIDTH {
        text_width
    } else {
        text.split_whitespace()
            .map(estimate_text_width)
            .fold(MAX_CELL_WIDTH, f64::max)
    }
}

/// Returns an upper bound on the width of `text` in Computer Modern at 7 points.
fn estimate_text_width(text: &str) -> f64 {
    text.chars()
        .map(|character| match character {
            ' ' | '.' | ',' | ':' | ';' | 'i' | 'l' => 2.8,
            '0'..='9' => 4.3,
            '↑' | '↓' => 0.0,
            'm' | 'w' => 6.7,
            'a'..='z' | '(' | ')' | '-' | '†' | '–' => 4.5,
            _ => 6.7,
        })
        .sum()
}

/// Escapes `text` so that LaTeX typesets it literally.
fn escape_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in to_single_line(text).chars() {
        let replacement = match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
            // At the start of a row, these would be parsed as arguments of the preceding `\\`.
            '[' | '*' => format!("{{{character}}}"),
            // An empty group prevents a ligature with the previous character.
            '-' | '`' | '\'' if escaped.ends_with([character, '!', '?']) => format!("{{}}{character}"),
            '\\' => r"\textbackslash{}".into(),
            '~' => r"\textasciitilde{}".into(),
            '^' => r"\textasciicircum{}".into(),
            '<' => r"\textless{}".into(),
            '>' => r"\textgreater{}".into(),
            '|' => r"\textbar{}".into(),
            '"' if escaped.is_empty() || escaped.ends_with([' ', '(']) => "“".into(),
            '"' => "”".into(),
            '−' => "$-$".into(),
            '±' => r"$\pm$".into(),
            '↑' => r"\rlap{$^\uparrow$}".into(),
            '↓' => r"\rlap{$^\downarrow$}".into(),
            '²' => "$^2$".into(),
            '✓' => r"$\surd$".into(),
            'α'..='ω' => {
                let index = character as usize - 'α' as usize;
                format!("${}$", GREEK_COMMANDS.split(' ').nth(index).unwrap_or_default())
            }
            _ if character.is_ascii() || SUPPORTED_CHARACTERS.contains(character) => {
                escaped.push(character);
                continue;
            }
            // Only Unicode engines define `\Umathchar`. pdfLaTeX would fail on the character, so it gets the code point.
            _ => format!(
                r"\ifdefined\Umathchar{{}}{character}\else{{[U+{:04X}]}}\fi{{}}",
                u32::from(character)
            ),
        };
        escaped += &replacement;
    }
    escaped
}
