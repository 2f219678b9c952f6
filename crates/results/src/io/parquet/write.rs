//! Writes a Parquet file one row group at a time, with one data page per column.

use std::fs::File;
use std::io::{self, BufWriter};

use polars_core::prelude::{ArrowField, ArrowSchema, PolarsError, PolarsResult};
use polars_parquet::parquet::CowBuffer;
pub use polars_parquet::parquet::compression::Compression;
use polars_parquet::parquet::page::{CompressedDictPage, DataPageHeader, DataPageHeaderV1};
use polars_parquet::write::{
    CompressedDataPage, CompressedPage, CompressionOptions, Descriptor, DynIter, DynStreamingIterator, Encoding,
    FileWriter, KeyValue, StatisticsOptions, Version, WriteOptions, fallible_streaming_iterator,
};

use super::ParquetValues;

/// The row count at which an export flushes its row group, to bound its memory use.
pub const TARGET_ROW_GROUP_SIZE: usize = 1 << 16;

/// A column's name and values.
pub type ParquetColumn = (&'static str, ParquetValues);

pub struct ParquetWriter {
    writer: FileWriter<BufWriter<File>>,
    compression: Compression,
}

impl ParquetWriter {
    /// Starts a file with the names and types of `columns`. `compression` must be `Snappy` or `Uncompressed`.
    pub fn new(file: File, columns: &[ParquetColumn], compression: Compression) -> PolarsResult<Self> {
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            // The writer receives pages that are already compressed, and each page records its codec.
            compression: CompressionOptions::Uncompressed,
            version: Version::V1,
            data_page_size: None,
        };
        let fields = columns
            .iter()
            .map(|(name, values)| ArrowField::new((*name).into(), values.data_type(), false));
        let writer = FileWriter::try_new(BufWriter::new(file), ArrowSchema::from_iter(fields), options)?;
        Ok(Self { writer, compression })
    }

    pub fn write_row_group(&mut self, columns: &[ParquetColumn]) -> PolarsResult<()> {
        let mut pages_by_column = Vec::new();
        for ((_, values), column) in columns.iter().zip(self.writer.parquet_schema().columns()) {
            pages_by_column.push(self.encode_pages(values, column.descriptor.clone())?);
        }

        let chunks = pages_by_column.iter().map(|pages| {
            let pages = fallible_streaming_iterator::convert(pages.iter().map(Ok::<_, PolarsError>));
            Ok(DynStreamingIterator::new(pages))
        });
        let (_, first_column) = &columns[0];
        self.writer.write(first_column.row_count() as u64, DynIter::new(chunks))
    }

    /// Writes the footer, with an optional metadata entry, and flushes the file.
    pub fn finish(mut self, metadata: Option<KeyValue>) -> PolarsResult<()> {
        self.writer.end(metadata.map(|entry| vec![entry]))?;
        let buffered_file = self.writer.into_inner();
        buffered_file.into_inner().map_err(|error| error.into_error())?;
        Ok(())
    }

    /// Returns the dictionary page, if the column has one, and the data page.
    fn encode_pages(&self, values: &ParquetValues, descriptor: Descriptor) -> io::Result<Vec<CompressedPage>> {
        let mut pages = Vec::new();
        let mut encoding = Encoding::Plain;
        if let ParquetValues::Strings(column) = values {
            let bytes = column.dictionary_bytes();
            let buffer = self.compress_page(bytes.to_vec())?;
            let page = CompressedDictPage::new(buffer, self.compression, bytes.len(), column.dictionary_len(), false);
            pages.push(CompressedPage::Dict(page));
            encoding = Encoding::RleDictionary;
        }

        let row_count = values.row_count();
        let header = DataPageHeader::V1(DataPageHeaderV1 {
            num_values: row_count as i32,
            encoding: encoding.into(),
            definition_level_encoding: Encoding::Rle.into(),
            repetition_level_encoding: Encoding::Rle.into(),
            statistics: None,
        });
        let bytes = values.encode_page()?;
        let uncompressed_size = bytes.len();
        let buffer = self.compress_page(bytes)?;
        let page = CompressedDataPage::new(
            header,
            buffer,
            self.compression,
            uncompressed_size,
            descriptor,
            row_count,
        );
        pages.push(CompressedPage::Data(page));
        Ok(pages)
    }

    fn compress_page(&self, bytes: Vec<u8>) -> io::Result<CowBuffer> {
        if self.compression == Compression::Snappy {
            Ok(CowBuffer::Owned(snap::raw::Encoder::new().compress_vec(&bytes)?))
        } else {
            Ok(CowBuffer::Owned(bytes))
        }
    }
}
