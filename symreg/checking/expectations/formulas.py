"""A side with the very factors of a textbook formula, but other powers or signs, has a slip.

This sees what no proof can, since the letters of such a formula are often defined only in words.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import cast

from symreg.checking.documents.chains import Side, syntax
from symreg.checking.expectations.monomials import Factor, Monomial, monomial, plain
from symreg.checking.expectations.textbook import FORMULAS, ROLES, Formula
from symreg.checking.findings import Finding
from symreg.checking.outlines import normal_law, outline
from symreg.notation.syntax import Node

Binding = Mapping[str, str]  # the author's name for each of the textbook's
_MAX_FACTORS = 8  # as Cook's distance has 5, and the orders to try grow fast


def of_formula(side: Side, head: Side) -> Finding | None:
    """`head` is the first side of the chain, which says what the formula is for."""
    _, sign, margin = side.text.rpartition(r"\pm")
    if not isinstance(tree := syntax(margin) if sign else side.tree, Node):
        return None
    found = monomial([outline(tree), *normal_law(outline(tree))][-1])
    name = "±" if sign else _name(head)
    meant = [each for each in FORMULAS if name is not None and re.fullmatch(each.head, name)]
    if found.factors[_MAX_FACTORS:] or any(_matches(each, found, True) for each in meant):
        return None
    for formula in (each for each in meant if _matches(each, found, False)):
        message = f"this differs in a power or a sign from {formula.title}"
        return Finding("formula", message, side.offset(), help=f"that has {formula.text}")
    return None


def _name(head: Side) -> str | None:
    """None for a reciprocal or a ratio, which may well have a formula upside down."""
    if not isinstance(head.tree, Node):
        return ""
    is_inverse = any(each.power < 0 for each in monomial(outline(head.tree)).factors)
    return None if is_inverse else plain(outline(head.tree))


def _matches(formula: Formula, found: Monomial, is_exact: bool) -> bool:
    wanted = _pattern(formula.text).factors
    bindings = _Matcher(is_exact).bindings(wanted, found.factors, {}, formula.is_part)
    return next(bindings, None) is not None


@cache
def _pattern(text: str) -> Monomial:
    return monomial(outline(cast(Node, syntax(text))))


class _Matcher:
    """Unless it `is_exact`, powers and signs need not agree."""

    def __init__(self, is_exact: bool) -> None:
        self._is_exact = is_exact

    def bindings(
        self,
        wanted: Sequence[Factor | Monomial],
        found: Sequence[Factor | Monomial],
        bound: Binding,
        is_part: bool = False,
    ) -> Iterator[Binding]:
        """Each way to pair the factors of a product, or the terms of a sum."""
        if not wanted:
            yield bound
        elif len(wanted) == len(found) or is_part:
            for at, each in enumerate(found):
                others = [*found[:at], *found[at + 1 :]]
                for more in self._paired(wanted[0], each, bound):
                    yield from self.bindings(wanted[1:], others, more, is_part)

    def _paired(
        self, wanted: Factor | Monomial, found: Factor | Monomial, bound: Binding
    ) -> Iterator[Binding]:
        match wanted, found:
            case Monomial(), Monomial():
                if wanted.is_negative == found.is_negative or not self._is_exact:
                    yield from self.bindings(wanted.factors, found.factors, bound)
            case Factor(), Factor() if wanted.power == found.power or not self._is_exact:
                if wanted.terms and wanted.name not in ROLES:
                    yield from self.bindings(wanted.terms, found.terms, bound)
                elif _may_bind(wanted.name, found.name, bound):
                    yield {**bound, wanted.name: found.name}


def _may_bind(role: str, name: str, bound: Binding) -> bool:
    if role in bound:
        return bound[role] == name
    return name not in bound.values() and bool(re.fullmatch(ROLES.get(role, role), name))
