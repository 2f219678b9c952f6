"""`run`: executes an experiment."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._background import run_in_background, show_progress_bar, wait_for_interrupted_tasks
from ._core import Error
from ._grid import split_techniques
from ._interop import StrPath, as_list, log_warnings
from ._job import JobSpec, Metric
from ._results import Results
from ._subjects import Subject
from ._technique import AnyTechnique
from ._workers import WorkerPool

MAX_CORES = 1024


def run(
    design: StrPath | Mapping[str, Any],
    data: StrPath | Subject | Iterable[StrPath | Subject] = (),
    techniques: Mapping[str, AnyTechnique] | None = None,
    *,
    metrics: Mapping[str, Metric] | None = None,
    out: StrPath | None = None,
    seed: int | None = None,
    subjects: str | Iterable[str] = (),
    cores: int | Literal["all"] | None = None,
    every_session: bool = False,
    orders: bool = False,
    timings: bool = False,
    format: str | None = None,
    fresh: bool = False,
    progress: bool = True,
) -> Results:
    """Runs an experiment, writes its results directory, and returns the results.

    Args:
        design: The name of a built-in experiment, an experiment file, or a dict with the keys of such a file.
        data: Data directories, and subjects from `load`. The default is the same as on the command line.
        techniques: Additional techniques, by label. Each is a subclass of `Technique`, an instance of one, a function
            that returns one, the name of a built-in kind, or a dict with the keys of a `[[techniques]]` table.
            In a dict, `kind` may be a class. Its other keys are then arguments, of which each list is an axis of a grid.
        metrics: Additional metrics, by name. Each is a function from an `Outcome` to a score or `None`. Higher scores
            are better, unless the function has the attribute `higher_is_better = False`.
        out: The results directory. The default is under results/local, where the next run of this name replaces it.
        seed: Overrides the experiment's seed of all random choices.
        subjects: Overrides the experiment's subjects.
        cores: The number of cores to use. By default, built-in techniques use all cores, and a run with a technique in
            Python stays on the caller's thread. With more than one core, such a run uses that many processes.
        every_session: Whether `observations` has each session's score instead of each suite's mean.
        orders: Whether to store the order of each build of a CI history.
        timings: Whether to measure each technique's training and ordering time.
        format: The same as `--format` on the command line.
        fresh: Whether to replay every cell, even if `out` stores scores with the same inputs.
        progress: Whether a long run shows a progress bar.

    Raises:
        TechniqueError: A technique failed. Its exception is the `__cause__`.
        Error: The design or the data is invalid.
    """
    thread_count = None if cores == "all" else cores
    if thread_count is not None and thread_count not in range(1, MAX_CORES + 1):
        raise Error(f'`cores` must be from 1 to {MAX_CORES}, or "all", not {cores!r}')
    in_memory_subjects, data_paths, data_format = _split_data(data, format)
    technique_tables, python_techniques = split_techniques(techniques or {})

    design_table = design if isinstance(design, Mapping) else None
    design_name = "python" if isinstance(design, Mapping) else os.fspath(design)
    calls_python = bool(python_techniques or metrics)
    requires_python = calls_python or in_memory_subjects
    settings = {
        "design": design_name,
        "table": design_table,
        "techniques": technique_tables,
        "fresh": fresh,
        "command": _format_command(technique_tables) if requires_python else None,
        "data_paths": data_paths,
        "format": data_format,
        "out": out,
        "seed": seed,
        "subjects": as_list(subjects),
        "every_session": every_session,
        "orders": orders,
        "timings": timings,
        "threads": thread_count,
    }
    spec = JobSpec(
        settings, python_techniques, dict(metrics or {}), [subject._source for subject in in_memory_subjects]
    )
    job = spec.create_job([subject._loaded for subject in in_memory_subjects])
    uses_processes = calls_python and cores is not None and job.thread_count > 1
    workers = WorkerPool(spec, job.thread_count) if uses_processes else None

    wait_for_interrupted_tasks()
    prepared_run = run_in_background(job.prepare_run)
    local_progress = _core.Progress()
    get_progress = (workers or local_progress).get_progress
    bar = show_progress_bar(Path(design_name).stem, get_progress) if progress else contextlib.nullcontext()
    with contextlib.closing(prepared_run):
        log_warnings(prepared_run.warnings)
        with bar:
            if workers:
                workers.replay(prepared_run.checkpoint_directory)
            if calls_python:
                prepared_run.replay(local_progress)
            tables = run_in_background(lambda: prepared_run.finish(local_progress), local_progress.cancel)
            return Results(tables, prepared_run.output_directory, job)


def _split_data(
    data: StrPath | Subject | Iterable[StrPath | Subject], default_format: str | None
) -> tuple[list[Subject], list[StrPath], str | None]:
    """Returns the subjects to pass in memory, the paths that the run loads itself, and the format of those paths."""
    items = [data] if isinstance(data, str | os.PathLike | Subject) else list(data)
    in_memory_subjects: list[Subject] = []
    paths: list[StrPath] = []
    formats: set[str | None] = set()
    for item in items:
        if isinstance(item, str | os.PathLike):
            paths.append(item)
            formats.add(default_format)
        elif not isinstance(item, Subject):
            hint = "create a subject from arrays or frames with `priolab.load`"
            raise TypeError(f"`data` takes paths and subjects, not {type(item).__name__}; {hint}")
        elif _should_reload(item):
            paths.append(item._source["path"])
            formats.add(item._source["format"] or default_format)
        else:
            in_memory_subjects.append(item)

    if len(formats) > 1:
        raise Error("the subjects of a run must have one `format`; load all with the same, or pass it to `run`")
    return in_memory_subjects, paths, formats.pop() if formats else default_format


def _should_reload(subject: Subject) -> bool:
    """Whether the run loads `subject` from its path again, with the plans and mutants that the design requests.

    A history that was loaded with `format` or `columns` is not reloaded, so that those options stay in effect.
    """
    source = subject._source
    if not source["path"]:
        return False
    has_load_options = source["format"] or source["columns"]
    return not (has_load_options and subject.history is not None)


def _format_command(technique_tables: list[dict[str, Any]]) -> str:
    """Returns the call that the report shows for a run that the command line cannot reproduce."""
    entries = [
        f"{table['label']!r}: {_format_technique(table)}" for table in technique_tables if table.get("kind") == "python"
    ]
    return f'priolab.run("experiment.toml", DATA, {{{", ".join(entries)}}})  # in Python'


def _format_technique(table: dict[str, Any]) -> str:
    if isinstance(table.get("instance"), list):
        return f"{{'kind': {table['class']}, ...}}"
    return f"{table['class']}({table.get('parameters', '')})"
