//! Finds the subjects in a package with several releases: one per release, and one for the program as a whole.

use std::sync::Arc;

use crate::discovery::detection::InputFile;
use crate::discovery::inventory::{Inventory, Location, assign_roles};
use crate::error::{Error, Result};
use crate::formats::datasets::sir;
use crate::formats::datasets::sir_releases::EvolvingProgram;
use crate::formats::reader::Role;
use crate::io::file_tree::FileTree;

/// The files of an evolving program. Shared by its subjects, so that the archive is decompressed only once.
#[derive(Debug)]
pub struct ReleasePackage {
    program: EvolvingProgram,
    tree: FileTree,
    releases: Vec<usize>,
    location: Location,
}

/// A subject of a [`ReleasePackage`].
#[derive(Clone, Debug)]
pub struct PackageSubject {
    pub package: Arc<ReleasePackage>,
    /// `None` for the program, whose sessions are all of its releases.
    pub release: Option<usize>,
}

/// Returns the subject `name`, followed by one subject per release if `location` is a package with releases.
pub fn expand_releases(name: String, location: Location) -> Vec<(String, Location)> {
    let Some(package) = ReleasePackage::open(&name, &location) else {
        return vec![(name, location)];
    };

    let package = Arc::new(package);
    let create_location = |release| Location {
        package_subject: Some(PackageSubject {
            package: Arc::clone(&package),
            release,
        }),
        ..location.clone()
    };
    let mut subjects = vec![(name, create_location(None))];
    for &release in &package.releases {
        subjects.push((package.format_release_name(release), create_location(Some(release))));
    }
    subjects
}

impl ReleasePackage {
    /// Returns `None` for an unreadable package too. Loading that subject reports the error, without affecting others.
    fn open(name: &str, location: &Location) -> Option<Self> {
        let program = EvolvingProgram::from_name(name)?;
        let tree = location.read_file_tree().ok()?;
        let releases = program.list_releases(|path| tree.get(path).is_some());
        (!releases.is_empty()).then(|| Self {
            program,
            tree,
            releases,
            location: location.clone(),
        })
    }

    pub fn format_release_name(&self, release: usize) -> String {
        format!("{}-v{release}", self.program.name())
    }

    /// Returns the universe and the fault matrix of `release`, and the files that `priolab measure` wrote for it.
    pub fn list_release_files(&self, release: usize) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        let measured_prefix = format!("measured/v{release}/");
        let measured_sources = self.tree.iter_files_in(&measured_prefix).map(|(_, source)| source);
        inventory.add_files(assign_roles(measured_sources))?;

        for (role, path) in [
            (Role::Universe, self.program.universe_path(release)),
            (Role::Faults, self.program.fault_matrix_path(release)),
        ] {
            let Some(source) = self.tree.get(&path) else {
                let message = format!("has no file `{path}`; get a complete copy of the package");
                return Err(Error::new(message).in_file(&self.location));
            };
            let reader = Some(&sir::READER);
            inventory.files.insert(role, InputFile { source, reader });
        }
        Ok(inventory)
    }

    /// Returns each release with its files. Only the roles that all releases have are kept.
    pub fn list_program_files(&self) -> Result<Vec<(usize, Inventory)>> {
        let mut releases = Vec::new();
        for &release in &self.releases {
            releases.push((release, self.list_release_files(release)?));
        }

        let mut common_roles: Vec<Role> = releases[0].1.files.keys().cloned().collect();
        common_roles.retain(|role| releases.iter().all(|(_, inventory)| inventory.files.contains_key(role)));
        for (_, inventory) in &mut releases {
            inventory.files.retain(|role, _| common_roles.contains(role));
        }
        Ok(releases)
    }
}

impl PackageSubject {
    /// Returns the files of the release. For the program, these are the files of its last release.
    pub fn list_files(&self) -> Result<Inventory> {
        match self.release {
            Some(release) => self.package.list_release_files(release),
            None => {
                let (_, inventory) = self
                    .package
                    .list_program_files()?
                    .pop()
                    .expect("a package has a release");
                Ok(inventory)
            }
        }
    }
}
