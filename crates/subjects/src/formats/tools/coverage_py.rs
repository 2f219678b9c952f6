//! The JSON report of coverage.py, in which each line lists the contexts that executed it. Each context is a test.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use crate::assembly::matrix::NamedMatrix;
use crate::error::{Result, fail};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader, Role};
use crate::formats::tools::report::{SparseMatrixBuilder, has_json_key, parse_json};
use crate::io::source::Source;
use crate::runners::{Runner, strip_xdist_group};

pub const READER: Reader = Reader {
    name: "coverage-py",
    summary: "the JSON report of coverage.py, with a context for each test",
    origin: Some("coverage.py"),
    detect_format: |sample| FormatMatch::Signature.only_if(has_json_key(sample, &["show_contexts", "executed_lines"])),
    get_roles: |file| Vec::from_iter((file == "coverage.json").then(|| Role::from_criterion("line"))),
    read_coverage: Some(|source, request| source.parse_text(|text| read_coverage(text, source, request))),
    ..Reader::DEFAULT
};

/// The hint for producing a report with contexts.
pub const HINT: &str =
    "run `COVERAGE_CORE=ctrace pytest --cov --cov-context=test`, then `coverage json --show-contexts`";

#[derive(Deserialize)]
struct JsonReport<'a> {
    #[serde(borrow)]
    files: BTreeMap<String, SourceFile<'a>>,
}

#[derive(Deserialize)]
struct SourceFile<'a> {
    /// The contexts that executed each line, by line number.
    #[serde(default, borrow)]
    contexts: BTreeMap<u32, Vec<ContextName<'a>>>,
}

#[derive(Deserialize)]
struct ContextName<'a>(#[serde(borrow)] Cow<'a, str>);

fn read_coverage(text: &str, source: &Source, request: &ReadRequest) -> Result<NamedMatrix> {
    let report: JsonReport = parse_json(text, "coverage.py")?;
    let contexts_by_line = report.files.values().flat_map(|file| file.contexts.values());
    let has_node_ids = contexts_by_line
        .clone()
        .flatten()
        .any(|ContextName(context)| context.contains("::"));
    if request.runner.is_some_and(|names| names.runner == Runner::Pytest) && !has_node_ids {
        fail!("its contexts are not pytest node IDs; {HINT}");
    }

    let mut builder = SparseMatrixBuilder::default();
    let mut test_by_context = HashMap::<&str, usize>::default();
    let mut column_count = 0;
    let mut has_shared_line = false;
    for contexts in contexts_by_line {
        let mut first_test = None;
        for ContextName(context) in contexts {
            let test = match test_by_context.get(&**context) {
                Some(&test) => test,
                // In a report with node IDs, any other context labels code that ran outside the tests.
                None if context.is_empty() || (has_node_ids && !context.contains("::")) => continue,
                None => {
                    let test = builder.intern_test(&get_test_name(context, request.runner.is_some()), 1)?;
                    test_by_context.insert(context, test);
                    test
                }
            };
            builder.set_cell(test, column_count)?;
            has_shared_line |= *first_test.get_or_insert(test) != test;
        }
        // Only lines that a test covers become columns.
        column_count += usize::from(first_test.is_some());
    }

    if builder.test_count() == 0 {
        fail!("has no per-test contexts; {HINT}");
    }
    if !has_shared_line && !request.is_format_forced {
        report_sysmon_core(builder.test_count(), source)?;
    }
    Ok(builder.sort_tests_by_name()?.finish(column_count))
}

/// Reports that no two of `test_count` tests share a line. The report does not name its core, but this is typical of
/// `sysmon`, the default from Python 3.14, which records each line only for the first test that executes it.
fn report_sysmon_core(test_count: usize, source: &Source) -> Result<()> {
    /// Below this test count, disjoint coverage is plausible and produces only a warning.
    const MIN_REJECTED_TEST_COUNT: usize = 3;

    let message = format!(
        "no two tests share a line, as when coverage.py's `sysmon` core records only the first test of each; {HINT}"
    );
    if test_count >= MIN_REJECTED_TEST_COUNT {
        fail!("{message}; if the report is right, add `--format coverage=coverage-py`");
    }
    source.warn(message);
    Ok(())
}

/// Converts a pytest-cov context, `LABEL|NODE ID|PHASE` with an optional label, to a test name.
///
/// The name is the node ID if `keeps_node_id` is set, and the dotted name of pytest's JUnit reports otherwise.
fn get_test_name(context: &str, keeps_node_id: bool) -> String {
    let Some((labeled_file, rest)) = context.split_once("::") else {
        return context.to_owned();
    };
    let file = labeled_file.rsplit('|').next().unwrap_or(labeled_file);
    let test = ["|setup", "|run", "|teardown"]
        .iter()
        .find_map(|phase| rest.strip_suffix(phase))
        .unwrap_or(rest);
    let test = strip_xdist_group(test);
    if keeps_node_id {
        return format!("{file}::{test}");
    }

    let (function, parameters) = test.split_at(test.find('[').unwrap_or(test.len()));
    let module = file.trim_suffix(".py").replace('/', ".");
    format!("{module}.{}{parameters}", function.replace("::", "."))
}
