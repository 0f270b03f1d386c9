"""Hypotheses as their writers mean them: some define a letter, and some try to change the model."""

from collections.abc import Sequence

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.hypotheses import ambiguity, definitions_in, letters
from symreg.model.regression import Regression
from symreg.notation.unicode import unicode
from symreg.search.decision import decide


def with_definitions(
    claim: t.Relation, given: Sequence[t.Relation], model: Regression
) -> tuple[t.Relation, list[t.Relation]]:
    """Given Q = Σ(yᵢ − a)², read the Q of ∂Q/∂a or E[Q] as a name for that sum, not a constant."""
    given, setting = list(given), model.setting
    while given and ambiguity(claim, given, setting):
        varied = [p.variable for p in t.walk(*claim.sides) if isinstance(p, t.Derivative)]
        reserved = letters(t.N, setting.response, setting.mean, setting.variance, *varied)
        options = (
            (hypothesis, letter, value)
            for hypothesis in given
            for letter, value in definitions_in(hypothesis)
            if letters(letter).isdisjoint(reserved | letters(value))
            and value.free == letter.free == {*letter.children}
        )
        if (found := next(options, None)) is None:
            break
        given.remove(found[0])
        claim, *given = (each.map(lambda s: _named(s, *found[1:])) for each in (claim, *given))
    return claim, given


def _named(term: t.Term, letter: t.Term, value: t.Term) -> t.Term:
    match term, letter:
        case t.Symbol(name), _ if term == letter:
            return t.Named(name, value)
        case t.Element(name, at), t.Element(defined, index) if name == defined:
            return t.Named(name, t.substitute(value, {index: at}), (at,))
    if letters(letter).isdisjoint(letters(term)):
        return term
    return term.map(lambda part: _named(part, letter, value))


def refuse_other_models(given: Sequence[t.Relation], model: Regression) -> None:
    """E[yᵢ] = β₀ + β₁xᵢ + γzᵢ would only force γzᵢ to be 0, which nobody means."""
    for hypothesis in (each for each in given if each.operator == "="):
        for moment, other in (hypothesis.sides, hypothesis.sides[::-1]):
            restates = _is_fixed_by(model, moment) and letters(other)
            if restates and decide(hypothesis, model.setting, refute=False).status != "proved":
                raise SymregError(
                    f"the model already fixes {unicode(moment)}, and a hypothesis cannot change "
                    "that: choose another formula, errors or weights"
                )


def _is_fixed_by(model: Regression, moment: t.Term) -> bool:
    """Whether it is a mean, variance or covariance of single observations or errors."""
    match moment:
        case t.Moment(_, (t.Mul(factors),)) | t.Moment("E" | "Cov", factors):
            pass
        case t.Moment("Var", (operand,)):
            factors = (operand, operand)
        case _:
            return False
    positions = {part.position for part in t.walk(*factors) if isinstance(part, t.Element)}
    observed = {each[at] for each in (model.y, model.error, *model.regressors) for at in positions}
    random = [factor for factor in factors if model.setting.is_random(factor)]
    own_variance = model.model.errors == "heteroskedastic" and len(set(random)) < len(random)
    return len(factors) <= 2 and bool(random) and set(factors) <= observed and not own_variance
