"""Refusing the formulas on matrices that would be taken in another sense than is meant."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise

from symreg.errors import LimitError, SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.problem import MatrixProblem, MatrixSetting, letters
from symreg.kernel.matrices.proof import MatrixCertificate, MatrixProof
from symreg.kernel.matrices.ruling import MAX_WORK
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import Undecided
from symreg.kernel.terms import Name, Named, Relation, Term
from symreg.names.matrix_claims import AmbiguousHypothesis
from symreg.notation.unicode import unicode


def used_as_vectors(terms: Sequence[Term], shapes: Shapes) -> set[Name]:
    """The scalars that follow a matrix, as b does in Xb, and are nowhere plainly numbers."""

    def takes_vector(factor: Term) -> bool:
        return not (isinstance(factor, m.Identity) or shapes.same(shapes.of(factor).columns, t.ONE))

    after: list[Term] = []
    numbers = set(terms)  # as in c > 0
    for part in t.walk(*terms):
        match part:
            case t.Pow(number) | t.Div(_, number):
                numbers.add(number)
            case t.Mul(factors):
                after += (b for a, b in pairwise(factors) if takes_vector(a))
    found = letters(*(factor for factor in after if not m.has_matrices(factor))) - numbers
    return {each.name for each in found if isinstance(each, t.Symbol)}


def check_derivatives(links: Sequence[Relation]) -> None:
    """Whoever writes ∂y/∂β′ = X has a dependence in mind that the formula does not show."""
    for link in links:
        found = [x for x in t.walk(*link.sides, stop=t.Derivative) if isinstance(x, t.Derivative)]
        sides = [side for side in link.sides if not isinstance(side, m.Zero)]
        is_said_to_vanish = not (sides[1:] or any(isinstance(side, t.Add) for side in sides))
        if found and not is_said_to_vanish and all(map(_is_idle, found)):
            body, variable = unicode(found[0].body), unicode(_variable(found[0]))
            raise SymregError(
                f"a derivative holds the data and the other letters fixed, so {body} does not vary "
                f"with {variable}: write it out in terms of {variable}"
            )


def _variable(derivative: t.Derivative) -> Term:
    by = derivative.variable
    return by.children[0] if isinstance(by, m.Transpose | t.Pow) else by


def _is_idle(derivative: t.Derivative) -> bool:
    """A moment may depend on the variable through the model, as E[y] does on β."""
    parts = set(t.walk(derivative.body))
    return _variable(derivative) not in parts and not any(isinstance(x, t.Moment) for x in parts)


def check_conditions(claim: Sequence[Term], stated: Sequence[Term], design: m.Matrix) -> None:
    """Whoever conditions on Z alone takes X for random, as under instruments."""
    moments = (part for part in t.walk(*claim, *stated) if isinstance(part, t.Moment))
    partial = (each for each in moments if each.written and design.name not in each.written)
    if design in claim and next(partial, None):
        raise AmbiguousHypothesis(
            "a moment of the sample holds X fixed too: condition on X as well or, if X is "
            "endogenous, take a limit with plim"
        )


def check_hat(
    restrictions: Sequence[Relation], stated: Sequence[Relation], defined: Collection[Name]
) -> None:
    """Nobody restricts the hat matrix, or gives it a transpose or a power, as in Ω = PP′."""
    parts = t.walk(*(side for each in stated for side in each.sides))
    suspects = [part.children[0] for part in parts if isinstance(part, m.Transpose | t.Pow)]
    suspects += t.walk(*(side for each in restrictions for side in each.sides))
    if any(
        isinstance(x, Named) and x.name == Name("P") and x.name not in defined for x in suspects
    ):
        raise AmbiguousHypothesis(
            "is P the hat matrix in this hypothesis? If so write H, and if not declare it, as in "
            r"P \in \mathbb{R}^{n \times n}"
        )


def check_restrictions(
    given: Sequence[Relation], setting: MatrixSetting, defined: Collection[Name]
) -> None:
    """`given` are the hypotheses that neither define a name nor change the model."""
    for part in t.walk(*(side for hypothesis in given for side in hypothesis.sides)):
        match part:
            case t.Moment("E", (operand,)) if setting.is_random(operand) and not setting.population:
                raise AmbiguousHypothesis(
                    "this hypothesis would be read for one β only: say what makes it hold for "
                    "every β, as CX = I does for E[Cy] = β"
                )
    names = {each: _redefined(each, setting, defined) for each in given}
    others = tuple(each for each in given if not names[each])
    for hypothesis, statistic in names.items():
        if statistic and not _is_identity(MatrixProblem(hypothesis, setting, others)):
            raise AmbiguousHypothesis(
                f"{unicode(statistic)} is the model's own, and cannot be defined anew: give this "
                "formula another name or, to restrict the data, set the difference to 0"
            )


def _redefined(
    equation: Relation, setting: MatrixSetting, defined: Collection[Name]
) -> Term | None:
    """The statistic of the model that stands alone against another formula in y, if one does."""

    def is_own(side: Term) -> bool:
        base = side.base if isinstance(side, t.Pow) else side
        return isinstance(base, Named) and base.name not in defined

    if equation.operator == "=" and all(map(setting.is_random, equation.sides)):
        for name, formula in (equation.sides, equation.sides[::-1]):
            if is_own(name) and not (is_own(formula) or formula == setting.response):
                return name
    return None


def _is_identity(problem: MatrixProblem) -> bool:
    """Whether its two sides have one normal form."""
    no_steps = MatrixCertificate(8.0, intercept=True)
    with suppress(Undecided, LimitError):
        return in_ring(lambda ring: MatrixProof(problem, no_steps, ring).is_complete, MAX_WORK)
    return False


def check_sums(terms: Sequence[Term], setting: MatrixSetting, defined: Collection[Named]) -> None:
    """A sum must not bind an index that a hypothesis leaves free, out of sight inside it."""
    hidden = {each.name: each.value.free - {*each.args} for each in defined}
    of_errors = setting.mean.free | setting.covariance.free
    for total in t.walk(*terms, setting.mean, setting.covariance):
        if not isinstance(total, t.Sum):
            continue
        for part in t.walk(total.body):
            is_captured = isinstance(part, Named) and total.index in hidden.get(part.name, ())
            if is_captured or (part == setting.response and total.index in of_errors):
                index = total.index.letter
                raise AmbiguousHypothesis(
                    f"a hypothesis fixes one {index}, and a sum runs over {index}: give the sum "
                    f"another index, or define a name for each, as in d_{index} = ..."
                )
