"""Plans for inequalities between numbers, and for the order of symmetric matrices."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from symreg.derivations.matrices.planner.algebra import (
    everywhere,
    fingerprint,
    is_number,
    monomial,
    multiplied_out,
    product,
    shape,
    size,
    summands,
    tidy,
    total,
    transposed,
    zero,
)
from symreg.derivations.matrices.planner.facts import vanishes
from symreg.derivations.matrices.planner.plans import (
    FORMS,
    HENCE,
    Calculation,
    Plan,
    Planner,
    Remark,
    line,
    one_step,
    onward,
    shown,
)
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.derivations.matrices.planner.rules import transpose
from symreg.derivations.matrices.planner.search import GREED, Line, reachable
from symreg.derivations.matrices.planner.signs import Sign, Signs
from symreg.derivations.matrices.planner.squares import squares
from symreg.derivations.topics.common import covariance
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import Moment, Name, Named, Relation, Term

ORDERS = ("<", "<=", ">", ">=")
Form = Callable[[Term, Term], Term]


def inequality(planner: Planner, link: Relation) -> Plan | None:
    signs = Signs(planner.book(link))
    return (
        _pythagoras(planner, link)
        or _attained(planner, link)
        or _cauchy_schwarz(planner, signs, link)
        or _plain_gap(signs, link)
        or _square(planner, signs, link)
        or _between_inverses(planner, signs, link)
    )


def _gap(link: Relation) -> Term:
    high, low = _ordered(link)
    return t.Add((high, -low)) if summands(low) else high


def _to_sign(signs: Signs, term: Term, link: Relation) -> tuple[list[Line], Sign] | None:
    """The rules alone bring a term to a form whose sign is plain, which need not be a short one."""
    start = signs.book.plain(term)
    for node in islice(reachable(signs.book, start, GREED / 3), FORMS):
        if (sign := signs.of(node.term)) and (sign.is_strict or "=" in link.operator):
            return shown(signs.book, node.forward()), sign
    return None


def _by_difference(link: Relation, lines: list[Line], sign: Sign, lemmas: Plan) -> Plan:
    """The `lines` lead from the gap to a form that has this sign."""
    gap, order = _gap(link), ">=" if "=" in link.operator else ">"
    if not lines and gap in link.sides:
        return [one_step(link, sign.reason)]
    if (gap, order) == (link.left, link.operator):
        return [*lemmas, Calculation(gap, [*lines, line(link.right, sign.reason, link.operator)])]
    chain = Calculation(gap, [*lines, line(zero(gap), sign.reason, order)])  # type: ignore[arg-type]
    last = one_step(link, "by the sign of the difference")
    return [*lemmas, Remark("Take the difference of the two sides."), chain, HENCE, last]


def _plain_gap(signs: Signs, link: Relation) -> Plan | None:
    found = _to_sign(signs, _gap(link), link)
    return found and _by_difference(link, *found, [])


def _between_inverses(planner: Planner, signs: Signs, link: Relation) -> Plan | None:
    """A term of the gap is A⁻¹SA⁻¹, so the whole gap is written in that way."""
    gap = _gap(link)
    closed = multiplied_out(planner.closed_form(gap) or gap)
    parts = summands(closed)
    words = (part.word for part in parts if part.word[2:])
    match next((word[0] for word in words if word[0] == word[-1]), None):
        case t.Pow(matrix, power) as inverse if m.as_rational(power) == -1:
            pass
        case _:
            return None
    inner = (
        p.word[1:-1]
        if p.word[2:] and p.word[0] == p.word[-1] == inverse
        else (matrix, *p.word, matrix)
        for p in parts
    )
    middle = total((part._replace(word=word) for part, word in zip(parts, inner, strict=True)), gap)
    wide = multiplied_out(middle)
    found = transposed(matrix, signs.book.symmetric) == matrix and _to_sign(signs, wide, link)
    opening = [] if closed == gap else planner.equation(Relation(gap, "=", closed), may_quote=True)
    if not found or opening is None:
        return None
    lemmas, lines = onward(gap, closed, opening)
    more = [
        line(middle, ("take out ", inverse, " on both sides")),
        line(wide, "multiply out"),
        *found[0],
    ]
    lines += [each._replace(term=product(inverse, each.term, inverse)) for each in more]
    return _by_difference(link, lines, Sign(("a quadratic form, and ", found[1].reason)), lemmas)


def _cauchy_schwarz(planner: Planner, signs: Signs, link: Relation) -> Plan | None:
    """(u′v)² ≤ (u′Au)(v′A⁻¹v) and its like, from what is left of u by its projection on v."""
    high, low = (monomial(signs.book.plain(side)).scalars for side in _ordered(link))
    match high, low:
        case [(m.Entry(matrix), 1), (m.Entry(same), 1)], [(m.Entry(also), 2)] if (
            matrix == same == also
        ):
            sign = signs.of(matrix)
            return sign and [one_step(link, ("the Cauchy–Schwarz inequality, as ", sign.reason))]
        case [(first, 1), (second, 1)], [(cross, 2)]:
            (u, form), (v, _) = _as_square(first), _as_square(second)
        case _:
            return None
    if not (u and v and isinstance(second, t.Mul)):
        return None
    for direction in dict.fromkeys([v, product(*second.factors[1:])]):
        ratio = planner.named(cross / second, Name("t"), Name("τ"))
        rest = t.Add((u, -product(ratio, direction))) if shape(u) == shape(direction) else u
        square = form(rest, rest)
        expansion = Relation(square, "=", t.Add((first, -(2 * ratio * cross), ratio**2 * second)))
        sign = signs.of(signs.book.plain(square))
        if sign and planner.holds(expansion) and (found := planner.equation(expansion, True)):
            lemmas, lines = onward(*expansion.sides, found)
            lines.append(line(first - cross**2 / second, ("the definition of ", ratio)))
            chain = Calculation(t.ZERO, [line(square, sign.reason, "<="), *lines])
            aim = (
                "If ",
                vanishes(v),
                ", both sides are 0. Otherwise let ",
                Relation(ratio, "=", cross / second),
                ".",
            )
            last = one_step(link, ("rearrange, and multiply by ", Relation(second, ">", t.ZERO)))
            return [Remark(aim), *lemmas, chain, HENCE, last]
    return None


def _pythagoras(planner: Planner, link: Relation) -> Plan | None:
    """The greater side is the square of a vector, of which the lesser has an orthogonal part."""
    high, low = _ordered(link)
    (whole, form), (part, other) = _as_square(high), _as_square(low)
    if not (whole and part and "=" in link.operator and shape(whole) == shape(part)):
        return None
    if tidy(form(part, part)) != tidy(other(part, part)):
        return None
    difference = t.Add((whole, -part))
    if not planner.holds(vanishes(form(difference, part))):
        return None
    book = planner.book(link)
    forms = (node.term for node in islice(reachable(book, book.plain(difference)), FORMS // 5))
    rest = book.shown(min(forms, key=partial(_effort, book)))
    split, square = Relation(whole, "=", t.Add((part, rest))), form(rest, rest)
    opening: Plan | None = [Remark(("Write ", split, "."))]
    if fingerprint(split.left) != fingerprint(split.right):
        opening = planner.equation(split, may_quote=True)
        opening = opening and [
            Remark(("Split ", whole, " into ", part, " and the rest.")),
            *opening,
        ]
    sign = Signs(book).of(book.plain(square))
    cross = planner.equation(vanishes(form(rest, part)), may_quote=True)
    if not (sign and opening and cross):
        return None
    is_variance = form is covariance
    why = "the variances of uncorrelated parts add" if is_variance else "the cross terms vanish"
    both = t.Add((low, square))
    if link.left == low:
        ending = [Calculation(low, [line(both, sign.reason, "<="), line(high, why)])]
    else:
        ending = [Calculation(high, [line(both, why), line(low, sign.reason, ">=")])]
    if not planner.holds(Relation(both, ">=", low)):  # the kernel may miss a square of long names
        ending = [Calculation(high, [line(both, why)]), one_step(link, sign.reason)]
    aim = "The two parts are uncorrelated:" if is_variance else "The two parts have no cross term:"
    return [*opening, Remark(aim), *cross, HENCE, *ending]


def _attained(planner: Planner, link: Relation) -> Plan | None:
    """A bound σ²(Z′WZ)⁻¹ is the variance of the fit on Z with weights W, so compare with that."""
    (high, low), model = _ordered(link), planner.claim.model
    match high, monomial(tidy(low)).word:
        case Moment("Var"), [t.Pow(t.Mul((*loading, _))) as inverse]:
            value = product(inverse, *loading, model.response)
        case _:
            return None
    if shape(loading[-1]).columns != t.N:
        return None
    is_usual = value == tidy(model.estimate.value)
    best = model.estimate if is_usual else planner.named(value, Name("b"), Name("β", "tilde"))
    bound = Relation(Moment("Var", (best,)), "=", low)
    compared = link.map(lambda side: bound.left if side == low else side)
    plan = _pythagoras(planner, compared) if planner.holds(bound) else None
    if not (plan and (variance := planner.equation(bound, may_quote=True))):
        return None
    aim = Remark(("The bound is the variance of ", Relation(best, "=", value), ":"))
    return [aim, *variance, *plan, Remark("That is,"), one_step(link, bound)]


def _effort(book: Rulebook, term: Term) -> tuple[int, bool]:
    """To read it. A new name counts as three symbols, and of equals a product is best."""
    known = {*book.vocabulary, book.claim.model.estimate}
    return size(term) + 2 * len(book.names(term) - known), isinstance(term, t.Add)


def _square(planner: Planner, signs: Signs, link: Relation) -> Plan | None:
    """The greater side is the lesser one plus a square that has to be guessed."""
    high, low = _ordered(link)
    for square in islice(squares(signs, high, low), 2):
        if not (sign := signs.of(square)) or not (sign.is_strict or "=" in link.operator):
            continue
        gap, square = _gap(link), signs.book.shown(square)
        if found := planner.equation(Relation(gap, "=", square), may_quote=True):
            lemmas, lines = onward(gap, square, found)
            if not lemmas:
                return _by_difference(link, lines, sign, [])
            aim = Remark("The difference of the two sides can be written as a square.")
            return [aim, *found, HENCE, one_step(link, sign.reason)]
    return None


def _ordered(link: Relation) -> tuple[Term, Term]:
    """The greater side, and then the lesser."""
    return link.sides if ">" in link.operator else (link.right, link.left)


def _as_square(side: Term) -> tuple[Term | None, Form]:
    """As B(v, v) for a bilinear form B: its v, and its B."""

    def inner(*middle: Term) -> Form:
        return lambda a, b: tidy(product(everywhere(m.Transpose(a), transpose), *middle, b))

    match side:
        case Named(value=value):
            return _as_square(value)
        case Moment("Var", (vector,)):
            return vector, covariance
        case t.Pow(m.Norm(vector), two) if m.as_rational(two) == 2:
            return vector, inner()
        case t.Mul((m.Transpose(vector), *middle, last)) if vector == last and is_number(side):
            return vector, inner(*middle)
    return None, product
