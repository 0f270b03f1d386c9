"""The equations that could define each name."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple, cast

from symreg.checking.documents.chains import syntax
from symreg.checking.links import TREES, Link, has_array, is_numeric
from symreg.checking.outlines import outline, shown
from symreg.checking.simulation.mentions import Mention, mention, usage
from symreg.kernel.terms import Name
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_OPERATORS = {*MOMENTS, "Σ", "∂", "tr", "ln", "exp"}
# What a text with a design X need not say.
USUAL = (
    r"y = X β + ε",
    r"\hat β = (X'X)^{-1} X'y",
    r"H = X (X'X)^{-1} X'",
    r"P = X (X'X)^{-1} X'",
    r"M = I - X (X'X)^{-1} X'",
    r"\hat y = X \hat β",
    *(rf"{name} = y - X \hat β" for name in ("e", r"\hat ε", r"\hat u")),
    r"RSS = (y - X \hat β)'(y - X \hat β)",
)
# And one with a QR or a singular value decomposition.
ORTHONORMAL = tuple(f"{name}'{name} = I" for name in ("Q", "Q_1", "Q_2", "U", "V"))


@cache
def parsed(equations: tuple[str, ...]) -> list[Link]:
    sides = (map(syntax, each.split("=")) for each in equations)
    return [Link(cast(Node, left), "=", cast(Node, right)) for left, right in sides]


class Definition(NamedTuple):
    left: Mention
    parameters: tuple[Node, ...]  # of a function
    link: Link


class Definitions:
    """The `near` links show which letters are indices."""

    def __init__(self, equations: Sequence[Link], near: Sequence[Link]) -> None:
        self.indices = frozenset("ijt").union(*(usage(each).indices for each in near))
        self._candidates: dict[Name, list[Definition]] = {}
        for each in filter(None, map(_definition, reversed(equations))):
            is_family = each.left.is_indexed(self.indices)
            if not is_family or all(x.kind == "word" for x in each.left.places):
                key = each.left.family if is_family else each.left.name
                self._candidates.setdefault(key, []).append(each)

    def of(self, name: Mention) -> list[Definition]:
        """Of itself, of its family, or of what it is an entry of. The latest comes first."""
        if name.is_indexed(self.indices):
            keys = [name.family, name.name._replace(sub="")]
        else:
            keys = [name.name, name.family] if name.name.sub.isdecimal() else [name.name]
        return next(filter(None, map(self._candidates.get, keys)), [])


def as_name(node: Node) -> Mention:
    """What is not understood, such as se(b), is one quantity wherever it is written alike."""
    return Mention(Name(shown(node)))


def has_condition(call: Node) -> bool:
    """Other than the regressors, which a moment holds fixed in any case."""
    conditions = (x for each in call.parts[1].each("given")[1:] for x in each.each("list"))
    return not all(x and x.name.base in "XZxz" for x in map(mention, conditions))


@lru_cache(maxsize=TREES)
def _definition(link: Link) -> Definition | None:
    left = outline(link.left)
    if is_numeric(link.right) and not has_array(link.right):  # it is a case, such as β = 0
        return None
    if name := mention(left):
        return Definition(name, (), link) if not name.power or spell(name.power) == "2" else None
    if left.kind != "call" or (left.text in _OPERATORS and not has_condition(left)):
        return None
    function, arguments = mention(left.parts[0]), left.parts[1].each("given")[0].each("list")
    is_general = all(x and not (x.name.accent or x.name.sup) for x in map(mention, arguments))
    if function and is_general and not (function.name.base[2:] or left.text in _OPERATORS):
        return Definition(function, arguments, link)
    return Definition(as_name(left), (), link)
