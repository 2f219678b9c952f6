//! Process groups and pipes on Linux and macOS.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{ioctl_fionbio, retry_on_intr};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// Sends SIGKILL if `is_forced` is set. Otherwise sends SIGXCPU, which a program can handle to flush its output.
pub fn signal_group(leader: u32, is_forced: bool) {
    let signal = if is_forced { Signal::KILL } else { Signal::XCPU };
    if let Some(group) = Pid::from_raw(leader.cast_signed()) {
        let _ = kill_process_group(group, signal);
    }
}

/// Waits without reaping the child, so that its process ID cannot be reused before its group is killed.
pub fn wait_for_exit(child: &mut Child) {
    let _ = retry_on_intr(|| {
        waitid(
            WaitId::Pid(Pid::from_child(child)),
            WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
        )
    });
}

pub fn make_nonblocking(stdin: &ChildStdin) -> io::Result<()> {
    Ok(ioctl_fionbio(stdin, true)?)
}

/// Whether a read from `stdout` would return without blocking.
pub fn is_readable(stdout: &ChildStdout) -> bool {
    wait_for_pipes(None, stdout, Duration::ZERO)
}

/// Waits up to `timeout` until `stdin` is writable or `stdout` is readable. Returns whether `stdout` is readable.
pub fn wait_for_pipes(stdin: Option<&ChildStdin>, stdout: &ChildStdout, timeout: Duration) -> bool {
    let mut pipes = vec![PollFd::new(stdout, PollFlags::IN)];
    pipes.extend(stdin.map(|stdin| PollFd::new(stdin, PollFlags::OUT)));
    poll(&mut pipes, timeout.try_into().ok().as_ref()).is_ok() && !pipes[0].revents().is_empty()
}
