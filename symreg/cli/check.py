"""symreg check"""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from symreg.checking import api
from symreg.cli.options import ModelOptions, json_text


def check(
    *files: Annotated[Path, Parameter(help="Files (.tex, .md, .Rmd, .qmd, .ipynb) or folders.")],
    preamble: Annotated[
        tuple[Path, ...],
        Parameter(help="A file of TeX, MathJax or KaTeX macros; repeat it for more.", negative=()),
    ] = (),
    verbose: Annotated[
        bool, Parameter(help="List every statement, with how it was read.", negative=())
    ] = False,
    strict: Annotated[
        bool,
        Parameter(
            help="For marking: forgive nothing; exit 3 if a claim is unchecked.", negative=()
        ),
    ] = False,
    format: Annotated[Literal["text", "json", "github"], Parameter(help="What to write.")] = "text",
    model: ModelOptions = ModelOptions(),
) -> int:
    chosen = None if model == ModelOptions() else model.build()
    report = api.check(files, preamble=preamble, model=chosen, strict=strict)
    if format == "json":
        print(json_text(report.as_json()))
    else:
        print(report.annotations() if format == "github" else report.text(verbose))
    if report.faults:
        return 1
    return 3 if strict and report.unchecked else 0
