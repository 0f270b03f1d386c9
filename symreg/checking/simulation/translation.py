"""An outline as a term, with the author's definitions put in. Undefined is raised for none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from symreg.checking.links import ARGUMENT, Link
from symreg.checking.outlines import derivative, normal_law, outline
from symreg.checking.simulation.definitions import Definition, Definitions, as_name, has_condition
from symreg.checking.simulation.evaluation import Member
from symreg.checking.simulation.letters import Letters, is_iterate, whole_number
from symreg.checking.simulation.mentions import Mention, mention, mentions, places, usage
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.numbers import Undefined
from symreg.kernel.terms import Name, Term
from symreg.notation.calculus import Rate
from symreg.notation.identifiers import scripts, spell
from symreg.notation.syntax import Node, join, parse

_MAX_DEPTH = 10  # of definitions inside each other
_MOMENTS = {"E": "E", "V": "Var", "Var": "Var", "var": "Var", "Cov": "Cov", "cov": "Cov"}
_PI = t.Named(t.PI.name, t.Number(Decimal(math.pi)))
_ROW = parse("i")


class Translator:
    """The `near` links show which letters are families, and which are whole vectors."""

    def __init__(self, definitions: Definitions, letters: Letters, near: Sequence[Link]) -> None:
        self._definitions, self.letters, self._typing = definitions, letters, letters.typing
        seen = [name for link in near for name in usage(link).names]
        self._whole = {x.name for x in seen if not x.places}
        self._families = {x.family for x in seen if x.is_indexed(definitions.indices)}
        self.bodies: dict[Definition, Term | None] = {}  # None for one that cannot be read
        self._pending: list[Definition] = []
        self._indices: set[str] = set()  # of the equation that is being read

    def relations(self, link: Link) -> list[t.Relation]:
        """A law gives its moments."""
        left, law = self._side(link.left, link), outline(link.right)
        if link.operator == "=":
            return [t.Relation(left, "=", self._side(link.right, link))]
        is_chi = (name := mention(law)) and name.name.base == "χ" and "sub" in scripts(law)
        parameters = [outline(scripts(law)["sub"])] if is_chi else normal_law(law)
        if not parameters:
            raise Undefined
        moments = (t.Moment("E", (left,)), t.Moment("Var", (left,)))
        return [t.Relation(x, "=", self._of(y)) for x, y in zip(moments, parameters, strict=False)]

    def _side(self, side: Node, link: Link) -> Term:
        names, indices = usage(link).names, self._definitions.indices
        indexed = (x for x in names if x.is_indexed(indices) and x.name.base != "I")
        self._indices = {"i", "j"}.union(*(x.subscripts for x in indexed))
        self._whole |= {x.name for x in names if not x.places}
        return self._of(outline(side))

    def _of(self, node: Node) -> Term:
        if name := mention(node):
            return self._mentioned(name)
        unknown = self.letters.sizes.unknown
        match node.kind, node.parts:
            case "number", _ if node.text == "0" and self._typing.has_matrices:
                return m.Zero(unknown(t.ONE), unknown(t.ONE))
            case "number", _:
                is_ones = node.bold and node.text == "1"
                return m.Ones(unknown(t.N)) if is_ones else t.Number(Decimal(node.text))
            case "sub", (Node("number", "1"), size):
                return m.Ones(self._size(size))
            case "sub", (Node("norm") as norm, order) if spell(order) in ("2", "F"):
                return self._of(norm)
            case "sub", (operand, sub) if spell(sub) in ("i", "j", "ii", "ij", "jj"):
                entry = m.Entry(self._of(operand), *map(self._position, places(sub)))
                return t.Named(as_name(node).name, entry)
            case "signed", (operand,):
                return -self._of(operand) if node.text == "-" else self._of(operand)
            case "sum", terms:
                return t.Add(tuple(map(self._of, terms)))
            case "product", factors:
                return t.Mul(tuple(map(self._of, factors)))
            case "frac", (top, bottom):
                return self._of(top) / self._of(bottom)
            case "sup", (Node("call", "E", (_, Node("sum") as operand)), power):
                return t.Moment("E", (self._of(join("sup", [operand, power])),))
            case "sup", (base, power):
                return t.Pow(self._of(base), self._of(outline(power)))
            case "transpose", (operand,):
                return m.Transpose(self._of(operand))
            case "root" | "group", (operand,):
                return t.Call("sqrt" if node.kind == "root" else "abs", self._of(operand))
            case "norm", (operand,):
                return m.Norm(self._of(operand))
            case "matrix", rows:
                return self._blocks([x.parts for x in rows] if rows[0].kind == "row" else [rows])
            case "derivative", _ if (rate := derivative(node)) and rate.body:
                return self._rate(rate, outline(join("product", rate.body)))
            case "call", (sign, operand):
                return self._call(node, sign, operand)
        return self._opaque(node)

    def _opaque(self, node: Node) -> Term:
        """It varies with each index that it has."""
        if node.kind in ("list", "chain", "unclear") or "arg" in spell(node)[:4]:
            raise Undefined
        if self._find(name := as_name(node)):
            return self._mentioned(name)
        letters = {x for each in mentions(node) for x in each.subscripts} & self._indices
        positions = tuple(map(t.Index, sorted(letters)))
        return t.Named(name.name, Member(self.letters.of(name.name), positions))

    def _blocks(self, rows: Sequence[Sequence[Node]]) -> Term:
        if len({*map(len, rows)}) > 1:
            raise Undefined
        return m.Blocks(tuple(self._of(cell) for row in rows for cell in row), len(rows[0]))

    def _position(self, node: Node) -> Term:
        return whole_number(outline(node), self._indices)

    def _size(self, node: Node) -> Term:
        return self.letters.size(self._position(node))

    # Names

    def _mentioned(self, name: Mention) -> Term:
        found = self._find(name)
        if found and found.left.power and name.power and spell(name.power) == "2":
            return self._defined(name, found, is_square=True)
        term = self._defined(name, found) if found else self._undefined(name)
        return t.Pow(term, self._of(outline(name.power))) if name.power else term

    def _find(self, name: Mention) -> Definition | None:
        """Its latest definition that can be read, and goes round in no circle."""
        candidates = self._definitions.of(name)
        if candidates and (candidates[0] in self._pending or self._pending[_MAX_DEPTH:]):
            raise Undefined
        for each in candidates:
            if each not in self.bodies:
                outer = self._indices, self._pending
                self._pending = [*self._pending, candidates[0]]
                self.bodies[each] = self._body(each.link)
                self._indices, self._pending = outer
            if self.bodies[each]:
                return each
        return None

    def _body(self, link: Link) -> Term | None:
        try:
            body = self._side(link.right, link)
            self.letters.sizes.of(body)
        except Undefined:
            return None
        except ShapeError:
            if self._typing.is_lenient:
                return None
            raise
        return body

    def _defined(self, name: Mention, found: Definition, is_square: bool = False) -> Term:
        value = self.bodies[found]
        assert value
        value = t.Call("sqrt", value) if found.left.power and not is_square else value
        shown = name.name._replace(sup="2") if is_square else name.name
        if found.left.name == name.name and not found.left.is_indexed(self._definitions.indices):
            return t.Named(shown, value)
        if not found.left.places:
            return self._entry(name, t.Named(found.left.name, value))
        own, positions = found.left.places, tuple(map(self._position, name.places))
        value = t.substitute(
            value, {t.Index(x.text): y for x, y in zip(own, positions, strict=True)}
        )
        return t.Named(shown._replace(sub=""), value, positions)

    def _undefined(self, name: Mention) -> Term:
        spelt = name.name
        if spelt.base == "…":
            raise Undefined
        if standard := self._standard(name):
            return standard
        is_numbered = spelt.sub.isdecimal() and name.family in self._families
        if not (is_numbered or name.is_indexed(self._definitions.indices)):
            return self.letters.of(spelt)
        bare = spelt._replace(sub="")
        is_of_matrix = name.family in self._typing.marked or name.places[1:]
        whole = bare._replace(base=spelt.base.upper()) if is_of_matrix else bare
        is_part = whole in self._whole and self._typing.has_matrices and not is_iterate(spelt)
        if is_part and m.has_matrices(matrix := self._mentioned(Mention(whole))):
            return self._entry(name, matrix)
        positions = tuple(map(self._position, name.places))
        return t.Named(bare, Member(self.letters.of(name.family), positions), positions)

    def _entry(self, name: Mention, whole: Term) -> Term:
        """Or a row, as a column vector."""
        positions = tuple(map(self._position, name.places))
        if name.family in self._typing.marked and not positions[1:]:
            unit = m.UnitVector(self.letters.sizes.of(whole).rows, positions[0])
            value = m.Transpose(whole) * unit
        elif m.has_matrices(whole) and not positions[2:]:
            value = m.Entry(whole, *positions)
        else:
            raise Undefined
        return t.Named(name.name._replace(sub=""), value, positions)

    def _standard(self, name: Mention) -> Term | None:
        """An index, π, a mean, σ of a defined variable, I, ι, or the projection P_Z."""
        (base, accent, _, tag), unknown = name.name, self.letters.sizes.unknown
        if accent == "bar" and not name.places:
            row = self._mentioned(Mention(Name(base, sub="i", sup=tag), (_ROW,)))
            count = self.letters.size(t.N)
            return t.Named(name.name, t.Sum(t.Index("i"), row, upper=count) / count)
        if accent or tag or name.places[1:]:
            return None
        if not name.places and (base in self._indices or base == "π"):
            return _PI if base == "π" else t.Index(base)
        if base in "Iι" and self._typing.has_matrices:
            size = self._size(name.places[0]) if name.places else unknown(t.N)
            return m.Identity(size) if base == "I" else m.Ones(size)
        inner = mention(name.places[0]) if name.places else None
        if inner and base == "σ" and self._find(inner):
            return t.Named(name.name, t.Call("sqrt", t.Moment("Var", (self._mentioned(inner),))))
        if inner and base in "HMP" and inner.name.base.isupper() and self._typing.has_matrices:
            z = self._mentioned(inner)
            onto = z * m.inverse(m.Transpose(z) * z) * m.Transpose(z)
            return t.Named(name.name, m.Identity(unknown(t.N)) - onto if base == "M" else onto)
        return None

    # Functions

    def _call(self, node: Node, sign: Node, operand: Node) -> Term:
        if node.text == "Σ":
            return self._sum(sign, operand)
        if node.text == "∂" and (rate := derivative(sign)):
            return self._rate(rate, operand)
        if self._find(as_name(node)):
            return self._opaque(node)
        is_primed = sign.kind == "transpose"
        name = mention(letter := sign.parts[0] if is_primed else sign)
        first = operand.each("given")[0]
        if name and (found := self._find(name)) and found.parameters:
            return self._applied(found, first.each("list"), is_primed)
        if is_primed and mention(timed := node._replace(parts=(letter, operand))):
            return m.Transpose(self._of(timed))
        is_plain = not (sign.parts or has_condition(node))
        function: Any = _MOMENTS.get(node.text, node.text)
        match list(map(self._of, first.each("list"))) if is_plain else []:
            case [left, right] if function == "Cov":
                return t.Moment("Cov", (left, right))
            case [one] if node.text in _MOMENTS:
                return t.Moment("E" if function == "E" else "Var", (one,))
            case [one]:
                return m.Trace(one) if function == "tr" else t.Call(function, one)
        return self._opaque(node)

    def _applied(self, found: Definition, arguments: Sequence[Node], is_primed: bool) -> Term:
        body, parameters = self.bodies[found], list(map(self._of, found.parameters))
        is_implicit = [each.text for each in arguments] == [ARGUMENT]
        values = parameters if is_implicit else list(map(self._of, arguments))
        varied = [x.base if isinstance(x, t.Pow) else x for x in parameters]  # σ, for σ²
        if not body or len(values) != len(parameters) or not {*varied} <= {*t.walk(body)}:
            raise Undefined
        changes: dict[Term, Term] = {}
        for letter, old, new in zip(varied, parameters, values, strict=True):
            self.letters.sizes.common("an argument", old, new)
            changes |= {letter: new if letter == old else t.Call("sqrt", new)} if new != old else {}
        called = t.Named(found.left.name, t.substitute(body, changes), tuple(values), "call")
        return t.Derivative(called, values[0]) if is_primed else called

    def _rate(self, rate: Rate, body: Node) -> Term:
        """The variable of ∇J is the one that J was defined with."""
        term = self._of(body)
        own = [x.parameters[0] for x in map(self._find, mentions(body)) if x and x.parameters]
        for variable in map(outline, rate.variables):
            if own and ARGUMENT in spell(variable):
                variable = variable._replace(parts=(own[0],)) if variable.parts else own[0]
            term = t.Derivative(term, self._of(variable))
        return term

    def _sum(self, sign: Node, operand: Node) -> Term:
        marks = scripts(sign)
        limit = marks["sub"].each("chain") if "sub" in marks else ()
        self._indices = self._indices | {x.text for x in limit[:1]}
        body = self._of(operand)
        letters = [x.text for x in limit[:1] if x.kind == "word"] or [x.letter for x in body.free]
        fixed = (x for x in mentions(operand) if not x.is_indexed(self._definitions.indices))
        if len(letters) != 1 or any(letters[0] in x.subscripts for x in fixed):  # as Cᵢ,ₖ may be
            raise Undefined
        upper = self._size(marks["sup"]) if "sup" in marks else self.letters.sizes.unknown(t.N)
        total = t.Sum(t.Index(letters[0]), body, upper=upper)
        match limit:
            case () | (Node("word"),):
                return total
            case Node("word"), Node(text="="), lower:
                return replace(total, lower=self._size(lower))
            case Node("word"), Node(text="!="), skipped:
                return replace(total, skip=self._position(skipped))
        raise Undefined
