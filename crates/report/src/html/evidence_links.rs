//! Links from a claim to the tables of its page. A link targets only a table that shows both compared values.

use std::collections::{HashMap, HashSet};

use priolab_analysis::findings::Finding;
use priolab_analysis::spec::{Rule, TableKind};

use super::claims::format_anchor;
use crate::contents::{ReportContents, Section};
use crate::table_formats::html::format_cell_id;
use crate::tables::claims::evidence;
use crate::tables::{Table, joint_test};
use crate::text::to_file_stem;

/// Finds tables by the summary rows that they show, and records the cells that need an anchor.
pub struct EvidenceLinks<'a> {
    tables: Vec<(&'a Table, HashSet<usize>)>,
    /// The summary rows that a link points to, by table name.
    pub anchors: HashMap<&'a str, HashSet<usize>>,
}

impl<'a> EvidenceLinks<'a> {
    pub fn new(tables: &'a [(Section, Table)]) -> Self {
        Self {
            tables: tables
                .iter()
                .map(|(_, table)| (table, table.summary_rows().collect()))
                .collect(),
            anchors: HashMap::new(),
        }
    }

    /// Finds the first table that shows all `summary_rows` and, if `needs_published`, published values too.
    pub fn find_table(&self, summary_rows: &[usize], needs_published: bool) -> Option<&'a Table> {
        if summary_rows.is_empty() {
            return None;
        }
        let (table, _) = self.tables.iter().find(|(table, shown_rows)| {
            summary_rows.iter().all(|row| shown_rows.contains(row))
                && (!needs_published || table.has_published_values())
        })?;
        Some(table)
    }

    /// Returns the URL of the first of `summary_rows`, in the table that [`Self::find_table`] finds.
    pub fn link_to_cell(&mut self, summary_rows: &[usize], needs_published: bool) -> Option<String> {
        let table = self.find_table(summary_rows, needs_published)?;
        self.anchors.entry(&table.name).or_default().insert(summary_rows[0]);
        Some(format!("#{}", format_cell_id(&table.name, summary_rows[0])))
    }
}

/// Returns the URL fragment of the evidence for `finding`, which is one of `contents.findings`.
///
/// Without a suitable table, the fragment refers to the claim's failed checks, each of which states both values.
pub fn find_evidence_fragment(contents: &ReportContents, tables: &[(Section, Table)], finding: &Finding) -> String {
    let table_name = find_evidence_table_name(contents, tables, finding);
    match (table_name, &finding.evidence) {
        (Some(name), _) if tables.iter().any(|(_, table)| table.name == name) => format!("#table-{name}"),
        (_, Some(claim)) => format!("#{}", format_anchor(claim.claim_index, Some(claim.column_index))),
        (_, None) => "#tables".to_owned(),
    }
}

fn find_evidence_table_name(
    contents: &ReportContents,
    tables: &[(Section, Table)],
    finding: &Finding,
) -> Option<String> {
    if !finding.pairs.is_empty() {
        return Some(evidence::format_name(contents.findings.element_offset(finding)?));
    }

    let claim = finding.evidence.as_ref()?;
    match claim.claim.rule {
        Rule::Reproduced { .. } if !contents.results.results.joint.is_empty() => Some(joint_test::NAME.to_owned()),
        Rule::CountsReproduced { .. } => {
            let mut specs = contents.results.report_spec.tables.iter();
            let spec = specs.find(|spec| matches!(spec.kind, TableKind::Counts { .. }))?;
            Some(to_file_stem(&spec.name))
        }
        Rule::VariesLess { .. } => None,
        _ => {
            let first_row = claim.result.checks.iter().find_map(|check| check.cell)?;
            let table = EvidenceLinks::new(tables).find_table(&[first_row], true)?;
            Some(table.name.clone())
        }
    }
}
