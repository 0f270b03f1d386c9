"""A letter for a long matrix whose inverse a plan writes again and again."""

from collections import Counter
from collections.abc import Iterator

from symreg.derivations.matrices.planner.algebra import everywhere, is_number, size
from symreg.derivations.matrices.planner.plans import Calculation, Plan, Planner, Remark
from symreg.derivations.matrices.planner.rules import replacing
from symreg.kernel.terms import Name, Named, Pow, Relation, Term
from symreg.report.blocks import Text

LONG = 5  # symbols, as in X′X + λI
OFTEN = 6  # copies, which outweigh the new letter


def abbreviated(planner: Planner, plan: Plan, link: Relation) -> Plan:
    """The sides of the claim stay as they are."""
    terms = (x.term for each in plan if isinstance(each, Calculation) for x in each.lines)
    counts = Counter(base for term in terms if term not in link.sides for base in _inverted(term))
    matrix, count = max(counts.items(), key=lambda pair: pair[1], default=(link.left, 0))
    name = planner.named(matrix, *map(Name, "AWBG"))
    if count < OFTEN or name == matrix or planner.claim.setting.population:
        return plan
    change = replacing({matrix: name})

    def short(term: Term) -> Term:
        return term if term in link.sides else everywhere(term, change)

    def said(text: Text) -> Text:
        if isinstance(text, tuple):
            return tuple(map(said, text))
        if isinstance(text, Relation):
            return text.map(short)
        return short(text) if isinstance(text, Term) else text

    found: Plan = [Remark(("For short, write ", Relation(name, "=", matrix), "."))]
    for each in plan:
        if isinstance(each, Remark):
            found.append(each._replace(text=said(each.text)))
        else:
            lines = [x._replace(term=short(x.term), reason=said(x.reason)) for x in each.lines]
            found.append(Calculation(short(each.first), lines))
    return found


def _inverted(term: Term) -> Iterator[Term]:
    """Each copy of a long matrix under a power."""
    if isinstance(term, Pow) and not is_number(term) and size(term.base) >= LONG:
        yield term.base
    elif not isinstance(term, Named):
        for child in term.children:
            yield from _inverted(child)
