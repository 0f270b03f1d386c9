"""The options that the verbs share. A verb takes each group as one keyword parameter."""

import dataclasses
import json
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from symreg.errors import SymregError
from symreg.model.specification import CoefficientNames, ErrorName, Errors, Model, SumNames
from symreg.names.matrix_claims import ANY_REGRESSORS, is_matrix_claim
from symreg.notation.characters import printable
from symreg.report.files import replace
from symreg.report.presentable import Presentable


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class Conventions:
    """All of a model but its formula."""

    errors: Annotated[Errors, Parameter(help="What is assumed of the errors.")] = Model.errors
    weights: Annotated[str | None, Parameter(help="The name of the weights.")] = Model.weights
    sums: Annotated[
        SumNames, Parameter(help="Names of the explained and the residual sum of squares.")
    ] = Model.sums
    error_name: Annotated[ErrorName, Parameter(help="The error's letter.")] = Model.error_name
    coefficients: Annotated[CoefficientNames, Parameter(help="The coefficients' letters.")] = (
        Model.coefficients
    )

    def with_formula(self, formula: str) -> Model:
        chosen = {
            field.name: getattr(self, field.name) for field in dataclasses.fields(Conventions)
        }
        return Model(formula, **chosen)


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Conventions):
    model: Annotated[
        str | None, Parameter(help='The formula: by default "y ~ x", or "y ~ ." for matrices.')
    ] = None

    def build(self) -> Model:
        return self.with_formula(Model.formula if self.model is None else self.model)

    def for_formulas(self, sources: Sequence[str]) -> Model | None:
        """None if nothing was chosen. Without a formula, the mathematics chooses one."""
        if self == ModelOptions():
            return None
        if self.model is None and is_matrix_claim(sources, None):
            return self.with_formula(ANY_REGRESSORS.formula)
        return self.build()


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    format: Annotated[
        Literal["text", "json", "latex", "markdown"] | None,
        Parameter(help="What to write. The default is text or, with -o, what the suffix says."),
    ] = None
    output: Annotated[
        Path | None,
        Parameter(
            name=["--output", "-o"],
            help="A .tex, .md, .qmd, .Rmd, .html, .pdf, .txt or .json file.",
        ),
    ] = None

    def show(self, result: Presentable, as_json: Callable[[], object]) -> None:
        """Print or save the result. `--format latex -o part.tex` saves a fragment."""
        if self.output is None:
            print(self._render(result, self.format, as_json))
            return
        suffix = self.output.suffix.lower()
        chosen = self.format or ("json" if suffix == ".json" else None)
        if chosen is None:
            result.save(self.output)
        elif _SUFFIXES[chosen] != suffix:
            raise SymregError(
                f"--format {chosen} writes a {_SUFFIXES[chosen]} file, not {self.output.name}: "
                "leave out --format, and the suffix chooses"
            )
        else:
            content = f"{self._render(result, chosen, as_json)}\n".encode()
            replace({self.output: content}, result.inputs)

    @staticmethod
    def _render(result: Presentable, format: str | None, as_json: Callable[[], object]) -> str:
        if format == "json":
            return json_text(as_json())
        writers = {"latex": result.latex, "markdown": result.markdown}
        return writers.get(format or "text", result.__str__)().rstrip()


def json_text(data: object) -> str:
    """JSON that is valid UTF-8 and safe in a terminal.

    A Decimal is written as a bare number: a p-value of 1e-549 is no float, and is not 0.
    """
    mark = os.urandom(16).hex()

    def marked(value: Decimal) -> str:
        return f"{mark}{value:e}"

    text = json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False, default=marked)
    return re.sub("[^\n -~]", _escaped, re.sub(f'"{mark}([^"]*)"', r"\1", text))


def _escaped(match: re.Match[str]) -> str:
    character = match[0]
    if unicodedata.category(character) == "Cs":  # a byte of a file's name that is not UTF-8
        return printable(character)
    return character if character.isprintable() else json.dumps(character).strip('"')


_SUFFIXES = {"text": ".txt", "json": ".json", "latex": ".tex", "markdown": ".md"}
