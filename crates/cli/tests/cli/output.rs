//! Snapshots of the output of each successful command.

use crate::support::*;

#[test]
fn help_describes_each_command() {
    let directory = TestDirectory::new();
    for command in [
        "run", "merge", "report", "publish", "list", "fetch", "inspect", "order", "score",
    ] {
        directory.record_output(&format!("{command} --help"));
    }
}

#[test]
fn list_prints_experiments_techniques_metrics_and_formats() {
    TestDirectory::new().record_output("list");
}

#[test]
fn inspect_describes_a_subject_a_history_and_a_package() {
    let directory = TestDirectory::with_shop();
    write_sir_package(&directory, "data/tcas");
    for arguments in [
        "inspect shop",
        "inspect history.csv",
        "inspect --data data",
        "inspect data/tcas",
    ] {
        directory.record_output(arguments);
    }
}

#[test]
fn run_report_and_publish_print_their_summaries() {
    let directory = TestDirectory::with_shop();
    directory.record_output("run shop.toml --out out");
    directory.record_output("report out");
    directory.record_output("publish out --to published");
    directory.record_output("run ci --data history.csv --out ci");
}

#[test]
fn order_and_score_print_text_and_json() {
    let directory = TestDirectory::with_shop();
    let order = "order --technique additional --coverage shop/coverage.csv --times shop/times.csv";
    directory.record_output(order);
    directory.record_output(&format!("{order} --budget 50% --json"));

    directory.write("order.txt", directory.run_ok(order));
    let score = "score --order order.txt --faults shop/faults.csv --times shop/times.csv";
    directory.record_output(score);
    directory.record_output(&format!("{score} --json"));
}
