r"""The grammar. It gives a tree of shapes; what the names in it mean is for a reader to say.

kind        text             parts                        as in
number      plain digits                                  1.5, 1e-3, 1\,000
word        letters                                       x, β, nSSR (which may be a product)
text        one upright word                              \mathrm{Var}, \mathcal{N}, `a b`
fold        Σ or Π                                        an item of a product, before its summand
list                         items                        a, b
chain                        sides and `relation` leaves  a = b < c
sum                          terms, the later `signed`    a + b
signed      + or -           operand                      -a
product                      items, `operator`s, `sign`s  a b / c
sub, sup                     base, script                 x_i, \chi^2_{n-2} (in the order typed)
accent      hat, tilde, bar  operand                      \hat y
frac, root                   numerator, denominator; operand
group       ( [ { \{ or |    inside                       (a), |a|
given                        operand, condition           y | x, in brackets or before ∼

A reader gets the following only if it names them to `parse`.

transpose   ', ⊤ or T        operand                      X', X^\top, X^T
norm                         inside                       \|a\|, ||a||
matrix                       `row`s, each of its cells    bmatrix, pmatrix, array
function    tr or plim                                    an item of a product, before its operand
regression                   statistic, `formula` leaf    R^2[x ~ z]; the leaf's text is "x ~ z"
without                      statistic, index             SSR_{(i)}, \hat\beta_{1(i)}
set                          members                      \{0, 1\}, after ∈
reals                        sizes: none, one or more     \mathbb{R}^{n \times k}, after ∈
relation    ⪰ ≻ ⪯ ≺ ∈ ⊥ ∼ → →p →d ≈ ∝ ≪ ≫                 each is named by its text
"bold"      is no kind, but a flag on leaves              \mathbf{X\beta}, \mathbf{1}

A subscript goes inside a transpose, so x'_i is (x_i)', and X^{-T} is (X')^{-1}. The text T tells a
reader that finds a scalar there that a power was meant. A Σ that can be no sum is a bold word;
in X'ΣX it is still a fold. The reader must refuse a regression whose first part is no statistic.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Lark, UnexpectedToken
from lark import Token as LarkToken
from lark.lexer import Lexer

from symreg.errors import LimitError
from symreg.notation.errors import NotationError
from symreg.notation.tokens import Token, tokenize

MAX_LENGTH = 20_000
MAX_NESTING = 50
# What goes beyond scalar algebra, with its name in a refusal.
EXTENSIONS = {
    "transpose": "a transpose",
    "bold": "a vector or a matrix",
    "norm": "a norm",
    "matrix": "a matrix",
    "tr": "a trace",
    "plim": "a limit in probability",
    "regression": "a statistic of another regression",
    "without": "a statistic without one observation",
    **dict.fromkeys("⪰≻⪯≺", "an order between matrices"),
    "∈": "membership of a set",
    "⊥": "independence",
    "∼": "a distribution",
    "→": "a limit",
    "→p": "a limit in probability",
    "→d": "a limit in distribution",
    **dict.fromkeys("≈∝≪≫", "a relation that is not exact"),
}

# A product is flat: Σ, E and ∂/∂β are items in it, and the reader finds how far each reaches.
_GRAMMAR = """
?formula: list | list GIVEN list -> conditional_law
?list: chain | chain (COMMA chain)+
?chain: sum | sum (RELATION sum)+
?sum: signed | signed (SIGN signed)+
?signed: product | SIGN product
?product: _items
_items: _item | _items _item | _items OPERATOR _item | _items OPERATOR SIGN _item
_item: factor | fold _item | fold SIGN _item
?fold: FOLD -> leaf | CALL -> leaf | FUNCTION -> leaf | fold _script -> script
?factor: atom | factor _script -> script | SURD factor -> root
    | factor PRIME -> prime | factor FORMULA -> regression
_script: SUB atom | SUP atom | SUP SIGN atom
?atom: NUMBER -> leaf | WORD -> leaf | TEXT -> leaf | TOP -> leaf | atom MARK -> mark
    | ACCENT atom -> accent | FRAC atom atom -> frac | SQRT atom -> root
    | OPEN inside CLOSE -> group
?inside: list | list GIVEN list -> given | sum OVER sum -> frac
    | sum ((COLUMN | ROW) sum)+ -> cells
%declare NUMBER WORD TEXT FOLD ACCENT MARK FRAC OVER SQRT SURD SUB SUP
%declare SIGN OPERATOR RELATION COMMA GIVEN OPEN CLOSE
%declare CALL FUNCTION PRIME TOP FORMULA COLUMN ROW
"""
_TOO_DEEP = f"a formula is limited to {MAX_NESTING} levels of nesting: flatten it"
_POSTFIX = ("sub", "sup", "transpose", "regression", "without")


class Node(NamedTuple):
    """A piece of mathematics, and where in the source it stands."""

    kind: str
    text: str
    parts: tuple["Node", ...]
    start: int
    end: int
    bold: bool = False

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.parts)

    def each(self, kind: str) -> tuple["Node", ...]:
        """The parts of a list, sum or product, of which this node may be the only one."""
        return self.parts if self.kind == kind else (self,)

    def unbraced(self) -> "Node":
        return self.parts[0].unbraced() if (self.kind, self.text) == ("group", "{") else self

    def error(self, reason: str) -> NotationError:
        return NotationError(reason, self.start, self.end)


def parse(source: str, reads: Collection[str] = ()) -> Node:
    """The tree of a formula. Any of the EXTENSIONS that the caller does not read is refused."""
    tree, used = _parsed(source)
    for name, node in used.items():
        if name not in reads:
            raise node.error(f"{EXTENSIONS[name]} cannot be read here")
    return tree


@lru_cache(maxsize=256)  # a claim is looked at before it is read, and a hypothesis at every step
def _parsed(source: str) -> tuple[Node, dict[str, Node]]:
    if len(source) > MAX_LENGTH:
        raise LimitError(f"a formula is limited to {MAX_LENGTH:,} characters: split it up")
    tokens = tokenize(source)
    try:
        tree: Any = _parser().parse(tokens)
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise NotationError("the formula ends too soon", len(source), len(source)) from None
        start, end = error.token.value.start, error.token.value.end
        raise NotationError(
            f"{source[start:end]} cannot stand here in the notation", start, end
        ) from None
    if len(tokens) > MAX_NESTING // 2:
        _check_nesting(tree)
    return tree, _first_uses(tree)


def extensions(node: Node) -> list[str]:
    """The EXTENSIONS that this node itself uses, apart from its parts."""
    name = node.text if node.kind in ("relation", "function") else node.kind
    own = [name] if name in EXTENSIONS else []
    return [*own, "bold"] if node.bold else own


def join(kind: str, parts: Sequence[Node], text: str = "") -> Node:
    """One node over several that stand side by side."""
    return Node(kind, text, tuple(parts), parts[0].start, parts[-1].end)


def product_of(factors: Sequence[Node]) -> Node:
    """One factor stands for itself."""
    return join("product", factors) if factors[1:] else factors[0]


def _check_nesting(tree: Node) -> None:
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if node.kind == "product":  # each slash and each operator, such as Σ, is a level
            depth += sum(map(_may_nest, node.parts))
        if depth > MAX_NESTING:
            raise LimitError(_TOO_DEEP)
        pending.extend((part, depth + 1) for part in node.parts)


def _first_uses(tree: Node) -> dict[str, Node]:
    """Each of the EXTENSIONS in a tree, with the first node that has it."""
    used: dict[str, Node] = {}
    pending = [tree]
    while pending:
        node = pending.pop()
        if node.kind == "top":
            raise node.error("a transpose goes after a name or a bracket, as in X^\\top")
        for name in extensions(node):
            used.setdefault(name, node)
        pending.extend(reversed(node.parts))
    return used


def _may_nest(item: Node) -> bool:
    return _stem(item).kind in ("fold", "function") or item.text == "/"


def _stem(node: Node) -> Node:
    for _ in range(MAX_NESTING):
        if node.kind not in _POSTFIX:
            return node
        node = node.parts[0]
    raise LimitError(_TOO_DEEP)


def _leaf(token: Token) -> Node:
    return Node(token.type.lower(), token.value, (), token.start, token.end, token.bold)


def _signed(sign: Node, operand: Node) -> Node:
    return Node("signed", sign.text, (operand,), sign.start, operand.end)


def _transposed(operand: Node, mark: Node) -> Node:
    if operand.kind == "number" and not operand.bold:
        raise operand.error(r"a number has no transpose: the vector of ones is \mathbf{1}")
    return Node("transpose", mark.text, (operand,), operand.start, mark.end)


def _is_transpose_mark(node: Node) -> bool:
    return node.kind == "top" or (node.kind in ("word", "text") and node.text == "T")


def _superscripted(base: Node, mark: Node, script: Node) -> Node:
    inside = script.unbraced()
    if mark.text != "**" and (base.kind != "number" or base.bold):
        match inside:
            case _ if _is_transpose_mark(inside):
                return _transposed(base, inside._replace(end=script.end))
            case Node("signed", "-", (letter,)) if _is_transpose_mark(letter.unbraced()):
                one = Node("number", "1", (), letter.start, letter.end)
                transposed = _transposed(base, letter.unbraced())
                return join("sup", [transposed, inside._replace(parts=(one,), end=script.end)])
            case Node("transpose", _, (Node("word", "*") as star,)):
                return _transposed(join("sup", [base, star]), inside._replace(end=script.end))
            case Node("product", _, (Node("word", "*") as star, last)) if _is_transpose_mark(last):
                return _transposed(join("sup", [base, star]), last._replace(end=script.end))
    return _scripted(base, mark, script)


def _subscripted(base: Node, mark: Node, script: Node) -> Node:
    if base.kind == "sup" and base.parts[0].kind == "transpose":
        transposed = _subscripted(base.parts[0], mark, script)
        return base._replace(parts=(transposed, base.parts[1]), end=script.end)
    if base.kind == "transpose" and base.parts[0].kind != "transpose":
        return base._replace(parts=(_subscripted(base.parts[0], mark, script),), end=script.end)
    inside = script.unbraced()
    *label, last = inside.parts if inside.kind in ("product", "list") else (inside,)
    match last:
        case Node("group", "(", (Node("signed", "-", (index,)) | index,)) if not label[1:]:
            if index.kind == "word" and index.text in ("i", "j"):
                statistic = _scripted(base, mark, label[0]) if label else base
                return Node("without", "", (statistic, index), base.start, script.end)
    return _scripted(base, mark, script)


def _scripted(base: Node, mark: Node, script: Node) -> Node:
    if base.kind == mark.kind:
        raise mark.error(
            f"this is a second {mark.kind.replace('sup', 'super')}script: add brackets"
        )
    return join(mark.kind, [base, script])


def _as_set(side: Node) -> Node:
    """What stands after ∈."""
    match side:
        case Node("group", "{" | r"\{", (members,)):
            return side._replace(kind="set", text="", parts=members.each("list"))
        case Node("word" | "text", "R"):
            return Node("reals", "", (), side.start, side.end)
        case Node("sup", _, (Node("word" | "text", "R"), script)):
            shape = script.unbraced()
            terms = shape.parts if shape.kind == "sum" else ()
            if any(part.kind == "operator" for term in terms for part in term.walk()):
                raise shape.error(r"put each size in brackets, as in n \times (k + 1)")
            sizes: list[list[Node]] = [[]]
            for item in shape.each("product"):
                if (item.kind, item.text) == ("operator", "*"):
                    sizes.append([])
                else:
                    sizes[-1].append(item)
            parts = map(product_of, sizes)
            return Node("reals", "", tuple(parts), side.start, side.end)
    return side


def _check_numbers(items: Sequence[Node]) -> None:
    """1 000 may be a thousand, and 2½ two and a half."""
    for first, second in pairwise(items):
        if first.kind == "number" and not first.bold:
            parts = second.parts if second.kind == "frac" else (_stem(second),)
            if all(part.unbraced().kind == "number" and not part.bold for part in parts):
                reason = r"is this one number or a product? Write it as one, or add \cdot"
                raise NotationError(reason, first.start, second.end)


def _with_calls(items: Sequence[Node]) -> list[Node]:
    """In plain typing sum(...) is a function, as in R: it ends at its bracket."""
    done: list[Node] = []
    for item, following in zip(items, [*items[1:], None], strict=True):
        if not done or done[-1].kind != "call":
            done.append(item)
            continue
        sign = done.pop()._replace(kind="fold")
        touches, scripted = sign.end == item.start, item.kind != "group"
        juxtaposed = following and _stem(following).kind not in ("operator", "call", "fold")
        if (touches and juxtaposed) or (scripted and not touches):
            raise (following if touches and following else item).error(
                "is this inside the sum or outside it? Write sum(a * b^2) or sum(a) * b^2"
            )
        done += [_called(sign, item)] if touches and (scripted or following) else [sign, item]
    return done


def _called(sign: Node, item: Node) -> Node:
    """Brackets around a call, inside any power that its argument's bracket has."""
    layers = []
    while item.kind in _POSTFIX:
        layers.append(item)
        item = item.parts[0]
    call = join("group", [join("product", [sign, item])], "(")
    for layer in reversed(layers):
        call = join(layer.kind, [call, *layer.parts[1:]], layer.text)
    return call


class _Builder:
    """Lark calls the method of a rule's name with the rule's parts."""

    def _nodes(self, parts: Any) -> Sequence[Node]:
        return [part if type(part) is Node else _leaf(part.value) for part in parts]

    def leaf(self, parts: Any) -> Node:
        return _leaf(parts[0].value)

    def list(self, parts: Any) -> Node:
        return join("list", parts[::2])

    def chain(self, parts: Any) -> Node:
        nodes = [*self._nodes(parts)]
        for place in range(1, len(nodes), 2):
            if nodes[place].text == "∈":
                nodes[place + 1] = _as_set(nodes[place + 1])
        return join("chain", nodes)

    def sum(self, parts: Any) -> Node:
        first, *rest = self._nodes(parts)
        return join("sum", [first, *map(_signed, rest[::2], rest[1::2])])

    def signed(self, parts: Any) -> Node:
        return _signed(*self._nodes(parts))

    def product(self, parts: Any) -> Node:
        items = _with_calls(self._nodes(parts))
        _check_numbers(items)
        return product_of(items)

    def script(self, parts: Any) -> Node:
        base, mark, *rest = self._nodes(parts)
        script = _signed(*rest) if rest[1:] else rest[0]
        if _stem(base).kind == "fold":
            return _scripted(base, mark, script)
        return (_subscripted if mark.kind == "sub" else _superscripted)(base, mark, script)

    def prime(self, parts: Any) -> Node:
        return _transposed(*self._nodes(parts))

    def regression(self, parts: Any) -> Node:
        return join("regression", self._nodes(parts))

    def cells(self, parts: Any) -> Node:
        nodes = self._nodes(parts)
        rows = [[nodes[0]]]
        for separator, cell in zip(nodes[1::2], nodes[2::2], strict=True):
            if separator.kind == "row":
                rows.append([])
            rows[-1].append(cell)
        if len(set(map(len, rows))) > 1:
            raise join("matrix", nodes).error("the rows of this matrix differ in length")
        return join("cells", [join("row", row) for row in rows])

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
        if left.text != right.text or left.text == "⟨":
            reason = "these brackets cannot be read: use a pair of round or square ones"
            raise NotationError(reason, left.start, right.end)
        if left.text == "matrix":
            rows = inside.parts if inside.kind == "cells" else (join("row", [inside]),)
            return Node("matrix", "", rows, left.start, right.end)
        if inside.kind == "cells":
            raise inside.error("& parts the cells of a matrix: write them in a bmatrix")
        if left.text == "‖":
            return Node("norm", "", (inside,), left.start, right.end)
        if left.text == "|" and (inside.kind, inside.text) == ("group", "|"):
            return Node("norm", "", inside.parts, left.start, right.end)
        return Node("group", left.text, (inside,), left.start, right.end)

    def given(self, parts: Any) -> Node:
        return join("given", parts[::2])

    def conditional_law(self, parts: Any) -> Node:
        subject, bar, rest = self._nodes(parts)
        *conditions, last = rest.each("list")
        if subject.kind in ("list", "chain") or last.kind != "chain" or last.parts[-2].text != "∼":
            raise bar.error("a condition stands inside a moment, or before the ∼ of a law")
        *value, sign, law = last.parts
        conditions.append(join("chain", value) if value[1:] else value[0])
        condition = join("list", conditions) if conditions[1:] else conditions[0]
        return join("chain", [join("given", [subject, condition]), sign, law])


class _Tokens(Lexer):
    """Hands lark the tokens that are already made."""

    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, tokens: list[Token]) -> Iterator[LarkToken]:  # type: ignore[override]
        return (LarkToken(token.type, token) for token in tokens)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer=_Tokens, start="formula", transformer=_Builder())
