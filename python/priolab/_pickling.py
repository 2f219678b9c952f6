"""Pickling for worker processes: techniques, including classes defined in a notebook, and exceptions."""

import io
import marshal
import pickle
from dataclasses import dataclass
from traceback import TracebackException
from types import CodeType
from typing import Any

import cloudpickle

from ._core import Error


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # cloudpickle drops the file name of a code object, without which a traceback has no source lines.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pickle_value(value: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


class RemoteTraceback(Exception):
    """The formatted traceback of an exception that was raised in a worker process."""


@dataclass
class WorkerFailure:
    """An exception of a worker process with its cause and traceback, both of which pickle would drop."""

    error: Error
    cause: BaseException | None
    traceback: TracebackException | None

    @classmethod
    def from_exception(cls, exception: BaseException) -> "WorkerFailure":
        if isinstance(exception, Error):
            error = exception
            cause = exception.__cause__
        else:
            error = Error(f"a worker process failed: {exception!r}")
            cause = exception
        if cause is None:
            return cls(error, None, None)

        # Source lines are looked up later, since only the parent process has those of a notebook's cells.
        traceback = TracebackException.from_exception(cause, lookup_lines=False)
        try:
            pickle.loads(pickle_value(cause))
        except Exception:
            # An exception can hold unpicklable objects, such as a lock.
            cause = RuntimeError(repr(cause))
        return cls(error, cause, traceback)

    def to_exception(self) -> Error:
        if self.cause is not None and self.traceback is not None:
            self.cause.__cause__ = RemoteTraceback("\n" + "".join(self.traceback.format()))
            self.error.__cause__ = self.cause
        return self.error
