"""The lines that do not conform, but would after one small edit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

from symreg.checking.dialects.equations import matrix_equation
from symreg.checking.documents import prose
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.documents.scanning import SectionTitle
from symreg.checking.documents.shapes import StatedShape
from symreg.checking.links import has_matrices, is_lone
from symreg.checking.outlines import outline, shown
from symreg.checking.shapes.inference import ClashError
from symreg.checking.shapes.ledger import Ledger, letters_in
from symreg.checking.shapes.letters import SCALAR, Letter, Typing, letter
from symreg.checking.shapes.rearrangements import rearranged
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_POWER_OF_T, _INDEX_T = re.compile(r"\^\{?t\b"), re.compile(r"_(\{[^\\{}]*)?t\b")
# Where X is one row of the population.
_POPULATION = re.compile(r"E\W*(?:left|bigl?)?\W*X\s*X\s*['^]|Y\s*=\s*1\s*(?:\\mid|\|)")
_OF_TWO_VARIABLES = re.compile(r"E\W*(?:left|bigl?)?\W*X\s*Y")
_MAX_EDITS = 80  # of each side
_MAX_ROWS = 4  # letters to try as row vectors
_MOST_SLIPS = 3  # with one letter of the author's, in one document


class Misfit(NamedTuple):
    """One side, or two that do not suit each other, and the shapes that their letters had."""

    sides: tuple[Side, ...]
    clash: ClashError
    ledger: Ledger

    @property
    def trees(self) -> list[Node]:
        return [cast(Node, side.objective) for side in self.sides]

    @property
    def suspects(self) -> dict[Letter, int]:
        """The letters that may have a new use, each with the most clashes that slips explain."""
        keys, ledger = letters_in(part for part, _ in self.clash.parts), self.ledger
        carried = [key for key in keys if key in ledger.carried and not ledger.is_stated(key)]
        own = (
            x for x in keys if x.base not in "yYβI" and not (x.base == "X" and ledger.is_stated(x))
        )
        return dict.fromkeys(own, _MOST_SLIPS) | dict.fromkeys(carried, 1)

    @property
    def is_plain(self) -> bool:
        """Whether no other use of a letter could explain it, as the text gives each its shape."""
        if len(self.clash.parts) != 2:
            return False
        (left, before), (right, after) = self.clash.parts
        if not all(map(self.ledger.is_stated, letters_in([left, right]))):
            return False
        if self.clash.operation == "a product":
            sizes = {before.columns, after.rows}
            return ("n" in sizes and "1" not in sizes) or sizes == {"k1", "k2"}
        if before.is_matrix and after.is_matrix and before.columns == after.columns == "1":
            return True  # as β + ε is
        return all(has_matrices(x) or letters_in([x])[1:] for x in (left, right))  # unlike y − ȳ

    def mended(self) -> Iterator[tuple[Side, Node]]:
        """Each edit of a side that ends the clash, other than by making two terms the same."""
        trees = self.trees
        for at in (at for at in reversed(range(len(trees))) if not is_lone(trees[at])):
            for new in islice(rearranged(trees[at]), _MAX_EDITS):
                edited = [*trees[:at], new, *trees[at + 1 :]]
                is_fair = not _has_twins([*map(outline, edited)])
                operator = self.sides[-1].operator if trees[1:] else ""
                if is_fair and isinstance(self.ledger.infer(edited, operator), dict):
                    yield self.sides[at], new


def _has_twins(sides: Sequence[Node]) -> bool:
    sums = (node.parts for side in sides for node in side.walk() if node.kind == "sum")
    return any(len({shown(x).lstrip("+ ") for x in each}) < len(each) for each in (sides, *sums))


def misfits(items: Sequence[object]) -> dict[Side, Misfit]:
    """A small letter is a column, unless fewer lines clash if it is a row."""
    sides = (side.objective for x in items if isinstance(x, RelationChain) for side in x.sides)
    typing = Typing.of(outline(each) for each in sides if isinstance(each, Node))
    found = list(_followed(items, typing))
    clashing = letters_in(tree for each in found for tree in each.trees)
    small = [key for key in clashing if key in typing.matrices and key.base.islower()]
    small = [key for key in small if key.base in "xzw" or key.marks in ("i", "t")][:_MAX_ROWS]
    for rows in (*([key] for key in small), *([small] if small[1:] else [])):
        other = replace(typing, rows=typing.rows.union(rows))
        if len(fewer := list(_followed(items, other))) < len(found):
            typing, found = other, fewer
    clashes = Counter(key for each in found for key in each.suspects)
    slips = (x for x in found if all(clashes[key] <= most for key, most in x.suspects.items()))
    return {each.sides[-1]: each for each in slips}


def _followed(items: Sequence[object], typing: Typing) -> Iterator[Misfit]:
    ledger = Ledger(typing)
    for item in items:
        if isinstance(item, StatedShape):
            ledger.state(item)
        elif isinstance(item, SectionTitle):
            ledger.next_section()
        elif isinstance(item, RelationChain) and not _is_exempt(item):
            yield from _of_chain(item, ledger)


def _is_exempt(chain: RelationChain) -> bool:
    """Beside an index t, the t of dᵗ is no transpose."""
    has_power = _POWER_OF_T.search(chain.text) and _INDEX_T.search(chain.text)
    is_of_numbers = has_power or _OF_TWO_VARIABLES.search(chain.text)
    return bool(is_of_numbers) or prose.is_mistake(chain) or prose.has_square_design(chain)


def _of_chain(chain: RelationChain, ledger: Ledger) -> Iterator[Misfit]:
    trees = {side: side.objective for side in chain.sides if isinstance(side.objective, Node)}
    first, second, *_ = [*map(trees.get, chain.sides), None]
    if first and second and (model := matrix_equation(first, second)):
        ledger.adopt(model, [first, second])
    elif not any(_is_marked(tree, ledger) for tree in trees.values()):
        return
    if _POPULATION.search(chain.text):
        ledger.forget([key for key in ledger.letters if key.base in "XY"])
    ledger.notice(trees.values())
    key = first and letter(first)
    is_open = key not in ledger.stated or prose.is_defining(chain, chain.sides[-1])
    if first and key and is_open and _may_be_defined(first):
        ledger.forget([key])  # it may be defined anew
    previous = None
    for side, tree in trees.items():
        found = ledger.infer([tree])
        sides: tuple[Side, ...] = (side,)
        previous = previous if tree is side.tree else None  # an argmin has another shape
        if previous and isinstance(found, dict):
            sides, found = (previous, side), ledger.infer([trees[previous], tree], side.operator)
            if isinstance(found, dict) and not any(x.bold and found[x] == SCALAR for x in found):
                ledger.letters = found
        if isinstance(found, ClashError):
            yield Misfit(sides, found, ledger.copy())
        else:
            previous = side if tree is side.tree else None


def _may_be_defined(name: Node) -> bool:
    """Unlike an estimate, or the P² of P² = P."""
    return not any(node.kind == "accent" for node in name.walk()) and "^2" not in spell(name)


def _is_marked(tree: Node, ledger: Ledger) -> bool:
    """Without a transpose or a font, Y = βX + u may be about one regressor."""
    if has_matrices(whole := outline(tree)):
        return True
    if whole.kind == "sum" and all(letter(x.parts[-1]) in ledger.letters for x in whole.parts[1:]):
        return letter(whole.parts[0]) in ledger.letters  # as in y − ŷ
    products = (x for x in whole.walk() if x.kind == "product")
    known = ([key for key in map(letter, x.parts) if key in ledger.letters] for x in products)
    return any(x and x[0].base.isupper() and (x[1:] or x[0].base != "X") for x in known)
