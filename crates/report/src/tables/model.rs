//! The format-independent model of a table. The modules in `tables` build it, and those in `table_formats` encode it.

use priolab_analysis::spec::{ReportSpec, Width};
use priolab_analysis::summary::Warnings;
use priolab_analysis::text::{format_fixed, format_p_value, format_signed};

/// The name of a column with measured values.
pub const OURS_COLUMN: &str = "ours";
/// The name of a column with published values.
pub const PAPER_COLUMN: &str = "paper";
/// The name of a column with measured minus published values.
pub const DIFFERENCE_COLUMN: &str = "diff";
/// The three columns that compare a measured value with a published value.
pub const COMPARISON_COLUMNS: [&str; 3] = [OURS_COLUMN, PAPER_COLUMN, DIFFERENCE_COLUMN];

/// The spanner over the columns with mean suite sizes.
pub const SUITE_SIZE_SPANNER: &str = "Suite size";

/// The suffix of a value whose suites were generated.
pub const GENERATED_MARK: &str = "†";
/// The suffix of a value whose subject passes the joint test.
pub const REPRODUCED_MARK: &str = "✓";

/// The suffix of a mean that is significantly higher than that of the baseline.
pub const HIGHER_MARK: &str = "↑";
/// The suffix of a mean that is significantly lower than that of the baseline.
pub const LOWER_MARK: &str = "↓";

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The stem of the table's file names.
    pub name: String,
    pub title: String,
    pub notes: Vec<String>,
    /// The number of leading columns that identify a row. Repeated keys are left blank in every format but CSV.
    pub key_column_count: usize,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// The width of the LaTeX float. If `None`, the width is derived from the content.
    pub width: Option<Width>,
}

#[derive(Clone, Debug)]
pub struct Column {
    /// A header that spans this column and the adjacent ones with the same spanner. Empty if there is none.
    pub spanner: String,
    pub name: String,
    /// Text columns are left-aligned, and numeric columns right-aligned.
    pub is_text: bool,
    /// Whether the column describes the sample. HTML moves it last, so that narrow screens show the scores first.
    pub is_sample_size: bool,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// One entry per column.
    pub entries: Vec<Entry>,
    /// The warnings about synthetic or substituted inputs of the row's values.
    pub warnings: Warnings,
}

/// The content of one column in one row. The default entry is a missing value, which is displayed as a dash.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// Empty if there is no value.
    pub text: String,
    pub is_number: bool,
    /// Whether the entry is displayed as empty instead of as a missing value.
    pub is_blank: bool,
    pub has_generated_suites: bool,
    pub is_reproduced: bool,
    pub emphasis: Option<Emphasis>,
    /// The measured minus the published value, which selects the background color in HTML.
    pub published_difference: Option<f64>,
    /// The index of the row of `summary.csv` that this entry shows. HTML links use it as an anchor.
    pub summary_row: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Emphasis {
    /// The best value in a comparison, in bold.
    Best,
    /// The largest absolute difference from a published value: underlined, or italic in Markdown.
    LargestDifference,
}

impl Entry {
    pub fn from_text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Creates an entry for a column that does not apply to its row.
    pub fn blank() -> Self {
        Self {
            is_blank: true,
            ..Self::default()
        }
    }

    fn from_formatted_number(text: Option<String>) -> Self {
        Self {
            text: text.unwrap_or_default(),
            is_number: true,
            ..Self::default()
        }
    }

    pub fn from_number(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        Self::from_formatted_number(value.into().map(|value| format_fixed(value, decimals)))
    }

    /// Shows a published value with its original number of decimals.
    pub fn from_published(value: Option<f64>) -> Self {
        Self::from_formatted_number(value.map(|value| value.to_string()))
    }

    pub fn from_count(count: impl Into<Option<usize>>) -> Self {
        Self::from_formatted_number(count.into().map(|count| count.to_string()))
    }

    pub fn from_signed(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        Self::from_formatted_number(value.into().map(|value| format_signed(value, decimals)))
    }

    pub fn from_p_value(p_value: Option<f64>) -> Self {
        Self::from_formatted_number(p_value.map(format_p_value))
    }

    /// Shows `measured - published`.
    pub fn from_difference(measured: Option<f64>, published: Option<f64>, decimals: usize) -> Self {
        let difference = measured
            .zip(published)
            .map(|(measured, published)| measured - published);
        Self {
            published_difference: difference,
            ..Self::from_signed(difference, decimals)
        }
    }

    /// Shows `measured - published` without shading, for a quantity that is not a score.
    pub fn from_unshaded_difference(measured: Option<f64>, published: Option<f64>, decimals: usize) -> Self {
        Self {
            published_difference: None,
            ..Self::from_difference(measured, published, decimals)
        }
    }

    /// Shows a mean absolute difference from published values, shaded by its size.
    pub fn from_error(error: Option<f64>, decimals: usize) -> Self {
        Self {
            published_difference: error,
            ..Self::from_number(error, decimals)
        }
    }

    pub fn has_value(&self) -> bool {
        !self.text.is_empty()
    }

    /// Returns the text with its marks, or a dash for a missing value.
    pub fn to_display_text(&self) -> String {
        if self.is_blank {
            return String::new();
        }
        if self.text.is_empty() {
            return "–".to_owned();
        }

        let mut text = self.text.clone();
        if self.has_generated_suites {
            text.push_str(GENERATED_MARK);
        }
        if self.is_reproduced {
            text.push_str(REPRODUCED_MARK);
        }
        text
    }
}

impl Table {
    /// Creates an empty table with the given key columns.
    pub fn new<S: AsRef<str>>(key_columns: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self::default();
        for name in key_columns {
            table.add_text_column(name.as_ref());
        }
        table.key_column_count = table.columns.len();
        table
    }

    pub fn add_text_column(&mut self, name: &str) {
        self.columns.push(Column {
            spanner: String::new(),
            name: name.to_owned(),
            is_text: true,
            is_sample_size: false,
        });
    }

    /// Adds numeric columns under `spanner`, which may be empty.
    pub fn add_columns<S: AsRef<str>>(&mut self, spanner: &str, names: impl IntoIterator<Item = S>) {
        for name in names {
            self.columns.push(Column {
                spanner: spanner.to_owned(),
                name: name.as_ref().to_owned(),
                is_text: false,
                is_sample_size: false,
            });
        }
    }

    /// Adds numeric columns that describe the sample, such as the number of scores.
    pub fn add_sample_size_columns<const N: usize>(&mut self, spanner: &str, names: [&str; N]) {
        self.add_columns(spanner, names);
        for column in self.columns.iter_mut().rev().take(N) {
            column.is_sample_size = true;
        }
    }

    pub fn add_row<S: Into<String>>(
        &mut self,
        keys: impl IntoIterator<Item = S>,
        values: impl IntoIterator<Item = Entry>,
        warnings: Warnings,
    ) {
        let entries = keys.into_iter().map(Entry::from_text).chain(values).collect();
        self.rows.push(Row { entries, warnings });
    }

    pub fn add_note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Sets the name and title, drops the columns without values, and emphasizes the largest difference.
    pub fn finish(mut self, name: impl Into<String>, title: impl Into<String>) -> Self {
        self.name = name.into();
        self.title = title.into();
        self.retain_columns(Self::has_values);
        self.emphasize_largest_difference();

        // Without published values, "ours" is redundant, so the spanner becomes the column name.
        if !self.has_published_values() {
            for column in &mut self.columns {
                if column.name == OURS_COLUMN && !column.spanner.is_empty() {
                    column.name = std::mem::take(&mut column.spanner);
                }
            }
        }
        self
    }

    /// Replaces each subject in the key columns with its display name.
    pub fn rename_subjects(&mut self, report_spec: &ReportSpec) {
        if let Some(index) = self.columns.iter().position(|column| column.name == "Subject") {
            for row in &mut self.rows {
                row.entries[index].text = report_spec.get_subject_name(&row.entries[index].text).to_owned();
            }
        }
    }

    fn emphasize_largest_difference(&mut self) {
        let get_magnitude = |entry: &Entry| entry.published_difference.unwrap_or_default().abs();
        let largest_entry = self
            .rows
            .iter_mut()
            .flat_map(|row| row.entries.iter_mut().zip(&self.columns))
            .filter(|(entry, column)| column.name == DIFFERENCE_COLUMN && get_magnitude(entry) != 0.0)
            .map(|(entry, _)| entry)
            .max_by(|left, right| get_magnitude(left).total_cmp(&get_magnitude(right)));
        if let Some(entry) = largest_entry {
            entry.emphasis = Some(Emphasis::LargestDifference);
        }
    }

    /// Keeps the key columns, and each column whose index satisfies `predicate`.
    pub fn retain_columns(&mut self, predicate: impl Fn(&Self, usize) -> bool) {
        let retained_indices: Vec<usize> = (0..self.columns.len())
            .filter(|&index| index < self.key_column_count || predicate(self, index))
            .collect();
        self.select_columns(&retained_indices);
    }

    /// Keeps the columns at `indices`, in that order.
    pub fn select_columns(&mut self, indices: &[usize]) {
        self.columns = indices.iter().map(|&index| self.columns[index].clone()).collect();
        for row in &mut self.rows {
            row.entries = indices
                .iter()
                .map(|&index| std::mem::take(&mut row.entries[index]))
                .collect();
        }
    }

    fn has_values(&self, column_index: usize) -> bool {
        self.rows.iter().any(|row| row.entries[column_index].has_value())
    }

    pub fn has_published_values(&self) -> bool {
        (0..self.columns.len()).any(|index| self.columns[index].name == PAPER_COLUMN && self.has_values(index))
    }

    /// Iterates over all entries in row-major order.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.rows.iter().flat_map(|row| &row.entries)
    }

    /// Iterates over the indices of the `summary.csv` rows that the table shows.
    pub fn summary_rows(&self) -> impl Iterator<Item = usize> {
        self.entries().filter_map(|entry| entry.summary_row)
    }

    /// Returns the notes, followed by an explanation of each mark that occurs.
    pub fn format_notes(&self) -> String {
        let mut notes = self.notes.clone();
        notes.retain(|note| !note.is_empty());
        if self.entries().any(|entry| entry.has_generated_suites) {
            notes.push(format!("{GENERATED_MARK} marks generated suites."));
        }
        if self.entries().any(|entry| entry.is_reproduced) {
            notes.push(format!(
                "{REPRODUCED_MARK} marks means that are reproduced: together they pass the joint test."
            ));
        }
        notes.join(" ")
    }

    /// Returns the notes, an explanation of each emphasis that occurs, and the warnings of all rows.
    pub fn format_caption(&self) -> String {
        let mut caption = self.format_notes();
        if self.has_emphasis(Emphasis::Best) {
            caption.push_str(" Bold marks the best of each comparison and its ties, unless all are tied.");
        }
        if self.has_emphasis(Emphasis::LargestDifference) {
            caption.push_str(" diff is our value minus the published one, and the largest is emphasized.");
        }

        let mut warnings = Warnings::default();
        for row in &self.rows {
            warnings.merge(&row.warnings);
        }
        format!("{caption} {}", warnings.format_sentences().join(" "))
            .trim()
            .to_owned()
    }

    fn has_emphasis(&self, emphasis: Emphasis) -> bool {
        self.entries().any(|entry| entry.emphasis == Some(emphasis))
    }
}
