//! Case-insensitive recognition of the keywords in column names and cells.

use std::borrow::Cow;

use priolab_model::Verdict;

/// Names of a column of tests, in order of precedence.
const TEST_KEYWORDS: [&str; 9] = [
    "test",
    "tests",
    "testcase",
    "testcases",
    "testmethod",
    "case",
    "tc",
    "name",
    "testclass",
];
/// Names of a column of entities. An entity is a requirement or a fault.
const ENTITY_KEYWORDS: [&str; 18] = [
    "requirement",
    "req",
    "statement",
    "stmt",
    "line",
    "branch",
    "function",
    "method",
    "class",
    "file",
    "element",
    "entity",
    "use",
    "fault",
    "bug",
    "defect",
    "mutant",
    "failure",
];
/// Names of a column of builds, in order of precedence.
pub const BUILD_KEYWORDS: [&str; 11] = [
    "build",
    "cycle",
    "session",
    "pipeline",
    "run",
    "job",
    "travisjob",
    "trbuild",
    "commit",
    "sha",
    "revision",
];
/// Names of the column that has the 0/1 value of a (test, entity) pair.
const VALUE_KEYWORDS: [&str; 11] = [
    "covered", "detected", "killed", "failed", "fails", "found", "hit", "hits", "count", "value", "verdict",
];

/// The characters that separate cells in a line without names.
pub const SEPARATORS: [char; 5] = [' ', '\t', ',', ';', '|'];

/// Keeps only lowercase alphanumerics and strips a suffix such as `id`, `name` or `number`: `Test ID` becomes `test`.
pub fn normalize_column_name(column_name: &str) -> String {
    let key: String = column_name
        .chars()
        .take(64)
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect();
    let stem = ["ids", "id", "name", "number", "no"]
        .iter()
        .find_map(|suffix| key.strip_suffix(suffix));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(&key).to_owned()
}

pub fn is_test_column(column_name: &str) -> bool {
    TEST_KEYWORDS.contains(&normalize_column_name(column_name).as_str())
}

/// Finds the index of the column of test names: `test` or a synonym, else `name`, else `id`.
pub fn find_test_column<'a>(column_names: impl Iterator<Item = &'a str>) -> Option<usize> {
    let get_rank = |key: String| TEST_KEYWORDS.iter().chain(&["id"]).position(|&word| word == key);
    column_names
        .enumerate()
        .filter_map(|(column, column_name)| Some((get_rank(normalize_column_name(column_name))?, column)))
        .min()
        .map(|(_, column)| column)
}

/// Whether `column_name` denotes a column of build names.
pub fn is_build_column(column_name: &str) -> bool {
    BUILD_KEYWORDS.contains(&normalize_column_name(column_name).as_str())
}

/// Whether `column_name` denotes a column with one requirement or fault per row.
pub fn is_singular_entity_column(column_name: &str) -> bool {
    ENTITY_KEYWORDS.contains(&normalize_column_name(column_name).as_str())
}

/// Whether `column_name` denotes a column with several requirements or faults per row.
pub fn is_plural_entity_column(column_name: &str) -> bool {
    let key = normalize_column_name(column_name);
    let is_plural = ["s", "es"]
        .iter()
        .filter_map(|suffix| key.strip_suffix(suffix))
        .any(|word| ENTITY_KEYWORDS.contains(&word));
    is_plural || ["coverage", "covers", "detects", "kills"].contains(&key.as_str())
}

/// Whether `column_name` denotes a column of requirements or faults.
pub fn is_entity_column(column_name: &str) -> bool {
    is_singular_entity_column(column_name) || is_plural_entity_column(column_name)
}

/// Whether `cell` contains a digit or punctuation that is typical of identifiers, but not of column names or prose.
pub fn is_identifier(cell: &str) -> bool {
    cell.trim_end_matches('.')
        .contains(|character: char| character.is_ascii_digit() || ".:/#".contains(character))
}

/// Whether `column_name` denotes code units, which can be either tests or requirements.
pub fn is_code_unit_column(column_name: &str) -> bool {
    ["function", "method", "class", "file"]
        .iter()
        .any(|word| normalize_column_name(column_name).starts_with(word))
}

/// Whether `column_name` denotes a column of free-text comments.
pub fn is_comment_column(column_name: &str) -> bool {
    let key = normalize_column_name(column_name);
    ["remark", "comment", "note", "description"].contains(&key.strip_suffix('s').unwrap_or(&key))
}

/// Whether `column_name` denotes the 0/1 value of a (test, entity) pair.
pub fn is_value_column(column_name: &str) -> bool {
    VALUE_KEYWORDS.contains(&normalize_column_name(column_name).as_str())
}

/// Whether `label` denotes a spreadsheet's row or column of sums.
pub fn is_total(label: &str) -> bool {
    ["total", "totals", "grandtotal", "subtotal", "sum"].contains(&normalize_column_name(label).as_str())
}

/// Whether `label` denotes a spreadsheet's row of means.
pub fn is_mean(label: &str) -> bool {
    ["average", "avg", "mean"].contains(&normalize_column_name(label).as_str())
}

/// Whether `cell` is a long integer that a spreadsheet has rounded, such as `2.02603E+11`.
pub fn is_rounded(cell: &str) -> bool {
    let parts = cell
        .split_once("E+")
        .and_then(|(digits, exponent)| Some((digits.len(), exponent.parse().ok()?)));
    parts.is_some_and(|(length, exponent)| length <= exponent && (exponent >= 11 || length >= 6))
}

/// Whether `cell` is a common placeholder for a missing value.
pub fn is_missing_value(cell: &str) -> bool {
    [
        "-", "--", "–", "—", "none", "(none)", "na", "n/a", "#n/a", "nan", "null", "\\N",
    ]
    .iter()
    .any(|placeholder| cell.eq_ignore_ascii_case(placeholder))
}

fn matches_any(cell: &str, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(cell))
}

#[inline]
pub fn parse_verdict(cell: &str) -> Option<Verdict> {
    const PASSED: &[&str] = &["pass", "passed", "ok", "success", "succeeded", "fixed"];
    const FAILED: &[&str] = &[
        "fail",
        "failed",
        "failure",
        "error",
        "errored",
        "broken",
        "regression",
        "timeout",
        "timedout",
    ];
    const SKIPPED: &[&str] = &["skip", "skipped", "ignored", "disabled", "notrun", "notexecuted"];

    if matches_any(cell, PASSED) {
        Some(Verdict::Passed)
    } else if matches_any(cell, FAILED) {
        Some(Verdict::Failed)
    } else if matches_any(cell, SKIPPED) {
        Some(Verdict::Skipped)
    } else if cell.eq_ignore_ascii_case("flaky") {
        Some(Verdict::Flaky)
    } else {
        None
    }
}

/// Parses a Boolean cell: `0` or `1`, or an equivalent such as `1.0`, `true` or `x`.
#[inline(always)]
pub fn parse_flag(cell: &str) -> Option<bool> {
    match cell.as_bytes() {
        &[digit @ (b'0' | b'1')] => Some(digit == b'1'),
        _ => parse_verbose_flag(cell),
    }
}

/// Counts the `cells` that are flags.
pub fn count_flags(cells: &[&str]) -> usize {
    cells.iter().filter(|cell| parse_flag(cell).is_some()).count()
}

fn parse_verbose_flag(cell: &str) -> Option<bool> {
    // NumPy writes flags like `1.000e+00`, and some spreadsheets like `1,0`.
    if matches!(cell.as_bytes(), [b'0' | b'1', b'.' | b',' | b'e' | b'E', ..]) {
        let value: f64 = cell.replace(',', ".").parse().ok()?;
        (value == 0.0 || value == 1.0).then_some(value == 1.0)
    } else if matches_any(cell, &["false", "no"]) {
        Some(false)
    } else if matches_any(cell, &["true", "yes", "x"]) {
        Some(true)
    } else {
        None
    }
}

/// Rewrites an integer that was exported as a float, such as `12.0` or `1.2E+01`, to `12`. Other cells are unchanged.
pub fn normalize_integer(cell: &str) -> Cow<'_, str> {
    // A commit hash can look like `12e4`, but has no decimal point or plus sign.
    if cell.contains(['.', '+'])
        && let Ok(number) = cell.parse::<f64>()
        && number.fract() == 0.0
    {
        number.to_string().into()
    } else {
        cell.into()
    }
}

/// Strips the whitespace and double quotes around `cell`.
#[inline]
pub fn trim_cell(cell: &str) -> &str {
    // Fast path: neither end is whitespace, a quote or a non-ASCII byte.
    let is_plain = |byte: Option<&u8>| byte.is_none_or(|&byte| byte > b'"' && byte.is_ascii());
    if is_plain(cell.as_bytes().first()) && is_plain(cell.as_bytes().last()) {
        return cell;
    }

    let cell = cell.trim();
    cell.strip_circumfix('"', '"').map_or(cell, str::trim)
}

/// Splits `line` at any of [`SEPARATORS`] into trimmed, non-empty tokens.
pub fn split_tokens(line: &str) -> impl Iterator<Item = &str> + Clone {
    line.split(SEPARATORS).map(trim_cell).filter(|token| !token.is_empty())
}
