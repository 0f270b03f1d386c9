"""A verdict on a claim about matrices."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from symreg.errors import LimitError, SymregError
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.entries import Entries
from symreg.kernel.matrices.problem import MatrixProblem, is_about_positions
from symreg.kernel.matrices.ruling import Failure, MatrixRuling, Shown
from symreg.kernel.matrices.shapes import is_scalar, shape
from symreg.kernel.ring import MAX_WORK, Undecided
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import Distribution, Element, Moment, N, Named, Relation, Term, walk
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.matrices import MatrixClaim, read_matrix_claim, written_shape
from symreg.names.matrix_claims import ANY_REGRESSORS
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text, listed
from symreg.search.matrices.allowance import Allowance
from symreg.verification import decision as scalars
from symreg.verification.api import Verdict
from symreg.verification.counterexamples import Counterexample, plain_number
from symreg.verification.matrix_decision import decide
from symreg.verification.remarks import written_names

_ONES = "X has a column of ones"


def judged(sources: tuple[Any, ...], model: Model | None) -> "MatrixVerdict":
    claim, rulings = read_matrix_claim(sources, model or ANY_REGRESSORS), []
    allowance = Allowance()
    for link in claim.links:
        rulings.append(ruling(link, claim, allowance=allowance))
        if rulings[-1].status == "refuted":
            break
        if rulings[-1].status == "proved":  # a long chain of true links must not run out
            allowance = Allowance()
    chosen, stated = claim.model.model, claim.stated
    return MatrixVerdict(chosen, sources, claim.links, stated, tuple(rulings), claim, model is None)


def ruling(
    link: Relation, claim: MatrixClaim, refute: bool = True, allowance: Allowance | None = None
) -> Ruling:
    """On one relation between terms, under the hypotheses of a claim.

    What holds for every X holds for named columns. Only if those are free of one another, and no
    statistic of theirs is written, does any X refute it too.
    """
    formula = claim.model.model.parsed
    is_general = not claim.has_scalar_names and all(type(x) is Element for x in formula.regressors)
    problem = MatrixProblem(link, claim.setting, claim.given)
    allowance = allowance or Allowance()
    work = min(allowance.work, MAX_WORK)
    found = decide(problem, refute=refute and is_general, allowance=allowance)
    if (
        found.status == "undecided"
        and link.operator != "∼"
        and not formula.dot
        and claim.setting == claim.model.setting
    ):
        with suppress(Undecided, LimitError):
            return _by_entries(link, claim, refute, work)
    return found


def _by_entries(link: Relation, claim: MatrixClaim, refute: bool, work: int) -> Ruling:
    model, named = claim.model, regression(claim.model.model)
    formula = model.model.parsed
    if claim.given or model.true_mean != model.design * model.coefficients:
        raise Undecided
    entries = Entries(
        {
            model.design: [formula.row(formula.regressors)],
            model.response: [[formula.response]],
            model.coefficients: [[each] for each in named.coefficients],
        }
    )
    if model.deviations in MatrixProblem(link, claim.setting).parts:
        raise Undecided
    rulings = []
    for relation in entries.relations(link):
        rulings.append(scalars.decide(relation, named.setting, refute=refute, work=work))
        if rulings[-1].status != "proved":
            return rulings[-1]
    conditions = tuple(dict.fromkeys(each for one in rulings for each in one.conditions))
    assumptions = frozenset().union(*(one.assumptions for one in rulings))
    return replace(rulings[0], conditions=conditions, assumptions=assumptions)


@dataclass(frozen=True, repr=False)
class MatrixVerdict(Verdict):
    """`is_default` says that no model was given, so that the claim was read in y ~ . ."""

    claim: MatrixClaim
    is_default: bool

    @property
    def shapes(self) -> dict[str, str]:
        """Of each matrix and vector that is written, such as {"X": "n × k"}."""
        return {unicode(letter): written_shape(shape(letter)) for letter in self._matrices}

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the proof uses of the errors, and whether it uses the column of ones."""
        uses_ones = self and any(isinstance(r, MatrixRuling) and r.intercept for r in self.rulings)
        return (*super().assumptions, _ONES) if uses_ones else super().assumptions

    @property
    def counterexample(self) -> Counterexample | None:
        """A vector is a tuple, and a matrix a tuple of its rows."""
        if (failure := self._failure) is None:
            return super().counterexample
        data = {unicode(term): _plain(numbers) for term, numbers in failure.example.values}
        n = data.pop(unicode(N), 0)
        return Counterexample(n, data, _plain(failure.left), _plain(failure.right))

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "shapes": self.shapes}

    @property
    def _failure(self) -> Failure | None:
        decisive = self._decisive[1]
        return decisive.failure if isinstance(decisive, MatrixRuling) else None

    @property
    def _matrices(self) -> list[Term]:
        parts = walk(*self._sides, stop=Named)
        letters = (p for p in parts if isinstance(p, m.Matrix | Named))
        return [letter for letter in letters if m.has_matrices(letter) and not is_scalar(letter)]

    def _quantified(self, hypothesis: Relation) -> Text:
        general = hypothesis.free - self._decisive[0].free
        if is_about_positions(hypothesis) or not general or self.claim.setting.population:
            return hypothesis
        indices = sorted(general, key=lambda index: index.letter)
        return hypothesis, " for every ", listed(indices)

    def _findings(self) -> Iterator[Text]:
        if (failure := self._failure) is None:
            yield from super()._findings()
            return
        is_population = self.claim.setting.population is not None
        failing: Text = ("The link ", self._decisive[0], " fails") if self.links[1:] else "It fails"
        if failure.relation != self._decisive[0]:
            failing = ("It implies ", failure.relation, ", which fails")
        place = " in a population of equally likely rows" if is_population else ""
        yield failing, f"{place}: ", described(failure, is_population), "."

    def _setup(self) -> list[Text]:
        if (population := self.claim.setting.population) is None:
            return self._sample()
        known: list[Text] = [("mean 0", _given(group)) for group in population.mean_given]
        known += [("variance ", v, _given(group)) for group, v in population.variance_given]
        return [
            "Rows are independent and alike, and E is over one row.",
            ("The errors have ", listed(known), ". Nothing else is assumed unless it is given."),
        ]

    def _sample(self) -> list[Text]:
        """Nothing for plain algebra, which holds whatever the errors are."""
        setting = self.claim.setting
        parts = list(walk(*(side for link in self.links for side in link.sides)))
        if not any(isinstance(part, Moment | Distribution) for part in parts):
            return []
        letters = (x for x in (*parts, *walk(setting.mean)) if isinstance(x, m.Matrix))
        data = (x for x in letters if x.rows == N and x != setting.response)
        fixed = listed(dict.fromkeys(x for x in data if x not in walk(setting.covariance)))
        law = " is normal, with" if setting.normal else " has"
        moments = (" mean ", setting.mean, " and covariance ", setting.covariance)
        held = [("Moments of the sample hold ", fixed, " fixed.")] if fixed else []
        return [("The response ", setting.response, law, *moments, "."), *held]

    def _reading(self) -> Text:
        model, names = self.model, written_names(self._sides)
        errors = "normal" if self.claim.setting.normal else model.errors
        is_usual = self.claim.setting.covariance == self.claim.model.covariance
        start = "Read as matrices, in the model" if self.is_default else "Model"
        meanings = {(n.name, n.gloss): ("; ", n, f": {n.gloss}") for n in names if n.gloss}
        shapes: list[Text] = [(x, f" is {written_shape(shape(x))}") for x in self._matrices]
        constants = [x for x in self.claim.letters if not x.children]
        return (
            f"{start} {model.formula}",
            f" with {errors} errors" if is_usual else "",
            *meanings.values(),
            *(("; ", constant, ": a scalar") for constant in constants),
            (". Shapes: ", listed(shapes)) if shapes else "",
            ".",
        )

    def _holds_for(self, model: Model, more: Sequence[Relation]) -> bool:
        try:
            claim = read_matrix_claim(self.sources, model)
            claim = replace(claim, given=(*claim.given, *more))
            return all(ruling(link, claim, refute=False).status == "proved" for link in claim.links)
        except SymregError:
            return False


def _given(matrices: Sequence[Term]) -> Text:
    return (" given ", listed(matrices)) if matrices else ""


def described(failure: Failure, is_population: bool = False) -> Text:
    """The matrices on which a claim fails, and its two sides there."""
    values = [each for each in failure.example.values if not (is_population and each[0] == N)]
    facts: list[Text] = [(term, f" = {_written(numbers)}") for term, numbers in values]
    if failure.is_skewed:
        facts.append(f"errors that take two values, of which one is {failure.example.skew}")
    left, right = _written(failure.left), _written(failure.right)
    return "for ", listed(facts), f", the left side is {left} and the right side is {right}"


def _plain(numbers: Shown) -> Any:
    rows = tuple(tuple(map(plain_number, row)) for row in numbers)
    if len(rows[0]) > 1:
        return rows
    return tuple(row[0] for row in rows) if rows[1:] else rows[0][0]


def _written(numbers: Shown) -> str:
    """A matrix as [1, 2; 3, 4]."""
    text = "; ".join(", ".join(map(str, row)) for row in numbers).replace("-", "−")
    return text if len(numbers) == len(numbers[0]) == 1 else f"[{text}]"
