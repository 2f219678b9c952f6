//! The check function of each fuzz target. An `Err` means that the input was rejected, and a panic is a bug.

use std::error::Error;
use std::fs;
use std::path::Path;

use priolab_measure::fuzzing;
use priolab_model::Subject;
use priolab_runner::{Design, Experiment, Overrides};
use priolab_subjects::{Files, Format, Library, LoadOptions, OrderFile, PredictionTable, load_files};
use priolab_techniques::Registry;

pub type CheckResult = Result<(), Box<dyn Error>>;

pub fn check_data_directory(directory: &Path, _: &Path) -> CheckResult {
    load_first_subject(directory)?;
    Ok(())
}

pub fn check_order(directory: &Path, path: &Path) -> CheckResult {
    let subject = load_first_subject(directory)?;
    let tests = OrderFile::read(path)?.resolve_tests(&subject)?;
    assert!(tests.iter().all(|&test| (test as usize) < subject.tests));
    Ok(())
}

/// Loads every part of the first subject in `directory`.
fn load_first_subject(directory: &Path) -> Result<Subject, priolab_subjects::Error> {
    let library = Library::open(&[directory.to_owned()], None)?;
    let name = &library.names()[0];
    let contents = library.list_contents(name)?;
    let options = LoadOptions {
        criteria: contents.criteria,
        plans: contents.stored_plans,
        times: true,
        texts: true,
        ..LoadOptions::default()
    };
    let subject = library
        .load(name, &options)
        .inspect_err(|error| assert!(error.file.is_some(), "the error `{error}` names no file"))?;
    assert_consistent(&subject);
    Ok(subject)
}

/// Asserts that all parts of `subject` agree on the numbers of tests and faults.
fn assert_consistent(subject: &Subject) {
    let test_count = subject.tests;
    for matrix in subject.coverage.values().chain(&subject.faults) {
        assert_eq!(matrix.row_count(), test_count);
    }
    if let Some(names) = &subject.test_names {
        assert_eq!(names.len(), test_count);
        assert!(names.iter().all(|name| !name.is_empty() && !name.contains('\n')));
    }
    if let Some(times) = &subject.times {
        assert_eq!(times.len(), test_count);
        assert!(!times.contains(&0));
    }
    for plan in subject.plans.values() {
        for index in 0..plan.len() {
            assert!(plan.suite(index).iter().all(|&test| (test as usize) < test_count));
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

/// The stem of `path` is the name of the runner.
pub fn check_runner_list(directory: &Path, path: &Path) -> CheckResult {
    let runner_name = path.file_stem().unwrap_or_default().to_string_lossy();
    assert_consistent(&load_files(&Files {
        tests: Some(path.to_owned()),
        history: Some(directory.join("report.xml")),
        runner: Some(runner_name.parse()?),
        ..Files::default()
    })?);
    Ok(())
}

pub fn check_runner_report(_: &Path, path: &Path) -> CheckResult {
    for runner_name in ["pytest", "nextest", "ctest", "maven"] {
        assert_consistent(&load_files(&Files {
            history: Some(path.to_owned()),
            runner: Some(runner_name.parse()?),
            ..Files::default()
        })?);
    }
    Ok(())
}

pub fn check_predictions(_: &Path, path: &Path) -> CheckResult {
    let table = PredictionTable::read(path, "prediction")?;
    for (_, cells) in &table.key_columns {
        assert_eq!(cells.len(), table.predictions.len());
    }
    Ok(())
}

/// Checks that a value of `--format` survives the round trip through its text, which the manifest stores.
pub fn check_format_option(_: &Path, path: &Path) -> CheckResult {
    let format: Format = fs::read_to_string(path)?.parse()?;
    assert_eq!(format.to_string().parse(), Ok(format));
    Ok(())
}

pub fn check_experiment(_: &Path, path: &Path) -> CheckResult {
    let experiment = Experiment {
        name: "fuzz".to_owned(),
        path: None,
        text: fs::read_to_string(path)?,
    };
    // Rendering the error checks that its span is inside the text.
    Design::new(experiment, &Registry::built_in(), &Overrides::default()).map_err(|error| error.to_string())?;
    Ok(())
}

pub fn check_measure_test_list(_: &Path, path: &Path) -> CheckResult {
    Ok(fuzzing::parse_test_list(path)?)
}

pub fn check_stimpl_universe(directory: &Path, path: &Path) -> CheckResult {
    Ok(fuzzing::parse_stimpl_universe(path, directory)?)
}

pub fn check_translation_unit(_: &Path, path: &Path) -> CheckResult {
    require_items(fuzzing::count_decision_outcomes(&fs::read(path)?))
}

pub fn check_patch(_: &Path, path: &Path) -> CheckResult {
    Ok(fuzzing::apply_patch(path, "main.c", &["one", "two", "three"])?)
}

pub fn check_make_rule(_: &Path, path: &Path) -> CheckResult {
    require_items(fuzzing::count_prerequisites(&fs::read(path)?))
}

pub fn check_gcov_notes(_: &Path, path: &Path) -> CheckResult {
    require_items(fuzzing::count_flow_graphs(&fs::read(path)?))
}

pub fn check_gcov_counters(_: &Path, path: &Path) -> CheckResult {
    require_items(fuzzing::count_executed_functions(&fs::read(path)?))
}

fn require_items(item_count: usize) -> CheckResult {
    if item_count == 0 {
        return Err("the input has no item".into());
    }
    Ok(())
}
