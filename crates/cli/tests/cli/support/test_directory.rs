//! A temporary working directory for the binary, with snapshot tests of what the binary prints.
//!
//! [`TestDirectory::assert_fails`] and [`TestDirectory::record_output`] append to a transcript. When the directory is
//! dropped, the transcript is compared with a file under `snapshots/` that is named after the test. To accept changed
//! output, run the tests with `INSTA_UPDATE=always` and review the diff.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::{CsvRow, assert_error, assert_succeeds, get_repository_root, parse_csv};

pub const BINARY: &str = env!("CARGO_BIN_EXE_priolab");

/// The bytes of each file below a directory, by relative path.
pub type FileContents = BTreeMap<PathBuf, Vec<u8>>;

thread_local! {
    /// The number of transcripts that the current test has compared. Each test runs on its own thread.
    static TRANSCRIPT_COUNT: Cell<usize> = const { Cell::new(0) };
}

pub fn read_files(root: &Path) -> FileContents {
    let mut files = FileContents::new();
    let mut pending_paths = vec![root.to_owned()];
    while let Some(path) = pending_paths.pop() {
        if path.is_dir() {
            pending_paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let relative_path = path.strip_prefix(root).unwrap().to_owned();
            files.insert(relative_path, std::fs::read(&path).unwrap());
        }
    }
    files
}

pub struct TestDirectory {
    root: TempDir,
    transcript: RefCell<String>,
}

impl TestDirectory {
    pub fn new() -> Self {
        Self {
            root: TempDir::new().unwrap(),
            transcript: RefCell::default(),
        }
    }

    /// Creates a directory with the tutorial's files: `shop/`, `shop.toml` and `history.csv`.
    pub fn with_shop() -> Self {
        let directory = Self::new();
        directory.copy_from_repository("experiments/tutorial", "");
        directory
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn copy_from_repository(&self, source: &str, destination: &str) {
        for (path, bytes) in read_files(&get_repository_root().join(source)) {
            self.write(Path::new(destination).join(path), bytes);
        }
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn read_csv(&self, name: impl AsRef<Path>) -> Vec<CsvRow> {
        parse_csv(&self.read(name))
    }

    pub fn read_files(&self, subdirectory: &str) -> FileContents {
        read_files(&self.path(subdirectory))
    }

    /// Replaces the first occurrence of `old_text` in file `name`.
    #[track_caller]
    pub fn replace_text(&self, name: &str, old_text: &str, new_text: &str) -> &Self {
        let text = self.read(name);
        assert!(text.contains(old_text), "{name} does not contain {old_text:?}");
        self.write(name, text.replacen(old_text, new_text, 1))
    }

    /// Builds a command that runs `program` in this directory, without the caller's data.
    pub fn build_program_command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.root.path()).env_remove("SIR_DATA");
        command
    }

    /// Builds a command that runs the binary with `arguments`, which are split at whitespace.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = self.build_program_command(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    /// Builds a command that runs a shell script, in which `priolab` is the binary under test.
    pub fn build_shell_command(&self, script: &str) -> Command {
        let mut command = self.build_program_command("sh");
        command
            .env("BINARY", BINARY)
            .arg("-ec")
            .arg(format!("priolab() {{ \"$BINARY\" \"$@\"; }}\n{script}"));
        command
    }

    /// Runs the binary, asserts success, and returns its standard output.
    #[track_caller]
    pub fn run_ok(&self, arguments: &str) -> String {
        assert_succeeds(&mut self.build_command(arguments))
    }

    /// Like [`Self::run_ok`], with each run of whitespace in the output replaced by one space.
    #[track_caller]
    pub fn run_words(&self, arguments: &str) -> String {
        self.run_ok(arguments).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Writes `experiment` to `x.toml`, runs it into `out`, and returns the rows of `summary.csv`.
    #[track_caller]
    pub fn run_experiment(&self, experiment: &str, options: &str) -> Vec<CsvRow> {
        self.write("x.toml", experiment)
            .run_ok(&format!("run x.toml --out out {options}"));
        self.read_csv("out/summary.csv")
    }

    /// Runs the binary, asserts success, and appends its standard output to the transcript.
    #[track_caller]
    pub fn record_output(&self, arguments: &str) {
        self.append_to_transcript(arguments, &self.run_ok(arguments));
    }

    /// Runs the binary, asserts one error, and appends the message to the transcript.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &str) {
        let output = self.build_command(arguments).output().unwrap();
        assert_error(&output, &[]);
        self.append_to_transcript(arguments, &String::from_utf8_lossy(&output.stderr));
    }

    /// Runs the binary and asserts one error that contains `expected_fragments`, for a message that varies between runs.
    #[track_caller]
    pub fn assert_fails_with(&self, arguments: &str, expected_fragments: &[&str]) {
        assert_error(&self.build_command(arguments).output().unwrap(), expected_fragments);
    }

    fn append_to_transcript(&self, arguments: &str, output: &str) {
        let output = output.replace(self.root.path().to_str().unwrap(), "[DIRECTORY]");
        *self.transcript.borrow_mut() += &format!("$ priolab {arguments}\n{output}\n");
    }
}

impl Drop for TestDirectory {
    fn drop(&mut self) {
        let transcript = self.transcript.take();
        if transcript.is_empty() || std::thread::panicking() {
            return;
        }
        let mut name = std::thread::current().name().unwrap().replace("::", "__");
        TRANSCRIPT_COUNT.set(TRANSCRIPT_COUNT.get() + 1);
        if TRANSCRIPT_COUNT.get() > 1 {
            name += &format!("_{}", TRANSCRIPT_COUNT.get());
        }
        insta::with_settings!({ snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, transcript);
        });
    }
}
