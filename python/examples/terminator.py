"""TERMINATOR (Yu et al. 2019) as Ling, Agrawal and Menzies ran it under the name D1, compared with their medians.

    priolab fetch ling
    python python/examples/terminator.py data/ling

Without a data directory, it runs on simulated histories. From the 20th failure of a build, their code ranks by Platt
probabilities; this version ranks by the SVM's decision function instead.
"""

import sys

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import priolab
import simulated

# Their three smallest tables, with the median APFD of their Table 15.
PUBLISHED_MEDIANS = {
    "TCT_Unidata@thredds": 67,
    "TCT_languagetool-org@languagetool": 65,
    "TCT_openSUSE@open-build-service": 59,
}
TESTS_PER_FIT = 10
FAILURES_FOR_CERTAINTY = 20


class Terminator(priolab.Technique):
    """Runs tests in random order until one fails, and then applies active learning.

    An SVM is fitted to this build's verdicts, with each test's earlier verdicts as features. It selects the next tests
    by uncertainty sampling, or after `FAILURES_FOR_CERTAINTY` failures by certainty sampling (most likely to fail).
    """

    def start(self, suite: priolab.Suite) -> None:
        self.rng = np.random.default_rng(suite.seed)
        self.passed_before = np.zeros((suite.size, 0))

    def rank(self, session: priolab.Session) -> NDArray[np.int64]:
        self.failing: list[int] = []
        self.passing: list[int] = []
        self.selected: list[int] = []
        self.pending: list[int] = session.tests.tolist()
        return self.rng.permutation(session.tests)

    def reorder(self, session: priolab.Session, test: int, failed: bool | None) -> int | None:
        self.pending.remove(test)
        if failed is not None:
            (self.failing if failed else self.passing).append(test)
        if not self.selected and self.failing and self.passed_before.size:
            self.selected = self.select_next_tests()
        return self.selected.pop(0) if self.selected else None

    def select_next_tests(self) -> list[int]:
        # Presumptive sampling: as many pending tests as have already run are labelled as passing.
        presumed_count = min(len(self.failing) + len(self.passing), len(self.pending))
        passing = self.passing + self.rng.choice(self.pending, presumed_count, replace=False).tolist()
        uses_certainty_sampling = len(self.failing) >= FAILURES_FOR_CERTAINTY
        if uses_certainty_sampling:
            # Undersampling: keeps as many passing tests as there are failures, those least likely to fail.
            tree = DecisionTreeClassifier(class_weight="balanced", random_state=0).fit(
                *self.build_training_set(passing)
            )
            by_failure_probability = tree.predict_proba(self.passed_before[passing])[:, 1].argsort(kind="stable")
            passing = [passing[index] for index in by_failure_probability[: len(self.failing)]]
        svm = SVC(kernel="linear", class_weight="balanced").fit(*self.build_training_set(passing))

        # The tables list tests in order of first failure, so breaking ties by that order would leak data.
        candidates = self.rng.permutation(self.pending)
        distance = svm.decision_function(self.passed_before[candidates])
        ranking = np.argsort(-distance if uses_certainty_sampling else np.abs(distance), kind="stable")
        return [int(test) for test in candidates[ranking[:TESTS_PER_FIT]]]

    def build_training_set(self, passing: list[int]) -> tuple[NDArray[np.float64], list[bool]]:
        return self.passed_before[self.failing + passing], [True] * len(self.failing) + [False] * len(passing)

    def observe(self, session: priolab.Session, verdicts: priolab.Verdicts) -> None:
        self.passed_before = np.column_stack([self.passed_before, verdicts.ran & ~verdicts.failed])


def main(data_directories: list[str]) -> None:
    design = {
        "title": "TERMINATOR beside a random order and smoothed failures",
        "subjects": list(PUBLISHED_MEDIANS) if data_directories else ["*"],
        "suite_count": 3,
        "metrics": ["apfd"],
        "ties": "random",
        "history": {"warm_up": 5, "nameless": "keep" if data_directories else None},
        "techniques": [{"label": "A1", "kind": "random"}, {"label": "B3", "kind": "kp-failures"}],
    }
    synthetic_subjects = [] if data_directories else [simulated.generate_history(seed) for seed in range(2)]
    results = priolab.run(
        design, data_directories or synthetic_subjects, {"D1": Terminator}, out="results/local/terminator", cores="all"
    )
    medians = results.summary.pivot("technique", index="subject", values="median")
    if data_directories:
        medians = medians.with_columns(pl.col("subject").replace_strict(PUBLISHED_MEDIANS).alias("D1 published"))
    with pl.Config(float_precision=1, fmt_str_lengths=40, tbl_hide_dataframe_shape=True):
        print("Median APFD" if data_directories else "Median APFD on SIMULATED histories", medians, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
