"""What is computed: the estimates of a formula and the statistics that follow, each defined once.

Nothing here knows what is true of the data. Quantities that vary by observation are unindexed:
`residual` is e, and `residual[i]` is eᵢ. A coefficient's place counts from 0, the intercept first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from symreg.errors import LimitError, SymregError
from symreg.kernel import linear
from symreg.kernel.caching import cached
from symreg.kernel.terms import (
    ONE,
    PI,
    UNIT,
    ZERO,
    N,
    Name,
    Named,
    Sum,
    Symbol,
    Term,
    add,
    as_term,
    fresh_index,
    multiply,
    substitute,
)
from symreg.model import statistics
from symreg.model.formula import Formula
from symreg.model.notation import Notation, qualified
from symreg.model.statistics import ln, product, sqrt
from symreg.notation.unicode import unicode

MAX_CLOSED_FORM_REGRESSORS = 4  # with one more, a determinant has 120 terms


class SumsOfSquares(NamedTuple):
    total: Named
    explained: Named
    residual: Named


class MaximumLikelihood(NamedTuple):
    variance: Named
    log_likelihood: Named


class Solver:
    """Writes an estimator's quantities as they are defined. Proofs trust only this solver.

    Others write the same values in other forms: see derivations/pipeline.py.
    """

    def estimates(self, fit: Estimator) -> tuple[Named, ...]:
        """The solution of the normal equations."""
        values = self.slopes(fit)
        slopes = tuple(map(fit.estimate, fit.slope_places, values))
        if not fit.intercept:
            return slopes
        # The intercept's equation says that the mean residual is zero.
        shifts = (-(b * fit.mean(x)) for b, x in zip(slopes, fit.regressors, strict=True))
        return fit.estimate(0, add([fit.mean(fit.y), *shifts])), *slopes

    def slopes(self, fit: Estimator) -> list[Term]:
        require_closed_form(len(fit.regressors))
        return linear.solve(fit.gram, fit.response_sums, linear.TERMS)

    def inverse_form(self, fit: Estimator, left: Sequence[Term], right: Sequence[Term]) -> Term:
        require_closed_form(len(fit.regressors))
        return linear.inverse_form(left, fit.gram, right, linear.TERMS)

    def abbreviate_covariance(self, fit: Estimator, j: int, k: int, value: Term) -> Term:
        """A solver may name the covariance of two estimates, if its value cannot be printed."""
        return value

    def sums_of_squares(self, fit: Estimator) -> SumsOfSquares:
        return SumsOfSquares(
            fit.sum_of_squares("total", fit.total(fit.centred(fit.y) ** 2)),
            fit.sum_of_squares("explained", fit.total(fit.explained**2)),
            fit.sum_of_squares("residual", fit.total(fit.residual**2)),
        )

    def maximum_likelihood(self, fit: Estimator) -> MaximumLikelihood:
        gloss = "maximum-likelihood estimate of the error variance"
        variance = fit.named(Name("σ", "tilde", sup="2"), fit.ss_residual / fit.size, gloss)
        value = fit.log_likelihood(fit.ss_residual, variance)
        return MaximumLikelihood(
            variance, fit.named(Name("ℓ", "hat"), value, "maximised log-likelihood")
        )


DEFINITIONS = Solver()


@dataclass(frozen=True, eq=False)
class Estimator:
    """Weighted least squares for a formula, or instrumental variables if it has instruments.

    The formula's variables and the weight are any unindexed terms, such as the residual of
    another estimator. `without` is the position of an observation that every sum leaves out.
    """

    formula: Formula
    weight: Term = ONE
    notation: Notation = field(default_factory=Notation)
    without: Term | None = None
    solver: Solver = DEFINITIONS

    def __post_init__(self) -> None:
        self.formula.require_named_regressors()

    def but(self, **changes: object) -> Estimator:
        """Another estimator: `fit.but(without=i)`, `fit.but(formula=shorter)`."""
        own = Estimator(self.formula, self.weight, self.notation, self.without, self.solver)
        return replace(own, **changes)  # type: ignore[arg-type]

    def named(self, name: Name, value: Term, gloss: str, *args: Term) -> Named:
        """A statistic of this estimator, told apart from the same statistic of any other."""
        named = Named(name, value, args, gloss=gloss)
        return qualified(named, self.notation.label, self.without)

    # The design

    @cached
    def y(self) -> Term:
        return self.formula.response

    @cached
    def regressors(self) -> tuple[Term, ...]:
        return self.formula.regressors

    @cached
    def intercept(self) -> bool:
        return self.formula.intercept

    @cached
    def columns(self) -> tuple[Term, ...]:
        return self.formula.row(self.regressors)

    @cached
    def p(self) -> int:
        """The number of coefficients."""
        return len(self.columns)

    @cached
    def slope_places(self) -> range:
        return range(self.p - len(self.regressors), self.p)

    @cached
    def is_simple(self) -> bool:
        """Whether it is a straight line, with an intercept and one regressor."""
        return self.intercept and len(self.regressors) == 1

    @cached
    def weighted(self) -> bool:
        return self.weight != ONE

    @cached
    def coefficients(self) -> tuple[Symbol, ...]:
        """The unknowns that the estimates are of."""
        return self.notation.coefficients(self.formula)

    def line(self, coefficients: Sequence[Term]) -> Term:
        return self.formula.line(coefficients)

    def deviation(self, coefficients: Sequence[Term]) -> Term:
        return self.formula.deviation(coefficients)

    # Sums over the sample

    @cached
    def size(self) -> Term:
        """The number of observations."""
        return statistics.total_weight(ONE, self.without)

    @cached
    def total_weight(self) -> Term:
        return statistics.total_weight(self.weight, self.without)

    def total(self, term: Term) -> Sum:
        return statistics.total(term, self.weight, self.without)

    def mean(self, term: Term) -> Named:
        return statistics.mean(term, self.weight, self.without)

    def centred(self, term: Term) -> Term:
        """A term less its mean. Without an intercept nothing is centred."""
        return term - self.mean(term) if self.intercept else term

    def scaled(self, term: Term) -> Term:
        """A term times the root of the weight, which makes a weighted fit an ordinary one."""
        return multiply(sqrt(self.weight), term) if self.weighted else term

    def cross(self, first: Term, second: Term) -> Term:
        """The sum of products in which the normal equations for the slopes are written."""
        if (first, second) not in self._crosses:
            self._crosses[first, second] = (
                statistics.centred_sum(first, second, self.weight, self.without)
                if self.intercept
                else self.total(product(first, second))
            )
        return self._crosses[first, second]

    @cached
    def _crosses(self) -> dict[tuple[Term, Term], Term]:
        """A wide fit has thousands, and a term is quickest to compare with itself."""
        return {}

    def cross_matrix(self, terms: Sequence[Term]) -> list[list[Term]]:
        places = range(len(terms))
        return [[self.cross(terms[min(j, k)], terms[max(j, k)]) for k in places] for j in places]

    @cached
    def sample_sums(self) -> tuple[Term, ...]:
        """All that least squares needs of the data: its size, means and sums of products."""
        rows = zip(self.response_sums, self.gram, strict=True)
        crosses = [each for j, (first, row) in enumerate(rows) for each in (first, *row[j:])]
        means = map(self.mean, (self.y, *self.regressors))
        return self.total_weight, *means, *crosses, self.cross(self.y, self.y)

    # The normal equations

    def objective(self, coefficients: Sequence[Term]) -> Term:
        """What least squares minimises."""
        return self.total(self.deviation(coefficients) ** 2)

    @cached
    def instruments(self) -> tuple[Term, ...]:
        """One variable for each slope, to which the residuals are orthogonal.

        In least squares these are the regressors. If a formula has more instruments than it
        needs, they are the regressors' fitted values from the first stage.
        """
        given = self.formula.instruments
        if given is None:
            return self.regressors
        if not self.formula.overidentified:
            return given.terms
        return tuple(x if x in given.terms else self.first_stage(x).fitted for x in self.regressors)

    def first_stage(self, regressor: Term) -> Estimator:
        """The regression of a regressor on all the exogenous variables."""
        terms, intercept = self.formula.exogenous
        right = [*map(unicode, terms)] if intercept else ["0", *map(unicode, terms)]
        notation = replace(self.notation, label=f"{unicode(regressor)} ~ {' + '.join(right) or 1}")
        return self.but(formula=Formula(regressor, terms, intercept), notation=notation)

    @cached
    def gram(self) -> list[list[Term]]:
        """With the intercept eliminated, the normal equations are gram · slopes = response_sums."""
        if self._gram_is_symmetric:
            return self.cross_matrix(self.instruments)
        return [[self.cross(z, x) for x in self.regressors] for z in self.instruments]

    @cached
    def response_sums(self) -> list[Term]:
        return [self.cross(z, self.y) for z in self.instruments]

    @property
    def _gram_is_symmetric(self) -> bool:
        """A first stage's fitted values have the same sums with a regressor as with its own."""
        return self.formula.instruments is None or self.formula.overidentified

    def inverse_form(self, left: Sequence[Term], right: Sequence[Term]) -> Term:
        """leftᵀ · gram⁻¹ · right."""
        return self.solver.inverse_form(self, left, right)

    def selector(self, place: int) -> list[Term]:
        """The vector that picks the slope at this place out of all the slopes."""
        places = self.slope_places
        return linear.unit_vector(places.index(place), len(places), linear.TERMS)

    # Estimates

    def estimate(self, place: int, value: Term) -> Named:
        """A value under the name of an estimate."""
        gloss = "estimated slope" if place in self.slope_places else "estimated intercept"
        return self.named(self.notation.estimate(self.coefficients[place]), value, gloss)

    @cached
    def estimates(self) -> tuple[Named, ...]:
        return self.solver.estimates(self)

    @cached
    def slopes(self) -> tuple[Named, ...]:
        return self.estimates[self.slope_places.start :]

    def at_estimates(self, term: Term) -> Term:
        """A term with the estimates in the place of the coefficients."""
        return substitute(term, dict(zip(self.coefficients, self.estimates, strict=True)))

    @cached
    def fitted(self) -> Named:
        value = self.line(self.estimates)
        return self.named(self.notation.fitted(self.y), value, "fitted value", UNIT)

    @cached
    def residual(self) -> Named:
        return self.named(self.notation.residual, self.y - self.fitted, "residual", UNIT)

    @cached
    def explained(self) -> Term:
        """The part of the centred response that is not residual."""
        return self.fitted - self.mean(self.y) if self.intercept else self.fitted

    def influence(self, place: int) -> Term:
        """The unindexed c for which an estimate is Σ cᵢyᵢ."""
        offsets = [self.centred(z) for z in self.instruments]
        if place in self.slope_places:
            return multiply(self.weight, self.inverse_form(self.selector(place), offsets))
        shift = self.inverse_form([self.mean(x) for x in self.regressors], offsets)
        return multiply(self.weight, self._level if shift == ZERO else self._level - shift)

    def hat(self, i: Term, j: Term) -> Named:
        """An entry of the matrix that takes y to its fitted values."""
        left = self._offsets([x[i] for x in self.regressors], self.regressors)
        right = self._offsets([z[j] for z in self.instruments], self.instruments)
        value = multiply(self.weight[j], add([self._level, self.inverse_form(left, right)]))
        return self.named(Name("h"), value, "entry of the hat matrix", i, j)

    def _offsets(self, point: Sequence[Term], variables: Sequence[Term]) -> Sequence[Term]:
        if not self.intercept:
            return point
        return [at - self.mean(x) for at, x in zip(point, variables, strict=True)]

    @property
    def _level(self) -> Term:
        """Var/σ² of the fitted line at the means."""
        return 1 / self.total_weight if self.intercept else ZERO

    # Covariances, as multiples of σ², if each error's variance is σ² over its weight

    def line_covariance(self, first: Sequence[Term], second: Sequence[Term]) -> Term:
        """Of the fitted line at two points, each given by its regressors' values."""
        offsets = (self._offsets(point, self.regressors) for point in (first, second))
        return add([self._level, self._slope_covariance(*offsets)])

    def estimate_covariance(self, j: int, k: int) -> Term:
        """Of two estimates."""
        means = [self.mean(x) for x in self.regressors]
        is_slope = [place in self.slope_places for place in (j, k)]
        value = self._slope_covariance(
            self.selector(j) if is_slope[0] else means, self.selector(k) if is_slope[1] else means
        )
        if not any(is_slope):
            value = add([self._level, value])
        elif not all(is_slope):
            value = -value
        return self.solver.abbreviate_covariance(self, j, k, value)

    def _slope_covariance(self, left: Sequence[Term], right: Sequence[Term]) -> Term:
        """Of left · slopes with right · slopes. The sandwich collapses if `gram` is its meat."""
        if self._gram_is_symmetric:
            return self.inverse_form(left, right)
        units = [self.selector(place) for place in self.slope_places]
        first, second = ([self.inverse_form(side, u) for u in units] for side in (left, right))
        return add(
            multiply(entry, product(a, b))
            for a, row in zip(first, self.cross_matrix(self.instruments), strict=True)
            for b, entry in zip(second, row, strict=True)
        )

    # Sums of squares

    def sum_of_squares(self, part: Literal["total", "explained", "residual"], value: Term) -> Named:
        """A value under the name of a sum of squares."""
        gloss = f"{part} sum of squares"
        if self.weighted:
            gloss += ", weighted"
        if not self.intercept and part != "residual":
            gloss += ", uncentred"
        return self.named(self.notation.sum_of_squares(part), value, gloss)

    @cached
    def sums_of_squares(self) -> SumsOfSquares:
        return self.solver.sums_of_squares(self)

    @cached
    def ss_total(self) -> Named:
        return self.sums_of_squares.total

    @cached
    def ss_explained(self) -> Named:
        return self.sums_of_squares.explained

    @cached
    def ss_residual(self) -> Named:
        return self.sums_of_squares.residual

    @cached
    def df_total(self) -> Term:
        return self._size_less(1 if self.intercept else 0)

    @cached
    def df_explained(self) -> int:
        return len(self.regressors)

    @cached
    def df_residual(self) -> Term:
        return self._size_less(self.p)

    def _size_less(self, count: int) -> Term:
        lost = count if self.without is None else count + 1
        return N - lost if lost else N

    @cached
    def ms_explained(self) -> Named:
        value = self.ss_explained / self.df_explained
        return self.named(self.notation.mean_square("explained"), value, "explained mean square")

    @cached
    def ms_residual(self) -> Named:
        value = self.error_variance.value
        return self.named(self.notation.mean_square("residual"), value, "residual mean square")

    @cached
    def r_squared(self) -> Named:
        value = 1 - self.ss_residual / self.ss_total
        return self.named(Name("R", sup="2"), value, "coefficient of determination")

    @cached
    def adjusted_r_squared(self) -> Named:
        value = 1 - (1 - self.r_squared) * (self.df_total / self.df_residual)
        return self.named(Name("R", "bar", sup="2"), value, "adjusted R²")

    # Standard errors and tests

    @cached
    def error_variance(self) -> Named:
        value = self.ss_residual / self.df_residual
        kind = "unbiased estimate" if self.formula.instruments is None else "estimate"
        return self.named(Name("s", sup="2"), value, f"{kind} of the error variance")

    @cached
    def error_deviation(self) -> Named:
        return self.named(Name("s"), sqrt(self.error_variance), "residual standard error")

    def standard_error(self, term: Term) -> Named:
        """The standard deviation of an estimate, with s² in the place of σ²."""
        value = sqrt(self.error_variance * self._variance_factor(term))
        return Named(Name("SE"), value, (term,), "call", "estimated standard error")

    def _variance_factor(self, term: Term) -> Term:
        if term not in self.estimates:
            raise SymregError("SE(...) takes only an estimate here")
        place = self.estimates.index(term)
        return self.estimate_covariance(place, place)

    def t_statistic(self, place: int, null: Term = ZERO) -> Term:
        estimate = self.estimates[place]
        return (estimate if null == ZERO else estimate - null) / self.standard_error(estimate)

    @cached
    def t(self) -> Named:
        if not self.regressors:
            raise SymregError("t tests the first slope, and this model has none")
        value = self.t_statistic(self.slope_places[0])
        return self.named(Name("t"), value, "t statistic of the slope")

    @cached
    def f(self) -> Named:
        self._require_least_squares("F, as a ratio of mean squares,")
        return self.named(Name("F"), self.ms_explained / self.ms_residual, "F statistic")

    @cached
    def durbin_watson(self) -> Named:
        if self.without is not None:
            raise SymregError("DW compares neighbours, and so cannot leave out an observation")
        scaled = self.scaled(self.residual)
        i = fresh_index(scaled)
        changes = Sum(i, (scaled[i] - scaled[i - 1]) ** 2, as_term(2))
        return self.named(Name("DW"), changes / self.ss_residual, "Durbin-Watson statistic")

    # The likelihood of normal errors

    def log_likelihood(self, squares: Term, variance: Term) -> Term:
        """Given the sum of squared deviations from the line."""
        value = -(self.size / 2 * ln(2 * PI * variance)) - 1 / (2 * variance) * squares
        return value + ONE / 2 * self.log_weights if self.weighted else value

    @cached
    def log_weights(self) -> Term:
        return statistics.total(ln(self.weight), ONE, self.without)

    @cached
    def maximum_likelihood(self) -> MaximumLikelihood:
        self._require_least_squares("the maximum of the likelihood")
        return self.solver.maximum_likelihood(self)

    @cached
    def ml_variance(self) -> Named:
        return self.maximum_likelihood.variance

    def _require_least_squares(self, what: str) -> None:
        if self.formula.instruments is not None:
            raise SymregError(f"{what} belongs to least squares, and this model has instruments")


def require_closed_form(regressors: int) -> None:
    if regressors > MAX_CLOSED_FORM_REGRESSORS:
        raise LimitError(
            f"closed forms are limited to {MAX_CLOSED_FORM_REGRESSORS} regressors: "
            "use a smaller model"
        )
