"""Files as pages of text. A notebook has a page for each Markdown cell."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from symreg.errors import LimitError, SymregError

MAX_BYTES = 100_000_000
SUFFIXES = (".tex", ".md", ".markdown", ".rmd", ".qmd", ".ipynb")
_TEX = (".tex", ".sty", ".cls")


@dataclass(frozen=True, eq=False)
class Page:
    path: Path
    text: str
    cell: int | None = None

    @property
    def is_tex(self) -> bool:
        return self.path.suffix.lower() in _TEX

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def place(self, offset: int) -> str:
        return location(str(self.path), self.cell, self.line(offset))


def location(path: str, cell: int | None, line: int) -> str:
    return f"{path}:{line}" if cell is None else f"{path}:cell {cell}:{line}"


def documents(paths: Iterable[Path]) -> Iterator[Path]:
    """The files that are named, and those in the folders that are."""
    for path in paths:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("*") if _is_document(file, path))
            if not inside:
                raise SymregError(f"{path} holds no {', '.join(SUFFIXES)} file")
            yield from inside
        elif path.suffix.lower() in SUFFIXES or not path.exists():
            yield path
        else:
            raise SymregError(f"cannot check {path}: give a {', '.join(SUFFIXES)} file")


def _is_document(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.suffix.lower() in SUFFIXES and not hidden and file.is_file()


def pages(path: Path) -> list[Page]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LimitError(f"{path} is over {MAX_BYTES // 10**6} MB: split it up")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise SymregError(f"cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise SymregError(f"{path} is not UTF-8 text: save it as UTF-8")
    return _cells(path, text) if path.suffix.lower() == ".ipynb" else [Page(path, text)]


def _cells(path: Path, text: str) -> list[Page]:
    try:
        cells = enumerate(json.loads(text)["cells"], start=1)
        prose = [(number, cell) for number, cell in cells if cell["cell_type"] == "markdown"]
        return [Page(path, "".join(cell["source"]), number) for number, cell in prose]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SymregError(f"{path} is not a notebook: open and save it in Jupyter") from None
