//! The `rows` format: one line per test, with a 0 or 1 for each column, with or without separators.

use std::io::BufRead;

use priolab_model::MatrixBuilder;

use crate::assembly::matrix::{ColumnNames, NamedMatrix};
use crate::assembly::names::NameTable;
use crate::discovery::sample::FileSample;
use crate::error::{Error, Result, fail, format_excerpt};
use crate::formats::reader::{FormatMatch, Reader};
use crate::io::{encoding, text};
use crate::limits;
use crate::table::keywords;

pub const READER: Reader = Reader {
    name: "rows",
    summary: "one line per test, with a 0 or 1 for each requirement or fault",
    file_suffixes: &[".matrix"],
    detect_format,
    ..Reader::for_matrix(|source, _| source.parse_stream(read_matrix))
};

const LOW_BIT_OF_EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const MAX_HEADER_LINES: usize = 10;
/// The maximum number of decimal digits that always fits in 64 bits.
const MAX_ID_DIGITS: usize = 19;

fn detect_format(sample: &FileSample) -> FormatMatch {
    let Some(lines) = sample.numeric_rows.as_ref().filter(|lines| !lines.is_empty()) else {
        return FormatMatch::Mismatch;
    };
    let is_bit_string =
        |line: &Vec<&str>| matches!(line[..], [cell] if is_binary(cell) && cell.len() == lines[0][0].len());
    let is_plausible =
        sample.has_only_flags() || (sample.get_rectangular_rows().is_some() && lines.iter().all(is_bit_string));
    FormatMatch::Layout
        .only_if(sample.get_numbered_flag_rows().is_none() && (is_plausible || excludes_id_lists(sample)))
}

/// Whether some line cannot be a list of IDs: it has a bit string that is not a valid ID, a boolean word, or a repeated
/// 0 or 1.
pub fn excludes_id_lists(sample: &FileSample) -> bool {
    let has_equal_widths = sample.get_rectangular_rows().is_some();
    let has_only_flags = sample.has_only_flags();
    sample.numeric_rows.iter().flatten().any(|line| match line[..] {
        [cell] if is_binary(cell) => {
            has_equal_widths && (cell.len() > MAX_ID_DIGITS || (cell.len() > 1 && cell.starts_with('0')))
        }
        [cell] => has_equal_widths && keywords::parse_flag(cell).is_some(),
        [first, second] => has_only_flags && first == second,
        _ => {
            let flag_count = keywords::count_flags(line);
            flag_count > 2 && (flag_count == line.len() || (has_equal_widths && 2 * flag_count > line.len()))
        }
    })
}

fn is_binary(cell: &str) -> bool {
    cell.bytes().all(|byte| matches!(byte, b'0' | b'1'))
}

fn read_matrix(reader: &mut dyn BufRead) -> Result<NamedMatrix> {
    let mut builder = MatrixBuilder::default();
    let mut width = None;
    let mut header_lines = Vec::new();
    let mut packed_words = Vec::new();
    let mut digits = Vec::new();
    let mut line_number = 0;
    text::for_each_line(reader, |line| {
        let mut cell_count = line.len();
        line_number += 1;

        // Try the fastest syntax first: `0110`, then `0,1,1,0`, then arbitrary tokens.
        if !pack_digits(line, &mut packed_words) {
            if !strip_separators(line.trim_ascii_end(), &mut digits) || !pack_digits(&digits, &mut packed_words) {
                let line = encoding::decode_text(line).map_err(|error| Error { line: None, ..error })?;
                let first_token = keywords::split_tokens(&line).next().unwrap_or("0");
                let is_header = keywords::parse_flag(first_token).is_none() && !first_token.starts_with(['0', '1']);
                if is_header && width.is_none() && header_lines.len() < MAX_HEADER_LINES {
                    header_lines.push((line_number, line.into_owned()));
                    return Ok(());
                }
                parse_flags(&line, &mut digits)?;
                pack_digits(&digits, &mut packed_words);
            }
            cell_count = digits.len();
        }
        if cell_count == 0 {
            return Ok(());
        }
        let width = *width.get_or_insert(cell_count);
        if cell_count != width {
            fail!("ragged row: {cell_count} values where the rows above have {width}");
        }
        limits::check_count(width, limits::MAX_COLUMNS, "columns")?;
        limits::check_count(builder.row_count() + 1, limits::MAX_ROWS, "tests")?;
        builder.push_words((0..).zip(packed_words.iter().copied()));
        Ok(())
    })?;

    let width = width.unwrap_or(0);
    reject_data_in_header(&header_lines, width)?;

    let names = header_lines
        .last()
        .and_then(|(_, header)| NameTable::from_names(&keywords::split_tokens(header).collect::<Vec<_>>()).ok());
    let columns = ColumnNames::All(names.filter(|names| names.len() == width));
    Ok(NamedMatrix {
        matrix: builder.finish(width),
        tests: None,
        columns,
    })
}

/// Fails if a line that was classified as a header has enough 0/1 cells to be a malformed data row.
fn reject_data_in_header(header_lines: &[(usize, String)], width: usize) -> Result<()> {
    for &(line_number, ref line) in header_lines {
        let flag_count = keywords::split_tokens(line)
            .filter(|cell| keywords::parse_flag(cell).is_some())
            .count();
        if width > 1 && 2 * flag_count >= width {
            fail!(at line_number, "`{}` is neither a header nor a row of 0 and 1", format_excerpt(line));
        }
    }
    Ok(())
}

/// Packs a string of `0` and `1` into 64-bit `words`, eight digits at a time. Returns false if it has any other byte.
fn pack_digits(digits: &[u8], words: &mut Vec<u64>) -> bool {
    let (full_blocks, rest) = digits.as_chunks::<64>();
    let mut last_block = [b'0'; 64];
    last_block[..rest.len()].copy_from_slice(rest);

    let mut seen_bits = 0;
    words.clear();
    words.extend(full_blocks.iter().map(|block| pack_block(block, &mut seen_bits)));
    words.push(pack_block(&last_block, &mut seen_bits));
    seen_bits & !LOW_BIT_OF_EACH_BYTE == 0
}

/// Packs 64 digits into one word. The digit values are ORed into `seen_bits`, where an invalid digit sets a high bit.
#[inline(always)]
fn pack_block(digits: &[u8; 64], seen_bits: &mut u64) -> u64 {
    let mut matrix = 0;
    for (row, group) in digits.as_chunks::<8>().0.iter().enumerate() {
        let values = u64::from_le_bytes(*group) ^ (LOW_BIT_OF_EACH_BYTE * u64::from(b'0'));
        *seen_bits |= values;
        // Digit `8 * row + byte` is stored in bit `8 * byte + row`, which the transposition corrects.
        matrix |= values << row;
    }
    transpose_8x8(matrix)
}

/// Transposes an 8x8 bit matrix with three delta swaps, of 1x1, 2x2 and 4x4 blocks.
#[inline(always)]
fn transpose_8x8(mut matrix: u64) -> u64 {
    const SWAPS: [(u32, u64); 3] = [
        (7, 0x00aa_00aa_00aa_00aa),
        (14, 0x0000_cccc_0000_cccc),
        (28, 0x0000_0000_f0f0_f0f0),
    ];
    for (shift, mask) in SWAPS {
        let delta = (matrix ^ (matrix >> shift)) & mask;
        matrix ^= delta ^ (delta << shift);
    }
    matrix
}

/// Copies the cells of a line such as `0,1,1` to `cells`. Returns false unless each cell is one byte and all separators
/// are equal.
fn strip_separators(line: &[u8], cells: &mut Vec<u8>) -> bool {
    let ((pairs, &[last]), Some(&separator)) = (line.as_chunks::<2>(), line.get(1)) else {
        return false;
    };
    cells.clear();
    cells.extend(pairs.iter().map(|pair| pair[0]));
    cells.push(last);
    // `fold` does not short-circuit as `all` does, so the loop can be vectorized.
    keywords::SEPARATORS.contains(&char::from(separator))
        && pairs
            .iter()
            .fold(true, |all_equal, pair| all_equal & (pair[1] == separator))
}

/// Converts boolean tokens such as `1` or `true`, or a single bit string, to ASCII `digits`.
fn parse_flags(line: &str, digits: &mut Vec<u8>) -> Result<()> {
    digits.clear();
    let is_single_token = keywords::split_tokens(line).nth(1).is_none();
    for token in keywords::split_tokens(line) {
        match keywords::parse_flag(token) {
            Some(flag) => digits.push(b'0' + u8::from(flag)),
            None if is_single_token && is_binary(token) => digits.extend(token.bytes()),
            None => fail!("`{}` is not 0 or 1, or a string of these digits", format_excerpt(token)),
        }
    }
    Ok(())
}
