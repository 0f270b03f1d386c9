"""Where brackets go. LaTeX and Unicode share these decisions and differ only in their marks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import count, is_scalar, shape
from symreg.kernel.terms import (
    ONE,
    UNIT,
    Add,
    Call,
    Collection,
    Derivative,
    Distribution,
    Div,
    Element,
    Fold,
    Index,
    KroneckerDelta,
    Limit,
    Moment,
    Mul,
    N,
    Name,
    Named,
    Neg,
    Number,
    Pow,
    Relation,
    Symbol,
    Term,
)

_LIMITS = {"plim": "plim", "mean": "Amean", "variance": "Avar"}
_ORDERS = {">=": "⪰", ">": "≻", "<=": "⪯", "<": "≺"}


def arrange(term: Term) -> Term:
    """A product as it is written: flat, with the sign of its first factor in front."""
    if not isinstance(term, Mul):
        return term
    first, *rest = _factors(term)
    if isinstance(first, Neg) and rest:
        return Neg(Mul((first.operand, *rest)))
    return Mul((first, *rest)) if rest else first


def _factors(term: Term) -> list[Term]:
    """A later product of matrices keeps its brackets, since in A(b′c) no A multiplies b′."""
    if not isinstance(term, Mul):
        return [term]
    first, *rest = term.factors
    groups = ([f] if isinstance(f, Mul) and m.has_matrices(f) else _factors(f) for f in rest)
    return [*_factors(first), *(factor for group in groups for factor in group)]


def relation_sign(relation: Relation) -> str:
    """Its operator, or between matrices the sign of the Loewner order."""
    sign = _ORDERS.get(relation.operator)
    return (
        sign
        if sign and m.has_matrices(relation.left) and not is_scalar(relation.left)
        else relation.operator
    )


def is_name(term: Term) -> bool:
    """Whether the term is written as one letter or word, with its accent and scripts."""
    if isinstance(term, Named):
        return term.form != "call"
    return isinstance(term, Symbol | Index | Element | m.Matrix)


def is_letter(term: Term) -> bool:
    """Whether the term is one unindexed letter, perhaps with a hat."""
    match term:
        case Element(name, position) | Named(name, _, (position,), "subscript"):
            return position == UNIT and len(name.base) == 1 and not name.sub + name.sup
        case m.Matrix(name) | Named(name, _, (), "subscript") if m.has_matrices(term):
            return len(name.base) == 1 and not name.sub + name.sup
    return False


def runs_on(term: Term) -> bool:
    """Whether a factor written after this one would seem to be part of it."""
    if isinstance(term, Derivative):
        return not is_name(_differentiated(term)[0])
    return isinstance(term, Fold | Limit)


def _differentiated(term: Term) -> tuple[Term, list[Term]]:
    variables = []
    while isinstance(term, Derivative):
        variables.append(term.variable)
        term = term.body
    return term, variables


class Printer(ABC):
    minus: str
    times: str
    partial: str
    given: str
    prime: str
    relations: ClassVar[dict[str, str]]
    stacks_fractions: bool

    @abstractmethod
    def name(self, name: Name, sub: str = "", sup: str = "") -> str:
        """A name, with further scripts that are already printed."""

    @abstractmethod
    def mean(self, operand: Term, name: Name, sub: str, sup: str) -> str: ...

    @abstractmethod
    def operator(self, word: str) -> str: ...

    @abstractmethod
    def enclose(self, text: str, brackets: str = "()") -> str: ...

    @abstractmethod
    def scripts(self, sub: str, sup: str) -> str: ...

    @abstractmethod
    def fraction(self, numerator: Term, denominator: Term) -> str: ...

    @abstractmethod
    def root(self, operand: Term) -> str: ...

    @abstractmethod
    def fold_sign(self, fold: Fold, lower: str, upper: str) -> str: ...

    @abstractmethod
    def rate(self, top: str, bottom: Sequence[str]) -> str:
        """The fraction of a derivative."""

    @abstractmethod
    def formula(self, label: str) -> str:
        """The [x ~ z] after a statistic of another regression."""

    @abstractmethod
    def blocks(self, rows: Sequence[Sequence[str]]) -> str: ...

    def show(self, term: Term | Relation) -> str:
        if isinstance(term, Relation):
            sign = self.relations[relation_sign(term)]
            show = self._variables if term.operator == "⊥" else self.show
            return f"{show(term.left)} {sign} {show(term.right)}"
        match term := arrange(term):
            case Number(value):
                return f"{value:f}"
            case Add((first, *rest)):
                lead = self.bracketed(first, Add)
                return " ".join([lead, *map(self.continuation, rest)])
            case Neg(operand):
                return self.minus + self.bracketed(operand, Add, Neg)
            case Mul(factors):
                return self._product(factors)
            case Div(numerator, denominator):
                return self.fraction(numerator, denominator)
            case Pow(base, exponent):
                return self._power(base, self.show(exponent))
            case Call():
                return self._call(term)
            case Fold():
                return self._fold(term)
            case Moment():
                return self._moment(term)
            case Derivative():
                return self._derivative(term)
            case Limit(kind, operand):
                return self.operator(_LIMITS[kind]) + self.enclose(self.show(operand))
            case Distribution():
                return self._distribution(term)
            case Collection(members):
                return self.enclose(", ".join(map(self.show, members)), "{}")
            case m.MatrixTerm():
                return self._matrix(term)
        return self._named(term)

    def _variables(self, side: Term) -> str:
        """One side of ⊥."""
        members = side.members if isinstance(side, Collection) else (side,)
        text = ", ".join(map(self.show, members))
        return self.enclose(text) if members[1:] else text

    def _distribution(self, law: Distribution) -> str:
        parameters = ", ".join(map(self.show, law.parameters))
        if law.family == "normal":
            return "N" + self.enclose(parameters)
        if law.family == "chi-squared":
            return self.name(Name("χ", sup="2"), parameters)
        return self.name(Name(law.family), parameters)

    def _matrix(self, term: Term) -> str:
        match term:
            case m.Zero():
                return "0"
            case m.Identity(size) | m.Ones(size):
                sub = "" if term == m.Ones(N) else self.show(size)
                return self.name(Name("I" if isinstance(term, m.Identity) else "ι"), sub)
            case m.UnitVector(_, position):
                return self.name(Name("I"), f"[{self.show(position)}]")
            case m.Omission(size, position):
                return self.name(Name("I"), f"({self.show(position)})") + self.prime
            case m.Selector():
                return self.show(term.blocks)
            case m.Transpose(operand):
                text = self.show(operand)
                is_tight = is_name(operand) and not getattr(operand, "name", Name("")).sup
                return (
                    text
                    if is_tight or isinstance(operand, m.Ones | m.Blocks | m.Selector)
                    else self.enclose(text)
                ) + self.prime
            case m.Trace(operand) | m.Determinant(operand):
                word = "tr" if isinstance(term, m.Trace) else "det"
                return self.operator(word) + self.enclose(self.show(operand))
            case m.Norm(operand):
                return self.enclose(self.show(operand), "‖‖")
            case m.Entry(operand, row, column):
                positions = (
                    [row]
                    if column == ONE and count(shape(operand).columns) == count(ONE)
                    else [row, column]
                )
                return self.enclose(self.show(operand), "[]") + self.scripts(
                    self._subscript(positions), ""
                )
            case m.Blocks():
                return self.blocks([list(map(self.show, row)) for row in term.grid])
        return self._named(term)

    def continuation(self, term: Term) -> str:
        """A later term of a sum, with its sign: "+ a" or "- b"."""
        if isinstance(term := arrange(term), Neg):
            return f"{self.minus} {self.bracketed(term.operand, Add, Neg)}"
        return f"+ {self.bracketed(term, Add)}"

    def bracketed(self, term: Term, *kinds: type) -> str:
        """The term, in brackets if it is of one of these kinds."""
        text = self.show(term)
        return self.enclose(text) if isinstance(arrange(term), kinds) else text

    def _named(self, term: Term, sup: str = "") -> str:
        """A statistic of another regression has that one's `label`, or is `without` a row."""
        label = getattr(term, "label", "")
        return self._plainly_named(term, sup) + (self.formula(label) if label else "")

    def _plainly_named(self, term: Term, sup: str) -> str:
        without = getattr(term, "without", None)
        match term:
            case Named(name, _, args, "subscript") if without:
                sub = f"{self._subscript(args)}({self.show(without)})"
                if name.sub.isdecimal():  # β̂₁₍ᵢ₎ has no comma
                    name, sub = name._replace(sub=""), name.sub + sub
                return self.name(name, sub, sup)
            case Symbol(name) | m.Matrix(name):
                return self.name(name, sup=sup)
            case Index(letter):
                return self.name(Name(letter[:1], sub=letter[1:]), sup=sup)
            case KroneckerDelta(first, second):
                return self.name(Name("δ"), self._subscript([first, second]), sup)
            case Element(name, position):
                return self.name(name, self._subscript([position]), sup)
            case Named(name, _, args, "subscript"):
                return self.name(name, self._subscript(args), sup)
            case Named(name, _, (operand,), "bar"):
                return self.mean(operand, name, f"({self.show(without)})" if without else "", sup)
            case Named(name, _, args, "call"):
                arguments = self.enclose(", ".join(map(self.show, args)))
                return self.name(name) + arguments + self.scripts("", sup)
        raise TypeError(f"{type(term).__name__} is not a term that can be printed")

    def _subscript(self, args: Sequence[Term]) -> str:
        shown = [self.show(arg) for arg in args if arg != UNIT]
        together = all(is_letter(a) or (isinstance(a, Index) and len(a.letter) == 1) for a in args)
        return self.join(shown) if together else ",".join(shown)

    def join(self, letters: Sequence[str]) -> str:
        return "".join(letters)

    def _power(self, base: Term, exponent: str) -> str:
        match base := arrange(base):
            case Symbol(name) | Element(name) | Named(name) | m.Matrix(name) if not name.sup:
                return self._named(base, exponent)
            case Index():
                return self._named(base, exponent)
            case Number() | Call("abs") | Moment("Var" | "Cov") | m.Norm() | m.Blocks():
                return self.show(base) + self.scripts("", exponent)
        return self.enclose(self.show(base)) + self.scripts("", exponent)

    def _product(self, factors: Sequence[Term]) -> str:
        loose = (Add, Neg, Mul) if self.stacks_fractions else (Add, Neg, Mul, Div)
        fenced = any(  # one plim ends where the next starts
            runs_on(a) and not (isinstance(a, Limit) and isinstance(b, Limit))
            for a, b in pairwise(factors)
        )
        text = ""
        for before, factor in zip([None, *factors], factors, strict=False):
            shown = self.bracketed(factor, *loose)
            if fenced and runs_on(factor):
                shown = self.enclose(shown)
            stacked = self.stacks_fractions and isinstance(factor, Div)
            if before and (shown[0].isdigit() or (stacked and isinstance(before, Number | Div))):
                text += f" {self.times} "
            elif before:
                text += self.gap(text, shown)
            text += shown
        return text

    def gap(self, left: str, right: str) -> str:
        """What stands between two factors."""
        touches = left.endswith(self.prime) or (left[-1] == ")" and right[0] == "(")
        return "" if touches else " "

    def _call(self, call: Call) -> str:
        if call.function == "sqrt":
            return self.root(call.operand)
        if call.function == "abs":
            return self.enclose(self.show(call.operand), "||")
        return self.operator(call.function) + self.enclose(self.show(call.operand))

    def _fold(self, fold: Fold) -> str:
        index = self.show(fold.index)
        lower, upper = f"{index}={self.show(fold.lower)}", self.show(fold.upper)
        if fold.skip is not None:
            skip = self.show(Relation(fold.index, "!=", fold.skip))
            # A bare i ≠ j, in this order, would be a double sum.
            later = isinstance(fold.skip, Index) and fold.skip.letter < fold.index.letter
            whole = later and (fold.lower, fold.upper) == (ONE, N)
            lower, upper = (skip, "") if whole else (f"{lower}, {skip}", upper)
        body = arrange(fold.body)
        last = body.factors[-1] if isinstance(body, Mul) else None
        if isinstance(last, Fold) and fold.index not in last.free:  # or it would start a new factor
            return f"{self.fold_sign(fold, lower, upper)} {self.enclose(self.show(body))}"
        return f"{self.fold_sign(fold, lower, upper)} {self._operand(body)}"

    def _operand(self, body: Term) -> str:
        return self.bracketed(body, *((Add, Neg) if self.stacks_fractions else (Add, Neg, Div)))

    def _moment(self, moment: Moment) -> str:
        inside = ", ".join(map(self.show, moment.operands))
        if moment.conditional:
            names = ", ".join(map(self.name, sorted(moment.written)))
            inside += f" {self.given} {names or 'X'}"
        return self.operator(moment.kind) + self.enclose(
            inside, "[]" if moment.kind == "E" else "()"
        )

    def _derivative(self, derivative: Derivative) -> str:
        body, variables = _differentiated(derivative)
        order = str(len(variables)) if len(variables) > 1 else ""
        top = self.partial + self.scripts("", order)
        bottom = [self.join([self.partial, self.show(variable)]) for variable in variables]
        if order and len(set(variables)) == 1:
            bottom = [self.join([self.partial, self._power(variables[0], order)])]
        if is_name(body):
            return self.rate(self.join([top, self.show(body)]), bottom)
        return f"{self.rate(top, bottom)} {self._operand(body)}"
