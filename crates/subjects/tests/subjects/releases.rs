//! Tests of packages with several releases, on synthetic fixtures in the layouts of flex, grep, gzip and sed.

use priolab_model::Subject;
use priolab_subjects::{EvolvingProgram, Library, get_download_hint, get_missing_part_hint};

use crate::support::*;

/// Each row has one `0` or `1` per fault. The embedded test list differs from the universe, as it does in SIR.
fn format_fault_matrix(rows: &[&str]) -> String {
    let mut text = format!("\t{} listversions\n\t{} listtests\n", rows[0].len(), rows.len());
    text += &"-P[embedded]\n".repeat(rows.len());
    for (test, row) in rows.iter().enumerate() {
        text += &format!("unitest{test}:\n");
        for (fault, flag) in (1..).zip(row.chars()) {
            text += &format!("v{fault}:\n\t{flag}\n");
        }
    }
    text
}

/// Returns the files of a package that has one release per element of `fault_rows`.
fn create_package_files(program: EvolvingProgram, fault_rows: &[&[&str]]) -> Vec<(String, String)> {
    let name = program.name();
    let mut files = Vec::new();
    for (release, rows) in (1..).zip(fault_rows) {
        let universe = (0..rows.len()).map(|test| format!("-P[input{test}]\n")).collect();
        let matrix_path = program.fault_matrix_path(release);
        files.push((format!("{name}/{}", program.universe_path(release)), universe));
        files.push((format!("{name}/{matrix_path}"), format_fault_matrix(rows)));
        files.push((format!("{name}/{matrix_path}.orig"), "ignored".to_owned()));
    }
    files
}

const TWO_RELEASES: &[&[&str]] = &[&["10", "00"], &["000", "011", "010"]];

fn create_unpacked_package(program: EvolvingProgram, fault_rows: &[&[&str]]) -> TestDirectory {
    let directory = TestDirectory::new();
    for (path, content) in create_package_files(program, fault_rows) {
        directory.write_file(&path, content);
    }
    directory
}

fn write_coverage(directory: &TestDirectory, program_name: &str) {
    for (release, rows) in [(1, "110\n001\n"), (2, "1000\n0100\n0011\n")] {
        let path = format!("{program_name}/measured/v{release}/statement.matrix.gz");
        directory.write_file(&path, compress_gzip(rows));
    }
}

fn load_with_statements(directory: &TestDirectory, name: &str) -> Result<Subject, priolab_subjects::Error> {
    directory.load_subject(name, &create_load_options(&["statement"], &["whole"]))
}

#[test]
fn paths_follow_the_layout_of_each_package() {
    let cases = [
        (
            "flex",
            2,
            "v2/v0.tsl.universe.v0.cov.universe",
            "v0.tsl.universe.v0.cov.universe",
        ),
        ("gzip", 4, "v4.tsl.universe", "v0.tsl.universe"),
        ("sed", 3, "v3/v0_2.universe", "tsl"),
        ("sed", 4, "v4/v4_0.universe", "tsl"),
        ("sed", 7, "v7/v5_0.universe", "tsl"),
    ];
    for (name, release, universe, matrix_suffix) in cases {
        let program = EvolvingProgram::from_name(name).unwrap();
        assert_eq!(program.universe_path(release), format!("testplans.alt/{universe}"));
        assert_eq!(
            program.fault_matrix_path(release),
            format!("info/v{release}/fault-matrix.{matrix_suffix}")
        );
    }
}

#[test]
fn each_release_is_a_subject_whether_the_package_is_packed_or_unpacked() {
    for program in EvolvingProgram::ALL {
        let name = program.name();
        let packed_directory = TestDirectory::new();
        let archive = compress_gzip(create_tar(&create_package_files(program, TWO_RELEASES)));
        packed_directory.write_file(&format!("{name}_1.0.tar.gz"), archive);

        for directory in [packed_directory, create_unpacked_package(program, TWO_RELEASES)] {
            write_coverage(&directory, name);
            let expected_names = [name.to_owned(), format!("{name}-v1"), format!("{name}-v2")];
            assert_eq!(directory.open_library().unwrap().names(), expected_names);
            let single_package = Library::open(&[directory.path().join(name)], None).unwrap();
            assert_eq!(single_package.names(), expected_names);

            let release = load_with_statements(&directory, &expected_names[2]).unwrap();
            assert_eq!(format_faults(&release), "000 011 010");
            assert_eq!(format_coverage(&release), "1000 0100 0011");
            assert!(release.builds.is_none());
        }
    }
}

#[test]
fn program_has_one_build_per_release() {
    let directory = create_unpacked_package(EvolvingProgram::Sed, TWO_RELEASES);
    write_coverage(&directory, "sed");
    let program = load_with_statements(&directory, "sed").unwrap();
    assert_eq!(format_builds(&program), ["sed-v1: 1!, 2", "sed-v2: 1, 2!, 3!"]);
    assert_eq!(format_coverage(&program.releases[0]), "110 001");
    assert_eq!(format_faults(&program.releases[1]), "000 011 010");
    assert_eq!(program.provenance.inputs.len(), 6);
}

#[test]
fn hard_link_in_archive_is_resolved() {
    let mut builder = tar::Builder::new(Vec::new());
    let files = [
        ("gzip/testplans.alt/v0/v0.tsl.universe", "-P[a]\n-P[b]\n".to_owned()),
        (
            "gzip/info/v1/fault-matrix.v0.tsl.universe",
            format_fault_matrix(&["0", "1"]),
        ),
    ];
    for (path, content) in &files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, path, content.as_bytes()).unwrap();
    }
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Link);
    header.set_size(0);
    builder
        .append_link(&mut header, "gzip/testplans.alt/v1.tsl.universe", files[0].0)
        .unwrap();

    let directory = TestDirectory::new();
    directory.write_file("gzip_1.5.tar.gz", compress_gzip(builder.into_inner().unwrap()));
    assert_eq!(
        format_faults(&load_with_statements(&directory, "gzip-v1").unwrap()),
        "0 1"
    );
}

#[test]
fn partly_measured_program_has_no_coverage_and_a_hint() {
    let directory = create_unpacked_package(EvolvingProgram::Grep, TWO_RELEASES);
    directory.write_file("grep/measured/v2/statement.matrix", "10\n01\n11\n");
    let program = load_with_statements(&directory, "grep").unwrap();
    assert!(program.coverage.is_empty() && program.releases.iter().all(|release| release.coverage.is_empty()));
    assert!(get_missing_part_hint(&program, "statement").contains("priolab measure"));
    assert!(get_download_hint("grep-v3").unwrap().contains("make data-releases"));
}

#[test]
fn inconsistent_packages_are_rejected() {
    let package_with_removed_test = create_unpacked_package(EvolvingProgram::Flex, &[&["1", "0"], &["1"]]);
    assert_fails(
        load_with_statements(&package_with_removed_test, "flex"),
        &["flex-v2 has 1 tests, but flex-v1 has 2"],
    );

    let directory = create_unpacked_package(EvolvingProgram::Gzip, TWO_RELEASES);
    directory.write_file("gzip/measured/v2/statement.matrix", "110\n001\n");
    assert_fails(
        load_with_statements(&directory, "gzip-v2"),
        &["has 2 tests", "v2.tsl.universe has 3"],
    );

    std::fs::remove_file(directory.path().join("gzip/testplans.alt/v1.tsl.universe")).unwrap();
    assert_fails(
        load_with_statements(&directory, "gzip"),
        &["has no file `testplans.alt/v1.tsl.universe`"],
    );
}

#[test]
fn corrupt_archive_does_not_affect_other_subjects() {
    let directory = TestDirectory::with_files(&[("gzip/faults.csv", "test,f1,f2\na,1,0\nb,0,1\n")]);
    let archive = compress_gzip(create_tar(&create_package_files(EvolvingProgram::Sed, TWO_RELEASES)));
    directory.write_file("sed_2.0.tar.gz", &archive[..archive.len() / 2]);
    assert_fails(
        load_with_statements(&directory, "sed"),
        &["sed_2.0.tar.gz", "archive is broken"],
    );
    // A user's subject may have the name of one of SIR's programs.
    assert_eq!(
        format_faults(&load_with_statements(&directory, "gzip").unwrap()),
        "10 01"
    );
}
