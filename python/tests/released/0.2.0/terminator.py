"""TERMINATOR (Yu et al. 2019) as Ling, Agrawal and Menzies ran it under the name D1, beside their medians.

    priolab fetch ling
    python python/examples/terminator.py data/ling

Without a folder it runs on simulated histories. Where their code ranks by Platt's probabilities, which it does only
from the 20th failure of a build, this ranks by the SVM's own distance.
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
PUBLISHED = {
    "TCT_Unidata@thredds": 67,
    "TCT_languagetool-org@languagetool": 65,
    "TCT_openSUSE@open-build-service": 59,
}
TESTS_PER_FIT = 10
FAILURES_FOR_CERTAINTY = 20


class Terminator(priolab.Technique):
    """Runs tests at random until one fails. Then an SVM learns from this build's verdicts, with each test's earlier
    verdicts as its features, and picks the next few: those it is least sure of, or once many have failed the likeliest
    to fail."""

    def start(self, suite: priolab.Suite) -> None:
        self.rng = np.random.default_rng(suite.seed)
        self.passed_before = np.zeros((suite.size, 0))

    def rank(self, session: priolab.Session) -> NDArray[np.int64]:
        self.failing: list[int] = []
        self.passing: list[int] = []
        self.picked: list[int] = []
        self.waiting: list[int] = session.tests.tolist()
        return self.rng.permutation(session.tests)

    def reorder(self, session: priolab.Session, test: int, failed: bool | None) -> int | None:
        self.waiting.remove(test)
        if failed is not None:
            (self.failing if failed else self.passing).append(test)
        if not self.picked and self.failing and self.passed_before.size:
            self.picked = self.pick()
        return self.picked.pop(0) if self.picked else None

    def pick(self) -> list[int]:
        # As many waiting tests as have run are presumed to pass.
        count = min(len(self.failing) + len(self.passing), len(self.waiting))
        passing = self.passing + self.rng.choice(self.waiting, count, replace=False).tolist()
        is_certain = len(self.failing) >= FAILURES_FOR_CERTAINTY
        if is_certain:
            # Only the clearest passes are kept, as many as there are failures.
            tree = DecisionTreeClassifier(class_weight="balanced", random_state=0).fit(*self.examples(passing))
            clearest = tree.predict_proba(self.passed_before[passing])[:, 1].argsort(kind="stable")
            passing = [passing[place] for place in clearest[: len(self.failing)]]
        svm = SVC(kernel="linear", class_weight="balanced").fit(*self.examples(passing))
        # Shuffled, since the tables' own order of tests tells which will fail next.
        candidates = self.rng.permutation(self.waiting)
        distance = svm.decision_function(self.passed_before[candidates])
        best = np.argsort(-distance if is_certain else np.abs(distance), kind="stable")
        return [int(test) for test in candidates[best[:TESTS_PER_FIT]]]

    def examples(self, passing: list[int]) -> tuple[NDArray[np.float64], list[bool]]:
        return self.passed_before[self.failing + passing], [True] * len(self.failing) + [False] * len(passing)

    def observe(self, session: priolab.Session, verdicts: priolab.Verdicts) -> None:
        self.passed_before = np.column_stack([self.passed_before, verdicts.ran & ~verdicts.failed])


def main(folders: list[str]) -> None:
    design = {
        "title": "TERMINATOR beside a random order and smoothed failures",
        "subjects": list(PUBLISHED) if folders else ["*"],
        "suite_count": 3,
        "metrics": ["apfd"],
        "ties": "random",
        "history": {"warm_up": 5, "nameless": "keep" if folders else None},
        "techniques": [{"label": "A1", "kind": "random"}, {"label": "B3", "kind": "kp-failures"}],
    }
    made_up = [] if folders else [simulated.history(number) for number in range(2)]
    results = priolab.run(design, folders or made_up, {"D1": Terminator}, out="results/local/terminator", cores="all")
    medians = results.summary.pivot("technique", index="subject", values="median")
    if folders:
        medians = medians.with_columns(pl.col("subject").replace_strict(PUBLISHED).alias("D1 published"))
    with pl.Config(float_precision=1, fmt_str_lengths=40, tbl_hide_dataframe_shape=True):
        print("Median APFD" if folders else "Median APFD on SIMULATED histories", medians, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
