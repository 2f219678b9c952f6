"""Synthetic CI histories, on which the examples run without Ling et al.'s data."""

import numpy as np
import polars as pl

import priolab

REPEAT_FAILURE_PROBABILITY = 0.6


def generate_history(seed: int, build_count: int = 60, test_count: int = 30) -> priolab.Subject:
    """Simulates each test as a Markov chain: failures tend to persist, and a few tests start failing more often."""
    rng = np.random.default_rng(seed)
    new_failure_probability = rng.beta(0.5, 15, test_count)
    failed = np.zeros((build_count, test_count), bool)
    for build in range(1, build_count):
        probability = np.where(failed[build - 1], REPEAT_FAILURE_PROBABILITY, new_failure_probability)
        failed[build] = rng.random(test_count) < probability

    build_indices, test_indices = np.indices(failed.shape).reshape(2, -1)
    test_names = [f"t{test}" for test in test_indices]
    runs = pl.DataFrame({"build": build_indices + 1, "test": test_names, "failed": failed.ravel()})
    return priolab.load(name=f"sim-{seed}", history=runs, simulated=True)
