"""Whether a claim is about matrices. For one that is not, this loads nothing of theirs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from symreg.errors import SymregError
from symreg.kernel.terms import Relation, Term
from symreg.model.specification import Model
from symreg.names.vocabulary import undelimited
from symreg.notation.errors import NotationError, showing
from symreg.notation.identifiers import Identifier, identifier, spell, written_names
from symreg.notation.syntax import EXTENSIONS, Node, extensions, parse

T = TypeVar("T")
_MARKS = frozenset({"transpose", "bold", "norm", "matrix", "tr", *"⪰≻⪯≺"})
_PROJECTIONS = frozenset("HMPI")
_SCALARS = frozenset("EFNRSXY")
ANY_REGRESSORS = Model("y ~ .")


class AmbiguousHypothesis(SymregError):
    """The matrices conform, but a hypothesis would not say what it seems to."""


class Formula(NamedTuple):
    source: str
    tree: Node

    def showing(self, read: Callable[..., T], *arguments: Any) -> T:
        """The result of a reading, whose refusal points into this formula."""
        try:
            return read(*arguments)
        except NotationError as error:
            error.source = error.source or self.source
            raise


def formulas(sources: Sequence[Any]) -> list[Formula]:
    """SymPy's expressions are read through their LaTeX, with hypotheses for their shapes."""
    if not all(isinstance(source, str) for source in sources):
        from symreg.names.matrix_symbols import as_latex  # LaTeX must not need SymPy

        sources = as_latex(sources)
    return [_parsed(undelimited(source)) for source in sources]


def _parsed(source: str) -> Formula:
    with showing(source):
        return Formula(source, parse(source, EXTENSIONS))


def is_matrix_claim(sources: Sequence[Any], model: Model | None, capitals: bool = True) -> bool:
    """Whether a claim, which comes first, and its hypotheses are to be read as matrices.

    With `capitals`, an undefined H, M, P or I may be enough to say so. So may [H]ᵢᵢ without.
    """
    if (model and model.parsed.dot) or any(map(_has_matrices, sources)):
        return True
    try:
        parsed = formulas([source for source in sources if isinstance(source, str)])
    except SymregError:
        return False
    if any(_marks_matrices(node) for formula in parsed for node in formula.tree.walk()):
        return True
    lefts = (formula.tree.parts[0] for formula in parsed[1:] if _is_equation(formula.tree))
    defined = {name[1:3] for name in map(identifier, lefts) if name and not name.sub}
    names = [n for formula in parsed for n in written_names(formula.tree) if n[1:3] not in defined]
    has_one_beta = model is not None and model.coefficients == "alpha-beta"
    if not has_one_beta and any(n[1:3] == ("β", "hat") and not (n.sub or n.tag) for n in names):
        return True
    if capitals and _inverts_capitals(parsed, names):
        return _conforms(sources, model, names)
    columns = model.parsed.columns if model else ()
    runs = (name.base for name in names if name.base not in columns and not name.accent)
    capitals = capitals or any(_is_entry(node) for each in parsed for node in each.tree.walk())
    if not capitals or all(_PROJECTIONS.isdisjoint(run) or run.startswith("MS") for run in runs):
        return False
    return _conforms(sources, model, names)


def _inverts_capitals(parsed: Sequence[Formula], names: Sequence[Identifier]) -> bool:
    """Nobody means (AB)⁻¹ = A⁻¹B⁻¹ of numbers. Those with a scalar's meaning are left out."""
    is_plain = all(x.is_bare and x.base.isupper() and _SCALARS.isdisjoint(x.base) for x in names)
    powers = (spell(x.parts[1]) for each in parsed for x in each.tree.walk() if x.kind == "sup")
    return bool(names) and is_plain and "-1" in powers


def _is_entry(node: Node) -> bool:
    return node.kind == "sub" and node.parts[0].text == "["


def _is_equation(tree: Node) -> bool:
    return tree.kind == "chain" and tree.parts[1].text == "="


def _marks_matrices(node: Node) -> bool:
    return not _MARKS.isdisjoint(extensions(node)) or (node.kind == "reals" and bool(node.parts))


def _has_matrices(source: Any) -> bool:
    if isinstance(source, str):
        return False
    if isinstance(source, Term | Relation):
        from symreg.kernel.matrices.terms import has_matrices

        return has_matrices(*(source.sides if isinstance(source, Relation) else [source]))
    return getattr(source, "is_Matrix", False) is True or any(
        map(_has_matrices, getattr(source, "args", ()))
    )


def _conforms(sources: Sequence[Any], model: Model | None, names: Sequence[Identifier]) -> bool:
    """An undefined H, M, P or I is a matrix if the claim conforms and has no scalar's name."""
    from symreg.names.matrices import read_matrix_claim

    if model is None and any(name.base == "x" and not name.sub for name in names):
        return False
    try:
        read_matrix_claim(sources, model or ANY_REGRESSORS)
    except AmbiguousHypothesis:
        return True
    except SymregError:
        return False
    return True
