//! The JSON report of Stryker and other tools that follow the `mutation-testing-report-schema`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::assembly::matrix::NamedMatrix;
use crate::error::{Result, fail};
use crate::formats::reader::{FormatMatch, Reader, Role};
use crate::formats::tools::report::{SparseMatrixBuilder, has_json_key, parse_json};
use crate::io::source::Source;
use crate::io::text;

pub const READER: Reader = Reader {
    name: "stryker",
    summary: "Stryker's JSON report, written with `--disableBail`",
    origin: Some("Stryker"),
    detect_format: |sample| {
        FormatMatch::Signature.only_if(has_json_key(sample, &["mutants", "testFiles", "thresholds"]))
    },
    get_roles: |file| match file {
        "mutation.json" | "mutation-report.json" => vec![Role::Faults, Role::Mutants],
        _ => Vec::new(),
    },
    read_faults: Some(|source, _| source.parse_text(|text| read_kill_matrix(text, source))),
    ..Reader::DEFAULT
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonReport<'a> {
    #[serde(borrow)]
    files: BTreeMap<String, SourceFile<'a>>,
    #[serde(default)]
    test_files: BTreeMap<String, TestFile>,
    config: Option<StrykerOptions>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StrykerOptions {
    disable_bail: Option<bool>,
    test_runner: Option<String>,
}

#[derive(Deserialize)]
struct SourceFile<'a> {
    #[serde(borrow)]
    mutants: Vec<Mutant<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mutant<'a> {
    id: String,
    #[serde(borrow)]
    killed_by: Option<Vec<TestId<'a>>>,
    covered_by: Option<Vec<IgnoredAny>>,
    tests_completed: Option<usize>,
}

#[derive(Deserialize)]
struct TestId<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct TestFile {
    tests: Vec<TestDefinition>,
}

#[derive(Deserialize)]
struct TestDefinition {
    id: String,
    name: String,
}

fn read_kill_matrix(text: &str, source: &Source) -> Result<NamedMatrix> {
    let report: JsonReport = parse_json(text, "Stryker")?;
    let mut mutants: Vec<&Mutant> = report.files.values().flat_map(|file| &file.mutants).collect();
    mutants.sort_by_cached_key(|mutant| text::get_natural_sort_key(&mutant.id));
    let options = report.config.unwrap_or_default();
    if report.test_files.is_empty() || options.test_runner.as_deref() == Some("command") {
        fail!("has no per-test results; run Stryker with the plugin of your test runner, as in `--testRunner jest`");
    }
    if !options.disable_bail.unwrap_or_else(|| is_bail_disabled(&mutants)) {
        let hint = "run `stryker run --disableBail --reporters json` (for .NET, `--disable-bail`)";
        fail!("Stryker stopped at the first test that killed each mutant; {hint}");
    }

    let mut builder = SparseMatrixBuilder::default();
    let row_by_test_id = add_tests(&report.test_files, &mut builder)?;
    // The schema allows IDs that `testFiles` does not list.
    let mut unlisted_ids = Vec::new();
    for (column, mutant) in mutants.iter().enumerate() {
        for TestId(id) in mutant.killed_by.iter().flatten() {
            match row_by_test_id.get(&**id) {
                Some(&test) => builder.set_cell(test, column)?,
                None => unlisted_ids.push(id),
            }
        }
    }
    source.warn_with_names("skipped kills by tests that `testFiles` does not list", unlisted_ids);
    Ok(builder.finish(mutants.len()))
}

/// Adds the tests to `builder`, and returns the row index of each test ID.
///
/// A name that occurs in several files is prefixed with its path, since those are different tests.
fn add_tests<'a>(
    test_files: &'a BTreeMap<String, TestFile>,
    builder: &mut SparseMatrixBuilder,
) -> Result<HashMap<&'a str, usize>> {
    let tests = test_files
        .iter()
        .flat_map(|(path, file)| file.tests.iter().map(move |test| (path, test)));

    // The value is `None` for a name that occurs in several files.
    let mut unique_path_by_name = HashMap::<&str, Option<&String>>::default();
    for (path, test) in tests.clone() {
        let unique_path = unique_path_by_name.entry(test.name.trim()).or_insert(Some(path));
        if *unique_path != Some(path) {
            *unique_path = None;
        }
    }

    let mut row_by_test_id = HashMap::default();
    for (path, test) in tests {
        let name = match unique_path_by_name[test.name.trim()] {
            Some(_) => test.name.clone(),
            None => format!("{path}: {}", test.name.trim()),
        };
        row_by_test_id.insert(&*test.id, builder.intern_test(&name, 1)?);
    }
    Ok(row_by_test_id)
}

/// Infers `disableBail` for a report without a configuration.
///
/// No killed mutant may have fewer completed than covering tests. In addition, some mutant must have several killing
/// tests, unless every killed mutant is covered by exactly one test.
fn is_bail_disabled(mutants: &[&Mutant]) -> bool {
    let mut has_multiple_kills = false;
    let mut are_all_covered_once = true;
    for mutant in mutants {
        let kill_count = mutant.killed_by.as_ref().map_or(0, Vec::len);
        if kill_count == 0 {
            continue;
        }

        let covering_count = mutant.covered_by.as_ref().map(Vec::len);
        if let (Some(covering_count), Some(completed_count)) = (covering_count, mutant.tests_completed)
            && completed_count < covering_count
        {
            return false;
        }
        has_multiple_kills |= kill_count > 1;
        are_all_covered_once &= covering_count == Some(1);
    }
    has_multiple_kills || are_all_covered_once
}
