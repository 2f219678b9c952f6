"""The arguments of a run, in a form that can be pickled for a worker process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from . import _core
from ._interop import to_json
from ._technique import PythonTechnique, create_factory

Metric: TypeAlias = Callable[[_core.Outcome], float | None]


@dataclass(frozen=True)
class JobSpec:
    settings: dict[str, Any]
    """The fields of `RunArguments` in crates/python/src/run.rs."""
    python_techniques: dict[str, PythonTechnique]
    """The techniques that are written in Python, by their description as JSON."""
    metrics: dict[str, Metric]
    """The metrics that are written in Python, by name."""
    subject_sources: list[dict[str, Any]]
    """The load arguments of each subject that is passed in memory."""

    def create_job(self, subjects: list[_core.Subject]) -> _core.Job:
        """Validates the design. `subjects` are the loaded `subject_sources`."""
        factories = [(key, create_factory(technique)) for key, technique in self.python_techniques.items()]
        metrics = [(name, metric, getattr(metric, "higher_is_better", True)) for name, metric in self.metrics.items()]
        return _core.Job(to_json(self.settings), factories, metrics, subjects)

    def load_subjects(self) -> list[_core.Subject]:
        return [_core.Subject(to_json(source)) for source in self.subject_sources]
