//! An index over the score files of several directories, which looks up blocks by their key.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use priolab_model::Budget;
use priolab_system::{FileError, OutputDirectory};
use rayon::prelude::*;

use super::score_file::{SCORE_FILE_EXTENSION, ScoreFile};
use crate::{Error, Layout, PartId, ReplayKey, Units, ValueBlock};

/// The scores that a command can read, and the directory to which it writes new ones.
#[derive(Debug)]
pub struct ScoreStore {
    directory: PathBuf,
    /// Whether other processes write to the same directory.
    is_shared: bool,
    index: RwLock<Index>,
}

#[derive(Debug, Default)]
struct Index {
    /// The files that contain each key, with the index of the key in the file. Later entries take precedence.
    locations_by_key: HashMap<ReplayKey, Vec<(Arc<ScoreFile>, usize)>>,
    paths: HashSet<PathBuf>,
}

impl ScoreStore {
    /// Creates an empty store that writes to `directory`.
    pub fn new(directory: &Path) -> Self {
        Self {
            directory: directory.to_owned(),
            is_shared: false,
            index: RwLock::default(),
        }
    }

    /// Creates an empty store that writes to the checkpoint directory of another process.
    pub fn open_shared(directory: &Path) -> Self {
        Self {
            is_shared: true,
            ..Self::new(directory)
        }
    }

    /// Creates an empty store that writes to the checkpoint directory of `output`.
    ///
    /// Of the files that an interrupted run left there, it keeps the reusable checkpoints, unless `is_fresh` is set or
    /// another `build` of priolab wrote them. [`Self::load_checkpoints`] adds them to the store.
    pub fn resume(output: &OutputDirectory, build: &str, is_fresh: bool) -> Result<Self, Error> {
        let directory = output.open_checkpoint_directory(build)?;
        for entry in directory.read_dir().map_err(Error::map_read(&directory))? {
            let path = entry.map_err(Error::map_read(&directory))?.path();
            let is_reusable = is_score_file(&path)
                && ScoreFile::open(&path).is_some_and(|file| file.layout.keys.iter().all(|key| key.is_reusable));
            if is_fresh || !is_reusable {
                fs::remove_file(&path).map_err(FileError::map_write_error(&path))?;
            }
        }
        Ok(Self::new(&directory))
    }

    /// The directory for new files.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Adds the files that other processes have written to the store's directory.
    pub fn load_checkpoints(&self) {
        self.load_all(&self.directory);
    }

    /// Adds all scores in `directory`. They take precedence over those that were added earlier.
    pub fn load_all(&self, directory: &Path) {
        self.load_directory(directory, |_| true);
    }

    /// Like [`Self::load_all`], but only for the scores that another run may reuse.
    pub fn load_reusable(&self, directory: &Path) {
        self.load_directory(directory, |key| key.is_reusable);
    }

    /// An unreadable or corrupt file is skipped, so that its scores are missing.
    fn load_directory(&self, directory: &Path, is_selected: fn(&ReplayKey) -> bool) {
        let entries = directory.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        paths.retain(|path| is_score_file(path) && !index.paths.contains(path));
        drop(index);

        paths.sort();
        let files: Vec<ScoreFile> = paths.par_iter().filter_map(|path| ScoreFile::open(path)).collect();
        for file in files {
            self.insert_file(file, is_selected);
        }
    }

    fn insert_file(&self, file: ScoreFile, is_selected: fn(&ReplayKey) -> bool) {
        let file = Arc::new(file);
        let mut index = self.index.write().unwrap_or_else(PoisonError::into_inner);
        index.paths.insert(file.path.clone());
        for (key_index, key) in file.layout.keys.iter().enumerate() {
            if is_selected(key) {
                let locations = index.locations_by_key.entry(key.clone()).or_default();
                // A file that was written again has replaced its predecessor on disk.
                locations.retain(|(indexed_file, _)| indexed_file.path != file.path);
                locations.push((Arc::clone(&file), key_index));
            }
        }
    }

    /// Returns whether this process should compute `part`. In a shared store, the first caller claims the part.
    pub fn try_claim_part(&self, part: PartId) -> bool {
        !self.is_shared || File::create_new(self.directory.join(format!("{part}.claim"))).is_ok()
    }

    /// Stores one block for each key, budget and column of `layout`.
    pub fn write(&self, layout: Layout, blocks: impl Iterator<Item = ValueBlock>) -> Result<(), Error> {
        self.insert_file(ScoreFile::create(&self.directory, layout, blocks.map(Ok))?, |_| true);
        Ok(())
    }

    /// Returns the path of a file with exactly the contents of `layout`, and assembles one if there is none.
    pub(crate) fn consolidate(&self, layout: Layout) -> Result<PathBuf, Error> {
        if let Some(path) = self.find_current_file(&layout) {
            return Ok(path);
        }

        let mut coordinates = Vec::new();
        for key in &layout.keys {
            for &budget in &layout.budgets {
                coordinates.extend(layout.columns.iter().map(|column| (key, budget, column)));
            }
        }
        let blocks = coordinates
            .into_iter()
            .map(|(key, budget, column)| self.read_block(key, budget, column, &layout.units));
        let file = ScoreFile::create(&self.directory, layout.clone(), blocks)?;
        let path = file.path.clone();
        self.insert_file(file, |_| true);
        Ok(path)
    }

    /// Finds an intact file with `layout` that the store has indexed under every key.
    fn find_current_file(&self, layout: &Layout) -> Option<PathBuf> {
        let (file, _) = self
            .list_locations(layout.keys.first()?)
            .into_iter()
            .find(|(file, _)| file.layout == *layout)?;
        let has_all_keys = layout.keys.iter().all(|key| {
            let locations = self.list_locations(key);
            locations
                .iter()
                .any(|(indexed_file, _)| Arc::ptr_eq(indexed_file, &file))
        });
        has_all_keys.then(|| file.path.clone())
    }

    /// Lists the intact files that contain `key`, in descending order of precedence.
    fn list_locations(&self, key: &ReplayKey) -> Vec<(Arc<ScoreFile>, usize)> {
        let index = self.index.read().unwrap_or_else(PoisonError::into_inner);
        let mut locations = index.locations_by_key.get(key).cloned().unwrap_or_default();
        drop(index);
        locations.retain(|(file, _)| file.is_intact());
        locations.reverse();
        locations
    }

    /// Returns whether each of the first `unit_count` units has values in all of `columns`.
    pub fn find_stored_units(
        &self,
        key: &ReplayKey,
        budget: Budget,
        columns: &[String],
        unit_count: usize,
    ) -> Vec<bool> {
        let locations = self.list_locations(key);
        let mut has_all_columns = vec![true; unit_count];
        for column in columns {
            let mut has_column = vec![false; unit_count];
            for (file, key_index) in &locations {
                if file.find_block(*key_index, budget, column).is_some() {
                    for unit in file.layout.units.iter().filter(|&unit| unit < unit_count) {
                        has_column[unit] = true;
                    }
                }
            }
            for (is_complete, has_current_column) in has_all_columns.iter_mut().zip(has_column) {
                *is_complete &= has_current_column;
            }
        }
        has_all_columns
    }

    /// Returns the maximum width of a block in any file, without reading its values.
    pub(crate) fn get_block_width(&self, key: &ReplayKey, budget: Budget, column: &str) -> usize {
        let locations = self.list_locations(key);
        let widths = locations
            .iter()
            .filter_map(|(file, key_index)| Some(file.get_block_width(file.find_block(*key_index, budget, column)?)));
        widths.max().unwrap_or(0)
    }

    /// Reads the values of `units` from the files that contain them. Fails if a unit is not stored.
    pub fn read_block(
        &self,
        key: &ReplayKey,
        budget: Budget,
        column: &str,
        units: &Units,
    ) -> Result<ValueBlock, Error> {
        let mut sources = Vec::new();
        for (file, key_index) in self.list_locations(key) {
            if let Some(block_index) = file.find_block(key_index, budget, column) {
                if file.layout.units == *units {
                    return Ok(ValueBlock {
                        width: file.get_block_width(block_index),
                        values: file.read_block(block_index)?,
                    });
                }
                sources.push((file, block_index));
            }
        }
        gather_block(&sources, units)?.ok_or(Error::MissingScores)
    }
}

fn is_score_file(path: &Path) -> bool {
    path.extension() == Some(SCORE_FILE_EXTENSION.as_ref())
}

/// Copies each of `units` from the first of `sources` that contains it. Returns `None` if none does.
fn gather_block(sources: &[(Arc<ScoreFile>, usize)], units: &Units) -> Result<Option<ValueBlock>, Error> {
    // For each unit that is not copied yet, its position in the block.
    let mut positions = vec![None; units.iter().max().map_or(0, |unit| unit + 1)];
    for (position, unit) in units.iter().enumerate() {
        positions[unit] = Some(position);
    }

    let widths = sources.iter().map(|(file, index)| file.get_block_width(*index));
    let width = widths.max().unwrap_or(0);
    let mut values = vec![f64::NAN; width * units.count()];
    for (file, block_index) in sources {
        let position_pairs: Vec<(usize, usize)> = (file.layout.units.iter().enumerate())
            .filter_map(|(source, unit)| Some((source, positions.get_mut(unit)?.take()?)))
            .collect();
        let source_width = file.get_block_width(*block_index);
        if position_pairs.is_empty() || source_width == 0 {
            continue;
        }
        let source_values = file.read_block(*block_index)?;
        for (source, target) in position_pairs {
            values[target * width..][..source_width]
                .copy_from_slice(&source_values[source * source_width..][..source_width]);
        }
    }

    let is_complete = positions.iter().all(Option::is_none);
    Ok(is_complete.then_some(ValueBlock { width, values }))
}
