//! Shards. A shard's directory contains a subset of a run's parts, and the partition plan of the whole run.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use priolab_system::OutputDirectory;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::score_file::{SCORE_FILE_EXTENSION, ScoreFile};
use crate::io::json::{read_json, write_json};
use crate::{Error, Layout, MANIFEST, PartId, PartitionPlan, ScoreStore, Units};

/// The subdirectory of a shard that holds its scores.
pub const PARTS_DIRECTORY: &str = "parts/";
const SHARD_FILE: &str = "shard.json";
const MAX_SHARD_COUNT: usize = 100_000;

/// One of several equal subsets of a run, written as `2/8`. Shard numbers are 1-based.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Iterates over this shard's parts. They are assigned round-robin, because adjacent parts take similar time.
    pub fn parts(self, plan: &PartitionPlan) -> impl Iterator<Item = PartId> {
        plan.parts().skip(self.number - 1).step_by(self.count)
    }

    /// Opens the output directory for this shard. Rejects one that contains results or another shard.
    pub fn open_directory(self, path: &Path) -> Result<OutputDirectory, Error> {
        #[derive(Deserialize)]
        struct ExistingRecord {
            shard: Shard,
        }

        if path.join(MANIFEST).exists() {
            return Err(Error::Shards(format!(
                "{} holds results; use a separate directory for shard {self}",
                path.display()
            )));
        }

        let directory = OutputDirectory::open(path, |name| name == SHARD_FILE || name.starts_with(PARTS_DIRECTORY))?;
        directory.check_writable([SHARD_FILE, PARTS_DIRECTORY])?;
        if let Ok(ExistingRecord { shard }) = read_json(&path.join(SHARD_FILE))
            && shard.number != self.number
        {
            return Err(Error::Shards(format!(
                "{} holds shard {shard}; use a separate directory for each shard",
                path.display()
            )));
        }
        Ok(directory)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if let Some((number, count)) = text.split_once('/')
            && let Ok(number) = number.trim().parse()
            && let Ok(count) = count.trim().parse()
            && (1..=count).contains(&number)
            && count <= MAX_SHARD_COUNT
        {
            return Ok(Self { number, count });
        }
        Err(Error::Shards(format!(
            "invalid shard `{text}`; expected the form 2/8, from 1 to the count, which is at most {MAX_SHARD_COUNT}"
        )))
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.number, self.count)
    }
}

/// The contents of `shard.json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct ShardRecord {
    /// The shard's number and count.
    pub shard: Shard,
    /// The runner's inputs, which the merge needs to rerun the best variants of a sweep.
    pub inputs: Value,
    /// The analysis specification, which the merge needs to compute the results.
    pub spec: Value,
    /// The partition plan of the whole run.
    pub plan: PartitionPlan,
    /// For each plug-in that the shard ran, a hash of its behavior on suites that all shards replay.
    pub probes: BTreeMap<String, String>,
}

impl ShardRecord {
    /// Stages the record, and a file for each of the shard's parts. `list_units` returns the units of a part.
    pub fn write(
        &self,
        store: &ScoreStore,
        directory: &OutputDirectory,
        list_units: impl Fn(PartId) -> Vec<usize>,
    ) -> Result<(), Error> {
        for part in self.shard.parts(&self.plan) {
            let batch = &self.plan.batches[part.batch];
            let layout = Layout {
                keys: batch.keys.clone(),
                budgets: self.plan.get_budgets(batch).to_vec(),
                columns: self.plan.list_columns(batch),
                units: Units::Subset(list_units(part)),
            };
            directory.link(&format_part_name(part), &store.consolidate(layout)?)?;
        }
        write_json(directory, SHARD_FILE, self)
    }

    /// Checks that `directories` contain every shard of one run, complete and exactly once. Returns the first record,
    /// with the probes of all.
    pub fn read_all(directories: &[PathBuf]) -> Result<Self, Error> {
        let Some(first_directory) = directories.first() else {
            return Err(Error::Shards("expected at least one shard directory".to_owned()));
        };
        let mut first_record = Self::read(first_directory)?;
        let mut probes: BTreeMap<String, (String, &PathBuf)> = BTreeMap::new();

        let mut directory_by_shard: Vec<Option<&PathBuf>> = vec![None; first_record.shard.count];
        for directory in directories {
            let record = Self::read(directory)?;
            first_record.check_same_run(first_directory, &record, directory)?;
            if let Some(duplicate) = directory_by_shard[record.shard.number - 1].replace(directory) {
                return Err(Error::Shards(format!(
                    "{} and {} both hold shard {}; pass each shard once",
                    duplicate.display(),
                    directory.display(),
                    record.shard
                )));
            }
            record.check_parts(directory)?;

            for (label, hash) in record.probes {
                let (first_hash, other_directory) = probes.entry(label.clone()).or_insert((hash.clone(), directory));
                if *first_hash != hash {
                    return Err(Error::Shards(format!(
                        "`{label}` behaved differently in {} and {} on the same suites; run all shards with the same \
                         program, files and environment, and derive its random choices from the suite's `seed`",
                        other_directory.display(),
                        directory.display()
                    )));
                }
            }
        }
        first_record.probes = probes.into_iter().map(|(label, (hash, _))| (label, hash)).collect();

        let missing_shards: Vec<String> = (1..)
            .zip(&directory_by_shard)
            .filter(|(_, directory)| directory.is_none())
            .map(|(number, _)| {
                Shard {
                    number,
                    ..first_record.shard
                }
                .to_string()
            })
            .collect();
        match &missing_shards[..] {
            [] => Ok(first_record),
            [shard] => Err(Error::Shards(format!(
                "shard {shard} is missing; run it, and pass its directory too"
            ))),
            shards => Err(Error::Shards(format!(
                "shards {} are missing; run them, and pass their directories too",
                shards.join(", ")
            ))),
        }
    }

    fn read(directory: &Path) -> Result<Self, Error> {
        OutputDirectory::recover(directory)?;
        let path = directory.join(SHARD_FILE);
        if !path.exists() {
            return Err(Error::Shards(format!(
                "{} has no {SHARD_FILE}; pass a directory in which `priolab run --shard` has finished",
                directory.display()
            )));
        }

        let json: Value = read_json(&path)?;
        if json.get("outline").is_some() {
            return Err(Error::Shards(format!(
                "{} is a shard of priolab 0.2 or earlier; merge it with that version, or run it again",
                directory.display()
            )));
        }
        serde_json::from_value(json).map_err(Error::map_decode(&path))
    }

    fn check_same_run(&self, directory: &Path, other: &Self, other_directory: &Path) -> Result<(), Error> {
        let directory = directory.display();
        let other_directory = other_directory.display();
        if self.plan != other.plan || self.spec != other.spec {
            return Err(Error::Shards(format!(
                "{directory} and {other_directory} are shards of different runs; run all with the same experiment, \
                 options, data, plug-in programs and version of priolab"
            )));
        }
        if self.shard.count != other.shard.count {
            return Err(Error::Shards(format!(
                "{directory} is shard {} and {other_directory} is shard {}; run all with one count",
                self.shard, other.shard
            )));
        }
        Ok(())
    }

    fn check_parts(&self, directory: &Path) -> Result<(), Error> {
        for part in self.shard.parts(&self.plan) {
            let name = format_part_name(part);
            let is_valid = ScoreFile::open(&directory.join(&name))
                .is_some_and(|file| file.layout.keys == self.plan.batches[part.batch].keys && file.is_intact());
            if !is_valid {
                return Err(Error::Shards(format!(
                    "{name} in {} is missing or damaged; run shard {} again",
                    directory.display(),
                    self.shard
                )));
            }
        }
        Ok(())
    }
}

fn format_part_name(part: PartId) -> String {
    format!("{PARTS_DIRECTORY}{part}.{SCORE_FILE_EXTENSION}")
}
