"""The inferences from which a proof about matrices is made. Their steps are plain data."""

from fractions import Fraction
from typing import NamedTuple

from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.normal_form import MatrixNormalForm, Semidefinite
from symreg.kernel.matrices.polynomials import Polynomial, Size, Word
from symreg.kernel.matrices.problem import MatrixProblem, is_about_positions
from symreg.kernel.matrices.shapes import is_scalar
from symreg.kernel.numbers import rational
from symreg.kernel.ring import RationalFunction, Ring, Undecided, product

Monomials = tuple[tuple[Fraction, tuple[Word, ...]], ...]  # each a number times traces of words


class Written(NamedTuple):
    """A polynomial as data: each word with the numerator and denominator of its coefficient."""

    rows: Size
    columns: Size
    terms: tuple[tuple[Word, Monomials, Monomials], ...]


class Multiply(NamedTuple):
    """A known equation holds between any two words."""

    left: Word
    equation: int
    right: Word


class Rotate(NamedTuple):
    """AB = cI gives BA = cI if B is square and c is not 0. B is the last `length` letters."""

    equation: int
    length: int


class Vanish(NamedTuple):
    """tr(DD′) = 0 gives D = 0."""

    factor: Written


class Square(NamedTuple):
    """weight · F S F′, where S is a product of known bounds of which one may be a matrix.

    It is definite if those are, and if F has the right `inverse`.
    """

    weight: Fraction
    factor: Written
    bounds: tuple[int, ...]
    inverse: Written | None = None


class AddSquares(NamedTuple):
    """A sum of squares is positive semidefinite."""

    squares: tuple[Square, ...]


class TakeTrace(NamedTuple):
    """So is the trace of what is."""

    bound: int


class CauchySchwarz(NamedTuple):
    """(a S a′)(b S b′) ≥ (a S b′)² for rows a and b, where S is a known bound or none."""

    first: Written
    second: Written
    bounds: tuple[int, ...]


Inference = Multiply | Rotate | Vanish | AddSquares | TakeTrace | CauchySchwarz


class MatrixCertificate(NamedTuple):
    growth: float  # see MatrixNormalForm
    intercept: bool  # whether the proof may use the column of ones
    steps: tuple[Inference, ...] = ()


class MatrixProof:
    """What is known so far. Letters, equations and bounds are numbered alike in every run."""

    def __init__(self, problem: MatrixProblem, certificate: MatrixCertificate, ring: Ring) -> None:
        setting, claim = problem.setting, problem.claim
        self.form = form = MatrixNormalForm(ring, setting, certificate.growth)
        self.algebra, self.bounds, self.operator = form.algebra, form.bounds, claim.operator
        for relation in (claim, *problem.given):
            form.shapes.of_relation(relation)
        for fact in problem.facts:
            self._assume(fact)
        if (design := setting.design) in problem.parts:
            form.inverse(form.of(m.Transpose(design) * design))
            self._assume(t.Relation(design.rows, ">=", design.columns))
        if certificate.intercept and setting.intercept:
            column = m.Matrix(t.Name("intercept", sup=" "), design.columns)
            self._assume(t.Relation(design * column, "=", m.Ones(design.rows)))
        for hypothesis in problem.given:
            if not is_about_positions(hypothesis):
                self._assume(hypothesis)
        positive = {
            fact.left for fact in problem.facts if fact == t.Relation(fact.left, ">", t.ZERO)
        }
        is_rooted = any(map(_is_root, claim.sides)) and all(
            _is_root(side) or side in positive for side in claim.sides
        )
        self.gap = self._gap(claim.map(lambda side: side**2) if is_rooted else claim)
        for hypothesis in filter(is_about_positions, problem.given):
            self._place(hypothesis)
        for step in certificate.steps:
            self.infer(step)

    def _gap(self, relation: t.Relation) -> Polynomial:
        gap = (self.form.of(relation.left) - self.form.of(relation.right)).reduced()
        return -gap if relation.operator in ("<", "<=") else gap

    def _assume(self, relation: t.Relation) -> None:
        gap, operator = self._gap(relation), relation.operator
        if operator == "=":
            self.algebra.learn(gap)
        elif operator != "!=":
            self.algebra.learn(gap - gap.transposed())
            self.bounds.append(Semidefinite(gap, operator in ("<", ">")))
        if operator in ("<", ">") or (operator == "!=" and gap.is_scalar):
            self.form.inverse(gap.reduced())
        match relation:
            case t.Relation(m.Determinant(matrix), "!=", t.ZERO):
                self.form.inverse(self.form.of(matrix).reduced())

    def _place(self, relation: t.Relation) -> None:
        """Unit vectors at equal positions are equal, and at others orthogonal."""
        for (size, position), letter in self.form.units.items():
            if position == relation.left and (size, relation.right) in self.form.units:
                u, v = (
                    self.algebra.word((k,)) for k in (letter, self.form.units[size, relation.right])
                )
                if relation.operator in ("=", "!=", "<", ">"):
                    self.algebra.learn(u - v if relation.operator == "=" else u.transposed() * v)

    @property
    def is_complete(self) -> bool:
        self.gap = gap = self.gap.reduced()
        if self.operator == "=":
            return not gap
        if self.operator == "!=":
            return gap.is_scalar and self.algebra.is_nonzero(gap.value)
        strict = self.operator in ("<", ">")
        return not (gap or strict) or any(
            bound.matrix.rows == gap.rows
            and (bound.strict or not strict)
            and not (bound.matrix - gap).reduced()
            for bound in self.bounds
        )

    def infer(self, step: Inference) -> None:
        algebra = self.algebra
        match step:
            case Multiply(left, equation, right):
                algebra.learn(algebra.equations[equation].between(left, right))
            case Rotate(equation, length):
                algebra.learn(self._rotated(algebra.equations[equation], length))
            case Vanish(factor):
                matrix = self._read(factor)
                if (matrix * matrix.transposed()).trace().reduced():
                    raise Undecided("a step takes a matrix to be 0 whose square is not")
                algebra.learn(matrix)
            case AddSquares(squares):
                first, *others = parts = [self._square(square) for square in squares]
                total = sum((part.matrix for part in others), first.matrix)
                self.bounds.append(Semidefinite(total, any(part.strict for part in parts)))
            case TakeTrace(bound):
                matrix, strict = self.bounds[bound]
                self.bounds.append(Semidefinite(matrix.trace(), strict))
            case CauchySchwarz(first_row, second_row, bounds):
                a, b = self._read(first_row), self._read(second_row)
                if not a.rows == b.rows == 1:
                    raise Undecided("a step needs two rows")
                middle = self._middle(bounds, a.columns).matrix
                aa, ab, bb = (v * middle * w.transposed() for v, w in ((a, a), (a, b), (b, b)))
                self.bounds.append(Semidefinite(aa * bb - ab * ab, False))

    def _rotated(self, zero: Polynomial, length: int) -> Polynomial:
        algebra, words = self.algebra, [word for word in zero.terms if word]
        last = words[0][-length:] if words and length > 0 else ()
        square = last and algebra.letters[last[0]].rows == zero.columns
        if not (
            square and algebra.is_nonzero(zero.value) and all(w[-length:] == last for w in words)
        ):
            raise Undecided("a step rotates what is not a product of square matrices")
        terms = ((word and last + word[:-length], factor) for word, factor in zero.terms.items())
        return algebra.polynomial(zero.rows, zero.columns, terms)

    def _middle(self, bounds: tuple[int, ...], size: Size) -> Semidefinite:
        parts, matrix = [self.bounds[number] for number in bounds], self.algebra.identity(size)
        matrices = [part.matrix for part in parts if not part.matrix.is_scalar]
        if [each.rows for each in matrices] not in ([], [size]):
            raise Undecided("a step multiplies two semidefinite matrices")
        for part in parts:
            matrix *= part.matrix
        return Semidefinite(matrix, all(part.strict for part in parts))

    def _square(self, square: Square) -> Semidefinite:
        factor, algebra = self._read(square.factor), self.algebra
        middle, strict = self._middle(square.bounds, factor.columns)
        if (weight := rational(square.weight)) <= 0:
            raise Undecided("a step gives a square a weight that is not positive")
        inverse = square.inverse and self._read(square.inverse)
        full = (
            inverse
            and inverse.rows == factor.columns
            and not (factor * inverse - algebra.identity(factor.rows)).reduced()
        )
        total = (factor * middle * factor.transposed()).scaled(algebra.ring.constant(weight))
        return Semidefinite(total, strict and bool(full))

    def _read(self, written: Written) -> Polynomial:
        algebra, ring = self.algebra, self.algebra.ring

        def scalar(monomials: Monomials) -> RationalFunction:
            return ring.sum(
                product(ring, (algebra.word(loop).trace().value for loop in loops))
                * rational(times)
                for times, loops in monomials
            )

        if not {written.rows, written.columns} <= algebra.sizes.keys():
            raise Undecided("a step has a size that the claim lacks")
        result = Polynomial(algebra, written.rows, written.columns, {})
        for word, above, below in written.terms:
            if not algebra.is_nonzero(denominator := scalar(below)):
                raise Undecided("a step divides by what may be 0")
            result += algebra.word(word, written.rows).scaled(scalar(above) / denominator)
        return result


def _is_root(term: t.Term) -> bool:
    """Whether it is made of lengths and square roots, which compare as their squares do."""
    if isinstance(term, t.Named | t.Mul | t.Div):
        return all(map(_is_root, term.children))
    is_root = isinstance(term, t.Call) and term.function in ("sqrt", "abs")
    return isinstance(term, m.Norm | t.Number) or (is_root and is_scalar(term))
