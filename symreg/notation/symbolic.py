"""Terms to SymPy and back. No string is ever handed to SymPy to parse."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

import sympy

from symreg.errors import LimitError, SymregError
from symreg.kernel.matrices.terms import has_matrices
from symreg.kernel.terms import (
    PI,
    UNIT,
    Add,
    Call,
    Derivative,
    Div,
    Element,
    Fold,
    Index,
    KroneckerDelta,
    Limit,
    Moment,
    Mul,
    Name,
    Named,
    Neg,
    Number,
    Operator,
    Pow,
    Product,
    Relation,
    Sum,
    Symbol,
    Term,
    as_term,
    fresh_index,
    multiply,
    substitute,
)
from symreg.notation.characters import GREEK
from symreg.notation.symbolic_matrices import matrix_in, matrix_out
from symreg.notation.syntax import MAX_NESTING

Spelt = Callable[[str, Sequence[Term]], Term]  # the meaning of a name with these indices

_RELATIONS: dict[Operator, Any] = {
    "=": sympy.Eq,
    "!=": sympy.Ne,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
}
_FUNCTIONS: dict[Any, Any] = {
    "sqrt": sympy.sqrt,
    "abs": sympy.Abs,
    "ln": sympy.log,
    "exp": sympy.exp,
}
_MOMENTS: dict[str, Any] = {
    **{kind: kind for kind in ("E", "Var", "Cov")},
    "Expectation": "E",
    "Variance": "Var",
    "Covariance": "Cov",
}
_GIVEN = "_X"  # E_X is the expectation given the regressors


def to_sympy(term: Term | Relation) -> Any:
    """A term with each name replaced by its definition."""
    return Bridge().to_sympy(term)


def from_sympy(expression: Any, spelt: Spelt | None = None) -> Any:
    """A Term, a Relation, or for And a tuple of relations."""
    return Bridge(spelt=spelt).from_sympy(expression)


class Bridge:
    """A round trip, which remembers what each SymPy symbol stands for.

    Subterms for which `hide` is true cross as real Dummy symbols (indexed ones, inside a sum that
    they depend on), so `solve` and `lambdify` never look into them. `hidden` lists them.
    """

    def __init__(
        self, hide: Callable[[Term], bool] = lambda term: False, spelt: Spelt | None = None
    ) -> None:
        self.hidden: dict[Any, Term] = {}
        self._hide, self._spelt = hide, spelt or _plainly
        self._has_matrices = False  # whether the term that is crossing has any
        self._symbols: dict[Term, Any] = {}
        self._meanings: dict[Any, Term] = {}
        self._places: dict[Any, list[Index]] = {}  # the indices that an indexed symbol takes

    def to_sympy(self, term: Term | Relation) -> Any:
        if isinstance(term, Relation):
            if term.operator not in _RELATIONS:
                raise SymregError(f"SymPy has no form for the relation {term.operator}")
            sides = self.to_sympy(term.left), self.to_sympy(term.right)
            if term.operator not in ("=", "!=") and sides[0].is_Matrix:
                raise SymregError("SymPy has no form for an inequality between matrices")
            return _RELATIONS[term.operator](*sides, evaluate=False)
        self._has_matrices = has_matrices(term)
        return self._out(term, {})

    def from_sympy(self, expression: Any) -> Any:
        if isinstance(expression, bool | sympy.logic.boolalg.BooleanAtom):
            raise SymregError(
                f"this is already {expression} before symreg sees it: "
                "write sympy.Eq(left, right, evaluate=False)"
            )
        if type(expression) is int:
            return as_term(expression)
        if not isinstance(expression, sympy.Basic):
            raise SymregError(f"give LaTeX or a SymPy expression, not {type(expression).__name__}")
        _check_nesting(expression)
        if isinstance(expression, sympy.And):
            return tuple(map(self.from_sympy, expression.args))
        free: set[Any] = expression.free_symbols
        indices = {
            index: Index(index.name)
            for element in expression.atoms(sympy.Indexed, sympy.KroneckerDelta)
            for position in element.args[isinstance(element, sympy.Indexed) :]
            for index in free & position.free_symbols
            if index.name not in ("n", "N") and index not in self._meanings
        }
        for operator, kind in _RELATIONS.items():
            if isinstance(expression, kind):
                left, right = (self._in(side, indices) for side in expression.args)
                return Relation(left, operator, right)
        return self._in(expression, indices)

    def _symbol(self, term: Term, name: str, hidden: bool = False) -> Any:
        if term not in self._symbols:
            symbol = sympy.Symbol(name)
            if hidden or symbol in self._meanings:
                symbol = sympy.Dummy(name, real=True)
            if hidden:
                self.hidden[symbol] = term
            self._symbols[term], self._meanings[symbol] = symbol, term
        return self._symbols[term]

    def _out(self, term: Term, bound: Mapping[Term, Any]) -> Any:
        def out(part: Term) -> Any:
            return self._out(part, bound)

        if term in bound:
            return bound[term]
        if self._hide(term):
            symbol = self._symbol(term, "hidden", hidden=True)
            places = sorted((i for i in term.free if i in bound), key=lambda i: i.letter)
            self._places[symbol] = places or self._places.get(symbol, [])
            return sympy.IndexedBase(symbol)[tuple(map(out, places))] if places else symbol
        if self._has_matrices and (crossed := matrix_out(term, out)) is not None:
            return crossed
        match term:
            case Number(value):
                return sympy.Rational(*value.as_integer_ratio())
            case Symbol(name):
                return sympy.pi if term == PI else self._symbol(term, _spelling(name))
            case Index(letter):
                return self._symbol(term, letter)
            case Element(name, position):
                symbol = self._symbol(Element(name, UNIT), _spelling(name))
                self._places[symbol] = [UNIT]
                return symbol if position == UNIT else sympy.IndexedBase(symbol)[out(position)]
            case Named(value=value):
                return out(value)
            case Add(terms):
                return sympy.Add(*map(out, terms))
            case Mul(factors):
                return sympy.Mul(*map(out, factors))
            case Neg(operand):
                return -out(operand)
            case Div(numerator, denominator):
                return out(numerator) / out(denominator)
            case Pow(base, exponent):
                return out(base) ** out(exponent)
            case Call(function, operand):
                return _FUNCTIONS[function](out(operand))
            case KroneckerDelta(first, second):
                return sympy.KroneckerDelta(out(first), out(second))
            case Moment(kind, operands, conditional):
                return sympy.Function(kind + _GIVEN * conditional)(*map(out, operands))
            case Limit(kind, operand):
                return sympy.Function(kind if kind == "plim" else f"limit_{kind}")(out(operand))
            case Fold(index, body, lower, upper, skip):
                fresh = sympy.Dummy(index.letter, integer=True)
                inside = self._out(body, {**bound, index: fresh})
                fold, neutral = (sympy.Sum, 0) if isinstance(term, Sum) else (sympy.Product, 1)
                if skip is not None:
                    inside = sympy.Piecewise((neutral, sympy.Eq(fresh, out(skip))), (inside, True))
                return fold(inside, (fresh, out(lower), out(upper)))
            case Derivative(body, Pow(base, exponent) as variable) if not self._hide(variable):
                slope = out(exponent) * out(base) ** (out(exponent) - 1)
                return sympy.Derivative(out(body), out(base)) / slope
            case Derivative(body, variable, held):
                fixed = {
                    each: sympy.Dummy() for each in (variable, *held) if not out(each).is_symbol
                }
                inner = {**bound, **fixed}
                rate = sympy.Derivative(self._out(body, inner), self._out(variable, inner))
                return (
                    sympy.Subs(rate, list(fixed.values()), list(map(out, fixed))) if fixed else rate
                )
        raise TypeError(f"{type(term).__name__} is not a term")

    def _in(self, expression: Any, indices: Mapping[Any, Index]) -> Term:
        def read(part: Any) -> Term:
            return self._in(part, indices)

        kind, args = type(expression).__name__, expression.args
        if known := indices.get(expression) or self._meanings.get(expression):
            return known
        if matrix := matrix_in(expression, read, lambda name: self._spelt(name, ())):
            return matrix
        if expression.is_Rational:
            return as_term(Fraction(expression.p, expression.q))
        if expression.is_Float:
            size = Number(Decimal(str(abs(expression))).normalize())
            return Neg(size) if expression < 0 else size
        if expression in (sympy.pi, sympy.E):
            return PI if expression == sympy.pi else Call("exp", as_term(1))
        if isinstance(expression, sympy.Indexed):
            label, positions = expression.base.label, list(map(read, expression.indices))
            if label not in self._places:
                return self._spelt(label.name, positions)
            return substitute(
                self._meanings[label], dict(zip(self._places[label], positions, strict=True))
            )
        if isinstance(expression, sympy.Symbol | sympy.Idx | sympy.IndexedBase):
            return self._spelt(expression.name, ())
        if expression.is_Add:
            terms = map(read, expression.as_ordered_terms())
            return Add(tuple(sorted(terms, key=lambda term: isinstance(term, Neg))))
        if expression.is_Mul or (expression.is_Pow and expression.exp.is_negative):
            return _quotient(expression, read)
        if expression.is_Pow:
            base, exponent = map(read, args)
            return Call("sqrt", base) if expression.exp == sympy.S.Half else Pow(base, exponent)
        if isinstance(expression, sympy.Sum | sympy.Product):
            return self._fold(expression, expression.limits, indices)
        if isinstance(expression, sympy.KroneckerDelta):
            pair = tuple(map(read, args[:2]))
            return Named(Name("δ"), KroneckerDelta(*pair), pair)
        if isinstance(expression, sympy.Derivative):
            term = read(expression.expr)
            for variable in expression.variables:
                term = Derivative(term, read(variable))
            return term
        if kind == "plim" and len(args) == 1:
            return Limit("plim", read(args[0]))
        moment = _MOMENTS.get(kind.removesuffix(_GIVEN))
        if moment and len(args) == (2 if moment == "Cov" else 1):
            return Moment(moment, tuple(map(read, args)), kind.endswith(_GIVEN))
        for function, made in _FUNCTIONS.items():
            if expression.func is made and len(args) == 1:
                return Call(function, read(args[0]))
        raise SymregError(f"symreg cannot read SymPy's {kind}")

    def _fold(self, fold: Any, limits: Sequence[Any], indices: Mapping[Any, Index]) -> Term:
        """SymPy lists the innermost index first."""
        if len(limits[-1]) != 3:
            raise SymregError("a SymPy sum needs its limits, as in Sum(x[i], (i, 1, n))")
        *inner_limits, (symbol, lower, upper) = limits
        outer = [*indices.values(), *filter(None, map(self._meanings.get, fold.free_symbols))]
        index = Index(symbol.name)
        if len(symbol.name) > 1 or any(index in term.free for term in outer):
            index = fresh_index(*outer)
        inside, summand, skip = {**indices, symbol: index}, fold.function, None
        kind, neutral = (Sum, 0) if isinstance(fold, sympy.Sum) else (Product, 1)
        if summand.is_Piecewise and len(summand.args) == 2 and not inner_limits:
            (left_out, at), (rest, otherwise) = summand.args
            if (left_out, otherwise, at.func, at.args[:1]) == (neutral, True, sympy.Eq, (symbol,)):
                summand, skip = rest, self._in(at.rhs, indices)
        body = self._fold(fold, inner_limits, inside) if inner_limits else self._in(summand, inside)
        return kind(index, body, self._in(lower, indices), self._in(upper, indices), skip)


def _quotient(product: Any, read: Callable[[Any], Term]) -> Term:
    coefficient, rest = product.as_coeff_Mul(rational=True)
    above, below = [as_term(abs(coefficient.p))], [as_term(coefficient.q)]
    for factor in rest.as_ordered_factors():
        if factor.is_Pow and factor.exp.is_negative:
            below.append(
                read(
                    factor.base
                    if factor.exp == -1
                    else sympy.Pow(factor.base, -factor.exp, evaluate=False)
                )
            )
        else:
            above.append(read(factor))
    term = multiply(*above)
    if len(below) > 1 or coefficient.q > 1:
        term /= multiply(*below)
    return -term if coefficient < 0 else term


def _spelling(name: Name) -> str:
    """A name as SymPy's printers like it: betahat_1."""
    scripts = f"_{name.sub}" * bool(name.sub) + f"^{name.sup}" * bool(name.sup)
    return GREEK.get(name.base, name.base) + name.accent + scripts


def _plainly(text: str, positions: Sequence[Term]) -> Term:
    """Without a model, a name means only itself."""
    base, _, sub = text.partition("_")
    name = Name({word: letter for letter, word in GREEK.items()}.get(base, base), sub=sub)
    if len(positions) > 1:
        raise SymregError(f"{text} takes one index")
    return Element(name, positions[0]) if positions else Symbol(name)


def _check_nesting(expression: Any) -> None:
    level = [expression]
    for _ in range(MAX_NESTING):
        level = list({id(part): part for each in level for part in each.args}.values())
    if level:
        raise LimitError(f"a formula is limited to {MAX_NESTING} levels of nesting: flatten it")
