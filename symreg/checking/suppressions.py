"""Reasons not to report a refuted link. A false alarm costs more than a missed slip."""

from collections.abc import Iterator
from typing import NamedTuple

from symreg.checking import prose
from symreg.checking.arithmetic import is_numeric
from symreg.checking.edits import Kind
from symreg.checking.findings import Status
from symreg.checking.moments import averages_fixed
from symreg.checking.readings import Link, Reading
from symreg.checking.steps import ChainStep
from symreg.kernel.terms import UNIT, ZERO, Derivative, Fold, Moment, Named, Number, walk
from symreg.notation.identifiers import identifier, stem
from symreg.notation.syntax import Node

_LARGEST_IN_ALGEBRA = 12  # as in n(n² − 1)/12


class Suppression(NamedTuple):
    """Unless it is `final`, a suppression is overruled by a small edit that proves the link."""

    reason: str
    final: bool = False
    status: Status = "skipped"
    barred: tuple[Kind, ...] = ("variable",)  # the edits that are too easy to count


def suppressions(step: ChainStep, reading: Reading) -> Iterator[Suppression]:
    yield from _of_shape(step.link, reading)
    yield from _of_numbers(step.link, reading)
    yield from _of_symbols(step.link, reading)
    yield from _of_moments(reading)
    yield from _of_text(step, reading)


def is_lone(side: Node) -> bool:
    """Whether a side is one name."""
    return bool(identifier(side) or (stem(side).text == "bar" and identifier(stem(side).parts[0])))


def _of_numbers(link: Link, reading: Reading) -> Iterator[Suppression]:
    sides = (link.left, link.right)
    if link.operator == "=" and any(map(is_numeric, sides)):
        lone = any(map(is_lone, sides))
        if lone or not (ZERO in reading.claim.sides and reading.is_about_fit):
            yield Suppression("it gives a value, in an example or a special case", lone)
    numbers = [part.value for part in walk(*reading.claim.sides) if isinstance(part, Number)]
    if unusual := [number for number in numbers if number not in (0, 1, 2, 4)]:
        measured = any(each > _LARGEST_IN_ALGEBRA or each % 1 for each in unusual)
        yield Suppression("it has numbers from a data set", measured)


def _of_symbols(link: Link, reading: Reading) -> Iterator[Suppression]:
    kinds = Fold | Moment | Derivative | Named
    structured = any(isinstance(part, kinds) for part in walk(*reading.claim.sides))
    if reading.unbound:
        left, right = map(reading.dialect.unbound, reading.claim.sides)
        reason = f"nothing defines {', '.join(sorted(reading.unbound))}"
        yield Suppression(reason, left != right or not structured)
    written = {part.text for side in (link.left, link.right) for part in side.walk()}
    if {text for text in written if text.isalpha()} <= {"α", "β", "b"}:
        yield Suppression("it is a restriction on the coefficients", True, "assumption")
    if not structured:
        yield Suppression("it may be about another topic", True)


def _of_shape(link: Link, reading: Reading) -> Iterator[Suppression]:
    claim, sides = reading.claim, (link.left, link.right)
    if link.operator != "=":
        plain = any(map(is_numeric, sides)) or all(map(is_lone, sides))
        yield Suppression(
            "it is a condition", plain or link.operator not in ("<=", ">="), "assumption"
        )
    elif all(map(is_lone, sides)) or bool(claim.left.free) != bool(claim.right.free):
        yield Suppression("it is a special case", False, "assumption")
    elif (
        is_lone(link.left)
        and claim.left.free
        and (reading.at_estimates or not reading.is_about_fit)
    ):
        yield Suppression("it may state another model", False, "assumption")
    if UNIT in claim.free:
        axis = reading.case.scheme.regression.y in walk(*claim.sides, stop=(Named, Moment))
        final = (
            axis
            or any(isinstance(p, Fold) and UNIT in p.free for p in walk(*claim.sides))
            or claim.free != {UNIT}
            or not reading.is_about_fit
        )
        yield Suppression("its variables may be vectors, or the axes of a line", final)


def _of_moments(reading: Reading) -> Iterator[Suppression]:
    if averages_fixed(reading.setting, *reading.claim.sides):
        yield Suppression("the regressor may be random here", not reading.is_about_fit)
    if any(isinstance(side, Moment) for side in reading.claim.sides) and not reading.is_about_fit:
        yield Suppression("it is an assumption about the errors", False, "assumption")


def _of_text(step: ChainStep, reading: Reading) -> Iterator[Suppression]:
    chain, context = step.chain, step.context
    if prose.is_denied(chain):
        yield Suppression("the text does not assert it", True, "assumption")
    if prose.is_supposed(chain):  # "the sum is least when ..." asserts what follows it
        final = not (chain.formula.display or is_lone(step.link.left))
        yield Suppression("the text supposes it", final, "assumption", ("variable", "hat"))
    if prose.is_evaluated(chain) and reading.claim.left.free - reading.claim.right.free:
        yield Suppression("it is a formula with a value put in", True)
    if prose.is_conditional(chain):
        yield Suppression("it may rest on a premise in the text")
    if context.has_strange_model or prose.is_standardised(chain, context.heading):
        yield Suppression("it may be about a model that symreg cannot follow")
    if not (context.is_on_topic or prose.is_about_regression(chain, context.heading)):
        yield Suppression("it may be about another topic", prose.has_general_names(chain))
    if prose.is_about_matrices(chain):
        yield Suppression("it may be about matrices", True)
    if not all(map(context.is_fresh, reading.dialect.used.values())):
        yield Suppression("it rests on a definition that may be out of date")
