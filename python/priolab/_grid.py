"""Converts the `techniques` of `run` to `[[techniques]]` tables, and expands the parameter grids of classes."""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import Any

from ._core import Error
from ._description import compute_hash, describe_technique, format_arguments
from ._interop import to_json
from ._technique import AnyTechnique, PythonTechnique, get_instance

# The keys of a table that priolab interprets. Every other key is an argument of the class.
TABLE_KEYS = ("tune_on", "ties", "per_time")
MAX_GRID_SIZE = 10_000


def split_techniques(techniques: Mapping[str, AnyTechnique]) -> tuple[list[dict[str, Any]], dict[str, PythonTechnique]]:
    """Returns a `[[techniques]]` table for each technique, and the techniques in Python by their description."""
    if not isinstance(techniques, Mapping):
        raise TypeError('`techniques` must be a dict by label, such as {"mine": Mine}')
    tables: list[dict[str, Any]] = []
    python_techniques: dict[str, PythonTechnique] = {}
    for label, technique in techniques.items():
        table = dict(technique) if isinstance(technique, Mapping) else {"kind": technique}
        if not isinstance(table.get("kind", ""), str):
            table = _describe_table(label, table, python_techniques)
        tables.append({**table, "label": label})
    return tables, python_techniques


def _describe_table(label: str, table: dict[str, Any], python_techniques: dict[str, PythonTechnique]) -> dict[str, Any]:
    """Returns the table for a technique in Python, and adds each point of its grid to `python_techniques`."""
    options = {key: table.pop(key) for key in TABLE_KEYS if key in table}
    points = _expand_grid(label, table.pop("kind"), table)
    description = describe_technique(get_instance(next(iter(points.values()))))

    if "" in points:
        if to_json(description) in python_techniques:
            description["instance"] = label
        python_techniques[to_json(description)] = points[""]
        return {"kind": "python", **description, **options}

    # The description is that of the first point, whose attributes need not show the arguments that all points share.
    constants = {name: value for name, value in table.items() if not isinstance(value, list)}
    description["source_hash"] = compute_hash(
        repr((description["source_hash"], label, format_arguments(constants))).encode()
    )
    for instance, technique in points.items():
        python_techniques[to_json({**description, "instance": instance})] = technique
    return {"kind": "python", **description, "instance": list(points), **options}


def _expand_grid(label: str, constructor: PythonTechnique, arguments: dict[str, Any]) -> dict[str, PythonTechnique]:
    """Returns each point by the text of its grid values. An argument is an axis if it is a list."""
    if not arguments:
        return {"": constructor}
    if not callable(constructor):
        raise TypeError(f"`{label}` has arguments, so its `kind` must be a class, not {type(constructor).__name__}")

    axes = {name: values for name, values in arguments.items() if isinstance(values, list)}
    point_count = math.prod(map(len, axes.values()))
    if not 1 <= point_count <= MAX_GRID_SIZE:
        raise Error(f"the grid of `{label}` must have from 1 to {MAX_GRID_SIZE} points, found {point_count}")

    points: dict[str, PythonTechnique] = {}
    for values in itertools.product(*axes.values()):
        grid_values = dict(zip(axes, values, strict=True))
        points[format_arguments(grid_values)] = functools.partial(constructor, **(arguments | grid_values))
    if len(points) < point_count:
        raise Error(f"the grid of `{label}` has values that cannot be distinguished; use numbers or strings, each once")
    return points
