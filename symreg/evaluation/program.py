"""Any formula on data: in floats where their error bound allows it, and exactly otherwise."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from symreg.data.columns import Column
from symreg.errors import LimitError, SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.arithmetic import ROUNDING, Arithmetic
from symreg.evaluation.balls import BALLS, SUM_ROUNDING, Ball
from symreg.evaluation.compiler import CompiledTerm, compile_term, keyword
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import ROBUST_F, is_classical, is_standard_error, over_sums, sums_of
from symreg.evaluation.sample import Sample
from symreg.evaluation.separation import separate
from symreg.evaluation.sums import Table, pairs, sample_sums
from symreg.evaluation.values import BLOCK, MAX_TERMS, Values
from symreg.kernel.caching import cached
from symreg.kernel.terms import PI, Derivative, Element, Index, Limit, Moment, N, Symbol, Term, walk
from symreg.model.formula import column_names
from symreg.model.process import SIGMA
from symreg.model.regression import Regression, regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read
from symreg.notation.characters import GREEK
from symreg.notation.unicode import unicode
from symreg.verification.setups import Setup

MAX_ERROR = 1e-11  # of the bound, relative; the error itself is seldom a tenth of it


class Program:
    """A formula of a model, compiled. It reads `sequences` and `constants`, by their keywords."""

    def __init__(self, term: Term, regression: Regression) -> None:
        self.term, self.regression = term, regression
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
        spellings = {spelt_out(key): key for key in wanted if key not in given}
        bound = {spellings.get(spelt_out(key), key): value for key, value in given.items()}
        if missing := [key for key in wanted if key not in bound and key not in present]:
            raise self._unbound(missing[0], wanted[missing[0]])
        model = self.regression.model
        known = {*wanted, *model.parsed.columns, *column_names(model.weight)}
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
        self, sample: Sample, constants: Mapping[str, Column], sums: list[Any] | None = None
    ) -> Any:
        """A fraction, an array of floats where an index is free, or NaN."""
        try:
            if sums is None and self.variables:
                table = self._table(sample)
                gram, shifts = table.exact_gram, EXACT_ALGEBRA.array(table.shifts)
                sums = sample_sums(gram, shifts, table.centred)
            values = self.values(EXACT, sample, constants, sums)
            if not self.indices:
                return values[self.root]
            result = np.empty(self.shape(sample.n))
            for place, value in self._entries(values, self.indices):
                result[place] = EXACT.rounded(value)
        except ArithmeticError:
            return np.full(self.shape(sample.n), math.nan)[()]
        return result

    def shape(self, n: int) -> tuple[int, ...]:
        if len(self.indices) > 1 and n ** len(self.indices) > MAX_TERMS:
            raise LimitError(f"a result is limited to {MAX_TERMS:,} entries: leave one index free")
        return (n,) * len(self.indices)

    def values(
        self,
        arithmetic: Arithmetic,
        sample: Sample,
        constants: Mapping[str, Column],
        sums: list[Any] | None,
    ) -> Values:
        values = sample.values(arithmetic)
        if sums is not None:
            values.update(zip(self.leaves, sums, strict=True))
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

    def _table(self, sample: Sample) -> Table:
        weight = self.regression.weight if self.regression.weighted else None
        return sample.table(self.variables, weight, self.regression.intercept)

    def _ball_sums(self, sample: Sample) -> list[Ball]:
        table = self._table(sample)
        gram, shifts = table.gram[..., None], table.shifts[..., None]
        root, *spreads = (np.sqrt(gram[a, a]) for a in range(len(gram)))
        errors = [
            SUM_ROUNDING * spread + reading_error(sample, x, np.abs(shift) * root + spread, root)
            for x, shift, spread in zip(self.variables, shifts, spreads, strict=True)
        ]
        bounds = [
            SUM_ROUNDING * gram[0, 0] if self.regression.weighted else 0.0,
            *(error / root for error in errors),
            *(
                errors[a] * spreads[b] + (spreads[a] + errors[a]) * errors[b]
                for a, b in pairs(len(spreads))
            ),
        ]
        weight, *others = zip(sample_sums(gram, shifts, table.centred), bounds, strict=True)
        return [Ball(*weight), *(Ball.around(*each) for each in others)]


def program(source: Any, model: Model, given: Any = (), robust: bool = False) -> Program:
    """`given` has one definition or several."""
    given = tuple(given) if isinstance(given, list | tuple) else (given,)
    hashable = all(isinstance(each, str | Term) for each in (source, *given))
    return (_cached if hashable else _read)(source, model, given, robust)


def _read(source: Any, model: Model, given: tuple[Any, ...], robust: bool) -> Program:
    numerical = over_sums(model, robust)
    term = _term(source, given, numerical)
    if any(isinstance(part, Moment) for part in walk(term)) and model.parsed.instruments:
        raise SymregError(
            "with instruments, E, Var and Cov depend on how the regressors and the errors are "
            r"related, which data does not say: use an estimate, such as SE(\hat\beta_1)"
        )
    if robust:
        _refuse_classical(term)
    if _is_abstract(term):
        from symreg.derivations.planner.closed_forms import closed_form

        term = closed_form(_term(source, given, regression(model)), regression(model))
    if _is_abstract(term):
        raise SymregError(
            f"{unicode(term)} is about the population, and has no value on data: "
            r"use a sample statistic, such as \bar x or s_x^2"
        )
    return Program(term, numerical)


_cached = lru_cache(maxsize=256)(_read)


def _refuse_classical(term: Term) -> None:
    """A robust fit's formula must not fall back on s², as all of one with a moment would."""
    parts = list(walk(term))
    if classical := next(filter(is_classical, parts), None):
        raise SymregError(
            f"{unicode(classical)} would be classical, and this fit is robust: its covariance is "
            "that of its own estimates alone. Use a fit without cov or cluster"
        )
    if _is_abstract(term) and (ROBUST_F in parts or any(map(is_standard_error, parts))):
        raise SymregError("evaluate a robust SE or F apart from E, Var and Cov")


def _term(source: Any, given: tuple[Any, ...], regression: Regression) -> Term:
    if isinstance(source, Term) and not given:
        return source
    reading = read([source], given, regression)
    if not isinstance(term := reading.items[0], Term):
        raise SymregError("an expression is needed here, without a relation")
    if reading.hypotheses:
        raise SymregError(
            f"{unicode(reading.hypotheses[0])} is an assumption, and data cannot be held to one: "
            "give only definitions of new names here, and a constant's value as a keyword"
        )
    if any(isinstance(part, Limit) for part in walk(term)):
        raise SymregError(f"{unicode(term)} is a limit, and has no value on data: use derive")
    if reading.conditioned.sources:
        Setup.of(regression, reading)  # which refuses a condition on other than the regressors
    return term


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


def spelt_out(key: str) -> str:
    return "".join(GREEK.get(letter, letter) for letter in key).replace("_", "")
