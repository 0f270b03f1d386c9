"""The meanings that take more than a line: coefficients, and statistics named by a subscript."""

from collections.abc import Callable

from symreg.kernel.terms import Element, Named, Term
from symreg.model import population, statistics
from symreg.model.regression import SIGMA, Regression
from symreg.names.observations import sampled
from symreg.names.resolver import Meaning, Resolver
from symreg.notation.errors import CoefficientError
from symreg.notation.identifiers import Identifier, identifier, listed
from symreg.notation.reader import Application
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode

Statistic = Callable[..., Term]


def quantity(find: Callable[[Regression], Term | None]) -> Meaning:
    """The entry for one number that describes the regression."""
    return lambda name, names: find(names.regression)


def root_of(square: Named) -> Named:
    name, gloss = square.name._replace(sup=""), f"root of the {square.gloss}"
    return Named(name, statistics.sqrt(square), square.args, gloss=gloss)


def coefficient(name: Identifier, names: Resolver) -> Term | None:
    """βⱼ or β̂ⱼ, by its number or in the model's own letters."""
    model = names.regression
    own = {(each.name.base, each.name.sub): j for j, each in enumerate(model.coefficients)}
    numbered = {("β", str(j + 1 - model.intercept)): j for j in range(model.p)}
    place = (numbered | own).get((name.base, name.label))
    if place is None and name.base == "β":
        known = ", ".join(map(unicode, model.coefficients))
        reason = f"the model {model.model.formula} has no such coefficient, only {known}"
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
    if name.tag != "w":
        return statistic(of_two=statistics.centred_sum)(name, names)
    weighted = statistic(
        of_two=lambda *pair: statistics.centred_sum(*pair, names.regression.weight)
    )
    return weighted(name._replace(tag=""), names)


def run_together(name: Identifier, names: Resolver) -> Term | None:
    """Sxy as S_xy."""
    letters = name.node._replace(kind="word", text=name.base[1:], parts=())
    return names.look_up(name._replace(base="S", sub=letters))


def sample_deviation(name: Identifier, names: Resolver) -> Term | None:
    """s_x and s_xy, or the standard error of an estimate."""
    if error := standard_error(name, names):
        return error
    term = statistic(statistics.sample_deviation, statistics.sample_covariance)(name, names)
    if isinstance(term, Named) and name.label == "e" and term.args == (names.regression.residual,):
        raise name.node.error(
            "books divide this by n − p or by n − 1: write s for the first, or s_{e,e} for the "
            "residuals' sample variance"
        )
    return term


def standard_error(name: Identifier, names: Resolver) -> Term | None:
    """s or σ̂ with an estimate as its subscript."""
    if name.sub is None or not _estimate(name.sub, names):
        return None
    return names.operator("SE", Application(Identifier(name.node, "SE"), name.sub))


def population_deviation(name: Identifier, names: Resolver) -> Term | None:
    """σ_x and σ_xy, the σ of an estimate, or one observation's own σᵢ."""
    if name.sub and (estimate := _estimate(name.sub, names)):
        return population.deviation(estimate)
    if name.sub and not name.tag and (position := names.position(name.sub)):
        if names.regression.model.errors != "heteroskedastic":
            raise name.node.error("only heteroskedastic errors have a σ for each observation")
        return Element(SIGMA.name, position)
    return statistic(population.deviation, population.covariance)(name, names)


def _estimate(sub: Node, names: Resolver) -> Term | None:
    name = identifier(sub)
    is_coefficient = name and not name.power and not names.is_variable(name.base)
    term = names.look_up(name) if name and is_coefficient else None
    return term if term and term in names.regression.estimates else None


def hat_matrix(name: Identifier, names: Resolver) -> Term | None:
    """hᵢⱼ, and hᵢ for hᵢᵢ."""
    if name.sub is None or name.tag:
        return None
    match _positions(name.sub, names):
        case [Term() as row]:
            return names.regression.hat(row, row)
        case [Term() as row, Term() as column]:
            return names.regression.hat(row, column)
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
