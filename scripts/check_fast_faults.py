"""Checks the Java fault files of the FAST study against the tests that trigger Defects4J's bugs.

Usage: python3 scripts/check_fast_faults.py data/fast TRIGGERS

TRIGGERS is a checkout of github.com/khesoem/Defects4J-Plus-M, of which only `PROJECT/BUG/FailedTests.txt` is read.
The exit status is 1 unless the `absent_tests` of experiments/fast-study.toml align every bug with its triggering classes.
"""

import argparse
import re
import sys
from pathlib import Path

import tomllib

EXPERIMENT_PATH = Path(__file__).parent.parent / "experiments" / "fast-study.toml"


def read_class_names(path: Path) -> list[str]:
    """Returns the qualified name of the test class on each line of a `NAME-bbox.txt`."""
    names = []
    for line_number, source in enumerate(path.read_text("utf-8").removesuffix("\n").split("\n"), 1):
        package = re.search(r"package ([\w.]+);", source)
        name = re.search(r"public\s+(?:final\s+|abstract\s+)*class\s+(\w+)", source)
        name = name or re.search(r"class\s+(\w+)\s+extends", source)
        if not package or not name:
            sys.exit(f"{path}:{line_number}: expected a package and a class declaration")
        names.append(f"{package[1]}.{name[1]}")
    return names


def read_faults(path: Path) -> dict[int, list[int]]:
    """Returns the test numbers of each bug. The pickle is in protocol 0, and is parsed as text so that it cannot run."""
    entries = re.findall(r"I(\d+)\n\(lp\d+\n((?:I\d+\na)*)", path.read_text("ascii"))
    return {int(bug): [int(test) for test in re.findall(r"\d+", tests)] for bug, tests in entries}


def resolve_classes(tests: list[int], absent_tests: list[int], class_names: list[str]) -> set[str]:
    """Returns the classes that `tests` name once `absent_tests` are dropped from the numbering."""
    numbers = [
        test - sum(absent_test < test for absent_test in absent_tests) for test in tests if test not in absent_tests
    ]
    return {class_names[number - 1] for number in numbers if number <= len(class_names)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("triggers", type=Path)
    arguments = parser.parse_args()

    mismatch_count = 0
    print("subject     bugs  published: any class triggers  corrected: exactly the triggering classes  without a test")
    for subject, absent_tests in tomllib.loads(EXPERIMENT_PATH.read_text("utf-8"))["absent_tests"].items():
        project = subject.removesuffix("_v0")
        class_names = read_class_names(arguments.data / subject / f"{project}-bbox.txt")
        faults = read_faults(arguments.data / subject / "fault_matrix.pickle")

        published_count = corrected_count = undetectable_count = 0
        for bug, tests in faults.items():
            methods = (arguments.triggers / project.title() / str(bug) / "FailedTests.txt").read_text("utf-8").split()
            expected = {method.partition("#")[0] for method in methods} & set(class_names)
            published_count += bool(resolve_classes(tests, [], class_names) & expected)
            corrected_count += resolve_classes(tests, absent_tests, class_names) == expected
            undetectable_count += not expected
        mismatch_count += len(faults) - corrected_count
        print(f"{subject:<10}{len(faults):>6}{published_count:>31}{corrected_count:>43}{undetectable_count:>16}")
    sys.exit(1 if mismatch_count else 0)


if __name__ == "__main__":
    main()
