"""Refusing the hypotheses on matrices that would be taken in another sense than is meant."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.matrices.problem import MatrixProblem, MatrixSetting
from symreg.kernel.matrices.proof import MatrixCertificate, MatrixProof
from symreg.kernel.matrices.ruling import MAX_WORK
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import Undecided
from symreg.kernel.terms import Name, Named, Relation, Term
from symreg.names.matrix_claims import AmbiguousHypothesis
from symreg.notation.unicode import unicode


def check_restrictions(
    given: Sequence[Relation], setting: MatrixSetting, defined: Collection[Name]
) -> None:
    """`given` are the hypotheses that neither define a name nor change the model."""
    for part in t.walk(*(side for hypothesis in given for side in hypothesis.sides)):
        match part:
            case Named(name) if name == Name("P") and name not in defined:
                raise AmbiguousHypothesis(
                    "is P the hat matrix in this hypothesis? If so write H, and if not declare "
                    r"it, as in P \in \mathbb{R}^{n \times n}"
                )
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
