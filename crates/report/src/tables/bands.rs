//! The distribution of each mean over random draws of versions, and whether the published mean is within its 95% range.

use priolab_analysis::summary::Slice;

use super::{Entry, Table, build_key_columns, build_row_keys};

pub const BAND_DEFINITION: &str =
    "A band is the range that contains the mean with 95% probability when all suites share one draw of versions.";

pub fn build_table(slice: &Slice) -> Table {
    let mut table = Table::new(build_key_columns(slice, "Technique"));
    table.add_columns("Single draws", ["mean", "s.d.", "low", "high"]);
    table.add_columns("Paper", ["mean", "in band"]);

    let decimals = slice.metric.digits;
    for &group in &slice.groups {
        for &technique in &slice.techniques {
            let Some(band) = slice.index.get_band(group, &slice.metric.name, technique) else {
                continue;
            };
            let published_mean = slice.find_published_mean(group, technique);
            let in_band_text = match published_mean {
                Some(mean) if (band.low..=band.high).contains(&mean) => "yes",
                Some(_) => "no",
                None => "",
            };
            let entries = [
                Entry::from_number(band.mean, decimals),
                Entry::from_number(band.sd, decimals),
                Entry::from_number(band.low, decimals),
                Entry::from_number(band.high, decimals),
                Entry::from_number(published_mean, decimals),
                Entry::from_text(in_band_text),
            ];
            let warnings = slice.index.collect_warnings(&[group], &[technique]);
            table.add_row(build_row_keys(slice, group, technique), entries, warnings);
        }
    }

    table.add_note(format!(
        "Mean {}. {BAND_DEFINITION} {}",
        slice.metric.title,
        slice.describe_scope()
    ));
    table.finish("bands", "Variation of each mean over random draws of versions")
}
