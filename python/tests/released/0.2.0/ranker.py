"""A gradient-boosted ranker, trained on six projects and tested on six others.

    priolab fetch ling
    python python/examples/ranker.py data/ling

Without a folder it runs on simulated histories.
"""

import sys

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

import priolab
import simulated

TRAINING = [
    "TCT_deeplearning4j@deeplearning4j",
    "TCT_diaspora@diaspora",
    "TCT_middleman@middleman",
    "TCT_puppetlabs@puppet",
    "TCT_square@okhttp",
    "TCT_structr@structr",
]
TESTING = [
    "TCT_Graylog2@graylog2-server",
    "TCT_loomio@loomio",
    "TCT_nutzam@nutz",
    "TCT_parsl@parsl",
    "TCT_radical-sybertools@radical",
    "TCT_rspec@rspec-core",
]
SMOOTHING_RATES = np.array([0.05, 0.2, 0.5, 0.9])


class Record:
    """Each test's past. Training and ranking share it, so that a feature means the same in both."""

    def __init__(self, tests: int) -> None:
        self.smoothed = np.zeros((tests, len(SMOOTHING_RATES)))
        self.runs, self.failures, self.passes_since, self.streak = np.zeros((4, tests))

    def add(self, ran: NDArray[np.bool_], failed: NDArray[np.bool_]) -> None:
        self.smoothed[ran] += SMOOTHING_RATES * (failed[ran, None] - self.smoothed[ran])
        self.runs += ran
        self.failures += failed
        self.passes_since = np.where(failed, 0, self.passes_since + ran)
        self.streak = np.where(ran & ~failed, 0, self.streak + failed)

    def features(self) -> NDArray[np.float64]:
        rate = self.failures / np.maximum(self.runs, 1)
        return np.column_stack([self.smoothed, rate, self.failures, self.passes_since, self.streak])


class Ranker(priolab.Technique):
    def start(self, suite: priolab.Suite) -> None:
        self.subject, self.record = suite.subject, Record(suite.size)
        self.model = HistGradientBoostingClassifier(max_iter=50, max_depth=4, random_state=suite.seed)

    def train(self, histories: list[priolab.History]) -> None:
        rows, labels = [], []
        for history in histories:
            if history.subject == self.subject:
                continue
            record = Record(history.ran.shape[1])
            for ran, failed in zip(history.ran, history.failed, strict=True):
                known = ran & (record.failures > 0)
                rows.append(record.features()[known])
                labels.append(failed[known])
                record.add(ran, failed)
        self.model.fit(np.concatenate(rows), np.concatenate(labels))

    def skip_rank(self, session: priolab.Session) -> None:
        """The warm-up comes before the training."""

    def rank(self, session: priolab.Session) -> NDArray[np.float64]:
        return np.asarray(self.model.decision_function(self.record.features()[session.tests]))

    def observe(self, session: priolab.Session, verdicts: priolab.Verdicts) -> None:
        self.record.add(verdicts.ran, verdicts.failed)


def main(folders: list[str]) -> None:
    made_up = [] if folders else [simulated.history(number) for number in range(6)]
    names = [subject.name for subject in made_up]
    design = {
        "title": "A boosted ranker on projects that it was not trained on",
        "subjects": names[3:] or TESTING,
        "metrics": ["apfd"],
        "ties": "random",
        # These tables list only tests that fail at some time, so one that has not failed yet is sure to.
        "history": {"warm_up": 5, "tests": "failed-before", "train_on": names[:3] or TRAINING},
        "techniques": [{"kind": "kp-failures"}, {"kind": "recently-failed"}, {"kind": "random"}],
    }
    print(priolab.run(design, folders or made_up, {"boosted": Ranker}, out="results/local/ranker", cores="all"))


if __name__ == "__main__":
    main(sys.argv[1:])
