//! Date parsing for CI histories.
//!
//! ISO dates and Unix times are converted to timestamps. Locale-specific dates such as `01/02/2026` are ambiguous, so
//! they are only recognized, and used to check that an order is plausible.

use chrono::{DateTime, Month, NaiveDate, NaiveDateTime, NaiveTime};

use crate::io::text;

const DATE_TIME_FORMATS: [&str; 4] = [
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d %I:%M:%S%.f %p",
    "%Y-%m-%d %I:%M %p",
];

/// Parses an ISO date with an optional time and UTC offset to Unix milliseconds. The default time zone is UTC.
pub fn parse_iso(text: &str) -> Option<i64> {
    if !matches!(text.as_bytes(), [b'1' | b'2', _, _, _, b'-' | b'/', ..]) {
        return None;
    }
    let text = text
        .trim_end_matches("UTC")
        .trim_end()
        .to_ascii_uppercase()
        .replace(".M.", "M")
        .replace('/', "-")
        .replacen('T', " ", 1);
    let date_time = DATE_TIME_FORMATS
        .iter()
        .find_map(|format| parse_date_time(&text, format))
        .or_else(|| {
            Some(
                NaiveDate::parse_from_str(&text, "%Y-%m-%d")
                    .ok()?
                    .and_time(NaiveTime::MIN),
            )
        })?;
    Some(date_time.and_utc().timestamp_millis())
}

/// Parses `text` in `format`, optionally followed by a UTC offset, and returns the time in UTC.
fn parse_date_time(text: &str, format: &str) -> Option<NaiveDateTime> {
    if let Ok(date_time) = NaiveDateTime::parse_from_str(text, format) {
        return Some(date_time);
    }
    let date_time = DateTime::parse_from_str(text, &format!("{format} %#z")).ok()?;
    Some(date_time.naive_utc())
}

/// Parses a cell of a date column to Unix milliseconds. It accepts ISO dates, and Unix time in seconds or milliseconds.
pub fn parse_timestamp(cell: &str) -> Option<i64> {
    match cell.split('.').next().and_then(text::parse_integer) {
        Some(1_000_000_000..10_000_000_000) => cell.parse().ok().map(|seconds: f64| (seconds * 1e3) as i64),
        Some(millis @ 1_000_000_000_000..10_000_000_000_000) => Some(millis as i64),
        _ => parse_iso(cell),
    }
}

/// Whether `date` precedes `other_date`. Dates in the same 24-hour notation are compared as text, for speed.
pub fn is_earlier(date: &str, other_date: &str) -> bool {
    if date == other_date {
        false
    } else if date.len() == other_date.len()
        && get_utc_offset(date) == get_utc_offset(other_date)
        && !has_twelve_hour_time(date)
    {
        date < other_date
    } else {
        match (parse_timestamp(date), parse_timestamp(other_date)) {
            (Some(millis), Some(other_millis)) => millis < other_millis,
            (None, None) => date < other_date,
            _ => false,
        }
    }
}

/// Whether `name` has a time on a 12-hour clock, such as `1:30 PM` or `20260301-0130pm`, which does not sort as text.
pub fn has_twelve_hour_time(name: &str) -> bool {
    let has_suffix = name.match_indices(['a', 'A', 'p', 'P']).any(|(start, _)| {
        let before = name[..start]
            .trim_end_matches(|character: char| character.is_whitespace() || matches!(character, '-' | '_'));
        let after = name[start + 1..].trim_prefix('.').strip_prefix(['m', 'M']);
        before.ends_with(|character: char| character.is_ascii_digit())
            && after.is_some_and(|after| !after.starts_with(char::is_alphabetic))
    });
    // A date alone, as in `2026-03-01-pm`, does sort as text.
    has_suffix && (name.contains(':') || name.bytes().filter(u8::is_ascii_digit).count() > "YYYYMMDD".len())
}

/// Returns the suffix such as `Z` or `+09:00` of an ISO date and time.
fn get_utc_offset(date: &str) -> Option<&str> {
    let time = date.get("YYYY-MM-DD".len()..)?;
    time.find(['Z', '+', '-']).map(|start| &time[start..])
}

/// Whether `cell` is a time of day, such as `14:05` or `14:05:30`.
pub fn is_time_of_day(cell: &str) -> bool {
    parse_iso(&format!("2000-01-01 {cell}")).is_some() && !cell.is_empty()
}

/// Formats a build's [start time](priolab_model::Build::started), in Unix milliseconds, as a UTC date and time.
pub fn format_timestamp(millis: i64) -> String {
    DateTime::from_timestamp(millis.div_euclid(1000), 0).map_or_else(|| millis.to_string(), |date| date.to_string())
}

/// Replaces a month name that is adjacent to a number with the month's number, such as `Feb` with `02` in `11-Feb-26`.
/// Returns `None` if there is none.
fn replace_month_name(name: &str) -> Option<String> {
    let mut words = name.split(|character: char| !character.is_alphabetic());
    let (word, month) = words.find_map(|word| Some((word, word.parse::<Month>().ok()?)))?;
    let (prefix, suffix) = name.split_once(word)?;
    let adjacent_characters = [
        prefix.chars().rfind(|character| character.is_alphanumeric()),
        suffix.chars().find(|character| character.is_alphanumeric()),
    ];
    let is_date = adjacent_characters.iter().flatten().any(char::is_ascii_digit);
    is_date.then(|| format!("{prefix} {:02} {suffix}", month.number_from_month()))
}

/// Splits a date such as `31012026` or `310126` into two parts, for day and month in either order, and the year.
/// A spreadsheet may have dropped the leading zero.
fn split_compact_date(digits: &str) -> Option<[&str; 3]> {
    let (year_start, valid_years) = match digits.len() {
        7 | 8 => (digits.len() - 4, 1990..2100),
        5 | 6 => (digits.len() - 2, 15..40),
        _ => return None,
    };
    // This also ensures that the text is ASCII, and so can be split at any offset.
    text::parse_integer(digits)?;

    let (day_and_month, year) = digits.split_at(year_start);
    let (first, second) = day_and_month.split_at(year_start - 2);
    valid_years
        .contains(&text::parse_integer(year)?)
        .then_some([first, second, year])
}

/// Whether `name` starts with a locale-specific date, which does not sort as text: `31/01/2026`, `01-31-26`,
/// `31012026`, `31.01.` or `31 Jan`.
pub fn is_locale_date(name: &str) -> bool {
    if replace_month_name(name).is_some() {
        return true;
    }
    let numbers: Vec<&str> = name
        .split(|character: char| !character.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .take(3)
        .collect();
    let (first, second, year) = match numbers[..] {
        [digits, ..]
            if digits.len() > 6
                && let Some([first, second, year]) = split_compact_date(digits) =>
        {
            (first, second, year)
        }
        [first, second, year] if first.len() + second.len() == 4 || year.len() == 4 => (first, second, year),
        [first, second] if (first.len(), second.len()) == (2, 2) && name.len() <= 6 => (first, second, "00"),
        _ => return false,
    };
    (year.len() == 2 || matches!(text::parse_integer(year), Some(1990..2100))) && are_day_and_month(first, second)
}

/// Whether `first` and `second` are a day and a month, in either order.
fn are_day_and_month(first: &str, second: &str) -> bool {
    let first = text::parse_integer(first).unwrap_or(0);
    let second = text::parse_integer(second).unwrap_or(0);
    (1..=12).contains(&first.min(second)) && first.max(second) <= 31
}

/// Whether all `names` are locale-specific dates.
///
/// Names such as `310126` could also be build numbers. They count as dates only if one has a leading zero, or two
/// consecutive names have the same year.
pub fn are_locale_dates<'a>(mut names: impl Iterator<Item = &'a str> + Clone) -> bool {
    let compact_years: Option<Vec<&str>> = names.clone().map(get_compact_date_year).collect();
    if let Some(years) = compact_years {
        let has_repeated_year = years.array_windows().any(|[previous, next]| previous == next);
        if has_repeated_year || names.clone().any(|name| name.starts_with('0')) {
            return true;
        }
    }
    names.all(is_locale_date)
}

fn get_compact_date_year(name: &str) -> Option<&str> {
    let [first, second, year] = split_compact_date(name)?;
    are_day_and_month(first, second).then_some(year)
}

/// Whether `cell` is a locale-specific date with a four-digit year, such as `31.01.2026`, which cannot be mistaken for
/// other data.
pub fn is_full_locale_date(cell: &str) -> bool {
    let parts: Vec<&str> = cell
        .split(' ')
        .next()
        .unwrap_or_default()
        .split(['/', '.', '-'])
        .collect();
    matches!(parts[..], [_, _, year] if year.len() == 4) && is_locale_date(cell)
}

/// Whether the locale-specific `dates` ascend when all are read day first, month first or year first.
pub fn may_ascend<'a>(dates: impl Iterator<Item = &'a str> + Clone) -> bool {
    may_ascend_by(dates, |_| None)
}

/// Like [`may_ascend`], but the times of day within one date must ascend too.
pub fn may_ascend_with_times<'a>(dates: impl Iterator<Item = &'a str> + Clone) -> bool {
    if dates.clone().all(|date| parse_time_of_day(date).is_some()) {
        may_ascend_by(dates, parse_time_of_day)
    } else {
        !dates.clone().any(has_twelve_hour_time) && may_ascend(dates)
    }
}

fn may_ascend_by<'a>(dates: impl Iterator<Item = &'a str> + Clone, get_time: fn(&str) -> Option<i64>) -> bool {
    // The indices of year, month and day in each convention.
    const FIELD_ORDERS: [[usize; 3]; 3] = [[2, 1, 0], [2, 0, 1], [0, 1, 2]];
    FIELD_ORDERS.into_iter().any(|[year, month, day]| {
        let keys = dates.clone().map(|date| {
            let fields = parse_date_fields(date);
            (fields[year], fields[month], fields[day], get_time(date))
        });
        keys.clone().all(|(_, month, day, _)| month <= 12 && day <= 31) && keys.is_sorted()
    })
}

/// Parses the time that ends a locale-specific `date`, to milliseconds since midnight.
fn parse_time_of_day(date: &str) -> Option<i64> {
    let before_time = date[..date.find(':')?].trim_end_matches(|character: char| character.is_ascii_digit());
    parse_iso(&format!("1970-01-01 {}", &date[before_time.len()..]))
}

/// Returns the numbers in `date`, followed by three zeros as defaults for missing fields.
fn parse_date_fields(date: &str) -> Vec<usize> {
    let date = replace_month_name(date).unwrap_or_else(|| date.to_owned());
    date.split(|character: char| !character.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .flat_map(|digits| split_compact_date(digits).map_or(vec![digits], Vec::from))
        .map(|field| text::parse_integer(field).unwrap_or(0))
        .chain([0; 3])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_date_notations_parse_to_same_timestamp() {
        // From `date -u -d 2026-03-01T14:00Z +%s`.
        let notations = [
            "2026-03-01T14:00:00",
            "2026-03-01 14:00",
            "2026/03/01 14:00:00 UTC",
            "2026-03-01T14:00:00.000Z",
            "2026-03-01T23:00:00+09:00",
            "2026-03-01 06:00:00 -0800",
            "1772373600.0",
            "1772373600000",
        ];
        for text in notations {
            assert_eq!(parse_timestamp(text), Some(1_772_373_600_000), "{text}");
        }
        assert_eq!(
            format_timestamp(parse_iso("2026-03-01").unwrap()),
            "2026-03-01 00:00:00 UTC"
        );
        assert_eq!(
            [parse_iso("2026-02-30"), parse_iso("01/03/2026"), parse_timestamp("17")],
            [None; 3]
        );
    }
}
