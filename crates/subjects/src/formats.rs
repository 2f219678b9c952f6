//! The input formats, one module each. [`reader`] describes what such a module defines.

pub mod datasets;
pub mod generic;
pub mod reader;
pub mod tools;

use reader::Reader;

/// All readers in order of precedence: if two match files for the same part of a subject, the earlier reader is used.
pub const READERS: &[&Reader] = &[
    &generic::rows::READER,
    &generic::ids::READER,
    &generic::wide::READER,
    &generic::wide::TRANSPOSED,
    &generic::long::READER,
    &generic::lists::READER,
    &generic::times::READER,
    &generic::history_table::READER,
    &generic::junit::READER,
    &datasets::ling::READER,
    &datasets::bertolino::READER,
    &datasets::coleman::READER,
    &datasets::rtptorrent::READER,
    &datasets::tcp_ci::READER,
    &datasets::lrts::READER,
    &datasets::modificare::READER,
    &datasets::sir::READER,
    &datasets::pickle::BY_TEST,
    &datasets::pickle::BY_FAULT,
    &datasets::fast::READER,
    &datasets::aga::READER,
    &tools::coverage_py::READER,
    &tools::lcov::READER,
    &tools::gzoltar::READER,
    &tools::pit::READER,
    &tools::major::READER,
    &tools::stryker::READER,
    &tools::unsupported::READER,
];
