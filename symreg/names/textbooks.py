"""The letters of other textbooks, which a setup shows: respelt as ours, or refused."""

import re
from collections.abc import Callable, Collection, Sequence

from symreg.errors import SymregError
from symreg.names.standard import STANDARD
from symreg.notation.identifiers import spell, written_names
from symreg.notation.syntax import Node

_LINE = "[^\u0302=]*β[^\u0302=]*"  # with no hat
_TRUE_EQUATION = re.compile(rf"[yY][it]?={_LINE}\+e[it]?|e[it]?=[yY][it]?-{_LINE}")
_OTHER_EQUATION = re.compile(r"[^=]*=.*\+u[it]?")
ONE_ERROR = "e, u and ε cannot name the model's error and another noise at once: call that v"
_RUN_WITH_E = re.compile("[A-Zxz]*e[A-Z]*")  # such as Me
_DEVIATION = re.compile("([xy])[it]=([XY])[it]-")
_FROM_ONE = re.compile(r"[yY][it]?=β1\+β2")


def with_usual_error(trees: Sequence[Node], given: Sequence[Node]) -> list[Node]:
    """After y = Xβ + e, an e is the error, and ê the residual."""
    if not any(_TRUE_EQUATION.fullmatch(spell(tree)) for tree in given):
        return list(trees)
    has_own_u = any(_OTHER_EQUATION.fullmatch(spell(tree)) for tree in given)
    unhatted = {name.base for tree in trees for name in written_names(tree) if not name.accent}
    if "ε" in unhatted or ("u" in unhatted and not has_own_u):
        raise SymregError(ONE_ERROR)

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
