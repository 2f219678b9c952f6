"""The base class of techniques, and the factory through which the engine instantiates them."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _core
from ._core import History, Session, Suite, Verdicts
from ._interop import as_list

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class Technique:
    """A test prioritization technique. Only `rank` is required.

    There is one instance for each suite and budget. It returns an order before each session, and then receives the
    verdicts of the tests that ran. A test is identified by its 0-based index in the suite.
    """

    needs_coverage: bool | Literal["optional"] = False
    """Whether `suite.coverage` is available. With "optional", the technique also runs on subjects without coverage."""

    criteria: Sequence[str] = ()
    """The criteria whose columns are concatenated in `suite.coverage`. The default is the experiment's."""

    needs_times: bool = False
    """Whether the technique requires `session.times`."""

    needs_texts: bool = False
    """Whether the technique requires `suite.texts`."""

    revision: str | None = None
    """Allows a later run to reuse this technique's stored scores. Change it whenever its orders would change.

    Changes in the class's source or attributes are detected. Changes in functions or files that it uses are not.
    """

    def start(self, suite: Suite) -> None:
        """Called once, before any other method."""

    def rank(self, session: Session) -> ArrayLike:
        """Orders the session's tests, in one of two ways.

        Floats are priorities, the highest first: one for each test of the suite, or for each of `session.tests`.
        Integers are test indices in execution order. Omitted tests follow in suite order.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method `rank(self, session)`")

    def skip_rank(self, session: Session) -> None:
        """Called instead of `rank` for a build whose order is not used, such as a warm-up build.

        It calls `rank`, in case `observe` depends on that. Override it with a no-op if `rank` is slow or needs `train`.
        """
        self.rank(session)

    def reorder(self, session: Session, test: int, failed: bool | None) -> int | None:
        """Receives the verdict of one test during a session. `failed` is `None` if the test exceeded the budget.

        Returns the test to run next, or `None` for the first remaining test of the ranking.
        """
        return None

    def observe(self, session: Session, verdicts: Verdicts) -> None:
        """Receives the verdicts after a session."""

    def train(self, histories: list[History]) -> None:
        """Called once with the `train_on` subjects. A program among them has one build per version.

        On a CI history, it is called after the warm-up, and the last element of `histories` has the builds so far.
        """


PythonTechnique: TypeAlias = Technique | Callable[[], Technique]
AnyTechnique: TypeAlias = str | Mapping[str, Any] | PythonTechnique


def get_instance(technique: PythonTechnique) -> Technique:
    """Returns `technique` if it is an instance, and otherwise the result of calling it."""
    instance = technique() if callable(technique) and not isinstance(technique, Technique) else technique
    if not isinstance(instance, Technique):
        raise TypeError(
            "expected a subclass of priolab.Technique, an instance of one, a function that returns one, "
            f"or a built-in kind, found {type(instance).__name__}"
        )
    return instance


def create_factory(technique: PythonTechnique) -> _core.TechniqueFactory:
    """Returns a factory that calls a class or function, or deep-copies an instance, for each suite and budget."""
    constructor = functools.partial(copy.deepcopy, technique) if isinstance(technique, Technique) else technique
    instance = get_instance(constructor)

    technique_class = type(instance)
    overridden_methods = [
        name
        for name in ("observe", "train", "reorder")
        if getattr(technique_class, name) is not getattr(Technique, name)
    ]
    return _core.TechniqueFactory(
        constructor=constructor,
        convert_ranking=_convert_ranking,
        name=technique_class.__name__,
        criteria=as_list(instance.criteria) if instance.needs_coverage or instance.criteria else None,
        is_coverage_optional=instance.needs_coverage == "optional",
        needs_times=instance.needs_times,
        needs_texts=instance.needs_texts,
        overridden_methods=overridden_methods,
    )


def _convert_ranking(ranking: Any) -> NDArray[Any]:
    """Converts the return value of `rank` to a one-dimensional array of float64 or int64."""
    import numpy as np

    array = np.asarray(ranking)
    if array.ndim != 1 or array.dtype.kind not in "fiu":
        actual_type = type(ranking).__name__ if array.ndim == 0 else f"{array.dtype} of shape {array.shape}"
        raise TypeError(
            f"`rank` must return priorities (floats) or an order (integers) in one dimension, not {actual_type}"
        )
    if array.dtype.kind != "f":
        return array.astype(np.int64)

    is_pandas_series = hasattr(ranking, "iloc")
    if is_pandas_series and not (ranking.index.dtype.kind in "iu" and ranking.index.is_monotonic_increasing):
        hint = "`.reindex(session.test_names).to_numpy()` puts it in the order of the tests"
        raise TypeError(f"priorities are matched to tests by position, but this series has a custom index; {hint}")
    return array.astype(np.float64)
