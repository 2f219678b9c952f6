//! Groups reports into builds where the directory structure does not determine the grouping.

use std::collections::BTreeMap;

use foldhash::HashSet;
use priolab_model::Build;

use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::ReadRequest;
use crate::history::build_order::{self, iter_build_names};
use crate::history::runs::are_disjoint;
use crate::io::source::Source;
use crate::io::text::get_natural_sort_key;

/// The file name prefix of the per-class reports of Ant, Surefire and Gradle.
const CLASS_REPORT_PREFIX: &str = "TEST-";
/// The minimum mean number of runs per test at which a build is classified as a nested history. Retries and platform
/// matrices rarely reach this threshold.
const MIN_HISTORY_REPETITIONS: usize = 5;

/// The maximum number of words of a shard's name that can identify its build.
const MAX_BUILD_NAME_WORDS: usize = 8;

/// A report, and the build that its path assigns it to.
pub struct ReportFile {
    pub build_name: String,
    pub source: Source,
}

impl ReportFile {
    /// The path components below the build's directory, innermost first, with the build name removed from each.
    fn get_path_pattern(&self) -> Vec<String> {
        let build_name = self.build_name.as_str();
        let components = self
            .source
            .path
            .iter()
            .rev()
            .take_while(|component| *component != build_name);
        components
            .map(|component| component.to_string_lossy().replace(build_name, ""))
            .collect()
    }
}

/// Fails if a subdirectory contains a whole history, such as that of a branch or a month, instead of one build.
///
/// The per-platform reports of one build repeat its tests too, but their file names recur in other builds.
pub fn reject_nested_history(builds: &[Build], files: &[ReportFile], request: &ReadRequest) -> Result<()> {
    let Some(largest_build) = builds.iter().max_by_key(|build| build.runs.len()) else {
        return Ok(());
    };
    let report_count = files
        .iter()
        .filter(|file| file.build_name == largest_build.name)
        .count();
    let tests: HashSet<u32> = largest_build.runs.iter().map(|run| run.test).collect();
    let has_repeated_tests =
        report_count >= MIN_HISTORY_REPETITIONS && largest_build.runs.len() >= MIN_HISTORY_REPETITIONS * tests.len();
    if !has_repeated_tests {
        return Ok(());
    }

    let path_patterns: HashSet<_> = files.iter().map(ReportFile::get_path_pattern).collect();
    let has_recurring_file_names = 4 * path_patterns.len() <= 3 * files.len();
    if request.build_order.is_none() && !has_recurring_file_names {
        let hint = "pass a directory with one report or subdirectory per build, \
            or add `--format builds=by-name` if this is one build";
        fail!(
            "the reports under `{}` repeat their tests, like several builds; {hint}",
            format_excerpt(&largest_build.name)
        );
    }
    Ok(())
}

/// Merges per-class reports and shards into whole builds. Fails if other reports are disjoint and have no build names.
pub fn merge_partial_builds(builds: &mut Vec<Build>, source: &Source, request: &ReadRequest) -> Result<()> {
    let is_disjoint = builds.len() > 1 && are_disjoint(builds.iter());
    let has_build_names =
        build_order::are_numbered(iter_build_names(builds)) || iter_build_names(builds).all(build_order::is_hash);
    let has_class_reports = builds.len() > 1 && iter_build_names(builds).all(is_class_report_name);

    if has_class_reports && (is_disjoint || (!has_build_names && request.runner.is_some())) {
        *builds = vec![merge_builds(source.get_normalized_name(), builds.iter())];
    } else if is_disjoint && !has_build_names && request.build_order.is_none() {
        fail!("contains reports with no test in common, like parts of one build; use one subdirectory per build");
    } else if is_disjoint {
        source
            .warn("no two builds have a test in common; if they are parts of one build, move them to one subdirectory");
    } else if let Some(merged_builds) = (1..=MAX_BUILD_NAME_WORDS).find_map(|word_count| {
        merge_shards(builds, word_count, false).or_else(|| merge_shards(builds, word_count, true))
    }) {
        source
            .warn("reports that share part of their name and have no test in common are merged as shards of one build");
        *builds = merged_builds;
    }
    Ok(())
}

/// Whether `name` is like `TEST-shop.CartTest`, as opposed to a numbered build such as `TEST-17`.
pub fn is_class_report_name(name: &str) -> bool {
    name.strip_prefix(CLASS_REPORT_PREFIX)
        .is_some_and(|class| !class.starts_with(|character: char| character.is_ascii_digit()))
}

/// Merges reports whose names share their first `word_count` words, such as `17-unit` and `17-e2e`, or with
/// `uses_suffix` their last words, such as `shard-1-build-17` and `shard-2-build-17`.
///
/// Returns `None` unless most groups have several reports, and no test is in two reports of one group.
fn merge_shards(builds: &[Build], word_count: usize, uses_suffix: bool) -> Option<Vec<Build>> {
    const WORD_SEPARATORS: [char; 3] = ['-', '_', ' '];
    let mut groups: BTreeMap<&str, Vec<&Build>> = BTreeMap::new();
    for build in builds {
        let name = build.name.as_str();
        let group_name = if uses_suffix {
            name.rmatch_indices(WORD_SEPARATORS)
                .nth(word_count - 1)
                .map(|(offset, _)| &name[offset + 1..])
        } else {
            name.match_indices(WORD_SEPARATORS)
                .nth(word_count - 1)
                .map(|(offset, _)| &name[..offset])
        };
        groups.entry(group_name.unwrap_or(name)).or_default().push(build);
    }

    let sharded_count = groups.values().filter(|shards| shards.len() > 1).count();
    if 2 * sharded_count <= groups.len() || !groups.values().all(|shards| are_disjoint(shards.iter().copied())) {
        return None;
    }

    let mut merged_builds: Vec<Build> = groups
        .iter()
        .map(|(&name, shards)| merge_builds(name.into(), shards.iter().copied()))
        .collect();
    merged_builds.sort_by_cached_key(|build| get_natural_sort_key(&build.name));
    Some(merged_builds)
}

/// Concatenates the runs of `parts` into one build with their latest start time.
fn merge_builds<'a>(name: String, parts: impl Iterator<Item = &'a Build> + Clone) -> Build {
    let started = parts.clone().filter_map(|part| part.started).max();
    Build {
        name,
        started,
        runs: parts.flat_map(|part| &part.runs).copied().collect(),
        ..Build::default()
    }
}
