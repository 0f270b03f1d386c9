r"""The role of each letter, from one pass over the syntax trees before anything is read.

A role can depend on a later part of a formula, or on another formula: z is a variable where
\bar z occurs, and k is an index where x_k does.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from symreg.kernel.terms import N, Term
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import Identifier, identifier, listed, stem
from symreg.notation.limits import INDICES, ranges, whole_number
from symreg.notation.reader import factors
from symreg.notation.syntax import Node

SIZES = frozenset("nN")
DRAWN = frozenset("vwz")  # variables inside a moment of the population
_DEGREES = frozenset("χtF")  # in a law, their subscripts are degrees of freedom
_STATISTICS = frozenset("SsrRμσρ")  # their subscripts list variables
_MATRICES = frozenset("hδ")  # their subscripts list indices


@dataclass
class Roles:
    """The letters of one formula, or of several, by how they are written."""

    variables: set[str] = field(default_factory=set)  # alone under a bar, or as in S_{xz}
    sequences: set[str] = field(default_factory=set)  # with an index
    constants: set[str] = field(default_factory=set)  # bare, and under no bar
    outside_sums: set[str] = field(default_factory=set)  # with no subscript, and in no sum
    beside_indices: set[str] = field(default_factory=set)  # bare, in a formula that has an index
    indices: set[str] = field(default_factory=set)  # as an index that no sum binds
    squares_inside: bool = False  # whether an E has a power inside its brackets, as in E(x²)


def shared(formulas: Iterable[Roles]) -> Roles:
    """The roles in formulas in all of which a letter means the same.

    A letter with an index in one is a variable, if it is bare only in formulas with no index.
    """
    joint = Roles()
    for roles in formulas:
        joint.variables |= roles.variables
        joint.sequences |= roles.sequences
        joint.constants |= roles.constants
        joint.indices |= roles.indices
        joint.outside_sums |= roles.outside_sums
        joint.squares_inside |= roles.squares_inside
        if roles.sequences:
            joint.beside_indices |= roles.constants
    joint.variables |= joint.sequences & joint.constants - joint.beside_indices
    return joint


def indexed_variables(roles: Roles) -> set[str]:
    """The z of Σ x z, where zᵢ is written too. One that is bare outside a sum may be a constant."""
    return roles.sequences & roles.constants - roles.outside_sums


def find_roles(tree: Node, is_word: Callable[[str], bool], sizes: frozenset[str] = SIZES) -> Roles:
    """The roles in one formula. What cannot be read is passed over, for the reader to refuse."""
    finder = _Finder(Roles(), is_word, sizes)
    finder.visit(tree, frozenset(), averaging=False)
    return finder.roles


@dataclass
class _Finder:
    """`bound` are the indices that a sum around a node may bind."""

    roles: Roles
    is_word: Callable[[str], bool]
    sizes: frozenset[str]
    in_law: bool = False

    def visit(self, node: Node, bound: frozenset[str], averaging: bool) -> None:
        if node.kind == "relation":
            self.in_law = node.text in ("∼", "→d")
            return
        if node.kind in ("sum", "signed", "chain", "list"):
            for part in node.parts:
                self.visit(part, bound, averaging)
            return
        previous = ""
        for item in factors(node, self._words):
            base = stem(item)
            if base.kind == "fold":
                bound |= self._binds(item, bound)
            elif (name := identifier(item)) and item.kind != "group":
                self._name(name, bound, averaging)
            elif (item.kind, item.text) == ("accent", "bar") or (previous == "mean" and item.parts):
                self._averaged(base.parts[0] if base.parts else base)
            else:
                if previous == "E" and base.parts:
                    self.roles.squares_inside |= any(p.kind == "sup" for p in base.walk())
                for part in item.parts[:1] if item.kind == "sub" else item.parts:
                    self.visit(part, bound, averaging)
            previous = item.text

    def _words(self, run: Node) -> list[str]:
        """A run of letters that is no word may be a product, as bx and nSSR are."""
        first, rest = run.text[0], run.text[1:]
        if self.is_word(run.text):
            return [run.text]
        return [first, rest] if self.is_word(rest) else list(run.text)

    def _name(self, name: Identifier, bound: frozenset[str], averaging: bool) -> None:
        if name.power:
            self.visit(name.power, bound, averaging)
        if name.sub is None:
            if not averaging:
                self.roles.constants.add(name.base)
            if not bound:
                self.roles.outside_sums.add(name.base)
        elif self.in_law and name.base in _DEGREES:
            self.visit(name.sub, bound, averaging)
        elif position := self._position(name.numbered()[1] or name.sub, bound):
            if position.free:
                self.roles.sequences.add(name.base)
        elif name.base in _MATRICES:
            self.roles.sequences.add(name.base)
            for piece in listed(name.sub, self.is_word):
                self._position(piece, bound)
        elif name.base in _STATISTICS:
            for piece in listed(name.sub, self.is_word):
                self._averaged(piece)

    def _averaged(self, node: Node) -> None:
        if (name := identifier(node)) and name.sub is None:
            self.roles.variables.add(name.base)
        self.visit(node, INDICES, averaging=True)

    def _position(self, node: Node, bound: frozenset[str]) -> Term | None:
        position = whole_number(node, bound, self.sizes)
        if position:
            self.roles.indices |= {index.letter for index in position.free} - bound
        return position

    def _binds(self, sign: Node, bound: frozenset[str]) -> frozenset[str]:
        """A sum that names no index may bind any."""
        limits: list[Node] = []

        def limit(node: Node) -> Term:
            limits.append(node)
            return whole_number(node, bound, self.sizes) or N

        try:
            spans = ranges(sign, limit, bound)
        except NotationError:
            return INDICES
        named = frozenset(span.over.letter for span in spans if span.over)
        for node in limits:
            self._position(node, bound | named)
        return named or INDICES
