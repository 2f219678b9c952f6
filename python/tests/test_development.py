"""Explanations, grids, tuning, training on programs and metrics in Python, and the guide that combines them."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import priolab
from support import KP, get_scores


class Smoothed(KP):
    def __init__(self, alpha):
        self.alpha = alpha

    def observe(self, session, verdicts):
        self.priorities = self.alpha * ~verdicts.ran + (1 - self.alpha) * self.priorities


def create_program(name, faults):
    suites = {"pairs": [[0, 1], [1, 2], [2, 0]]}
    return priolab.load(name=name, faults=np.array(faults), suites=suites, versions=[[0], [1], [0, 1]], simulated=True)


def test_guide_runs_and_its_paper_compiles_without_overfull_boxes(repository):
    page = (repository / "docs/guides/develop-a-technique.md").read_text()
    namespace = {"__name__": "manual"}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, namespace)  # noqa: S102
    assert set(namespace["results"].summary["technique"]) == {"random", "adaptive", "Decay", "No bonus"}
    assert namespace["explanation"].figure.exists()
    assert Path("study/tables/scores.tex").read_text().count(r"\begin{table}") == 1

    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    Path("paper.tex").write_text(re.search(r"```latex\n(.*?)```", page, re.DOTALL)[1])
    for _ in range(2):
        subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, stdin=subprocess.DEVNULL)
    log = Path("paper.log").read_text(errors="replace")
    assert "Overfull" not in log
    assert "undefined references" not in log


def test_grid_of_a_class_equals_the_grid_of_the_built_in_kind(design):
    grid = {"alpha": [0.2, 0.7]}
    results = priolab.run(design, techniques={"mine": {"kind": Smoothed, **grid}, "KP": {"kind": "kp", **grid}})
    for alpha in grid["alpha"]:
        assert get_scores(results, f"mine-alpha={alpha}") == get_scores(results, f"KP-{alpha}")


def test_tuned_class_equals_the_tuned_built_in_kind_in_worker_processes(design):
    grid = {"alpha": [0.0, 0.5], "tune_on": "other-subjects"}
    techniques = {"mine": {"kind": Smoothed, **grid}, "KP": {"kind": "kp", **grid}}
    results = priolab.run(design, techniques=techniques, cores=2)
    assert get_scores(results, "mine") == get_scores(results, "KP")
    assert results.explain("mine", subject="sim-tcas", suite=2, session=3).tests.height


def test_explanation_of_a_class_equals_that_of_the_built_in_kind(design):
    results = priolab.run(design, techniques={"mine": KP})
    location = {"subject": "sim-tcas", "suite": 3, "session": 4, "budget": 30}
    assert results.explain("mine", **location).tests.equals(results.explain("kp", **location).tests)

    reopened_results = priolab.read_results(results.folder)
    assert reopened_results.explain("kp", **location).data == results.explain("kp", **location).data
    with pytest.raises(priolab.Error, match="runs only there"):
        reopened_results.explain("mine", **location)


def test_metric_in_python_equals_the_built_in_metric(design):
    def compute_recall(outcome):
        detected = outcome.faults[: outcome.executed_count].any(axis=0)
        return 100 * detected.mean() if detected.size else None

    results = priolab.run(design | {"metrics": ["recall"]}, metrics={"mine": compute_recall})
    means = results.summary.pivot("metric", index=["subject", "budget"], values="mean")
    assert means["mine"].to_list() == pytest.approx(means["recall"].to_list())
    assert priolab.report(results.folder, results.folder / "experiment.toml").summary.equals(results.summary)


def test_exception_in_a_metric_stops_the_run(design):
    with pytest.raises(ZeroDivisionError):
        priolab.run(design, metrics={"broken": lambda outcome: outcome.session / 0}, out="out")
    assert not Path("out/summary.csv").exists()


def test_technique_trains_on_other_programs_and_knows_its_suite():
    calls = []

    class Recorder(KP):
        def start(self, suite):
            super().start(suite)
            self.suite = suite

        def train(self, histories):
            failed = [(history.subject, history.failed.astype(int).tolist()) for history in histories]
            calls.append((self.suite.index, self.suite.pool_ids.tolist(), failed))

    first_program = create_program("first", [[1, 0], [0, 1], [0, 0]])
    second_program = create_program("second", [[0, 0], [1, 0], [1, 1]])
    design = {
        "subjects": ["first"],
        "suites": ["pairs"],
        "metrics": ["apfd"],
        "versions": {"count": 2},
        "history": {"train_on": ["first", "second"]},
    }
    results = priolab.run(design, [first_program, second_program], {"mine": Recorder})

    assert results.summary.filter(pl.col("technique") == "mine").height == 1
    assert first_program.versions == [[0], [1], [0, 1]]
    expected_training = [("second", [[0, 1, 1], [0, 0, 1], [0, 1, 1]])]
    assert sorted(calls) == [
        (index, suite.tolist(), expected_training) for index, suite in enumerate(first_program.suites["pairs"])
    ]
