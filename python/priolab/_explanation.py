"""`Explanation`: one session of a run test by test, or the sessions in which a technique loses most."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._core import Error

if TYPE_CHECKING:
    import polars as pl


class Explanation:
    """The result of `Results.explain`. Printing it gives the text of `priolab explain`."""

    def __init__(self, json_text: str, text: str, figure: Path | None) -> None:
        self.data: dict[str, Any] = json.loads(json_text)
        """The object that `priolab explain --json` prints."""
        self.figure = figure
        """The SVG file with both fault detection curves, if a session is compared with `versus`."""
        self._text = text

    @property
    def tests(self) -> pl.DataFrame:
        """The session's tests in execution order, with `name`, `priority`, `executed` and `faults`."""
        return self._build_frame("tests", "pass `suite` and `session` to select a session")

    @property
    def losses(self) -> pl.DataFrame:
        """The sessions with the technique's largest score deficits, in descending order."""
        return self._build_frame("losses", "omit `suite` and `session` to list them")

    def _build_frame(self, key: str, hint: str) -> pl.DataFrame:
        import polars as pl

        if key not in self.data:
            raise Error(f"this explanation has no {key}; {hint}")
        return pl.DataFrame(self.data[key], infer_schema_length=None)

    def __repr__(self) -> str:
        return self._text
