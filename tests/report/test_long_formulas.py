"""A long flat formula is broken into lines, however many parts it has."""

import pytest

from symreg.kernel import terms as t
from symreg.report.blocks import Chain, Document, Row
from symreg.report.latex import LatexWriter
from symreg.report.terminal import TerminalWriter

Z = t.Symbol(t.Name("z"))
CHAINS = {
    "product": Chain(t.ONE, (Row("=", t.Mul((Z,) * 1000)),)),
    "product of sums": Chain(t.ONE, (Row("=", t.Mul((Z + 1,) * 1000)),)),
    "sum": Chain(t.ONE, (Row("=", t.Add((Z,) * 1000)),)),
    "chain": Chain(t.ONE, (Row("=", Z),) * 1000),
}


@pytest.mark.parametrize("kind", CHAINS)
def test_no_part_is_lost(kind):
    document = Document("", (CHAINS[kind],))
    page = TerminalWriter(document).page()
    assert page.count("z") == LatexWriter(document).fragment().count("z") == 1000
    assert max(map(len, page.splitlines())) <= 100
