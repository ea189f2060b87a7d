"""Threads and memory of the plain runner."""

import json

import numpy as np

import hdverify as hv
from hdverify.trials import runner

THREADS = """
    import json, re, threadpoolctl, torch

    def threads():
        blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
        report = torch.__config__.parallel_info()
        return blas + [int(n) for n in re.findall(r"(?:num|max)_threads.. : (.+)", report)]

    @hv.batched(floats=lambda: 40_000)
    def solve(draws):
        x = torch.linalg.solve(draws.normal(200, 200), draws.normal(200))
        return {"x": x, "threads": np.tile(threads(), (len(draws), 1))}

    hv.Run()  # loads scipy's BLAS
    rows = []
    for count in (None, 2, 1):
        if count:
            torch.set_num_threads(count)
        before, result = threads(), hv.Run().sample(solve, trials=3)
        rows.append([before == threads(), int(result["threads"].max()), result["x"].tolist()])
    print(json.dumps(rows))
    """


def test_a_chunk_has_one_thread_whatever_the_user_has_set(project, installed):
    project.write(THREADS)
    finished = installed.finish(
        installed.start("claims", env={"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"})
    )
    assert finished.status == 0, finished.err
    rows = json.loads(finished.out)
    assert rows == [[True, 1, rows[0][2]]] * 3


def test_memory_keeps_only_the_chunks_used_last(monkeypatch):
    monkeypatch.setattr(runner, "MEMO_BYTES", 2 * 8 * 20_000 + 3 * runner.ENTRY_BYTES)
    computed = []

    class Counting(hv.Runner):
        def produce(self, chunks):
            computed.extend(chunk.setting["k"] for chunk in chunks if len(chunk.trials) > 1)
            return super().produce(chunks)

    def sample(k, trials=2, shared=Counting()):  # noqa: B008
        return hv.Run(runner=shared).sample(lambda rng, k: rng.random(10_000), trials=trials, k=k)

    samples = [sample(k) for k in (1, 2, 1, 3, 1, 2)]
    assert computed == [1, 2, 3, 2]
    assert np.array_equal(samples[1], samples[5])
    assert sample(4, trials=120).shape == (120, 10_000)  # more than it keeps
