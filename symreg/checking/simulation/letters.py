"""The letters that nothing defines: numbers, matrices of sizes to be inferred, and those sizes."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from symreg.checking.outlines import outline
from symreg.checking.simulation.evaluation import Member
from symreg.checking.simulation.mentions import mention
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import SCALAR, Shape
from symreg.kernel.numbers import Undefined
from symreg.kernel.terms import Name, Term
from symreg.names.matrix_sizes import SizeInference
from symreg.notation.syntax import Node

Letter = t.Symbol | m.Matrix
NAMES = (t.Named, t.Symbol, m.Matrix)
DESIGN = Name("X")
_NUMBERS = frozenset("σρλτπηκαnNTkKpqmdshcfℓ")  # unless they are bold or transposed
_ITERATES = frozenset("θβwP")  # whose subscript counts steps, and picks no entry


class Typing(NamedTuple):
    """Without `has_matrices`, every letter is a number."""

    has_matrices: bool
    marked: Collection[Name] = ()
    shapes: Mapping[Name, tuple[Node, Node]] = {}
    numbers: frozenset[Name] = frozenset()  # that would be guessed to be matrices
    is_lenient: bool = False  # whether to go on without what does not conform


class _Sizes(SizeInference):
    def _shape(self, term: Term) -> Shape:
        match term:
            case Member(inner) | t.Call("plim", inner):
                return self.of(inner)
            case t.Derivative(body, variable) if self.is_scalar(self.of(body)):
                return self.of(variable)
            case t.Call(operand=inner) | m.Norm(inner) if term != t.Call("sqrt", inner):
                self.of(inner)
                return SCALAR
        return super()._shape(term)


class Letters:
    def __init__(self, typing: Typing) -> None:
        self.typing, self.sizes = typing, _Sizes(())
        self.counts: dict[Term, Term] = {}  # each letter of a size, with its unknown
        self.guessed: list[Letter] = []  # to be matrices
        self._made: dict[Name, Letter] = {}

    def of(self, name: Name) -> Letter:
        if name not in self._made:
            self._made[name] = self._new(name)
        return self._made[name]

    def _new(self, name: Name) -> Letter:
        typing, unknown = self.typing, self.sizes.unknown
        if name in typing.shapes:
            return m.Matrix(
                name, *(self.size(whole_number(outline(x))) for x in typing.shapes[name])
            )
        is_entry = "·" in name.sub and name.base not in _ITERATES
        is_usual = name.base in _NUMBERS and not name.accent
        is_number = is_usual or name.base[1:] or is_entry or name in typing.numbers
        if name not in typing.marked and (is_number or not typing.has_matrices):
            return t.Symbol(name)
        is_wide = name.base.isupper() and not (
            "·" in name.sub and name.base in "XZ" and not name.sup
        )
        letter = m.Matrix(name, unknown(), unknown() if is_wide else t.ONE)
        if name == DESIGN:
            self.sizes.general |= {letter.rows: name, letter.columns: name}
        elif name in typing.marked:
            self.sizes.general[letter.rows] = name
        else:
            self.guessed.append(letter)
        return letter

    def size(self, number: Term) -> Term:
        """Its letters become whole numbers, which the shapes may decide."""
        for letter in (x for x in t.walk(number) if isinstance(x, t.Symbol)):
            self.counts.setdefault(letter, self.sizes.unknown())
        return t.rewrite(number, self.counts.get)


def whole_number(node: Node, indices: Collection[str] = ()) -> Term:
    """A subscript, a limit or a size."""
    if (name := mention(node)) and not name.power:
        return t.Index(node.text) if node.text in indices else t.Symbol(name.name)
    match node.kind, [whole_number(part, indices) for part in node.parts]:
        case "number", _ if node.text.isdecimal():
            return t.as_term(int(node.text))
        case "signed", [operand]:
            return -operand if node.text == "-" else operand
        case "sum", terms:
            return t.Add(tuple(terms))
    raise Undefined


def free_letters(*terms: Term, stop: tuple[type, ...] = ()) -> list[Letter]:
    """Through definitions, and without the unknown sizes."""
    parts = t.walk(*terms, stop=(m.Matrix, *stop))
    return [x for x in parts if isinstance(x, Letter) and x.name.base != "?"]


def names_in(term: Term) -> list[Name]:
    """Each as often as it is written, in order of name."""
    if isinstance(term, NAMES):
        return [term.name] if term.name.base != "?" else []
    return sorted(name for child in term.children for name in names_in(child))


def is_iterate(name: Name) -> bool:
    return name.base in _ITERATES and name.sub[:1] in ("k", "t")
