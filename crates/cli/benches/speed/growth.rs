//! Measures how the time of three commands grows when their input is ten times as large. Linear growth is 10-fold.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;
use priolab_model::{Rng, Seed};
use rand::RngExt;

use crate::table::{format_speedup, print_header, print_row};
use crate::timing::{measure_fastest, run_priolab};

const BUILD_COUNTS: [usize; 2] = [3000, 30_000];
const TESTS_PER_BUILD: usize = 10;
const NEW_TESTS_PER_BUILD: usize = 5;
const TESTS_PER_CHANGED_FILE: usize = 5;
const REPETITION_COUNT: usize = 3;

/// The name of each row, and its arguments. `OUT` is replaced by a new directory, so no stored scores are reused.
const COMMANDS: [(&str, &str); 3] = [
    ("`run ci`", "run ci --data history.csv --out OUT"),
    (
        "`order --technique vc --tests`",
        "order --technique vc --history history.csv --tests tests.txt",
    ),
    (
        "`order --technique changed-files`",
        "order --technique changed-files --tests test-paths.txt --changed changed.txt",
    ),
];

pub fn run_benchmark(directory: &Path) -> Result<()> {
    let input_directories = BUILD_COUNTS.map(|build_count| directory.join(build_count.to_string()));
    for (input_directory, build_count) in input_directories.iter().zip(BUILD_COUNTS) {
        write_inputs(input_directory, build_count)?;
    }

    print_header(
        "Growth on simulated inputs whose tests keep changing: seconds on one thread",
        &["", "3,000 builds", "30,000 builds", "growth"],
    );
    for (name, args) in COMMANDS {
        let small_seconds = measure_command(&input_directories[0], args)?;
        let large_seconds = measure_command(&input_directories[1], args)?;
        let cells = [
            format!("{small_seconds:.3}"),
            format!("{large_seconds:.3}"),
            format_speedup(large_seconds, small_seconds),
        ];
        print_row(name, &cells);
    }
    Ok(())
}

fn measure_command(directory: &Path, args: &str) -> Result<f64> {
    let mut repetition = 0;
    let (seconds, ()) = measure_fastest(REPETITION_COUNT, || {
        repetition += 1;
        let args = args.replace("OUT", &format!("out-{repetition}"));
        run_priolab(directory, &format!("{args} --threads 1"), None)
    })?;
    Ok(seconds)
}

/// Writes a history with the list of all its tests, and as many test paths with a list of changed files.
fn write_inputs(directory: &Path, build_count: usize) -> Result<()> {
    let mut rng = Seed::new(1).rng();
    let mut history = "build,test,failed,duration\n".to_owned();
    for build in 0..build_count {
        for test in (NEW_TESTS_PER_BUILD * build..).take(TESTS_PER_BUILD) {
            let failed = u8::from(rng.random_bool(0.05));
            writeln!(history, "{},t{test},{failed},{}", build + 1, 1 + test % 7)?;
        }
    }

    let test_count = NEW_TESTS_PER_BUILD * (build_count - 1) + TESTS_PER_BUILD;
    let tests: String = (0..test_count).map(|test| format!("t{test}\n")).collect();
    let test_paths: String = (0..test_count)
        .map(|test| format!("tests/{}::test_{test}\n", generate_path(&mut rng, test_count)))
        .collect();
    let changed_files: String = (0..test_count / TESTS_PER_CHANGED_FILE)
        .map(|_| format!("src/{}\n", generate_path(&mut rng, test_count)))
        .collect();

    fs::create_dir_all(directory)?;
    for (name, contents) in [
        ("history.csv", history),
        ("tests.txt", tests),
        ("test-paths.txt", test_paths),
        ("changed.txt", changed_files),
    ] {
        fs::write(directory.join(name), contents)?;
    }
    Ok(())
}

/// Returns a path whose words range from common to rare: the project, one of 20 packages, and one of `module_count`
/// modules.
fn generate_path(rng: &mut Rng, module_count: usize) -> String {
    let package = encode_as_letters(rng.random_range(0..20));
    let module = encode_as_letters(rng.random_range(0..module_count as u32));
    format!("shop/package{package}/module{module}.py")
}

/// Replaces each decimal digit with a letter, since `changed-files` ignores digits.
fn encode_as_letters(number: u32) -> String {
    number
        .to_string()
        .bytes()
        .map(|digit| char::from(digit - b'0' + b'a'))
        .collect()
}
