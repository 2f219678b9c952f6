//! Reads and validates SUBJECT.toml, which specifies the sources, the tests and the resource limits.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use tempfile::TempDir;

use super::source_discovery::select_sources;
use super::test_list::{Test, read_test_list};
use super::{package, release};
use crate::error::{IoContext, Result, reject};
use crate::files;
use crate::output::destination::REPORT_FILE;

/// A coverage criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Criterion {
    Function,
    Statement,
    Branch,
    AllUses,
}

impl Criterion {
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Statement => "statement",
            Self::Branch => "branch",
            Self::AllUses => "all-uses",
        }
    }
}

/// The kind of requirement in a column of the `branch` criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BranchKind {
    /// A conditional jump that gcov lists, so each operand of `&&` and `||` has two.
    Conditions,
    /// An outcome of a whole decision in the source; see [`crate::compile::probes`].
    Decisions,
}

/// The part of a measurement to perform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All data that the configuration requests.
    All,
    /// All requested data except the times.
    WithoutTimes,
    /// Only the times, which are added to the existing coverage of a package.
    TimesOnly,
}

/// The source of a [`Config`].
#[derive(Debug)]
pub enum Origin {
    SubjectFile,
    /// A SIR package with one release.
    Package,
    /// One release of a SIR package with several releases. Holds the tests of its universe.
    Release(Vec<Test>),
}

/// A component of a test's result that the `compare` key can select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ResultComponent {
    Stdout,
    Stderr,
    Status,
    Files,
}

/// One string, or a list of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum StringList {
    One(String),
    Many(Vec<String>),
}

impl StringList {
    fn as_slice(&self) -> &[String] {
        match self {
            Self::One(string) => std::slice::from_ref(string),
            Self::Many(strings) => strings,
        }
    }

    /// Returns the value as compiler arguments. A single string is split at whitespace, as in a Makefile.
    pub fn to_arguments(&self) -> Vec<&str> {
        match self {
            Self::One(string) => string.split_whitespace().collect(),
            Self::Many(strings) => strings.iter().map(String::as_str).collect(),
        }
    }
}

/// The keys of SUBJECT.toml. The manual's page on measuring describes each.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    pub name: Option<String>,
    pub sources: StringList,
    pub flags: StringList,
    pub tests: Option<PathBuf>,
    pub inputs: Option<PathBuf>,
    pub faults: StringList,
    pub criteria: Option<Vec<Criterion>>,
    pub branches: BranchKind,
    pub compare: Vec<ResultComponent>,
    pub versions: usize,
    pub seed: u64,
    pub repeats: usize,
    pub timeout: f64,
    pub fault_timeout: f64,
    pub output_mb: u32,
    pub memory_mb: u32,
    pub gcc: String,
    pub gcov: Option<String>,
    pub clang: String,
    pub clang_flags: Option<StringList>,
    pub env: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            name: None,
            sources: StringList::Many(Vec::new()),
            flags: StringList::Many(Vec::new()),
            tests: None,
            inputs: None,
            faults: StringList::Many(Vec::new()),
            criteria: None,
            branches: BranchKind::Conditions,
            compare: vec![
                ResultComponent::Stdout,
                ResultComponent::Stderr,
                ResultComponent::Status,
                ResultComponent::Files,
            ],
            versions: 30,
            seed: 1,
            repeats: 3,
            timeout: 10.0,
            fault_timeout: 1.0,
            output_mb: 16,
            memory_mb: 4096,
            gcc: "gcc".to_owned(),
            gcov: None,
            clang: "clang".to_owned(),
            clang_flags: None,
            env: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Checks the value of each key. `path` is the SUBJECT.toml, and `directory` is its parent.
    fn validate(&self, path: &Path, directory: &Path) -> Result<()> {
        let ranges = [
            ("timeout", self.timeout, 0.001, 86_400.0),
            ("fault_timeout", self.fault_timeout, 0.001, 86_400.0),
            ("repeats", self.repeats as f64, 0.0, 1000.0),
            ("versions", self.versions as f64, 0.0, 10_000.0),
            ("output_mb", f64::from(self.output_mb), 1.0, 4096.0),
        ];
        for (key, value, min, max) in ranges {
            if !(min..=max).contains(&value) {
                reject!(path, "`{key}` is {value}; it must be from {min} to {max}");
            }
        }
        if self.compare.is_empty() {
            reject!(path, "`compare` is empty, so no test could detect a fault");
        }
        if let Some(inputs) = &self.inputs
            && !directory.join(inputs).is_dir()
        {
            reject!(
                path,
                "`inputs` names `{}`, but {} has no such directory",
                inputs.display(),
                directory.display()
            );
        }
        Ok(())
    }

    /// Returns the `gcov` setting, or else derives it from the compiler's name: `gcov-14` for `gcc-14`.
    pub fn resolve_gcov(&self) -> String {
        if let Some(gcov) = &self.gcov {
            return gcov.clone();
        }
        match self.gcc.rsplit_once("gcc") {
            Some((prefix, suffix)) if !suffix.contains('/') => format!("{prefix}gcov{suffix}"),
            _ => "gcov".to_owned(),
        }
    }

    /// Whether `criterion` is requested. All are if the `criteria` key is absent.
    pub fn includes_criterion(&self, criterion: Criterion) -> bool {
        self.criteria
            .as_ref()
            .is_none_or(|criteria| criteria.contains(&criterion))
    }

    /// Whether the `branch` criterion is requested as decision outcomes.
    pub fn includes_decisions(&self) -> bool {
        self.includes_criterion(Criterion::Branch) && self.branches == BranchKind::Decisions
    }
}

/// The program to measure, from a SUBJECT.toml or one of SIR's packages.
#[derive(Debug)]
pub struct Config {
    /// The subject's name.
    pub name: String,
    /// The output directory to use without `--out`.
    pub default_output_directory: PathBuf,
    /// The absolute base directory of the relative paths below.
    pub(crate) directory: PathBuf,
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) tests: PathBuf,
    pub(crate) faults: Vec<PathBuf>,
    pub(crate) settings: Settings,
    pub(crate) origin: Origin,
    pub(crate) scope: Scope,
    /// Holds the files copied from a package, and deletes them when its last configuration is dropped.
    pub(crate) _scratch_directory: Option<Arc<TempDir>>,
}

impl Config {
    /// Like [`Self::read`], but also accepts a package with several releases, which has a configuration for each.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        match release::identify_program(path) {
            Some(program) if !path.join("subject.toml").is_file() => release::read_release_configs(path, program),
            _ => Ok(vec![Self::read(path)?]),
        }
    }

    /// Reads a SUBJECT.toml, a directory that contains `subject.toml`, or a SIR package (archive or directory).
    pub fn read(path: &Path) -> Result<Self> {
        if path.join("subject.toml").is_file() {
            Self::from_file(&path.join("subject.toml"))
        } else if package::is_archive(path) || path.join(package::TEST_LIST_FILE).is_file() {
            Self::from_package(path)
        } else if path.is_file() {
            Self::from_file(path)
        } else {
            reject!(
                path,
                "expected a SIR package such as `tcas_2.0.tar.gz`, a directory of packages, or a SUBJECT.toml (see --init)"
            )
        }
    }

    /// Restricts the measurement to `scope`.
    pub fn set_scope(&mut self, scope: Scope) {
        self.scope = scope;
        match scope {
            Scope::All => {}
            Scope::WithoutTimes => self.settings.repeats = 0,
            Scope::TimesOnly => self.settings.criteria = Some(Vec::new()),
        }
    }

    /// Whether this is a release whose output exists. Skipping those resumes the measurement of their package.
    pub fn is_finished_release(&self) -> bool {
        self.is_release() && self.default_output_directory.join(REPORT_FILE).exists()
    }

    pub(crate) fn is_package(&self) -> bool {
        !matches!(self.origin, Origin::SubjectFile)
    }

    pub(crate) fn is_release(&self) -> bool {
        matches!(self.origin, Origin::Release(_))
    }

    pub(crate) fn read_tests(&self) -> Result<Vec<Test>> {
        match &self.origin {
            Origin::Release(tests) => Ok(tests.clone()),
            Origin::SubjectFile | Origin::Package => read_test_list(&self.directory.join(&self.tests)),
        }
    }

    fn from_package(path: &Path) -> Result<Self> {
        let name = package::get_subject_name(path)?;
        let (scratch_directory, directory) = if path.is_file() {
            let (scratch, root) = package::copy_to_scratch(path, package::is_required_path)?;
            (Some(Arc::new(scratch)), root)
        } else {
            (None, path.canonicalize().io_context("find", path)?)
        };

        let sources = select_sources(&directory, &format!("{}/*.c", package::SOURCE_DIRECTORY)).selected;
        if sources.is_empty() || !directory.join(package::TEST_LIST_FILE).is_file() {
            reject!(
                path,
                "the package lacks C files in {}, or the test list {}; use the package as SIR distributes it",
                package::SOURCE_DIRECTORY,
                package::TEST_LIST_FILE
            );
        }

        let has_inputs = directory.join(package::INPUT_DIRECTORY).is_dir();
        let settings = Settings {
            inputs: has_inputs.then(|| package::INPUT_DIRECTORY.into()),
            branches: BranchKind::Decisions,
            repeats: 5,
            ..Settings::default()
        };
        Ok(Self {
            default_output_directory: package::get_subject_directory(path, &name).join(package::MEASURED_DIRECTORY),
            name,
            directory,
            sources,
            tests: package::TEST_LIST_FILE.into(),
            faults: Vec::new(),
            settings,
            origin: Origin::Package,
            scope: Scope::All,
            _scratch_directory: scratch_directory,
        })
    }

    fn from_file(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).io_context("read", path)?;
        let settings: Settings = match toml::from_str(&text) {
            Ok(settings) => settings,
            Err(error) => reject!(path, "{}", error.to_string().trim_end()),
        };
        let directory = files::resolve_parent(path).io_context("find", path)?;
        settings.validate(path, &directory)?;

        let sources = expand_patterns(path, &directory, "sources", &settings.sources)?;
        let faults = expand_patterns(path, &directory, "faults", &settings.faults)?;
        let Some(first_source) = sources.first() else {
            reject!(
                path,
                "`sources` is missing or empty; add the C files, as in `sources = [\"main.c\"]`"
            )
        };
        let Some(tests) = settings.tests.clone() else {
            reject!(
                path,
                "`tests` is missing; add the file with one line of arguments per test, as in `tests = \"universe\"`"
            )
        };

        let name = match &settings.name {
            Some(name) => name.clone(),
            None => first_source.file_stem().unwrap_or_default().display().to_string(),
        };
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\0']) {
            reject!(
                path,
                "`{name}` is not a valid directory name; set `name` to a word without `/` or a leading `.`"
            );
        }
        Ok(Self {
            default_output_directory: Path::new("data/own").join(&name),
            name,
            directory,
            sources,
            tests,
            faults,
            settings,
            origin: Origin::SubjectFile,
            scope: Scope::All,
            _scratch_directory: None,
        })
    }
}

/// Expands the glob `patterns` of `key` in `directory`, without duplicates. Each pattern must match a file.
fn expand_patterns(config_path: &Path, directory: &Path, key: &str, patterns: &StringList) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for pattern in patterns.as_slice() {
        let mut matches = files::expand_glob(directory, pattern);
        if matches.is_empty() {
            reject!(
                config_path,
                "`{key}` names `{pattern}`, but {} has no such file",
                directory.display()
            );
        }
        matches.retain(|path| !paths.contains(path));
        paths.extend(matches);
    }
    Ok(paths)
}
