"""The small slips that people make, as edits that would undo them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations_with_replacement
from typing import Literal, NamedTuple

from symreg.notation.identifiers import Identifier, identifier, scripts, stem
from symreg.notation.syntax import Node

Kind = Literal["reach", "hat", "mark", "bar", "number", "variable"]

_HATTED, _BARRED = {*"βαyYεuσ"}, {*"xyXYεue"}
_PARTNERS = {"x": "y", "y": "x", "X": "Y", "Y": "X"}
_NEXT = {"0": "1", "1": "02", "2": "1"}
_SWAPPED = {"SSE": "SSR", "SSR": "SSE", "ESS": "RSS", "RSS": "ESS", "MSE": "MSR", "MSR": "MSE"}
_DEGREES_LOST = re.compile(r"\b([nN])\s*-\s*([12])\b")
_REGRESSOR = re.compile(r"[xX]_(?:[ijkt]|\{[ijkt]\})")
_LOOSE_END = re.compile(r"^\s*(\\cdot|\\times|\\,)?\s*|(/|\\cdot)\s*$")


class Change(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    """One change, or the same one at several places."""

    changes: tuple[Change, ...]
    kind: Kind

    def applied(self, text: str) -> str:
        for start, end, new in sorted(self.changes, reverse=True):
            text = text[:start] + new + text[end:]
        return text


def edits(tree: Node, text: str) -> Iterator[Edit]:
    """The likeliest first."""
    terms, operands = list(_terms(tree)), list(_operands(tree))
    yield from _each([tree], _widened, text, "reach")
    yield from _everywhere(_each(operands, _hats, text, "hat"), text)
    yield from _each(terms, _negated, text)
    for lost in _DEGREES_LOST.finditer(text):
        others = (f"{lost[1]} - {3 - int(lost[2])}", lost[1])
        yield from (Edit((Change(*lost.span(), other),), "mark") for other in others)
    yield from _everywhere(_each(operands, _bars, text, "bar"), text)
    yield from _everywhere(_each(operands, _variables, text, "variable"), text)
    yield from _everywhere(_each(operands, _numbers, text, "number"), text)
    yield from _everywhere(_each(operands, _powers, text), text)
    yield from _each([t.parts[0] if t.kind == "signed" else t for t in terms], _scaled, text)
    yield from _each(operands, _narrowed, text)
    yield from _each(tree.walk(), _inverted, text)
    yield from _each(operands, _times_regressor, text, "variable")
    yield from _each(terms, _rooted, text)


def _each(
    nodes: Iterable[Node],
    rewrite: Callable[[Node, str], Iterator[str]],
    text: str,
    kind: Kind = "mark",
) -> Iterator[Edit]:
    for node in nodes:
        for written in rewrite(node, text):
            yield Edit((Change(node.start, node.end, written),), kind)


def _everywhere(singles: Iterable[Edit], text: str) -> Iterator[Edit]:
    """Each edit by itself, and then made at all the places where it applies."""
    alike: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    for edit in singles:
        start, end, new = edit.changes[0]
        alike["".join(text[start:end].split()), new].append(edit)
        yield edit
    for group in alike.values():
        if group[1:]:
            yield Edit(tuple(edit.changes[0] for edit in group), group[0].kind)


def _values(node: Node) -> tuple[Node, ...]:
    """The parts that are values, unlike a subscript or the name under a hat."""
    if (identifier(node) and node.kind != "group") or stem(node).kind in ("fold", "accent"):
        return ()
    return node.parts[:1] if node.kind in ("sub", "sup", "given") else node.parts


def _terms(node: Node, whole: bool = True) -> Iterator[Node]:
    """The summands, with their signs, at every level."""
    if whole and node.kind not in ("sum", "list", "given") and node.text != "{":
        yield node
    for part in _values(node):
        yield from _terms(part, node.kind in ("sum", "group", "list", "given", "frac"))


def _operands(node: Node) -> Iterator[Node]:
    kinds = ("word", "text", "accent", "sub", "sup", "group", "root", "number")
    if node.kind in kinds and node.text != "{" and stem(node).kind != "fold":
        yield node
    for part in _values(node):
        yield from _operands(part)


def _negated(term: Node, text: str) -> Iterator[str]:
    rest = text[term.start + (term.kind == "signed") : term.end]
    leads = text[: term.start].rstrip()[-1:] in "([{,"
    if term.kind != "signed" or term.text == "+":
        yield f"-{rest}"
    else:
        yield rest.lstrip() if leads else f"+{rest}"


def _scaled(term: Node, text: str) -> Iterator[str]:
    """With a factor n or 2 put in, or with one left out."""
    written, factors = text[term.start : term.end], term.each("product")
    for factor in factors:
        letters = {part.text for part in factor.walk() if part.kind in ("word", "text", "fold")}
        if letters <= {"n", "N"} and factor.kind not in ("operator", "sign") and factors[1:]:
            rest = text[term.start : factor.start] + text[factor.end : term.end]
            yield _LOOSE_END.sub("", rest)
        elif stem(factor).kind == "word" and re.match("[nN][A-Za-z]", stem(factor).text):
            yield text[term.start : factor.start] + text[factor.start + 1 : term.end]
    if term.kind == "number":
        if written == "1":
            yield "n"
        return
    if term.kind == "frac" and term.parts[1].unbraced().text in ("n", "N", "2"):
        yield _bracketed(term.parts[0], text)
    gap = "" if written[0] == "\\" else " "
    if factors[0].kind == "number":
        yield f"{factors[0].text}n {text[factors[0].end : term.end].lstrip()}"
    else:
        yield from (f"n{gap}{written}", f"2{gap}{written}")
    yield rf"\frac{{1}}{{n}}{gap}{written}"


def _bracketed(argument: Node, text: str) -> str:
    inside = argument.unbraced()
    written = text[inside.start : inside.end]
    return f"({written})" if inside.kind in ("sum", "signed") else written


def _powers(node: Node, text: str) -> Iterator[str]:
    """With a square or a root put in or left out, or with a small number off by one."""
    written = text[node.start : node.end]
    if node.kind == "number":
        if written in ("1", "2", "3", "4"):
            yield from (str(int(written) + step) for step in (1, -1) if int(written) + step)
    elif node.kind == "root":
        yield _bracketed(node.parts[0], text)
    elif written in ("n", "N"):
        yield from (f"({written}-1)", f"({written}-2)", f"{written}^2")
    elif "sup" not in scripts(node):
        yield f"{written}^2"
    else:
        power = node if node.kind == "sup" else node.parts[0]
        bare = text[node.start : power.parts[0].end] + text[power.end : node.end]
        yield from (bare, f"{bare}^4" if power.parts[1].unbraced().text == "2" else f"{bare}^2")


def _rooted(term: Node, text: str) -> Iterator[str]:
    yield rf"\sqrt{{{text[term.start : term.end]}}}"


def _inverted(node: Node, text: str) -> Iterator[str]:
    if node.kind == "frac" and node.parts[0].unbraced().text != "1":
        top, bottom = (text[part.start : part.end] for part in map(Node.unbraced, node.parts))
        yield rf"\frac{{{bottom}}}{{{top}}}"


def _times_regressor(group: Node, text: str) -> Iterator[str]:
    """With the xᵢ that the chain rule brings."""
    if group.text in ("(", "["):
        regressor = _REGRESSOR.search(text)
        yield f"{text[group.start : group.end]} {regressor[0] if regressor else 'x_i'}"


def _widened(side: Node, text: str) -> Iterator[str]:
    """With a summand that runs on past its + or −."""
    for term in side.parts[:-1] if side.kind == "sum" else ():
        items = (term.parts[0] if term.kind == "signed" else term).each("product")
        for item in items if items[-1].kind != "group" else ():
            if stem(item).kind == "fold":
                yield f"{text[side.start : item.end]} ({text[item.end : side.end].strip()})"


def _narrowed(group: Node, text: str) -> Iterator[str]:
    """With the last term moved out of its brackets."""
    if group.text in ("(", "[") and group.parts[0].kind == "sum" and group.parts[0].parts[2:]:
        last = group.parts[0].parts[-1]
        inside, closer = text[group.start : last.start].rstrip(), text[last.end : group.end].strip()
        yield f"{inside}{closer} {text[last.start : last.end]}"


def _hats(node: Node, text: str) -> Iterator[str]:
    """With a hat put on or taken off, or with the name that is most often mistaken for this one."""
    if (name := identifier(node)) is None:
        return
    letter, index, power = _pieces(node, text)
    if name.base in _HATTED and name.accent != "tilde":
        yield (letter if name.accent else rf"\hat{{{letter}}}") + index + power
    if name.base in _SWAPPED:
        yield text[node.start : node.end].replace(name.base, _SWAPPED[name.base])


def _numbers(node: Node, text: str) -> Iterator[str]:
    """With the number of the next coefficient."""
    if (name := identifier(node)) and name.base in ("β", "b"):
        yield from (_subscripted(name, other, text) for other in _NEXT.get(name.label, ""))


def _bars(node: Node, text: str) -> Iterator[str]:
    barred = stem(node).text == "bar"
    name = identifier(stem(node).parts[0] if barred else node)
    if name is None or name.base not in _BARRED:
        return
    letter, _, power = _pieces(node, text)
    if barred and name.power:
        yield rf"\bar{{{letter}}}^2"
    elif barred:
        yield from (f"{letter}_i{power}", rf"\hat{{{letter}}}_i{power}")
        if power:
            yield rf"\overline{{{letter}{power}}}"
    elif name.label.isalpha():
        yield rf"\bar{{{letter}}}{power}"


def _variables(node: Node, text: str) -> Iterator[str]:
    """With x for y, or y for x."""
    name = identifier(stem(node).parts[0] if stem(node).text == "bar" else node)
    if name and name.base in _PARTNERS and not name.accent:
        yield text[node.start : node.end].replace(name.base, _PARTNERS[name.base], 1)
    elif name and len(name.label) <= 2 and name.label and set(name.label) <= _PARTNERS.keys():
        letters = combinations_with_replacement(
            "xy" if name.label.islower() else "XY", len(name.label)
        )
        yield from (_subscripted(name, "".join(other), text) for other in letters)


def _subscripted(name: Identifier, label: str, text: str) -> str:
    assert name.sub
    return text[name.node.start : name.sub.start] + label + text[name.sub.end : name.node.end]


def _pieces(node: Node, text: str) -> tuple[str, str, str]:
    """A name's letter, subscript and power, as they are typed."""
    leaf = next(part for part in node.walk() if part.kind in ("word", "text"))
    name = identifier(node)
    marks = {"sub": name.sub, "sup": name.power} if name else scripts(node)

    def script(kind: str, sign: str) -> str:
        written = text[mark.start : mark.end] if (mark := marks.get(kind)) else ""
        return written and sign + (written if len(written) == 1 else f"{{{written}}}")

    return text[leaf.start : leaf.end], script("sub", "_"), script("sup", "^")
