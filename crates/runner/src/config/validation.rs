//! The checks of a design that serde cannot express: value ranges, duplicates, and references between keys.

use std::collections::BTreeSet;

use priolab_analysis::spec::DeclaredNames;
use priolab_model::unknown_name_error;
use toml::Spanned;

use super::{Case, Design, DesignError, Protocol, VersionSelection};

const MAX_SUITE_COUNT: usize = 1_000_000;
const MAX_VERSION_COUNT: usize = 100_000;
const MIN_DRAW_COUNT: usize = 2;
const MAX_DRAW_COUNT: usize = 10_000;
const MAX_TIME_SPREAD: f64 = 4.0;

/// Returns the first error in `design`.
pub fn validate_design(design: &Design) -> Result<(), DesignError> {
    check_list(design, &["metrics"], design.metrics.iter().map(|metric| metric.name))?;
    if design.techniques.is_empty() {
        return Err(design
            .experiment
            .error_at_key(&["techniques"], "`techniques` is empty; list at least one"));
    }
    check_unique_labels(design)?;

    let statistics = &design.analysis_spec.statistics;
    check_label_references(design, &["statistics"], &statistics.compare)?;
    check_label_references(design, &["statistics"], &statistics.anova_without)?;
    if let Some(bands) = &design.bands {
        check_label_references(design, &["bands"], &bands.techniques)?;
        let mut tuned_techniques = design.techniques.iter().filter(|technique| technique.tuning.is_some());
        if let Some(technique) = tuned_techniques.find(|technique| bands.techniques.contains(&technique.label)) {
            return Err(design.experiment.error_at_key(
                &["bands", &technique.label],
                "`[bands]` does not support a technique with `tune_on`; remove its label",
            ));
        }
    }
    check_draw_counts(design)?;
    check_main_figure(design)?;

    for (index, case) in design.cases.iter().enumerate() {
        let index = index.to_string();
        CaseValidator { design, case, index }.validate()?;
    }

    design
        .analysis_spec
        .report
        .check(&collect_declared_names(design))
        .map_err(|error| {
            let key_path: Vec<&str> = error.path.iter().map(String::as_str).collect();
            design.experiment.error_at_key(&key_path, &error)
        })
}

/// Checks that the list at `key_path` is not empty and has no duplicates.
fn check_list(
    design: &Design,
    key_path: &[&str],
    items: impl IntoIterator<Item = impl ToString>,
) -> Result<(), DesignError> {
    let key = key_path[key_path.len() - 1];
    let mut seen_items = BTreeSet::new();
    for item in items {
        if let Some(duplicate) = seen_items.replace(item.to_string()) {
            return Err(design
                .experiment
                .error_at_key(key_path, format!("`{key}` lists {duplicate} twice")));
        }
    }
    if seen_items.is_empty() {
        return Err(design
            .experiment
            .error_at_key(key_path, format!("`{key}` is empty; list at least one")));
    }
    Ok(())
}

fn check_unique_labels(design: &Design) -> Result<(), DesignError> {
    let mut seen_labels = BTreeSet::new();
    for technique in design.all_techniques() {
        if !seen_labels.insert(&technique.label) {
            let message = format!(
                "two techniques are labelled `{}`; give each a unique `label`",
                technique.label
            );
            return Err(design.experiment.error_at_span(technique.span.clone(), message));
        }
    }
    Ok(())
}

/// Checks that each of `references`, which are listed under `key_path`, is the label of a technique.
fn check_label_references(design: &Design, key_path: &[&str], references: &[String]) -> Result<(), DesignError> {
    let labels: BTreeSet<&String> = design.all_techniques().map(|technique| &technique.label).collect();
    for reference in references {
        if !labels.contains(reference) {
            let reference_path = [key_path, &[reference]].concat();
            return Err(design
                .experiment
                .error_at_key(&reference_path, unknown_name_error("label", reference, &labels)));
        }
    }
    Ok(())
}

fn check_draw_counts(design: &Design) -> Result<(), DesignError> {
    let draw_counts = [
        ("bands", design.bands.as_ref().map(|bands| bands.draw_count)),
        ("joint", design.joint_test.as_ref().map(|test| test.draw_count)),
        ("sweep", design.sweep.as_ref().and_then(|sweep| sweep.draw_count)),
    ];
    for (table, draw_count) in draw_counts {
        if let Some(draw_count) = draw_count
            && !(MIN_DRAW_COUNT..=MAX_DRAW_COUNT).contains(&draw_count)
        {
            let message = format!("`draws` must be from {MIN_DRAW_COUNT} to {MAX_DRAW_COUNT}, found {draw_count}");
            return Err(design.experiment.error_at_key(&[table, "draws"], message));
        }
    }
    Ok(())
}

/// Checks that `main_figure` can be the start of a figure's file name. Which figures exist depends on the scores.
fn check_main_figure(design: &Design) -> Result<(), DesignError> {
    const AUTOMATIC_FIGURES: [&str; 4] = ["agreement", "bands", "choices", "ranks"];
    const DEFAULT_FIGURES: [&str; 2] = ["boxes", "builds"];

    let report = &design.analysis_spec.report;
    let Some(main_figure) = &report.main_figure else {
        return Ok(());
    };
    let mut names: Vec<&str> = report.figures.iter().map(|figure| figure.name.as_str()).collect();
    if names.is_empty() {
        names.extend(DEFAULT_FIGURES);
    }
    names.extend(AUTOMATIC_FIGURES);

    // A file name is the figure's name in lower case, with other punctuation, and possibly with a suffix.
    let normalize_name = |name: &str| {
        name.to_lowercase()
            .replace(|character: char| !character.is_alphanumeric(), "")
    };
    let prefix = normalize_name(main_figure);
    let is_known = names
        .iter()
        .map(|name| normalize_name(name))
        .any(|name| name.starts_with(&prefix) || prefix.starts_with(&name));
    if !is_known {
        return Err(design
            .experiment
            .error_at_key(&["main_figure"], unknown_name_error("figure", main_figure, names)));
    }
    Ok(())
}

struct CaseValidator<'a> {
    design: &'a Design,
    case: &'a Case,
    /// The index of the case, as a segment of a key path.
    index: String,
}

impl CaseValidator<'_> {
    fn validate(&self) -> Result<(), DesignError> {
        let Self { design, case, .. } = *self;
        check_label_references(design, &self.resolve_key("without"), &case.excluded_labels)?;
        self.check_parameters()
            .map_err(|message| self.error_at_key("parameters", message))?;
        check_list(
            design,
            &self.resolve_key("subjects"),
            case.subjects.iter().map(Spanned::get_ref),
        )?;
        check_list(design, &self.resolve_key("suites"), &case.plan_names)?;
        check_list(design, &self.resolve_key("budgets"), &case.budgets)?;
        self.check_ranges()?;
        self.check_absent_tests()?;

        if case.versions.selection == Some(VersionSelection::EachFault) && case.versions.count.is_some() {
            let message = "`pick = \"each-fault\"` gives one version per fault, so it takes no `count`";
            return Err(self.error_at_key("versions", message.to_owned()));
        }
        if case.versions.selection == Some(VersionSelection::FixedWhenFound) && case.protocol != Protocol::Sessions {
            let message = "`pick = \"fixed-when-found\"` requires `protocol = \"sessions\"`";
            return Err(self.error_at_key("versions", message.to_owned()));
        }
        Ok(())
    }

    /// Any case may list the subject, so that all of them can inherit one table.
    fn check_absent_tests(&self) -> Result<(), DesignError> {
        let subjects = self.design.cases.iter().flat_map(|case| &case.subjects);
        let names: BTreeSet<&String> = subjects.map(Spanned::get_ref).collect();
        let has_wildcard = names.iter().any(|&name| name == "*");
        match self.case.absent_tests.keys().find(|name| !names.contains(name)) {
            Some(name) if !has_wildcard => {
                Err(self.error_at_key("absent_tests", unknown_name_error("subject", name, names).into()))
            }
            _ => Ok(()),
        }
    }

    fn check_ranges(&self) -> Result<(), DesignError> {
        if let Some(count) = self.case.suite_count
            && count.get() > MAX_SUITE_COUNT
        {
            let message = format!("`suite_count` must be at most {MAX_SUITE_COUNT}, found {}", count.get());
            return Err(self.error_at_key("suite_count", message));
        }
        for time_spread in &self.case.time_spreads {
            if !(0.0..=MAX_TIME_SPREAD).contains(time_spread) {
                let message = format!("`time_spread` must be from 0 to {MAX_TIME_SPREAD}, found {time_spread}");
                return Err(self.error_at_key("time_spread", message));
            }
        }
        if let Some(count) = self.case.versions.count
            && count.get() > MAX_VERSION_COUNT
        {
            let message = format!("`count` must be at most {MAX_VERSION_COUNT}, found {}", count.get());
            return Err(self.error_at_key("versions", message));
        }
        Ok(())
    }

    fn check_parameters(&self) -> Result<(), String> {
        let kinds: BTreeSet<&String> = self
            .design
            .all_techniques()
            .map(|technique| &technique.kind.name)
            .collect();
        if let Some(kind) = self.case.parameters.keys().find(|kind| !kinds.contains(kind)) {
            return Err(unknown_name_error("kind of technique", kind, kinds).into());
        }

        // Subjects are loaded for the original recipes, so an override must not require other data.
        for technique in self.design.all_techniques() {
            let Some(result) = technique.apply_case_parameters(self.case) else {
                continue;
            };
            let recipe = result.map_err(|error| error.to_string())?;
            if recipe.coverage != technique.recipe.coverage
                || recipe.needs_times != technique.recipe.needs_times
                || recipe.needs_texts != technique.recipe.needs_texts
            {
                return Err(format!(
                    "`parameters` cannot change the coverage, times or texts that technique `{}` requires",
                    technique.label
                ));
            }
        }
        Ok(())
    }

    /// Returns the path of `key`: in the `[[cases]]` table if it is set there, and otherwise at the top level.
    fn resolve_key<'k>(&'k self, key: &'k str) -> Vec<&'k str> {
        if self.case.local_keys.iter().any(|local_key| local_key == key) {
            vec!["cases", &self.index, key]
        } else {
            vec![key]
        }
    }

    fn error_at_key(&self, key: &str, message: String) -> DesignError {
        self.design.experiment.error_at_key(&self.resolve_key(key), message)
    }
}

/// Collects the names to which tables, figures and claims may refer.
fn collect_declared_names(design: &Design) -> DeclaredNames {
    let mut names = DeclaredNames {
        techniques: design
            .all_techniques()
            .map(|technique| technique.label.clone())
            .collect(),
        metrics: design.metrics.iter().map(|metric| metric.name.to_owned()).collect(),
        outside_anova: design.analysis_spec.statistics.anova_without.clone(),
        ..DeclaredNames::default()
    };

    for case in &design.cases {
        names
            .subjects
            .extend(case.subjects.iter().map(|name| name.get_ref().clone()));
        names.budgets.extend(&case.budgets);
        names.suites.extend(case.plan_names.iter().chain(&case.name).cloned());
        for source in case.list_suite_sources() {
            let label = case.format_label(source);
            if source.time_spread.is_none() {
                names.relabelled.push((source.plan_name.to_owned(), label.clone()));
                if let Some(case_name) = &case.name {
                    names.relabelled.push((case_name.clone(), label.clone()));
                }
            }
            names.suites.push(label);
        }
    }

    // A plan or case name that is itself a label in the summary is not relabelled.
    let labels: BTreeSet<String> = names.relabelled.iter().map(|(_, label)| label.clone()).collect();
    names.relabelled.retain(|(name, _)| !labels.contains(name));
    names
}
