//! Test runners: parses their test listings, and converts the entries of their reports to runnable names.
//!
//! With a runner selected, a test's name is the selector that this runner accepts on its command line.

use std::path::Path;
use std::str::FromStr;

use foldhash::HashMap;
use priolab_model::{UnknownName, unknown_name_error};

use crate::assembly::names::NamedTests;
use crate::error::{Result, fail, format_excerpt};
use crate::io::text;
use crate::java_names;

/// A program that runs tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// pytest, which selects tests by node ID, such as `tests/test_cart.py::TestCart::test_adds[2]`.
    Pytest,
    /// cargo-nextest, which selects tests by filterset, such as `binary_id(=shop) & test(=cart::adds)`.
    Nextest,
    /// CMake's CTest, which selects tests by name.
    Ctest,
    /// Maven Surefire, which selects tests by method, such as `shop.CartTest#adds`.
    Maven,
}

impl FromStr for Runner {
    type Err = UnknownName;

    fn from_str(name: &str) -> std::result::Result<Self, UnknownName> {
        let runners = [
            ("pytest", Self::Pytest),
            ("nextest", Self::Nextest),
            ("ctest", Self::Ctest),
            ("maven", Self::Maven),
        ];
        let entry = runners
            .iter()
            .find(|(runner_name, _)| runner_name.eq_ignore_ascii_case(name));
        entry
            .map(|&(_, runner)| runner)
            .ok_or_else(|| unknown_name_error("runner", name, runners.map(|(runner_name, _)| runner_name)))
    }
}

impl Runner {
    /// Parses the output of the runner's list command, or a plain list of runnable names.
    pub(crate) fn parse_test_list(self, text: &str) -> Result<NamedTests> {
        // pytest's default listing resembles XML. That case is reported by the more specific error below.
        if self != Self::Pytest {
            text::reject_markup(text)?;
        }
        let text = &*strip_ansi_colors(text);
        if self == Self::Pytest {
            reject_collection_errors(text)?;
        }

        let is_ctest_listing = text
            .lines()
            .any(|line| line.starts_with("Total Tests:") || line.starts_with("Test project "));
        let mut tests = NamedTests::default();
        let mut nextest_binary = "";
        for (line_number, line) in (1..).zip(text.lines().map(str::trim_end)) {
            let name = match self {
                _ if line.is_empty() => None,
                // Warnings and errors follow the tests, below a line of `=`.
                Self::Pytest if line.starts_with("==") && !tests.line_numbers.is_empty() => break,
                Self::Pytest if line.contains("::") && !line.starts_with(' ') => Some(line.to_owned()),
                Self::Pytest => None,
                Self::Nextest => parse_nextest_line(line, &mut nextest_binary),
                Self::Ctest if is_ctest_listing => parse_ctest_line(line),
                Self::Ctest => Some(line.trim().to_owned()),
                Self::Maven if line.contains('#') => Some(line.trim().to_owned()),
                Self::Maven => {
                    fail!(at line_number, "expected a test method like `shop.CartTest#adds`, found `{}`", format_excerpt(line))
                }
            };
            if let Some(name) = name {
                tests.get_or_insert(&name, line_number)?;
            }
        }

        if tests.line_numbers.is_empty() {
            let expected = match self {
                Self::Pytest => "the output of `pytest --collect-only --verbosity=-1`",
                Self::Nextest => "the output of `cargo nextest list`",
                Self::Ctest => "the output of `ctest -N`",
                Self::Maven => "one `CLASS#METHOD` per line",
            };
            fail!("contains no tests; expected {expected}");
        }
        Ok(tests)
    }
}

/// Fails if a pytest listing reports collection errors. Otherwise the tests of a module that fails to import would be
/// missing from the order, and the build would pass.
fn reject_collection_errors(listing: &str) -> Result<()> {
    for (line_number, line) in (1..).zip(listing.lines()) {
        if line.starts_with('!') && line.contains("during collection") {
            let hint = "fix the errors above this line, and list the tests again";
            fail!(at line_number, "pytest could not collect every test; {hint}");
        }
    }
    Ok(())
}

/// Removes ANSI color sequences, which CI servers often enable.
fn strip_ansi_colors(text: &str) -> String {
    let mut segments = text.split("\u{1b}[");
    let mut plain_text = segments.next().unwrap_or("").to_owned();
    for segment in segments {
        plain_text.push_str(segment.split_once('m').map_or(segment, |(_, rest)| rest));
    }
    plain_text
}

/// Parses a line of `cargo nextest list` into a filterset.
///
/// A line is `BINARY TEST`, except on a terminal, where tests are indented below a line `BINARY:`, which is stored in
/// `binary`. Cargo's status lines are indented too, and are ignored.
fn parse_nextest_line<'a>(line: &'a str, binary: &mut &'a str) -> Option<String> {
    match (line.strip_prefix("    "), line.split_once(' ')) {
        _ if line.starts_with("binary_id(") => Some(line.to_owned()),
        (Some(test), _) if !binary.is_empty() && !test.ends_with("(skipped)") && test != "(no tests)" => {
            Some(format_filterset(binary, test))
        }
        (None, Some((binary, test))) if !binary.is_empty() && !binary.ends_with(':') => {
            Some(format_filterset(binary, test))
        }
        (None, None) => {
            *binary = line.strip_suffix(':').unwrap_or("");
            None
        }
        _ => None,
    }
}

/// Formats the nextest filterset that matches exactly one test.
fn format_filterset(binary: &str, test: &str) -> String {
    format!(
        "binary_id(={}) & test(={})",
        escape_filterset(binary),
        escape_filterset(test)
    )
}

fn escape_filterset(name: &str) -> String {
    name.replace('\\', "\\\\").replace(')', "\\)").replace(',', "\\,")
}

/// Extracts the name from `Test #12: NAME`. Returns `None` for other lines and for disabled tests.
fn parse_ctest_line(line: &str) -> Option<String> {
    let (number, name) = line
        .trim_start()
        .strip_prefix("Test")?
        .trim_start()
        .strip_prefix('#')?
        .split_once(": ")?;
    (text::parse_integer(number).is_some() && !name.ends_with(" (Disabled)")).then(|| name.to_owned())
}

/// Converts the entries of a runner's JUnit reports to the names that the runner accepts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct RunnableNames {
    pub runner: Runner,
    /// Maps the report name of each listed test to its runnable name, for runners where the conversion is ambiguous.
    runnable_by_report_name: HashMap<String, String>,
}

impl RunnableNames {
    pub fn new(runner: Runner, listed_tests: Option<&NamedTests>) -> Self {
        let names = listed_tests.into_iter().flat_map(|tests| tests.names.iter());
        let runnable_by_report_name = names
            .filter_map(|name| Some((to_report_name(runner, name)?, name.to_owned())))
            .collect();
        Self {
            runner,
            runnable_by_report_name,
        }
    }

    /// Returns the runnable name of the test case with these attributes. `file` and `class` can be empty.
    pub fn get_name(&self, file: &str, class: &str, name: &str) -> Result<String> {
        Ok(match self.runner {
            Runner::Pytest => [name, strip_xdist_group(name)]
                .iter()
                .find_map(|name| self.runnable_by_report_name.get(&format!("{class}.{name}")))
                .cloned()
                .unwrap_or_else(|| build_node_id(file, class, strip_xdist_group(name))),
            Runner::Nextest => format_filterset(class, name),
            Runner::Ctest => name.to_owned(),
            Runner::Maven => self.get_maven_selector(class, name)?,
        })
    }

    fn get_maven_selector(&self, class: &str, name: &str) -> Result<String> {
        let (method, rest) = java_names::split_method(name);
        let method = method.trim_end();
        // Kotlin allows spaces in methods and nested classes, but the selector syntax reserves these characters.
        let outer_class = class.split('$').next().unwrap_or(class);
        if !java_names::is_qualified_name(outer_class) || method.is_empty() || method.contains([',', '+', '#']) {
            let hint =
                "remove `usePhrasedTestCaseClassName` and `usePhrasedTestCaseMethodName` from Surefire's configuration";
            fail!(
                "`{}` in `{}` is a display name, which Maven cannot select; {hint}",
                format_excerpt(name),
                format_excerpt(class)
            );
        }

        let selector = format!("{class}#{method}");
        Ok(match self.runnable_by_report_name.get(&selector) {
            Some(listed_selector) => listed_selector.clone(),
            // `adds[0]` is either a JUnit 4 parameter set, selected by `adds[*]`, or a JUnit 5 repetition, selected by
            // `adds`. The selector includes both.
            None if rest.starts_with('[') => format!("{selector}+{method}[*]"),
            None => selector,
        })
    }
}

/// Returns the name of a test from a Java tool's report: a selector for Maven, and otherwise its name in JUnit reports.
///
/// `method` is empty for a whole class.
pub(crate) fn format_java_test(class: &str, method: &str, runner: Option<&RunnableNames>) -> Result<String> {
    match runner {
        _ if method.is_empty() => Ok(class.to_owned()),
        Some(names) if names.runner == Runner::Maven => names.get_maven_selector(class, method),
        _ => Ok(format!("{class}.{method}")),
    }
}

/// Removes the `@GROUP` that pytest-xdist up to 3.8 appends under `--dist loadgroup`. An `@` in a parameter is kept.
pub(crate) fn strip_xdist_group(name: &str) -> &str {
    match name.rsplit_once('@') {
        Some((test, group)) if !test.is_empty() && !group.contains(']') => test,
        _ => name,
    }
}

/// Returns the lookup key of a runnable `name`, or `None` if `runner` needs no lookup.
fn to_report_name(runner: Runner, name: &str) -> Option<String> {
    match runner {
        Runner::Pytest => {
            let (node_id, parameters) = name.split_at(name.find('[').unwrap_or(name.len()));
            let (file, function) = node_id.split_once("::")?;
            Some(format!(
                "{}.{}{parameters}",
                to_module_name(file),
                function.replace("::", ".")
            ))
        }
        Runner::Maven => name.split(['+', '[']).next().map(str::to_owned),
        Runner::Nextest | Runner::Ctest => None,
    }
}

/// Converts `tests/test_cart.py` to `tests.test_cart`.
fn to_module_name(file: &str) -> String {
    file.trim_suffix(".py").replace('/', ".")
}

/// Reconstructs a pytest node ID. In `class`, pytest joins directories, module and classes with dots, so the file is
/// taken from `file` if that is consistent, or else found on disk, or else guessed.
fn build_node_id(file: &str, class: &str, name: &str) -> String {
    let reported_file = file.replace('\\', "/");
    let file = if format!("{class}.").starts_with(&format!("{}.", to_module_name(&reported_file))) {
        reported_file
    } else {
        find_module_file("", class).unwrap_or_else(|| guess_module_file(class))
    };
    let classes = class
        .get(to_module_name(&file).len()..)
        .unwrap_or("")
        .replace('.', "::");
    format!("{file}{classes}::{name}")
}

/// Finds the file below `directory` whose module is a prefix of `dotted_name`. Every prefix is tried, since names of
/// files and directories can contain dots too.
fn find_module_file(directory: &str, dotted_name: &str) -> Option<String> {
    let prefix_ends = dotted_name
        .match_indices('.')
        .map(|(end, _)| end)
        .chain([dotted_name.len()]);
    for end in prefix_ends {
        let path = format!("{directory}{}", &dotted_name[..end]);
        if end > 0
            && let Some(rest) = dotted_name.get(end + 1..)
            && Path::new(&path).is_dir()
            && let Some(file) = find_module_file(&format!("{path}/"), rest)
        {
            return Some(file);
        }
        for file in [format!("{path}.py"), path] {
            if Path::new(&file).is_file() {
                return Some(file);
            }
        }
    }
    None
}

/// Guesses the file from naming conventions: the module is the last component of `class` that is named like a test
/// file, or else the last that is not capitalized.
fn guess_module_file(class: &str) -> String {
    let components: Vec<&str> = class.split('.').collect();
    let test_file_index = components
        .iter()
        .rposition(|component| component.starts_with("test_") || component.ends_with("_test"));
    let module_index = test_file_index
        .or_else(|| {
            components
                .iter()
                .rposition(|component| !component.starts_with(char::is_uppercase))
        })
        .unwrap_or(0);
    format!("{}.py", components[..=module_index].join("/"))
}
