//! The description and parameters of each technique.

use priolab_analysis::summary::Slice;
use priolab_results::Manifest;

use super::{Entry, Table};

pub fn build_table(slice: &Slice) -> Table {
    let mut table = Table::new(["Technique"]);
    table.add_text_column("Description");
    table.add_text_column("Parameters");

    let manifest = slice.index.manifest;
    for (index, technique) in manifest.techniques.iter().enumerate() {
        let label = technique.label.as_str();
        if slice.techniques.contains(&label) {
            let entries = [
                Entry::from_text(&technique.description),
                Entry::from_text(format_parameters(manifest, index)),
            ];
            table.add_row([label], entries, slice.index.collect_warnings(&[], &[label]));
        }
    }
    table
}

/// Formats the parameters that the run recorded for a technique, such as `alpha = 0.5, ties = random`.
pub fn format_parameters(manifest: &Manifest, technique_index: usize) -> String {
    let Some(parameters) = manifest.experiment["techniques"][technique_index]["parameters"].as_object() else {
        return String::new();
    };
    let assignments: Vec<String> = parameters
        .iter()
        .map(|(name, value)| format!("{name} = {}", value.to_string().replace('"', "")))
        .collect();
    assignments.join(", ")
}
