"""Fixtures that the test modules share."""

import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import priolab


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Runs each test in its current directory, and on simulated subjects unless it passes other data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SIR_DATA", raising=False)
    return tmp_path


@pytest.fixture
def repository():
    return Path(__file__).parents[2]


@pytest.fixture
def ling_directory():
    if not os.environ.get("PUBLIC_DATA"):
        pytest.skip("PUBLIC_DATA is not set")
    return Path(os.environ["PUBLIC_DATA"], "ling")


@pytest.fixture
def design():
    return {
        "subjects": ["sim-schedule", "sim-tcas"],
        "suites": ["bigcov"],
        "suite_count": 6,
        "budgets": [10, 30],
        "metrics": ["napfd"],
        "techniques": [{"kind": "kp"}],
    }


@pytest.fixture
def runs():
    """A history of three builds. `cart` is added in the second, and `login` is skipped in the third."""
    rows = [
        (1, "login", "pass", 1.0, 10, 0.5),
        (1, "search", "fail", 2.0, 20, 0.6),
        (2, "login", "flaky", 3.0, 11, 0.7),
        (2, "search", "pass", 4.0, 21, 0.8),
        (2, "cart", "fail", 5.0, 31, 0.9),
        (3, "login", "skip", None, 12, None),
        (3, "search", "fail", 6.0, 22, 1.0),
        (3, "cart", "pass", 7.0, 32, 1.1),
    ]
    frame = pl.DataFrame(rows, ["build", "test", "verdict", "duration", "lines", "memory"], orient="row")
    return frame.with_columns(
        date=pl.datetime(2026, 3, "build"), changed_files=pl.concat_list(pl.format("{}.c", "build"), pl.lit("a.h"))
    )


@pytest.fixture
def shop(runs):
    return priolab.load(name="shop", history=runs, columns={"features": ["lines"], "run_features": ["memory"]})


@pytest.fixture
def long_history():
    rng = np.random.default_rng(7)
    rows = [
        (build, f"t{test}", bool(rng.random() < test / 200))
        for build in range(1, 41)
        for test in range(70)
        if rng.random() < 0.9
    ]
    return pl.DataFrame(rows, ["build", "test", "failed"], orient="row")
