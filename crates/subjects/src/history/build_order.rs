//! Sorts builds chronologically, by date, build number or row order. An ambiguous order is an error, since a wrong
//! order would leak future verdicts.

use std::collections::BTreeSet;

use foldhash::HashMap;
use priolab_model::Build;

use super::dates;
use super::options::BuildOrder;
use crate::error::{Error, Result, format_excerpt, format_name_list};
use crate::io::source::Source;
use crate::io::text::{self, get_natural_sort_key};
use crate::table::keywords;

const TABLE_HINT: &str = "add a column `date` of ISO dates, or specify the order with \
    `--format builds=oldest-first`, `builds=newest-first` or `builds=by-name`";
const DATE_HINT: &str = "write the dates like 2026-03-01 14:00, or specify the order with \
    `--format builds=oldest-first`, `builds=newest-first` or `builds=by-name`";
const ROW_ORDER_HINT: &str = "add a column `date` with the time of day, or specify the order with \
    `--format builds=oldest-first` or `builds=newest-first`";
const DIRECTORY_HINT: &str = "number the builds, or add `--format builds=by-name` if their names ascend";

const THOUSANDS_SEPARATORS: [char; 4] = [',', '.', ' ', '\''];

/// Sets the start times of the builds of a history table, and sorts them.
///
/// `date_cells` has the unparsed date of each build, or an empty string. `inversion_line` is the first line on which a
/// test's rows returned to a build that was listed earlier.
pub fn sort_table_builds(
    builds: &mut [Build],
    date_cells: &[String],
    inversion_line: Option<usize>,
    requested_order: Option<BuildOrder>,
    source: &Source,
) -> Result<()> {
    let mut unparsed_dates = Vec::new();
    for (build, cell) in builds.iter_mut().zip(date_cells) {
        build.started = dates::parse_timestamp(cell);
        if build.started.is_none() && !cell.is_empty() {
            unparsed_dates.push(cell.as_str());
        }
    }
    let is_numbered = are_numbered(iter_build_names(builds));
    let start_times: BTreeSet<i64> = builds
        .iter()
        .filter_map(|build| build.started.or_else(|| dates::parse_iso(&build.name)))
        .collect();

    // Builds with a missing or shared date keep their row order, so that order must be plausible.
    if requested_order.is_none() && start_times.len() < builds.len() && !is_numbered {
        if !unparsed_dates.iter().all(|date| dates::is_locale_date(date))
            || !dates::may_ascend_with_times(unparsed_dates.iter().copied())
        {
            let reason = format!("it depends on dates like {}", format_name_list(&unparsed_dates[..1]));
            return Err(create_order_error(&reason, DATE_HINT));
        }
        if let Some(line) = inversion_line {
            return Err(create_order_error("tests list them in different orders", ROW_ORDER_HINT).at_line(line));
        }
    }
    source.warn_with_names("ignored dates that are not in ISO format", unparsed_dates);

    let date_by_build: HashMap<String, &str> = iter_build_names(builds)
        .map(str::to_owned)
        .zip(date_cells.iter().map(String::as_str))
        .collect();
    // If tests list the builds in different orders, there is no row order that could contradict the build numbers.
    let default_order =
        (is_numbered && start_times.is_empty() && inversion_line.is_some()).then_some(BuildOrder::ByName);
    sort_builds(builds, true, requested_order.or(default_order))?;

    let sorted_dates = iter_build_names(builds).map(|name| date_by_build[name]);
    if requested_order.is_none()
        && sorted_dates.clone().all(dates::is_full_locale_date)
        && !dates::may_ascend(sorted_dates)
    {
        return Err(create_order_error("their numbers and their dates disagree", DATE_HINT));
    }
    Ok(())
}

fn create_order_error(reason: &str, hint: &str) -> Error {
    Error::new(format!("the order of the builds is ambiguous, since {reason}; {hint}"))
}

/// Sorts `builds` from oldest to newest, by `requested_order` or else by an inferred order.
///
/// The builds arrive in row order if `is_table` is set, and otherwise in the order of their file names.
pub fn sort_builds(builds: &mut [Build], is_table: bool, requested_order: Option<BuildOrder>) -> Result<()> {
    for build in builds.iter_mut() {
        build.started = build.started.or_else(|| dates::parse_iso(&build.name));
    }
    match requested_order {
        Some(BuildOrder::OldestFirst) => {}
        Some(BuildOrder::NewestFirst) => builds.reverse(),
        Some(BuildOrder::ByName) => sort_by_name(builds),
        None => sort_by_inferred_order(builds, is_table)?,
    }
    Ok(())
}

fn sort_by_inferred_order(builds: &mut [Build], is_table: bool) -> Result<()> {
    let is_numbered = are_numbered(iter_build_names(builds));
    let is_dated = builds.iter().all(|build| build.started.is_some());
    let hint = if is_table { TABLE_HINT } else { DIRECTORY_HINT };
    if is_table && is_numbered && !is_dated && !may_be_build_numbers(iter_build_names(builds)) {
        let first_name = format_excerpt(&builds[0].name);
        let reason = format!("names like `{first_name}` are unsorted in the table, and may not be build numbers");
        return Err(create_order_error(&reason, hint));
    }

    // If all builds have dates, this step only breaks ties in the stable sort below.
    if is_numbered {
        sort_by_name(builds);
    } else if is_dated && builds.first().map(|first| first.started) > builds.last().map(|last| last.started) {
        builds.reverse();
    }

    if is_dated {
        builds.sort_by_key(|build| build.started);
    } else if let Some(reason) = find_ambiguity(builds, is_table, is_numbered) {
        return Err(create_order_error(&reason, hint));
    }
    Ok(())
}

pub fn iter_build_names(builds: &[Build]) -> impl Iterator<Item = &str> + Clone {
    builds.iter().map(|build| &*build.name)
}

/// Sorts in natural order. Thousands separators are ignored, since a spreadsheet may write build 1020 as `1,020`.
fn sort_by_name(builds: &mut [Build]) {
    let ignored_characters: &[char] = if iter_build_names(builds).all(is_grouped_integer) {
        &THOUSANDS_SEPARATORS
    } else {
        &[]
    };
    builds.sort_by_cached_key(|build| get_natural_sort_key(&build.name.replace(ignored_characters, "")));
}

/// Whether `name` is an integer in groups of three digits, such as `999` or `1,020`.
fn is_grouped_integer(name: &str) -> bool {
    name.split(THOUSANDS_SEPARATORS).enumerate().all(|(index, group)| {
        text::parse_integer(group).is_some() && (group.len() == 3 || (index == 0 && group.len() < 3))
    })
}

/// Whether all `names` have the same prefix followed by a sequence number, such as `7`, `build-7` or `2026-03-01_f3a9`.
/// Pull request numbers, locale-specific dates and 12-hour times do not qualify.
pub fn are_numbered<'a>(names: impl Iterator<Item = &'a str> + Clone) -> bool {
    let prefix = names.clone().next().and_then(get_number_prefix);
    prefix.is_some_and(|prefix| names.clone().all(|name| get_number_prefix(name) == Some(prefix)))
        && !names.clone().all(is_pull_request)
        && !names.clone().any(dates::has_twelve_hour_time)
        && !dates::are_locale_dates(names)
}

/// Whether the prefix of the numbered `names` denotes builds, or the names are in ascending or descending order.
fn may_be_build_numbers<'a>(names: impl Iterator<Item = &'a str> + Clone) -> bool {
    let keys = names.clone().map(get_natural_sort_key);
    names.clone().all(has_build_prefix)
        || names.is_sorted()
        || keys.clone().is_sorted()
        || keys.is_sorted_by(|left, right| left >= right)
}

fn has_build_prefix(name: &str) -> bool {
    let prefix = keywords::normalize_column_name(get_number_prefix(name).unwrap_or_default());
    // GitLab writes merge request 45 as `!45`.
    !name.starts_with('!')
        && (prefix.is_empty()
            || name.contains('#')
            || keywords::BUILD_KEYWORDS.iter().any(|word| prefix.ends_with(word)))
}

/// Returns the text before the first number in `name`, or `None` if hexadecimal digits follow the number, as in a hash.
fn get_number_prefix(name: &str) -> Option<&str> {
    let (prefix, rest) = name.split_at(name.find(|character: char| character.is_ascii_digit())?);
    let after_digits = rest.trim_start_matches(|character: char| character.is_ascii_digit());
    (!after_digits.starts_with(|character: char| character.is_ascii_hexdigit())).then_some(prefix)
}

fn is_pull_request(name: &str) -> bool {
    let prefix = if name.ends_with("/merge") {
        name
    } else {
        get_number_prefix(name).unwrap_or(name)
    };
    let mut words = prefix
        .split(|character: char| !character.is_alphabetic())
        .map(str::to_lowercase);
    words.any(|word| ["pr", "mr", "pull", "merge", "pullrequest", "issue"].contains(&&*word))
}

/// Returns a reason why the current order of `builds`, which do not all have dates, may not be chronological.
fn find_ambiguity(builds: &[Build], is_table: bool, is_numbered: bool) -> Option<String> {
    // Below this count, random hashes have a substantial probability of being sorted.
    const MIN_SORTED_HASH_COUNT: usize = 8;

    let first_name = format_excerpt(&builds.first()?.name);
    let second_name = format_excerpt(&builds.get(1)?.name);
    if !builds.iter().filter_map(|build| build.started).is_sorted() {
        return Some("only some have dates, and those do not ascend".to_owned());
    }
    if is_numbered {
        return None;
    }
    if !is_table {
        return Some(format!(
            "not all reports have a timestamp, and names like `{first_name}` and `{second_name}` are not build numbers"
        ));
    }

    let names: Vec<&str> = iter_build_names(builds).collect();
    if dates::are_locale_dates(names.iter().copied()) {
        let is_ascending = dates::may_ascend_with_times(names.iter().copied());
        return (!is_ascending).then(|| format!("dates like `{first_name}` do not ascend in the table"));
    }
    if names.iter().copied().any(dates::has_twelve_hour_time) {
        return Some(format!(
            "names like `{first_name}` have a 12-hour time in an unknown notation"
        ));
    }
    if names.iter().copied().all(is_hash) {
        let is_sorted = names.is_sorted() || names.is_sorted_by(|left, right| left > right);
        return (names.len() >= MIN_SORTED_HASH_COUNT && is_sorted).then(|| "the table is sorted by hash".to_owned());
    }

    let numbered_names = names.iter().copied().filter(|name| get_number_prefix(name).is_some());
    if !numbered_names.clone().is_sorted_by_key(get_natural_sort_key) && 2 * numbered_names.count() > builds.len() {
        return Some(format!(
            "the numbers in names like `{first_name}` do not ascend in the table, and may not be build numbers"
        ));
    }
    None
}

/// Whether `name` could be a commit hash, possibly abbreviated.
pub fn is_hash(name: &str) -> bool {
    name.len() >= 4 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}
