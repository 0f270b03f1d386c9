"""The base of every result that can be printed, typeset and saved."""

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path

from symreg.report.blocks import Document
from symreg.report.files import InputFile, save
from symreg.report.html import HtmlWriter
from symreg.report.latex import LatexWriter
from symreg.report.markdown import MarkdownWriter
from symreg.report.terminal import TerminalWriter


class Presentable(ABC):
    """Give `document()`, and get every format."""

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        """The files that this was read from, which `save` refuses to write over."""
        return ()

    @abstractmethod
    def document(self) -> Document:
        """The whole page."""

    def summary(self) -> Document:
        """What the terminal and a notebook show. Override it where the whole page is long."""
        return self.document()

    def latex(self) -> str:
        r"""A fragment to \input. It needs amsmath."""
        return LatexWriter(self.document()).fragment()

    def markdown(self) -> str:
        return MarkdownWriter(self.document()).page()

    def html(self) -> str:
        """A complete page that needs no network."""
        return HtmlWriter(self.document()).page()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page as .tex, .md, .qmd, .Rmd, .html, .pdf or .txt.

        A failure leaves an old file whole.
        """
        save(self.document(), Path(path), self.inputs)

    def __repr__(self) -> str:
        return TerminalWriter(self.summary()).page().rstrip()

    def _repr_markdown_(self) -> str:
        return MarkdownWriter(self.summary()).page(title_level=3)  # below the notebook's own
