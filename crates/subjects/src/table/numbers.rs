//! Parsing of numbers and durations. An ambiguous decimal mark or time unit is an error.

use std::borrow::Cow;

use priolab_model::{Nanos, unknown_name_error};

use super::grid::{Grid, Record};
use super::keywords;
use crate::error::{Error, Result, fail, format_excerpt};
use crate::io::text;
use crate::limits;

/// A unit of time, as its length in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeUnit(Nanos);

/// The names of each unit. The first name is canonical.
const UNITS: [(&[&str], TimeUnit); 6] = [
    (&["s", "sec", "secs", "second", "seconds"], TimeUnit::SECOND),
    (
        &["ms", "msec", "millis", "millisecond", "milliseconds"],
        TimeUnit::MILLISECOND,
    ),
    (
        &["us", "µs", "μs", "usec", "micros", "microsecond", "microseconds"],
        TimeUnit(1_000),
    ),
    (
        &["ns", "nsec", "nanos", "nanosecond", "nanoseconds"],
        TimeUnit::NANOSECOND,
    ),
    (&["min", "mins", "minute", "minutes"], TimeUnit(60_000_000_000)),
    (&["h", "hr", "hour", "hours"], TimeUnit(3_600_000_000_000)),
];
const TIME_KEYWORDS: [&str; 6] = ["time", "timing", "duration", "cost", "elapsed", "runtime"];

impl TimeUnit {
    pub const SECOND: TimeUnit = TimeUnit(1_000_000_000);
    pub const MILLISECOND: TimeUnit = TimeUnit(1_000_000);
    pub const NANOSECOND: TimeUnit = TimeUnit(1);

    pub fn from_name(name: &str) -> Option<TimeUnit> {
        UNITS
            .iter()
            .find(|(names, _)| names.iter().any(|unit_name| unit_name.eq_ignore_ascii_case(name)))
            .map(|&(_, unit)| unit)
    }

    pub fn name(self) -> &'static str {
        UNITS
            .iter()
            .find(|(_, unit)| *unit == self)
            .map_or("", |(names, _)| names[0])
    }

    /// Parses a unit name. An unknown `name` is an error.
    pub fn parse(name: &str) -> Result<TimeUnit> {
        Self::from_name(name)
            .ok_or_else(|| Error::new(unknown_name_error("unit", name, UNITS.map(|(names, _)| names[0]))))
    }

    /// Returns the unit in `unit_column` of `row`, or `self` if that cell is absent or empty.
    #[inline]
    pub fn with_row_override(self, row: &Record, unit_column: Option<usize>) -> Result<TimeUnit> {
        match unit_column.map(|column| row.cell(column)) {
            None | Some("") => Ok(self),
            Some(name) => Self::parse(name),
        }
    }

    /// Extracts the unit from a column name such as `time_ms`, `durationInMillis` or `Time (s)`.
    pub fn from_column_name(column_name: &str) -> Result<Option<TimeUnit>> {
        let lowercase = column_name.to_lowercase();
        let mut words = lowercase.split(|character: char| !character.is_alphabetic());
        let unit = words.find_map(|word| Self::from_name(word).or_else(|| Self::from_compound_word(word)));
        if unit.is_none() && lowercase.contains(['(', '[']) {
            fail!(
                "unknown unit in `{}`; use s, ms, us, ns, min or h",
                format_excerpt(column_name)
            );
        }
        Ok(unit)
    }

    /// Extracts the unit from a word such as `timems` or `durationinmillis`. The plural `s` of `times` is not a unit.
    fn from_compound_word(word: &str) -> Option<TimeUnit> {
        TIME_KEYWORDS
            .iter()
            .find_map(|keyword| match word.rsplit_once(keyword)? {
                (_, "s") => None,
                (_, suffix) => Self::from_name(suffix.trim_prefix("in")),
            })
    }
}

/// Finds the column that has each row's time unit. Its cells are checked, since `unit` can also mean a tested module.
pub fn find_unit_column(grid: &Grid) -> Option<usize> {
    let has_unit = |&column: &usize| {
        grid.head[1..]
            .iter()
            .any(|row| TimeUnit::from_name(row.cell(column)).is_some())
    };
    grid.find_column(&["unit", "units", "timeunit", "durationunit"])
        .filter(has_unit)
}

/// Whether `column_name` denotes a duration, as opposed to a timestamp or a timeout.
pub fn is_time_column(column_name: &str) -> bool {
    let key = keywords::normalize_column_name(column_name);
    let is_excluded = ["stamp", "start", "date", "timeout"]
        .iter()
        .any(|word| key.contains(word));
    !is_excluded && (TIME_KEYWORDS.iter().any(|word| key.contains(word)) || TimeUnit::from_name(&key).is_some())
}

/// Whether `sum` is within 1% of `total`, which allows for rounded summands.
pub fn is_approximately_equal(total: Nanos, sum: Nanos) -> bool {
    total.abs_diff(sum) <= total / 100
}

/// Parses `H:MM:SS` into seconds, as spreadsheets write it, or pandas after `0 days`.
///
/// A time with one colon is not accepted, because it could start with hours or with minutes.
#[inline]
fn parse_clock_time(cell: &str) -> Option<f64> {
    let (hours, rest) = cell.split_at(cell.bytes().position(|byte| byte == b':')?);
    let hours = hours.trim_prefix("0 days ");
    let (minutes, seconds) = rest[1..].split_once(':')?;
    let seconds = seconds
        .replace(',', ".")
        .parse()
        .ok()
        .filter(|seconds: &f64| (0.0..60.0).contains(seconds))?;
    Some(3600.0 * text::parse_integer(hours)? as f64 + 60.0 * text::parse_integer(minutes)? as f64 + seconds)
}

/// Parses a duration like `1m 30s`, as CI servers display it, into seconds.
pub fn parse_duration_with_units(cell: &str) -> Option<f64> {
    // humantime would read `1 2s` as 12 seconds, and a capital M as a month.
    let has_unit_in_every_part =
        cell.ends_with(char::is_alphabetic) && cell.split_whitespace().all(|part| part.ends_with(char::is_alphabetic));
    if !has_unit_in_every_part {
        return None;
    }
    let duration = humantime::parse_duration(&cell.to_lowercase()).ok()?;
    Some(duration.as_secs_f64())
}

/// Removes thousands separators that cannot be decimal marks: those before the other mark, as in `1,234.5` and `1.234,5`,
/// and spaces and apostrophes. Any other cell is unchanged.
pub fn strip_thousands_separators(cell: &str) -> Cow<'_, str> {
    let Some(separator) = cell.chars().find(|character| !character.is_ascii_digit()) else {
        return cell.into();
    };
    let decimal_mark_offset = cell.find(|character| matches!(character, '.' | ',') && character != separator);
    let is_separator = match separator {
        '.' | ',' => decimal_mark_offset.is_some(),
        _ => separator.is_whitespace() || matches!(separator, '\'' | '’'),
    };

    let (integer_part, fraction) = cell.split_at(decimal_mark_offset.unwrap_or(cell.len()));
    if is_separator && ends_with_digit_group(integer_part, separator) {
        (integer_part.replace(separator, "") + fraction).into()
    } else {
        cell.into()
    }
}

/// Whether `number` ends with `separator` and three digits.
fn ends_with_digit_group(number: &str, separator: char) -> bool {
    number
        .rsplit_once(separator)
        .is_some_and(|(_, group)| group.len() == 3 && text::parse_integer(group).is_some())
}

/// Splits a cell like `250 ms` into its number and its unit.
#[inline]
fn split_unit_suffix(cell: &str) -> Option<(&str, TimeUnit)> {
    let (number, unit_name) = cell.split_at(cell.trim_end_matches(char::is_alphabetic).len());
    if number.is_empty() || unit_name.is_empty() || number.trim_end().contains(' ') {
        return None;
    }
    Some((number.trim_end(), TimeUnit::from_name(unit_name)?))
}

/// Parses the numbers of one column, which must all use the same decimal mark: a point or a comma.
#[derive(Default)]
pub struct NumberParser {
    decimal_mark: Option<char>,
    /// Whether semicolons separate the cells. In such locales a point may be a thousands separator.
    has_semicolon_separator: bool,
    /// The line and text of the first value like `1,234`, whose mark could be decimal or a thousands separator.
    first_ambiguous_value: Option<(usize, String)>,
    /// Whether another value, or the format, resolves that ambiguity.
    is_ambiguity_resolved: bool,
    /// Whether the format defines a comma as a thousands separator, provided that the decimal mark is a point.
    allows_thousands_separator: bool,
    has_integer: bool,
    total_time: Nanos,
}

impl NumberParser {
    pub fn new(separator: u8) -> Self {
        Self {
            has_semicolon_separator: separator == b';',
            ..Self::default()
        }
    }

    pub fn with_thousands_separator(self, is_allowed: bool) -> Self {
        Self {
            allows_thousands_separator: is_allowed,
            is_ambiguity_resolved: is_allowed,
            ..self
        }
    }

    /// Parses a finite, non-negative number. `quantity` names it in messages.
    pub fn parse_number(&mut self, cell: &str, line: usize, quantity: &str) -> Result<f64> {
        if let Some(integer) = text::parse_integer(cell) {
            self.has_integer = true;
            // A column that uses thousands separators would have a separator in this value.
            self.is_ambiguity_resolved |= integer >= 1000;
            return Ok(integer as f64);
        }
        if cell.is_empty() {
            fail!("the {quantity} is missing");
        }

        let mark = cell.chars().find(|character| matches!(character, '.' | ','));
        if let Some(mark) = mark
            && (mark == ',' || self.has_semicolon_separator)
            && let Some((integer_part, fraction)) = cell.split_once(mark)
        {
            if fraction.len() == 3 && (1..=3).contains(&integer_part.len()) && !integer_part.starts_with('0') {
                self.first_ambiguous_value
                    .get_or_insert_with(|| (line, format_excerpt(cell)));
            } else {
                self.is_ambiguity_resolved = true;
            }
        }

        let value = if mark == Some(',') {
            cell.replace(',', ".").parse::<f64>()
        } else {
            cell.parse::<f64>()
        };
        match value {
            Ok(value) if value < 0.0 => fail!("the {quantity} `{}` is negative", format_excerpt(cell)),
            Ok(_) if mark.is_some_and(|mark| *self.decimal_mark.get_or_insert(mark) != mark) => {
                fail!(
                    "`{}` has a different decimal mark than the values above; use one, and no thousands separator",
                    format_excerpt(cell)
                )
            }
            Ok(value) if value.is_finite() => Ok(value),
            _ => fail!(
                "the {quantity} `{}` is not a number; write it like 1234.5",
                format_excerpt(cell)
            ),
        }
    }

    /// Parses a time, which is clamped to at least 1 ns. A unit in `cell` overrides `default_unit`.
    pub fn parse_time(&mut self, cell: &str, line: usize, default_unit: TimeUnit) -> Result<Nanos> {
        let nanos = if let Some(seconds) = parse_clock_time(cell) {
            seconds * 1e9
        } else if let Some((number, unit)) = split_unit_suffix(cell) {
            self.parse_number(number, line, "time")? * unit.0 as f64
        } else if let Some(seconds) = parse_duration_with_units(cell) {
            seconds * 1e9
        } else {
            self.parse_number(cell, line, "time")? * default_unit.0 as f64
        };
        if nanos > limits::MAX_TEST_SECONDS * 1e9 {
            fail!(
                "the time `{}` is over 100 days; specify its unit, as in a column name `time_ns` or `--format times=ns`",
                format_excerpt(cell)
            );
        }

        let nanos = ((nanos + 0.5) as Nanos).max(1);
        self.total_time = self.total_time.saturating_add(nanos);
        limits::check_total_time(self.total_time)?;
        Ok(nanos)
    }

    /// Like `parse_time` for a history, in which a missing, negative, infinite or NaN time means unknown.
    #[inline]
    pub fn parse_optional_time(&mut self, cell: &str, line: usize, default_unit: TimeUnit) -> Result<Option<Nanos>> {
        let is_unknown = !cell.starts_with(|character: char| character.is_ascii_digit())
            && (cell.is_empty()
                || cell.starts_with('-')
                || keywords::is_missing_value(cell)
                || cell.parse().is_ok_and(f64::is_infinite));
        if is_unknown {
            return Ok(None);
        }

        let time = if !self.allows_thousands_separator {
            self.parse_time(cell, line, default_unit)?
        } else if self.decimal_mark == Some('.') && ends_with_digit_group(cell, ',') && !cell.contains('.') {
            self.parse_time(&cell.replace(',', ""), line, default_unit)?
        } else {
            self.parse_time(&strip_thousands_separators(cell), line, default_unit)?
        };
        Ok(Some(time))
    }

    /// Fails if the values parsed so far do not determine whether their mark is decimal or a thousands separator.
    pub fn check_unambiguous(&self) -> Result<()> {
        if let Some((line, cell)) = &self.first_ambiguous_value
            && !self.is_ambiguity_resolved
            && (self.has_integer || !self.has_semicolon_separator)
        {
            let message = format!(
                "the mark in `{cell}` could be for decimals or for thousands; remove it, or add a decimal place"
            );
            return Err(Error::new(message).at_line(*line));
        }
        Ok(())
    }
}
