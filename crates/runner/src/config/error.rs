//! The error for an invalid experiment file, which is displayed with an excerpt of the file.

use std::fmt::{self, Display};
use std::ops::Range;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// An error in an experiment file. If it has a span, it is displayed with the lines that the span covers.
#[derive(Clone, Debug)]
pub struct DesignError {
    /// The path of the experiment file. `None` if no file could be read.
    pub file: Option<PathBuf>,
    /// The byte range of the invalid text.
    pub span: Option<Range<usize>>,
    /// The description of the error, with a hint.
    pub message: String,
    /// The text that `span` refers to.
    pub(super) source_text: String,
}

impl DesignError {
    pub(super) fn without_file(message: impl Display) -> Self {
        Self {
            file: None,
            span: None,
            message: message.to_string(),
            source_text: String::new(),
        }
    }
}

impl Display for DesignError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(file) = &self.file else {
            return formatter.write_str(&self.message);
        };
        let Some(span) = self.span.clone() else {
            return write!(formatter, "{}: {}", file.display(), self.message);
        };

        let snippet = Snippet::source(&self.source_text)
            .path(file.to_string_lossy())
            .annotation(AnnotationKind::Primary.span(span));
        let report = [Level::ERROR.no_name().primary_title(&self.message).element(snippet)];
        formatter.write_str(&Renderer::plain().render(&report))
    }
}

impl std::error::Error for DesignError {}
