"""What a setup would be read wrongly by, and so refuses."""

from collections.abc import Collection, Sequence

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.hypotheses import letters
from symreg.kernel.setting import Setting
from symreg.notation.unicode import unicode
from symreg.verification.decision import decide

GLANCE = 1_000_000  # the work to see that a hypothesis says no more than c = 0


def refuse_restrictions(
    hypotheses: Sequence[t.Relation],
    general: Sequence[t.Relation],
    shared: frozenset[t.Index] = frozenset(),
) -> None:
    """Beside cᵢ = 0, the hypothesis i ≠ 1 seems to say for which i that holds, and does not."""
    for restriction in (each for each in hypotheses if not t.sequences(*each.sides)):
        for hypothesis in general:
            if t.sequences(*hypothesis.sides) and hypothesis.free & restriction.free - shared:
                raise SymregError(
                    f"{unicode(hypothesis)} would hold for every index, whatever "
                    f"{unicode(restriction)} says: only i ≠ j can restrict a covariance, and the "
                    "limits of a sum restrict a claim"
                )


def refuse_forced_constants(hypotheses: Sequence[t.Relation], setting: Setting) -> None:
    """Given E[u₁] = a, the default mean would make a zero, which nobody means."""
    own = letters(t.N, t.PI, setting.mean, setting.variance)
    for hypothesis in (each for each in hypotheses if each.operator == "="):
        parts = list(t.walk(*hypothesis.sides))
        moments = [part for part in parts if isinstance(part, t.Moment | t.Limit)]
        if setting.random.isdisjoint(t.sequences(*moments)):
            continue
        for letter in (p for p in parts if isinstance(p, t.Symbol) and p.name not in own):
            zero = t.Relation(letter, "=", t.ZERO)
            forced = decide(zero, setting, [hypothesis], refute=False, work=GLANCE)
            if forced.status == "proved" and letter.name.base != "β":
                raise SymregError(
                    f"under the defaults, {unicode(hypothesis)} says only that {unicode(zero)}: "
                    "state E[u_i], Var(u_i) or Cov(x, u) to replace one of them"
                )


def refuse_partial_conditions(hypotheses: Sequence[t.Relation]) -> None:
    """E[u | x, w] = E[u | w] would say nothing, as both are given all the regressors."""
    for left, right in (each.sides for each in hypotheses):
        if left == right and isinstance(left, t.Moment) and left.conditional:
            raise SymregError(
                "a conditional moment is given all the exogenous variables: state how it depends "
                r"on them, as in E[u \mid x, w] = \gamma w"
            )


def refuse_other_conditions(
    conditions: Collection[frozenset[t.Name]],
    terms: Sequence[t.Term],
    setting: Setting,
    regressors: frozenset[t.Name],
) -> None:
    """A conditional moment is given the exogenous variables, whatever stands after its bar.

    So only those may stand there, and X only if the regressors are among them. A moment of the
    whole sample, which holds everything fixed, may name fewer, or any other fixed variable.
    """
    exogenous = setting.exogenous - setting.positive
    moments = [part for part in t.walk(*terms) if isinstance(part, t.Moment) and part.conditional]
    of_one_row = any(not moment.is_of_sample for moment in moments)
    of_population = any(t.UNIT in moment.free for moment in moments)
    for written in conditions:
        names = (written or regressors | exogenous) - setting.positive
        unfixed = (regressors - exogenous) | setting.endogenous
        too_many = names - exogenous if of_population else names & unfixed
        if too_many or (of_one_row and exogenous - names):
            listed = ", ".join(sorted(unicode(t.Element(name, t.UNIT)) for name in exogenous))
            raise SymregError(
                f"condition on all of the exogenous variables ({listed or 'there are none'}), "
                "and on no others"
            )
