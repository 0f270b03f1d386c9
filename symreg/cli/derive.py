"""symreg derive"""

from typing import Annotated

from cyclopts import Parameter

from symreg.cli.options import ModelOptions, Output
from symreg.derivations import api, catalogue
from symreg.errors import SymregError
from symreg.report.blocks import Code, Document, Table
from symreg.report.presentable import Presentable


def derive(
    what: Annotated[
        str | None,
        Parameter(
            name="NAME_OR_EXPRESSION",
            help="A result's name, or an expression in LaTeX. Without it, the names are listed.",
            allow_leading_hyphen=True,
        ),
    ] = None,
    /,
    *,
    all: Annotated[bool, Parameter(help="Make one handout of every result.", negative=())] = False,
    model: ModelOptions = ModelOptions(),
    output: Output = Output(),
) -> int:
    if all and what is not None:
        raise SymregError("give a name, an expression or --all, and only one of them")
    if what is None and not all:
        names = [{"name": each.name, "title": each.title} for each in catalogue.TOPICS.values()]
        output.show(_Names(), lambda: {"derivations": names})
    else:
        proof = api.derive("all" if all else what, model.build())
        output.show(proof, proof.as_json)
    return 0


class _Names(Presentable):
    def document(self) -> Document:
        rows = tuple((Code(each.name), each.title) for each in catalogue.TOPICS.values())
        return Document("Named results", (Table(("name", "result"), rows, labels=2),))
