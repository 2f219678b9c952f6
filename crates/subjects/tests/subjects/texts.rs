//! Tests of the files that contain test texts.

use priolab_model::Subject;
use priolab_subjects::{Error, Files, LoadOptions, load_files};

use crate::support::TestDirectory;

const COVERAGE: (&str, &str) = ("coverage.csv", "test,a,b\nlogin,1,0\nlogout,0,1\n");

/// Loads the first of `files` as the texts, and the others by their names.
fn load_with_texts(files: &[(&str, &str)]) -> Result<Subject, Error> {
    let directory = TestDirectory::with_files(files);
    load_files(&Files {
        texts: Some(directory.path().join(files[0].0)),
        ..directory.to_files("")
    })
}

#[test]
fn each_line_is_one_text_under_any_line_terminator() {
    for content in ["test,text\n\n \"a\", b\n", "\u{feff}test,text\r\n\r\n \"a\", b"] {
        let subject = load_with_texts(&[("texts.txt", content)]).unwrap();
        assert_eq!(subject.texts.unwrap(), ["test,text", "", " \"a\", b"]);
    }
}

#[test]
fn table_is_joined_by_name_and_keeps_whitespace() {
    for file in [
        ("texts.csv", "test,text\nlogout,\" f(\"\"x\"\");\ng();\"\nlogin,a\n"),
        (
            "texts.csv",
            "\u{feff}Text;Test\r\n\" f(\"\"x\"\");\r\ng();\";logout\r\na;login\r\n;\r\n",
        ),
        ("texts.tsv", "test\ttext\nlogout\t\" f(\"\"x\"\");\ng();\"\nlogin\ta"),
    ] {
        let subject = load_with_texts(&[file, COVERAGE]).unwrap();
        assert_eq!(subject.texts.unwrap(), ["a", " f(\"x\");\ng();"], "{file:?}");
    }
}

#[test]
fn table_without_names_is_joined_by_position() {
    let subject = load_with_texts(&[("texts.csv", "text\n\"\"\n\"a\nb\"\n"), COVERAGE]).unwrap();
    assert_eq!(subject.test_names.unwrap(), ["login", "logout"]);
    assert_eq!(subject.texts.unwrap(), ["", "a\nb"]);
}

#[test]
fn new_test_of_a_test_list_has_empty_text_and_a_warning() {
    let files = [("texts.csv", "test,text\nlogin,a\n"), ("tests.txt", "login\nsearch\n")];
    let subject = load_with_texts(&files).unwrap();
    assert_eq!(subject.texts.unwrap(), ["a", ""]);
    assert!(
        subject.warnings[0].ends_with("counts as empty: 1"),
        "{:?}",
        subject.warnings
    );
}

#[test]
fn invalid_texts_are_rejected() {
    for (file, expected) in [
        (("texts.txt", ""), "contains no tests"),
        (("texts.txt", "a\nb\nc\n"), "has 3 tests"),
        (("texts.csv", "a\nb\n"), "the column `text`"),
        (("texts.csv", "test,text\nlogin,a\n"), "`logout` is missing"),
        (("texts.csv", "test,text\nlogin,f(a,b)\n"), "ragged row"),
        (("texts.csv", "test,text\nlogin,a\nlogin,b\n"), "duplicate `login`"),
        (("texts.csv", "test,text\nlogin,\"a\nlogout,b\n"), "quote is not closed"),
    ] {
        let message = load_with_texts(&[file, COVERAGE]).unwrap_err().to_string();
        assert!(message.contains(file.0) && message.contains(expected), "{message}");
    }
}

#[test]
fn subject_directory_has_texts_under_either_file_name() {
    for file_name in ["shop/texts.txt", "shop/shop-bbox.txt"] {
        let directory = TestDirectory::with_files(&[
            (file_name, "-a\n-b\n-c\n"),
            ("shop/fault_matrix.pickle", "(dp0\nI1\n(lp1\nI2\nas."),
        ]);
        let options = LoadOptions {
            texts: true,
            ..LoadOptions::default()
        };
        let subject = directory.load_subject("shop", &options).unwrap();
        assert_eq!(subject.texts.unwrap(), ["-a", "-b", "-c"]);
    }
}
