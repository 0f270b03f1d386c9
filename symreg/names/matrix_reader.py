"""What names and signs mean in a claim about matrices, for the one reader of structure."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.problem import letters
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.terms import ONE, N, Name, Named, Term
from symreg.model import matrices as linear
from symreg.model.notation import qualified
from symreg.model.statistics import sqrt
from symreg.names.calls import ORDERS, order_error
from symreg.names.matrix_claims import AmbiguousHypothesis
from symreg.names.matrix_letters import Letters, check_power_of_entry
from symreg.names.matrix_syntax import OPEN_RANGE, unsealed
from symreg.notation.calculus import check_order
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.reader import Application, Scope, expression, raised
from symreg.notation.syntax import Node

_SPELLINGS = {
    "E": "E",
    "Var": "Var var VAR V",
    "Cov": "Cov cov COV",
    "SE": "SE se",
    **{word: word for word in ("tr", "det", "ln", "exp")},
}
FUNCTIONS = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()}
_CAN_OMIT = ("design", "response", "estimate", "ss_residual", "error_variance", "error_deviation")


class MatrixNames:
    """The reader's `Names`. Its copies, one for each place in a formula, share their letters."""

    def __init__(self, table: Letters, functions: Collection[str], scope: Scope) -> None:
        self._functions = functions
        self.letters, self.model, self.sizes, self.scope = table, table.model, table.sizes, scope

    def within(self, scope: Scope) -> "MatrixNames":
        inner = copy(self)
        inner.scope = scope
        return inner

    def read(self, node: Node) -> Term:
        return expression(node, self)

    def words(self, run: Node) -> Sequence[str]:
        return [run.text]  # products have been taken apart

    def limit(self, node: Node) -> Term:
        if node.text == OPEN_RANGE:
            return self.sizes.unknown(N)
        if node.text in self.letters.usage.indices:
            return t.Index(node.text)
        known = len(self.letters.free)
        size = self.letters.size(node)
        if len(self.letters.free) > known:
            raise node.error("a sum runs to n, to k, or to a size that is declared")
        return size

    def value(self, name: Identifier) -> Term:
        if name.power and name.power.text == "0":
            raise name.power.error("a superscript 0 is a label: write it below, as in M_0")
        if (inner := unsealed(name.node)) is None:
            return self.letters.meaning(name)
        if inner.kind == "number" and name.sub:
            size = self.letters.size(name.sub.each("product")[0])
            return m.Ones(size) if inner.text == "1" else self._opened(inner)
        if inner.kind == "norm" and name.sub:
            if name.label != "2":
                raise name.sub.error("only the Euclidean norm is read")
            return self._opened(inner)
        if name.sub:
            check_power_of_entry(name)
        if name.tag:
            raise name.node.error("only a name takes this superscript")
        return self.entry(self._opened(inner), name.sub) if name.sub else self._opened(inner)

    def entry(self, operand: Term, sub: Node) -> Term:
        positions = self.letters.positions(sub)
        if not positions:
            raise sub.error("an entry has a row and a column, as in [A]_{ij}")
        shape = self.sizes.of(operand)
        if self.sizes.is_scalar(shape):
            raise ShapeError("an entry", (operand, shape))
        if len(positions) == 1 and not self.sizes.agree(shape.columns, ONE):
            raise ShapeError("an entry with one index", (operand, shape))
        return m.Entry(operand, *positions)

    def _opened(self, node: Node) -> Term:
        match node.kind:
            case "number" if node.text == "0":
                return m.Zero(self.sizes.unknown(ONE), self.sizes.unknown(ONE))
            case "number" if node.text == "1":
                return linear.ONES
            case "product":
                return t.Add((self.read(node),))  # which the reader does not flatten
            case "transpose":
                operand = self.read(node.parts[0])
                if node.text == "T" and not m.has_matrices(operand):
                    raise node.error("a number has no transpose: for a power, use another letter")
                return m.Transpose(operand)
            case "norm":
                return m.Norm(self._vector(self.read(node.parts[0]), "a norm"))
            case "matrix":
                if len({len(row.parts) for row in node.parts}) > 1:
                    raise node.error("the rows of this matrix differ in their number of blocks")
                cells = tuple(self.read(cell) for row in node.parts for cell in row.parts)
                return m.Blocks(cells, len(node.parts[0].parts))
            case "without":
                return self._without(*node.parts)
        return self.read(node)

    def _vector(self, term: Term, operation: str) -> Term:
        """A matrix is not narrowed to a vector to make this conform."""
        shape = self.sizes.of(term)
        if not any(self.sizes.same(size, ONE) for size in shape):
            raise ShapeError(operation, (term, shape))
        return term

    def _without(self, statistic: Node, index: Node) -> Term:
        i, model, term = t.Index(index.text), self.model, self.read(statistic)
        part = model.leaving_out(i)
        fitted = Named(model.fitted.name, model.design * part.estimate)
        versions = {getattr(model, each): getattr(part, each) for each in _CAN_OMIT}
        versions[model.fitted] = qualified(fitted, without=i)
        match term:
            case _ if term in versions:
                return versions[term]
            case m.Identity(size):
                return m.Transpose(m.Omission(size, i))
            case Named(name, m.Entry(whole, position), args) if whole in (
                model.estimate,
                model.fitted,
            ):
                return qualified(Named(name, m.Entry(versions[whole], position), args), without=i)
        raise statistic.error("only X, y, β̂, ŷ, SSR and s can be taken without an observation")

    # Functions

    def function(
        self, name: Identifier, following: Node | None
    ) -> Callable[[Application], Term] | None:
        if name.base in self._functions and not name.sub:
            return partial(self._apply, FUNCTIONS[name.base])
        if following and following.start == name.node.end and stem(following).text == "(":
            if name.base in ORDERS:
                raise order_error(name)
            inside = stem(following).parts[0]
            lone = identifier(inside)
            if name.base and (inside.kind == "list" or (lone and lone.base and not lone.power)):
                raise name.node.error(
                    rf"{name.base} is no known function: for a product, write \cdot"
                )
        return None

    def _apply(self, kind: str, call: Application) -> Term:
        arguments, *conditions = call.argument.each("given")
        terms = tuple(map(self.read, arguments.each("list")))
        if kind == "Cov" and len(terms) == 1:
            kind = "Var"
        if len(terms) != (2 if kind == "Cov" else 1):
            raise call.argument.error(
                f"{kind} takes {'two arguments' if kind == 'Cov' else 'one argument'}"
            )
        value: Term
        match kind:
            case "E" | "Var" | "Cov":
                value = t.Moment(kind, terms, bool(conditions))
                self._check_moment(value, call.argument, conditions)
                fixed = letters(*self.letters.conditions)
                if fixed != letters(self.model.design):
                    written = frozenset(x.name for x in fixed if isinstance(x, m.Matrix))
                    value = replace(value, written=written)
            case _ if conditions:
                raise conditions[0].error(f"{kind} takes no condition")
            case "SE":
                value = self._standard_error(terms[0], call.argument)
            case "tr" | "det":
                value = m.Trace(*terms) if kind == "tr" else m.Determinant(*terms)
            case "ln" | "exp":
                value = t.Call(kind, *terms)
        if call.function.accent:
            raise call.function.node.error(r"write an estimated variance out, as in s^2 (X'X)^{-1}")
        return raised(value, call.function.power, self)

    def _check_moment(self, moment: t.Moment, argument: Node, conditions: list[Node]) -> None:
        """With no limit only y is random, so a moment of another letter is surely a slip."""
        setting = self.model.setting
        self.letters.conditions = []
        for condition in (each for listed in conditions for each in listed.each("list")):
            self.letters.conditions.append(fixed := self.read(condition))
            if setting.is_random(fixed):
                raise condition.error(
                    "a moment can be conditional only on what is fixed, such as X"
                )
        blocks = [self.model.design_part(number) in self.letters.conditions for number in (1, 2)]
        if blocks[0] != blocks[1]:
            raise AmbiguousHypothesis("a moment holds all of X fixed: condition on X")
        for operand in () if self.letters.usage.has_limit else moment.operands:
            own = letters(operand) & {*self.letters.free.values()}
            if own and not setting.is_random(operand) and any(isinstance(x, m.Matrix) for x in own):
                raise argument.error(
                    "nothing here is random: define it from y or ε in a hypothesis"
                )

    def _standard_error(self, estimate: Term, node: Node) -> Term:
        model = self.model
        if not model.setting.is_random(estimate) or model.model.errors == "heteroskedastic":
            raise node.error(r"SE takes an estimate under equal variances, as in SE(\hat\beta_j)")
        if not self.sizes.is_scalar(self.sizes.of(estimate)):
            raise node.error(r"SE takes one estimate, as in SE(\hat\beta_1) or SE(c'\hat\beta)")
        factor = t.Moment("Var", (estimate,)) / linear.SIGMA**2
        value = sqrt(self.letters.error_variance() * factor)
        return Named(Name("SE"), value, (estimate,), "call", "standard error")

    def operator(self, key: str, call: Application) -> Term:
        if key == "mean":
            return self._mean(call)
        body, *variables = call.argument.parts
        term = self.read(body)
        pairs = [(self.read(variable), variable) for variable in reversed(variables)]
        for by, variable in sorted(pairs, key=lambda pair: isinstance(pair[0], m.Transpose)):
            term = self._derivative(term, self._vector(by, "a derivative"), variable)
        check_order(term)
        return term

    def _derivative(self, body: Term, by: Term, node: Node) -> Term:
        match by:
            case Named(value=m.Entry(whole, position, t.ONE)):
                return m.Entry(t.Derivative(body, whole), position)
            case Named(value=t.Mul((m.Transpose(m.Selector()) as part, whole))):
                return part * t.Derivative(body, whole)
        plain = by.operand if isinstance(by, m.Transpose) else by
        if isinstance(by, t.Pow) and isinstance(by.base, t.Symbol) and m.as_rational(by.exponent):
            plain = by.base
        is_name = plain == self.model.estimate or plain in self.letters.defined.values()
        if not (is_name or isinstance(plain, m.Matrix | t.Symbol)) or plain in (N, self.model.k):
            raise node.error("a derivative is by a letter, by σ², or by β̂")
        if (
            isinstance(body, t.Derivative)
            and by == body.variable
            and not self.sizes.is_scalar(self.sizes.of(by))
        ):
            by = m.Transpose(by)  # ∂²/∂b² is the Hessian
        return t.Derivative(body, by)

    def _mean(self, call: Application) -> Term:
        name = identifier(call.argument)
        marked = name and name._replace(
            accent="bar", sub=name.sub or call.sub, power=name.power or call.power
        )
        if marked and not (name and name.accent) and (found := self.letters.look_up(marked)):
            return raised(found, marked.power, self)
        operand = self.read(call.argument)
        if call.sub or not self.sizes.agree(self.sizes.of(operand).rows, N):
            raise call.argument.error(
                "a bar goes over a vector with one entry for each observation"
            )
        mean = Named(Name(""), linear.mean(operand), (operand,), "bar", "mean")
        return raised(mean, call.power, self)
