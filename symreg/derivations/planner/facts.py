"""What a solution may quote: the model, the hypotheses, and the results of a first course.

What may fail in the exercise's own setup is offered only once the kernel has proved it there.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product

from symreg.derivations.planner import atoms, sums
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.moves import Move
from symreg.derivations.planner.results import (
    GIVEN,
    IN_ERRORS,
    RESULTS,
    SHORTCUT,
    error_weights,
    i,
    is_ordinary,
    j,
    partial_regression,
    scaled,
    slopes_times,
)
from symreg.derivations.topics.common import E, Var, covariance
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.model import statistics
from symreg.model.estimators import MAX_CLOSED_FORM_REGRESSORS, Estimator
from symreg.model.formula import Formula
from symreg.model.process import SIGMA
from symreg.model.specification import Model
from symreg.report.blocks import Text

_LAST = SHORTCUT + len(RESULTS) + 1  # the rank of what is taught after all the results


def is_definition(hypothesis: t.Relation) -> bool:
    return isinstance(hypothesis.left, t.Named) and hypothesis.left.value == hypothesis.right


def _letters(terms: Iterable[t.Term]) -> set[str]:
    return {term.name.base for term in terms if isinstance(term, t.Named)}


def labels(terms: Iterable[t.Term]) -> set[str]:
    """Of the other regressions that these terms belong to."""
    return {getattr(term, "label", "") for term in terms} - {""}


class Facts:
    """The facts of one exercise, looked up by the key of their left sides."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        sides = [*exercise.terms, *(side for each in exercise.given for side in each.sides)]
        self._parts = set(t.walk(*sides))
        self._letters, self._labels = _letters(self._parts), labels(self._parts)
        self._sure: set[Move] = set()  # with four regressors, each proof takes a tenth of a second
        self._templates = [*self._hypotheses(), *self._model(), *self._notation(), *self._results()]
        self._templates += [*self._forecasts(), *self._omissions(), *self._rescalings()]
        self._table = cache(self._instances)

    def about(self, term: t.Term) -> Iterator[Move]:
        exercise, places = self.exercise, atoms.positions(term)
        plain = exercise.algebra.collected(term) if isinstance(term, t.Moment) else term
        for at in [(), *product(places), *product(places, places)]:
            for template in self._table(at).get(exercise.key(term), ()):
                new = t.substitute(template.new, dict(zip((i, j), at, strict=False)))
                new = atoms.tidied(exercise.with_lags(new))
                fact = t.Relation(min(term, plain, key=atoms.size), "=", new)
                if exercise.key(new) != exercise.key(term) and self._is_usable(template, fact):
                    yield replace(template, old=term, new=new, facts=(fact,))

    def _is_usable(self, template: Move, fact: t.Relation) -> bool:
        """A result that held only thanks to a hypothesis would hide where that is used."""
        if template in self._sure:
            return True
        if template.rank > SHORTCUT:
            return self.exercise.holds_for_any_data(fact)
        is_stated = template.kind == "given" and not (template.rank or fact.free - {t.UNIT})
        return is_stated or self.exercise.holds(*fact.sides)

    def _instances(self, at: tuple[t.Term, ...]) -> dict[str, list[Move]]:
        places: dict[t.Term, t.Term] = dict(zip((i, j), at, strict=False))
        table: dict[str, list[Move]] = {}
        for template in self._templates:
            if template.old.free & {i, j} == places.keys():
                key = self.exercise.key(t.substitute(template.old, places))
                table.setdefault(key, []).append(template)
        return table

    def _hypotheses(self) -> Iterator[Move]:
        for hypothesis in self.exercise.given:
            if hypothesis.operator == "∈":  # the kernel will refuse it unless they are 0 and 1
                hypothesis = t.Relation(hypothesis.left**2, "=", hypothesis.left)
                x = t.substitute(hypothesis.right, dict.fromkeys(hypothesis.free, t.UNIT))
                share = statistics.mean(x)
                count = t.Relation(statistics.total(x**2), "=", t.N * share)
                words: Text = ("the shortcut formula, with ", count, " since ", hypothesis)
                spread = t.N * share * (1 - share)
                yield Move(statistics.centred_sum(x, x), spread, words, kind="given", rank=SHORTCUT)
            if hypothesis.operator != "=" or is_definition(hypothesis):
                continue
            free = sorted(hypothesis.free, key=lambda index: index.letter)
            places = dict(zip(free, (i, j), strict=False))
            for left, right, words in self._solved(hypothesis):
                grows = left in atoms.subterms(right)  # x = x² could be put in without end
                if atoms.atoms(left) and right.free <= left.free and not grows:
                    old, new = (t.substitute(side, places) for side in (left, right))
                    yield Move(old, new, words, kind="given")

    def _solved(self, hypothesis: t.Relation) -> Iterator[tuple[t.Term, t.Term, Text]]:
        """The hypothesis both ways round, and solved for each statistic that it is linear in."""
        (left, right), exercise = hypothesis.sides, self.exercise
        yield from [(left, right, GIVEN), (right, left, GIVEN)]
        if hypothesis.free:
            return
        forms = [left]
        if isinstance(left, t.Named):
            forms.append(left.value)
        if isinstance(left, t.Sum) and len(atoms.atoms(left.body)) == 1:
            forms.append(t.N * statistics.mean(t.substitute(left.body, {left.index: t.UNIT})))
        for gap in (atoms.minus(form, right) for form in forms):
            for atom in atoms.atoms(gap):
                at = (exercise.replaced(gap, {exercise.key(atom): v}) for v in (t.ZERO, t.ONE))
                rest, unit = at
                is_linear = exercise.agree(gap, rest + atom * (unit - rest))
                if is_linear and atom not in (left, right, t.N):
                    yield atom, exercise.simplified(rest / (rest - unit)), ("since ", hypothesis)

    def _model(self) -> Iterator[Move]:
        fit, error = self.exercise.fit, self.exercise.fit.error
        if not self._needs_errors:
            return
        line, equations = fit.process.line, self.exercise.setup.equations
        pairs = [(fit.y[i], t.add([*atoms.summands(line), error])[i])]
        for variable, value in equations.values.items() if equations else ():
            noise: t.Term = equations.error  # type: ignore[union-attr]
            mean = atoms.rewritten(value, {noise: t.ZERO}.get)
            pairs += [
                (variable[i], t.substitute(value, {noise: error})[i]),
                (E(variable[i]), mean[i]),
            ]
        if fit.intercept:
            true = slopes_times(fit, fit.coefficients[1:], fit.centred)
            pairs += [
                (fit.centred(fit.y)[i], t.add([*atoms.summands(true), fit.centred(error)])[i])
            ]
        pairs += [(E(fit.y[i]), line[i]), (error.value[i], error[i])]
        yield from (Move(*pair, "the model", kind="fact") for pair in pairs)
        is_law = any(isinstance(term, t.Distribution) for term in self.exercise.terms)
        if is_law and fit.is_simple and (weights := error_weights(fit, 0)):  # elsewhere a detour
            linear = fit.coefficients[0] + fit.total(weights[0] * error) / weights[1]
            yield Move(fit.estimates[0], linear, IN_ERRORS, kind="fact")

    def _notation(self) -> Iterator[Move]:
        """Definitions read from right to left, and the other ways to write a residual."""
        for fit in self._fits if any(map(self._is_mentioned, self._fits)) else ():
            y, fitted, residual = fit.y[i], fit.fitted[i], fit.residual[i]
            line = fit.line(fit.estimates)[i]
            pairs = [(y, fitted + residual), (y, line + residual)]
            pairs += [(fit.centred(fit.y)[i], t.Add((fit.explained[i], residual)))]
            pairs += [
                (fit.cross(fit.y, fit.y), fit.ss_total),
                (fit.ss_total, fit.cross(fit.y, fit.y)),
            ]
            pairs += [(fit.cross(fit.residual, fit.residual), fit.ss_residual)]
            pairs += [(residual, fit.deviation(fit.estimates)[i])]
            moves = [Move(*pair, "by definition", kind="fact") for pair in pairs]
            named = [(fit.deviation(fit.estimates)[i], residual), (line, fitted)]
            named += [(name.value, name) for name in (residual, *fit.sums_of_squares)]  # type: ignore[attr-defined]
            moves += [Move(*pair, "", kind="definition") for pair in named]
            self._sure.update(moves if is_ordinary(fit) else ())
            yield from moves
            yield Move(fit.ss_total, self.exercise.fit.ss_total, "by definition", kind="fact")
        for name in atoms.visible(*self.exercise.terms):
            if isinstance(name, t.Named) and isinstance(name.value, t.Sum) and not name.free:
                yield Move(name.value, name, "", kind="definition")

    def _results(self) -> Iterator[Move]:
        own, setup = self.exercise.fit, self.exercise.setup
        is_usual = setup.setting == own.setting and not (
            setup.equations or own.setting.variance.free
        )
        for fit, (rank, each) in product(self._fits, enumerate(RESULTS, SHORTCUT + 1)):
            is_asked = fit is own or fit.notation.label in self._labels
            if each.about_errors and not (self._needs_errors and is_asked):
                continue
            is_sure = not each.about_errors or (fit is own and is_usual and not each.is_basic)
            with suppress(SymregError):  # this estimator has no such statistic
                for old, new in each.pairs(fit, *([own.error] if each.about_errors else [])):
                    if self._is_in_vocabulary(old, new, each.about_errors):
                        move = Move(old, new, each.words, (), "fact", 0 if each.is_basic else rank)
                        self._sure.update([move] if is_sure and is_ordinary(fit) else [])
                        yield move

    def _forecasts(self) -> Iterator[Move]:
        """The results for the fitted line at each new point."""
        fit = self.exercise.fit
        shown = atoms.visible(*self.exercise.terms) if self._needs_errors else ()
        names = [each for each in shown if isinstance(each, t.Named) and not each.args]
        lines = [each for each in names if each.name[:2] == fit.fitted.name[:2]]
        truth = dict[t.Term, t.Term](zip(fit.estimates, fit.coefficients, strict=True))
        for line in lines:
            terms = atoms.summands(line.value)[fit.slope_places.start :]
            point = [
                self.exercise.simplified(a / b) for a, b in zip(terms, fit.slopes, strict=False)
            ]
            if len(point) != len(fit.slopes):
                continue
            true, spread = t.substitute(line.value, truth), fit.line_covariance(point, point)
            yield Move(E(line), true, "the fitted line is unbiased", kind="fact", rank=_LAST)
            yield Move(
                Var(line),
                scaled(spread),
                "the variance of the fitted line",
                kind="fact",
                rank=_LAST,
            )
            for new in (each for each in names if each.name[:2] == (line.name.base, "")):
                yield Move(E(new), true, "the model", kind="fact")
                yield Move(Var(new), SIGMA**2, "the model", kind="fact")
                words = "a new observation is independent of the sample"
                yield Move(covariance(new, line), t.ZERO, words, kind="fact")

    def _omissions(self) -> Iterator[Move]:
        """The moments of a straight line, if the true equation has other terms."""
        exercise = self.exercise
        stated = (move.new for move in self._model() if move.old == E(exercise.fit.y[i]))
        mean = t.substitute(next(stated, t.ZERO), {i: t.UNIT})
        for fit in (f for f in self._fits if f.is_simple and f.y == exercise.fit.y):
            (z,), (x,) = fit.instruments, fit.regressors
            if {atom for atom in atoms.atoms(mean) if atom.free} <= {x}:
                continue
            if average := sums.of_variables(fit.mean(fit.y), [mean], exercise):
                yield Move(E(fit.mean(fit.y)), average, "the model, averaged", (), "fact", _LAST)
            if cross := sums.of_variables(fit.cross(z, fit.y), [z, mean], exercise):  # type: ignore[arg-type]
                shares = (
                    exercise.algebra.monomial(p / fit.gram[0][0]) for p in atoms.summands(cross)
                )
                slope = t.add(share.term for share in shares)
                yield Move(E(fit.slopes[0]), slope, "omitted-variable bias", (), "fact", _LAST)

    def _rescalings(self) -> Iterator[Move]:
        """The slope and SSR of a line in other units, from those of the model. These are no
        standard results, so `Planner.with_lemmas` shows each that a plan uses."""
        exercise, own = self.exercise, self.exercise.fit
        lines = [fit for fit in self._fits if fit.is_simple and is_ordinary(fit)]
        for fit in lines[1:] if own in lines else ():
            (x,), (slope,), y = own.regressors, own.slopes, own.y
            names = {
                exercise.key(own.cross(x, y)): slope * own.cross(x, x),
                exercise.key(own.cross(y, y)): own.ss_residual + slope**2 * own.cross(x, x),
            }
            cross, spread, total = (
                sums.of_variables(each, list(map(atoms.unfolded, each.args)), exercise) or each
                for each in (fit.response_sums[0], fit.gram[0][0], fit.cross(fit.y, fit.y))
                if isinstance(each, t.Named)
            )
            pairs = (fit.slopes[0], cross / spread), (fit.ss_residual, total - cross**2 / spread)
            for name, value in pairs if spread != t.ZERO else ():
                new = exercise.simplified(exercise.replaced(value, names))
                if {a for a in atoms.atoms(new) if a.is_of_sample} in ({slope}, {own.ss_residual}):
                    yield Move(name, new, "", (), "lemma", _LAST)

    def _is_in_vocabulary(self, old: t.Term, new: t.Term, about_errors: bool) -> bool:
        """Correlations and the hat matrix are detours unless the exercise has them, and so is a
        further regression unless it speaks of the estimates."""
        brought = _letters(atoms.visible(new)) - _letters(atoms.visible(old))
        if "h" in brought - self._letters and not self.exercise.fit.regressors:
            return False
        if about_errors:
            return isinstance(old, t.Moment) or brought & {"δ"} <= self._letters
        if labels(atoms.visible(new)) - self._labels:
            has_estimates = any(map(self.exercise.is_asked, self.exercise.fit.estimates))
            return has_estimates or self._needs_errors or "SE" in self._letters
        return brought & {"r", "h"} <= self._letters

    def _is_mentioned(self, fit: Estimator) -> bool:
        is_small = len(fit.regressors) <= MAX_CLOSED_FORM_REGRESSORS
        return is_small and not self._parts.isdisjoint({*fit.estimates, fit.ss_total})

    @cached
    def _needs_errors(self) -> bool:
        return any(
            isinstance(part, t.Moment | t.Limit | t.Distribution)
            or part in self.exercise.fit.coefficients
            for part in self._parts
        )

    @cached
    def _fits(self) -> list[Estimator]:
        """The regressions that the exercise speaks of, and those that partial out a regressor."""
        own = self.exercise.fit
        fits: list[Estimator] = [own]
        if 1 < len(own.regressors) <= MAX_CLOSED_FORM_REGRESSORS:
            fits += [partial_regression(own, x) for x in own.regressors]
        for label in sorted(self._labels - {fit.notation.label for fit in fits}):
            fits.append(self._other_regression(label))
        return fits

    def _other_regression(self, label: str) -> Estimator:
        own, formula = self.exercise.fit, Model(label).parsed
        defined = {
            t.Element(name.name, t.UNIT): t.substitute(name, dict.fromkeys(name.free, t.UNIT))
            for name in (hypothesis.left for hypothesis in self.exercise.given)
            if isinstance(name, t.Named) and name.free
        }
        y, *regressors = (t.substitute(v, defined) for v in (formula.response, *formula.regressors))
        formula = Formula(y, tuple(regressors), formula.intercept)
        return own.but(formula=formula, notation=replace(own.notation, label=label))
