//! Tests of process groups, timeouts and coprocesses.

#![cfg(unix)]

use std::io::Read;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use priolab_system::{Coprocess, ResponseError, run_program};

const LONG_TIMEOUT: Duration = Duration::from_secs(60);

fn create_shell_command(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// Returns the exit code of `script`, and everything that it and its descendants write to stdout.
fn run_script(script: &str, timeout: Duration, is_cancelled: bool) -> (Option<i32>, String) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let exit = run_program(
        create_shell_command(script).stdout(writer),
        Some(timeout),
        false,
        &Arc::new(is_cancelled.into()),
    )
    .unwrap();
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    (exit.status.and_then(|status| status.code()), output)
}

#[test]
fn descendants_are_killed_when_program_exits() {
    assert_eq!(
        run_script("(sleep 20; echo survived) & echo done; exit 3", LONG_TIMEOUT, false),
        (Some(3), "done\n".into())
    );
}

#[test]
fn timeout_sends_sigxcpu_before_sigkill_and_cancellation_kills_immediately() {
    let script = "ulimit -c 0; trap 'echo warned' XCPU; sleep 20 & wait; sleep 20; echo survived";
    assert_eq!(
        run_script(script, Duration::from_secs(1), false),
        (None, "warned\n".into())
    );
    assert_eq!(run_script(script, LONG_TIMEOUT, true), (None, String::new()));
}

#[test]
fn time_without_queue_wait_includes_sleep() {
    let exit = run_program(&mut create_shell_command("exec sleep 0.3"), None, true, &Arc::default()).unwrap();
    assert!(exit.time > Duration::from_millis(100), "{exit:?}");
}

#[test]
fn coprocess_handles_lines_larger_than_pipe_buffer() {
    let mut program = Coprocess::start(&mut create_shell_command("cat")).unwrap();
    for line in ["short".to_owned(), "long".repeat(100_000)] {
        program.queue_line(&line);
        assert_eq!(
            program.send_request(usize::MAX, LONG_TIMEOUT).unwrap(),
            format!("{line}\n").as_bytes()
        );
    }
}

#[test]
fn coprocess_reports_cause_of_missing_response() {
    let get_request_error = |script, timeout| {
        Coprocess::start(&mut create_shell_command(script))
            .unwrap()
            .send_request(100, timeout)
            .unwrap_err()
    };
    assert!(
        matches!(get_request_error("exit 3", LONG_TIMEOUT), ResponseError::Exited(status) if status.code() == Some(3))
    );
    assert!(matches!(
        get_request_error("exec >&-; sleep 20", LONG_TIMEOUT),
        ResponseError::OutputClosed
    ));
    assert!(matches!(
        get_request_error("printf half; sleep 20", Duration::from_millis(100)),
        ResponseError::TimedOut(_)
    ));
}

#[test]
fn coprocess_rejects_output_between_requests() {
    let directory = tempfile::tempdir().unwrap();
    let script =
        "read q; echo first; until [ -e go ]; do sleep 0.01; done; echo stray; touch said; read q; echo second";
    let mut program = Coprocess::start(create_shell_command(script).current_dir(&directory)).unwrap();
    program.queue_line("1");
    assert_eq!(program.send_request(100, LONG_TIMEOUT).unwrap(), b"first\n");
    std::fs::write(directory.path().join("go"), "").unwrap();
    while !directory.path().join("said").exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    program.queue_line("2");
    assert!(matches!(
        program.send_request(100, LONG_TIMEOUT),
        Err(ResponseError::UnexpectedOutput)
    ));
}
