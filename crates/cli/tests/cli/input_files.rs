//! Experiment files and changed-file lists are decoded like subject files, and no key is ignored silently.

use crate::support::*;

const HISTORY: &str = "build,test,verdict,changed_files\n1,a,pass,x.c\n1,b,fail,x.c\n2,a,fail,y.c\n2,b,pass,y.c\n";

fn format_experiment(subject: &str, keys: &str) -> String {
    format!(
        "subjects = ['{subject}']\nmetrics = ['apfd']\nties = 'random'\n{keys}\n{}",
        format_techniques(&["optimal"])
    )
}

/// Creates a data directory with the CI history `ci`, and the subject `matrix`, which has no builds.
fn create_data_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write("data/ci.csv", HISTORY)
        .write("data/matrix/faults.csv", "test,fault\na,f1\nb,f2\n");
    directory
}

#[test]
#[cfg(unix)]
fn experiment_and_changed_files_can_be_gzipped_utf16() {
    let directory = create_data_directory();
    for (name, text) in [
        ("e.toml", &*format_experiment("ci", "")),
        ("x.txt", "b.c\r\n"),
        ("y.txt", "a.c\r\n"),
    ] {
        let bytes: Vec<u8> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        directory.write(name, bytes);
    }
    assert_succeeds(&mut directory.build_shell_command("gzip e.toml x.txt y.txt"));

    directory.run_ok("run e.toml.gz --data data --out out");
    assert_eq!(directory.read_csv("out/summary.csv")[0].get_number("mean"), 75.0);
    let order = "order --technique changed-files --history data/ci.csv --changed";
    assert_eq!(directory.run_words(&format!("{order} x.txt.gz")), "b a");
    assert_eq!(directory.run_words(&format!("{order} y.txt.gz")), "a b");
}

#[test]
fn key_without_effect_is_rejected() {
    let directory = create_data_directory();
    for (subject, line) in [
        ("matrix", "history = { warm_up = 1 }"),
        ("matrix", "time_pick = 'once'"),
        ("matrix", "suite_pick = 'random'"),
        ("ci", "versions = { count = 2 }"),
        ("ci", "protocol = 'one-order'"),
        ("ci", "faults = 'mutants'"),
    ] {
        let key = line.split(' ').next().unwrap();
        for keys in [line.to_owned(), format!("[[cases]]\n{line}")] {
            directory.write("x.toml", format_experiment(subject, &keys));
            directory.assert_fails_with("run x.toml --data data --out out", &[&format!("`{key}` has no effect")]);
        }
    }

    directory.write("x.toml", format_experiment("ci", "main_figure = 'boxs'"));
    directory.assert_fails_with("run x.toml --data data --out out", &["unknown figure `boxs`"]);
}

#[test]
fn inherited_key_needs_effect_in_only_one_case() {
    let keys = "history = { warm_up = 1 }\n[[cases]]\n[[cases]]\nsubjects = ['matrix']";
    let rows = create_data_directory().run_experiment(&format_experiment("ci", keys), "--data data");
    assert_eq!(rows.len(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn unwritable_stderr_changes_neither_output_nor_status() {
    let directory = TestDirectory::new();
    directory.write("history.csv", "build,test,verdict,unused\n1,a,pass,x\n1,b,fail,x\n");
    let script = "priolab order --technique recently-failed --history history.csv 2>/dev/full
        priolab order --technique missing 2>/dev/full || echo status $?";
    assert_eq!(
        assert_succeeds(&mut directory.build_shell_command(script)),
        "b\na\nstatus 1\n"
    );
}
