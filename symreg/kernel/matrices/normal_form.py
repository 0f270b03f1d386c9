"""From matrix terms to polynomials. An inverse or a root is a new letter, with its equations."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import NamedTuple

from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.matrices import contraction as c
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.differential import differential
from symreg.kernel.matrices.polynomials import Polynomial, Size, WordAlgebra
from symreg.kernel.matrices.problem import MatrixSetting
from symreg.kernel.matrices.shapes import Shapes, count
from symreg.kernel.numbers import rational
from symreg.kernel.ring import MAX_DEGREE, Ring, Undecided
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import ONE, ZERO, Relation, Term

_NOISE = t.Name("noise", sup=" ")  # no formula can spell these
_CHANGE = t.Name("change", sup=" ")


class Context(NamedTuple):
    """Where a term stands: inside sums over these indices, and perhaps inside a moment."""

    bound: tuple[t.Index, ...] = ()
    ranges: tuple[Size, ...] = ()
    random: bool = False
    derivatives: int = 0


class Semidefinite(NamedTuple):
    """A matrix that is positive semidefinite, or if `strict` definite."""

    matrix: Polynomial
    strict: bool


class MatrixNormalForm:
    """Each new inverse or root weighs `growth` times the last, which orients the rules."""

    def __init__(self, ring: Ring, setting: MatrixSetting, growth: float) -> None:
        self.algebra, self.setting, self.shapes = WordAlgebra(ring), setting, Shapes()
        self.conditions: dict[tuple[Relation, tuple[t.Index, ...]], None] = {}  # with bound indices
        self.assumptions: set[Assumption] = set()
        self.bounds: list[Semidefinite] = []
        self.inverses: dict[int, Polynomial] = {}  # what each such letter is the inverse of
        self.ones: dict[Size, Polynomial] = {}
        self.units: dict[tuple[Size, Hashable], int] = {}
        self._growth, self._weight = growth, 1.0
        self._letters: dict[Hashable, int] = {}
        self.forms: dict[tuple[Term, Context], Polynomial] = {}

    def of(self, term: Term, context: Context = Context()) -> Polynomial:  # noqa: B008
        if (term, context) not in self.forms:
            self.forms[term, context] = self._form(term, context)
        return self.forms[term, context]

    def _form(self, term: Term, context: Context) -> Polynomial:
        def of(part: Term) -> Polynomial:
            return self.of(part, context)

        algebra, setting = self.algebra, self.setting
        match term:
            case t.Number(value):
                return algebra.scalar(algebra.ring.constant(rational(value)))
            case m.Matrix(_, rows) if context.random and term == setting.response:
                return of(setting.mean + m.Matrix(_NOISE, rows))
            case m.Matrix() | t.Symbol():
                return algebra.word((self._letter(term, *self._shape(term)),))
            case m.Zero():
                return Polynomial(algebra, *self._shape(term), {})
            case m.Identity(size):
                return algebra.identity(self.size(size))
            case m.Ones(size):
                return self._ones(self.size(size))
            case m.UnitVector(size, position):
                return self._unit(size, position, context)
            case m.Omission(size, position):
                return self._omission(self._unit(size, position, context), self.size(size - 1))
            case m.Selector(sizes, place):
                return self._selectors(sizes)[place]
            case m.Transpose(operand):
                return of(operand).transposed()
            case m.Trace(operand):
                return of(operand).trace()
            case m.Entry(operand, row, column):
                rows, columns = self.shapes.of(operand)
                picked = of(operand) * self._unit(columns, column, context)
                return self._unit(rows, row, context).transposed() * picked
            case m.Blocks():
                return self._blocks(term, of)
            case t.Named(value=value):
                return of(value)
            case t.Neg(operand):
                return -of(operand)
            case t.Add((first, *others)):
                return sum(map(of, others), of(first))
            case t.Mul(factors):
                result = algebra.identity(1)
                for factor in factors:
                    result *= of(factor)
                return result
            case t.Div(numerator, denominator):
                return of(numerator) * of(m.inverse(denominator))
            case m.Norm() | t.Call("abs"):
                return self._root(of(term**2))
            case t.Pow(m.Norm(operand) | t.Call("abs", operand), two) if m.as_rational(two) == 2:
                return (of(operand).transposed() * of(operand)).trace()
            case t.Call("sqrt", operand):
                return self._power(operand, Fraction(1, 2), context)
            case t.Pow(base, power) if (
                x := m.as_rational(power)
            ) is not None and x.denominator <= 2:
                return self._power(base, x, context)
            case t.Call("ln" | "exp") | m.Determinant():
                return self._function(term, context)
            case t.Sum(skip=None) if term.lower == ONE:
                return self._sum(term, context)
            case t.Sum(index, body, lower, upper, t.Term() as skip) if lower == ONE:
                self._unit(upper, skip, context)  # what is left out must be within the range
                return of(t.Sum(index, body, lower, upper) - t.substitute(body, {index: skip}))
            case t.Moment("E", (t.Sum(body=body) as total,)):
                return of(total.map(lambda part: t.Moment("E", (body,)) if part is body else part))
            case t.Moment(kind, operands):
                return self._moment(kind, operands, context)
            case t.Derivative(body, variable):
                return self._derivative(body, variable, context)
        raise Undecided("a part of the claim is outside the algebra of matrices")

    # Letters

    def size(self, size: Term) -> Size:
        """Every size is at least 1."""
        key: Size = 1 if count(size) == count(ONE) else count(size)
        if key not in self.algebra.sizes:
            self.algebra.sizes[key] = (value := self.of(size)).value
            self.algebra.nonzero.append(value.value)
            self.bounds += [
                Semidefinite(value, True),
                Semidefinite(value - self.algebra.identity(1), False),
            ]
        return key

    def _shape(self, term: Term) -> tuple[Size, Size]:
        rows, columns = self.shapes.of(term)
        return self.size(rows), self.size(columns)

    def _letter(
        self,
        key: Hashable,
        rows: Size,
        columns: Size,
        equations: Callable[[Polynomial], list[Polynomial]] = lambda letter: [],
        symmetric: bool = False,
        hides: frozenset[int] | None = None,
    ) -> int:
        """The letter for a key. A new one that `hides` others is heavier than plain ones."""
        if key not in self._letters:
            weight = 0 if hides is None else self._weight
            self._weight *= self._growth if weight else 1
            number = self.algebra.letter(rows, columns, symmetric, weight, hides or frozenset())
            self._letters[key] = number
            for zero in equations(self.algebra.word((number,))):
                self.algebra.learn(zero)
        return self._letters[key]

    def _ones(self, size: Size) -> Polynomial:
        algebra = self.algebra
        if size == 1:
            return algebra.identity(1)
        length = algebra.scalar(algebra.sizes[size])
        letter = self._letter((m.Ones, size), size, 1, lambda v: [v.transposed() * v - length])
        return self.ones.setdefault(size, algebra.word((letter,)))

    def _unit(self, size: Term, position: Term, context: Context) -> Polynomial:
        """A bound index is known by the depth of its sum, so that no two are confused."""
        length, one = self.size(size), self.algebra.identity(1)
        if length == 1 and position == ONE:
            return one
        key: Hashable = position
        if position in context.bound:
            key = max(at for at, index in enumerate(context.bound) if index == position)
            if context.ranges[key] != length or length == 1:
                raise Undecided("an index is summed over another range than it has")
        elif isinstance(position, t.Number) and position != ZERO:
            self._require(Relation(position, "<=", size), context)
        elif not isinstance(position, t.Index) or length == 1:
            raise Undecided("a position in a matrix is an index or a number")
        apart = [
            self.algebra.word((other,))
            for (within, at), other in self.units.items()
            if within == length and isinstance(at, t.Number) and isinstance(key, t.Number)
        ]
        ones = self._ones(length)

        def equations(u: Polynomial) -> list[Polynomial]:
            row = u.transposed()
            return [row * u - one, row * ones - one, *(row * other for other in apart)]

        self.units[length, key] = self._letter((length, key), length, 1, equations)
        return self.algebra.word((self.units[length, key],))

    def _omission(self, unit: Polynomial, width: Size) -> Polynomial:
        identity = self.algebra.identity

        def equations(kept: Polynomial) -> list[Polynomial]:
            back = kept.transposed()
            whole = kept * back + unit * unit.transposed() - identity(unit.rows)
            return [back * kept - identity(width), back * unit, whole]

        key = m.Omission, *_contents(unit)
        letter = self._letter(key, unit.rows, width, equations, hides=unit.letters)
        return self.algebra.word((letter,))

    def _selectors(self, sizes: tuple[Term, ...]) -> list[Polynomial]:
        """They are orthonormal, and together they span everything."""
        algebra, whole, widths = self.algebra, self.size(t.add(sizes)), (*map(self.size, sizes),)
        if len(sizes) == 1:
            return [algebra.identity(whole)]
        new = (m.Selector, widths, 0) not in self._letters
        # A rule for a wide one serves best, so those of width 1 are made first and are lightest.
        places = sorted(range(len(widths)), key=lambda at: widths[at] != 1)
        letters = {at: self._letter((m.Selector, widths, at), whole, widths[at]) for at in places}
        parts = [algebra.word((letters[at],)) for at in sorted(places)]
        if new:
            for at, part in enumerate(parts):
                algebra.learn(part.transposed() * part - algebra.identity(part.columns))
                for other in parts[:at]:
                    algebra.learn(part.transposed() * other)
            algebra.learn(sum((p * p.transposed() for p in parts), -algebra.identity(whole)))
        return parts

    def _blocks(self, blocks: m.Blocks, of: Callable[[Term], Polynomial]) -> Polynomial:
        lefts, rights = map(self._selectors, self.shapes.partition(blocks))
        parts = (
            left * of(block) * right.transposed()
            for left, row in zip(lefts, blocks.grid, strict=True)
            for right, block in zip(rights, row, strict=True)
        )
        return sum(parts, next(parts))

    # Inverses, roots and other functions

    def _require(self, condition: Relation, context: Context) -> None:
        if context.random and self.setting.is_random(condition.left):
            raise Undecided("the errors stand inside an inverse, a denominator or a function")
        self.conditions[condition, context.bound] = None

    def _power(self, base: Term, exponent: Fraction, context: Context) -> Polynomial:
        if abs(exponent) > MAX_DEGREE:
            raise LimitError(f"a power is past the limit of degree {MAX_DEGREE}: lower it")
        factor = self.of(base, context).reduced()
        if exponent.denominator == 2:
            zero = ZERO if factor.is_scalar else m.Zero(*self.shapes.of(base))
            self._require(Relation(base, ">=", zero), context)
            factor = self._root(factor)
        if exponent < 0:
            if not factor.is_scalar:
                self._require(Relation(m.Determinant(base), "!=", ZERO), context)
            elif not self.algebra.is_nonzero(factor.value):
                self._require(Relation(base, "!=", ZERO), context)
            factor = self.inverse(factor)
        result = self.algebra.identity(factor.rows)
        for _ in range(abs(exponent.numerator)):
            result *= factor
        return result

    def inverse(self, matrix: Polynomial) -> Polynomial:
        """Of a matrix that is known to have one."""
        algebra, size = self.algebra, matrix.rows
        if not matrix:
            raise Undecided("it divides by 0, or inverts a matrix that is 0")
        if len(matrix.terms) == 1:
            ((word, factor),) = matrix.terms.items()
            algebra.nonzero.append(factor)
            if not word:
                return algebra.identity(size).scaled(factor**-1)
            if factor != algebra.ring.one:
                return self.inverse(matrix.scaled(factor**-1)).scaled(factor**-1)
        identity = algebra.identity(size)
        letter = self._letter(
            (t.Div, *_contents(matrix)),
            size,
            size,
            lambda v: [matrix * v - identity, v * matrix - identity],
            symmetric=not (matrix - matrix.transposed()).reduced(),
            hides=matrix.letters,
        )
        self.inverses[letter] = matrix
        return algebra.word((letter,))

    def _root(self, square: Polynomial) -> Polynomial:
        """Of a matrix that is known to be positive semidefinite."""

        def equations(root: Polynomial) -> list[Polynomial]:
            self.bounds.append(Semidefinite(root, False))
            return [root * root - square]

        key, size = ("sqrt", *_contents(square)), square.rows
        return self.algebra.word((self._letter(key, size, size, equations, True, square.letters),))

    def _function(self, term: t.Call | m.Determinant, context: Context) -> Polynomial:
        """A scalar of which nothing is known but its argument."""
        name = term.function if isinstance(term, t.Call) else "det"
        if name == "ln":
            self._require(Relation(term.operand, ">", ZERO), context)
        argument = self.of(term.operand, context).reduced()
        letter = self._letter((name, *_contents(argument)), 1, 1, hides=argument.letters)
        return self.algebra.word((letter,))

    # Contractions

    def _sum(self, total: t.Sum, context: Context) -> Polynomial:
        """Σᵢ uᵢuᵢ′ = I. With a weight that cannot be joined too, it is a diagonal letter."""
        algebra, size = self.algebra, self.size(total.upper)
        inner = context._replace(
            bound=(*context.bound, total.index), ranges=(*context.ranges, size)
        )
        self._unit(total.upper, total.index, inner)
        unit, body = self.units[size, len(context.bound)], self.of(total.body, inner).reduced()
        result = body.like([])
        for monomial in c.monomials(body, unit):
            found, through = c.strands(body, monomial, unit), algebra.identity(size)
            if found is None or len(c.copies(found)) > 2:
                weight = c.weight(body, monomial, unit)
                hides = algebra.scalar(weight).letters - algebra.within((unit,))
                key = t.Sum, unit, weight
                through = algebra.word(
                    (self._letter(key, size, size, symmetric=True, hides=hides),)
                )
                plain = monomial._replace(varying=monomial.varying / weight)
                found = c.reachable(c.strands(body, plain, unit), "an index")
            match c.copies(found):
                case []:
                    result += c.assembled(algebra, found) * through.trace()
                case [copy]:
                    link = c.Strand(copy, through * self._ones(size), c.CLOSED)
                    result += c.assembled(algebra, c.attached(found, link))
                case [first, second]:
                    result += c.assembled(algebra, c.joined(found, first, second, through))
        return result

    def _moment(self, kind: str, operands: tuple[Term, ...], context: Context) -> Polynomial:
        parts = [self.of(operand, context._replace(random=True)) for operand in operands]
        if kind == "E":
            self.assumptions |= (
                self.setting.mean_assumptions if self.setting.is_random(operands[0]) else set()
            )
            return self._expectation(parts[0])
        first, second = (part - self._expectation(part) for part in (parts[0], parts[-1]))
        return self._expectation(first * second.transposed())

    def _expectation(self, polynomial: Polynomial) -> Polynomial:
        """Beyond second moments the errors must be normal, and then Isserlis's theorem holds."""
        setting, polynomial = self.setting, polynomial.reduced()
        noise = m.Matrix(_NOISE, setting.response.rows)
        vector, result = self._letter(noise, *self._shape(noise)), polynomial.like([])
        for monomial in c.monomials(polynomial, vector):
            found = c.reachable(c.strands(polynomial, monomial, vector), "an error")
            if (degree := len(c.copies(found))) > 2:
                if not setting.normal:
                    raise Undecided("moments of matrices beyond the second need normal errors")
                self.assumptions.add(Assumption.NORMAL)
            if degree > 1:
                self.assumptions |= setting.covariance_assumptions | setting.mean_assumptions
                result = sum(c.pairings(found, self.of(setting.covariance)), result)
            elif degree == 0:
                result += c.assembled(self.algebra, found)
        return result

    def _derivative(self, body: Term, variable: Term, context: Context) -> Polynomial:
        """The differential has one copy of the change in each monomial, which is then opened."""
        algebra, by_row = self.algebra, isinstance(variable, m.Transpose)
        variable = variable.operand if isinstance(variable, m.Transpose) else variable
        self.of(body, context)  # for its conditions
        length = self.shapes.of(variable).rows
        if self.size(length) == 1:
            return self.of(differential(body, variable, ONE, self.shapes), context)
        change = m.Matrix(_CHANGE._replace(sub=str(context.derivatives)), length)
        inner = context._replace(derivatives=context.derivatives + 1)
        linear = self.of(differential(body, variable, change, self.shapes), inner).reduced()
        vector, size = self._letter(change, *self._shape(change)), self.size(length)
        result = Polynomial(
            algebra, *((linear.rows, size) if by_row else (size, linear.columns)), {}
        )
        for monomial in c.monomials(linear, vector):
            found = c.reachable(c.strands(linear, monomial, vector), "a variable")
            (copy,) = c.copies(found)
            link = c.Strand(copy, algebra.identity(size), c.COLUMNS if by_row else c.ROWS)
            result += c.assembled(algebra, c.attached(found, link))
        return result


def _contents(polynomial: Polynomial) -> tuple[Hashable, ...]:
    return polynomial.rows, frozenset(polynomial.terms.items())
