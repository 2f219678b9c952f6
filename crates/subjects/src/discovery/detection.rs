//! Selects the reader for a file. In order of precedence: by the subject's layout, by `--format`, by the file
//! extension, or by the file's first lines.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use priolab_model::{FEP, Verdict, unknown_name_error};

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::discovery::sample::{self, FileSample};
use crate::error::{Error, Result, fail};
use crate::formats::READERS;
use crate::formats::generic::history_table;
use crate::formats::generic::junit;
use crate::formats::generic::weighted;
use crate::formats::reader::{FormatMatch, ReadFn, ReadRequest, Reader};
use crate::history::columns::matches_column_map;
use crate::history::options::BuildOrder;
use crate::io::source::Source;
use crate::table::keywords;
use crate::table::numbers::TimeUnit;

/// The parsed value of `--format`, such as `ids` or `coverage=ids,faults=rows,times=ms`.
///
/// A format without a key applies only to ambiguous files. A `coverage=` or `faults=` format always applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Format {
    /// The format to use for a file that matches several readers.
    tie_breaker: Option<&'static str>,
    coverage: Option<&'static str>,
    faults: Option<&'static str>,
    pub(crate) request: ReadRequest<'static>,
}

/// A file, with its reader if the subject's layout determines it.
#[derive(Clone, Debug)]
pub(crate) struct InputFile {
    pub source: Source,
    pub reader: Option<&'static Reader>,
}

impl Format {
    /// Lists each value of `--format`, with a one-line summary.
    pub fn list_values() -> Vec<(&'static str, &'static str)> {
        let settings = [
            (
                "coverage=FORMAT",
                "the format of the coverage files alone; separate settings with commas",
            ),
            ("faults=FORMAT", "the format of the fault file alone"),
            (
                "times=UNIT",
                "s, ms, us, ns, min or h, for times that do not state their unit (otherwise s)",
            ),
            (
                "names=exact",
                "names that differ only in letter case are distinct names, not typos",
            ),
            (
                "builds=ORDER",
                "oldest-first, newest-first or by-name: the order of a history's builds, whatever their dates",
            ),
            (
                "ones=VERDICT",
                "failed or passed: what a 1 means in a history whose column name does not specify it",
            ),
        ];
        READERS
            .iter()
            .map(|reader| (reader.name, reader.summary))
            .chain(settings)
            .collect()
    }

    /// Reads one part of a subject, such as `times`, from `file`.
    ///
    /// `get_parser` returns a reader's parse function for that part, if it has one.
    pub(crate) fn read_part<T>(
        &self,
        file: &InputFile,
        part: &str,
        request: &ReadRequest,
        get_parser: fn(&Reader) -> Option<ReadFn<T>>,
    ) -> Result<T> {
        let source = file.source.buffer_if_pipe()?;
        let known_reader = file
            .reader
            .or_else(|| self.get_forced_reader(part))
            .or_else(|| find_reader_by_extension(&file.source.get_normalized_name()));
        let reader = match known_reader {
            Some(reader) => reader,
            None if source.is_directory() => find_directory_reader(&source.path).unwrap_or(&junit::READER),
            None => sample::inspect_file(&source, |sample, table_check| {
                if part == "history" && matches_column_map(sample, request.columns) {
                    return Ok(&history_table::READER);
                }
                self.detect_reader(sample, table_check, part, |reader| get_parser(reader).is_some())
            })?,
        };

        let Some(parse) = get_parser(reader) else {
            return Err(Error::new(format!("contains no {part}: it is {}", reader.summary)).in_file(&source));
        };
        parse(&source, request).map_err(|error| error.in_file(&source))
    }

    /// Reads the coverage matrix of `criterion`, or the fault matrix if `criterion` is `None`.
    pub(crate) fn read_matrix(
        &self,
        file: &InputFile,
        criterion: Option<&str>,
        request: &ReadRequest,
    ) -> Result<NamedMatrix> {
        let table = match criterion {
            Some(FEP) => weighted::read_matrix(&file.source)?,
            Some(criterion) => {
                let request = ReadRequest {
                    criterion,
                    is_format_forced: self.coverage.is_some(),
                    ..*request
                };
                self.read_part(file, "coverage", &request, |reader| reader.read_coverage)?
            }
            None => self.read_part(file, "faults", request, |reader| reader.read_faults)?,
        };
        validate_matrix(&table, criterion.is_none(), request.uses_exact_names)
            .map_err(|error| error.in_file(&file.source))?;
        Ok(table)
    }

    /// Returns the reader that `--format PART=NAME` specifies.
    fn get_forced_reader(&self, part: &str) -> Option<&'static Reader> {
        let name = match part {
            "coverage" => self.coverage?,
            "faults" => self.faults?,
            _ => return None,
        };
        READERS.iter().copied().find(|reader| reader.name == name)
    }

    /// Selects the reader that best matches `sample`. If none matches, an error in `table_check` is the reported cause.
    fn detect_reader(
        &self,
        sample: &FileSample,
        table_check: Result<()>,
        part: &str,
        supports_part: impl Fn(&Reader) -> bool,
    ) -> Result<&'static Reader> {
        // A reader that finds its signature is a candidate even if it lacks the part, so that the error names the format.
        let mut candidates: Vec<(FormatMatch, &Reader)> = Vec::new();
        for &reader in READERS {
            let format_match = (reader.detect_format)(sample);
            if format_match == FormatMatch::Signature || (format_match > FormatMatch::Mismatch && supports_part(reader))
            {
                candidates.push((format_match, reader));
            }
        }
        let best_match = candidates
            .iter()
            .map(|&(format_match, _)| format_match)
            .fold(FormatMatch::Layout, FormatMatch::max);

        for &(format_match, reader) in &candidates {
            if Some(reader.name) == self.tie_breaker
                && (format_match == best_match || best_match == FormatMatch::Layout)
            {
                return Ok(reader);
            }
        }

        candidates.retain(|&(format_match, _)| format_match == best_match);
        match candidates[..] {
            [(_, reader)] => Ok(reader),
            [] => {
                table_check?;
                let hint = "a time, count or other amount for each test is not accepted; see `priolab list formats`";
                fail!("is in no known format for {part} ({hint}); `--format {part}=NAME` forces one")
            }
            _ => {
                let names: Vec<&str> = candidates.iter().map(|(_, reader)| reader.name).collect();
                fail!(
                    "could be read as `{}`; specify the format, as in `--format {part}={}`",
                    names.join("` or as `"),
                    names[0]
                )
            }
        }
    }
}

fn find_reader_by_extension(file_name: &str) -> Option<&'static Reader> {
    READERS.iter().copied().find(|reader| {
        reader
            .file_suffixes
            .iter()
            .any(|extension| file_name.ends_with(extension))
    })
}

/// Finds the last reader that recognizes `directory` as one of its inputs.
pub(crate) fn find_directory_reader(directory: &Path) -> Option<&'static Reader> {
    READERS
        .iter()
        .copied()
        .rfind(|reader| (reader.matches_directory)(directory))
}

/// Rejects a matrix that is empty, that has verdicts as its columns, or whose names differ only in letter case.
fn validate_matrix(table: &NamedMatrix, is_fault_matrix: bool, uses_exact_names: bool) -> Result<()> {
    // A fault file that lists only failing tests is legitimately empty when no test failed.
    if table.matrix.row_count() == 0 && !(is_fault_matrix && table.is_sparse()) {
        fail!("contains no tests");
    }

    if let ColumnNames::All(Some(columns)) | ColumnNames::Mentioned(columns) = &table.columns
        && columns.iter().all(|name| keywords::parse_verdict(name).is_some())
        && let Some(verdict) = columns
            .iter()
            .find(|name| keywords::parse_verdict(name) != Some(Verdict::Failed))
    {
        let hint = "name what each test covers or detects, or add a `build` column and use the file as a history";
        fail!("`{verdict}` is a verdict, not a requirement or fault; {hint}");
    }

    // In formats that repeat names, a typo in letter case would silently create another test or fault.
    if !uses_exact_names
        && let Some(tests) = &table.tests
        && let ColumnNames::Mentioned(columns) = &table.columns
    {
        tests.names.check_case(&tests.line_numbers)?;
        if is_fault_matrix {
            columns.check_case(&[])?;
        }
    }
    Ok(())
}

/// The values of the `ones` setting.
const VERDICT_NAMES: [(&str, Verdict); 2] = [("failed", Verdict::Failed), ("passed", Verdict::Passed)];

fn find_choice_name<T: PartialEq>(value: Option<T>, choices: &[(&'static str, T)]) -> Option<&'static str> {
    let value = value?;
    choices
        .iter()
        .find(|(_, choice)| *choice == value)
        .map(|&(name, _)| name)
}

fn parse_choice<T: Copy>(kind: &str, name: &str, choices: &[(&str, T)]) -> Result<T> {
    match choices.iter().find(|(choice_name, _)| *choice_name == name) {
        Some(&(_, value)) => Ok(value),
        None => Err(Error::new(unknown_name_error(
            kind,
            name,
            choices.iter().map(|(name, _)| name),
        ))),
    }
}

fn parse_reader_name(name: &str) -> Result<&'static str> {
    let reader_names = READERS.iter().map(|reader| reader.name);
    reader_names
        .clone()
        .find(|&reader_name| reader_name == name)
        .ok_or_else(|| Error::new(unknown_name_error("format", name, reader_names)))
}

/// Writes the syntax that [`FromStr`] parses.
impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let settings = [
            ("", self.tie_breaker),
            ("coverage=", self.coverage),
            ("faults=", self.faults),
            ("times=", self.request.unit.map(TimeUnit::name)),
            (
                "builds=",
                find_choice_name(self.request.build_order, &BuildOrder::NAMED),
            ),
            ("ones=", find_choice_name(self.request.verdict_of_one, &VERDICT_NAMES)),
            ("names=", self.request.uses_exact_names.then_some("exact")),
        ];
        let specified_settings: Vec<String> = settings
            .into_iter()
            .filter_map(|(key, value)| Some(format!("{key}{}", value?)))
            .collect();
        formatter.write_str(&specified_settings.join(","))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut format = Format::default();
        for setting in text.to_lowercase().split(',').map(str::trim) {
            let is_duplicate = match setting.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                None => format.tie_breaker.replace(parse_reader_name(setting)?).is_some(),
                Some(("coverage", name)) => format.coverage.replace(parse_reader_name(name)?).is_some(),
                Some(("faults", name)) => format.faults.replace(parse_reader_name(name)?).is_some(),
                Some(("times", name)) => format.request.unit.replace(TimeUnit::parse(name)?).is_some(),
                Some(("builds", name)) => {
                    let order = parse_choice("order", name, &BuildOrder::NAMED)?;
                    format.request.build_order.replace(order).is_some()
                }
                Some(("ones", name)) => {
                    let verdict = parse_choice("verdict", name, &VERDICT_NAMES)?;
                    format.request.verdict_of_one.replace(verdict).is_some()
                }
                Some(("names", "exact")) => std::mem::replace(&mut format.request.uses_exact_names, true),
                Some(_) => {
                    let valid_settings = Self::list_values().into_iter().map(|(name, _)| name);
                    return Err(Error::new(unknown_name_error(
                        "format setting",
                        setting,
                        valid_settings,
                    )));
                }
            };
            if is_duplicate {
                fail!("`{text}` sets one format twice; write it like `coverage=ids,faults=rows`");
            }
        }
        Ok(format)
    }
}
