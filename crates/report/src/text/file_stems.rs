//! Derives portable file names from the user-supplied names of tables and figures.

use foldhash::HashSet;

const MAX_STEM_LENGTH: usize = 60;

/// Reduces `name` to lowercase ASCII words joined by hyphens, which cannot form a path outside its directory.
pub fn to_file_stem(name: &str) -> String {
    let words: Vec<&str> = name
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        return "untitled".to_owned();
    }

    let mut stem = words.join("-").to_ascii_lowercase();
    stem.truncate(MAX_STEM_LENGTH);
    stem.trim_end_matches('-').to_owned()
}

/// Allocates file stems that are unique, even on a case-insensitive file system.
#[derive(Default)]
pub struct FileStemAllocator {
    used_stems: HashSet<String>,
}

impl FileStemAllocator {
    /// Returns the stem of `name`, with a numeric suffix if that stem is already in use.
    pub fn allocate(&mut self, name: &str) -> String {
        let base = to_file_stem(name);
        let mut stem = base.clone();
        let mut suffix = 1;
        while !self.used_stems.insert(stem.clone()) {
            suffix += 1;
            stem = format!("{base}-{suffix}");
        }
        stem
    }
}

#[cfg(test)]
mod tests {
    use super::FileStemAllocator;

    #[test]
    fn stems_are_unique_and_contain_no_path_separator() {
        let mut allocator = FileStemAllocator::default();
        let stems = ["a/b", "A_b", "a b 2", "../..", "é"].map(|name| allocator.allocate(name));
        assert_eq!(stems, ["a-b", "a-b-2", "a-b-2-2", "untitled", "untitled-2"]);
    }
}
