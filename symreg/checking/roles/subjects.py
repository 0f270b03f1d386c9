"""What an assumption is about: a mean, a square or a product of undefined variables."""

from symreg.checking.dialects.conventions import ABBREVIATIONS, folded
from symreg.checking.dialects.glossary import COVARIANCES
from symreg.checking.hypotheses import VARIANCE, Subject, foreign
from symreg.checking.links import (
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
from symreg.notation.identifiers import Identifier, identifier, spell, stem
from symreg.notation.syntax import Node

_NEVER_ASSUMED = frozenset("βαbyYHMPAσsSrRtFh")  # a moment with one of these follows from others


def subject_of(step: Step) -> Subject | None:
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
        letter = name and (
            "y" if name.base in "yY" and not name.accent else variable_letter(name, step)
        )
        return Subject("square", frozenset([letter])) if letter else None
    follows = any(x.kind == "fold" for x in link.right.walk()) or any(moments_in(link.right))
    if follows or any(name.accent for name in written(link.right)):
        return None
    if _is_variance_of_response(link, step):
        return VARIANCE
    found = of_moment(
        *(("plim", link.left) if link.operator == "→p" else split_moment(link.left)), step
    )
    is_naming = has_matrices(link.tree) and is_new(link.right, step)  # E[xᵢxᵢ′] = Q
    return None if found and is_naming and "ε" not in found.letters else found


def _is_variance_of_response(link: Link, step: Step) -> bool:
    """Var(y) = σ²V says as much as Var(ε) = σ²V, if nothing defines V. So does Var(yᵢ) = σ²xᵢ."""
    function, inside = split_moment(link.left)
    name = identifier(inside) if inside and function not in ("E", "plim") else None
    letters = {each.base for each in written(link.right) if not step.scope.glossary.find(each)}
    if not (name and name.base in "yY") or name.accent or name.tag:
        return False
    if not name.sub:
        return bool(letters & COVARIANCES)
    has_row = any(each.label == name.label for each in written(link.right))
    return has_row and "β" not in letters and VARIANCE not in step.scope.hypotheses.assumptions


def of_moment(function: str, inside: Node | None, step: Step) -> Subject | None:
    """That of a first or second moment of variables that nothing defines."""
    factors = _factors(inside) if inside else []
    names = [identifier(each.parts[0] if each.kind == "transpose" else each) for each in factors]
    letters = frozenset(variable_letter(name, step) if name else "" for name in names)
    if "" in letters or not 0 < len(factors) <= (1 if function[:1] in ("V", "v") else 2):
        return None
    if letters - {"ε"} and len(letters) > 1:
        return Subject("product", letters) if function != "plim" or "ε" in letters else None
    if function == "plim" or (factors[1:] and factors[0].kind == "transpose"):  # as ε′ε is
        return None
    if function == "E" and not factors[1:] and not any(name and name.power for name in names):
        return Subject("mean", letters)
    return Subject("lag" if len({x.label for x in names if x}) > 1 else "square", letters)


def split_moment(side: Node) -> tuple[str, Node | None]:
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


def variable_letter(name: Identifier, step: Step) -> str:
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
