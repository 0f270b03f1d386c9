"""Which of the free letters are random."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from symreg.checking.simulation.evaluation import Member
from symreg.checking.simulation.letters import Letter, free_letters
from symreg.kernel import terms as t
from symreg.model.process import SIGMA

_PARAMETERS = frozenset("αβγδθλμπρστφκabcdkmnNpq")  # unless they have a hat
_ERRORS = frozenset("εueU")


@dataclass(frozen=True, eq=False)
class Chance:
    """Each random letter with its deviation. If there are `errors`, with mean 0, none covary."""

    deviations: Mapping[t.Term, t.Term]
    errors: Sequence[t.Term] | None = None


def chances(claim: t.Relation, sides: Sequence[t.Term], has_usual_errors: bool) -> list[Chance]:
    """A population of any kind, and then one with uncorrelated noise. `sides` are the system's."""
    moments = [x for x in t.walk(*sides) if isinstance(x, t.Moment)]
    if not moments:
        return [Chance({})]
    outside = free_letters(*claim.sides, stop=(t.Moment,))
    variables = [x for x in free_letters(*moments) if _is_variable(x, x in outside)]
    bodies = (x.value for x in t.walk(*sides) if isinstance(x, t.Named))
    last = [_letter(x.terms[-1]) for x in bodies if isinstance(x, t.Add)]
    errors = [x for x in variables if x in last or x.name.base in _ERRORS]
    written = {x.name.sub.lower(): x for x in free_letters(*sides) if x.name.base == "σ"}
    own = {x: written[x.name.base.lower()] for x in variables if x.name.base.lower() in written}
    alone = [_letter(operand) for each in moments for operand in each.operands]
    noisy = [x for x in variables if x in (*errors, *own, *alone) or _is_outcome(x)]
    bases = {*(x.name.base for x in errors[:1]), "y"} if has_usual_errors else set()
    usual = {x: SIGMA for x in noisy if x.name.base in bases and not x.name.accent}
    return [
        Chance({x: own.get(x, _deviation(x)) for x in variables}),
        Chance({x: (usual | own).get(x, _deviation(x)) for x in noisy or variables}, errors),
    ]


def _is_variable(letter: Letter, is_outside: bool) -> bool:
    """One that also stands outside the moments is held fixed in them."""
    return _is_outcome(letter) or not (is_outside or letter.name.base in _PARAMETERS)


def _is_outcome(letter: Letter) -> bool:
    return bool(letter.name.accent) or letter.name.base in "yεu"


def _deviation(letter: Letter) -> t.Term:
    """One that no written letter can equal by chance."""
    return t.Symbol(letter.name._replace(base=f"sd {letter.name.base}"))


def _letter(term: t.Term) -> t.Term:
    match term:
        case t.Named(value=Member(letter)):
            return letter
    return term
