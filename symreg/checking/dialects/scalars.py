"""A link in scalar notation: the author's names over the built-in ones, in the author's setup."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, combinations_with_replacement, islice
from typing import Any

from symreg.checking.dialects import moments
from symreg.checking.dialects.conventions import Choices, of_statistics
from symreg.checking.dialects.glossary import Glossary
from symreg.checking.dialects.reading import (
    SCREENS,
    Kind,
    Reading,
    Scenario,
    Screen,
    by_side,
    may_hold_on,
)
from symreg.checking.dialects.scalar_names import ConventionLayer
from symreg.checking.dialects.shorthand import apart, for_scalars
from symreg.checking.dialects.unknown_names import NO_MODEL, algebra_layer, unknown_layer
from symreg.checking.links import Link
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.numbers import Undefined
from symreg.kernel.ruling import Ruling, refute
from symreg.model import statistics
from symreg.model.estimators import Estimator
from symreg.model.population import in_population
from symreg.model.process import SIGMA
from symreg.model.regression import Regression
from symreg.names import letters
from symreg.names.columns import column_layer, columns_of
from symreg.names.definitions import Definitions
from symreg.names.hypotheses import for_every_observation
from symreg.names.matrix_letters import spelt
from symreg.names.relations import links
from symreg.names.resolver import Resolver
from symreg.names.roles import DRAWN, Roles
from symreg.names.standard import STANDARD
from symreg.notation.identifiers import Identifier
from symreg.notation.limits import INDICES
from symreg.notation.symbols import COMPARISONS
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text
from symreg.search.examples import examples
from symreg.verification.counterexamples import describe
from symreg.verification.setups import Setup, build

_SCREEN_TRIES, _SCREEN_STEPS = 10, 300_000  # for all the screening of one link
_RANDOM = DRAWN | moments.NOISE


@dataclass(frozen=True, eq=False)
class ScalarReading(Reading):
    setup: Setup
    fit: Estimator
    trial: tuple[tuple[t.Term, t.Term], ...] = ()  # each estimate that is written as b₀ or a is

    def _decide(self, work: int) -> Ruling:
        return _decide(self.claim, self.setup, work)

    def counterexample(self) -> Text:
        found = self.ruling.counterexample
        return describe(found) if found else self.ruling.reason

    def supposing(self, fact: t.Relation) -> "ScalarReading":
        return replace(self, setup=replace(self.setup, hypotheses=(*self.setup.hypotheses, fact)))

    def zero(self) -> t.Term:
        return t.ZERO

    def screen(self) -> Screen:
        if isinstance(self.claim.right, t.Distribution):
            return lambda claim: claim.left == self.claim.left
        problem = self.setup.problem(self.claim)
        failing: dict[int, Evaluator] = {}  # by n, since at any one n many edits are alike
        for example in islice((each for each in examples(problem) if each.n > 3), _SCREEN_TRIES):
            evaluator = Evaluator(example, problem.setting, _SCREEN_STEPS)
            if example.n not in failing and refute(problem, evaluator):
                failing[example.n] = evaluator
            if len(failing) == SCREENS:
                break
        if not failing and (found := self.ruling.counterexample):
            failing[0] = Evaluator(found.example, problem.setting, _SCREEN_STEPS)

        def may_hold(edited: t.Relation) -> bool:
            with suppress(Undefined, SymregError, LookupError):
                claim = edited.map(self.setup.interpret)
                return all(may_hold_on(claim, evaluator) for evaluator in failing.values())
            return False

        return may_hold

    def confusions(self, name: t.Term) -> Iterator[tuple[Kind, t.Term]]:
        fit = self.fit
        if fit is NO_MODEL:
            given = (self.claim, *self.setup.hypotheses)
            used = _letters(*(side for each in given for side in each.sides))
            if isinstance(name, t.Symbol):
                namesakes = (x for x in sorted(used - {name.name}) if x[:2] == name.name[:2])
                yield from (("number", t.Symbol(each)) for each in namesakes)
            return
        row = next(iter(name.free)) if len(name.free) == 1 else t.Index("i")
        row = t.Index("i") if row == t.UNIT else row
        y, xs, error = fit.y, fit.regressors, self.setup.regression.error
        groups: list[tuple[Kind, Sequence[t.Term]]] = [
            *(("hat", pair) for pair in zip(fit.estimates, fit.coefficients, strict=True)),
            ("hat", (y[row], fit.fitted[row])),
            ("hat", (error[row], fit.residual[row])),
            *(("bar", (each[row], statistics.mean(each))) for each in (*xs, y, fit.residual)),
            ("bar", (fit.fitted[row], statistics.mean(y))),
            *(("bar", (each, statistics.mean(each))) for each in (*xs, y) if each == name),
            ("variable", [each[row] for each in (*xs, y)]),
            ("variable", [statistics.mean(each) for each in (*xs, y)]),
            ("number", fit.estimates),
            ("number", fit.coefficients),
        ]
        for kind, group in groups:
            yield from ((kind, other) for other in group if name in group and other != name)
        yield from of_statistics(name, fit)
        if isinstance(name, t.Element) and name.name.accent:  # a hat that nothing defines
            yield from (
                ("hat", x[row]) for x in xs if t.sequences(x) == {t.Name(name.name.base.lower())}
            )
        if isinstance(name, t.Named) and name.args and name.name.base in ("S", "s"):
            variables = [
                *dict.fromkeys([*xs[:2], y, *(x for x in name.args if x.free == {t.UNIT})])
            ]
            for others in combinations_with_replacement(variables, len(name.args)):
                if others != name.args:
                    yield "variable", _of_variables(name, others)

    @property
    def factors(self) -> Sequence[t.Term]:
        """The xᵢ that the chain rule brings."""
        return [each[t.Index("i")] for each in self.fit.regressors]

    @property
    def df_residual(self) -> t.Term:
        return self.fit.df_residual

    def as_typed(self, term: t.Term) -> t.Term:
        model, scheme = self.setup.regression, self.case.scheme
        accent: Any = "" if self.has_beta_as_estimate else "hat"
        shown: dict[t.Term, t.Term] = {}
        for place, (base, label) in enumerate(scheme.letters if self.estimates else ()):
            shown[model.coefficients[place]] = t.Symbol(t.Name(base, sub=label))
            shown[model.estimates[place]] = t.Symbol(t.Name(base, accent, label))
        shown |= self.trial

        def typed(part: t.Term) -> t.Term | None:
            match part:
                case t.Named(name, gloss=model.error.gloss) if (
                    name == model.error.name and scheme.error
                ):
                    return replace(part, name=t.Name(scheme.error[0], sup=scheme.error[1:]))
                case t.Element(t.Name(base), position) if re.fullmatch(r"x[\d*]", base):
                    marks = {"sup" if base[1] == "*" else "sub": base[1]}
                    return t.Element(t.Name("x", **marks), position)  # type: ignore[arg-type]
            return shown.get(part, part if isinstance(part, t.Named) else None)

        return t.rewrite(term, typed)


def _of_variables(statistic: t.Named, variables: Sequence[t.Term]) -> t.Term:
    """S_xy for S_xx, or s_y for s_x, with the same divisor."""
    sums = [x for x in t.walk(statistic) if isinstance(x, t.Named) and x.name == t.Name("S")]
    other = statistics.centred_sum(variables[0], variables[-1])
    changed = t.substitute(statistic, {sums[-1]: other}) if sums else statistic
    return replace(changed, args=tuple(variables)) if isinstance(changed, t.Named) else changed


@lru_cache(maxsize=512)
def _decide(claim: t.Relation, setup: Setup, work: int) -> Ruling:
    return setup.decide(claim, expected=False, work=work)  # most readings are false


def read_scalars(link: Link, case: Scenario, glossary: Glossary, choose: Choices) -> ScalarReading:
    if case.dialect == "algebra":
        return _read_algebra(link, case, glossary)
    stated = (*case.given, *case.premises)
    seen = [name for each in (link, *stated) for name in each.names]
    seen += case.scheme.measured
    needed = glossary.needed_by(seen)
    seen += (defining := glossary.defining(seen))
    scheme = case.scheme
    deviations = (x for x in seen if x.base == "σ" and x.label in INDICES and not x.accent)
    if not all(map(glossary.find, deviations)):
        scheme = scheme.but(errors="heteroskedastic")
    elif link.may_need_normality and scheme.model.errors == "iid":
        scheme = scheme.but(errors="normal")
    model, conventions = scheme.regression, ConventionLayer(scheme, glossary, choose)
    entries = {
        entry.head.key: replace(entry, body=entry.body and for_scalars(entry.body))
        for entry in needed
        if not (
            entry.is_matrix
            or (entry.section is None and entry.head.name.base.lower() in columns_of(model))
        )
    }
    definitions = Definitions(entries)
    layers = (definitions.layer(), column_layer(model), conventions.layer(), STANDARD)
    sizes, trees = frozenset(glossary.sizes), [for_scalars(each.tree) for each in (link, *stated)]
    names = Resolver(model, model, (*layers, unknown_layer(seen)), sizes, informal=True)
    if link.is_about_chance:
        variables = _variables(seen, [*link.names, *defining], _RANDOM | glossary.errors)
        names.roles = Roles(variables | letters.written_variables([], trees, names))
    names = conventions.about_fit(names, link)
    own, *others = names.for_formulas(trees)
    claim = moments.with_moments(links(trees[0], own)[0], model.setting, choose)

    hypotheses: list[t.Relation] = []
    unread, bound = [], {*columns_of(model), *glossary.constants, *glossary.errors}
    for place, (tree, resolver) in enumerate(zip(trees[1:], others, strict=True)):
        try:
            read = _hypotheses(links(tree, resolver)[0], model.setting.random)
            build(model, for_every_observation([*hypotheses, *read]))
        except SymregError:
            unread.append(stated[place])
            continue
        hypotheses += read
        if place < len(case.given):
            bound |= {name.base for name in _letters(*read[0].sides)}
    assumed = list(map(unicode, hypotheses))
    if scheme.model.errors == "normal" != case.scheme.model.errors:
        assumed.append("normal errors")
    noise = moments.NOISE | glossary.errors if case.tacit else frozenset()
    facts = [*_facts(claim, hypotheses, model, noise, choose)]
    setup = build(model, for_every_observation([*hypotheses, *facts, *case.facts], [claim]))
    known = {t.N.name, t.PI.name, SIGMA.name, *(each.name for each in model.coefficients)}
    known |= {t.Name(base, sub=label) for base, label in glossary.trial}
    left, right = (
        frozenset(name for name in _letters(side) - known if name.accent or name.base not in bound)
        for side in claim.sides
    )
    _refuse_unknown_chance(claim, left | right, link)
    estimates: dict[t.Term, t.Term] = dict(zip(model.estimates, model.coefficients, strict=True))
    assumed += map(unicode, (*facts, *case.facts) if case.tacit else facts)
    return ScalarReading(
        case,
        claim,
        choose.made,
        by_side(left, right, defining),
        tuple(assumed),
        tuple(unread),
        estimates,
        setup,
        names.fit,
        tuple(_trial(link, names.fit, glossary, model.intercept)),
    )


def _trial(
    link: Link, fit: Estimator, glossary: Glossary, intercept: bool
) -> Iterator[tuple[t.Term, t.Term]]:
    for name in link.names:
        place = glossary.trial.get((name.base, name.label), -1) - (not intercept)
        if 0 <= place < fit.p:
            yield fit.estimates[place], t.Symbol(spelt(name))


def _read_algebra(link: Link, case: Scenario, glossary: Glossary) -> ScalarReading:
    """Every name is a letter, and every variable at every index a variable of its own."""
    has_sum = any(node.kind == "fold" or node.text == "bar" for node in link.tree.walk())
    if link.has_limit or link.operator not in COMPARISONS or (has_sum and link.is_about_chance):
        raise link.tree.error("it needs a model")
    trees = [apart(for_scalars(x.tree)) for x in (link, *case.premises)]
    layer = algebra_layer(link, case.premises)
    names = Resolver(NO_MODEL, NO_MODEL, (layer,), frozenset(glossary.sizes), informal=True)
    formulas = zip(trees, names.for_formulas(trees), strict=True)
    claim, *premises = (links(tree, resolver)[0] for tree, resolver in formulas)
    if any(isinstance(part, t.Derivative) for part in t.walk(*claim.sides)):
        raise link.tree.error("its names may depend on the variable of the derivative")
    left, right = (frozenset(_letters(side) - {t.N.name}) for side in claim.sides)
    assumed, setup = tuple(map(unicode, premises)), build(NO_MODEL, tuple(premises))
    return ScalarReading(case, claim, {}, (left, right), assumed, (), {}, setup, NO_MODEL)


def _variables(
    seen: Sequence[Identifier], own: Sequence[Identifier], random: frozenset[str]
) -> set[str]:
    """The letters that are random variables in a link about chance."""
    bare = {name.base for name in own if name.is_bare}
    indexed = {name.base for name in seen if name.label in INDICES}
    return (bare & random) | (indexed & (random | {"x"}))


def _letters(*terms: t.Term) -> set[t.Name]:
    return {part.name for part in t.walk(*terms) if isinstance(part, t.Symbol | t.Element)}


def _hypotheses(stated: t.Relation, random: frozenset[t.Name]) -> list[t.Relation]:
    """A moment of other variables is the population's, and a covariance is off the diagonal."""
    for moment in moments.written_moments(stated.left):
        parts = t.walk(moment, stop=t.Named)
        if any(isinstance(part, t.Element) and part.name not in random for part in parts):
            return [stated.map(lambda side: in_population(side, t.sequences(side)))]
    return [stated] if stated.right.free or stated.operator != "=" else [stated, *_apart(stated)]


def _apart(relation: t.Relation) -> list[t.Relation]:
    free = sorted(relation.free - {t.UNIT}, key=lambda index: index.letter)
    return [t.Relation(i, "!=", j) for i, j in combinations(free, 2)]


def _facts(
    claim: t.Relation,
    given: Sequence[t.Relation],
    model: Regression,
    noise: frozenset[str],
    choose: Choices,
) -> Iterator[t.Relation]:
    """`noise` are the letters of the errors that are tacitly uncorrelated."""
    if _apart(claim) and choose("indices", "any", "distinct") == "distinct":
        yield from _apart(claim)
    is_drawn = any(not each.is_of_sample for each in moments.written_moments(*claim.sides))
    if noise and (is_drawn or any(isinstance(part, t.Limit) for part in t.walk(*claim.sides))):
        yield from moments.uncorrelated_noise(claim, given, model, noise)


def _refuse_unknown_chance(claim: t.Relation, unbound: frozenset[t.Name], link: Link) -> None:
    """An undefined X or θ̂ is no constant in a moment or a limit, as the kernel would take it."""
    inside = [part for part in t.walk(*claim.sides) if isinstance(part, t.Moment | t.Limit)]
    symbols = {part.name for part in t.walk(*inside) if isinstance(part, t.Symbol)}
    spreads = (x for x in inside if isinstance(x, t.Moment) and x.kind != "E")
    alone = _letters(*(x for each in spreads for x in each.operands if not t.sequences(x)))
    for name in sorted(_letters(*inside) & unbound):
        if (
            name.accent
            or (name in alone and name.sub)
            or name.base[1:]
            or (name in symbols and (name.base.isupper() or name.base == "ȳ"))
        ):
            raise link.tree.error(f"{unicode(t.Symbol(name))} may be a random variable")
