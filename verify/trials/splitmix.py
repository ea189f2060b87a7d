"""Steele, Lea and Flood's SplitMix64, for many streams at once on any device.

Output i of a stream is a function of `state + i * GAMMA`, so one set of kernels fills a whole
chunk. Torch's CUDA generator takes a kernel for each stream, and its numbers depend on how many
multiprocessors the card has. Philox in torch's operations would pass over memory about four times
as often as this does.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

GAMMA = 0x9E3779B97F4A7C15 - 2**64  # torch's arithmetic is in signed integers, which wrap alike
_ROUNDS = (30, 0xBF58476D1CE4E5B9 - 2**64), (27, 0x94D049BB133111EB - 2**64), (31, 1)


def outputs(states: NDArray[np.int64], positions: range, device: str) -> Tensor:
    """Each stream's 64 bits at these positions: one row a stream."""
    steps = torch.arange(len(positions), device=device).mul_(positions.step)
    z = torch.from_numpy(states).to(device)[:, None] + steps.add_(positions.start + 1).mul_(GAMMA)
    for shift, factor in _ROUNDS:
        z ^= (z >> shift).bitwise_and_(2 ** (64 - shift) - 1)  # the shift copies the sign
        if factor != 1:
            z *= factor
    return z


def symmetric(bits: Tensor) -> Tensor:
    """Uniform on the odd multiples of 2^-52 in (-1, 1). It overwrites `bits`."""
    bits >>= 11
    return bits.bitwise_or_(1).double().mul_(2.0**-52)
