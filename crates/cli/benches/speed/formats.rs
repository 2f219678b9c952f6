//! Measures the readers: `priolab inspect` on one simulated matrix in each file format.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use priolab_model::{Matrix, Seed};
use priolab_subjects::{SubjectShape, simulate_subject};

use crate::matrix_writer::{FORMATS, format_matrix};
use crate::table::print_row;
use crate::timing::measure_cost;
use crate::workload::{self, DEFAULT, MANY_FAULTS, MANY_TESTS, SMALL, Workload};

pub fn run_benchmark(directory: &Path) -> Result<()> {
    let workloads = [SMALL, DEFAULT, MANY_TESTS, MANY_FAULTS];
    let matrices = workloads.iter().map(simulate_matrix).collect::<Result<Vec<_>>>()?;

    workload::print_header("`priolab inspect` with each format", &workloads);
    for format in FORMATS {
        let mut cells = Vec::new();
        for matrix in &matrices {
            cells.push(measure_inspect(directory, matrix, format)?);
        }
        print_row(format, &cells);
    }
    Ok(())
}

/// Most formats are dense, so the cell count is limited: a matrix has 100 columns, except that [`MANY_FAULTS`]
/// keeps its columns and has fewer rows.
fn simulate_matrix(workload: &Workload) -> Result<Matrix> {
    let (tests, faults) = if workload.fault_count > DEFAULT.fault_count {
        (2600, workload.fault_count)
    } else {
        (workload.test_count, 100)
    };
    let shape = SubjectShape {
        tests,
        faults,
        ..SubjectShape::default()
    };
    simulate_subject("", &shape, Seed::new(1))
        .faults
        .context("the simulated subject has no fault matrix")
}

fn measure_inspect(parent_directory: &Path, matrix: &Matrix, format: &str) -> Result<String> {
    let role = match format {
        "coverage-py" | "lcov" | "gzoltar" => "coverage",
        _ => "faults",
    };
    let temporary_directory = tempfile::tempdir_in(parent_directory)?;
    let directory = temporary_directory.path();
    fs::create_dir(directory.join("subject"))?;
    fs::write(
        directory.join(format!("subject/{role}.txt")),
        format_matrix(matrix, format),
    )?;
    measure_cost(
        directory,
        &format!("inspect subject --data subject --format {role}={format}"),
    )
}
