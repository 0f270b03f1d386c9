"""What has to be shown of a statistic before a theorem gives its law."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    factors,
    monomial,
    product,
    shape,
    size,
    tidy,
    zero,
)
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import Moment, Relation, Term
from symreg.model.matrices import LinearModel
from symreg.model.process import SIGMA
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Reference, Text

CHOICES = 4  # forms in the errors, of which the shortest is taken
Forms = Callable[[Term], Iterable[Term]]


class Premises(NamedTuple):
    relations: list[Relation]
    reason: Text


def premises(
    statistic: Term,
    law: t.Distribution,
    claim: MatrixClaim,
    forms: Forms,
    closed_form: Callable[[Term], Term | None],
) -> Premises | None:
    """A t or an F ratio is explained only if it is scaled by s."""
    model = claim.model
    if law.family == "normal":
        mean, variance = (Moment(kind, (statistic,)) for kind in ("E", "Var"))
        moments = [_equal(mean, law.parameters[0]), _equal(variance, law.parameters[1])]
        return Premises(moments, "it is linear in normal errors, with this mean and variance")
    if claim.setting.covariance != SIGMA**2 * m.Identity(shape(model.error).rows):
        return None
    if law.family == "chi-squared":
        form = _projection(statistic, law.parameters[0], claim, forms)
        return form and Premises(form[0], ("Cochran's theorem, as ", form[1], " is a projection"))
    if not isinstance(statistic, t.Div) or model.residual not in t.walk(statistic.denominator):
        return None
    if model.response_mean in t.walk(statistic) or law.parameters[-1] != model.df_residual:
        return None
    scaled = model.df_residual * model.error_variance / SIGMA**2
    below = Relation(scaled, "∼", t.Distribution("chi-squared", (model.df_residual,)))
    independent = (" is independent of ", below, Reference("sampling-distributions"))
    if law.family == "t":
        top = statistic.numerator
        mean, spread = Moment("E", (top,)), Moment("Var", (top,))
        moments = [_equal(mean, t.ZERO), _equal(spread, closed_form(spread) or spread)]
        reason = ("Student's ratio: the normal numerator", independent)
        return Premises([*moments, _uncorrelated(top, model)], reason)
    rank, has_s = law.parameters[0], model.error_variance in t.walk(statistic)
    scale = model.error_variance if has_s else statistic.denominator
    form = _projection(tidy(product(statistic, rank, scale) / SIGMA**2), rank, claim, forms)
    if form is None:
        return None
    cross = product(form[1], model.residual_maker)
    why = ("the variance ratio: the chi-squared form in ", form[1], independent)
    return Premises([*form[0], _equal(cross, zero(cross))], why)


def _uncorrelated(numerator: Term, model: LinearModel) -> Relation:
    """With the residuals. For a function of the estimate, it is enough that the estimate is."""
    rest = t.substitute(numerator, {model.estimate: model.coefficients})
    cross = Moment(
        "Cov", (numerator if model.setting.is_random(rest) else model.estimate, model.residual)
    )
    return _equal(cross, zero(cross))


def _projection(
    statistic: Term, rank: Term, claim: MatrixClaim, forms: Forms
) -> tuple[list[Relation], Term] | None:
    """What shows it to be ε′Aε/σ² for a projection A of this rank, and that A."""
    error, found = claim.model.error, list[tuple[Term, Term]]()
    for form in forms(statistic):
        if len(found) == CHOICES:
            break
        for base, _ in monomial(form).scalars:
            word = factors(base)
            if word[:1] + word[-1:] != (m.Transpose(error), error):
                continue
            matrix = product(*word[1:-1] or [m.Identity(shape(error).rows)])
            if form == tidy(base / SIGMA**2) and not claim.setting.is_random(matrix):
                found.append((form, matrix))
    if not found:
        return None
    form, matrix = min(found, key=lambda each: size(each[0]))
    relations = [
        _equal(statistic, form),
        _equal(m.Transpose(matrix), matrix),
        _equal(product(matrix, matrix), matrix),
        _equal(m.Trace(matrix), rank),
    ]
    return relations, matrix


def _equal(left: Term, right: Term) -> Relation:
    return Relation(left, "=", right)
