"""Batched products and positive definite systems. No failure in one instance reaches another.

On a CPU, a few kernels run through numpy and scipy on the tensors' own memory. Their BLAS exploits
the symmetry of A^T A and is tuned for more processors than torch's, which about halves the time.
"""

import math

import numpy as np
import torch
from scipy.linalg import get_lapack_funcs
from torch import Tensor

from hdverify.solvers.core.operators import Matrix

EPS = torch.finfo(torch.float64).eps
TINY = torch.finfo(torch.float64).tiny


def empty(shape: tuple[int, ...], dtype: torch.dtype, like: Tensor) -> Tensor:
    """numpy asks for huge pages, so a large array costs far less to fill for the first time."""
    if like.is_cpu and (size := math.prod(shape)) > 2**20:
        return torch.from_numpy(np.empty(size * dtype.itemsize, np.uint8)).view(dtype).view(shape)
    return like.new_empty(shape, dtype=dtype)


def single(Z: Tensor) -> Tensor:
    """In float32."""
    return Z if Z.dtype == torch.float32 else empty(Z.shape, torch.float32, Z).copy_(Z)


def margins(Z: Matrix, w: Tensor) -> Tensor:
    """Z w, computed in the precision of Z and returned in that of w."""
    if not isinstance(Z, Tensor):
        return Z.times(w)
    if Z.is_cpu:
        A, v = Z.numpy(), w.numpy()
        return torch.from_numpy(
            (A @ v.astype(A.dtype, copy=False)[..., None])[..., 0].astype(v.dtype, copy=False)
        )
    return torch.bmm(w.to(Z.dtype).unsqueeze(1), Z.mT).squeeze(1).to(w.dtype)


def combine(a: Tensor, Z: Matrix) -> Tensor:
    """Z^T a: the rows of Z, weighted by a."""
    if not isinstance(Z, Tensor):
        return Z.transposed_times(a)
    return margins(Z.mT, a)


def dot(u: Tensor, v: Tensor) -> Tensor:
    """Inner products, with shape (batch, 1)."""
    return (u * v).sum(-1, True)


def norm(v: Tensor) -> Tensor:
    """Euclidean norms, with shape (batch, 1)."""
    return torch.linalg.vector_norm(v, dim=-1, keepdim=True)


def column_squares(Z: Tensor) -> Tensor:
    """The sum of squares of each column."""
    if Z.is_cpu:
        return torch.from_numpy(np.einsum("bij,bij->bj", Z.numpy(), Z.numpy()))
    return (Z * Z).sum(1)


def column_norms(Z: Tensor) -> Tensor:
    """The norm of each column, and 1 for a zero column."""
    squares = column_squares(Z)
    return squares.masked_fill(squares == 0, 1).sqrt()


def gather_rows(Z: Tensor, index: Tensor) -> Tensor:
    """Z[b, index[b]] for each instance b, copied a row at a time."""
    size, n, p = Z.shape
    flat = index + n * torch.arange(size, device=Z.device)[:, None]
    return Z.reshape(-1, p).index_select(0, flat.flatten()).view(size, -1, p)


def top_indices(scores: Tensor, size: int) -> Tensor:
    """Where the largest scores are, in increasing order, in which memory is read fastest."""
    index = scores.topk(size, sorted=False).indices
    chosen = torch.zeros_like(scores, dtype=torch.bool).scatter_(1, index, True)
    return chosen.nonzero()[:, 1].view_as(index)


def gather_columns(Z: Tensor, index: Tensor) -> Tensor:
    """Z[b, :, index[b]] for each instance b."""
    return Z.gather(2, index[:, None].expand(-1, Z.shape[1], -1))


def gram(A: Tensor) -> Tensor:
    """A^T A."""
    if A.is_cpu:
        array = A.numpy()
        return torch.from_numpy(array.mT @ array)
    return torch.bmm(A.mT, A)


def weighted_gram(Z: Tensor, weights: Tensor) -> Tensor:
    """Z^T diag(weights) Z for weights >= 0, in the precision of Z."""
    roots = weights.sqrt().to(Z.dtype).unsqueeze(-1)
    return gram(torch.mul(Z, roots, out=empty(Z.shape, Z.dtype, Z)))


def diagonal(H: Tensor) -> Tensor:
    return H.diagonal(dim1=-2, dim2=-1)


def try_cholesky(H: Tensor) -> tuple[Tensor, Tensor]:
    """The factor of the symmetric H, valid in its lower triangle only, and where that failed."""
    if not H.is_cpu or H.shape[1] < 48:
        L, info = torch.linalg.cholesky_ex(H)
        return L, info.bool()
    # The transpose is the same matrix in LAPACK's column order, so it is factored in place.
    L = H.numpy().copy().mT
    potrf = get_lapack_funcs("potrf", dtype=L.dtype)
    failed = [potrf(matrix, lower=True, overwrite_a=True, clean=False)[1] != 0 for matrix in L]
    return torch.from_numpy(L), torch.from_numpy(np.array(failed, dtype=bool))


def cholesky(H: Tensor) -> Tensor:
    """A lower factor of the positive semidefinite H, which is overwritten.

    The diagonal is raised by a few roundings, and by more where the factorisation fails, so a
    singular H gets a factor too. It is only ever used to find steps, never to certify them.
    """
    shift = 4 * torch.finfo(H.dtype).eps
    entries = diagonal(H)
    entries.add_(entries, alpha=shift).masked_fill_(entries.logical_not(), 1)
    L, failures = try_cholesky(H)
    while failures.any() and shift < 1:
        failed, shift = failures.nonzero()[:, 0], 30 * shift
        raised = H[failed]
        diagonal(raised).mul_(1 + shift)
        L[failed], failures[failed] = try_cholesky(raised)
    return L


def solve(L: Tensor, b: Tensor) -> Tensor:
    """(L L^T)^-1 b, computed in the precision of L and returned in that of b."""
    half = torch.linalg.solve_triangular(L, b.to(L.dtype).unsqueeze(-1), upper=False)
    return torch.linalg.solve_triangular(L.mT, half, upper=True).squeeze(-1).to(b.dtype)
