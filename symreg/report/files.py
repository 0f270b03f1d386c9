"""Saving a page. A file is replaced whole or not at all, and an input never is."""

import errno
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from symreg.errors import SymregError
from symreg.report.blocks import Document
from symreg.report.html import HtmlWriter
from symreg.report.latex import LatexWriter
from symreg.report.markdown import MarkdownWriter
from symreg.report.terminal import TerminalWriter
from symreg.report.writer import Writer

TEX_SECONDS = 120
_WRITERS: dict[str, type[Writer]] = {
    ".tex": LatexWriter,
    ".md": MarkdownWriter,
    ".qmd": MarkdownWriter,
    ".rmd": MarkdownWriter,
    ".html": HtmlWriter,
    ".txt": TerminalWriter,
}

InputFile = Path | int  # an absolute path, or the descriptor of a stream such as standard input


def input_files(*sources: object) -> tuple[InputFile, ...]:
    """The files behind paths and open streams. Data in memory has none."""
    files: list[InputFile] = []
    for source in sources:
        name = getattr(source, "name", None) if hasattr(source, "fileno") else source
        if isinstance(name, str | os.PathLike) and os.path.exists(name):
            files.append(Path(name).resolve())
        elif hasattr(source, "fileno"):
            with suppress(OSError, ValueError):  # it is closed, or has no descriptor
                files.append(source.fileno())
    return tuple(files)


def save(document: Document, path: Path, inputs: Collection[InputFile] = ()) -> None:
    """Write the page in the format that the suffix names, with any figures beside it."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        replace({path: _typeset(document)}, inputs)
    elif suffix in _WRITERS:
        replace(_files(_WRITERS[suffix], document, path), inputs)
    else:
        suffixes = ", ".join(_WRITERS)
        raise SymregError(f"cannot tell the format of {path}: end its name in {suffixes} or .pdf")


def replace(files: Mapping[Path, bytes], inputs: Collection[InputFile] = ()) -> None:
    """Write every file under another name beside its place, and only then move them there.

    Nothing is written if any of them is one of the `inputs`, under whatever name.
    """
    for path in files:
        if any(_same_file(path, source) for source in inputs):
            raise SymregError(
                f"cannot write {path}: the input was read from it. Choose another name"
            )
    try:
        with ExitStack() as stack:
            drafts = {}
            for path, content in files.items():
                drafts[path] = stack.enter_context(_draft(path, content))
            for path, draft in drafts.items():
                draft.replace(os.path.realpath(path))
    except OSError as error:
        raise SymregError(
            f"cannot write {path}: {error.strerror}. Choose a file in a folder that exists "
            "and that you may write to"
        ) from None


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    if target.is_dir():  # or only the move would fail, after others had been made
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".symreg-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        if target.is_file():
            shutil.copymode(target, draft)
        yield draft


def _same_file(path: Path, source: InputFile) -> bool:
    try:
        return os.path.samefile(os.path.realpath(path), source)
    except OSError:  # one of them does not exist
        return False


def _files(kind: type[Writer], document: Document, path: Path) -> dict[Path, bytes]:
    # Figures get names that TeX and Markdown take without quoting.
    stem = re.sub(r"[^\w-]", "-", path.stem)
    if stem != path.stem:  # or "week 1" would overwrite the figures of "week-1"
        stem += f"-{zlib.crc32(os.fsencode(path.stem)):08x}"
    writer = kind(document, stem=stem)
    page = writer.page().encode()
    return {path.with_name(name): png for name, png in writer.figures.items()} | {path: page}


def _typeset(document: Document) -> bytes:
    program = shutil.which("pdflatex")
    if program is None:
        raise SymregError(
            "a PDF needs pdflatex, which was not found: install TeX, or save as .html"
        )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "page.tex")
        replace(_files(LatexWriter, document, source))
        # The second run sets the contents, which can move every page. The third numbers them.
        for _ in range(3 if document.numbers() else 1):
            _run_tex(program, source)
        return source.with_suffix(".pdf").read_bytes()


def _run_tex(program: str, source: Path) -> None:
    command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error"]
    remedy = "Save as .html, or as .tex to compile it yourself"
    try:
        run = subprocess.run(
            [*command, source.name],
            cwd=source.parent,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TEX_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise SymregError(f"pdflatex took more than {TEX_SECONDS} seconds. {remedy}") from None
    if run.returncode:
        complaints = re.findall(r"^! (.*)", run.stdout, re.MULTILINE) or [run.stderr.strip()]
        raise SymregError(f"pdflatex failed: {complaints[0].rstrip('.')}. {remedy}")
