//! The entry point of the crate: looks up subjects by name and loads them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use priolab_model::{SIMULATED_PREFIX, Seed, Subject, unknown_name_error};

use crate::assembly::in_memory;
use crate::assembly::load;
use crate::assembly::plans::ResolvedOptions;
use crate::discovery::catalog::{self, CatalogEntry};
use crate::discovery::detection::Format;
use crate::discovery::inventory::{Inventory, Location};
use crate::discovery::releases::expand_releases;
use crate::discovery::scan::discover_subjects;
use crate::error::{Error, Result, fail};
use crate::formats::reader::Role;
use crate::generate::PlanRule;
use crate::generate::simulate::FlowTree;
use crate::history::options::ColumnMap;
use crate::load_options::{CRITERIA, LoadOptions};

/// Subjects by name: on disk, in memory or synthetic. The default library is empty.
#[derive(Clone, Debug, Default)]
pub struct Library {
    locations: BTreeMap<String, Location>,
    in_memory: BTreeMap<String, Arc<Subject>>,
    /// Whether a cataloged name such as `tcas` resolves to the synthetic subject.
    is_simulated: bool,
    format: Format,
    columns: Option<ColumnMap>,
}

/// The parts that a subject has, as determined from its file names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SubjectContents {
    /// The layout of the subject's files, such as `SIR` or `plain`.
    pub layout: &'static str,
    /// Whether the subject is synthetic.
    pub simulated: bool,
    /// The criteria for which the subject has coverage.
    pub criteria: Vec<String>,
    /// Whether the subject has a mutant matrix.
    pub has_mutants: bool,
    /// The names of the subject's stored plans.
    pub stored_plans: Vec<String>,
    /// The standard SIR plans that the subject lacks, which are generated on request.
    pub missing_plans: Vec<String>,
}

impl Library {
    /// Finds the subjects in `directories`, each of which may also be a subject itself. No matrix is read yet.
    pub fn open(directories: &[PathBuf], format: Option<Format>) -> Result<Library> {
        Self::open_with_columns(directories, format, None)
    }

    /// Like [`Self::open`], but also treats a table that has the column names in `columns` as a CI history.
    pub fn open_with_columns(
        directories: &[PathBuf],
        format: Option<Format>,
        columns: Option<ColumnMap>,
    ) -> Result<Library> {
        let mut locations: BTreeMap<String, Location> = BTreeMap::new();
        for directory in directories {
            let subjects = discover_subjects(directory, columns.as_ref())?.into_iter();
            for (name, location) in subjects.flat_map(|(name, location)| expand_releases(name, location)) {
                match locations.get(&name) {
                    Some(existing_location)
                        if existing_location.path().canonicalize().ok() != location.path().canonicalize().ok() =>
                    {
                        fail!("two subjects are named `{name}`: {existing_location} and {location}")
                    }
                    _ => locations.insert(name, location),
                };
            }
        }
        if locations.is_empty() {
            fail!("no data directory was given");
        }
        Ok(Self {
            locations,
            format: format.unwrap_or_default(),
            columns,
            ..Self::default()
        })
    }

    /// Returns a library of the synthetic counterparts of the cataloged subjects.
    pub fn simulated() -> Library {
        Self {
            is_simulated: true,
            ..Self::default()
        }
    }

    /// Adds an in-memory subject, after checking that its parts are consistent.
    ///
    /// As for a subject on disk, missing plans and versions are generated.
    ///
    /// ```
    /// # use priolab_model::{Matrix, Subject};
    /// # use priolab_subjects::Library;
    /// let faults = Some(Matrix::from_rows(2, [vec![0], vec![], vec![0, 1]]));
    /// let library = Library::default().with_subject(Subject { name: "shop".into(), tests: 3, faults, ..Subject::default() })?;
    /// assert_eq!(library.names(), ["shop"]);
    /// # Ok::<(), priolab_subjects::Error>(())
    /// ```
    pub fn with_subject(mut self, subject: Subject) -> Result<Library> {
        let name = subject.name.clone();
        if self.locations.contains_key(&name) || self.in_memory.contains_key(&name) {
            fail!("two subjects are named `{name}`; rename one");
        }
        let subject =
            in_memory::validate_subject(subject).map_err(|error| error.in_file(format!("subject `{name}`")))?;
        self.in_memory.insert(name, Arc::new(subject));
        Ok(self)
    }

    /// Whether this is the library of [`Self::simulated`].
    pub fn is_simulated(&self) -> bool {
        self.is_simulated
    }

    /// Returns the names of all subjects in the library.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        if self.is_simulated {
            for name in catalog::list_cataloged_names() {
                names.push(format!("{SIMULATED_PREFIX}{name}"));
            }
        }
        names.extend(self.locations.keys().cloned());
        names.extend(self.in_memory.keys().cloned());
        names
    }

    /// Whether `name` can be loaded. Every library can load the synthetic subjects by their prefixed names.
    pub fn contains(&self, name: &str) -> bool {
        self.locations.contains_key(name)
            || self.in_memory.contains_key(name)
            || self.find_synthetic_entry(name).is_ok()
    }

    /// Reads the parts of a subject that `options` requests, and generates the requested plans that it lacks.
    pub fn load(&self, name: &str, options: &LoadOptions) -> Result<Subject> {
        if let Some(location) = self.locations.get(name) {
            return load::load_subject(name, location, options, self.format, self.columns.as_ref());
        }
        if let Some(subject) = self.in_memory.get(name) {
            return in_memory::load_subject(subject, options);
        }

        let (catalog_name, entry) = self.find_synthetic_entry(name)?;
        let resolved_options = ResolvedOptions::new(options, Some(entry), &CRITERIA, &[])?;
        // A synthetic subject is input data, so it does not depend on the run's seed.
        let tree = FlowTree::new(&entry.shape, Seed::new(0).named(catalog_name));
        let criteria: Vec<&str> = resolved_options.criteria_to_read.iter().copied().collect();
        let subject = tree.generate_subject(&format!("{SIMULATED_PREFIX}{catalog_name}"), &criteria, options.faults);
        Ok(resolved_options.finalize_subject(subject))
    }

    /// Whether the subject was added in memory, so that loading it reads no file.
    pub fn is_in_memory(&self, name: &str) -> bool {
        self.in_memory.contains_key(name)
    }

    /// Lists the parts of a subject without reading its matrices.
    pub fn list_contents(&self, name: &str) -> Result<SubjectContents> {
        if let Some(location) = self.locations.get(name) {
            let inventory = Inventory::from_location(location)?;
            return Ok(SubjectContents::new(
                inventory.get_layout_name(),
                inventory
                    .iter_coverage_files()
                    .map(|(criterion, _)| criterion.to_owned())
                    .collect(),
                inventory.files.contains_key(&Role::Mutants),
                inventory.plans.into_keys().collect(),
            ));
        }
        if let Some(subject) = self.in_memory.get(name) {
            let criteria = subject.coverage.keys().cloned().collect();
            let plans = subject.plans.keys().cloned().collect();
            return Ok(SubjectContents::new("in memory", criteria, false, plans));
        }

        let (_, entry) = self.find_synthetic_entry(name)?;
        let criteria = CRITERIA.map(str::to_owned).into();
        Ok(SubjectContents {
            simulated: true,
            ..SubjectContents::new("simulated", criteria, entry.shape.mutants > 0, Vec::new())
        })
    }

    /// Resolves the name of a synthetic subject to its unprefixed name and its catalog entry.
    fn find_synthetic_entry<'a>(&self, name: &'a str) -> Result<(&'a str, &'static CatalogEntry)> {
        let catalog_name = name.trim_prefix(SIMULATED_PREFIX);
        if (self.is_simulated || name.starts_with(SIMULATED_PREFIX))
            && let Some(entry) = catalog::find_entry(catalog_name)
        {
            Ok((catalog_name, entry))
        } else {
            Err(self.create_unknown_subject_error(name))
        }
    }

    fn create_unknown_subject_error(&self, name: &str) -> Error {
        let message = if let Some(hint) = catalog::get_download_hint(name) {
            format!("the data directory has no subject `{name}`; {hint}")
        } else if name.starts_with(SIMULATED_PREFIX) {
            unknown_name_error("subject", name, Self::simulated().names()).to_string()
        } else if self.is_simulated {
            let error = unknown_name_error("subject", name, catalog::list_cataloged_names());
            format!("{error} (no data directory was given; specify one with `--data`)")
        } else {
            unknown_name_error("subject", name, self.names()).to_string()
        };
        Error::new(message)
    }
}

impl SubjectContents {
    fn new(layout: &'static str, criteria: Vec<String>, has_mutants: bool, stored_plans: Vec<String>) -> Self {
        let standard_plans = PlanRule::ALL.into_iter().map(|rule| rule.name().to_owned());
        let missing_plans = standard_plans.filter(|plan| !stored_plans.contains(plan)).collect();
        Self {
            layout,
            simulated: false,
            criteria,
            has_mutants,
            stored_plans,
            missing_plans,
        }
    }
}
