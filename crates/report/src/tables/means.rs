//! Mean scores by subject, next to the published means.
//!
//! This is a pivot table. One of the dimensions suites, budgets and techniques provides the columns, and the others
//! become key columns after the subject.

use std::collections::HashMap;

use priolab_analysis::comparisons::MAX_TECHNIQUES_FOR_ALL_PAIRS;
use priolab_analysis::spec::{Dimension, Fact};
use priolab_analysis::summary::{Group, Slice, find_best_by_mean, has_generated_suites};
use priolab_analysis::text::format_list;
use priolab_results::{collect_distinct, group_by_key};

use super::subjects::{describe_generated_sizes, find_published_number};
use super::{COMPARISON_COLUMNS, Emphasis, Entry, OURS_COLUMN, PAPER_COLUMN, SUITE_SIZE_SPANNER, Table};

/// Identifies one mean within a slice.
#[derive(Clone, Copy)]
struct CellKey<'a> {
    group: Group<'a>,
    technique: &'a str,
}

/// The position of the mean suite sizes in the table.
#[derive(PartialEq)]
enum SizePlacement {
    Hidden,
    /// In two columns before the means.
    Columns,
    /// In one more row per subject, if the columns are the suites.
    Row,
}

/// `column_dimension` defaults to budgets if they vary, or else to suites if they vary, or else to techniques.
pub fn build_table(slice: &Slice, column_dimension: Option<Dimension>, show_sizes: bool) -> Table {
    let pivot = Pivot::new(slice, column_dimension, show_sizes);
    let mut table = pivot.create_table();
    for (subject, groups) in slice.partition_by(|group| group.subject) {
        pivot.add_mean_rows(&mut table, &groups);
        if pivot.size_placement == SizePlacement::Row {
            pivot.add_size_row(&mut table, subject, &groups);
        }
    }

    table.add_note(format!("Mean {}. {}", slice.metric.title, slice.describe_scope()));
    if pivot.shows_sample_size {
        table.add_note("n is the number of scores behind a mean, or the minimum in its row.");
    }
    if show_sizes {
        table.notes.extend(describe_generated_sizes(slice.index, &slice.groups));
    }
    if table.has_published_values() {
        table.notes.extend(describe_published_counterparts(slice));
    }
    table
}

/// The layout of the table.
struct Pivot<'a> {
    slice: &'a Slice<'a>,
    column_dimension: Dimension,
    row_dimensions: Vec<Dimension>,
    /// The values of `column_dimension`, from left to right.
    column_labels: Vec<String>,
    size_placement: SizePlacement,
    /// Whether there is a column `n`, because the groups differ in their number of suites or sessions.
    shows_sample_size: bool,
    /// The techniques to emphasize in each group.
    best_labels: HashMap<Group<'a>, Vec<&'a str>>,
}

impl<'a> Pivot<'a> {
    fn new(slice: &'a Slice<'a>, column_dimension: Option<Dimension>, show_sizes: bool) -> Self {
        let column_dimension = column_dimension.unwrap_or_else(|| select_column_dimension(slice));
        let mut row_dimensions = vec![Dimension::Suites, Dimension::Budgets, Dimension::Techniques];
        row_dimensions.retain(|&dimension| {
            let is_shown = match dimension {
                Dimension::Suites => slice.suites_vary,
                Dimension::Budgets => slice.budgets_vary,
                Dimension::Techniques => true,
            };
            is_shown && dimension != column_dimension
        });

        let size_placement = if show_sizes && column_dimension != Dimension::Suites {
            SizePlacement::Columns
        } else if show_sizes && row_dimensions == [Dimension::Techniques] {
            SizePlacement::Row
        } else {
            SizePlacement::Hidden
        };
        let sample_shapes = collect_distinct(slice.groups.iter().map(|&group| {
            let scenario = slice.index.get_scenario(group)?;
            Some((scenario.suite_count, scenario.session_count))
        }));
        let best_labels = slice
            .groups
            .iter()
            .map(|&group| (group, find_best_by_mean(slice, group)))
            .collect();

        Self {
            slice,
            column_dimension,
            row_dimensions,
            column_labels: collect_column_labels(slice, column_dimension),
            size_placement,
            shows_sample_size: sample_shapes.len() > 1,
            best_labels,
        }
    }

    /// Creates the table with all of its columns and no rows.
    fn create_table(&self) -> Table {
        let mut key_columns = vec!["Subject"];
        key_columns.extend(self.row_dimensions.iter().map(|dimension| match dimension {
            Dimension::Suites => "Suites",
            Dimension::Budgets => "Budget",
            Dimension::Techniques => "Technique",
        }));

        let mut table = Table::new(key_columns);
        if self.size_placement == SizePlacement::Columns {
            table.add_sample_size_columns(SUITE_SIZE_SPANNER, [OURS_COLUMN, PAPER_COLUMN]);
        }
        if self.shows_sample_size {
            table.add_sample_size_columns("", ["n"]);
        }
        for label in &self.column_labels {
            table.add_columns(label, COMPARISON_COLUMNS);
        }
        table
    }

    /// Adds the rows of the subject that has these `groups`.
    fn add_mean_rows(&self, table: &mut Table, groups: &[Group<'a>]) {
        let slice = self.slice;
        let mut keyed_cells = Vec::new();
        for &group in groups {
            for &technique in &slice.techniques {
                if slice.get_cell(group, technique).is_some() {
                    let cell = CellKey { group, technique };
                    keyed_cells.push((self.build_row_keys(cell), cell));
                }
            }
        }

        let mut previous_suites = None;
        for (keys, cells) in group_by_key(keyed_cells) {
            let mut entries = Vec::new();
            if self.size_placement == SizePlacement::Columns {
                // A size is shown only in the first row of its suites.
                let group = cells[0].group;
                if previous_suites == Some(group.suites) {
                    entries.extend([Entry::blank(), Entry::blank()]);
                } else {
                    let [measured_size, published_size, _] = build_size_entries(slice, group);
                    entries.extend([measured_size, published_size]);
                }
                previous_suites = Some(group.suites);
            }
            if self.shows_sample_size {
                let summaries = cells
                    .iter()
                    .filter_map(|cell| slice.get_cell(cell.group, cell.technique));
                entries.push(Entry::from_count(summaries.map(|summary| summary.n as usize).min()));
            }

            let cells_by_column: HashMap<String, CellKey> = cells
                .iter()
                .map(|&cell| (format_label(slice, self.column_dimension, cell), cell))
                .collect();
            for label in &self.column_labels {
                let cell = cells_by_column.get(label);
                entries.extend(cell.map(|&cell| self.build_mean_entries(cell)).unwrap_or_default());
            }

            let (row_groups, techniques): (Vec<Group>, Vec<&str>) =
                cells.iter().map(|cell| (cell.group, cell.technique)).unzip();
            table.add_row(keys, entries, slice.index.collect_warnings(&row_groups, &techniques));
        }
    }

    fn add_size_row(&self, table: &mut Table, subject: &str, groups: &[Group<'a>]) {
        let results = self.slice.index;
        let mut entries = Vec::new();
        if self.shows_sample_size {
            entries.push(Entry::blank());
        }
        for label in &self.column_labels {
            let group = groups
                .iter()
                .find(|&&group| results.format_suites_name(group) == *label);
            entries.extend(
                group
                    .map(|&group| build_size_entries(self.slice, group))
                    .unwrap_or_default(),
            );
        }
        table.add_row([subject, "suite size"], entries, results.collect_warnings(groups, &[]));
    }

    fn build_row_keys(&self, cell: CellKey<'a>) -> Vec<String> {
        let mut keys = vec![cell.group.subject.to_owned()];
        for &dimension in &self.row_dimensions {
            keys.push(format_label(self.slice, dimension, cell));
        }
        keys
    }

    /// Returns the entries for [`COMPARISON_COLUMNS`].
    fn build_mean_entries(&self, CellKey { group, technique }: CellKey<'a>) -> [Entry; 3] {
        let results = self.slice.index;
        let metric = self.slice.metric;
        let measured_mean = self.slice.get_cell(group, technique).map(|summary| summary.mean);
        let published_mean = self.slice.find_published_mean(group, technique);
        let is_best = self.best_labels[&group].contains(&technique);

        let measured_entry = Entry {
            summary_row: results.get_row_index(group, &metric.name, technique),
            has_generated_suites: has_generated_suites(results, group),
            is_reproduced: published_mean.is_some() && results.is_reproduced(group, &metric.name, technique),
            emphasis: is_best.then_some(Emphasis::Best),
            ..Entry::from_number(measured_mean, metric.digits)
        };
        [
            measured_entry,
            Entry::from_number(published_mean, metric.digits),
            Entry::from_difference(measured_mean, published_mean, metric.digits),
        ]
    }
}

fn select_column_dimension(slice: &Slice) -> Dimension {
    if slice.budgets_vary || slice.techniques.len() > MAX_TECHNIQUES_FOR_ALL_PAIRS {
        Dimension::Budgets
    } else if slice.suites_vary {
        Dimension::Suites
    } else {
        Dimension::Techniques
    }
}

/// Formats the value that `cell` has in `dimension`.
fn format_label<'a>(slice: &Slice<'a>, dimension: Dimension, cell: CellKey<'a>) -> String {
    match dimension {
        Dimension::Suites => slice.index.format_suites_name(cell.group),
        Dimension::Budgets => format!("{}%", cell.group.budget),
        Dimension::Techniques => cell.technique.to_owned(),
    }
}

fn collect_column_labels(slice: &Slice, dimension: Dimension) -> Vec<String> {
    if dimension == Dimension::Techniques {
        return slice.techniques.iter().map(|&label| label.to_owned()).collect();
    }
    let mut groups = slice.groups.clone();
    if dimension == Dimension::Budgets {
        groups.sort_by_key(|group| group.budget);
    }
    let cells = groups.into_iter().map(|group| CellKey { group, technique: "" });
    collect_distinct(cells.map(|cell| format_label(slice, dimension, cell)))
}

/// Returns the measured mean suite size, the published size, and their difference.
fn build_size_entries(slice: &Slice, group: Group) -> [Entry; 3] {
    let measured_size = slice.index.get_scenario(group).map(|scenario| scenario.mean_suite_size);
    let published_size = find_published_number(slice.index, group, &Fact::Size(group.suites.to_owned()));
    let measured_entry = Entry {
        has_generated_suites: has_generated_suites(slice.index, group),
        ..Entry::from_number(measured_size, 2)
    };
    [
        measured_entry,
        Entry::from_number(published_size, 2),
        Entry::from_unshaded_difference(measured_size, published_size, 2),
    ]
}

/// Describes the mapping to published labels, for each technique whose label differs from the paper's.
fn describe_published_counterparts(slice: &Slice) -> Option<String> {
    let renamed_labels = slice
        .techniques
        .iter()
        .map(|&label| (slice.index.report_spec.find_published_label(label), label))
        .filter(|(published_label, measured_label)| published_label != measured_label);
    let phrases: Vec<String> = group_by_key(renamed_labels)
        .iter()
        .map(|(published_label, measured_labels)| {
            format!("the paper's {published_label} for {}", format_list(measured_labels))
        })
        .collect();
    (!phrases.is_empty()).then(|| format!("The published values are {}.", phrases.join("; ")))
}
