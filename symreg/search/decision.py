"""Deciding a claim: ask the kernel for a proof, and hunt for a counterexample."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import islice

from symreg.kernel import terms as t
from symreg.kernel.evaluation import Evaluator, Example
from symreg.kernel.ring import MAX_WORK
from symreg.kernel.ruling import Problem, Ruling, Tactics, prove
from symreg.kernel.ruling import refute as check_counterexample
from symreg.kernel.setting import Setting
from symreg.search.certificates import certify
from symreg.search.conditions import tidy
from symreg.search.examples import examples, frozen

QUICK_TRIES, MAX_TRIES = 6, 300
WORK_PER_STEP = 100  # an evaluator's step takes about as long as this much of the kernel's work


def decide(
    claim: t.Relation,
    setting: Setting,
    given: Sequence[t.Relation] = (),
    *,
    refute: bool = True,
    work: int = MAX_WORK,
) -> Ruling:
    """Proved, refuted or undecided. Without `refute`, no counterexample is looked for."""
    problem = Problem(claim, setting, given)
    stream, steps = examples(problem), work // WORK_PER_STEP
    # The search for a certificate is slowest on what is false, so a few examples come first.
    if refute and claim.operator != "=":
        if found := _counterexample(problem, islice(stream, QUICK_TRIES), steps):
            return found
    tactics = Tactics(certify, _hints(claim), lambda: islice(examples(problem), MAX_TRIES))
    ruling = prove(problem, tactics, work)
    if ruling.status == "proved":
        return dataclasses.replace(ruling, conditions=tidy(ruling.conditions, setting))
    return (refute and _counterexample(problem, islice(stream, MAX_TRIES), steps)) or ruling


def _counterexample(problem: Problem, tries: Iterator[Example], steps: int) -> Ruling | None:
    for example in tries:
        evaluator = Evaluator(example, problem.setting, steps)
        if ruling := check_counterexample(problem, evaluator):
            assert ruling.counterexample
            found = dataclasses.replace(ruling.counterexample, example=frozen(evaluator))
            return dataclasses.replace(ruling, counterexample=found)
        if (steps := evaluator.steps) <= 0:
            break
    return None


def _hints(claim: t.Relation) -> list[t.Term]:
    """Beside each Σ(a − b)² over part of the sample, Σ(a + b)². That bounds Durbin-Watson by 4."""
    hints: list[t.Term] = []
    for part in t.walk(claim.left, claim.right) if claim.operator != "=" else ():
        match part:
            case t.Sum(_, t.Pow(t.Add((a, t.Neg(b)))), lower) if lower != t.ONE and not part.free:
                hints.append(dataclasses.replace(part, body=(a + b) ** 2))
    return hints
