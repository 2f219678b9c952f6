"""The example scripts and the code in the manual, both current and as released."""

import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import priolab
from support import get_scores

EXAMPLES = Path(__file__).parents[1] / "examples"
# Verbatim copies, which must keep working. Never edit them.
RELEASED_EXAMPLES = Path(__file__).parent / "released" / "0.2.0"

current_and_released = pytest.mark.parametrize("directory", [EXAMPLES, RELEASED_EXAMPLES], ids=["current", "0.2.0"])


def run_example(script, *arguments):
    """Returns the script's standard output and the summary of its results."""
    process = subprocess.run([sys.executable, script, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return process.stdout, pl.read_csv(f"results/local/{script.stem}/summary.csv")


def compute_differences(summary, column, technique, baseline):
    """Returns, for each subject, `column` of `technique` minus that of `baseline`."""
    by_technique = summary.pivot("technique", index="subject", values=column)
    return by_technique[technique] - by_technique[baseline]


@current_and_released
def test_ranker_beats_random_on_simulated_histories(directory):
    stdout, summary = run_example(directory / "ranker.py")
    assert "synthetic" in stdout.lower()
    assert compute_differences(summary, "mean", "boosted", "random").min() > 10


def test_requires_public_ranker_beats_random_on_real_histories(ling_directory):
    _, summary = run_example(EXAMPLES / "ranker.py", ling_directory)
    assert compute_differences(summary, "mean", "boosted", "random").min() > 20


@current_and_released
def test_terminator_runs_on_simulated_histories(directory):
    stdout, summary = run_example(directory / "terminator.py")
    assert "SIMULATED" in stdout
    assert "published" not in stdout
    assert "D1" in summary["technique"]


def test_requires_public_terminator_beats_random_on_real_histories(ling_directory):
    stdout, summary = run_example(EXAMPLES / "terminator.py", ling_directory)
    assert "D1 published" in stdout
    assert compute_differences(summary, "median", "D1", "A1").mean() > 5


def test_code_blocks_of_current_manual_run(repository):
    (page,) = (repository / "docs").rglob("python.md")
    namespace = {"__name__": "manual"}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(block, namespace)  # noqa: S102
    assert namespace["results"].summary.height


def test_code_blocks_of_released_manual_run():
    # The second block uses the imports of the first.
    namespace = {"__name__": "manual"}
    exec((RELEASED_EXAMPLES / "manual_block_1.py").read_text(), namespace)  # noqa: S102
    results = namespace["results"]
    assert results.summary.height == 4
    assert get_scores(results, "mine") == get_scores(results, "KP")

    exec((RELEASED_EXAMPLES / "manual_block_2.py").read_text(), namespace)  # noqa: S102
    assert priolab.score(namespace["shop"], priolab.order(namespace["shop"], "additional"))["apfd"] == 75
    assert namespace["results"].summary.select("technique", "mean").rows() == [("largest", 75)]
