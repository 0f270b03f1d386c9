"""Whether an example meets the hypotheses. Some, such as r = 0.8, need irrational data."""

from collections.abc import Mapping, Sequence

from flint import arb, arb_mat, fmpq

from symreg.kernel.evaluation import PRECISION, Evaluator, Scope
from symreg.kernel.example import Cell
from symreg.kernel.hypotheses import general_indices
from symreg.kernel.numbers import Dual, parts, precision
from symreg.kernel.terms import Relation

RADIUS = fmpq(1, 10**25)
Instance = tuple[Relation, Scope]


def instances(
    evaluator: Evaluator, given: Sequence[Relation], claim: Relation | None
) -> list[Instance]:
    """Each hypothesis at each value of its general indices."""
    return [
        (hypothesis, indices)
        for hypothesis in given
        for indices in evaluator.assignments(hypothesis, general_indices(hypothesis, claim))
    ]


def meeting(
    evaluator: Evaluator, given: Sequence[Relation], claim: Relation | None
) -> Evaluator | None:
    """An evaluator whose values enclose those on some data that meet the hypotheses."""
    wanted = instances(evaluator, given, claim)
    if cells := evaluator.example.rounded:
        with precision(PRECISION):
            box = {cell: arb(evaluator.datum(cell), RADIUS) for cell in cells}
            around = evaluator.varied(box)
            loose = [
                (hypothesis, at)
                for hypothesis, at in wanted
                if hypothesis.operator == "=" and not isinstance(around.gap(hypothesis, at), fmpq)
            ]
            if len(loose) != len(box) or not _has_root(evaluator, box, loose):
                return None
        evaluator, wanted = around, [each for each in wanted if each not in loose]
    evaluator.check_setting()
    return evaluator if all(evaluator.holds(*each) for each in wanted) else None


def _has_root(evaluator: Evaluator, box: Mapping[Cell, arb], equations: Sequence[Instance]) -> bool:
    """Krawczyk's test: if a Newton step maps a box into its interior, the box holds a root."""
    if any(value.contains(0) for value in box.values()):  # a weight in the box stays positive
        return False
    moved = (evaluator.varied({**box, cell: Dual(1, box[cell], fmpq(1))}) for cell in box)
    slopes = arb_mat([[parts(e.gap(*each), 1)[1] for each in equations] for e in moved]).transpose()
    try:
        inverse = slopes.mid().inv().mid()
    except ZeroDivisionError:
        return False
    gaps = arb_mat([[evaluator.gap(*each)] for each in equations])
    offsets = arb_mat([[arb(0, RADIUS)]] * len(box))
    shrink = inverse * slopes
    for k in range(len(box)):
        shrink[k, k] -= 1
    step = -(inverse * gaps) - shrink * offsets
    return all(abs(entry) < RADIUS / 2 for entry in step.entries())
