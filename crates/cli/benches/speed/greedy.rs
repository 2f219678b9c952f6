//! Times a complete additional-greedy order on one thread, against the baseline loop over bitsets.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use priolab_model::{Budget, Seed, Subject};
use priolab_subjects::{Files, SubjectShape, load_files, simulate_subject};
use priolab_techniques::engine::Prioritizer;
use priolab_techniques::{Coverage, Recipe, Registry, Session, Suite, Ties};

use crate::matrix_writer::format_matrix;
use crate::table::{format_milliseconds, format_speedup, print_header, print_row};
use crate::timing::measure_fastest;
use crate::{baseline, build_default_recipe, get_data_directory};

/// Paths relative to `PUBLIC_DATA`. The second component is the subject's name.
const PUBLIC_MATRICES: [&str; 9] = [
    "fast/gzip_v1/gzip-line.txt",
    "fast/sed_v6/sed-line.txt",
    "fast/flex_v3/flex-branch.txt",
    "fast/grep_v3/grep-line.txt",
    "fast/chart_v0/chart-line.txt",
    "fast/math_v0/math-line.txt",
    "aga/la4j/state-map.txt",
    "aga/jsprit/state-map.txt",
    "aga/assertj-core/state-map.txt",
];
/// Test count and statement count of each simulated matrix. With `PUBLIC_DATA`, only the last is used.
const SIMULATED_SIZES: [(usize, usize); 3] = [(200, 1300), (800, 2200), (4400, 3700)];
const COLUMN_NAMES: [&str; 8] = [
    "input",
    "tests x requirements",
    "order",
    "baseline",
    "speedup",
    "read and order",
    "baseline",
    "speedup",
];

pub fn run_benchmark(directory: &Path) -> Result<()> {
    let registry = Registry::built_in();
    let recipe = build_default_recipe(registry.find_kind("additional").map_err(|message| anyhow!(message))?)?;

    let simulated_sizes = if let Some(data_directory) = get_data_directory("PUBLIC_DATA") {
        print_header("Additional greedy, in milliseconds", &COLUMN_NAMES);
        for file in PUBLIC_MATRICES {
            let name = file.split('/').nth(1).unwrap_or(file);
            benchmark_matrix(&recipe, name, &data_directory.join(file))?;
        }
        &SIMULATED_SIZES[2..]
    } else {
        print_header(
            "Additional greedy, in milliseconds (PUBLIC_DATA is not set)",
            &COLUMN_NAMES,
        );
        &SIMULATED_SIZES
    };

    for &(test_count, statement_count) in simulated_sizes {
        let path = write_simulated_matrix(directory, test_count, statement_count)?;
        benchmark_matrix(&recipe, "simulated", &path)?;
    }
    Ok(())
}

fn write_simulated_matrix(directory: &Path, test_count: usize, statement_count: usize) -> Result<PathBuf> {
    let shape = SubjectShape {
        tests: test_count,
        statements: statement_count,
        branches: statement_count / 3,
        ..SubjectShape::default()
    };
    let subject = simulate_subject("", &shape, Seed::new(1));
    let path = directory.join(format!("{test_count}.ids"));
    fs::write(&path, format_matrix(&subject.coverage["statement"], "ids"))?;
    Ok(path)
}

/// Prints the row of the coverage matrix at `path`. Fails unless priolab and the baseline give the same order.
fn benchmark_matrix(recipe: &Recipe, name: &str, path: &Path) -> Result<()> {
    let files = Files {
        coverage: Some(path.to_owned()),
        format: Some("coverage=ids".parse()?),
        ..Files::default()
    };
    let subject = load_files(&files)?;
    let (order_seconds, order) = measure_fastest(20, || compute_order(recipe, &subject))?;
    let (total_seconds, _) = measure_fastest(20, || compute_order(recipe, &load_files(&files)?))?;

    let (baseline_read_seconds, rows) = measure_fastest(3, || baseline::parse_ids(&fs::read_to_string(path)?))?;
    let (baseline_order_seconds, expected) = measure_fastest(3, || Ok(baseline::order_additional(&rows)))?;
    ensure!(order == expected, "priolab and the baseline order `{name}` differently");

    let mut cells = vec![format!(
        "{} x {}",
        subject.tests,
        subject.coverage["statement"].column_count()
    )];
    for (seconds, baseline_seconds) in [
        (order_seconds, baseline_order_seconds),
        (total_seconds, baseline_read_seconds + baseline_order_seconds),
    ] {
        cells.push(format_milliseconds(seconds));
        cells.push(format_milliseconds(baseline_seconds));
        cells.push(format_speedup(baseline_seconds, seconds));
    }
    print_row(name, &cells);
    Ok(())
}

fn compute_order(recipe: &Recipe, subject: &Subject) -> Result<Vec<u32>> {
    let coverage = Coverage::new(vec![&subject.coverage["statement"]]);
    let tests: Vec<u32> = (0..subject.tests as u32).collect();
    let suite = Suite {
        subject: "",
        index: 0,
        pool_ids: &tests,
        coverage: Some(&coverage),
        texts: None,
        ties: Ties::SuiteOrder,
        seed: Seed::new(1),
    };
    let session = Session {
        needs_whole_order: true,
        ..Session::first(&tests, None, Budget::FULL.to_test_limit(tests.len()))
    };
    Ok(Prioritizer::new(recipe, suite).compute_order(&session)?.tests.clone())
}
