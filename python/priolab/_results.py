"""The results of a run as polars frames, and their display in a notebook."""

from __future__ import annotations

import base64
import html
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _core
from ._background import run_in_background
from ._core import Error
from ._explanation import Explanation
from ._interop import StrPath, to_json

if TYPE_CHECKING:
    import polars as pl

# The files that a results directory may lack, each with the hint for its error message.
OPTIONAL_FILE_HINTS = {
    "observations.parquet": "they are not published; run the experiment again",
    "orders.parquet": "run with `orders=True`",
    "timings.csv": "run with `timings=True`",
}


class Results:
    """The tables of a run as polars frames, with the columns of the files in the results directory.

    All data is held in memory, so a later run into the same directory does not change it.
    """

    def __init__(self, tables: _core.Results, folder: Path, job: _core.Job | None = None) -> None:
        self.folder = folder.absolute()
        """The results directory, with report.html and a file for each table and figure."""
        self._tables = tables
        self._job = job
        self._files = {name: (folder / name).read_bytes() for name in OPTIONAL_FILE_HINTS if (folder / name).exists()}
        self.figures = {path.stem: path.read_text("utf-8") for path in sorted(folder.glob("figures/*.svg"))}
        """Each figure as SVG, by name."""

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row for each subject, plan, budget, technique and metric."""
        return self._build_frame("summary")

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """A row for each statistical test or effect size."""
        return self._build_frame("comparisons")

    @cached_property
    def blocks(self) -> pl.DataFrame:
        """On a CI history, the mean score of each block of consecutive builds."""
        return self._build_frame("blocks")

    @cached_property
    def bands(self) -> pl.DataFrame:
        """The variation of each mean over random samples of versions, if the experiment has `[bands]`."""
        return self._build_frame("bands")

    @cached_property
    def joint(self) -> pl.DataFrame:
        """The joint test against published means, if the experiment has `[joint]`."""
        return self._build_frame("joint")

    @cached_property
    def screening(self) -> pl.DataFrame:
        """A row for each variant of a sweep."""
        return self._build_frame("screening")

    @cached_property
    def observations(self) -> pl.DataFrame:
        """Each suite's mean, or with `every_session` each session's score."""
        return self._read_parquet("observations.parquet")

    @cached_property
    def orders(self) -> pl.DataFrame:
        """The order of each build of a CI history, if the run kept them."""
        return self._read_parquet("orders.parquet")

    @cached_property
    def timings(self) -> pl.DataFrame:
        """Each technique's time to train and to order, if the run measured them."""
        import polars as pl

        label_types = dict.fromkeys(["subject", "suites", "technique"], pl.String)
        frame = pl.read_csv(
            self._get_file_contents("timings.csv"), schema_overrides=label_types, infer_schema_length=None
        )
        unescaped_columns = [
            pl.Series(name, map(_core.unescape_formula, frame[name]), pl.String) for name in label_types
        ]
        return frame.with_columns(unescaped_columns)

    def explain(
        self,
        technique: str,
        *,
        subject: str | None = None,
        suite: int | None = None,
        session: int | None = None,
        versus: str | None = None,
        suites: str | None = None,
        budget: float | None = None,
        metric: str | None = None,
    ) -> Explanation:
        """Replays one session, or without `suite` and `session` lists those in which `technique` loses most.

        The arguments are the options of `priolab explain`, so `suite` and `session` count from 1. It reads the results
        directory. Only the results that `run` returned can replay a technique in Python.
        """
        request = {
            "technique": technique,
            "subject": subject,
            "suite": suite,
            "session": session,
            "versus": versus,
            "suites": suites,
            "budget": budget,
            "metric": metric,
        }
        return Explanation(*_core.explain(self.folder, to_json(request), self._job))

    def _build_frame(self, table: str) -> pl.DataFrame:
        import polars as pl

        columns = self._tables.get_columns(table)
        return pl.DataFrame([pl.Series(name, values, getattr(pl, dtype)) for name, dtype, values in columns])

    def _read_parquet(self, name: str) -> pl.DataFrame:
        import polars as pl

        # The other frames have string labels, and a join needs equal types.
        return pl.read_parquet(self._get_file_contents(name)).cast({pl.Categorical: pl.String})

    def _get_file_contents(self, name: str) -> bytes:
        if name not in self._files:
            raise Error(f"these results have no {name}; {OPTIONAL_FILE_HINTS[name]}")
        return self._files[name]

    def __repr__(self) -> str:
        return f"{self._tables.render_text()}\nReport: {self.folder / 'report.html'}"

    def _repr_html_(self) -> str:
        elements = [f'<pre style="font-family: monospace">{html.escape(repr(self))}</pre>']
        for name, svg in self.figures.items():
            source = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
            elements.append(f'<p><img alt="{html.escape(name)}" style="max-width: 100%" src="{source}"></p>')
        return "".join(elements)


def read_results(directory: StrPath) -> Results:
    """Opens the results directory at `directory`, and writes nothing."""
    return Results(run_in_background(lambda: _core.Results.read(directory)), Path(directory))


def report(folder: StrPath, design: StrPath | Mapping[str, Any] | None = None) -> Results:
    """Renders the tables, figures and HTML report of the results directory `folder` again.

    With a `design`, which is given as for `run`, its tables, statistical tests and claims are first computed from the
    stored scores. That needs no data. The run's techniques in Python are included, unless `design` lists any.
    """
    if design is None:
        return Results(run_in_background(lambda: _core.Results.render_report(folder)), Path(folder))

    name = "python" if isinstance(design, Mapping) else os.fspath(design)
    table_json = to_json(design) if isinstance(design, Mapping) else None
    return Results(run_in_background(lambda: _core.Results.report_experiment(folder, name, table_json)), Path(folder))


def export_scores(directory: StrPath, path: StrPath) -> None:
    """Writes every stored score of the results directory at `directory` to a CSV file, with one row per session."""
    run_in_background(lambda: _core.export_scores(directory, path))
