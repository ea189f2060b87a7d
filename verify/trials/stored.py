"""`hv.stored`: a user's word that an experiment rests only on its code and on some files."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from hdverify.trials.chunks import Batched
from hdverify.trials.sources import files_under

Experiment = Callable[..., Any]


def stored(*bare: Any, inputs: Iterable[str | os.PathLike[str]] = ()) -> Callable[[Any], Any]:
    """Let the command line keep an experiment's trials on disk. Write `@hv.stored(inputs=[...])`.

    `inputs` are the files and folders that it reads. The trials are computed again when one of them
    changes, or the text of any module of yours, or a value that the experiment refers to. `bare` is
    there only to refuse the decorator without its brackets.
    """
    listed = isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes)
    names = list(inputs) if listed else []
    if bare or not listed or not all(isinstance(name, str | os.PathLike) for name in names):
        raise TypeError(
            'write @hv.stored(inputs=["data.csv"]), with the files that the experiment reads, '
            "or @hv.stored(inputs=[]) if it reads none"
        )

    def mark(experiment: Experiment) -> Experiment:
        if isinstance(experiment, Batched):
            return replace(experiment, function=mark(experiment.function))
        if not callable(experiment):
            raise TypeError(
                f"@hv.stored goes on an experiment, not on a {type(experiment).__name__}: "
                "a check always runs"
            )

        @functools.wraps(experiment)
        def marked(source: Any, /, *arguments: Any, **setting: Any) -> Any:
            return experiment(source, *arguments, **setting)

        earlier = getattr(experiment, "stored_inputs", ())
        vars(marked).update(stored_inputs=(*earlier, *(os.fspath(name) for name in names)))
        return marked

    return mark


def function_of(experiment: Experiment) -> Experiment:
    if isinstance(experiment, Batched):
        return function_of(experiment.function)
    return function_of(experiment.func) if type(experiment) is functools.partial else experiment


def input_files(experiment: Experiment) -> list[Path] | None:
    """None unless it is marked. A relative name may start here, or beside the experiment's file."""
    function = function_of(experiment)
    if (names := getattr(function, "stored_inputs", None)) is None:
        return None
    home = Path(getattr(inspect.unwrap(function), "__globals__", {}).get("__file__", "")).parent
    files: set[Path] = set()
    for name in names:
        places = {start / Path(name).expanduser() for start in (Path(), home)}
        if not any(place.exists() for place in places):
            raise ValueError(f"@hv.stored lists the input {name!r}, and there is no such file")
        files.update(places, *map(files_under, places))
    return sorted(path for path in files if path.exists() and not path.is_dir())
