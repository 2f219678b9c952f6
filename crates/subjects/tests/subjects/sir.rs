//! Tests of SIR's package layout and its pitfalls, on a synthetic subject with 12 tests and 11 faults.

use priolab_model::{Note, Subject};
use priolab_subjects::{FaultSet, Library, LoadOptions, get_default_criterion, get_missing_part_hint};

use crate::support::*;

/// Tests 1 and 4 are duplicates, 2 and 3 differ in inner spaces, 5 and 6 differ in a leading space, and 8 contains a
/// tab.
pub const UNIVERSE: &str = "a\ntwin\n'x y'\n'x  y'\ntwin\n lead\nlead\n 7 7\np\tq\n< universe/file\nk\nl\n";
pub const VERSIONS: &str = "Version=1 Faults=2:  1 0 0 0 0 0 0 0 0 1\r\nVersion=2 Faults=1:  0 1 0 0 0 0 0 0 0 0\r\n";

fn sort_lexicographically(numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut numbers: Vec<usize> = numbers.collect();
    numbers.sort_by_key(usize::to_string);
    numbers
}

/// Test `t` detects fault `t + 1` and no other, and no test detects fault 11.
pub fn create_fault_matrix() -> String {
    let mut text = format!("      11 listversions\n      12 listtests\n{UNIVERSE}");
    for test in sort_lexicographically(0..12) {
        text += &format!("unitest{test}:\n");
        for fault in sort_lexicographically(1..12) {
            text += &format!("v{fault}:\n       {}\n", u8::from(fault == test + 1 && fault < 11));
        }
    }
    text
}

/// Every test enters procedure 1, and odd-numbered tests enter procedure 2, whose node has the same number.
pub fn create_traces() -> String {
    let format_test = |test: usize| {
        format!(
            "test {test}\nproc 1 2\n3 4 \nproc 2 {}\nproc 3 0\n\n\n",
            ["0\n", "1\n3 "][test % 2]
        )
    };
    format!("12 3\n{}", (0..12).map(format_test).collect::<String>())
}

pub fn create_plan_files() -> Vec<(&'static str, &'static str)> {
    vec![
        ("testplans-cov/universe", UNIVERSE),
        ("testplans-cov/CONTENTS=COV", ""),
        ("testplans-cov/listsuites", "suite1\n"),
        ("testplans-cov/core", "\0\0"),
        ("testplans-cov/suite10", "l\n"),
        ("testplans-cov/suite1", "twin\na\ntwin\n'x  y'\n'x y'\n"),
        ("testplans-cov/suite2", "lead\n lead\n7 7\np\tq\n< input/file\n"),
        ("testplans-cov/other/suite3", "a test of another subject\n"),
    ]
}

fn create_package_files() -> Vec<(String, Vec<u8>)> {
    let files = [
        ("testplans.alt/universe", UNIVERSE.into()),
        ("info/fault-matrix", create_fault_matrix().into()),
        ("info/thcovt", create_traces().into()),
        ("info/newVer.a.mut", "not this one".into()),
        ("info/newVer.toy", VERSIONS.into()),
        (
            "testplans.alt/testplans-cov.tar.gz",
            compress_gzip(create_tar(&create_plan_files())),
        ),
        (
            "testplans.alt/ducov.tar.gz",
            compress_gzip(create_tar(&[("ducov/suite001", "k\n"), ("ducov/suite000", "a\r\n")])),
        ),
        ("source.alt/toy.c", "int main;".into()),
    ];
    files
        .into_iter()
        .map(|(name, content)| (format!("toy/{name}"), content))
        .collect()
}

pub fn create_unpacked_package() -> TestDirectory {
    let directory = TestDirectory::new();
    for (name, content) in create_package_files() {
        directory.write_file(&name, content);
    }
    directory
}

fn load_all_data(directory: &TestDirectory) -> Result<Subject, priolab_subjects::Error> {
    directory.load_subject(
        "toy",
        &create_load_options(&["statement", "function"], &["cov", "ducov"]),
    )
}

#[track_caller]
fn assert_matches_fixture(subject: &Subject) {
    let expected_faults: Vec<Vec<usize>> = (0..12)
        .map(|test| if test < 10 { vec![test] } else { vec![] })
        .collect();
    assert_eq!(collect_rows(subject.faults.as_ref().unwrap()), expected_faults);
    assert_eq!(subject.faults.as_ref().unwrap().column_count(), 11);
    assert_eq!(subject.versions, [vec![0, 9], vec![1]]);
    assert_eq!(format_coverage(subject), ["110 111"; 6].join(" "));
    assert_eq!(format_matrix(&subject.coverage["function"]), ["100 110"; 6].join(" "));
    assert_eq!(
        collect_suites(subject, "cov"),
        [vec![1, 0, 1, 3, 2], vec![6, 5, 7, 8, 9], vec![11]]
    );
    assert_eq!(collect_suites(subject, "ducov"), [[0], [10]]);
    assert!(subject.provenance.notes.is_empty() && !subject.provenance.simulated);
}

#[test]
fn unpacked_package_loads() {
    assert_matches_fixture(&load_all_data(&create_unpacked_package()).unwrap());
}

#[test]
fn packed_package_loads_as_one_input() {
    let directory = TestDirectory::new();
    let package = directory.write_file("toy_2.0.tar.gz", compress_gzip(create_tar(&create_package_files())));
    let subject = load_all_data(&directory).unwrap();
    assert_matches_fixture(&subject);
    assert_eq!(
        subject
            .provenance
            .inputs
            .iter()
            .map(|input| &input.path)
            .collect::<Vec<_>>(),
        ["toy_2.0.tar.gz"]
    );
    assert_eq!(Library::open(&[package], None).unwrap().names(), ["toy"]);
}

#[test]
fn unpacked_plans_load() {
    let directory = create_unpacked_package();
    std::fs::remove_file(directory.path().join("toy/testplans.alt/testplans-cov.tar.gz")).unwrap();
    for (name, content) in create_plan_files() {
        directory.write_file(&format!("toy/testplans.alt/{name}"), content);
    }
    let subject = load_all_data(&directory).unwrap();
    assert_matches_fixture(&subject);
    assert!(
        subject
            .provenance
            .inputs
            .iter()
            .any(|input| input.path == "toy/testplans.alt/testplans-cov")
    );
}

#[test]
fn crlf_and_byte_order_mark_are_accepted() {
    let directory = create_unpacked_package();
    for (name, text) in [
        ("testplans.alt/universe", UNIVERSE.into()),
        ("info/fault-matrix", create_fault_matrix()),
        ("info/thcovt", create_traces()),
    ] {
        directory.write_file(
            &format!("toy/{name}"),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        );
    }
    assert_matches_fixture(&load_all_data(&directory).unwrap());
}

#[test]
fn mutant_matrix_supports_over_64_columns_and_has_no_versions() {
    let directory = create_unpacked_package();
    let format_cell = |test: usize, mutant: usize| format!("v{mutant}\n\t{}\n", u8::from(mutant == 59 + test));
    let format_test = |test| {
        format!(
            "unitest{test}\n{}",
            (1..=70).map(|mutant| format_cell(test, mutant)).collect::<String>()
        )
    };
    let tests: String = (0..12).map(format_test).collect();
    directory.write_file(
        "toy/info/selmu_matrix",
        format!("70 listversions\n12 listtests\n{UNIVERSE}{tests}"),
    );
    let subject = directory
        .load_subject(
            "toy",
            &LoadOptions {
                faults: FaultSet::Mutants,
                ..LoadOptions::default()
            },
        )
        .unwrap();
    assert_eq!(
        collect_rows(subject.faults.as_ref().unwrap()),
        (58..70).map(|mutant| vec![mutant]).collect::<Vec<_>>()
    );
    assert!(subject.versions.is_empty());
}

#[test]
fn branch_coverage_falls_back_to_statements_without_measurements() {
    let subject = create_unpacked_package()
        .load_subject(
            "toy",
            &create_load_options(&["branch", "all-uses"], &["generated-ducov"]),
        )
        .unwrap();
    assert_eq!(
        subject.provenance.notes,
        [Note::SubstitutedCriterion {
            requested: "branch".into(),
            used: "statement".into()
        }]
    );
    assert_eq!(subject.get_coverage("branch").unwrap().column_count(), 3);
    assert!(subject.get_coverage("all-uses").is_none() && subject.times.is_none() && subject.plans.is_empty());
    assert!(
        ["times", "all-uses", "ducov"]
            .iter()
            .all(|part| get_missing_part_hint(&subject, part).contains("priolab measure"))
    );
}

#[test]
fn measurements_override_traces_of_packed_package() {
    let directory = TestDirectory::new();
    directory.write_file("toy_2.0.tar.gz", compress_gzip(create_tar(&create_package_files())));
    directory.write_file("toy/measured/statement.matrix.gz", compress_gzip("01\n".repeat(12)));
    directory.write_file("toy/measured/branch.matrix.gz", compress_gzip("1\n".repeat(12)));
    directory.write_file("toy/measured/faults.matrix.gz", compress_gzip("1\n".repeat(12)));
    directory.write_file("toy/measured/times.txt", "0.001\n".repeat(12));
    let options = LoadOptions {
        default_criterion: true,
        ..create_load_options(&["statement"], &[])
    };
    for path in [
        directory.path().to_owned(),
        directory.path().join("toy"),
        directory.path().join("toy_2.0.tar.gz"),
    ] {
        let subject = Library::open(&[path], None).unwrap().load("toy", &options).unwrap();
        assert_eq!(format_coverage(&subject), ["01"; 12].join(" "));
        assert_eq!(get_default_criterion(&subject), Some("branch"));
        assert_eq!(subject.times, Some(vec![1_000_000; 12]));
        assert_eq!(subject.faults.unwrap().column_count(), 11);
    }
}

#[test]
fn only_requested_files_are_read_and_hashed() {
    let directory = create_unpacked_package();
    directory.write_file("toy/info/thcovt", "broken");
    directory.write_file("toy/info/newVer.toy", "Version=1 Faults=1: 1\n");
    let inputs = directory
        .load_subject("toy", &LoadOptions::default())
        .unwrap()
        .provenance
        .inputs;
    let paths: Vec<&str> = inputs.iter().map(|input| input.path.as_str()).collect();
    assert_eq!(
        paths,
        [
            "toy/info/fault-matrix",
            "toy/info/newVer.toy",
            "toy/testplans.alt/universe"
        ]
    );
    // From `sha256sum`.
    assert_eq!(
        inputs[1].sha256,
        "9368fd77e029caf60cfb95898b3bd78541823a65c0b5d360016359e48b0077c0"
    );
}

#[test]
fn malformed_files_are_rejected_with_file_and_line() {
    let matrix = create_fault_matrix();
    let archive = compress_gzip(create_tar(&create_plan_files()));
    let plan_archive_path = "testplans.alt/testplans-cov.tar.gz";
    let cases: [(&str, Vec<u8>, &[&str]); 14] = [
        (
            "info/fault-matrix",
            matrix[..matrix.find("unitest10").unwrap()].into(),
            &["fault-matrix:60:", "truncated"],
        ),
        (
            "info/fault-matrix",
            matrix.replacen("       1\n", "       2\n", 1).into(),
            &["fault-matrix:17:", "`2`"],
        ),
        (
            "info/fault-matrix",
            matrix.replace("unitest9:", "unitest8:").into(),
            &["test 8 is listed twice"],
        ),
        (
            "info/fault-matrix",
            matrix.replace("unitest9:", "unitest12:").into(),
            &["`unitest12:`"],
        ),
        (
            "info/fault-matrix",
            matrix.replacen("v10:", "v1:", 1).into(),
            &["fault-matrix:18:", "twice"],
        ),
        (
            "info/thcovt",
            create_traces().replacen("proc 1 2", "proc 1 3", 1).into(),
            &["thcovt:5:", "found `proc`"],
        ),
        (
            "info/newVer.toy",
            VERSIONS.replace("Faults=1", "Faults=3").into(),
            &["newVer.toy:2:", "Faults=3"],
        ),
        (
            "info/newVer.toy",
            "Version=1 Faults=1: 0 0 0 0 0 0 0 0 0 0 0 1".into(),
            &[":1:", "fault 12 does not exist"],
        ),
        (
            "testplans.alt/universe",
            format!("{UNIVERSE}more\n").into(),
            &["has 12 tests", "universe has 13"],
        ),
        (
            "measured/function.matrix",
            "1\n".repeat(11).into(),
            &["function.matrix", "has 11 tests", "has 12"],
        ),
        (
            plan_archive_path,
            compress_gzip(create_tar(&[("cov/suite1", "a\nstranger\n")])),
            &["tar.gz/cov/suite1:2:", "`stranger`"],
        ),
        (
            plan_archive_path,
            archive[..archive.len() - 4].into(),
            &["testplans-cov.tar.gz", "archive is broken"],
        ),
        (
            plan_archive_path,
            compress_gzip(&create_tar(&[("cov/suite1", "a\n"), ("cov/suite2", "a\n")])[..1024]),
            &["archive is broken"],
        ),
        (
            plan_archive_path,
            compress_gzip(create_tar(&[("cov/suite1", "a\n"), ("cov/suite001", "a\n")])),
            &["two suites numbered 1"],
        ),
    ];
    for (name, content, expected_fragments) in cases {
        let directory = create_unpacked_package();
        directory.write_file(&format!("toy/{name}"), content);
        assert_fails(load_all_data(&directory), expected_fragments);
    }
}

#[test]
fn unknown_names_and_directories_without_subjects_are_rejected() {
    assert_fails(
        create_unpacked_package().load_subject("tyo", &LoadOptions::default()),
        &["did you mean `toy`"],
    );
    assert_fails(
        create_unpacked_package().load_subject("tcas", &LoadOptions::default()),
        &["no subject `tcas`", "make data"],
    );
    assert_fails(
        create_unpacked_package().load_subject("toy", &create_load_options(&[], &["bigcv"])),
        &["unknown plan `bigcv`", "`bigcov`"],
    );
    assert_fails(
        TestDirectory::with_files(&[("notes.txt", "")]).open_library(),
        &["holds no subject"],
    );
    assert_fails(
        Library::open(&[TestDirectory::new().path().join("absent")], None),
        &["absent", "no such file"],
    );
    let first_package = create_unpacked_package();
    let second_package = create_unpacked_package();
    assert_fails(
        Library::open(&[first_package.path().into(), second_package.path().into()], None),
        &["two subjects are named `toy`"],
    );
}

#[test]
fn sir_formats_are_detected_by_content() {
    let subject = load_fixture(&[("coverage", &create_traces()), ("faults", &create_fault_matrix())]).unwrap();
    assert_eq!(
        (
            subject.tests,
            subject.faults.unwrap().column_count(),
            subject.coverage["statement"].column_count()
        ),
        (12, 11, 3)
    );
}
