//! Validates a report specification against the names that the experiment declares, before any replay.

use std::collections::BTreeMap;

use priolab_model::{Budget, unknown_name_error};

use super::{
    Claim, Contrast, Dimension, Exception, FigureKind, FindingSpec, OutputSpec, Placeholder, PublishedPooledValue,
    PublishedValue, Quantity, ReportSpec, Rule, Selection, TableKind, Template, Variant, ZValue,
};
use priolab_results::Test;

/// The names that the experiment file declares.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each is a column of the summary")]
pub struct DeclaredNames {
    pub subjects: Vec<String>,
    /// Plans, names of cases and labels of the summary's `suites` column.
    pub suites: Vec<String>,
    /// Each plan or case whose cells have different labels in the `suites` column, paired with one such label.
    pub relabelled: Vec<(String, String)>,
    pub budgets: Vec<Budget>,
    pub techniques: Vec<String>,
    /// The techniques of `statistics.anova_without`.
    pub outside_anova: Vec<String>,
    pub metrics: Vec<String>,
}

/// An invalid value in the report specification of an experiment file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SpecError {
    /// The keys and indices that locate the error, followed by the invalid key or value.
    pub path: Vec<String>,
    /// The problem, with a hint.
    pub message: String,
}

type ValidationResult = Result<(), SpecError>;

impl ReportSpec {
    /// Returns the first error in the specification.
    ///
    /// Published values, colors and variants may cover more than is run, so that several experiments can share them.
    pub fn check(&self, declared: &DeclaredNames) -> ValidationResult {
        prefix_error_path("published", self.check_published(declared))?;
        let known = self.with_published_names(declared);
        prefix_error_path("colours", self.check_colours(&known))?;
        prefix_error_path(
            "suite_names",
            check_known_names("suites", self.suite_names.keys(), &known.suites),
        )?;
        prefix_error_path(
            "subject_names",
            check_spelling(
                "subject",
                &Vec::from_iter(self.subject_names.keys().cloned()),
                &known.subjects,
            ),
        )?;
        check_condition(
            self.digits.is_none_or(|digits| digits <= 6),
            "digits",
            "must be from 0 to 6, the stored precision",
        )?;
        check_each("readings", &self.variants, |variant| known.check_variant(variant))?;
        prefix_error_path(
            "published",
            known.check_labels(self.published.others.iter().flat_map(|others| others.labels())),
        )?;
        prefix_error_path(
            "published",
            check_known_names("metric", &self.published.metric, &known.metrics),
        )?;
        check_each("claims", &self.claims, |claim| known.check_claim(claim))?;
        check_each("tables", &self.tables, |table| {
            known
                .check_table(table)
                .and(self.check_table_variants(&table.kind))
                .and(check_unique_name(table, &self.tables))
        })?;
        check_each("figures", &self.figures, |figure| {
            known.check_figure(figure).and(check_unique_name(figure, &self.figures))
        })?;
        check_each("findings", &self.findings, |finding| {
            self.check_finding(finding, &known)
        })?;
        check_each("answer", &self.answer, |template| self.check_template(template, &known))?;
        let tables: Vec<String> = self.tables.iter().map(|table| table.name.clone()).collect();
        prefix_error_path("main_table", check_known_names("table", &self.main_table, &tables))
    }

    fn list_variant_names(&self) -> Vec<String> {
        self.variants.iter().map(|variant| variant.name.clone()).collect()
    }

    fn check_claim_names<'a>(&self, names: impl IntoIterator<Item = &'a String>) -> ValidationResult {
        let mut claim_names: Vec<String> = self.claims.iter().map(|claim| claim.name.clone()).collect();
        claim_names.retain(|name| !name.is_empty());
        check_known_names("name of a claim", names, &claim_names)
    }

    fn check_table_variants(&self, kind: &TableKind) -> ValidationResult {
        let TableKind::Variants { variants } = kind else {
            return Ok(());
        };
        check_condition(!variants.is_empty(), "readings", "must name at least one variant")?;
        let names = variants.iter().map(|variant| &variant.name);
        check_known_names("variant", names, &self.list_variant_names())
    }

    fn check_finding(&self, finding: &FindingSpec, known: &DeclaredNames) -> ValidationResult {
        self.check_claim_names(&finding.claim)?;
        check_known_names("variant", &finding.variant, &self.list_variant_names())?;
        check_known_names("metric", &finding.metric, &known.metrics)?;
        known.check_labels(&finding.lead)?;
        known.check_selection(&finding.cells, &finding.contrasts, &finding.except)?;
        check_condition(
            finding.cells.metrics.is_empty(),
            "metrics",
            "has no effect in a finding; set its `metric`",
        )?;

        if finding.claim.is_none() {
            return check_condition(
                finding.lead.is_some() == finding.contrasts.is_empty(),
                "text",
                "requires `claim`, or else exactly one of `contrasts` and `lead`",
            );
        }
        let problem = "cannot be combined with `claim`, which selects the cells and the baselines";
        check_condition(finding.lead.is_none(), "lead", problem)?;
        check_condition(finding.cells == Selection::default(), "cells", problem)?;
        check_condition(finding.except.is_empty(), "except", problem)
    }

    fn check_template(&self, template: &Template, known: &DeclaredNames) -> ValidationResult {
        known.check_selection(&template.cells, &[], &template.except)?;
        let excludes_only_groups = template.except.iter().all(|exception| exception.technique.is_none());
        check_condition(
            excludes_only_groups,
            "except",
            "cannot name a technique in an answer; choose them with `cells.techniques`",
        )?;

        for segment in template.parse_segments() {
            match segment {
                Ok((_, None)) => {}
                Ok((_, Some(placeholder))) => prefix_error_path("text", self.check_placeholder(&placeholder, known))?,
                Err(body) => {
                    let value = format!("{{{body}");
                    let message =
                        format!("`{value}` is not a valid placeholder; expected a form such as `{{mean LABEL}}`");
                    return prefix_error_path("text", reject_value(&value, message));
                }
            }
        }
        Ok(())
    }

    fn check_placeholder(&self, placeholder: &Placeholder, known: &DeclaredNames) -> ValidationResult {
        let variant_names = self.list_variant_names();
        let arguments: Vec<String> = placeholder.arguments.iter().map(|&name| name.to_owned()).collect();
        match placeholder.quantity {
            Quantity::Mean | Quantity::Gain | Quantity::Lead | Quantity::Worst => known.check_labels(&arguments)?,
            Quantity::Choice => {
                let is_positive = arguments[1].parse().is_ok_and(|limit: f64| limit > 0.0);
                check_condition(is_positive, &arguments[1], "is not a percentage above 0")?;
                check_known_names("metric", [&arguments[0], &arguments[2]], &known.metrics)?;
            }
            Quantity::Leaders => check_known_names("metric", &arguments, &known.metrics)?,
            Quantity::Error => check_known_names(
                "variant or technique",
                &arguments,
                &[&*variant_names, &known.techniques].concat(),
            )?,
            _ => self.check_claim_names(&arguments)?,
        }

        let qualifiers: Vec<String> = placeholder.qualifiers.iter().map(|&name| name.to_owned()).collect();
        check_known_names(
            "variant, metric or suites",
            &qualifiers,
            &[&*variant_names, &known.metrics, &known.suites].concat(),
        )
    }

    fn check_colours(&self, known: &DeclaredNames) -> ValidationResult {
        let labels = self
            .colours
            .keys()
            .filter(|label| !label.contains(|character: char| character.is_ascii_digit()));
        check_spelling("technique", &labels.cloned().collect::<Vec<_>>(), &known.techniques)?;
        for color in self.colours.values() {
            let is_valid = color
                .strip_prefix('#')
                .is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|digit| digit.is_ascii_hexdigit()));
            check_condition(is_valid, color, "is not a colour; write it as `#0072b2`")?;
        }
        Ok(())
    }

    fn check_published(&self, known: &DeclaredNames) -> ValidationResult {
        check_each("means", &self.published.means, |block| {
            known.check_published_suites(&block.suites)?;
            let column_count = block.techniques.len() * block.suites.len() * block.budgets.len();
            check_rows(&block.rows, column_count, |mean| mean.is_finite(), known)
        })?;
        check_each("medians", &self.published.medians, |block| {
            check_known_names("suites", &block.suites, &known.suites)?;
            block.rows.iter().try_for_each(|(subject, row)| {
                let is_finite = row
                    .values()
                    .all(|(median, range, _)| median.is_finite() && range.is_finite());
                check_condition(
                    is_finite,
                    subject,
                    "has a published value that is not finite; leave its label out",
                )
            })?;
            check_spelling(
                "subject",
                &block.rows.keys().cloned().collect::<Vec<_>>(),
                &known.subjects,
            )
        })?;
        check_each("pooled", &self.published.pooled, |block| {
            check_known_names("suites", block.rows.keys(), &known.suites)?;
            check_spelling("subject", &block.subjects, &known.subjects)?;
            for (label, PublishedPooledValue(median, deviation, letters)) in block.rows.values().flatten() {
                check_spelling("technique", std::slice::from_ref(label), &known.techniques)?;
                let is_valid = median.is_finite() && deviation.is_finite() && !letters.is_empty();
                check_condition(is_valid, label, "needs a finite median and SD, and at least one letter")?;
            }
            Ok(())
        })?;
        check_each("z", &self.published.z, |block| {
            known.check_published_suites(&block.suites)?;
            let column_count = block.versus.len() * block.suites.len() * block.budgets.len();
            let is_finite = |(ZValue::Plain(z) | ZValue::WithConfidence(z, _)): &ZValue| z.is_finite();
            check_rows(&block.rows, column_count, is_finite, known)
        })?;
        check_each("facts", &self.published.facts, |block| {
            let is_finite =
                |value: &PublishedValue| !matches!(value, PublishedValue::Number(number) if !number.is_finite());
            check_rows(&block.rows, block.columns.len(), is_finite, known)
        })?;
        check_each("counts", &self.published.counts, |count| {
            let is_consistent = count.same.saturating_add(count.better) <= count.groups;
            check_condition(is_consistent, "groups", "is less than `same` and `better` together")
        })?;
        let published = self.with_published_names(&DeclaredNames::default());
        check_spelling("technique", &published.techniques, &known.techniques)?;
        check_spelling("suites", &published.suites, &known.suites)?;
        check_spelling("metric", &published.metrics, &known.metrics)
    }

    fn with_published_names(&self, declared: &DeclaredNames) -> DeclaredNames {
        let mut known = declared.clone();
        for block in &self.published.means {
            known.subjects.extend(block.rows.keys().cloned());
            known.suites.extend_from_slice(&block.suites);
            known.budgets.extend_from_slice(&block.budgets);
            known.techniques.extend_from_slice(&block.techniques);
        }
        known.subjects.extend(
            self.published
                .medians
                .iter()
                .flat_map(|block| block.rows.keys().cloned()),
        );
        for block in &self.published.z {
            known.suites.extend_from_slice(&block.suites);
            known
                .techniques
                .extend(block.versus.iter().chain([&block.technique]).cloned());
        }
        for count in &self.published.counts {
            known.suites.push(count.suites.clone());
            known.techniques.push(count.technique.clone());
            known.metrics.push(count.metric.clone());
        }
        for names in [
            &mut known.subjects,
            &mut known.suites,
            &mut known.techniques,
            &mut known.metrics,
        ] {
            names.sort();
            names.dedup();
        }
        known
    }
}

/// Pooled statistics are stored for whole cases only.
fn check_all_subjects_selected(cells: &Selection, exceptions: &[Exception]) -> ValidationResult {
    check_condition(
        cells.subjects.is_empty() && exceptions.iter().all(|exception| exception.subject.is_none()),
        "subjects",
        "cannot be selected: pooled scores take all the subjects of a case; give these a case of their own",
    )
}

impl DeclaredNames {
    /// A mapping may belong to another experiment, but only if both of its labels are unknown in this one.
    fn check_variant(&self, variant: &Variant) -> ValidationResult {
        for (published_label, label) in &variant.labels {
            if self.techniques.contains(label) {
                self.check_labels([published_label])?;
            }
        }
        for (published_label, label) in &variant.labels {
            if self.techniques.contains(published_label) {
                self.check_labels([label])?;
            }
        }
        Ok(())
    }

    fn check_labels<'a>(&self, labels: impl IntoIterator<Item = &'a String>) -> ValidationResult {
        check_known_names("technique", labels, &self.techniques)
    }

    /// Published values are matched by label only, so the name of a relabelled plan or case would match no cell.
    fn check_published_suites(&self, suites: &[String]) -> ValidationResult {
        let relabelled_entry = self.relabelled.iter().find(|(name, _)| suites.contains(name));
        relabelled_entry.map_or(Ok(()), |(name, label)| {
            reject_value(name, format!("no cell has the suites `{name}`; write `{label}`"))
        })
    }

    fn check_lsd_labels(&self, contrasts: &[Contrast]) -> ValidationResult {
        let mut labels = contrasts
            .iter()
            .flat_map(|contrast| contrast.versus.iter().chain([&contrast.technique]));
        let problem = "is in `statistics.anova_without`, so the LSD cannot test it; remove it from one of the two";
        labels.try_for_each(|label| check_condition(!self.outside_anova.contains(label), label, problem))
    }

    fn check_budgets<'a>(&self, budgets: impl IntoIterator<Item = &'a Budget>) -> ValidationResult {
        budgets.into_iter().try_for_each(|budget| {
            check_condition(
                self.budgets.contains(budget),
                &budget.to_string(),
                "is not one of the experiment's budgets",
            )
        })
    }

    fn check_selection(&self, cells: &Selection, contrasts: &[Contrast], exceptions: &[Exception]) -> ValidationResult {
        check_known_names(
            "subject",
            cells
                .subjects
                .iter()
                .chain(exceptions.iter().flat_map(|exception| &exception.subject)),
            &self.subjects,
        )?;
        check_known_names(
            "suites",
            cells
                .suites
                .iter()
                .chain(exceptions.iter().flat_map(|exception| &exception.suites)),
            &self.suites,
        )?;
        self.check_budgets(
            cells
                .budgets
                .iter()
                .chain(exceptions.iter().flat_map(|exception| &exception.budget)),
        )?;
        self.check_labels(
            cells
                .techniques
                .iter()
                .chain(exceptions.iter().flat_map(|exception| &exception.technique)),
        )?;
        check_known_names("metric", &cells.metrics, &self.metrics)?;
        check_condition(
            !exceptions.contains(&Exception::default()),
            "except",
            "has an empty entry, which would match all",
        )?;
        contrasts.iter().try_for_each(|Contrast { technique, versus, .. }| {
            self.check_labels(versus.iter().chain([technique]))?;
            check_condition(
                !versus.is_empty() && !versus.contains(technique),
                technique,
                "needs other labels in `versus`",
            )
        })
    }

    fn check_claim(&self, claim: &Claim) -> ValidationResult {
        let contrasts = claim.rule.contrasts();
        self.check_selection(&claim.cells, contrasts, &claim.except)?;
        if claim.rule.required_test() == Some(Test::Lsd) {
            self.check_lsd_labels(contrasts)?;
        }
        check_condition(
            contrasts.is_empty() || claim.cells.techniques.is_empty(),
            "techniques",
            "has no use beside `contrasts`",
        )?;
        check_condition(
            claim.needs > 1.0 && claim.needs <= 100.0,
            "needs",
            "must be a percentage above 1 and at most 100",
        )?;
        if claim.rule.is_pooled() {
            check_all_subjects_selected(&claim.cells, &claim.except)?;
        }
        match claim.rule {
            Rule::BeatsAcrossSubjects { .. } if !claim.cells.subjects.is_empty() || !claim.except.is_empty() => {
                check_condition(
                    false,
                    "beats-across-subjects",
                    "takes all the subjects of a case; give those that it is about a case of their own",
                )
            }
            Rule::Beats {
                confidence: Some(level),
                ..
            }
            | Rule::BeatsAcrossSubjects { confidence: level, .. } => check_condition(
                (50.0..100.0).contains(&level),
                "confidence",
                "must be a percentage from 50 to below 100, such as 95",
            ),
            Rule::Reproduced {
                tolerance: Some(tolerance),
            }
            | Rule::MediansReproduced { tolerance }
            | Rule::PooledMediansReproduced { tolerance }
            | Rule::CountsReproduced { tolerance, .. } => check_condition(
                tolerance.is_finite() && tolerance >= 0.0,
                "tolerance",
                "must be 0 or more",
            ),
            _ => Ok(()),
        }
    }

    fn check_table(
        &self,
        OutputSpec {
            cells, kind, shared_y, ..
        }: &OutputSpec<TableKind>,
    ) -> ValidationResult {
        check_condition(!shared_y, "shared_y", "applies only to figures")?;
        match kind {
            TableKind::Z { contrasts } | TableKind::StandardErrors { contrasts } | TableKind::Pairs { contrasts } => {
                self.check_selection(cells, contrasts, &[])
            }
            TableKind::Counts {
                contrasts,
                except,
                test,
            } => {
                self.check_selection(cells, contrasts, except)?;
                self.check_lsd_labels(if test.to_test() == Test::Lsd { contrasts } else { &[] })
            }
            TableKind::MeanSd { versus } => self.check_labels(versus).and(self.check_selection(cells, &[], &[])),
            TableKind::Pooled {} => check_all_subjects_selected(cells, &[]).and(self.check_selection(cells, &[], &[])),
            TableKind::Leads { technique } => self
                .check_labels([technique])
                .and(self.check_selection(cells, &[], &[])),
            TableKind::Ranking { versus, across } => {
                check_condition(
                    matches!(across, None | Some(Dimension::Suites)),
                    "across",
                    "can only be \"suites\" here",
                )?;
                self.check_labels(versus).and(self.check_selection(cells, &[], &[]))
            }
            _ => self.check_selection(cells, &[], &[]),
        }
    }

    fn check_figure(&self, OutputSpec { cells, kind, .. }: &OutputSpec<FigureKind>) -> ValidationResult {
        match kind {
            FigureKind::Gains { contrasts, .. } => self.check_selection(cells, contrasts, &[]),
            _ => self.check_selection(cells, &[], &[]),
        }
    }
}

fn reject_value(value: &str, message: impl ToString) -> ValidationResult {
    Err(SpecError {
        path: vec![value.to_owned()],
        message: message.to_string(),
    })
}

/// Prepends `key` to the path of an error.
fn prefix_error_path(key: impl ToString, mut result: ValidationResult) -> ValidationResult {
    if let Err(error) = &mut result {
        error.path.insert(0, key.to_string());
    }
    result
}

fn check_each<T>(key: &str, items: &[T], check_item: impl Fn(&T) -> ValidationResult) -> ValidationResult {
    prefix_error_path(
        key,
        items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| prefix_error_path(index, check_item(item))),
    )
}

fn check_condition(condition: bool, value: &str, problem: &str) -> ValidationResult {
    if condition {
        Ok(())
    } else {
        reject_value(value, format!("`{value}` {problem}"))
    }
}

fn check_known_names<'a>(
    category: &str,
    names: impl IntoIterator<Item = &'a String>,
    known: &[String],
) -> ValidationResult {
    let unknown_name = names.into_iter().find(|name| !known.contains(name));
    unknown_name.map_or(Ok(()), |name| {
        reject_value(name, unknown_name_error(category, name, known))
    })
}

/// Rejects an undeclared name in `listed` only if it is similar to a `declared` name that is not listed.
fn check_spelling(category: &str, listed: &[String], declared: &[String]) -> ValidationResult {
    for name in listed.iter().filter(|name| !declared.contains(name)) {
        let mut candidates = declared.iter().filter(|candidate| !listed.contains(candidate));
        if let Some(intended) = candidates.find(|candidate| is_misspelling(name, candidate)) {
            return reject_value(name, unknown_name_error(category, name, [intended]));
        }
    }
    Ok(())
}

fn is_misspelling(name: &str, candidate: &str) -> bool {
    // Labels from a parameter grid differ only in their digits, and are not misspellings of each other.
    let [name_pattern, candidate_pattern] =
        [name, candidate].map(|text| text.replace(|character: char| character.is_ascii_digit(), "0"));
    let distance = strsim::damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase());
    distance <= name.len().div_ceil(8) && name_pattern != candidate_pattern
}

fn check_rows<T>(
    rows: &BTreeMap<String, Vec<T>>,
    column_count: usize,
    is_finite: fn(&T) -> bool,
    known: &DeclaredNames,
) -> ValidationResult {
    for (subject, row) in rows {
        let length_problem = format!(
            "has {} published values in a block of {column_count} columns; give one for each",
            row.len()
        );
        check_condition(row.len() == column_count, subject, &length_problem)?;
        check_condition(
            row.iter().all(is_finite),
            subject,
            "has a published value that is not finite; leave its column out",
        )?;
    }
    check_spelling("subject", &rows.keys().cloned().collect::<Vec<_>>(), &known.subjects)
}

fn check_unique_name<K>(output: &OutputSpec<K>, outputs: &[OutputSpec<K>]) -> ValidationResult {
    let occurrence_count = outputs.iter().filter(|candidate| candidate.name == output.name).count();
    check_condition(
        occurrence_count == 1,
        &output.name,
        "is the name of two tables or figures; rename one",
    )
}
