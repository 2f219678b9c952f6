//! An append-only file of finished steps, from which an interrupted measurement resumes.
//!
//! Each record is a header (key, body length, checksum) and a body, in postcard encoding. The journal is truncated at
//! the first incomplete or corrupt record.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed as compute_hash;

use crate::error::{IoContext, Result};

pub struct Journal {
    path: PathBuf,
    file: File,
    /// The bodies of the records of an earlier run that have not been taken yet, by key.
    pub saved_records: HashMap<u64, Vec<u8>>,
}

impl Journal {
    pub fn open(path: PathBuf) -> Result<Self> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&path)
            .io_context("open", &path)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).io_context("read", &path)?;

        let mut saved_records = HashMap::default();
        let mut remaining = &bytes[..];
        while let Ok(((key, length, checksum), after_header)) =
            postcard::take_from_bytes::<(u64, usize, u64)>(remaining)
            && let Some((body, after_body)) = after_header.split_at_checked(length)
            && compute_hash(body, key) == checksum
        {
            saved_records.insert(key, body.to_vec());
            remaining = after_body;
        }
        file.set_len((bytes.len() - remaining.len()) as u64)
            .io_context("write", &path)?;
        Ok(Self {
            path,
            file,
            saved_records,
        })
    }

    /// Removes and returns the saved result of `step` in `stage`.
    pub fn take_result<T: DeserializeOwned>(&mut self, stage: &str, step: usize) -> Option<T> {
        let body = self
            .saved_records
            .remove(&compute_hash(stage.as_bytes(), step as u64))?;
        postcard::from_bytes(&body).ok()
    }

    /// Appends a record. Threads need no lock, since the kernel appends each write atomically.
    pub fn append_result(&self, stage: &str, step: usize, result: &impl Serialize) -> Result<()> {
        let key = compute_hash(stage.as_bytes(), step as u64);
        let body = postcard::to_vec(result).expect("step results are serializable");
        let header = postcard::to_vec(&(key, body.len(), compute_hash(&body, key))).expect("integers are serializable");
        (&self.file)
            .write_all(&[header, body].concat())
            .io_context("write", &self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncated_record_is_dropped_and_appending_continues() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("journal");
        let journal = Journal::open(path.clone()).unwrap();
        journal.append_result("stage", 1, &vec![10, 11]).unwrap();
        journal.append_result("stage", 2, &vec![20, 21, 22, 23]).unwrap();
        let length = journal.file.metadata().unwrap().len();
        journal.file.set_len(length - 3).unwrap();

        let journal = Journal::open(path.clone()).unwrap();
        journal.append_result("stage", 3, &Vec::<i32>::new()).unwrap();

        let mut journal = Journal::open(path).unwrap();
        assert_eq!(journal.take_result::<Vec<i32>>("other", 1), None);
        assert_eq!(
            [1, 2, 3].map(|step| journal.take_result("stage", step)),
            [Some(vec![10, 11]), None, Some(vec![])]
        );
    }
}
