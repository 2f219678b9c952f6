"""Converts arguments to JSON for the extension module, and logs the warnings that it returns."""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

StrPath = str | os.PathLike[str]


def to_json(settings: Mapping[str, Any]) -> str:
    """Serializes `settings`. In a nested mapping, a key whose value is `None` is omitted."""
    return json.dumps({key: _to_json_value(value) for key, value in settings.items()}, allow_nan=False)


def _to_json_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {key: _to_json_value(item) for key, item in value.items() if item is not None}
    if hasattr(value, "tolist"):
        return _to_json_value(value.tolist())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_to_json_value(item) for item in value]
    return value


def as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def log_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        logging.getLogger("priolab").warning("note: %s", warning)
