//! RTPTorrent (Mattis et al. 2020): `PROJECT/PROJECT.csv` has one row per test class and Travis job.
//!
//! `tr_all_built_commits.csv` in the parent directory maps jobs to commits, and `PROJECT-patches.csv` maps commits to
//! changed files.

use std::path::Path;

use priolab_model::Verdict;

use crate::discovery::sample;
use crate::error::Result;
use crate::formats::reader::{FormatMatch, ReadRequest, Reader};
use crate::history::changes::{lookup_values, read_lookup};
use crate::history::columns::parse_count;
use crate::history::options::ColumnMap;
use crate::history::runs::ParsedHistory;
use crate::history::table::{self, Layout};
use crate::io::source::Source;

const COMMITS_FILE: &str = "tr_all_built_commits.csv";

pub const READER: Reader = Reader {
    name: "rtptorrent",
    summary: "a project of RTPTorrent, with a row of counts for each test class and job",
    origin: Some("RTPTorrent"),
    detect_format: |sample| {
        FormatMatch::Signature.only_if(sample.has_columns(&["travisJobId", "testName", "failures", "errors"]))
    },
    matches_directory: |directory| {
        let table = Source::from_path(directory).resolve_file(&get_table_name(directory));
        sample::inspect_file(&table, |sample, _| Ok((READER.detect_format)(sample))) == Ok(FormatMatch::Signature)
    },
    read_history: Some(read_history),
    ..Reader::DEFAULT
};

fn get_table_name(directory: &Path) -> String {
    format!("{}.csv", directory.file_name().unwrap_or_default().display())
}

fn read_history(source: &Source, request: &ReadRequest) -> Result<ParsedHistory> {
    let source = source.resolve_file(&get_table_name(&source.path));
    let map = ColumnMap {
        build: Some("travisJobId".to_owned()),
        failure_counts: ["failures", "errors"].map(str::to_owned).into(),
        ..ColumnMap::default()
    };
    let layout = Layout {
        map,
        uses_exact_names: true,
        extra_columns: &["count", "skipped"],
        adjust_verdict: Some(mark_skipped_class),
        ..Layout::default()
    };
    let mut history = table::read_history(&source, request, |_| layout)?;

    let file_name = source.path.file_name().unwrap_or_default().to_string_lossy();
    let patches_name = format!("{}-patches.csv", file_name.trim_suffix(".gz").trim_suffix(".csv"));
    let patches_file = source.find_sibling(&patches_name);
    let commits_file = source
        .find_sibling(COMMITS_FILE)
        .or_else(|| source.find_sibling(&format!("../{COMMITS_FILE}")));
    let (Some(patches_file), Some(commits_file)) = (patches_file, commits_file) else {
        source.warn(format!(
            "the changed files are unknown without `{patches_name}` and `{COMMITS_FILE}`"
        ));
        return Ok(history);
    };

    let files_by_commit = read_lookup(&patches_file, "sha", "name")?;
    let commits_by_job = read_lookup(&commits_file, "tr_job_id", "git_commit_id")?;
    for build in &mut history.builds {
        let commits = lookup_values(&commits_by_job, [&build.name]);
        build.changed_files = lookup_values(&files_by_commit, commits);
    }
    Ok(history)
}

/// Changes a pass to a skip if all tests of the class were skipped. `cells` has the `count` and `skipped` columns.
fn mark_skipped_class(verdict: Verdict, cells: &[&str]) -> Result<Verdict> {
    Ok(match cells {
        [test_count, skipped_count]
            if verdict == Verdict::Passed && parse_count(skipped_count)? >= parse_count(test_count)?.max(1.0) =>
        {
            Verdict::Skipped
        }
        _ => verdict,
    })
}
