"""What a page is made of. Blocks are frozen data, and every `str` in them is plain text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from symreg.kernel.terms import Operator, Relation, Term
from symreg.kernel.theorems import Theorem


@dataclass(frozen=True)
class Glyph:
    """A symbol that is not a term, such as ±. Its LaTeX is trusted, so is never a user's text."""

    text: str
    latex: str


@dataclass(frozen=True)
class Math:
    """Terms and glyphs, set side by side as one formula."""

    parts: tuple[Term | Relation | Glyph, ...]


@dataclass(frozen=True)
class Strong:
    text: Text


@dataclass(frozen=True)
class Code:
    """Text in a fixed-width face: a name to type, or a line of someone's source."""

    text: str


@dataclass(frozen=True)
class Reference:
    """A link, " (§2.3)", to the heading with this label. Nothing, if the page has none."""

    label: str


@dataclass(frozen=True)
class Equations:
    """A pointer, " (eq. 4)", to the rows with these labels. Nothing, if the page has none."""

    labels: tuple[Relation, ...]


# A tuple is its parts run together: ("The slope ", term, " is unbiased.").
# A theorem is written as its name.
Piece = str | Term | Relation | Theorem | Math | Strong | Code | Reference | Equations
Text = Piece | tuple["Text", ...]


def pieces(text: Text) -> Iterator[Piece]:
    if isinstance(text, tuple):
        for part in text:
            yield from pieces(part)
    else:
        yield text


@dataclass(frozen=True)
class Heading:
    """Level 1 or 2. A heading with a label is numbered, and is listed in the contents."""

    text: Text
    level: int = 1
    label: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: Text


@dataclass(frozen=True)
class Note:
    """Lines of small print."""

    lines: tuple[Text, ...]


@dataclass(frozen=True)
class Row:
    """A row with a `label`, the relation that it establishes, is numbered."""

    operator: Operator
    term: Term
    reason: Text = ""
    label: Relation | None = None


@dataclass(frozen=True)
class Chain:
    """first = row = row ..., each row with its reason. Long rows are broken to fit."""

    first: Term
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Display:
    """A formula on a line of its own."""

    math: Math


@dataclass(frozen=True)
class Annotated:
    """left = the sum of the terms, each with a note beneath it, such as its standard error."""

    left: Term
    terms: tuple[tuple[Term, str], ...]


@dataclass(frozen=True)
class Table:
    """The first `labels` columns are set flush left, and the others, numbers, flush right."""

    header: tuple[Text, ...]
    rows: tuple[tuple[Text, ...], ...]
    labels: int = 1


@dataclass(frozen=True)
class Items:
    items: tuple[Text, ...]


@dataclass(frozen=True)
class Figure:
    """A picture as wide as the page. The terminal leaves it out."""

    png: bytes
    caption: str


Point = tuple[float, float]
Style = Literal["thin", "thick", "dotted"]


@dataclass(frozen=True)
class Stroke:
    """Straight lines from each point to the next."""

    points: tuple[Point, ...]
    style: Style = "thin"


@dataclass(frozen=True)
class Label:
    """Text whose left end, middle or right end is at a point."""

    at: Point
    text: Text
    anchor: Literal["left", "middle", "right"] = "left"


@dataclass(frozen=True)
class Diagram:
    """A line drawing, measured in millimetres from its lower left. The terminal leaves it out."""

    size: Point
    strokes: tuple[Stroke, ...]
    dots: tuple[Point, ...]
    labels: tuple[Label, ...]
    caption: Text


@dataclass(frozen=True)
class Contents:
    """The numbered headings."""


Block = (
    Heading
    | Paragraph
    | Note
    | Chain
    | Display
    | Annotated
    | Table
    | Items
    | Figure
    | Diagram
    | Contents
)


@dataclass(frozen=True)
class Document:
    title: Text
    blocks: tuple[Block, ...]

    def numbers(self) -> dict[str, str]:
        """The number of each labelled heading, such as "2.3", by its label."""
        numbers, counts = {}, [0, 0]
        for block in self.blocks:
            if isinstance(block, Heading) and block.label:
                counts = [counts[0] + 1, 0] if block.level == 1 else [counts[0], counts[1] + 1]
                numbers[block.label] = ".".join(map(str, counts[: block.level]))
        return numbers

    def equation_numbers(self) -> dict[Relation, int]:
        """The number of each labelled row. A relation that is stated twice keeps its number."""
        labels = dict.fromkeys(numbered_relations(self.blocks))
        return {label: number for number, label in enumerate(labels, 1)}


def numbered_relations(blocks: Iterable[Block]) -> list[Relation]:
    chains = (block for block in blocks if isinstance(block, Chain))
    return [row.label for chain in chains for row in chain.rows if row.label]


def equation(relation: Relation, reason: Text = "", numbered: bool = False) -> Chain:
    """One relation, displayed."""
    row = Row(relation.operator, relation.right, reason, relation if numbered else None)
    return Chain(relation.left, (row,))


def listed(items: Iterable[Text], last: str = " and ") -> Text:
    """The items as "a, b and c"."""
    parts = [part for item in items for part in (", ", item)][1:]
    return (*parts[:-2], last, parts[-1]) if len(parts) > 1 else tuple(parts)
