"""Pages in Markdown, with the mathematics that GitHub, Jupyter, Quarto and pandoc all typeset."""

import re
from collections.abc import Iterable

from symreg.kernel.theorems import Theorem
from symreg.notation.characters import escape_name, printable, restore_glyphs
from symreg.report.blocks import (
    Annotated,
    Chain,
    Code,
    Diagram,
    Equations,
    Figure,
    Glyph,
    Heading,
    Math,
    Reference,
    Strong,
    Table,
    Text,
)
from symreg.report.drawing import svg
from symreg.report.layout import Line
from symreg.report.terminal import plain_text
from symreg.report.typesetting import PAGE, annotated_lines, formula
from symreg.report.writer import Writer

# \[ and \] would open and close mathematics, so brackets are entities.
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "\\`*_$|#~"} | {mark: f"&#{ord(mark)};" for mark in "&<>[]"}
)
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?=[ -]|$)")  # or the start of a rule, ---
_WORDS = re.compile(r"((?:[^\W_]|[ .,;:()'/§-])+)")


class MarkdownWriter(Writer):
    def page(self, title_level: int = 1) -> str:
        return f"{'#' * title_level} {self.text(self.document.title)}\n\n{self.body()}"

    def heading(self, heading: Heading) -> str:
        return f"{'#' * (heading.level + 1)} {self.text(self.numbered(heading))}"

    def paragraph(self, text: Text) -> str:
        return _LIST_MARK.sub(r"\1\\\2", self.text(text).lstrip())

    def chain(self, chain: Chain) -> str:
        return _aligned(map(self._line, PAGE.lines(chain)))

    def _line(self, line: Line) -> str:
        row, margin = f"{formula(line.left)} &{formula(line.right)}", self.margin(line)
        return f"{row} && {self._words(margin)}" if margin else row

    def _words(self, text: Text) -> str:
        """Text inside mathematics, where few of LaTeX's text commands are known."""
        match text:
            case str():
                runs = enumerate(_WORDS.split(text))
                return "".join(rf"\text{{{run}}}" if k % 2 else escape_name(run) for k, run in runs)
            case tuple():
                return "".join(map(self._words, text))
            case Strong(inner) | Code(inner) | Theorem(inner):
                return self._words(inner)
            case Reference() | Equations():
                return self._words(self.text(text))
        return f"{{{formula(text if isinstance(text, Math) else Math((text,)))}}}"

    def display(self, math: Math) -> str:
        return _displayed(formula(math))

    def annotated(self, block: Annotated) -> str:
        return _aligned(map(" &".join, annotated_lines(block, PAGE)))

    def table(self, table: Table) -> str:
        rule = [":--" if k < table.labels else "--:" for k in range(len(table.header))]
        header, *rows = ([*map(self._cell, row)] for row in (table.header, *table.rows))
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def _cell(self, text: Text) -> str:
        """A number such as 1.5e−12 stays text, as a notebook would break its formula in two."""
        if isinstance(text, Math) and all(isinstance(part, Glyph) for part in text.parts):
            return self.plain(plain_text(text))
        return self.text(text)

    def items(self, items: tuple[Text, ...]) -> str:
        return "\n".join(f"- {self.paragraph(item)}" for item in items)

    def figure(self, figure: Figure) -> str:
        png = figure.png
        source = self.embedded(png) if self.stem is None else self.figure_file(png)
        return f"![{self.plain(figure.caption)}]({source})"

    def diagram(self, diagram: Diagram) -> str:
        image = svg(diagram, standalone=True).encode()
        named = self.stem is not None
        source = self.figure_file(image, "svg") if named else self.embedded(image, "svg+xml")
        return f"![]({source})\n\n{self.paragraph(diagram.caption)}"

    def contents(self) -> str:
        entries = (("  " * (h.level - 1), self.text(self.numbered(h))) for h in self.outline())
        return "\n".join(f"{indent}- {text}" for indent, text in entries)

    def plain(self, text: str) -> str:
        return printable(text).translate(_ESCAPES)

    def math(self, math: Math) -> str:
        # A bar would end a table's cell.
        return "$" + restore_glyphs(formula(math)).replace("|", r"\vert{}") + "$"

    def strong(self, written: str) -> str:
        return f"**{written}**"

    def code(self, source: str) -> str:
        if "`" in source or "|" in source:
            return f"<code>{self.plain(source)}</code>"
        return f"`{printable(source)}`"


def _aligned(rows: Iterable[str]) -> str:
    return _displayed("\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}")


def _displayed(mathematics: str) -> str:
    return f"$$\n{restore_glyphs(mathematics)}\n$$"
