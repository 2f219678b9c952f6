"""Techniques and helper functions that the test modules share."""

import numpy as np
import polars as pl

import priolab

CI_DESIGN = {"subjects": ["*"], "metrics": ["apfd"], "ties": "suite-order"}


class KP(priolab.Technique):
    def start(self, suite):
        self.priorities = np.ones(suite.size)

    def rank(self, session):
        return self.priorities

    def observe(self, session, verdicts):
        self.priorities = 0.5 * ~verdicts.ran + 0.5 * self.priorities


class FixedRanking(priolab.Technique):
    def __init__(self, ranking):
        self.ranking = ranking

    def rank(self, session):
        return self.ranking


def get_scores(results, label):
    values = results.observations.filter(pl.col("technique") == label)["score"].to_list()
    assert values
    return values


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}
