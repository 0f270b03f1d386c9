"""A model and hypotheses, under which a derivation's matrix formulas are read and judged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from symreg.derivations.suppositions import typeset
from symreg.errors import SymregError
from symreg.kernel.matrices.problem import letters
from symreg.kernel.matrices.terms import Matrix
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import Distribution, Limit, Moment, N, Relation, Term, walk
from symreg.model.specification import Model
from symreg.names.matrices import MatrixClaim, read_matrix_claim, read_matrix_term
from symreg.names.matrix_claims import formulas
from symreg.names.matrix_letters import is_reserved
from symreg.names.matrix_symbols import as_latex
from symreg.notation.latex import latex
from symreg.report.blocks import Text
from symreg.report.layout import linked
from symreg.verification.matrix_verdict import ruling


class MatrixSetup(NamedTuple):
    claim: MatrixClaim

    def decide(self, link: Relation) -> Ruling:
        return ruling(link, self.claim)

    def description(self, *terms: Term) -> list[Text]:
        """What a question about these terms may assume of the errors."""
        setting, error = self.claim.setting, self.claim.model.error
        if setting.population or not any(
            isinstance(part, Moment | Distribution) for part in walk(*terms)
        ):
            return []
        mean = Relation(Moment("E", (self.claim.model.response,)), "=", setting.mean)
        spread = Relation(Moment("Var", (error,)), "=", setting.covariance)
        return [
            (
                "Here ",
                mean,
                " and ",
                spread,
                ", and the errors are normal." if setting.normal else ".",
            )
        ]


class MatrixSuppositions(NamedTuple):
    """If a claim with a limit is `asked`, each step is about its population or about a sample."""

    model: Model
    given: tuple[Any, ...]
    asked: MatrixClaim | None = None

    def stated(self) -> tuple[Relation, ...]:
        """What a population's errors are like, given some matrix, is part of its model."""
        if self.asked is None:
            return self.context().stated
        return tuple(h for h in self.asked.stated if not getattr(h.left, "conditional", False))

    def context(self, *terms: Term) -> MatrixClaim:
        """The hypotheses alone, with the shapes that their letters have in these terms."""
        if self.asked:
            return self.asked
        given = (*self._sources(*self.given), *declarations(*terms))
        return _hypotheses(self.model, given)

    def setup(self, claim: Relation) -> MatrixSetup:
        if self.asked:
            is_finite = claim.operator == "=" and not _is_of_population(claim)
            is_sampled = any(isinstance(p, Matrix) and p.rows == N for p in walk(*claim.sides))
            return MatrixSetup(one_sample(self.asked) if is_finite and is_sampled else self.asked)
        if claim.operator == "→d" or has_limit(*claim.sides):  # which sets up a population
            sources = [latex(claim), *self.given, *declarations(*claim.sides)]
            return MatrixSetup(read_matrix_claim(sources, self.model))
        return MatrixSetup(self.context(*claim.sides))

    def term(self, source: Any) -> Term:
        if isinstance(source, Term):
            return source
        return read_matrix_term(source, self.model, self.given)[0]

    def law(self, source: Any) -> Term:
        return self.term(source)

    def claim(self, source: Any) -> tuple[Relation, ...]:
        if isinstance(source, Relation):
            return (source,)
        return read_matrix_claim([source, *self.given], self.model).links

    def link(self, left: Any, sign: str, right: Any, fixed: Sequence[Term]) -> Relation:
        """Two expressions are read together, so that 0 and I take their shapes from the other.

        The letters of the `fixed` terms keep the shapes that they have there.
        """
        (first, *more), (second, *further) = self._sources(left), self._sources(right)
        sources = [f"{first} {sign} {second}", *self.given, *more, *further, *declarations(*fixed)]
        link, *others = read_matrix_claim(sources, self.model).links
        if others:
            raise SymregError("an expression is needed here, without a relation")
        return link

    def typeset(self, text: Text) -> Text:
        return typeset(text, self._formula)

    def _formula(self, source: str) -> Text:
        with suppress(SymregError):
            return linked(self.claim(source)) if is_relation(source) else self.term(source)
        return source

    @staticmethod
    def _sources(*sources: Any) -> list[str]:
        return [formula.source for formula in formulas(sources)]


def is_relation(source: Any) -> bool:
    return formulas([source])[0].tree.kind == "chain"


def one_sample(claim: MatrixClaim) -> MatrixClaim:
    """Without what a claim says of the population."""
    given = tuple(each for each in claim.given if not _is_of_population(each))
    return replace(claim, given=given, setting=replace(claim.setting, population=None))


def _is_of_population(relation: Relation) -> bool:
    return any(isinstance(part, Limit | Moment) for part in walk(*relation.sides))


def has_limit(*terms: Term) -> bool:
    return any(isinstance(part, Limit) for part in walk(*terms))


def declarations(*terms: Term) -> list[str]:
    """A hypothesis for the shape of each letter that the model does not have."""
    own = (each for each in letters(*terms) if not is_reserved(each.name))  # type: ignore[attr-defined]
    return sorted(text for letter in own for text in as_latex([letter])[1:])


@lru_cache(maxsize=256)
def _hypotheses(model: Model, given: tuple[str, ...]) -> MatrixClaim:
    """Hypotheses about a population can be read only beside a limit."""
    try:
        return read_matrix_term("n", model, given)[1]
    except SymregError:
        with suppress(SymregError):
            return read_matrix_term(r"plim \hat\beta", model, given)[1]
        raise
