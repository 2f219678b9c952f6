"""`priolab.load`, `priolab.order` and `priolab.score`."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import priolab
from support import CI_DESIGN

NAMES = ["login", "search, slowly", "cart"]
COVERAGE = np.array([[1, 0, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1]])
FAULTS = np.array([[0, 0], [1, 0], [0, 1]], bool)
TIMES = np.array([1.234, 0.00002, 300.125])


def to_pandas_frame(values, columns):
    return pd.DataFrame(values, NAMES, columns)


def to_polars_frame(values, columns):
    return pl.DataFrame(values, columns).insert_column(0, pl.Series("test", NAMES))


@pytest.mark.parametrize("create_frame", [to_pandas_frame, to_polars_frame, lambda values, _: values])
def test_arrays_and_frames_give_the_same_subject(create_frame):
    subject = priolab.load(
        coverage=create_frame(COVERAGE.astype(float), list("abcd")),
        faults=create_frame(FAULTS, ["f1", "f2"]),
        times=create_frame(TIMES, ["time"]),
        tests=NAMES,
    )
    assert subject.test_names == NAMES
    assert_array_equal(subject.coverage["statement"], COVERAGE)
    assert_array_equal(subject.faults, FAULTS)
    assert_array_equal(subject.times, TIMES)


def test_frames_are_joined_by_name():
    faults = pl.DataFrame({"test": ["cart", "search, slowly"], "fault": ["f2", "f1"]})
    subject = priolab.load(coverage=to_pandas_frame(COVERAGE, list("abcd")), faults=faults)
    assert_array_equal(subject.faults.any(axis=1), [False, True, True])


def test_series_are_joined_by_name_and_unnamed_frames_by_position():
    times = pd.Series(TIMES, NAMES).iloc[::-1]
    severities = pd.Series({"f2": 3, "f1": 1})
    subject = priolab.load(
        faults=to_pandas_frame(FAULTS, ["f1", "f2"]), times=times, severities=severities, tests=NAMES
    )
    assert_array_equal(subject.times, TIMES)
    unnamed_subject = priolab.load(faults=pd.DataFrame(FAULTS), times=pd.DataFrame(TIMES), severities=pl.Series([1, 3]))
    assert priolab.score(subject, NAMES) == priolab.score(unnamed_subject, [0, 1, 2])


@pytest.mark.parametrize("names", [["test", "name"], ["logs in"], ['say "hi"', "f(a, b);", "'é'"]])
def test_special_characters_in_names_are_preserved(names):
    assert priolab.load(tests=names).test_names == names


def test_pandas_and_polars_histories_are_equal(runs, shop):
    frame = pd.DataFrame(runs.to_dict(as_series=False)).iloc[::-1]
    frame["duration"] = pd.to_timedelta(frame["duration"], "s")
    frame["date"] = frame["date"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    frame["verdict"] = frame["verdict"].astype("category")
    history = priolab.load(history=frame.set_index("build")).history
    columns = [history.test_names.index(name) for name in shop.test_names]
    assert (history.build_names, history.started) == (["1", "2", "3"], shop.history.started)
    assert history.changed_files == shop.history.changed_files
    assert_array_equal(history.times[:, columns], shop.history.times)
    assert_array_equal(history.failed[:, columns], shop.history.failed)


def test_array_subject_runs_with_its_criteria_suites_and_versions():
    subject = priolab.load(
        coverage={"branch": COVERAGE, "function": np.array([[1, 1], [0, 1], [0, 0]])},
        faults=FAULTS,
        suites={"mine": np.array([[0, 1]])},
        versions=[[1, 0]],
    )
    techniques = {criterion: {"kind": "total", "coverage": [criterion]} for criterion in subject.coverage}
    results = priolab.run({**CI_DESIGN, "suites": ["mine"], "metrics": ["apfd-detected"]}, subject, techniques)
    assert results.summary.select("technique", "mean").rows() == [("branch", 75), ("function", 25)]


def test_subject_directory_loads_and_runs(repository):
    subject = priolab.load(repository / "experiments/tutorial/shop")
    assert subject.name == "shop"
    assert subject.faults.shape[0] == len(subject.times) == subject.size
    assert priolab.run(CI_DESIGN, subject, {"total": "total"}).summary["subject"].to_list() == ["shop"]


def test_passed_subjects_replace_default_data_directory(shop, repository, monkeypatch):
    monkeypatch.setenv("SIR_DATA", str(repository / "no-such-directory"))
    assert priolab.run(CI_DESIGN, shop, {"random": "random"}).summary["subject"].to_list() == ["shop"]
    with pytest.raises(priolab.Error, match="shop is already"):
        priolab.run({**CI_DESIGN, "history": {"repeats": "apart"}}, shop, {"random": "random"})


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"coverage": COVERAGE * 0.5}, "matrix of booleans"),
        ({"coverage": COVERAGE, "faults": FAULTS[:2]}, "2 tests"),
        ({"coverage": COVERAGE, "times": [1, -2, 3]}, "^times.txt"),
        ({"tests": ["a\nb"]}, "one line"),
        ({"history": pl.DataFrame({"build": [1], "test": ["a"], "verdict": ["so-so"]})}, "unknown verdict `so-so`"),
    ],
)
def test_invalid_parts_are_rejected(parts, message):
    with pytest.raises(priolab.Error, match=message):
        priolab.load(**parts)


def test_order_and_score():
    subject = priolab.load(coverage=COVERAGE, faults=FAULTS, times=[1, 2, 4], tests=NAMES)
    order = priolab.order(subject, "additional")
    assert order == ["search, slowly", "cart", "login"]
    assert priolab.order(subject, "total", budget="34%") == order[:1]
    assert priolab.order(subject, "total", budget=timedelta(seconds=3)) == ["search, slowly", "login"]
    assert priolab.score(subject, order)["apfd"] == pytest.approx(100 * (1 - 3 / 6 + 1 / 6))
    assert priolab.score(subject, np.array([1]), "recall") == {"recall": 50}
    assert priolab.order(priolab.load(coverage=COVERAGE), "total") == [1, 2, 0]
    with pytest.raises(priolab.Error, match="could mean 0.3% or 30%"):
        priolab.order(subject, "total", budget=0.3)
    with pytest.raises(priolab.Error, match="no test 'logout'"):
        priolab.score(subject, ["logout"])


def test_order_passes_history_and_next_build_to_technique(shop):
    received = []

    class ByLines(priolab.Technique):
        def rank(self, session):
            received.append((session.build.name, session.build.changed_files))
            return session.build.features["lines"]

    order = priolab.order(shop, ByLines, build="4", changed_files=["x.c"], features={"lines": [2, 1, 3]})
    assert [test for test in order if test != "login"] == ["cart", "search"]
    assert received[2:] == [("3", ["3.c", "a.h"]), ("4", ["x.c"])]
    assert priolab.order(shop, "recently-failed")[0] == "search"


def test_run_keeps_format_and_columns_of_loaded_history(tmp_path):
    received = []
    path = tmp_path / "ci.csv"
    rows = [f"{build},a,1,{build}\n{build},b,0,0\n" for build in (1, 2, 3)]
    path.write_text("build,test,failed,lines\n" + "".join(rows))
    subject = priolab.load(path, format="builds=newest-first", columns={"features": ["lines"]})

    class FeatureRecorder(priolab.Technique):
        def rank(self, session):
            received.append(session.build.features["lines"].max())
            return session.tests

    design = {"subjects": ["ci"], "metrics": ["apfd"]}
    priolab.run(design, subject, {"mine": FeatureRecorder}, out=tmp_path / "out")
    assert received == [3, 2, 1]
    with pytest.raises(priolab.Error, match="pass its file"):
        priolab.run({**design, "history": {"repeats": "apart"}}, subject, {"kp": "kp"}, out=tmp_path / "out")


def test_different_integer_indexes_are_rejected():
    faults = pd.DataFrame({"f": [1, 0, 0]}, index=[101, 102, 103])
    with pytest.raises(priolab.Error, match="different indexes"):
        priolab.load(faults=faults, times=pd.Series([9, 2, 1], index=[103, 102, 101]))


def test_series_name_specifies_time_unit():
    for series in (pd.Series([100, 200, 300], name="time_ms"), pl.Series("time_ms", [100, 200, 300])):
        assert_array_equal(priolab.load(faults=FAULTS, times=series).times, [0.1, 0.2, 0.3])


def test_missing_times_and_non_binary_coverage_are_rejected():
    with pytest.raises(priolab.Error, match="NaN"):
        priolab.load(times=pd.Series([1.5, None, 3]))
    with pytest.raises(priolab.Error, match="0 and 1"):
        priolab.load(coverage=pd.DataFrame({"r1": [5, 0, 2], "r2": [1, 1, 0]}))


def test_named_index_and_name_column_identify_tests():
    assert priolab.load(faults=pd.DataFrame({"f": [1, 0]}, index=pd.Index([0, 1], name="id"))).faults.shape == (2, 1)
    assert priolab.load(faults=FAULTS, tests=pd.DataFrame({"test": NAMES})).test_names == NAMES


def test_date_index_orders_builds():
    runs = {"build": ["late", "early"], "test": "a", "failed": [0, 1], "changed_files": [np.array(["x.py"]), set()]}
    dated_runs = pd.DataFrame(runs, index=pd.to_datetime(["2024-02-01", "2024-01-01"]))
    assert list(priolab.load(history=dated_runs).history.build_names) == ["early", "late"]


def test_numeric_names_are_not_mistaken_for_indices():
    subject = priolab.load(faults=pl.DataFrame({"test": [2, 0, 1], "f": [1, 0, 0]}))
    with pytest.raises(priolab.Error, match="as strings"):
        priolab.score(subject, [2, 0, 1])
    assert priolab.score(subject, ["2", "0", "1"])["apfd"] == pytest.approx(250 / 3)


def test_order_aligns_features_by_name_and_parses_duration_string():
    class Largest(priolab.Technique):
        def rank(self, session):
            return session.build.features["x"]

    runs = pl.DataFrame({"build": 1, "test": ["a", "b"], "failed": [1, 0], "duration": 5, "x": 0})
    subject = priolab.load(history=runs, columns={"features": ["x"]})
    assert priolab.order(subject, Largest, features={"x": pd.Series({"b": 9.0, "a": 1.0})}) == ["b", "a"]
    assert priolab.order(subject, "suite-order", budget="8s") == ["a"]


def test_predictions_match_dated_builds_and_design_columns_are_rejected(tmp_path):
    days = [datetime(2024, 1, day) for day in (1, 1, 2, 2)]
    runs = pl.DataFrame({"build": days, "test": list("abab"), "failed": [0, 1, 1, 0], "prediction": [1, 2, 2, 1]})
    design = {"subjects": ["ci"], "metrics": ["apfd"]}
    subject = priolab.load(name="ci", history=runs)
    results = priolab.run(design, subject, {"p": priolab.Predictions(runs)}, out=tmp_path)
    assert results.summary["mean"].to_list() == [75]
    with pytest.raises(priolab.Error, match="give them to `load`"):
        priolab.run({**design, "columns": {"failing": ["0"]}}, subject, {"kp": "kp"}, out=tmp_path)


def test_history_loads_from_array_of_builds_by_tests():
    failed = np.array([[0, 0, 1], [0, np.nan, 1], [1, 0, 0]])
    subject = priolab.load(history=failed, tests=["a", "b", "c"])
    assert priolab.order(subject, "recently-failed") == ["a", "c", "b"]
    assert priolab.order(priolab.load(history=failed, times=np.array([2, 3, 1])), "quickest")[0] == "test 2"
    with pytest.raises(priolab.Error, match="1 for a failure"):
        priolab.load(history=failed * 2)


def test_priorities_with_string_index_are_rejected():
    runs = pd.DataFrame({"build": 1, "test": ["login", "cart"], "failed": [1, 0]})

    class ByRate(priolab.Technique):
        def rank(self, session):
            return runs.groupby("test").failed.mean()

    with pytest.raises(priolab.TechniqueError, match="reindex"):
        priolab.order(priolab.load(history=runs), ByRate)


@pytest.mark.parametrize("create_frame", [to_pandas_frame, to_polars_frame, lambda values, _: values])
def test_fep_matrix_keeps_its_weights(create_frame):
    weights = np.array([[0.9, 0, 0], [0.8, 0.6, 0], [0, 0, 0.5]])
    subject = priolab.load(coverage={"fep": create_frame(weights, ["a", "b", "c"])}, tests=NAMES)
    assert_array_equal(subject.coverage["fep"], weights)
    assert priolab.order(subject, "fep-total") == [NAMES[1], NAMES[0], NAMES[2]]
    assert priolab.order(subject, "fep-additional") == [NAMES[1], NAMES[2], NAMES[0]]
