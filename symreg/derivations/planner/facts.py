"""What a solution may quote: the model, the hypotheses, and the results of a first course.

A result is a function that yields pairs of equal terms, with `i` and `j` for any observations.
None is trusted: the kernel proves each one in the exercise's own setup before it is offered.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

from symreg.derivations.planner import atoms
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.moves import Move
from symreg.derivations.topics.common import E, Var, covariance
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.model import statistics
from symreg.model.estimators import MAX_CLOSED_FORM_REGRESSORS, Estimator
from symreg.model.formula import Formula
from symreg.model.process import SIGMA
from symreg.model.specification import Model
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text

i, j, k = t.Index("#i"), t.Index("#j"), t.Index("k")
Pairs = Iterator[tuple[t.Term, t.Term]]

# The ranks that rules give to their own moves. Those of RESULTS follow.
DEVIATIONS, ONE_CENTRED, SHORTCUT = 1, 2, 3


class Result(NamedTuple):
    words: str
    pairs: Callable[..., Pairs]
    about_errors: bool
    is_basic: bool


RESULTS: list[Result] = []  # in teaching order, so that no claim is shown from a later result


def result(
    words: str, about_errors: bool = False, is_basic: bool = False
) -> Callable[[Callable[..., Pairs]], None]:
    """One `about_errors` takes the error too, and is offered only if the claim needs errors.

    One that `is_basic` defines the estimates, and so may be quoted for any claim.
    """
    return lambda pairs: RESULTS.append(Result(words, pairs, about_errors, is_basic))


def _slopes_times(fit: Estimator, slopes: tuple[t.Term, ...], of: Callable[..., t.Term]) -> t.Term:
    return t.add(slope * of(x) for slope, x in zip(slopes, fit.regressors, strict=True))


def _without(fit: Estimator, x: t.Term, response: t.Term) -> Estimator:
    """A regression on all the regressors but one."""
    others = tuple(each for each in fit.regressors if each != x)
    right = [*([] if fit.intercept else ["0"]), *map(unicode, others)]
    notation = replace(fit.notation, label=f"{unicode(response)} ~ {' + '.join(right)}")
    return fit.but(formula=Formula(response, others, fit.intercept), notation=notation)


def _partial(fit: Estimator, x: t.Term) -> Estimator:
    """The regression of one regressor on the others."""
    return _without(fit, x, x)


def _partials(fit: Estimator) -> Iterator[tuple[t.Term, t.Term, Estimator]]:
    """If there are several regressors: each, with its slope and its regression on the others."""
    if len(fit.regressors) > 1:
        yield from (
            (x, b, _partial(fit, x)) for x, b in zip(fit.regressors, fit.slopes, strict=True)
        )


def _linear_form(fit: Estimator, place: int, variable: t.Term) -> t.Term:
    """A slope as a weighted sum of the response, with `variable` in the place of that."""
    x = fit.regressors[fit.slope_places.index(place)]
    if len(fit.regressors) > 1:
        other = _partial(fit, x)
        return fit.total(other.residual * variable) / other.ss_residual
    (z,) = fit.instruments
    return fit.total(fit.centred(z) * variable) / fit.cross(z, x)


@result("the normal equations", is_basic=True)
def _(fit: Estimator) -> Pairs:
    for z in fit.formula.row(fit.instruments):
        yield fit.total(t.multiply(z, fit.deviation(fit.estimates))), t.ZERO


@result("the normal equations")
def _(fit: Estimator) -> Pairs:
    for z in fit.formula.row(fit.instruments):
        yield fit.total(t.multiply(z, fit.residual)), t.ZERO
    for z in fit.instruments:
        yield fit.cross(z, fit.residual), t.ZERO
        yield fit.mean(fit.residual), t.ZERO
        if len(fit.regressors) > 1:
            yield fit.cross(z, fit.y), _slopes_times(fit, fit.slopes, lambda x: fit.cross(z, x))  # noqa: B023


@result("the line passes through the means")
def _(fit: Estimator) -> Pairs:
    if fit.intercept:
        yield (
            fit.fitted[i],
            t.add([fit.mean(fit.y), _slopes_times(fit, fit.slopes, fit.centred)])[i],
        )
        yield fit.explained[i], _slopes_times(fit, fit.slopes, fit.centred)[i]
        shift = _slopes_times(fit, fit.slopes, fit.centred)
        yield fit.residual[i], atoms.minus(fit.centred(fit.y), shift)[i]


@result("the residuals are orthogonal to the fitted values")
def _(fit: Estimator) -> Pairs:
    yield fit.total(fit.fitted * fit.residual), t.ZERO
    yield fit.cross(fit.fitted, fit.residual), t.ZERO


@result("the residuals are orthogonal to any combination of the regressors")
def _(fit: Estimator) -> Pairs:
    for x, _, other in _partials(fit):
        for combination in (other.residual, _without(fit, x, fit.y).fitted):
            yield fit.total(combination * fit.residual), t.ZERO


@result("the fitted part of the response is orthogonal to the residuals")
def _(fit: Estimator) -> Pairs:
    yield fit.total(fit.y * fit.residual), fit.ss_residual


@result("the decomposition of the sum of squares")
def _(fit: Estimator) -> Pairs:
    total, explained, residual = fit.sums_of_squares
    yield from [(total, explained + residual), (explained, total - residual)]
    yield residual, total - explained


@result("the formula for the explained sum of squares")
def _(fit: Estimator) -> Pairs:
    yield fit.ss_explained, _slopes_times(fit, fit.slopes, lambda x: fit.cross(x, fit.y))
    if len(fit.regressors) == 1:
        yield fit.ss_explained, fit.slopes[0] ** 2 * fit.gram[0][0]
        yield fit.slopes[0] ** 2, fit.ss_explained / fit.gram[0][0]


@result("the total sum of squares less the explained one")
def _(fit: Estimator) -> Pairs:
    if len(fit.regressors) == 1:
        explained = fit.response_sums[0] ** 2 / fit.gram[0][0]
        yield fit.ss_residual, fit.cross(fit.y, fit.y) - explained


@result("R² is the explained share")
def _(fit: Estimator) -> Pairs:
    yield fit.r_squared, fit.ss_explained / fit.ss_total


@result("with one regressor, R² is the squared correlation")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        square = statistics.correlation(fit.regressors[0], fit.y) ** 2
        yield from [(fit.r_squared, square), (square, fit.r_squared)]
        yield fit.r_squared, atoms.squared(square.children[0].value)  # type: ignore[attr-defined]


@result("the slope and the correlation")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        across, up = map(statistics.sample_deviation, (fit.regressors[0], fit.y))
        r, spread = statistics.correlation(fit.regressors[0], fit.y), fit.cross(fit.y, fit.y)
        yield fit.slopes[0], r * up / across
        yield fit.slopes[0], r * statistics.sqrt(spread / fit.gram[0][0])


@result("the share of the total that is not explained")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        r = statistics.correlation(fit.regressors[0], fit.y)
        yield fit.ss_residual, (1 - r**2) * fit.cross(fit.y, fit.y)


@result("the slope is a weighted sum of the responses")
def _(fit: Estimator) -> Pairs:
    if len(fit.regressors) == 1:
        yield fit.slopes[0], _linear_form(fit, fit.slope_places[0], fit.y)


@result("the intercept is a weighted sum of the responses")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        yield fit.estimates[0], statistics.total(atoms.tidied(fit.influence(0)) * fit.y)


@result("the Frisch–Waugh theorem")
def _(fit: Estimator) -> Pairs:
    for _, slope, other in _partials(fit):
        yield slope, fit.total(other.residual * fit.y) / other.ss_residual


@result("the fall in the residual sum of squares when a regressor is added")
def _(fit: Estimator) -> Pairs:
    for x, slope, other in _partials(fit):
        yield _without(fit, x, fit.y).ss_residual, fit.ss_residual + slope**2 * other.ss_residual


@result("the estimate in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    if fit.is_simple:
        shift = fit.cross(fit.instruments[0], error) / fit.gram[0][0]
        yield fit.slopes[0], fit.coefficients[1] + shift
    for place in fit.slope_places:
        yield fit.estimates[place], fit.coefficients[place] + _linear_form(fit, place, error)
    if fit.intercept:
        gaps = zip(fit.slopes, fit.coefficients[1:], fit.regressors, strict=True)
        shifts = [-((estimate - true) * fit.mean(x)) for estimate, true, x in gaps]
        yield fit.estimates[0], t.add([fit.coefficients[0], fit.mean(error), *shifts])


@result("the model, averaged", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.mean(error)), t.ZERO
    if fit.intercept:
        line = [
            fit.coefficients[0],
            *atoms.summands(_slopes_times(fit, fit.coefficients[1:], fit.mean)),
        ]
        yield E(fit.mean(fit.y)), t.add(line)


@result("the slope is unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((E(fit.estimates[place]), fit.coefficients[place]) for place in fit.slope_places)


@result("the intercept is unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    if fit.intercept:
        yield E(fit.estimates[0]), fit.coefficients[0]


@result("the covariance of two slopes", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for a, b in combinations(fit.slope_places, 2):
        yield covariance(fit.estimates[a], fit.estimates[b]), _scaled(fit.estimate_covariance(a, b))


@result("the variance of a slope", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for place in fit.slope_places:
        yield Var(fit.estimates[place]), _scaled(fit.estimate_covariance(place, place))
    for _, slope, other in _partials(fit):
        yield Var(slope), SIGMA**2 / other.ss_residual


@result("the standard error of a slope")
def _(fit: Estimator) -> Pairs:
    for _, slope, other in _partials(fit):
        yield fit.standard_error(slope), statistics.sqrt(fit.error_variance / other.ss_residual)


@result("the mean and the slope are uncorrelated", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((covariance(fit.mean(fit.y), slope), t.ZERO) for slope in fit.slopes)


@result("the variance of a mean", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for mean in (fit.mean(fit.y), fit.mean(error)):
        yield Var(mean), SIGMA**2 / fit.total_weight


@result("the covariance of the intercept and a slope", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for place in fit.slope_places if fit.intercept else ():
        pair = fit.estimates[0], fit.estimates[place]
        yield covariance(*pair), _scaled(fit.estimate_covariance(0, place))


@result("the variance of the intercept", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    if fit.intercept:
        yield Var(fit.estimates[0]), _scaled(fit.estimate_covariance(0, 0))


@result("the hat matrix gives the fitted values")
def _(fit: Estimator) -> Pairs:
    fitted = t.Sum(k, fit.hat(i, k) * fit.y[k])
    yield from [(fit.fitted[i], fitted), (fitted, fit.fitted[i])]


@result("the hat matrix is symmetric")
def _(fit: Estimator) -> Pairs:
    yield fit.hat(j, i), fit.hat(i, j)


@result("the hat matrix reproduces each regressor")
def _(fit: Estimator) -> Pairs:
    yield from ((t.Sum(k, t.multiply(fit.hat(i, k), x[k])), x[i]) for x in fit.columns)


@result("the leverages add up to the number of coefficients")
def _(fit: Estimator) -> Pairs:
    yield t.Sum(k, fit.hat(k, k)), t.as_term(fit.p)


@result("the hat matrix is idempotent")
def _(fit: Estimator) -> Pairs:
    for second in (fit.hat(k, j), fit.hat(j, k)):
        yield t.Sum(k, fit.hat(i, k) * second), fit.hat(i, j)


@result("the fitted values in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield (
        fit.fitted[i],
        t.add([*atoms.summands(fit.line(fit.coefficients)[i]), t.Sum(k, fit.hat(i, k) * error[k])]),
    )


@result("the residuals in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield fit.residual[i], error[i] - t.Sum(k, fit.hat(i, k) * error[k])
    yield fit.residual[i], t.Sum(k, (statistics.delta(i, k) - fit.hat(i, k)) * error[k])


@result("the residuals have mean zero", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.residual[i]), t.ZERO


@result("the covariance of a residual with its error", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield covariance(fit.residual[i], error[i]), (1 - fit.hat(i, i)) * Var(error[i])


@result("the variance of a residual", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    residual = fit.residual[i]
    yield Var(residual), atoms.over(SIGMA**2 * (1 - fit.hat(i, i)), fit.weight[i])


@result("the covariances of the residuals", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    entry = statistics.delta(i, j) - fit.hat(i, j)
    yield covariance(fit.residual[i], fit.residual[j]), atoms.over(SIGMA**2 * entry, fit.weight[j])


@result("the variance of a fitted value", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield Var(fit.fitted[i]), atoms.over(SIGMA**2 * fit.hat(i, i), fit.weight[i])


@result("the estimates and the residuals are uncorrelated", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((covariance(estimate, fit.residual[i]), t.ZERO) for estimate in fit.estimates)


@result(
    "an error less its residual is linear in the regressors, and so orthogonal to the residuals",
    about_errors=True,
)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield fit.ss_residual, fit.total(fit.residual * error)


@result("the mean of the residual sum of squares", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.ss_residual), fit.df_residual * SIGMA**2


@result("the estimate of the error variance is unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.error_variance), SIGMA**2


@result(
    "the estimates and the residuals are normal and uncorrelated, and so are independent",
    about_errors=True,
    is_basic=True,
)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((covariance(each, fit.ss_residual), t.ZERO) for each in fit.estimates)


@result("scale by the error variance", about_errors=True, is_basic=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield Var(fit.ss_residual), SIGMA**4 * Var(fit.ss_residual / SIGMA**2)


@result(
    "by Cochran's theorem it is χ², whose variance is twice its degrees of freedom",
    about_errors=True,
    is_basic=True,
)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield Var(fit.ss_residual / SIGMA**2), 2 * fit.df_residual


@result("the residual sum of squares in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    gaps = zip(fit.slopes, fit.coefficients[fit.slope_places.start :], fit.regressors, strict=True)
    fitted = (-((estimate - true) * fit.cross(x, error)) for estimate, true, x in gaps)
    yield fit.ss_residual, t.add([fit.cross(error, error), *fitted])


@result("the slope is consistent", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for place in fit.slope_places:
        yield t.Limit("plim", fit.estimates[place]), fit.coefficients[place]


@result("the intercept is consistent", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield t.Limit("plim", fit.estimates[0]), fit.coefficients[0]


@result("the estimate of the error variance is consistent", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield t.Limit("plim", fit.error_variance), SIGMA**2


@result("take one observation out of the sum", is_basic=True)
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        rest, (x,) = fit.but(without=i), fit.regressors
        for v in (x, fit.y):
            yield rest.mean(v), fit.mean(v) - fit.centred(v)[i] / (t.N - 1)
            own = statistics.product(fit.centred(x), fit.centred(v))[i]
            yield rest.cross(x, v), fit.cross(x, v) - t.N * own / (t.N - 1)


@result("the change in the slope when an observation is left out")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        pull = (fit.centred(fit.regressors[0]) * fit.residual)[i]
        change = pull / (fit.gram[0][0] * (1 - fit.hat(i, i)))
        yield fit.but(without=i).slopes[0], fit.slopes[0] - change


def is_definition(hypothesis: t.Relation) -> bool:
    return isinstance(hypothesis.left, t.Named) and hypothesis.left.value == hypothesis.right


def _letters(terms: Iterable[t.Term]) -> set[str]:
    return {term.name.base for term in terms if isinstance(term, t.Named)}


def _labels(terms: Iterable[t.Term]) -> set[str]:
    """Of the other regressions that these terms belong to."""
    return {getattr(term, "label", "") for term in terms} - {""}


def _scaled(factor: t.Term) -> t.Term:
    """σ² times it."""
    if isinstance(factor, t.Neg):
        return -_scaled(factor.operand)
    if isinstance(factor, t.Div):
        return atoms.times(SIGMA**2, factor.numerator) / factor.denominator
    return SIGMA**2 * factor


class Facts:
    """The facts of one exercise, looked up by the key of their left sides."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        sides = [*exercise.terms, *(side for each in exercise.given for side in each.sides)]
        self._parts = set(t.walk(*sides))
        self._templates = [*self._hypotheses(), *self._model(), *self._notation(), *self._results()]
        self._templates += self._forecasts()
        self._table = cache(self._instances)

    def about(self, term: t.Term) -> Iterator[Move]:
        exercise, places = self.exercise, atoms.positions(term)
        for at in [(), *product(places), *product(places, places)]:
            for template in self._table(at).get(exercise.key(term), ()):
                new = t.substitute(template.new, dict(zip((i, j), at, strict=False)))
                new = atoms.tidied(exercise.with_lags(new))
                fact = t.Relation(term, "=", new)
                if exercise.key(new) != exercise.key(term) and self._is_usable(template, fact):
                    yield replace(template, old=term, new=new, facts=(fact,))

    def _is_usable(self, template: Move, fact: t.Relation) -> bool:
        """A result that held only thanks to a hypothesis would hide where that is used."""
        if template.rank > SHORTCUT:
            return self.exercise.holds_for_any_data(fact)
        is_stated = template.kind == "given" and not (template.rank or fact.free)
        return is_stated or self.exercise.holds(*fact.sides)

    def _instances(self, at: tuple[t.Term, ...]) -> dict[str, list[Move]]:
        places: dict[t.Term, t.Term] = dict(zip((i, j), at, strict=False))
        table: dict[str, list[Move]] = {}
        for template in self._templates:
            if template.old.free & {i, j} == places.keys():
                key = self.exercise.key(t.substitute(template.old, places))
                table.setdefault(key, []).append(template)
        return table

    def _hypotheses(self) -> Iterator[Move]:
        for hypothesis in self.exercise.given:
            if hypothesis.operator == "∈":  # the kernel will refuse it unless they are 0 and 1
                hypothesis = t.Relation(hypothesis.left**2, "=", hypothesis.left)
                x = t.substitute(hypothesis.right, dict.fromkeys(hypothesis.free, t.UNIT))
                share = statistics.mean(x)
                words: Text = ("since ", hypothesis)
                spread = t.N * share * (1 - share)
                yield Move(statistics.centred_sum(x, x), spread, words, kind="given", rank=SHORTCUT)
            if hypothesis.operator != "=" or is_definition(hypothesis):
                continue
            free = sorted(hypothesis.free, key=lambda index: index.letter)
            places = dict(zip(free, (i, j), strict=False))
            for left, right, words in self._solved(hypothesis):
                grows = left in atoms.subterms(right)  # x = x² could be put in without end
                if atoms.atoms(left) and right.free <= left.free and not grows:
                    old, new = (t.substitute(side, places) for side in (left, right))
                    yield Move(old, new, words, kind="given")

    def _solved(self, hypothesis: t.Relation) -> Iterator[tuple[t.Term, t.Term, Text]]:
        """The hypothesis both ways round, and solved for each statistic that it is linear in."""
        (left, right), exercise = hypothesis.sides, self.exercise
        yield from [(left, right, "given"), (right, left, "given")]
        if hypothesis.free:
            return
        forms = [left]
        if isinstance(left, t.Named):
            forms.append(left.value)
        if isinstance(left, t.Sum) and len(atoms.atoms(left.body)) == 1:
            forms.append(t.N * statistics.mean(t.substitute(left.body, {left.index: t.UNIT})))
        for gap in (atoms.minus(form, right) for form in forms):
            for atom in atoms.atoms(gap):
                at = (exercise.replaced(gap, {exercise.key(atom): v}) for v in (t.ZERO, t.ONE))
                rest, unit = at
                is_linear = exercise.agree(gap, rest + atom * (unit - rest))
                if is_linear and atom not in (left, right, t.N):
                    yield atom, exercise.simplified(rest / (rest - unit)), ("since ", hypothesis)

    def _model(self) -> Iterator[Move]:
        fit, error = self.exercise.fit, self.exercise.fit.error
        if not self._needs_errors:
            return
        line, equations = fit.process.line, self.exercise.setup.equations
        pairs = [(fit.y[i], t.add([*atoms.summands(line), error])[i])]
        for variable, value in equations.values.items() if equations else ():
            noise: t.Term = equations.error  # type: ignore[union-attr]
            mean = atoms.rewritten(value, {noise: t.ZERO}.get)
            pairs += [
                (variable[i], t.substitute(value, {noise: error})[i]),
                (E(variable[i]), mean[i]),
            ]
        if fit.intercept:
            true = _slopes_times(fit, fit.coefficients[1:], fit.centred)
            pairs += [
                (fit.centred(fit.y)[i], t.add([*atoms.summands(true), fit.centred(error)])[i])
            ]
        pairs += [(E(fit.y[i]), line[i]), (error.value[i], error[i])]
        yield from (Move(*pair, "the model", kind="fact") for pair in pairs)

    def _notation(self) -> Iterator[Move]:
        """Definitions read from right to left, and the other ways to write a residual."""
        for fit in self._fits if any(map(self._is_mentioned, self._fits)) else ():
            y, fitted, residual = fit.y[i], fit.fitted[i], fit.residual[i]
            line = fit.line(fit.estimates)[i]
            pairs = [(y, fitted + residual), (y, line + residual)]
            pairs += [(fit.centred(fit.y)[i], t.Add((fit.explained[i], residual)))]
            pairs += [
                (fit.cross(fit.y, fit.y), fit.ss_total),
                (fit.ss_total, fit.cross(fit.y, fit.y)),
            ]
            pairs += [(fit.cross(fit.residual, fit.residual), fit.ss_residual)]
            pairs += [(residual, fit.deviation(fit.estimates)[i])]
            pairs += [(fit.ss_total, self.exercise.fit.ss_total)]
            yield from (Move(*pair, "by definition", kind="fact") for pair in pairs)
            named = [(fit.deviation(fit.estimates)[i], residual), (line, fitted)]
            named += [(name.value, name) for name in (residual, *fit.sums_of_squares)]  # type: ignore[attr-defined]
            yield from (Move(*pair, "", kind="definition") for pair in named)
        for name in atoms.visible(*self.exercise.terms):
            if isinstance(name, t.Named) and isinstance(name.value, t.Sum) and not name.free:
                yield Move(name.value, name, "", kind="definition")

    def _results(self) -> Iterator[Move]:
        for fit, (rank, each) in product(self._fits, enumerate(RESULTS, SHORTCUT + 1)):
            if self._needs_errors or not each.about_errors:
                more = [self.exercise.fit.error] if each.about_errors else []
                with suppress(SymregError):  # this estimator has no such statistic
                    for old, new in each.pairs(fit, *more):
                        if not self._is_in_vocabulary(old, new, each.about_errors):
                            continue
                        yield Move(
                            old, new, each.words, kind="fact", rank=0 if each.is_basic else rank
                        )

    def _forecasts(self) -> Iterator[Move]:
        """The results for the fitted line at each new point. They are the last to be taught."""
        fit, rank = self.exercise.fit, SHORTCUT + len(RESULTS) + 1
        shown = atoms.visible(*self.exercise.terms) if self._needs_errors else ()
        names = [each for each in shown if isinstance(each, t.Named) and not each.args]
        lines = [each for each in names if each.name[:2] == fit.fitted.name[:2]]
        truth = dict[t.Term, t.Term](zip(fit.estimates, fit.coefficients, strict=True))
        for line in lines:
            terms = atoms.summands(line.value)[fit.slope_places.start :]
            point = [
                self.exercise.simplified(a / b) for a, b in zip(terms, fit.slopes, strict=False)
            ]
            if len(point) != len(fit.slopes):
                continue
            true, spread = t.substitute(line.value, truth), fit.line_covariance(point, point)
            yield Move(E(line), true, "the fitted line is unbiased", kind="fact", rank=rank)
            yield Move(
                Var(line),
                _scaled(spread),
                "the variance of the fitted line",
                kind="fact",
                rank=rank,
            )
            for new in (each for each in names if each.name[:2] == (line.name.base, "")):
                yield Move(E(new), true, "the model", kind="fact")
                yield Move(Var(new), SIGMA**2, "the model", kind="fact")
                words = "a new observation is independent of the sample"
                yield Move(covariance(new, line), t.ZERO, words, kind="fact")

    def _is_in_vocabulary(self, old: t.Term, new: t.Term, about_errors: bool) -> bool:
        """Correlations and the hat matrix are detours unless the exercise has them, and so is a
        further regression unless it speaks of the estimates."""
        brought = _letters(atoms.visible(new)) - _letters(atoms.visible(old))
        if about_errors:
            return isinstance(old, t.Moment) or brought & {"δ"} <= _letters(self._parts)
        if _labels(atoms.visible(new)) - _labels(self._parts):
            return any(
                map(self.exercise.is_asked, self.exercise.fit.estimates)
            ) or "SE" in _letters(self._parts)
        return brought & {"r", "h"} <= _letters(self._parts)

    def _is_mentioned(self, fit: Estimator) -> bool:
        is_small = len(fit.regressors) <= MAX_CLOSED_FORM_REGRESSORS
        return is_small and not self._parts.isdisjoint({*fit.estimates, fit.ss_total})

    @property
    def _needs_errors(self) -> bool:
        return any(
            isinstance(part, t.Moment | t.Limit | t.Distribution)
            or part in self.exercise.fit.coefficients
            for part in self._parts
        )

    @cached
    def _fits(self) -> list[Estimator]:
        """The regressions that the exercise speaks of, and those that partial out a regressor."""
        own = self.exercise.fit
        fits: list[Estimator] = [own]
        if 1 < len(own.regressors) <= MAX_CLOSED_FORM_REGRESSORS:
            fits += [_partial(own, x) for x in own.regressors]
        for label in sorted(_labels(self._parts) - {fit.notation.label for fit in fits}):
            fits.append(self._other_regression(label))
        return fits

    def _other_regression(self, label: str) -> Estimator:
        own, formula = self.exercise.fit, Model(label).parsed
        defined = {
            t.Element(name.name, t.UNIT): t.substitute(name, dict.fromkeys(name.free, t.UNIT))
            for name in (hypothesis.left for hypothesis in self.exercise.given)
            if isinstance(name, t.Named) and name.free
        }
        y, *regressors = (t.substitute(v, defined) for v in (formula.response, *formula.regressors))
        formula = Formula(y, tuple(regressors), formula.intercept)
        return own.but(formula=formula, notation=replace(own.notation, label=label))
