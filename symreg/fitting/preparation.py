"""From a formula and the user's data to a sample, and a model of it in numbers alone."""

import dataclasses
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from symreg.data.columns import Reading
from symreg.data.gathering import gather
from symreg.data.headings import among, plain
from symreg.data.request import Request
from symreg.evaluation.sample import Sample
from symreg.fitting.solving.coding import Coding, coding, without_categories
from symreg.fitting.solving.operations import subset, with_derived
from symreg.kernel.caching import cached
from symreg.kernel.terms import Element, Term
from symreg.model.expressions import Expression, column_names, parse_expression, source_names
from symreg.model.formula import parse_formula
from symreg.model.specification import CodedModel, Model, parse_weight

_NUMERAL = re.compile(r"\d*\.?\d+")


class Prepared(NamedTuple):
    model: Model
    sample: Sample
    coding: Coding


class Plan:
    """The columns that a fit reads, and what it makes of them.

    The data's `headings` settle what a dot stands for, and if weights such as "n-1" are a name.
    """

    def __init__(
        self,
        model: Model,
        cluster: str | None,
        condition: str | None,
        reading: Reading,
        headings: tuple[str, ...] | None = None,
    ) -> None:
        self.model, self.cluster, self.reading = model, cluster, reading
        self._condition, self.formula = condition, parse_formula(model.formula, headings)
        self.subset = None if condition is None else parse_expression(condition, "the subset")
        self.weight: Term = model.weight
        self.is_open = self.formula.dot
        if model.weights and not among([model.weights], headings or ()):
            self.weight = parse_weight(model.weights)
            self.is_open |= headings is None and self.weight != model.weight
        weights = () if self.is_open else column_names(self.weight)
        self.kept = tuple(
            dict.fromkeys([*self.formula.columns, *weights, *filter(None, [cluster])])
        )

    @cached
    def readings(self) -> Mapping[str, Reading]:
        """A column may mix words with numbers if it is only ever a cluster, or inside C()."""
        formula, condition = self.formula, self.subset or Expression(self.weight, {})
        chosen = source_names(condition.derived, condition.term) if self.subset else ()
        terms = [formula.response, *formula.regressors, *formula.exogenous.terms, self.weight]
        for sign, operands in formula.derived.values():
            if sign != "C" or not isinstance(operands[0], Element):
                terms += [each for each in operands if isinstance(each, Term)]
        numbers, labels = set(column_names(*terms)), dataclasses.replace(self.reading, labels=True)
        others = dict.fromkeys(chosen, self.reading)
        for _, operands in condition.derived.values():
            match operands:
                case Element(name), str() as text if _NUMERAL.fullmatch(text):
                    others[name.base] = labels  # as in g == '1.10'
        return others | {name: self.reading if name in numbers else labels for name in self.kept}

    def read(
        self, data: Any, sheet: str | None, rows: Any, spare: tuple[str, ...]
    ) -> tuple["Plan", Sample]:
        """The `spare` columns are no part of a dot."""
        settled = self

        def settle(headings: tuple[str, ...]) -> Mapping[str, Reading]:
            nonlocal settled
            spelt = {plain(name): name for name in self.readings if name not in headings}
            names = tuple(spelt.get(plain(each), each) for each in headings if each not in spare)
            settled = plan(self.model, self.cluster, self._condition, self.reading, names)
            return settled.readings

        request = Request(self.readings, sheet, rows, settle=settle if self.is_open else None)
        sample = Sample.of(gather(data, request))
        return settled, sample

    def prepare(self, sample: Sample) -> Prepared:
        if self.subset is not None:
            sample = subset(sample, self.subset)
            sample.columns = {name: sample.columns[name] for name in self.kept}
            sample.notes += (f"The subset is the rows where {self._condition}.",)
        has_words = any(each.levels for each in sample.columns.values())
        if not (has_words or self.formula.derived or self.cluster):
            return Prepared(self._in_numbers[0], sample, self._in_numbers[1])
        sample = with_derived(sample, self.formula.derived).without_gaps()
        sample.refuse_categories([self.weight])
        found = coding(self.formula, sample)
        return Prepared(self._coded(found), found.coded(sample), found)

    @cached
    def _in_numbers(self) -> tuple[Model, Coding]:
        found = without_categories(self.formula)
        return self._coded(found), found

    def _coded(self, found: Coding) -> Model:
        return CodedModel.of(self.model, found.formula, self.weight)


plan = lru_cache(maxsize=256)(Plan)
