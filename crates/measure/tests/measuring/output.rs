//! The output directory: existing subjects, repeated measurements, older formats and drafts.

use super::*;

const PROGRAM: &str = "main(argc, argv) char **argv; {\n    if (argv[1][1])\n        return 1;\n    return 0;\n}\n";

#[test]
fn existing_subject_gets_measured_directory_if_test_counts_match() {
    let project = Project::new(PROGRAM, "\u{feff}a\r\n\r\nab\r\n", "");
    project
        .write_file("own/faults.txt", "01\n10\n")
        .try_measure("own")
        .unwrap();
    let subject = project.load_subject("own");
    assert_eq!(format_rows(&subject.coverage["statement"]), ["1101", "1110"]);
    assert_eq!(format_rows(&subject.faults.unwrap()), ["01", "10"]);
    assert!(project.path("own/measured/times.txt").exists());

    let error = project
        .write_file("universe", "a\nb\nc\n")
        .try_measure("own/measured")
        .unwrap_err();
    assert!(error.to_string().contains("has 2 tests, but the list has 3"), "{error}");
}

#[test]
fn existing_subject_keeps_its_test_names() {
    let project = Project::new(PROGRAM, "a\nab\nc\n", "");
    project.write_file("own/faults.csv", "test,fault\n\"b, \"\"quoted\"\"\",f\n");
    project.write_file(
        "own/coverage-own.csv",
        "test,x,y\nz z,1,0\n\"b, \"\"quoted\"\"\",1,1\na,0,1\n",
    );
    for _ in 0..2 {
        project.try_measure("own").unwrap();
        let subject = project.load_subject("own");
        assert_eq!(subject.test_names.unwrap(), ["z z", "b, \"quoted\"", "a"]);
        assert_eq!(format_rows(&subject.coverage["statement"]), ["1101", "1110", "1101"]);
        assert_eq!(format_rows(&subject.faults.unwrap()), ["0", "1", "0"]);
    }
}

#[test]
fn second_measurement_replaces_only_generated_files() {
    let project = Project::new(PROGRAM, "a\n", "");
    project.measure();
    let (subject, _) = project
        .write_file("out/notes.md", "mine")
        .write_file("universe", "a\nb\n")
        .write_config("criteria = ['branch']")
        .measure();
    assert_eq!(subject.tests, 2);
    assert_eq!(Vec::from_iter(subject.coverage.keys()), ["branch"]);
    assert_eq!(project.read_file("out/notes.md"), "mine");

    let error = project
        .write_file("out/times.txt", "1\n2\n")
        .try_measure("out")
        .unwrap_err();
    assert!(
        error.to_string().contains("times.txt is not as priolab wrote it"),
        "{error}"
    );
    assert_eq!(project.read_file("out/times.txt"), "1\n2\n");
}

#[test]
fn output_of_version_0_1_is_loaded_and_replaced() {
    let project = Project::new(PROGRAM, "a\nb\n", "");
    let hashes = ["times.txt", "report.txt"].map(|name| {
        project.write_file(&format!("out/{name}"), "0.5\n");
        format!("{name:?}: \"{:016x}\"", xxhash_rust::xxh3::xxh3_64(b"0.5\n"))
    });
    project.write_file(
        "out/measurement.json",
        &format!("{{\"xxh3\": {{{}}}}}", hashes.join(",")),
    );
    assert_eq!(project.load_subject("out").times.unwrap(), [500_000_000]);

    let (subject, _) = project.measure();
    assert_eq!(subject.times.unwrap().len(), 2);
    assert!(!project.path("out/measured").exists());
    assert!(!project.path("out/measurement.json").exists());
}

#[test]
fn draft_of_package_is_valid_and_never_overwrites() {
    let project = Project::new(PROGRAM, "", "");
    project
        .write_file("source.alt/source.orig/p.c", PROGRAM)
        .write_file("source.alt/source.orig/tool.c", "int main() {}\n");
    project
        .write_file("testplans.alt/universe", "a < t\nab ../inputs/t\n")
        .write_file("inputs/t", "");
    project.write_fault("versions.alt/versions.orig/v1/p.c", "return 1", "return 2");
    let error = priolab_measure::write_draft(&project.path("")).unwrap_err();
    assert!(error.to_string().contains("exists already"), "{error}");

    fs::remove_file(project.path("subject.toml")).unwrap();
    let text = priolab_measure::write_draft(&project.path("")).unwrap().text;
    assert!(
        text.contains("defines another main: \"source.alt/source.orig/tool.c\""),
        "{text}"
    );
    let (subject, _) = project.measure();
    assert_eq!(format_rows(&subject.faults.unwrap()), ["0", "1"]);
}
