//! Tar archives, which are read in one pass and never unpacked to disk.

use std::io::{self, Read};

use crate::error::{Result, fail, format_excerpt};
use crate::io::source::Source;
use crate::limits;

/// An archive member whose content is that of the earlier member `target`.
pub struct HardLink {
    pub path: String,
    pub target: String,
}

/// Calls `visit` with the path and content of each file whose path `is_selected` accepts, and returns the hard links
/// that it accepts.
///
/// Fails if the selected files contain more than `max_bytes` in total.
pub fn for_each_file(
    archive: &Source,
    max_bytes: u64,
    is_selected: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, &[u8]) -> Result<()>,
) -> Result<Vec<HardLink>> {
    archive.parse_stream(|reader| {
        let mut tar = tar::Archive::new(reader);
        let mut bytes = Vec::new();
        let mut total_bytes = 0u64;
        let mut hard_links = Vec::new();

        // Raw entries, because the tar crate would otherwise buffer an extended header of any size.
        for entry in tar.entries()?.raw(true) {
            let mut entry = entry?;
            let path = decode_path(&entry.path_bytes());
            if !is_selected(&path) {
                continue;
            }
            if entry.header().entry_type().is_hard_link() {
                let target = decode_path(&entry.link_name_bytes().unwrap_or_default());
                hard_links.push(HardLink { path, target });
                limits::check_count(hard_links.len(), limits::MAX_ROWS, "hard links")?;
                continue;
            }
            if !entry.header().entry_type().is_file() {
                continue;
            }

            total_bytes = total_bytes.saturating_add(entry.size());
            if total_bytes > max_bytes || entry.size() > limits::MAX_LINE_BYTES as u64 {
                fail!(
                    "`{}` exceeds the size limit for archives; unpack the archive",
                    format_excerpt(&path)
                );
            }
            bytes.clear();
            if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
                fail!(
                    "the archive is broken (it ends inside `{}`); get a complete copy",
                    format_excerpt(&path)
                );
            }
            visit(&path, &bytes)?;
        }

        // Reading to the end verifies the gzip checksum and the second block of the end-of-archive marker.
        if io::copy(tar.into_inner(), &mut io::sink())? == 0 {
            fail!("the archive is broken (it has no end marker); get a complete copy");
        }
        Ok(hard_links)
    })
}

fn decode_path(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches("./").to_owned()
}

/// Returns `name` without its archive extension, or `None` if it has no such extension.
pub fn strip_extension(name: &str) -> Option<&str> {
    [".tar.gz", ".tgz", ".tar"]
        .iter()
        .find_map(|extension| name.strip_suffix(extension))
}
