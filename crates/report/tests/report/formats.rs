//! Escaping, file names and determinism in every output format.

use std::collections::HashSet;
use std::process::Command;

use priolab_analysis::Results;
use resvg::usvg::roxmltree;

use crate::fixtures::{RenderedFiles, TestExperiment, to_strings};

/// Labels with characters that are special in HTML, LaTeX, Markdown, CSV, file paths or a terminal.
const SPECIAL_LABELS: [&str; 10] = [
    "<script>alert(1)</script>",
    "a & b_c 50% #1 $x$ {y} ~^",
    "=SUM(A1)",
    "../../etc/passwd",
    r"\input{x} \\",
    "[1] *a* |b| `c`",
    "\"quoted\", 'too'",
    "naïve α 測試 Ω 🙂",
    "line\nbreak\u{1b}[31m\0",
    "--",
];

fn create_results_with_special_labels() -> Results {
    let long_label = "long".repeat(100);
    let labels = [&SPECIAL_LABELS[..], &[&long_label]].concat();
    let mut experiment = TestExperiment::new(&labels[..3], &[5.0], &labels, "");
    experiment.names.suites = to_strings(&["a/b", "a_b", "A B", ".."]);
    let format_output_spec = |list, kind| {
        format!("[[{list}]]\nname = '../x'\ntitle = '</title><b>&_%'\nkind = '{kind}'\neach_suites = true\n")
    };
    let claim = "[[claims]]\ntext = '<i>&'\nrule = 'beats'\ncontrasts = [{ technique = '--', versus = ['=SUM(A1)'] }]";
    experiment.report_spec = toml::from_str(
        &[
            &format_output_spec("tables", "ranking"),
            &format_output_spec("figures", "boxes"),
            claim,
        ]
        .concat(),
    )
    .unwrap();
    experiment
        .report_spec
        .tables
        .push(toml::from_str("name = 't'\ntitle = 'T'\nkind = 'techniques'").unwrap());
    let mut results = experiment.run(|_, label| label.len().min(50) as f64);
    results.manifest.title = SPECIAL_LABELS[0].into();
    results
}

#[test]
fn file_names_are_sanitized_and_unique() {
    let rendered = RenderedFiles::from_results(&create_results_with_special_labels());
    let paths = rendered.paths();
    assert_eq!(paths.iter().collect::<HashSet<_>>().len(), paths.len());
    assert_eq!(
        paths
            .iter()
            .filter(|path| path.starts_with("figures/x") && path.ends_with(".svg"))
            .count(),
        4
    );
    for path in paths {
        let name = path
            .strip_prefix("tables/")
            .or(path.strip_prefix("figures/"))
            .unwrap_or(path);
        let (stem, _) = name.rsplit_once('.').unwrap();
        assert!(
            stem.bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-'),
            "{path}"
        );
    }
}

#[test]
fn labels_are_escaped_in_svg() {
    let rendered = RenderedFiles::from_results(&create_results_with_special_labels());
    for (path, svg) in rendered.read_texts(&[".svg"]) {
        let document = roxmltree::Document::parse(svg).unwrap();
        let tags: HashSet<&str> = document.descendants().map(|node| node.tag_name().name()).collect();
        assert!(
            tags.is_subset(&["", "svg", "rect", "text", "polyline", "polygon", "circle"].into()),
            "{path}: {tags:?}"
        );
    }
    let document = roxmltree::Document::parse(rendered.read_text("figures/x.svg")).unwrap();
    let texts: Vec<&str> = document
        .descendants()
        .filter_map(|node| node.text())
        .map(str::trim)
        .collect();
    assert!(SPECIAL_LABELS[..8].iter().all(|label| texts.contains(label)));
}

#[test]
fn labels_are_escaped_in_html_markdown_and_terminal() {
    let results = create_results_with_special_labels();
    let experiments = [("a b/#\"<".to_owned(), results.clone())];
    let rendered = RenderedFiles::from_results(&results);
    let index = RenderedFiles(priolab_report::render_index(&experiments).unwrap());
    for page in [rendered.read_text("report.html"), index.read_text("index.html")] {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<i>"));
        assert!(!page.contains("src=") && !page.contains("href=\"http") && !page.contains("url("));
    }
    assert!(
        index
            .read_text("index.html")
            .contains("href=\"a%20b/%23%22%3C/report.html\"")
    );

    let markdown = rendered.read_text("tables/t.md");
    assert!(markdown.contains(r"| \[1\] \*a\* \|b\| \`c\` |") && markdown.contains(r"\<script\>"));
    assert_eq!(
        markdown.lines().filter(|line| line.starts_with('|')).count(),
        2 + results.manifest.techniques.len()
    );
    assert!(!priolab_report::render_markdown_summary(&experiments, "results").contains("<script>"));
    assert!(!priolab_report::render_terminal_summary(&results).contains(['\u{1b}', '\0']));
}

#[test]
fn labels_round_trip_through_csv_without_formulas() {
    let labels = RenderedFiles::from_results(&create_results_with_special_labels()).read_column("t", "Technique");
    for (label, field) in SPECIAL_LABELS.iter().zip(labels) {
        assert_eq!(
            field,
            if label.starts_with(['=', '-']) {
                format!("'{label}")
            } else {
                (*label).to_owned()
            }
        );
    }
}

#[test]
#[ignore = "requires pdflatex"]
fn requires_tool_latex_tables_compile_with_only_booktabs() {
    let reports = [
        create_results_with_special_labels(),
        crate::built_in_experiments::create_published_results("experiment-ii"),
        crate::built_in_experiments::create_time_aware_results(false),
    ]
    .map(|results| RenderedFiles::from_results(&results));
    let tables: Vec<&str> = reports
        .iter()
        .flat_map(|rendered| rendered.read_texts(&[".tex"]))
        .filter(|(path, _)| path.starts_with("tables/"))
        .map(|(_, text)| text)
        .collect();
    let directory = tempfile::tempdir().unwrap();
    let body = tables.join("\\clearpage\n");
    let document =
        format!("\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}\n");
    std::fs::write(directory.path().join("all.tex"), document).unwrap();
    let arguments = [
        "-halt-on-error",
        "-interaction=nonstopmode",
        "-no-shell-escape",
        "all.tex",
    ];
    let output = Command::new("pdflatex")
        .args(arguments)
        .current_dir(directory.path())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{}",
        log.split_once("\n!").map_or(&*log, |(_, error)| error)
    );
}

#[test]
fn wide_latex_table_is_split_with_one_label_and_names_its_variant() {
    let rendered = RenderedFiles::from_results(&crate::built_in_experiments::create_published_results("experiment-ii"));
    let table = rendered.read_text("tables/table-07.tex");
    assert_eq!(
        [r"\begin{table*}", r"\label{tab:study:table-07}"].map(|part| table.matches(part).count()),
        [2, 1]
    );
    assert!(table.contains(r"\caption{VC, CC and KP at five budgets (after") && table.contains("Eq. 8 corrected"));
    let figure = rendered.read_text("figures/figure-3.svg");
    assert!(!figure.contains("Figure 3"));
    assert!(rendered.read_text("figures/figure-3.tex").contains("Eq. 8 corrected"));
    assert!(rendered.paths().contains(&"figures/figure-3.pdf"));
}

#[test]
fn inserting_navigation_is_idempotent() {
    let rendered = RenderedFiles::from_results(&create_results_with_special_labels());
    let add_links = |page: &str| priolab_report::insert_navigation(page, "a", &["a", "b <"]).unwrap();
    let page = add_links(rendered.read_text("report.html"));
    assert!(page.contains("href=\"../index.html\"") && page.contains("href=\"../b%20%3C/report.html\">b &lt;"));
    assert_eq!(add_links(&page), page);
}

#[test]
fn output_is_independent_of_thread_count_and_manifest_round_trip() {
    let results = crate::built_in_experiments::create_published_results("experiment-iii");
    let mut deserialized = results.clone();
    deserialized.manifest = serde_json::from_str(&serde_json::to_string(&results.manifest).unwrap()).unwrap();
    let render_with_threads = |thread_count, results: &Results| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .build()
            .unwrap();
        pool.install(|| priolab_report::render_report(results, priolab_report::OutputProfile::Full).unwrap())
    };
    assert!(render_with_threads(1, &results) == render_with_threads(3, &deserialized));
}
