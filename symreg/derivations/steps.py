"""What a derivation records: steps that the kernel proved, and theorems that are only cited."""

from collections.abc import Sequence
from dataclasses import dataclass

from symreg.errors import SymregError
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Operator, Relation, Term
from symreg.kernel.theorems import Theorem
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text, pieces
from symreg.verification.setups import Setup

LAWS = ("∼", "→d")
RELATIONS = ("=", "!=", "<", "<=", ">", ">=", *LAWS)


class StepError(SymregError):
    """A step that is false or undecided, or that does not continue its chain."""


@dataclass(frozen=True)
class Step:
    """A proved relation. It holds under the hypotheses `given`, wherever `conditions` do.

    Its proof rests on `theorems`. A `leap` is checked, but its reason does not explain it.
    """

    relation: Relation
    reason: Text
    given: tuple[Relation, ...]
    conditions: tuple[Relation, ...]
    assumptions: frozenset[Assumption]
    theorems: tuple[Theorem, ...] = ()
    leap: bool = False
    setup: Setup | None = None  # in which the kernel judged it; a joined chain has none

    @property
    def appeals(self) -> frozenset[Theorem]:
        """The theorems that its reason names, which may be plainer than those of its proof."""
        return frozenset(each for each in pieces(self.reason) if isinstance(each, Theorem))

    def __repr__(self) -> str:
        return f"Step({unicode(self.relation)})"


def joined(steps: Sequence[Step]) -> Step:
    """What a chain says of its two ends."""
    operator = combined([step.relation.operator for step in steps])
    return Step(
        Relation(steps[0].relation.left, operator, steps[-1].relation.right),
        "",
        tuple(dict.fromkeys(each for step in steps for each in step.given)),
        tuple(dict.fromkeys(each for step in steps for each in step.conditions)),
        frozenset().union(*[step.assumptions for step in steps]),
        tuple(dict.fromkeys(each for step in steps for each in step.theorems)),
        any(step.leap for step in steps),
    )


def combined(operators: Sequence[Operator]) -> Operator:
    """a = b ≤ c < d gives a < d."""
    unequal = [operator for operator in operators if operator != "="]
    directions = {operator[0] for operator in unequal}
    if len(directions) > 1 or unequal.count("!=") > 1:
        raise StepError(
            f"a chain with {' and '.join(unequal)} says nothing of its ends: start a new chain"
        )
    return min(unequal, key=len, default="=")


@dataclass(frozen=True)
class Independence:
    first: Term
    second: Term


@dataclass(frozen=True)
class Probability:
    """P(event) compared with a bound. The event is one chain, such as a ≤ b ≤ c."""

    event: tuple[Relation, ...]
    operator: Operator
    bound: Term


Conclusion = Relation | Independence | Probability


@dataclass(frozen=True)
class Citation:
    """What a theorem gives under the hypotheses `given`, where the kernel cannot prove it."""

    theorem: Theorem
    conclusions: tuple[Conclusion, ...]
    given: tuple[Relation, ...]
