//! Applies a unified diff in memory, so that measuring needs no `patch` program and never edits the user's files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::{Result, reject};
use crate::files::{self, Lines};

/// Applies the lines of `patch`, which were read from `path`, and returns the new contents of each changed file.
pub fn apply_patch(
    path: &Path,
    patch: &[Vec<u8>],
    sources: &BTreeMap<PathBuf, Lines>,
) -> Result<BTreeMap<PathBuf, Lines>> {
    let mut patched_files = BTreeMap::new();
    let mut header_names = Vec::new();
    // The net number of lines that earlier hunks added to the current file.
    let mut line_offset = 0;
    let mut lines = patch.iter().zip(1..);
    while let Some((line, line_number)) = lines.next() {
        if let Some(header) = line.strip_prefix(b"--- ") {
            header_names = vec![parse_file_name(header)];
            line_offset = 0;
        } else if let Some(header) = line.strip_prefix(b"+++ ") {
            header_names.push(parse_file_name(header));
        } else if line.starts_with(b"@@") {
            let Some(hunk) = Hunk::parse(line, &mut lines.by_ref().map(|(line, _)| line)) else {
                reject!(path => line_number, "this hunk does not match the line counts in its header; create the patch with `diff -u`")
            };
            let mut target = None;
            for name in &header_names {
                target = target.or(files::find_by_suffix(sources.keys(), name)?);
            }
            let Some(file) = target else {
                reject!(path => line_number, "this hunk changes a file that is neither in `sources` nor included by them")
            };

            let text: &mut Lines = patched_files
                .entry(file.clone())
                .or_insert_with(|| sources[file].clone());
            let expected_start = hunk.start.saturating_add_signed(line_offset);
            let match_starts = (0..=text.len()).filter(|&start| text[start..].starts_with(&hunk.old_lines));
            let Some(start) = match_starts.min_by_key(|start| start.abs_diff(expected_start)) else {
                reject!(path => line_number, "this hunk does not apply to {}; recreate the patch from that file", file.display())
            };
            line_offset += hunk.new_lines.len() as isize - hunk.old_lines.len() as isize;
            text.splice(start..start + hunk.old_lines.len(), hunk.new_lines);
        }
    }
    Ok(patched_files)
}

/// Extracts the file name from a `---` or `+++` header, without its timestamp and quotes.
fn parse_file_name(header: &[u8]) -> &Path {
    let name = header
        .split(|&byte| byte == b'\t')
        .next()
        .unwrap_or_default()
        .trim_ascii_end();
    let unquoted = name.strip_circumfix(b"\"", b"\"").unwrap_or(name);
    Path::new(OsStr::from_bytes(unquoted))
}

struct Hunk {
    /// The 0-based index of the first line of `old_lines` in the original file.
    start: usize,
    old_lines: Lines,
    new_lines: Lines,
}

impl Hunk {
    /// Parses the `@@` line `header`, and consumes the hunk's body from `lines`.
    fn parse<'a>(header: &[u8], lines: &mut impl Iterator<Item = &'a Vec<u8>>) -> Option<Self> {
        let header = String::from_utf8_lossy(header);
        let mut ranges = header.split_whitespace().skip(1);
        let (first_line, old_count) = parse_range(ranges.next()?.strip_prefix('-')?)?;
        let (_, new_count) = parse_range(ranges.next()?.strip_prefix('+')?)?;
        // An empty range names the line before the insertion.
        let start = if old_count == 0 {
            first_line
        } else {
            first_line.saturating_sub(1)
        };

        let mut old_lines = Vec::new();
        let mut new_lines = Vec::new();
        while old_lines.len() < old_count || new_lines.len() < new_count {
            // Editors strip the single space of an empty context line.
            match lines.next()?.split_first().unwrap_or((&b' ', &[])) {
                (b' ', text) => {
                    old_lines.push(text.to_vec());
                    new_lines.push(text.to_vec());
                }
                (b'-', text) => old_lines.push(text.to_vec()),
                (b'+', text) => new_lines.push(text.to_vec()),
                // "\ No newline at end of file"
                (b'\\', _) => {}
                _ => return None,
            }
        }
        (old_lines.len() == old_count && new_lines.len() == new_count).then_some(Self {
            start,
            old_lines,
            new_lines,
        })
    }
}

/// Parses `first_line,count`. The count defaults to 1.
fn parse_range(range: &str) -> Option<(usize, usize)> {
    let (first_line, count) = range.split_once(',').unwrap_or((range, "1"));
    Some((first_line.parse().ok()?, count.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn split_lines(text: &str) -> Lines {
        text.lines().map(|line| line.as_bytes().to_vec()).collect()
    }

    fn apply_to_text(original: &str, patch: &str) -> Result<Lines> {
        let sources = [("src/a.c".into(), split_lines(original))].into();
        let patched_files = apply_patch(Path::new("f.patch"), &split_lines(patch), &sources)?;
        Ok(patched_files.into_values().next().unwrap_or(split_lines(original)))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 300,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn applying_a_diff_yields_its_new_text(
            old_text in "([0-3]\n){12}",
            new_text in "([0-3]\n){12}",
            context_radius in 0..=3usize,
        ) {
            let diff = similar::TextDiff::from_lines(&old_text, &new_text);
            let patch = diff.unified_diff().context_radius(context_radius).header("a/a.c", "b/a.c").to_string();
            prop_assert_eq!(apply_to_text(&old_text, &patch).unwrap(), split_lines(&new_text), "{}", patch);
        }
    }

    #[test]
    fn mismatched_hunk_error_has_line_number() {
        let patch = "description\n--- a.c\n+++ a.c\n@@ -1 +1 @@\n-y\n+z\n";
        let message = apply_to_text("x\n", patch).unwrap_err().to_string();
        assert!(
            message.starts_with("f.patch:4: this hunk does not apply to src/a.c"),
            "{message}"
        );
    }
}
