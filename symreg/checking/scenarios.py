"""The cases in which a link is read: which dialect, which model and which hypotheses."""

from collections.abc import Iterator
from dataclasses import replace

from symreg.checking.dialects.reading import Dialect, Scenario
from symreg.checking.dialects.schemes import DocumentModel
from symreg.checking.hypotheses import (
    foreign,
)
from symreg.checking.links import (
    Link,
    has_matrices,
    unconditioned,
)
from symreg.checking.scope import LOOK_BACK, Scope
from symreg.names.columns import columns_of
from symreg.names.matrix_letters import spelt
from symreg.notation.identifiers import barred, identifier
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node


def scenarios(link: Link, scope: Scope, invokes: bool = False) -> Iterator[Scenario]:
    """Those in which a proof counts, the likeliest first. `invokes` says "then" or "if"."""
    own, hypotheses = scope.letters(link), scope.hypotheses
    given = hypotheses.setup(link, own, scope.glossary.section)
    premises = hypotheses.premises(link, own, scope.formulas, invokes)
    asserted = tuple(each.link for each in premises if each.is_asserted)
    first, *others = _dialects(link, scope)
    plain = Scenario(first, scope.scheme, given)
    yield plain
    if asserted:
        yield plain._replace(premises=asserted)
    if (every := hypotheses.setup(link, own, scope.glossary.section, LOOK_BACK)) != given:
        yield plain._replace(given=every)
    for dialect in others:
        yield Scenario(dialect, scope.scheme, given, remark=_naming(scope.scheme))
    for scheme in dict.fromkeys(_other_schemes(scope)) if first == "scalars" else ():
        if scheme != scope.scheme:
            yield Scenario(first, scheme, given, remark=_naming(scheme))


def likeliest(link: Link, scope: Scope) -> Scenario:
    return next(scenarios(link, scope))


def last_resorts(link: Link, scope: Scope) -> Iterator[Scenario]:
    """For a link with names that those do not have."""
    if has_matrices(link.tree) or has_capitals(link, scope):
        return
    if _dialects(link, scope)[0] != "scalars":
        yield Scenario("scalars", scope.scheme, remark=_naming(scope.scheme))
    elif any(name.base in "αβγδ" or name.base[1:] for name in link.names):
        for scheme in dict.fromkeys(scope.schemes[1:]):
            yield Scenario("scalars", scheme, remark=_naming(scheme))
    yield Scenario("algebra", scope.scheme)


def has_capitals(link: Link, scope: Scope) -> bool:
    """Only the context marks the matrices in PX = X, whose letters do not commute."""
    capitals = {
        x.base for x in link.names if x.base.isupper() and not x.base[1:] and x.label not in INDICES
    }
    is_random = link.is_about_chance and capitals.isdisjoint("HMPI")
    is_declared = not scope.glossary.shapes.keys().isdisjoint(map(spelt, link.names))
    is_meant = scope.in_matrices or is_declared or "matrices" in scope.properties
    return is_meant and bool(capitals - {*"EVNRFS"}) and not is_random


def _other_schemes(scope: Scope) -> Iterator[DocumentModel]:
    scheme = replace(scope.scheme, fitted=None)
    earlier = [each for each in scope.schemes[1:] if each.stated == scheme.stated]
    for other in earlier:
        if scheme.nests(other) or other.nests(scheme):
            long, short = (scheme, other) if scheme.nests(other) else (other, scheme)
            yield replace(long, fitted=short)
    if scope.scheme.fitted:
        yield scheme
    yield from () if scope.is_certain else earlier


def _dialects(link: Link, scope: Scope) -> list[Dialect]:
    needed = scope.glossary.needed_by(link.names)
    is_marked = has_matrices(link.tree)
    is_scalar = any(map(_is_scalars_own, link.tree.walk()))
    if scope.glossary.matrices.is_partitioned and any(x.base in "MP" for x in link.names):
        is_scalar = False  # its β₁ is a block
    is_named = scope.scheme.stated and bool(columns_of(scope.scheme.regression))
    is_given = is_marked and not has_matrices(unconditioned(link.tree))
    if is_given and is_scalar and (is_named or not scope.glossary.matrices.is_partitioned):
        return ["scalars", "columns"]  # as E[β̂₁ | X] is, with a bold X
    if is_marked or (any(entry.is_matrix for entry in needed) and not is_scalar):
        has_blocks = link.has_array
        both: list[Dialect] = ["matrices", "columns"]
        is_foreign = foreign(link.names) - {*"HMPhSsrR"}
        has_sums = any(node.kind == "fold" for node in link.tree.walk())
        is_written_out = has_blocks and not is_foreign and (is_named or has_sums)
        if (is_named and is_scalar) or is_written_out:
            return both[::-1]
        has_count = any(name.base in scope.glossary.counts for name in link.names)
        return both if is_named and not (is_foreign or has_count) else both[:1]
    if is_scalar or not ((scope.in_matrices and link.names) or has_capitals(link, scope)):
        return ["scalars"]
    may_go_back = is_named and not (scope.is_certain or has_capitals(link, scope))
    return ["matrices", "scalars"] if may_go_back else ["matrices"]


def _naming(scheme: DocumentModel) -> str:
    fitted = f", fitted as {scheme.fitted.model.formula}" if scheme.fitted else ""
    return f"in the model {scheme.model.formula}{fitted}"


def _is_scalars_own(node: Node) -> bool:
    """Whether it is a name that only a model with named regressors has, such as β₀, x̄ or S_xx."""
    if (name := identifier(node)) and not any(part.bold for part in node.walk()):
        is_statistic = name.base in "Ssr" and not {*name.label}.isdisjoint("xX")
        return is_statistic or (name.base in "βb" and name.label in ("0", "1"))
    return bool((name := barred(node)) and name.base in "xX" and not node.parts[0].unbraced().bold)
