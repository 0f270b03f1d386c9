"""What a claim with a limit says of the population: which matrices are data, and exogenous."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.laws import noise_degree
from symreg.kernel.matrices.problem import MatrixSetting, Population, letters
from symreg.kernel.terms import N, Relation, Term
from symreg.model.matrices import IDENTITY, LinearModel
from symreg.model.process import SIGMA
from symreg.names.matrix_sizes import SizeInference
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode

_INSTRUMENTS = "Z"
_VARIANCE = SIGMA**2


class Exogeneity(NamedTuple):
    """Given these matrices, the errors have mean 0, or mean square σ², or variance σ²."""

    kind: Literal["mean", "square", "variance"]
    given: tuple[Term, ...]


def has_limit(tree: Node) -> bool:
    return any(
        (node.kind, node.text) in (("function", "plim"), ("relation", "→p"), ("relation", "→d"))
        for node in tree.walk()
    )


def size_data(terms: Sequence[Term], sizes: SizeInference) -> None:
    """Where it is left open, Z has n rows, and so has an A whose rows or A′A are taken."""
    for part in t.walk(*terms):
        match part:
            case m.Matrix(name, rows) if name.base == _INSTRUMENTS:
                sizes.agree(rows, N)
            case m.UnitVector(rows, t.Index()):
                sizes.agree(rows, N)
            case t.Mul(factors):
                for first, second in pairwise(factors):
                    if isinstance(second, m.Matrix) and first == m.Transpose(second):
                        sizes.agree(second.rows, N)


def check_stated(claim: Sequence[Term], stated: Sequence[Term]) -> None:
    """Books take Q or Q_XZ for a limit without a word. As any matrix, it would refute them."""
    for letter in letters(*claim) - letters(*stated):
        if isinstance(letter, m.Matrix) and letter.name.base == "Q":
            raise SymregError(rf"say what {unicode(letter)} is, as in plim \frac{{X'X}}{{n}} = Q")


def exogeneity(relation: Relation, conditions: Sequence[Term], error: Term) -> Exogeneity | None:
    """Of a hypothesis such as E[ε | Z] = 0 or E[εᵢ² | zᵢ] = σ²."""
    match relation:
        case Relation(t.Moment(kind, (operand,)), "=", value):
            given = tuple(map(_whole, conditions))
        case _:
            return None
    rows = operand.free.union(*(each.free for each in conditions))
    if len(rows) > 1 or not all(isinstance(each, m.Matrix) for each in given):
        return None
    match kind, _whole(operand), value:
        case "E", vector, m.Zero() if vector == error:
            return Exogeneity("mean", given)
        case "E", t.Pow(base, two), _:
            is_square = _whole(base) == error and m.as_rational(two) == 2
        case "E", product, _:
            is_square = product == t.Mul((error, m.Transpose(error)))
        case _, vector, _:
            is_square = vector == error
    match value:
        case t.Mul((scale, m.Identity())) | scale if is_square and scale == _VARIANCE:
            return Exogeneity("square" if kind == "E" else "variance", given)
    return None


def _whole(term: Term) -> Term:
    """The matrix or vector of which a term is row i, or else the term."""
    match term:
        case t.Add((inner,)):
            return _whole(inner)
        case t.Named(value=m.Entry(whole, t.Index(), t.ONE)):
            return whole
        case t.Named(value=t.Mul((m.Transpose(whole), m.UnitVector(_, t.Index())))):
            return whole
    return term


def population(
    setting: MatrixSetting,
    model: LinearModel,
    stated: Sequence[Relation],
    exogenous: Sequence[Exogeneity],
) -> Population:
    """X and the true equation's regressors are exogenous, unless a hypothesis says otherwise."""
    errors = m.Matrix(model.error.name, N)
    as_letter: dict[Term, Term] = {model.error: errors, model.error.value: errors}
    plain = (each.map(lambda side: t.substitute(side, as_letter)) for each in stated)
    biases = [data for each in plain for data in _biases(each, replace(setting, response=errors))]
    regressors = filter(_is_data, t.walk(model.design, model.true_mean))
    usual = tuple(each for each in regressors if not any(each in data for data in biases))
    variances = [(given or usual, _VARIANCE * IDENTITY) for k, given in exogenous if k != "mean"]
    if model.model.errors == "heteroskedastic":
        usual = (*usual, model.deviations)
        variances = variances or [(usual, model.covariance)]
    else:
        variances.insert(0, (usual, model.covariance))
    means = [usual, *(given for kind, given in exogenous if kind == "mean" and given)]
    central = (given for kind, given in exogenous if kind == "variance")
    obstacle = ""
    if setting.mean != model.true_mean or {errors} in biases:
        obstacle = "limits are taken only where the errors have mean 0"
    elif setting.covariance != model.covariance:
        obstacle = "limits are taken only over rows that are independent and alike"
    elif not all(any({*given} <= {*other} for other in means) for given in central):
        obstacle = "the errors' variance is stated given a matrix, but not their mean"
    return Population(
        errors, tuple(dict.fromkeys(means)), tuple(dict.fromkeys(variances)), obstacle
    )


def _is_data(term: Term) -> bool:
    return isinstance(term, m.Matrix) and term.rows == N


def _biases(hypothesis: Relation, setting: MatrixSetting) -> Iterator[set[Term]]:
    """The data in each limit or moment that is linear in the errors, and is not said to be 0."""
    sides = hypothesis.sides
    is_zero = any(isinstance(side, m.Zero) or side == t.ZERO for side in sides)
    vanishing = sides if is_zero and hypothesis.operator == "=" else ()
    for part in t.walk(*sides):
        if isinstance(part, t.Limit | t.Moment) and part not in vanishing:
            product = t.Mul(part.children * (2 if part.kind == "Var" else 1))
            if noise_degree(product, setting) == 1:
                yield set(filter(_is_data, letters(product)))
