"""`load` and `Subject`: creates subjects from files, arrays and frames."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core, _tables
from ._background import run_in_background
from ._core import Error, History
from ._interop import StrPath, log_warnings, to_json

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Subject:
    """A test pool and its data, as returned by `load`. Its arrays are copies."""

    def __init__(self, source: dict[str, Any], temporary_directory: tempfile.TemporaryDirectory[str]) -> None:
        # Worker processes load the subject again from `source`, so the temporary files must live as long as it does.
        self._source = source
        self._temporary_directory = temporary_directory
        try:
            self._loaded = run_in_background(lambda: _core.Subject(to_json(source)))
        except Error as error:
            raise Error(self._strip_temporary_path(str(error))) from None

    def _strip_temporary_path(self, message: str) -> str:
        return message.replace(self._temporary_directory.name + os.sep, "")

    @property
    def name(self) -> str:
        """The name in experiments and results."""
        return self._loaded.name

    @property
    def size(self) -> int:
        """The number of tests."""
        return self._loaded.size

    @cached_property
    def test_names(self) -> list[str] | None:
        """Each test's name, in the order of the arrays."""
        return self._loaded.copy_test_names()

    @cached_property
    def texts(self) -> list[str] | None:
        """Each test's text."""
        return self._loaded.copy_texts()

    @cached_property
    def coverage(self) -> dict[str, NDArray[Any]]:
        """A matrix of tests by requirements for each criterion: floats for "fep", and booleans for the others."""
        return self._loaded.copy_coverage()

    @cached_property
    def faults(self) -> NDArray[np.bool_] | None:
        """The matrix of tests by the faults that they detect."""
        return self._loaded.copy_faults()

    @cached_property
    def times(self) -> NDArray[np.float64] | None:
        """Each test's duration in seconds."""
        return self._loaded.copy_times()

    @cached_property
    def history(self) -> History | None:
        """The builds, if the subject is a CI history."""
        return self._loaded.copy_history()

    @cached_property
    def suites(self) -> dict[str, list[NDArray[np.int64]]]:
        """The suites of each stored plan, as indices of tests. A technique's `suite.index` is an index into one list."""
        if not self._source["path"]:
            return self._loaded.copy_suites()
        source = to_json({**self._source, "loads_plans": True})
        return run_in_background(lambda: _core.Subject(source)).copy_suites()

    @cached_property
    def versions(self) -> list[list[int]]:
        """The stored versions, each as columns of `faults`. If there are none, a run generates them from its seed."""
        return self._loaded.copy_versions()

    def __repr__(self) -> str:
        return f"<priolab.Subject {self.name!r} of {self.size} tests>"


def load(
    path: StrPath | None = None,
    *,
    name: str | None = None,
    coverage: Any = None,
    faults: Any = None,
    times: Any = None,
    texts: Any = None,
    severities: Any = None,
    history: Any = None,
    tests: StrPath | Iterable[str] | None = None,
    suites: Mapping[str, Iterable[Iterable[int]]] | None = None,
    versions: Iterable[Iterable[int]] = (),
    simulated: bool = False,
    columns: Mapping[str, Any] | None = None,
    format: str | None = None,
) -> Subject:
    """Loads a subject from its directory or file, or creates one from parts.

    Each part is a file, an array, or a pandas or polars frame with the columns that its file would have.

    Args:
        path: A subject's directory, or the file of a CI history.
        name: The name of a subject that is created from parts. The default is "subject".
        coverage: A matrix of tests by requirements for the criterion "statement", or a dict of matrices by criterion.
            The matrix of the criterion "fep" has fault-exposing potentials from 0 to 1.
        faults: A matrix of tests by the faults that they detect.
        times: Each test's duration in seconds.
        texts: Each test's text, such as its source code: a list of strings, or a dict or pandas series by test name.
        severities: Each fault's weight.
        history: A row for each run of a test, with `build`, `test`, `verdict` and optionally `duration`. Or an array of
            builds by tests, oldest first, with 1 for a failure, 0 for a pass and NaN for a test that did not run.
        tests: The complete list of test names, which also names the rows of arrays.
        suites: Plans by name. A plan is a list of suites, and a suite is a list of 0-based test indices.
        versions: Sets of faults that are present together, as 0-based indices.
        simulated: Whether the data is synthetic. Every table and figure is then labelled as such.
        columns: The history's column names, as in an experiment's `[columns]`. This also declares the features.
        format: The same as `--format` on the command line.
    """
    temporary_directory = tempfile.TemporaryDirectory(prefix="priolab-")

    def to_file(file_stem: str, part: Any, write_part: Callable[[Any, Path], Path]) -> Path | None:
        """Returns the path of `part`. An array or frame is first written to a temporary file with `write_part`."""
        if part is None:
            return None
        if isinstance(part, str | os.PathLike):
            return Path(part).absolute()
        return write_part(part, Path(temporary_directory.name, file_stem))

    if coverage is None:
        coverage = {}
    elif not isinstance(coverage, Mapping):
        coverage = {"statement": coverage}
    for criterion in coverage:
        if not criterion.replace("-", "_").isidentifier():
            raise Error(f"the criterion {criterion!r} of `coverage` must be named with letters, digits and hyphens")

    if isinstance(tests, Iterator):
        tests = list(tests)
    elif tests is None and hasattr(history, "__array_interface__") and history.ndim == 2:
        tests = [f"test {index}" for index in range(history.shape[1])]
    _tables.check_indexes_match([*coverage.values(), faults, times])

    parts = {
        "coverage": {
            criterion: to_file(f"coverage-{criterion}", matrix, _tables.write_matrix)
            for criterion, matrix in coverage.items()
        },
        "faults": to_file("faults", faults, _tables.write_matrix),
        "times": to_file("times", times, _tables.write_numbers),
        "texts": to_file("texts", texts, _tables.write_texts),
        "severities": to_file("severities", severities, _tables.write_numbers),
        "history": to_file("history", history, lambda part, stem: _tables.write_history(part, stem, tests)),
        "tests": to_file("tests", tests, _tables.write_names),
        "suites": {plan: [list(suite) for suite in plan_suites] for plan, plan_suites in (suites or {}).items()},
        "versions": [sorted(version) for version in versions],
        "simulated": simulated,
    }
    has_parts = any(parts.values()) or name is not None
    if (path is not None) == has_parts:
        raise TypeError("pass either the `path` of a subject, or its `name` and parts, such as `faults` or `history`")

    absolute_path = None if path is None else Path(path).absolute()
    source = {**parts, "path": absolute_path, "name": name or "subject", "columns": columns, "format": format}
    subject = Subject(source, temporary_directory)
    log_warnings(subject._strip_temporary_path(warning) for warning in subject._loaded.warnings)
    return subject
