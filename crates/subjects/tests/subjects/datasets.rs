//! Tests of the formats of published datasets, on synthetic files.

use std::io::Write;

use priolab_model::Subject;
use priolab_subjects::{ColumnMap, HistoryOptions, Library, LoadOptions};

use crate::matrices::generate_csv_variants;
use crate::support::*;

pub const LING: &str = "tr_build_id,a,,A\n8,F,F,P\n7,P,F,F\n";
pub const BERTOLINO: &str = "test_class_name,cycle_id,tests,failures_0,current_failures,time_0,time,AvgLine\n\
    A.java,f3,4,0,0,0,0.5,10\nB.java,f3,5,0,2,0,1,\nB.java,0b,6,2,0,1,2,30\n";
pub const RTPTORRENT: &str = "travisJobId,testName,index,duration,count,failures,errors,skipped\n\
    72,p.A,0,1.5,3,0,1,0\n72,p.B,1,0,2,0,0,2\n71,p.A,0,1,3,2,0,1\n71,p.B,1,2,2,0,0,1\n";

/// Asserts that `name` is the only subject in `directory`, and loads it.
fn load_only_subject(directory: &TestDirectory, name: &str) -> Subject {
    assert_eq!(directory.open_library().unwrap().names(), [name]);
    directory.load_subject(name, &LoadOptions::default()).unwrap()
}

fn get_changed_files(subject: &Subject) -> Vec<String> {
    subject
        .builds
        .iter()
        .flatten()
        .map(|build| build.changed_files.join(" "))
        .collect()
}

#[test]
fn ling_table_keeps_row_order_and_optionally_unnamed_column() {
    for text in generate_csv_variants(LING)
        .iter()
        .filter(|text| !text.contains("  ") && !text.starts_with("TR"))
    {
        assert_eq!(
            format_builds(&load_fixture(&[("history.csv", text)]).unwrap()),
            ["8: a!, A", "7: a, A!"],
            "{text:?}"
        );
    }
    let directory = TestDirectory::with_files(&[("TCT_a@b.csv", LING)]);
    assert_warns(&load_only_subject(&directory, "TCT_a@b"), "column 3 has no name");
    let options = LoadOptions {
        history_options: HistoryOptions {
            keep_unnamed_columns: true,
            ..Default::default()
        },
        ..LoadOptions::default()
    };
    assert_eq!(
        format_builds(&directory.load_subject("TCT_a@b", &options).unwrap())[0],
        "8: a!, (column 3)!, A"
    );
    assert_eq!(
        format_builds(&load_fixture(&[("history.csv", "build,a,b\n2,pass,\n1,fail,ok\n")]).unwrap()),
        ["1: a!, b", "2: a"]
    );
    assert_fails(
        load_fixture(&[("history.csv", &LING.replace("P,F,F", "P,F,?"))]),
        &[":3:", "`?`"],
    );
}

#[test]
fn bertolino_run_features_are_separate_and_aligned_with_runs() {
    let subject = load_only_subject(
        &TestDirectory::with_files(&[("Commons_toy.csv", BERTOLINO)]),
        "Commons_toy",
    );
    assert_eq!(format_builds(&subject), ["f3: A.java 0.5, B.java! 1", "0b: B.java 2"]);
    let first_build = &subject.builds.as_ref().unwrap()[0];
    assert_eq!(
        (first_build.features.names.join(" "), first_build.features.row(0)),
        ("failures_0 time_0 AvgLine".into(), &[0.0, 0.0, 10.0][..])
    );
    assert!(first_build.features.row(1)[2].is_nan() && subject.warnings.is_empty());
    assert_eq!(first_build.run_features.names.join(" "), "tests current_failures");
    let filtered_subject = load_fixture(&[("history.csv", BERTOLINO), ("tests.txt", "B.java\n")]).unwrap();
    assert_eq!(filtered_subject.builds.unwrap()[0].run_features.values, [5.0, 2.0]);
}

#[test]
fn coleman_subject_is_named_by_directory_and_sorted_by_build_id() {
    let table = " Id;Name;BuildId;Duration;CalcPrio;LastRun;Verdict;Cycle;LastResults\n\
        1;A;2;1,002.5;0;2020-07-24 05:45:01;1;1;[]\n2;A;1;0.235;0;2020-07-24 04:45:01.571;1;1;[1]\n";
    let directory = TestDirectory::with_files(&[("group/toy@one/features-engineered.csv", table)]);
    let subject = load_only_subject(&directory, "toy@one");
    assert_eq!(format_builds(&subject), ["1: A! 0.235", "2: A! 1002.5"]);
    assert_warns(&subject, "`Id`, `CalcPrio`, `Cycle`, `LastResults`");
    let exported_table = table
        .replace("1,002.5", "1002,5")
        .replace("0.235", "0,235")
        .replace(";1;1;[", ";1.0;1;[");
    assert_eq!(
        format_builds(&load_only_subject(
            &TestDirectory::with_files(&[("toy/features-engineered.csv", &exported_table)]),
            "toy"
        )),
        format_builds(&subject)
    );
    let file = directory.path().join("group/toy@one/features-engineered.csv");
    assert_eq!(Library::open(&[file], None).unwrap().names(), ["toy@one"]);
}

#[test]
fn rtptorrent_reads_failure_counts_and_changed_files() {
    let subject = load_only_subject(
        &TestDirectory::with_files(&[
            ("a@b/a@b.csv", RTPTORRENT),
            ("a@b/a@b-patches.csv", "sha,name\nc1,A.java\nc2,A.java\nc2,B.java\n"),
            ("tr_all_built_commits.csv", "tr_job_id,git_commit_id\n72,c1\n72,c2\n"),
        ]),
        "a@b",
    );
    assert_eq!(format_builds(&subject), ["71: p.A! 1, p.B 2", "72: p.A! 1.5, p.B-"]);
    assert_eq!(get_changed_files(&subject), ["", "A.java B.java"]);
    assert_warns(
        &load_fixture(&[("history.csv", RTPTORRENT)]).unwrap(),
        "changed files are unknown",
    );
}

#[test]
fn tcp_ci_resolves_ids_and_failure_codes() {
    let directory = TestDirectory::with_files(&[
        (
            "a@b/exe.csv",
            "test,build,job,verdict,duration\n1,5,50,2.0,500\n2,5,50,0,0\n1,6,60,0,250\n2,6,60,3,1000\n",
        ),
        (
            "a@b/builds.csv",
            "id,commits,started_at\n5.0,c1#c2,2020-01-02 10:00:00+00:00\n6,c3,2020-01-01 10:00:00\n",
        ),
        (
            "a@b/id_map.csv",
            "key,value\nOld.java,1\nB.java,2\nA.java,1\nMain.java,3\n",
        ),
        (
            "a@b/entity_change_history.csv",
            "EntityId,AddedLines,Commit\n3,1,c1\n2,1,c2\n",
        ),
        ("a@b/dataset.csv", "Build,Test\n"),
    ]);
    let subject = load_only_subject(&directory, "a@b");
    assert_eq!(
        format_builds(&subject),
        ["6: A.java 0.25, B.java! 1", "5: A.java! 0.5, B.java 0.000000001"]
    );
    assert_eq!(get_changed_files(&subject), ["", "Main.java B.java"]);
    assert_warns(&subject, "`dataset.csv` is not used");
    directory.write_file(
        "a@b/builds.csv",
        "id,commits,started_at\n5,c1,02/01/2020\n6,c3,01/01/2020\n",
    );
    assert_fails(
        directory.load_subject("a@b", &LoadOptions::default()),
        &["`02/01/2020`", "order"],
    );
}

/// Creates a zip archive with one deflated file and no central directory.
fn create_zip(text: &str) -> Vec<u8> {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    let header = [
        &b"PK\x03\x04\x14\0\0\0\x08\0\0\0\0\0"[..],
        &crc.sum().to_le_bytes(),
        &[0; 8],
        b"\x01\0\0\0t",
    ]
    .concat();
    let mut encoder = flate2::write::DeflateEncoder::new(header, Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn lrts_reads_zipped_stage_tables_and_dataset_dates() {
    let dataset = "project,pr_name,build_id,build_timestamp\ntoy,PR-9,1,1665129143.0\ntoy,PR-4,2,1665129238.0\nother,PR-4,2,1.0\n";
    let comparison = r#"{"files": [{"filename": "A.java", "status": "added"}]}"#;
    let directory = TestDirectory::with_files(&[
        ("dataset.csv", dataset),
        ("shadata/toy/compare_commits/PR-4_build2/a_b_page1.json", comparison),
    ]);
    let get_table_path = |stage: &str| format!("processed_test_result/toy/{stage}/test_class.csv.zip");
    for (stage, outcome) in [
        ("PR-9_build1/stage_single", 0),
        ("PR-4_build2/stage_8", 1),
        ("PR-4_build2/stage_11", 0),
    ] {
        directory.write_file(
            &get_table_path(stage),
            create_zip(&format!(
                "testclass,duration,outcome,last_outcome\np.A,1.5,{outcome},0\n"
            )),
        );
    }
    let subject = load_only_subject(&directory, "toy");
    assert_eq!(
        format_builds(&subject),
        ["PR-9_build1: p.A 1.5", "PR-4_build2: 11: p.A 1.5, 8: p.A! 1.5"]
    );
    assert_eq!(get_changed_files(&subject), ["", "A.java"]);
    directory.write_file("processed_test_result/toy/PR-9_build1/stage_lost/notes.txt", "");
    directory.write_file("dataset.csv", format!("{dataset}toy,PR-1,3,1665129300.0\n"));
    let subject_with_missing_data = load_only_subject(&directory, "toy");
    assert_eq!(format_builds(&subject_with_missing_data), format_builds(&subject));
    assert_warns(&subject_with_missing_data, "`PR-9_build1/stage_lost`");
    assert_warns(&subject_with_missing_data, "have no directory: 1");
    let mut corrupt_archive = create_zip("testclass,duration,outcome\n");
    corrupt_archive[14] ^= 1;
    directory.write_file(&get_table_path("PR-9_build1/stage_single"), corrupt_archive);
    assert_fails(
        directory.load_subject("toy", &LoadOptions::default()),
        &["test_class.csv.zip", "checksum"],
    );
}

#[test]
fn column_map_supports_custom_column_names_and_verdicts() {
    let directory = TestDirectory::with_files(&[(
        "ci.csv",
        "Lauf;Fall;Ergebnis;Dauer;Zeilen\nx;a;KO;250;7\nx;b;gut;500;8\nx;c;aus;0;9\n",
    )]);
    assert_fails(directory.open_library(), &["holds no subject"]);
    let load_with_map = |extra_keys: &str| {
        let map = format!(
            "build='Lauf'\ntest='Fall'\nverdict='Ergebnis'\nfailing=['ko']\nskipped=['aus']\nduration='Dauer'\nunit='ms'\n{extra_keys}"
        );
        let map: ColumnMap = toml::from_str(&map).unwrap();
        Library::open_with_columns(&[directory.path().to_owned()], None, Some(map))?.load("ci", &LoadOptions::default())
    };
    let subject = load_with_map("features=['Zeilen']").unwrap();
    assert_eq!(format_builds(&subject), ["x: a! 0.25, b 0.5, c-"]);
    assert_eq!(subject.builds.as_ref().unwrap()[0].features.values, [7.0, 8.0, 9.0]);
    assert_warns(&subject, "count as passes: `gut`");
    assert_fails(
        load_with_map("features=['Dauer']"),
        &["`Dauer` describes the run itself"],
    );
}

#[test]
fn pickle_with_deep_nesting_or_exponential_expansion_is_rejected() {
    const DEPTH: usize = 100_000;
    // EMPTY_LIST and APPEND build lists nested `DEPTH` levels deep.
    let nested_lists = [b"]".repeat(DEPTH), b"a".repeat(DEPTH - 1)].concat();
    // Each pair of DUP and TUPLE2 doubles the size of the value.
    let doubled_tuples = [b"]".to_vec(), b"2\x86".repeat(40)].concat();

    for (value, expected_fragment) in [(nested_lists, "found list"), (doubled_tuples, "opcode `2`")] {
        let directory = TestDirectory::new();
        let pickle = [b"\x80\x02}K\x01", &value[..], b"s."].concat();
        directory.write_file("fault_matrix_key_tc.pickle", pickle);
        assert_fails(
            priolab_subjects::load_files(&directory.to_files("")),
            &[expected_fragment],
        );
    }
}

#[test]
fn lrts_skips_stage_that_dataset_does_not_list() {
    let dataset = "project,pr_name,build_id,build_timestamp,stage_id\ntoy,PR-1,1,1700000000.0,jdk8\n";
    let directory = TestDirectory::with_files(&[("dataset.csv", dataset)]);
    for stage in ["jdk8", "jdk11"] {
        let path = format!("processed_test_result/toy/PR-1_build1/stage_{stage}/test_class.csv.zip");
        directory.write_file(&path, create_zip("testclass,duration,outcome\np.A,1.5,0\n"));
    }
    let subject = load_only_subject(&directory, "toy");
    assert_eq!(format_test_names(&subject), "jdk8: p.A");
    assert_warns(&subject, "`PR-1_build1/stage_jdk11`");
}
