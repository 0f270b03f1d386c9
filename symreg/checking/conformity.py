"""Shapes are checked even where the rest of a line cannot be judged."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import islice

from symreg.checking import prose
from symreg.checking.dialects.glossary import COVARIANCES
from symreg.checking.dialects.links import Link, has_matrices, is_lone, letters_of, written
from symreg.checking.dialects.matrices import MODEL_LETTERS, MatrixReading, rests_on_model
from symreg.checking.dialects.reading import Reading
from symreg.checking.documents.chains import Side
from symreg.checking.findings import Finding
from symreg.checking.outcomes import readings
from symreg.checking.steps import Step
from symreg.errors import SymregError
from symreg.kernel.matrices.shapes import SCALAR, ShapeError, count
from symreg.kernel.matrices.terms import Transpose
from symreg.kernel.terms import ONE, N, Named, walk
from symreg.names.matrices import ShapeMismatch
from symreg.names.matrix_letters import spelt
from symreg.names.matrix_syntax import core
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import spell
from symreg.notation.latex import latex
from symreg.notation.syntax import Node, join

_MAX_EDITS, _MAX_READINGS = 40, 3  # of each side, and of each edit
_HABIT = 5  # transposes with T for each prime
_JOINING = ("a sum", "a comparison", "a normal law")


def of_side(side: Side, step: Step) -> Finding | None:
    """The fault in one side alone, or in any part of it that can be read."""
    tree = side.objective
    for part, mismatch in _mismatches(tree, step) if isinstance(tree, Node) else ():
        return _reported(mismatch, Link(part, "=", part), step, side)
    return None


def of_stated_sizes(side: Side, step: Step) -> Finding | None:
    """A clash only if q or ℓ is not k or n. As it may be, an edit must end the clash."""
    tree, glossary = side.objective, step.scope.glossary
    if isinstance(tree, str) or not glossary.exact_shapes:
        return None
    names = list(written(tree))
    if glossary.exact_shapes.keys().isdisjoint(map(spelt, (*names, *glossary.defining(names)))):
        return None
    if any(_mismatches(tree, step)):  # which no stated size causes
        return None
    scope = copy(step.scope)
    fresh = {key: replace(x, section=glossary.section) for key, x in glossary.entries.items()}
    shapes = glossary.shapes | glossary.exact_shapes
    scope.glossary = replace(glossary, entries=fresh, shapes=shapes)
    exact = replace(step, scope=scope)
    for part, mismatch in _mismatches(tree, exact):
        link = Link(part, "=", part)
        if not _is_excused(mismatch.clash, link, exact) and _remedy(link, exact, side)[0]:
            return Finding("shape", str(mismatch), side.offset())
    return None


def of_estimate(target: Node, step: Step) -> Finding | None:
    """An estimate that has not the shape of what it estimates, but would have after an edit."""

    def error(body: Node) -> SymregError | None:
        link = Link(target, "=", body)
        try:
            next(readings(link, next(step.scope.scenarios(link)), step.scope.glossary))
        except SymregError as found:
            return found
        return None

    body = step.link.right
    if isinstance(mismatch := error(body), ShapeMismatch) and step.alone(body):
        edited = islice(_rearranged(body), _MAX_EDITS)
        if not _is_excused(mismatch.clash, step.link, step) and not all(map(error, edited)):
            return Finding("shape", str(mismatch), step.right.offset())
    return None


def _mismatches(tree: Node, step: Step) -> Iterator[tuple[Node, ShapeMismatch]]:
    if is_lone(tree) or not _is_marked(tree, step):
        return
    try:
        reading = step.read_alone(tree)
    except ShapeMismatch as mismatch:
        yield tree, mismatch
    except SymregError:
        for part in _without_script(tree):
            if any(node.kind == "transpose" for node in part.walk()):
                yield from _mismatches(part, step)
    else:  # the W of X′WX is n × n for the rest of its section
        for square in reading.squares if isinstance(reading, MatrixReading) else ():
            if square.name.base in COVARIANCES and square.rows == N:
                step.scope.glossary.shapes.setdefault(square.name, (N, N))


def _without_script(node: Node) -> Sequence[Node]:
    """Its parts, but for a subscript or an exponent."""
    return node.parts[:1] if node.kind in ("sub", "sup") else node.parts


def _is_marked(tree: Node, step: Step) -> bool:
    """Without a mark, Y = βX + u and E[Xε] may be about one regressor."""
    has_inverse = ")^-1" in spell(tree)
    has_projection = any(x.base in "HMP" and x.is_bare for x in Link(tree, "=", tree).names)
    return has_matrices(tree) or (step.scope.in_matrices and (has_inverse or has_projection))


def of_link(mismatch: ShapeMismatch, step: Step) -> Finding | None:
    """The fault in a link whose sides conform, but not with each other."""
    is_marked = _is_marked(step.link.tree, step)
    return _reported(mismatch, step.link, step, step.right) if is_marked else None


def of_unmarked(mismatch: ShapeMismatch, step: Step) -> Finding | None:
    """Xe = 0 has nothing to mark it as matrices, so only a proof of X′e = 0 shows the slip."""
    if not step.scope.in_matrices or step.link.is_about_chance or step.link.right.text != "0":
        return None
    fault = _reported(mismatch, step.link, step, step.right)
    return fault if fault and fault.help else None


def _reported(mismatch: ShapeMismatch, link: Link, step: Step, side: Side) -> Finding | None:
    """Where the letters are not the model's, or the typing is loose, an edit must end the clash."""
    clash, glossary = mismatch.clash, step.scope.glossary
    if _is_excused(clash, link, step):
        return None
    is_ours = rests_on_model(link, glossary)
    conforms, remedy = _remedy(link, step, side)
    if clash.operation in _JOINING:
        is_plain = conforms and MODEL_LETTERS.isdisjoint(name.base for name in link.names)
        is_sure = bool(remedy) or ((is_ours or is_plain) and not _is_broadcast(clash))
    else:
        is_sure = conforms or (is_ours and clash.operation in ("a product", "a trace"))
    return Finding("shape", str(mismatch), side.offset(), help=remedy) if is_sure else None


def _is_excused(clash: ShapeError, link: Link, step: Step) -> bool:
    is_loose = _is_understood(clash, link, step) or _has_other_prime(link, step)
    glossary = step.scope.glossary
    may_be_row = glossary.matrices.has_random_rows and not rests_on_model(link, glossary)
    return is_loose or may_be_row or prose.is_denied(step.chain)


def _is_understood(clash: ShapeError, link: Link, step: Step) -> bool:
    """Authors write a · b and e² for inner products, |a| for a norm, and E[y | x] of one row.

    They also put in n and k for an example, and write out its entries.
    """
    nodes = list(link.tree.walk())
    is_dot = any(x.text == "*" for x in nodes) and all(x.kind != "transpose" for x in nodes)
    is_square = clash.operation == "a power or an inverse" and "^-1" not in spell(link.tree)
    sizes = (dict(count(size)) for _, shape in clash.parts for size in shape)
    is_example = any(size.get(ONE, 0) > 1 for size in sizes)
    # bˢ has a label, and y₁ may be the response of one group.
    is_labelled = any(x.power and spell(x.power).isalpha() for x in link.names)
    is_labelled |= any(x.base == "y" and x.label.isdecimal() for x in link.names)
    is_norm = clash.operation in ("a function of numbers", "a vector", "a division")
    conditions = (x for node in nodes if node.kind == "given" for x in written(node.parts[-1]))
    is_written_out = not step.scope.has_counts and any(x.kind == "matrix" for x in nodes)
    is_loose = is_written_out or any(x.base == "x" for x in conditions)
    is_unsure = is_dot or is_square or is_example or is_norm or is_labelled
    return is_unsure or (is_loose and clash.operation in _JOINING)


def _has_other_prime(link: Link, step: Step) -> bool:
    """Where transposes are written with T, the prime of y′ marks another y."""
    counts = step.scope.transposes
    has_prime = any(x.kind == "transpose" and x.text == "'" for x in link.tree.walk())
    return has_prime and 0 < counts[True] * _HABIT <= counts[False]


def _is_broadcast(clash: ShapeError) -> bool:
    """Whether a plain number stands for a vector or a matrix of it, as in y − ȳ."""
    numbers = (walk(term, stop=Named) for term, shape in clash.parts if shape == SCALAR)
    return any(not any(isinstance(part, Transpose) for part in parts) for parts in numbers)


def _remedy(link: Link, step: Step, side: Side) -> tuple[bool, str]:
    """Whether moving a transpose or a factor makes the shapes agree, and help if that proves it."""
    is_alone, conforms = link.left is link.right, False
    for end in ("left" if side is step.left else "right",) if is_alone else ("right", "left"):
        typed = getattr(link, end)
        for tree in islice(_rearranged(typed), _MAX_EDITS):
            if is_alone and step.alone(tree) is None:
                continue
            found = (
                list(_readings_with(step, end, tree)) if typed is getattr(step, end).tree else []
            )
            conforms |= is_alone or bool(found)
            for proof in (x for x in found if x.claim.left != x.claim.right and x.is_proved):
                mended = latex(proof.as_typed(getattr(proof.claim, end)))
                return True, f"it holds with {mended} on the {end}"
    return conforms, ""


def _readings_with(step: Step, end: str, tree: Node) -> Iterator[Reading]:
    if isinstance(step.left.tree, Node) and isinstance(step.right.tree, Node):
        link = replace(step.link, left=tree) if end == "left" else replace(step.link, right=tree)
        with suppress(SymregError):
            case = next(step.scope.scenarios(step.link))
            yield from islice(readings(link, case, step.scope.glossary), _MAX_READINGS)


def _rearranged(node: Node) -> Iterator[Node]:
    """With a transpose put on, taken off or moved, two factors swapped, or an inverse moved."""
    items = [piece for item in node.each("product") for piece in letters_of(item)]

    def spliced(at: int, count: int, *new: Node) -> Node:
        parts = [*items[:at], *new, *items[at + count :]]
        return join("product", parts) if parts[1:] else parts[0]

    operands = [at for at in range(len(items)) if _is_operand(items, at)]
    yield from (spliced(at, 1, _turned(items[at])) for at in operands)
    for at in (at for at in operands if at + 1 in operands):
        yield spliced(at, 2, _turned(items[at]), _turned(items[at + 1]))
        yield spliced(at, 2, items[at + 1], items[at])
        yield spliced(at, 2, _turned(items[at + 1]), _turned(items[at]))
    for at, item in enumerate(items):
        yield from (spliced(at, 1, new) for new in _with_power_outside(item))
        if is_lone(core(item)) or core(item).kind == "fold":
            continue
        for k, part in enumerate(_without_script(item)):
            for new in _rearranged(part):
                yield spliced(
                    at, 1, item._replace(parts=(*item.parts[:k], new, *item.parts[k + 1 :]))
                )


def _with_power_outside(item: Node) -> Iterator[Node]:
    """(X′X)⁻¹ for (X′X⁻¹)."""
    match item.parts[0].each("product") if item.kind == "group" and item.parts else ():
        case *first, Node("sup", _, (base, power)) as last if first:
            inside = item._replace(parts=(join("product", [*first, base]),))
            yield last._replace(parts=(inside, power))


def _is_operand(items: list[Node], at: int) -> bool:
    inner = core(items[at])
    is_argument = at > 0 and (items[at - 1].text in MOMENTS or items[at - 1].kind == "function")
    is_scalar = inner.text in {*MOMENTS, *"σnN∂"} or items[at].kind == "sup"
    return inner.kind in ("word", "accent", "group") and not (is_argument or is_scalar)


def _turned(item: Node) -> Node:
    return item.parts[0] if item.kind == "transpose" else join("transpose", [item], "'")
