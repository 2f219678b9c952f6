//! `priolab score`

use priolab::techniques::metrics;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

/// Tests a to d take 1, 2, 3 and 4 seconds. Fault x, of severity 3, is detected by b and d; y by c.
fn create_example(order: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("faults.csv", "test,x,y\na,0,0\nb,1,0\nc,0,1\nd,1,0\n")
        .write("times.csv", "test,time\na,1\nb,2\nc,3\nd,4\n")
        .write("severities.csv", "fault,severity\nx,3\ny,1\n")
        .write("coverage.csv", "test,p,q\na,1,0\nb,0,0\nc,0,0\nd,1,1\n")
        .write("order.txt", order.replace(' ', "\n"));
    directory
}

const SCORE: &str = "score --order order.txt --faults faults.csv --times times.csv --coverage coverage.csv";

#[test]
fn complete_order_gives_the_scores_of_the_worked_example() {
    // apfd: 1 − (2 + 3) / 8 + 1/8. apsc: 1 − (1 + 4) / 8 + 1/8. apfdc: (3·(9 − 1) + (7 − 1.5)) / (10·4).
    assert_eq!(
        create_example("a b c d").run_words(&format!("{SCORE} --severities severities.csv")),
        "apfd 50 napfd 50 apsc 50 apfdc 73.75 recall 100 tests-to-first-failure 2 time-to-first-failure 3"
    );
}

#[test]
fn partial_order_is_penalized_for_missed_faults() {
    let directory = create_example("b a");
    // apfd-ta: ((3 − 1) − 3/2) / 2 / 3, since c would have come next.
    let expected = [
        ("napfd", "37.5"),
        ("apfd-detected", "75"),
        ("apfd-penalised", "25"),
        ("apfd-ta", "8.3333"),
    ];
    for (metric, score) in expected {
        assert_eq!(directory.run_words(&format!("{SCORE} --metric {metric}")), score);
    }
    assert_eq!(
        directory.run_words(&format!("{SCORE} --metric recall --json")),
        r#"{"recall":50.0}"#
    );
    directory.assert_fails(&format!("{SCORE} --metric apfd"));
}

#[test]
fn invalid_order_is_rejected_with_its_line() {
    create_example("a b a").assert_fails(SCORE);
    create_example("a e").assert_fails(SCORE);
    create_example("").assert_fails(SCORE);
    create_example("a").assert_fails("score --order order.txt --faults faults.csv --metric apfdc");
}

#[test]
fn order_is_read_from_standard_input() {
    let line = "priolab order --technique additional --coverage shop/coverage.csv |
        priolab score --order - --faults shop/faults.csv --metric recall";
    assert_eq!(
        assert_succeeds(&mut TestDirectory::with_shop().build_shell_command(line)),
        "100\n"
    );
}

/// Generates, for 1 to 6 tests, each test's row of the fault matrix, each test's time, and a non-empty prefix of an order.
fn generate_inputs() -> impl Strategy<Value = (Vec<&'static str>, Vec<&'static str>, Vec<usize>)> {
    (1..7usize).prop_flat_map(|test_count| {
        let matrix_row = prop::sample::select(vec!["0,0", "0,1", "1,0", "1,1"]);
        let time = prop::sample::select(vec!["0", "0.000000001", "1", "9000000"]);
        let order = prop::sample::subsequence(Vec::from_iter(0..test_count), 1..=test_count).prop_shuffle();
        (
            prop::collection::vec(matrix_row, test_count),
            prop::collection::vec(time, test_count),
            order,
        )
    })
}

fn format_table(header: &str, rows: &[&str]) -> String {
    let mut text = format!("{header}\n");
    for (test, row) in rows.iter().enumerate() {
        text += &format!("t{test},{row}\n");
    }
    text
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn scores_are_within_the_range_of_their_metric((matrix_rows, times, order) in generate_inputs()) {
        let matrix = format_table("test,x,y", &matrix_rows);
        let directory = TestDirectory::new();
        directory
            .write("faults.csv", &matrix)
            .write("coverage.csv", &matrix)
            .write("times.csv", format_table("test,time", &times))
            .write("order.txt", order.iter().map(|test| format!("t{test}\n")).collect::<String>());

        let test_count = times.len() as f64;
        let has_fault = matrix_rows.iter().any(|row| row.contains('1'));
        for metric in metrics::ALL {
            let output = directory.build_command(&format!("{SCORE} --metric {}", metric.name)).output().unwrap();
            let Ok(score) = String::from_utf8_lossy(&output.stdout).trim().parse::<f64>() else {
                assert_error(&output, &[]);
                prop_assert!(!(has_fault && metric.name == "napfd"), "napfd is defined for every order");
                continue;
            };
            let range = match metric.name {
                "apfd-ta" | "apsc-ta" => f64::MIN..=100.0,
                "apfd-penalised" => -50.0..=100.0,
                "tests-to-first-failure" => 1.0..=test_count,
                "time-to-first-failure" => 0.0..=9e6 * test_count,
                _ => 0.0..=100.0,
            };
            prop_assert!(range.contains(&score), "{} is {score}", metric.name);
        }
    }
}
