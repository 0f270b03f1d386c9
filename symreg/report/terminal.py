"""Pages as Unicode text."""

import shutil
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from symreg.kernel.terms import Relation, Term
from symreg.notation.characters import printable
from symreg.notation.unicode import unicode
from symreg.report.blocks import (
    Annotated,
    Chain,
    Diagram,
    Document,
    Figure,
    Glyph,
    Heading,
    Math,
    Table,
    Text,
)
from symreg.report.layout import Layout
from symreg.report.writer import Writer

MIN_COLUMNS, MAX_COLUMNS = 60, 100
_INDENT, _GUTTER = "  ", "   "
_TIE = "\0"  # a space inside a formula, where no line breaks; `printable` lets no other through


class TerminalWriter(Writer):
    def __init__(self, document: Document, stem: str | None = None) -> None:
        super().__init__(document, stem)
        available = shutil.get_terminal_size((MAX_COLUMNS, 0)).columns
        self.columns = max(MIN_COLUMNS, min(available, MAX_COLUMNS))
        self.layout = Layout(self.columns - len(_INDENT) - 1, lambda part: _width(_shown(part)))

    def page(self) -> str:
        return f"{_underlined(self.line(self.document.title), '=')}\n\n{self.body()}"

    def line(self, text: Text) -> str:
        """The text, unbroken."""
        return self.text(text).replace(_TIE, " ")

    def heading(self, heading: Heading) -> str:
        return _underlined(self.line(self.numbered(heading)), "=" if heading.level == 1 else "-")

    def paragraph(self, text: Text) -> str:
        return self._wrapped(text, "", "")

    def _wrapped(self, text: Text, first: str, later: str) -> str:
        words = self.text(text).split(" ")
        lines = [first + words[0]]
        used = _width(lines[0])
        for word in words[1:]:
            used += 1 + _width(word)
            if used <= self.columns:
                lines[-1] += f" {word}"
            else:
                lines.append(later + word)
                used = _width(lines[-1])
        return "\n".join(lines).replace(_TIE, " ")

    def chain(self, chain: Chain) -> str:
        """Reasons stand in one column. One with no room there goes beneath its row."""
        lines = self.layout.lines(chain)
        lead = f"{self.line(lines[0].left)} " if lines[0].left.parts else ""
        starts = [lead, *[" " * _width(lead)] * (len(lines) - 1)]
        rows = [_INDENT + s + self.line(line.right) for s, line in zip(starts, lines, strict=True)]
        reasons = [self.line(self.margin(line)) for line in lines]
        # The columns in which each reason could stand, and the one that suits the most.
        room = self.columns - len(_GUTTER)
        spans = [
            range(_width(r), room - _width(why) + 1) for r, why in zip(rows, reasons, strict=True)
        ]
        wanted = [span for span, why in zip(spans, reasons, strict=True) if why]
        column = max(range(room), key=lambda at: sum(at in span for span in wanted))
        written = []
        for row, line, span, reason in zip(rows, lines, spans, reasons, strict=True):
            if not reason or column in span:
                written.append((_padded(row, column) + _GUTTER + reason).rstrip())
            else:
                margin = " " * max(min(column or room, span.stop - 1), room // 3) + _GUTTER
                written += [row, self._wrapped(self.margin(line), margin, margin)]
        return "\n".join(written)

    def display(self, math: Math) -> str:
        return _INDENT + self.line(math)

    def annotated(self, block: Annotated) -> str:
        lead, written = f"{_INDENT}{unicode(block.left)} ", []
        for line in self.layout.annotated(block):
            above, below = lead, " " * _width(lead)
            for sign, term, note in line:
                above = _padded(above, _width(below)) + sign.text
                below = _padded(below, _width(above)) + printable(note)
                above += unicode(term)
            written += [above, below.rstrip()]
            lead = " " * _width(lead)
        return "\n".join(written)

    def table(self, table: Table) -> str:
        rows = [[self.line(cell) for cell in row] for row in (table.header, *table.rows)]
        widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

        def line(row: Sequence[str]) -> str:
            cells = (
                _padded(cell, width) if k < table.labels else " " * (width - _width(cell)) + cell
                for k, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            return (_INDENT + "  ".join(cells)).rstrip()

        return "\n".join(map(line, rows))

    def items(self, items: tuple[Text, ...]) -> str:
        return "\n".join(self._wrapped(item, f"{_INDENT}- ", _INDENT * 2) for item in items)

    def figure(self, figure: Figure) -> str:
        return ""

    def diagram(self, diagram: Diagram) -> str:
        return ""

    def contents(self) -> str:
        return "\n".join(_INDENT * h.level + self.line(self.numbered(h)) for h in self.outline())

    def plain(self, text: str) -> str:
        return printable(text)

    def math(self, math: Math) -> str:
        return "".join(map(_shown, math.parts)).replace(" ", _TIE)


def plain_text(text: Text) -> str:
    """The text on one line, for a message or for JSON."""
    return TerminalWriter(Document("", ())).line(text)


@lru_cache(maxsize=4096)  # a term is measured several times before it is written
def _shown(part: Term | Relation | Glyph) -> str:
    return part.text if isinstance(part, Glyph) else unicode(part)


def _width(text: str) -> int:
    """Columns taken: none by an accent, and two by a Chinese character."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _underlined(text: str, mark: str) -> str:
    return f"{text}\n{mark * _width(text)}"
