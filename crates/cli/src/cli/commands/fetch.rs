//! `priolab fetch`: downloads a public dataset at a pinned commit and verifies its checksums.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use priolab_model::unknown_name_error;
use priolab_subjects::compute_sha256;
use priolab_system::{replace_file, run_program};
use serde::Deserialize;

use crate::cli::output::{print_diagnostic, print_text};

const MAX_FILE_SIZE: &str = "64M";
/// The connection timeout, and the timeout of a stalled transfer.
const TIMEOUT_SECONDS: &str = "60";

#[derive(clap::Args)]
pub struct Args {
    /// The dataset: sir, sir-releases, fast, ling, bertolino or coleman
    name: String,
    /// The destination directory [default: data/NAME]
    #[arg(long = "to", value_name = "DIR")]
    destination: Option<PathBuf>,
    /// A server that serves the files at OWNER/REPOSITORY/COMMIT/PATH
    #[arg(long, value_name = "URL", default_value = "https://raw.githubusercontent.com")]
    mirror: String,
}

/// One entry of `datasets.toml`.
#[derive(Deserialize)]
struct Dataset {
    credit: String,
    /// The conditions of use, as complete sentences.
    terms: String,
    /// The instructions that are printed after the download.
    hint: Option<String>,
    repositories: Vec<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    /// `OWNER/REPOSITORY` on GitHub.
    name: String,
    commit: String,
    directory: String,
    license_sha256: Option<String>,
    /// The SHA-256 checksum of each file, by its path relative to `directory`.
    files: BTreeMap<String, String>,
}

/// One file of a dataset.
struct Download<'a> {
    /// Relative to the mirror's URL.
    remote_path: String,
    local_path: PathBuf,
    sha256: &'a str,
}

impl Repository {
    /// The data files, followed by the license if the repository has one.
    fn list_downloads(&self, destination: &Path) -> Vec<Download<'_>> {
        let mut downloads = Vec::new();
        for (file, sha256) in &self.files {
            downloads.push(Download {
                remote_path: self.build_remote_path(&format!("{}/{file}", self.directory)),
                local_path: destination.join(file),
                sha256,
            });
        }
        if let Some(sha256) = &self.license_sha256 {
            downloads.push(Download {
                remote_path: self.build_remote_path("LICENSE"),
                local_path: destination.join(format!("LICENSE-{}", self.name.replace('/', "-"))),
                sha256,
            });
        }
        downloads
    }

    fn build_remote_path(&self, path: &str) -> String {
        format!("{}/{}/{}", self.name, self.commit, path.replace(' ', "%20"))
    }
}

pub fn run_command(args: Args) -> Result<()> {
    let datasets: BTreeMap<String, Dataset> = toml::from_str(include_str!("fetch/datasets.toml"))?;
    let dataset = datasets
        .get(&args.name)
        .ok_or_else(|| unknown_name_error("dataset", &args.name, datasets.keys()))?;
    let destination = args.destination.unwrap_or_else(|| Path::new("data").join(&args.name));

    let downloads: Vec<Download> = dataset
        .repositories
        .iter()
        .flat_map(|repository| repository.list_downloads(&destination))
        .collect();
    print_diagnostic!("Data by {}.\n{}", dataset.credit, dataset.terms);
    let downloaded_count = download_missing_files(&downloads, args.mirror.trim_end_matches('/'))?;

    print_text(&format!(
        "{}: {} files checked, {downloaded_count} downloaded\n",
        destination.display(),
        downloads.len()
    ))?;
    if let Some(hint) = &dataset.hint {
        print_diagnostic!("{hint}");
    }
    Ok(())
}

/// Returns the number of downloaded files. No file is written until all checksums are verified.
fn download_missing_files(downloads: &[Download], mirror: &str) -> Result<usize> {
    let (existing_files, missing_files): (Vec<_>, Vec<_>) = downloads
        .iter()
        .partition(|download| download.local_path.symlink_metadata().is_ok());
    for download in existing_files {
        if compute_sha256(&download.local_path)? != download.sha256 {
            bail!(
                "{} exists and differs from the published file; move it, or choose another directory with --to",
                download.local_path.display()
            );
        }
    }

    let staging_directory = tempfile::tempdir().context("cannot create a temporary directory")?;
    let mut staged_paths = Vec::new();
    for (index, download) in missing_files.iter().enumerate() {
        let url = format!("{mirror}/{}", download.remote_path);
        let staged_path = staging_directory.path().join(index.to_string());
        download_file(&url, &staged_path)?;
        if compute_sha256(&staged_path)? != download.sha256 {
            bail!(
                "{url} does not have the expected SHA-256 checksum {}; nothing was written",
                download.sha256
            );
        }
        staged_paths.push(staged_path);
    }

    for (download, staged_path) in missing_files.iter().zip(staged_paths) {
        let directory = download.local_path.parent().expect("a file has a parent directory");
        fs::create_dir_all(directory).with_context(|| format!("cannot write {}", directory.display()))?;
        replace_file(&download.local_path, &fs::read(staged_path)?)?;
    }
    Ok(missing_files.len())
}

fn download_file(url: &str, output_path: &Path) -> Result<()> {
    let mut command = Command::new("curl");
    command
        .args(["--fail", "--silent", "--show-error", "--location", "--globoff"])
        .args(["--max-filesize", MAX_FILE_SIZE])
        .args(["--connect-timeout", TIMEOUT_SECONDS, "--speed-time", TIMEOUT_SECONDS])
        .args(["--url", url])
        .arg("--output")
        .arg(output_path);

    let exit = run_program(&mut command, None, false, &Arc::default()).context("cannot run `curl`; install it")?;
    if !exit.status.is_some_and(|status| status.success()) {
        bail!("cannot download {url}; nothing was written");
    }
    Ok(())
}
