"""Background threads that keep Ctrl-C and the progress bar working while the extension module runs."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from typing import Any, TypeVar

T = TypeVar("T")

POLL_INTERVAL_SECONDS = 0.1
# A shorter run shows no progress bar.
BAR_DELAY_SECONDS = 2.0
BAR_REFRESH_SECONDS = 0.5

# The completion events of the threads whose callers were interrupted.
_interrupted_tasks: list[threading.Event] = []


def run_in_background(task: Callable[[], T], cancel: Callable[[], None] = lambda: None) -> T:
    """Runs `task` on another thread and returns its result, since native code does not handle KeyboardInterrupt.

    On an interrupt, this calls `cancel` and raises immediately. The thread then finishes on its own.
    """
    future: Future[T] = Future()
    finished_event = threading.Event()

    def run_task() -> None:
        with contextlib.suppress(InvalidStateError):
            try:
                future.set_result(task())
            except BaseException as error:
                future.set_exception(error)
        finished_event.set()

    threading.Thread(target=run_task, daemon=True).start()
    try:
        while not finished_event.wait(POLL_INTERVAL_SECONDS):
            pass
    except BaseException:
        # A cancelled future rejects the result, which is then dropped and releases any lock that it holds.
        future.cancel()
        cancel()
        _interrupted_tasks.append(finished_event)
        raise
    return future.result()


def wait_for_interrupted_tasks() -> None:
    """Blocks until all interrupted tasks have finished, since one may still hold the lock of a results directory."""
    while _interrupted_tasks:
        _interrupted_tasks[-1].wait()
        _interrupted_tasks.pop()


@contextlib.contextmanager
def call_periodically(
    callback: Callable[[], None], interval: float = POLL_INTERVAL_SECONDS, initial_delay: float = POLL_INTERVAL_SECONDS
) -> Iterator[None]:
    """Calls `callback` on another thread every `interval` seconds, from `initial_delay` until the context exits."""
    stop_event = threading.Event()

    def run_loop() -> None:
        timeout = initial_delay
        while not stop_event.wait(timeout):
            callback()
            timeout = interval

    thread = threading.Thread(target=run_loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop_event.set()
        thread.join()


@contextlib.contextmanager
def show_progress_bar(label: str, get_progress: Callable[[], tuple[int, int]]) -> Iterator[None]:
    """Shows a progress bar after `BAR_DELAY_SECONDS`. `get_progress` returns the completed and the total work."""
    bar: Any = None

    def refresh_bar() -> None:
        nonlocal bar
        from tqdm import tqdm

        if bar is None:
            bar_format = "{desc} {percentage:3.0f}% |{bar}| {elapsed}, {remaining} left"
            bar = tqdm(desc=label, total=1.0, bar_format=bar_format, leave=False)
            bar.start_t -= BAR_DELAY_SECONDS
        completed_work, total_work = get_progress()
        bar.n = min(completed_work / max(total_work, 1), 1.0)
        bar.refresh()

    try:
        with call_periodically(refresh_bar, BAR_REFRESH_SECONDS, BAR_DELAY_SECONDS):
            yield
    finally:
        if bar is not None:
            bar.close()
