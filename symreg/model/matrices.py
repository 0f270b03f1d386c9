"""The linear model y = Xβ + ε in matrix terms, with each of its quantities defined once."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from symreg.errors import SymregError
from symreg.kernel.matrices.problem import MatrixSetting
from symreg.kernel.matrices.shapes import shape
from symreg.kernel.matrices.terms import (
    Entry,
    Identity,
    Matrix,
    Omission,
    Ones,
    Selector,
    Transpose,
    UnitVector,
    Zero,
    inverse,
)
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import (
    ONE,
    ZERO,
    Index,
    Mul,
    N,
    Name,
    Named,
    Relation,
    Sum,
    Symbol,
    Term,
    as_term,
    multiply,
)
from symreg.model.formula import column
from symreg.model.notation import Notation, qualified
from symreg.model.process import SIGMA
from symreg.model.specification import Model
from symreg.model.statistics import sqrt

K, K1 = Symbol(Name("k")), Symbol(Name("k", sub="1"))
IDENTITY, ONES = Identity(N), Ones(N)


def gram(matrix: Term) -> Term:
    """A′A, which for a vector is its sum of squares."""
    return Mul((Transpose(matrix), matrix))


def projection(matrix: Term) -> Term:
    return Mul((matrix, inverse(gram(matrix)), Transpose(matrix)))


def entry(vector: Matrix | Named, position: Term) -> Named:
    return Named(vector.name, Entry(vector, position), (position,))


def mean(vector: Term) -> Term:
    return Transpose(vector) * ONES / N


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The regression of y on X. That which leaves out an observation has it as `without`."""

    design: Term
    response: Term
    intercept: bool
    notation: Notation
    without: Term | None = None

    def _named(self, name: Name, value: Term, gloss: str) -> Named:
        return qualified(Named(name, value, gloss=gloss), without=self.without)

    @property
    def df_residual(self) -> Term:
        rows, columns = shape(self.design)
        return rows - columns

    @cached_property
    def estimate(self) -> Named:
        value = Mul((inverse(gram(self.design)), Transpose(self.design), self.response))
        return self._named(Name("β", "hat"), value, "least-squares estimate")

    @cached_property
    def fitted(self) -> Named:
        return self._named(Name("y", "hat"), self.design * self.estimate, "fitted values")

    @cached_property
    def residual(self) -> Named:
        return self._named(self.notation.residual, self.response - self.fitted, "residuals")

    @cached_property
    def ss_residual(self) -> Named:
        name = self.notation.sum_of_squares("residual")
        return self._named(name, gram(self.residual), "residual sum of squares")

    @cached_property
    def error_variance(self) -> Named:
        value = self.ss_residual / self.df_residual
        return self._named(Name("s", sup="2"), value, "unbiased estimate of the error variance")

    @cached_property
    def error_deviation(self) -> Named:
        return self._named(Name("s"), sqrt(self.error_variance), "residual standard error")


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearModel(LeastSquares):
    """`true_mean` is what y is apart from ε, which is Xβ unless a hypothesis says otherwise."""

    design: Matrix
    response: Matrix
    model: Model
    coefficients: Matrix
    true_mean: Term

    @property
    def k(self) -> Term:
        return self.design.columns

    @cached_property
    def error(self) -> Named:
        return Named(self.notation.error, self.response - self.true_mean, gloss="errors")

    @property
    def column_names(self) -> tuple[str, ...]:
        return () if self.model.parsed.dot else self.model.parsed.columns

    def column(self, name: str) -> Term | None:
        """The response or the regressor of this name, as a vector."""
        formula = self.model.parsed
        if column(name) == formula.response:
            return self.response if name == "y" else Named(Name(name), self.response)
        if column(name) not in (columns := formula.row(formula.regressors)):
            return None
        place = UnitVector(self.k, as_term(columns.index(column(name)) + 1))
        return Named(Name(name), self.design * place, gloss="column of X")

    # Projections

    @cached_property
    def hat(self) -> Named:
        return Named(Name("H"), projection(self.design), gloss="projection on the columns of X")

    @cached_property
    def residual_maker(self) -> Named:
        return Named(Name("M"), IDENTITY - self.hat, gloss="residual maker")

    def hat_entry(self, i: Term, j: Term) -> Named:
        return Named(Name("h"), Entry(self.hat, i, j), (i, j), gloss="entry of the hat matrix")

    def leaving_out(self, i: Term) -> LeastSquares:
        design, response = (
            qualified(Named(whole.name, Transpose(Omission(N, i)) * whole), without=i)
            for whole in (self.design, self.response)
        )
        return LeastSquares(design, response, self.intercept, self.notation, i)

    # The partition X = [X₁ X₂], whose parts are numbered 1 and 2

    @cached_property
    def widths(self) -> tuple[Term, Term]:
        return K1, Named(Name("k", sub="2"), self.k - K1)

    def selector(self, number: int) -> Selector:
        return Selector(self.widths, number - 1)

    def design_part(self, number: int) -> Named:
        value = self.design * self.selector(number)
        return Named(Name("X", sub=str(number)), value, gloss=f"block {number} of X's columns")

    def part(self, vector: Matrix | Named, number: int) -> Named:
        """Of β, or of an estimate of it."""
        value = Transpose(self.selector(number)) * vector
        what = "estimated coefficients" if vector.name.accent else "coefficients"
        gloss = f"{what} of X{'₁₂'[number - 1]}"
        return Named(vector.name._replace(sub=str(number)), value, gloss=gloss)

    # Sums of squares

    @cached_property
    def response_mean(self) -> Named:
        return Named(Name("y", "bar"), mean(self.response), gloss="mean")

    def _centred_squares(self, vector: Term) -> Term:
        return gram(vector - self.response_mean * ONES if self.intercept else vector)

    @cached_property
    def ss_total(self) -> Named:
        name, value = self.notation.sum_of_squares("total"), self._centred_squares(self.response)
        return Named(name, value, gloss="total sum of squares")

    @cached_property
    def ss_explained(self) -> Named:
        name, value = self.notation.sum_of_squares("explained"), self._centred_squares(self.fitted)
        return Named(name, value, gloss="explained sum of squares")

    @cached_property
    def ms_explained(self) -> Named:
        value = self.ss_explained / (self.k - 1 if self.intercept else self.k)
        return Named(self.notation.mean_square("explained"), value, gloss="explained mean square")

    @cached_property
    def ms_residual(self) -> Named:
        name = self.notation.mean_square("residual")
        return Named(name, self.error_variance.value, gloss="residual mean square")

    @cached_property
    def r_squared(self) -> Named:
        value = 1 - self.ss_residual / self.ss_total
        return Named(Name("R", sup="2"), value, gloss="coefficient of determination")

    @cached_property
    def adjusted_r_squared(self) -> Named:
        value = 1 - (1 - self.r_squared) * ((N - 1 if self.intercept else N) / self.df_residual)
        return Named(Name("R", "bar", sup="2"), value, gloss="adjusted R²")

    @cached_property
    def ml_variance(self) -> Named:
        gloss = "maximum-likelihood estimate of the error variance"
        return Named(Name("σ", "tilde", sup="2"), self.ss_residual / N, gloss=gloss)

    @cached_property
    def f(self) -> Named:
        return Named(Name("F"), self.ms_explained / self.ms_residual, gloss="F statistic")

    # What is assumed

    @cached_property
    def deviations(self) -> Matrix:
        """The σᵢ of heteroskedastic errors."""
        return Matrix(SIGMA.name, N)

    @cached_property
    def covariance(self) -> Term:
        if self.model.errors != "heteroskedastic":
            return SIGMA**2 * IDENTITY
        i = Index("i")
        unit = UnitVector(N, i)
        diagonal = Sum(i, Mul((entry(self.deviations, i) ** 2, unit, Transpose(unit))))
        return Named(Name("Ω"), diagonal, gloss="diagonal matrix of the error variances")

    @cached_property
    def setting(self) -> MatrixSetting:
        facts = [Relation(SIGMA, ">", ZERO)]
        if self.intercept and self.column_names:
            facts.append(Relation(self.design * UnitVector(self.k, ONE), "=", ONES))
        setting = MatrixSetting(
            self.response,
            self.design,
            self.intercept,
            self.true_mean,
            self.covariance,
            normal=self.model.errors == "normal",
            facts=tuple(facts),
            mean_assumptions=frozenset({Assumption.ZERO_MEAN}),
            covariance_assumptions=frozenset({Assumption.UNCORRELATED, Assumption.EQUAL_VARIANCE}),
            sizes=(N, self.k, N - self.k + 1, *self.widths),
        )
        if self.model.errors != "heteroskedastic":
            return setting
        uncorrelated = frozenset({Assumption.UNCORRELATED})
        return replace(
            with_covariance(setting, self.covariance), covariance_assumptions=uncorrelated
        )


def with_covariance(setting: MatrixSetting, covariance: Term) -> MatrixSetting:
    """The setting with another covariance matrix of the errors."""
    unscaled = covariance  # a claim about the Ω of σ²Ω need not have a σ
    if isinstance(covariance, Mul) and covariance.factors[0] == SIGMA**2:
        unscaled = multiply(*covariance.factors[1:])
    facts = (*setting.facts, Relation(unscaled, ">=", Zero(N, N)))
    return replace(setting, covariance=covariance, facts=facts, covariance_assumptions=frozenset())


@lru_cache(maxsize=64)
def linear_model(model: Model) -> LinearModel:
    """With named regressors, k is their number and X is any matrix of that width."""
    formula = model.parsed
    if model.weights or formula.instruments:
        raise SymregError(
            "a claim about matrices takes no weights or instruments: define the estimator in a "
            r"hypothesis, as in \tilde\beta = (X'WX)^{-1} X'Wy"
        )
    k = K if formula.dot else as_term(len(formula.row(formula.regressors)))
    design, coefficients = Matrix(Name("X"), N, k), Matrix(Name("β"), k, ONE)
    return LinearModel(
        design=design,
        response=Matrix(Name("y"), N),
        intercept=formula.intercept,
        notation=model.notation,
        model=model,
        coefficients=coefficients,
        true_mean=design * coefficients,
    )
