//! PIT's `mutations.xml` with the full matrix, in which each mutant lists the tests that kill it and those that do not.

use foldhash::HashMap;
use quick_xml::events::Event;

use crate::assembly::matrix::NamedMatrix;
use crate::error::{Result, fail};
use crate::formats::reader::{FormatMatch, ReadRequest, Reader, Role};
use crate::formats::tools::report::SparseMatrixBuilder;
use crate::io::{encoding, text};
use crate::junit::report::create_xml_error;
use crate::runners::format_java_test;

pub const READER: Reader = Reader {
    name: "pit",
    summary: "PIT's `mutations.xml`, written with `fullMutationMatrix`",
    origin: Some("PIT"),
    detect_format: |sample| {
        FormatMatch::Signature
            .only_if(sample.bytes.trim_ascii_start().starts_with(b"<") && sample.contains("<mutations"))
    },
    get_roles: |file| {
        if file == "mutations.xml" {
            vec![Role::Faults, Role::Mutants]
        } else {
            Vec::new()
        }
    },
    read_faults: Some(|source, request| {
        source.parse_bytes(|bytes| read_kill_matrix(&encoding::decode_xml(bytes)?, request))
    }),
    ..Reader::DEFAULT
};

/// The hint for producing the full mutation matrix.
pub const HINT: &str = "run PIT with `-DfullMutationMatrix=true -DoutputFormats=XML`, and pass its `mutations.xml`";

fn read_kill_matrix(text: &str, request: &ReadRequest) -> Result<NamedMatrix> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;

    let mut builder = SparseMatrixBuilder::default();
    let mut test_by_pit_name = HashMap::<String, usize>::default();
    let mut mutant_count = 0;
    let mut is_root_closed = false;
    let mut line = 1;
    let mut previous_offset = 0;
    loop {
        // Lines are counted incrementally, which keeps the total cost linear.
        let offset = (reader.buffer_position() as usize).min(text.len());
        line += text::get_line_number(&text.as_bytes()[previous_offset..], offset - previous_offset) - 1;
        previous_offset = offset;

        match reader
            .read_event()
            .map_err(|error| create_xml_error(error).at_line(line))?
        {
            Event::Start(element) => match element.local_name().as_ref() {
                "mutations" => is_root_closed = false,
                "mutation" => mutant_count += 1,
                "killingTest" => fail!("names only the first test that kills each mutant; {HINT}"),
                tag @ ("killingTests" | "succeedingTests" | "coveringTests") if mutant_count > 0 => {
                    let span = reader
                        .read_to_end(element.name())
                        .map_err(|error| create_xml_error(error).at_line(line))?;
                    let escaped_text = text.get(span.start as usize..span.end as usize).unwrap_or_default();
                    let test_list = quick_xml::escape::unescape(escaped_text)
                        .map_err(|error| create_xml_error(error).at_line(line))?;
                    for name in split_test_list(&test_list) {
                        let test = match test_by_pit_name.get(name) {
                            Some(&test) => test,
                            None => {
                                let (class, method) = parse_test_name(name);
                                let test_name = format_java_test(&class, &method, request.runner)?;
                                let test = builder.intern_test(&test_name, line)?;
                                test_by_pit_name.insert(name.into(), test);
                                test
                            }
                        };
                        if tag == "killingTests" {
                            builder.set_cell(test, mutant_count - 1)?;
                        }
                    }
                }
                _ => {}
            },
            Event::End(element) => is_root_closed |= element.local_name().as_ref() == "mutations",
            Event::Eof => break,
            _ => {}
        }
    }

    if !is_root_closed {
        fail!(at line, "the report is truncated; let PIT run to completion");
    }
    if builder.test_count() == 0 {
        fail!("names no test; {HINT}");
    }
    Ok(builder.sort_tests_by_name()?.finish(mutant_count))
}

/// Splits a `|`-separated list of tests. PIT does not escape a `|` inside a test's `[parameters]`.
fn split_test_list(list: &str) -> impl Iterator<Item = &str> {
    let mut name_start = 0;
    let mut scanned_end = 0;
    let mut has_bracket = false;
    let candidate_ends = memchr::memchr_iter(b'|', list.as_bytes()).chain([list.len()]);
    candidate_ends.filter_map(move |end| {
        has_bracket |= list[scanned_end..end].contains('[');
        scanned_end = end;
        let name = list[name_start..end].trim();
        let is_complete = !has_bracket || name.ends_with([')', ']']) || end == list.len();
        if !is_complete {
            return None;
        }
        name_start = end + 1;
        has_bracket = false;
        (!name.is_empty()).then_some(name)
    })
}

/// Splits a test name into the class and method of Surefire's reports. PIT writes `Class.method(Class)` for JUnit 4, and
/// a unique ID for JUnit 5. The method is empty for a whole class, and for a name in any other form.
fn parse_test_name(name: &str) -> (String, String) {
    if let Some((_, id)) = name.split_once("[engine:") {
        return parse_unique_id(id).unwrap_or_else(|| (name.to_owned(), String::new()));
    }
    if let Some((qualified_method, class)) = name.strip_suffix(')').and_then(|name| name.rsplit_once('('))
        && let Some(method) = qualified_method
            .strip_prefix(class)
            .and_then(|rest| rest.strip_prefix('.'))
    {
        return (class.to_owned(), method.to_owned());
    }
    // A class that ran as one unit is written `Class.Class`.
    match name.split_at_checked(name.len() / 2) {
        Some((class, rest)) if rest.strip_prefix('.') == Some(class) => (class.to_owned(), String::new()),
        _ => (name.to_owned(), String::new()),
    }
}

/// Extracts the class and method from segments such as `[class:a.B]/[test-template:m(int)]/[test-template-invocation:#1]`.
/// Returns `None` for the segments of other test engines.
fn parse_unique_id(id: &str) -> Option<(String, String)> {
    let mut class = String::new();
    let mut method = String::new();
    // The indices of a parameterized class come first, as in `[2][1]`.
    let mut invocations = String::new();
    for segment in id.strip_suffix(']')?.split("]/[").skip(1) {
        let (kind, value) = segment.split_once(':')?;
        let value = decode_segment(value);
        match kind {
            "engine" | "suite" => {}
            "class" | "class-template" | "runner" => class = value,
            "nested-class" | "nested-class-template" => class.extend(["$", &value]),
            "test" => method = value.rsplit_once('(').map_or(&*value, |(name, _)| name).to_owned(),
            "method" | "test-template" | "test-factory" => {
                let (name, types) = value.strip_suffix(')')?.split_once('(')?;
                let types: Vec<String> = types.split(',').map(|name| to_simple_type_name(name.trim())).collect();
                method = if kind == "method" && types == [""] && invocations.is_empty() {
                    name.into()
                } else {
                    format!("{name}({})", types.join(", "))
                };
            }
            "class-template-invocation" | "test-template-invocation" | "dynamic-test" | "dynamic-container" => {
                invocations.extend(["[", value.strip_prefix('#')?, "]"])
            }
            _ => return None,
        }
    }

    if !method.is_empty() {
        method += &invocations;
    }
    (!class.is_empty()).then_some((class, method))
}

/// Converts a JVM class name to its simple Java form, such as `[Ljava.lang.String;` to `String[]`.
fn to_simple_type_name(name: &str) -> String {
    const PRIMITIVES: [(&str, &str); 8] = [
        ("Z", "boolean"),
        ("B", "byte"),
        ("C", "char"),
        ("S", "short"),
        ("I", "int"),
        ("J", "long"),
        ("F", "float"),
        ("D", "double"),
    ];
    let element = name.trim_start_matches('[');
    let dimension_count = name.len() - element.len();
    let simple_name = match PRIMITIVES
        .iter()
        .find(|(code, _)| dimension_count > 0 && *code == element)
    {
        Some((_, primitive)) => primitive,
        None => {
            let class = element.strip_circumfix('L', ';').unwrap_or(element);
            class.rsplit(['.', '$']).next().unwrap_or(class)
        }
    };
    format!("{simple_name}{}", "[]".repeat(dimension_count))
}

/// Decodes the percent-encoding of a unique ID segment. `%25` is last, so that its result is not decoded again.
fn decode_segment(segment: &str) -> String {
    const ESCAPES: [(&str, &str); 6] = [
        ("%5B", "["),
        ("%5D", "]"),
        ("%3A", ":"),
        ("%2F", "/"),
        ("%2B", "+"),
        ("%25", "%"),
    ];
    let mut decoded = segment.to_owned();
    for (escape, character) in ESCAPES {
        decoded = decoded.replace(escape, character);
    }
    decoded
}
