//! Creates and reads NumPy arrays. Each array is a copy that its Python object owns.
//!
//! The data is passed as bytes. The `numpy` crate would change a feature of a dependency of polars, and so build it twice.

use priolab::model::{BitSet, Matrix};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyBytes, PyDict};

/// The `ndarray` class and the dtypes that this module uses.
struct NumPy {
    ndarray: Py<PyAny>,
    boolean: Py<PyAny>,
    float: Py<PyAny>,
    integer: Py<PyAny>,
}

fn import_numpy(py: Python) -> PyResult<&'static NumPy> {
    static NUMPY: PyOnceLock<NumPy> = PyOnceLock::new();
    NUMPY.get_or_try_init(py, || {
        let module = py.import("numpy")?;
        Ok(NumPy {
            ndarray: module.getattr("ndarray")?.unbind(),
            boolean: module.call_method1("dtype", ("bool",))?.unbind(),
            float: module.call_method1("dtype", ("float64",))?.unbind(),
            integer: module.call_method1("dtype", ("int64",))?.unbind(),
        })
    })
}

/// Creates an array of `len` items of `item_size` bytes. `fill_buffer` receives the zeroed buffer.
fn create_array(
    py: Python,
    dtype: &Py<PyAny>,
    len: usize,
    item_size: usize,
    fill_buffer: impl FnOnce(&mut [u8]),
) -> PyResult<Py<PyAny>> {
    let buffer = PyByteArray::new_with(py, len * item_size, |bytes| {
        fill_buffer(bytes);
        Ok(())
    })?;
    import_numpy(py)?.ndarray.call1(py, (len, dtype, buffer))
}

fn from_words(py: Python, dtype: &Py<PyAny>, words: impl ExactSizeIterator<Item = [u8; 8]>) -> PyResult<Py<PyAny>> {
    create_array(py, dtype, words.len(), 8, |bytes| {
        let (items, _) = bytes.as_chunks_mut();
        for (item, word) in items.iter_mut().zip(words) {
            *item = word;
        }
    })
}

pub fn from_floats(py: Python, values: impl ExactSizeIterator<Item = f64>) -> PyResult<Py<PyAny>> {
    from_words(py, &import_numpy(py)?.float, values.map(f64::to_ne_bytes))
}

pub fn from_integers(py: Python, values: &[u32]) -> PyResult<Py<PyAny>> {
    let words = values.iter().map(|&value| i64::from(value).to_ne_bytes());
    from_words(py, &import_numpy(py)?.integer, words)
}

/// Creates a boolean array of length `len` that is true at each member of `bits`.
pub fn from_bits(py: Python, len: usize, bits: &BitSet) -> PyResult<Py<PyAny>> {
    create_array(py, &import_numpy(py)?.boolean, len, 1, |bytes| {
        for (chunk, word) in bytes.chunks_mut(64).zip(bits.words()) {
            let booleans = word.to_le_bytes().map(unpack_bits);
            chunk.copy_from_slice(&booleans.as_flattened()[..chunk.len()]);
        }
    })
}

/// Expands each bit of `byte` to a byte of 0 or 1, least significant bit first.
#[inline]
fn unpack_bits(byte: u8) -> [u8; 8] {
    // Broadcast the byte, and keep bit i in byte i.
    let isolated_bits = (u64::from(byte) * 0x0101_0101_0101_0101) & 0x8040_2010_0804_0201;
    // Adding 0x7f sets the top bit of each nonzero byte.
    (((isolated_bits + 0x7f7f_7f7f_7f7f_7f7f) >> 7) & 0x0101_0101_0101_0101).to_le_bytes()
}

/// Creates a two-dimensional boolean array that is true at each (row, column) of `cells`.
pub fn from_true_cells(
    py: Python,
    row_count: usize,
    column_count: usize,
    cells: impl Iterator<Item = (usize, usize)>,
) -> PyResult<Py<PyAny>> {
    let flat_array = create_array(py, &import_numpy(py)?.boolean, row_count * column_count, 1, |bytes| {
        // Internal iteration compiles the callers' nested iterators to nested loops.
        cells.for_each(|(row, column)| bytes[row * column_count + column] = 1);
    })?;
    flat_array.call_method1(py, "reshape", (row_count, column_count))
}

/// Converts a sparse `matrix` to a dense boolean array.
pub fn from_matrix(py: Python, matrix: &Matrix) -> PyResult<Py<PyAny>> {
    let cells = matrix
        .iter()
        .enumerate()
        .flat_map(|(test, row)| row.columns().map(move |column| (test, column)));
    from_true_cells(py, matrix.row_count(), matrix.column_count(), cells)
}

/// Converts a sparse `matrix` to a dense float array of its weights.
pub fn from_weighted_matrix(py: Python, matrix: &Matrix) -> PyResult<Py<PyAny>> {
    let column_count = matrix.column_count();
    let mut weights = vec![0.0; matrix.row_count() * column_count];
    for row in 0..matrix.row_count() {
        for (column, weight) in matrix.weighted_row(row) {
            weights[row * column_count + column] = weight;
        }
    }
    from_floats(py, weights.into_iter())?.call_method1(py, "reshape", (matrix.row_count(), column_count))
}

/// Creates a float array of length `len` from (index, value) `entries`. All other items are NaN.
pub fn from_sparse_floats(py: Python, len: usize, entries: impl Iterator<Item = (usize, f64)>) -> PyResult<Py<PyAny>> {
    create_array(py, &import_numpy(py)?.float, len, 8, |bytes| {
        let (items, _) = bytes.as_chunks_mut();
        items.fill(f64::NAN.to_ne_bytes());
        for (index, value) in entries {
            items[index] = value.to_ne_bytes();
        }
    })
}

/// Creates a dict that maps each of `names` to the result of `create_value` for its index.
pub fn create_dict(
    py: Python,
    names: &[String],
    create_value: impl Fn(usize) -> PyResult<Py<PyAny>>,
) -> PyResult<Py<PyAny>> {
    let dict = PyDict::new(py);
    for (index, name) in names.iter().enumerate() {
        dict.set_item(name, create_value(index)?)?;
    }
    Ok(dict.into_any().unbind())
}

/// The bytes of a one-dimensional array.
pub enum Vector<'py> {
    Floats(Bound<'py, PyBytes>),
    Integers(Bound<'py, PyBytes>),
}

impl<'py> Vector<'py> {
    /// Returns `None` unless `array` is a one-dimensional `ndarray` of `float64` or `int64`.
    pub fn from_array(array: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        let py = array.py();
        let numpy = import_numpy(py)?;
        if !array.get_type().is(&numpy.ndarray) || array.getattr(intern!(py, "ndim"))?.extract::<usize>()? != 1 {
            return Ok(None);
        }
        let dtype = array.getattr(intern!(py, "dtype"))?;
        let variant = if dtype.is(&numpy.float) || dtype.eq(&numpy.float)? {
            Self::Floats
        } else if dtype.eq(&numpy.integer)? {
            Self::Integers
        } else {
            return Ok(None);
        };
        let bytes = array.call_method0(intern!(py, "tobytes"))?.cast_into()?;
        Ok(Some(variant(bytes)))
    }
}

/// Iterates over the 8-byte items of a [`Vector`].
pub fn iter_words<'a>(bytes: &'a Bound<PyBytes>) -> impl ExactSizeIterator<Item = [u8; 8]> + 'a {
    let (words, _) = bytes.as_bytes().as_chunks();
    words.iter().copied()
}

/// A Python attribute that is created on first access and then cached.
#[derive(Default)]
pub struct CachedAttribute(std::sync::OnceLock<Py<PyAny>>);

impl CachedAttribute {
    pub fn get_or_create(&self, py: Python, create_value: impl FnOnce() -> PyResult<Py<PyAny>>) -> PyResult<Py<PyAny>> {
        if let Some(value) = self.0.get() {
            return Ok(value.clone_ref(py));
        }
        let value = create_value()?;
        Ok(self.0.get_or_init(|| value).clone_ref(py))
    }
}
