"""A laboratory for test case prioritization.

`run` an experiment, `load` a subject, `order` its tests, or `score` an order.

A custom technique is a subclass of `Technique`.
"""

from . import _core
from ._comparison import Differences, compare
from ._core import Build, Error, History, Outcome, Session, Suite, TechniqueError, Verdicts
from ._explanation import Explanation
from ._ordering import order, score
from ._predictions import Predictions
from ._results import Results, export_scores, read_results, report
from ._running import run
from ._subjects import Subject, load
from ._technique import Technique

__all__ = [
    "Build",
    "Differences",
    "Error",
    "Explanation",
    "History",
    "Outcome",
    "Predictions",
    "Results",
    "Session",
    "Subject",
    "Suite",
    "Technique",
    "TechniqueError",
    "Verdicts",
    "compare",
    "export_scores",
    "load",
    "order",
    "read_results",
    "report",
    "run",
    "score",
]
__version__ = _core.VERSION
