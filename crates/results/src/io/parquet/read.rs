//! Reads a whole Parquet file as a frame.

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use polars_arrow::array::new_empty_array;
use polars_core::prelude::{ArrowDataType, ArrowField, DataFrame, PolarsResult, Series};
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, PageReader, column_iter_to_arrays, infer_schema,
    read_metadata,
};

use crate::Error;

/// Limits the allocation for a column chunk, whose declared size can be wrong in a corrupt file.
const MAX_PREALLOCATED_BYTES: u64 = 1 << 24;

/// Reads a Parquet file of a results directory, such as `observations.parquet` or `orders.parquet`.
pub fn read_frame(path: &Path) -> Result<DataFrame, Error> {
    let mut file = File::open(path).map_err(Error::map_read(path))?;
    decode_frame(&mut file).map_err(Error::map_decode(path))
}

fn decode_frame(file: &mut File) -> PolarsResult<DataFrame> {
    let metadata = read_metadata(file)?;
    let mut columns = Vec::new();
    for (column_index, field) in infer_schema(&metadata)?.iter_values().enumerate() {
        columns.push(decode_column(file, &metadata, column_index, field.clone())?.into());
    }
    DataFrame::new(metadata.num_rows, columns)
}

/// Decodes one column of all row groups. A dictionary column becomes a string column.
fn decode_column(
    file: &mut File,
    metadata: &FileMetadata,
    column_index: usize,
    mut field: ArrowField,
) -> PolarsResult<Series> {
    if matches!(field.dtype, ArrowDataType::Dictionary(..)) {
        field.dtype = ArrowDataType::Utf8View;
    }

    let mut arrays = vec![new_empty_array(field.dtype.clone())];
    for row_group in &metadata.row_groups {
        let Some(chunk) = row_group.parquet_columns().get(column_index) else {
            continue;
        };
        let pages = BasicDecompressor::new(read_pages(file, chunk)?, Vec::new());
        let types = vec![&chunk.descriptor().descriptor.primitive_type];
        let (decoded, _) = column_iter_to_arrays(vec![pages], types, field.clone(), None)?;
        arrays.extend(decoded);
    }
    Series::from_arrow_chunks(field.name, arrays)
}

fn read_pages(file: &mut File, chunk: &ColumnChunkMetadata) -> PolarsResult<PageReader> {
    let Range { start, end } = chunk.byte_range();
    let mut bytes = Vec::with_capacity((end - start).min(MAX_PREALLOCATED_BYTES) as usize);
    file.seek(SeekFrom::Start(start))?;
    file.take(end - start).read_to_end(&mut bytes)?;
    Ok(PageReader::new(
        Cursor::new(bytes.into()),
        chunk,
        Vec::new(),
        usize::MAX,
    ))
}
