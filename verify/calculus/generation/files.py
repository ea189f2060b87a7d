"""Write the generated files, or compare them with a fresh derivation."""

import difflib
from pathlib import Path

from hdverify.calculus.generation import page, sources

PAGE = "formulas.md"
# An editable install is a tree of links, and only the resolved path lies in the checkout.
INSTALLED = Path(__file__).resolve().parents[2] / "generated"


def fresh() -> dict[str, str]:
    return {**sources.modules(), PAGE: page.page()}


def in_checkout() -> bool:
    return INSTALLED.parent.name == "verify" and (INSTALLED.parents[1] / "pyproject.toml").exists()


def write(folder: Path) -> list[Path]:
    """Write the files that differ, and return them. A file that was not generated is refused."""
    changed = {
        folder / name: text for name, text in fresh().items() if _read(folder / name) != text
    }
    for path in changed:
        if path.exists() and "`hdverify derive`" not in _read(path).partition("\n")[0]:
            raise ValueError(f"{path} was not written by `hdverify derive`; move it away")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in changed.items():
        path.write_text(text, encoding="utf-8", newline="\n")
    return list(changed)


def difference(folder: Path) -> str:
    """A diff from the files in `folder` to a fresh derivation: empty when they are current."""
    return "".join(
        line
        for name, text in fresh().items()
        for line in difflib.unified_diff(
            _read(folder / name).splitlines(keepends=True),
            text.splitlines(keepends=True),
            f"{name} (stored)",
            f"{name} (derived)",
        )
    )


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
