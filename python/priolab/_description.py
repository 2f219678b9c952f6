"""Describes a technique in Python for the results: its class, its parameters and a hash of its source."""

import hashlib
import inspect
import pickle
import types
from typing import Any

from ._technique import Technique

# A longer value is recorded as a hash.
MAX_LITERAL_LENGTH = 200


def describe_technique(instance: Technique) -> dict[str, str]:
    """Returns the fields of `Description` in crates/runner/src/external/python.rs, except empty ones."""
    classes = [base for base in type(instance).__mro__ if base not in Technique.__mro__]
    attributes: dict[str, Any] = {}
    for base in reversed(classes):
        for name, value in vars(base).items():
            if isinstance(value, types.MemberDescriptorType) and hasattr(instance, name):
                attributes[name] = getattr(instance, name)
            elif not name.startswith(("__", "_abc_")) and not hasattr(value, "__get__"):
                attributes[name] = value
    attributes.update(vars(instance))
    attributes.pop("revision", None)

    description = {
        "class": type(instance).__qualname__,
        "parameters": format_arguments(attributes),
        "source_hash": compute_hash("".join(map(_get_source, classes)).encode()),
        "revision": "" if instance.revision is None else str(instance.revision),
    }
    return {key: value for key, value in description.items() if value}


def format_arguments(arguments: dict[str, Any]) -> str:
    """Formats `arguments` as the keyword arguments of a call."""
    return ", ".join(f"{name}={_format_value(name, value)}" for name, value in arguments.items())


def _format_value(name: str, value: Any) -> str:
    """Returns the `repr` of a short literal. A private attribute or any other object gives its type and a hash."""
    if not name.startswith("_") and _is_literal(value) and len(repr(value)) <= MAX_LITERAL_LENGTH:
        return repr(value)
    try:
        content = _describe_code(value.__code__).encode() if inspect.isfunction(value) else pickle.dumps(value)
    except Exception:  # noqa: BLE001
        # `__reduce__` can raise any exception. Only `revision` then tracks changes of `value`.
        return f"<{type(value).__name__}>"
    return f"<{type(value).__name__} {compute_hash(content)}>"


def _is_literal(value: Any, max_depth: int = 4) -> bool:
    if type(value) is dict:
        value = [*value, *value.values()]
    if type(value) in (list, tuple):
        return max_depth > 0 and all(_is_literal(item, max_depth - 1) for item in value)
    return value is None or isinstance(value, bool | int | float | str)


def _get_source(technique_class: type) -> str:
    """A class from a notebook or the interactive prompt has no source file, so its methods' bytecode is used."""
    try:
        return inspect.getsource(technique_class)
    except (OSError, TypeError):
        methods = filter(inspect.isfunction, map(inspect.unwrap, filter(callable, vars(technique_class).values())))
        return "".join(_describe_code(method.__code__) for method in methods)


def _describe_code(code: types.CodeType) -> str:
    constants = []
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            constants.append(_describe_code(constant))
        elif isinstance(constant, frozenset):
            constants.append(repr(sorted(map(repr, constant))))
        else:
            constants.append(repr(constant))
    return repr((code.co_name, code.co_code, code.co_names, constants))


def compute_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
