"""How hypotheses are read, and when a claim has no single reading."""

from collections.abc import Sequence

from symreg.kernel.setting import Setting
from symreg.kernel.terms import (
    PI,
    UNIT,
    Derivative,
    Element,
    Index,
    Limit,
    Moment,
    N,
    Name,
    Named,
    Relation,
    Symbol,
    Term,
    sequences,
    walk,
)


def defined_sequence(hypothesis: Relation) -> Element | None:
    """The cᵢ of a hypothesis cᵢ = ..., whose right side does not involve c."""
    left = hypothesis.left
    if hypothesis.operator != "=" or not isinstance(left, Element):
        return None
    circular = left.name in sequences(hypothesis.right)
    indexed = left.position != UNIT and hypothesis.free == {left.position}
    return left if indexed and not circular else None


def general_indices(hypothesis: Relation, claim: Relation | None) -> frozenset[Index]:
    """The indices for all of whose values the hypothesis holds.

    A hypothesis such as i ≠ j has none. One about data shares the free indices of the claim,
    unless it defines a sequence. Without a claim this is the strongest reading, which is the
    one that a counterexample must meet.
    """
    if not sequences(*hypothesis.sides):
        return frozenset()
    if claim is None or defined_sequence(hypothesis):
        return hypothesis.free
    return hypothesis.free - claim.free


def letters(*terms: Term) -> set[Name]:
    return {part.name for part in walk(*terms) if isinstance(part, Symbol | Element)}


def ambiguity(claim: Relation, given: Sequence[Relation], setting: Setting) -> str:
    """Why no verdict is safe, if none is."""
    if not (given or any(UNIT in side.free for side in claim.sides)):
        return ""
    parts = list(walk(*claim.sides))
    random = any(setting.is_random(side) for hypothesis in given for side in hypothesis.sides)
    if random and any(isinstance(part, Moment | Limit) for part in parts):
        return "a hypothesis on the responses is not used in E, Var or Cov"
    if any(isinstance(part, Limit) for part in parts) and any(map(_is_of_one_sample, given)):
        return "a hypothesis on one sample says nothing of a limit"
    equations = [hypothesis for hypothesis in given if hypothesis.operator == "="]
    for derivative in (part for part in parts if isinstance(part, Derivative)):
        by = letters(derivative.variable)
        drawn = {p.name for p in walk(derivative.body) if isinstance(p, Element) and UNIT in p.free}
        if UNIT in derivative.variable.free and (drawn & setting.random) - by:
            return "a derivative by a regressor may hold either the response or the error fixed"
        if _quantities(derivative.body) & _followers(derivative.varied, equations, setting):
            return "a letter under a derivative may or may not follow its hypothesis"
    return ""


def _is_of_one_sample(hypothesis: Relation) -> bool:
    """Whether it has a sum, or depends on the order of the rows, as x₁ = 0 and xᵢ = 1/i do."""
    parts = list(walk(*hypothesis.sides, stop=(Limit, Element)))
    positions = [part.position for part in parts if isinstance(part, Element)]
    is_numbered = any(isinstance(part, Index) for part in parts) or len(set(positions) - {UNIT}) > 1
    is_ordered = not all(isinstance(at, Index) for at in positions) or (positions and is_numbered)
    return bool(is_ordered) or any(side.is_of_sample for side in hypothesis.sides)


def _followers(varied: Term, equations: Sequence[Relation], setting: Setting) -> set[Name]:
    """The quantities that the equations tie, directly or through others, to what is varied.

    The model's data stay fixed, unless they are varied or an equation is solved for them.
    """
    moving = _written(varied)
    data = sequences(setting.response, setting.mean, setting.variance)
    fixed = frozenset() if isinstance(varied, Element) and varied.name in data else data
    found: set[Name] = set()
    for _ in equations:  # each round follows one more link
        for equation in equations:
            if _quantities(*equation.sides) & (moving | found):
                found |= letters(*equation.sides) - fixed - {N.name} | _written(*equation.sides)
    return found - moving - letters(N, PI)


def _written(*terms: Term) -> set[Name]:
    """The names of those terms that are a lone letter or name."""
    return {term.name for term in terms if isinstance(term, Symbol | Element | Named)}


def _quantities(*terms: Term) -> set[Name]:
    return _written(*walk(*terms))


def definitions_in(equation: Relation) -> list[tuple[Term, Term]]:
    """Each side of an equation that is a lone letter, with the other side."""
    pairs = (equation.sides, equation.sides[::-1]) if equation.operator == "=" else ()
    return [(side, other) for side, other in pairs if isinstance(side, Symbol | Element)]
