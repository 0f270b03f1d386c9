"""The general rules of matrix algebra and calculus. Each rewrites one node, or gives None."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from symreg.derivations.matrices.planner.algebra import (
    Monomial,
    Word,
    everywhere,
    expanded,
    factors,
    fingerprint,
    flipped,
    identity,
    is_number,
    is_square,
    monomial,
    plus,
    product,
    put_in,
    remembered,
    shape,
    summands,
    tidy,
    transposed,
    visible,
)
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, Relation, Term
from symreg.report.blocks import Text

Change = Callable[[Term], Term | None]


@dataclass(frozen=True, eq=False)
class Rule:
    """A `forced` rule can only simplify, so the search takes it without looking at others.

    `backward` is the reason for a step that undoes it. It `cites` results of the catalogue, and
    puts in the definitions of its `names`.
    """

    reason: Text
    change: Change = lambda _: None
    forced: bool = False
    backward: Text = ""
    cites: tuple[str, ...] = ()
    is_algebra: bool = False
    fact: object = None
    names: tuple[Term, ...] = ()


def replacing(images: Mapping[Term, Term]) -> Change:
    """Puts in the image of each of these terms, or runs of factors."""

    def change(term: Term) -> Term | None:
        word, result, at = factors(term), list[Term](), 0
        if not any(contains(term, run) for run in images):
            return None
        while at < len(word):
            runs = (run for run in images if word[at : at + len(factors(run))] == factors(run))
            run = next(runs, None)
            result.append(images[run] if run else everywhere(word[at], change))
            at += len(factors(run)) if run else 1
        return product(*result)

    return change


@remembered
def contains(term: Term, run: Term) -> bool:
    word, wanted = factors(term), factors(run)
    return wanted[0] in word and any(
        word[at : at + len(wanted)] == wanted for at in range(len(word))
    )


def transpose(term: Term) -> Term | None:
    """A vector in brackets stays whole."""
    match term:
        case m.Transpose(operand) if not isinstance(operand, t.Add) or is_number(operand):
            turned = transposed(everywhere(operand, transpose))
            vectors = (
                f for f in factors(operand) if isinstance(f, t.Add) and shape(f).columns == ONE
            )
            turned = put_in(turned, {transposed(each): m.Transpose(each) for each in vectors})
            return None if turned == term else turned
    return None


def transpose_sum(term: Term) -> Term | None:
    return transposed(term.operand) if isinstance(term, m.Transpose) else None


def squared_length(term: Term) -> Term | None:
    match term:
        case t.Pow(m.Norm(vector), two) if m.as_rational(two) == 2:
            pair = (m.Transpose(vector), vector)
            return t.Mul(pair if shape(vector).columns == ONE else pair[::-1])
    return None


def _power(term: Term) -> tuple[Term, object]:
    if isinstance(term, t.Pow) and (power := m.as_rational(term.exponent)):
        return term.base, power
    return term, 1


@remembered
def cancellations(term: Term) -> tuple[Relation, ...]:
    """Where a power of a matrix stands beside that matrix, or beside another power of it."""
    return tuple(_cancellations(term))


def _cancellations(term: Term) -> Iterator[Relation]:
    word = factors(term)
    for at, factor in enumerate(word):
        if not isinstance(factor, t.Pow) or is_number(factor):
            continue
        (base, power), length = _power(factor), len(factors(factor.base))
        runs = [(at, at + 1 + length), (at - length, at + 1), (at, at + 2)]
        for start, end in (run for run in runs if run[0] >= 0 and run[1] <= len(word)):
            other, more = _power(product(*word[start:at], *word[at + 1 : end]))
            if other == base or (isinstance(other, t.Add) and _same(other, base)):
                both = power + more  # type: ignore[operator]
                result = t.Pow(base, t.as_term(both)) if both else identity(shape(base).rows)
                if both != -2:
                    yield Relation(t.Mul(word[start:end]), "=", tidy(result))


def _same(first: Term, second: Term) -> bool:
    return fingerprint(first) == fingerprint(second)


def invert_product(term: Term) -> Term | None:
    """Between its square factors. The inverse of an inverse is the matrix."""
    match term:
        case t.Pow(t.Pow(base, inner), outer) if m.as_rational(outer) == -1:
            return t.Pow(base, t.as_term(-power)) if (power := m.as_rational(inner)) else None
        case t.Pow(t.Mul(word), power) if m.as_rational(power) == -1 and not is_number(term):
            cuts = (at for at in range(1, len(word)) if is_square(product(*word[:at])))
            if cut := next(cuts, 0):
                parts = (m.inverse(product(*part)) for part in (word[cut:], word[:cut]))
                return product(*(invert_product(part) or part for part in parts))
    return None


def completions(inverse: Term) -> Iterator[Relation]:
    """(A + B)⁻¹A = I − (A + B)⁻¹B, and so on the other side and for the other terms."""
    match inverse:
        case t.Pow(t.Add(terms), power) if m.as_rational(power) == -1 and not is_number(inverse):
            unit = identity(shape(inverse).rows)
            for term in terms:
                part, rest = monomial(term), t.add(each for each in terms if each != term)
                for order in (1, -1) if part.word else ():
                    left = product(*(inverse, product(*part.word))[::order])
                    right = (unit - product(*(inverse, rest)[::order])) / part.scale
                    yield Relation(tidy(left), "=", tidy(right))


def linear_trace(term: Term) -> Term | None:
    if not isinstance(term, m.Trace):
        return None
    unit = identity(shape(term.operand).rows)
    parts = [(part.scale, product(*part.word or [unit])) for part in summands(term.operand)]
    traces = (m.Trace(body) for _, body in parts)
    inner = [
        (linear_trace(each) or each) if isinstance(each.operand, t.Add) else each for each in traces
    ]
    return plus([scale * trace for (scale, _), trace in zip(parts, inner, strict=True)], term)


def trace_identity(term: Term) -> Term | None:
    match term:
        case m.Trace(m.Identity(size)):
            return size
    return None


def trace_number(term: Term) -> Term | None:
    return term.operand if isinstance(term, m.Trace) and is_number(term.operand) else None


def rotations(term: Term) -> Iterator[m.Trace]:
    match term:
        case m.Trace(t.Mul(word)) if word == monomial(term.operand).word:
            for at in range(len(word) - 1, 0, -1):
                yield m.Trace(t.Mul(word[at:] + word[:at]))


def multiply_blocks(term: Term) -> Term | None:
    word = factors(term)
    for at, (first, second) in enumerate(pairwise(word)):
        if not (isinstance(first, m.Blocks) and isinstance(second, m.Blocks)):
            continue
        columns = list(zip(*second.grid, strict=True))
        if [shape(a).columns for a in first.grid[0]] == [shape(b).rows for b in columns[0]]:
            cells = [t.Add(tuple(map(product, row, col))) for row in first.grid for col in columns]
            result = m.Blocks(tuple(cells), len(columns)) if cells[1:] else cells[0]
            return product(*word[:at], result, *word[at + 2 :])
    return None


def join_blocks(term: Term) -> Term | None:
    """Blocks that spell out an identity or a zero."""
    if not isinstance(term, m.Blocks):
        return None
    cells = [(i == j, cell) for i, row in enumerate(term.grid) for j, cell in enumerate(row)]
    if not any(summands(cell) for _, cell in cells):
        return m.Zero(*shape(term))
    is_unit = all(summands(cell) == ([Monomial()] if on else []) for on, cell in cells)
    return m.Identity(shape(term).rows) if is_unit and is_square(term) else None


@dataclass(frozen=True)
class Linearity:
    """Takes out of an operator, such as E or Σ, the factors that it holds fixed."""

    varies: Callable[[Term], bool]

    def ending_in_it(self, word: Word) -> Word:
        """A 1 × 1 product, turned so that what varies comes last."""
        return word if self.varies(word[-1]) else flipped(word)

    def split(self, part: Monomial) -> tuple[Term, Word, Word, Word]:
        """A fixed multiplier, and then the fixed left, the varying middle and the fixed right."""
        fixed = tuple(pair for pair in part.scalars if not self.varies(pair[0]))
        moving = part._replace(coefficient=Monomial().coefficient, word=())._replace(
            scalars=tuple(pair for pair in part.scalars if pair not in fixed)
        )
        outside, word = part._replace(scalars=fixed, word=()).scale, part.word
        if not any(map(self.varies, word)) and moving.scalars:
            outside, word = product(outside, *word), ()
        joined = self._joined(moving, word)
        word = word if joined is None else joined
        places = [at for at, factor in enumerate(word) if self.varies(factor)]
        start, end = (places[0], places[-1] + 1) if places else (len(word), len(word))
        middle = (product(moving.scale, *word[start:end]),) if joined is None else word[start:end]
        return outside, word[:start], middle, word[end:]

    def _joined(self, moving: Monomial, word: Word) -> Word | None:
        """As one product, in which two copies of a vector are neighbours, if it can be."""
        pieces = [factors(base) for base, power in moving.scalars for _ in range(min(power, 3))]
        if any(power < 0 for _, power in moving.scalars) or len(pieces) + bool(word) > 2:
            return None
        if len(pieces) + bool(word) < 2:
            return pieces[0] if pieces else word
        last = flipped(self.ending_in_it(pieces[-1]))
        if not word:
            return self.ending_in_it(pieces[0]) + last
        if shape(word[-1]).columns == ONE:
            return word + last
        if shape(word[0]).rows == ONE:
            return self.ending_in_it(pieces[0]) + word
        return None

    def apply(self, body: Term, operator: Callable[[Word], Term | None]) -> Term | None:
        """The operator on each varying middle. None if it gives None for any."""
        results = []
        for part in summands(body):
            outside, left, middle, right = self.split(part)
            if len(middle) == 1 and isinstance(middle[0], t.Add):
                inner = self.apply(middle[0], operator)
            else:
                inner = operator(middle)
            if inner is None:
                return None
            unit = [] if part.word else [identity(shape(body).rows)]
            results.append(product(outside, product(*left, inner, *right), *unit))
        return plus(results, body)


def differentiate_sum(term: Term) -> Term | None:
    match term:
        case t.Derivative(t.Sum() as whole):
            return replace(whole, body=replace(term, body=whole.body))
    return None


def differentiate(term: Term) -> Term | None:
    """By a vector that stands in the open, in linear and quadratic forms."""
    if not isinstance(term, t.Derivative) or is_number(term.variable):
        return None
    by_row = isinstance(term.variable, m.Transpose)
    vector = transposed(term.variable) if by_row else term.variable
    body = transposed(term.body) if by_row else term.body
    unit, results = identity(shape(vector).rows), []
    linear = Linearity(lambda part: vector in t.walk(part))
    for part in summands(body):
        outside, left, middle, right = linear.split(part)
        word = (*left, *middle, *right)
        places = [at for at, factor in enumerate(word) if linear.varies(factor)]
        if any(word[at] not in (vector, m.Transpose(vector)) for at in places):
            return None
        for at in places:
            turned = word if word[at] != vector else flipped(word)
            cut = at if word[at] != vector else len(word) - 1 - at
            before = [product(*turned[:cut])] if cut else []
            results.append(product(*before, product(unit, *turned[cut + 1 :]), outside))
    found = plus(results, t.Derivative(body, vector))
    return transposed(tidy(found)) if by_row else found


def row(matrix: Term, position: Term) -> Term:
    """As a column, and with the name that the reader gives it."""
    name = matrix.name  # type: ignore[attr-defined]
    value = m.Transpose(matrix) * m.UnitVector(shape(matrix).rows, position)
    return t.Named(
        name._replace(base=name.base.lower()), value, (position,), gloss="row, as a column"
    )


def _is_row(term: Term) -> bool:
    return isinstance(term, t.Named) and isinstance(factors(term.value)[-1], m.UnitVector)


def _with_units(term: Term) -> Term | None:
    """Rows and entries, as products with columns of the identity."""
    match term:
        case t.Named(value=value) if _is_row(term):
            return value
        case m.Entry(operand, i, j):
            rows, columns = shape(operand)
            last = [] if columns == ONE else [m.UnitVector(columns, j)]
            first = [] if rows == ONE else [m.Transpose(m.UnitVector(rows, i))]
            return product(*first, operand, *last)
    return None


def _without_units(term: Term, design: Term) -> Term | None:
    """The reverse of `_with_units`. None if a column of the identity would be left."""

    def as_entry(stretch: Term) -> Term | None:
        if not isinstance(stretch, t.Mul):
            return None
        for at, (first, second) in enumerate(pairwise(word := stretch.factors)):
            match first, second:
                case m.Transpose(m.UnitVector(_, i)), _ if second == design:
                    piece: Term = m.Transpose(row(design, i))
                case m.Transpose(whole), m.UnitVector(_, i) if whole == design:
                    piece = row(design, i)
                case _:
                    continue
            return everywhere(product(*word[:at], piece, *word[at + 2 :]), as_entry)
        scalars = [factor for factor in word if is_number(factor)]
        match [factor for factor in word if not is_number(factor)] if is_number(stretch) else []:
            case [m.Transpose(m.UnitVector(size, i)), *middle, m.UnitVector(_, j)]:
                found = m.Entry(product(*middle or [m.Identity(size)]), i, j)
            case [m.Transpose(m.UnitVector(_, i)), *middle]:
                found = m.Entry(product(*middle), i)
            case [*middle, m.UnitVector(_, j)]:
                found = m.Entry(transposed(product(*middle)), j)
            case _:
                return None
        return product(*(everywhere(each, as_entry) for each in scalars), found)

    result = everywhere(tidy(everywhere(tidy(term), transpose)), as_entry)
    return None if any(isinstance(part, m.UnitVector) for part in visible(result)) else result


def take_entry(term: Term, design: Term) -> Term | None:
    match term:
        case m.Entry(m.Identity(), i, j):
            return ONE if i == j else None
        case m.Entry(m.Ones()):
            return ONE
        case m.Entry():
            opened = everywhere(term, _with_units)
            return _without_units(plus([p.written(ONE) for p in expanded(opened)], term), design)
    return None


def whole_sum(term: Term) -> Term | None:
    if isinstance(term, t.Sum) and term.skip:
        return replace(term, skip=None) - t.substitute(term.body, {term.index: term.skip})
    return None


def linear_sum(term: Term) -> Term | None:
    if not isinstance(term, t.Sum):
        return None
    linear = Linearity(lambda part: term.index in part.free)
    return linear.apply(term.body, lambda middle: replace(term, body=product(*middle)))


def sum_rows(term: Term, design: Term) -> Term | None:
    """A sum over all positions, as a product or a trace."""
    if not isinstance(term, t.Sum) or term.lower != ONE or term.skip:
        return None
    unit, count = m.UnitVector(term.upper, term.index), term.upper

    def summed(middle: Word) -> Term | None:
        if middle in ((unit,), (m.Transpose(unit),)):
            return m.Ones(count) if middle == (unit,) else m.Transpose(m.Ones(count))
        if middle == (unit, m.Transpose(unit)):
            return m.Identity(count)
        is_diagonal = middle[:1] + middle[-1:] == (m.Transpose(unit), unit)
        if is_diagonal and not any(term.index in factor.free for factor in middle[1:-1]):
            return m.Trace(product(m.Identity(count), *middle[1:-1]))
        return None if middle else count

    body = tidy(everywhere(everywhere(term.body, _with_units), transpose))
    found = Linearity(lambda part: term.index in part.free).apply(body, summed)
    return found and _without_units(found, design)
