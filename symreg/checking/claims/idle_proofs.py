"""A proof that holds only because its terms vanish would hide any slip beside them."""

from collections.abc import Iterator
from contextlib import suppress

from symreg.checking.claims.blame import Blame, refutation
from symreg.checking.dialects.outcomes import readings
from symreg.checking.dialects.reading import EVERY_KIND, Reading, Scenario
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import MEAN, Subject
from symreg.checking.links import (
    ANYTHING,
    Link,
    is_lone,
    is_numeric,
    moments_in,
    written,
)
from symreg.checking.repairs.repairer import Repairer
from symreg.checking.roles.subjects import of_moment, split_moment, variable_letter
from symreg.checking.steps import Step
from symreg.errors import SymregError
from symreg.kernel.terms import PI, Derivative, Moment, N, walk
from symreg.names.relations import moment_of
from symreg.notation.identifiers import listed, spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join, parse

_OF_SCALARS = {
    "mean": ("E[ε_i]", "ξ_i"),
    "square": ("Var(ε_i)", "σ_i^2"),
    "lag": ("Cov(ε_i, ε_j)", "σ^2 ξ^{|i - j|}"),
}
_OF_MATRICES = {
    **dict.fromkeys(("mean", "product"), ("E[ε]", "ξ")),
    **dict.fromkeys(("square", "lag"), ("Var(ε)", "Ψ")),
}


def of_idle_proof(blame: Blame, proof: Reading) -> Finding | None:
    tests = (_of_coincidence, of_default, _of_vanishing, _of_departure)
    return next(filter(None, (test(blame, proof) for test in tests)), None)


def of_default(blame: Blame, proof: Reading) -> Finding | None:
    """A term that is zero only by default, such as Cov(x, u), would hide a slip beside it."""
    step = blame.step
    if not (stated := _without_defaults(step, proof.case)):
        return None
    outcome = step.attempt(proof.case._replace(given=(*proof.case.given, *stated)))
    if outcome.proof and not any(each in outcome.proof.unread for each in stated):
        return None
    message = "this holds only because a moment in it is zero by default"
    if not outcome.refuted:
        return Finding("special-case", "it may hold only because a moment is zero by default")
    repair = blame.repair(Repairer(step, outcome.refuted[0]))
    is_dropped = not _without_defaults(step, step.outcomes[0].case)  # by the author
    if repair or is_dropped:
        return refutation("only-by-default", message, outcome.refuted[0], repair)
    return Finding("special-case", message)


def _of_departure(blame: Blame, proof: Reading) -> Finding | None:
    """A default proves nothing once the text has assumed otherwise."""
    if not (general := _departures(blame.step, proof)):
        return None
    stated = [each.link for each in blame.step.scope.departures().values()]
    others = (each for each in proof.case.given if each not in stated)
    wider = blame.step.attempt(proof.case._replace(given=(*general, *others))).proof
    if wider and not any(each in wider.unread for each in general):
        return None
    return Finding("special-case", "it may need the usual errors, but the text assumes others")


def _of_vanishing(blame: Blame, proof: Reading) -> Finding | None:
    """A moment on the right that is assumed to be zero hides a slip beside it."""
    brought = _covarying(blame.step.link.right)
    zeros = (x for x in proof.case.given if x.operator == "=" and spell(x.right) == "0")
    if not (idle := [each for each in zeros if _covarying(each.left) & brought]):
        return None
    given = tuple(each for each in proof.case.given if each not in idle)
    outcome = blame.step.attempt(proof.case._replace(given=given))
    if outcome.proof:
        return None
    repair = blame.repair(Repairer(blame.step, outcome.refuted[0])) if outcome.refuted else None
    message = "this holds only because a moment in it is assumed to be zero"
    if repair is None:
        return Finding("special-case", message)
    return refutation("only-by-default", message, outcome.refuted[0], repair)


def _of_coincidence(blame: Blame, proof: Reading) -> Finding | None:
    """A finding for a link that is meant for any coefficients, but needs the estimates.

    ∂Q/∂a = 2Σ(yᵢ − a − bxᵢ) is one: its sign is wrong, and both sides vanish there.
    """
    step, link = blame.step, blame.step.link
    if not proof.at_estimates and proof.freed() is proof:
        return None
    so_far = step.chain.sides[: step.chain.sides.index(step.right) + 1]
    if any(is_numeric(x.tree) for x in so_far if isinstance(x.tree, Node)):
        return None
    if is_lone(link.left) or is_lone(link.right):
        return None
    with suppress(SymregError):
        free = next(readings(link, proof.case, step.scope.glossary)).freed()
        if _is_in_coefficients(free) and free.ruling.status == "refuted":
            message = "this holds only at the least-squares estimates"
            # With other names, any equation for the estimates could be made an identity.
            vanishes, naming = proof.vanishes, EVERY_KIND - {"mark", "power"}
            if repair := blame.repair(Repairer(step, free, {"hat"} if vanishes else naming)):
                return refutation("only-at-estimates", message, free, repair)
            if vanishes and any(isinstance(side, Derivative) for side in free.claim.sides):
                return Finding("special-case", message)
    return None


def _departures(step: Step, proof: Reading) -> list[Link]:
    """The most general hypothesis for each departure that a proof has left out of account."""
    given = [each for each in proof.case.given if each not in proof.unread]
    left_out = {s: x.link for s, x in step.scope.departures().items() if x.link not in given}
    found = (_general(subject, proof.case) or link for subject, link in left_out.items())
    return list(dict.fromkeys(found)) if step.link.is_about_chance else []


def _general(subject: Subject, case: Scenario) -> Link | None:
    sides = (_OF_SCALARS if case.dialect == "scalars" else _OF_MATRICES).get(subject.kind)
    return Link(parse(sides[0]), "=", parse(sides[1])) if sides else None


def _without_defaults(step: Step, case: Scenario) -> list[Link]:
    """Hypotheses under which the moments that the right side brings in need not be zero."""
    found: dict[Subject, Link | None] = {}
    given, mean = case.given, step.scope.hypotheses.assumptions.get(MEAN)
    has_mean = mean is not None and mean.link in given
    for moment in (*moments_in(step.link.right), *_named_covariances(step.link.right)):
        subject = of_moment(*split_moment(moment), step)
        stated = step.scope.hypotheses.assumptions.get(subject) if subject else None
        if subject and "ε" in subject.letters and not (stated and stated.link in given):
            labels = sorted({name.label for name in written(moment)} & INDICES)
            if subject.kind == "mean":
                found[subject] = Link(moment, "=", parse("_".join(["ξ", *labels[:1]])))
            elif subject.kind == "product":
                found[subject] = Link(moment, "!=", ANYTHING)
        elif subject is None and _is_linear_in_error(moment, step) and not has_mean:
            found[MEAN] = _general(MEAN, case)
    return list(filter(None, found.values()))


def _is_linear_in_error(moment: Node, step: Step) -> bool:
    """As E[Σ wᵢεᵢ] is."""
    function, inside = split_moment(moment)
    if function != "E" or inside is None:
        return False
    errors = [x for x in written(inside) if variable_letter(x, step) == "ε"]
    has_square = any(x.kind == "sup" and spell(x.parts[1]) == "2" for x in moment.walk())
    return len(errors) == 1 and not has_square


def _named_covariances(side: Node) -> Iterator[Node]:
    """The Cov(x, u) that ρ_xu or σ_xu has in it."""
    for name in written(side):
        pair = listed(name.sub, lambda _: False) if name.sub and name.base in "ρσ" else ()
        if len(pair) == 2 and not name.accent:
            yield moment_of("Cov", join("list", pair))


def _covarying(side: Node) -> set[frozenset[str]]:
    """The letters of each moment, and of each name such as ρ_zu or σ_zu."""
    arguments = [moment.parts[1] for moment in (*moments_in(side), *_named_covariances(side))]
    return {frozenset(x.base.lower() for x in written(each)) - INDICES for each in arguments}


def _is_in_coefficients(free: Reading) -> bool:
    """Whether both sides are plain functions of the coefficients."""
    for side in free.claim.sides:
        parts = list(walk(side))
        letters = (getattr(p, "name", None) for p in parts if not p.children and p not in (N, PI))
        is_varying = any(name and name.base not in ("X", "y") for name in letters)
        if not is_varying or any(isinstance(part, Moment) for part in parts):
            return False
    return True
