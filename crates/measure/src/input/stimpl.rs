//! Parses a universe in SIR's STImpL format, in which each test is a line of directives such as `-P[-c x] -I[a.dat]`.
//!
//! SIR's tools turn these lines into a csh script. Here each becomes a [`SimpleCommand`], so neither a shell nor a
//! script of the package is ever executed: gzip's scripts kill processes by name and delete directories.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::package::{INPUT_DIRECTORY, SCRIPT_DIRECTORY};
use super::test_list::{SimpleCommand, Test};
use crate::error::{Result, reject};
use crate::files::{self, Lines};

/// The exit scripts of gzip. Each saves a result and restores the inputs, which the sandbox does instead.
/// `breakscript.sh` also kills gzip after three seconds; here its test runs to completion.
const EXIT_SCRIPTS: [&str; 19] = [
    "breakscript.sh",
    "cleanup.sh",
    "cplongname.sh",
    "cpopt1.sh",
    "cpopt2.sh",
    "cpopt3.sh",
    "cpopt4.sh",
    "cpopt5.sh",
    "cpopt6.sh",
    "cpopt7.sh",
    "cpopt8.sh",
    "cpopt9.sh",
    "cpoptd.sh",
    "cpoptf.sh",
    "cpoptq.sh",
    "cpoptr.sh",
    "cpoptr1.sh",
    "cpoptr2.sh",
    "cpoptv.sh",
];

/// The only setup script of gzip. It copies [`LONG_NAME_SOURCE`] to the file that its test compresses.
const LONG_NAME_SCRIPT: &str = "longfilename.sh";
const LONG_NAME_SOURCE: &str = "inputs/testdir/file1";

/// The characters that csh interprets as operators if they are unquoted.
const SHELL_OPERATORS: &[u8] = b"|&;<>()$`{}";

/// The tests of a universe, and the effect of their setup scripts.
#[derive(Debug, Default)]
pub struct Universe {
    pub tests: Vec<Test>,
    pub setup_copies: Vec<SetupCopy>,
}

/// An input file to create before the tests run. Both paths are relative to the package, and inside its inputs.
#[derive(Debug)]
pub struct SetupCopy {
    pub source: PathBuf,
    pub target: PathBuf,
}

/// Parses `lines`, and expands their wildcards in the package at `root`. `path` names the universe in error messages.
pub fn parse_universe(path: &Path, lines: Lines, root: &Path) -> Result<Universe> {
    let working_directory = root.join(SCRIPT_DIRECTORY);
    let mut universe = Universe::default();
    for (line, text) in (1..).zip(lines) {
        if text.trim_ascii().is_empty() {
            continue;
        }
        let (command, setup_copy) = match parse_test(&text, &working_directory) {
            Ok(parsed) => parsed,
            Err(message) => reject!(path => line, "{message}; use the package as SIR distributes it"),
        };
        let is_stdin_missing = command
            .stdin
            .as_ref()
            .is_some_and(|file| !working_directory.join(file).exists());
        universe.setup_copies.extend(setup_copy);
        universe.tests.push(Test {
            line,
            text,
            simple_command: Some(command),
            is_skipped: is_stdin_missing,
        });
    }
    if universe.tests.is_empty() {
        reject!(
            path,
            "this universe lists no test; use the package as SIR distributes it"
        );
    }
    Ok(universe)
}

fn parse_test(mut rest: &[u8], working_directory: &Path) -> Result<(SimpleCommand, Option<SetupCopy>), String> {
    let mut command = SimpleCommand::default();
    let mut has_setup_script = false;
    while !rest.trim_ascii().is_empty() {
        let (letter, value) = take_directive(&mut rest)?;
        let script = String::from_utf8_lossy(value.trim_ascii());
        match letter {
            b'P' => command.arguments.extend(split_arguments(&value, working_directory)?),
            b'I' => {
                let file = [b"../", INPUT_DIRECTORY.as_bytes(), b"/", value.trim_ascii()].concat();
                command.stdin = Some(OsString::from_vec(file));
            }
            b'S' if script == LONG_NAME_SCRIPT => has_setup_script = true,
            b'X' if EXIT_SCRIPTS.contains(&&*script) => {}
            b'S' | b'X' => {
                return Err(format!(
                    "the test requires the unknown script `{script}`, and priolab executes no script of a package"
                ));
            }
            // Background execution, comments, and the names of output files do not affect coverage.
            b'B' | b'C' | b'F' | b'O' => {}
            _ => return Err(format!("unknown directive `-{}`", letter.escape_ascii())),
        }
    }

    let setup_copy = has_setup_script.then(|| make_long_name_copy(&command)).transpose()?;
    Ok((command, setup_copy))
}

fn make_long_name_copy(command: &SimpleCommand) -> Result<SetupCopy, String> {
    if let [argument] = &command.arguments[..]
        && let target = files::normalize_path(&Path::new(SCRIPT_DIRECTORY).join(argument))
        && target.starts_with(INPUT_DIRECTORY)
    {
        Ok(SetupCopy {
            source: LONG_NAME_SOURCE.into(),
            target,
        })
    } else {
        Err(format!(
            "a test with `{LONG_NAME_SCRIPT}` must have one argument, which is a file in `{INPUT_DIRECTORY}`"
        ))
    }
}

/// Removes the first directive from `rest`, and returns its letter and its value. The only escape is `\]`.
fn take_directive(rest: &mut &[u8]) -> Result<(u8, Vec<u8>), String> {
    let [b'-', letter, after_letter @ ..] = rest.trim_ascii_start() else {
        let found = String::from_utf8_lossy(rest.trim_ascii());
        return Err(format!("expected a directive such as `-P[...]`, found `{found}`"));
    };
    let mut value = Vec::new();
    let Some(mut remaining) = after_letter.trim_ascii_start().strip_prefix(b"[") else {
        *rest = after_letter;
        return Ok((*letter, value));
    };
    loop {
        match remaining {
            [b']', tail @ ..] => {
                *rest = tail;
                return Ok((*letter, value));
            }
            [b'\\', byte @ b']', tail @ ..] | [byte, tail @ ..] => {
                value.push(*byte);
                remaining = tail;
            }
            [] => return Err(format!("directive `-{}` has no closing `]`", letter.escape_ascii())),
        }
    }
}

/// Splits `text` into words as csh does. Unlike in sh, a backslash is literal within double quotes.
fn split_arguments(text: &[u8], working_directory: &Path) -> Result<Vec<OsString>, String> {
    let mut arguments = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        arguments.extend(take_word(&mut rest)?.expand_wildcards(working_directory));
        rest = rest.trim_ascii_start();
    }
    Ok(arguments)
}

/// A word with its quotes removed.
#[derive(Default)]
struct Word {
    text: Vec<u8>,
    /// `text` as a glob pattern, in which the quoted wildcards are escaped.
    pattern: String,
    has_wildcard: bool,
}

impl Word {
    fn push_literal(&mut self, bytes: &[u8]) {
        self.text.extend(bytes);
        self.pattern += &glob::Pattern::escape(&String::from_utf8_lossy(bytes));
    }

    /// Returns the matching paths, or the word itself if it has no wildcard or no match.
    fn expand_wildcards(self, working_directory: &Path) -> Vec<OsString> {
        if self.has_wildcard
            && let paths = files::expand_glob(working_directory, &self.pattern)
            && !paths.is_empty()
        {
            paths.into_iter().map(PathBuf::into_os_string).collect()
        } else {
            vec![OsStr::from_bytes(&self.text).to_owned()]
        }
    }
}

fn take_word(rest: &mut &[u8]) -> Result<Word, String> {
    let mut word = Word::default();
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            _ if byte.is_ascii_whitespace() => break,
            b'\'' | b'"' => {
                let Some(length) = rest.iter().position(|&next_byte| next_byte == byte) else {
                    return Err(format!("the arguments have an unmatched {}", char::from(byte)));
                };
                word.push_literal(&rest[..length]);
                *rest = &rest[length + 1..];
            }
            b'\\' => word.push_literal(rest.split_off(..1).unwrap_or(b"\\")),
            b'*' | b'?' | b'[' | b']' => {
                word.text.push(byte);
                word.pattern.push(char::from(byte));
                word.has_wildcard = true;
            }
            _ if SHELL_OPERATORS.contains(&byte) => {
                return Err(format!(
                    "the arguments contain the shell operator `{}`, and priolab starts no shell for a package",
                    char::from(byte)
                ));
            }
            _ => word.push_literal(&[byte]),
        }
    }
    Ok(word)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn parse_line(line: &str) -> Result<Universe> {
        let root = tempfile::tempdir().unwrap();
        for directory in [SCRIPT_DIRECTORY, INPUT_DIRECTORY] {
            fs::create_dir(root.path().join(directory)).unwrap();
        }
        for name in ["a1.dat", "a2.dat", "b.dat"] {
            fs::write(root.path().join(INPUT_DIRECTORY).join(name), "").unwrap();
        }
        parse_universe(Path::new("universe"), vec![line.into()], root.path())
    }

    #[test]
    fn arguments_follow_csh_quoting_and_wildcards() {
        let cases: [(&str, &[&str]); 7] = [
            (r#"-P ["x\" "\\" y]"#, &[r"x\", r"\\", "y"]),
            (r#"-P[-e'a b''c' "" d\ e]"#, &["-ea bc", "", "d e"]),
            (r"-P['[[:x:\]\]+|$']-F[a|b] -C [it's: a comment]", &["[[:x:]]+|$"]),
            ("-P[../inputs/a*.dat]", &["../inputs/a1.dat", "../inputs/a2.dat"]),
            ("-P['../inputs/a*.dat']", &["../inputs/a*.dat"]),
            ("-P[../inputs/z*]", &["../inputs/z*"]),
            ("-B -O[out] -X[breakscript.sh]", &[]),
        ];
        for (line, expected) in cases {
            let universe = parse_line(line).unwrap();
            let command = universe.tests[0].simple_command.as_ref().unwrap();
            assert_eq!(command.arguments, expected, "{line}");
        }
    }

    #[test]
    fn only_a_test_with_missing_stdin_is_skipped() {
        for (line, is_skipped) in [
            ("-I[b.dat]", false),
            ("-I[]", false),
            ("-P[c]", false),
            ("-I [c]", true),
        ] {
            assert_eq!(parse_line(line).unwrap().tests[0].is_skipped, is_skipped, "{line}");
        }
    }

    #[test]
    fn scripts_operators_and_malformed_directives_are_rejected() {
        for (line, expected) in [
            ("-P[a] -X[mine.sh]", "unknown script `mine.sh`"),
            ("-P[a] -S[cleanup.sh]", "unknown script `cleanup.sh`"),
            ("-P[../../a] -S[longfilename.sh]", "a file in `inputs`"),
            ("-P[a; b]", "shell operator `;`"),
            ("-P['a]", "unmatched '"),
            ("-P[a", "no closing `]`"),
            ("-Z[a]", "unknown directive `-Z`"),
            ("a b", "found `a b`"),
        ] {
            let message = parse_line(line).unwrap_err().to_string();
            assert!(
                message.starts_with("universe:1: ") && message.contains(expected),
                "{message}"
            );
        }
    }
}
