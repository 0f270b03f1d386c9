"""The grammar. It gives a tree of shapes; what the names in it mean is for a reader to say."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken
from lark import Token as LarkToken
from lark.lexer import Lexer

from symreg.errors import LimitError
from symreg.notation.errors import NotationError
from symreg.notation.tokens import Token, tokenize

MAX_LENGTH = 20_000
MAX_NESTING = 50

# A product is flat: Σ, E and ∂/∂β are items in it, and the reader finds how far each reaches.
_GRAMMAR = """
?list: chain | chain (COMMA chain)+
?chain: sum | sum (RELATION sum)+
?sum: signed | signed (SIGN signed)+
?signed: product | SIGN product
?product: _items
_items: _item | _items _item | _items OPERATOR _item | _items OPERATOR SIGN _item
_item: factor | fold _item | fold SIGN _item
?fold: FOLD -> leaf | fold _script -> script
?factor: atom | factor _script -> script | SURD factor -> root
_script: SUB atom | SUP atom | SUP SIGN atom
?atom: NUMBER -> leaf | WORD -> leaf | TEXT -> leaf | atom MARK -> mark
    | ACCENT atom -> accent | FRAC atom atom -> frac | SQRT atom -> root
    | OPEN inside CLOSE -> group
?inside: list | list GIVEN list -> given | sum OVER sum -> frac
%declare NUMBER WORD TEXT FOLD ACCENT MARK FRAC OVER SQRT SURD SUB SUP
%declare SIGN OPERATOR RELATION COMMA GIVEN OPEN CLOSE
"""


class Node(NamedTuple):
    """A piece of mathematics, and where in the source it stands.

    Leaves are a number, a word (letters that may be a product), a text (one upright word) or a
    fold (Σ, Π). A chain has its relations, and a product its operators, among its parts.
    """

    kind: str
    text: str
    parts: tuple["Node", ...]
    start: int
    end: int

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def each(self, kind: str) -> tuple["Node", ...]:
        """The parts of a list, sum or product, of which this node may be the only one."""
        return self.parts if self.kind == kind else (self,)

    def unbraced(self) -> "Node":
        return self.parts[0].unbraced() if (self.kind, self.text) == ("group", "{") else self

    def error(self, reason: str) -> NotationError:
        return NotationError(reason, self.start, self.end)


def parse(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise LimitError(f"a formula is limited to {MAX_LENGTH:,} characters: split it up")
    tokens = tokenize(source)
    try:
        tree: Any = _parser().parse(tokens)
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise NotationError("the formula ends too soon", len(source), len(source)) from None
        _, _, start, end = error.token.value
        raise NotationError(f"{source[start:end]} cannot stand here", start, end) from None
    if len(tokens) > MAX_NESTING // 2:
        _check_nesting(tree)
    return tree


def join(kind: str, parts: Sequence[Node], text: str = "") -> Node:
    """One node over several that stand side by side."""
    return Node(kind, text, tuple(parts), parts[0].start, parts[-1].end)


def _check_nesting(tree: Node) -> None:
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if node.kind == "product":  # each slash and each operator, such as Σ, is a level
            depth += sum(map(_may_nest, node.parts))
        if depth > MAX_NESTING:
            raise LimitError(f"a formula is limited to {MAX_NESTING} levels of nesting: flatten it")
        pending.extend((part, depth + 1) for part in node.parts)


def _may_nest(item: Node) -> bool:
    while item.kind in ("sub", "sup"):
        item = item.parts[0]
    return item.kind == "fold" or item.text == "/"


def _leaf(token: Token) -> Node:
    return Node(token.type.lower(), token.value, (), token.start, token.end)


def _signed(sign: Node, operand: Node) -> Node:
    return Node("signed", sign.text, (operand,), sign.start, operand.end)


class _Builder:
    """Lark calls the method of a rule's name with the rule's parts."""

    def _nodes(self, parts: Any) -> Sequence[Node]:
        return [part if type(part) is Node else _leaf(part.value) for part in parts]

    def leaf(self, parts: Any) -> Node:
        return _leaf(parts[0].value)

    def list(self, parts: Any) -> Node:
        return join("list", parts[::2])

    def chain(self, parts: Any) -> Node:
        return join("chain", self._nodes(parts))

    def sum(self, parts: Any) -> Node:
        first, *rest = self._nodes(parts)
        return join("sum", [first, *map(_signed, rest[::2], rest[1::2])])

    def signed(self, parts: Any) -> Node:
        return _signed(*self._nodes(parts))

    def product(self, parts: Any) -> Node:
        return join("product", self._nodes(parts))

    def script(self, parts: Any) -> Node:
        base, mark, *script = self._nodes(parts)
        if base.kind == mark.kind:
            raise mark.error(
                f"this is a second {mark.kind.replace('sup', 'super')}script: add brackets"
            )
        return join(mark.kind, [base, _signed(*script) if script[1:] else script[0]])

    def root(self, parts: Any) -> Node:
        sign, operand = self._nodes(parts)
        return Node("root", "", (operand,), sign.start, operand.end)

    def accent(self, parts: Any) -> Node:
        accent, operand = self._nodes(parts)
        return Node("accent", accent.text, (operand,), accent.start, operand.end)

    def mark(self, parts: Any) -> Node:
        operand, mark = self._nodes(parts)
        return Node("accent", mark.text, (operand,), operand.start, mark.end)

    def frac(self, parts: Any) -> Node:
        nodes = self._nodes(parts)
        return join("frac", nodes)._replace(parts=tuple(p for p in parts if type(p) is Node))

    def group(self, parts: Any) -> Node:
        left, inside, right = self._nodes(parts)
        return Node("group", left.text, (inside,), left.start, right.end)

    def given(self, parts: Any) -> Node:
        return join("given", parts[::2])


class _Tokens(Lexer):
    """Hands lark the tokens that are already made."""

    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, tokens: list[Token]) -> Iterator[LarkToken]:  # type: ignore[override]
        return (LarkToken(token.type, token) for token in tokens)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer=_Tokens, start="list", transformer=_Builder())
