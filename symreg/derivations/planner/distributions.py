"""Plans for laws: the moments that a theorem asks for, and then the theorem."""

from symreg.derivations.planner import atoms, moments
from symreg.derivations.planner.claims import Planner
from symreg.derivations.planner.facts import Cov, E
from symreg.derivations.planner.plans import Calculation, Line, Plan, leap
from symreg.kernel import terms as t
from symreg.kernel.distributions import noise_degree
from symreg.model.process import SIGMA
from symreg.model.statistics import product, sqrt
from symreg.report.blocks import Paragraph, Text

_I, _J, _K = map(t.Index, "ijk")


def law(planner: Planner, claim: t.Relation) -> Plan:
    assert isinstance(claim.right, t.Distribution)
    by_family = {"normal": _normal, "chi-squared": _chi_squared, "t": _student, "F": _fisher}
    explain = _normal_limit if claim.operator == "→d" else by_family[claim.right.family]
    return explain(planner, claim.left, claim.right) or leap(
        claim.left, claim.operator, claim.right
    )


def _shown(planner: Planner, *pairs: tuple[t.Term, t.Term]) -> Plan:
    """The plans for these identities, or nothing unless they all hold."""
    if not all(planner.exercise.holds(*pair) for pair in pairs):
        return ()
    return tuple(part for pair in pairs for part in planner.identity(*pair, may_quote=True))


def _ending(plan: Plan, words: Text, law: t.Distribution, operator: t.Operator = "∼") -> Plan:
    """With the law as one more line of the last calculation."""
    *before, last = plan
    assert isinstance(last, Calculation)
    return *before, Calculation(last.first, (*last.lines, Line(law, words, operator=operator)))


def _rewritten(planner: Planner, statistic: t.Term, form: t.Term) -> Plan:
    """A chain that starts from the statistic, however short the form's own side is."""
    if statistic == form:
        return (Calculation(statistic, ()),)
    return planner.identity(statistic, form, may_quote=True, may_flip=False)


def _is_linear(planner: Planner, term: t.Term) -> bool:
    return noise_degree(planner.exercise.setup.interpret(term), planner.exercise.setting) <= 1


def _normal(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    mean, variance = law.parameters
    shown = _shown(planner, (E(statistic), mean), (Cov(statistic, statistic), variance))
    if not (shown and _is_linear(planner, statistic)):
        return ()
    opening = (
        "With the regressors fixed, ",
        statistic,
        " is a constant plus a linear combination of the errors. "
        "These are normal, so it is normal too. It remains to find its mean and variance.",
    )
    last = Calculation(
        statistic, (Line(law, "a linear combination of normal variables", operator="∼"),)
    )
    return Paragraph(opening), *shown, Paragraph("Therefore"), last


def _chi_squared(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    exercise, fit = planner.exercise, planner.exercise.fit
    for z in _standard_normals(planner):
        if exercise.holds(statistic, z**2) and (shown := _standard(planner, z)):
            square = _rewritten(planner, statistic, z**2)
            return (
                *shown,
                Paragraph("Therefore"),
                *_ending(square, "the square of a standard normal variable", law),
            )
    squares = fit.total(fit.error**2) / SIGMA**2
    if exercise.holds(statistic, squares):
        words = "a sum of squares of independent standard normal variables"
        return _ending(_rewritten(planner, statistic, squares), words, law)
    if not exercise.holds(statistic, fit.ss_residual / SIGMA**2):
        return ()
    residual, hat = fit.residual[_I], fit.hat
    shown = _shown(
        planner,
        (residual, fit.error[_I] - t.Sum(_J, hat(_I, _J) * fit.error[_J])),
        (t.Sum(_K, hat(_I, _K) * hat(_K, _J)), hat(_I, _J)),
        (t.Sum(_I, 1 - hat(_I, _I)), law.parameters[0]),
    )
    scaled = " once each row of the data is scaled by the root of its weight"
    opening = (
        "The residuals are the errors less their fitted values. That map is a projection, since "
        f"the hat matrix is idempotent and symmetric{scaled if fit.weighted else ''}, "
        "and its rank is its trace:"
    )
    closing = "So this is the squared length of a projection of independent standard normals:"
    chain = _rewritten(planner, statistic, fit.ss_residual.value / SIGMA**2)
    return shown and (
        Paragraph(opening),
        *shown,
        Paragraph(closing),
        *_ending(chain, "Cochran's theorem", law),
    )


def _standard_normals(planner: Planner) -> list[t.Term]:
    """Each estimate, less its coefficient or not, over its standard deviation."""
    fit, found = planner.exercise.fit, []
    for place, (estimate, true) in enumerate(zip(fit.estimates, fit.coefficients, strict=True)):
        spread = sqrt(atoms.tidied(SIGMA**2 * fit.estimate_covariance(place, place)))
        found += [(estimate - true) / spread, estimate / spread]
    return found


def _standard(planner: Planner, z: t.Term) -> Plan:
    shown = _shown(planner, (E(z), t.ZERO), (Cov(z, z), t.ONE))
    opening = (z, " is linear in the normal errors, and so is normal. It is standard, since")
    return shown and (Paragraph(opening), *shown)


def _denominator(planner: Planner) -> tuple[t.Term, Text]:
    fit = planner.exercise.fit
    q = fit.ss_residual / SIGMA**2
    law = t.Relation(q, "∼", t.Distribution("chi-squared", (fit.df_residual,)))
    return q / fit.df_residual, ("By Cochran's theorem, ", law, ".")


def _student(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    exercise, fit = planner.exercise, planner.exercise.fit

    def with_sigma(part: t.Term) -> t.Term | None:
        if part in (fit.error_variance, fit.ms_residual, fit.error_deviation):
            return SIGMA if part == fit.error_deviation else SIGMA**2
        if isinstance(part, t.Named) and not _is_linear(planner, part):
            return atoms.rewritten(part.value, with_sigma)
        return fit.df_residual * SIGMA**2 if part == fit.ss_residual.value else None

    z, (below, cochran) = (
        atoms.tidied(atoms.rewritten(statistic, with_sigma)),
        _denominator(planner),
    )
    standard = _is_linear(planner, z) and _standard(planner, z)
    apart = _shown(planner, (Cov(z, fit.residual[_I]), t.ZERO)) if standard else ()
    if not (standard and apart and exercise.holds(statistic, z / sqrt(below))):
        return ()
    independent = (
        cochran,
        " The two are independent, being functions of normal variables that are uncorrelated:",
    )
    ratio = _ending(
        _rewritten(planner, statistic, z / sqrt(below)), "the definition of the t distribution", law
    )
    return *standard, Paragraph(independent), *apart, Paragraph("Therefore"), *ratio


def _fisher(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    exercise, fit = planner.exercise, planner.exercise.fit
    (below, cochran), df = _denominator(planner), law.parameters[0]
    q = fit.ss_explained / SIGMA**2
    form = atoms.over(q, df) / below
    if not exercise.holds(statistic, form):
        return ()
    above = _chi_squared(planner, q, t.Distribution("chi-squared", (df,)))
    apart = _shown(planner, *((Cov(slope, fit.residual[_I]), t.ZERO) for slope in fit.slopes))
    independent = (
        cochran,
        " It is independent of ",
        fit.ss_explained,
        ", a function of the slopes, as normal variables that are uncorrelated are independent:",
    )
    ratio = _ending(
        _rewritten(planner, statistic, form), "the definition of the F distribution", law
    )
    above = above or leap(q, "∼", t.Distribution("chi-squared", (df,)))
    return apart and (*above, Paragraph(independent), *apart, Paragraph("Therefore"), *ratio)


def _normal_limit(planner: Planner, statistic: t.Term, law: t.Distribution) -> Plan:
    """For √n times the error of a lone slope, or of a mean: a scaled sum over an average."""
    exercise, fit = planner.exercise, planner.exercise.fit
    options: list[tuple[t.Term, t.Term, t.Term]]
    options = [(t.ONE, fit.total(fit.error), t.N)] if not fit.weighted else []
    if len(fit.regressors) == 1 and not fit.weighted:
        (z,), (x,) = fit.instruments, fit.regressors
        score = z - E(z) if fit.intercept else z
        options += [(score, fit.total(fit.centred(z) * fit.error), fit.cross(z, x))]
    for score, total, below in options:
        top = total / sqrt(t.N)
        form = atoms.over(top, t.ONE if below == t.N else below / t.N)
        if not exercise.holds(statistic, form):
            continue
        spread = E(t.multiply(*([] if score == t.ONE else [product(score, score)]), fit.error**2))
        limit = moments.leading(below)[1]
        value = planner.worked_out(limit)
        scale = atoms.over(spread, t.ONE if value == t.ONE else value**2)
        shown = _shown(planner, *([] if value == t.ONE else [(limit, value)]))
        variance = _shown(planner, (scale, law.parameters[1])) if scale != law.parameters[1] else ()
        own = t.Distribution("normal", (t.ZERO, spread))
        words = "the central limit theorem" + (
            "; the population mean may stand for the sample's" if isinstance(score, t.Add) else ""
        )
        central = Calculation(top, (Line(own, words, operator="→d"),))
        chain = _ending(_rewritten(planner, statistic, form), "Slutsky's theorem", law, "→d")
        opening = "The statistic is a scaled sum over an average. Take the limit of each."
        middle = (Paragraph("The variance in the limit is then"), *variance) if variance else ()
        return Paragraph(opening), central, *shown, *middle, Paragraph("Therefore"), *chain
    return ()
