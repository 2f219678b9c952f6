//! Finds the data files of a subject's directory that no reader uses, since a misnamed file would otherwise be
//! ignored silently.

use std::collections::BTreeSet;

use crate::assembly::stored_plan::StoredPlan;
use crate::discovery::inventory::Inventory;
use crate::io::file_tree::FileTree;
use crate::io::source::Source;

/// The extensions of files that may be input data, as opposed to sources, scripts and documents.
const DATA_EXTENSIONS: [&str; 16] = [
    "csv", "tsv", "txt", "dat", "matrix", "ids", "json", "xml", "info", "lcov", "pickle", "xlsx", "xls", "ods", "zip",
    "parquet",
];
/// The stems of documentation files, which are ignored even with one of `DATA_EXTENSIONS`.
const DOCUMENT_STEMS: [&str; 5] = ["readme", "license", "licence", "notes", "noisy-times"];

/// Returns a warning that lists the unused data files at the top level of `tree` and under `plans/`, if there are any.
pub fn describe_unused_files(tree: &FileTree, inventory: &Inventory) -> Option<String> {
    let mut used_files: BTreeSet<String> = inventory.files.values().map(|file| file.source.to_string()).collect();
    for plan in inventory.plans.values() {
        match plan {
            StoredPlan::Archive(source) | StoredPlan::Lines(source) => used_files.extend([source.to_string()]),
            StoredPlan::Files(suites) => used_files.extend(suites.iter().map(|(_, source)| source.to_string())),
        }
    }
    let sibling_names: Vec<&str> = inventory
        .files
        .values()
        .filter_map(|file| file.reader)
        .flat_map(|reader| reader.siblings.iter().copied())
        .collect();

    let mut unused_paths = Vec::new();
    for (path, source) in tree.iter_files_under("") {
        let is_searched = !path.contains('/') || path.starts_with("plans/");
        let name = source.get_normalized_name();
        let is_sibling = sibling_names.iter().any(|sibling| sibling.eq_ignore_ascii_case(&name));
        if is_searched && is_data_file(source) && !is_sibling && !used_files.contains(&source.to_string()) {
            unused_paths.push(path);
        }
    }

    (!unused_paths.is_empty()).then(|| {
        format!(
            "files that are not used: {}; docs/reference/formats.md lists the names that are read",
            crate::format_name_list(&unused_paths)
        )
    })
}

fn is_data_file(source: &Source) -> bool {
    source
        .get_normalized_name()
        .rsplit_once('.')
        .is_some_and(|(stem, extension)| DATA_EXTENSIONS.contains(&extension) && !DOCUMENT_STEMS.contains(&stem))
}
