//! The library, with subjects and techniques that exist only in memory.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use priolab::model::{Matrix, Subject};
use priolab::techniques::{OrderDependency, Recipe, RegistryEntry};
use priolab::{Data, Design, Error, Experiment, Overrides, Progress, Results, RunOptions};

use crate::support::*;

const HEADER: &str = "subjects = ['shop']\nmetrics = ['apfd']\nprotocol = 'one-order'\nsuite_count = 20\n";

/// Builds a subject with 4 tests and one fault, which only `detecting_test` detects.
fn build_subject(detecting_test: usize) -> Subject {
    let faults = Some(Matrix::from_rows(
        1,
        (0..4).map(|test| (test == detecting_test).then_some(0)),
    ));
    Subject {
        name: "shop".into(),
        tests: 4,
        faults,
        ..Subject::default()
    }
}

/// Cancels the run once the technique has been called `call_limit` times.
struct CancelAfter {
    call_limit: usize,
    call_count: Arc<AtomicUsize>,
}

impl Progress for CancelAfter {
    fn is_cancelled(&self) -> bool {
        self.call_count.load(Relaxed) >= self.call_limit
    }
}

/// Runs a technique that schedules `first_test` first, and returns its mean score and its number of calls.
fn run_technique(
    directory: &TestDirectory,
    subject: Subject,
    first_test: u32,
    call_limit: usize,
) -> (Result<f64, Error>, usize) {
    let progress = CancelAfter {
        call_limit,
        call_count: Arc::default(),
    };
    let call_count = Arc::clone(&progress.call_count);
    let entry = RegistryEntry::new("mine", first_test.to_string(), move |_| {
        let call_count = Arc::clone(&call_count);
        Ok(Recipe::ordering(OrderDependency::Constant, move |_, _| {
            call_count.fetch_add(1, Relaxed);
            vec![first_test]
        }))
    });
    let experiment = Experiment {
        name: "x".into(),
        path: None,
        text: [HEADER, &format_techniques(&["mine"])].concat(),
    };
    let design = Design::new(experiment, &priolab::registry().with(entry), &Overrides::default()).unwrap();
    let data = Data {
        subjects: vec![subject],
        ..Data::default()
    };
    let options = RunOptions {
        data,
        out: Some(directory.path("out")),
        ..RunOptions::default()
    };
    let single_thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let results = single_thread_pool.install(|| priolab::run(&design, &options, &progress));
    (
        results.map(|results| results.unwrap().summary[0].mean),
        progress.call_count.load(Relaxed),
    )
}

#[test]
fn cancelled_run_resumes_unless_its_subject_or_technique_changed() {
    for (detecting_test, first_test, mean, expected_call_count) in
        [(2, 2, 87.5, 15), (0, 2, 62.5, 20), (2, 3, 12.5, 20)]
    {
        let directory = TestDirectory::new();
        std::assert_matches!(
            run_technique(&directory, build_subject(2), 2, 5),
            (Err(Error::Cancelled), 5)
        );
        let (score, call_count) = run_technique(&directory, build_subject(detecting_test), first_test, usize::MAX);
        assert_eq!((score.unwrap(), call_count), (mean, expected_call_count));
        assert_eq!(
            priolab::report(&directory.path("out")).unwrap(),
            Results::read(&directory.path("out")).unwrap()
        );
    }
}

#[test]
fn design_error_has_the_span_of_the_invalid_value() {
    let text = "title = 'napdf'\nsubjects = ['shop']\nmetrics = ['napdf']\n[[techniques]]\nkind = 'kp'";
    let experiment = Experiment {
        name: "x".into(),
        path: None,
        text: text.into(),
    };
    let error = Design::new(experiment, &priolab::registry(), &Overrides::default())
        .err()
        .unwrap();
    assert_eq!(error.span, text.rfind("'napdf'").map(|start| start..start + 7));
}

#[test]
fn simulated_times_have_the_requested_spread() {
    let directory = TestDirectory::new();
    let logging_script = "import json, math, statistics, sys
for event in map(json.loads, sys.stdin):
    if event['event'] == 'session':
        logs = [math.log(time) for time in event['times']]
        with open('log', 'a') as log:
            print(statistics.stdev(logs), math.exp(statistics.median(logs)), file=log)
        print(json.dumps(event['tests']), flush=True)
";
    let technique = "[[techniques]]\nkind = 'command'\ncommand = ['python3', 'log.py']\ntimes = true";
    let header = "subjects = ['sim-tcas']\nmetrics = ['apfd']\nprotocol = 'one-order'\nsuite_count = 1\ntime_spread = [0, 0.5, 2]\n";
    let summary = directory
        .write("log.py", logging_script)
        .run_experiment(&[header, technique].concat(), "");
    assert_eq!(summary[1].get_text("suites"), "whole simulated-0.5");
    let logged_values: Vec<f64> = directory
        .read("log")
        .split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect();
    assert_eq!(logged_values.len(), 6);
    for (actual, spread) in logged_values.chunks(2).zip([0.0, 0.5, 2.0]) {
        assert!(
            (actual[0] - spread).abs() <= 0.06 * spread && (actual[1] / 0.001).ln().abs() < 0.2,
            "{actual:?}"
        );
    }
}
