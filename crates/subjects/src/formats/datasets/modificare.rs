//! Modificare's matrices: one row per requirement or fault, one column per test, and totals in the last row and column.

use priolab_model::MatrixBuilder;

use crate::assembly::matrix::NamedMatrix;
use crate::discovery::sample::FileSample;
use crate::error::{Result, fail};
use crate::formats::reader::{FormatMatch, Reader, Role};
use crate::io::id_list::parser::for_each_id;
use crate::io::text;
use crate::limits;
use crate::table::numbers::TimeUnit;
use crate::table::values;

pub const READER: Reader = Reader {
    name: "modificare",
    summary: "a 0/1 column per test, with totals in the last row and column",
    origin: Some("Modificare"),
    file_suffixes: &["_coverage.dat", "_fdm.dat", "_timing.dat"],
    detect_format,
    get_roles: |file_name| parse_file_name(file_name).map(|(_, role)| role).into_iter().collect(),
    parse_subject_name: |file_name| Some(parse_file_name(file_name)?.0),
    read_times: Some(|source, _| source.parse_text(|text| values::parse_times(text, Some(TimeUnit::NANOSECOND), true))),
    ..Reader::for_matrix(|source, _| source.parse_text(read_matrix))
};

/// Extracts the subject name and role from a name such as `JDepend_FDM.dat` or `JDepend_1_line_true_Coverage.dat`.
fn parse_file_name(file_name: &str) -> Option<(&str, Role)> {
    let (stem, suffix) = file_name.rsplit_once('_')?;
    match (&*suffix.to_lowercase(), &stem.rsplitn(4, '_').collect::<Vec<_>>()[..]) {
        ("fdm.dat", _) => Some((stem, Role::Faults)),
        ("timing.dat", _) => Some((stem, Role::Times)),
        ("coverage.dat", [_, criterion, _, subject]) => Some((subject, Role::from_criterion(criterion))),
        ("coverage.dat", _) => Some((stem, Role::from_criterion("line"))),
        _ => None,
    }
}

/// Matches if every row except the last ends in the sum of its 0/1 cells.
fn detect_format(sample: &FileSample) -> FormatMatch {
    let Some(lines) = sample.get_rectangular_rows() else {
        return FormatMatch::Mismatch;
    };
    let is_candidate = lines.len() > 1 && lines[0].len() > 2 && !sample.has_only_flags();
    FormatMatch::Signature
        .only_if(is_candidate && lines[..lines.len() - 1].iter().all(|line| ends_with_row_total(line)))
}

fn ends_with_row_total(line: &[&str]) -> bool {
    let (total, cells) = line.split_last().expect("each line has at least three cells");
    let one_count = cells.iter().filter(|&&cell| cell == "1").count();
    cells.iter().all(|cell| ["0", "1"].contains(cell)) && text::parse_integer(total) == Some(one_count)
}

fn read_matrix(text: &str) -> Result<NamedMatrix> {
    let mut lines = text::split_lines(text.as_bytes())
        .filter(|(_, line)| !line.trim_ascii().is_empty())
        .peekable();
    let mut builder = MatrixBuilder::default();
    let mut values = Vec::new();
    let mut column_totals: Option<Vec<usize>> = None;

    while let Some((line_number, line)) = lines.next() {
        parse_row(line, builder.row_count(), &mut values).map_err(|error| error.at_line(line_number))?;
        let Some((&row_total, cells)) = values.split_last() else {
            continue;
        };
        let column_totals = column_totals.get_or_insert_with(|| vec![0; cells.len()]);
        if cells.len() != column_totals.len() {
            let expected_count = column_totals.len() + 1;
            fail!(at line_number, "ragged row: {} values where the rows above have {expected_count}", values.len());
        }

        if lines.peek().is_none() {
            if cells != column_totals {
                fail!(at line_number, "the last row does not contain the column totals; is the file cut short?");
            }
            break;
        }

        if let Some(cell) = cells.iter().find(|&&cell| cell > 1) {
            fail!(at line_number, "`{cell}` is not 0 or 1");
        }
        if row_total != cells.iter().sum::<usize>() {
            fail!(at line_number, "the last value, {row_total}, is not the total of the row");
        }
        for (total, cell) in column_totals.iter_mut().zip(cells) {
            *total += cell;
        }
        builder.push_columns((0..cells.len()).filter(|&test| cells[test] == 1));
    }

    let test_count = column_totals.map_or(0, |totals| totals.len());
    Ok(NamedMatrix::without_names(builder.finish(test_count).transposed()))
}

/// Parses the integers of `line` into `values`, after checking the size limits.
fn parse_row(line: &[u8], row_index: usize, values: &mut Vec<usize>) -> Result<()> {
    limits::check_count(line.len(), 2 * limits::MAX_ROWS, "bytes in a row")?;
    limits::check_count(row_index, limits::MAX_COLUMNS, "rows")?;
    values.clear();
    for_each_id(line, |value| values.push(value))
}
