//! Starts the child processes of a measurement, and cleans up the processes and scratch files afterwards.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, io};

use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

use crate::error::{Error, IoContext, Result};
use crate::files;

/// The cause of a process's termination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Termination {
    /// Holds the exit status.
    Exited(i32),
    /// Holds the signal number.
    Crashed(i32),
    TimedOut,
    OutputLimitExceeded,
}

impl Termination {
    /// Classifies a fatal signal. `runtime/limits.c` enforces the CPU limit by SIGPROF and the output limit by SIGXFSZ.
    pub fn from_signal(signal: i32) -> Self {
        match Signal::from_named_raw(signal) {
            Some(Signal::PROF) => Self::TimedOut,
            Some(Signal::XFSZ) => Self::OutputLimitExceeded,
            _ => Self::Crashed(signal),
        }
    }

    /// Whether a resource limit terminated the test, which then has no valid result.
    pub fn reached_limit(self) -> bool {
        matches!(self, Self::TimedOut | Self::OutputLimitExceeded)
    }
}

pub struct Supervisor {
    /// The directory for builds and sandboxes. It is removed on drop.
    pub scratch_directory: PathBuf,
    interrupted: Arc<AtomicBool>,
}

impl Supervisor {
    pub fn new(interrupted: &Arc<AtomicBool>) -> Result<Self> {
        let parent = std::env::temp_dir();
        let temporary_directory = parent
            .canonicalize()
            .and_then(|parent| tempfile::TempDir::with_prefix_in("priolab-", parent));
        let scratch_directory = temporary_directory
            .io_context("create a scratch directory in", parent)?
            .keep();
        Ok(Self {
            scratch_directory,
            interrupted: interrupted.clone(),
        })
    }

    pub fn check_interrupted(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Runs `command` until it terminates or `timeout` expires, and returns its termination and time. `is_timed` excludes
    /// scheduler waits from the time. The inner error means that the process could not be started.
    pub fn run_command(
        &self,
        command: &mut Command,
        timeout: Option<Duration>,
        is_timed: bool,
    ) -> Result<io::Result<(Termination, Duration)>> {
        self.check_interrupted()?;
        let exit = priolab_system::run_program(command, timeout, is_timed, &self.interrupted);
        self.check_interrupted()?;
        Ok(exit.map(|exit| {
            let termination = match exit.status {
                None => Termination::TimedOut,
                Some(status) => match status.signal() {
                    Some(signal) => Termination::from_signal(signal),
                    None => Termination::Exited(status.code().unwrap_or_default()),
                },
            };
            (termination, exit.time)
        }))
    }

    /// Kills the descendants of tests that left their process group.
    pub fn kill_orphans(&self) {
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let pid = process
                .file_name()
                .to_str()
                .and_then(|name| Pid::from_raw(name.parse().ok()?));
            if let Some(pid) = pid
                && self.owns_process(&process.path())
            {
                let _ = kill_process(pid, Signal::KILL);
            }
        }
    }

    /// Whether the executable, standard output or standard error of a process is in the scratch directory.
    fn owns_process(&self, proc_directory: &Path) -> bool {
        ["exe", "fd/1", "fd/2"].into_iter().any(|link| {
            fs::read_link(proc_directory.join(link)).is_ok_and(|target| target.starts_with(&self.scratch_directory))
        })
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.kill_orphans();
        let _ = files::remove_scratch_path(&self.scratch_directory);
    }
}
