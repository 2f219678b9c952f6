"""Worker processes that share the replays of a run, since the GIL lets one interpreter run one technique at a time.

Each worker is a new interpreter: a fork can deadlock in OpenMP and CUDA, and `multiprocessing` would run the user's
script again. A worker reads a pickled `JobSpec` from standard input. It writes pickled messages to standard output:
progress tuples, and finally `None` or a `WorkerFailure`.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from pathlib import Path

from . import _core
from ._background import POLL_INTERVAL_SECONDS, call_periodically
from ._core import Error
from ._job import JobSpec

# Each worker has one core, so these variables default to 1.
THREAD_COUNT_VARIABLES = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"]


class WorkerPool:
    """The parent process's handle to `worker_count` workers."""

    def __init__(self, spec: JobSpec, worker_count: int) -> None:
        from ._pickling import pickle_value

        try:
            self._pickled_spec = pickle_value(spec)
        except (TypeError, pickle.PicklingError) as error:
            hint = "create that object in its `start`, or omit `cores`"
            raise Error(f"a technique cannot be pickled for the worker processes: {error}; {hint}") from error
        self._progress_by_worker = [(0, 0)] * worker_count

    def get_progress(self) -> tuple[int, int]:
        """Returns the completed and the total work of all workers."""
        completed_counts, totals = zip(*self._progress_by_worker, strict=True)
        return sum(completed_counts), max(totals)

    def replay(self, checkpoint_directory: Path) -> None:
        """Starts the workers and waits for them. The first error kills all of them and is raised."""
        thread_counts = dict.fromkeys(THREAD_COUNT_VARIABLES, "1")
        environment = {**thread_counts, **os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        entry_point = "from priolab._workers import run_worker; run_worker()"
        command = [sys.executable, "-c", entry_point, str(checkpoint_directory)]
        outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        worker_count = len(self._progress_by_worker)

        with contextlib.ExitStack() as stack:
            for index in range(worker_count):
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
                stack.callback(process.wait)
                stack.callback(process.kill)
                threading.Thread(target=self._monitor_worker, args=(index, process, outcomes), daemon=True).start()

            running_count = worker_count
            while running_count:
                try:
                    error = outcomes.get(timeout=POLL_INTERVAL_SECONDS)
                except queue.Empty:
                    continue
                if error is not None:
                    raise error
                running_count -= 1

    def _monitor_worker(
        self, index: int, process: subprocess.Popen[bytes], outcomes: queue.SimpleQueue[BaseException | None]
    ) -> None:
        """Sends the job to `process`, records its progress, and puts its exception or `None` in `outcomes`."""
        assert process.stdin and process.stdout
        try:
            with process.stdout:
                with process.stdin:
                    process.stdin.write(self._pickled_spec)
                while isinstance(message := pickle.load(process.stdout), tuple):
                    self._progress_by_worker[index] = message
            outcomes.put(None if message is None else message.to_exception())
        except (EOFError, OSError):
            outcomes.put(Error(f"a worker process ended with status {process.wait()}; it may have run out of memory"))
        except Exception as error:
            outcomes.put(error)


def run_worker() -> None:
    """The entry point of a worker process. Its command-line argument is the checkpoint directory."""
    from ._pickling import WorkerFailure, pickle_value

    # The parent process handles Ctrl-C and kills the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Reserve the original standard output for messages, and redirect what techniques print to standard error.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send_message(message: bytes) -> None:
        try:
            channel.write(message)
            channel.flush()
        except OSError:
            # The parent process has exited.
            os._exit(1)

    progress = _core.Progress()
    final_message = pickle.dumps(None)
    try:
        with call_periodically(lambda: send_message(pickle.dumps(progress.get_progress()))):
            spec: JobSpec = pickle.load(sys.stdin.buffer)
            job = spec.create_job(spec.load_subjects())
            job.replay_as_worker(sys.argv[1], progress)
    except BaseException as error:
        final_message = pickle_value(WorkerFailure.from_exception(error))
    sys.stdout.flush()
    send_message(final_message)
