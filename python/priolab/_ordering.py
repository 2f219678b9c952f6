"""`order` and `score`: prioritizes a subject's tests once, and evaluates an order."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Literal

from ._background import run_in_background
from ._core import Error
from ._interop import as_list, log_warnings, to_json
from ._subjects import Subject
from ._technique import AnyTechnique, create_factory

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def order(
    subject: Subject,
    technique: AnyTechnique,
    *,
    budget: float | str | timedelta = 100,
    budget_of: Literal["tests", "time"] = "tests",
    ties: str | None = None,
    build: str = "",
    changed_files: Iterable[str] = (),
    features: Mapping[str, ArrayLike] | None = None,
    absent: Literal["waited", "unchanged"] | None = None,
    seed: int = 1,
) -> list[str] | list[int]:
    """Returns the tests to run next, in order: names, or 0-based indices if the subject has no names.

    Args:
        subject: A subject from `load`. If it has a history, that is first replayed to the technique.
        technique: Any value that the `techniques` of `run` accept.
        budget: A percentage, or a duration such as "10m".
        budget_of: Whether a percentage refers to the test count or to the total time.
        ties: The tie-breaking rule.
        build: The name of the next build.
        changed_files: The files that changed in the next build.
        features: The next build's features by name, each with one number per test of the subject. A pandas series
            with a string index is aligned by test name.
        absent: How to treat a test that a past build does not list. The default is "waited" if the subject has
            coverage or was loaded with `tests`.
        seed: The seed of all random choices.
    """
    if absent not in (None, "waited", "unchanged"):
        raise Error(f'`absent` must be "waited" or "unchanged", not {absent!r}')

    factory = None
    parameters: dict[str, Any]
    if isinstance(technique, str):
        parameters = {"kind": technique}
    elif isinstance(technique, Mapping):
        parameters = dict(technique)
    else:
        factory = create_factory(technique)
        parameters = {"kind": factory.name}

    has_test_list = subject._source["tests"] is not None
    if absent is None:
        absent_waited = has_test_list or subject._loaded.has_coverage
    else:
        absent_waited = absent == "waited"
    request = {
        "kind": parameters.pop("kind", ""),
        "parameters": {"ties": ties, **parameters},
        "budget": f"{budget // timedelta(microseconds=1)}us" if isinstance(budget, timedelta) else str(budget),
        "budget_of": budget_of,
        "tests": range(subject.size) if has_test_list else None,
        "absent_waited": absent_waited,
        "build": build,
        "changed_files": as_list(changed_files),
        "seed": seed,
    }
    columns = [(name, _align_feature(name, values, subject)) for name, values in (features or {}).items()]

    def order_tests() -> tuple[list[str], list[int]]:
        return subject._loaded.order_tests(to_json(request), factory, columns)

    # A technique in Python runs on the caller's thread, where debuggers and Ctrl-C work.
    warnings, tests = order_tests() if factory else run_in_background(order_tests)
    log_warnings(warnings)
    names = subject.test_names
    return tests if names is None else [names[test] for test in tests]


def _align_feature(name: str, values: Any, subject: Subject) -> list[float]:
    """Returns the `values` of the feature `name` in the order of the subject's tests."""
    import numpy as np

    has_string_index = hasattr(values, "reindex") and values.index.dtype.kind == "O"
    if has_string_index and subject.test_names:
        if missing_tests := [test for test in subject.test_names if test not in values.index]:
            raise Error(f"the feature `{name}` has no value for `{missing_tests[0]}`")
        values = values.loc[subject.test_names]
    numbers: list[float] = np.asarray(values, float).ravel().tolist()
    return numbers


def score(
    subject: Subject, order: Iterable[str] | Iterable[int], metrics: str | Iterable[str] = ()
) -> dict[str, float]:
    """Returns the scores of an order, by metric name.

    Args:
        subject: A subject from `load`, with faults or coverage.
        order: The tests that run, in order: names, or 0-based indices. It may be a subset of the tests.
        metrics: The metric names. The default is the standard metrics that the subject's data supports.
    """
    index_by_name = {name: index for index, name in enumerate(subject.test_names or [])}
    indices = []
    for test in order:
        index = index_by_name.get(test, -1) if isinstance(test, str) else operator.index(test)
        if index_by_name.get(str(test), index) != index:
            raise Error(f"{test} in `order` could be a test's name or its index; pass the names as strings")
        if not 0 <= index < subject.size:
            raise Error(f"{subject.name} has no test {test!r}; pass names, or indices from 0 to {subject.size - 1}")
        indices.append(index)
    return dict(subject._loaded.score_order(indices, as_list(metrics)))
