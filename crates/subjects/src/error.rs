//! The crate's error type, and helpers that quote user input in messages.

use std::{fmt, io};

/// An error in reading a subject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The file or subject that caused the error.
    pub file: Option<String>,
    /// The line number, starting at 1.
    pub line: Option<usize>,
    /// The cause, followed by a hint where there is one.
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Returns early with a formatted error. A leading `at LINE,` sets its line number.
macro_rules! fail {
    (at $line:expr, $($message:tt)+) => { return Err($crate::Error::new(format!($($message)+)).at_line($line)) };
    ($($message:tt)+) => { return Err($crate::Error::new(format!($($message)+))) };
}
pub(crate) use fail;

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            file: None,
            line: None,
            message: message.into(),
        }
    }

    /// Sets the line number, unless the error already has a file or a line.
    pub(crate) fn at_line(mut self, line: usize) -> Self {
        if self.file.is_none() {
            self.line.get_or_insert(line);
        }
        self
    }

    /// Sets the file, unless the error already has one.
    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.file.get_or_insert_with(|| file.to_string());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, Some(line)) => write!(formatter, "line {line}: ")?,
            (None, None) => {}
        }
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Error>() {
            Ok(inner) => inner,
            Err(error) if error.raw_os_error().is_some() => {
                Self::new(format!("cannot be read: {}", format_io_error(error)))
            }
            Err(error) => Self::new(format!(
                "the archive is broken ({}); get a complete copy",
                format_io_error(error)
            )),
        }
    }
}

fn format_io_error(error: io::Error) -> String {
    format_excerpt(error.to_string().to_lowercase())
}

/// Quotes the first eight `names` for a message, followed by the number of omitted names.
pub fn format_name_list(names: &[impl AsRef<str>]) -> String {
    const MAX_NAMES: usize = 8;

    let quoted_names: Vec<String> = names
        .iter()
        .take(MAX_NAMES)
        .map(|name| format!("`{}`", format_excerpt(name.as_ref())))
        .collect();
    let list = quoted_names.join(", ");
    if names.len() > MAX_NAMES {
        format!("{list} and {} more", names.len() - MAX_NAMES)
    } else {
        list
    }
}

/// Truncates user input and escapes its control characters, so that a message can quote it.
pub(crate) fn format_excerpt(text: impl AsRef<[u8]>) -> String {
    const MAX_BYTES: usize = 120;

    let text = text.as_ref();
    let mut printable = String::new();
    for character in String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]).chars() {
        if character.is_control() {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    if text.len() > MAX_BYTES {
        printable.push_str("...");
    }
    printable
}
