//! The results of several experiments in one parent directory, which share an index page.

use std::path::{Path, PathBuf};

use priolab_analysis::Results;
use priolab_results::{INDEX, REPORT, is_results_directory, open_for_index};
use priolab_system::{OutputDirectory, replace_file};

use super::report;
use super::splice::{build_link_prefix, replace_marked_section};
use crate::{Error, Experiment};

/// The results directories in one parent directory.
#[derive(Clone, Debug)]
pub struct Collection {
    directory: PathBuf,
    /// The name and the results of each subdirectory: built-in experiments in their listed order, then others by name.
    pub members: Vec<(String, Results)>,
}

impl Collection {
    /// Reads each results directory in `directory`.
    pub fn read(directory: &Path) -> Result<Self, Error> {
        Self::load_members(directory, |path| Ok(Results::read(path)?))
    }

    /// Reads each results directory in `directory`, and renders its report again.
    pub fn render_reports(directory: &Path) -> Result<Self, Error> {
        Self::load_members(directory, report)
    }

    /// Like [`Self::read`], with `new_members` in addition to or in place of those in `directory`.
    pub(super) fn read_with(directory: &Path, mut new_members: Vec<(String, Results)>) -> Result<Self, Error> {
        let new_names: Vec<String> = new_members.iter().map(|(name, _)| name.clone()).collect();
        for name in list_member_names(directory)? {
            if !new_names.contains(&name) {
                let results = Results::read(&directory.join(&name))?;
                new_members.push((name, results));
            }
        }
        Self::from_members(directory, new_members)
    }

    fn load_members(directory: &Path, load_results: fn(&Path) -> Result<Results, Error>) -> Result<Self, Error> {
        let mut members = Vec::new();
        for name in list_member_names(directory)? {
            let results = load_results(&directory.join(&name))?;
            members.push((name, results));
        }
        Self::from_members(directory, members)
    }

    fn from_members(directory: &Path, mut members: Vec<(String, Results)>) -> Result<Self, Error> {
        if members.is_empty() {
            return Err(priolab_results::Error::NotResults(directory.into()).into());
        }
        members.sort_by_key(|(name, _)| {
            let built_in_index = Experiment::built_in_names().position(|built_in_name| built_in_name == name);
            (built_in_index.unwrap_or(usize::MAX), name.clone())
        });
        Ok(Self {
            directory: directory.into(),
            members,
        })
    }

    pub(super) fn list_names(&self) -> Vec<&str> {
        self.members.iter().map(|(name, _)| name.as_str()).collect()
    }

    /// Writes the index page, adds navigation links to each member's report, and returns the path of the index page.
    pub fn write_index(&self) -> Result<PathBuf, Error> {
        let output_directory = open_for_index(&self.directory)?;
        self.stage_index(&output_directory)?;
        output_directory.commit()?;

        for name in self.list_names() {
            if let Some(member_directory) = self.stage_navigation_links(name)? {
                member_directory.commit()?;
            }
        }
        Ok(self.directory.join(INDEX))
    }

    pub(super) fn stage_index(&self, output_directory: &OutputDirectory) -> Result<(), Error> {
        for file in priolab_report::render_index(&self.members)? {
            output_directory.write(&file.path, &file.bytes)?;
        }
        Ok(())
    }

    /// Returns the directory of the member `name` with its new page staged, or `None` if the page is unchanged.
    pub(super) fn stage_navigation_links(&self, name: &str) -> Result<Option<OutputDirectory>, Error> {
        let member_directory = self.directory.join(name);
        // A directory that is read-only, or locked by another run, keeps its current page.
        let Ok(output_directory) = OutputDirectory::open(&member_directory, |file| file == REPORT) else {
            return Ok(None);
        };

        let page = std::fs::read_to_string(member_directory.join(REPORT)).unwrap_or_default();
        match priolab_report::insert_navigation(&page, name, &self.list_names()) {
            Some(linked_page) if linked_page != page => {
                output_directory.write(REPORT, linked_page.as_bytes())?;
                Ok(Some(output_directory))
            }
            _ => Ok(None),
        }
    }

    /// Replaces the text between the lines `<!-- findings -->` and `<!-- /findings -->` of a Markdown file with the
    /// findings of all members.
    pub fn splice(&self, markdown_path: &Path) -> Result<(), Error> {
        let text = self
            .insert_findings(markdown_path)
            .map_err(|reason| Error::Splice(markdown_path.into(), reason))?;
        Ok(replace_file(markdown_path, text.as_bytes())?)
    }

    /// Returns the new text of the file, without writing it.
    fn insert_findings(&self, markdown_path: &Path) -> Result<String, String> {
        let text = std::fs::read_to_string(markdown_path).map_err(|error| error.to_string())?;
        replace_marked_section(text, || {
            let link_prefix = build_link_prefix(markdown_path, &self.directory)?;
            Ok(priolab_report::render_markdown_summary(&self.members, &link_prefix))
        })
    }
}

/// Returns the names of the results directories in `directory`.
fn list_member_names(directory: &Path) -> Result<Vec<String>, Error> {
    let entries = directory
        .read_dir()
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .map_err(|error| priolab_results::Error::Unreadable(directory.into(), error))?;

    let mut names = Vec::new();
    for entry in entries {
        if is_results_directory(&entry.path())?
            && let Ok(name) = entry.file_name().into_string()
        {
            names.push(name);
        }
    }
    names.sort();
    Ok(names)
}
