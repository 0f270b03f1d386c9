"""symreg fit."""

import sys
from typing import Annotated, Literal

from cyclopts import Parameter

from symreg.cli.options import Conventions, Output
from symreg.fitting import api


def fit(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    formula: str,
    /,
    *,
    exact: Annotated[bool, Parameter(negative=())] = False,
    confidence: float = 0.95,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
    conventions: Conventions = Conventions(),
    output: Output = Output(),
) -> int:
    """Fit a model to the data in a file.

    Parameters
    ----------
    file
        CSV, TSV, whitespace-separated text, xlsx or Parquet. A - is standard input.
    formula
        Such as "dist ~ speed" or "log(y) ~ x + I(x**2)".
    exact
        Read decimals as they were typed, and show fractions.
    confidence
        Of the intervals. Tests are at the level that it leaves.
    decimal
        The decimal mark, where a value such as 1,234 leaves it open.
    date_format
        Such as %d/%m/%Y, where the dates leave it open.
    """
    result = api.fit(
        conventions.with_formula(formula),
        sys.stdin.buffer if file == "-" else file,
        confidence=confidence,
        exact=exact,
        decimal=decimal,
        date_format=date_format,
    )
    output.show(result, result.to_dict)
    return 0
