//! The `wide` and `transposed` formats: 0/1 tables with named rows, which are tests in `wide` and requirements or
//! faults in `transposed`.

use priolab_model::{Matrix, MatrixBuilder};

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::NamedTests;
use crate::discovery::sample::FileSample;
use crate::error::{Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, Reader};
use crate::io::text;
use crate::table::grid::{Grid, Record};
use crate::table::keywords;

pub const READER: Reader = Reader {
    name: "wide",
    summary: "a table with a named row per test and a 0/1 column per requirement or fault",
    detect_format,
    ..Reader::for_matrix(|source, _| source.parse_text(read_wide))
};

pub const TRANSPOSED: Reader = Reader {
    name: "transposed",
    summary: "a table with a named row per requirement or fault and a 0/1 column per test",
    // The orientation of a matrix is determined only by the name of its first column.
    detect_format: |sample| {
        if sample.table.as_ref().is_some_and(|table| table.is_transposed()) {
            FormatMatch::Layout
        } else {
            detect_format(sample).min(FormatMatch::ExplicitOnly)
        }
    },
    ..Reader::for_matrix(|source, _| source.parse_text(read_transposed))
};

fn detect_format(sample: &FileSample) -> FormatMatch {
    let Some(table) = &sample.table else {
        return FormatMatch::Layout.only_if(sample.get_numbered_flag_rows().is_some());
    };
    let first_row = table.grid.first_row();
    FormatMatch::Layout.only_if(match table.get_single_column_name() {
        _ if table.is_transposed() => keywords::is_code_unit_column(first_row.cell(0)),
        Some(column_name) if keywords::is_plural_entity_column(column_name) && table.max_width() > 2 => false,
        // A `fault` column that contains only 1 is in long format, and refers to fault 1.
        Some(column_name) => {
            table.is_matrix()
                && !(table.has_header
                    && keywords::is_entity_column(column_name)
                    && table.iter_data_cells().all(|cell| cell == "1"))
        }
        None if table.has_header => !table.has_pair_header(),
        // Counts below a header, or equally wide rows that contain a 0, match too, so that the reader reports the
        // invalid cell.
        None => {
            let is_number = |cell: &str| text::parse_integer(cell).is_some();
            let has_equal_widths = table.grid.head.iter().all(|row| row.width() == first_row.width());
            table.has_flag_row()
                || (table.iter_data_cells().all(is_number) && !first_row.cells().skip(1).any(is_number))
                || (has_equal_widths && table.iter_data_cells().any(|cell| cell == "0"))
        }
    })
}

fn read_wide(text: &str) -> Result<NamedMatrix> {
    let table = read_flag_table(&Grid::new(text)?)?;
    Ok(NamedMatrix {
        matrix: table.matrix,
        tests: Some(table.rows),
        columns: ColumnNames::All(table.columns.map(|columns| columns.names)),
    })
}

fn read_transposed(text: &str) -> Result<NamedMatrix> {
    let table = read_flag_table(&Grid::new(text)?)?;
    Ok(NamedMatrix {
        matrix: table.matrix.transposed(),
        tests: table.columns,
        columns: ColumnNames::All(Some(table.rows.names)),
    })
}

/// A 0/1 table in the orientation of its file.
struct FlagTable {
    matrix: Matrix,
    rows: NamedTests,
    /// `None` if the table has no header.
    columns: Option<NamedTests>,
}

/// The role of each column, inferred from the first rows.
struct TableLayout {
    has_header: bool,
    width: usize,
    name_column: usize,
    value_columns: Vec<usize>,
    /// The indices of the empty columns between data columns.
    spacer_columns: Vec<usize>,
}

impl TableLayout {
    fn from_grid(grid: &Grid) -> Self {
        let first_row = grid.first_row();
        let name_count = first_row
            .cells()
            .skip(1)
            .filter(|cell| !cell.is_empty() && keywords::parse_flag(cell).is_none())
            .count();
        let has_header = grid.has_known_header() || 2 * name_count >= first_row.width();
        let width = if has_header {
            first_row.width()
        } else {
            grid.head.iter().map(Record::width).max().unwrap_or(0)
        };

        // Without a header or any explicit 0, an empty column is a column of zeros and not a spacer.
        let allows_spacers = has_header
            || grid
                .head
                .iter()
                .any(|row| row.cells().any(|cell| keywords::parse_flag(cell) == Some(false)));
        let (spacer_columns, mut value_columns): (Vec<usize>, Vec<usize>) =
            (0..width).partition(|&column| allows_spacers && grid.head.iter().all(|row| row.cell(column).is_empty()));

        let name_column = if has_header && !keywords::is_singular_entity_column(first_row.cell(0)) {
            first_row.cells().position(keywords::is_test_column).unwrap_or(0)
        } else {
            0
        };
        value_columns.retain(|&column| {
            // pandas and R write an unnamed column of row numbers before the names.
            let is_row_number = column == 0 && first_row.cell(0).is_empty();
            let is_ignored = has_header && (keywords::is_comment_column(first_row.cell(column)) || is_row_number);
            column != name_column && !is_ignored
        });
        Self {
            has_header,
            width,
            name_column,
            value_columns,
            spacer_columns,
        }
    }
}

fn read_flag_table(grid: &Grid) -> Result<FlagTable> {
    let layout = TableLayout::from_grid(grid);
    let mut columns = NamedTests::default();
    if layout.has_header {
        let header = grid.first_row();
        for &column in &layout.value_columns {
            columns.add(header.cell(column), header.line)?;
        }
    }

    let mut builder = MatrixBuilder::default();
    let mut rows = NamedTests::default();
    let mut set_columns = Vec::new();
    let mut first_empty_cell = None;
    let mut has_zero = false;
    grid.for_each_row(usize::from(layout.has_header), |row| {
        row.expect_width(layout.width)?;
        rows.add(row.cell(layout.name_column), row.line)?;
        if let Some(column) = layout
            .spacer_columns
            .iter()
            .find(|&&column| !row.cell(column).is_empty())
        {
            fail!(
                "column {} is empty in the first rows but not here; clear it, or fill it in",
                column + 1
            );
        }

        for (index, &column) in layout.value_columns.iter().enumerate() {
            let cell = row.cell(column);
            match keywords::parse_flag(cell) {
                Some(true) => set_columns.push(index),
                Some(false) => has_zero = true,
                None if cell.is_empty() => {
                    first_empty_cell.get_or_insert((row.line, column + 1));
                }
                None => fail!("`{}` in column {} is not 0 or 1", format_excerpt(cell), column + 1),
            }
        }
        builder.push_columns(set_columns.drain(..));
        Ok(())
    })?;

    // An empty cell means 0 only in a table without any explicit 0.
    if has_zero && let Some((line, column)) = first_empty_cell {
        fail!(at line, "column {column} is empty; write 0 or 1");
    }

    let matrix = builder.finish(layout.value_columns.len());
    if rows.ends_with_total() {
        reject_total("row", &rows, &matrix)?;
    }
    if columns.ends_with_total() {
        reject_total("column", &columns, &matrix.transposed())?;
    }
    Ok(FlagTable {
        matrix,
        rows,
        columns: layout.has_header.then_some(columns),
    })
}

/// Fails if the last row of `matrix` is the sum of the others. A total that never exceeds 1 parses like any other row.
///
/// `names` has one name per row of `matrix`, and `axis` is what those rows are in the file.
fn reject_total(axis: &str, names: &NamedTests, matrix: &Matrix) -> Result<()> {
    let last_row = names.line_numbers.len() - 1;
    let mut columns_above: Vec<usize> = (0..last_row).flat_map(|row| matrix.row(row).columns()).collect();
    columns_above.sort_unstable();
    if matrix.row(last_row).columns().eq(columns_above) {
        fail!(at names.line_numbers[last_row], "the last {axis} is a total; remove it");
    }
    Ok(())
}
