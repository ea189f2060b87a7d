"""Batched products and positive definite systems. No failure in one instance reaches another."""

import torch
from torch import Tensor

from hdverify.solvers.batching import where_true

EPS = torch.finfo(torch.float64).eps
TINY = torch.finfo(torch.float64).tiny
_HAS_ONEDNN = torch.backends.mkldnn.is_available()


def margins(Z: Tensor, w: Tensor) -> Tensor:
    """Z w. On a CPU, torch's product with a row vector is four times as fast as with a column."""
    return torch.bmm(w.unsqueeze(1), Z.mT).squeeze(1)


def combine(a: Tensor, Z: Tensor) -> Tensor:
    """Z^T a: the rows of Z, weighted by a."""
    return torch.bmm(a.unsqueeze(1), Z).squeeze(1)


def dot(u: Tensor, v: Tensor) -> Tensor:
    """Inner products, with shape (batch, 1)."""
    return (u * v).sum(-1, keepdim=True)


def norm(v: Tensor) -> Tensor:
    """Euclidean norms, with shape (batch, 1)."""
    return torch.linalg.vector_norm(v, dim=-1, keepdim=True)


def column_norms(Z: Tensor) -> Tensor:
    """The norm of each column, and 1 for a zero column."""
    norms = (Z * Z).sum(1).sqrt()
    return norms.masked_fill(norms == 0, 1)


def gather_rows(Z: Tensor, index: Tensor) -> Tensor:
    """Z[b, index[b]] for each instance b, copied a row at a time."""
    size, n, p = Z.shape
    flat = index + n * torch.arange(size, device=Z.device)[:, None]
    return Z.reshape(-1, p).index_select(0, flat.flatten()).view(size, -1, p)


def gram(A: Tensor) -> Tensor:
    """A^T A."""
    if A.dtype == torch.float32 and A.is_cpu and A[0].numel() * A.shape[2] > 4e6 and _HAS_ONEDNN:
        # oneDNN uses the widest vector instructions on every processor, which MKL does not.
        products = A.new_empty(len(A), A.shape[2], A.shape[2])
        for matrix, product in zip(A, products, strict=True):
            columns = matrix.mT.contiguous().to_mkldnn()
            product.copy_(torch.nn.functional.linear(columns, columns).to_dense())
        return products
    return torch.bmm(A.mT, A)


def weighted_gram(Z: Tensor, weights: Tensor) -> Tensor:
    """Z^T diag(weights) Z for weights >= 0, in the precision of Z."""
    return gram(Z * weights.sqrt().to(Z.dtype).unsqueeze(-1))


def diagonal(H: Tensor) -> Tensor:
    return H.diagonal(dim1=-2, dim2=-1)


def cholesky(H: Tensor) -> Tensor:
    """A lower factor of the positive semidefinite H, which is overwritten.

    The diagonal is raised by a few roundings, and by more where the factorisation fails, so a
    singular H gets a factor too. It is only ever used to find steps, never to certify them.
    """
    shift = 4 * torch.finfo(H.dtype).eps
    entries = diagonal(H)
    entries.mul_(1 + shift).masked_fill_(entries == 0, 1)
    # H is symmetric, and its transpose is already in LAPACK's column order.
    L, info = torch.linalg.cholesky_ex(H.mT)
    while len(failed := where_true(info != 0)) and shift < 1:
        shift *= 30
        raised = H[failed]
        diagonal(raised).mul_(1 + shift)
        L[failed], info[failed] = torch.linalg.cholesky_ex(raised)
    return L


def solve(L: Tensor, b: Tensor) -> Tensor:
    """(L L^T)^-1 b, computed in the precision of L and returned in that of b."""
    half = torch.linalg.solve_triangular(L, b.to(L.dtype).unsqueeze(-1), upper=False)
    return torch.linalg.solve_triangular(L.mT, half, upper=True).squeeze(-1).to(b.dtype)
