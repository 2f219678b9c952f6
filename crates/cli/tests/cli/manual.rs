//! The manual agrees with the binary.

use crate::support::*;

fn read_page(name: &str) -> String {
    std::fs::read_to_string(get_repository_root().join("docs").join(name)).unwrap()
}

/// Returns the text of each fenced code block that is tagged with `language`.
fn extract_code_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let opening_line = format!("{language}\n");
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(&opening_line))
        .collect()
}

#[test]
fn tutorial_commands_print_the_documented_output() {
    let (directory, page) = (TestDirectory::with_shop(), read_page("tutorial.md"));
    let transcript = format!("\n{}", extract_code_blocks(&page, "console").concat());
    let steps: Vec<&str> = transcript.split("\n$ ").skip(1).collect();
    assert!(steps.len() >= 8);
    for step in steps {
        let joined_step = step.replace("\\\n", "");
        let (command, expected) = joined_step.split_once('\n').unwrap_or((&joined_step, ""));
        assert_eq!(
            assert_succeeds(&mut directory.build_shell_command(command)).trim_end(),
            expected.trim_end(),
            "{command}"
        );
    }
    assert!(directory.path("out/report.html").exists());
    assert_eq!(extract_code_blocks(&page, "toml"), [directory.read("shop.toml")]);
}

#[test]
fn examples_of_experiment_keys_form_one_valid_file() {
    let (directory, page) = (TestDirectory::new(), read_page("reference/experiments.md"));
    let examples = extract_code_blocks(&page, "toml").concat();
    directory
        .write("x.toml", examples)
        .write("file", "")
        .assert_fails("run x.toml --out file");
}

/// Returns the anchor that GitHub generates for each heading of `page`.
fn list_anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#'));
    headings
        .map(|heading| {
            let mut anchor = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            anchor.retain(|character| character.is_alphanumeric() || "-_".contains(character));
            anchor
        })
        .collect()
}

#[test]
fn relative_links_resolve() {
    let root = get_repository_root();
    let mut pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"]
        .map(|name| root.join(name))
        .to_vec();
    pages.extend(
        read_files(&root.join("docs"))
            .keys()
            .map(|path| root.join("docs").join(path)),
    );
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));

    let mut broken_links = Vec::new();
    for page in pages {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http") && !link.contains(' ')) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() {
                page.clone()
            } else {
                page.with_file_name(path)
            };
            let is_valid = if anchor.is_empty() || path.ends_with(".html") {
                target.exists()
            } else {
                std::fs::read_to_string(target)
                    .is_ok_and(|text| list_anchors(&text).iter().any(|page_anchor| page_anchor == anchor))
            };
            if !is_valid {
                broken_links.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken_links.is_empty(), "{broken_links:#?}");
}

#[test]
fn every_option_technique_parameter_and_metric_is_documented() {
    let directory = TestDirectory::new();
    let commands = read_page("reference/commands.md");
    for command_name in [
        "run", "merge", "report", "explain", "publish", "list", "inspect", "order", "score",
    ] {
        let help = directory.run_ok(&format!("{command_name} -h"));
        for option in help
            .split_whitespace()
            .filter(|word| word.starts_with("--") && *word != "--help")
        {
            let option = option.trim_end_matches(|character: char| !character.is_alphabetic());
            assert!(commands.contains(option), "{command_name} {option}");
        }
    }
    let manual: String = read_files(&get_repository_root().join("docs"))
        .values()
        .map(|page| String::from_utf8_lossy(page))
        .collect();
    for kind in priolab::registry().kinds() {
        for name in kind
            .get_defaults()
            .keys()
            .map(String::as_str)
            .chain([kind.name.as_str()])
        {
            assert!(manual.contains(&format!("`{name}")), "{name} of {}", kind.name);
        }
    }
    let techniques = read_page("reference/techniques.md");
    for metric in priolab::techniques::metrics::ALL {
        assert!(
            techniques.contains(&format!("| `{}` |", metric.name)),
            "{}",
            metric.name
        );
    }
}
