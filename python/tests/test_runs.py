"""`priolab.run`: designs, results, worker processes, exceptions and interruption."""

import os
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import priolab
from support import KP, get_scores, read_files


def run_cli(*arguments):
    command = [sys.executable, "-m", "priolab", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_run_matches_files_and_output_of_command_line(repository, working_directory):
    design = repository / "experiments/tutorial/shop.toml"
    stdout = run_cli("run", design, "--data", design.parent / "shop", "--out", working_directory / "out").stdout
    expected_files = read_files(working_directory / "out")
    results = priolab.run(design, design.parent / "shop", out="out")
    assert read_files(working_directory / "out") == expected_files
    assert repr(results) == stdout.rstrip()
    assert_frame_equal(results.summary, pl.read_csv("out/summary.csv", schema=results.summary.schema))
    assert_frame_equal(priolab.report("out").comparisons, results.comparisons)


def test_command_line_has_exit_statuses_of_binary():
    assert run_cli("run", "experiment-9").returncode == 1
    assert run_cli("run", "--no-such-option").returncode == 2


def test_techniques_are_added_to_built_in_design():
    runs = pl.DataFrame({"build": [1, 1, 2, 2, 3, 3], "test": list("ababab"), "verdict": ["pass", "fail"] * 3})
    results = priolab.run("ci", priolab.load(history=runs), {"mine": KP}, seed=3)
    assert {"adaptive", "mine"} <= set(results.summary["technique"])
    assert "{'mine': KP()}" in (results.folder / "report.html").read_text()


def test_techniques_are_added_to_outputs_that_select_techniques():
    techniques = {"mine": KP, "grid": {"kind": "kp", "alpha": [0.1, 0.9]}}
    output_spec = {"title": "KP alone", "cells": {"techniques": ["kp"]}}
    design = {
        "subjects": ["sim-tcas"],
        "metrics": ["napfd"],
        "techniques": [{"kind": "kp"}, {"kind": "random"}],
        "statistics": {"compare": ["kp"]},
        "tables": [{"name": "means", "kind": "means", **output_spec}],
        "figures": [{"name": "boxes", "kind": "boxes", **output_spec}],
    }
    results = priolab.run(design, techniques=techniques)
    for text in [(results.folder / "tables/means.md").read_text(), results.figures["boxes"]]:
        assert "mine" in text
        assert "grid-0.9" in text
        assert "random" not in text
    comparisons = results.comparisons.filter(versus="mine", test="a12")
    assert comparisons["technique"].to_list() == ["kp"]


def test_techniques_are_added_to_inline_techniques_array():
    Path("x.toml").write_text("subjects = ['sim-tcas']\nmetrics = ['napfd']\ntechniques = [{ kind = 'kp' }]")
    results = priolab.run("x.toml", techniques={"mine": KP})
    assert get_scores(results, "mine") == get_scores(results, "kp")


def test_design_dict_accepts_numpy_values_and_rejects_invalid_keys(design):
    results = priolab.run({**design, "budgets": np.array([10, 20]), "seed": None}, subjects="sim-tcas")
    assert results.summary.select("subject", "budget").rows() == [("sim-tcas", 10), ("sim-tcas", 20)]
    with pytest.raises(priolab.Error, match="unknown key `budget`"):
        priolab.run({**design, "budget": [10]})
    with pytest.raises(priolab.Error, match="two techniques are labelled `kp`"):
        priolab.run(design, techniques={"kp": KP})


def test_results_render_as_html_and_survive_overwriting(design):
    results = priolab.run(design, techniques={"<b>mine</b>": KP})
    priolab.run({**design, "techniques": [{"kind": "random"}]})
    page = results._repr_html_()
    assert "&lt;b&gt;mine" in page
    assert "<b>" not in page
    assert "<img" in page
    assert "simulated" in page.lower()
    assert set(results.observations["technique"]) == {"kp", "<b>mine</b>"}
    with pytest.raises(priolab.Error, match="orders=True"):
        results.orders  # noqa: B018


def test_worker_processes_produce_identical_files(design, working_directory):
    class Shuffled(priolab.Technique):
        def start(self, suite):
            self.rng = np.random.default_rng(suite.seed)
            with open(working_directory / "starts", "a") as log:
                print(os.getpid(), file=log)
            print("a technique may print")

        def rank(self, session):
            return self.rng.permutation(session.tests)

    pool = priolab.load(coverage=np.eye(9), faults=np.eye(9), versions=[[0], [1, 2]])
    design = {**design, "cases": [{}, {"subjects": ["subject"], "suites": ["whole"]}]}
    priolab.run(design, pool, {"mine": Shuffled}, out="one")
    single_process_pids = Path("starts").read_text().split()
    Path("starts").unlink()
    priolab.run(design, pool, {"mine": Shuffled}, out="two", cores=2)
    worker_pids = Path("starts").read_text().split()
    assert read_files(working_directory / "one") == read_files(working_directory / "two")
    assert len(worker_pids) == len(single_process_pids)
    assert set(single_process_pids).isdisjoint(worker_pids)


class UnpicklableError(Exception):
    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("cores", "exception_type"), [(1, ZeroDivisionError), (2, ZeroDivisionError), (2, UnpicklableError)]
)
def test_exception_keeps_traceback_and_names_session(design, cores, exception_type):
    class Broken(KP):
        def observe(self, session, verdicts):
            if session.number == 4:
                raise exception_type()

    expected_message = rf"`mine` failed on sim-\w+, bigcov suite \d, session 4: {exception_type.__name__}"
    with pytest.raises(priolab.TechniqueError, match=expected_message) as exception_info:
        priolab.run(design, techniques={"mine": Broken}, cores=cores)
    cause = exception_info.value.__cause__
    assert isinstance(cause, RuntimeError if exception_type is UnpicklableError else exception_type)
    assert "in observe\n    raise exception_type()" in "".join(traceback.format_exception(exception_info.value))
    # The results directory is unlocked although the traceback is still referenced.
    priolab.run(design)


def test_worker_exit_is_reported(design):
    class Exiting(KP):
        def rank(self, session):
            os._exit(9)

    with pytest.raises(priolab.Error, match="ended with status 9"):
        priolab.run(design, techniques={"mine": Exiting}, cores=2)


def test_checkpoints_of_python_technique_are_not_reused(design):
    state = {"is_broken": True}

    class Changing(KP):
        def start(self, suite):
            assert not (state["is_broken"] and suite.subject == "sim-tcas")
            super().start(suite)

        def rank(self, session):
            return -self.priorities if state["is_broken"] else self.priorities

    with pytest.raises(priolab.TechniqueError):
        priolab.run(design, techniques={"mine": Changing}, out="out")
    assert list(Path("out").rglob("*.scores"))
    state["is_broken"] = False
    results = priolab.run(design, techniques={"mine": Changing}, out="out")
    assert get_scores(results, "mine") == get_scores(results, "kp")


LONG_RUN_SCRIPT = """
import sys, time, priolab
class Slow(priolab.Technique):
    def rank(self, session):
        time.sleep(3600)
design = dict(subjects=["sim-space"], suites=["bigcov"], metrics=["napfd"], budgets=range(1, 21), techniques=[])
try:
    priolab.run(design, techniques=%s, cores=%s)
except KeyboardInterrupt:
    priolab.run({**design, "subjects": ["sim-tcas"], "suite_count": 1}, techniques={"kp": "kp"})
    print("interrupted, and ran again")
"""


@pytest.mark.parametrize(
    ("techniques", "cores"),
    [("{'a': Slow}", 1), ("{'a': Slow}", 2), ("{'a': 'genetic'}", 1), ("{'a': 'adaptive', 'b': Slow}", 1)],
)
def test_long_run_shows_progress_and_stops_on_ctrl_c(techniques, cores):
    script = [sys.executable, "-c", LONG_RUN_SCRIPT % (techniques, cores)]
    with subprocess.Popen(script, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"% |" in process.stderr.read(20)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"interrupted, and ran again\n"
        finally:
            process.kill()
