"""Reasons not to report a false link. A false alarm costs more than a missed slip."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from symreg.checking.dialects.matrices import MatrixReading
from symreg.checking.dialects.moments import averages_fixed
from symreg.checking.dialects.reading import Kind, Reading
from symreg.checking.dialects.scalars import ScalarReading
from symreg.checking.documents import prose
from symreg.checking.hypotheses import foreign
from symreg.checking.links import (
    Link,
    has_matrices,
    is_lone,
    is_numeric,
    letters_in,
    moments_in,
    written,
)
from symreg.checking.outlines import normal_law, outline
from symreg.checking.roles.definitions import is_own
from symreg.checking.steps import Step
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.names.matrix_letters import spelt
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import Identifier, identifier
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node

_LARGEST_IN_ALGEBRA = 12  # as in n(n² − 1)/12
_MOST_UNMATCHED = 2  # in a row of a derivation, where one edit can exchange a pair


class Suppression(NamedTuple):
    """Unless it `is_final`, a small edit that proves the link overrules it.

    The `barred` edits are too easy to count. One that `forgives` does not apply to marking.
    """

    code: str
    reason: str
    applies: Callable[[Step, Reading], bool]
    is_final: bool = False
    forgives: bool = False
    barred: tuple[Kind, ...] = ("variable",)


def suppressions(step: Step, reading: Reading) -> list[Suppression]:
    rows = (row for row in SUPPRESSIONS if not (row.forgives and step.scope.is_strict))
    is_free = not step.scope.free.isdisjoint(name.base for name in step.link.names)
    rows = (row for row in rows if not (is_free and row.code in ("plain", "special")))
    return [row for row in rows if row.applies(step, reading)]


# What the text says


def _is_denied(step: Step, reading: Reading) -> bool:
    return prose.is_denied(step.chain)


def _is_supposed(step: Step, reading: Reading) -> bool:
    """But "the sum is least when ..." asserts the display or the value that follows it."""
    if is_own(step.link.left, step) and not step.is_derivation and prose.is_alternative(step.chain):
        return True
    if step.chain.formula.display or step.is_derivation:
        return prose.is_assumed(step.chain) and not step.is_derivation
    if is_own(step.link.left, step):  # one case of several
        return prose.is_conditional(step.chain)
    if prose.is_case(step.chain) and not prose.is_optimum(step.chain):
        return True
    is_value = is_lone(step.link.left) and not step.link.names[0].power
    return prose.is_assumed(step.chain) or (prose.is_supposed(step.chain) and not is_value)


def _is_evaluated(step: Step, reading: Reading) -> bool:
    loses_index = reading.claim.left.free - reading.claim.right.free
    return bool(loses_index) and not step.link.is_about_chance and prose.is_evaluated(step.chain)


def _has_premise(step: Step, reading: Reading) -> bool:
    return prose.is_supposed(step.chain) or prose.is_conditional(step.chain)


def _is_off_topic(step: Step, reading: Reading) -> bool:
    return not step.is_about_regression


def _is_other_topic(step: Step, reading: Reading) -> bool:
    """Off the topic, σ̂² and E[X̄] are those of one sample, which is one edit from ours."""
    link = step.link
    is_of_moments = link.is_about_chance and all(map(_is_plain_variable, link.names))
    is_of_moments &= not is_numeric(link.right)
    if letters_in(link.left) == letters_in(link.right) or is_of_moments:
        return False  # it is algebra, whatever they mean
    has_data = any(isinstance(part, t.Fold | t.Moment) for part in t.walk(*reading.claim.sides))
    has_our_names = isinstance(reading, ScalarReading) and has_data and not any(reading.unbound)
    return has_our_names and prose.has_general_names(step.chain) and _is_off_topic(step, reading)


def _is_plain_variable(name: Identifier) -> bool:
    return name.base in MOMENTS or (name.is_bare and name.base in "XYZabcd")


def _has_strange_setup(step: Step, reading: Reading) -> bool:
    scope = step.scope
    is_index = any(x.label in INDICES & scope.glossary.errors for x in step.link.names)  # as in σₘ
    is_recoded = prose.is_recoded(step.chain, scope.heading)
    errors = {x.base for x in step.link.names if x.base in ("ε", "u") and not x.accent}
    has_other_error = scope.error in ("ε", "u") and bool(errors - {scope.error})
    is_unstated = scope.scheme.stated and not reading.case.scheme.stated
    is_worded = prose.has_worded_spread(step.chain)
    # The V of Var(y) = σ²V may have entries that only words give.
    has_squares = isinstance(reading, MatrixReading) and bool(reading.squares)
    has_unwritten = has_squares and not has_matrices(step.link.tree)
    signs = (has_unwritten, is_worded, is_index, is_recoded, has_other_error, is_unstated)
    return scope.is_strange or bool(reading.unread) or any(signs)


def _is_aside(step: Step, reading: Reading) -> bool:
    """Far from its model, an equation in a sentence is mostly a case, a condition or a naming."""
    return not (step.chain.formula.display or step.is_derivation or step.scope.is_near_model)


# What the link looks like


def _is_data(step: Step, reading: Reading) -> bool:
    link, sides = step.link, (step.link.left, step.link.right)
    numbers = [part.value for part in t.walk(*reading.claim.sides) if isinstance(part, t.Number)]
    if all(map(is_numeric, sides)):
        return any(each % 1 for each in numbers)
    if link.operator == "∼" and is_lone(link.left) and len(written(link.right)) == 1:
        return bool(link.names[0].sub)  # in a simulation
    last = step.chain.sides[-1]
    is_number = isinstance(last.tree, Node) and is_numeric(last.tree) and last.text != "0"
    if is_number and all(map(_is_plain_moment, sides)):
        return True  # as in E[X] = E[Y] = 5
    has_entries = link.has_array
    is_own_value = any(reading.unbound) and reading.zero() not in reading.claim.sides
    is_value = has_entries or is_own_value or any(map(is_lone, sides))
    is_value = is_value and any(map(is_numeric, sides))
    return is_value or any(each > _LARGEST_IN_ALGEBRA or each % 1 for each in numbers)


def _is_plain_moment(side: Node) -> bool:
    operands = [x for moment in moments_in(side) for x in moment.parts[1].parts[:1]]
    is_whole = len(side.each("product")) == 2 and len(operands) == 1
    return is_numeric(side) or (is_whole and all(map(is_lone, operands[0].each("list"))))


def _is_condition(step: Step, reading: Reading) -> bool:
    link = step.link
    is_bound = link.operator in ("<=", ">=") and (is_numeric(link.left) or is_numeric(link.right))
    is_gradient = r"\partial" in step.chain.sides[0].text or any(x.base == "λ" for x in link.names)
    has_own_objective = is_gradient and link.right.text == "0" and foreign(link.names) - {*"abα"}
    return is_bound or bool(has_own_objective) or link.operator in ("<", ">", "!=", "≻", "≺")


def _is_plain(step: Step, reading: Reading) -> bool:
    """Whether it is an equation between mere letters, such as coefficients."""
    link, sides = step.link, reading.claim.sides
    if link.names and {name.base for name in link.names} <= {*"αβb"} and not step.has_hats:
        return True
    if link.names and {name.base for name in link.names} <= {*"nNkpσ"} and link.right.parts:
        return not link.left.parts
    if _has_same_letters(link):
        return False  # an expansion has all its letters on both sides
    has_structure = any(isinstance(x, t.Fold | t.Derivative | t.Named) for x in t.walk(*sides))
    return not (
        has_structure
        or link.is_about_chance
        or has_matrices(link.tree)
        or m.has_matrices(*sides)
        or step.is_derivation
    )


def _has_same_letters(link: Link) -> bool:
    left, right = letters_in(link.left), letters_in(link.right)
    return left == right and len(left) > _MOST_UNMATCHED


def _is_special(step: Step, reading: Reading) -> bool:
    """Whether it has the form of a special case: β̂₀ = ȳ, σ²ₓ = 3σ²ᵥ, X′X = nI, xᵢ = c or a ≤ b."""
    link, claim = step.link, reading.claim
    if any(name.base in "uUεe" and name.label == "1" for name in link.names):  # one row's error
        return True
    if isinstance(claim.right, t.Distribution):  # a test statistic has its law under the null
        return claim.right.family != "normal" and all(x.base != "β" or x.accent for x in link.names)
    if link.operator != "=" or (is_numeric(link.left) and is_numeric(link.right)):
        return link.operator in ("<=", ">=", "⪰", "⪯")
    if bool(claim.left.free) != bool(claim.right.free) or t.UNIT in claim.free:
        return True
    fewest, most = sorted(map(_count_names, claim.sides))
    if is_lone(link.left):
        may_be_model = reading.at_estimates or not reading.is_about_fit
        return most == 1 or fewest == 0 or bool(claim.left.free and may_be_model)
    has_response = not reading.at_estimates or any(name.base in "yY" for name in link.names)
    is_linear = not any(isinstance(part, t.Call) for part in t.walk(*claim.sides, stop=t.Named))
    is_normal_equation = reading.zero() in claim.sides and reading.is_about_fit and has_response
    return fewest == 0 and not ((is_normal_equation and is_linear) or link.is_about_chance)


def _count_names(side: t.Term) -> int:
    """Those that are written, apart from n and the I and 0 of any size."""
    parts = t.walk(side, stop=(t.Named, m.Matrix, m.Identity, m.Zero))
    return sum(isinstance(x, t.Named | m.Matrix | t.Symbol | t.Element) and x != t.N for x in parts)


def _is_other_estimate(step: Step, reading: Reading) -> bool:
    """A standard error may be a robust one, β̂ that of weighted least squares, and b₁ short."""
    glossary = step.scope.glossary
    blocks = (x for x in step.link.names if x.base == "b" and x.label in ("1", "2"))
    if glossary.matrices.is_partitioned and not all(map(glossary.find, blocks)):
        return True
    has_weights = any(name.base == "w" for name in step.link.names)
    if has_weights and reading.is_about_fit and prose.names_other_estimator(step.chain):
        return True
    first = step.link.names[0] if step.link.names and not step.is_derivation else None
    if first is None or all(node.kind != "fold" for node in step.link.right.walk()):
        return False
    if is_lone(step.link.left):
        return bool(first.accent) and prose.names_other_estimator(step.chain)
    return first.base.upper() == "SE" or bool(first.accent and first.base in MOMENTS)


def _gives_deviation(step: Step, reading: Reading) -> bool:
    """Some write N(m, SE) with the deviation of the statistic itself, and not its variance."""
    spread = normal_law(outline(step.link.right))[1:]
    names = written(spread[0]) if spread and spread[0].kind in ("sub", "call") else ()
    return bool(names) and names[0].base.lower() in ("σ", "se", "sd") and not names[0].power


def _averages_fixed(step: Step, reading: Reading) -> bool:
    if not isinstance(reading, ScalarReading):
        return False
    return averages_fixed(reading.setup.setting, *reading.claim.sides)


# What its letters mean


def unmatched(step: Step, reading: Reading) -> set[t.Name]:
    """The undefined letters that are on one side only, and in no premise."""
    supposed = foreign(name for each in step.premises for name in each.link.names)
    return {name for name in reading.unbound[0] ^ reading.unbound[1] if name.base not in supposed}


def _is_unmatched(step: Step, reading: Reading) -> bool:
    letters, entries = unmatched(step, reading), step.scope.glossary.entries.values()
    has_meaning = any(spelt(each.head.name) in letters for each in entries)  # which is unread
    names = (identifier(step.link.left), *(x for x in step.link.names if x.accent == "hat"))
    is_labelled = any(name and name.power and name.power.text.isalpha() for name in names)  # β̂ˢ
    most = _MOST_UNMATCHED if step.is_derivation else 0
    return has_meaning or is_labelled or (len(letters) > most and not may_cancel(step, reading))


def may_cancel(step: Step, reading: Reading) -> bool:
    """Whether the letters of one side only may drop out, as d does from ad + a(x − d)."""
    link, (before, after) = step.link, reading.unbound
    counts = Counter(map(spelt, link.names))
    is_repeated = all(counts[each] > 1 for each in before ^ after) and not reading.choices
    is_plain = link.operator == "=" and is_repeated and not is_lone(link.left)
    return not has_matrices(link.tree) and (after <= before if step.is_derivation else is_plain)


def _is_undefined(step: Step, reading: Reading) -> bool:
    return any(reading.unbound)


def _is_vanishing(step: Step, reading: Reading) -> bool:
    """AX = BX = 0 rests on what the text says of A and B, and X′A(y − Xβ̂) = 0 defines β̂."""
    if not (any(reading.unbound) and m.has_matrices(*reading.claim.sides)):
        return False
    _, _, *rest = step.chain.sides
    is_first = not step.is_derivation and [getattr(x.tree, "text", "") for x in rest] == ["0"]
    return is_first or (reading.is_about_fit and reading.zero() in reading.claim.sides)


def _is_stale(step: Step, reading: Reading) -> bool:
    link, glossary = step.link, step.scope.glossary
    is_anew = link.operator == "=" and is_own(link.left, step) and not step.is_derivation
    return is_anew or any(map(glossary.is_stale, glossary.needed_by(link.names)))


# fmt: off
SUPPRESSIONS = (
    Suppression("denied", "the text does not assert it", _is_denied, is_final=True),
    Suppression("supposed", "the text supposes it", _is_supposed, is_final=True),
    Suppression("data", "it gives values, in an example or a case", _is_data, is_final=True),
    Suppression("condition", "it is a condition", _is_condition, is_final=True),
    Suppression("unmatched", "it relates undefined letters", _is_unmatched, is_final=True),
    Suppression("plain", "it may be an equation to solve", _is_plain, is_final=True),
    Suppression("vanishing", "it says that undefined terms vanish", _is_vanishing, is_final=True),
    Suppression("evaluated", "it has a value put in", _is_evaluated, is_final=True, forgives=True),
    Suppression("other-topic", "it may be about one sample", _is_other_topic,
                is_final=True, forgives=True),
    Suppression("undefined", "it has letters that nothing defines", _is_undefined),
    Suppression("setup", "it may be about a setup that symreg cannot follow", _has_strange_setup),
    Suppression("premise", "it may be, or rest on, a premise of the text", _has_premise,
                forgives=True, barred=("variable", "hat")),
    Suppression("special", "it may be a special case", _is_special, forgives=True),
    Suppression("estimator", "it may be another estimator", _is_other_estimate,
                forgives=True, barred=("variable", "hat")),
    Suppression("random", "its regressors may be random", _averages_fixed,
                is_final=True, forgives=True),
    Suppression("deviation", "its law may be given by the deviation", _gives_deviation,
                is_final=True, forgives=True),
    Suppression("aside", "it stands in a sentence, far from the model", _is_aside, forgives=True),
    Suppression("off-topic", "it may be about another topic", _is_off_topic, forgives=True),
    Suppression("stale", "its definitions may be out of date", _is_stale,
                forgives=True, barred=("variable", "extra")),
)
# fmt: on
