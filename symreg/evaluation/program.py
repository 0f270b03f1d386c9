"""Any formula on data: in floats where their error bound allows it, and exactly otherwise."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from symreg.data.columns import Column
from symreg.errors import LimitError, SymregError
from symreg.evaluation.arithmetic import ROUNDING, Arithmetic
from symreg.evaluation.balls import BALLS, SUM_ROUNDING, Ball
from symreg.evaluation.compiler import CompiledTerm, compile_term, keyword
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import over_sums, sums_of
from symreg.evaluation.sample import Sample
from symreg.evaluation.separation import separate
from symreg.evaluation.sums import Source, Sums, exact_sums, float_products, pairs
from symreg.evaluation.values import BLOCK, MAX_TERMS, Values
from symreg.kernel.caching import cached
from symreg.kernel.terms import PI, Derivative, Element, Index, Moment, N, Symbol, Term, walk
from symreg.model.process import SIGMA
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_term
from symreg.notation.characters import GREEK
from symreg.notation.unicode import unicode

MAX_ERROR = 1e-11  # of the bound, relative; the error itself is seldom a tenth of it


class Program:
    """A formula of a model, compiled. It reads `sequences` and `constants`, by their keywords."""

    def __init__(self, term: Term, model: Model) -> None:
        self.term, self.regression = term, over_sums(model)
        self.root = compile_term(separate(term))
        self.indices = sorted(term.free, key=lambda index: index.letter)
        parts = list(walk(term))
        self.sequences = {keyword(t.name): t for t in parts if isinstance(t, Element)}
        self.constants = {
            keyword(t.name): t for t in parts if type(t) is Symbol and t not in (N, PI)
        }

    @cached
    def variables(self) -> list[Term]:
        """The model's variables whose means or centred sums the formula uses."""
        variables, leaves = self.regression.formula.variables, sums_of(self.regression)
        used = set(_reached(self.root, frozenset(leaves)))
        owners = [(), *((a,) for a in range(len(variables))), *pairs(len(variables))]
        places = {a for leaf, own in zip(leaves, owners, strict=True) if leaf in used for a in own}
        return [variables[a] for a in sorted(places)]

    @cached
    def leaves(self) -> list[CompiledTerm]:
        return sums_of(self.regression, tuple(self.variables))

    @cached
    def needs_rows(self) -> bool:
        """Whether the model's means and centred sums are not enough."""
        reached = _reached(self.root, frozenset(sums_of(self.regression)))
        return any(each.free for each in reached)

    def bind(self, given: Mapping[str, Any], present: Sequence[str] = ()) -> dict[str, Any]:
        """The arguments under this formula's own keywords: sigma is σ, and x0 is x_0."""
        wanted = {**self.sequences, **self.constants}
        spellings = {_spelt(key): key for key in wanted if key not in given}
        bound = {spellings.get(_spelt(key), key): value for key, value in given.items()}
        if missing := [key for key in wanted if key not in bound and key not in present]:
            raise self._unbound(missing[0], wanted[missing[0]])
        model = self.regression.model
        known = {*wanted, *model.parsed.columns, model.weights}
        if spare := [key for key in bound if key not in known]:
            takes = ", ".join(wanted) or "none"
            raise SymregError(f"the formula has no {spare[0]!r}: it takes {takes}")
        return bound

    def _unbound(self, key: str, term: Any) -> SymregError:
        spelt = GREEK.get(term.name.base, term.name.base) + key.removeprefix(term.name.base)
        if spelt == "lambda":  # which Python reserves
            spelt += "_"
        if term in (*self.regression.coefficients, SIGMA) or term.name == SIGMA.name:
            return SymregError(
                f"the formula depends on {unicode(term)}, which has no value on data: "
                f"use its estimate, or give a value, as in {spelt}=1"
            )
        kind = "an array" if isinstance(term, Element) else "a number"
        return SymregError(f"the formula needs {unicode(term)}: give {kind}, as in {spelt}=...")

    def approximately(self, sample: Sample, constants: Mapping[str, Column]) -> np.ndarray:
        """For a batch of samples along the first axis. NaN stands where floats are not enough."""
        batch = len(next(iter(sample.columns.values())).values)
        result = np.full((batch, *self.shape(sample.n)), math.nan)
        try:
            with np.errstate(all="ignore", under="raise"):
                sums = self._ball_sums(sample) if self.variables else None
                values = self.values(BALLS, sample, constants, sums)
                for place, ball in self._entries(values, self.indices):
                    certain = ball.error < MAX_ERROR * np.abs(ball.value)
                    result[:, *place] = np.where(certain | (ball.error == 0), ball.value, math.nan)
        except ArithmeticError:
            result[:] = math.nan
        return result

    def exactly(
        self, sample: Sample, constants: Mapping[str, Column], sums: Sums | None = None
    ) -> Any:
        """A fraction, an array of floats where an index is free, or NaN."""
        try:
            if sums is None and self.variables:
                sums = exact_sums(self._source(sample))
            values = self.values(EXACT, sample, constants, sums)
            if not self.indices:
                return values[self.root]
            result = np.empty(self.shape(sample.n))
            for place, value in self._entries(values, self.indices):
                result[place] = EXACT.rounded(value)
        except ArithmeticError:
            return np.full(self.shape(sample.n), math.nan)[()]
        return result

    def own(self, sums: Sums) -> Sums:
        """The sums that this formula needs, out of those of all the model's variables."""
        return sums.subset(list(map(self.regression.formula.variables.index, self.variables)))

    def shape(self, n: int) -> tuple[int, ...]:
        if len(self.indices) > 1 and n ** len(self.indices) > MAX_TERMS:
            raise LimitError(f"a result is limited to {MAX_TERMS:,} entries: leave one index free")
        return (n,) * len(self.indices)

    def values(
        self,
        arithmetic: Arithmetic,
        sample: Sample,
        constants: Mapping[str, Column],
        sums: Sums | None,
    ) -> Values:
        values = sample.values(arithmetic)
        if sums is not None:
            values.update(zip(self.leaves, sums.known(), strict=True))
        for key, term in self.constants.items():
            values[compile_term(term)] = arithmetic.total(
                arithmetic.read(constants[key], slice(1)), 1
            )
        return values

    def _entries(self, values: Values, indices: Sequence[Index]) -> Iterator[tuple[Any, Any]]:
        """The result piece by piece, each with its place."""
        if not indices:
            yield (np.newaxis,), values[self.root]
            return
        index, *rest = indices
        size = 1 if rest or self.root.entangled else BLOCK
        for block in values.along(index, range(1, values.n + 1), size):
            rows = block.positions
            if rest:
                yield from (((rows.start - 1, *at), v) for at, v in self._entries(block, rest))
            else:
                yield (slice(rows.start - 1, rows.stop - 1),), block[self.root]

    def _source(self, sample: Sample) -> Source:
        weight = self.regression.weight if self.regression.weighted else None
        return sample.source(self.variables, weight, self.regression.intercept)

    def _ball_sums(self, sample: Sample) -> Sums:
        products, _ = float_products(self._source(sample))
        sums, root = products.sums(), np.sqrt(products.triangle[0])
        spreads = list(map(np.sqrt, products.squares()))
        sizes = [np.abs(at) * root + s for at, s in zip(sums.shifts, spreads, strict=True)]
        read = [
            reading_error(sample, *pair, root) for pair in zip(self.variables, sizes, strict=True)
        ]
        errors = [SUM_ROUNDING * spread + each for spread, each in zip(spreads, read, strict=True)]
        gram = [
            Ball(value, errors[a] * spreads[b] + (spreads[a] + errors[a]) * errors[b])
            for value, (a, b) in zip(sums.gram, pairs(len(spreads)), strict=True)
        ]
        drifts = [Ball(d, error / root) for d, error in zip(sums.drifts, errors, strict=True)]
        weight = Ball(sums.weight, SUM_ROUNDING * sums.weight if self.regression.weighted else 0.0)
        return Sums(weight, list(map(Ball, sums.shifts)), drifts, gram)


def program(source: Any, model: Model) -> Program:
    return _cached(source, model) if isinstance(source, str | Term) else _read(source, model)


def _read(source: Any, model: Model) -> Program:
    term = read_term(source, over_sums(model))
    if _is_abstract(term):
        from symreg.derivations.closed_form import closed_form

        term = closed_form(read_term(source, regression(model)), regression(model))
    if _is_abstract(term):
        raise SymregError(
            f"{unicode(term)} is about the population, and has no value on data: "
            r"use a sample statistic, such as \bar x or s_x^2"
        )
    return Program(term, model)


_cached = lru_cache(maxsize=256)(_read)


def reading_error(sample: Sample, variable: Term, size: Any, root: Any) -> Any:
    """The length of a variable's rounding errors as floats, given its own length and that of 1."""
    if type(variable) is Element:
        return ROUNDING * size * sample.columns[variable.name.base].rounds(size / root)
    # A difference can lose far more than its last digit, which the first rows will show.
    with np.errstate(all="ignore"):
        first = sample.variable(BALLS, variable, slice(BLOCK)).error
    return np.maximum(ROUNDING * size, root * np.mean(first))


def _is_abstract(term: Term) -> bool:
    return any(isinstance(part, Moment | Derivative) for part in walk(term))


def _reached(start: CompiledTerm, known: frozenset[CompiledTerm]) -> Iterator[CompiledTerm]:
    seen, pending = set(), [start]
    while pending:
        if (each := pending.pop()) not in seen:
            seen.add(each)
            pending.extend(() if each in known else each.inputs)
            yield each


def _spelt(key: str) -> str:
    return "".join(GREEK.get(letter, letter) for letter in key).replace("_", "")
