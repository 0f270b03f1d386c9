"""Guesses at the gap of an inequality as a sum of squares, sifted on small examples."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice

from symreg.derivations.matrices.planner.algebra import (
    factors,
    is_number,
    monomial,
    product,
    put_in,
    shape,
    size,
    summands,
    tidy,
    transposed,
    visible,
)
from symreg.derivations.matrices.planner.search import reachable
from symreg.derivations.matrices.planner.signs import Signs
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.evaluation import MatrixEvaluator
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.kernel.numbers import Undefined
from symreg.kernel.terms import ONE, Relation, Term
from symreg.search.matrices.examples import Examples

FORMS = 40  # of each side, in which to look for halves
HALVES = 14  # the shortest, whose differences are tried too
EXAMPLES = 3  # on one, a wrong guess may agree by chance


def squares(signs: Signs, high: Term, low: Term) -> Iterator[Term]:
    """Terms of the form c F′SF that seem to equal high − low, the shortest first."""
    book, gap = signs.book, t.Add((high, -low))
    problem = MatrixProblem(Relation(high, ">=", low), book.claim.setting, book.claim.given)
    examples = islice(Examples(problem), EXAMPLES)
    evaluators = [MatrixEvaluator(example, problem.setting) for example in examples]
    forms = [n.term for s in (high, low) for n in islice(reachable(book, book.plain(s)), FORMS)]
    for guess in sorted(dict.fromkeys(_guesses(signs, forms, book.plain(gap))), key=size):
        with suppress(Undefined):
            if shape(guess) == shape(gap) and all(e.of(guess) == e.of(gap) for e in evaluators):
                yield tidy(guess)


def _guesses(signs: Signs, forms: list[Term], gap: Term) -> Iterator[Term]:
    """A gap that is a projection, in some metric, is its own half."""
    book, parts, rows = signs.book, visible(*forms), shape(gap).rows
    model, halves = book.claim.model, sorted(dict.fromkeys(_halves(signs, parts, rows)), key=size)
    candidates = dict.fromkeys([*map(book.plain, (model.hat, model.residual_maker)), *parts])
    matrices: list[Term] = [x for x in candidates if isinstance(x, t.Named | m.Matrix | t.Pow)]
    matrices += [x.base for x in matrices if isinstance(x, t.Pow) and isinstance(x.base, t.Add)]
    middles = [x for x in matrices if not is_number(x) and signs.of(x)]
    pairs = [(a, b) for a, b in combinations(halves[:HALVES], 2) if shape(a) == shape(b)]
    found: list[Term] = [*middles]
    for entry in (part for part in parts if isinstance(part, m.Entry) and part.row == part.column):
        suited = (x for x in middles if shape(x) == shape(entry.operand))
        found += [m.Entry(x, entry.row, entry.row) for x in suited]
        # The diagonal of a projection holds the sums of squares of its rows.
        j = t.fresh_index(gap)
        across = put_in(gap, {entry: m.Entry(entry.operand, entry.row, j)})
        found.append(t.Sum(j, across**2))
    own = [] if is_number(gap) else [gap]
    for half in (*halves[: 2 * HALVES], *own, *(t.Add((a, -b)) for a, b in pairs)):
        turned = m.Transpose(half) if isinstance(half, t.Add) else transposed(half, book.symmetric)
        found.append(product(turned, half))
        found += [product(turned, x, half) for x in middles if shape(x).rows == shape(half).rows]
    for scale in dict.fromkeys([ONE, *map(_even_part, forms)]):
        yield from (product(scale, each) for each in found)


def _even_part(form: Term) -> Term:
    """Its factors that are even powers, such as σ²."""
    even = tuple((base, power) for base, power in monomial(form).scalars if power % 2 == 0)
    return monomial(ONE)._replace(scalars=even).scale


def _halves(signs: Signs, parts: tuple[Term, ...], columns: Term) -> Iterator[Term]:
    """The ends of products, and single letters, that could be the F of F′F."""
    for part in parts:
        word = tuple(factor for factor in factors(part) if not is_number(factor))
        match part:
            case t.Pow(t.Mul((_, *rest))) if (
                shape(part).columns == columns and part.exponent == -ONE
            ):
                yield tidy(product(*rest, part))  # (X′WX)⁻¹ is F′W⁻¹F, with F = WX(X′WX)⁻¹
        for at in range(len(word)):
            start = transposed(product(*word[: at + 1]), signs.book.symmetric)
            for end in (product(*word[at:]), start):
                is_plain = not any(isinstance(each, t.Moment) for each in visible(end))
                if (
                    shape(end).columns == columns
                    and is_plain
                    and not is_number(end)
                    and summands(end)
                ):
                    yield tidy(end)
