//! Tests of atomic output to directories and single files.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use priolab_system::{FileError, OutputDirectory, replace_file};
use tempfile::tempdir;

fn write_file(directory: &Path, name: &str, text: &str) {
    fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
    fs::write(directory.join(name), text).unwrap();
}

/// Maps the relative path of every file and subdirectory of `directory` to its content.
fn read_tree(directory: &Path) -> BTreeMap<String, String> {
    let mut entries = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            entries.extend(
                read_tree(&entry.path())
                    .into_iter()
                    .map(|(relative_path, text)| (format!("{name}/{relative_path}"), text)),
            );
            entries.insert(name + "/", String::new());
        } else {
            entries.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    entries
}

fn list_names(directory: &Path) -> String {
    read_tree(directory).into_keys().collect::<Vec<_>>().join(" ")
}

fn open_output(directory: &Path) -> OutputDirectory {
    OutputDirectory::open(directory, |_| true).unwrap()
}

fn commit_files(directory: &Path, owns_name: fn(&str) -> bool, names: &[&str]) -> Result<(), FileError> {
    let output = OutputDirectory::open(directory, owns_name)?;
    for name in names {
        output.write(name, name.as_bytes())?;
    }
    output.commit()
}

/// Commits as `priolab run` does, which owns every file name.
fn commit_run(directory: &Path, names: &[&str]) -> Result<(), FileError> {
    commit_files(directory, |_| true, names)
}

/// Commits as `priolab report` does, which does not own the CSV files.
fn commit_report(directory: &Path, names: &[&str]) -> Result<(), FileError> {
    commit_files(directory, |name| !name.ends_with(".csv"), names)
}

#[test]
fn commit_removes_stale_files_and_preserves_user_files() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    write_file(directory, "notes.txt", "mine");
    write_file(directory, "tables/mine.md", "mine");
    commit_run(
        directory,
        &["a.csv", "tables/old.md", "tables/edited.md", "figures/old.svg"],
    )
    .unwrap();
    write_file(directory, "tables/edited.md", "mine now");
    write_file(directory, "a.csv", "edited");

    commit_run(directory, &["a.csv", "tables/new.md"]).unwrap();
    let expected = "a.csv notes.txt priolab-files.json tables/ tables/edited.md tables/mine.md tables/new.md";
    assert_eq!(list_names(directory), expected);
    assert_eq!(read_tree(directory)["a.csv"], "a.csv");
    assert_eq!(
        OutputDirectory::list_written_files(directory).unwrap(),
        ["a.csv", "tables/new.md"]
    );
}

#[test]
fn path_conflict_is_detected_before_staging() {
    for name in ["a.csv", "tables", "a.csv/part-0"] {
        let directory = tempdir().unwrap();
        write_file(directory.path(), name, "mine");
        let initial_tree = read_tree(directory.path());
        let error = open_output(directory.path()).check_writable(["a.csv", "tables/"]);
        assert!(matches!(error, Err(FileError::PathConflict(path)) if directory.path().join(name).starts_with(&path)));
        assert_eq!(read_tree(directory.path()), initial_tree);
    }
    let directory = tempdir().unwrap();
    commit_run(directory.path(), &["a.csv", "tables/a.md"]).unwrap();
    open_output(directory.path())
        .check_writable(["a.csv", "tables/", "figures/"])
        .unwrap();
}

#[test]
fn commit_never_replaces_user_file_or_symlink() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    commit_run(directory, &["tables/linked.md"]).unwrap();
    write_file(directory, "tables/mine.md", "mine");
    fs::remove_file(directory.join("tables/linked.md")).unwrap();
    symlink("mine.md", directory.join("tables/linked.md")).unwrap();
    let initial_tree = read_tree(directory);
    for name in ["tables/mine.md", "tables/linked.md"] {
        assert!(matches!(
            commit_run(directory, &["a.csv", name]),
            Err(FileError::PathConflict(_))
        ));
        assert_eq!(read_tree(directory), initial_tree);
    }
}

#[test]
fn drop_without_commit_leaves_directory_unchanged() {
    let root = tempdir().unwrap();
    commit_run(&root.path().join("earlier"), &["report.html"]).unwrap();
    fs::create_dir(root.path().join("empty")).unwrap();
    let initial_tree = read_tree(root.path());
    for name in ["earlier", "empty", "new/and/deep"] {
        let output = open_output(&root.path().join(name));
        output.write("report.html", b"half").unwrap();
        output.open_checkpoint_directory("left empty").unwrap();
        drop(output);
        assert_eq!(read_tree(root.path()), initial_tree);
    }
}

#[test]
fn open_removes_files_staged_by_killed_process() {
    let directory = tempdir().unwrap();
    write_file(directory.path(), ".priolab-staging/lock", "");
    write_file(directory.path(), ".priolab-staging/new/a.csv", "half");
    commit_run(directory.path(), &["a.csv"]).unwrap();
    assert_eq!(list_names(directory.path()), "a.csv priolab-files.json");
}

#[test]
fn checkpoints_persist_until_commit_or_key_change() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    write_file(
        &open_output(directory).open_checkpoint_directory("one").unwrap(),
        "part",
        "done",
    );
    commit_report(directory, &["report.html"]).unwrap();
    assert_eq!(
        list_names(&open_output(directory).open_checkpoint_directory("one").unwrap()),
        "part"
    );

    let output = open_output(directory);
    let checkpoints = output.open_checkpoint_directory("two").unwrap();
    assert_eq!(list_names(&checkpoints), "");
    write_file(&checkpoints, "part", "done");
    output.commit().unwrap();
    assert_eq!(list_names(directory), "priolab-files.json");
}

#[test]
fn open_fails_if_directory_cannot_be_created() {
    let root = tempdir().unwrap();
    write_file(root.path(), "file", "mine");
    for path in ["file", "file/out"].map(|name| root.path().join(name)) {
        let error = commit_run(&path, &[]).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("cannot write {}", path.display())),
            "{error}"
        );
    }
}

#[test]
fn second_writer_is_rejected_without_affecting_first() {
    let directory = tempdir().unwrap();
    let first_writer = open_output(directory.path());
    first_writer.write("report.html", b"first").unwrap();
    assert!(matches!(commit_run(directory.path(), &[]), Err(FileError::Locked(_))));
    first_writer.commit().unwrap();
    assert_eq!(read_tree(directory.path())["report.html"], "first");
}

#[test]
fn concurrent_commits_leave_files_of_one_writer() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    std::thread::scope(|scope| {
        for name in ["tables/a.md", "tables/b.md", "tables/c.md"] {
            scope.spawn(move || {
                for _ in 0..100 {
                    let result = commit_run(directory, &[name]);
                    assert!(matches!(result, Ok(()) | Err(FileError::Locked(_))), "{result:?}");
                }
            });
        }
    });
    assert_eq!(
        OutputDirectory::list_written_files(directory).unwrap(),
        [format!("tables/{}", list_names(&directory.join("tables")))]
    );
}

#[test]
fn a_command_replaces_only_its_own_names() {
    let directory = tempdir().unwrap();
    let directory = directory.path();
    commit_run(directory, &["a.csv", "tables/means.md"]).unwrap();
    let initial_tree = read_tree(directory);
    commit_report(directory, &["other.svg"]).unwrap();
    assert_eq!(list_names(directory), "a.csv other.svg priolab-files.json");
    commit_report(directory, &["tables/means.md"]).unwrap();
    assert_eq!(read_tree(directory), initial_tree);
}

#[test]
fn path_traversal_and_duplicate_names_are_rejected() {
    let root = tempdir().unwrap();
    let directory = root.path().join("out");
    commit_run(&root.path().join("other"), &["report.html"]).unwrap();
    let manifest = read_tree(root.path())["other/priolab-files.json"].replace("report.html", "../other/report.html");
    write_file(&directory, "priolab-files.json", &manifest);

    let absolute_path = root.path().join("absolute");
    for name in [
        "../up",
        "tables/../../up",
        absolute_path.to_str().unwrap(),
        "",
        "a.csv",
        "priolab-files.json",
    ] {
        assert!(
            matches!(commit_report(&directory, &[name]), Err(FileError::InvalidName(_))),
            "{name}"
        );
    }
    assert!(commit_report(&directory, &["a.md", "a.md"]).is_err());
    commit_report(&directory, &["a.md"]).unwrap();
    assert!(root.path().join("other/report.html").exists());
}

#[test]
fn replace_file_preserves_permissions_and_symlink() {
    let directory = tempdir().unwrap();
    let file = directory.path().join("file");
    let link = directory.path().join("link");
    replace_file(&file, b"first").unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o751)).unwrap();
    symlink("file", &link).unwrap();
    replace_file(&link, b"second").unwrap();
    assert!(link.is_symlink());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o751);
    assert_eq!(fs::read(&file).unwrap(), b"second");
    assert!(replace_file(directory.path(), b"not a file").is_err());
    assert_eq!(list_names(directory.path()), "file link");
}
