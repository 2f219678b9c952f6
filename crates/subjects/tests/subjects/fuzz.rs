//! Mutation fuzzing of every input format. A reader must return a consistent subject, or an error that names the file.
//!
//! Set `FUZZ_ROUNDS` to change the number of cases per sample.

use priolab_model::Subject;
use priolab_subjects::{Error, OrderFile};
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any};
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest::{option, prop_assert, prop_oneof};

use crate::support::*;
use crate::{datasets, histories, layouts, matrices, sir, tools};

/// Tokens that are significant to some parser.
const DICTIONARY: [&str; 24] = [
    "\n",
    "\r",
    "\r\n",
    " ",
    "\t",
    ",",
    ";",
    ":",
    "\"",
    "0",
    "1",
    "-",
    ".",
    "é",
    "\u{a0}",
    "\u{feff}",
    "\0",
    "<",
    "(",
    "test",
    "fault",
    "time",
    "1e308",
    "18446744073709551615",
];

/// The formats that a case may force with `--format coverage=`.
const FORCED_FORMATS: [&str; 8] = [
    "rows",
    "ids",
    "wide",
    "transposed",
    "long",
    "lists",
    "modificare",
    "sir",
];

/// An edit of the bytes from `start`, at most `length` of them.
#[derive(Clone, Debug)]
struct Mutation {
    start: Index,
    length: usize,
    kind: MutationKind,
}

#[derive(Clone, Debug)]
enum MutationKind {
    Truncate,
    Delete,
    Repeat(usize),
    SetByte(u8),
    Replace(&'static str),
    Insert(&'static str),
}

impl Mutation {
    fn apply(&self, bytes: &mut Vec<u8>) {
        let start = self.start.index(bytes.len() + 1);
        let end = bytes.len().min(start + self.length);
        let (range, replacement) = match self.kind {
            MutationKind::Truncate => (start..bytes.len(), Vec::new()),
            MutationKind::Delete => (start..end, Vec::new()),
            MutationKind::Repeat(count) => (start..start, bytes[start..end].repeat(count)),
            MutationKind::SetByte(byte) => (start..end.min(start + 1), vec![byte]),
            MutationKind::Replace(token) => (start..end, token.into()),
            MutationKind::Insert(token) => (start..start, token.into()),
        };
        bytes.splice(range, replacement);
    }
}

fn generate_mutation() -> impl Strategy<Value = Mutation> {
    let kind = prop_oneof![
        1 => Just(MutationKind::Truncate),
        1 => Just(MutationKind::Delete),
        1 => (1..20usize).prop_map(MutationKind::Repeat),
        1 => any::<u8>().prop_map(MutationKind::SetByte),
        1 => select(&DICTIONARY[..]).prop_map(MutationKind::Replace),
        3 => select(&DICTIONARY[..]).prop_map(MutationKind::Insert),
    ];
    (any::<Index>(), 0..12usize, kind).prop_map(|(start, length, kind)| Mutation { start, length, kind })
}

/// Asserts that all parts of `subject` agree on the number of tests and faults.
fn assert_consistent(subject: &Subject) {
    let test_count = subject.tests;
    for matrix in subject.coverage.values().chain(&subject.faults) {
        assert_eq!(matrix.row_count(), test_count);
    }
    if let Some(names) = &subject.test_names {
        assert_eq!(names.len(), test_count);
    }
    if let Some(times) = &subject.times {
        assert_eq!(times.len(), test_count);
        assert!(!times.contains(&0));
    }
    for plan in subject.plans.keys() {
        for test in collect_suites(subject, plan).into_iter().flatten() {
            assert!((test as usize) < test_count);
        }
    }
    for run in subject.builds.iter().flatten().flat_map(|build| &build.runs) {
        assert!((run.test as usize) < test_count);
    }

    let fault_count = subject.faults.as_ref().map_or(0, |faults| faults.column_count());
    if let Some(severities) = &subject.severities {
        assert_eq!(severities.len(), fault_count);
    }
    for &fault in subject.versions.iter().flatten() {
        assert!((fault as usize) < fault_count);
    }
}

/// Loads the first subject in `directory`, and its order file if there is one, and asserts that they are consistent.
fn load_and_check_subject(directory: &TestDirectory, format: &str) -> Result<(), Error> {
    let library = priolab_subjects::Library::open(&[directory.path().to_owned()], format.parse().ok())?;
    let options = priolab_subjects::LoadOptions {
        suite_count: Some(2),
        ..create_load_options(&["statement"], &["cov"])
    };
    let subject = library.load(&library.names()[0], &options)?;
    assert_consistent(&subject);

    let order_path = directory.path().join("toy/order.txt");
    if order_path.exists() {
        let order = OrderFile::read(&order_path)?.resolve_tests(&subject)?;
        assert!(order.iter().all(|&test| (test as usize) < subject.tests));
    }
    Ok(())
}

/// Checks that `sample` loads when written to `path` next to `other_files`, then loads random mutations of it.
fn fuzz_file(path: &str, sample: impl AsRef<[u8]>, other_files: &[(&str, &str)]) {
    let directory = TestDirectory::with_files(other_files);
    directory.write_file(path, &sample);
    assert_eq!(load_and_check_subject(&directory, ""), Ok(()), "{path}");

    let mut runner = TestRunner::new(Config {
        cases: std::env::var("FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let strategy = (vec(generate_mutation(), 1..5), option::of(select(&FORCED_FORMATS[..])));
    let result = runner.run(&strategy, |(mutations, forced_format)| {
        let mut bytes = sample.as_ref().to_vec();
        for mutation in mutations {
            mutation.apply(&mut bytes);
        }
        directory.write_file(path, &bytes);

        let format = forced_format.map(|name| format!("coverage={name}")).unwrap_or_default();
        if let Err(error) = load_and_check_subject(&directory, &format) {
            prop_assert!(
                error.file.is_some(),
                "no file in `{error}` for b\"{}\"",
                bytes.escape_ascii()
            );
        }
        Ok(())
    });
    if let Err(error) = result {
        panic!("{path}: {error}");
    }
}

#[test]
fn sir_readers_handle_mutated_input() {
    let fault_matrix = sir::create_fault_matrix();
    let universe_file = [("toy/testplans.alt/universe", sir::UNIVERSE)];
    let faults_file = [("toy/info/fault-matrix", &*fault_matrix)];
    fuzz_file("toy/info/fault-matrix", &fault_matrix, &[]);
    fuzz_file("toy/info/thcovt", sir::create_traces(), &universe_file);
    fuzz_file("toy/info/newVer.toy", sir::VERSIONS, &faults_file);
    fuzz_file("toy/testplans.alt/universe", sir::UNIVERSE, &faults_file);
    fuzz_file(
        "toy/testplans.alt/cov.tar",
        create_tar(&sir::create_plan_files()[4..7]),
        &universe_file,
    );
    fuzz_file("toy_1.0.tar", create_tar(&faults_file), &[]);
}

#[test]
fn matrix_readers_handle_mutated_input() {
    let faults_file = [("toy/faults.csv", matrices::WIDE_TABLE)];
    let coverage_file = [("toy/coverage.ids", "1\n2\n3\n")];
    let ids: String = (90..160).map(|id| format!("{id} ")).collect();
    fuzz_file("toy/coverage.csv.gz", compress_gzip(matrices::WIDE_TABLE), &[]);
    fuzz_file("toy/coverage.csv", matrices::WIDE_TABLE, &[]);
    fuzz_file("toy/coverage.csv", matrices::LONG_TABLE, &faults_file);
    fuzz_file("toy/faults.csv", "test,fault,killed\n1,a,1\n2,b,0\n", &coverage_file);
    fuzz_file("toy/coverage.txt", "t1: a b\nt2: b\nt3\n", &[]);
    fuzz_file("toy/coverage.txt", format!("{ids}\n\n7 {ids}\n"), &[]);
    fuzz_file("toy/coverage.txt", "a,b,c\n1,0,0\n1,1,0\n", &[]);
    fuzz_file("toy/coverage.matrix", "0101\n1100\n", &[]);
    fuzz_file("toy/coverage.dat", layouts::MODIFICARE, &[]);
    fuzz_file("toy/fault_matrix_key_tc.pickle", layouts::PICKLES[0], &coverage_file);
    fuzz_file("toy/fault_matrix_key_tc.pickle", layouts::PICKLES[2], &coverage_file);
}

#[test]
fn value_and_list_readers_handle_mutated_input() {
    let faults_file = [("toy/faults.csv", matrices::WIDE_TABLE)];
    fuzz_file(
        "toy/times.csv",
        "Title here\ntest;time (ms)\nlogin;1,5\nlogout;2 s\nsearch;0\n",
        &faults_file,
    );
    fuzz_file("toy/times.txt", "1,5\n2\n3\n", &faults_file);
    fuzz_file("toy/severities.csv", "fault,severity\nr1,1\nr2,2\nr3,3\n", &faults_file);
    fuzz_file("toy/versions.txt", "r1 r2\n3\n", &faults_file);
    fuzz_file("toy/plans/cov.txt", "login,search\n2\n", &faults_file);
    fuzz_file("toy/order.txt", "test\nsearch\n1\n", &faults_file);
}

#[test]
fn history_readers_handle_mutated_input() {
    fuzz_file("toy/history.csv", histories::TABLE, &[("toy/times.csv", "a,1\nb,2\n")]);
    fuzz_file("toy/1.xml", histories::REPORT, &[]);
    fuzz_file("toy/history.csv", datasets::LING, &[]);
    fuzz_file("toy/history.csv", datasets::BERTOLINO, &[]);
    fuzz_file("toy/history.csv", datasets::RTPTORRENT, &[]);
}

#[test]
fn tool_report_readers_handle_mutated_input() {
    let contexts = r#", "contexts": {"1": ["t.py::a|run", ""], "2": ["t.py::K::b[1]|run"]}"#;
    let pit_mutant = (
        "p.T.a(p.T)|p.T.[engine:junit-jupiter]/[class:p.T]/[method:m(%5BI)]",
        "p.T.b(p.T)",
    );
    let kill_map = "TestNo,MutantNo,[FAIL | TIME | EXC]\n3,3,TIME\n1,1,FAIL\n";
    fuzz_file("toy/coverage.json", tools::format_coverage_py_report(contexts), &[]);
    fuzz_file("toy/lcov.info", tools::LCOV, &[]);
    fuzz_file("s/tests.csv", tools::GZOLTAR[2].1, &tools::GZOLTAR[..2]);
    fuzz_file("toy/mutations.xml", tools::format_pit_report(&[pit_mutant]), &[]);
    fuzz_file(
        "toy/mutation.json",
        tools::format_stryker_report("", r#""0", "2""#),
        &[],
    );
    fuzz_file(
        "toy/killMap.csv",
        kill_map,
        &[("toy/testMap.csv", "TestNo,TestName\n1,a\n3,b\n")],
    );
}
