"""Plans for limits: write the statistic in sample means, take their limits, and apply Slutsky."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from symreg.derivations.limit_theorems import CENTRAL_LIMIT, SLUTSKY
from symreg.derivations.matrices.planner.algebra import (
    Monomial,
    Word,
    everywhere,
    factors,
    fingerprint,
    identity,
    is_number,
    is_square,
    monomial,
    multiplied_out,
    product,
    put_in,
    shape,
    size,
    summands,
    tidy,
    transposed,
    visible,
    zero,
)
from symreg.derivations.matrices.planner.facts import Fact, projected
from symreg.derivations.matrices.planner.plans import (
    FORMS,
    HENCE,
    Calculation,
    Plan,
    Planner,
    Remark,
    chain,
    line,
    one_step,
    onward,
)
from symreg.derivations.matrices.planner.rules import row
from symreg.derivations.matrices.planner.search import COMFORTABLE, Line, reachable
from symreg.derivations.matrices.suppositions import one_sample
from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, Distribution, Limit, Moment, N, Name, Named, Relation, Term
from symreg.kernel.theorems import LARGE_NUMBERS
from symreg.model.matrices import entry
from symreg.model.process import SIGMA
from symreg.model.statistics import sqrt
from symreg.report.blocks import Text, listed

_I = t.Index("i")


class Written(NamedTuple):
    """A statistic in products of the regressors, instruments and errors, and the way there."""

    form: Term
    way: Calculation

    def ending_in(self, means: Term) -> Plan:
        statistic, lines = self.way
        if not lines and size(statistic) >= size(means):
            return []
        last = line(means, ("multiply and divide by powers of ", N))
        aim = Remark("Write the statistic in sample means.")
        return [aim, Calculation(statistic, [*lines, last])]


def limit(planner: Planner, link: Relation) -> Plan | None:
    match link, [part for part in visible(link.left) if isinstance(part, Limit)]:
        case Relation(statistic, "→d", Distribution("normal", (mean, variance))), []:
            return None if summands(mean) else _in_law(planner, link, statistic, variance)
        case Relation(operator="="), [Limit("plim") as only]:
            return _in_probability(planner, link, only)
    return None


def _in_probability(planner: Planner, link: Relation, asked: Limit) -> Plan | None:
    limits = Limits(planner, link)
    if (found := _in_data(planner, asked.operand)) is None:
        return None
    if not summands(found.form):
        return [found.way, HENCE, one_step(link, "the statistic is 0 in every sample")]
    opening = found.ending_in(_in_means(found.form, lambda part: part))
    split, values = (_in_means(found.form, image) for image in (partial(Limit, "plim"), limits.of))
    is_sum = any(isinstance(part, t.Sum) for part in visible(asked))
    if isinstance(split, Limit) and limits.plan and (is_sum or not opening):
        opening, lines = [], limits.plan.pop().lines
    elif size(split) <= COMFORTABLE:
        why = (SLUTSKY, ": a limit passes through sums, products and inverses")
        lines = [line(split, why), line(values, limits.reason)]
    else:
        lines = [line(values, (SLUTSKY, ", with ", limits.reason))]
    opening += limits.lemmas("Take the limit of each mean.")
    lines = [each._replace(term=put_in(link.left, {asked: each.term})) for each in lines]
    if (reached := lines[-1].term) != link.right:
        if (algebra := limits.algebra(reached, link.right)) is None:
            return None
        lemmas, more = onward(reached, link.right, algebra)
        opening, lines = [*opening, *lemmas], [*lines, *more]
    return [*opening, *([HENCE] if opening else []), Calculation(link.left, lines)]


def _in_law(planner: Planner, link: Relation, statistic: Term, variance: Term) -> Plan | None:
    """The statistic must be a matrix that has a limit, times Z′ε/√n."""
    limits, error = Limits(planner, link), planner.claim.model.error
    if (found := _in_data(planner, statistic)) is None:
        return None
    written = found.form
    whole = monomial(written)
    if products := [pair for pair in whole.scalars if error in visible(pair[0]) and pair[1] == 1]:
        others = tuple(pair for pair in whole.scalars if pair != products[0])
        whole = Monomial(whole.coefficient, others, (*whole.word, *factors(products[0][0])))
    match whole.word:
        case (*word, m.Transpose(data), last) if last == error:
            front = whole._replace(word=tuple(word)).times(monomial(sqrt(N)))
        case _:
            return None
    matrix, scaled = front.written(shape(written).rows), product(m.Transpose(data), error) / sqrt(N)
    is_bare = front == Monomial()
    means = scaled if is_bare else product(_in_means(matrix, lambda part: part), scaled)
    opening = found.ending_in(means)
    before, after = (_in_means(each, limits.of) for each in (matrix, transposed(matrix)))
    opening += limits.lemmas(("Take the limit of each mean before ", scaled, "."))
    terms = t.multiply(_draw(data), _draw(error))
    if summands(limits.moment(terms, data, error)):
        return None
    spread = limits.moment(t.multiply(_draw(error) ** 2, *factors(_outer(data, data))), data, error)
    sampled = Relation(scaled, "→d", Distribution("normal", (zero(scaled), spread)))
    aim: Text = (
        "The vector ",
        product(m.Transpose(data), error),
        " is a sum of the independent terms ",
        terms,
        ", with",
    )
    opening += [*limits.lemmas(aim), HENCE]
    if is_bare and spread == variance:
        return [*opening, one_step(link, CENTRAL_LIMIT)]
    sandwich = spread if is_bare else product(*factors(before), spread, *factors(after))
    opening.append(one_step(sampled, CENTRAL_LIMIT))
    tends = ("The matrix that multiplies it tends to ", before, ". So")
    if fingerprint(sandwich) == fingerprint(variance):
        return [*opening, Remark(tends), one_step(link, SLUTSKY)]
    algebra = limits.algebra(sandwich, variance)
    aim = (tends, " the limit law has the variance")
    return algebra and [
        *opening,
        Remark(aim),
        *algebra,
        Remark("Therefore"),
        one_step(link, SLUTSKY),
    ]


def _in_data(planner: Planner, statistic: Term) -> Written | None:
    sample = Planner(one_sample(planner.claim), planner.lemmas, planner.allows)
    model, is_random = sample.claim.model, sample.claim.setting.is_random
    stated = visible(*(side for each in planner.claim.given for side in each.sides))
    random = model.response if model.response in stated else model.error
    is_split = any(isinstance(part, m.Selector) for part in t.walk(statistic))

    def is_raw(form: Term) -> bool:
        names = [p for p in visible(form) if isinstance(p, Named | m.Matrix | t.Sum | m.Norm)]
        is_open = all(
            name == random or not (is_random(name) or _is_derived(name)) for name in names
        )
        return is_open and multiplied_out(form) == form and not (is_split and model.design in names)

    book = sample.book(Relation(statistic, "∼", statistic))
    raw = (n for n in islice(reachable(book, book.plain(statistic)), FORMS) if is_raw(n.term))
    if (node := min(raw, key=lambda each: (size(each.term), each.cost), default=None)) is None:
        return None
    form, lines = node.term, chain(book, statistic, node.forward()).lines if node.parent else []
    if names := tuple(part for part in visible(form) if projected(part)):
        form = multiplied_out(tidy(_unfolded(form)))
        lines.append(line(form, ("write out ", listed(names))))
    return Written(form, Calculation(statistic, lines))


def _is_derived(name: Term) -> bool:
    """Whether it is a statistic that has to be written out. A projection is, at the end."""
    if not isinstance(name, Named):
        return not isinstance(name, m.Matrix)
    is_block = any(isinstance(part, m.Selector) for part in visible(name.value))
    return not (is_block or projected(name)) and N in t.walk(name.value)


def _unfolded(term: Term) -> Term:
    return everywhere(
        term, lambda p: _unfolded(p.value) if isinstance(p, Named) and projected(p) else None
    )


def _in_means(term: Term, image: Callable[[Term], Term]) -> Term:
    """With the image of each mean A′B/n, and of each number that depends on n alone."""

    def of_word(word: Word) -> tuple[int, list[Term]]:
        """The power of n that is taken out, and the factors that are left."""
        match word:
            case ():
                return 0, []
            case (m.Transpose(a), b, *rest) if shape(b).rows == N == shape(a).rows:
                order, piece = 1, image(product(word[0], b) / N)
            case (t.Pow(base, exponent), *rest) if m.as_rational(exponent) == -1:
                order = -max(of_part(part)[0] for part in summands(base))
                piece = m.inverse(of_sum(base, -order))
            case (piece, *rest) if not _data(piece):
                order = 0
            case _:
                raise LimitError("the statistic is not a function of means")
        more, pieces = of_word(tuple(rest))
        return order + more, [piece, *pieces]

    def of_part(part: Monomial) -> tuple[int, Monomial, list[Term]]:
        order, pieces = of_word(part.word)
        scale = Monomial(part.coefficient)
        for base, power in part.scalars:
            if m.has_matrices(base):
                more, inner = of_word(factors(base))
                order += more * power
                pieces[:0] = (
                    inner
                    if power == 1 and not pieces
                    else [product(*inner) ** power if power != 1 else product(*inner)]
                )
            elif base == N:
                order += power
            else:
                scale = scale.times(Monomial(scalars=((base, power),)))
        return order, scale, pieces

    def of_sum(whole: Term, order: int) -> Term:
        found = []
        for own, scale, pieces in map(of_part, summands(whole)):
            scale = scale.times(Monomial(scalars=((N, own - order),)))
            number = scale._replace(coefficient=abs(scale.coefficient)).scale
            number = image(number) if N in t.walk(number) else number
            front = [] if number == ONE else [number]
            rest = pieces or ([] if front and is_number(whole) else [identity(shape(whole).rows)])
            body = product(*front, *rest) if number != t.ZERO else zero(whole)
            found.append(-body if scale.coefficient < 0 else body)
        return t.add(found)

    return of_sum(term, 0)


class Limits:
    """The limits of the means in one statistic. `plan` derives those that are not given."""

    def __init__(self, planner: Planner, asked: Relation) -> None:
        self._asked, self._wanted = asked, visible(tidy(asked.right))
        self.planner, self.plan = planner, list[Calculation]()
        self._reasons: dict[Text, None] = {}
        self._values: dict[Term, Term] = {}
        self._symmetric: set[Term] = set()

    @property
    def reason(self) -> Text:
        return listed(self._reasons or ["the limits above"])

    def lemmas(self, aim: Text) -> Plan:
        """Those that have not yet been handed out, after a sentence."""
        found, self.plan = self.plan, []
        return [Remark(aim), *found] if found else []

    def of(self, mean: Term) -> Term:
        if mean not in self._values:
            self._values[mean] = self._found(mean)
        return self._values[mean]

    def _found(self, mean: Term) -> Term:
        limit = Limit("plim", mean)
        match mean:
            case t.Div(t.Mul((m.Transpose(a), b)), t.N):
                pass
            case _:
                part = monomial(mean)
                constant = part._replace(
                    scalars=tuple(p for p in part.scalars if N not in t.walk(p[0]))
                )
                value = constant.scale if self._equal(limit, constant.scale) else t.ZERO
                self._reasons[Relation(limit, "=", value)] = None
                return value
        mirror = product(m.Transpose(b), a) / N
        stated = {
            tidy(x): y
            for h in self.planner.claim.given
            if h.operator == "="
            for x, y in (h.sides, h.sides[::-1])
        }
        if tidy(limit) in self._wanted and tidy(limit) not in stated:
            value = limit
        elif tidy(limit) in stated:
            value = stated[tidy(limit)]
            self._reasons["the hypotheses"] = None
        elif a != b and (
            mirror in self._values
            or tidy(Limit("plim", mirror)) in stated
            or a == self.planner.claim.model.error
        ):
            value = transposed(self.of(mirror))
        else:
            moment = Moment("E", (_outer(a, b),))
            value, lines = self._value(moment, a, b)
            why: Text = LARGE_NUMBERS
            if not lines and not any(isinstance(p, Moment) for p in visible(*self._asked.sides)):
                value = self.planner.named(moment, Name("Q", sub=_label(a) + _label(b)))
                why = (why, ", writing ", value, " for ", moment)
            self.plan.append(Calculation(limit, [line(moment if lines else value, why), *lines]))
            self._reasons["the limits above"] = None
        if a == b:
            self._symmetric.add(value)
        return value

    def moment(self, operand: Term, *data: Term) -> Term:
        """Its mean in the population, which is shown in the plan if there is anything to show."""
        value, lines = self._value(moment := Moment("E", (operand,)), *data)
        if lines:
            self.plan.append(Calculation(moment, lines))
        return value

    def _value(self, moment: Moment, *data: Term) -> tuple[Term, list[Line]]:
        for value, reason in (
            () if tidy(moment) in self._wanted else self._candidates(moment, *data)
        ):
            if self._equal(moment, value):
                return value, [line(value, reason)]
        return moment, []

    def _candidates(self, moment: Moment, a: Term, b: Term) -> Iterator[tuple[Term, Text]]:
        claim = self.planner.claim
        error = claim.model.error
        for each in (h for h in claim.stated if h.operator == "="):
            for side, value in (each.sides, each.sides[::-1]):
                if (
                    isinstance(side, Limit | Moment)
                    and not getattr(side, "conditional", False)
                    and _data(side) == _data(a) | _data(b)
                ):
                    yield from (
                        (x, "by hypothesis" if side == moment else ("by hypothesis, ", each))
                        for x in (value, transposed(value))
                    )
        if a == b == error:
            yield SIGMA**2, ("the errors have mean zero and variance ", SIGMA**2)
        elif b == error:
            given = ("iterated expectations: given ", _draw(a), ", the error has ")
            yield zero(moment), (given, "mean zero")
            if is_square(moment) and self._equal(moment, SIGMA**2 * Moment("E", (_outer(a, a),))):
                mean = product(m.Transpose(a), a) / N
                value, lines = self._value(Moment("E", (_outer(a, a),)), a, a)
                spread = value if lines and mean not in self._values else self.of(mean)
                self._symmetric.add(spread)
                yield SIGMA**2 * spread, (given, "variance ", SIGMA**2)

    def _equal(self, first: Term, second: Term) -> bool:
        return shape(first) == shape(second) and self.planner.holds(Relation(first, "=", second))

    def algebra(self, first: Term, second: Term) -> Plan | None:
        facts = [Fact(m.Transpose(each), each, forced=True) for each in self._symmetric]
        return Planner(self.planner.claim, facts, lambda _: False).equation(
            Relation(first, "=", second)
        )


def _data(term: Term) -> set[Term]:
    """The matrices and vectors whose rows it is made of. The errors count as one."""
    if isinstance(term, Named) and not term.args and shape(term).rows == N:
        return {term}
    if isinstance(term, m.Matrix | m.Ones):
        return {term} if shape(term).rows == N else set()
    return set().union(*map(_data, term.children))


def _label(data: Term) -> str:
    """As in Q_XZ, or for two blocks Q₁₂."""
    return data.name.sub or data.name.base if isinstance(data, m.Matrix | Named) else "ι"


def _draw(data: Term) -> Term:
    """Its row i, as a column."""
    if isinstance(data, m.Ones):
        return ONE
    assert isinstance(data, m.Matrix | Named)
    return entry(data, _I) if shape(data).columns == ONE else row(data, _I)


def _outer(a: Term, b: Term) -> Term:
    if a == b and shape(a).columns == ONE:
        return _draw(a) ** 2
    return t.multiply(_draw(a), transposed(_draw(b)))
