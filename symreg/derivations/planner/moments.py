"""Rules for expectations, covariances, limits and derivatives."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from symreg.derivations.limit_theorems import SLUTSKY
from symreg.derivations.planner import atoms
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.expansion import Expander, TooLongError
from symreg.derivations.planner.moves import Move, termwise
from symreg.derivations.planner.results import GIVEN
from symreg.derivations.planner.sums import bilinear, expansions
from symreg.derivations.topics import common
from symreg.derivations.topics.common import Cov, E, Var
from symreg.kernel import terms as t
from symreg.kernel.derivative import differentiate
from symreg.kernel.distributions import noise_degree
from symreg.kernel.ring import Undecided
from symreg.kernel.setting import COLUMN, ROW
from symreg.kernel.theorems import LARGE_NUMBERS
from symreg.model import statistics
from symreg.report.blocks import Text, listed

BY_HYPOTHESES = "from the hypotheses"
_A, _B, _C = (t.Symbol(t.Name(letter)) for letter in "ABc")
_I, _J = t.Index("i"), t.Index("j")
_MEAN_SQUARE = t.Relation(E(_A**2), "=", Var(_A) + E(_A) ** 2)
_MEAN_ERROR = t.Relation(E((_A - _C) ** 2), "=", Var(_A) + (E(_A) - _C) ** 2)
_MEAN_PRODUCT = t.Relation(E(_A * _B), "=", Cov(_A, _B) + E(_A) * E(_B))


def expander(moment: t.Moment, exercise: Exercise) -> Expander:
    """It expands in whatever the moment does not hold fixed."""

    def varies(term: t.Term) -> bool:
        return (t.UNIT in term.free and not moment.conditional) or exercise.is_random(term)

    return Expander(exercise.key, varies)


def mean(like: t.Moment, term: t.Term) -> t.Term:
    return t.ONE if term == t.ONE else t.Moment("E", (term,), like.conditional, like.written)


def covariance(like: t.Moment, first: t.Term, second: t.Term) -> t.Term:
    plain = common.covariance(first, second)
    return replace(plain, conditional=like.conditional, written=like.written)


def is_reduced(moment: t.Moment, exercise: Exercise) -> bool:
    """Whether linearity has nothing to take out of it."""
    own = expander(moment, exercise)
    fixed = (own.parted(own.monomial(operand))[0].term for operand in moment.operands)
    return all(each == t.ONE for each in fixed) and t.Add not in map(type, moment.operands)


def linearity(atom: t.Moment, exercise: Exercise) -> Iterator[Move]:
    own = expander(atom, exercise)
    if not all(map(own.varies, (atom.operands[0], atom.operands[-1]))):
        fixed = atom.operands[0] if atom.kind == "E" else t.ZERO
        yield Move(
            atom, fixed, "it is not random" if atom.kind == "E" else "a constant does not vary"
        )
    elif atom.kind == "E":

        def expected(term: t.Term) -> t.Term:
            if not isinstance(term, t.Sum):
                return mean(atom, term)
            fixed, part = own.parted(own.monomial(term.body))
            return replace(term, body=fixed.times(expected(part.term)))

        for new, is_expanded in expansions(own, atom.operands[0], expected):
            yield termwise(atom, new, "linearity of E", is_expanded, "linearity of E")
    else:
        (a, first), (b, second) = (own.outside(atom.operands[end]) for end in (0, -1))
        words = "variance of a linear combination" if atom.kind == "Var" else "bilinearity of Cov"
        for each in own.choices(first, second):
            with suppress(TooLongError):
                new = bilinear(each, first, second, partial(covariance, atom))
                yield Move(atom, own.multiplied(a, b).times(new), words)


def second_moments(atom: t.Moment, exercise: Exercise) -> Iterator[Move]:
    """Between E[AB] and Cov(A, B)."""
    if atom.kind == "E":
        product, own = exercise.algebra.monomial(atom.operands[0]), expander(atom, exercise)
        pair = product.factors
        if product.coefficient != 1 or len(pair) != 2 or not all(map(own.varies, pair)):
            return
        cores = [t.add(filter(own.varies, atoms.summands(factor))) for factor in pair]
        shifts = ([p for p in atoms.summands(factor) if not own.varies(p)] for factor in pair)
        gaps = [t.add([mean(atom, core), *rest]) for core, rest in zip(cores, shifts, strict=True)]
        levels, is_square = [_plain_mean(f, atom, exercise) for f in pair], pair[0] == pair[1]
        if levels == [t.ZERO, t.ZERO]:
            words: Text = f"definition of a {'variance' if is_square else 'covariance'}"
            yield Move(atom, covariance(atom, *cores), words)
        elif noise := next((f for f in pair if f in cores and _is_noise(f, atom, exercise)), None):
            yield Move(atom, covariance(atom, *cores), (atoms.unshadowed(noise), " has mean zero"))
        elif is_square and levels[0] is not None:
            words = (_MEAN_SQUARE, ", where ", t.Relation(E(_A), "=", levels[0]))
            yield Move(atom, covariance(atom, *cores) + atoms.squared(levels[0]), words)
        elif all(core != factor for core, factor in zip(cores, pair, strict=True)):
            new = covariance(atom, *cores) + statistics.product(*gaps)
            yield Move(atom, new, _MEAN_ERROR if is_square else _MEAN_PRODUCT)
        else:
            new = covariance(atom, *pair) + statistics.product(*(mean(atom, each) for each in pair))
            yield Move(atom, new, _MEAN_SQUARE if is_square else _MEAN_PRODUCT)
        return
    a, b = atom.operands[0], atom.operands[-1]
    if atom.is_of_sample or not exercise.is_asked(atom):  # it would only be turned back
        return
    words = _MEAN_SQUARE if a == b else _MEAN_PRODUCT
    means = statistics.product(mean(atom, a), mean(atom, b))
    yield Move(atom, mean(atom, exercise.algebra.monomial(a * b).term) - means, words)


def _plain_mean(term: t.Term, like: t.Moment, exercise: Exercise) -> t.Term | None:
    """Its mean, if that is 0 or 1 because its variables come with their means taken off."""
    with suppress(TooLongError):
        parts = expander(like, exercise).terms(term)
        whole = t.add(fixed.times(mean(like, part.term)) for fixed, part in parts)
        return next((k for k in (t.ZERO, t.ONE) if exercise.agree(whole, k)), None)
    return None


def _is_noise(term: t.Term, moment: t.Moment, exercise: Exercise) -> bool:
    """Whether it is plainly a combination of errors or residuals, and has mean zero."""
    shown = [part for atom in atoms.visible(term) for part in atoms.variables(atom) or [atom]]
    random = (p for p in shown if not isinstance(p, t.Sum) and exercise.is_random(p))
    names = {getattr(part, "name", None) for part in random}
    return (
        t.UNIT not in term.free
        and names <= {exercise.fit.error.name, exercise.fit.residual.name}
        and noise_degree(exercise.setup.interpret(term), exercise.setting) == 1
        and exercise.holds(mean(moment, term), t.ZERO)
    )


def uncorrelated_terms(atom: t.Moment, exercise: Exercise) -> Iterator[Move]:
    """The covariance of Σ aᵢεᵢ with Σ bᵢεᵢ, or with one error. The same goes for responses."""
    if atom.kind == "E":
        return
    own = expander(atom, exercise)
    pair = atom.operands[0], atom.operands[-1]
    first, second = pair if atoms.is_total(pair[0]) else pair[::-1]
    if not atoms.is_total(first):
        return
    is_sum, i = atoms.is_total(second), t.fresh_index(*pair)

    def term_at(operand: t.Term, at: t.Term) -> tuple[t.Term, t.Term]:
        if not atoms.is_total(operand):
            return t.ONE, operand
        fixed, part = own.parted(own.monomial(t.substitute(operand.body, {operand.index: at})))
        return fixed.term, part.term

    def weight(row: t.Term, column: t.Term) -> t.Term:
        return own.monomial(term_at(first, row)[0] * term_at(second, column)[0]).term

    setting, j = exercise.setting, t.fresh_index(*pair, i)
    at = i if is_sum else exercise.observation(second)
    if at is None or any(exercise.observation(term_at(each, at)[1]) != at for each in pair):
        entry = covariance(atom, term_at(first, i)[1], term_at(second, j)[1])
        body = own.monomial(weight(i, j)).times(entry)
        yield Move(atom, t.Sum(i, t.Sum(j, body) if is_sum else body), "bilinearity of Cov")
        return
    variance, usual = (setting.variance[each] for each in (at, _I))
    noun = "variances " if usual.free else "variance "
    # What the weight cancels of the variance is still shown.
    body = t.multiply(weight(at, at), variance) if variance.free else weight(at, at)
    total = t.Sum(i, body) if is_sum and body != t.ONE else t.N if is_sum else body
    diagonal = total if variance.free else atoms.times(variance, total)
    if setting.covariance is None:
        yield Move(atom, diagonal, ("the errors are uncorrelated, with ", noun, usual))
        return
    stated, rule = (
        t.substitute(setting.covariance, {ROW: a, COLUMN: b}) for a, b in ((at, j), (_I, _J))
    )
    fixed, varying = Expander(exercise.key, lambda p: bool(p.free)).parted(own.monomial(stated))
    body, is_apart = t.multiply(weight(j, at), varying.term), _has_own_diagonal(exercise)
    if is_sum:
        body = t.multiply(weight(i, j), varying.term)
    across: t.Term = t.Sum(j, stated if body == t.ONE else body, skip=at if is_apart else None)
    across = t.Sum(i, across) if is_sum else across
    across = across if body == t.ONE else fixed.times(across)
    error = exercise.fit.error
    words: Text = ("bilinearity of Cov, with ", t.Relation(Cov(error[_I], error[_J]), "=", rule))
    if is_apart:
        words = (words, " if ", t.Relation(_I, "!=", _J), ", and ", noun, usual)
    yield Move(atom, diagonal + across if is_apart else across, words)


def _has_own_diagonal(exercise: Exercise) -> bool:
    """Whether the errors' stated covariance holds only between different errors."""
    stated, variance = exercise.setting.covariance, exercise.setting.variance
    return stated is not None and not exercise.holds(
        t.substitute(stated, {COLUMN: ROW}), variance[ROW]
    )


def assumptions(atom: t.Moment, exercise: Exercise) -> Iterator[Move]:
    """What the setup says outright of single errors. The kernel picks among the candidates."""
    setting, own = exercise.setting, expander(atom, exercise)
    products = [own.monomial(operand) for operand in (atom.operands * 2)[: 1 + (atom.kind != "E")]]
    factors = [factor for product in products for factor in product.factors]
    places = [at for at in map(exercise.observation, factors) if at is not None]
    others = [factor for factor in factors if exercise.observation(factor) is None]
    options: list[tuple[t.Term, Text]]
    if not places or any(product.coefficient != 1 for product in products):
        return
    stated = exercise.setup.moments.mean
    # The product of two responses, or of errors with a mean, is not a covariance.
    of_errors = all(isinstance(f, t.Named) for f in factors if f not in others)
    is_central = atom.kind != "E" or (of_errors and stated is None)
    if (
        t.UNIT in places
        and atom.kind != "E"
        and any(exercise.is_random(f) and t.UNIT not in f.free for f in others)
    ):
        options = [(t.ZERO, "a new error is independent of the sample")]
    elif any(map(exercise.is_random, others)) or (others and t.UNIT not in places):
        return
    elif others and (
        (exercise.is_unfinished(atom) and not _exogenous(others, exercise))
        or (t.Add in map(type, others) and len(places) < 2)
    ):
        return  # a variable that is made of others is taken apart first
    elif len(set(places)) == 2 == len(factors) and is_central:
        options = list(_between(places, exercise))
    elif len(places) == 1 and of_errors and not others:
        mean_zero = (t.ZERO, "the errors have mean zero")
        options = [mean_zero if stated is None else (stated[places[0]], GIVEN)]
    elif len(places) == 1 and of_errors:
        options = [(t.ZERO, _unrelated(others, exercise))]
    elif len(places) == 2 and is_central:
        if (
            t.UNIT in places
            and exercise.fit.model.errors == "heteroskedastic"
            and not exercise.setup.moments.variance
        ):
            return  # an unindexed σ² that varies would look like a constant
        variance = atoms.times(*others, exercise.with_lags(setting.variance[places[0]]))
        fixed, part = own.parted(own.monomial(variance))
        words: Text = "the variance of the errors"
        if others:
            held = _exogenous(others, exercise)
            words = (
                ("condition on ", held, ", which leaves the errors' variance")
                if held
                else BY_HYPOTHESES
            )
        options = [(fixed.times(mean(atom, part.term)), words)]
    else:
        return
    for new, words in options:
        # The first and last errors are the same if n = 1, where the line as a whole is undefined.
        is_usual = new == options[setting.covariance is not None][0] if options[1:] else True
        if (len(set(places)) == 2 and not atom.free and is_usual) or exercise.holds(atom, new):
            yield Move(atom, new, words, (t.Relation(atom, "=", new),), "fact")
            return


def _exogenous(factors: list[t.Term], exercise: Exercise) -> Text | None:
    """The variables in these factors, if the errors' moments are given them all."""
    names = t.sequences(*factors)
    if not names or not names <= exercise.setting.exogenous:
        return None
    return listed(t.Element(name, t.UNIT) for name in sorted(names, key=str))


def _unrelated(factors: list[t.Term], exercise: Exercise) -> Text:
    """Why the error is uncorrelated with a product of variables."""
    held, stated = _exogenous(factors, exercise), exercise.setup.moments.mean
    if held and stated is None:
        return "the error has mean zero given ", held
    if held and stated is not None and not stated.free:
        return "the error's mean does not depend on ", held
    return BY_HYPOTHESES


def _between(places: list[t.Term], exercise: Exercise) -> Iterator[tuple[t.Term, Text]]:
    setting, (p, q) = exercise.setting, places
    if setting.covariance is None:
        yield t.ZERO, "the errors are uncorrelated"
    else:
        yield t.ZERO, GIVEN
        stated = t.substitute(setting.covariance, {ROW: p, COLUMN: q})
        yield exercise.with_lags(stated), GIVEN
    yield exercise.with_lags(setting.variance[p]), "the variance of the errors"
    if setting.covariance is None:
        yield setting.variance[p] * statistics.delta(p, q), "the errors are uncorrelated"


def normal_moments(atom: t.Moment, exercise: Exercise) -> Iterator[Move]:
    """Higher moments of what is linear in normal errors."""
    if exercise.setting.law != "normal":
        return
    products = [exercise.algebra.monomial(each) for each in (atom.operands[0], atom.operands[-1])]
    first, second = (product.factors for product in products)
    degrees = {noise_degree(exercise.setup.interpret(f), exercise.setting) for f in first + second}
    if degrees != {1} or any(each.coefficient != 1 or len(each.powers) > 1 for each in products):
        return
    a, b, order = first[0], second[0], len(first)
    if atom.kind == "E" and order > 2 and exercise.holds(mean(atom, a), t.ZERO):
        moment = math.prod(range(order - 1, 0, -2)) * covariance(atom, a, a) ** (order // 2)
        yield Move(
            atom, t.ZERO if order % 2 else moment, "a moment of a normal variable with mean zero"
        )
    elif atom.kind != "E" and {order, len(second)} == {1, 2}:
        new = 2 * mean(atom, a if order == 2 else b) * covariance(atom, a, b)
        yield Move(atom, new, "the third central moments of normal variables are zero")
    elif atom.kind != "E" and (order, len(second)) == (2, 2):
        shared, means = covariance(atom, a, b), statistics.product(mean(atom, a), mean(atom, b))
        yield Move(
            atom,
            2 * shared**2 + t.multiply(t.as_term(4), means, shared),
            "Isserlis' formula for normal variables",
        )


def large_numbers(atom: t.Limit, exercise: Exercise) -> Iterator[Move]:
    if atom.kind == "plim" and (
        moment := _population_moment(exercise.algebra.monomial(atom.operand).term)
    ):
        yield Move(atom, moment, LARGE_NUMBERS)


def _population_moment(average: t.Term) -> t.Term | None:
    """The limit of one average."""
    new: t.Term | None = None
    if any("w" in part.name for part in atoms.atoms(average) if isinstance(part, t.Named)):
        return None
    total = average.numerator if isinstance(average, t.Div) and average.denominator == t.N else None
    if atoms.is_mean(average):
        new = t.Moment("E", average.args)
    elif total and atoms.is_centred_sum(total):
        new = covariance(t.Moment("E", ()), *total.args)
    elif isinstance(total, t.Sum):
        new = E(t.substitute(total.body, {total.index: t.UNIT}))
    return new if new and not new.is_of_sample else None


def in_population(term: t.Term) -> t.Term:
    """With moments of the population for the limits of averages."""

    def of_average(part: t.Term) -> t.Term | None:
        return _population_moment(part.operand) if isinstance(part, t.Limit) else None

    with suppress(Undecided):
        if isinstance(term, t.Limit) and (found := leading(term.operand))[0] == 0:
            return atoms.rewritten(found[1], of_average)
    return term


def continuous_mapping(atom: t.Limit, exercise: Exercise) -> Iterator[Move]:
    """The limit of a function of averages is that function of their limits."""
    with suppress(Undecided):
        order, limit = leading(atom.operand)
        sizes = [p.operand for p in atoms.atoms(limit) if isinstance(p, t.Limit)]
        is_scaled = any(not exercise.occurs(each, atom.operand) for each in sizes)
        words = ("divide each sum by n; ", SLUTSKY) if is_scaled else SLUTSKY
        if order <= 0:
            yield Move(atom, limit if order == 0 else t.ZERO, words)


def is_of_one_statistic(limit: t.Limit) -> bool:
    return len({atom for atom in atoms.atoms(limit.operand) if atom.is_of_sample} - {t.N}) == 1


def leading(term: t.Term) -> tuple[Fraction, t.Term]:
    """The k and c for which the term over nᵏ tends to c."""
    if not term.is_of_sample:
        return Fraction(0), term
    if term == t.N:
        return Fraction(1), t.ONE
    if not isinstance(term, atoms.ARITHMETIC):
        is_total = isinstance(term, t.Sum) or isinstance(getattr(term, "value", None), t.Sum)
        return Fraction(is_total), t.Limit("plim", term / t.N if is_total else term)
    orders, parts = zip(*(leading(child) for child in term.children), strict=True)
    match term:
        case t.Add():
            return max(orders), t.add(
                p for k, p in zip(orders, parts, strict=True) if k == max(orders)
            )
        case t.Mul():
            return sum(orders, Fraction(0)), atoms.times(*parts)
        case t.Div():
            return orders[0] - orders[1], atoms.over(*parts)
        case t.Pow(_, t.Number(exponent)):
            order = orders[0] * Fraction(exponent)
        case t.Call("sqrt"):
            order = orders[0] / 2
        case t.Neg() | t.Call():
            order = orders[0]
        case _:
            raise Undecided("an exponent grows with the sample")
    inner = term.children[0]
    return order, atoms.rewritten(term, lambda part: parts[0] if part is inner else None)


def derivative(atom: t.Derivative, exercise: Exercise) -> Iterator[Move]:
    """Once nothing that varies is hidden in a name, other than the error."""
    shown = list(atoms.visible(atom.body))
    letters = t.sequences(atom.varied)

    def hides(name: t.Term) -> bool:
        if not isinstance(name, t.Named) or name in (atom.varied, *atom.held):
            return False
        return atom.varied in t.walk(name) or bool(letters & t.sequences(name))

    if not any(hides(part) or isinstance(part, t.Derivative) for part in shown):
        with suppress(Undecided, TooLongError):
            new = exercise.algebra.collected(differentiate(atom, exercise.setting))
            if isinstance(atom.varied, t.Pow):  # the kernel goes by way of σ to σ²
                new = exercise.simplified(new)
            termwise = any(isinstance(part, t.Sum) for part in shown)
            yield Move(atom, new, "differentiate term by term" if termwise else "differentiate")


RULES = {
    t.Moment: (assumptions, uncorrelated_terms, linearity, normal_moments, second_moments),
    t.Limit: (large_numbers, continuous_mapping),
    t.Derivative: (derivative,),
}
