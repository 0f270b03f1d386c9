"""Hypotheses as their writers mean them: some define a letter."""

from collections.abc import Sequence

from symreg.kernel import terms as t
from symreg.kernel.hypotheses import ambiguity, definitions_in, letters
from symreg.kernel.setting import Setting


def with_definitions(
    claim: t.Relation, given: Sequence[t.Relation], setting: Setting
) -> tuple[t.Relation, list[t.Relation]]:
    """Given Q = Σ(yᵢ − a)², read the Q of ∂Q/∂a or E[Q] as a name for that sum, not a constant."""
    given = list(given)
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
