"""The links that give a symbol its meaning, which always beats ours."""

from collections.abc import Sequence

from symreg.checking.dialects.equations import added_noise, gives_response
from symreg.checking.dialects.glossary import Entry
from symreg.checking.dialects.moments import averages_fixed
from symreg.checking.dialects.scalars import ScalarReading
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import VARIANCE, foreign
from symreg.checking.links import (
    Link,
    has_matrices,
    is_lone,
    is_numeric,
    letters_of,
    written,
)
from symreg.checking.steps import Step
from symreg.names.calls import is_called
from symreg.names.definitions import Head, head
from symreg.names.standard import FUNCTIONS, MOMENTS
from symreg.notation.identifiers import Identifier, spell
from symreg.notation.syntax import Node, join, parse

# Standard names that authors also give to other things.
_SHARED = {*"tFrRspkKhdeuρμwbHMPJ", "DW", "MSE", "df", "S"}
_STATISTICS = frozenset("SsrHMPh")  # the letters that least squares has of its own
_ALWAYS_CALLED = (key for key, function in FUNCTIONS.items() if function.is_called is is_called)
_NEVER_FUNCTIONS = {*_ALWAYS_CALLED, *"nNσβxXV", "SS", "MS"}


def symbol(side: Node | str) -> Head | None:
    """The side as something that a definition could name."""
    found = head(side) if isinstance(side, Node) and not letters_of(side)[1:] else None
    if found is None or not found.parameters:
        return found
    is_of_estimate = any(x.accent and x.sub for x in written(found.parameters[0]))  # Bias(β̂₁)
    is_of_estimate &= not found.parameters[1:]
    is_call = found.name.base in _NEVER_FUNCTIONS or found.name.power or is_of_estimate
    return None if is_call else found


def is_new(side: Node | str, step: Step) -> bool:
    """Whether the side is a symbol that has no meaning yet."""
    found = symbol(side)
    if found is None or isinstance(side, str) or found.key in step.scope.glossary.entries:
        return False
    name = found.name
    if found.parameters:
        return name.base not in ("SSE", "SSR", "RSS")
    if name.base == "σ" and found.position:
        return False
    if (reading := step.alone(side)) is None or reading.case.dialect == "algebra":
        return not (
            name.base == "β" and name.label in list("0123456789") and name.accent != "tilde"
        )
    return any(each.base.lower() == name.base.lower() for each in reading.unbound[0])


def definition(step: Step) -> Finding | None:
    """The finding for a link that brings in a new symbol, on either side."""
    link = step.as_written
    left, right = link.left, link.right
    if link.operator == "→p":
        plim = left._replace(kind="function", text="plim", parts=())
        left = join("product", [plim, join("group", [left], "(")])
    elif link.operator != "=":
        return None
    is_set = step.left.operator == "∈"
    if is_numeric(left) or is_numeric(right) or is_set or prose.is_case(step.chain):
        return None
    found = symbol(left)
    own = found and step.scope.glossary.entries.get(found.key)
    if own and own.body and spell(own.body) == spell(right):
        return Finding("definition", f"of {spell(left)}, as before")
    if found and _is_variance_function(found, step):
        variance = Link(parse(f"Var(ε_{found.position})"), "=", left)
        step.scope.hypotheses.assumptions[VARIANCE] = step.scope.hypothesis(variance)
        return define(found, right, step)
    is_parting = found and (_is_deviation(found, right) or _is_error(found, right, step))
    if found and (is_parting or is_new(left, step)):
        _define_noise(link, step)
        return define(found, right, step)
    last = symbol(right) if step.right is step.chain.sides[-1] else None
    has_beta = any(name.base == "β" and not name.accent for name in written(left))
    is_restriction = has_beta and not step.is_derivation  # as Rβ = r is
    if last and not (last.parameters or is_restriction) and is_new(right, step):
        return define(last, left, step)
    return None


def _define_noise(link: Link, step: Step) -> None:
    """The e of z = Gx + e is no residual."""
    noise = added_noise(link.right) if gives_response(link.left, link.right) else None
    if noise and noise.base == "e" and (found := symbol(noise.node)):
        define(found, None, step)


def _is_variance_function(found: Head, step: Step) -> bool:
    """Whether this is σᵢ² = σ²xᵢ, which says what the errors' variances are."""
    name, link = found.name, step.as_written
    is_variance = name.base == "σ" and not name.accent and found.position and name.power
    has_row = any(each.label == found.position for each in written(link.right))
    has_moment = any(each.base in MOMENTS for each in link.names)
    return bool(is_variance) and has_row and not has_moment


def _is_error(found: Head, body: Node, step: Step) -> bool:
    """Whether this is εᵢ = uᵢ − βvᵢ, where the two letters of the error part ways."""
    letters = {name.base for name in (found.name, *written(body)) if not name.accent}
    is_other = found.name.base in {"ε", "u"} - {step.scope.error} and not found.name.accent
    return is_other and letters >= {"ε", "u"} and not is_own(found.name.node, step)


def _is_deviation(found: Head, body: Node) -> bool:
    """Whether this is xᵢ = Xᵢ − X̄, where small and capital letters part ways."""
    letter, spelt = "" if found.name.accent else found.name.base, spell(body)
    return letter in ("x", "y") and letter not in spelt and f"-{letter.upper()}" in spelt


def define(found: Head, body: Node | None, step: Step, borrowed: bool = False) -> Finding | None:
    """None where it would go round in a circle, as D = C − A does after C = A + D."""
    glossary, name = step.scope.glossary, spell(found.name.node)
    names = list(written(body)) if body else []
    names += glossary.without(Entry(found, None)).defining(names)
    is_recursive = found.parameters and any(each.base == found.name.base for each in names)
    if is_recursive or any(Head(each).key == found.key for each in names):
        return None
    if not all(_has_parameter(names, each) for each in found.parameters):
        body = None  # P(heads) = θ says nothing of P(tails)
    reading = body and step.alone(body)
    if isinstance(reading, ScalarReading) and averages_fixed(
        reading.setup.setting, reading.claim.left
    ):
        return Finding("assumption", "it names a moment of a random sample")  # μ = E[X̄] is not x̄
    if reading:
        is_matrix = reading.case.dialect in ("matrices", "columns")
    else:
        is_matrix, body = bool(body and has_matrices(body)) or step.scope.in_matrices, None
    earlier = glossary.entries.get(found.key)
    borrowed = earlier.is_borrowed if earlier else borrowed
    glossary.entries[found.key] = Entry(found, body, glossary.section, is_matrix, borrowed)
    return Finding("definition", f"of {name}" if body else f"of {name}, which cannot be read")


def define_unread(step: Step) -> None:
    """What the author defines by what we cannot read has none of its earlier meanings."""
    side, found = step.left.tree, symbol(step.left.tree)
    if found is None or step.right.operator != "=" or prose.is_denied(step.chain):
        return
    if is_own(side, step) or is_new(side, step):
        define(found, None, step)
    elif found.name.base in ("H", "M", "P"):
        define(found, None, step, borrowed=True)


def _has_parameter(names: Sequence[Identifier], parameter: Node) -> bool:
    """In S(β) = u′u, the errors have it."""
    base = written(parameter)[0].base
    return any(each.base == base or (base in "βb" and each.base in "εue") for each in names)


def is_own(side: Node | str, step: Step) -> bool:
    """Whether the document has defined it."""
    found = symbol(side)
    return found is not None and found.key in step.scope.glossary.entries


def explicit(step: Step) -> Finding | None:
    """A definition that the author marks as one, or gives arguments, beats any standard name."""
    link, found = step.as_written, symbol(step.left.tree)
    if found is None or step.is_derivation or link.operator != "=" or is_numeric(link.right):
        return None
    is_expansion = is_own(link.left, step) and link.right.each("sum")[2:]
    is_scale = found.name.base == "σ" and found.name.is_bare and link.is_about_chance
    is_scale &= prose.is_explanation(step.chain)  # as that of a limit law is, after "where"
    if (
        (found.parameters and not is_expansion)
        or is_scale
        or prose.is_defining(step.chain, step.right)
    ):
        return define(found, link.right, step)
    return None


def redefinition(step: Step) -> Finding | None:
    """A false link as another meaning for its left side, if that is a name which has several."""
    link, found = step.as_written, symbol(step.left.tree)
    if found is None or step.is_derivation or link.operator != "=" or is_numeric(link.right):
        return None
    if prose.is_denied(step.chain) or prose.is_case(step.chain):
        return None
    right = list(written(link.right))
    is_estimate = found.name.accent or found.name.base == "b"
    if is_estimate and any(x.base in ("β", "ε", "u") and not x.accent for x in right):
        return None  # no estimate is defined by what cannot be observed
    is_error = found.name.base == step.scope.error != "e" and found.name.is_bare
    if is_error and any(x.base in "yY" for x in right):
        return None  # a residual, which has lost its hat
    if found.name.sub and not found.name.accent and any(x.base == found.name.base for x in right):
        return None
    glossary = step.scope.glossary
    entry = glossary.entries.get(found.key)
    if entry is None:
        is_alias = is_lone(link.right) and not spell(link.right).endswith("^-1")
        is_changed = not is_alias and may_change(found, link, step)
        return define(found, link.right, step, borrowed=True) if is_changed else None
    before = foreign(written(entry.body)) if entry.body else set()
    if (
        entry.body
        and not glossary.is_stale(entry)
        and foreign(right) <= before | foreign([found.name])
    ):
        return None  # a result about it is likelier
    return None if prose.is_conditional(step.chain) else define(found, link.right, step)


def is_borrowable(step: Step) -> bool:
    """Whether the left side is a standard name that other topics have too, as s² is."""
    found = symbol(step.left.tree)
    if found is None or any(x.base == found.name.base for x in written(step.link.right)):
        return False
    glossary, right = step.scope.glossary, list(written(step.link.right))
    undefined = (x for x in (*right, *glossary.defining(right)) if not _is_abbreviation(x, step))
    is_estimate = found.name.accent and foreign(undefined) - _STATISTICS
    is_other = is_estimate and not is_own(step.link.left, step) and not step.is_derivation
    return bool(is_other) or found.name.base in (_SHARED | {"σ"}) - {*"eubrHMP"}


def _is_abbreviation(name: Identifier, step: Step) -> bool:
    """As a determinant Δ is. Weights wᵢ make another estimator, even if they are defined."""
    entry = step.scope.glossary.find(name)
    return bool(entry and entry.body and not entry.head.position)


def may_change(found: Head, link: Link, step: Step) -> bool:
    """An estimate does if its formula has letters or blocks that least squares has not."""
    name, right = found.name, list(written(link.right))
    if name.base in "SsrR" and not {*name.label}.isdisjoint("xyXY"):
        return False
    if (name.base, name.label) in step.scope.glossary.trial or name.base in _SHARED:
        return True
    if name.base in "σx":  # as the x* of a turning point is
        return bool(name.accent or name.sub if name.base == "σ" else name.tag)
    has_blocks = any(each.base == "X" and not each.is_bare and each.label != "i" for each in right)
    others = foreign(right) - _STATISTICS
    return name.accent == "hat" and name.base not in "yY" and bool(others or has_blocks)
