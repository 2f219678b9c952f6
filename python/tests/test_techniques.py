"""Techniques written in Python: the data that they receive, and the rankings that they return."""

import functools
import gc
import gzip
import threading

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import priolab
from support import CI_DESIGN, KP, FixedRanking, get_scores

NAN = np.nan


def test_kp_in_python_matches_built_in_kp(design):
    results = priolab.run(design, techniques={"mine": KP, "other": "random"}, every_session=True)
    assert get_scores(results, "mine") == get_scores(results, "kp") != get_scores(results, "other")


def test_each_suite_gets_a_new_technique_instance(design):
    class Counting(KP):
        def __init__(self):
            self.starts = []

        def start(self, suite):
            self.starts.append(suite.size)
            assert len(self.starts) == 1
            assert threading.current_thread() is threading.main_thread()
            super().start(suite)

    results = priolab.run(design, techniques={"instance": Counting(), "function": functools.partial(Counting)})
    assert get_scores(results, "instance") == get_scores(results, "function") == get_scores(results, "kp")


def test_total_in_python_matches_built_in_total(design):
    class Total(priolab.Technique):
        criteria = ("branch",)
        needs_times = True

        def start(self, suite):
            self.counts = suite.coverage.sum(axis=1)
            assert_array_equal(suite.requirements(3), np.flatnonzero(suite.coverage[3]))
            assert_array_equal(suite.shares, self.counts / suite.coverage.shape[1])

        def rank(self, session):
            assert session.times.shape == self.counts.shape and session.budget_tests is None
            assert 0 < session.budget_seconds < session.times.sum()
            return self.counts.astype(np.float32)

    techniques = {"mine": Total, "total": {"kind": "total", "coverage": ["branch"]}}
    results = priolab.run({**design, "budget_of": "time"}, techniques=techniques)
    assert get_scores(results, "mine") == get_scores(results, "total")


class Recorder(priolab.Technique):
    needs_times = True

    def __init__(self, received):
        self.received = received

    def rank(self, session):
        self.received.append(session)
        return session.tests[::-1]

    def observe(self, session, verdicts):
        self.received.append(verdicts)

    def train(self, histories):
        self.received.append(histories)


def test_technique_receives_ci_data_that_outlives_the_run(shop, runs):
    received = []
    design = {**CI_DESIGN, "subjects": ["shop"], "budgets": [70], "history": {"warm_up": 1, "train_on": ["other"]}}
    priolab.run(design, [shop, priolab.load(name="other", history=runs)], {"mine": lambda: Recorder(received)})
    gc.collect()
    first_session, _, (other_history, current_history), second_session, verdicts, third_session, _ = received

    assert first_session.test_names == ("login", "search") and second_session.test_names == ("login", "search", "cart")
    assert (second_session.number, second_session.budget_tests, second_session.build.name) == (2, 2, "2")
    assert second_session.build.changed_files == ["2.c", "a.h"]
    assert second_session.build.started == np.datetime64("2026-03-02", "ms").astype(int)
    assert_array_equal(second_session.times, [1, 2, 1.5])
    assert_array_equal(third_session.tests, [1, 2])
    assert list(third_session.build.features) == ["lines"]
    assert_array_equal(third_session.build.features["lines"], [NAN, 22, 32])

    assert_array_equal(verdicts.ran, [False, True, True])
    assert_array_equal(verdicts.failed, [False, False, True])
    assert_array_equal(verdicts.times, [NAN, 4, 5])
    assert_array_equal(verdicts.features["memory"], [NAN, 0.8, 0.9])

    assert (current_history.subject, current_history.build_names, current_history.test_names) == (
        "shop",
        ["1"],
        ["login", "search"],
    )
    assert_array_equal(current_history.features["lines"], [[10, 20]])
    assert_array_equal(current_history.run_features["memory"], [[0.5, 0.6]])
    assert_array_equal(other_history.failed, [[0, 1, 0], [0, 0, 1], [0, 1, 0]])
    assert_array_equal(other_history.ran, [[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    assert_array_equal(other_history.listed, [[1, 1, 0], [1, 1, 1], [1, 1, 1]])
    assert_array_equal(other_history.flaky, [[0, 0, 0], [1, 0, 0], [0, 0, 0]])
    assert_array_equal(other_history.times, [[1, 2, NAN], [3, 4, 5], [NAN, 6, 7]])


def test_modifying_arrays_does_not_affect_scores(design):
    class ArrayMutator(KP):
        needs_coverage = needs_times = True

        def start(self, suite):
            super().start(suite)
            suite.coverage[:] = suite.pool_ids[:] = 0

        def rank(self, session):
            assert session.tests[1] == 1 and session.times.all()
            session.tests[:] = session.times[:] = 0
            return self.priorities

        def observe(self, session, verdicts):
            super().observe(session, verdicts)
            verdicts.ran[:] = verdicts.failed[:] = True

    design["techniques"].append({"kind": "additional"})
    built_in_only = priolab.run(design)
    with_mutator = priolab.run(design, techniques={"mine": ArrayMutator})
    assert get_scores(with_mutator, "mine") == get_scores(built_in_only, "kp")
    assert get_scores(with_mutator, "additional") == get_scores(built_in_only, "additional")


def test_reorder_changes_order_within_build():
    class LastAfterAFailure(priolab.Technique):
        def rank(self, session):
            return session.tests

        def reorder(self, session, test, failed):
            return session.tests[-1] if failed and test == 1 else None

    runs = pl.DataFrame({"build": [1] * 5, "test": list("abcde"), "failed": [0, 1, 0, 0, 1]})
    results = priolab.run(
        CI_DESIGN, priolab.load(history=runs), {"+mine": LastAfterAFailure}, orders=True, timings=True
    )
    assert "".join(results.orders["test"]) == "abecd"
    assert results.summary["mean"].to_list() == [60]
    assert results.timings["technique"].to_list() == ["+mine"]


@pytest.mark.parametrize(
    "ranking",
    [
        [0.1, 0.3, 0.2],
        np.array([0.2, 0.3, 0.1])[::-1],
        np.array([1, 3, 2], ">f8"),
        pl.Series([-np.inf, np.inf, 0.0]),
        [1, 2, 0],
        np.array([1, 2], np.uint8),
    ],
)
def test_floats_are_priorities_and_integers_an_order(ranking):
    assert priolab.order(priolab.load(tests=["a", "b", "c"]), FixedRanking(ranking)) == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("ranking", "message"),
    [
        (None, "not NoneType"),
        ([True, False, True], "not bool"),
        (np.ones((3, 2)), r"shape \(3, 2\)"),
        ([1.0, 2.0], "expected 3 priorities, one per test, found 2"),
        ([1.0, NAN, 2.0], "not a number"),
        ([2, 0, 0], "return them as floats"),
        ([-1], "names test -1"),
    ],
)
def test_invalid_ranking_is_rejected(ranking, message):
    with pytest.raises(priolab.TechniqueError, match=message):
        priolab.order(priolab.load(tests=["a", "b", "c"]), FixedRanking(ranking), budget=34)


def test_perfect_predictions_match_optimal_order(long_history):
    predictions = long_history.with_columns(prediction=pl.col("failed").cast(float))
    predictions = predictions.filter(pl.col("build") > 3).sample(fraction=1, shuffle=True, seed=1)
    predictions.write_csv("predictions.csv")
    techniques = {
        "frame": priolab.Predictions(predictions.with_columns(subject=pl.lit("subject"))),
        "file": priolab.Predictions("predictions.csv"),
        "backwards": priolab.Predictions(predictions.with_columns(p=-pl.col("prediction")), "p"),
        "optimal": "optimal",
    }
    design = {**CI_DESIGN, "history": {"warm_up": 3}}
    results = priolab.run(design, priolab.load(history=long_history), techniques, every_session=True)
    assert get_scores(results, "frame") == get_scores(results, "file") == get_scores(results, "optimal")
    assert max(get_scores(results, "backwards")) < 50


def test_predictions_qualify_test_names_with_class():
    columns = {"class": ["A", "B"] * 2, "test": ["t"] * 4, "failed": [0, 1, 1, 0], "prediction": [1, 2, 2, 1]}
    runs = pl.DataFrame({"build": [1, 1, 2, 2], **columns})
    design = {"subjects": ["ci"], "metrics": ["apfd"]}
    subject = priolab.load(name="ci", history=runs)
    assert priolab.run(design, subject, {"p": priolab.Predictions(runs)}).summary["mean"].to_list() == [75]


def test_predictions_file_is_read_like_other_tables(tmp_path):
    runs = pl.DataFrame({"build": [1, 1, 2, 2], "test": ["a", "b"] * 2, "failed": [0, 1, 1, 0]})
    path = tmp_path / "predictions.csv.gz"
    text = "Build ID;Test Name;Risk\r\n1;a;-0,5\r\n1;b;0,25\r\n2;a;10,5\r\n2;b;9\r\n"
    path.write_bytes(gzip.compress(text.encode("utf-16")))
    design = {"subjects": ["ci"], "metrics": ["apfd"], "ties": "random"}
    results = priolab.run(design, priolab.load(name="ci", history=runs), {"p": priolab.Predictions(path, "risk")})
    assert results.summary["mean"].to_list() == [75]

    path.write_text("build,test,risk\n1,a,high\n")
    with pytest.raises(priolab.Error, match=r"predictions.csv.gz:2: the prediction `high`"):
        priolab.Predictions(path, "risk")


def test_missing_or_duplicate_prediction_is_rejected(shop, runs):
    predictions = runs.select("build", "test", prediction="lines")
    with pytest.raises(priolab.TechniqueError, match="on shop, .* in build `2`.* for `cart` is missing"):
        priolab.run(CI_DESIGN, shop, {"mine": priolab.Predictions(predictions.filter(pl.col("prediction") != 31))})
    with pytest.raises(priolab.Error, match="two predictions for `login` in build `1`"):
        priolab.Predictions(pl.concat([predictions, predictions]))
    with pytest.raises(priolab.Error, match="no column `prediction`"):
        priolab.Predictions(runs)
