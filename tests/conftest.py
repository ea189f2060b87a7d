import contextlib
import io
import sys
from types import SimpleNamespace

import pytest

from hdverify.cli.app import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command in this process, inside an empty folder and with a store of its own."""
    folder = tmp_path / "work"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HDVERIFY_CACHE", str(tmp_path / "store"))
    monkeypatch.setenv("HDVERIFY_JOBS", "1")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hdverify", *map(str, arguments)])
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):  # noqa: SIM117
            with pytest.raises(SystemExit) as stop:
                main()
        return SimpleNamespace(code=stop.value.code or 0, out=out.getvalue(), err=err.getvalue())

    return run


@pytest.fixture
def unprojected_noise(monkeypatch):
    """A fault in the lazy matrix: a new image keeps its noise along the known directions."""
    from hdverify.solvers.lazy import gaussian

    def image(self, v, noise):
        return self.basis.add_to(noise, self.images.inner(v))

    monkeypatch.setattr(gaussian._Side, "image", image)
