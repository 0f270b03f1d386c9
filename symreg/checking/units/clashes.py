"""Each link teaches the units of its letters, or is a fault if one power would mend its own."""

from collections.abc import Iterator

from symreg.checking import prose
from symreg.checking.dialects.links import Link, is_lone
from symreg.checking.dialects.outlines import outline
from symreg.checking.equations import matrix_equation, model_equation
from symreg.checking.findings import Finding
from symreg.checking.steps import Step
from symreg.checking.units.inference import UnitClashError, name_of
from symreg.checking.units.ledger import UnitLedger
from symreg.notation.identifiers import Identifier

_RELATIONS = ("=", "≈", "∼", "→d", "→p")
_UNDOUBTED = ("proved", "model", "assumption", "supposed", "special-case", "deviation")


def of_units(step: Step, finding: Finding) -> Finding | None:
    """A clash that is no slip shows that its letters are not what they were."""
    link, scope = step.as_written, step.scope
    if finding.is_fault or finding.code in ("denied", "data") or link.operator not in _RELATIONS:
        return None
    if finding.code == "model" and _is_model(link):
        scope.units = UnitLedger(name_of(outline(link.left)), _regressors(link))
    if finding.code == "definition" and is_lone(link.left) and not link.names[0].accent:
        scope.units.forget(link.names[:1])
    if (clash := scope.units.learn(link)) is None:
        return None
    is_doubted = finding.code not in _UNDOUBTED and not _may_rename(link, clash)
    is_doubted &= not prose.has_worded_spread(step.chain)
    if is_doubted and step.is_about_regression and scope.units.is_mendable(link):
        return Finding("units", str(clash), help="look for a lost square, root or inverse")
    scope.units.forget(link.names)
    return None


def _is_model(link: Link) -> bool:
    return bool(model_equation(link.left, link.right) or matrix_equation(link.left, link.right))


def _may_rename(link: Link, clash: UnitClashError) -> bool:
    """Whether it may give a letter a new meaning, as a model's equation or Σd² = Σd does."""
    has_intercept = any(x.base in "αβγδπ" and x.label == "0" for x in link.names)
    is_naming = is_lone(link.left) and clash.other is outline(link.left)
    return has_intercept or is_naming or len({x.base for x in link.names} - {*"ijtI"}) == 1


def _regressors(model: Link) -> Iterator[Identifier]:
    place = 0 if matrix_equation(model.left, model.right) else -1
    for term in outline(model.right).each("sum"):
        factors = (term.parts[0] if term.kind == "signed" else term).each("product")
        data = factors[place].parts[0] if factors[place].kind == "transpose" else factors[place]
        if factors[1:] and (name := name_of(data)):
            yield name
