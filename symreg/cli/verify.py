"""symreg verify"""

from typing import Annotated

from cyclopts import Parameter

from symreg.cli.options import ModelOptions, Output
from symreg.verification import api

_EXIT_STATUS = {"proved": 0, "refuted": 1, "undecided": 3}


def verify(
    claim: Annotated[str, Parameter(help="A relation in LaTeX.", allow_leading_hyphen=True)],
    /,
    *,
    given: Annotated[
        tuple[str, ...],
        Parameter(help="A hypothesis; repeat it for more.", negative=(), allow_leading_hyphen=True),
    ] = (),
    model: ModelOptions = ModelOptions(),
    output: Output = Output(),
) -> int:
    verdict = api.verify(claim, model.for_formulas([claim, *given]), given=given)
    output.show(verdict, verdict.as_json)
    return _EXIT_STATUS[verdict.status]
