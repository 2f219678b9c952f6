//! Times FAST-all on a million synthetic tests, generated as the "small" tests of Miranda et al. (2018) are.

use std::path::Path;

use anyhow::Result;
use priolab_model::{Matrix, STATEMENT, Seed, Subject};
use priolab_techniques::Registry;
use priolab_techniques::engine::{OrderOptions, next_order};
use rand::RngExt;

use crate::table::{print_header, print_row};
use crate::timing::measure_fastest;

const TEST_COUNT: usize = 1_000_000;
const REQUIREMENT_COUNT: usize = 1001;

pub fn run_benchmark(_directory: &Path) -> Result<()> {
    let mut rng = Seed::new(1).rng();
    let rows = (0..TEST_COUNT).map(|_| {
        let draw_count = rng.random_range(75..125);
        Vec::from_fn(draw_count, |_| rng.random_range(0..REQUIREMENT_COUNT))
    });
    let subject = Subject {
        tests: TEST_COUNT,
        coverage: [(STATEMENT.to_owned(), Matrix::from_rows(REQUIREMENT_COUNT, rows))].into(),
        ..Subject::default()
    };

    let (recipe, _) = Registry::built_in()
        .find_kind("fast")?
        .configure("select = 'all'".parse()?)?;
    let (seconds, _) = measure_fastest(3, || Ok(next_order(&subject, &recipe, &OrderOptions::default())?))?;
    print_header("A million synthetic tests, signatures included", &["", "seconds"]);
    print_row("FAST-all", &[format!("{seconds:.2}")]);
    Ok(())
}
