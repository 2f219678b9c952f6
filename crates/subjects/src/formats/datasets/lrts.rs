//! A project of LRTS (Cheng et al. 2024), in the layout that its generating scripts write.
//!
//! `processed_test_result/PROJECT/BUILD/stage_STAGE/test_class.csv.zip` contains the runs, `dataset.csv` the build
//! dates, and `shadata/PROJECT/compare_commits/BUILD/` GitHub's lists of changed files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use priolab_model::{Build, Run, Verdict};
use serde::Deserialize;

use crate::assembly::names::NamedTests;
use crate::error::{Error, Result, fail, format_excerpt};
use crate::formats::reader::{ReadRequest, Reader};
use crate::history::changes::for_each_row;
use crate::history::runs::{ParsedHistory, RepeatedEntries};
use crate::history::{build_order, dates};
use crate::io::encoding;
use crate::io::file_tree::list_directory;
use crate::io::source::{Source, find_file};
use crate::limits;
use crate::table::grid::Grid;
use crate::table::keywords;
use crate::table::numbers::{NumberParser, TimeUnit};

const TABLE_FILE: &str = "test_class.csv.zip";

pub const READER: Reader = Reader {
    name: "lrts",
    summary: "a project directory in the `processed_test_result` of LRTS",
    origin: Some("LRTS"),
    matches_directory: |directory| {
        directory
            .join("..")
            .canonicalize()
            .is_ok_and(|parent| parent.ends_with("processed_test_result"))
    },
    read_history: Some(read_history),
    ..Reader::DEFAULT
};

fn read_history(source: &Source, request: &ReadRequest) -> Result<ParsedHistory> {
    let canonical_path = source.path.canonicalize()?;
    let project = canonical_path.file_name().unwrap_or_default();
    let root = source.path.join("../..");
    let listed_builds = read_build_list(source, &root, project)?;

    let mut directories = list_directory(&source.path)?;
    let directory_count = directories.len();
    directories.retain(|(name, _)| listed_builds.contains_key(name));
    source.warn_with_count(
        "skipped builds that `dataset.csv` does not list",
        directory_count - directories.len(),
    );

    let mut stage_reader = StageReader::default();
    let mut builds = Vec::new();
    for (name, directory) in directories {
        let listed_build = &listed_builds[&name];
        let runs = stage_reader.read_build(source, &name, &directory, &listed_build.stages)?;
        let comparison_directory = root.join("shadata").join(project).join("compare_commits").join(&name);
        let changed_files = read_changed_files(source, &comparison_directory)?;
        builds.push(Build {
            started: listed_build.started,
            name,
            runs,
            changed_files,
            ..Build::default()
        });
    }

    source.warn_with_count(
        "builds in `dataset.csv` that have no directory",
        listed_builds.len() - builds.len(),
    );
    source.warn_with_names(
        &format!("skipped stages without `{TABLE_FILE}`"),
        stage_reader.stages_without_table,
    );
    source.warn_with_names(
        "skipped stages that `dataset.csv` does not list",
        stage_reader.unlisted_stages,
    );
    source.warn(
        "columns that are not used: `last_outcome`, and all of `dataset.csv` except build names, stages and dates",
    );

    build_order::sort_builds(&mut builds, false, request.build_order)?;
    let repeats = RepeatedEntries::from_options(request.options);
    ParsedHistory::new(stage_reader.tests, builds, repeats)?.sort_tests_by_first_build()
}

/// The metadata of one build in `dataset.csv`.
#[derive(Default)]
struct ListedBuild {
    /// The start time, in Unix milliseconds.
    started: Option<i64>,
    /// The stage IDs. Empty if the table has no `stage_id` column, in which case all stages are read.
    stages: BTreeSet<String>,
}

/// Reads the builds of `project` from `dataset.csv`, by directory name.
fn read_build_list(source: &Source, root: &Path, project: &OsStr) -> Result<BTreeMap<String, ListedBuild>> {
    let candidates = ["dataset.csv", "metadata/dataset.csv"].map(|name| root.join(name));
    let Some(path) = candidates.iter().find_map(|path| find_file(path)) else {
        fail!("cannot find LRTS's `dataset.csv` or `metadata/dataset.csv` in the parent of `processed_test_result`")
    };

    let mut builds = BTreeMap::<String, ListedBuild>::new();
    source.open_related(&path).parse_text(|text| {
        let column_names = ["project", "pr_name", "build_id", "build_timestamp"];
        for_each_row(text, column_names, |[row_project, pull_request, build, timestamp]| {
            if row_project == project {
                let listed_build = builds.entry(format!("{pull_request}_build{build}")).or_default();
                listed_build.started = dates::parse_timestamp(timestamp);
            }
            Ok(())
        })?;

        if Grid::new(text)?.find_column(&["stage_id"]).is_none() {
            return Ok(());
        }
        let column_names = ["project", "pr_name", "build_id", "stage_id"];
        for_each_row(text, column_names, |[row_project, pull_request, build, stage]| {
            if row_project == project {
                let listed_build = builds.entry(format!("{pull_request}_build{build}")).or_default();
                listed_build.stages.insert(stage.to_owned());
            }
            Ok(())
        })
    })?;
    Ok(builds)
}

/// Reads the result tables of the stages, and collects the test names across builds.
#[derive(Default)]
struct StageReader {
    tests: NamedTests,
    number_parser: NumberParser,
    stages_without_table: Vec<String>,
    unlisted_stages: Vec<String>,
}

impl StageReader {
    /// Reads the runs of the `listed_stages` in `directory`. Stages run in parallel, so they form one build.
    fn read_build(
        &mut self,
        source: &Source,
        build_name: &str,
        directory: &Path,
        listed_stages: &BTreeSet<String>,
    ) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for (name, path) in list_directory(directory)? {
            let Some(stage) = name.strip_prefix("stage_") else {
                continue;
            };
            if !listed_stages.is_empty() && !listed_stages.contains(stage) {
                self.unlisted_stages.push(format!("{build_name}/{name}"));
                continue;
            }
            let Some(table_path) = find_file(&path.join(TABLE_FILE)) else {
                self.stages_without_table.push(format!("{build_name}/{name}"));
                continue;
            };

            source.open_related(&table_path).parse_bytes(|archive| {
                let bytes = decompress_zip(archive)?;
                for_each_row(
                    &encoding::decode_text(&bytes)?,
                    ["testclass", "duration", "outcome"],
                    |cells| {
                        runs.push(self.parse_run(stage, cells)?);
                        Ok(())
                    },
                )
            })?;
        }
        Ok(runs)
    }

    /// Parses one row. The same class in two stages counts as two tests.
    fn parse_run(&mut self, stage: &str, [class, duration, outcome]: [&str; 3]) -> Result<Run> {
        let name = if stage == "single" {
            class.to_owned()
        } else {
            format!("{stage}: {class}")
        };
        let test = self.tests.get_or_insert(&name, 1)? as u32;
        let verdict = match keywords::parse_flag(outcome) {
            Some(true) => Verdict::Failed,
            Some(false) => Verdict::Passed,
            None => fail!("the outcome `{}` is not 0 or 1", format_excerpt(outcome)),
        };
        let time = self.number_parser.parse_optional_time(duration, 1, TimeUnit::SECOND)?;
        Ok(Run { test, verdict, time })
    }
}

/// A page of GitHub's comparison of two commits.
#[derive(Deserialize)]
struct CommitComparison {
    #[serde(default)]
    files: Vec<ChangedFile>,
}

#[derive(Deserialize)]
struct ChangedFile {
    filename: String,
}

/// Returns the sorted, distinct file names in the comparison pages in `directory`, which may be missing.
fn read_changed_files(source: &Source, directory: &Path) -> Result<Vec<Arc<str>>> {
    let mut files = BTreeSet::new();
    for (name, path) in list_directory(directory).unwrap_or_default() {
        if !name.trim_suffix(".gz").ends_with(".json") {
            continue;
        }
        let page: CommitComparison = source.open_related(&path).parse_text(|text| {
            serde_json::from_str(text)
                .map_err(|error| Error::new(format!("is not a GitHub commit comparison: {error}")))
        })?;
        files.extend(page.files.into_iter().map(|file| Arc::from(file.filename)));
    }
    Ok(files.into_iter().collect())
}

/// Decompresses a zip archive of one deflated file, as pandas writes it.
///
/// The offsets are those of the local file header, in section 4.3.7 of PKWARE's APPNOTE.
fn decompress_zip(archive: &[u8]) -> Result<Vec<u8>> {
    const METHOD_DEFLATE: u8 = 8;
    let Some((header, rest)) = archive
        .split_first_chunk::<30>()
        .filter(|(header, _)| header.starts_with(b"PK\x03\x04") && header[8] == METHOD_DEFLATE)
    else {
        fail!("is not a zip archive of one deflated file")
    };
    let expected_crc = &header[14..18];
    let name_length = usize::from(u16::from_le_bytes([header[26], header[27]]));
    let extra_field_length = usize::from(u16::from_le_bytes([header[28], header[29]]));
    let compressed_bytes = rest.get(name_length + extra_field_length..).unwrap_or_default();

    let mut reader = CrcReader::new(DeflateDecoder::new(compressed_bytes));
    let mut bytes = Vec::new();
    reader
        .by_ref()
        .take(limits::MAX_LINE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    limits::check_count(bytes.len(), limits::MAX_LINE_BYTES, "bytes in a file of an archive")?;
    if reader.crc().sum().to_le_bytes() != expected_crc {
        fail!("the archive is corrupt (checksum mismatch); download it again");
    }
    Ok(bytes)
}
