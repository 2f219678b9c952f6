//! Streaming parser for one JUnit XML report. It normalizes the conventions of different test runners for skips,
//! retries and fixture failures.

use std::borrow::Cow;

use foldhash::HashMap;
use priolab_model::{Nanos, Verdict};
use quick_xml::events::{BytesStart, Event};

use crate::error::{Error, Result, format_excerpt};
use crate::history::dates;
use crate::io::{encoding, text};
use crate::limits;
use crate::table::keywords;
use crate::table::numbers::{NumberParser, TimeUnit, strip_thousands_separators};

/// The test case names under which Gradle, JUnit 4, Python's unittest and go-junit-report list a failed fixture or
/// compilation.
const FIXTURE_NAMES: [&str; 10] = [
    "classMethod",
    "initializationError",
    "executionError",
    "setUpClass",
    "tearDownClass",
    "setUpModule",
    "tearDownModule",
    "[build failed]",
    "[setup failed]",
    "TestMain",
];

/// The values of the `status` attribute in CTest's reports.
const CTEST_STATUSES: [&str; 4] = ["run", "fail", "notrun", "disabled"];

/// Messages that CTest writes in a `<skipped>` element, although it counts the test as failed.
const CTEST_LAUNCH_FAILURES: [&str; 2] = ["Unable to find executable", "Required Files Missing"];

/// pytest marks a whole test as skipped if one subtest is skipped. A skipped test with at least this duration (100 ms)
/// is assumed to have run.
const MAX_SKIP_TIME: Nanos = 100_000_000;

#[derive(Debug, Default)]
pub struct Report {
    /// The earliest start time of any suite, in Unix milliseconds.
    pub started: Option<i64>,
    pub cases: Vec<TestCase>,
    /// The names of entries that are not tests, such as failed fixtures.
    pub non_test_entries: Vec<String>,
    /// The number of tests that ran and have no time.
    pub untimed_count: usize,
}

#[derive(Debug)]
pub struct TestCase {
    /// The suite, file, class and name, each followed by a newline. [`KeyFields::parse`] splits it.
    pub key: String,
    /// The index of the enclosing suite within the report.
    pub suite_index: usize,
    pub verdict: Verdict,
    pub time: Option<Nanos>,
}

/// The fields of a [`TestCase::key`]. For a test, all except `name` can be empty.
pub struct KeyFields<'a> {
    pub suite: &'a str,
    pub file: &'a str,
    pub class: &'a str,
    pub name: &'a str,
}

impl<'a> KeyFields<'a> {
    pub fn parse(key: &'a str) -> Self {
        let mut fields = key.split('\n');
        let [suite, file, class, name] = std::array::from_fn(|_| fields.next().unwrap_or(""));
        Self {
            suite,
            file,
            class,
            name,
        }
    }
}

/// Parses a report. Returns `None` for an empty file or an XML document of another kind.
pub fn parse_report(bytes: &[u8]) -> Result<Option<Report>> {
    // The second signature is UTF-16 in either byte order.
    const SIGNATURES: [&[u8]; 2] = [b"testsuite", b"t\0e\0s\0t\0s\0u\0"];
    if !SIGNATURES
        .iter()
        .any(|signature| memchr::memmem::find(bytes, signature).is_some())
    {
        return Ok(None);
    }

    let text = encoding::decode_xml(bytes)?;
    let mut reader = quick_xml::Reader::from_str(&text);
    reader.config_mut().expand_empty_elements = true;
    let mut parser = Parser::default();
    loop {
        let offset = reader.buffer_position() as usize;
        let add_line = |error: Error| error.at_line(text::get_line_number(text.as_bytes(), offset));
        match reader.read_event().map_err(create_xml_error).map_err(add_line)? {
            Event::Start(root) if parser.suite_stack.is_empty() && !is_suite(&root) => return Ok(None),
            Event::Start(element) => parser.start_element(&element, offset).map_err(add_line)?,
            Event::End(_) => parser.end_element().map_err(add_line)?,
            Event::Eof if parser.suite_stack.is_empty() => break,
            Event::Eof => {
                return Err(add_line(Error::new(
                    "the report is truncated; restore it, or remove it",
                )));
            }
            _ => {}
        }
    }

    // The number parser received byte offsets as line numbers, since counting lines is expensive.
    parser.number_parser.check_unambiguous().map_err(|error| Error {
        line: error.line.map(|offset| text::get_line_number(text.as_bytes(), offset)),
        ..error
    })?;
    Ok(Some(parser.finish()))
}

fn is_suite(element: &BytesStart) -> bool {
    matches!(element.local_name().as_ref(), "testsuite" | "testsuites")
}

#[derive(Default)]
struct Parser {
    report: Report,
    number_parser: NumberParser,
    /// The `tests` attribute of a pytest suite, or 0. Includes subtests, which have no `<testcase>`, and excludes
    /// reruns, which have one.
    pytest_test_count: usize,
    /// For each open element, the index in `suites` of the innermost enclosing suite.
    suite_stack: Vec<usize>,
    suites: Vec<Suite>,
    open_case: Option<OpenCase>,
}

struct Suite {
    name: String,
    file: String,
}

/// A `<testcase>` element whose end tag has not been read yet.
struct OpenCase {
    case: TestCase,
    /// The nesting depth of the element.
    depth: usize,
    /// False for CTest, whose tests can have any name.
    may_be_fixture: bool,
    /// Whether a child element reported a collection error or a similar problem outside any test.
    is_non_test: bool,
}

impl OpenCase {
    /// Applies a `<failure>`, `<error>` or `<skipped>` child element.
    fn apply_outcome(&mut self, tag: &str, element: &BytesStart) {
        let [message, outcome_type] = get_attributes(element, ["message", "type"]).unwrap_or_default();
        self.is_non_test |= ["collection failure", "collection skipped", "internal error"].contains(&&*message);

        // An expected failure ran, and counts as a pass.
        let is_expected_failure = outcome_type == "pytest.xfail";
        if tag != "skipped" || CTEST_LAUNCH_FAILURES.contains(&&*message) {
            self.case.verdict = Verdict::Failed;
        } else if self.case.verdict == Verdict::Passed && !is_expected_failure {
            self.case.verdict = Verdict::Skipped;
        }
    }
}

impl Parser {
    fn start_element(&mut self, element: &BytesStart, offset: usize) -> Result<()> {
        limits::check_count(
            self.suite_stack.len() + 1,
            limits::MAX_NESTING_DEPTH,
            "levels of nesting",
        )?;
        let mut suite_index = self.suite_stack.last().copied().unwrap_or(0);
        match (element.local_name().as_ref(), &mut self.open_case) {
            ("testsuite" | "testsuites", _) => suite_index = self.add_suite(element, suite_index)?,
            ("testcase", None) => {
                let case = self.parse_case(element, suite_index, offset)?;
                let [status] = get_attributes(element, ["status"])?;
                self.open_case = Some(OpenCase {
                    case,
                    may_be_fixture: !CTEST_STATUSES.contains(&&*status),
                    depth: self.suite_stack.len(),
                    is_non_test: false,
                });
            }
            ("flakyFailure" | "flakyError", Some(OpenCase { case, .. })) => {
                case.verdict = case.verdict.max(Verdict::Flaky);
            }
            (tag @ ("failure" | "error" | "skipped"), Some(open_case)) => open_case.apply_outcome(tag, element),
            _ => {}
        }
        self.suite_stack.push(suite_index);
        Ok(())
    }

    /// Adds a suite and returns its index. An unnamed suite inherits the name of the suite at `parent_index`.
    fn add_suite(&mut self, element: &BytesStart, parent_index: usize) -> Result<usize> {
        const MILLIS_PER_YEAR: i64 = 365 * 86_400_000;
        let [name, file, timestamp, test_count] = get_attributes(element, ["name", "file", "timestamp", "tests"])?;
        self.pytest_test_count = if name == "pytest" {
            text::parse_integer(&*test_count).unwrap_or(0)
        } else {
            0
        };

        // Some tools write the Unix epoch as the timestamp of a suite that never ran.
        let started = dates::parse_timestamp(&timestamp).filter(|&millis| millis > MILLIS_PER_YEAR);
        self.report.started = self.report.started.into_iter().chain(started).min();

        let name = match self.suites.get(parent_index) {
            Some(parent) if name.is_empty() => parent.name.clone(),
            _ => name.into_owned(),
        };
        self.suites.push(Suite {
            name,
            file: file.into_owned(),
        });
        Ok(self.suites.len() - 1)
    }

    fn parse_case(&mut self, element: &BytesStart, suite_index: usize, offset: usize) -> Result<TestCase> {
        let [name, class, file, time, status, result] =
            get_attributes(element, ["name", "classname", "file", "time", "status", "result"])?;
        let suite = &self.suites[suite_index];
        let fields: [&str; 4] = [
            &suite.name,
            if file.is_empty() { &suite.file } else { &*file },
            &class,
            &name,
        ];
        let key = fields.iter().flat_map(|field| [*field, "\n"]).collect();

        let verdict = match (&*status.to_ascii_lowercase(), &*result) {
            ("pending" | "todo" | "untested", _) | (_, "skipped" | "suppressed") => Verdict::Skipped,
            (status, _) => keywords::parse_verdict(status).unwrap_or(Verdict::Passed),
        };

        // Some tools format times for their locale, as in 1,234.5 or 1.234,5.
        let time = self
            .number_parser
            .parse_optional_time(&strip_thousands_separators(&time), offset, TimeUnit::SECOND)
            .ok()
            .flatten();
        Ok(TestCase {
            key,
            suite_index,
            verdict,
            time,
        })
    }

    fn end_element(&mut self) -> Result<()> {
        self.suite_stack.pop();
        let depth = self.suite_stack.len();
        let Some(OpenCase {
            case,
            is_non_test,
            may_be_fixture,
            ..
        }) = self.open_case.take_if(|open_case| open_case.depth == depth)
        else {
            return Ok(());
        };

        if is_non_test || is_non_test_entry(&case, may_be_fixture) {
            let KeyFields { class, name, .. } = KeyFields::parse(&case.key);
            self.report
                .non_test_entries
                .push(format!("{class} {name}").trim().to_owned());
        } else {
            self.report.untimed_count += usize::from(case.time.is_none() && case.verdict != Verdict::Skipped);
            self.report.cases.push(case);
        }
        limits::check_count(self.entry_count(), limits::MAX_ENTRIES, "test cases")
    }

    fn entry_count(&self) -> usize {
        self.report.cases.len() + self.report.non_test_entries.len()
    }

    /// Corrects the verdicts for pytest's subtests and for retries.
    fn finish(mut self) -> Report {
        let entry_count = self.entry_count();
        let has_subtests = self.pytest_test_count > entry_count;
        if has_subtests {
            for case in &mut self.report.cases {
                if case.time >= Some(MAX_SKIP_TIME) {
                    case.verdict = case.verdict.max(Verdict::Passed);
                }
            }
        }

        let has_pytest_reruns = (1..entry_count).contains(&self.pytest_test_count);
        for suite in self
            .report
            .cases
            .chunk_by_mut(|left, right| left.suite_index == right.suite_index)
        {
            mark_retries(suite, has_pytest_reruns);
        }
        self.report
    }
}

/// Whether `case` represents a fixture, a setup script or a whole file, none of which a runner can select.
fn is_non_test_entry(case: &TestCase, may_be_fixture: bool) -> bool {
    let fields = KeyFields::parse(&case.key);
    fields.name.is_empty()
        || fields.class.starts_with("@setup-script:")
        || fields.class == "Test suite failed to run"
        || (may_be_fixture && case.verdict != Verdict::Passed && is_fixture(&fields))
}

/// Surefire reports a class-level failure under the class name, and Mocha a hook's failure under the hook's name.
fn is_fixture(&KeyFields { suite, class, name, .. }: &KeyFields) -> bool {
    (name == class && class == suite)
        || FIXTURE_NAMES.contains(&name)
        || name.contains("all\" hook")
        || name.contains("each\" hook")
}

/// Marks a test as flaky if `suite` lists several attempts, of which the last passed and all earlier ones failed.
///
/// With `hides_failures`, as in reports of pytest-rerunfailures, failed attempts are listed as passes.
fn mark_retries(suite: &mut [TestCase], hides_failures: bool) {
    if !hides_failures && suite.iter().all(|case| case.verdict != Verdict::Failed) {
        return;
    }

    let mut attempts_by_key: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, case) in suite.iter().enumerate() {
        attempts_by_key.entry(&case.key).or_default().push(index);
    }

    let mut flaky_indices = Vec::new();
    for attempts in attempts_by_key.into_values() {
        if let [earlier_attempts @ .., last_attempt] = &attempts[..]
            && !earlier_attempts.is_empty()
            && suite[*last_attempt].verdict == Verdict::Passed
            && (hides_failures
                || earlier_attempts
                    .iter()
                    .all(|&index| suite[index].verdict == Verdict::Failed))
        {
            flaky_indices.extend(attempts);
        }
    }
    for index in flaky_indices {
        suite[index].verdict = Verdict::Flaky;
    }
}

/// Returns the trimmed values of the attributes `names`, with newlines replaced by spaces. A missing attribute is
/// empty.
fn get_attributes<'a, const N: usize>(element: &'a BytesStart, names: [&str; N]) -> Result<[Cow<'a, str>; N]> {
    let mut values = std::array::from_fn(|_| Cow::Borrowed(""));
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(create_xml_error)?;
        if let Some(index) = names.iter().position(|&name| attribute.key.as_ref() == name) {
            values[index] = match attribute
                .normalized_value(quick_xml::XmlVersion::Implicit1_0)
                .map_err(create_xml_error)?
            {
                Cow::Borrowed(value) => value.trim().into(),
                Cow::Owned(value) => value.trim().replace(['\n', '\r'], " ").into(),
            };
        }
    }
    Ok(values)
}

/// Converts an error of the XML parser.
pub fn create_xml_error(error: impl std::fmt::Display) -> Error {
    Error::new(format!("the XML is malformed: {}", format_excerpt(error.to_string())))
}
