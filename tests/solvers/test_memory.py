"""Free memory under a cgroup, on copies of the kernel's files."""

import pytest

from hdverify.solvers import require_memory
from hdverify.solvers.core import memory

V2 = {"memory.max": 1000, "memory.current": 700, "memory.stat": "anon 5\ninactive_file 200"}
V1 = {
    "memory.limit_in_bytes": 1000,
    "memory.usage_in_bytes": 700,
    "memory.stat": "inactive_file 1\ntotal_inactive_file 150\ntotal_active_file 50",
}


@pytest.mark.parametrize(
    ("listed", "folders", "room"),
    [
        ("0::/job/step", {"job": V2, "job/step": V2 | {"memory.max": "max"}}, [500]),
        ("0::/", {".": V2}, [500]),
        ("5:cpu:/other\n4:memory:/job\n0::/", {"memory/job": V1}, [500]),
        ("4:memory:/docker/hidden", {"memory": V1}, [500]),
        ("4:memory:/", {"memory": V1 | {"memory.limit_in_bytes": 2**63 - 4096}}, []),
        (None, {}, []),
    ],
)
def test_room(tmp_path, listed, folders, room):
    files = {"proc/self/cgroup": listed} if listed else {}
    for folder, contents in folders.items():
        files |= {f"sys/fs/cgroup/{folder}/{name}": text for name, text in contents.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(memory.room_in_cgroups(tmp_path)) == room


def test_the_tightest_limit_counts(monkeypatch):
    monkeypatch.setattr(memory, "room_in_cgroups", lambda _: [2**40, 1000])
    require_memory(1000, "cpu", "this")
    with pytest.raises(ValueError, match="this needs about"):
        require_memory(1001, "cpu", "this")
