//! Access to input files: compression, archives, text decoding and checksums.

pub mod archive;
pub mod checksum;
pub mod encoding;
pub mod file_tree;
pub mod id_list;
pub mod source;
pub mod text;
