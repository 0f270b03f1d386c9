"""How the indices in a hypothesis are read."""

from symreg.kernel.terms import UNIT, Element, Index, Relation, walk


def defined_sequence(hypothesis: Relation) -> Element | None:
    """The cᵢ of a hypothesis cᵢ = ..., whose right side does not involve c."""
    left = hypothesis.left
    if hypothesis.operator != "=" or not isinstance(left, Element):
        return None
    circular = any(isinstance(p, Element) and p.name == left.name for p in walk(hypothesis.right))
    indexed = left.position != UNIT and hypothesis.free == {left.position}
    return left if indexed and not circular else None


def general_indices(hypothesis: Relation, claim: Relation | None) -> frozenset[Index]:
    """The indices for all of whose values the hypothesis holds.

    A hypothesis such as i ≠ j has none. One about data shares the free indices of the claim,
    unless it defines a sequence. Without a claim this is the strongest reading, which is the
    one that a counterexample must meet.
    """
    if not any(isinstance(part, Element) for part in walk(*hypothesis.sides)):
        return frozenset()
    if claim is None or defined_sequence(hypothesis):
        return hypothesis.free
    return hypothesis.free - claim.free
