"""The shorthand that the scripts are written in. `m` is always the regression."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from symreg.derivations.derivation import Derivation
from symreg.kernel.terms import (
    ONE,
    UNIT,
    ZERO,
    Add,
    Distribution,
    Div,
    Element,
    Index,
    Moment,
    Mul,
    Name,
    Named,
    Neg,
    Relation,
    Symbol,
    Term,
    add,
    as_term,
    multiply,
    substitute,
    walk,
)
from symreg.model.estimators import Estimator, Solver
from symreg.model.process import SIGMA, Errors
from symreg.model.regression import Regression
from symreg.model.statistics import total
from symreg.report.blocks import Diagram, Glyph, Math, Text, listed

i, j, k = map(Index, "ijk")
SIGMA2 = SIGMA**2
EQUAL_VARIANCES = "error variances that are equal, or are known up to one factor"
Family = Literal["normal", "chi-squared", "t", "F"]


def E(term: Term) -> Term:
    return Moment("E", (term,))


def Var(term: Term) -> Term:
    return Moment("Var", (term,))


def Cov(first: Term, second: Term) -> Term:
    return Moment("Cov", (first, second))


def covariance(first: Term, second: Term) -> Moment:
    """Written as a variance where the two are the same."""
    return Moment("Var", (first,)) if first == second else Moment("Cov", (first, second))


def equal(left: Term, right: Term) -> Relation:
    return Relation(left, "=", right)


def follows(statistic: Term, family: Family, *parameters: Term) -> Relation:
    return Relation(statistic, "∼", Distribution(family, parameters))


def hypothesis(*null: Relation) -> Math:
    parts = [part for relation in null for part in (Glyph(", ", r",\;"), relation)]
    return Math((Glyph("H₀: ", r"H_0\colon"), *parts[1:]))


# Terms that stay tidy in every model


def times(factor: Term, term: Term) -> Term:
    """A product, with the factor taken inside a sign or a fraction: σ²/S_xx, not σ² · 1/S_xx."""
    if isinstance(term, Neg):
        return -times(factor, term.operand)
    if isinstance(term, Div):
        return multiply(factor, term.numerator) / term.denominator
    return multiply(factor, term)


def over(term: Term, divisor: Term) -> Term:
    return term if divisor == ONE else term / divisor


def collected(term: Term) -> Term:
    """With like terms as one, outside any name: ab + ba becomes 2ab."""
    if isinstance(term, Named):
        return term
    if not isinstance(term := term.map(collected), Add):
        return term
    groups: dict[tuple[bool, frozenset[tuple[Term, int]]], list[Term]] = {}
    for part in term.terms:
        size = part.operand if isinstance(part, Neg) else part
        factors = Counter(size.factors if isinstance(size, Mul) else [size])
        groups.setdefault((isinstance(part, Neg), frozenset(factors.items())), []).append(part)
    return add(times(as_term(len(g)), g[0]) if g[1:] else g[0] for g in groups.values())


def less(term: Term, parts: Iterable[Term]) -> Term:
    return add([term, *(-part for part in parts)])


def dot(first: Sequence[Term], second: Sequence[Term]) -> Term:
    return add(map(multiply, first, second))


def summed(m: Estimator, *factors: Term) -> Term:
    """The sum of a product over the sample, with the model's weights. The sum of 1 is n."""
    term = multiply(*factors)
    return m.total_weight if term == ONE else m.total(term)


# Letters


def letter(m: Estimator, choices: str) -> str:
    """The first of the letters that the user's model has not taken."""
    parts = walk(m.y, m.weight, *m.columns, *m.coefficients)
    taken = {part.name.base for part in parts if isinstance(part, Element | Symbol)}
    return next(each for each in (*choices, *"τφωηυχ") if each not in taken)


def number(m: Estimator, place: int) -> str:
    """The subscript of a coefficient: the first slope is 1, with or without an intercept."""
    return str(place + 1 - m.slope_places.start)


def trial_values(m: Estimator) -> list[Symbol]:
    return [Symbol(Name(letter(m, "bθ"), sub=number(m, place))) for place in range(m.p)]


def objective(m: Estimator, coefficients: Sequence[Term]) -> Named:
    value, gloss = m.objective(coefficients), "sum of squared deviations"
    return Named(Name(letter(m, "Q")), value, tuple(coefficients), "call", gloss)


def multiplier(m: Estimator, place: int) -> Named:
    """The c for which an estimate is Σ cᵢyᵢ."""
    name = Name(letter(m, "cκ"), sub=number(m, place))
    return Named(name, m.influence(place), (UNIT,), gloss="multiplier of an observation")


def per_weight(m: Estimator, place: int) -> Term:
    """A multiplier over its weight, written out."""
    value = m.influence(place)
    return multiply(*value.factors[1:]) if m.weighted and isinstance(value, Mul) else value


def multiplier_sums(m: Estimator, place: int) -> list[Term]:
    """The sum of an estimate's multipliers against each column."""
    return [total(multiply(multiplier(m, place), x)) for x in m.columns]


def variance_factor(m: Estimator, place: int) -> Term:
    """Var/σ² of an estimate. It is long with several regressors, and so gets a name."""
    value = m.estimate_covariance(place, place)
    if len(m.regressors) <= 1:
        return value
    name = Name(letter(m, "vν"), sub=number(m, place))
    return Named(name, value, gloss="variance of an estimate, over σ²")


def abbreviated(term: Term, factor: Term) -> Term:
    """The same term, with a factor's name in the place of its long value."""
    return substitute(term, {factor.value: factor}) if isinstance(factor, Named) else term


def true_slopes(m: Estimator) -> tuple[Symbol, ...]:
    return m.coefficients[m.slope_places.start :]


def kronecker(first: int, second: int) -> Term:
    return ONE if first == second else ZERO


def sympy_solver() -> Solver:
    """The pipeline is imported late, so that listing the catalogue need not wait for SymPy."""
    from symreg.derivations.pipeline import SYMPY

    return SYMPY


# Which coefficients a page works through


def focus(m: Estimator) -> int:
    """The place of the first slope, or of the intercept if it stands alone."""
    return m.slope_places[0] if m.regressors else 0


def in_full(m: Estimator) -> list[int]:
    """Both coefficients of a straight line. In a larger model one stands for all."""
    return sorted(range(m.p), key=lambda place: place != focus(m))[: 2 if m.p == 2 else 1]


def in_brief(m: Estimator) -> list[int]:
    return [place for place in range(m.p) if place not in in_full(m)]


def likewise(proof: Derivation, results: Iterable[Relation]) -> None:
    """Conclude results whose working would repeat what is on the page."""
    for count, result in enumerate(results):
        if not count:
            proof.say("The others follow in the same way.")
        proof.conclude(proof.check(result, "in the same way"))


# Words that change with the model


def trial(m: Estimator) -> Text:
    return "trial values " if m.p > 1 else "trial value ", listed(trial_values(m))


def line(m: Estimator) -> str:
    return "line" if len(m.regressors) <= 1 else "surface"


def weighted(m: Estimator, noun: str) -> str:
    return f"weighted {noun}" if m.weighted else noun


def combination(m: Estimator, at: Index = i) -> Text:
    """The form that the model can fit perfectly, such as "a constant plus a multiple of xᵢ"."""
    multiples = "multiples of " if m.regressors[1:] else "a multiple of "
    constant: list[Text] = ["a constant"] if m.intercept else []
    varying = [(multiples, listed(x[at] for x in m.regressors))] if m.regressors else []
    return listed([*constant, *varying], " plus ")


def illustrate(proof: Derivation, draw: Callable[[Estimator], Diagram]) -> None:
    """A page has room for one regressor only."""
    if len(proof.regression.regressors) == 1:
        proof.show(draw(proof.regression))


# Errors


def with_errors(proof: Derivation, errors: Errors) -> Regression:
    return proof.switch(dataclasses.replace(proof.regression.model, errors=errors)).regression


@contextmanager
def normal_errors(proof: Derivation) -> Iterator[None]:
    before = proof.regression.process.errors
    with_errors(proof, "normal")
    yield
    with_errors(proof, before)


def is_heteroskedastic(m: Regression) -> bool:
    return m.process.errors == "heteroskedastic"


def with_equal_variances(proof: Derivation, failing: Relation | None = None) -> Regression:
    """For a result that heteroskedastic errors break: show how, and go on without them.

    The handout leaves such a result out.
    """
    m = proof.regression
    if not is_heteroskedastic(m):
        return m
    if failing and (m.regressors or m.weighted):  # a plain mean escapes the damage
        proof.refute(failing, "With unequal variances the usual formula fails.")
    m, proof.lack = with_errors(proof, "iid"), EQUAL_VARIANCES
    proof.say(
        "This result needs more than heteroskedastic errors give. For it, suppose that ",
        equal(Var(m.error[i]), m.setting.variance[i]),
        ".",
    )
    return m
