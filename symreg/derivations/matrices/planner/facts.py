"""The equations that a plan may use: definitions, hypotheses, and results of the catalogue."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import factors, product, shape, tidy, zero
from symreg.derivations.matrices.planner.rules import row
from symreg.derivations.topics.common import Cov, E, Var
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.terms import Transpose as T
from symreg.kernel.terms import Moment, N, Name, Named, Relation, Term
from symreg.model.matrices import IDENTITY, ONES, LinearModel, entry, gram, projection
from symreg.model.process import SIGMA
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Text

BY_BLOCKS = "partitioned-inverse"  # its name in the catalogue


class Fact(NamedTuple):
    """`left` may be replaced by `right`. A `source` is the catalogue's result that proves it.

    The `reason` for a step is by default the equation itself, followed by `why` it holds.
    """

    left: Term
    right: Term
    source: str = ""
    reason: Text = ""
    forced: bool = False
    why: Text = ""

    @property
    def relation(self) -> Relation:
        return Relation(self.left, "=", self.right)


def _always(left: Term, right: Term | None, source: str = "", why: Text = "") -> Fact:
    """A fact that only simplifies. None stands for a zero."""
    return Fact(left, right or zero(left), source, forced=True, why=why)


def projected(term: Term) -> tuple[Term, bool] | None:
    """For a name of Z(Z′Z)⁻¹Z′ or of I less that: Z, and whether it is the first."""
    match term:
        case Named(value=t.Add((m.Identity(), t.Neg(inner)))):
            found = projected(Named(term.name, inner))
            return (found[0], False) if found and found[1] else None
        case Named(value=Named() as inner):
            return projected(inner)
        case Named(value=t.Mul((columns, *_)) as value) if tidy(value) == tidy(projection(columns)):
            return columns, True
    return None


def facts(claim: MatrixClaim, names: Sequence[Named]) -> Iterator[Fact]:
    """In teaching order. `names` are those in the claim and in their definitions."""
    model = claim.model
    parts = {*t.walk(*names, *(side for link in claim.links for side in link.sides))}
    is_split = any(isinstance(part, m.Selector) for part in parts)
    is_sampled = model.coefficients in parts or any(isinstance(p, Moment) for p in parts)
    is_sampled |= claim.links[0].operator == "∼"
    yield Fact(gram(ONES), N, reason=Relation(gram(ONES), "=", N), forced=True)
    if is_sampled:
        yield from _assumptions(claim)
    has_ones = ONES in parts
    if is_split:
        names = [*names, *(_maker(model.design_part(number), str(number)) for number in (1, 2))]
    if has_ones and model.intercept:
        names = [*names, _maker(ONES, "0")]
    names = list({projected(n) or n: n for n in reversed(names)}.values())[::-1]
    names.sort(key=lambda name: (projected(name) or [None])[0] != model.design)
    yield from _least_squares(model, model.intercept and has_ones)
    yield from _projections(model, names, claim.given)
    yield from _sums_of_squares(model, names)
    if is_split:
        has_blocks = any(isinstance(part, m.Blocks) for part in parts)
        split = _partition(model, names)
        yield from (each for each in split if has_blocks or not isinstance(each.right, m.Blocks))
    indices = sorted({part for part in parts if isinstance(part, t.Index)}, key=repr)
    yield from _rows(model, indices)
    yield from _solved(each.left for each in claim.stated)
    if is_sampled and model.true_mean == model.design * model.coefficients:
        yield from _sampling(claim)
        yield from _sampling_blocks(claim, names)
    for part in parts:
        if isinstance(part, m.Omission):
            yield from _leaving_out(model, part.position, model.estimate in parts)


def _columns(model: LinearModel) -> list[Term]:
    """Those that the model names."""
    found = (model.column(name) for name in model.column_names)
    return [each for each in found if each and not model.setting.is_random(each)]


def _maker(columns: Term, label: str) -> Named:
    return Named(Name("M", sub=label), IDENTITY - projection(columns), gloss="residual maker")


def _assumptions(claim: MatrixClaim) -> Iterator[Fact]:
    model, setting = claim.model, claim.setting
    y, error = model.response, model.error
    bias = tidy(t.Add((setting.mean, -model.true_mean)))
    yield _always(E(error), bias)
    yield _always(Var(error), setting.covariance)
    yield _always(E(y), setting.mean)
    yield _always(Var(y), setting.covariance)
    if bias == zero(bias):
        yield _always(E(error * T(error)), setting.covariance)
    line = model.true_mean + error
    yield Fact(y, line, reason=("the model, ", Relation(y, "=", line)))


def _least_squares(model: LinearModel, ones: bool) -> Iterator[Fact]:
    X, y, b, e = model.design, model.response, model.estimate, model.residual
    fitted, H, M = model.fitted, model.hat, model.residual_maker
    yield Fact(y, fitted + e, reason=("the fit, ", Relation(y, "=", fitted + e)))
    yield Fact(y, X * b + e, reason=("the fit, ", Relation(y, "=", X * b + e)))
    yield Fact(b.value, b, reason=("the definition of ", b))
    normal = Relation(T(X) * X * b, "=", T(X) * y)
    yield Fact(*normal.sides, "normal-equations", ("the normal equations, ", normal))
    yield _always(T(X) * e, None, "residual-properties")
    yield _always(T(fitted) * e, None, "residual-properties")
    for column in (*_columns(model), *([ONES] if ones else [])):
        why = (column, " is a column of ", X, " and ", vanishes(T(X) * e))
        yield _always(T(column) * e, None, "residual-properties", why)
    if ones:
        yield Fact(
            T(ONES) * y, N * model.response_mean, reason=("the definition of ", model.response_mean)
        )
        yield Fact(T(ONES) * fitted, T(ONES) * y, "residual-properties")
    yield Fact(H, IDENTITY - M, reason=Relation(M, "=", IDENTITY - H))
    yield Fact(fitted, H * y, "projections")
    yield Fact(e, M * y, "projections")
    yield Fact(M * y, e, "projections")


def _projections(
    model: LinearModel, names: Sequence[Named], given: Sequence[Relation]
) -> Iterator[Fact]:
    """Each keeps or removes what lies among its columns, and what is orthogonal to them."""
    found = {name: kind for name in names if (kind := projected(name))}
    X, e, M, H = model.design, model.residual, model.residual_maker, model.hat
    smaller: dict[Term, str] = {model.design_part(number): "a block" for number in (1, 2)}
    smaller |= dict.fromkeys(_columns(model), "a column")
    smaller |= {ONES: "a column"} if model.intercept else {}
    for name, (columns, is_onto) in found.items():
        rows, rank = shape(columns)
        yield _always(T(name), name, "projections")
        yield _always(name * columns, columns if is_onto else None, "projections")
        yield _always(name * name, name, "projections")
        yield _always(m.Trace(name), rank if is_onto else rows - rank, "projections")
        for other in (other for other in found if found[other] == (columns, not is_onto)):
            yield _always(name * other, None, "projections")
            if not is_onto and columns != X:
                yield Fact(name, m.Identity(rows) - other)
        within: dict[Term, Text] = {}
        across = {v: vanishes(T(columns) * v) for v in _orthogonal_to(columns, given)}
        if columns == X:
            known = Relation(name * X, "=", X if is_onto else zero(X))
            within = {v: (v, f" is {what} of ", X, " and ", known) for v, what in smaller.items()}
            yield _always(name * model.fitted, model.fitted if is_onto else None, "projections")
            yield _always(name * e, None if is_onto else e, "projections")
        elif columns in smaller:
            across |= {vector: vanishes(T(columns) * vector) for vector in (e, M)}
            if is_onto:
                yield _always(name * H, name, "projections", Relation(H * columns, "=", columns))
        for vector, why in within.items():
            yield _always(name * vector, vector if is_onto else None, "projections", why)
        for vector, why in across.items():
            yield _always(name * vector, None if is_onto else vector, "projections", why)


def vanishes(term: Term) -> Relation:
    return Relation(term, "=", zero(term))


def _orthogonal_to(columns: Term, given: Sequence[Relation]) -> Iterator[Term]:
    for hypothesis in (each for each in given if each == vanishes(each.left)):
        match hypothesis.left:
            case t.Mul((T(a), b)) if columns in (a, b):
                yield b if a == columns else a


def _sums_of_squares(model: LinearModel, names: Sequence[Named]) -> Iterator[Fact]:
    y, total, explained = model.response, model.ss_total, model.ss_explained
    M, residual = model.residual_maker, model.ss_residual
    why: Text = (Relation(model.residual, "=", M * y), " and ", Relation(gram(M), "=", M))
    yield Fact(gram(model.residual), product(T(y), M, y), "projections", why=why)
    for name in (name for name in names if projected(name) == (ONES, False) and model.intercept):
        for vector, squares in ((y, total), (model.fitted, explained)):
            centred = vector - model.response_mean * ONES
            why = (vector, " has the mean ", model.response_mean)
            yield Fact(centred, name * vector, why=why)
            yield Fact(name * vector, centred, why=why)
            yield Fact(squares, product(T(vector), name, vector), "centred-sums")
            yield Fact(squares, gram(vector) - N * model.response_mean**2, "centred-sums")
    yield Fact(total, explained + residual, "sst-decomposition")
    yield Fact(explained, total - residual, "sst-decomposition")
    for name in (name for name in names if projected(name) == (ONES, False) and model.intercept):
        yield Fact(explained, product(T(y), name - M, y), "sst-decomposition")
    yield Fact(
        model.r_squared,
        explained / total,
        "r-squared",
        (model.r_squared, " is the explained share"),
    )


def _partition(model: LinearModel, names: Sequence[Named]) -> Iterator[Fact]:
    X, e, source = model.design, model.residual, "frisch-waugh-lovell"
    theorem = "the Frisch-Waugh-Lovell theorem"
    blocks = [model.design_part(number) for number in (1, 2)]
    yield Fact(X, m.Blocks(tuple(blocks), 2), reason=("the partition of ", X))
    for vector in (model.coefficients, model.estimate):
        halves = [model.part(vector, number) for number in (1, 2)]
        split = blocks[0] * halves[0] + blocks[1] * halves[1]
        yield Fact(X * vector, split, reason=("the partition of ", X))
        yield Fact(vector, m.Blocks(tuple(halves), 1), reason=("the partition of ", vector))
    yield Fact(
        model.response, split + e, reason=("the fit, ", Relation(model.response, "=", split + e))
    )
    for block in blocks:
        why = (block, " is a block of ", X, " and ", vanishes(T(X) * e))
        yield _always(T(block) * e, None, "residual-properties", why)
    makers = {kind[0]: name for name in names if (kind := projected(name)) and not kind[1]}
    inverses = []
    for number in (2, 1):
        block, maker = model.design_part(number), makers[model.design_part(3 - number)]
        bread = m.inverse(T(block) * maker * block)
        slopes = bread * T(block) * maker * model.response
        yield Fact(model.part(model.estimate, number), slopes, source, theorem)
        explained = product(maker, block, bread, T(block), maker)
        yield Fact(model.residual_maker, maker - explained, source, theorem)
        other = model.design_part(3 - number)
        for onto in (name for name in names if projected(name) == (other, True)):
            yield Fact(model.hat, onto + explained, source, theorem)
        rest = model.response - other * model.part(model.estimate, 3 - number)
        solved = product(m.inverse(gram(block)), T(block), rest)
        how = ("solve the normal equations of ", block)
        yield Fact(model.part(model.estimate, number), solved, "normal-equations", how)
        shared = product(T(block), other, m.inverse(gram(other)), T(other), block)
        yield Fact(shared, gram(block) - bread.children[0], reason=("the definition of ", maker))
        own, back = m.inverse(gram(block)), m.inverse(T(other) * makers[block] * other)
        wide = own + product(own, T(block), other, back, T(other), block, own)
        inverses.append(Fact(bread, wide, BY_BLOCKS, "a block of the partitioned inverse"))
    yield from inverses


def _solved(names: Iterable[Term]) -> Iterator[Fact]:
    """An estimator that is defined as A⁻¹Bz solves the equations Ab = Bz."""
    for name in (each for each in names if isinstance(each, Named)):
        match tidy(name.value):
            case t.Mul((t.Pow(matrix, power), *rest)) if m.as_rational(power) == -1 and rest[1:]:
                why = ("the definition of ", name, ", multiplied by ", matrix)
                yield Fact(product(*rest), product(*factors(matrix), name), reason=why)


def _rows(model: LinearModel, indices: Sequence[Term]) -> Iterator[Fact]:
    X = model.design
    for i in indices:
        for j in indices:
            form = product(T(row(X, i)), m.inverse(gram(X)), row(X, j))
            yield Fact(form, m.Entry(model.hat, i, j), "hat-matrix", forced=True)
        e, fit = m.Entry(model.residual, i), T(row(X, i)) * model.estimate
        yield Fact(
            m.Entry(model.response, i),
            fit + e,
            reason=(
                "the fit, ",
                Relation(entry(model.response, i), "=", fit + entry(model.residual, i)),
            ),
        )


def _sampling(claim: MatrixClaim) -> Iterator[Fact]:
    model, setting = claim.model, claim.setting
    X, b, e, M = model.design, model.estimate, model.residual, model.residual_maker
    bread = m.inverse(gram(X))
    line = Relation(model.response, "=", model.true_mean + model.error)
    linear = model.coefficients + product(bread, T(X), model.error)
    yield Fact(b, linear, "linear-estimator", why=(Relation(b, "=", b.value), " and ", line))
    yield Fact(e, M * model.error, "linear-estimator")
    why = (Relation(e, "=", M * model.error), " and ", Relation(gram(M), "=", M))
    yield Fact(gram(e), product(T(model.error), M, model.error), "linear-estimator", why=why)
    if isinstance(spread := setting.covariance, Named) and spread == model.covariance:
        i = t.Index("i")
        meat = t.Sum(i, product(m.Entry(model.deviations, i) ** 2, row(X, i), T(row(X, i))))
        yield Fact(product(T(X), spread, X), meat, "heteroskedastic-variance")
    if setting.mean != model.true_mean:
        return
    yield Fact(E(b), model.coefficients, "unbiasedness")
    yield Fact(E(e), zero(e), "unbiasedness")
    if setting.covariance == SIGMA**2 * IDENTITY:
        yield Fact(Var(b), SIGMA**2 * bread, "variances")
        yield Fact(Var(e), SIGMA**2 * M, "residual-variance")
        yield Fact(Cov(b, e), zero(b * T(e)), "residual-variance")
        yield Fact(E(model.error_variance), SIGMA**2, "error-variance")
        for squares in (gram(e), model.ss_residual):
            yield Fact(E(squares), model.df_residual * SIGMA**2, "error-variance")


def _sampling_blocks(claim: MatrixClaim, names: Sequence[Named]) -> Iterator[Fact]:
    """If one block has no effect, the fit on the other leaves only errors."""
    model, y, error = claim.model, claim.model.response, claim.model.error
    makers = {kind[0]: name for name in names if (kind := projected(name)) and not kind[1]}
    for number in (2, 1):
        other, left_out = model.design_part(3 - number), model.part(model.coefficients, number)
        if vanishes(left_out) in claim.given and (maker := makers.get(other)):
            line = other * model.part(model.coefficients, 3 - number) + error
            why = (Relation(y, "=", line), " and ", vanishes(maker * other))
            yield Fact(product(T(y), maker, y), product(T(error), maker, error), why=why)


def _leaving_out(model: LinearModel, i: Term, has_fit: bool) -> Iterator[Fact]:
    X, y, x, less = model.design, model.response, row(model.design, i), model.leaving_out(i)
    why: Text = ("a product is a sum over rows, here without row ", i)
    yield Fact(gram(less.design), gram(X) - x * T(x), reason=why)
    yield Fact(gram(less.response), gram(y) - m.Entry(y, i) ** 2, reason=why)
    e, source = m.Entry(model.residual, i), "leave-one-out"
    crossed = T(X) * y - m.Entry(y, i) * x
    if has_fit:
        why = (vanishes(T(X) * model.residual), ", less the term of row ", i)
        crossed = gram(less.design) * model.estimate - x * e
    yield Fact(T(less.design) * less.response, crossed, reason=why, forced=True)
    bread, slack = m.inverse(gram(X)), 1 - m.Entry(model.hat, i, i)
    update = bread + product(bread, x, T(x), bread) / slack
    yield Fact(
        m.inverse(gram(less.design)), update, "leave-one-out", "Sherman and Morrison's formula"
    )
    yield Fact(
        less.estimate,
        model.estimate - product(bread, x, e) / slack,
        source,
        "the leave-one-out formula",
    )
    yield Fact(m.Entry(y, i) - T(x) * less.estimate, e / slack, source)
    yield Fact(less.ss_residual, model.ss_residual - e**2 / slack, source)
