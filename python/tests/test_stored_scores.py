"""Reuse of stored scores, the record of a technique, and the analysis of a results directory without its data."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import priolab
from support import read_files

STARTED_SUITES = []


class Weighted(priolab.Technique):
    needs_coverage = True

    def __init__(self, weight, revision=None):
        self.weight = weight
        self.revision = revision

    def start(self, suite):
        STARTED_SUITES.append(suite.size)
        self.priorities = self.weight * np.arange(suite.size, dtype=float)

    def rank(self, session):
        return self.priorities


def count_replays(design, techniques, **options):
    STARTED_SUITES.clear()
    priolab.run(design, techniques=techniques, out="out", **options)
    return len(STARTED_SUITES)


def test_technique_is_reused_only_with_an_equal_revision_and_parameters(design, caplog):
    replay_count = count_replays(design, {"mine": Weighted(1)})
    assert replay_count == 24
    assert count_replays(design, {"mine": Weighted(1)}) == replay_count
    assert count_replays(design, {"mine": Weighted(1, "a")}) == replay_count
    assert count_replays(design, {"renamed": Weighted(1, "a")}) == 0
    assert "reused 8 of 8 cells" in caplog.text
    assert count_replays(design, {"mine": Weighted(1, "a")}, fresh=True) == replay_count
    assert count_replays(design, {"mine": Weighted(1, "b")}) == replay_count
    assert count_replays(design, {"first": Weighted(-1, "b"), "mine": Weighted(1, "b")}) == replay_count


def test_workers_give_the_files_of_a_cold_run(design):
    priolab.run(design, techniques={"mine": Weighted(1, "a")}, out="warm")
    techniques = {"mine": Weighted(1, "a"), "other": Weighted(-1)}
    priolab.run(design, techniques=techniques, out="warm", cores=2)
    priolab.run(design, techniques=techniques, out="cold")
    assert read_files(Path("warm")) == read_files(Path("cold"))


def test_experiment_file_records_a_technique_and_repeats_the_run(design):
    techniques = {"up": Weighted(1), "down": Weighted(-1)}
    results = priolab.run(design, techniques=techniques, out="out", seed=7)
    recorded_techniques = json.loads(Path("out/manifest.json").read_text())["experiment"]["techniques"]
    _, up_parameters, down_parameters = (technique["parameters"] for technique in recorded_techniques)
    assert (up_parameters["class"], up_parameters["parameters"]) == ("Weighted", "needs_coverage=True, weight=1")
    assert (
        down_parameters["parameters"].endswith("weight=-1")
        and down_parameters["source_hash"] == up_parameters["source_hash"]
    )

    rerun_results = priolab.run("out/experiment.toml", techniques=techniques, out="again")
    assert_frame_equal(rerun_results.summary, results.summary)
    with pytest.raises(priolab.Error, match=r"no `Weighted\(.*weight=-1\)`"):
        priolab.run("out/experiment.toml", techniques={"up": Weighted(1)}, out="again")


def test_report_adds_a_table_for_a_technique_in_python(design):
    expected = priolab.run(design, techniques={"mine": Weighted(1)}, out="out").summary
    table = {"name": "z", "title": "z", "kind": "z", "contrasts": [{"technique": "mine", "versus": ["kp"]}]}
    STARTED_SUITES.clear()
    results = priolab.report("out", {**design, "tables": [table]})
    assert not STARTED_SUITES and Path("out/tables/z.csv").exists()
    assert_frame_equal(results.summary, expected)
    assert_frame_equal(priolab.report("out", "out/experiment.toml").summary, expected)
    with pytest.raises(priolab.Error, match="at 50% was not run"):
        priolab.report("out", {**design, "budgets": [50]})


def test_reading_results_writes_nothing(design):
    expected = priolab.run(design, out="out").summary
    Path("out/report.html").unlink()
    assert_frame_equal(priolab.read_results("out").summary, expected)
    assert not Path("out/report.html").exists()


def test_compare_and_export(design):
    for name, weight in [("first", 1), ("second", -1)]:
        results = priolab.run(design, techniques={"mine": Weighted(weight)}, out=name)
    assert not priolab.compare("first", "first")
    differences = priolab.compare("first", "second")
    assert differences and set(differences.cells["technique"]) == {"mine"}
    assert differences.inputs["name"].to_list() == ["techniques.mine.parameters.parameters"]

    priolab.export_scores("second", "scores.csv")
    assert len(pl.read_csv("scores.csv")) == results.summary["n"].sum()
