"""A formula's lexemes as rows: environments opened up, and broken rows joined again."""

import re
from collections.abc import Iterator, Sequence

from symreg.notes.macros import Lexeme, take
from symreg.notes.scanning import ENVIRONMENTS

Row = list[Lexeme]

MATRIX = r"\matrix"  # stands for a matrix, or for a definition by cases
PROSE = "\\prose "  # followed by the words
RELATIONS = {
    **dict.fromkeys([r"=", r"\equiv", r"\coloneqq", r"\eqqcolon", r"\triangleq", r"\doteq"], "="),
    **dict.fromkeys([r"\ne", r"\neq", r"≠"], "!="),
    **dict.fromkeys([r"<", r"\lt"], "<"),
    **dict.fromkeys([r">", r"\gt"], ">"),
    **dict.fromkeys([r"<=", r"\le", r"\leq", r"\leqslant", r"≤"], "<="),
    **dict.fromkeys([r">=", r"\ge", r"\geq", r"\geqslant", r"≥"], ">="),
    **dict.fromkeys(
        [
            r"\approx",
            r"\simeq",
            r"\cong",
            r"\propto",
            r"\sim",
            r"\to",
            r"\in",
            r"\ll",
            r"\gg",
            r"\asymp",
            r"≈",
            r"∼",
        ],
        "",
    ),
}
OPERATORS = {"+", "-", "−", "/", "*", r"\times", r"\cdot", r"\pm"}
SPACES = {" ", "~", r"\,", r"\;", r"\:", r"\!", "\\ ", "\\\n", r"\enspace", r"\thinspace"}
GAPS = {r"\quad", r"\qquad", "&"}
OPENERS, CLOSERS = {"(", "[", "{", r"\{", r"\langle"}, {")", "]", "}", r"\}", r"\rangle"}

_ROWS = {
    *ENVIRONMENTS.split(),
    "aligned",
    "alignedat",
    "split",
    "gathered",
    "multlined",
    "IEEEeqnarray",
}
_SYSTEMS = {"array", "cases", "dcases", "rcases"}  # rows of equations, where they stand alone
_WITH_COLUMNS = {"array", "alignat", "alignedat", "IEEEeqnarray"}
_TEXT = {
    r"\text",
    r"\textrm",
    r"\mbox",
    r"\hbox",
    r"\textit",
    r"\textbf",
    r"\mathrm",
    r"\textnormal",
}
_CONNECTIVE = re.compile(
    r"(?i)and|or|where|with|for|if|iff|so|then|thus|hence|since|because|as|when|by|but|given|gives"
    r"|therefore|implies|under|i\.e\.|s\.t\.|otherwise|.*[ :,].*|\(.*|.*\)|[.;]"
)
_SIZES = re.compile(r"\\(left|right|[bB]igg?[lr]?)")


def rows(lexemes: Sequence[Lexeme]) -> list[Row]:
    joined: list[Row] = []
    depth = 0  # of the brackets that the last row leaves open
    for row in _physical(list(reversed(lexemes))):
        if not (marks := content(row)):
            continue
        if joined and _continues(joined[-1], marks, depth):
            joined[-1] += [lexeme for lexeme in row if lexeme.text != "&"]
        else:
            joined.append(row)
            depth = 0
        depth += sum((mark in OPENERS) - (mark in CLOSERS) for mark in marks)
    return joined


def content(lexemes: Sequence[Lexeme]) -> list[str]:
    return [each.text for each in lexemes if each.text not in SPACES and each.text not in GAPS]


def _continues(row: Row, marks: list[str], depth: int) -> bool:
    earlier = content(row[-200:])
    if marks[0] in RELATIONS:
        return False
    if depth > 0 or (earlier and (earlier[-1] in OPERATORS or earlier[-1] in RELATIONS)):
        return True
    if marks[0] in ("-", "−"):  # it may start an equation of its own
        return RELATIONS.keys().isdisjoint(marks) or RELATIONS.keys().isdisjoint(content(row))
    return marks[0] in OPERATORS


def _physical(pending: list[Lexeme]) -> Iterator[Row]:
    row: Row = []
    braces = 0
    while pending:
        lexeme = pending.pop()
        text = lexeme.text
        braces += (text == "{") - (text == "}")
        if text.startswith((r"\begin{", r"\end{")):
            name = text[text.index("{") + 1 : -1].rstrip("*")
            lead = [mark for mark in content(row[-20:]) if not _SIZES.fullmatch(mark)]
            alone = not lead or lead[-1] not in {*RELATIONS, *OPERATORS, "(", "[", "|", "}", ")"}
            if lead[-1:] == [r"\{"]:
                alone = lead[-2:-1] == [] or lead[-2] not in RELATIONS
            if (
                text.startswith(r"\begin")
                and name not in _ROWS
                and not (name in _SYSTEMS and alone)
            ):
                pending.append(lexeme)
                take(pending, text, text.replace("begin", "end", 1))
                row.append(lexeme._replace(text=MATRIX))
                continue
            if text.startswith(r"\begin"):
                _drop_layout(name, pending)
            yield _without_fence(row)
            row = []
        elif text in (r"\\", r"\newline", r"\cr") and braces <= 0:
            yield _without_fence(row)
            row = []
        elif text in (r"\left", r"\right") and pending and pending[-1].text == ".":
            pending.pop()
        elif text in _TEXT:
            row += _text(lexeme, pending)
        elif text in (r"\overset", r"\stackrel", r"\underset", r"\xrightarrow"):
            row += _annotated(lexeme, pending)
        elif text == "=" and row and row[-1].text in (":", "<", ">", "!", "=", r"\not"):
            glued = {":": "=", "=": "=", "<": "<=", ">": ">="}.get(row[-1].text, r"\ne")
            row[-1] = row[-1]._replace(text=glued, end=lexeme.end)
        elif text == ">" and row and row[-1].text == "=":
            row[-1] = row[-1]._replace(text=r"\implies", end=lexeme.end)
        elif not (text == ":" and row and row[-1].text == "="):
            row.append(lexeme)
    yield _without_fence(row)


def _drop_layout(name: str, pending: list[Lexeme]) -> None:
    if [each.text for each in pending[-3:]] in (["]", "t", "["], ["]", "b", "["]):
        del pending[-3:]
    if name in _WITH_COLUMNS:
        take(pending)


def _without_fence(row: Row) -> Row:
    """A row less the brace that gathers a system of equations."""
    marks = content(row[-6:])
    if marks[-2:] in ([r"\left", r"\{"], [r"\right", r"\}"]) and (
        marks[-1] == r"\{" or len(marks) == 2
    ):
        return row[: max(at for at, each in enumerate(row) if each.text == marks[-2])]
    return row


def _text(command: Lexeme, pending: list[Lexeme]) -> Row:
    """Words as one lexeme, unless they are a name such as Var."""
    inside = take(pending)
    words = "".join(lexeme.text for lexeme in inside).replace("~", " ")
    end = inside[-1].end + 1 if inside else command.end
    if not words.strip():
        return []
    if _CONNECTIVE.fullmatch(words.strip()) and (
        command.text != r"\mathrm" or words.strip().isalpha()
    ):
        return [Lexeme(PROSE + words.strip(), command.start, end)]
    braces = [Lexeme(brace, command.start, end) for brace in "{}"]
    return [command, braces[0], *inside, braces[1]]


def _annotated(command: Lexeme, pending: list[Lexeme]) -> Row:
    """A relation with a remark over it. Some remarks make it another relation."""
    if pending and pending[-1].text == "[":
        take(pending, "[", "]")
    remark = "".join(content(take(pending)))
    if command.text == r"\xrightarrow":
        return [command._replace(text=r"\to")]
    below = take(pending)
    if len(marks := content(below)) != 1 or marks[0] not in RELATIONS:
        return [command, *below] if marks[:1] != [r"\min"] else below
    weaker = re.fullmatch(r"(\\[a-z]+\{)?(H_?\{?0\}?|[dDp?]|a\.?s?\.?)\}?", remark)
    return [command._replace(text=r"\approx" if weaker else marks[0], end=below[-1].end)]
