"""The runner of the command line: it looks in the store, and spreads the rest over workers."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hdverify.trials import reads
from hdverify.trials.chunks import Chunk, Columns
from hdverify.trials.cluster import Cluster
from hdverify.trials.fingerprints import Fingerprint, Opaque
from hdverify.trials.pool import Pool
from hdverify.trials.runner import Runner
from hdverify.trials.shipping import pack
from hdverify.trials.sources import digest, library, precision
from hdverify.trials.store import Key, Store, warn


class SpreadingRunner(Runner):
    """`context` is a hash of whatever else all the results of this run depend on."""

    def __init__(
        self, *, device: str, context: str, store: Store | None, cluster: Cluster | None
    ) -> None:
        self._context, self._store, self._cluster = context, store, cluster
        self._cluster_has_gpus = cluster is not None and cluster.check_workers(warn)
        self.pool: Pool | None = None
        super().__init__(device=device)

    def has_gpu(self) -> bool:
        return self._cluster_has_gpus if self._cluster else super().has_gpu()

    def key(self, fingerprint: Fingerprint, *parts: object) -> Key:
        code = library().source, library().versions, self._context, precision()
        return Key(digest(code, self.device, fingerprint.digest, parts), fingerprint.local)

    def produce(self, chunks: Sequence[Chunk]) -> list[Columns]:
        store, keys = self._store, self._keys(chunks) if self._store else {}
        done = {i: _decode(found) for i in keys if store and (found := store.get(keys[i]))}
        missing = [index for index in range(len(chunks)) if index not in done]
        for place, columns in self._spread([chunks[index] for index in missing]):
            index = missing[place]
            done[index] = columns
            if store and index in keys:
                store.put(keys[index], _encode(columns))
        return [done[index] for index in range(len(chunks))]

    def _keys(self, chunks: Sequence[Chunk]) -> dict[int, Key]:
        """The key of each chunk that can have one, by its index."""
        keys = {}
        fingerprints: dict[tuple[int, int], Fingerprint | None] = {}
        for index, chunk in enumerate(chunks):
            group = id(chunk.experiment), id(chunk.setting)
            if group not in fingerprints:
                try:
                    fingerprints[group] = Fingerprint(chunk.experiment, chunk.setting)
                except Opaque:
                    fingerprints[group] = None
            if fingerprint := fingerprints[group]:
                keys[index] = self.key(fingerprint, chunk.entropy, chunk.trials)
        return keys

    def _spread(self, chunks: Sequence[Chunk]) -> Iterator[tuple[int, Columns]]:
        replies: Iterator[tuple[int, Any]] = ((index, None) for index in range(len(chunks)))
        if chunks and (workers := self._cluster or self.pool):
            replies = workers.share(len(chunks), lambda index: pack(chunks[index]))
        for index, reply in replies:
            if isinstance(reply, tuple) and (not self._cluster or reads.unchanged(reply[1])):
                reads.adopt(reply[1])
                yield index, reply[0]
                continue
            if self._cluster:
                reason = reply if isinstance(reply, str) else "it reads other files or variables"
                warn(f"an experiment runs here, since it fails on the cluster: {reason}")
            yield index, chunks[index].compute()


def _encode(columns: Columns) -> bytes:
    file = io.BytesIO()
    if all(isinstance(name, str) for name in columns):
        np.savez(file, np.array(list(columns), dtype=str), *columns.values())
    return file.getvalue()


def _decode(stored: bytes) -> Columns:
    with np.load(io.BytesIO(stored), allow_pickle=False) as file:
        names, *arrays = (file[f"arr_{number}"] for number in range(len(file)))
    return dict(zip(names.tolist(), arrays, strict=True))
