//! Configures the measurements of SIR's packages with several releases: flex, grep, gzip and sed.
//!
//! A technique orders the tests of release N before that release is tested. So the coverage for release N is that of
//! the unseeded release N−1, on the tests of release N.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use priolab_subjects::EvolvingProgram;

use super::config::{Config, Criterion, Origin, Scope, Settings, StringList};
use super::package::{self, INPUT_DIRECTORY, MEASURED_DIRECTORY, SCRIPT_DIRECTORY};
use super::stimpl;
use super::test_list::Test;
use crate::error::{IoContext, Result, reject};
use crate::files;

/// Has the subdirectories `v0`, `v1` and so on.
const SOURCE_DIRECTORY: &str = "versions.alt/versions.orig";

/// Later releases of sed define a `getline` that conflicts with the declaration in `stdio.h`.
const GETLINE_HEADER_FILE: &str = "rename-getline.h";
const GETLINE_HEADER: &str = "#include <stdio.h>\n#define getline program_getline\n";

/// Returns the program of the archive or directory at `path`, if that is a package with several releases.
pub fn identify_program(path: &Path) -> Option<EvolvingProgram> {
    let name = std::path::absolute(path).ok()?.file_name()?.to_str()?.to_owned();
    if package::is_archive(path) {
        EvolvingProgram::from_name(name.split_once('_')?.0)
    } else {
        EvolvingProgram::from_name(&name).filter(|_| path.join(SOURCE_DIRECTORY).join("v0").is_dir())
    }
}

/// Copies the package at `path` to a scratch directory, and returns a configuration for each release from 1.
pub fn read_release_configs(path: &Path, program: EvolvingProgram) -> Result<Vec<Config>> {
    let (scratch, root) = package::copy_to_scratch(path, is_required_path)?;
    let scratch = Arc::new(scratch);
    let releases = program.list_releases(|file| root.join(file).is_file());
    if releases.is_empty() {
        reject!(
            path,
            "the package lacks {}; use the package as SIR distributes it",
            program.fault_matrix_path(1)
        );
    }
    for directory in [SCRIPT_DIRECTORY, INPUT_DIRECTORY] {
        fs::create_dir_all(root.join(directory)).io_context("create a directory in", &root)?;
    }
    fs::write(root.join(GETLINE_HEADER_FILE), GETLINE_HEADER).io_context("create a file in", &root)?;

    let output_parent = package::get_subject_directory(path, program.name()).join(MEASURED_DIRECTORY);
    let mut configs = Vec::new();
    for release in releases {
        let universe = PathBuf::from(program.universe_path(release));
        let (sources, flags) = get_sources_and_flags(program, release - 1);
        if let Some(missing_file) = sources
            .iter()
            .chain([&universe])
            .find(|file| !root.join(file).is_file())
        {
            reject!(
                path,
                "the package lacks {}; use the package as SIR distributes it",
                missing_file.display()
            );
        }
        configs.push(Config {
            name: program.name().to_owned(),
            default_output_directory: output_parent.join(format!("v{release}")),
            directory: root.clone(),
            sources,
            faults: Vec::new(),
            settings: Settings {
                flags: StringList::Many(flags),
                inputs: Some(INPUT_DIRECTORY.into()),
                criteria: Some(vec![Criterion::Function, Criterion::Statement, Criterion::Branch]),
                repeats: 0,
                ..Settings::default()
            },
            origin: Origin::Release(prepare_tests(path, &root, &universe)?),
            scope: Scope::All,
            tests: universe,
            _scratch_directory: Some(scratch.clone()),
        });
    }
    Ok(configs)
}

/// Whether a measurement reads `path`, which is relative to the package. The package's scripts are not copied.
fn is_required_path(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.starts_with(SOURCE_DIRECTORY)
        || path.starts_with(INPUT_DIRECTORY)
        || (path.starts_with("testplans.alt") && name.ends_with("universe"))
        || (path.starts_with("info") && name.starts_with("fault-matrix"))
}

/// Reads `universe` from the copy of `package` at `root`, and creates the inputs that its setup scripts would create.
fn prepare_tests(package: &Path, root: &Path, universe: &Path) -> Result<Vec<Test>> {
    let lines = files::read_lines(&root.join(universe))?;
    let parsed_universe = stimpl::parse_universe(&package.join(universe), lines, root)?;
    for copy in parsed_universe.setup_copies {
        let contents = fs::read(root.join(&copy.source)).io_context("read", package.join(&copy.source))?;
        fs::write(root.join(&copy.target), contents).io_context("write", root.join(&copy.target))?;
    }
    Ok(parsed_universe.tests)
}

/// Returns the files to compile and the compiler flags of `release`, relative to the package.
fn get_sources_and_flags(program: EvolvingProgram, release: usize) -> (Vec<PathBuf>, Vec<String>) {
    let file_names: &[&str] = match (program, release) {
        (EvolvingProgram::Flex, 0) => &["flex.c", "lib_src/liballoc.c", "lib_src/libstring.c"],
        (EvolvingProgram::Flex, _) => &["flex.c"],
        (EvolvingProgram::Grep, _) => &["grep.c"],
        (EvolvingProgram::Gzip, _) => &["allfile.c"],
        (EvolvingProgram::Sed, _) => &["sed.c"],
    };
    let release_flags: &[&str] = match (program, release) {
        (EvolvingProgram::Flex, 1) => &["-DHAVE_ALLOCA_H=1"],
        (EvolvingProgram::Gzip, 0..=4) => &[
            "-DSTDC_HEADERS=1",
            "-DHAVE_UNISTD_H=1",
            "-DDIRENT=1",
            "-DHAVE_ALLOCA_H=1",
        ],
        (EvolvingProgram::Gzip, _) => &["-DHAVE_CONFIG_H"],
        // As a position-independent executable, this release crashes nondeterministically on half of the tests.
        (EvolvingProgram::Sed, 2) => &["-no-pie"],
        (EvolvingProgram::Sed, 5..) => &["-include", GETLINE_HEADER_FILE],
        _ => &[],
    };

    let directory = format!("{SOURCE_DIRECTORY}/v{release}");
    let sources = file_names.iter().map(|name| Path::new(&directory).join(name)).collect();
    let mut flags = vec![format!("-I{directory}")];
    flags.extend(release_flags.iter().map(|&flag| flag.to_owned()));
    (sources, flags)
}
