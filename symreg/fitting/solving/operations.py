"""The columns that conditions and C() derive from the data's, and the rows that a subset keeps."""

import dataclasses
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.errors import SymregError
from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.sample import Sample
from symreg.fitting.solving.coding import TRUTH
from symreg.kernel.terms import Element, Number, Term
from symreg.model.expressions import Expression, Operation, column_names
from symreg.notation.unicode import unicode

UNKNOWN = 0.5  # between false and true, so that & is the lesser and | the greater, as with R's NA
_LOGIC: dict[str, Callable[..., np.ndarray]] = {
    "&": np.minimum,
    "|": np.maximum,
    "!": lambda truth: 1 - truth,
}
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def with_derived(sample: Sample, derived: Mapping[str, Operation]) -> Sample:
    """With each derived column whose sources the sample has."""
    sample = dataclasses.replace(sample, columns=dict(sample.columns))
    for name, (sign, operands) in derived.items():
        terms = [each for each in operands if isinstance(each, Term)]
        if not sample.columns.keys() >= set(column_names(*terms)):
            continue
        if sign == "C":
            sample.columns[name] = dataclasses.replace(
                _column(sample, *terms).as_category(), name=name
            )
            continue
        if sign in _LOGIC:
            truth = _LOGIC[sign](*(_truth(sample, term) for term in terms))
        else:
            truth = _compared(sample, sign, terms[0], operands[1])
        values, unknown = (truth == 1).astype(np.uint8), truth == UNKNOWN
        sample.columns[name] = Column(name, values, missing=unknown, levels=TRUTH)
    return sample


def subset(sample: Sample, condition: Expression) -> Sample:
    """A row on which the condition cannot be told counts as one with a missing value."""
    truth = _truth(with_derived(sample, condition.derived), condition.term)
    if not (truth == 1).any():
        raise SymregError("no row is in the subset: correct its condition")
    return sample.keep(truth == 1, left_out=int((truth == UNKNOWN).sum()))


def _column(sample: Sample, term: Term) -> Column:
    if isinstance(term, Element):
        return sample.columns[term.name.base]
    sample.refuse_categories([term])
    with np.errstate(all="ignore"):
        values = np.broadcast_to(sample.variable(FLOATS, term, slice(None)), sample.n)
    gaps = [np.isnan(values), *(sample.columns[name].gaps() for name in column_names(term))]
    return Column(unicode(term), values, missing=np.any(gaps, axis=0))


def _truth(sample: Sample, term: Term) -> np.ndarray:
    column = _column(sample, term)
    gaps = column.gaps()
    if column.is_category or not np.isin(column.values[~gaps], (0, 1)).all():
        raise SymregError(f"{column.name!r} is no condition: compare it, as in x > 4 or g == 'a'")
    return np.where(gaps, UNKNOWN, column.values == 1)


def _compared(sample: Sample, sign: str, left: Term, right: Term | str) -> np.ndarray:
    column = _column(sample, left)
    values, gaps = column.values, column.gaps()
    other: Any
    if column.is_category:
        other = _level(column, sign, right)
    elif isinstance(right, str):  # such as a date, which is read as the column's own were
        value = as_column(column.name, [right], column.reading)
        if value.is_category or value.gaps().any():
            raise SymregError(f"{column.name!r} holds {column.reading.kind}, and not {right!r}")
        other = value.values
    elif isinstance(right, Number) and values.dtype.kind in "iuO":
        other = int(right.value) if right.value % 1 == 0 else right.value
    elif isinstance(right, Number):
        other = float(right.value)
    else:
        sample.refuse_categories([right])
        second = _column(sample, right)
        other, gaps = second.values, gaps | second.gaps()
    if column.reading.kind == "dates" and not isinstance(right, str) and not column_names(right):
        raise SymregError(f"{column.name!r} holds dates: compare it with one, as in '2024-02-01'")
    return np.where(gaps, UNKNOWN, _COMPARISONS[sign](values, other))


def _level(category: Column, sign: str, value: Term | str) -> int:
    if sign not in ("==", "!=") or not isinstance(value, str):
        raise SymregError(
            f"{category.name!r} holds words: compare it by == or != with one in quotes, "
            f"such as {category.levels[0]!r}"
        )
    # New data may well lack a level, so one that is not there is simply never equal.
    return category.levels.index(value) if value in category.levels else -1
