"""Plans for normal limits: write the statistic as a scaled sum of errors over an average."""

from symreg.derivations.limit_theorems import CENTRAL_LIMIT, SLUTSKY
from symreg.derivations.planner import atoms, moments
from symreg.derivations.planner.claims import Planner
from symreg.derivations.planner.plans import Calculation, Line, Plan, leap
from symreg.derivations.planner.results import error_weights
from symreg.derivations.topics.common import E, Var
from symreg.kernel import terms as t
from symreg.kernel.derivative import differentiate
from symreg.kernel.theorems import DELTA_METHOD
from symreg.model.statistics import sqrt
from symreg.report.blocks import Paragraph, Text

_ROOT = sqrt(t.N)


def limit_law(planner: Planner, claim: t.Relation) -> Plan:
    """For a statistic that has one mean in it, or one estimate beside any standard error."""
    fit, plain = planner.exercise.fit, _opened(claim.left)
    names: dict[t.Term, int] = {estimate: place for place, estimate in enumerate(fit.estimates)}
    names |= {} if fit.regressors else {fit.mean(fit.y): 0}
    shown, plan = [name for name in names if name in atoms.atoms(plain)], Plan()
    if len(shown) == 1 and not fit.weighted and isinstance(claim.right, t.Distribution):
        about = claim.left, claim.right, shown[0], names[shown[0]]
        plan = _by_slutsky(planner, *about) or _by_delta_method(planner, *about)
    return plan or _of_mean(planner, claim) or leap(claim.left, "→d", claim.right)


def _of_mean(planner: Planner, claim: t.Relation) -> Plan:
    """For √n times a sample mean less a constant."""
    exercise, law = planner.exercise, claim.right
    mean = next(filter(atoms.is_mean, atoms.atoms(claim.left)), None)
    if not (mean and isinstance(law, t.Distribution)):
        return ()
    (variable,), centre = mean.args, exercise.simplified(mean - claim.left / _ROOT)
    if centre.is_of_sample or variable.is_of_sample:
        return ()
    pairs = [(E(variable), centre), (Var(variable), law.parameters[1])]
    if not all(exercise.holds(*pair) for pair in pairs):
        return ()
    shown = planner.shown(*(pair for pair in pairs if pair[0] != pair[1]))
    words = (mean, " is the mean of ", t.N, " independent draws of ", variable)
    opening = (Paragraph((words, ", with")), *shown) if shown else (Paragraph((words, ".")),)
    return *opening, Paragraph("Therefore"), _tends(claim.left, law, CENTRAL_LIMIT)


def _opened(term: t.Term) -> t.Term:
    def image(part: t.Term) -> t.Term | None:
        is_ratio = isinstance(part, t.Named) and part.name.base in ("t", "SE")
        return _opened(atoms.tidied(atoms.opened(part))) if is_ratio else None

    return atoms.rewritten(term, image)


def _by_slutsky(
    planner: Planner, statistic: t.Term, law: t.Distribution, estimate: t.Term, place: int
) -> Plan:
    exercise, fit = planner.exercise, planner.exercise.fit
    if not (weights := error_weights(fit, place)):
        return ()
    weight, below, written = weights
    total = fit.total(t.multiply(weight, fit.error))
    top, error = total / _ROOT, {exercise.key(estimate): fit.coefficients[place] + total / below}
    null = {
        h.left: h.right for h in exercise.given if h.left in fit.coefficients and h.operator == "="
    }
    scale = top / t.substitute(exercise.replaced(_opened(statistic), error), null)
    average = exercise.simplified(scale)
    if any(isinstance(part, t.Call) for part in atoms.subterms(average)):
        average = sqrt(exercise.simplified(scale**2))
    form = top if average == t.ONE else top / average
    if exercise.occurs(total, average) or not exercise.holds(statistic, form):
        return ()
    limit = t.Limit("plim", average)
    value = moments.in_population(limit)
    if any(isinstance(atom, t.Limit) for atom in atoms.atoms(value)):
        value = planner.worked_out(limit)
    score = moments.in_population(t.Limit("plim", written))
    names = (atom for atom in atoms.visible(*law.parameters) if isinstance(atom, t.Named))
    score = exercise.replaced(score, {exercise.key(name.value): name for name in names})  # as μ_x
    spread = E(t.multiply(atoms.squared(score), fit.error**2))
    variance = atoms.over(spread, atoms.squared(value))
    plan = [*(planner.onward(statistic, form) if statistic != form else ())]
    draws = t.multiply(score, fit.error)
    words: Text = ("The sum adds up independent draws of ", draws, ", which has mean zero")
    if score != weight:
        words = (
            words,
            ", except that it has the sample's moments in the place of the population's. "
            "These are consistent, so the difference tends to zero in probability",
        )
    central = t.Distribution("normal", (t.ZERO, spread))
    plan += [Paragraph((words, ". So")), _tends(top, central, CENTRAL_LIMIT)]
    if average.is_of_sample:
        plan += [Paragraph("The denominator tends to a constant:"), *planner.shown((limit, value))]
    if variance != law.parameters[1]:
        plan += [Paragraph("The variance in the limit is then")]
        plan += planner.shown((variance, law.parameters[1]))
    words = SLUTSKY if average != t.ONE else CENTRAL_LIMIT
    return *plan, Paragraph("Therefore"), _tends(statistic, law, words)


def _by_delta_method(
    planner: Planner, statistic: t.Term, law: t.Distribution, estimate: t.Term, place: int
) -> Plan:
    """For √n (g(β̂) − g(β))."""
    exercise, true = planner.exercise, planner.exercise.fit.coefficients[place]
    match statistic:
        case t.Mul((root, t.Add((_, t.Neg(function))))) if root == _ROOT:
            image = exercise.replaced(function, {exercise.key(true): estimate})
        case _:
            return ()
    if function.is_of_sample or not exercise.agree(statistic, _ROOT * (image - function)):
        return ()
    derivative = t.Derivative(function, true)
    slope = exercise.algebra.collected(differentiate(derivative, exercise.setting))
    variance = exercise.simplified(law.parameters[1] / slope**2)
    own = t.Distribution("normal", (t.ZERO, variance))
    first = _by_slutsky(planner, _ROOT * (estimate - true), own, estimate, place)
    words = "For a smooth function of the estimate, multiply this variance by the square of"
    return first and (
        *first,
        Paragraph(words),
        Calculation(derivative, (Line(slope, "differentiate"),)),
        Paragraph("Hence"),
        _tends(statistic, law, DELTA_METHOD),
    )


def _tends(statistic: t.Term, law: t.Distribution, reason: Text) -> Calculation:
    return Calculation(statistic, (Line(law, reason, operator="→d"),))
