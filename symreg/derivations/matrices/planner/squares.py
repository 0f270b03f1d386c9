"""Guesses at the gap of an inequality as a sum of squares, sifted on small examples."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice

from symreg.derivations.matrices.planner.algebra import (
    factors,
    is_number,
    monomial,
    product,
    shape,
    size,
    summands,
    tidy,
    transposed,
    visible,
)
from symreg.derivations.matrices.planner.facts import projected
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.derivations.matrices.planner.search import reachable
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.evaluation import MatrixEvaluator
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.kernel.numbers import Undefined
from symreg.kernel.terms import ONE, Relation, Term
from symreg.report.blocks import Text
from symreg.search.matrices.examples import Examples

FORMS = 60  # of each side, in which to look for halves
HALVES = 14  # the shortest, whose differences are tried too
EXAMPLES = 3  # on one, a wrong guess may agree by chance


def square_for(book: Rulebook, high: Term, low: Term) -> Iterator[tuple[Term, Text]]:
    """Terms that are plainly not negative and seem to equal high − low, each with its reason."""
    gap, claim = t.Add((high, -low)), book.claim
    problem = MatrixProblem(Relation(high, ">=", low), claim.setting, claim.given)
    evaluators = [MatrixEvaluator(e, claim.setting) for e in islice(Examples(problem), EXAMPLES)]
    forms = [n.term for s in (high, low) for n in islice(reachable(book, book.plain(s)), FORMS)]
    guesses = dict.fromkeys(_guesses(book, list(dict.fromkeys(forms)), gap))
    for guess, reason in sorted(guesses, key=lambda each: size(each[0])):
        with suppress(Undefined):
            if shape(guess) == shape(gap) and all(e.of(guess) == e.of(gap) for e in evaluators):
                yield book.shown(guess), reason


def _guesses(book: Rulebook, forms: list[Term], gap: Term) -> Iterator[tuple[Term, Text]]:
    parts, rows = list(visible(*forms)), shape(gap).rows
    hat, maker = map(book.plain, (book.claim.model.hat, book.claim.model.residual_maker))
    middles = {x: " is a projection" for x in (hat, maker, *parts) if projected(x)}
    for hypothesis in (each for each in book.claim.given if each.operator in (">", ">=")):
        if not (summands(hypothesis.right) or is_number(hypothesis.left)):
            middles[hypothesis.left] = " is positive semidefinite"
    scales = dict.fromkeys([ONE, *(_positive_part(book, form) for form in forms)])
    for part in parts:
        if isinstance(part, m.Entry) and part.row == part.column:
            for middle, why in middles.items():
                reason = (middle, why, ", so its diagonal is not negative")
                yield from ((tidy(s * m.Entry(middle, part.row, part.row)), reason) for s in scales)
    variances = [p.operands[0] for p in visible(gap) if isinstance(p, t.Moment) and p.kind == "Var"]
    for first, second in combinations(variances, 2):
        if shape(first) == shape(second):
            yield t.Moment("Var", (t.Add((first, -second)),)), "a variance is never negative"
    yield from ((t.Moment("Var", (each,)), "a variance is never negative") for each in variances)
    halves = sorted(dict.fromkeys(_halves(book, parts, rows)), key=size)[: 2 * HALVES]
    pairs = [(a, b) for a, b in combinations(halves[:HALVES], 2) if shape(a) == shape(b)]
    plain = (
        "a sum of squares is never negative"
        if rows == ONE
        else "a matrix times its own transpose is semidefinite"
    )
    for scale in scales:
        yield from ((tidy(scale * x), (x, why)) for x, why in middles.items())
        for half in (*halves, *(t.Add((a, -b)) for a, b in pairs)):
            turned = (
                m.Transpose(half) if isinstance(half, t.Add) else transposed(half, book.symmetric)
            )
            yield tidy(product(scale, product(turned, half))), plain
            for middle, why in middles.items():
                if shape(middle).rows == shape(half).rows:
                    yield (
                        tidy(product(scale, product(turned, middle, half))),
                        (middle, why, ", so this form is never negative"),
                    )
            for inverse in (p for p in parts if _is_inverse_of_square(book, p)):
                if shape(inverse).rows == shape(half).rows:
                    yield (
                        tidy(product(scale, product(turned, inverse, half))),
                        (inverse, " is positive definite"),
                    )


def _positive_part(book: Rulebook, form: Term) -> Term:
    """Its factors that are even powers, such as σ²."""
    even = tuple((b, p) for b, p in monomial(form).scalars if p % 2 == 0)
    return monomial(ONE)._replace(scalars=even).scale


def _is_inverse_of_square(book: Rulebook, term: Term) -> bool:
    match term:
        case t.Pow(base, power) if m.as_rational(power) == -1 and not is_number(term):
            return book.turned(base) == base
    return False


def _halves(book: Rulebook, parts: list[Term], columns: Term) -> Iterator[Term]:
    """The ends of products, and single letters, that could be the F of F′F."""
    for part in parts:
        word = tuple(f for f in factors(part) if not is_number(f))
        ends = [product(*word[at:]) for at in range(len(word))]
        ends += [transposed(product(*word[:at]), book.symmetric) for at in range(1, len(word) + 1)]
        for end in ends:
            is_plain = not any(isinstance(each, t.Moment) for each in visible(end))
            if shape(end).columns == columns and is_plain and summands(end):
                yield tidy(end)
