"""The quantities of one model, each defined once. Proofs, pages and numbers all start here.

Quantities that vary by observation are unindexed: `residual` is e, and `residual[i]` is eᵢ.
Coefficients are numbered by their place in the formula, the intercept first.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache

from symreg.errors import LimitError, SymregError
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.terms import (
    ONE,
    PI,
    UNIT,
    ZERO,
    Element,
    Index,
    Moment,
    N,
    Name,
    Named,
    Neg,
    Sum,
    Symbol,
    Term,
    add,
    as_term,
    multiply,
    substitute,
)
from symreg.model.formula import column
from symreg.model.specification import Model
from symreg.model.statistics import centred_sum, ln, mean, product, sqrt, total, total_weight

MAX_CLOSED_FORM_REGRESSORS = 4
SIGMA = Symbol(Name("σ"))


class Regression:
    """Least squares for a model, in terms."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.y = model.parsed.response
        self.regressors = model.parsed.regressors
        self.intercept = model.parsed.intercept
        self.columns = (ONE,) * self.intercept + self.regressors
        self.weight: Term = column(model.weights) if model.weights else ONE
        self.p = len(self.columns)
        self.df_explained = len(self.regressors)
        self.df_residual = N - self.p

    # The model

    @cached_property
    def coefficients(self) -> tuple[Symbol, ...]:
        numbers = range(1 - self.intercept, len(self.regressors) + 1)
        names = [Name("β", sub=str(number)) for number in numbers]
        if self.model.coefficients == "alpha-beta":
            slopes = [Name("β")] if len(self.regressors) == 1 else names[self.intercept :]
            names = [Name("α")] * self.intercept + slopes
        return tuple(map(Symbol, names))

    def line(self, coefficients: Sequence[Term]) -> Term:
        return add(map(multiply, coefficients, self.columns))

    def deviation(self, coefficients: Sequence[Term]) -> Term:
        """How far y lies from the line with these coefficients."""
        return add([self.y, *(-part for part in map(multiply, coefficients, self.columns))])

    def objective(self, coefficients: Sequence[Term]) -> Sum:
        """The sum of squares that the estimates minimise."""
        return total(self.deviation(coefficients) ** 2, self.weight)

    @cached_property
    def error(self) -> Named:
        name = Name("u" if self.model.error_name == "u" else "ε")
        return Named(name, self.deviation(self.coefficients), (UNIT,), gloss="error")

    @cached_property
    def setting(self) -> Setting:
        variance, assumption = SIGMA**2, Assumption.EQUAL_VARIANCE
        positive = {SIGMA.name}
        if isinstance(self.weight, Element):
            variance, assumption = variance / self.weight, Assumption.WEIGHTED_VARIANCE
            positive.add(self.weight.name)
        line, known = self.line(self.coefficients), frozenset(positive)
        if self.model.errors == "heteroskedastic":
            return Setting(self.y, line, Element(SIGMA.name, UNIT) ** 2, "independent", None, known)
        if self.model.errors == "normal":
            return Setting(self.y, line, variance, "normal", assumption, known)
        if self.weight == ONE:
            return Setting(self.y, line, variance, "identical", assumption, known)
        return Setting(self.y, line, variance, "independent", assumption, known)

    # Estimates

    def mean(self, term: Term) -> Named:
        return mean(term, self.weight)

    def centred(self, term: Term) -> Term:
        """A term less its mean. Without an intercept nothing is centred."""
        return term - self.mean(term) if self.intercept else term

    def cross(self, first: Term, second: Term) -> Term:
        """The sum of products in which the normal equations for the slopes are written."""
        if self.intercept:
            return centred_sum(first, second, self.weight)
        return total(product(first, second), self.weight)

    @cached_property
    def gram(self) -> list[list[Term]]:
        """The slopes solve gram · slopes = [cross(x, y) for each regressor x]."""
        xs = self.regressors
        places = range(len(xs))
        return [[self.cross(xs[min(j, k)], xs[max(j, k)]) for k in places] for j in places]

    def inverse_form(self, left: Sequence[Term], right: Sequence[Term]) -> Term:
        """leftᵀ · gram⁻¹ · right, by cofactors. Every closed form rests on this one."""
        if len(self.regressors) > MAX_CLOSED_FORM_REGRESSORS:
            raise LimitError(
                f"closed forms are limited to {MAX_CLOSED_FORM_REGRESSORS} regressors: "
                "use a smaller model"
            )
        parts = [
            _signed(j + k, multiply(_determinant(_minor(self.gram, j, k)), product(a, b)))
            for j, a in enumerate(left)
            for k, b in enumerate(right)
            if ZERO not in (a, b)
        ]
        parts.sort(key=lambda part: isinstance(part, Neg))
        return add(parts) / _determinant(self.gram) if parts else ZERO

    @cached_property
    def estimates(self) -> tuple[Named, ...]:
        def estimate(j: int, value: Term, gloss: str) -> Named:
            return Named(self.coefficients[j].name._replace(accent="hat"), value, gloss=gloss)

        sums = [self.cross(x, self.y) for x in self.regressors]
        slopes = tuple(
            estimate(j, self.inverse_form(self._selector(j), sums), "estimated slope")
            for j in range(self.intercept, self.p)
        )
        if not self.intercept:
            return slopes
        shifts = (-(slope * self.mean(x)) for slope, x in zip(slopes, self.regressors, strict=True))
        return estimate(0, add([self.mean(self.y), *shifts]), "estimated intercept"), *slopes

    def _selector(self, j: int) -> list[Term]:
        return [ONE if k == j else ZERO for k in range(self.intercept, self.p)]

    @cached_property
    def fitted(self) -> Named:
        name = self.y.name if isinstance(self.y, Element) else Name("y")
        value = self.line(self.estimates)
        return Named(name._replace(accent="hat"), value, (UNIT,), gloss="fitted value")

    @cached_property
    def residual(self) -> Named:
        name = Name("u", "hat") if self.model.error_name == "u" else Name("e")
        return Named(name, self.y - self.fitted, (UNIT,), gloss="residual")

    # Variances, as multiples of σ²

    def line_covariance(self, first: Sequence[Term], second: Sequence[Term]) -> Term:
        """Cov/σ² of the fitted line at two points, each given by its regressors' values."""

        def offsets(point: Sequence[Term]) -> Sequence[Term]:
            if not self.intercept:
                return point
            return [at - self.mean(x) for at, x in zip(point, self.regressors, strict=True)]

        return add([self._level_variance, self.inverse_form(offsets(first), offsets(second))])

    @property
    def _level_variance(self) -> Term:
        return 1 / total_weight(self.weight) if self.intercept else ZERO

    def estimate_covariance(self, j: int, k: int) -> Term:
        """Cov/σ² of two estimates."""
        means = [self.mean(x) for x in self.regressors]
        form = self.inverse_form(
            *(means if m < self.intercept else self._selector(m) for m in (j, k))
        )
        intercepts = (j < self.intercept) + (k < self.intercept)
        return add([self._level_variance, form]) if intercepts == 2 else _signed(intercepts, form)

    def hat(self, i: Term, j: Term) -> Named:
        """An entry of the matrix that takes y to its fitted values."""
        rows = ([x[at] for x in self.regressors] for at in (i, j))
        value = multiply(self.weight[j], self.line_covariance(*rows))
        return Named(Name("h"), value, (i, j), gloss="entry of the hat matrix")

    # Sums of squares

    def _square_name(self, prefix: str, part: int) -> Name:
        """SS or MS, of the explained (0) or the residual (1) part, in the model's notation."""
        return Name(self.model.sums.split("/")[part].replace("SS", prefix))

    def _sum_of_squares(self, name: Name, term: Term, kind: str) -> Named:
        remarks = [", weighted"] * (self.weight != ONE)
        remarks += [", uncentred"] * (not self.intercept and kind != "residual")
        gloss = "".join([f"{kind} sum of squares", *remarks])
        return Named(name, total(term**2, self.weight), gloss=gloss)

    @cached_property
    def ss_total(self) -> Named:
        name = Name("TSS" if self.model.sums == "ESS/RSS" else "SST")
        return self._sum_of_squares(name, self.centred(self.y), "total")

    @cached_property
    def ss_explained(self) -> Named:
        explained = self.fitted - self.mean(self.y) if self.intercept else self.fitted
        return self._sum_of_squares(self._square_name("SS", 0), explained, "explained")

    @cached_property
    def ss_residual(self) -> Named:
        return self._sum_of_squares(self._square_name("SS", 1), self.residual, "residual")

    @cached_property
    def ms_explained(self) -> Named:
        value = self.ss_explained / self.df_explained
        return Named(self._square_name("MS", 0), value, gloss="explained mean square")

    @cached_property
    def ms_residual(self) -> Named:
        value = self.ss_residual / self.df_residual
        return Named(self._square_name("MS", 1), value, gloss="residual mean square")

    @cached_property
    def r_squared(self) -> Named:
        value = 1 - self.ss_residual / self.ss_total
        return Named(Name("R", sup="2"), value, gloss="coefficient of determination")

    @cached_property
    def adjusted_r_squared(self) -> Named:
        df_total = N - 1 if self.intercept else N
        value = 1 - (1 - self.r_squared) * (df_total / self.df_residual)
        return Named(Name("R", "bar", sup="2"), value, gloss="adjusted R²")

    # Inference

    @cached_property
    def error_variance(self) -> Named:
        value = self.ss_residual / self.df_residual
        return Named(Name("s", sup="2"), value, gloss="unbiased estimate of the error variance")

    @cached_property
    def error_deviation(self) -> Named:
        return Named(Name("s"), sqrt(self.error_variance), gloss="residual standard error")

    @cached_property
    def ml_variance(self) -> Named:
        gloss = "maximum-likelihood estimate of the error variance"
        return Named(Name("σ", "tilde", sup="2"), self.ss_residual / N, gloss=gloss)

    def standard_error(self, term: Term) -> Named:
        """The standard deviation of a linear estimator, with s² in the place of σ²."""
        if term in self.estimates:
            j = self.estimates.index(term)
            factor = self.estimate_covariance(j, j)
        elif self.model.errors == "heteroskedastic":
            raise SymregError("under heteroskedastic errors, SE(...) takes only an estimate")
        else:
            factor = Moment("Var", (term,)) / SIGMA**2
        value = sqrt(self.error_variance * factor)
        return Named(Name("SE"), value, (term,), "call", "estimated standard error")

    def t_statistic(self, j: int, null: Term = ZERO) -> Term:
        estimate = self.estimates[j]
        return (estimate if null == ZERO else estimate - null) / self.standard_error(estimate)

    @cached_property
    def t(self) -> Named:
        if not self.regressors:
            raise SymregError("t tests the first slope, and this model has none")
        return Named(Name("t"), self.t_statistic(self.intercept), gloss="t statistic of the slope")

    @cached_property
    def f(self) -> Named:
        return Named(Name("F"), self.ms_explained / self.ms_residual, gloss="F statistic")

    def log_likelihood(self, squares: Term, variance: Term) -> Term:
        """For normal errors, given the sum of squared deviations from the line."""
        value = -(N / 2 * ln(2 * PI * variance)) - 1 / (2 * variance) * squares
        return value if self.weight == ONE else value + as_term(1) / 2 * total(ln(self.weight))

    @cached_property
    def durbin_watson(self) -> Named:
        i = Index("i")
        scaled = self.residual if self.weight == ONE else sqrt(self.weight) * self.residual
        changes = Sum(i, (scaled[i] - scaled[i - 1]) ** 2, as_term(2))
        return Named(Name("DW"), changes / self.ss_residual, gloss="Durbin-Watson statistic")

    def at_estimates(self, term: Term) -> Term:
        """A term with the estimates in the place of the coefficients."""
        return substitute(term, dict(zip(self.coefficients, self.estimates, strict=True)))


@lru_cache(maxsize=64)
def regression(model: Model) -> Regression:
    return Regression(model)


def _signed(parity: int, term: Term) -> Term:
    return -term if parity % 2 else term


def _minor(matrix: list[list[Term]], row: int, place: int) -> list[list[Term]]:
    return [line[:place] + line[place + 1 :] for j, line in enumerate(matrix) if j != row]


def _determinant(matrix: list[list[Term]]) -> Term:
    if len(matrix) <= 1:
        return matrix[0][0] if matrix else ONE
    return add(
        _signed(k, product(entry, _determinant(_minor(matrix, 0, k))))
        for k, entry in enumerate(matrix[0])
    )
