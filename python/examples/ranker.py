"""A gradient-boosted ranker, trained on six projects and tested on six others.

    priolab fetch ling
    python python/examples/ranker.py data/ling

Without a data directory, it runs on simulated histories.
"""

import sys

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

import priolab
import simulated

TRAINING_SUBJECTS = [
    "TCT_deeplearning4j@deeplearning4j",
    "TCT_diaspora@diaspora",
    "TCT_middleman@middleman",
    "TCT_puppetlabs@puppet",
    "TCT_square@okhttp",
    "TCT_structr@structr",
]
TEST_SUBJECTS = [
    "TCT_Graylog2@graylog2-server",
    "TCT_loomio@loomio",
    "TCT_nutzam@nutz",
    "TCT_parsl@parsl",
    "TCT_radical-sybertools@radical",
    "TCT_rspec@rspec-core",
]
SMOOTHING_RATES = np.array([0.05, 0.2, 0.5, 0.9])


class FailureStatistics:
    """Each test's past verdicts. Training and ranking share this class, so their features are identical."""

    def __init__(self, test_count: int) -> None:
        self.smoothed = np.zeros((test_count, len(SMOOTHING_RATES)))
        self.run_count = np.zeros(test_count)
        self.failure_count = np.zeros(test_count)
        self.passes_since_failure = np.zeros(test_count)
        self.failure_streak = np.zeros(test_count)

    def add_build(self, ran: NDArray[np.bool_], failed: NDArray[np.bool_]) -> None:
        self.smoothed[ran] += SMOOTHING_RATES * (failed[ran, None] - self.smoothed[ran])
        self.run_count += ran
        self.failure_count += failed
        self.passes_since_failure = np.where(failed, 0, self.passes_since_failure + ran)
        self.failure_streak = np.where(ran & ~failed, 0, self.failure_streak + failed)

    def compute_features(self) -> NDArray[np.float64]:
        failure_rate = self.failure_count / np.maximum(self.run_count, 1)
        return np.column_stack(
            [self.smoothed, failure_rate, self.failure_count, self.passes_since_failure, self.failure_streak]
        )


class Ranker(priolab.Technique):
    def start(self, suite: priolab.Suite) -> None:
        self.subject = suite.subject
        self.statistics = FailureStatistics(suite.size)
        self.model = HistGradientBoostingClassifier(max_iter=50, max_depth=4, random_state=suite.seed)

    def train(self, histories: list[priolab.History]) -> None:
        feature_rows = []
        labels = []
        for history in histories:
            if history.subject == self.subject:
                continue
            statistics = FailureStatistics(history.ran.shape[1])
            for ran, failed in zip(history.ran, history.failed, strict=True):
                is_sample = ran & (statistics.failure_count > 0)
                feature_rows.append(statistics.compute_features()[is_sample])
                labels.append(failed[is_sample])
                statistics.add_build(ran, failed)
        self.model.fit(np.concatenate(feature_rows), np.concatenate(labels))

    def skip_rank(self, session: priolab.Session) -> None:
        """Does nothing, since the model is not trained until after the warm-up."""

    def rank(self, session: priolab.Session) -> NDArray[np.float64]:
        return np.asarray(self.model.decision_function(self.statistics.compute_features()[session.tests]))

    def observe(self, session: priolab.Session, verdicts: priolab.Verdicts) -> None:
        self.statistics.add_build(verdicts.ran, verdicts.failed)


def main(data_directories: list[str]) -> None:
    synthetic_subjects = [] if data_directories else [simulated.generate_history(seed) for seed in range(6)]
    names = [subject.name for subject in synthetic_subjects]
    design = {
        "title": "A boosted ranker on projects that it was not trained on",
        "subjects": names[3:] or TEST_SUBJECTS,
        "metrics": ["apfd"],
        "ties": "random",
        # These tables list only tests that eventually fail, so including a test before its first failure leaks data.
        "history": {"warm_up": 5, "tests": "failed-before", "train_on": names[:3] or TRAINING_SUBJECTS},
        "techniques": [{"kind": "kp-failures"}, {"kind": "recently-failed"}, {"kind": "random"}],
    }
    print(
        priolab.run(
            design, data_directories or synthetic_subjects, {"boosted": Ranker}, out="results/local/ranker", cores="all"
        )
    )


if __name__ == "__main__":
    main(sys.argv[1:])
