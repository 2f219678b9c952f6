//! The subject directories of AGA (Li et al. 2021). Its mutants serve as the subject's faults.

use crate::formats::generic::{ids, rows};
use crate::formats::reader::{Reader, Role};

pub const READER: Reader = Reader {
    name: "aga",
    summary: "AGA's `state-map.txt` (format `ids`) and `mutantKillMatrix` (format `rows`)",
    origin: Some("AGA"),
    file_suffixes: &["state-map.txt", "mutantkillmatrix"],
    get_roles: |file_name| match file_name {
        "state-map.txt" => vec![Role::from_criterion("line")],
        "mutantkillmatrix" => vec![Role::Faults],
        "testlist" => vec![Role::Tests],
        _ => Vec::new(),
    },
    read_coverage: ids::READER.read_coverage,
    read_faults: rows::READER.read_faults,
    ..Reader::DEFAULT
};
