//! A cell's value for each sampling unit. A large group spills them to disk and loads one pair of cells at a time.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use priolab_results::Error;
use priolab_system::FileError;

/// The suite means, or the scores where a design needs them. NaN marks a missing value. Equal indices are paired.
#[derive(Clone, Debug)]
pub enum UnitValues {
    InMemory(Vec<f64>),
    OnDisk(PathBuf),
}

impl UnitValues {
    /// The values, or an empty slice if they have been spilled.
    pub fn in_memory(&self) -> &[f64] {
        match self {
            Self::InMemory(values) => values,
            Self::OnDisk(_) => &[],
        }
    }

    pub fn spill_to(&mut self, path: PathBuf) -> Result<(), Error> {
        let bytes = Vec::from_iter(self.in_memory().iter().map(|value| value.to_ne_bytes()));
        fs::write(&path, bytes.as_flattened()).map_err(FileError::map_write_error(&path))?;
        *self = Self::OnDisk(path);
        Ok(())
    }

    pub fn load(&self) -> Result<Cow<'_, [f64]>, Error> {
        match self {
            Self::InMemory(values) => Ok(values.into()),
            Self::OnDisk(path) => {
                let bytes = fs::read(path).map_err(Error::map_read(path))?;
                let (encoded_values, _) = bytes.as_chunks();
                Ok(encoded_values.iter().copied().map(f64::from_ne_bytes).collect())
            }
        }
    }
}

/// Copies the values that are not NaN.
pub fn remove_nan(values: &[f64]) -> Vec<f64> {
    let mut present_values = values.to_vec();
    present_values.retain(|value| !value.is_nan());
    present_values
}
