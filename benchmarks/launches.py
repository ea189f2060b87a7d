"""What a GPU would be asked to do: operations dispatched on the CPU, with torch's branches forced.

These are counts, not measurements of a GPU. One operation, such as a sort, can be several kernels.
"""

from collections.abc import Callable
from functools import partial
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import hdverify as hv
from benchmarks import instances
from benchmarks.problems import RIDGE
from benchmarks.tables import print_header, print_row
from hdverify import solvers

_COUNT = 16
_FITS = [
    ("Logistic ML", solvers.logistic_ml, 750, 150),
    ("Logistic + ridge", partial(solvers.minimize_loss, loss="logistic", ridge=RIDGE), 200, 600),
    ("Hinge + ridge", partial(solvers.minimize_loss, loss="hinge", ridge=RIDGE), 200, 600),
    ("l1-logistic", partial(solvers.minimize_loss, loss="logistic", lasso=0.5), 200, 400),
    ("Hard margin", solvers.hard_margin_svm, 200, 300),
    ("Separability", solvers.separability, 400, 180),
    ("l1-SVM", partial(solvers.l1_svm, radius=instances.RADIUS), 400, 1000),
    ("l1,2-SVM", partial(solvers.l1l2_svm, radius=instances.RADIUS), 400, 1000),
]
_NO_KERNEL = "empty", "new_empty", "_unsafe_view", "lift_fresh", "_local_scalar_dense"
_CHECKED = "_linalg_check_errors", "_linalg_svd", "_linalg_eigh"  # they read LAPACK's status
_WAITING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class _Counter(TorchDispatchMode):
    launches = waits = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        with self:
            if (result := operation.decompose(*args, **kwargs or {})) is not NotImplemented:
                return result
        name = operation.overloadpacket.__name__
        self.launches += not (operation.is_view or name.startswith(_NO_KERNEL))
        if name in ("index", "index_put", "index_put_"):  # only a mask makes these wait
            self.waits += any(i is not None and i.dtype == torch.bool for i in args[1])
        else:
            uploaded = name == "lift_fresh" and args[0].ndim > 0
            self.waits += uploaded or name in _CHECKED or bool(_WAITING & {*operation.tags})
        return operation(*args, **kwargs or {})

    def copying(self, method: Callable) -> Callable:
        """A copy to the host is not dispatched when the tensor is already there."""

        def counted(tensor: torch.Tensor) -> object:
            self.waits += 1
            return method(tensor)

        return counted


def count(run: Callable[[], object]) -> tuple[int, int]:
    """The launches, and the host synchronisations with copies either way among them."""
    run()  # the first call also probes the loss
    counter = _Counter()
    copies = {name: counter.copying(getattr(torch.Tensor, name)) for name in ("cpu", "tolist")}
    with (
        mock.patch.multiple(torch.Tensor, is_cpu=False, **copies),
        mock.patch("hdverify.trials.chunks.Draws", lambda *which: hv.Draws(*which[:2], "cpu:0")),
        counter,
    ):
        run()
    return counter.launches, counter.waits


def run() -> bool:
    print_header("Launches", "Workload", "Launches", "Synchronisations")
    for name, fit, n, p in _FITS:
        X, y = map(torch.from_numpy, instances.logistic(_COUNT, n, p, r=1))
        print_row(f"{name}, {_COUNT} of {n} by {p}", *count(partial(fit, X, y)))
    for kind, trials, n, p in ("ML", 64, 200, 20), ("SVM", 64, 200, 300), ("lazy", 16, 2000, 300):
        chunk = partial(hv.simulate, hv.Logistic(r=3), p / n, n=n, trials=trials)
        print_row(f"`simulate` {kind}, a chunk of {trials} of {n} by {p}", *count(chunk))
    return True
