//! Parses the test list (SIR's universe). Each line is what follows the program's name in a shell command.
//!
//! Starting a shell takes as long as a whole test of a small program. So a line that has only words, quotes, `<` and
//! `>` is also parsed into a [`SimpleCommand`], which runs without a shell.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use crate::error::{Result, reject};
use crate::files;

#[derive(Clone, Debug, Hash)]
pub struct Test {
    /// The 1-based line number in the test list.
    pub line: usize,
    pub text: Vec<u8>,
    /// `None` if the line requires a shell.
    pub simple_command: Option<SimpleCommand>,
    /// Whether the test is not run, because its package lacks its standard input. It then covers nothing.
    pub is_skipped: bool,
}

/// Arguments and redirections, with their quotes removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SimpleCommand {
    pub arguments: Vec<OsString>,
    pub stdin: Option<OsString>,
    pub stdout: Option<OsString>,
}

/// Reads one test per line, and skips empty lines and `#` comments.
pub fn read_test_list(path: &Path) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for (line, text) in (1..).zip(files::read_lines(path)?) {
        if text.contains(&0) {
            reject!(path => line, "the line contains a NUL byte; save the test list as UTF-8 text");
        }
        if text.trim_ascii().first().is_some_and(|&first| first != b'#') {
            tests.push(Test {
                line,
                simple_command: SimpleCommand::parse(&text),
                text,
                is_skipped: false,
            });
        }
    }
    if tests.is_empty() {
        reject!(path, "this file lists no test; write each test's arguments on a line");
    }
    Ok(tests)
}

impl SimpleCommand {
    /// Returns `None` if the line has syntax that only a shell can interpret.
    fn parse(mut rest: &[u8]) -> Option<Self> {
        let mut command = Self::default();
        loop {
            rest = skip_blanks(rest);
            let Some((&first, after_first)) = rest.split_first() else {
                return Some(command);
            };
            let redirection = match first {
                b'<' if command.stdout.is_none() => &mut command.stdin,
                b'>' => &mut command.stdout,
                _ => {
                    command.arguments.push(take_word(&mut rest)?);
                    continue;
                }
            };

            rest = skip_blanks(after_first);
            let file = take_word(&mut rest)?;
            if redirection.is_some() || file.as_encoded_bytes().starts_with(b"/dev/std") {
                return None;
            }
            *redirection = Some(file);
        }
    }
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    let blank_count = text.iter().take_while(|byte| b" \t".contains(byte)).count();
    &text[blank_count..]
}

/// Removes the first word from `rest` and unquotes it. The word must end at a blank or at the end of the line, so
/// `2>file` gives `None` and is left to the shell.
fn take_word(rest: &mut &[u8]) -> Option<OsString> {
    if rest.is_empty() {
        return None;
    }
    let mut word = Vec::new();
    let mut bytes = rest.iter();
    while let Some(&byte) = bytes.next() {
        match byte {
            b' ' | b'\t' => break,
            b'\\' => word.push(*bytes.next()?),
            b'\'' | b'"' => loop {
                match *bytes.next()? {
                    closing if closing == byte => break,
                    b'$' | b'`' | b'\\' if byte == b'"' => return None,
                    quoted => word.push(quoted),
                }
            },
            _ if byte.is_ascii_alphanumeric() || b"_@%+=:,./^-".contains(&byte) || byte >= 0x80 => word.push(byte),
            _ => return None,
        }
    }
    *rest = bytes.as_slice();
    Some(OsString::from_vec(word))
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn redirections_are_separated_from_arguments() {
        let command = SimpleCommand::parse(br#" '' a\ b <in/1 "c'd" > out"#).unwrap();
        assert_eq!(command.arguments, ["", "a b", "c'd"]);
        assert_eq!(command.stdin, Some("in/1".into()));
        assert_eq!(command.stdout, Some("out".into()));
    }

    #[test]
    fn shell_syntax_is_not_a_simple_command() {
        for line in [
            "a | b", "*.c", "$HOME", "a 2>err", ">> log", "<a <b", ">a <a", "'open", "a <", "~", "a # b",
        ] {
            assert_eq!(SimpleCommand::parse(line.as_bytes()), None, "{line}");
        }
    }

    /// Generates lines of blanks, quotes and special characters that parse as simple commands.
    fn generate_simple_line() -> impl Strategy<Value = String> {
        let characters = prop::sample::select(Vec::from_iter("ab1 \t''\"\"\\$*#=^-;~{".chars()));
        prop::collection::vec(characters, 9)
            .prop_map(String::from_iter)
            .prop_filter("requires a shell", |line| {
                SimpleCommand::parse(line.as_bytes()).is_some()
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 40,
            max_local_rejects: 1_000_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Each case checks a batch of lines with one shell process.
        #[test]
        fn word_splitting_matches_the_shell(lines in prop::collection::vec(generate_simple_line(), 50)) {
            let mut script = String::new();
            let mut expected = String::new();
            for line in &lines {
                script += &format!("printf '[%s]' start {line}\n");
                expected += "[start]";
                for argument in SimpleCommand::parse(line.as_bytes()).unwrap().arguments {
                    expected += &format!("[{}]", argument.display());
                }
            }
            let output = Command::new("sh").args(["-c", &script]).output().unwrap();
            prop_assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
        }
    }
}
