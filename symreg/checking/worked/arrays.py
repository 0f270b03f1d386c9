"""Matrices that are written out are worked entry by entry, with those that earlier lines gave."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from symreg.checking.dialects.atoms import as_term, decide_as_algebra
from symreg.checking.documents import prose
from symreg.checking.findings import Finding, worst
from symreg.checking.links import has_array, is_lone, is_numeric, letters_in
from symreg.checking.outlines import outline, shown
from symreg.checking.steps import Step
from symreg.checking.worked import arithmetic
from symreg.errors import SymregError
from symreg.kernel.matrices.entries import Entries
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.ring import Undecided
from symreg.kernel.terms import Add, Relation
from symreg.notation.syntax import Node, product_of
from symreg.report.terminal import plain_text
from symreg.verification.counterexamples import describe

Factors = tuple[str, ...]
MAX_ENTRIES = 1000  # of one link, which then takes about a second


def of_numbers(step: Step) -> Finding | None:
    """The finding for a link that has only arrays of numbers."""
    link = step.as_written
    if link.operator != "=" or not (link.has_array and is_numeric(link.tree)):
        return None
    return worst(_placed(map(_arithmetic, _entries(outline(link.left), outline(link.right)))))


def of_entries(step: Step) -> Finding | None:
    """A slip spoils some entries. Where most are wrong, the data are likelier to be other data."""
    link, chain = step.as_written, step.chain
    if link.operator != "=" or not has_array(link.right) or prose.is_conditional(chain):
        return None
    given = _given(step)
    given.pop(_factors(outline(link.left)), None)  # which it gives anew
    left, right = _put(outline(link.left), given), outline(link.right)
    if not has_array(left) or letters_in(left) != letters_in(right) or not _is_plain(left, right):
        return None
    entries = _entries(left, right)
    findings = _placed(map(_arithmetic if is_numeric(left) else _algebra, entries))
    faults = [each for each in findings if each.is_fault]
    return faults[0] if faults and 2 * len(faults) <= len(entries) + 1 else None


def _given(step: Step) -> dict[Factors, Node]:
    """The latest array of this section for each product, such as X′X."""
    section = step.scope.glossary.section
    links = (each.link for each in step.scope.hypotheses.written if each.section == section)
    written_out = (x for x in links if has_array(x.right) and not has_array(x.left))
    return {_factors(outline(each.left)): outline(each.right) for each in written_out}


def _factors(node: Node) -> Factors:
    return tuple(map(shown, node.each("product")))


def _put(node: Node, given: Mapping[Factors, Node]) -> Node:
    """From the left, with the longest product that is given."""
    items, names = node.each("product"), _factors(node)
    parts: list[Node] = []
    while items:
        starts = [key for key in given if names[: len(key)] == key]
        key = max(starts, key=len, default=names[:1])
        if starts or items[0].kind == "matrix" or is_lone(items[0]):
            parts.append(given.get(key, items[0]))
        else:
            parts.append(items[0]._replace(parts=tuple(_put(x, given) for x in items[0].parts)))
        items, names = items[len(key) :], names[len(key) :]
    return product_of(parts)


def _is_plain(*sides: Node) -> bool:
    """Whether its letters are unrelated numbers, as x̄ and Σxᵢ, or A₁₂ and A₂₁, are not."""
    names = letters_in(sides[0])
    is_scalar = all(x.base.isalpha() and (x.base.islower() or x.base == "S") for x in names)
    is_distinct = len({(x.base, *sorted(x.sub)) for x in names}) == len(names)
    kinds = {node.kind for side in sides for node in side.walk()}
    return is_scalar and is_distinct and kinds.isdisjoint(("call", "accent"))


def _entries(left: Node, right: Node) -> Sequence[Relation]:
    rows = (node for side in (left, right) for node in side.walk() if node.kind == "row")
    if sum(len(row.parts) for row in rows) <= MAX_ENTRIES:
        with suppress(ShapeError, Undecided, SymregError):
            return Entries({}).relations(Relation(as_term(left), "=", as_term(right)))
    return ()


def _arithmetic(entry: Relation) -> Finding:
    """A lone number on the left is worked out too, by a transpose."""
    return arithmetic.judge(Relation(Add((entry.left,)), "=", entry.right), is_exact=False)


def _placed(findings: Iterable[Finding]) -> Iterator[Finding]:
    for place, each in enumerate(findings, 1):
        message = f"entry {place}, counting along the rows, is wrong"
        yield each._replace(message=message) if each.is_fault else each


def _algebra(entry: Relation) -> Finding:
    if (ruling := decide_as_algebra(entry)) and ruling.counterexample:
        with suppress(SymregError):
            return Finding("false", "", None, plain_text(describe(ruling.counterexample)))
    return Finding("undecided", "")
