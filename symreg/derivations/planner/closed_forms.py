"""The search for a short closed form. Whatever it returns, the kernel has proved equal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations_with_replacement

from symreg.derivations.planner.wording import Wording
from symreg.derivations.planner.writing import Word, bulk, length
from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.functions import Root
from symreg.kernel.indices import Delta, Item, Position
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import RationalFunction, Ring, Undecided, product
from symreg.kernel.sums import PowerSum
from symreg.model.formula import column, column_names
from symreg.model.regression import Regression
from symreg.model.statistics import sqrt, total
from symreg.verification.setups import Setup

MAX_MONOMIALS = 80
_SHORT, _HOPELESS = 6, 30  # between these lengths, another centring is worth a try


def closed_form(term: t.Term, regression: Regression, setup: Setup | None = None) -> t.Term:
    """The shortest equal term found without E, Var, Cov or derivatives; else the term itself."""
    best, setup = term, setup or Setup(regression, regression.setting)
    for centred, weight in _centrings(term, regression):
        with suppress(Undecided, LimitError):
            found = in_ring(partial(_candidates, term, setup, centred, weight))
            shorter = (form for form in found if best is term or length(form) < length(best))
            equal = (form for form in sorted(shorter, key=length) if _equal(term, form, setup))
            best = next(equal, best)
        if best is not term and not _SHORT <= length(best) <= _HOPELESS:
            break
    return best


def _equal(term: t.Term, form: t.Term, setup: Setup) -> bool:
    return setup.decide(t.Relation(term, "=", form), refute=False).status == "proved"


def _centrings(term: t.Term, model: Regression) -> Iterator[tuple[Sequence[t.Term], t.Term]]:
    """Which variables to centre, and under which weight."""
    own = [*model.regressors, *map(column, column_names(*model.regressors)), model.y]
    elements = (part for part in t.walk(term) if isinstance(part, t.Element))
    others = [t.Element(e.name, t.UNIT) for e in elements if e.name not in model.setting.positive]
    choices = [tuple(dict.fromkeys(own)), tuple(dict.fromkeys(own + others)), ()]
    for centred in dict.fromkeys(choices if model.intercept else reversed(choices)):
        for weight in dict.fromkeys([model.weight, t.ONE] if centred else [t.ONE]):
            yield centred, weight


def _candidates(
    term: t.Term, setup: Setup, centred: Sequence[t.Term], weight: t.Term, ring: Ring
) -> list[t.Term]:
    wording = Wording(ring, setup.regression, centred, weight, setup)
    ratio = wording.value(term)
    if not ratio.having(Root):
        # δ₁ₙ matters only if n = 1, where there may be nothing to define.
        edges = {v: ring.zero for v, delta in ratio.having(Delta) if not delta.gap.having(Position)}
        variants = dict.fromkeys([ratio.substitute(edges), ratio])
        return [_written(_with_words(variant, term, wording), wording) for variant in variants]
    # Take the root of the square, with its even factors outside. The kernel settles the sign.
    square = _with_words(wording.value(term**2), term, wording)
    outside = product(ring, (f ** int(k / 2) for f, k in square.factors[1]))
    front, inside = wording.writer.term(outside), square / outside**2
    split = t.multiply(front, sqrt(_written(inside, wording)))
    if inside.num.is_one():
        split = front / sqrt(_written(inside.denominator, wording))
    whole = sqrt(_written(square, wording))
    return [split, -split, whole, -whole]


def _written(ratio: RationalFunction, wording: Wording) -> t.Term:
    if len(ratio.num) + len(ratio.den) > MAX_MONOMIALS:
        raise Undecided("too long to be a closed form")
    return wording.writer.term(ratio)


def _with_words(ratio: RationalFunction, term: t.Term, wording: Wording) -> RationalFunction:
    """Bring in the model's names, one trade at a time, for as long as that shortens it."""
    if len(ratio.num) == len(ratio.den) == 1 and not wording.regression.setting.is_random(term):
        return ratio
    if len(ratio.num) > 4 * MAX_MONOMIALS:
        raise Undecided("too long to be a closed form")
    words = [(group, [wording.value(word) for word in group]) for group in _words(term, wording)]

    def size(ratio: RationalFunction) -> float:
        short = len(ratio.num) + len(ratio.den) <= MAX_MONOMIALS // 4
        return length(wording.writer.term(ratio)) if short else 100 + len(ratio.num)

    while True:
        # A new denominator would be a new condition, which the expression does not have.
        trades = (new for group in words for new in _trades(ratio, *group, wording))
        allowed = [new for new in trades if not (ratio.den**2) % new.den]
        hopeful = sorted((new for new in allowed if bulk(new) <= bulk(ratio)), key=bulk)[:4]
        if (best := min([ratio, *hopeful], key=size)) is ratio:
            return ratio
        ratio = best


def _trades(
    ratio: RationalFunction,
    words: Sequence[t.Term],
    values: Sequence[RationalFunction],
    wording: Wording,
) -> Iterator[RationalFunction]:
    """The ratio with each of the words in the place of one of its variables."""
    if not words:
        yield ratio
        return
    shared = [v for v, _ in values[0].having((Word, Item, PowerSum)) if v in ratio.variables]
    for variable in shared:
        trade = partial(wording.introduce, word=words[0], value=values[0], variable=variable)
        with suppress(Undecided):
            if (traded := trade(ratio)) is not None and len(traded.num) <= 2 * len(ratio.num) + 8:
                yield from _trades(traded, words[1:], [trade(v) or v for v in values[1:]], wording)


def _words(term: t.Term, wording: Wording) -> Iterator[Sequence[t.Term]]:
    """The names that may appear in the answer. Those in one group come in together."""
    model, indices = wording.regression, sorted(term.free - {t.UNIT}, key=lambda i: i.letter)
    simpler = not isinstance(term, t.Named)
    if model.regressors and simpler:
        yield from ([model.hat(i, j)] for i, j in combinations_with_replacement(indices, 2))
    if not all(isinstance(x, t.Element) for x in model.regressors):
        yield [entry for k, row in enumerate(model.gram) for entry in row[k:]][::-1]
    if not model.setting.is_random(term):
        leverage = model.hat(t.UNIT, t.UNIT)
        if any(isinstance(part, t.Moment) for part in t.walk(term)) and model.regressors:
            yield [total((1 - leverage) ** 2)]
            if model.model.errors == "heteroskedastic":
                yield [total((1 - leverage) * model.setting.variance)]
        return
    slopes = model.slopes
    groups: list[Sequence[t.Term]] = [slopes, model.estimates[::-1]]
    groups += [[each[i]] for each in (model.residual, model.fitted, model.error) for i in indices]
    if any(coefficient in t.walk(term) for coefficient in model.coefficients):
        groups += [
            [model.cross(x, model.error) for x in model.regressors],
            [model.mean(model.error)],
        ]
    groups += [[model.error_variance]]
    if simpler:
        groups += [[model.ss_residual], [model.ss_explained], [model.r_squared]]
    yield from (g for g in groups if g and (simpler or all(w.height < term.height for w in g)))
