"""symreg fit."""

import re
import sys
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from symreg.cli.options import Conventions, Output
from symreg.errors import SymregError
from symreg.fitting import api
from symreg.fitting.pages import overview, remarks
from symreg.fitting.statistics.prediction import Prediction
from symreg.notation.characters import printable
from symreg.report.blocks import Block, Document, Heading
from symreg.report.files import InputFile
from symreg.report.presentable import Presentable


def fit(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    formula: str,
    /,
    *,
    cov: str | None = None,
    lags: int | None = None,
    cluster: str | None = None,
    test: Annotated[list[str] | None, Parameter(negative=(), allow_leading_hyphen=True)] = None,
    subset: str | None = None,
    exact: Annotated[bool, Parameter(negative=())] = False,
    confidence: float = 0.95,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
    missing: Annotated[list[str] | None, Parameter(negative=(), allow_leading_hyphen=True)] = None,
    sheet: str | None = None,
    rows: str | None = None,
    predict: str | None = None,
    conventions: Conventions = Conventions(),
    output: Output = Output(),
) -> int:
    """Fit a model to the data in a file.

    Parameters
    ----------
    file
        CSV, TSV, whitespace-separated text, xlsx or Parquet, which may be gzipped.
        A - is standard input.
    formula
        Such as "dist ~ speed" or "log(y) ~ x + I(x**2) + C(g)". Instruments follow a |.
    cov
        The covariance behind every standard error, test and interval: HC0, HC1, HC2, HC3, or
        HAC for Newey-West.
    lags
        Of HAC.
    cluster
        The column whose groups the errors are clustered in.
    test
        Restrictions to test jointly, such as "hp = 0, qsec = 0", or a whole term, such as
        "C(cyl)". Repeat the option for each test.
    subset
        Use only the rows that meet a condition, such as "cyl > 4 & am == 1".
    exact
        Read decimals as they were typed, and show fractions.
    confidence
        Of the intervals. Tests are at the level that it leaves.
    decimal
        The decimal mark, where a value such as 1,234 leaves it open.
    date_format
        Such as %d/%m/%Y, where the dates leave it open. With none, 20240201 is a number.
    missing
        A code for a missing value, such as -999. Repeat the option for each one.
    sheet
        The name of the workbook's sheet.
    rows
        The first and the last row, such as 1:1097, counted from 1 beneath the header.
    predict
        A file of new points, at which to add the fitted mean and its intervals.
    """
    result = api.fit(
        conventions.with_formula(formula),
        sys.stdin.buffer if file == "-" else file,
        cov=cov,
        lags=lags,
        cluster=cluster,
        subset=subset,
        confidence=confidence,
        exact=exact,
        decimal=decimal,
        date_format=date_format,
        missing=missing,
        sheet=sheet,
        rows=None if rows is None else _first_and_last(rows),
    )
    page = _Answers(result, test or [], None if predict is None else result.predict(predict))
    output.show(page, page.to_dict)
    if output.format == "latex" or str(output.output).lower().endswith((".pdf", ".tex")):
        for note in remarks.on_typesetting(result):
            print(f"symreg: {printable(note)}", file=sys.stderr)
    return 0


def _first_and_last(rows: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d{1,18}):(\d{1,18})", rows)):
        raise SymregError(f"--rows cannot be {rows!r}: give the first and the last, as in 1:1097")
    return int(found[1]), int(found[2])


@dataclass(frozen=True, repr=False)
class _Answers(Presentable):
    """A fit, with the tests and predictions that were asked of it."""

    fit: api.Fit
    hypotheses: list[str]
    prediction: Prediction | None

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        return self.fit.inputs

    def summary(self) -> Document:
        page = self.fit.summary()
        return replace(page, blocks=(*page.blocks, *self._sections()))

    def document(self) -> Document:
        return overview.report(self.fit, self.fit.notes, self._sections())

    def to_dict(self) -> dict[str, Any]:
        figures = self.fit.to_dict()
        if self.hypotheses:
            figures["tests"] = [
                {"hypothesis": each, **api.plain(self.fit.f_test(each))} for each in self.hypotheses
            ]
        if self.prediction:
            figures["prediction"] = self.prediction.to_dict()
        return figures

    def _sections(self) -> list[Block]:
        blocks = overview.tests(self.fit, self.hypotheses)
        if self.prediction:
            section = self.prediction.document()
            blocks += [Heading(section.title), *section.blocks]
        return blocks
