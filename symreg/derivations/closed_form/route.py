"""The steps from an expression to its closed form, chosen as a lecturer would choose them."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeGuard

from symreg.derivations.closed_form.search import closed_form
from symreg.derivations.closed_form.writing import length
from symreg.derivations.derivation import Derivation
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.model.regression import Regression
from symreg.model.statistics import product
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text
from symreg.search.decision import decide

MAX_REWRITES = 8
Rule = Callable[[t.Term], t.Term | None]


def derive_expression(term: t.Term, regression: Regression) -> Derivation:
    """Checked steps to a short closed form, with a lemma for each moment that they need."""
    return _Route(term, regression).derive(term)


class _Route:
    def __init__(self, term: t.Term, regression: Regression) -> None:
        self.model, self.setting = regression, regression.setting
        self.closed = cache(lambda term: closed_form(term, regression))
        self.in_errors = cache(self._in_errors)
        self.derivation = Derivation(("The closed form of ", term), regression.model)

    def derive(self, term: t.Term) -> Derivation:
        result = self.closed(term)
        if result == term:
            _explain_failure(term, self.model)
            result = term.value if isinstance(term, t.Named) else term
        if self._is_linear_moment(term):
            self.derivation.say("Write what is inside in terms of the errors.")
            steps = self._linear_steps(term)
        else:
            steps = list(self._rewritings(term))
            steps += self._lemmas(steps[-1][0] if steps else term)
        self._chain(term, steps, steps[-1][0] if result == term and steps else result)
        return self.derivation

    def _lemmas(self, term: t.Term) -> list[tuple[t.Term, Text]]:
        """Derive the moments of linear estimators in a term. Gives the step that puts them in."""
        lemmas = list(filter(self._is_linear_moment, t.walk(term, stop=(t.Moment, t.Named))))
        self.derivation.say("First, the moments that will be needed." if lemmas else "Then")
        if not lemmas:
            return []
        for moment in lemmas:
            self._chain(moment, self._linear_steps(moment), self.closed(moment))
        self.derivation.say("Now the expression itself.")
        values = _rewrite(term, lambda part: self.closed(part) if part in lemmas else None)
        return [(values, "the moments above")]

    def _chain(self, first: t.Term, steps: list[tuple[t.Term, Text]], result: t.Term) -> None:
        self.derivation.start(first)
        last = first
        for term, reason in steps:
            if term != last:
                self.derivation.step(last := term, reason)
            if last == result:
                break
        worked_out = _is_open(first) and not _is_open(last) and length(last) < length(result) - 2
        if last == first or not (last == result or worked_out):
            self.derivation.step(result, _last_reason(last))

    # Moments of linear estimators

    def _in_errors(self, term: t.Term) -> tuple[t.Term, t.Index, t.Term] | None:
        """The m, k and aₖ for which term = m + Σ aₖεₖ, if it is linear in the errors."""
        if t.UNIT in term.free:
            return None
        k = t.fresh_index(term)
        covariance = t.Moment("Cov", (term, self.model.error[k]))
        mean = t.Moment("E", (term,))
        exact = mean + t.Sum(k, covariance / self.setting.variance[k] * self.model.error[k])
        if decide(t.Relation(term, "=", exact), self.setting, refute=False).status != "proved":
            return None
        return self.closed(mean), k, self.closed(covariance / self.setting.variance[k])

    def _is_linear_moment(self, term: t.Term) -> TypeGuard[t.Moment]:
        return isinstance(term, t.Moment) and all(map(self.in_errors, term.operands))

    def _linear_steps(self, moment: t.Moment) -> list[tuple[t.Term, Text]]:
        error, k = self.model.error, t.fresh_index(*moment.operands)
        forms = [form for operand in moment.operands if (form := self.in_errors(operand))]
        means = [mean for mean, _, _ in forms]
        weights = [t.substitute(weight, {own: k}) for _, own, weight in forms]
        if any(weight == t.ZERO for weight in weights):
            return [(self.closed(moment), "it does not vary with the errors")]
        if set(moment.operands) <= {at[i] for at in (error, self.model.y) for i in moment.free}:
            return [(self.closed(moment), "the model")]
        expanded = (
            t.add([m, t.Sum(k, t.multiply(a, error[k]))])
            for m, a in zip(means, weights, strict=True)
        )
        steps: list[tuple[t.Term, Text]] = [
            (t.Moment(moment.kind, tuple(expanded)), ("put in the model for ", self.model.y[k]))
        ]
        if moment.kind == "E":
            inside = t.Sum(k, t.multiply(weights[0], t.Moment("E", (error[k],))))
            return [
                *steps,
                (t.add([means[0], inside]), "E is linear"),
                (means[0], "errors have mean 0"),
            ]
        both = product(weights[0], weights[-1])
        spread = t.Sum(k, t.multiply(both, t.Moment("Var", (error[k],))))
        steps.append((spread, "constants do not vary, and the errors are uncorrelated"))
        variance = self.setting.variance[k]
        summed = (
            t.Sum(k, t.multiply(both, variance)) if variance.free else variance * t.Sum(k, both)
        )
        return [*steps, (summed, ("the variance of ", error[k], " is ", variance))]

    # Everything else is rewritten until only such moments are left

    def _rewritings(self, term: t.Term) -> Iterator[tuple[t.Term, Text]]:
        rules: list[tuple[Rule, Text]] = [
            (self._termwise_derivative, "differentiate term by term"),
            (self._linearity, "E is linear"),
            (self._variance_of_parts, "the variance of a sum, or of a multiple"),
            (self._product_of_linear, "a second moment is a covariance plus a product of means"),
            (self._by_estimates, "in terms of the estimates"),
            (self._unfold_operands, "by definition"),
            (self._population_model, "put in the model"),
        ]
        if not _is_open(term):
            if (unfolded := _rewrite(term, self._definition)) != term:
                yield unfolded, "by definition"
            return
        if isinstance(term, t.Named):
            yield (term := term.value), "by definition"
        for _ in range(MAX_REWRITES):
            changes = ((_rewrite(term, rule), reason) for rule, reason in rules)
            if (change := next((c for c in changes if c[0] != term), None)) is None:
                return
            yield change
            term = change[0]

    def _definition(self, term: t.Term) -> t.Term | None:
        """Of a name that is more than a mean or a centred sum, unless that is all there is."""
        return term.value if isinstance(term, t.Named) and term.height > 2 else None

    def _termwise_derivative(self, term: t.Term) -> t.Term | None:
        match term:
            case t.Derivative(t.Sum(index, body) as whole, by, held) if index not in by.free:
                return dataclasses.replace(whole, body=self.closed(t.Derivative(body, by, held)))
        return None

    def _nonlinear_operand(self, term: t.Term) -> t.Term | None:
        match term:
            case t.Moment("E", (operand,)) if t.UNIT not in operand.free:
                return None if self.in_errors(operand) else operand
        return None

    def _linearity(self, term: t.Term) -> t.Term | None:
        def expect(part: t.Term) -> t.Term:
            if isinstance(part, t.Neg):
                return -expect(part.operand)
            return t.Moment("E", (part,)) if self.setting.is_random(part) else part

        match operand := self._nonlinear_operand(term):
            case t.Add() | t.Neg():
                return operand.map(expect)
            case t.Sum(index, body, lower, upper, skip):
                return t.Sum(index, expect(body), lower, upper, skip)
            case t.Div(top, bottom) if not self.setting.is_random(bottom):
                return expect(top) / bottom
            case t.Mul(factors) if not all(map(self.setting.is_random, factors)):
                fixed = [factor for factor in factors if not self.setting.is_random(factor)]
                return t.multiply(
                    *fixed, expect(t.multiply(*(f for f in factors if f not in fixed)))
                )
        return None

    def _variance_of_parts(self, term: t.Term) -> t.Term | None:
        match term:
            case t.Moment("Var", (t.Div(top, bottom),)) if not self._varies(bottom):
                return None if self.in_errors(top) else t.Moment("Var", (top,)) / bottom**2
            case t.Moment("Var", (t.Add((a, b)) as both,)) if not self.in_errors(both):
                other = b.operand if isinstance(b, t.Neg) else b
                apart = t.Moment("Var", (a,)) + t.Moment("Var", (other,))
                shared = 2 * t.Moment("Cov", (a, other))
                return apart - shared if isinstance(b, t.Neg) else apart + shared
        return None

    def _varies(self, term: t.Term) -> bool:
        return t.UNIT in term.free or self.setting.is_random(term)

    def _product_of_linear(self, term: t.Term) -> t.Term | None:
        match self._nonlinear_operand(term):
            case t.Pow(base, t.Number(power)) if power == 2 and self.in_errors(base):
                return t.Moment("Var", (base,)) + t.Moment("E", (base,)) ** 2
            case t.Mul((a, b)) if self.in_errors(a) and self.in_errors(b):
                return t.Moment("Cov", (a, b)) + t.Moment("E", (a,)) * t.Moment("E", (b,))
        return None

    def _by_estimates(self, term: t.Term) -> t.Term | None:
        """E[SSE] is easier as E[β̂₁² S_xx]."""
        if self._nonlinear_operand(term) != self.model.ss_explained:
            return None
        slopes, gram = self.model.slopes, self.model.gram
        parts = [
            t.multiply(t.as_term(1 + (j < k)), product(slopes[j], slopes[k]), gram[j][k])
            for j in range(len(slopes))
            for k in range(j, len(slopes))
        ]
        return t.Moment("E", (t.add(parts),))

    def _unfold_operands(self, term: t.Term) -> t.Term | None:
        def unfolded(operand: t.Term) -> t.Term:
            opaque = isinstance(operand, t.Named) and not (operand.free or self.in_errors(operand))
            return operand.children[0] if opaque else operand

        return term.map(unfolded) if isinstance(term, t.Moment) else None

    def _population_model(self, term: t.Term) -> t.Term | None:
        model = self.model
        if not isinstance(term, t.Moment):
            return None
        written = t.add([model.setting.mean, model.error])
        return term.map(lambda o: _rewrite(o, lambda part: written if part == model.y else None))


def _rewrite(term: t.Term, rule: Rule) -> t.Term:
    """Apply a rule at each outermost place where it applies, without looking inside names."""
    if (changed := rule(term)) is not None:
        return changed
    return term if isinstance(term, t.Named) else term.map(lambda part: _rewrite(part, rule))


def _is_open(term: t.Term) -> bool:
    """Whether a moment or a derivative is still to be worked out."""
    return any(isinstance(part, t.Moment | t.Derivative) for part in t.walk(term))


def _last_reason(term: t.Term) -> str:
    written = list(t.walk(term, stop=t.Named))
    if any(isinstance(part, t.Moment) for part in written):
        return "expand in the errors, and take the moment of each product"
    if any(isinstance(part, t.Derivative) for part in written):
        return "differentiate, and collect terms"
    return "carry out the sums" if any(isinstance(p, t.Sum) for p in written) else "simplify"


def _explain_failure(term: t.Term, regression: Regression) -> None:
    """Refuse an expression that has a moment in it but no closed form."""
    ruling = decide(t.Relation(term, "=", term), regression.setting, refute=False)
    if ruling.status != "proved":
        raise SymregError(f"no closed form of {unicode(term)} was found: {ruling.reason}")
    if any(
        isinstance(part, t.Moment) and t.UNIT not in part.operands[0].free for part in t.walk(term)
    ):
        raise SymregError(f"no short closed form of {unicode(term)} was found: try a part of it")
