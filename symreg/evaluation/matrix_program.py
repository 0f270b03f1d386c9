"""A matrix formula that has been read, to be run on arguments until its digits are certain."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.errors import SymregError
from symreg.evaluation.formulas import is_standard_error
from symreg.evaluation.matrix_arithmetic import Array, Balls, Inexact, Intervals, Rationals
from symreg.evaluation.matrix_evaluator import ArrayEvaluator, NoValue
from symreg.evaluation.matrix_forms import computable, through_cross_products
from symreg.evaluation.program import spelt_out
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import Shape, Shapes, count, shape
from symreg.kernel.numbers import precision
from symreg.kernel.terms import ONE, UNIT, N, Term
from symreg.model.specification import Model
from symreg.names.matrices import read_matrix_term, written_shape
from symreg.notation.characters import GREEK
from symreg.notation.unicode import unicode

TOLERANCE = 1e-11
LEAST_TOLERANCE = 1e-4  # for an entry far smaller than those around it
# The first does for a condition number of X up to about 1e20. With the last, the interval around
# an exact 0, and around its root, is narrower than the least float.
PRECISIONS = (256, 2560)


class MatrixProgram:
    def __init__(self, expression: Any, model: Model, given: Sequence[Any]) -> None:
        written, claim = read_matrix_term(expression, model, given, strict=False)
        parts = list(t.walk(written))
        self.has_classical_inference = any(map(is_standard_error, parts)) or claim.model.f in parts
        self.term = computable(written, claim.model, claim.setting)
        self._long = through_cross_products(self.term)
        self._design, self._response = claim.model.design, claim.model.response
        self._formula = model.parsed
        self._needed = _letters(self.term)
        # A letter that has cancelled, such as β in E[e′e], may still be given.
        mean = claim.setting.mean
        known = [self._design, self._response, *_letters(self.term, written, mean)]
        self._known = {spelt_out(_keyword(each)): each for each in known}
        self.keywords = [_keyword(each) for each in self._needed]

    def run(
        self, arguments: Mapping[str, Any], columns: Mapping[str, Column], exact: bool = False
    ) -> Any:
        """X and y are made from the `columns` of the model, if there are any."""
        data, rows, sizes = self._bound(arguments, columns)
        if exact:
            data = {letter: replace(each, typed=True) for letter, each in data.items()}
            with suppress(Inexact):
                array = ArrayEvaluator(Rationals(), data, rows, sizes).result(self._long)
                return Rationals().fractions(array)
        shapes = Shapes()
        is_square = shapes.same(*shapes.of(self.term)) and not shapes.is_scalar(shape(self.term))
        is_long = bool(self.term.free) or N in shape(self.term)
        attempts: list[tuple[Balls | Intervals, int, Term]] = [(Balls(), 128, self.term)]
        resolution = 0 if exact else self._resolution(data, rows)
        attempts += [(Intervals(resolution), bits, self._long) for bits in PRECISIONS]
        for numbers, bits, term in attempts:
            try:
                with precision(bits), np.errstate(all="ignore"):
                    array = ArrayEvaluator(numbers, data, rows, sizes).result(term)
                    values, errors = numbers.bounds(array)
                    if _is_accurate(values, errors, is_square, is_long):
                        return values + 0.0 if values.ndim else float(values) + 0.0
            except NoValue:
                if bits == PRECISIONS[-1]:
                    raise
        raise SymregError("the result is beyond the range of floats, or its digits all cancel")

    def _resolution(self, data: Mapping[Term, Column], rows: Mapping[Term, Term]) -> float:
        """How the matrices were rounded. Whole numbers were not, nor are the powers of a column."""
        if rows and not all(isinstance(each, t.Element) for each in self._formula.regressors):
            return 0
        matrices = (
            column
            for letter, column in data.items()
            if letter in self._formula.regressors or shape(letter).columns != ONE
        )
        rounded = (each for each in matrices if each.values.dtype.kind == "f")
        return max((each.resolution for each in rounded if (each.values % 1).any()), default=0)

    def _bound(
        self, arguments: Mapping[str, Any], columns: Mapping[str, Column]
    ) -> tuple[dict[Term, Column], dict[Term, Term], dict[Term, int]]:
        sizes, formula = _Sizes(), self._formula
        data: dict[Term, Column] = {}
        rows: dict[Term, Term] = {}
        for name, column in columns.items():
            data[t.Element(t.Name(name), UNIT)] = sizes.fitted(name, (N, ONE), column)
        if columns:
            row = formula.row(formula.regressors)
            rows = {self._design: m.Blocks(row, len(row)), self._response: formula.response}
        given: dict[Term, Column] = {}
        for key, source in arguments.items():
            letter = self._known.get(spelt_out(key))
            if letter is None or letter in rows or letter in given:
                takes = ", ".join(_keyword(each) for each in self._needed if each not in rows)
                raise SymregError(f"the formula does not take {key!r}: it takes {takes or 'none'}")
            given[letter] = source if isinstance(source, Column) else as_column(key, source)
        # Matrices come first, as they settle whether a flat array is a row or a column.
        for letter, column in sorted(given.items(), key=lambda pair: _order(*pair)):
            data[letter] = sizes.fitted(unicode(letter), shape(letter), column)
        for size in _sizes(self.term, *data):
            sizes.settle(size, data)
        for letter in self._needed:
            if not (letter in data or letter in rows or letter in sizes.known):
                raise _missing(letter)
        return data, rows, sizes.known


class _Sizes:
    """What the letters n, k, q and so on are, by the shapes of the arguments."""

    def __init__(self) -> None:
        self.known: dict[Term, int] = {ONE: 1}

    def _with(self, wanted: Sequence[Term], lengths: Sequence[int]) -> dict[Term, int] | None:
        """What would be known if the sizes had these lengths, or None if they cannot."""
        known = dict(self.known)
        for size, length in zip(wanted, lengths, strict=True):
            rest = length - sum(known.get(letter, 0) * times for letter, times in count(size))
            match [part for part in count(size) if part[0] not in known]:
                case [] if rest == 0:
                    pass
                case [(letter, times)] if rest % times == 0 and rest // times > 0:
                    known[letter] = rest // times
                case _:
                    return None
        return known

    def fitted(self, name: str, wanted: Sequence[Term], column: Column) -> Column:
        """An argument as a matrix of the wanted shape. A flat array is a column, or else a row."""
        values = column.values
        if column.levels:
            raise SymregError(f"{name} holds words or categories: give numbers")
        infinite = values.dtype.kind == "f" and np.isinf(values).any()
        if infinite or column.gaps().any():
            raise SymregError(f"{name} has a missing or infinite value: correct or remove it")
        flat = [(values.size, 1), (1, values.size)]
        for lengths in flat if values.ndim < 2 else [values.shape] if values.ndim == 2 else []:
            if known := self._with(wanted, lengths):
                self.known = known
                return replace(column, values=values.reshape(lengths), missing=None)
        letters = {letter for size in wanted for letter, _ in count(size)} - {ONE}
        facts = [f"{unicode(each)} = {n:,}" for each, n in self.known.items() if each in letters]
        where = f", with {' and '.join(facts)}," if facts else ","
        found = f"has the shape {values.shape}" if values.ndim else "is one number"
        raise SymregError(f"{name} must be {written_shape(Shape(*wanted))}{where} but {found}")

    def settle(self, size: Term, data: Mapping[Term, Column]) -> None:
        """Take a size's letters from the arguments that give them, as in k_1=2, and check it."""
        for letter, _ in count(size):
            if letter in data:
                value = data[letter].values.item()
                if value % 1 or not (known := self._with([letter], [int(value)])):
                    raise SymregError(f"{unicode(letter)} cannot be {value} with these matrices")
                self.known = known
            elif letter not in self.known:
                return
        if sum(self.known[letter] * times for letter, times in count(size)) < 1:
            raise SymregError(f"the size {unicode(size)} must be at least 1")


def _letters(*terms: Term) -> list[Term]:
    """The matrices first, and then the scalars and sizes."""
    found = [part for part in t.walk(*terms) if isinstance(part, m.Matrix | t.Symbol)]
    return sorted((x for x in found if x != t.PI), key=lambda x: isinstance(x, t.Symbol))


def _sizes(*terms: Term) -> list[Term]:
    shapes, parts = Shapes(), list(t.walk(*terms))
    widths = [size for part in parts if isinstance(part, m.Selector) for size in part.sizes]
    return list(dict.fromkeys([*(size for part in parts for size in shapes.of(part)), *widths]))


def _order(letter: Term, column: Column) -> tuple[int, bool, int]:
    sizes = shape(letter)
    return -column.values.ndim, sizes.columns != ONE, sum(len(count(size)) for size in sizes)


def _keyword(letter: Any) -> str:
    base, _, sub, sup = letter.name
    keyword = "_".join(filter(None, [GREEK.get(base, base), sub, sup]))
    return "lambda_" if keyword == "lambda" else keyword


def _missing(letter: Term) -> SymregError:
    kind = f"{written_shape(shape(letter))} array" if isinstance(letter, m.Matrix) else "number"
    return SymregError(
        f"the formula needs {unicode(letter)}: give that {kind}, as in {_keyword(letter)}=..."
    )


def _is_accurate(values: Array, errors: Array, is_square: bool, is_long: bool) -> bool:
    """A covariance may be small beside its variances, and a residual beside the median one."""
    size = scale = abs(values)
    if is_square:
        roots = np.sqrt(size.diagonal(0, -2, -1))
        scale = roots[..., None] * roots[..., None, :]
    elif is_long:
        scale = np.median(size, int(np.argmax(size.shape)), keepdims=True)
    allowed = np.minimum(TOLERANCE * np.maximum(size, scale), LEAST_TOLERANCE * size)
    return bool(np.isfinite(values).all() and (errors <= allowed).all())
