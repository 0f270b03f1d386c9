"""The letters of other textbooks, which a setup shows: respelt as ours, or refused."""

import re
from collections.abc import Callable, Collection, Sequence

from symreg.errors import SymregError
from symreg.names.standard import STANDARD
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_TRUE_EQUATION = re.compile("[yY][it]?=[^\u0302=]*β[^\u0302=]*\\+e[it]?")  # with no hat
_RUN_WITH_E = re.compile("[A-Zxz]*e[A-Z]*")  # such as Me
_DEVIATION = re.compile("([xy])[it]=([XY])[it]-")
_FROM_ONE = re.compile(r"[yY][it]?=β1\+β2")


def with_usual_error(trees: Sequence[Node], given: Sequence[Node]) -> list[Node]:
    """After y = Xβ + e, an e is the error, and ê the residual."""
    if not any(_TRUE_EQUATION.fullmatch(spell(tree)) for tree in given):
        return list(trees)

    def respelt(word: str) -> str:
        is_product = _RUN_WITH_E.fullmatch(word) and not STANDARD.has_word(word)
        return word.replace("e", "ε") if word == "e" or is_product else word

    return [_respelt(tree, respelt) for tree in trees]


def with_small_columns(trees: Sequence[Node], columns: Collection[str]) -> list[Node]:
    """Z is the column z, as X is x, unless both are written."""
    words = {node.text for tree in trees for node in tree.walk() if node.kind == "word"}
    written = {letter for word in words if not word[2:] for letter in word}
    unwritten = {each.upper() for each in columns if not each[1:]} - {*"XYN", *columns}
    capitals = {
        x for x in unwritten & written if not (x.lower() in written or STANDARD.has_word(x))
    }

    def respelt(word: str) -> str:
        is_plain = not (word[2:] or STANDARD.has_word(word))
        return "".join(x.lower() if x in capitals else x for x in word) if is_plain else word

    return [_respelt(tree, respelt) for tree in trees] if capitals else list(trees)


def _respelt(node: Node, respelt: Callable[[str], str]) -> Node:
    """But for the e of an exponential."""
    if node.kind == "word":
        return node._replace(text=respelt(node.text))
    if node.kind == "sup" and node.parts[0].text == "e" and spell(node.parts[1]) != "2":
        return node._replace(parts=(node.parts[0], _respelt(node.parts[1], respelt)))
    return node._replace(parts=tuple(_respelt(part, respelt) for part in node.parts))


def refuse_other_conventions(given: Sequence[Node], has_intercept: bool) -> None:
    """Each would be read as a true statement about other quantities."""
    for text in map(spell, given):
        if (found := _DEVIATION.match(text)) and found[1] == found[2].lower():
            raise SymregError(
                f"{found[1]} and {found[2]} are one variable: give the deviation another letter"
            )
        if has_intercept and _FROM_ONE.match(text):
            raise SymregError(
                r"the intercept is \beta_0, and \beta_1 the first slope: number them from 0"
            )
