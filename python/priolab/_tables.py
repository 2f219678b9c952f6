"""Writes arrays and frames as the files that priolab reads, so that both pass through the same validation.

Each `write_` function adds an extension to `stem`, writes that file, and returns its path.
"""

from __future__ import annotations

import csv
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._core import Error

if TYPE_CHECKING:
    import polars as pl


def to_polars(frame: Any, index_name: str = "test") -> pl.DataFrame:
    """Converts a pandas or polars frame.

    A pandas index becomes a column if it is named, or holds dates or strings. An unnamed index of strings is given
    the column name `index_name`.
    """
    import polars as pl

    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "columns"):
        raise TypeError(f"expected a path, or a pandas or polars frame, found {type(frame).__name__}")

    if frame.index.names != [None]:
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    elif frame.index.dtype.kind == "M" and "date" not in frame.columns:
        frame = frame.rename_axis("date").reset_index()
    elif frame.index.dtype.kind == "O" and index_name not in frame.columns:
        frame = frame.rename_axis(index_name).reset_index()
    return pl.DataFrame([_convert_series(str(name), series) for name, series in frame.items()])


def _convert_series(name: str, series: Any) -> pl.Series:
    """Converts a pandas series. Unlike `polars.from_pandas`, this does not require pyarrow."""
    import numpy as np
    import polars as pl

    is_temporal = series.dtype.kind in "Mm"
    if is_temporal:
        return pl.Series(name, series.to_numpy(f"{series.dtype.kind}8[ns]"))
    array = series.to_numpy()
    if _is_numeric(array):
        return pl.Series(name, array, nan_to_null=True)
    cells = series.astype(object).where(series.notna(), None).tolist()
    return pl.Series(name, [list(cell) if isinstance(cell, set | np.ndarray) else cell for cell in cells], strict=False)


def _is_numeric(array: Any) -> bool:
    """Whether a NumPy array holds booleans, integers or floats."""
    return array.dtype.kind in "biuf"


def _is_binary(array: Any) -> bool:
    """Whether a NumPy array holds only booleans, or only 0 and 1."""
    if array.dtype == bool:
        return True
    return _is_numeric(array) and bool(((array == 0) | (array == 1)).all())


def check_indexes_match(parts: Iterable[Any]) -> None:
    """Rejects pandas parts with different integer indexes, since rows without names are joined by position."""
    pandas_parts = [part for part in parts if hasattr(part, "iloc") and part.index.names == [None]]
    indexes = [part.index for part in pandas_parts if part.index.dtype.kind in "iu" and not _has_name_column(part)]
    if any(len(index) == len(indexes[0]) and not index.equals(indexes[0]) for index in indexes):
        raise Error("the parts have different indexes; name each index `test` to join by it, or reset them")


def _has_name_column(frame: Any) -> bool:
    column_names = [str(name).lower() for name in getattr(frame, "columns", ())]
    return any(name.startswith("test") or name in ("id", "name") for name in column_names)


def to_csv_strings(table: pl.DataFrame) -> pl.DataFrame:
    """Converts each cell to the string that a CSV file of `table` would contain."""
    import polars as pl

    return pl.read_csv(table.write_csv(float_scientific=False).encode(), infer_schema=False)


def write_table(frame: Any, stem: Path, null_value: str = "", list_suffix: str = "") -> Path:
    """Writes `frame` as CSV. A list cell is joined with semicolons and followed by `list_suffix`."""
    import polars as pl

    table = to_polars(frame).with_columns(pl.col(pl.List(pl.Null)).cast(pl.List(pl.String)))
    table = table.with_columns(pl.col(pl.List(pl.String)).list.join(";") + list_suffix)
    duration_columns = [name for name, dtype in table.schema.items() if dtype == pl.Duration]
    table = table.with_columns(pl.col(duration_columns).dt.total_nanoseconds().cast(pl.String) + " ns")

    path = stem.with_suffix(".csv")
    table.write_csv(path, float_scientific=False, null_value=null_value)
    return path


def write_history(history: Any, stem: Path, tests: Any) -> Path:
    """Writes a frame of runs, or an array of builds by tests whose columns are named by `tests`."""
    import numpy as np
    import polars as pl

    if not isinstance(history, np.ndarray):
        # A list of changed files that contains a semicolon is not split at commas.
        return write_table(history, stem, list_suffix=";")

    failure_matrix: Any = np.asarray(history).astype(float) if _is_numeric(history) else np.empty(0)
    if failure_matrix.ndim != 2 or not np.isin(failure_matrix[~np.isnan(failure_matrix)], (0, 1)).all():
        raise Error("a `history` array must have a row per build and a column per test, with 1 for a failure")
    names = [] if isinstance(tests, str | os.PathLike) else _extract_names(tests)
    if len(names) != failure_matrix.shape[1]:
        raise Error(f"`history` has {failure_matrix.shape[1]} columns; pass `tests` as a list with a name for each")

    build_indices, test_indices = np.nonzero(~np.isnan(failure_matrix))
    runs = {
        "build": build_indices + 1,
        "test": pl.Series(names).gather(test_indices),
        "failed": failure_matrix[build_indices, test_indices].astype(int),
    }
    return write_table(pl.DataFrame(runs), stem)


def write_matrix(matrix: Any, stem: Path) -> Path:
    """Writes a frame with test names as CSV, and any other matrix as lines of 0 and 1, or of weights for `fep`."""
    import numpy as np

    if hasattr(matrix, "columns"):
        original_width = len(matrix.columns)
        matrix = to_polars(matrix)
        has_index_column = matrix.width > original_width
        # In a CSV file without test names, the header could be mistaken for a row.
        if has_index_column or _has_name_column(matrix) or not _is_numeric(matrix[:, 0].to_numpy()):
            return write_table(matrix, stem)

    cells = matrix.toarray() if hasattr(matrix, "toarray") else np.asarray(matrix)
    if stem.name == "coverage-fep":
        if cells.ndim != 2 or not _is_numeric(cells):
            raise Error("`coverage-fep` must be a matrix of numbers from 0 to 1, with a row for each test")
        path = stem.with_suffix(".csv")
        np.savetxt(path, cells, "%.17g", delimiter=",")
        return path

    if cells.ndim != 2 or not _is_binary(cells):
        raise Error(f"`{stem.name}` must be a matrix of booleans, or of 0 and 1, with a row for each test")
    text = np.full((cells.shape[0], cells.shape[1] + 1), ord("\n"), np.uint8)
    text[:, :-1] = cells.astype(np.uint8) + ord("0")

    path = stem.with_suffix(".matrix")
    text.tofile(path)
    return path


def write_numbers(numbers: Any, stem: Path) -> Path:
    """Writes the times or severities in a frame, series or array. `stem.name` selects the column names."""
    import numpy as np

    is_severities = stem.name == "severities"
    index_name = "fault" if is_severities else "test"
    value_name = "severity" if is_severities else "time"
    if hasattr(numbers, "columns"):
        table = to_polars(numbers, index_name).rename({"0": value_name}, strict=False)
        return write_table(table, stem, null_value="NaN")
    if hasattr(numbers, "to_frame"):
        # A series name such as `time_ms` specifies the unit.
        keeps_name = not is_severities and any(word in str(numbers.name).lower() for word in ("time", "duration"))
        return write_numbers(numbers.to_frame(numbers.name if keeps_name else value_name), stem)

    values = np.asarray(numbers)
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.ndim != 1 or values.dtype.kind not in "fiu":
        raise Error(
            f"`{stem.name}` must be a one-dimensional array of numbers, not {values.dtype} of shape {values.shape}"
        )

    path = stem.with_suffix(".txt")
    np.savetxt(path, values, "%.17g")
    return path


def write_texts(texts: Any, stem: Path) -> Path:
    """Writes the texts in a frame, a dict or a series. Those without test names are joined by position."""
    if hasattr(texts, "columns"):
        return write_table(texts, stem)

    is_named_series = hasattr(texts, "iloc") and (texts.index.dtype.kind == "O" or texts.index.name is not None)
    rows: list[tuple[Any, ...]]
    if is_named_series or isinstance(texts, Mapping):
        rows = [("test", "text"), *texts.items()]
    else:
        rows = [("text",), *((text,) for text in texts)]
    for *_, text in rows:
        if not isinstance(text, str):
            raise Error(f"`texts` must contain a string for each test, found {type(text).__name__}")

    path = stem.with_suffix(".csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    return path


def _extract_names(names: Any) -> list[str]:
    """Returns the items of an iterable, or the first column of a frame, as strings."""
    if hasattr(names, "columns"):
        names = to_polars(names).to_series()
    return [str(name) for name in names]


def write_names(names: Any, stem: Path) -> Path:
    lines = ["test"]
    for name in _extract_names(names):
        if len(name.strip().splitlines()) != 1:
            raise Error(f"{name!r} in `tests` is not a valid name; a name is one line of text")
        lines.append('"' + name.replace('"', '""') + '"')

    path = stem.with_suffix(".txt")
    path.write_text("\n".join(lines), "utf-8")
    return path
