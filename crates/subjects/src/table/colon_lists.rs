//! Parses colon lists: lines like `login: parse, store`, where a colon ends the name and the items follow.

use std::iter::once;

use csv::StringRecord;
use foldhash::HashSet;

use super::keywords;
use crate::error::{Result, fail, format_excerpt};
use crate::io::text;

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
const MISSING_COLON_MESSAGE: &str =
    "this line has no colon after a name, unlike the others; add one, or start it with `# `";

/// The dialect of a file of colon lists.
#[derive(Clone, Copy)]
pub struct ColonLists {
    /// Whether [`DELIMITERS`] separate the items, which may then contain spaces.
    has_delimiters: bool,
    pub has_header: bool,
}

/// One line, split at the colon after the name.
struct ListLine<'a> {
    name: &'a str,
    items: &'a str,
}

impl ColonLists {
    /// Detects colon lists in `sample`, the first lines of `text`.
    ///
    /// Returns `None` for an ordinary table, whose names may also contain a colon.
    pub fn detect_dialect(text: &str, sample: &[&str]) -> Result<Option<Self>> {
        let lines: Vec<&str> = sample.iter().copied().filter(|line| !is_comment(line)).collect();
        let lists: Vec<ListLine> = lines.iter().copied().filter_map(ListLine::parse).collect();
        let has_delimiters = lists.iter().any(|list| list.items.contains(DELIMITERS));
        if is_ordinary_table(&lines, &lists, has_delimiters) {
            return Ok(None);
        }

        // `a: b,1,0` could be a table row whose name is `a: b`.
        let first_line = lines[0];
        if lists.iter().all(ListLine::resembles_table_row)
            && !first_line.contains(":\t")
            && !are_items_numeric(&lists, 0)
        {
            if are_items_numeric(&lists, 1) {
                return Ok(None);
            }
            let hint = "add a header such as `test,requirement` if it does, and otherwise a space after each separator";
            fail!(at find_line_number(text, first_line), "the name in `{}` may or may not continue after the colon; {hint}", format_excerpt(first_line));
        }

        if has_delimiters && let Some(list) = find_space_separated_list(&lists) {
            fail!(at find_line_number(text, list.name), "spaces separate this list, unlike others; use one separator throughout");
        }

        let has_header = match ListLine::parse(first_line) {
            Some(first) => is_header(&first, &lists[1..]),
            None if keywords::split_tokens(first_line).next().is_some_and(is_corner_label) => true,
            None => fail!(at find_line_number(text, first_line), "{MISSING_COLON_MESSAGE}"),
        };
        Ok(Some(Self {
            has_delimiters,
            has_header,
        }))
    }

    /// Splits `line` into its name and items. `is_first_row` is true if no earlier line has cells.
    pub fn split_line(self, line: &str, is_first_row: bool) -> Result<StringRecord> {
        if is_comment(line) {
            return Ok(StringRecord::new());
        }
        Ok(match ListLine::parse(line) {
            Some(list) if self.has_delimiters => once(list.name).chain(list.items.split(DELIMITERS)).collect(),
            Some(list) => once(list.name).chain(keywords::split_tokens(list.items)).collect(),
            None if is_first_row || keywords::split_tokens(line).nth(1).is_none() => {
                keywords::split_tokens(line).collect()
            }
            None => fail!("{MISSING_COLON_MESSAGE}"),
        })
    }
}

impl<'a> ListLine<'a> {
    /// Splits at the first colon that precedes whitespace or ends the line, so that `a.py::adds` stays one name.
    fn parse(line: &'a str) -> Option<Self> {
        let mut splits = line
            .match_indices(':')
            .map(|(index, _)| (&line[..index], &line[index + 1..]));
        let (name, items) = splits.find(|(_, items)| items.chars().next().is_none_or(char::is_whitespace))?;

        // A name may contain delimiters only in a trailing parameter list, as in `a[1,2]`.
        let base_name = name.split(['[', '(']).next()?;
        let is_one_cell = !base_name.contains(DELIMITERS) && (!name.contains(DELIMITERS) || name.ends_with([']', ')']));
        is_one_cell.then_some(Self {
            name,
            items: items.trim(),
        })
    }

    fn resembles_table_row(&self) -> bool {
        self.items.contains(DELIMITERS) && !self.items.split(DELIMITERS).any(|cell| cell.starts_with(' '))
    }

    fn has_only_flags(&self) -> bool {
        !self.items.is_empty() && keywords::split_tokens(self.items).all(|cell| keywords::parse_flag(cell).is_some())
    }

    fn split_items(&self) -> impl Iterator<Item = &'a str> {
        self.items.split(DELIMITERS).map(str::trim)
    }
}

fn is_ordinary_table(lines: &[&str], lists: &[ListLine], has_delimiters: bool) -> bool {
    let has_few_lists = 2 * lists.len() < lines.len().max(1);
    let has_table_row = lines
        .iter()
        .any(|line| ListLine::parse(line).is_none() && line.contains(DELIMITERS));
    let has_quoted_name = lists
        .iter()
        .any(|list| list.name.contains('"') || (!has_delimiters && list.items.contains('"')));
    let distinct_names: HashSet<&str> = lists.iter().map(|list| list.name).collect();
    has_few_lists || has_table_row || has_quoted_name || (has_delimiters && distinct_names.len() < lists.len())
}

/// Whether every item after the first `skipped_count` of each list is empty, a number or a flag.
fn are_items_numeric(lists: &[ListLine], skipped_count: usize) -> bool {
    let mut cells = lists
        .iter()
        .flat_map(|list| list.items.split(DELIMITERS).skip(skipped_count));
    cells.all(|cell| {
        cell.is_empty()
            || cell.starts_with(|character: char| character.is_ascii_digit())
            || keywords::parse_flag(cell).is_some()
    })
}

/// Finds a list with an item that consists of several other items, separated by spaces.
fn find_space_separated_list<'a>(lists: &'a [ListLine<'a>]) -> Option<&'a ListLine<'a>> {
    let all_items: HashSet<&str> = lists.iter().flat_map(ListLine::split_items).collect();
    lists.iter().find(|list| {
        list.split_items()
            .any(|item| item.contains(' ') && item.split_whitespace().all(|word| all_items.contains(word)))
    })
}

fn is_header(first: &ListLine, rest: &[ListLine]) -> bool {
    let is_list_header =
        keywords::is_test_column(first.name) && keywords::split_tokens(first.items).any(keywords::is_entity_column);
    let is_matrix_header = is_corner_label(first.name)
        && !first.has_only_flags()
        && !rest.is_empty()
        && rest.iter().all(ListLine::has_only_flags);
    is_list_header || is_matrix_header
}

/// Whether `cell` can be the top-left cell of a header.
fn is_corner_label(cell: &str) -> bool {
    keywords::is_test_column(cell) || keywords::is_entity_column(cell)
}

fn is_comment(line: &str) -> bool {
    let comment = line.trim_start().strip_prefix('#');
    comment.is_some_and(|comment| comment.starts_with(' ') || ListLine::parse(comment).is_none())
}

/// Returns the number of the line on which `slice`, a subslice of `text`, starts.
fn find_line_number(text: &str, slice: &str) -> usize {
    let range = text.substr_range(slice).expect("the sample borrows from the text");
    text::get_line_number(text.as_bytes(), range.start)
}
