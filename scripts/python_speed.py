"""Benchmarks KP as a built-in technique, a Python class and an external program, on Experiment II with one core.

Usage: python scripts/python_speed.py DATA_DIRECTORY [SUITE_COUNT]
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import priolab

EXTERNAL_KP = {"kind": "command", "command": [sys.executable, Path(__file__).absolute().with_name("kp.py")]}


class PythonKP(priolab.Technique):
    def start(self, suite: priolab.Suite) -> None:
        self.priorities = np.ones(suite.size)

    def rank(self, session: priolab.Session) -> NDArray[np.float64]:
        return self.priorities

    def observe(self, session: priolab.Session, verdicts: priolab.Verdicts) -> None:
        self.priorities = 0.5 * ~verdicts.ran + 0.5 * self.priorities


def get_cpu_seconds() -> float:
    """Return the user and system CPU time of this process and its children."""
    return sum(os.times()[:4])


def main(data_directory: str, suite_count: str = "1000") -> None:
    design = {
        "subjects": ["printtokens", "printtokens2", "replace", "schedule", "schedule2", "space", "tcas", "totinfo"],
        "suites": ["bigcov"],
        "suite_count": int(suite_count),
        "budgets": [5, 10, 15, 20, 30],
        "ties": "suite-order",
        "metrics": ["apfd-detected", "napfd"],
    }
    score_frames = []
    implementations: dict[str, Any] = {"built-in": "kp", "Python class": PythonKP, "external program": EXTERNAL_KP}
    for name, technique in implementations.items():
        with tempfile.TemporaryDirectory() as output_directory:
            start_time = get_cpu_seconds()
            results = priolab.run(
                design, data_directory, {"KP": technique}, out=output_directory, cores=1, every_session=True
            )
            print(f"{name}: {get_cpu_seconds() - start_time:.2f} CPU seconds")
        score_frames.append(results.observations)

    are_all_equal = all(frame.equals(score_frames[0]) for frame in score_frames)
    print(f"{score_frames[0].height} scores, all equal: {are_all_equal}")


if __name__ == "__main__":
    main(*sys.argv[1:])
