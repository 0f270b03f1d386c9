"""Categories as columns of 0 and 1, by R's rules for contrasts."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from symreg.data.columns import Column
from symreg.errors import SymregError
from symreg.evaluation.sample import Sample
from symreg.kernel.terms import Element, Term, multiply
from symreg.model.expressions import column, column_names
from symreg.model.formula import Effect, Factor, Formula, Instruments, identity, limit_regressors

TRUTH = ("False", "True")  # the levels of a condition

Levels = Mapping[str, tuple[str, ...]]  # by the name of the column


class Coding(NamedTuple):
    """How the `written` formula became one in numbers alone. New data is coded alike."""

    written: Formula
    formula: Formula
    levels: Levels
    effects: dict[str, list[int]]  # the places of the regressors of each term with a category

    def coded(self, sample: Sample) -> Sample:
        """With a column for each level. They all look at the category's own array."""
        columns = dict(sample.columns)
        for name in self.levels.keys() & columns.keys():
            levels = self.levels[name]
            values = _codes(columns[name], levels, sample)
            for code, level in enumerate(levels):
                columns[_dummy(name, level)] = Column(name, values, level=code)
        return dataclasses.replace(sample, columns=columns)


def without_categories(written: Formula) -> Coding:
    formula = dataclasses.replace(written, derived={}, effects=())
    return Coding(written, formula, {}, {})


def coding(written: Formula, sample: Sample) -> Coding:
    """The sample has no gaps, and has the columns that the formula derives."""
    factors = [factor for side in written.effects for effect in side for factor in effect]
    bare = (sample.columns[f.term.name.base] for f in factors if isinstance(f.term, Element))
    levels = {each.name: _present(each) for each in bare if each.levels}
    sample.refuse_categories([written.response, *(f.term for f in factors if not _of(f, levels))])
    if not levels:
        return without_categories(written)

    order = {term: j for j, term in enumerate(dict.fromkeys(factor.term for factor in factors))}
    constants = written.intercept, written.exogenous.intercept
    regressors, *after = (
        _side(side, constant, levels, order)
        for side, constant in zip(written.effects, constants, strict=False)
    )
    effects: dict[str, list[int]] = {}
    for j, each in enumerate(regressors):
        effects.setdefault(each.effect, []).append(j)
    formula = Formula(
        written.response,
        tuple(each.term for each in regressors),
        written.intercept,
        (written.labels[0], *(each.label for each in regressors)),
        Instruments(tuple(each.term for each in after[0]), constants[1]) if after else None,
    )
    return Coding(written, formula, levels, effects)


class _Regressor(NamedTuple):
    term: Term
    label: str
    effect: str


def _side(
    effects: Sequence[Effect], intercept: bool, levels: Levels, order: Mapping[Term, int]
) -> list[_Regressor]:
    """A category drops its first level where the rest of its term is already in the model.

    Without an intercept, the first category keeps all its levels, and so stands in for one.
    """
    regressors: list[_Regressor] = []
    earlier, has_constant = [frozenset[Term]()], intercept
    for written in sorted(effects, key=len):
        effect, choices = sorted(written, key=lambda factor: order[factor.term]), []
        for factor in effect:
            contrast = any(identity(written) - {factor.term} <= each for each in earlier)
            if _of(factor, levels) and not has_constant:
                contrast, has_constant = False, True
            choices.append(list(_columns(factor, _of(factor, levels), contrast)))
        earlier.append(identity(written))
        limit_regressors(len(regressors) + math.prod(map(len, choices)))
        name = ":".join(factor.label for factor in effect)
        for chosen in product(*reversed(choices)):  # the first factor varies fastest
            terms, labels = zip(*reversed(chosen), strict=True)
            regressors.append(_Regressor(multiply(*terms), ":".join(labels), name))
    return regressors


def _columns(factor: Factor, levels: tuple[str, ...], contrast: bool) -> Iterator[Factor]:
    if not levels:
        yield factor
    for level in levels[1:] if contrast else levels:
        mark = f"[{level}]" if not contrast else "" if levels == TRUTH else f"[T.{level}]"
        yield Factor(column(_dummy(column_names(factor.term)[0], level)), factor.label + mark)


def _of(factor: Factor, levels: Levels) -> tuple[str, ...]:
    return levels.get(factor.term.name.base, ()) if isinstance(factor.term, Element) else ()


def _dummy(name: str, level: str) -> str:
    return f"{name}[{level}]"


def _present(category: Column) -> tuple[str, ...]:
    levels = tuple(category.levels[j] for j in np.flatnonzero(np.bincount(category.values)))
    if len(levels) == 1:
        raise SymregError(
            f"{category.name!r} is {levels[0]} in every row used: remove it from the formula"
        )
    return levels


def _codes(category: Column, levels: tuple[str, ...], sample: Sample) -> np.ndarray:
    """The place of each row's value among these levels."""
    codes = category.places(levels)
    if (codes < 0).any():
        row = int(codes.argmin())
        known = ", ".join(map(repr, levels[:20])) + (", ..." if len(levels) > 20 else "")
        raise SymregError(
            f"{category.name!r} is {category.levels[category.values[row]]!r} in "
            f"{sample.place(row)}, a level that the fit has not seen: it has {known}"
        )
    return codes
