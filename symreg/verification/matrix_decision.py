"""Deciding a claim about matrices: hunt for a counterexample, and search for a certificate."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from symreg.errors import LimitError
from symreg.kernel.matrices import ruling
from symreg.kernel.matrices.evaluation import MatrixExample
from symreg.kernel.matrices.problem import MatrixProblem, letters
from symreg.kernel.matrices.proof import MatrixCertificate
from symreg.kernel.matrices.ruling import MatrixRuling
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import Ring, Undecided
from symreg.search.matrices.allowance import Allowance
from symreg.search.matrices.completion import Completion
from symreg.search.matrices.draft import Draft
from symreg.search.matrices.examples import Examples
from symreg.search.matrices.populations import Populations
from symreg.search.matrices.squares import SquareSearch

QUICK_TRIES = 2
LAW_TRIES = 6  # for each of the moments of a law, most of which are right
# Each attempt: how the weights of inverses grow, and the new equations to find in each round.
ATTEMPTS = ((8.0, (12,)), (8.0, (0, 12, 40)), (1 / 8, (12, 40)))
# Squares cost far more than equations, so they are sought only once those are mostly found.
ATTEMPTS_AT_SQUARES = ((8.0, (20,)), (1 / 8, (20,)))
WORK = ruling.MAX_WORK // 2
_NO_STEPS = MatrixCertificate(8.0, intercept=False)  # most equations need none
_NO_PROOF = MatrixRuling("undecided", reason="no proof was found")


def decide(
    problem: MatrixProblem, *, refute: bool = True, allowance: Allowance | None = None
) -> MatrixRuling:
    """Proved, refuted or undecided. Without `refute`, a false claim is left undecided."""
    allowance = allowance or Allowance()
    if problem.setting.population:
        return ruling.rule_on_limit(problem, partial(decide, refute=refute, allowance=allowance))
    if problem.ambiguity:
        return MatrixRuling("undecided", reason=problem.ambiguity)
    if problem.claim.operator == "∼":
        found = ruling.rule_on_law(
            problem,
            partial(_any_certificate, allowance),
            lambda part: islice(Examples(part, allowance), LAW_TRIES),
        )
        return found if refute or found.status != "refuted" else _NO_PROOF
    examples, result = (Populations if problem.means else Examples)(problem, allowance), _NO_PROOF
    is_equation = problem.claim.operator == "="
    if allowance.doubt and refute and (failed := _counterexample(problem, examples.failing(1))):
        return failed
    if is_equation and (plain := _proof(examples, _NO_STEPS)).status == "proved":
        return plain
    for attempt, (growth, rounds) in enumerate(ATTEMPTS if is_equation else ATTEMPTS_AT_SQUARES):
        if failed := _counterexample(problem, examples.failing(QUICK_TRIES * 3**attempt)):
            return failed if refute else result
        try:
            certificate = next(_certificates(allowance, problem, growth, rounds), None)
        except Undecided as obstacle:
            result = MatrixRuling("undecided", reason=str(obstacle))
            break
        if certificate:
            return _proof(examples, certificate)
    return (refute and _counterexample(problem, examples.failing())) or result


def _proof(examples: Examples, certificate: MatrixCertificate) -> MatrixRuling:
    """Where a hypothesis is on X, a witness may have to go without the column of ones."""
    problem, setting = examples.problem, examples.setting

    def witnesses() -> Iterator[MatrixExample]:
        yield from examples
        if setting.intercept and any(setting.design in letters(*h.sides) for h in problem.given):
            wider = replace(problem, setting=replace(setting, intercept=False))
            yield from type(examples)(wider, examples.allowance)

    return ruling.prove(problem, certificate, witnesses())


def _any_certificate(allowance: Allowance, problem: MatrixProblem) -> MatrixCertificate | None:
    with suppress(Undecided):
        return next(_certificates(allowance, problem, *ATTEMPTS[1]), None)
    return None


def _counterexample(problem: MatrixProblem, tries: Iterable[MatrixExample]) -> MatrixRuling | None:
    return next(filter(None, (ruling.refute(problem, example) for example in tries)), None)


def _certificates(
    allowance: Allowance, problem: MatrixProblem, growth: float, rounds: tuple[int, ...]
) -> Iterator[MatrixCertificate]:
    """The column of ones is brought in only when the proof fails without it."""

    def search(start: MatrixCertificate, ring: Ring) -> MatrixCertificate | None:
        before = ring.work
        try:
            return certify(problem, start, rounds, ring)
        finally:
            allowance.work -= before - ring.work

    has_ones = problem.setting.intercept and problem.setting.design in problem.parts
    for intercept in (False, True) if has_ones else (False,):
        start = MatrixCertificate(growth, intercept)
        with suppress(LimitError):
            if certificate := in_ring(partial(search, start), min(WORK, allowance.work)):
                yield certificate


def certify(
    problem: MatrixProblem, start: MatrixCertificate, rounds: tuple[int, ...], ring: Ring
) -> MatrixCertificate | None:
    draft = Draft(problem, start, ring)
    completion, proof = Completion(draft), draft.proof
    equality = problem.claim.operator == "="
    for lemmas in rounds:
        unfinished = completion.extend(lemmas, equality)
        if not proof.is_complete:
            if equality:
                completion.try_square()
            elif problem.claim.operator != "!=":
                SquareSearch(draft).run()
        if proof.is_complete:
            return draft.certificate
        if not unfinished:
            break
    return None
