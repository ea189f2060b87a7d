"""Where each format of a report is written. Each refuses a place that it would spoil."""

import hashlib
import tempfile
from pathlib import Path

from hdverify.claims.discovery import Selection
from hdverify.reporting import folder, github, pages
from hdverify.reporting.strict_json import dumps


class Markdown:
    """A folder of pages, pictures and `results.json`."""

    def __init__(self, out: Path, selection: Selection) -> None:
        self.out, self.start = out, out / "README.md"
        stems = pages.page_names(selection)
        parts = (path.name for s in stems for path in out.glob(f"{s}{github.CONTINUED}[0-9]*.md"))
        images = map(pages.image_name, selection.figures)
        folder.require_free(out, [*(f"{s}.md" for s in stems), *parts, *images, "results.json"])

    def write(self, report: pages.Report) -> None:
        files = github.files(report.pages(), report.images())
        folder.publish(self.out, files | {"results.json": dumps(report.results).encode()})


class Html:
    """One file, which ends in its own hash, so that an edit shows without a manifest."""

    def __init__(self, out: Path, selection: Selection) -> None:
        named = out.suffix.lower() in (".html", ".htm") and not out.is_dir()
        self.start = out if named else out / "report.html"
        pages.page_names(selection)  # refuses two papers with one key
        self._require_free()

    def write(self, report: pages.Report) -> None:
        from hdverify.reporting import html

        content = html.document(report.pages(), report.images())
        self._require_free()
        self.start.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".hdverify-", dir=self.start.parent) as staging:
            Path(staging, "report").write_bytes(content + _seal(content))
            Path(staging, "report").replace(self.start)

    def _require_free(self) -> None:
        path, size = self.start, len(_seal(b""))
        old = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
        folder.require_place(path, ours=old[-size:] == _seal(old[:-size]))


def _seal(content: bytes) -> bytes:
    return f"<!-- hdverify {hashlib.sha256(content).hexdigest()} -->\n".encode()


FORMATS: dict[str, type[Markdown | Html]] = {"markdown": Markdown, "html": Html}
