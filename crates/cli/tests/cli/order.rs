//! `priolab order`

use serde_json::{Value, json};

use crate::support::*;

const FILES: &str =
    "--coverage shop/coverage.csv --times shop/times.csv --faults shop/faults.csv --history history.csv";

/// Returns the orders of the three sessions of the paper's example, in which three tests run and a detected fault is fixed.
fn replay_table_2(technique: &str) -> Vec<String> {
    let directory = TestDirectory::new();
    let format_row = |(test, covered_count): (usize, &usize)| {
        format!(
            "t{test}{}{}\n",
            ",1".repeat(*covered_count),
            ",0".repeat(10 - covered_count)
        )
    };
    let rows: String = (1..).zip(&[2, 4, 5, 5, 2, 3, 5]).map(format_row).collect();
    directory.write("coverage.csv", format!("test,a,b,c,d,e,f,g,h,i,j\n{rows}"));
    let (mut history, mut remaining_faults) = ("build,test,verdict\n".to_owned(), vec!["t2", "t4", "t6", "t7"]);
    let run_session = |build| {
        let history_option = if build == 1 { "" } else { "--history history.csv" };
        let order = directory.run_words(&format!(
            "order --technique {technique} --coverage coverage.csv {history_option}"
        ));
        for test in order.split(' ').take(3) {
            history += &format!(
                "{build},{test},{}\n",
                if remaining_faults.contains(&test) {
                    "fail"
                } else {
                    "pass"
                }
            );
            remaining_faults.retain(|&faulty_test| faulty_test != test);
        }
        directory.write("history.csv", &history);
        order.replace(['t', ' '], "")
    };
    (1..=3).map(run_session).collect()
}

#[test]
fn history_techniques_reproduce_table_2_of_khalilian_2012() {
    assert_eq!(replay_table_2("kp"), ["1234567", "4567123", "7123456"]);
    assert_eq!(replay_table_2("cc --set alpha=0.5"), ["3472615", "4726153", "6152347"]);
    assert_eq!(replay_table_2("vc"), ["3472615", "2615473", "5473261"]);
}

#[test]
fn other_variants_of_vc_differ_from_table_2() {
    let example_orders = replay_table_2("vc");
    for choice in [
        "reading=printed",
        "reading=fitted",
        "divide=all-by-finished",
        "divide=wait-by-finished",
        "divide=nothing",
    ] {
        assert_ne!(
            replay_table_2(&format!("vc --set {choice}")),
            example_orders,
            "{choice}"
        );
    }
}

#[test]
fn every_technique_returns_a_permutation_and_respects_both_budget_units() {
    let directory = TestDirectory::with_shop();
    for kind in list_kinds() {
        let run_json = |budget: &str| -> Value {
            serde_json::from_str(&directory.run_ok(&format!("order --technique {kind} {FILES} {budget} --json")))
                .unwrap()
        };
        let text_output = directory.run_words(&format!("order --technique {kind} {FILES}"));
        let mut tests: Vec<&str> = text_output.split(' ').collect();
        let full_order = run_json("");
        assert_eq!(
            (&full_order["order"], &full_order["seconds"], &full_order["tests"]),
            (&json!(tests), &json!(36.0), &json!(10))
        );
        assert_eq!(
            full_order["gap"],
            if kind.starts_with("ilp") {
                json!(0.0)
            } else {
                Value::Null
            },
            "{kind}"
        );
        tests.sort_unstable();
        tests.dedup();
        assert_eq!(tests.len(), 10, "{kind}");
        assert_eq!(run_json("--budget 35%")["order"].as_array().unwrap().len(), 3, "{kind}");
        let seconds = run_json("--budget 50 --budget-of time")["seconds"].as_f64().unwrap();
        assert!(seconds > 0.0 && seconds <= 18.0, "{kind} takes {seconds}");
    }
}

#[test]
fn absent_option_controls_the_priority_of_unlisted_tests() {
    let directory = TestDirectory::new();
    directory.write(
        "past.csv",
        "build,test,verdict\n1,a,pass\n1,b,pass\n2,a,pass\n2,b,pass\n3,b,pass\n3,c,pass\n",
    );
    // Priorities with `--absent unchanged`: a .25, b .125, c .5. With `--absent waited`: a .625, b .125, c .5.
    let run_order = |options: &str| directory.run_words(&format!("order --technique kp --history past.csv {options}"));
    assert_eq!([run_order(""), run_order("--absent waited")], ["c a b", "a c b"]);
    directory.write("tests.txt", "a\nc\nnew\n");
    assert_eq!(
        [
            run_order("--tests tests.txt"),
            run_order("--tests tests.txt --absent Unchanged")
        ],
        ["new a c", "new c a"]
    );
}

#[test]
fn tests_without_names_are_numbered_from_1() {
    let directory = TestDirectory::new();
    directory.write("coverage.ids", "7\n\n7 9\n");
    assert_eq!(
        directory.run_words("order --technique total --coverage coverage.ids"),
        "3 1 2"
    );
    assert!(
        directory
            .run_ok("order --technique total --coverage coverage.ids --json")
            .contains("[3,1,2]")
    );
}

#[test]
fn parameters_accept_any_letter_case_and_short_decimals() {
    let directory = TestDirectory::with_shop();
    let run_order = |technique: &str| directory.run_words(&format!("order {FILES} --technique {technique}"));
    assert_eq!(run_order("CC --set alpha=.9"), run_order("cc --set alpha=0.9"));
    assert_ne!(run_order("cc --set alpha=0"), run_order("cc --set alpha=0.9"));
    assert_eq!(
        run_order("total --set per_time=TRUE"),
        run_order("total --set per_time=true")
    );
    assert_ne!(run_order("random"), run_order("random --seed 2"));
    assert_ne!(run_order("kp"), run_order("kp --ties random"));
}

#[test]
fn missing_inputs_and_invalid_options_are_rejected() {
    let directory = TestDirectory::with_shop();
    let cases = &[
        "total",
        "optimal",
        "kp --budget-of time",
        "kp --budget 0.3",
        "kp --budget 150%",
        "kp --set alpha",
        "kp --set alpha=nan",
        "kp --set alpha=[0.1,0.2]",
        "kp --ties randon",
        "rockt",
    ];
    for technique in cases {
        directory.assert_fails(&format!("order --history history.csv --technique {technique}"));
    }
}
