"""The runner of the command line: it looks in the store, and spreads the rest over workers."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from hdverify.trials.chunks import Chunk, Columns
from hdverify.trials.cluster import Cluster
from hdverify.trials.pool import Pool, failure
from hdverify.trials.runner import Runner
from hdverify.trials.shipping import identify, pack, unpack
from hdverify.trials.sources import digest, file_digest, library, precision
from hdverify.trials.store import Store, warn
from hdverify.trials.stored import function_of, input_files
from hdverify.trials.user_code import Contents, UserCode

T = TypeVar("T")

WORKER: list[UserCode] = []  # in a worker, its own


class SpreadingRunner(Runner):
    """Make it once the user's files are loaded. `text` is then a hash of them all."""

    def __init__(
        self,
        *,
        device: str,
        user: UserCode,
        store: Store | None,
        cluster: Cluster | None,
    ) -> None:
        self._user, self._store, self._cluster = user, store, cluster
        self.text = digest(user.contents(user.files()))
        self._acts = user.acts()
        self._cluster_fault = cluster.check_workers() if cluster else None
        self.pool: Pool | None = None
        super().__init__(device=device)

    def gpu_fault(self) -> str | None:
        return self._cluster_fault if self._cluster else super().gpu_fault()

    def patched(self) -> bool:
        """Whether hdverify is no longer what its source says, and what a worker would run."""
        if name := self._user.patch():
            warn(f"{name} has been replaced, so simulations run here and nothing is stored")
        return bool(name)

    def key(self, *parts: object) -> str:
        return digest(library().versions, precision(), self.device, parts)

    def produce(self, chunks: Sequence[Chunk]) -> list[Columns]:
        store = self._store
        if not chunks or not (store or self._cluster or self.pool) or self.patched():
            return super().produce(chunks)
        names = _once_a_sample(self._name, chunks) if store else []
        keys = {i: digest(name, chunks[i].trials) for i, name in enumerate(names) if name}
        done: dict[int, Columns] = {}
        for index, key in keys.items():
            if store and (entry := store.get(key)):
                files, columns = _decode(entry)
                done |= {index: columns} if self._user.matches(files) else {}
        missing = [index for index in range(len(chunks)) if index not in done]
        for place, columns, modules in self._spread([chunks[index] for index in missing]):
            done[index := missing[place]] = columns
            if store and index in keys and all(isinstance(name, str) for name in columns):
                # The key cannot know of a module that the experiment has only now imported.
                inputs = input_files(chunks[index].experiment)
                if inputs is not None:
                    modules = modules | self._user.contents([*self._user.files(), *inputs])
                store.put(keys[index], _encode({} if inputs is None else modules, columns))
        return [done[index] for index in range(len(chunks))]

    def _name(self, chunk: Chunk) -> str | None:
        """A hash of all that decides the chunk's sample, or None if that cannot be known."""
        inputs, home = input_files(chunk.experiment), _home(chunk)
        if inputs is None and not home:
            return None
        try:
            values, local = identify(chunk.experiment, dict(chunk.setting))
        except Exception as error:  # from a value's own way of pickling
            name = getattr(function_of(chunk.experiment), "__name__", "an experiment")
            warn(f"{name} is not stored, since it refers to what cannot be pickled: {error}")
            return None
        if inputs is not None:
            code = library().source, self.text, self._user.contents(inputs)
            return self.key(code, values, chunk.entropy)
        source = library().source if home == "properties" else library().engine
        return None if local else self.key(source, self._acts and self.text, values, chunk.entropy)

    def _spread(self, chunks: Sequence[Chunk]) -> Iterator[tuple[int, Columns, Contents]]:
        """Each chunk's index and result, and the local modules of the worker that computed it."""
        workers = self._cluster or (self.pool if len(chunks) > 1 else None)
        parcels = _once_a_sample(self._pack, chunks) if workers else [None] * len(chunks)
        if workers:
            jobs = (
                (index, partial(workers.submit, _compute, *parcel, chunks[index].trials))
                for index, parcel in enumerate(parcels)
                if parcel
            )
            for index, future in workers.share(jobs):
                if not (reason := failure(future)):
                    columns, modules = future.result()
                    if _home(chunks[index]) or self._user.matches(modules):
                        yield index, columns, modules
                        continue
                self._explain(reason or "a worker holds an old module, so restart it")
                yield index, chunks[index].compute(), {}
        for index, parcel in enumerate(parcels):
            if not parcel:
                yield index, chunks[index].compute(), {}

    def _pack(self, chunk: Chunk) -> tuple[bytes, Contents] | None:
        inputs = input_files(chunk.experiment) or ()
        try:
            return pack(chunk), {str(path): file_digest(path) for path in inputs}
        except Exception as error:  # from a value's own way of pickling
            self._explain(error)
            return None

    def _explain(self, reason: object) -> None:
        if self._cluster:
            warn(f"an experiment runs here, since it fails on the cluster: {reason}")


def _compute(parcel: bytes, inputs: Contents, trials: range) -> tuple[Columns, Contents]:
    """In a worker. A local one has loaded the user's files, and may have run their checks."""
    if not WORKER:
        WORKER.append(UserCode())
    user = WORKER[0]
    if name := user.patch():
        raise ValueError(f"{name} has been replaced there")
    for name, content in inputs.items():
        if file_digest(Path(name)) != content:
            raise ValueError(f"its input {name} differs there")
    return unpack(parcel, trials).compute(), user.contents(user.files())


def _home(chunk: Chunk) -> str | None:
    """The part of hdverify that defines the experiment, or None for a user's."""
    function = function_of(chunk.experiment)
    package, *parts = str(getattr(function, "__globals__", {}).get("__name__")).split(".")
    own = package == "hdverify" and parts and not hasattr(function, "stored_inputs")
    return parts[0] if own else None


def _once_a_sample(work: Callable[[Chunk], T], chunks: Sequence[Chunk]) -> list[T]:
    """`work` of each chunk, taken to be the same for those that differ only in their trials."""
    samples = [(id(chunk.experiment), id(chunk.setting), chunk.entropy) for chunk in chunks]
    done = {sample: work(c) for sample, c in dict(zip(samples, chunks, strict=True)).items()}
    return [done[sample] for sample in samples]


def _encode(files: Contents, columns: Columns) -> bytes:
    file = io.BytesIO()
    np.savez(file, np.array(json.dumps([files, list(columns)]).encode()), *columns.values())
    return file.getvalue()


def _decode(entry: bytes) -> tuple[Contents, Columns]:
    with np.load(io.BytesIO(entry), allow_pickle=False) as file:
        header, *arrays = (file[f"arr_{number}"] for number in range(len(file)))
    files, names = json.loads(header.item())
    return files, dict(zip(names, arrays, strict=True))
