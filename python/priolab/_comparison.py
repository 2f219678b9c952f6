"""`compare`: the differences between two results directories."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from . import _core
from ._background import run_in_background
from ._interop import StrPath

if TYPE_CHECKING:
    import polars as pl


class Differences:
    """The result of `compare`. It is truthy if any cell differs, and is displayed as on the command line."""

    def __init__(self, fields_json: str, text: str) -> None:
        self._fields = json.loads(fields_json)
        self._text = text

    @property
    def cells(self) -> pl.DataFrame:
        """A row for each cell that differs. A mean is null if that directory lacks the cell."""
        import polars as pl

        schema = {
            "subject": pl.String,
            "suites": pl.String,
            "budget": pl.Float64,
            "technique": pl.String,
            "metric": pl.String,
            "first_mean": pl.Float64,
            "second_mean": pl.Float64,
            "changed_score_count": pl.Int64,
        }
        return pl.DataFrame(self._fields["cells"], schema)

    @property
    def inputs(self) -> pl.DataFrame:
        """A row for each input that differs, with its `name` and its `first` and `second` value."""
        import polars as pl

        return pl.DataFrame(self._fields["inputs"], dict.fromkeys(["name", "first", "second"], pl.String))

    def __bool__(self) -> bool:
        return bool(self._fields["cells"])

    def __repr__(self) -> str:
        return self._text


def compare(first: StrPath, second: StrPath) -> Differences:
    """Compares the cells and the inputs of two results directories."""
    return Differences(*run_in_background(lambda: _core.compare(first, second)))
