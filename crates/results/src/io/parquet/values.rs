//! The four column types that priolab writes, and their Parquet encodings.

use std::collections::HashMap;
use std::io;

use polars_arrow::datatypes::{ArrowDataType, IntegerType};
use polars_parquet::parquet::encoding::hybrid_rle;

/// The values of a column without nulls.
pub enum ParquetValues {
    Strings(DictionaryColumn),
    Floats(Vec<f64>),
    Integers(Vec<i32>),
    Booleans(Vec<bool>),
}

impl ParquetValues {
    pub fn row_count(&self) -> usize {
        match self {
            Self::Strings(column) => column.keys.len(),
            Self::Floats(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Booleans(values) => values.len(),
        }
    }

    pub fn data_type(&self) -> ArrowDataType {
        match self {
            Self::Strings(_) => ArrowDataType::Dictionary(IntegerType::Int32, ArrowDataType::LargeUtf8.into(), false),
            Self::Floats(_) => ArrowDataType::Float64,
            Self::Integers(_) => ArrowDataType::Int32,
            Self::Booleans(_) => ArrowDataType::Boolean,
        }
    }

    /// Encodes the body of a data page: RLE dictionary keys for strings, and the plain encoding otherwise.
    pub fn encode_page(&self) -> io::Result<Vec<u8>> {
        Ok(match self {
            Self::Strings(column) => {
                let bit_width = column.dictionary_len().max(1).bit_width();
                let mut bytes = vec![bit_width as u8];
                hybrid_rle::encode(&mut bytes, column.keys.iter().copied(), bit_width)?;
                bytes
            }
            Self::Floats(values) => Vec::from_iter(values.iter().map(|value| value.to_le_bytes())).into_flattened(),
            Self::Integers(values) => Vec::from_iter(values.iter().map(|value| value.to_le_bytes())).into_flattened(),
            Self::Booleans(values) => values.chunks(8).map(pack_bits).collect(),
        })
    }
}

/// Packs up to eight booleans into a byte, least significant bit first.
fn pack_bits(bits: &[bool]) -> u8 {
    bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))
}

/// A dictionary-encoded string column, which stores each distinct string once.
#[derive(Default)]
pub struct DictionaryColumn {
    key_by_value: HashMap<String, u32>,
    /// The distinct strings in Parquet's plain encoding: each is prefixed with its length.
    dictionary_bytes: Vec<u8>,
    /// The dictionary key of each row.
    keys: Vec<u32>,
}

impl DictionaryColumn {
    /// Appends `row_count` copies of `value`.
    pub fn push_repeated(&mut self, value: &str, row_count: usize) {
        let key = match self.key_by_value.get(value) {
            Some(&key) => key,
            None => self.add_to_dictionary(value),
        };
        self.keys.resize(self.keys.len() + row_count, key);
    }

    pub fn push(&mut self, value: &str) {
        self.push_repeated(value, 1);
    }

    pub fn dictionary_len(&self) -> usize {
        self.key_by_value.len()
    }

    pub fn dictionary_bytes(&self) -> &[u8] {
        &self.dictionary_bytes
    }

    fn add_to_dictionary(&mut self, value: &str) -> u32 {
        let key = self.key_by_value.len() as u32;
        self.key_by_value.insert(value.to_owned(), key);
        self.dictionary_bytes.extend((value.len() as u32).to_le_bytes());
        self.dictionary_bytes.extend(value.bytes());
        key
    }
}
