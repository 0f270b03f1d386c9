"""The small slips that people make, as edits that would undo them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from symreg.notation.names import mention, scripts, stem
from symreg.notation.syntax import Node

_HATTED = {*"βαyYεuσ"}
_BARRED = {*"xyXYεue"}
_PARTNERS = {"x": "y", "y": "x", "X": "Y", "Y": "X"}
_LOOSE_END = re.compile(r"^\s*(\\cdot|\\times|\\,)?\s*|(/|\\cdot)\s*$")
_LOST = re.compile(r"-\s*[12]")  # degrees of freedom
_RUN = re.compile(r"[xyXY]{2}")


class Change(NamedTuple):
    start: int
    end: int
    text: str


class Edit(NamedTuple):
    """One change, or the same one at several places. `span` is the part worth showing."""

    changes: tuple[Change, ...]
    span: tuple[int, int]
    is_hat: bool = False

    def applied(self, text: str, start: int = 0, end: int | None = None) -> str:
        for change in sorted(self.changes, reverse=True):
            if change.start >= start and change.end <= (len(text) if end is None else end):
                text = text[: change.start] + change.text + text[change.end :]
                end = end and end + len(change.text) - (change.end - change.start)
        return text[start:end].strip()


def edits(tree: Node, text: str) -> Iterator[Edit]:
    """The likeliest first."""
    terms = list(_terms(tree))
    by_name: dict[tuple[str, str], list[Change]] = defaultdict(list)
    renamings = []
    for node in _operands(tree):
        for written in _renamings(node, text):
            change = Change(node.start, node.end, written)
            by_name["".join(text[node.start : node.end].split()), written].append(change)
            renamings.append(
                Edit(
                    (change,),
                    change[:2],
                    written.count("hat") != text.count("hat", node.start, node.end),
                )
            )
    yield from (edit for edit in renamings if edit.is_hat)
    for term in terms:
        yield _whole(term, _negated(term, text))
    for term in terms:
        if _LOST.fullmatch(text[term.start : term.end]) and text[: term.start].rstrip().endswith(
            ("n", "N")
        ):
            yield Edit(
                (Change(term.start, term.end, ""),),
                (text.lower().rindex("n", 0, term.start), term.end),
            )
        body = term.parts[0] if term.kind == "signed" else term
        yield from (_whole(body, written) for written in _scaled(body, text))
    yield from (edit for edit in renamings if not edit.is_hat)
    for node in _operands(tree):
        yield from (_whole(node, written) for written in _powers(node, text))
    for (old, new), changes in by_name.items():
        if len(changes) > 1:
            yield Edit(tuple(changes), changes[0][:2], ("hat" in old) != ("hat" in new))


def _whole(node: Node, written: str) -> Edit:
    return Edit((Change(node.start, node.end, written),), (node.start, node.end))


def _values(node: Node) -> tuple[Node, ...]:
    """The parts that are values, unlike a subscript or the name under a hat."""
    if (mention(node) and node.kind != "group") or stem(node).kind in ("fold", "accent"):
        return ()
    return node.parts[:1] if node.kind in ("sub", "sup", "given") else node.parts


def _terms(node: Node, whole: bool = True) -> Iterator[Node]:
    """The summands, with their signs, at every level."""
    if whole and node.kind not in ("sum", "list", "given") and node.text != "{":
        yield node
    for part in _values(node):
        yield from _terms(part, node.kind in ("sum", "group", "list", "given", "frac"))


def _operands(node: Node) -> Iterator[Node]:
    if node.kind in ("word", "text", "accent", "sub", "sup", "group", "root", "number"):
        if node.text != "{" and stem(node).kind != "fold":
            yield node
    for part in _values(node):
        yield from _operands(part)


def _negated(term: Node, text: str) -> str:
    if term.kind != "signed":
        return "-" + text[term.start : term.end]
    flipped = "+" if term.text == "-" else "-"
    leads = not text[: term.start].strip() or text[: term.start].rstrip()[-1] in "([{,"
    return ("" if leads and flipped == "+" else flipped) + text[term.start + 1 : term.end]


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
        yield from ["n"] * (written == "1")
        return
    if term.kind == "frac" and term.parts[1].unbraced().text in ("n", "N", "2"):
        yield _bracketed(term.parts[0], text)
    gap = " " * (written[0] != "\\")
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


def _renamings(node: Node, text: str) -> Iterator[str]:
    """With a hat or a bar put on or taken off, or with a neighbouring name."""
    leaf = next((part for part in node.walk() if part.kind in ("word", "text")), None)
    name, barred = mention(node), stem(node).text == "bar"
    if leaf is None or not (name or barred):
        return
    letter, whole = text[leaf.start : leaf.end], text[node.start : node.end]
    marks = scripts(node)
    power = f"^{{{text[marks['sup'].start : marks['sup'].end]}}}" if "sup" in marks else ""
    sub = text[name.sub.start : name.sub.end] if name and name.sub else ""
    index = f"_{sub}" if len(sub) == 1 else f"_{{{sub}}}" if sub else ""
    inner = mention(stem(node).parts[0]) if barred else None
    if inner and not inner.accent and not inner.power and inner.base in _BARRED:
        yield f"{letter}_i{power}"
        yield from [rf"\hat{{{letter}}}_i{power}"] * (inner.base in "yY")
        yield from [rf"\overline{{{letter}^2}}"] * bool(power)
    elif inner and inner.power:
        yield rf"\bar{{{letter}}}^2"
    if name and name.base in _HATTED and name.accent != "tilde":
        yield f"{letter}{index}{power}" if name.accent else rf"\hat{{{letter}}}{index}{power}"
    if name and name.base in _BARRED and sub.isalpha():
        yield rf"\bar{{{letter}}}{power}"
    if leaf.text in _PARTNERS and not (name and name.accent):
        yield (
            whole[: leaf.start - node.start] + _PARTNERS[leaf.text] + whole[leaf.end - node.start :]
        )
    if name and name.sub:
        others = {"0": ["1"], "1": ["0", "2"], "2": ["1"]}.get(sub, []) if name.base in "βb" else []
        if _RUN.fullmatch(sub) or sub in _PARTNERS:
            others = [sub[:at] + _PARTNERS[sub[at]] + sub[at + 1 :] for at in range(len(sub))]
            others += [_PARTNERS[sub[0]] * 2] * (sub == sub[0] * 2)
        for other in others:
            yield text[node.start : name.sub.start] + other + text[name.sub.end : node.end]
