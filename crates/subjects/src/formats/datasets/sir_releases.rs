//! The layout of SIR's packages of flex, grep, gzip and sed, which contain several releases of one program.
//!
//! Each package has several universes and fault matrices per release. This module selects the pair that covers all of
//! the release's tests and faults. Paths are relative to the package's top-level directory.

use crate::io::text;

/// One of SIR's programs with several releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvolvingProgram {
    /// The lexer generator.
    Flex,
    /// The pattern matcher.
    Grep,
    /// The compressor.
    Gzip,
    /// The stream editor.
    Sed,
}

const FLEX_UNIVERSE: &str = "v0.tsl.universe.v0.cov.universe";
const GREP_UNIVERSE: &str = "v0_1.tsl.universe.v0_2.tsl.universe.v0.cov.universe";

impl EvolvingProgram {
    /// All programs, in alphabetical order.
    pub const ALL: [Self; 4] = [Self::Flex, Self::Grep, Self::Gzip, Self::Sed];

    /// Returns the program called `name`, such as `grep`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|program| program.name() == name)
    }

    /// Returns the program of the release subject `name`, such as `grep-v3`.
    pub fn from_release_name(name: &str) -> Option<Self> {
        let (program_name, release) = name.rsplit_once("-v")?;
        text::parse_integer(release)?;
        Self::from_name(program_name)
    }

    /// The name of the program, and of its package's top-level directory.
    pub fn name(self) -> &'static str {
        match self {
            Self::Flex => "flex",
            Self::Grep => "grep",
            Self::Gzip => "gzip",
            Self::Sed => "sed",
        }
    }

    /// The path of the file that lists the tests of `release`, one per line.
    pub fn universe_path(self, release: usize) -> String {
        let file_name = match (self, release) {
            (Self::Gzip, _) => return format!("testplans.alt/v{release}.tsl.universe"),
            (Self::Flex, _) => FLEX_UNIVERSE,
            (Self::Grep, _) => GREP_UNIVERSE,
            (Self::Sed, 0..=3) => "v0_2.universe",
            (Self::Sed, 4) => "v4_0.universe",
            (Self::Sed, _) => "v5_0.universe",
        };
        format!("testplans.alt/v{release}/{file_name}")
    }

    /// The path of the fault matrix of `release`. Its rows are in the order of the universe, not of its own test list.
    pub fn fault_matrix_path(self, release: usize) -> String {
        let suffix = match self {
            Self::Flex => FLEX_UNIVERSE,
            Self::Grep => GREP_UNIVERSE,
            Self::Gzip => "v0.tsl.universe",
            Self::Sed => "tsl",
        };
        format!("info/v{release}/fault-matrix.{suffix}")
    }

    /// Lists the consecutive releases from 1 that have a fault matrix. Release 0 is the base version and has no faults.
    ///
    /// `has_file` returns whether the package has a file at the given path.
    pub fn list_releases(self, has_file: impl Fn(&str) -> bool) -> Vec<usize> {
        (1..)
            .take_while(|&release| has_file(&self.fault_matrix_path(release)))
            .collect()
    }
}
