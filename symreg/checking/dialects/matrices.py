"""A link in matrix notation, with the first shapes under which it conforms."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, islice, pairwise

from symreg.checking.dialects.conventions import COEFFICIENTS, Choices, of_statistics
from symreg.checking.dialects.glossary import COVARIANCES, Glossary
from symreg.checking.dialects.matrix_names import DocumentLetters, Leeway
from symreg.checking.dialects.moments import NOISE
from symreg.checking.dialects.reading import (
    SCREENS,
    Kind,
    Reading,
    Scenario,
    Screen,
    by_side,
    may_hold_on,
)
from symreg.checking.dialects.schemes import Letter
from symreg.checking.dialects.shorthand import for_matrices, with_small_entries
from symreg.checking.links import Link, is_word, written
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.evaluation import PRECISION, MatrixEvaluator
from symreg.kernel.matrices.population import LimitReduction
from symreg.kernel.matrices.problem import MatrixProblem, letters
from symreg.kernel.matrices.ruling import MatrixRuling
from symreg.kernel.matrices.shapes import Shapes, is_scalar, shape
from symreg.kernel.numbers import Undefined, precision
from symreg.kernel.ring import Undecided
from symreg.kernel.ruling import Ruling
from symreg.model.matrices import linear_model
from symreg.model.process import SIGMA
from symreg.model.specification import Model
from symreg.names.matrices import ClaimReader, MatrixClaim, ShapeMismatch, settled
from symreg.names.matrix_claims import Formula
from symreg.names.matrix_letters import Usage
from symreg.names.standard import MOMENTS
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text
from symreg.search.matrices.allowance import Allowance
from symreg.search.matrices.examples import Examples
from symreg.search.matrices.populations import Populations
from symreg.verification.counterexamples import describe
from symreg.verification.matrix_verdict import described, ruling

_WORK_PER_STEP = 12  # of the evaluator, so that examples take less time than proofs
_EXAMPLES = 30  # a slip fails on nearly any, unlike a claim that fails only at an edge
_SCREEN_TRIES, _SCREEN_STEPS = 4, 300_000  # for all the edits of one link
_MAX_SHAPINGS = 8  # choices of vector or scalar. Of 8,000 links that conform, 5 needed more
Unknown = m.Matrix | t.Symbol
_SHARED = frozenset("HMPKJeu")  # which stand for other things too, beside the model's X
_MODEL_LETTERS = _SHARED | frozenset("XxyYβbεh")


@dataclass(frozen=True, eq=False)
class MatrixReading(Reading):
    read: MatrixClaim
    letter: Letter  # the author's, for β

    def _decide(self, work: int) -> Ruling:
        return _decide(self.claim, replace(self.read, links=()), work)

    def counterexample(self) -> Text:
        found = self.ruling
        if isinstance(found, MatrixRuling) and found.failure:
            return described(found.failure, self.read.setting.population is not None)
        return describe(found.counterexample) if found.counterexample else found.reason

    def supposing(self, fact: t.Relation) -> "MatrixReading":
        return replace(self, read=replace(self.read, given=(*self.read.given, fact)))

    def zero(self) -> t.Term:
        return t.ZERO if is_scalar(self.claim.left) else m.Zero(*shape(self.claim.left))

    def screen(self) -> Screen:
        shapes, evaluators = Shapes(), self._counterexamples()

        def may_hold(edited: t.Relation) -> bool:
            with suppress(Undefined, Undecided, SymregError, LookupError), precision(PRECISION):
                shapes.of_relation(edited)
                if not evaluators:
                    return edited.left == self.claim.left
                claims = (problem.claim for problem in self._finite(edited))
                return all(may_hold_on(claim, each) for claim in claims for each in evaluators)
            return False

        return may_hold

    def _finite(self, claim: t.Relation) -> list[MatrixProblem]:
        """The problems without limits or laws that a true claim gives."""
        problem, (left, law) = MatrixProblem(claim, self.read.setting, self.read.given), claim.sides
        if self.read.setting.population is None and isinstance(law, t.Distribution):
            moments = (t.Moment("E", (left,)), t.Moment("Var", (left,)))  # of χ², just the mean
            pairs = zip(moments, law.parameters, strict=False)
            return [replace(problem, claim=t.Relation(a, "=", b)) for a, b in pairs]
        if self.read.setting.population is None:
            return [problem]
        reduction = LimitReduction(problem, self.read.setting.population)
        return [reduction.finite(each)[0] for each in reduction.consequences]

    def _counterexamples(self) -> list[MatrixEvaluator]:
        found = self.ruling
        if not (isinstance(found, MatrixRuling) and found.failure):
            return []
        problem = self._finite(self.claim)[-1]
        drawn = (Populations if problem.means else Examples)(problem, Allowance(0, _SCREEN_STEPS))
        examples = list(islice(drawn.failing(_SCREEN_TRIES), SCREENS)) or [found.failure.example]
        return [MatrixEvaluator(example, problem.setting, _SCREEN_STEPS) for example in examples]

    @property
    def df_residual(self) -> t.Term:
        return self.read.model.df_residual

    @property
    def counts(self) -> Sequence[t.Term]:
        return [self.df_residual, self.read.model.k]

    def confusions(self, name: t.Term) -> Iterator[tuple[Kind, t.Term]]:
        model, meant = self.read.model, {name, *name.children}
        blocks = [model.design_part(number) for number in (1, 2)]
        instruments = [x for x in self.read.letters if getattr(x, "name", None) == t.Name("Z")]
        groups: list[tuple[Kind, Sequence[t.Term]]] = [
            ("hat", (model.estimate, model.coefficients)),
            ("hat", () if self.read.letters else (model.response, model.fitted)),
            ("hat", (model.error, model.residual)),
            ("name", (model.error, model.response)),
            ("letter", (model.design, *instruments)),
            ("number", blocks),
            ("number", model.widths),
        ]
        for kind, group in groups:
            yield from ((kind, other) for other in group if name in group and other != name)
        yield from of_statistics(name, model)
        if model.hat.value in meant:
            yield "mark", model.residual_maker
        elif isinstance(name, t.Named) and name.name.base in "HMP" and not is_scalar(name):
            other = m.Identity(shape(name).rows) - name
            yield "mark", model.hat if name == model.residual_maker else other
        if isinstance(name, t.Named) and name.name.base in "HMP" and name.name.sub in ("1", "2"):
            number = 3 - int(name.name.sub)
            value = t.substitute(name.value, dict.fromkeys(blocks, blocks[number - 1]))
            yield "number", t.Named(name.name._replace(sub=str(number)), value)

    def as_typed(self, term: t.Term) -> t.Term:
        model, (base, label) = self.read.model, self.letter
        true = t.Symbol(t.Name(base, sub=label))
        estimate = true if self.has_beta_as_estimate else t.Symbol(t.Name(base, "hat"))
        shown: dict[t.Term, t.Term] = {
            model.coefficients: m.Matrix(true.name, model.k),
            model.estimate: m.Matrix(estimate.name, model.k),
        }
        for topic in sorted(self.choices.keys() & {"k", "p"}):
            count = t.Symbol(t.Name(topic))
            shown[model.k] = count if self.choices[topic] == COEFFICIENTS else count + 1
        return t.rewrite(term, lambda x: shown.get(x, x if isinstance(x, t.Named) else None))

    @property
    def squares(self) -> list[m.Matrix]:
        """The undefined matrices that are square."""
        own = (each for each in self.read.letters if isinstance(each, m.Matrix))
        return [each for each in own if each.rows == each.columns]


@lru_cache(maxsize=512)
def _decide(claim: t.Relation, read: MatrixClaim, work: int) -> Ruling:
    allowance = Allowance(work, work // _WORK_PER_STEP, _EXAMPLES, doubt=True)
    return ruling(claim, read, allowance=allowance)


def read_matrices(link: Link, case: Scenario, glossary: Glossary, choose: Choices) -> MatrixReading:
    """Raises ShapeMismatch, with the usual shapes, if no shapes make the link conform."""
    model = case.scheme.model
    if case.dialect == "matrices":
        model = Model("y ~ .", model.errors)
    if model.errors == "iid" and link.may_need_normality:
        model = replace(model, errors="normal")
    reader = _Reader(link, model, glossary, choose)
    claim, stated = reader.first_conforming(), (*case.given, *case.premises)
    kept = list(stated)
    try:
        claim = reader.claim(kept) if kept else claim
    except SymregError:
        kept.clear()
        for hypothesis in stated:
            with suppress(SymregError):
                claim = reader.claim([*kept, hypothesis])
                kept.append(hypothesis)
    (relation,) = claim.links
    if _has_variance(relation.left) and choose("Var") == "its estimate":
        estimated = claim.model.error_variance / SIGMA**2
        relation = t.Relation(estimated * relation.left, relation.operator, relation.right)
    bound = {name.base for each in case.given if each in kept for name in each.names}
    bound |= {"b", *glossary.constants}
    free = [each for each in claim.letters if isinstance(each, Unknown)]
    blocks = {t.Name("b", sub=number) for number in "12" if glossary.matrices.is_partitioned}
    unbound = [x for x in free if (x.name.sub or x.name.base not in bound) and x.name not in blocks]
    left, right = ({x.name for x in unbound if x in letters(side)} for side in relation.sides)
    _refuse_unknown_chance(relation, free, link)
    facts = list(_facts(relation, claim, case.tacit, choose))
    assumed = [unicode(each) for each in (*claim.stated, *facts)]
    if model.errors != case.scheme.model.errors:
        assumed.append("normal errors")
    return MatrixReading(
        case,
        relation,
        choose.made,
        by_side(left, right, (x for x in glossary.defining(link.names) if not glossary.find(x))),
        tuple(assumed),
        tuple(each for each in stated if each not in kept),
        {claim.model.estimate: claim.model.coefficients},
        replace(claim, given=(*claim.given, *facts, *case.facts)),
        glossary.matrices.coefficient,
    )


class _Reader:
    def __init__(self, link: Link, model: Model, glossary: Glossary, choose: Choices) -> None:
        self._link, self._model, self._glossary, self._choose = link, model, glossary, choose
        self._tree = for_matrices(link.tree, glossary)
        if not model.parsed.dot and link.has_array:
            self._tree = with_small_entries(self._tree)
        self._leeway = Leeway()

    def first_conforming(self) -> MatrixClaim:
        clashes = []
        for self._leeway in _leeways(self._link, self._glossary):  # noqa: B020
            try:
                return self.claim([])
            except ShapeMismatch as clash:
                clashes.append(clash)
            except SymregError:
                if not clashes:  # else other shapes have only taken its meaning away
                    raise
        raise clashes[0]

    def claim(self, given: Sequence[Link]) -> MatrixClaim:
        glossary = self._glossary
        trees = [self._tree, *(for_matrices(each.tree, glossary) for each in given)]
        seen = [name for each in (self._link, *given) for name in each.names]
        bodies = [entry.body for entry in glossary.needed_by(seen) if entry.body]
        bodies = [for_matrices(body, glossary) for body in bodies]
        words = {x.base for tree in (*trees, *bodies) for x in written(tree) if is_word(x.base)}
        usage = self._usage([*trees, *bodies])
        model, formulas = linear_model(self._model), [Formula("", tree) for tree in trees]

        def reader(scalars: frozenset[t.Name]) -> ClaimReader:
            table = DocumentLetters(
                model, usage, scalars, glossary, self._choose, self._leeway, words
            )
            found = _Hypotheses(table, formulas)
            table.read = found.read
            return found

        return settled(reader, ClaimReader.links, _MAX_SHAPINGS)

    def _usage(self, trees: Sequence[Node]) -> Usage:
        """A font that covers a whole product may make a scalar bold too."""
        usage, primed = _typing(tuple(trees))
        bold = {name for name in usage.vectors if name.base not in "nkpσ"}
        marked = primed | self._glossary.vectors | (bold if self._leeway.freed is None else set())
        return usage._replace(vectors=marked)


@lru_cache(maxsize=64)  # for each of the shapes and conventions that one link is read with
def _typing(trees: tuple[Node, ...]) -> tuple[Usage, frozenset[t.Name]]:
    """With the letters that are transposed."""
    usage = Usage.of(trees)
    is_drawn = any(_is_drawn(node) for tree in trees for node in tree.walk())
    primed = Usage.of(list(map(_unbold, trees))).vectors
    return usage._replace(has_limit=usage.has_limit or is_drawn), primed


class _Hypotheses(ClaimReader):
    def _define(self, formula: Formula) -> bool:
        return False  # the glossary has the definitions

    def _has_letter_v(self, parsed: Sequence[Formula]) -> bool:
        return True  # a variance has been rewritten as Var


def _unbold(node: Node) -> Node:
    return node._replace(bold=False, parts=tuple(map(_unbold, node.parts)))


def _is_drawn(node: Node) -> bool:
    """Whether it has a moment of one row, such as E[xᵢxᵢ′], which is the population's."""
    for function, argument in pairwise(node.each("product")):
        if function.text in MOMENTS and argument.parts and argument.parts[0].kind != "given":
            names = list(written(argument))
            has_rows = any(x.base in "xzXZ" and x.label in ("i", "t") for x in names)
            has_sample = any(x.accent or (x.base == "X" and not x.sub) for x in names)
            if has_rows and not (has_sample or any(x.kind == "fold" for x in argument.walk())):
                return True
    return False


def _leeways(link: Link, glossary: Glossary) -> Iterator[Leeway]:
    """The usual shapes first. Then those of other authors, as far as the link has their letters."""
    bases = {name.base for name in link.names}
    if not glossary.matrices.is_foreign:
        yield Leeway()
        if any(name.base in "xXzZ" and name.sub for name in link.names):
            yield Leeway(rows=True)
        if bases & _SHARED:
            yield Leeway(freed=_SHARED)
    yield Leeway(freed=_MODEL_LETTERS)
    if any(base.islower() for base in bases):
        yield Leeway(row_vectors=True, freed=_MODEL_LETTERS)


def _has_variance(side: t.Term) -> bool:
    return isinstance(side, t.Moment) and side.kind != "E"


def _facts(
    claim: t.Relation, read: MatrixClaim, tacit: bool, choose: Choices
) -> Iterator[t.Relation]:
    free = sorted(claim.free, key=lambda index: index.letter)
    if free[1:] and choose("indices", "any", "distinct") == "distinct":
        yield from (t.Relation(i, "!=", j) for i, j in combinations(free, 2))
    for letter in read.letters if tacit else ():
        if letter == t.Symbol(t.Name("λ")):  # a penalty
            yield t.Relation(letter, ">", t.ZERO)
        match letter:
            case m.Matrix(name, rows, columns) if rows == columns and name.base in COVARIANCES:
                yield t.Relation(letter, ">", m.Zero(rows, rows))
            case m.Matrix(t.Name("S"), rows, columns) if rows == columns:
                if m.Transpose(letter) not in t.walk(*claim.sides):  # as a factor of SS′ would be
                    yield t.Relation(m.Transpose(letter), "=", letter)


def _refuse_unknown_chance(claim: t.Relation, free: Sequence[Unknown], link: Link) -> None:
    """An undefined θ̂ or v is no constant in a moment or a limit, as the kernel would take it."""
    inside = letters(*(x for x in t.walk(*claim.sides) if isinstance(x, t.Moment | t.Limit)))
    for letter in (each for each in free if each in inside):
        name = letter.name
        is_variable = name.base.islower() and (name.accent or name.base in NOISE | {"y"})
        if is_variable or name.accent == "hat":
            raise link.tree.error(f"{unicode(letter)} may be random")
