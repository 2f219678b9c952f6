//! The Windows counterpart of `unix.rs`. Pipe I/O blocks here, so only the watchdog enforces timeouts.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command};
use std::time::Duration;

pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

pub fn signal_group(leader: u32, _is_forced: bool) {
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &leader.to_string()])
        .output();
}

pub fn wait_for_exit(child: &mut Child) {
    let _ = child.wait();
}

pub fn make_nonblocking(_: &ChildStdin) -> io::Result<()> {
    Ok(())
}

pub fn is_readable(_: &ChildStdout) -> bool {
    false
}

pub fn wait_for_pipes(stdin: Option<&ChildStdin>, _: &ChildStdout, _: Duration) -> bool {
    stdin.is_none()
}
