//! Tests that every reader accepts gzip and byte order marks, and names the files that it cannot read.

use std::path::{Path, PathBuf};

use priolab_model::Subject;
use priolab_subjects::{LoadOptions, PredictionTable, load_files};

use crate::support::*;

/// The fixtures of the fuzz targets that are not data directories.
const NON_SUBJECT_FIXTURES: [&str; 5] = ["experiment", "measure", "options", "predictions", "runners"];

fn encode_utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

fn list_files(directory: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(list_files(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// Loads a copy of `fixture` in which `convert_file` has replaced the path and content of each file.
fn load_converted_fixture(fixture: &Path, convert_file: impl Fn(&str, Vec<u8>) -> (String, Vec<u8>)) -> Subject {
    let directory = TestDirectory::new();
    for path in list_files(fixture) {
        let relative_path = path.strip_prefix(fixture).unwrap().to_str().unwrap();
        let (relative_path, content) = convert_file(relative_path, std::fs::read(&path).unwrap());
        directory.write_file(&relative_path, content);
    }

    let library = directory
        .open_library()
        .unwrap_or_else(|error| panic!("{}: {error}", fixture.display()));
    let name = &library.names()[0];
    let contents = library.list_contents(name).unwrap();
    let options = LoadOptions {
        criteria: contents.criteria,
        plans: contents.stored_plans,
        times: true,
        ..LoadOptions::default()
    };
    let mut subject = library
        .load(name, &options)
        .unwrap_or_else(|error| panic!("{}: {error}", fixture.display()));
    // Inputs and warnings contain the paths and checksums of the files.
    subject.provenance.inputs.clear();
    for release in &mut subject.releases {
        release.provenance.inputs.clear();
    }
    for warning in &mut subject.warnings {
        warning.clear();
    }
    subject
}

/// Asserts that `convert_file` changes the subject of no fixture, except for those in `excluded_fixtures`.
fn assert_same_subjects(excluded_fixtures: &[&str], convert_file: impl Fn(&str, Vec<u8>) -> (String, Vec<u8>)) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/fixtures");
    let mut fixture_count = 0;
    for entry in root.read_dir().unwrap() {
        let fixture = entry.unwrap().path();
        if NON_SUBJECT_FIXTURES
            .iter()
            .chain(excluded_fixtures)
            .any(|name| fixture.ends_with(name))
        {
            continue;
        }
        let expected = load_converted_fixture(&fixture, |path, content| (path.to_owned(), content));
        let actual = load_converted_fixture(&fixture, &convert_file);
        assert_eq!(format!("{actual:?}"), format!("{expected:?}"), "{}", fixture.display());
        fixture_count += 1;
    }
    assert!(fixture_count >= 20);
}

#[test]
fn every_format_reads_gzip() {
    assert_same_subjects(&[], |path, content| (format!("{path}.gz"), compress_gzip(content)));
}

#[test]
fn every_text_format_reads_utf16_with_byte_order_mark() {
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        // SIR's files are byte strings, whose lines need not be text.
        assert_same_subjects(&["sir", "sir-releases"], |path, content| {
            match str::from_utf8(&content) {
                Ok(text) => (path.to_owned(), encode_utf16(text, to_bytes)),
                Err(_) => (path.to_owned(), content),
            }
        });
    }
}

#[test]
fn xml_is_decoded_in_declared_encoding() {
    let load_report = |encoding: &str, name: &[u8]| {
        let start = format!("<?xml version='1.0' encoding='{encoding}'?><testsuite><testcase name='");
        let directory = TestDirectory::new();
        directory.write_file("history.xml", [start.as_bytes(), name, b"'/></testsuite>"].concat());
        load_files(&directory.to_files("")).map(|subject| format_test_names(&subject))
    };
    assert_eq!(load_report("ISO-8859-1", b"caf\xe9").unwrap(), "café");
    assert_eq!(load_report("Shift_JIS", b"\x93\xfa").unwrap(), "日");
    assert_eq!(load_report("utf-16", "café".as_bytes()).unwrap(), "café");
    assert_fails(load_report("UTF-8", b"caf\xe9"), &["history.xml:1", "Windows-1252"]);
    assert_fails(load_report("EBCDIC-9", b"a"), &["unknown encoding `EBCDIC-9`"]);
}

#[test]
fn error_names_kind_of_unreadable_file() {
    let cases: [(&[u8], &str); 6] = [
        (b"PK\x03\x04\x14\0\x06\0[Content_Types].xml", "xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "Excel workbook"),
        (b"\xfd7zXZ\0\0\x04", "compressed with xz"),
        (b"\xff\xfe\0\0a\0\0\0", "UTF-32"),
        (b"1\0\n\0", "UTF-16 without a byte order mark"),
        (b"caf\xe9\n", "Windows-1252"),
    ];
    for (content, description) in cases {
        for name in ["coverage.csv", "coverage.ids", "times.csv", "tests.txt", "history.csv"] {
            let directory = TestDirectory::new();
            directory.write_file(name, content);
            assert_fails(load_files(&directory.to_files("")), &[name, description]);
        }
    }
}

#[test]
fn http_error_page_is_rejected() {
    for page in [
        "404: Not Found",
        "404 page not found\n",
        "429: Too Many Requests",
        "Not Found",
    ] {
        for name in ["coverage.csv", "faults.csv", "times.csv", "tests.txt", "history.csv"] {
            assert_fails(load_fixture(&[(name, page)]), &[name, "HTTP error"]);
        }
    }
    let subject = load_fixture(&[("coverage.txt", "404: parse store\n500: parse\n")]).unwrap();
    assert_eq!(format_test_names(&subject), "404 500");
}

#[test]
fn predictions_use_common_table_reader() {
    let directory = TestDirectory::new();
    let text = "Model 3\n\nBuild ID;Test Name;Score\n1; a ;-0,25\n1;b;\n2;a;1,5E-3\n";
    let path = directory.write_file("p.csv.gz", compress_gzip(encode_utf16(text, u16::to_le_bytes)));

    let table = PredictionTable::read(&path, "score").unwrap();
    assert_eq!(
        format!("{:?} {:?}", table.key_columns, table.predictions),
        r#"[("build", ["1", "1", "2"]), ("test", ["a", "b", "a"])] [-0.25, NaN, 0.0015]"#
    );
    assert_fails(
        PredictionTable::read(&path, "risk"),
        &["p.csv.gz:3", "no column `risk`"],
    );

    let path = directory.write_file("p.csv", "build,test,prediction\n1,a,high\n");
    assert_fails(PredictionTable::read(&path, "prediction"), &["p.csv:2", "`high`"]);
}
