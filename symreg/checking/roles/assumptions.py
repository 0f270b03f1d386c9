"""The statements that set up the errors and the variables. They are taken as given, not proved."""

import re

from symreg.checking.dialects.outcomes import attempt
from symreg.checking.dialects.reading import Scenario
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import MEAN, VARIANCE, Subject
from symreg.checking.links import (
    ANYTHING,
    Link,
    written,
)
from symreg.checking.roles.subjects import subject_of
from symreg.checking.scenarios import likeliest
from symreg.checking.steps import Step
from symreg.notation.identifiers import spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node

_SPHERICAL = frozenset([*"σINnTεue0", "NID", "IID", "iid", "MVN", "Normal"])  # as in N(0, σᵤ²Iₙ)
_VAGUE = frozenset("≈∝≪≫⪰≻⪯≺")  # no hypothesis about a moment can have these
_CENTRED = re.compile(r"(?i)t|.*\(-|(iid)?(n.?|nid|mvn|wn|normal)?\(0,")


def assumption(step: Step) -> Finding | None:
    link, scope = step.as_written, step.scope
    if (subject := subject_of(step)) is None:
        return None
    if not prose.is_denied(step.chain):
        scope.hypotheses.withdraw(subject, any(x.kind == "given" for x in link.left.walk()))
        scope.glossary.forget(subject.letters - {*"εxy"} if subject.kind != "kind" else ())
        scope.has_random_x |= subject.letters == {"x"}
        is_of_errors = subject.letters <= {"ε", "y"}
        is_vague = link.operator in _VAGUE and subject.kind != "kind"
        if _is_departure(subject, link):
            scope.depart(subject, Link(link.left, "!=", ANYTHING) if is_vague else link)
        is_normal = link.operator == "∼" and any(name.base == "N" for name in link.names)
        is_other_law = link.operator == "∼" and not is_normal
        if link.operator == "∼" and subject == VARIANCE and not _is_centred(link.right):
            scope.depart(MEAN)
        if is_other_law and subject.letters == {"y"}:
            scope.enter_unread()
        if is_normal and is_of_errors:
            scope.restate(errors="normal")
        is_bound = (
            link.operator in ("<", ">", "<=", ">=", "!=")
            and subject.kind != "kind"
            and "ε" not in subject.letters
        )
        indices = [{x.label for x in written(side)} & INDICES for side in (link.left, link.right)]
        if indices[1] - indices[0] or any(x.base in "sS" and x.sub for x in link.names):
            scope.is_strange = True  # as Var(ε) = σᵢ²I is, which cannot be meant as it is written
        elif not (is_vague or is_bound or is_other_law or _is_default(step)):
            scope.hypotheses.assumptions[subject] = scope.hypothesis(link)
            scope.glossary.constants |= {name.base for name in link.names} & {"ρ"}
    return Finding("assumption", "it is part of the setup")


def _is_departure(subject: Subject, link: Link) -> bool:
    """Whether it says that the errors are not as usual, even if in a way that cannot be read."""
    if subject.kind == "kind" or not {"ε"} <= subject.letters <= {"ε", "x"}:
        return False
    if link.operator in ("!=", "≪", "≫"):
        return True
    if subject.kind != "square":
        return link.operator in ("=", *_VAGUE) and spell(link.right) != "0"
    names = written(link.right)
    has_index = any(name.label in INDICES for name in names)
    return has_index or not _SPHERICAL.issuperset(name.base for name in names)


def _is_centred(law: Node) -> bool:
    """As N(0, σ²), t₅ and U(−a, a) are, and Exp(1) is not."""
    return bool(_CENTRED.match(spell(law)))


def _is_default(step: Step) -> bool:
    case = likeliest(step.link, step.scope)
    proof = attempt(step.link, Scenario(case.dialect, case.scheme), step.scope.glossary).proof
    own_variances = any(name.base == "σ" and name.label in INDICES for name in step.link.names)
    return proof is not None and not any(proof.unbound) and not own_variances
