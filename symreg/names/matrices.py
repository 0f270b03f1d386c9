"""From formulas to matrix terms: a claim, its hypotheses, and the shapes that they imply."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from typing import Any

from symreg.errors import MalformedError, SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.problem import MatrixSetting, letters, sizes_in
from symreg.kernel.matrices.shapes import Shape, ShapeError, Shapes
from symreg.kernel.terms import ONE, Name, Relation, Term
from symreg.model.matrices import LinearModel, linear_model, with_covariance
from symreg.model.specification import Model
from symreg.names.matrix_claims import AmbiguousHypothesis, Formula, formulas
from symreg.names.matrix_letters import (
    QUANTITIES,
    Definition,
    Letters,
    Usage,
    is_observed,
    is_reserved,
    spelt,
)
from symreg.names.matrix_population import (
    Exogeneity,
    check_stated,
    exogeneity,
    population,
    size_data,
)
from symreg.names.matrix_reader import FUNCTIONS, MatrixNames
from symreg.names.matrix_refusals import (
    check_conditions,
    check_derivatives,
    check_hat,
    check_restrictions,
    check_sums,
    used_as_vectors,
)
from symreg.names.matrix_syntax import Sealer, with_blocks, with_capital_sigmas
from symreg.names.relations import as_moments, moment_of
from symreg.names.textbooks import with_usual_error
from symreg.notation.identifiers import identifier, stem, written_names
from symreg.notation.reader import Scope
from symreg.notation.syntax import Node, join
from symreg.notation.unicode import unicode

MAX_READINGS = 64  # every choice of vector or scalar for six small letters
_BRACKET = re.compile(r"[\s}]*(?:[(\[]|\\left)")
_LAWS: dict[str, Any] = {
    **dict.fromkeys(("N", "Normal"), ("normal", 2)),
    "χ": ("chi-squared", 1),
    "t": ("t", 1),
    "F": ("F", 2),
}
_ORDERS = {"⪰": ">=", "≻": ">", "⪯": "<=", "≺": "<"}
_OPERATORS: dict[str, Any] = {**{each: each for each in ("=", "!=", *_ORDERS.values())}, **_ORDERS}
_OPERATORS["→p"] = "="


class ShapeMismatch(MalformedError):
    """No shapes make a claim conform. The message gives those that clash."""

    def __init__(self, message: str, clash: ShapeError) -> None:
        super().__init__(message)
        self.clash = clash


@dataclass(frozen=True)
class MatrixClaim:
    """The kernel needs the `given` relations. The others that were `stated` are built into the
    terms, as definitions, or into the setting. `letters` are those that the model does not have.
    """

    links: tuple[Relation, ...]
    given: tuple[Relation, ...]
    stated: tuple[Relation, ...]
    setting: MatrixSetting
    model: LinearModel
    letters: tuple[Term, ...]
    has_scalar_names: bool


def read_matrix_claim(sources: Sequence[Any], model: Model) -> MatrixClaim:
    """A claim and then its hypotheses, in LaTeX or SymPy."""
    return _read(sources, model, ClaimReader.links)


def read_matrix_term(
    source: Any, model: Model, given: Sequence[Any] = (), strict: bool = True
) -> tuple[Term, MatrixClaim]:
    """An expression, with its hypotheses as those of the claim that it equals itself.

    It need not be `strict` where the letters get values, which are checked against their shapes.
    """
    claim = _read([source, *given], model, ClaimReader.itself, strict)
    term = claim.links[0].left
    if claim.setting.population and any(isinstance(part, t.Moment) for part in t.walk(term)):
        raise SymregError("beside a limit, a moment is the population's: state a claim about it")
    return term, claim


def _read(
    sources: Sequence[Any],
    model: Model,
    read: Callable[["ClaimReader", Node], list[Relation]],
    strict: bool = True,
) -> MatrixClaim:
    parsed = [each.showing(with_matrices, *each) for each in formulas(sources)]
    trees = [each.tree for each in parsed]
    trees = with_usual_error(trees, trees[1:])
    parsed = [Formula(each.source, tree) for each, tree in zip(parsed, trees, strict=True)]
    table = partial(Letters, linear_model(model), Usage.of(trees))
    return settled(lambda scalars: ClaimReader(table(scalars, strict), parsed), read)


def settled(
    reader: Callable[[frozenset[Name]], "ClaimReader"],
    read: Callable[["ClaimReader", Node], list[Relation]],
    most: int = MAX_READINGS,
) -> MatrixClaim:
    """The reading with the fewest small letters as scalars, among those that conform."""
    choices: list[frozenset[Name]] = [frozenset()]
    failures = []
    doubted: set[Name] = set()  # conform as scalars, but are written as vectors
    for scalars in islice(choices, most):  # the list grows
        reading = reader(scalars)
        doubtful = scalars if reading.letters.strict else frozenset()
        try:
            claim = reading.claim(read)
        except ShapeError as error:
            clashing = [term for term, _ in error.parts]
            if not doubtful or doubtful.isdisjoint(used_as_vectors(clashing, reading.sizes)):
                failures.append((reading.sizes.progress, reading, error))
        else:
            sides = [side for each in (*claim.links, *claim.stated) for side in each.sides]
            if not doubtful or doubtful.isdisjoint(vectors := used_as_vectors(sides, Shapes())):
                return claim
            doubted |= doubtful & vectors
            continue
        guessed, written = reading.letters.guessed, letters(*clashing)
        suspects = [vector for vector in guessed if vector in written] or guessed[-1:]
        more = (scalars | {vector.name} for vector in suspects)
        choices += [each for each in more if each not in choices]
    _, reading, furthest = max(failures, key=lambda failure: failure[0])
    raise reading.refusal(furthest, max(doubted, default=reading.sizes.narrowed))


def with_matrices(source: str, tree: Node) -> Formula:
    return Formula(source, with_blocks(with_capital_sigmas(tree, source), source))


class ClaimReader:
    """One attempt to read a claim, which comes first, and its hypotheses."""

    def __init__(self, table: Letters, parsed: Sequence[Formula]) -> None:
        self.letters, model, usage = table, table.model, table.usage
        self.sizes, (self._claim, *self._hypotheses) = self.letters.sizes, parsed
        lefts = (
            identifier(formula.tree.parts[0]) for formula in self._hypotheses if formula.tree.parts
        )
        own = {name.base for name in lefts if name and stem(name.node).kind == "text"}
        own |= {name.base for name in usage.vectors} & {"V", "E"}
        own |= {"V"} if self._has_letter_v(parsed) else set()
        self._functions = FUNCTIONS.keys() - own
        self._sealer = Sealer(table.words, self._functions)
        self._setting = model.setting
        self._rights: dict[Name, Node] = {}  # of the definitions
        self._given: list[Relation] = []
        self._stated: list[Relation] = []
        self._exogenous: list[Exogeneity] = []
        self._conditional: list[Term] = []  # the means of the laws that have a condition
        self._means: list[Term] = []  # of y
        self._spreads: list[tuple[Term, bool]] = []  # Var(ε), or with True E[εε′]

    def _has_letter_v(self, parsed: Sequence[Formula]) -> bool:
        return any(map(_is_a_letter, parsed))

    def read(self, node: Node) -> Term:
        names = MatrixNames(self.letters, self._functions, Scope())
        term = names.read(self._sealer.prepared(node))
        self.sizes.of(term)
        return term

    def links(self, chain: Node) -> list[Relation]:
        if chain.kind != "chain":
            many = chain.kind == "list"
            raise chain.error(
                "give one claim at a time" if many else r"a claim needs =, \le or \succeq"
            )
        if moments := as_moments(chain):
            return [link for each in moments for link in self.links(each)]
        if (first := chain.parts[1].text) in ("∼", "→d") and not chain.parts[3:]:
            law = self._law(chain.parts[2])
            link = Relation(self._subject(chain.parts[0]), "∼" if first == "∼" else "→d", law)
            self.sizes.of_relation(link)
            return [link]
        for sign in chain.parts[1::2]:
            if sign.text not in _OPERATORS:
                raise sign.error("this relation is not decided for matrices")
        sides = list(map(self.read, chain.parts[::2]))
        operators = (_OPERATORS[sign.text] for sign in chain.parts[1::2])
        lefts = (
            t.Limit("plim", side) if sign.text == "→p" else side
            for side, sign in zip(sides, chain.parts[1::2], strict=False)
        )
        links = list(map(Relation, lefts, operators, sides[1:]))
        for link in links:
            self.sizes.of_relation(link)
        return links

    def _subject(self, node: Node) -> Term:
        """That of a law, whose condition is held to the rules of a moment's."""
        if node.kind != "given":
            return self.read(node)
        self._conditional.append(self.read(moment_of("E", node)))
        return self.read(node.parts[0])

    def _law(self, node: Node) -> t.Distribution:
        """N(m, V), χ²_r, t_r or F_{q, r}. Degrees of freedom may stand in brackets too."""
        head, *brackets = node.each("product")
        name = identifier(head)
        family, count = _LAWS.get(name.base, (None, 0)) if name else (None, 0)
        written = (
            brackets[0].parts[0] if brackets and brackets[0].kind == "group" else name and name.sub
        )
        if not (family and written and len(written.each("list")) == count) or brackets[1:]:
            raise node.error(r"a law is N(m, V), \chi^2_r, t_r or F_{q, r}")
        return t.Distribution(family, tuple(map(self.read, written.each("list"))))

    def itself(self, node: Node) -> list[Relation]:
        term = self.read(node)
        return [Relation(term, "=", term)]

    def claim(self, read: Callable[["ClaimReader", Node], list[Relation]]) -> MatrixClaim:
        pending = self._hypotheses
        for stage in (self._declare, self._define, self._state_model, self._assume):
            pending = [each for each in pending if not each.showing(stage, each)]
        for name in self.letters.definitions:
            named = self.letters.definition(name)
            self._stated.insert(0, Relation(named, "=", named.value))
        links = self._claim.showing(read, self, self._claim.tree)
        if self.letters.usage.has_limit:
            own, stated = ([x for r in each for x in r.sides] for each in (links, self._stated))
            check_stated(own, stated)
            size_data([*own, *stated], self.sizes)
        for vector in self.letters.guessed:
            if self.sizes.is_scalar(self.sizes.of(vector)):
                raise ShapeError("a vector", (vector, self.sizes.of(vector)))
        for letter in self.letters.marked:
            if self.sizes.is_scalar(shape := self.sizes.of(letter)):
                advice = rf"look for a slip, or declare {unicode(letter)} \in \mathbb{{R}}"
                raise ShapeError(f"a matrix or a vector: {advice}", (letter, shape))
        if self.letters.strict:
            check_derivatives(links)
        return self._finished(links)

    # Hypotheses. Each stage says whether it has dealt with one.

    def _declare(self, formula: Formula) -> bool:
        """A ∈ ℝ^{n × k}, or several letters before one ∈."""
        *others, last = formula.tree.each("list")
        if last.kind != "chain" or last.parts[1].text != "∈":
            return False
        space = last.parts[2]
        if space.kind != "reals" or len(space.parts) > 2 or last.parts[3:]:
            raise space.error(r"give a shape, as in A \in \mathbb{R}^{n \times k}")
        shape = Shape(*[*map(self.letters.size, space.parts), ONE, ONE][:2])
        for node in (*others, last.parts[0]):
            if (name := identifier(node)) is None or name.power:
                raise node.error("a shape is given to a letter")
            plain = spelt(name)
            declared = t.Symbol(plain) if self.sizes.is_scalar(shape) else m.Matrix(plain, *shape)
            known = (
                self.letters.meaning(name)
                if is_reserved(plain)
                else self.letters.free.setdefault(plain, declared)
            )
            self.sizes.common("the stated shape", known, declared)
        return True

    def _define(self, formula: Formula) -> bool:
        """An equation defines the name on its left, unless that would go round in a circle."""
        match formula.tree:
            case Node("chain", _, (left, Node(text="="), right)) if name := identifier(left):
                plain, table = spelt(name), self.letters
            case _:
                return False
        is_product = stem(left).kind == "word" and name.base[1:] and name.base not in QUANTITIES
        is_column = name.base in table.model.column_names
        if name.power or is_product or is_column or is_reserved(plain) or table.is_part(name):
            return False
        index = t.Index(plain.sub) if plain.sub in table.usage.indices else None
        key = plain._replace(sub="") if index else plain
        if (
            key in table.definitions
            or isinstance(table.free.get(key), t.Symbol)
            or self._leads_to(right, key)
        ):
            return False
        declared = table.free.pop(key, None)

        def read() -> Term:
            value = formula.showing(self.read, right)
            if declared:
                self.sizes.common("the stated shape", declared, value)
            is_number = isinstance(value, m.Zero) or self.sizes.is_scalar(self.sizes.of(value))
            if is_number and not declared and is_observed(plain) and plain.sub.isdecimal():
                entry = f"[{unicode(t.Symbol(plain._replace(sub='')))}]_{{{plain.sub}}}"
                raise AmbiguousHypothesis(
                    f"is {unicode(t.Symbol(plain))} an entry or a new name? For the entry, write "
                    f"{entry} in the hypothesis"
                )
            return value

        table.definitions[key], self._rights[key] = Definition(read, index), right
        return True

    def _leads_to(self, node: Node, name: Name) -> bool:
        """Whether a name may stand in a formula, or in the definition of one that does."""
        found = Usage.of(list(node.walk())).names
        found |= {each._replace(sub="") for each in found}
        return name in found or any(
            self._leads_to(self._rights[each], name) for each in found & self._rights.keys()
        )

    def _state_model(self, formula: Formula) -> bool:
        """y = Xβ + Zγ + ε says what ε is."""
        match formula.tree:
            case Node(
                "chain", _, (Node("word", "y" | "Y") as left, Node(text="="), Node("sum", _, parts))
            ):
                rest = [part for part in parts if not _is_error(part)]
            case _:
                return False
        if len(rest) != len(parts) - 1:
            return False
        mean, model = self.read(join("sum", rest)), self.letters.model
        self.sizes.common("a comparison", model.response, mean)
        if self._setting.is_random(mean) or self._setting != model.setting:
            raise left.error("state one true equation, with ε as its only random term")
        self.letters.model = model = replace(model, true_mean=mean)
        self.letters.defined.clear()
        self._setting = model.setting
        self._stated.append(Relation(model.response, "=", mean + model.error))
        return True

    def _assume(self, formula: Formula) -> bool:
        for relation in self._hypothesis(formula.tree):
            self._stated.append(relation)
            if relation.operator == "→d":
                raise formula.tree.error("a limit law cannot be a hypothesis: state the moments")
            if isinstance(relation.right, t.Distribution):
                self._state_law(formula.tree, relation.left, relation.right)
            elif self.letters.usage.has_limit:
                self._state_population(relation)
            elif not self._states_moment(relation):
                self._given.append(relation)
        return True

    def _state_population(self, relation: Relation) -> None:
        conditions = self.letters.conditions if getattr(relation.left, "conditional", False) else []
        found = exogeneity(relation, conditions, self.letters.model.error)
        if found and all(self.sizes.agree(self.sizes.of(each).rows, t.N) for each in found.given):
            self._exogenous.append(found)
        else:
            self._given.append(relation)

    def _hypothesis(self, tree: Node) -> list[Relation]:
        if tree.kind == "chain" and tree.parts[1].text in _OPERATORS:
            left, sign, *rights = (part.text for part in tree.parts)
            if {left, *rights} <= self.letters.usage.indices:
                return [Relation(t.Index(left), _OPERATORS[sign], t.Index(*rights))]
        links = self.links(tree)
        for link in links[:]:  # A ⪰ B says that both are symmetric
            is_order = link.operator in _ORDERS.values() and not self.sizes.is_scalar(
                self.sizes.of(link.left)
            )
            if is_order and not any(isinstance(side, m.Zero | m.Identity) for side in link.sides):
                self._given.append(Relation(link.left, "=", m.Transpose(link.left)))
        return links

    def _state_law(self, tree: Node, subject: Term, law: t.Distribution) -> None:
        model = self.letters.model
        self._setting = replace(self._setting, normal=True)
        moments = (t.Moment("E", (subject,)), t.Moment("Var", (subject,)))
        relations = (Relation(a, "=", b) for a, b in zip(moments, law.parameters, strict=True))
        is_of_errors = law.family == "normal" and subject in (model.error, model.response)
        if not (is_of_errors and all(map(self._states_moment, relations))):
            raise tree.error(
                r"a law is stated for the errors, as in \epsilon \sim N(0, \sigma^2 I)"
            )

    def _states_moment(self, relation: Relation) -> bool:
        """A mean or a covariance of y or ε takes the place of the model's."""
        model, setting = self.letters.model, self._setting
        error, response = model.error, model.response
        for moment, value in (relation.sides, relation.sides[::-1]):
            if not isinstance(moment, t.Moment):
                continue
            stated = relation.operator == "=" and not setting.is_random(value)
            stated &= not any(isinstance(part, t.Moment) for part in t.walk(value))
            operand = _plain(moment.operands[0]) if len(moment.operands) == 1 else None
            if stated and (moment.kind, operand) in (("E", error), ("E", response)):
                shifted = model.true_mean if isinstance(value, m.Zero) else model.true_mean + value
                self._means.append(value if operand == response else shifted)
                return True
            second = operand == t.Mul((error, m.Transpose(error))) and moment.kind == "E"
            if stated and (second or (moment.kind == "Var" and operand in (error, response))):
                self._spreads.append((value, second))
                return True
            if letters(*moment.operands) <= letters(error) and setting.is_random(
                t.add(moment.operands)
            ):
                raise SymregError(
                    f"a hypothesis on {unicode(self._finish(moment))} cannot change the model: "
                    r"state a moment of the whole vector, as in Var(\epsilon) = \sigma^2 \Omega"
                )
        return False

    # Results

    @property
    def _finish(self) -> Callable[[Term], Term]:
        """What puts the inferred sizes into a term."""
        taken = {name.base + name.sub for name in (*self.letters.usage.names, *self.letters.free)}
        sizes = self.sizes.close(taken)

        @cache
        def finish(term: Term) -> Term:
            term = sizes.get(term) or _plain(term).map(finish)
            return t.ZERO if term == m.Zero(ONE, ONE) else term

        return finish

    def _with_moments(self, finish: Callable[[Term], Term]) -> MatrixSetting:
        """The mean comes first, since it is needed to make a covariance of E[εε′]."""
        setting, usual = self._setting, finish(self.letters.model.true_mean)
        means = set(map(finish, self._means))
        if means:
            setting = replace(setting, mean=next(iter(means)), mean_assumptions=frozenset())
        bias = t.Add((setting.mean, -usual))
        covariances = {
            finish(value - bias * m.Transpose(bias) if is_raw and means - {usual} else value)
            for value, is_raw in self._spreads
        }
        if len(means) > 1 or len(covariances) > 1:
            moment = "mean" if len(means) > 1 else "covariance"
            raise AmbiguousHypothesis(f"the {moment} of y or ε is stated twice: keep one")
        return with_covariance(setting, *covariances) if covariances else setting

    def _finished(self, links: Sequence[Relation]) -> MatrixClaim:
        finish = self._finish
        setting = self._with_moments(finish)
        own = tuple(map(finish, (*self.letters.free.values(), *self.letters.defined.values())))

        def each(relations: Sequence[Relation]) -> tuple[Relation, ...]:
            return tuple(relation.map(finish) for relation in relations)

        setting = replace(
            setting,
            mean=finish(setting.mean),
            covariance=finish(setting.covariance),
            facts=each(setting.facts),
            sizes=tuple(dict.fromkeys((*setting.sizes, *sizes_in(own)))),
        )
        if self.letters.usage.has_limit:
            model = replace(self.letters.model, true_mean=finish(self.letters.model.true_mean))
            exogenous = [Exogeneity(k, tuple(map(finish, given))) for k, given in self._exogenous]
            known = population(setting, model, each(self._stated), exogenous)
            setting = replace(setting, population=known)
        written = list(t.walk(*(side for link in (*links, *self._given) for side in link.sides)))
        has_se = any(isinstance(part, t.Named) and part.name == Name("SE") for part in written)
        if has_se and setting.covariance != self.letters.model.covariance:
            raise SymregError("SE is defined for the model's own errors: write it out")
        check_sums(written, setting, self.letters.defined.values())
        if not self.letters.usage.has_limit:
            stated = (side for each in self._stated for side in each.sides)
            check_conditions(written, [*stated, *self._conditional], self.letters.model.design)
        check_hat(self._given, self._stated, self.letters.definitions)
        check_restrictions(each(self._given), setting, self.letters.definitions)
        return MatrixClaim(
            each(links),
            each(self._given),
            each(self._stated),
            setting,
            self.letters.model,
            own,
            self.letters.has_scalar_names,
        )

    def refusal(self, error: ShapeError, letter: Name | None) -> ShapeMismatch:
        """The `letter` is one that would conform with a size of 1."""
        finish = self._finish
        *others, last = (
            f"{unicode(finish(term))} is {written_shape(Shape(*map(finish, shape)))}"
            for term, shape in error.parts
        )
        facts = f"{', '.join(others)} and {last}" if others else last
        message = f"{facts}, which does not suit {error.operation}"
        if letter and letter != Name("I"):
            shown = unicode(t.Symbol(letter))
            kind = "a vector or a number" if letter.base.isupper() else "a number"
            message += rf". If {shown} is {kind}, declare its shape with \in \mathbb{{R}}"
        return ShapeMismatch(message, error)


def written_shape(shape: Shape) -> str:
    return " × ".join(f"({unicode(s)})" if isinstance(s, t.Add) else unicode(s) for s in shape)


def _plain(term: Term) -> Term:
    """Without the brackets that the reader keeps around a product."""
    return _plain(term.terms[0]) if isinstance(term, t.Add) and len(term.terms) == 1 else term


def _is_error(summand: Node) -> bool:
    node = summand.parts[0] if (summand.kind, summand.text) == ("signed", "+") else summand
    return node.kind == "word" and node.text in ("ε", "u")


def _is_a_letter(formula: Formula) -> bool:
    """Whether V, which may mean a variance, stands anywhere without brackets after it."""
    return any(
        name.power or not _BRACKET.match(formula.source, name.node.end) or name.base != "V"
        for name in written_names(formula.tree)
        if "V" in name.base and name.base not in FUNCTIONS.keys() - {"V"}
    )
