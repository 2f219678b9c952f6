//! Serializes a test-by-fault matrix in each file format that priolab reads, to produce benchmark inputs.

use priolab_model::{Matrix, Row};
use serde_json::{Map, Value, json};

/// The formats that [`format_matrix`] supports.
pub const FORMATS: [&str; 17] = [
    "rows",
    "ids",
    "wide",
    "transposed",
    "long",
    "lists",
    "modificare",
    "sir",
    "pickle-by-test",
    "pickle-by-fault",
    "pit",
    "major",
    "stryker",
    "coverage-py",
    "lcov",
    "gzoltar",
    "junit",
];

/// Serializes `matrix`. Panics unless `format` is in [`FORMATS`].
pub fn format_matrix(matrix: &Matrix, format: &str) -> String {
    let column_count = matrix.column_count();
    match format {
        "rows" => format_rows(matrix, |_, row| format_dense(row, column_count, "0") + "\n"),
        "ids" => format_rows(matrix, |_, row| format_sparse(row, "", " ") + "\n"),
        "lists" => {
            let body = format_rows(matrix, |test, row| format!("t{test}{}\n", format_sparse(row, ",f", "")));
            format!("test,faults\n{body}")
        }
        "long" => {
            let body = format_rows(matrix, |test, row| format_sparse(row, &format!("t{test},f"), "\n"));
            format!("test,fault\n{body}")
        }
        "wide" => format_wide_csv(matrix, "test", "t", "f"),
        "transposed" => format_wide_csv(&matrix.transposed(), "fault", "f", "t"),
        "modificare" => format_modificare(matrix),
        "sir" => format_sir(matrix),
        "pickle-by-test" => format_pickle(matrix),
        "pickle-by-fault" => format_pickle(&matrix.transposed()),
        "pit" => format_pit(matrix),
        "major" => {
            let body = format_rows(matrix, |test, row| format_sparse(row, &format!("{},", test + 1), "\n"));
            format!("TestNo,MutantNo\n{body}")
        }
        "stryker" => format_stryker(matrix),
        "coverage-py" => format_coverage_py(matrix),
        "lcov" => format_rows(matrix, |test, row| {
            format!(
                "TN:t{test}\nSF:a.c\n{}end_of_record\n",
                format_sparse(row, "DA:", ",1\n")
            )
        }),
        "gzoltar" => format_rows(matrix, |_, row| {
            format!("{} +\n", format_dense(row, column_count, " 0").trim())
        }),
        "junit" => format_junit(matrix),
        _ => panic!("the benchmark has no writer for format `{format}`"),
    }
}

/// Concatenates `format_row(index, row)` over all rows.
fn format_rows(matrix: &Matrix, format_row: impl Fn(usize, Row) -> String) -> String {
    (0..matrix.row_count())
        .map(|index| format_row(index, matrix.row(index)))
        .collect()
}

/// Writes the 1-based index of each set column between `prefix` and `suffix`.
fn format_sparse(row: Row, prefix: &str, suffix: &str) -> String {
    row.columns()
        .map(|column| format!("{prefix}{}{suffix}", column + 1))
        .collect()
}

/// Repeats `zero_cell` `column_count` times, and replaces its last character with `1` in each set column.
fn format_dense(row: Row, column_count: usize, zero_cell: &str) -> String {
    let mut bytes = zero_cell.repeat(column_count).into_bytes();
    for column in row.columns() {
        bytes[(column + 1) * zero_cell.len() - 1] = b'1';
    }
    String::from_utf8(bytes).expect("`zero_cell` is ASCII")
}

fn format_wide_csv(matrix: &Matrix, first_column_name: &str, row_prefix: &str, column_prefix: &str) -> String {
    let column_count = matrix.column_count();
    let column_names: String = (0..column_count)
        .map(|column| format!(",{column_prefix}{column}"))
        .collect();
    let body = format_rows(matrix, |index, row| {
        format!("{row_prefix}{index}{}\n", format_dense(row, column_count, ",0"))
    });
    format!("{first_column_name}{column_names}\n{body}")
}

fn format_modificare(matrix: &Matrix) -> String {
    let body = format_rows(&matrix.transposed(), |_, row| {
        format!(
            "{} {}\n",
            format_dense(row, matrix.row_count(), " 0").trim(),
            row.columns().count()
        )
    });
    let totals: String = (0..matrix.row_count())
        .map(|test| format!("{} ", matrix.count_entries(test)))
        .collect();
    format!("{body}{totals}0\n")
}

fn format_sir(matrix: &Matrix) -> String {
    let version_labels: Vec<String> = (1..=matrix.column_count())
        .map(|fault| format!("v{fault}:\n\t"))
        .collect();
    let universe = format_rows(matrix, |test, _| format!("t{test}\n"));
    let body = format_rows(matrix, |test, row| {
        let mut text = format!("unitest{test}:\n");
        for (fault, label) in version_labels.iter().enumerate() {
            text += label;
            text += if row.contains(fault) { "1\n" } else { "0\n" };
        }
        text
    });
    format!(
        "\t{} listversions\n\t{} listtests\n{universe}{body}",
        matrix.column_count(),
        matrix.row_count()
    )
}

/// Writes a dict from row number to a list of column numbers, in pickle protocol 0.
fn format_pickle(matrix: &Matrix) -> String {
    let entries = format_rows(matrix, |index, row| {
        format!("I{}\n(l{}s", index + 1, format_sparse(row, "I", "\na"))
    });
    format!("(d{entries}.")
}

fn format_pit(matrix: &Matrix) -> String {
    let mutations = format_rows(&matrix.transposed(), |_, row| {
        let killing_tests = format_sparse(row, "p.T.t", "(p.T)|");
        format!(
            "<mutation><killingTests>{}</killingTests></mutation>\n",
            killing_tests.trim_end_matches('|')
        )
    });
    format!("<mutations>{mutations}</mutations>")
}

fn format_stryker(matrix: &Matrix) -> String {
    let mut mutants = Vec::new();
    for (id, row) in matrix.transposed().iter().enumerate() {
        let killing_tests: Vec<String> = row.columns().map(|test| test.to_string()).collect();
        mutants.push(json!({ "id": id.to_string(), "killedBy": killing_tests }));
    }
    let tests = Vec::from_fn(
        matrix.row_count(),
        |id| json!({ "id": id.to_string(), "name": format!("t{id}") }),
    );
    let report = json!({
        "config": { "disableBail": true },
        "files": { "a.js": { "mutants": mutants } },
        "testFiles": { "t.js": { "tests": tests } },
    });
    report.to_string()
}

fn format_coverage_py(matrix: &Matrix) -> String {
    let mut contexts = Map::new();
    for (index, row) in matrix.transposed().iter().enumerate() {
        let tests: Value = row.columns().map(|test| format!("test_a.py::t{test}|run")).collect();
        contexts.insert((index + 1).to_string(), tests);
    }
    let report = json!({
        "meta": { "format": 3, "show_contexts": true },
        "files": { "a.py": { "contexts": contexts } },
    });
    report.to_string()
}

fn format_junit(matrix: &Matrix) -> String {
    let test_cases = format_rows(matrix, |test, row| {
        let failure = if row.is_empty() { "" } else { "<failure/>" };
        format!("<testcase classname='T' name='t{test}' time='1'>{failure}</testcase>\n")
    });
    format!("<testsuite>{test_cases}</testsuite>")
}
