"""The cases that an author may have moved to. A line that holds only there is not reported."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from symreg.checking.dialects.matrices import MatrixReading
from symreg.checking.dialects.outcomes import Outcome
from symreg.checking.dialects.reading import Reading, Scenario
from symreg.checking.dialects.shorthand import run_on
from symreg.checking.documents import prose
from symreg.checking.documents.prose import words
from symreg.checking.hypotheses import foreign
from symreg.checking.links import Link, is_lone, letters_in, written
from symreg.checking.scope import Scope
from symreg.checking.steps import Step
from symreg.kernel.matrices.terms import Identity, Transpose, Zero
from symreg.kernel.terms import ONE, ZERO, Collection, Fold, Index, Named, Relation, walk
from symreg.model.regression import Regression
from symreg.model.statistics import mean
from symreg.notation.identifiers import spell

_CONSTANT = words(
    r"(?:intercept|mean|constant)[ -]only|only (?:on )?(?:an?|the) (?:intercept|constant)",
    r"null model|reduced model",
)
_NULL = re.compile(
    r"H_\{?0|null|(?:[$:(\[]|\\[ ,;]|^)\s*\\beta(_\{?[12]\}?)?\s*=\s*0(?!\.\d)", re.MULTILINE
)
_CENTRED = words(r"(?:re)?cent(?:er|r)\w*|(?:de-?)?means?\w*|deviations?")
_WEIGHTED = words(r"weighted (?:least|regression|resid\w+|sum of)|WLS|weights")
_UNEQUAL = words(r"heteros[ck]edastic\w*|unequal variances?")
_DUMMY = words(r"dumm(?:y|ies)|binary|indicators?")
_CLOSE = 500  # characters, counting the formula and the rest of its sentence
_MAX_PREMISES = 4


def widest(step: Step) -> Scenario:
    """The link's scenario with all that may go without saying, and all unproved premises."""
    case = step.outcome.case
    if case.dialect == "algebra":
        return case
    lasting = tuple(each.link for each in step.premises if each.is_asserted or each.lasts)
    null = _null(case.scheme.regression) if _is_test(step, case) else ()
    given = tuple(dict.fromkeys([*case.given, *step.scope.setup_of(lasting, step.link)]))
    return case._replace(given=given, premises=lasting[-_MAX_PREMISES:], facts=null, tacit=True)


def _is_test(step: Step, case: Scenario) -> bool:
    """The law of a test statistic is that under the null."""
    has_coefficient = any(x.base == "β" and not x.accent for x in step.link.names)
    is_ratio = step.link.operator == "∼" and not any(
        x.base == "N" for x in written(step.link.right)
    )
    return case.dialect == "scalars" and is_ratio and not has_coefficient


def _null(model: Regression) -> tuple[Relation, ...]:
    return tuple(Relation(slope, "=", ZERO) for slope in model.coefficients[model.intercept :])


def runs_on(step: Step, reading: Reading) -> bool:
    """Whether a sum leaves its index loose, and may be meant to reach past its + or −."""
    link = step.link
    if not any(
        isinstance(x, Fold) and x.index in side.free
        for side in reading.claim.sides
        for x in walk(side, stop=Named)
    ):
        return False
    wide = replace(link, left=run_on(link.left), right=run_on(link.right))
    if step.scope.is_strict or wide == link:
        return False
    outcome = step.attempt(reading.case, wide)
    return outcome.proof is not None or not outcome.refuted


def proof(step: Step, reading: Reading, only_said: bool) -> Reading | None:
    """A proof in a special case. A repair is likelier than one that the text does not mention."""
    scope, case, link = step.scope, reading.case, step.link
    if scope.is_strict or case.dialect == "algebra":
        return None
    text = f"{scope.heading} {step.chain.formula.nearby}"
    found = (
        _of_matrices(reading, scope)
        if isinstance(reading, MatrixReading)
        else _of_scalars(case, text, scope.has_fresh_model)
    )
    cases = [each for each, is_said in found if is_said or not only_said]
    if prose.is_conditional(step.chain) or not only_said:
        premises = (each.link for each in step.premises[-_MAX_PREMISES:])
        recent = tuple(x for x in premises if not (only_said and _would_vanish(x, link)))
        groups = dict.fromkeys([*((each,) for each in recent), recent])
        cases += [case._replace(premises=group) for group in groups if group]
    if case.scheme != scope.scheme:  # a letter of an earlier model may have a new use
        cases.append(widest(step)._replace(scheme=scope.scheme, remark=""))
    outcomes: Iterator[Outcome] = map(step.attempt, cases)
    named = tuple(x for x in case.given if foreign(x.names) & scope.letters(link))
    if named != case.given or any(
        x.is_borrowed or scope.glossary.is_stale(x) for x in scope.glossary.needed_by(link.names)
    ):
        remark = "with the usual names and assumptions"
        usual = widest(step)._replace(given=named, remark=remark)
        outcomes = chain(outcomes, map(partial(step.attempt, usual=True), [usual]))
    proofs = filter(None, (outcome.proof for outcome in outcomes))
    is_zero = reading.zero() in reading.claim.sides
    return next((each for each in proofs if is_zero or not (only_said and each.vanishes)), None)


def _would_vanish(premise: Link, link: Link) -> bool:
    """Under β₂ = 0, nobody would write a result in β₂."""
    is_zero = is_lone(premise.left) and spell(premise.right) == "0"
    return is_zero and letters_in(premise.left) <= letters_in(link.right)


def _of_scalars(case: Scenario, text: str, is_fresh: bool) -> Iterator[tuple[Scenario, bool]]:
    scheme, model = case.scheme, case.scheme.regression

    def other(remark: str, **changes: object) -> Scenario:
        return case._replace(remark=remark, **changes)  # type: ignore[arg-type]

    if _UNEQUAL.search(text):
        yield other("for unequal variances", scheme=scheme.but(errors="heteroskedastic")), True
    if _WEIGHTED.search(text) and "w" not in scheme.model.formula.split():
        yield other("for weighted least squares", scheme=scheme.but(weights="w")), True
    if origin := scheme.through_origin():
        yield other("without an intercept", scheme=origin), bool(prose.ORIGIN.search(text))
    elif model.regressors and "tilde" in text:  # then the hats may be the usual model's
        sloped = scheme.but(formula=scheme.model.formula.replace("0 +", ""))
        yield (
            other(
                "with an intercept", scheme=replace(sloped, letters=(("α", ""), *scheme.letters))
            ),
            False,
        )
    if (said := bool(_CONSTANT.search(text))) or model.intercept:
        places = (0,) if is_fresh and not said else (0, -1)  # the slope's letter may be reused
        for constant in dict.fromkeys(map(scheme.intercept_only, places)):
            yield other("with an intercept alone", scheme=constant), said
    if model.regressors[1:] and not scheme.fitted:
        first = scheme.fitting(scheme.model.parsed.columns[1])
        yield other("with regressors left out", scheme=first), False
    for regressor in model.regressors:
        binary = Relation(regressor[Index("j")], "∈", Collection((ZERO, ONE)))
        yield other("for a dummy variable", facts=(binary,)), bool(_DUMMY.search(text))
    if "sqrt" in text:
        positive = tuple(Relation(each[Index("j")], ">", ZERO) for each in model.regressors)
        yield other("for a positive regressor", facts=positive), True
    if model.regressors and _NULL.search(text[-_CLOSE:]):
        yield other("under the null", facts=_null(model)), True
    # Centring is never taken as said: that would hide every slip in an x̄.
    centred = tuple(Relation(mean(each), "=", ZERO) for each in (*model.regressors, model.y))
    if model.intercept or _CENTRED.search(text):
        yield other("for a centred regressor", facts=centred[:-1]), False
        yield other("for centred data", facts=centred), False


def _of_matrices(reading: MatrixReading, scope: Scope) -> Iterator[tuple[Scenario, bool]]:
    centred = (Relation(reading.read.model.response_mean, "=", ZERO),)
    yield reading.case._replace(facts=centred, remark="for centred data"), False
    line = (Relation(reading.read.model.k, "=", ONE + ONE),)  # which notes with no k may mean
    yield reading.case._replace(facts=line, remark="for one regressor"), not scope.has_counts
    if scope.glossary.matrices.is_partitioned:  # then β̂₁ may be that of X₁ alone
        first, second = map(reading.read.model.design_part, (1, 2))
        apart = Relation(Transpose(first) * second, "=", Zero(*reading.read.model.widths))
        yield reading.case._replace(facts=(apart,), remark="for orthogonal blocks"), False
    if "orthogonal" in scope.properties:
        for each in (x for x in reading.squares if x.name.base not in "RDΛΣ"):  # as in QR or UDV′
            unit = Relation(Transpose(each) * each, "=", Identity(each.rows))
            yield reading.case._replace(facts=(unit,), remark="for an orthogonal matrix"), True
    squares = [each for each in reading.squares if each.name.base not in "XZU"]  # which are data
    if "symmetric" in scope.properties and squares:
        facts = tuple(Relation(Transpose(each), "=", each) for each in squares)
        yield reading.case._replace(facts=facts, remark="for symmetric matrices"), True
