"""Reasons not to call a link proved, though one reading of it is. That may not be the author's."""

import re
from collections.abc import Callable
from typing import NamedTuple

from symreg.checking.dialects.conventions import other_meaning
from symreg.checking.dialects.matrices import MatrixReading
from symreg.checking.dialects.moments import averages_fixed
from symreg.checking.dialects.reading import Reading
from symreg.checking.dialects.scalars import ScalarReading
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.links import is_lone
from symreg.checking.outlines import outline
from symreg.checking.steps import Step
from symreg.kernel import terms as t
from symreg.kernel.matrices.problem import letters
from symreg.kernel.matrices.terms import Ones, Transpose
from symreg.names.calls import is_random
from symreg.names.columns import columns_of
from symreg.names.matrix_letters import spelt
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import identifier, spell
from symreg.notation.syntax import Node


class Caveat(NamedTuple):
    case: str  # in which the link was proved
    applies: Callable[[Step, Reading], bool]


def of_caveat(step: Step, proof: Reading) -> Finding | None:
    for caveat in CAVEATS:
        if caveat.applies(step, proof):
            return Finding("special-case", f"it holds {caveat.case}, which may not be meant")
    return None


def _has_other_model(step: Step, proof: Reading) -> bool:
    """The algebra of a fit in matrices holds whatever X and y are."""
    has_fit = proof.is_about_fit and isinstance(proof, ScalarReading)
    has_chance = step.link.is_about_chance and any(x.base in "yYβ" for x in step.link.names)
    return step.scope.has_unread_model and (has_fit or has_chance)


def _has_other_estimator(step: Step, proof: Reading) -> bool:
    glossary = step.scope.glossary
    fitted = (x for x in step.link.names if x.accent == "hat" or x.base == "e")
    unstated = {name.base for name in fitted if not (name.label[1:] or glossary.find(name))}
    if "σ" in unstated and "σ̂²" not in glossary.meanings and prose.names_likelihood(step.chain):
        return proof.choices.get("σ̂²", "SSres/n") != "SSres/n"
    is_other = prose.names_other_estimator(step.chain) and not prose.names_least_squares(step.chain)
    return bool(unstated) and proof.is_about_fit and is_other


def _needs_intercept(step: Step, proof: Reading) -> bool:
    if not (proof.is_about_fit and prose.has_no_intercept(step.chain)):
        return False
    if isinstance(proof, MatrixReading):
        return any(isinstance(part, t.Fold | Ones) for part in t.walk(*proof.claim.sides))
    origin = proof.case.scheme.through_origin()
    return bool(origin and step.attempt(proof.case._replace(scheme=origin)).refuted)


def _has_fixed_regressors(step: Step, proof: Reading) -> bool:
    """Var(x̄) is 0 for them, and Var(yᵢ) leaves out what they add."""
    moments = [x for x in t.walk(*proof.claim.sides) if isinstance(x, t.Moment)]
    if step.link.has_limit:  # beside which a moment is the population's
        return False
    if isinstance(proof, MatrixReading):
        model = proof.read.model
        is_drawn = proof.read.setting.population is not None
        inside = ({*t.walk(each)} for each in moments)
        random = {model.error, model.response}
        return not is_drawn and any(model.design in x and not x & random for x in inside)
    assert isinstance(proof, ScalarReading)
    is_of_y = not proof.is_about_fit and any(x.base in "yY" for x in step.link.names)
    is_given = any((x.is_of_sample or x.free) and not x.conditional for x in moments)
    of_response = is_of_y and (is_given or proof.choices.get("moments") == "given x")
    is_fixed = proof.case.dialect == "scalars" and averages_fixed(proof.setup.setting, *moments)
    return is_fixed or (step.scope.has_random_x and of_response)


def _has_two_sizes(step: Step, proof: Reading) -> bool:
    """Σᵢ₌₁ᵐ runs over the sample only where the text has no n."""
    sizes = {x.base for x in step.link.names if x.is_bare} & step.scope.glossary.sizes
    has_n = re.search(r"(?<![A-Za-z\\])n(?![A-Za-z])", step.chain.formula.nearby)
    return len({*map(str.lower, sizes)}) > 1 or ("m" in sizes and bool(has_n))


def _has_call(step: Step, proof: Reading) -> bool:
    """Such as σ(−z), x(t) and Δy. Each function that is read has its own term in the claim."""
    calls = (x for side in step.link.tree.parts for x in outline(side).walk() if x.kind == "call")
    signs = (identifier(call.parts[0]) for call in calls if not _is_known(call))
    names = (name for name in signs if name and not name.sub)
    factors = {x.name.base for x in letters(*proof.claim.sides) if isinstance(x, t.Symbol)} - {"n"}
    factors |= {name.base for name in t.sequences(*proof.claim.sides)}
    is_estimate = "β" if proof.is_about_fit else ""
    return any(name.base in (*factors, is_estimate) for name in names)


def _is_known(call: Node) -> bool:
    """ŷ(x), σ²(ε) and σ²{b}."""
    is_spread = call.text == "σ" and is_random(call.parts[1])
    return is_spread or call.text == "Var" or spell(call.parts[0]) in ("y\u0302", "Y\u0302")


def _has_other_error(step: Step, proof: Reading) -> bool:
    """The u of an earlier model is not the v of this one, and an error called e is no residual."""
    own = proof.case.scheme.error if isinstance(proof, ScalarReading) else step.scope.error
    others = step.scope.errors - {own, "e"} if own else set()
    is_error = own == "e" or "the error" in step.scope.glossary.meanings.get("e", ())
    is_residual = is_error and proof.choices.get("e") == "the residual"
    return is_residual or any(name.base in others for name in step.link.names)


def _has_alias(step: Step, proof: Reading) -> bool:
    """x stands for the one regressor, and y for the response, unless they have another use."""
    if not isinstance(proof, ScalarReading) or proof.case.dialect != "scalars":
        return False
    scope, columns = step.scope, columns_of(proof.case.scheme.regression).keys()
    aliases = {x.base.lower() for x in step.link.names if not scope.glossary.find(x)} & {"x", "y"}
    aliases -= {each[0] for each in columns}
    aliases -= {name.base for name in t.sequences(*proof.claim.sides)}
    equations = scope.hypotheses.equations(scope.formulas)
    return any(name.base.lower() in aliases for each in equations for name in each.names)


def _is_redefined(step: Step, proof: Reading) -> bool:
    return not step.scope.redefined.isdisjoint(map(spell, step.link.tree.walk()))


def _has_constant_rate(step: Step, proof: Reading) -> bool:
    """∂μ/∂β, where nothing that is read says how μ depends on β."""
    for rate in (x for x in t.walk(*proof.claim.sides) if isinstance(x, t.Derivative)):
        variable = rate.varied.operand if isinstance(rate.varied, Transpose) else rate.varied
        if variable not in t.walk(rate.body):
            return True
    return False


def _has_vectors(step: Step, proof: Reading) -> bool:
    stated = (step.scope.glossary.shapes.get(spelt(name)) for name in step.link.names)
    return isinstance(proof, ScalarReading) and any(stated)


def _has_estimated_variance(step: Step, proof: Reading) -> bool:
    """Some write SE for the true deviation, but nobody puts a hat on the true variance."""
    has_hat = any(name.accent and name.base in MOMENTS for name in step.link.names)
    return has_hat and proof.choices.get("SE²") == "σ²"


def _has_lost_hat(step: Step, proof: Reading) -> bool:
    """A first-order condition is an equation for β, and so needs none. But ŷ = Xβ does."""
    is_equation = proof.zero() in proof.claim.sides or is_lone(step.link.left)
    glossary = step.scope.glossary
    gives_hats = not glossary.hatted.isdisjoint(["β", glossary.matrices.coefficient[0]])
    is_mixed = gives_hats and any(name.accent == "hat" for name in step.link.names)
    is_lost = is_mixed or (step.scope.hatted_links > 0 and not is_equation)
    return proof.has_beta_as_estimate and is_lost


def _has_idle_moments(step: Step, proof: Reading) -> bool:
    """Cov(y, ŷ) is meant of the sample. Of a new row it is 0, and so is any slip beside it."""
    has_fit = any(name.accent == "hat" and not name.sub for name in step.link.names)
    is_drawn = has_fit and proof.choices.get("moments") in ("as written", "given x")
    return is_drawn and proof.zero() not in proof.claim.sides and proof.vanishes


def _has_square_design(step: Step, proof: Reading) -> bool:
    squares = proof.squares if isinstance(proof, MatrixReading) else ()
    notation = step.scope.glossary.matrices
    return notation.is_stated and any(each.name == t.Name(notation.design) for each in squares)


def _has_short_fit(step: Step, proof: Reading) -> bool:
    scheme = proof.case.scheme
    is_long = isinstance(proof, ScalarReading) and scheme.regression.regressors[1:]
    has_chance = proof.is_about_fit and step.link.is_about_chance
    return bool(is_long and has_chance and not scheme.fitted) and prose.has_short_fit(step.chain)


def _has_uncentred_sums(step: Step, proof: Reading) -> bool:
    """Without an intercept, ours are taken about 0, and most authors' about the mean."""
    if not isinstance(proof, ScalarReading) or proof.case.dialect != "scalars":
        return False
    return not proof.case.scheme.regression.intercept and proof.fit.ss_total in t.walk(
        *proof.claim.sides
    )


def _swaps_sums(step: Step, proof: Reading) -> bool:
    """An earlier line held only with the other meaning of SSE."""
    meaning, scope = proof.choices.get("SSE"), step.scope
    if not meaning or step.topics or "SSE" in scope.glossary.meanings:
        return False
    was_other = ("SSE", other_meaning("SSE", meaning)) in scope.shown
    return was_other and step.needs_meaning(proof, "SSE")


CAVEATS = (
    Caveat("if its coefficients are the estimates", _has_lost_hat),
    Caveat("because its moments are zero", _has_idle_moments),
    Caveat("in the usual model", _has_other_model),
    Caveat("for the usual estimates", _has_other_estimator),
    Caveat("with an intercept", _needs_intercept),
    Caveat("for regressors that are not random", _has_fixed_regressors),
    Caveat("if each size is that of the sample", _has_two_sizes),
    Caveat("if a function is a factor", _has_call),
    Caveat("if its errors are those of the last model", _has_other_error),
    Caveat("if x and y are the variables of the last model", _has_alias),
    Caveat("for a square design", _has_square_design),
    Caveat("if every regressor is fitted", _has_short_fit),
    Caveat("for sums of squares about zero", _has_uncentred_sums),
    Caveat("if SSE and SSR have changed places", _swaps_sums),
    Caveat("for the usual means", _is_redefined),
    Caveat("if what is differentiated is constant", _has_constant_rate),
    Caveat("if its vectors are numbers", _has_vectors),
    Caveat("if the estimated variance is the true one", _has_estimated_variance),
)
