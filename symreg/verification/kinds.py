"""Hypotheses that say what kind of thing a variable is: binary, normal or independent."""

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.model.process import Process
from symreg.notation.unicode import unicode
from symreg.verification.equations import Equations

Independence = tuple[frozenset[t.Name], frozenset[t.Name]]


def as_moments(hypothesis: t.Relation, process: Process) -> list[t.Relation]:
    """uᵢ ∼ N(m, v) states a mean and a variance, besides normality."""
    variable, law = hypothesis.sides
    if not isinstance(law, t.Distribution):
        return [hypothesis]
    positions = (
        t.position_in(variable, each) for each in (process.error, process.formula.response)
    )
    is_observation = any(isinstance(position, t.Index) for position in positions)
    if hypothesis.operator != "∼" or law.family != "normal" or not is_observation:
        raise SymregError(
            "a hypothesis can give a distribution only to the errors, and only a normal one: "
            f"state the moments of {unicode(variable)} instead"
        )
    given_row = t.UNIT in variable.free
    moments = (t.Moment("E", (variable,), given_row), t.Moment("Var", (variable,), given_row))
    return [t.Relation(m, "=", value) for m, value in zip(moments, law.parameters, strict=True)]


def binary(membership: t.Relation, equations: Equations) -> t.Name | None:
    """The variable, if the hypothesis is that a variable of its own is 0 or 1."""
    variable, values = membership.sides
    if _is_free_variable(variable, equations) and set(values.children) == {t.ZERO, t.ONE}:
        (name,) = t.sequences(variable)
        random = equations.process.setting.random | {equations.error.name}
        return None if name in random else name
    return None


def as_polynomial(membership: t.Relation) -> t.Relation:
    factors = (membership.left - value for value in membership.right.children)
    return t.Relation(t.multiply(*factors), "=", t.ZERO)


def independence(hypothesis: t.Relation, equations: Equations) -> list[Independence]:
    """Nothing, for uᵢ ⊥ uⱼ, which is a default."""
    first, second = (t.sequences(side) for side in hypothesis.sides)
    members = [member for side in hypothesis.sides for member in side.children]
    if first == second and len(hypothesis.free) == 2:
        return []
    plain = all(_is_free_variable(member, equations) for member in members)
    if not plain or first & second or (first | second) & equations.process.setting.random:
        raise SymregError(
            "independence can be stated only of different variables that no equation defines"
        )
    return [(first, second)]


def _is_free_variable(term: t.Term, equations: Equations) -> bool:
    if not (isinstance(term, t.Element) and isinstance(term.position, t.Index)):
        return False
    return term.name not in t.sequences(*equations.values)
