"""The meanings that take more than a line: coefficients, and statistics named by a subscript."""

from collections.abc import Callable
from functools import partial

from symreg.kernel.terms import ONE, Element, Named, Term
from symreg.model import population, statistics
from symreg.model.estimators import Estimator
from symreg.model.notation import Qualified, qualified
from symreg.model.process import SIGMA
from symreg.names.observations import sampled
from symreg.names.resolver import Meaning, Resolver
from symreg.notation.errors import CoefficientError
from symreg.notation.identifiers import Identifier, barred, identifier, listed
from symreg.notation.reader import Application
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode

Statistic = Callable[..., Term]


def quantity(find: Callable[[Estimator], Term | None]) -> Meaning:
    """The entry for one number that describes the regression."""
    return lambda name, names: find(names.fit)


def root_of(square: Named) -> Named:
    name, gloss = square.name._replace(sup=""), square.gloss and f"root of the {square.gloss}"
    root = Named(name, statistics.sqrt(square), square.args, square.form, gloss)
    return qualified(root, square.label, square.without) if isinstance(square, Qualified) else root


def coefficient(name: Identifier, names: Resolver) -> Term | None:
    """βⱼ or β̂ⱼ, by its number or in the model's own letters."""
    model = names.fit
    own = {(each.name.base, each.name.sub): j for j, each in enumerate(model.coefficients)}
    numbered = {("β", str(j + 1 - model.intercept)): j for j in range(model.p)}
    place = (numbered | own).get((name.base, name.label))
    if place is None and name.base == "β":
        known = ", ".join(map(unicode, model.coefficients))
        formula = model.notation.label or names.regression.model.formula
        reason = f"the model {formula} has no such coefficient, only {known}"
        raise CoefficientError(reason, name.node.start, name.node.end)
    if place is None or name.tag:
        return None
    return model.estimates[place] if name.accent else model.coefficients[place]


def statistic(of_one: Statistic | None = None, of_two: Statistic | None = None) -> Meaning:
    """The entry for a letter whose subscript lists one variable or two, as in s_x and s_xy."""

    def meaning(name: Identifier, names: Resolver) -> Term | None:
        if name.sub is None or names.position(name.sub) or name.label in ("0", "*"):
            return None
        pieces = listed(name.sub, names.is_word)
        make = {1: of_one, 2: of_two}.get(len(pieces))
        if make is None or name.tag:
            raise name.node.error(
                "this is not a statistic that symreg knows, such as S_{xy} or s_x"
            )
        return make(*(sampled(piece, names) for piece in pieces))

    return meaning


def centred_sum(name: Identifier, names: Resolver) -> Term | None:
    """S_xy, or with a superscript w the weighted one."""
    weight = names.regression.weight if name.tag == "w" else ONE
    left_out = names.fit.without
    meaning = statistic(of_two=partial(statistics.centred_sum, weight=weight, without=left_out))
    return meaning(name._replace(tag="") if name.tag == "w" else name, names)


def run_together(name: Identifier, names: Resolver) -> Term | None:
    """Sxy as S_xy."""
    letters = name.node._replace(kind="word", text=name.base[1:], parts=())
    return names.look_up(name._replace(base="S", sub=letters))


def standard_error(name: Identifier, names: Resolver) -> Term | None:
    """s or σ̂ with one random number as its subscript."""
    if name.sub is None or _random_subscript(name, names) is None:
        return None
    return names.operator("SE", Application(Identifier(name.node, "SE"), name.sub))


def _random_subscript(statistic: Identifier, names: Resolver) -> Term | None:
    """A subscript that is one random number, such as β̂₁, ȳ or eᵢ, and no variable."""
    if (sub := statistic.sub) is None or statistic.tag:
        return None
    name = identifier(sub) or barred(sub)
    if name is None or len(name.base) > 1 or name.power:
        return None
    if name.sub and any(part.kind == "sub" for part in name.sub.walk()):
        return None  # it is read again by the caller, which would double with each level
    if names.is_variable(name.base) and not name.sub and name.accent != "bar":
        return None
    term = names.read(sub) if name.accent or name.sub else names.look_up(name)
    return term if term and names.regression.setting.is_random(term) else None


def sample_deviation(name: Identifier, names: Resolver) -> Term | None:
    """s_x and s_xy, or a standard error."""
    if name.label in ("yi", "Yi"):
        raise name.node.error("write s_y for the sample's standard deviation, or SE(y_i)")
    if name.label == "e" and "e" not in names.regression.formula.columns:
        raise name.node.error(
            "books divide this by n − p or by n − 1: write s for the first, or s_{e,e} for the "
            "residuals' sample variance"
        )
    of_sample = statistic(statistics.sample_deviation, statistics.sample_covariance)
    return standard_error(name, names) or of_sample(name, names)


def population_mean(name: Identifier, names: Resolver) -> Term | None:
    if number := _random_subscript(name, names):
        return population.expected(number)
    return statistic(of_one=population.expected)(name, names)


def population_deviation(name: Identifier, names: Resolver) -> Term | None:
    """σ_x and σ_xy, the σ of a random number, or one observation's own σᵢ."""
    if name.sub and not name.tag and (position := names.position(name.sub)):
        if names.regression.process.errors != "heteroskedastic":
            raise name.node.error("only heteroskedastic errors have a σ for each observation")
        return Element(SIGMA.name, position)
    if number := _random_subscript(name, names):
        return population.deviation(number)
    return statistic(population.deviation, population.covariance)(name, names)


def t_statistic(name: Identifier, names: Resolver) -> Term | None:
    """t with a coefficient, or its estimate, as the subscript."""
    inner = identifier(name.sub) if name.sub and not name.tag else None
    if inner is None or inner.base != "β":
        return None
    estimate = names.value(inner._replace(accent="hat"))
    fit = names.fit
    return fit.t_statistic(fit.estimates.index(estimate)) if estimate in fit.estimates else None


def hat_matrix(name: Identifier, names: Resolver) -> Term | None:
    """hᵢⱼ, and hᵢ for hᵢᵢ."""
    if name.sub is None or name.tag:
        return None
    match _positions(name.sub, names):
        case [Term() as row]:
            return names.fit.hat(row, row)
        case [Term() as row, Term() as column]:
            return names.fit.hat(row, column)
    raise name.sub.error("h takes the row and column of the hat matrix, as in h_{ij}")


def kronecker_delta(name: Identifier, names: Resolver) -> Term | None:
    match _positions(name.sub, names) if name.sub and not name.tag else []:
        case [Term() as first, Term() as second]:
            return statistics.delta(first, second)
    return None


def _positions(sub: Node, names: Resolver) -> list[Term | None]:
    if sub.kind == "number" and len(sub.text) == 2:  # h₁₂
        return [names.position(sub._replace(text=digit)) for digit in sub.text]
    return [names.position(piece) for piece in listed(sub, names.is_word)]
