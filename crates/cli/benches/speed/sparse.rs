//! Measures `priolab order` on a sparse coverage matrix of 100,000 simulated tests by 1,000,000 requirements.

use std::fs;
use std::path::Path;

use anyhow::Result;
use priolab_model::{Rng, Seed};
use priolab_techniques::{CoverageNeed, Registry};
use rand::RngExt;

use crate::build_default_recipe;
use crate::table::{print_header, print_row};
use crate::timing::{get_cost_unit, measure_cost};

const TEST_COUNT: usize = 100_000;
const REQUIREMENT_COUNT: usize = 1_000_000;

pub fn run_benchmark(directory: &Path) -> Result<()> {
    let mut rng = Seed::new(1).rng();
    fs::write(
        directory.join("scattered.ids"),
        generate_matrix(&mut rng, generate_scattered_row),
    )?;
    fs::write(
        directory.join("blocks.ids"),
        generate_matrix(&mut rng, generate_block_row),
    )?;

    let title = format!("A complete order of 100,000 sparse tests: {}", get_cost_unit());
    print_header(&title, &["", "scattered", "in blocks"]);
    for kind in Registry::built_in().kinds() {
        let recipe = build_default_recipe(kind)?;
        if !matches!(recipe.coverage, CoverageNeed::Required(_)) || recipe.needs_times {
            continue;
        }

        let mut cells = Vec::new();
        for file in ["scattered.ids", "blocks.ids"] {
            cells.push(measure_cost(
                directory,
                &format!("order --technique {} --coverage {file}", kind.name),
            )?);
        }
        print_row(&kind.name, &cells);
    }
    Ok(())
}

/// Generates a coverage matrix in the `ids` format.
fn generate_matrix(rng: &mut Rng, generate_row: fn(&mut Rng) -> Vec<usize>) -> String {
    let mut text = String::new();
    for _ in 0..TEST_COUNT {
        text.extend(generate_row(rng).iter().map(|id| format!("{id} ")));
        text.push('\n');
    }
    text
}

/// Draws requirements uniformly.
fn generate_scattered_row(rng: &mut Rng) -> Vec<usize> {
    let draw_count = rng.random_range(10..90);
    (0..draw_count)
        .map(|_| rng.random_range(0..REQUIREMENT_COUNT))
        .collect()
}

/// Draws ranges of consecutive requirements, skewed towards low ids.
fn generate_block_row(rng: &mut Rng) -> Vec<usize> {
    let block_count = rng.random_range(2..12);
    let mut row = Vec::new();
    for _ in 0..block_count {
        let start = (rng.random::<f64>().powi(3) * REQUIREMENT_COUNT as f64) as usize;
        row.extend(start..start + rng.random_range(3..25));
    }
    row
}
