"""Refuse work that cannot fit in memory before it starts."""

import contextlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil  # type: ignore[import-untyped]
import torch

# By controller: a cgroup's limit, its usage, and the prefix of its totals in `memory.stat`.
_FILES = {
    "": ("memory.max", "memory.current", ""),  # version 2
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),  # version 1
}
GPU_SHARES: list[float] = []  # the bytes that this process may plan for, while others use its card


def free_memory(device: torch.device | str) -> int:
    if torch.device(device).type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    return min([psutil.virtual_memory().available, *room_in_cgroups(Path("/"))])


def spare_memory(device: torch.device | str) -> float:
    """The bytes by which to size a batch on a GPU. A single instance may take all that is free."""
    left = (share - torch.cuda.memory_allocated() for share in GPU_SHARES)
    return min([free_memory(device), *left])


def require_memory(n_bytes: float, device: torch.device | str, what: str) -> None:
    """Raise a ValueError that names `what`, if `device` has fewer than `n_bytes` of memory free."""
    free = free_memory(device)
    if n_bytes > free:
        raise ValueError(
            f"{what} needs about {n_bytes / 2**30:,.1f} GiB of memory, "
            f"and {device} has {free / 2**30:,.1f} GiB free"
        )


def room_in_cgroups(root: Path) -> Iterator[int]:
    """The bytes left under each limit that SLURM or a container sets. Cached files give way."""
    for folder, limit, usage, prefix in _limited_cgroups(root):
        with contextlib.suppress(OSError, ValueError):
            stat = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            cached = sum(int(stat.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
            yield max(0, limit - int((folder / usage).read_text()) + cached)


@cache
def _limited_cgroups(root: Path) -> list[tuple[Path, int, str, str]]:
    """This process's and those above it. A container sees its own at the top of the mount."""
    found = []
    with contextlib.suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            for controller in _FILES.keys() & controllers.split(","):
                limit, usage, prefix = _FILES[controller]
                own = Path(name.lstrip("/"))
                for group in (own, *own.parents):
                    folder = root / "sys/fs/cgroup" / controllers / group
                    with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                        if (size := int((folder / limit).read_text())) < 2**60:
                            found.append((folder, size, usage, prefix))
    return found
