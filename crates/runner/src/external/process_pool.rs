//! Reuses the processes of an external program across suites, so that a run does not start one per replay.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use priolab_system::Coprocess;
use priolab_techniques::Failure;

/// A process is started only if none is idle, so there are no more processes than threads.
pub struct ProcessPool {
    /// The program, followed by its arguments.
    arguments: Vec<String>,
    working_directory: PathBuf,
    idle_processes: Mutex<Vec<Coprocess>>,
}

impl ProcessPool {
    pub fn new(arguments: Vec<String>, working_directory: PathBuf) -> Self {
        Self {
            arguments,
            working_directory,
            idle_processes: Mutex::default(),
        }
    }

    /// Returns an idle process, or starts a new one.
    pub fn acquire_process(&self) -> Result<Coprocess, Failure> {
        if let Some(process) = self.idle_processes.lock().unwrap_or_else(PoisonError::into_inner).pop() {
            return Ok(process);
        }
        self.spawn_process().map_err(|error| {
            let program = &self.arguments[0];
            Failure(format!(
                "cannot start `{program}`: {error}; `command` is a list with one item per argument"
            ))
        })
    }

    pub fn release_process(&self, process: Coprocess) {
        self.idle_processes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(process);
    }

    fn spawn_process(&self) -> std::io::Result<Coprocess> {
        // Whether `Command` resolves a relative path against `current_dir` depends on the platform.
        let program = &self.arguments[0];
        let program_path = if program.contains('/') {
            std::path::absolute(self.working_directory.join(program))?
        } else {
            program.into()
        };

        let mut command = Command::new(program_path);
        command.args(&self.arguments[1..]).current_dir(&self.working_directory);
        Coprocess::start(&mut command)
    }
}
