//! Runs the compilers and binutils. Every build compiles a copy of the sources in the scratch directory.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::compile::sources::{Fault, Sources};
use crate::error::{Error, IoContext, Result};
use crate::files;
use crate::input::config::{Config, Criterion};
use crate::output::measurement::Measurement;
use crate::run::supervisor::{Supervisor, Termination};

/// Newer compilers reject K&R C without these flags. They precede the user's flags, which can override them.
const LEGACY_C_FLAGS: [&str; 4] = ["-std=gnu17", "-fcommon", "-fpermissive", "-w"];
const RUNTIME_FLAGS: [&str; 5] = ["-std=gnu17", "-O2", "-w", "-fPIE", "-fno-omit-frame-pointer"];
const LIMITS_RUNTIME: &str = include_str!("../../runtime/limits.c");
/// The maximum number of lines of a tool's standard error in an error message.
const MAX_QUOTED_LINES: usize = 20;
/// Keeps the command line of addr2line within the system's limit.
const MAX_OFFSETS_PER_COMMAND: usize = 8192;
/// The first version of clang that can trace loads and stores.
const MIN_CLANG_VERSION: u32 = 14;

pub struct Toolchain<'a> {
    pub config: &'a Config,
    supervisor: &'a Supervisor,
    pub sources: Sources,
    pub gcc_version: String,
    /// `None` unless all-uses is requested and clang is recent enough.
    pub clang_version: Option<String>,
}

/// The flags and runtime that a build needs to record coverage. The default is an uninstrumented build.
#[derive(Default)]
pub struct Instrumentation<'a> {
    pub uses_clang: bool,
    pub compile_flags: &'a [&'a str],
    pub link_flags: &'a [&'a str],
    /// C source code to link into the program.
    pub runtime: Option<&'a str>,
}

/// A finished build.
pub struct Executable {
    /// Contains the object files, the program and `source_root`.
    pub directory: PathBuf,
    /// The build's copy of the directory of SUBJECT.toml.
    pub source_root: PathBuf,
    pub program: PathBuf,
}

/// A source location. `file` is relative to the directory of SUBJECT.toml, unless it is included by absolute path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    pub file: PathBuf,
    pub line: u32,
}

impl<'a> Toolchain<'a> {
    /// Finds the compilers and reads the sources.
    pub fn new(config: &'a Config, supervisor: &'a Supervisor, measurement: &mut Measurement) -> Result<Self> {
        let mut toolchain = Self {
            config,
            supervisor,
            sources: Sources::default(),
            gcc_version: String::new(),
            clang_version: None,
        };
        let gcc = &config.settings.gcc;
        let Some(gcc_version) = toolchain.query_version(gcc)? else {
            return Err(Error::Tool(format!(
                "cannot run the compiler `{gcc}`; install GCC 9 or later, or name yours with `gcc = \"...\"`"
            )));
        };
        toolchain.gcc_version = gcc_version;
        toolchain.compile_runtime(LIMITS_RUNTIME, &supervisor.scratch_directory.join("limits.c"))?;
        toolchain.sources = toolchain.read_sources()?;
        if config.settings.includes_criterion(Criterion::AllUses) {
            toolchain.clang_version = toolchain.find_clang(measurement)?;
        }

        for version in std::iter::once(&toolchain.gcc_version).chain(&toolchain.clang_version) {
            measurement.details.push(format!("built with {version}"));
        }
        Ok(toolchain)
    }

    /// Returns clang's version. A missing or outdated clang is an error if `criteria` is set, and otherwise a warning.
    fn find_clang(&self, measurement: &mut Measurement) -> Result<Option<String>> {
        let clang = &self.config.settings.clang;
        if let Some(version) = self.query_version(clang)?
            && !is_outdated_clang(&version)
        {
            return Ok(Some(version));
        }
        let reason = format!("needs clang {MIN_CLANG_VERSION} or later, and `{clang}` is missing or older");
        if self.config.settings.criteria.is_some() {
            return Err(Error::Tool(format!(
                "all-uses {reason}; install it, or remove all-uses from `criteria`"
            )));
        }
        measurement.warn(format!("all-uses is omitted: it {reason}"));
        Ok(None)
    }

    /// Returns a command for `tool` with a reproducible environment. A path is relative to SUBJECT.toml's directory.
    pub fn create_command(&self, tool: &str) -> Command {
        let program = if tool.contains('/') {
            self.config.directory.join(tool)
        } else {
            tool.into()
        };
        let mut command = Command::new(program);
        command
            .current_dir(&self.config.directory)
            .env("TMPDIR", &self.supervisor.scratch_directory)
            // A fixed date keeps `__DATE__` and `__TIME__` the same in every version.
            .env("SOURCE_DATE_EPOCH", "0")
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        command
    }

    /// Runs `command` and returns its standard output. On failure, the error is `context` and its standard error.
    pub fn run_tool(&self, command: &mut Command, context: &str) -> Result<Vec<u8>> {
        let scratch_directory = &self.supervisor.scratch_directory;
        let (stdout_reader, stdout_writer) =
            create_capture_file(scratch_directory).io_context("create a file in", scratch_directory)?;
        let (stderr_reader, stderr_writer) =
            create_capture_file(scratch_directory).io_context("create a file in", scratch_directory)?;
        command.stdout(stdout_writer).stderr(stderr_writer);

        match self.supervisor.run_command(command, None, false)? {
            Ok((Termination::Exited(0), _)) => {
                read_capture_file(stdout_reader).io_context("read a file in", scratch_directory)
            }
            Ok(_) => {
                let stderr = read_capture_file(stderr_reader).io_context("read a file in", scratch_directory)?;
                let stderr = String::from_utf8_lossy(&stderr);
                let lines: Vec<&str> = stderr
                    .lines()
                    .filter(|line| !line.contains("'-fpermissive' is valid"))
                    .take(MAX_QUOTED_LINES)
                    .collect();
                Err(Error::Tool(format!("{context}:\n{}", lines.join("\n"))))
            }
            Err(error) => {
                let program = command.get_program().display();
                Err(Error::Tool(format!("{context}: cannot run `{program}`: {error}")))
            }
        }
    }

    /// Returns the first line of `tool --version`, or `None` if the tool is missing or fails.
    fn query_version(&self, tool: &str) -> Result<Option<String>> {
        match self.run_tool(self.create_command(tool).arg("--version"), "") {
            Ok(stdout) => Ok(String::from_utf8_lossy(&stdout).lines().next().map(str::to_owned)),
            Err(Error::Tool(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn create_compiler_command(&self, uses_clang: bool) -> Command {
        let settings = &self.config.settings;
        let mut command = self.create_command(if uses_clang { &settings.clang } else { &settings.gcc });
        command.args(LEGACY_C_FLAGS);
        if uses_clang {
            let flags = settings.clang_flags.as_ref().unwrap_or(&settings.flags);
            command.arg("-Wno-everything").args(flags.to_arguments());
        } else {
            command.args(settings.flags.to_arguments());
        }
        command
    }

    /// Writes `source_code` to `path`, compiles it for the program's architecture, and returns the object file.
    fn compile_runtime(&self, source_code: &str, path: &Path) -> Result<PathBuf> {
        fs::write(path, source_code).io_context("write", path)?;
        let object = path.with_extension("o");
        let mut architecture_flags = self.config.settings.flags.to_arguments();
        architecture_flags.retain(|flag| ["-m32", "-m64"].contains(flag));

        let mut gcc = self.create_command(&self.config.settings.gcc);
        gcc.args(architecture_flags)
            .args(RUNTIME_FLAGS)
            .args(["-c", "-o"])
            .arg(&object)
            .arg(path);
        self.run_tool(&mut gcc, "the compiler cannot build priolab's runtime")?;
        Ok(object)
    }

    /// Reads the source files, and the non-system headers that they include.
    fn read_sources(&self) -> Result<Sources> {
        let mut paths = self.config.sources.clone();
        for source in &self.config.sources {
            let mut gcc = self.create_compiler_command(false);
            gcc.args(["-MM", "-MT", "x"]).arg(escape_path_argument(source));
            let make_rule = self.run_tool(&mut gcc, "the program does not build")?;
            paths.extend(parse_prerequisites(&make_rule));
        }
        Sources::read(&self.config.directory, paths)
    }

    /// Builds the program with `faults` in the scratch subdirectory `name`.
    pub fn build_executable(
        &self,
        name: &str,
        faults: &[&Fault],
        instrumentation: &Instrumentation,
    ) -> Result<Executable> {
        let directory = self.supervisor.scratch_directory.join(name);
        // The copy has the same depth as the original, so that a path such as `../include` stays inside the build.
        let original_root = &self.config.directory;
        let source_root = directory
            .join("sources")
            .join(original_root.strip_prefix("/").unwrap_or(original_root));
        fs::create_dir_all(&source_root).io_context("create", &source_root)?;
        self.sources.write_with_faults(&source_root, faults)?;

        let context = match faults {
            [] if instrumentation.uses_clang => format!(
                "the program does not build with clang, which all-uses needs in version {MIN_CLANG_VERSION} or later; \
                 set `clang_flags`, or remove all-uses from `criteria`"
            ),
            [] => "the program does not build".to_owned(),
            [fault, ..] => format!("the fault {} does not build", fault.path.display()),
        };
        self.compile_and_link(directory, source_root, &self.config.sources, instrumentation, &context)
    }

    /// Returns the output of the preprocessor for `source`.
    pub fn preprocess_source(&self, source: &Path, instrumentation: &Instrumentation) -> Result<Vec<u8>> {
        let mut compiler = self.create_compiler_command(instrumentation.uses_clang);
        compiler
            .args(instrumentation.compile_flags)
            .arg("-E")
            .arg(escape_path_argument(source));
        self.run_tool(&mut compiler, "the program does not build")
    }

    /// Builds the preprocessed translation `units` in the scratch subdirectory `name`. `context` starts an error message.
    pub fn build_preprocessed_units(
        &self,
        name: &str,
        units: &[Vec<u8>],
        instrumentation: &Instrumentation,
        context: &str,
    ) -> Result<Executable> {
        let directory = self.supervisor.scratch_directory.join(name);
        fs::create_dir_all(&directory).io_context("create", &directory)?;
        let mut sources = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            let path = directory.join(format!("{index}.i"));
            fs::write(&path, unit).io_context("write", &path)?;
            sources.push(path);
        }
        self.compile_and_link(directory.clone(), directory, &sources, instrumentation, context)
    }

    /// Compiles `sources`, which are relative to `source_root`, and links them into a program in `directory`.
    fn compile_and_link(
        &self,
        directory: PathBuf,
        source_root: PathBuf,
        sources: &[PathBuf],
        instrumentation: &Instrumentation,
        context: &str,
    ) -> Result<Executable> {
        let mut objects = vec![self.supervisor.scratch_directory.join("limits.o")];
        for (index, source) in sources.iter().enumerate() {
            let object = directory.join(format!("{index}.o"));
            let mut compiler = self.create_compiler_command(instrumentation.uses_clang);
            compiler
                .current_dir(&source_root)
                .args(instrumentation.compile_flags)
                .args(["-c", "-o"])
                .arg(&object)
                .arg(escape_path_argument(source));
            self.run_tool(&mut compiler, context)?;
            objects.push(object);
        }
        if let Some(runtime) = instrumentation.runtime {
            objects.push(self.compile_runtime(runtime, &directory.join("runtime.c"))?);
        }

        let program = directory.join("program");
        let mut linker = self.create_command(&self.config.settings.gcc);
        linker
            .args(objects)
            .args(self.config.settings.flags.to_arguments())
            .args(instrumentation.link_flags)
            .args(["-lm", "-o"])
            .arg(&program);
        self.run_tool(&mut linker, context)?;
        Ok(Executable {
            directory,
            source_root,
            program,
        })
    }

    /// Maps each of `offsets`, which are link-time addresses in `build`, to its source line, using addr2line.
    pub fn resolve_source_lines(&self, build: &Executable, offsets: &[u32]) -> Result<Vec<Option<SourceLine>>> {
        let mut source_lines = Vec::new();
        for batch in offsets.chunks(MAX_OFFSETS_PER_COMMAND) {
            let mut addr2line = self.create_command("addr2line");
            addr2line
                .arg("-e")
                .arg(&build.program)
                .args(batch.iter().map(|offset| format!("{offset:x}")));
            let stdout = self.run_tool(&mut addr2line, "cannot find source lines without binutils")?;
            for location in String::from_utf8_lossy(&stdout).lines() {
                source_lines.push(parse_location(location, build));
            }
        }
        Ok(source_lines)
    }
}

impl Executable {
    /// Converts a path that a tool reports for this build to the form of [`SourceLine::file`].
    pub fn to_source_path(&self, path: &Path) -> PathBuf {
        let path = files::normalize_path(path);
        if path.starts_with(&self.directory) {
            files::make_relative(&self.source_root, &path)
        } else {
            path
        }
    }
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.line)
    }
}

/// Returns two handles to a new anonymous file in `directory`.
fn create_capture_file(directory: &Path) -> std::io::Result<(File, File)> {
    let file = tempfile::tempfile_in(directory)?;
    Ok((file.try_clone()?, file))
}

fn read_capture_file(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Parses a `file:line` from addr2line. An unknown location has the line `?` or 0.
fn parse_location(location: &str, build: &Executable) -> Option<SourceLine> {
    let (file, line) = location.split(" (discriminator").next()?.rsplit_once(':')?;
    let line = line.parse().ok().filter(|&line| line > 0)?;
    Some(SourceLine {
        file: build.to_source_path(Path::new(file)),
        line,
    })
}

fn is_outdated_clang(version_line: &str) -> bool {
    let major_version = version_line
        .split_once("version ")
        .and_then(|(_, number)| number.split('.').next()?.parse::<u32>().ok());
    major_version.is_some_and(|major_version| major_version < MIN_CLANG_VERSION)
}

/// Prefixes `./` to a path that the compiler would parse as an option or a response file.
fn escape_path_argument(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// Returns the prerequisites of the make rule that `gcc -MM` prints.
pub fn parse_prerequisites(make_rule: &[u8]) -> Vec<PathBuf> {
    let mut words = vec![Vec::new()];
    let mut remaining = make_rule;
    while !remaining.is_empty() {
        // `None` separates words.
        let (byte, consumed_length) = match *remaining {
            [b'\\', escaped @ (b' ' | b'#'), ..] | [b'$', escaped @ b'$', ..] => (Some(escaped), 2),
            [b'\\', b'\n', ..] => (None, 2),
            [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
            _ => (Some(remaining[0]), 1),
        };
        match (byte, words.last_mut()) {
            (Some(byte), Some(word)) => word.push(byte),
            _ => words.push(Vec::new()),
        }
        remaining = &remaining[consumed_length..];
    }
    // The first word is the target.
    let names = words.into_iter().skip(1).filter(|word| !word.is_empty());
    names
        .map(|name| files::normalize_path(OsString::from_vec(name).as_ref()))
        .collect()
}
