"""Rules for sums, products, means and centred sums. Each yields the moves for one atom."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from symreg.derivations.planner import atoms
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.expansion import MAX_TERMS, Expander, Monomial, TooLongError
from symreg.derivations.planner.moves import Move, termwise
from symreg.derivations.planner.results import DEVIATIONS, ONE_CENTRED, SHORTCUT
from symreg.kernel import terms as t
from symreg.model import statistics

ONE_SUM = "write as one sum"
_SHORTCUT = "the shortcut formula"
MAX_END_TERMS = 2  # the terms by which a sum may fall short of the sample at either end


def expansions(
    expander: Expander, operand: t.Term, of: Callable[[t.Term], t.Term]
) -> Iterator[tuple[t.Term, bool]]:
    """A linear operator taken term by term, and whether any brackets had to be multiplied out."""
    common, rest = expander.outside(operand)
    plain = len(atoms.summands(rest))
    if rest != operand and atoms.size(rest) <= 2:  # xᵢ − x̄ may stay whole
        yield common.times(of(rest)), False
    for each in expander.choices(rest):
        with suppress(TooLongError):
            terms = each.terms(rest)
            parts = (fixed.times(of(part.term)) for fixed, part in terms)
            total = t.add(each for part in parts for each in atoms.summands(part))
            yield common.times(total), len(terms) > plain


def linearity(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    if not isinstance(atom, t.Sum):
        return

    def summed(body: t.Term) -> t.Term:
        is_counted = body == t.ONE and (not atom.skip or atoms.is_whole(replace(atom, skip=None)))
        return _count(atom, exercise) if is_counted else replace(atom, body=body)

    expander = Expander(exercise.key, lambda part: atom.index in part.free)
    for new, is_expanded in expansions(expander, atom.body, summed):
        is_split = is_expanded or any(
            type(p) is t.Add and p.is_of_sample for p in atoms.subterms(new)
        )
        is_split &= is_expanded or isinstance(expander.outside(atom.body)[1], t.Add)
        words = "sum term by term" if is_split else "take constants out of the sum"
        if atom.index not in expander.monomial(atom.body).term.free:
            words = "the sum of a constant"
        yield termwise(atom, new, words, is_expanded, ONE_SUM)


def _count(fold: t.Fold, exercise: Exercise) -> t.Term:
    return exercise.simplified(fold.upper - fold.lower + (0 if fold.skip else 1))


def centring(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    """Sums of one or two variables, centred or not, in terms of means and centred sums."""
    if not atoms.is_total(atom):
        return
    body = t.substitute(atom.body, {atom.index: t.UNIT})
    if atoms.positions(body) != [t.UNIT] or t.UNIT in atoms.subterms(body):
        return
    for weight in dict.fromkeys([exercise.fit.weight, t.ONE]):
        monomial = exercise.algebra.monomial(atoms.over(body, weight))
        factors = monomial.factors
        if monomial.coefficient == 1 and all(t.UNIT in factor.free for factor in factors):
            for new, words, rank in _centred(factors, weight, exercise):
                fact = t.Relation(atom, "=", new)
                yield Move(
                    atom,
                    new,
                    words,
                    (fact,),
                    "definition" if not words and factors[1:] else "fact",
                    rank,
                )


def _centred(
    factors: list[t.Term], weight: t.Term, exercise: Exercise
) -> Iterator[tuple[t.Term, str, int]]:
    def variable(factor: t.Term) -> t.Term | None:
        first = atoms.summands(factor)[0]
        if exercise.agree(factor, first - statistics.mean(first, weight)):
            return first
        return factor if _is_variable(factor, exercise) else None

    variables = [found for factor in factors if (found := variable(factor)) is not None]
    if len(variables) < len(factors):
        return
    centred = sum(isinstance(factor, t.Add) for factor in factors)
    size, means = statistics.total_weight(weight), [statistics.mean(v, weight) for v in variables]
    match sorted(variables, key=exercise.place), centred:
        case [_], 0:
            yield t.multiply(size, *means), "", 0
        case [_], 1:
            yield t.ZERO, _cancel(weight), DEVIATIONS
        case [a, b], 2:
            yield statistics.centred_sum(a, b, weight), "", 0
        case [a, b], 1:
            yield statistics.centred_sum(a, b, weight), _cancel(weight), ONE_CENTRED
        case [a, b], 0:
            rest = t.multiply(size, statistics.product(*means))
            yield statistics.centred_sum(a, b, weight) + rest, _SHORTCUT, SHORTCUT


def _cancel(weight: t.Term) -> str:
    """This is also why one factor of a centred sum need not be centred."""
    what = "deviations from a" if weight == t.ONE else "weighted deviations from a weighted"
    return f"{what} mean add up to zero"


def _is_variable(term: t.Term, exercise: Exercise) -> bool:
    """Whether its mean and centred sums would read well."""
    is_letter = isinstance(term, t.Element | t.Named) and atoms.positions(term) == [t.UNIT]
    is_data = is_letter and len(getattr(term, "args", ())) < 2 and term.name.base != "σ"  # type: ignore[attr-defined]
    is_data = is_data and exercise.has_statistics(term)
    return is_data or term in (*exercise.fit.regressors, exercise.fit.y)


def one_factor(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    """Linearity opens both brackets of Σ (xᵢ − x̄)², or neither."""
    match atom:
        case t.Sum(_, t.Pow(t.Add((value, t.Neg(mean))) as deviation, t.Number(2))):
            if atoms.is_mean(mean) and exercise.is_asked(replace(atom, body=value * deviation)):
                new = replace(atom, body=value * deviation) - mean * replace(atom, body=deviation)
                yield Move(atom, new, "multiply out one of the two factors", backwards=ONE_SUM)


def uncentring(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    if atoms.is_centred_sum(atom):
        weight = _weight(atom, exercise)
        for a, b in dict.fromkeys(permutations(atom.args)):
            deviation = a - statistics.mean(a, weight)
            new = statistics.total(deviation * b, weight)
            fact = t.Relation(atom, "=", new)
            yield Move(atom, new, _cancel(weight), (fact,), "fact", ONE_CENTRED)
        yield shortcut(atom, atom, exercise)


def shortcut(old: t.Term, statistic: t.Named, exercise: Exercise) -> Move:
    """A centred sum, under its name or written out, as a plain sum less a product of means."""
    weight = _weight(statistic, exercise)
    means = statistics.product(*(statistics.mean(v, weight) for v in statistic.args))
    plain = statistics.total(statistics.product(*statistic.args), weight)
    new = plain - t.multiply(statistics.total_weight(weight), means)
    return Move(old, new, _SHORTCUT, (t.Relation(old, "=", new),), "fact", SHORTCUT)


def _weight(statistic: t.Named, exercise: Exercise) -> t.Term:
    return exercise.fit.weight if "w" in statistic.name else t.ONE


def of_variables(statistic: t.Named, args: list[t.Term], exercise: Exercise) -> t.Term | None:
    """A mean or a centred sum of these combinations of variables, from those of the variables."""
    weight = _weight(statistic, exercise)
    expander = Expander(exercise.key, lambda part: t.UNIT in part.free)

    def mean(variable: t.Term) -> t.Term:
        return t.ONE if variable == t.ONE else statistics.mean(variable, weight)

    def centred_sum(a: t.Term, b: t.Term) -> t.Term:
        return statistics.centred_sum(*sorted((a, b), key=exercise.place), weight)

    with suppress(TooLongError):
        parts = [part.term for arg in args for _, part in expander.terms(arg)]
        if not all(map(exercise.has_statistics, atoms.atoms(*parts))):
            return None
        if len(args) == 1:
            return t.add(fixed.times(mean(part.term)) for fixed, part in expander.terms(args[0]))
        return bilinear(expander, args[0], args[1], centred_sum)
    return None


def put_into(statistic: t.Named, moves: Sequence[Move], exercise: Exercise) -> Move | None:
    """Substitutions in the variables of a mean or a centred sum, multiplied out at once."""
    new = of_variables(statistic, [exercise.after(v, *moves) for v in statistic.args], exercise)
    weight = _weight(statistic, exercise)
    expander = Expander(exercise.key, lambda part: t.UNIT in part.free)

    def deviation(term: t.Term) -> t.Term:
        parts = ((fixed, part.term) for fixed, part in expander.terms(term) if part.powers)
        return t.add(fixed.times(v - statistics.mean(v, weight)) for fixed, v in parts)

    if new is None:
        return None
    facts, words = [f for move in moves for f in move.facts], "averaged over the sample"
    if atoms.is_centred_sum(statistic):
        facts = [fact.map(deviation) for fact in facts]
        words = "in the definition of a centred sum"
    indexed = tuple(fact.map(lambda side: side[t.Index("i")]) for fact in facts)
    return Move(statistic, new, words, indexed, "expanded", max(move.rank for move in moves))


def bilinear(
    expander: Expander, first: t.Term, second: t.Term, of: Callable[[t.Term, t.Term], t.Term]
) -> t.Term:
    """An operator such as Cov, which is linear in each operand and is 0 at a constant."""
    products = [
        expander.multiplied(a, b, Monomial(powers=((of(u.term, v.term), 1),)))
        for a, u in expander.terms(first)
        for b, v in expander.terms(second)
        if u.powers and v.powers
    ]
    return t.add(each.term for each in expander.combined(products))


def merged(term: t.Term, exercise: Exercise) -> t.Sum | None:
    """Multiples of sums over one range, as one sum."""
    totals = [atom for atom in atoms.atoms(term) if isinstance(atom, t.Sum)]
    if len(totals) < 2 or len({(s.lower, s.upper, s.skip) for s in totals}) > 1:
        return None
    i = totals[0].index
    bodies = {exercise.key(s): t.substitute(s.body, {s.index: i}) for s in totals}
    whole = replace(totals[0], body=exercise.replaced(term, bodies))
    return whole if i not in term.free and exercise.holds(term, whole) else None


def merging(term: t.Term, exercise: Exercise) -> Iterator[Move]:
    """Only where the summands cancel, as linearity would undo anything else."""
    is_of_sums = all(
        isinstance(atoms.atoms(p)[-1], t.Sum) for p in atoms.summands(term) if atoms.atoms(p)
    )
    if isinstance(term, t.Add) and is_of_sums and (whole := merged(term, exercise)):
        body = exercise.simplified(whole.body)
        if atoms.size(body) < atoms.size(whole.body) / 2:
            yield Move(term, replace(whole, body=body), f"{ONE_SUM}, and simplify")


def shift(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    """Σ xᵢ₋₁ or Σ xₙ₊₁₋ᵢ as a sum of xᵢ."""
    if not isinstance(atom, t.Sum) or atom.skip:
        return
    index, simplified = atom.index, exercise.simplified
    places = [at for at in atoms.positions(atom.body) if index in at.free]
    for at in (at for at in places if at != index):
        limits = [simplified(t.substitute(at, {index: end})) for end in (atom.lower, atom.upper)]
        is_shift = index not in simplified(at - index).free
        old = simplified(2 * index - at) if is_shift else at  # the old index, from the new
        images = {p: simplified(t.substitute(p, {index: old})) for p in (*places, index)}
        new = t.Sum(index, t.substitute(atom.body, images), *limits[:: 1 if is_shift else -1])
        if (len(places) == 1 or exercise.is_asked(new)) and exercise.holds(atom, new):
            yield Move(atom, new, "shift the index" if is_shift else "add in the reverse order")


def whole_sample(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    """A sum that leaves out a few terms, as the whole sum less those."""
    if not isinstance(atom, t.Sum) or atoms.is_whole(atom):
        return

    def less(whole: t.Term, places: list[t.Term]) -> t.Term:
        terms = (-t.substitute(atom.body, {atom.index: at}) for at in places)
        return t.add([whole, *(exercise.algebra.monomial(term).term for term in terms)])

    if atom.skip is not None:
        yield Move(
            atom, less(replace(atom, skip=None), [atom.skip]), "add and subtract the missing term"
        )
        return
    if isinstance(atom.lower, t.Number) and isinstance(atom.upper, t.Number):
        run = range(int(atom.lower.value), int(atom.upper.value) + 1)
        if len(run) <= MAX_TERMS:
            terms = (t.substitute(atom.body, {atom.index: t.as_term(at)}) for at in run)
            yield Move(atom, t.add(terms), "write out the terms")
    ends = range(MAX_END_TERMS + 1)
    before = next((k for k in ends if exercise.agree(atom.lower, t.as_term(k + 1))), None)
    after = next((k for k in ends if exercise.agree(atom.upper, t.N - k)), None)
    whole = t.Sum(atom.index, atom.body)
    if before is not None and after is not None and atoms.positions(atom.body) == [atom.index]:
        places = [
            *map(t.as_term, range(1, before + 1)),
            *(t.N - k if k else t.N for k in range(after)),
        ]
        yield Move(atom, less(whole, places), "add and subtract the missing terms")
    elif before is None and after == 0:
        start = replace(whole, upper=exercise.simplified(atom.lower - 1))
        yield Move(atom, whole - start, "split the sum")


def double_sum(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    if not isinstance(atom, t.Sum):
        return
    factors = exercise.algebra.monomial(atom.body)
    inner = next(
        (factor for factor, k in factors.powers if isinstance(factor, t.Sum) and k == 1), None
    )
    if (
        inner is None
        or atom.index not in inner.free
        or inner.index in atom.body.free | {atom.index}
    ):
        return
    i, j = atom.index, inner.index
    body = exercise.replaced(atom.body, {exercise.key(inner): inner.body})
    # Each range of j, with the range of i once the order is changed.
    ranges = {
        (t.ONE, t.N): (t.ONE, t.N),
        (t.ONE, i): (j, t.N),
        (t.ONE, i - 1): (j + 1, t.N),
        (i, t.N): (t.ONE, j),
        (i + 1, t.N): (t.ONE, j - 1),
    }
    if (
        not atoms.is_whole(atom)
        or inner.skip
        or not (ends := ranges.get((inner.lower, inner.upper)))
    ):
        return
    own = exercise.with_lags(t.substitute(body, {j: i}))
    square, diagonal = t.Sum(i, t.Sum(j, body)), t.Sum(i, exercise.algebra.monomial(own).term)
    is_symmetric = exercise.agree(body, t.substitute(body, {i: j, j: i}))
    if is_symmetric and not atoms.is_whole(inner):
        half = (square + diagonal if j in ends else square - diagonal) / 2
        yield Move(atom, half, "the summand is symmetric in its two indices")
    elif is_symmetric and _asks_for_pairs(exercise):
        lags: dict[t.Term, t.Term] = {t.Call("abs", each): j - i for each in (i - j, j - i)}
        pairs = t.Sum(i, t.Sum(j, t.substitute(body, lags), i + 1))
        yield Move(atom, diagonal + 2 * pairs, "take i = j apart, and count each pair twice")
    elif is_symmetric:
        yield Move(atom, square, "write as a double sum", backwards="take constants out of the sum")
    else:
        yield Move(atom, t.Sum(j, t.Sum(i, body, *ends)), "change the order of summation")


def separation(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    """A double sum in which each term is a factor in i times a factor in j."""
    if not (atoms.is_total(atom) and atoms.is_total(inner := atom.body)):
        return
    indices = {atom.index, inner.index}

    def summed(index: t.Index, part: Monomial) -> t.Term:
        own = Monomial(powers=tuple(pair for pair in part.powers if index in pair[0].free))
        return t.Sum(atom.index, t.substitute(own.term, {index: atom.index})) if own.powers else t.N

    def is_mixed(part: t.Term) -> bool:
        return indices <= part.free

    with suppress(TooLongError):
        kept = [p for p in atoms.subterms(inner.body) if isinstance(p, t.Add) and not is_mixed(p)]
        expander = Expander(exercise.key, lambda part: bool(indices & part.free), kept)
        terms = expander.terms(inner.body)
        if not any(is_mixed(factor) for _, part in terms for factor, _ in part.powers):
            new = t.add(
                expander.multiplied(
                    fixed,
                    *(expander.monomial(summed(at, part)) for at in (atom.index, inner.index)),
                ).term
                for fixed, part in terms
            )
            yield termwise(atom, new, "sum over both indices", bool(terms[1:]), ONE_SUM)


def _asks_for_pairs(exercise: Exercise) -> bool:
    return any(isinstance(a, t.Sum) and a.lower.free for a in atoms.visible(*exercise.terms))


def kronecker_delta(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    if not atoms.is_total(atom):
        return
    for factor, _ in exercise.algebra.monomial(atom.body).powers:
        delta = atoms.opened(factor)
        if isinstance(delta, t.KroneckerDelta) and atom.index in delta.children:
            at = delta.second if delta.first == atom.index else delta.first
            rest = exercise.replaced(atom.body, {exercise.key(factor): t.ONE})
            if atom.index not in at.free:
                yield Move(atom, t.substitute(rest, {atom.index: at}), "only one term is not zero")


def powers_of_the_index(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    """Σi, Σi² and Σi³ may be quoted. If one is itself the claim, it is shown by telescoping."""
    if not (isinstance(atom, t.Sum) and atom.lower == t.ONE and not atom.skip):
        return
    i, half = atom.index, atom.index * (atom.index + 1) / 2
    for body, total in ((i, half), (i**2, i * (i + 1) * (2 * i + 1) / 6), (i**3, half**2)):
        if exercise.agree(atom.body, body):
            new, before = (t.substitute(total, {i: at}) for at in (atom.upper, i - 1))
            difference = t.Relation(body, "=", total - exercise.factored(before))
            yield Move(
                atom, new, "a standard sum", (t.Relation(atom, "=", new),), "fact", DEVIATIONS
            )
            if atom in exercise.terms:
                yield Move(atom, new, ("the sum telescopes, as ", difference))


def products(atom: t.Term, exercise: Exercise) -> Iterator[Move]:
    if not isinstance(atom, t.Product) or atom.skip:
        return
    expander = Expander(exercise.key, lambda part: atom.index in part.free)
    fixed, varying = expander.parted(expander.monomial(atom.body))
    front = [] if fixed.term == t.ONE else [fixed.term ** _count(atom, exercise)]
    match varying.term:
        case t.Call("exp", exponent):
            rest: t.Term = t.Call("exp", t.Sum(atom.index, exponent, atom.lower, atom.upper))
            yield Move(atom, t.multiply(*front, rest), "multiply the factors: exponents add")
        case t.ONE:
            yield Move(atom, t.multiply(*front), "a product of equal factors is a power")
        case _:
            parts = (replace(atom, body=factor) for factor in varying.factors)
            yield Move(atom, t.multiply(*front, *parts), "multiply factor by factor")


RULES = (
    centring,
    one_factor,
    uncentring,
    linearity,
    merging,
    shift,
    whole_sample,
    separation,
    double_sum,
    kronecker_delta,
    powers_of_the_index,
    products,
)
