"""symreg derive"""

from typing import Annotated

from cyclopts import Parameter

from symreg.cli.options import ModelOptions, Output
from symreg.derivations import api
from symreg.derivations.sheets import Sheet
from symreg.errors import SymregError
from symreg.report.blocks import Code, Document, Table
from symreg.report.presentable import Presentable


def derive(
    *what: Annotated[
        str,
        Parameter(
            name="NAME_OR_FORMULA",
            help="Names, or expressions or claims in LaTeX. Without any, the names are listed.",
            allow_leading_hyphen=True,
        ),
    ],
    given: Annotated[
        tuple[str, ...],
        Parameter(help="A hypothesis; repeat it for more.", negative=(), allow_leading_hyphen=True),
    ] = (),
    questions: Annotated[
        bool, Parameter(help="Print only what is to be shown, as a question sheet.", negative=())
    ] = False,
    all: Annotated[
        bool, Parameter(help="Make one handout of the model's results.", negative=())
    ] = False,
    model: ModelOptions = ModelOptions(),
    output: Output = Output(),
) -> int:
    what = (*what, "all") if all else what
    if "all" in what and (what[1:] or questions):
        raise SymregError("give questions or --all, and only one of them")
    if not what:
        if given or questions:
            raise SymregError("there is nothing to derive: give a name, an expression or a claim")
        names = [{"name": name, "title": title} for name, title in api.titles().items()]
        output.show(_Names(), lambda: {"derivations": names})
        return 0
    try:
        answers = [
            api.derive(each, model.for_formulas([each, *given]), given=given) for each in what
        ]
    except api.UnprovedError as error:
        # The verdict is printed, and never takes the place of the file that was asked for.
        Output(format=output.format).show(error.verdict, error.verdict.as_json)
        return 1 if error.verdict.status == "refuted" else 3
    page = Sheet(answers, questions) if questions or answers[1:] else answers[0]
    output.show(page, page.as_json)
    return 0


class _Names(Presentable):
    def document(self) -> Document:
        rows = tuple((Code(name), title) for name, title in api.titles().items())
        return Document("Named results", (Table(("name", "result"), rows, labels=2),))
