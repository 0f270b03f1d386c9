"""Var(x) and Cov(xᵢ, yᵢ) are moments of the population to some authors, of the sample to others."""

from collections.abc import Sequence
from itertools import combinations

from symreg.checking.dialects.conventions import Choices
from symreg.kernel import terms as t
from symreg.kernel.setting import Setting
from symreg.model import statistics
from symreg.model.population import in_population
from symreg.model.regression import Regression

NOISE = frozenset("uvwεeωνηξζ")  # the usual letters of errors
_SAMPLE = ("of the sample, over n − 1", "of the sample, over n")


def with_moments(claim: t.Relation, setting: Setting, choose: Choices) -> t.Relation:
    """The claim with each moment of one row as the reading chooses to take it."""
    moments = [each for each in written_moments(*claim.sides) if _is_of_one_row(each)]
    if all(each.free and _is_random(each, setting, every=True) for each in moments):
        return claim
    # With x fixed Var(xᵢ) would be 0, and so would any slip beside it.
    as_written = all(
        not each.free or each.kind == "E" or _is_random(each, setting) for each in moments
    )
    options = ["as written"] * as_written + ["of the population"] * any(m.free for m in moments)
    if any(not each.free for each in moments) and all(_is_random(x, setting) for x in moments):
        options.append("given x")
    if any(side.is_of_sample for side in claim.sides):
        options += _SAMPLE
    meaning = choose("moments", *options)

    def taken(part: t.Term) -> t.Term | None:
        if not isinstance(part, t.Moment) or part not in moments:
            return None
        return _taken(part, meaning)

    return claim if meaning == "as written" else claim.map(lambda side: t.rewrite(side, taken))


def written_moments(*terms: t.Term) -> list[t.Moment]:
    """Those that are inside no sum and no other moment."""
    parts = t.walk(*terms, stop=(t.Fold, t.Moment, t.Limit))
    return [part for part in parts if isinstance(part, t.Moment)]


def _is_of_one_row(moment: t.Moment) -> bool:
    rows = frozenset().union(*[operand.free for operand in moment.operands])
    row = in_population(moment, t.sequences(moment))
    is_of_sample = moment.is_of_sample and rows != {t.UNIT}  # but Var(ŷ) is of all its rows
    return len(rows) == 1 and not (moment.conditional or is_of_sample or row.free)


def _is_random(moment: t.Moment, setting: Setting, every: bool = False) -> bool:
    """Whether each operand has the response or the error, or with `every` nothing else."""
    if every:
        parts = t.walk(*moment.operands, stop=t.Named)
        return all(map(setting.is_random, (p for p in parts if isinstance(p, t.Element | t.Named))))
    return all(map(setting.is_random, moment.operands))


def _taken(moment: t.Moment, meaning: str) -> t.Term:
    if meaning == "given x":
        return t.Moment(moment.kind, moment.operands, True)
    terms = [t.substitute(each, dict.fromkeys(each.free, t.UNIT)) for each in moment.operands]
    if meaning == "of the population":
        return t.Moment(moment.kind, tuple(terms))
    if moment.kind == "E":
        return statistics.mean(terms[0])
    divisor = t.N - 1 if meaning == _SAMPLE[0] else t.N
    return statistics.centred_sum(terms[0], terms[-1]) / divisor


def averages_fixed(setting: Setting, *terms: t.Term) -> bool:
    """Whether a moment is taken of fixed data, as in E[x̄], whose author may think them random."""
    moments = (part for part in t.walk(*terms) if isinstance(part, t.Moment))
    indexed = (t.sequences(o) for each in moments for o in each.operands if t.UNIT not in o.free)
    return any(names and names.isdisjoint(setting.random) for names in indexed)


def uncorrelated_noise(
    claim: t.Relation, given: Sequence[t.Relation], model: Regression, letters: frozenset[str]
) -> list[t.Relation]:
    """That each error has mean 0 and covaries with no other variable, unless that is written."""
    sides = [side for each in (claim, *given) for side in each.sides]
    columns = t.sequences(model.y, *model.regressors) | model.setting.positive
    others = [t.Element(name, t.UNIT) for name in sorted(t.sequences(*sides) - columns)]
    noise = [each for each in others if each.name.base in letters]
    pairs: list[tuple[t.Term, t.Term]] = [(model.error, each) for each in others]
    pairs += [(each, x) for each in noise for x in model.regressors]
    pairs += [pair for pair in combinations(others, 2) if not {*pair}.isdisjoint(noise)]
    moments = [t.Moment("Cov", pair) for pair in pairs] + [t.Moment("E", (v,)) for v in noise]
    stated = written_moments(claim.right, *(each.left for each in given))
    taken = {t.sequences(each) for each in stated if each.kind != "Var"}
    return [t.Relation(each, "=", t.ZERO) for each in moments if t.sequences(each) not in taken]
