//! Runs one test on one build, and reduces its result to a hash that does not depend on the worker.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::hash::Hash;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::inputs::Inputs;
use super::sandbox::Sandbox;
use super::supervisor::{Supervisor, Termination};
use crate::error::{IoContext, Result, reject};
use crate::input::config::{Config, ResultComponent};
use crate::input::test_list::{SimpleCommand, Test};

/// A faulty version's time limit as a multiple of the original's time, in addition to `fault_timeout`.
const MAX_FAULTY_SLOWDOWN: u32 = 20;
/// An instrumented build's time limit as a multiple of the original's time, in addition to `timeout`.
const MAX_INSTRUMENTED_SLOWDOWN: u32 = 200;
/// The maximum number of bytes of the shell's standard error in an error message.
const MAX_QUOTED_STDERR_BYTES: usize = 500;

/// The state that all workers share.
pub struct Harness<'a> {
    pub config: &'a Config,
    pub tests: &'a [Test],
    pub inputs: &'a Inputs,
    pub supervisor: &'a Supervisor,
    pub core_count: u32,
}

impl Harness<'_> {
    /// Returns options with a wall-clock limit of `timeout` plus `extra_time`.
    pub fn make_launch_options<'a>(&self, program: &'a Path, extra_time: Duration) -> LaunchOptions<'a> {
        let wall_timeout = Duration::from_secs_f64(self.config.settings.timeout) + extra_time;
        let cpu_timeout = (wall_timeout + Duration::from_secs(1)) * self.core_count;
        LaunchOptions {
            program,
            wall_timeout,
            cpu_timeout,
            memory_factor: 1,
            env: &[],
            force_shell: false,
            is_timed: false,
            must_start: false,
        }
    }

    /// Limits a faulty version by CPU time, so that load on the machine causes no false detections.
    pub fn make_faulty_launch_options<'a>(&self, program: &'a Path, original_run: TestRun) -> LaunchOptions<'a> {
        let cpu_timeout =
            Duration::from_secs_f64(self.config.settings.fault_timeout) + original_run.time * MAX_FAULTY_SLOWDOWN;
        LaunchOptions {
            cpu_timeout,
            ..self.make_launch_options(program, cpu_timeout)
        }
    }

    /// Extends the timeout for the overhead of instrumentation, unless `original_run` reached a limit too.
    pub fn make_instrumented_launch_options<'a>(&self, program: &'a Path, original_run: TestRun) -> LaunchOptions<'a> {
        let extra_time = if original_run.termination.reached_limit() {
            Duration::ZERO
        } else {
            original_run.time * MAX_INSTRUMENTED_SLOWDOWN
        };
        self.make_launch_options(program, extra_time)
    }

    /// Returns `file:line` of `test` in the test list, for messages.
    pub fn format_test_location(&self, test: usize) -> String {
        format!("{}:{}", self.config.tests.display(), self.tests[test].line)
    }

    fn max_output_bytes(&self) -> u64 {
        u64::from(self.config.settings.output_mb) << 20
    }
}

/// The program and limits for one run of a test.
pub struct LaunchOptions<'a> {
    pub program: &'a Path,
    pub wall_timeout: Duration,
    pub cpu_timeout: Duration,
    /// Multiplies `memory_mb`, for instrumented builds.
    pub memory_factor: u64,
    pub env: &'a [(&'a str, &'a OsStr)],
    /// Starts a shell even for a simple command.
    pub force_shell: bool,
    /// Excludes scheduler waits from the time.
    pub is_timed: bool,
    /// Makes it an input error if the program is never started.
    pub must_start: bool,
}

/// The outcome of one run of a test.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TestRun {
    pub termination: Termination,
    /// The hash of the result components that `compare` selects.
    result_hash: u64,
    pub time: Duration,
}

impl TestRun {
    pub fn has_exited_normally(self) -> bool {
        matches!(self.termination, Termination::Exited(_))
    }

    /// Whether neither run reached a limit, and both have the same result.
    pub fn has_same_result(self, other: Self) -> bool {
        !self.termination.reached_limit() && !other.termination.reached_limit() && self.result_hash == other.result_hash
    }
}

/// Runs one test at a time in its own sandbox.
pub struct Worker<'a> {
    harness: &'a Harness<'a>,
    /// Contains the sandbox, the captured output and the files that the instrumentation writes.
    pub directory: PathBuf,
    /// Created by [`Self::prepare`].
    resources: Option<WorkerResources<'a>>,
}

struct WorkerResources<'a> {
    sandbox: Sandbox<'a>,
    /// Output is captured in files, since a child that outlives the test could keep a pipe open indefinitely.
    stdout: File,
    stderr: File,
    read_buffer: Vec<u8>,
}

impl<'a> Worker<'a> {
    pub fn new(harness: &'a Harness, index: usize) -> Self {
        // The path has the same length on every worker, since the size of the environment shifts stack addresses.
        let directory = harness.supervisor.scratch_directory.join(format!("worker-{index:04}"));
        Self {
            harness,
            directory,
            resources: None,
        }
    }

    /// Creates the sandbox on first use, so that an idle worker never copies the inputs.
    pub fn prepare(&mut self) -> Result<()> {
        if self.resources.is_some() {
            return Ok(());
        }
        fs::create_dir_all(self.directory.join("bin")).io_context("create", &self.directory)?;
        let stdout = self.create_capture_file("stdout")?;
        let stderr = self.create_capture_file("stderr")?;
        let sandbox = Sandbox::create(
            self.directory.join("sandbox"),
            self.harness.inputs,
            self.harness.supervisor,
        )?;
        self.resources = Some(WorkerResources {
            sandbox,
            stdout,
            stderr,
            read_buffer: Vec::new(),
        });
        Ok(())
    }

    fn create_capture_file(&self, name: &str) -> Result<File> {
        let path = self.directory.join(name);
        File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .io_context("create", &path)
    }

    /// Runs the test at `test_index`, and restores the sandbox.
    pub fn run_test(&mut self, test_index: usize, launch: &LaunchOptions) -> Result<TestRun> {
        self.prepare()?;
        let test = &self.harness.tests[test_index];
        if test.is_skipped {
            // A shell that cannot open a redirection exits with this status.
            return self.finish_run(Termination::Exited(1), Duration::ZERO);
        }
        let test_list = &self.harness.config.tests;
        let direct_command = if launch.force_shell {
            None
        } else {
            test.simple_command.as_ref()
        };
        let mut command = match self.build_command(test, direct_command, launch) {
            Err(error) if launch.must_start => reject!(test_list => test.line, "{error}"),
            command => command?,
        };
        // The runtime creates this marker, which shows that the shell started the program.
        let start_marker = (launch.must_start && direct_command.is_none()).then(|| self.directory.join("started"));
        if let Some(marker) = &start_marker {
            command.env("PRIOLAB_STARTED", marker);
        }

        let outcome = self
            .harness
            .supervisor
            .run_command(&mut command, Some(launch.wall_timeout), launch.is_timed)?;
        let (mut termination, time) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => reject!(test_list => test.line, "cannot start {}: {error}", launch.program.display()),
        };
        if let Some(marker) = start_marker
            && fs::remove_dir(marker).is_err()
        {
            let mut stderr = fs::read(self.directory.join("stderr")).unwrap_or_default();
            stderr.truncate(MAX_QUOTED_STDERR_BYTES);
            reject!(test_list => test.line, "the shell did not start the program: {}; correct the line or add its input",
                String::from_utf8_lossy(&stderr).trim());
        }
        // A shell reports a child's fatal signal as exit status 128 plus the signal number.
        if test.simple_command.is_none()
            && let Termination::Exited(status @ 129..160) = termination
        {
            termination = Termination::from_signal(status - 128);
        }
        self.finish_run(termination, time)
    }

    /// Builds the command for `test`. It goes through a shell unless `direct_command` is given.
    fn build_command(
        &self,
        test: &Test,
        direct_command: Option<&SimpleCommand>,
        launch: &LaunchOptions,
    ) -> Result<Command> {
        let resources = self.resources.as_ref().expect("the worker is prepared");
        let working_directory = resources.sandbox.root.join(&self.harness.inputs.working_directory);
        // Every build gets the same argv[0], since a program may print it.
        let program_name = format!("../../bin/{}", self.harness.config.name);

        let executable = if direct_command.is_some() {
            launch.program
        } else {
            Path::new("/bin/sh")
        };
        let mut command = Command::new(executable);
        command.stdin(std::process::Stdio::null());
        command.stdout(
            resources
                .stdout
                .try_clone()
                .io_context("duplicate a file handle in", &self.directory)?,
        );
        command.stderr(
            resources
                .stderr
                .try_clone()
                .io_context("duplicate a file handle in", &self.directory)?,
        );
        if let Some(direct_command) = direct_command {
            command.arg0(program_name).args(&direct_command.arguments);
            if let Some(file) = &direct_command.stdin {
                command.stdin(File::open(working_directory.join(file)).io_context("read", file)?);
            }
            if let Some(file) = &direct_command.stdout {
                command.stdout(File::create(working_directory.join(file)).io_context("create", file)?);
            }
        } else {
            self.link_program(launch.program)?;
            command
                .arg0("sh")
                .arg("-c")
                .arg(self.build_shell_script(test))
                .arg(program_name);
        }
        command.current_dir(working_directory);
        self.set_environment(&mut command, &resources.sandbox.root, launch);
        Ok(command)
    }

    /// Points the symbolic link `bin/NAME`, which the shell executes, to `program`.
    fn link_program(&self, program: &Path) -> Result<()> {
        let link = self.directory.join("bin").join(&self.harness.config.name);
        if !fs::read_link(&link).is_ok_and(|target| target == program) {
            let _ = fs::remove_file(&link);
            std::os::unix::fs::symlink(program, &link).io_context("create", &link)?;
        }
        Ok(())
    }

    fn build_shell_script(&self, test: &Test) -> OsString {
        let max_output_blocks = self.harness.max_output_bytes() / 512;
        let exec = if test.simple_command.is_some() { "exec" } else { "" };
        // The trap keeps the shell waiting while a program that timed out writes its coverage.
        let prefix = format!("ulimit -S -f {max_output_blocks}; ulimit -S -c 0; trap : XCPU; {exec} \"$0\" ");
        OsString::from_vec([prefix.as_bytes(), &test.text].concat())
    }

    fn set_environment(&self, command: &mut Command, sandbox_root: &Path, launch: &LaunchOptions) {
        let settings = &self.harness.config.settings;
        command.env_clear();
        for name in ["PATH", "LD_LIBRARY_PATH"] {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        command
            .env("LC_ALL", "C")
            .env("TZ", "UTC")
            .env("HOME", sandbox_root)
            .env("TMPDIR", sandbox_root)
            .envs(&settings.env);

        // Sanitizers reserve a very large address space, so they run without a memory limit.
        let uses_sanitizer = settings
            .flags
            .to_arguments()
            .iter()
            .any(|flag| flag.starts_with("-fsanitize="));
        let memory_bytes = if uses_sanitizer {
            0
        } else {
            launch.memory_factor * (u64::from(settings.memory_mb) << 20)
        };
        let cpu_microseconds = launch.cpu_timeout.as_micros();
        let output_bytes = self.harness.max_output_bytes();
        command.env(
            "PRIOLAB_LIMITS",
            format!("{cpu_microseconds:016} {output_bytes} {memory_bytes}"),
        );
        command.envs(launch.env.iter().copied());
    }

    /// Hashes the result of the test that just ran, and resets the capture files and the sandbox.
    fn finish_run(&mut self, mut termination: Termination, time: Duration) -> Result<TestRun> {
        let WorkerResources {
            sandbox,
            stdout,
            stderr,
            read_buffer,
        } = self.resources.as_mut().expect("the worker is prepared");
        let compared_components = &self.harness.config.settings.compare;
        let mut hasher = Xxh3::new();
        for (stream, component) in [(stdout, ResultComponent::Stdout), (stderr, ResultComponent::Stderr)] {
            let length = stream.metadata().io_context("read a file in", &self.directory)?.len();
            read_buffer.clear();
            if length >= self.harness.max_output_bytes() {
                termination = Termination::OutputLimitExceeded;
            } else if compared_components.contains(&component) {
                read_buffer.resize(length as usize, 0);
                stream
                    .read_exact_at(read_buffer, 0)
                    .io_context("read a file in", &self.directory)?;
            }
            hash_without_path(read_buffer, &self.directory, &mut hasher);
            if length > 0 {
                stream.set_len(0).io_context("truncate a file in", &self.directory)?;
            }
        }

        sandbox.reset(|path, contents| {
            if compared_components.contains(&ResultComponent::Files) {
                (path, contents.is_some()).hash(&mut hasher);
                hash_without_path(contents.unwrap_or_default(), &self.directory, &mut hasher);
            }
        })?;
        compared_components
            .contains(&ResultComponent::Status)
            .then_some(termination)
            .hash(&mut hasher);
        Ok(TestRun {
            termination,
            result_hash: hasher.digest(),
            time,
        })
    }
}

/// Hashes `text` without the occurrences of `path`, which differs between workers.
fn hash_without_path(text: &[u8], path: &Path, hasher: &mut Xxh3) {
    let needle = path.as_os_str().as_encoded_bytes();
    let mut segment_start = 0;
    for match_start in memchr::memmem::find_iter(text, needle) {
        text[segment_start..match_start].hash(hasher);
        segment_start = match_start + needle.len();
    }
    text[segment_start..].hash(hasher);
}
