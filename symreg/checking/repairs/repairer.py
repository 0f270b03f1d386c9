"""The one small edit that makes a false link provable, if there is one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from symreg.checking.dialects.reading import Kind, Reading, Screen
from symreg.checking.documents.chains import Side
from symreg.checking.links import GROUP_MEAN
from symreg.checking.repairs.edits import Edit, Vocabulary, edits
from symreg.checking.steps import Step
from symreg.kernel.matrices.terms import Blocks, Identity, Matrix, Zero, has_matrices
from symreg.kernel.terms import (
    ONE,
    UNIT,
    ZERO,
    Add,
    Distribution,
    Limit,
    Moment,
    Mul,
    Named,
    Number,
    Pow,
    Relation,
    Sum,
    Symbol,
    Term,
    rewrite,
    walk,
)
from symreg.notation.latex import latex
from symreg.notation.syntax import Node

FEWEST_NAMES = 3  # with fewer, nearly any link is one edit from an identity
_MAX_EDITS, _MAX_PROOFS = 200, 6  # for each side
_MAX_UNDECIDED = 2  # of those proofs, since each spends all its work
# Beside a 0, these could make anything true: ȳ for yᵢ, or Σeᵢ for Σeᵢ².
_EMPTYING: frozenset[Kind] = frozenset({"bar", "power", "name", "letter", "factor", "extra"})
_UNBIASING: tuple[Kind, ...] = ("hat", "variable")  # and in a moment, these could too
_CLOSED = (Named, Identity, Matrix)  # whose values and sizes are not written


class Repair(NamedTuple):
    old: str
    new: str
    offset: int

    @property
    def adds(self) -> bool:
        return len(self.new.lstrip("-")) > len(self.old.lstrip("-"))

    def __str__(self) -> str:
        return f"it holds with {self.new} in place of {self.old}"


@dataclass
class Repairer:
    """Edits a link that `like` reads as false."""

    step: Step
    like: Reading
    barred: Collection[Kind] = ()

    @cached_property
    def _screen(self) -> Screen:
        return self.like.screen()

    def reversal(self) -> Repair | None:
        """An inequality the other way round."""
        claim, sign = self.like.claim, self.step.right.relation
        if sign:
            turned = Relation(claim.right, claim.operator, claim.left)
            if self.like.edited(turned).is_proved:
                return Repair(sign.text, "the opposite relation", sign.start)
        return None

    def mend(self, side: Side) -> Repair | None:
        law = self.like.claim.right
        if isinstance(law, Distribution) and law.family in ("t", "F"):
            return self._recount(law) if side is self.step.right else None
        if flipped := self._flip(side):
            return flipped
        undecided = 0
        for edit, claim in islice(self._plausible(side is self.step.right), _MAX_PROOFS):
            reading = self.like.edited(claim)
            if reading.is_proved and (is_against_zero(self.like.claim) or _is_substantial(reading)):
                return repair(edit, side, self.like.claim, self.like.as_typed)
            if (undecided := undecided + (reading.status == "undecided")) == _MAX_UNDECIDED:
                break
        return None

    def _flip(self, side: Side) -> Repair | None:
        """A sum of weights that is 1 and not 0, or the reverse."""
        left, right = self.like.claim.sides
        other = ONE if right == ZERO else ZERO
        is_sum = side is self.step.right and isinstance(left, Sum) and right in (ZERO, ONE)
        if is_sum and self.like.edited(Relation(left, "=", other)).is_proved:
            return Repair(latex(right), latex(other), side.offset())
        return None

    def _recount(self, law: Distribution) -> Repair | None:
        """These laws are dear to prove, so only the residual degrees of freedom are tried."""
        *others, old = law.parameters
        claim, new = self.like.claim, self.like.df_residual
        mended = Relation(claim.left, claim.operator, Distribution(law.family, (*others, new)))
        if old != new and self.like.edited(mended).is_proved:
            return Repair(latex(old), latex(new), self.step.right.offset())
        return None

    def _plausible(self, is_right: bool) -> Iterator[tuple[Edit, Relation]]:
        like, truths = self.like, self.like.estimates.values()
        side = like.claim.right if is_right else like.claim.left
        is_random = any(isinstance(part, Moment | Limit) for part in walk(side, stop=Named))
        barred = [*self.barred, *(_UNBIASING if is_random and is_against_zero(like.claim) else ())]
        for edit, claim in candidates(like, is_right, barred):
            is_idle = edit.new in truths and edit.old not in truths  # E[β] = β
            is_idle |= edit.kind == "bar" and UNIT in edit.old.free  # E[y] is no slip for E[ȳ]
            if not (is_random and is_idle) and self._screen(claim) and is_fair(like.claim, claim):
                yield edit, claim


def candidates(
    like: Vocabulary, is_right: bool, barred: Collection[Kind]
) -> Iterator[tuple[Edit, Relation]]:
    """The edits of one side that are allowed, each with the claim that it gives."""
    claim = like.claim
    side, other = claim.sides[::-1] if is_right else claim.sides
    barred = {*barred, *(_EMPTYING if is_against_zero(claim) else ())}
    allowed = (edit for edit in edits(side, like) if edit.kind not in barred)
    for edit in islice(allowed, 0 if _is_zero(side) else _MAX_EDITS):
        left, right = (other, edit.side) if is_right else (edit.side, other)
        yield edit, Relation(left, claim.operator, right)


def repair(edit: Edit, side: Side, claim: Relation, as_typed: Callable[[Term], Term]) -> Repair:
    old, new = (latex(rewrite(as_typed(term), _with_bar)) for term in (edit.old, edit.new))
    if edit.kind == "factor" and isinstance(edit.old, Identity):  # H, and not H I
        new = new.replace(old, "").strip()
    each = "each " if edit.summand is None else ""
    return Repair(each + old, new, _offset(side, edit, claim.sides))


def _with_bar(term: Term) -> Term | None:
    """The mean of a group was read as one letter."""
    name = getattr(term, "name", None)
    return (
        Symbol(name._replace(base="y", accent="bar")) if name and name.base == GROUP_MEAN else None
    )


def is_against_zero(claim: Relation) -> bool:
    return any(map(_is_zero, claim.sides))


def _is_zero(side: Term) -> bool:
    return side == ZERO or isinstance(side, Zero)


def _is_substantial(reading: Reading) -> bool:
    """Whether it holds for a better reason than that both sides vanish at the estimates."""
    if not reading.vanishes:
        return True
    elsewhere = reading.at_any_coefficients()
    return elsewhere.is_proved and not elsewhere.vanishes


def is_fair(claim: Relation, mended: Relation) -> bool:
    """No repair makes the sides the same, gives a name in terms of itself, or empties a bracket."""
    first, second = mended.sides
    if sum(map(_cancels, mended.sides)) > sum(map(_cancels, claim.sides)):
        return False
    pairs = ((first, second), (second, first))
    is_circular = any(
        isinstance(x, Named | Symbol) and x in walk(y, stop=_CLOSED) for x, y in pairs
    )
    is_circular |= (
        isinstance(first, Named) and first in walk(second) and first not in walk(claim.right)
    )
    return _as_read(first) != _as_read(second) and not is_circular


def _as_read(term: Term) -> list[Term]:
    """Its factors, however they are grouped, and with a square written out."""
    match term:
        case Mul(factors):
            return [part for factor in factors for part in _as_read(factor)]
        case Pow(base, Number(2)) if has_matrices(base) or base.free:
            return 2 * _as_read(base)
        case Sum(index, body):
            return [index, *_as_read(body)]
        case Limit():
            return _as_read(term.children[0])
    return [term]


def _cancels(side: Term) -> bool:
    """Whether it has a bracket such as (ȳ − ȳ)."""
    sums = (part.terms for part in walk(side, stop=Named) if isinstance(part, Add))
    return any(len(terms) == 2 and terms[1] == -terms[0] for terms in sums)


def _offset(side: Side, edit: Edit, terms: Sequence[Term]) -> int:
    """That of the summand, since a long side may run over several lines."""
    tree = side.tree
    assert isinstance(tree, Node)
    arrays = [node for node in tree.walk() if node.kind == "matrix"]
    if isinstance(edit.old, Blocks) and len(arrays) == 1:
        return side.offset(arrays[0].start)
    summands = tree.each("sum")
    is_mirrored = any(isinstance(x, Add) and len(x.terms) == len(summands) for x in terms)
    summand = summands[edit.summand or 0] if is_mirrored and summands[edit.summand :] else tree
    return side.offset((summand.parts[0] if summand.kind == "signed" else summand).start)
