"""Every container of the same numbers gives the same fit, and one with holes gives an error."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

from hdverify import solvers

pytestmark = pytest.mark.filterwarnings("ignore:.*(MaskedTensor|[Ss]parse):UserWarning")

RNG = np.random.default_rng(0)
X = np.column_stack([RNG.normal(size=30), RNG.integers(-3, 4, 30), RNG.integers(0, 2, 30)])
Y = RNG.integers(0, 2, 30)
HOLE = np.arange(X.size).reshape(X.shape) == 13
FRAME = pd.DataFrame(X, columns=["size", "count", "flag"])


def weights(X, y=Y):
    return solvers.minimize_loss(X, y, loss=solvers.LogisticLoss(), ridge=0.1).weights.numpy()


def typed(*dtypes):
    return FRAME.astype(dict(zip(FRAME, dtypes, strict=True)))


def field_of_records():
    records = np.zeros(X.shape, dtype=[("flag", "u1"), ("value", "f8")])
    records["value"] = X
    return records["value"]


SAME = {
    "bool column": lambda: typed(float, int, bool),
    "nullable columns": lambda: typed("Float64", "Int64", "boolean"),
    "Float64": lambda: FRAME.astype("Float64"),
    "object and category": lambda: typed(object, "category", pd.SparseDtype(float, 0)),
    "one name twice": lambda: typed(object, int, bool).set_axis(["a", "a", "b"], axis=1),
    "list of frames": lambda: [typed(float, "Int64", bool)],
    "objects": lambda: typed(float, int, bool).to_numpy(),
    "decimals": lambda: [[Decimal(x) for x in row] for row in X],
    "field of records": field_of_records,
    "nothing masked": lambda: np.ma.array(X, mask=False),
    "nothing masked in torch": lambda: torch.masked.masked_tensor(
        torch.tensor(X), torch.ones(X.shape, dtype=torch.bool)
    ),
    "csr_matrix": lambda: sparse.csr_matrix(X),
    "coo_array": lambda: sparse.coo_array(X),
    "dok_array": lambda: sparse.dok_array(X),
    "list of sparse": lambda: [sparse.csc_array(X)],
    "torch coo": lambda: torch.tensor(X).to_sparse(),
    "torch csr": lambda: torch.tensor(X).to_sparse_csr(),
}


@pytest.mark.parametrize("name", SAME)
def test_containers_of_the_same_numbers(name):
    y = [Y] if name.startswith("list of") else Y
    assert weights(SAME[name](), y).ravel() == pytest.approx(weights(X), rel=1e-12)


@pytest.mark.parametrize("dtype", [bool, "boolean", "Int64", "Float64", "category", object])
def test_labels_in_a_series(dtype):
    assert weights(X, pd.Series(Y).astype(dtype)) == pytest.approx(weights(X), rel=1e-12)


BAD = {
    "masked array": (lambda: np.ma.array(X, mask=HOLE), "X has masked"),
    "masked rows": (lambda: list(np.ma.array(X, mask=HOLE)), "X has masked"),
    "masked numbers": (lambda: [list(row) for row in np.ma.array(X, mask=HOLE)], "X has masked"),
    "masked tensor": (
        lambda: torch.masked.masked_tensor(torch.tensor(X), torch.tensor(~HOLE)),
        "X has masked",
    ),
    "NA": (lambda: typed("Float64", "Int64", bool).mask(HOLE), "missing .* 'count'"),
    "NaN": (lambda: FRAME.mask(HOLE), "missing .* 'count'"),
    "text": (lambda: FRAME.assign(town="Prague"), "'town' of X .* not text"),
    "digits as text": (lambda: typed(float, str, bool), "'count' of X .* not text"),
    "dates": (lambda: FRAME.assign(day=pd.Timestamp(0)), "'day' of X .*M8"),
    "complex": (lambda: typed(complex, int, bool), "'size' of X .*complex"),
    "None": (lambda: np.where(HOLE, None, X), "X .* not None"),
    "ragged": (lambda: [[1.0, 2.0], [1.0]], "X is not an array"),
    "huge": (lambda: [[10**400]], "X .* too large"),
}


@pytest.mark.parametrize("name", BAD)
def test_errors_name_the_cause(name):
    make, cause = BAD[name]
    with pytest.raises(ValueError, match=cause):
        weights(make())


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (np.ma.array(Y, mask=HOLE[:, 1]), "y has masked"),
        (pd.Series(Y, dtype="Int64").mask(HOLE[:, 1]), "y has missing"),
        (pd.Series(Y).map({0: "no", 1: "yes"}), "y .* not text"),
    ],
)
def test_bad_labels(y, cause):
    with pytest.raises(ValueError, match=cause):
        weights(X, y)


def test_a_sparse_matrix_too_large_to_be_dense():
    shape = (10**7, 10**7)
    empty = torch.sparse_coo_tensor(torch.empty(2, 0), [], shape)
    for matrix in (sparse.coo_array(shape), empty):
        with pytest.raises(ValueError, match="sparse X"):
            weights(matrix)


@pytest.mark.parametrize("bad", [10**400, -1, np.nan, "1", None, 1j], ids=lambda x: str(x)[:5])
@pytest.mark.parametrize("option", ["ridge", "tol"])
def test_bad_options_are_named(option, bad):
    with pytest.raises(ValueError, match=option):
        solvers.minimize_loss(X, Y, loss=solvers.LogisticLoss(), **{option: bad})
