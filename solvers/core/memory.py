"""Refuse work that cannot fit in memory before it starts."""

import psutil  # type: ignore[import-untyped]
import torch


def require_memory(n_bytes: float, device: torch.device | str, what: str) -> None:
    """Raise a ValueError with the estimate if `what` needs more memory than `device` has free."""
    device = torch.device(device)
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = torch.cuda.mem_get_info(device)[0] + cached
    else:
        free = psutil.virtual_memory().available
    if n_bytes > free:
        raise ValueError(
            f"{what} needs about {n_bytes / 2**30:,.1f} GiB of memory, "
            f"and {device} has {free / 2**30:,.1f} GiB free"
        )
