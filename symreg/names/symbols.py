"""The names of SymPy's symbols, which mean what they would in LaTeX."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import sympy

from symreg.errors import SymregError
from symreg.kernel.terms import Element, N, Relation, Term
from symreg.model.process import SIGMA
from symreg.names.columns import columns_of
from symreg.names.observations import sampled
from symreg.names.resolver import Resolver
from symreg.notation.calculus import check_order
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import identifier
from symreg.notation.symbolic import from_sympy
from symreg.notation.syntax import Node, join, parse

# xbar, beta1, betahat_1, beta_1_hat, S_xx
_NAME = re.compile(
    r"(?P<base>[^\W\d_]+?)_?(?P<accent>hat|bar|tilde)?(?:(?:_|(?=\d))(?P<sub>[^\W_]+?))?"
    r"(?:_?(?P<late>hat|bar|tilde))?"
)
_SQUARES = {"R2": "R^2", "s2": "s^2", "sigma2": "sigma^2"}


def outline(source: Any) -> Node:
    """A tree of an expression's names, from which their roles can be found."""
    trees = [Node("number", "0", (), 0, 0)]
    if isinstance(source, sympy.Basic):
        indexed = {each.name for each in source.atoms(sympy.IndexedBase)}
        for name in {each.name for each in source.atoms(sympy.Symbol)}:
            with suppress(SymregError):
                tree = parse(in_latex(name))
                trees.append(join("accent", [tree], "bar") if name in indexed else tree)
    return join("list", trees)


def read_sympy(source: Any, names: Resolver) -> Term | Relation:
    read = from_sympy(source, partial(_symbol, names))
    for term in read.sides if isinstance(read, Relation) else [read]:
        check_order(term)
    return read


def in_latex(name: str) -> str:
    """How the name of a symbol, such as betahat_1, is written in LaTeX."""
    name = _SQUARES.get(name, name)
    if parts := _NAME.fullmatch(name):
        base, accent, sub = parts["base"], parts["accent"] or parts["late"], parts["sub"]
        return (f"\\{accent}{{{base}}}" if accent else base) + (f"_{{{sub}}}" if sub else "")
    return name


def _symbol(names: Resolver, name: str, positions: Sequence[Term]) -> Term:
    """A symbol, with its indices if it has any."""
    if name == "n" and not positions:
        return N  # the limit of a SymPy sum has no other way to say it
    is_column = name in columns_of(names.regression)
    text = name if is_column else in_latex(name)
    try:
        node = Node("word", name, (), 0, len(name)) if is_column else parse(text)
        if text == "h" and len(positions) == 2:
            return names.regression.hat(*positions)
        if len(positions) > 1:
            raise node.error("a sequence takes one index")
        if not positions:
            return names.read(node)
        if (node.text, is_column) == ("σ", False):
            return Element(SIGMA.name, positions[0])
        if is_column and (word := identifier(node)):
            names.value(word._replace(sub=node._replace(text="i")))  # refuses an unclear e[i]
        return sampled(node, names)[positions[0]]
    except NotationError as error:
        error.source = text
        raise
