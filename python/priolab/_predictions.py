"""A technique that orders tests by a table of precomputed predictions."""

from __future__ import annotations

import copy
import os
from typing import TYPE_CHECKING, Any

from ._core import Error, Session, Suite, read_predictions
from ._tables import to_csv_strings, to_polars
from ._technique import Technique

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import NDArray


class Predictions(Technique):
    """Orders each build's tests by an externally computed prediction, highest first.

    Each test of each scored build needs a prediction. priolab cannot detect data leakage in the predictions.

    Args:
        table: A pandas or polars frame, or a CSV or Parquet file, with the columns `build`, `test` and `column`.
            With several histories it also needs `subject`. A `class` column is a prefix of the name, as in a history.
        column: The name of the column with the predictions.
    """

    def __init__(self, table: Any, column: str = "prediction") -> None:
        import polars as pl

        frame, key_columns = _normalize_table(_read_table(table, column), column)
        duplicates = frame.filter(frame.select(key_columns).is_duplicated())
        if duplicates.height:
            duplicate = duplicates.row(0, named=True)
            raise Error(
                f"there are two predictions for `{duplicate['test']}` in build `{duplicate['build']}`; keep one"
            )

        # Test names are dictionary-encoded, so that `rank` can look up predictions with array indexing.
        self._code_by_name = {name: code for code, name in enumerate(frame["test"].unique())}
        frame = frame.with_columns(pl.col("test").replace_strict(self._code_by_name, return_dtype=pl.Int64))
        self._has_subject_column = "subject" in key_columns
        self._rows_by_build = {
            build_key: (rows["test"].to_numpy(), rows["prediction"].to_numpy())
            for build_key, rows in frame.group_by(key_columns[:-1])
        }

    def __deepcopy__(self, memo: object) -> Predictions:
        """Returns a shallow copy, since the table is immutable."""
        return copy.copy(self)

    def start(self, suite: Suite) -> None:
        import numpy as np

        self._key_prefix = (suite.subject,) if self._has_subject_column else ()
        self._code_by_test = np.empty(0, np.int64)

    def skip_rank(self, session: Session) -> None:
        """Does nothing, since the warm-up needs no predictions."""

    def rank(self, session: Session) -> NDArray[np.float64]:
        import numpy as np

        if session.build is None:
            raise Error("`Predictions` requires a CI history, but this subject has no builds")
        rows = self._rows_by_build.get((*self._key_prefix, session.build.name))
        if rows is None:
            raise Error("there are no predictions for this build; add them, or include the build in `warm_up`")
        codes, predictions = rows

        unknown_code = len(self._code_by_name)
        if new_names := session.test_names[len(self._code_by_test) :]:
            new_codes = [self._code_by_name.get(name, unknown_code) for name in new_names]
            self._code_by_test = np.append(self._code_by_test, new_codes)

        prediction_by_code = np.full(unknown_code + 1, np.nan)
        prediction_by_code[codes] = predictions
        priorities: NDArray[np.float64] = prediction_by_code[self._code_by_test[session.tests]]
        missing_tests = session.tests[np.isnan(priorities)]
        if missing_tests.size:
            raise Error(f"the prediction for `{session.test_names[missing_tests[0]]}` is missing or not a number")
        return priorities


def _normalize_table(frame: pl.DataFrame, prediction_column: str) -> tuple[pl.DataFrame, list[str]]:
    """Returns a frame of string key columns and a float `prediction`, and the key column names, with `test` last."""
    import polars as pl

    column_names = {name.strip().lower(): name for name in frame.columns}
    key_columns = ["subject", "build", "test"] if "subject" in column_names else ["build", "test"]
    if missing_columns := [name for name in [*key_columns, prediction_column] if name.lower() not in column_names]:
        raise Error(f"the predictions have no column `{missing_columns[0]}`, only {', '.join(frame.columns)}")

    has_class_column = "class" in column_names
    text_columns = [*key_columns, "class"] if has_class_column else key_columns
    keys = to_csv_strings(frame.select(pl.col(column_names[name]).alias(name) for name in text_columns))
    keys = keys.with_columns(pl.all().str.strip_chars())
    if has_class_column:
        qualified_name = (pl.col("class") + "." + pl.col("test")).alias("test")
        keys = keys.with_columns(pl.when(pl.col("class") != "").then(qualified_name).otherwise("test"))

    predictions = frame[column_names[prediction_column.lower()]].cast(pl.Float64, strict=False)
    return keys.with_columns(prediction=predictions).drop_nulls(key_columns), key_columns


def _read_table(table: Any, prediction_column: str) -> pl.DataFrame:
    import polars as pl

    if not isinstance(table, str | os.PathLike):
        return to_polars(table)
    path = os.fspath(table)
    if not path.lower().endswith(".parquet"):
        columns = read_predictions(path, prediction_column)
        # The types are explicit, since a table without rows has none to infer.
        schema = {name: pl.Float64() if name == prediction_column else pl.String() for name in columns}
        return pl.DataFrame(columns, schema)
    try:
        return pl.read_parquet(path, glob=False)
    except pl.exceptions.PolarsError as cause:
        raise Error(f"{path} is not a valid Parquet file: {cause}") from cause
