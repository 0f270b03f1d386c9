"""Plans for exact laws: the moments that a theorem asks for, and then the theorem."""

from collections.abc import Callable, Sequence

from symreg.derivations.planner import atoms
from symreg.derivations.planner.claims import Planner
from symreg.derivations.planner.expansion import Expander
from symreg.derivations.planner.plans import Calculation, Line, Plan, leap
from symreg.derivations.topics.common import Cov, E, Var
from symreg.kernel import terms as t
from symreg.kernel.distributions import noise_degree
from symreg.model.process import SIGMA
from symreg.model.statistics import centred_sum, delta, sqrt
from symreg.report.blocks import Paragraph, Text, listed

_I, _J, _K = map(t.Index, "ijk")
_STANDARD = t.Distribution("normal", (t.ZERO, t.ONE))


def law(planner: Planner, claim: t.Relation) -> Plan:
    assert isinstance(claim.right, t.Distribution)
    by_family = {"normal": _normal, "chi-squared": _chi_squared, "t": _student, "F": _fisher}
    return by_family[claim.right.family](planner, claim.left, claim.right) or leap(
        claim.left, claim.operator, claim.right
    )


def _ending(plan: Plan, words: Text, law: t.Distribution, operator: t.Operator = "∼") -> Plan:
    """With the law as one more line of the last calculation."""
    *before, last = plan
    assert isinstance(last, Calculation)
    return *before, Calculation(last.first, (*last.lines, Line(law, words, operator=operator)))


def _is_linear(planner: Planner, term: t.Term) -> bool:
    return noise_degree(planner.exercise.setup.interpret(term), planner.exercise.setting) <= 1


def _normal(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    variable, (mean, variance), words = (
        statistic,
        law.parameters,
        "a linear combination of normal variables",
    )
    if law == _STANDARD and isinstance(statistic, t.Div):
        variable, words = _random_part(planner, statistic), "a normal variable, standardised"
        scale, top = _scaled(planner, statistic)
        mean = planner.exercise.simplified(variable - top)
        variance = planner.exercise.algebra.monomial(1 / scale**2).term
    shown = planner.shown((E(variable), mean), (Var(variable), variance))
    if not (shown and _is_linear(planner, variable)):
        return ()
    opening = (
        "With the regressors fixed, ",
        variable,
        " is a constant plus a linear combination of the errors. "
        "These are normal, so it is normal too. It remains to find its mean and variance.",
    )
    last = Calculation(statistic, (Line(law, words, operator="∼"),))
    return Paragraph(opening), *shown, Paragraph("Therefore"), last


def _random_part(planner: Planner, z: t.Term) -> t.Term:
    """The estimate in a standardised estimate."""
    return t.add(filter(planner.exercise.is_random, atoms.summands(_scaled(planner, z)[1])))


def _scaled(planner: Planner, z: t.Term) -> tuple[t.Term, t.Term]:
    """Its constant factor and its random one."""
    expander = Expander(planner.exercise.key, planner.exercise.is_random)
    fixed, random = expander.parted(expander.monomial(z))
    return fixed.term, random.term


def _chi_squared(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    exercise, fit = planner.exercise, planner.exercise.fit
    for z in _standard_normals(planner):
        if exercise.holds(statistic, z**2) and (shown := _normal(planner, z, _STANDARD)):
            square = planner.onward(statistic, z**2)
            return (
                *shown,
                Paragraph("It follows that"),
                *_ending(square, "the square of a standard normal variable", law),
            )
    squares = fit.total(fit.error**2) / SIGMA**2
    if exercise.holds(statistic, squares):
        words = "a sum of squares of independent standard normal variables"
        return _ending(planner.onward(statistic, squares), words, law)
    hat, level, error = fit.hat, 1 / t.N, fit.error
    projections: list[tuple[t.Named, t.Term, Callable[[t.Term, t.Term], t.Term]]] = [
        (fit.ss_residual, fit.residual, lambda i, j: delta(i, j) - hat(i, j)),
        (fit.ss_explained, fit.explained, lambda i, j: hat(i, j) - level),
        (fit.ss_total, fit.centred(fit.y), lambda i, j: delta(i, j) - level),
        (centred_sum(error, error), error - fit.mean(error), lambda i, j: delta(i, j) - level),
    ]
    for total, part, entry in projections:
        if not exercise.holds(statistic, total / SIGMA**2):
            continue
        image: t.Term = t.Sum(_J, entry(_I, _J) * fit.error[_J])
        if total == fit.ss_residual:  # the usual form of this, and of its idempotence
            image, entry = fit.error[_I] - t.Sum(_J, hat(_I, _J) * fit.error[_J]), hat
        mapped = planner.shown((part[_I], image))
        twice = planner.shown((t.Sum(_K, entry(_I, _K) * entry(_K, _J)), entry(_I, _J)))
        diagonal = 1 - hat(_I, _I) if entry is hat else exercise.with_lags(entry(_I, _I))
        trace = planner.shown((t.Sum(_I, diagonal), law.parameters[0]))
        scaled = " once each row is scaled by the root of its weight" if fit.weighted else ""
        chain = planner.onward(statistic, total.value / SIGMA**2)
        return (
            mapped
            and twice
            and trace
            and (
                Paragraph((total, " is the squared length of a linear map of the errors:")),
                *mapped,
                Paragraph(f"That map is symmetric{scaled}, and it is a projection, since"),
                *twice,
                Paragraph("Its rank is its trace:"),
                *trace,
                Paragraph("Over σ, the errors are independent standard normal variables. So"),
                *_ending(chain, "Cochran's theorem", law),
            )
        )
    return ()


def _standard_normals(planner: Planner) -> list[t.Term]:
    """Each estimate, less its coefficient or not, over its standard deviation."""
    fit, found = planner.exercise.fit, []
    for place, (estimate, true) in enumerate(zip(fit.estimates, fit.coefficients, strict=True)):
        spread = sqrt(atoms.tidied(SIGMA**2 * fit.estimate_covariance(place, place)))
        found += [estimate / spread, (estimate - true) / spread]
    return found


def _denominator(planner: Planner) -> t.Term:
    """A χ² variable over its degrees of freedom."""
    fit = planner.exercise.fit
    return fit.ss_residual / SIGMA**2 / fit.df_residual


def _independent(planner: Planner, estimates: Sequence[t.Term]) -> Plan:
    """The law of the residual sum of squares, and why it is independent of these."""
    fit = planner.exercise.fit
    law = t.Distribution("chi-squared", (fit.df_residual,))
    words = (
        ("By Cochran's theorem, ", t.Relation(fit.ss_residual / SIGMA**2, "∼", law), ". "),
        ("It is a function of the residuals, which are jointly normal with ", listed(estimates)),
        " and uncorrelated with " + ("them:" if estimates[1:] else "it:"),
    )
    apart = planner.shown(*((Cov(each, fit.residual[_I]), t.ZERO) for each in estimates))
    closing = "So the numerator and the denominator of the last ratio below are independent:"
    return apart and (Paragraph(words), *apart, Paragraph(closing))


def _student(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    exercise, fit = planner.exercise, planner.exercise.fit

    def with_sigma(part: t.Term) -> t.Term | None:
        if part in (fit.error_variance, fit.ms_residual, fit.error_deviation):
            return SIGMA if part == fit.error_deviation else SIGMA**2
        if isinstance(part, t.Named) and exercise.holds(part, fit.ss_residual):
            return fit.df_residual * SIGMA**2
        if isinstance(part, t.Named) and not _is_linear(planner, part):
            return atoms.rewritten(part.value, with_sigma)
        return fit.df_residual * SIGMA**2 if part == fit.ss_residual.value else None

    z = atoms.tidied(atoms.rewritten(statistic, with_sigma))
    z = atoms.rewritten(z, lambda p: SIGMA if exercise.agree(p**2, SIGMA**2) else None)
    form = z / sqrt(_denominator(planner))
    if not (exercise.holds(statistic, form) and (standard := _normal(planner, z, _STANDARD))):
        return ()
    apart = _independent(planner, [_random_part(planner, z)])
    ratio = _ending(planner.onward(statistic, form), "definition of the t distribution", law)
    return apart and (*standard, *apart, *ratio)


def _fisher(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    exercise, fit, df = planner.exercise, planner.exercise.fit, law.parameters[0]
    squares: list[tuple[t.Term, Sequence[t.Term]]] = [(fit.ss_explained / SIGMA**2, fit.slopes)]
    squares += [(z**2, [_random_part(planner, z)]) for z in _standard_normals(planner)]
    for q, estimates in squares:
        form = atoms.over(q, df) / _denominator(planner)
        if exercise.holds(statistic, form):
            own = t.Distribution("chi-squared", (df,))
            above = _chi_squared(planner, q, own) or leap(q, "∼", own)
            apart = _independent(planner, estimates)
            words = "definition of the F distribution"
            return apart and (
                *above,
                *apart,
                *_ending(planner.onward(statistic, form), words, law),
            )
    return ()
