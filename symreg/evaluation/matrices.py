"""Formulas with matrices, on arrays. What does the work is loaded only for such a formula."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.errors import SymregError
from symreg.model.specification import Model
from symreg.names.matrix_claims import ANY_REGRESSORS, formulas, is_matrix_claim

if TYPE_CHECKING:
    from symreg.evaluation.matrix_program import MatrixProgram

_PROJECTIONS = frozenset("HMPI")


def is_matrix_formula(expression: Any, model: Model | None, given: Any = ()) -> bool:
    """Whether `verify` would read it as matrices. `model` is None if the user gave none."""
    if isinstance(expression, str) and not _PROJECTIONS.isdisjoint(expression):
        with suppress(SymregError):  # these are matrices only in a claim that conforms
            source = formulas([expression])[0].source
            expression = f"{source} = {source}"
    return is_matrix_claim((expression, *_listed(given)), model)


def evaluate_matrices(
    expression: Any,
    model: Model,
    columns: Mapping[str, Column],
    arguments: Mapping[str, Any],
    given: Any = (),
    exact: bool = False,
    robust: bool = False,
) -> Any:
    """A formula on a fit's columns, which have no gaps, and on further `arguments` by name.

    The columns are those that the model's terms read. Without any, X and y are arguments.
    With `exact`, floats are read as the decimals that print as them, and the result holds
    Fractions unless it is irrational or too long. `robust` says that the fit's covariance is.
    """
    program = _program(expression, model, given, _own(arguments, model))
    if robust and program.has_classical_inference:
        raise SymregError(
            "among matrices, SE and F are the classical ones, and this fit's are robust: write "
            r"the formula in scalars, as in SE(\hat\beta_1), or use the fit's cov_params and fvalue"
        )
    return program.run(arguments, columns, exact)


def lambdify_matrices(
    expression: Any, model: Model | None = None, given: Any = ()
) -> Callable[..., Any]:
    """A function of the formula's letters. A model with named columns takes those, or X and y."""
    model = model or ANY_REGRESSORS
    read, formula = cache(partial(_program, expression, model, given)), model.parsed
    names = () if formula.dot else formula.columns

    def function(**arguments: Any) -> Any:
        program = read(_own(arguments, model))
        if "X" in arguments and "X" not in names:
            return program.run(arguments, {})
        if missing := [name for name in names if name not in arguments]:
            raise SymregError(f"the model needs the column {missing[0]!r}: give it by its name")
        columns = {name: as_column(name, arguments.pop(name)) for name in names}
        return program.run(arguments, columns)

    function.__doc__ = f"{expression}, of {', '.join(read(()).keywords)}."
    return function


def _listed(given: Any) -> tuple[Any, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def _own(arguments: Mapping[str, Any], model: Model) -> tuple[str, ...]:
    """An H, M, P or I that is given a value, as in P=3 for a price, is that number."""
    columns = () if model.parsed.dot else model.parsed.columns
    return tuple(sorted(_PROJECTIONS.intersection(arguments).difference(columns)))


def _program(
    expression: Any, model: Model, given: Any, scalars: tuple[str, ...]
) -> "MatrixProgram":
    from symreg.evaluation.matrix_program import MatrixProgram

    declared = (rf"{letter} \in \mathbb{{R}}" for letter in scalars)
    return MatrixProgram(expression, model, (*_listed(given), *declared))
