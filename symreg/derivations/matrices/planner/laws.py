"""Plans for exact laws: the premises of a theorem, and then the theorem."""

from itertools import islice

from symreg.derivations.matrices.planner.algebra import (
    identity,
    monomial,
    product,
    shape,
    size,
    summands,
    tidy,
    visible,
    zero,
)
from symreg.derivations.matrices.planner.facts import Fact, vanishes
from symreg.derivations.matrices.planner.plans import (
    HENCE,
    Plan,
    Planner,
    Remark,
    one_step,
)
from symreg.derivations.matrices.planner.rules import invert_product
from symreg.derivations.topics.common import follows
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, Distribution, Moment, Name, Named, Relation, Term
from symreg.model.matrices import IDENTITY
from symreg.model.process import SIGMA
from symreg.model.statistics import sqrt
from symreg.report.blocks import Reference, Text, listed

CHOICES = 4  # forms in the errors, of which the shortest is taken


def law(planner: Planner, link: Relation) -> Plan | None:
    assert isinstance(link.right, Distribution)
    statistic, (first, *rest) = link.left, link.right.parameters
    if link.right.family == "normal":
        return _normal(planner, statistic, first, rest[0], may_quote=False)
    if link.right.family == "chi-squared":
        return _standardised(planner, statistic, first) or _cochran(planner, statistic, first)
    return _ratio(planner, statistic, link.right)


def _normal(
    planner: Planner, vector: Term, mean: Term, variance: Term, may_quote: bool = True
) -> Plan | None:
    law = follows(vector, "normal", mean, variance)
    if vector == planner.claim.model.error:
        return [one_step(law, "the assumptions on the errors")]
    moments = (("E", mean), ("Var", variance))
    claims = (Relation(Moment(kind, (vector,)), "=", value) for kind, value in moments)  # type: ignore[arg-type]
    first, second = (planner.equation(each, may_quote) for each in claims)
    if not (first and second):
        return None
    response = planner.claim.model.response
    subject: Text = vector
    if isinstance(vector, Named) and response in visible(vector.value):
        subject = Relation(vector, "=", vector.value)
    aim = (
        "As ",
        subject,
        " is linear in the normal errors, it is normal. Its mean and variance are",
    )
    last = one_step(law, "normal, with this mean and variance")
    return [Remark(aim), *first, *second, HENCE, last]


def _standardised(planner: Planner, statistic: Term, rank: Term) -> Plan | None:
    """It is z′V⁻¹z, for a normal z with mean 0 and variance V."""
    whole, is_random = monomial(tidy(statistic)), planner.claim.setting.is_random
    scale = whole._replace(scalars=tuple(p for p in whole.scalars if not is_random(p[0]))).scale
    match [pair for pair in whole.scalars if is_random(pair[0])]:
        case [(m.Norm(vector), 2)] | [(vector, 2)]:
            middle: list[Term] = []
        case [(t.Mul((m.Transpose(vector), *middle, last)), 1)] if vector == last:
            pass
        case _:
            return None
    if shape(vector).rows != rank:
        return None
    inverse = m.inverse(product(*middle)) if middle else identity(rank)
    variance = tidy((invert_product(inverse) or inverse) / scale)
    normal = (vector, zero(vector), variance)
    if not planner.holds(follows(vector, "normal", *normal[1:])):
        return None
    why = "its quadratic form in the inverse of its variance is χ²"
    plan = _normal(planner, *normal)
    return plan and [
        *plan,
        Remark(("It has ", rank, " entries, so" if rank != ONE else " entry, so")),
        one_step(follows(statistic, "chi-squared", rank), why),
    ]


def _cochran(planner: Planner, statistic: Term, rank: Term) -> Plan | None:
    """It is ε′Aε/σ², for a projection A of this rank."""
    if (matrix := _matrix_of(planner, statistic)) is None:
        return None
    error = planner.claim.model.error
    form = Relation(statistic, "=", product(m.Transpose(error), matrix, error) / SIGMA**2)
    is_written = tidy(form.left) == tidy(form.right)
    opening = [] if is_written else planner.equation(form, may_quote=True)
    needed = [
        Relation(m.Transpose(matrix), "=", matrix),
        Relation(product(matrix, matrix), "=", matrix),
        Relation(m.Trace(matrix), "=", rank),
    ]
    known = [fact for fact in planner.book(form).facts if fact.relation in needed and fact.source]
    quoted = [fact.relation for fact in known]
    plans = [
        planner.equation(each, may_quote=True)
        for each in needed
        if each not in quoted and each not in planner.claim.given
    ]
    if opening is None or not all(plans):
        return None
    aim = ("The matrix ", matrix, " is a projection of rank ", rank, ", since")
    return [
        *([Remark("Write it as a quadratic form in the errors."), *opening] if opening else []),
        Remark((aim, (" ", listed(quoted), " and" if plans else ".") if known else ""), known),
        *(each for plan in plans for each in plan or ()),
        HENCE,
        one_step(
            follows(statistic, "chi-squared", rank),
            ("Cochran's theorem, as ", follows(error / SIGMA, "normal", zero(error), IDENTITY)),
        ),
    ]


def _matrix_of(planner: Planner, statistic: Term) -> Term | None:
    """The shortest A found, such that the statistic is ε′Aε/σ² and the errors are spherical."""
    error, setting = planner.claim.model.error, planner.claim.setting

    def matrix(form: Term) -> Term | None:
        parts = []
        for part in summands(tidy(form * SIGMA**2)):
            match part.scalars:
                case [(t.Mul((m.Transpose(a), *middle, b)), 1)] if a == b == error:
                    parts.append(product(t.as_term(part.coefficient), IDENTITY, *middle))
                case _:
                    return None
        return None if not parts or any(map(setting.is_random, parts)) else tidy(t.add(parts))

    if setting.covariance != SIGMA**2 * IDENTITY:
        return None
    found = filter(None, map(matrix, planner.forms(statistic)))
    return min(islice(found, CHOICES), key=size, default=None)


def _ratio(planner: Planner, statistic: Term, ratio: Distribution) -> Plan | None:
    """A t or an F ratio is explained only if it is scaled by s."""
    model = planner.claim.model
    variance, freedom, e = model.error_variance, model.df_residual, model.residual
    if not isinstance(statistic, t.Div) or e not in t.walk(statistic.denominator):
        return None
    if model.response_mean in t.walk(statistic) or ratio.parameters[-1] != freedom:
        return None
    top, below = statistic.numerator, variance / SIGMA**2
    if ratio.family == "t":
        spread = planner.closed_form(Moment("Var", (top,))) or ONE
        name = planner.named(top / sqrt(spread), Name("z"), Name("w"))
        form, plan = name / sqrt(below), _normal(planner, top, t.ZERO, spread)
        standard = one_step(follows(top / sqrt(spread), "normal", t.ZERO, ONE), "standardise")
        plan = plan and [*plan, standard]
        theorem = "a standard normal over the root of an independent χ² per degree of freedom"
    else:
        rank = ratio.parameters[0]
        scale = variance if variance in t.walk(statistic) else statistic.denominator
        top = tidy(product(statistic, rank, scale) / SIGMA**2)
        name = planner.named(top, Name("W"), Name("U"))
        form = (name if rank == ONE else name / rank) / below
        plan = law(planner, follows(top, "chi-squared", rank))
        theorem = "a ratio of independent χ² variables, each over its degrees of freedom"
    independence = plan and _independence(planner, top, name, ratio.family == "F")
    # The kernel does not multiply roots, so it compares the squares.
    if not (plan and independence and planner.holds(Relation(statistic**2, "=", form**2))):
        return None
    last = one_step(Relation(statistic, "∼", ratio), theorem)
    same = Remark(("The statistic is ", form, ", in which ", SIGMA, " cancels. Therefore"))
    return [*plan, *independence, same, last]


def _independence(planner: Planner, top: Term, name: Term, is_quadratic: bool) -> Plan | None:
    """The law of s², and that it is independent of a numerator."""
    model, source = planner.claim.model, "sampling-distributions"
    scaled = model.df_residual * model.error_variance / SIGMA**2
    below = follows(scaled, "chi-squared", model.df_residual)
    known = (
        "Call the last variable ",
        name,
        ". We know that ",
        below,
        Reference(source),
        ", which depends on ",
        model.residual,
        " alone",
    )
    if not planner.claim.setting.is_random(t.substitute(top, {model.estimate: model.coefficients})):
        cross = vanishes(Moment("Cov", (model.estimate, model.residual)))
        why = (
            ", while ",
            name,
            " depends on ",
            model.estimate,
            " alone. So they are independent, since ",
            model.estimate,
            " and ",
            model.residual,
            " are jointly normal with ",
            cross,
            ".",
        )
        return [Remark((known, why), [Fact(*cross.sides, "residual-variance")])]
    if not is_quadratic:
        cross = vanishes(Moment("Cov", (top, model.residual)))
    elif matrix := _matrix_of(planner, top):
        cross = vanishes(product(matrix, model.residual_maker))
    else:
        return None
    plan = planner.equation(cross, may_quote=True)
    return plan and [
        Remark((known, ". It is independent of ", name, ", as the errors are normal and")),
        *plan,
    ]
