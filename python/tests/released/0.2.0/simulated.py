"""Made-up CI histories, on which the examples run where Ling et al.'s are not at hand."""

import numpy as np
import polars as pl

import priolab


def history(number: int, builds: int = 60, tests: int = 30) -> priolab.Subject:
    """A test that fails tends to go on failing for some builds, and a few tests break more often than the rest."""
    rng = np.random.default_rng(number)
    breaks = rng.beta(0.5, 15, tests)
    failed = np.zeros((builds, tests), bool)
    for build in range(1, builds):
        failed[build] = rng.random(tests) < np.where(failed[build - 1], 0.6, breaks)
    build_of, test_of = np.indices(failed.shape).reshape(2, -1)
    runs = pl.DataFrame({"build": build_of + 1, "test": [f"t{test}" for test in test_of], "failed": failed.ravel()})
    return priolab.load(name=f"sim-{number}", history=runs, simulated=True)
