//! `priolab publish`, and `report --splice`, which changes only the text between its markers.

use crate::support::*;

const MARKERS: &str = "<!-- findings -->\nstale\n<!-- /findings -->\n";

fn create_results() -> TestDirectory {
    let directory = TestDirectory::with_shop();
    directory.run_ok("run shop.toml --out all/shop");
    directory
}

#[test]
fn splice_ignores_markers_in_code_and_preserves_line_endings() {
    let directory = create_results();
    let prefix = "\u{feff}Use `<!-- findings -->`.\n````md\n```\n<!-- findings -->\n````\n\n    <!-- findings -->\n\nKeep.\n\n\
        \t<!-- findings -->\n\n<pre>\n<!-- findings -->\n</pre>\n\n- ```\n  <!-- findings -->\n  ```\n\n<details>\n";
    let text = format!("{prefix}{MARKERS}After");
    directory.write("unix.md", &text).run_ok("report all --splice unix.md");
    directory
        .write("windows.md", text.replace('\n', "\r\n"))
        .run_ok("report all --splice windows.md");
    let spliced_text = directory.read("unix.md");
    assert!(spliced_text.starts_with(prefix) && spliced_text.ends_with("\n<!-- /findings -->\nAfter"));
    assert!(spliced_text.contains("all/shop/report.html") && !spliced_text.contains("stale"));
    assert_eq!(directory.read("windows.md"), spliced_text.replace('\n', "\r\n"));
}

#[test]
fn ambiguous_markers_and_write_errors_leave_the_file_unchanged() {
    let directory = create_results();
    let long_text = MARKERS.to_owned() + &"A line of the thesis.\n".repeat(200_000);
    let cases = [
        (format!("<!-- findings -->\nKeep.\n{MARKERS}"), "on line 3"),
        ("None".into(), "<!-- findings -->"),
        (long_text, "x.md"),
    ];
    for (text, cause) in cases {
        let output = directory
            .write("x.md", &text)
            .build_shell_command("trap '' XFSZ; ulimit -f 2000; priolab report all --splice x.md")
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(cause),
            "{cause}"
        );
        assert!(directory.read("x.md") == text);
    }
}

#[test]
fn splice_percent_encodes_directory_names_in_links() {
    let directory = create_results();
    std::fs::rename(directory.path("all"), directory.path("my (v2)")).unwrap();
    assert_succeeds(
        directory
            .write("R.md", MARKERS)
            .build_command("report --splice R.md")
            .arg("my (v2)"),
    );
    assert!(directory.read("R.md").contains("(my%20%28v2%29/shop/report.html)"));
}

#[test]
fn publish_does_not_overwrite_another_experiment_of_the_same_name() {
    let directory = create_results();
    directory.run_ok("publish all/shop --to published");
    directory
        .replace_text("shop.toml", "A made-up shop", "Another shop")
        .run_ok("run shop.toml --out all/shop");
    directory.assert_fails("publish all/shop --to published");
}

#[test]
fn publish_does_not_overwrite_results_of_other_subjects_or_techniques() {
    let directory = TestDirectory::with_shop();
    directory.copy_from_repository("experiments/tutorial/shop", "other");
    let run_experiment = |subjects: &str, kinds: &[&str]| {
        directory.write(
            "x.toml",
            format!(
                "subjects = {subjects}\nmetrics = ['apfd']\n{}",
                format_techniques(kinds)
            ),
        );
        directory.run_ok("run x.toml --data shop --data other --out x");
    };
    run_experiment("['shop']", &["total"]);
    directory.run_ok("publish x --to site");
    run_experiment("['other']", &["total"]);
    directory.assert_fails("publish x --to site");
    run_experiment("['shop']", &["random"]);
    directory.assert_fails("publish x --to site");
    run_experiment("['shop', 'other']", &["total", "random"]);
    directory.run_ok("publish x --to site");
}

#[test]
fn index_recovers_an_interrupted_commit_and_ignores_foreign_manifests() {
    let directory = create_results();
    let (expected_files, manifest) = (
        directory.read_files("all/shop/tables"),
        directory.read("all/shop/manifest.json"),
    );
    directory
        .write("all/shop/.priolab-staging/old/manifest.json", manifest)
        .write("all/app/manifest.json", "{}");
    directory.write(
        "all/shop/.priolab-staging/journal.json",
        r#"{"outgoing": ["manifest.json"], "incoming": []}"#,
    );
    std::fs::remove_file(directory.path("all/shop/manifest.json")).unwrap();
    directory
        .write("all/shop/bands.csv", "left from an earlier run\n")
        .run_ok("report all");
    assert!(directory.read("all/index.html").contains("shop/report.html"));
    assert_same_files(&expected_files, &directory.read_files("all/shop/tables"));
}

fn write_history(directory: &TestDirectory, project: &str, build_count: usize) {
    let mut text = "build,test,verdict,duration\n".to_owned();
    for build in 1..=build_count {
        for test in 1..=6 {
            let verdict = if (build + test) % 5 == 0 { "fail" } else { "pass" };
            text += &format!("{build},{project}{test},{verdict},{test}\n");
        }
    }
    directory.write(format!("{project}/history.csv"), text);
    directory.write(
        "x.toml",
        "subjects = ['*']\nmetrics = ['apfd']\nties = 'random'\n[[techniques]]\nkind = 'kp'",
    );
    directory.run_ok(&format!("run x.toml --data {project}/history.csv --out x"));
}

#[test]
fn publish_updates_a_growing_history_but_keeps_that_of_another_project() {
    let directory = TestDirectory::new();
    for build_count in [20, 30] {
        write_history(&directory, "shop", build_count);
        directory.run_ok("publish x --to site");
    }
    let files = directory.read_files("site");
    write_history(&directory, "billing", 30);
    directory.assert_fails("publish x --to site");
    assert_same_files(&directory.read_files("site"), &files);

    directory.run_ok("publish x --to site --replace");
    assert_eq!(directory.read("site/x/manifest.json").matches("\"origin\"").count(), 1);
    assert_ne!(directory.read_files("site"), files);
}

#[test]
fn failed_publish_changes_no_file() {
    let directory = create_results();
    directory.run_ok("run shop.toml --out b/Shop");
    directory.run_ok("run shop.toml --out site/run");
    directory.run_ok("run shop.toml --out b/run");
    directory.run_ok("run shop.toml --out b/second");
    directory.write(
        "x.toml",
        "subjects = ['sim-tcas']\nmetrics = ['apfd']\n[[techniques]]\nkind = 'kp'",
    );
    directory.run_ok("run x.toml --out b/synthetic");
    directory.replace_text("shop.toml", "[\"shop\"]", "['shop', 'absent']\nskip_missing = true");
    directory.run_ok("run shop.toml --out b/incomplete");
    directory.run_ok("publish all/shop b/second --to site");
    directory
        .replace_text("shop.toml", ", 'absent'", "")
        .run_ok("run shop.toml --out all/shop --seed 2");

    // The second copy fails only when it is committed, because a user's directory occupies a figure's path.
    let figure_path = directory
        .path("site/second/figures")
        .join(directory.read_files("site/second/figures").pop_first().unwrap().0);
    std::fs::remove_file(&figure_path).unwrap();
    directory
        .write(figure_path.join("mine.txt"), "")
        .write("README.md", "No markers");
    let files = directory.read_files("");
    for arguments in [
        "b/Shop",
        "b/synthetic",
        "b/incomplete",
        "site/run",
        "b/run",
        "--splice README.md",
        "b/second",
    ] {
        directory.assert_fails(&format!("publish all/shop {arguments} --to site"));
        assert_same_files(&directory.read_files(""), &files);
    }
    directory.assert_fails("publish all/shop --to new/site --splice README.md");
    assert!(!directory.path("new").exists());
}

#[test]
fn published_scores_allow_a_new_report_and_are_not_dropped() {
    let directory = create_results();
    directory
        .write("all/shop/notes.txt", "mine")
        .run_ok("publish all/shop --to brief");
    for name in ["notes.txt", "scores", "local.json", "observations.parquet"] {
        assert!(!directory.path("brief/shop").join(name).exists(), "{name}");
    }
    directory.assert_fails("report brief/shop --experiment shop.toml");
    directory.run_ok("run brief/shop/experiment.toml --data shop --out again");
    directory.run_ok("compare brief/shop again --check");

    directory.run_ok("publish all/shop --to full --scores");
    directory.run_ok("report full/shop --experiment full/shop/experiment.toml");
    assert_eq!(
        directory.run_ok("export full/shop"),
        directory.run_ok("export all/shop")
    );
    directory.assert_fails("publish all/shop --to full");
}

#[test]
fn arguments_and_local_paths_are_published_only_on_request() {
    let directory = TestDirectory::with_shop();
    directory.copy_from_repository("scripts", "scripts");
    let root = directory.path("").display().to_string();
    let experiment = format!(
        "data = '{root}shop'\nsubjects = ['shop']\nmetrics = ['apfd']\n[[techniques]]\nkind = 'command'\n\
         # command = ['old', 'hunter2']\ncommand = ['env', 'TOKEN=hunter2', 'python3', 'kp.py']\nfolder = '{root}scripts'"
    );
    directory.run_experiment(&experiment, "");
    directory.run_ok("publish out --to site --scores");
    for (path, bytes) in directory.read_files("site") {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("hunter2") && !text.contains(&root), "{}", path.display());
    }
    directory.run_ok("report site/out --experiment site/out/experiment.toml");
    directory.run_ok("compare site/out out --check");

    directory.run_ok("publish out --to open --arguments");
    assert!(directory.read("open/out/experiment.toml").contains("TOKEN=hunter2"));
}
