//! Simulated subjects for the scaling benchmarks. Each large workload scales one dimension of [`DEFAULT`].

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use priolab_model::Seed;
use priolab_subjects::{SubjectShape, simulate_subject};

use crate::matrix_writer::format_matrix;
use crate::table;
use crate::timing::get_cost_unit;

const STATEMENT_COUNT: usize = 500;

/// The dimensions of a simulated subject and of the experiment on it.
#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub test_count: usize,
    pub suite_size: usize,
    pub suite_count: usize,
    pub session_count: usize,
    pub fault_count: usize,
}

pub const SMALL: Workload = Workload {
    name: "small",
    test_count: 100,
    suite_size: 20,
    suite_count: 2,
    session_count: 5,
    fault_count: 10,
};
pub const DEFAULT: Workload = Workload {
    name: "default",
    test_count: 13_000,
    suite_size: 4000,
    suite_count: 2,
    session_count: 30,
    fault_count: 500,
};
pub const MANY_TESTS: Workload = Workload {
    name: "130,000 tests",
    test_count: 130_000,
    ..DEFAULT
};
const LARGE_SUITES: Workload = Workload {
    name: "40,000 per suite",
    test_count: 40_000,
    suite_size: 40_000,
    ..DEFAULT
};
const MANY_SUITES: Workload = Workload {
    name: "10,000 suites",
    suite_size: 20,
    suite_count: 10_000,
    fault_count: 50,
    ..DEFAULT
};
pub const MANY_SESSIONS: Workload = Workload {
    name: "300 sessions",
    session_count: 300,
    ..DEFAULT
};
pub const MANY_FAULTS: Workload = Workload {
    name: "5,000 faults",
    fault_count: 5000,
    ..DEFAULT
};
pub const ALL: [Workload; 7] = [
    SMALL,
    DEFAULT,
    MANY_TESTS,
    LARGE_SUITES,
    MANY_SUITES,
    MANY_SESSIONS,
    MANY_FAULTS,
];

impl Workload {
    /// Writes the subject to `directory/subject`, and a CI history of it to `directory/history.csv`.
    pub fn write_subject(&self, directory: &Path) -> Result<()> {
        let shape = SubjectShape {
            tests: self.test_count,
            faults: self.fault_count,
            branches: STATEMENT_COUNT,
            statements: STATEMENT_COUNT,
            ..SubjectShape::default()
        };
        let subject = simulate_subject("", &shape, Seed::new(1));
        let faults = subject.faults.context("the simulated subject has no fault matrix")?;
        let times = subject.times.context("the simulated subject has no test durations")?;

        let mut history = "build,test,failed\n".to_owned();
        for build in 0..self.session_count {
            for test in self.list_suite_tests(build) {
                writeln!(
                    history,
                    "{build},t{test},{}",
                    u8::from(faults.row(test).contains(build))
                )?;
            }
        }

        let mut plan = String::new();
        for suite_index in 0..self.suite_count {
            plan.extend(self.list_suite_tests(suite_index).map(|test| format!("t{test} ")));
            plan.push('\n');
        }

        let files = [
            (
                "subject/tests.txt",
                (0..self.test_count).map(|test| format!("t{test}\n")).collect(),
            ),
            (
                "subject/statement.matrix",
                format_matrix(&subject.coverage["statement"], "rows"),
            ),
            ("subject/faults.ids", format_matrix(&faults, "ids")),
            (
                "subject/times.txt",
                times.iter().map(|time| format!("{time}ns\n")).collect(),
            ),
            ("subject/plans/plan.txt", plan),
            ("history.csv", history),
        ];
        fs::create_dir_all(directory.join("subject/plans"))?;
        for (name, contents) in files {
            fs::write(directory.join(name), contents)?;
        }
        Ok(())
    }

    /// Lists evenly spaced tests of the pool, from an offset that depends on `suite_index`.
    fn list_suite_tests(&self, suite_index: usize) -> impl Iterator<Item = usize> {
        let stride = self.test_count / self.suite_size;
        (0..self.suite_size).map(move |position| (suite_index * 7 + position * stride) % self.test_count)
    }
}

/// Prints the header of a table with one column per workload.
pub fn print_header(title: &str, workloads: &[Workload]) {
    let mut column_names = vec![""];
    column_names.extend(workloads.iter().map(|workload| workload.name));
    table::print_header(
        &format!("{title} on simulated subjects: {}", get_cost_unit()),
        &column_names,
    );
}
