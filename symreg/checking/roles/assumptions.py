"""The statements that set up the errors and the variables. They are taken as given, not proved."""

import re
from collections.abc import Iterator

from symreg.checking.dialects.conventions import ABBREVIATIONS, folded
from symreg.checking.dialects.glossary import COVARIANCES
from symreg.checking.dialects.outcomes import attempt
from symreg.checking.dialects.reading import Reading, Scenario
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import MEAN, VARIANCE, Subject, foreign
from symreg.checking.links import (
    ANYTHING,
    Link,
    has_matrices,
    is_lone,
    letters_of,
    moments_in,
    written,
)
from symreg.checking.roles.definitions import is_new
from symreg.checking.roles.variables import SERIES
from symreg.checking.steps import Step
from symreg.names.calls import bracketed
from symreg.names.standard import MOMENTS, STANDARD
from symreg.notation.identifiers import Identifier, identifier, listed, spell, stem
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join, parse

_NEVER_ASSUMED = frozenset("βαbyYHMPAσsSrRtFh")  # a moment with one of these follows from others
_SPHERICAL = frozenset([*"σINnTεue0", "NID", "IID", "iid", "MVN", "Normal"])  # as in N(0, σᵤ²Iₙ)
_VAGUE = frozenset("≈∝≪≫⪰≻⪯≺")  # no hypothesis about a moment can have these
_CENTRED = re.compile(r"(?i)t|.*\(-|(iid)?(n.?|nid|mvn|wn|normal)?\(0,")
_OF_SCALARS = {
    "mean": ("E[ε_i]", "ξ_i"),
    "square": ("Var(ε_i)", "σ_i^2"),
    "lag": ("Cov(ε_i, ε_j)", "σ^2 ξ^{|i - j|}"),
}
_OF_MATRICES = {
    **dict.fromkeys(("mean", "product"), ("E[ε]", "ξ")),
    **dict.fromkeys(("square", "lag"), ("Var(ε)", "Ψ")),
}


def assumption(step: Step) -> Finding | None:
    link, scope = step.as_written, step.scope
    if (subject := _subject(step)) is None:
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


def departures(step: Step, proof: Reading) -> list[Link]:
    """The most general hypothesis for each departure that a proof has left out of account."""
    given = [each for each in proof.case.given if each not in proof.unread]
    left_out = {s: x.link for s, x in step.scope.departures().items() if x.link not in given}
    found = (_general(subject, proof.case) or link for subject, link in left_out.items())
    return list(dict.fromkeys(found)) if step.link.is_about_chance else []


def _general(subject: Subject, case: Scenario) -> Link | None:
    sides = (_OF_SCALARS if case.dialect == "scalars" else _OF_MATRICES).get(subject.kind)
    return Link(parse(sides[0]), "=", parse(sides[1])) if sides else None


def _is_default(step: Step) -> bool:
    case = next(step.scope.scenarios(step.link))
    proof = attempt(step.link, Scenario(case.dialect, case.scheme), step.scope.glossary).proof
    own_variances = any(name.base == "σ" and name.label in INDICES for name in step.link.names)
    return proof is not None and not any(proof.unbound) and not own_variances


def without_defaults(step: Step, case: Scenario) -> list[Link]:
    """Hypotheses under which the moments that the right side brings in need not be zero."""
    found: dict[Subject, Link | None] = {}
    given, mean = case.given, step.scope.hypotheses.assumptions.get(MEAN)
    has_mean = mean is not None and mean.link in given
    for moment in (*moments_in(step.link.right), *_named_covariances(step.link.right)):
        subject = _of_moment(*_moment(moment), step)
        stated = step.scope.hypotheses.assumptions.get(subject) if subject else None
        if subject and "ε" in subject.letters and not (stated and stated.link in given):
            labels = sorted({name.label for name in written(moment)} & INDICES)
            if subject.kind == "mean":
                found[subject] = Link(moment, "=", parse("_".join(["ξ", *labels[:1]])))
            elif subject.kind == "product":
                found[subject] = Link(moment, "!=", ANYTHING)
        elif subject is None and _is_linear_in_error(moment, step) and not has_mean:
            found[MEAN] = _general(MEAN, case)
    return list(filter(None, found.values()))


def _is_linear_in_error(moment: Node, step: Step) -> bool:
    """As E[Σ wᵢεᵢ] is."""
    function, inside = _moment(moment)
    if function != "E" or inside is None:
        return False
    errors = [x for x in written(inside) if _variable(x, step) == "ε"]
    has_square = any(x.kind == "sup" and spell(x.parts[1]) == "2" for x in moment.walk())
    return len(errors) == 1 and not has_square


def _named_covariances(side: Node) -> Iterator[Node]:
    """The Cov(x, u) that ρ_xu or σ_xu has in it."""
    for name in written(side):
        pair = listed(name.sub, lambda _: False) if name.sub and name.base in "ρσ" else ()
        if len(pair) == 2 and not name.accent:
            yield join("product", [parse("Cov"), join("group", [join("list", pair)], "(")])


def _subject(step: Step) -> Subject | None:
    link = step.as_written
    if link.operator in ("∈", "⊥"):
        letters = frozenset(name.base for name in link.names)
        is_listed = link.operator == "⊥" or link.right.kind == "set"
        return Subject("kind", letters) if is_listed and identifier(link.left) else None
    if link.operator in (">", "≻", "⪰") and spell(link.right) == "0" and is_lone(link.left):
        own = frozenset(foreign(link.names))
        return Subject("kind", own) if own and is_new(link.left, step) else None
    if link.operator == "∼":
        name = identifier(link.left)
        letter = name and ("y" if name.base in "yY" and not name.accent else _variable(name, step))
        return Subject("square", frozenset([letter])) if letter else None
    follows = any(x.kind == "fold" for x in link.right.walk()) or any(moments_in(link.right))
    if follows or any(name.accent for name in written(link.right)):
        return None
    if _is_variance_of_response(link, step):
        return VARIANCE
    found = _of_moment(
        *(("plim", link.left) if link.operator == "→p" else _moment(link.left)), step
    )
    is_naming = has_matrices(link.tree) and is_new(link.right, step)  # E[xᵢxᵢ′] = Q
    return None if found and is_naming and "ε" not in found.letters else found


def _is_variance_of_response(link: Link, step: Step) -> bool:
    """Var(y) = σ²V says as much as Var(ε) = σ²V, if nothing defines V. So does Var(yᵢ) = σ²xᵢ."""
    function, inside = _moment(link.left)
    name = identifier(inside) if inside and function not in ("E", "plim") else None
    letters = {each.base for each in written(link.right) if not step.scope.glossary.find(each)}
    if not (name and name.base in "yY") or name.accent or name.tag:
        return False
    if not name.sub:
        return bool(letters & COVARIANCES)
    has_row = any(each.label == name.label for each in written(link.right))
    return has_row and "β" not in letters and VARIANCE not in step.scope.hypotheses.assumptions


def _of_moment(function: str, inside: Node | None, step: Step) -> Subject | None:
    """That of a first or second moment of variables that nothing defines."""
    factors = _factors(inside) if inside else []
    names = [identifier(each.parts[0] if each.kind == "transpose" else each) for each in factors]
    letters = frozenset(_variable(name, step) if name else "" for name in names)
    if "" in letters or not 0 < len(factors) <= (1 if function[:1] in ("V", "v") else 2):
        return None
    if letters - {"ε"} and len(letters) > 1:
        return Subject("product", letters) if function != "plim" or "ε" in letters else None
    if function == "plim" or (factors[1:] and factors[0].kind == "transpose"):  # as ε′ε is
        return None
    if function == "E" and not factors[1:] and not any(name and name.power for name in names):
        return Subject("mean", letters)
    return Subject("lag" if len({x.label for x in names if x}) > 1 else "square", letters)


def _moment(side: Node) -> tuple[str, Node | None]:
    match side.each("product"):
        case Node("function", "plim"), *rest:
            return "plim", side._replace(parts=tuple(rest))
        case function, argument if function.text in MOMENTS and argument.kind == "group":
            return function.text, argument.parts[0].each("given")[0]
        case function, argument if function.text in MOMENTS - {"V"}:
            return function.text, argument
    return "", None


def _factors(node: Node) -> list[Node]:
    """The variables in a list or a product, without the sum and the n of a mean."""
    if (
        node.kind in ("list", "product", "frac")
        or (node.kind == "group" and bracketed(node))
        or node.text == "{"
    ):
        return [factor for part in node.parts for factor in _factors(part)]
    is_scale = node.kind in ("number", "operator") or stem(node).text in ("n", "N", "T", "Σ")
    return [] if is_scale else letters_of(node)


def _variable(name: Identifier, step: Step) -> str:
    """The letter of a variable that nothing defines, with ε for the model's error."""
    scope, letter = step.scope, name.base + name.tag
    entry = scope.glossary.find(name)
    is_statistic = name.base[1:] and (
        STANDARD.has_word(name.base) or folded(name.base + name.label) in ABBREVIATIONS
    )
    if (
        name.accent
        or name.base in _NEVER_ASSUMED
        or is_statistic
        or (entry and not scope.glossary.is_stale(entry))
    ):
        return ""
    if letter == scope.error or (letter in "εu" and letter not in scope.glossary.errors):
        series = scope.hypotheses.assumptions.get(SERIES)  # from which its moments follow
        return "" if series and series.section == scope.glossary.section else "ε"
    return (
        ""
        if letter == "e" and letter not in scope.glossary.errors
        else letter.lower() + name.numbered()[0]
    )
