"""A formula's lexemes as rows: environments opened up, and broken rows joined again."""

import re
from collections.abc import Iterator, Sequence

from symreg.checking.documents.macros import Lexeme, take
from symreg.checking.documents.scanning import ENVIRONMENTS
from symreg.notation import symbols
from symreg.notation.symbols import SYMBOLS, Meaning

Row = list[Lexeme]

_LIMITS = {"→p": "→p", "→d": "→d", r"\rightsquigarrow": "→d", r"\leadsto": "→d"}
RELATIONS = {**symbols.RELATIONS, **_LIMITS}  # an arrow and its remark are made one lexeme
PROSE = "\\prose "  # followed by the words
OPERATORS = {r"\pm"} | {
    typed for typed, (kind, _) in SYMBOLS.items() if kind in ("SIGN", "OPERATOR")
}
SPACES = {" ", "~", r"\,", r"\;", r"\:", r"\!", "\\ ", "\\\n", r"\enspace", r"\thinspace"}
GAPS = {r"\quad", r"\qquad", "&"}

_ROWS = re.compile(rf"{ENVIRONMENTS}|aligned(at)?|split|gathered|multlined")
_ROW_ENDS = (r"\\", r"\newline", r"\cr")
_SYSTEMS = {"array", "cases", "dcases", "rcases"}  # rows of equations, where they stand alone
_WITH_COLUMNS = {"array", "alignat", "alignedat", "IEEEeqnarray"}
_TEXT = re.compile(r"\\(text(rm|it|bf|normal)?|[mh]box|mathrm)")
_ANNOTATED = {r"\overset", r"\stackrel", r"\underset", r"\xrightarrow"}
_CONNECTIVE = re.compile(
    r"(?i)and|or|where|with|for|if|iff|so|then|thus|hence|since|because|as|when|by|but|given|gives"
    r"|therefore|implies|under|i\.e\.|s\.t\.|otherwise|.*[ :,].*|\(.*|.*\)|[.;]"
)
_FONT = re.compile(r"\\(math(bf|bfit|rm|it|sf)|boldsymbol|bm|pmb|bold|symbf(it)?)")
_BOLD_MATH = re.compile(r"\s*\\boldmath\W*\$[^$]+\$\W*")  # as in \mbox{\boldmath $\beta$}
_BEFORE_SIDE = {"&", "{", r"\\", *RELATIONS}
_MAX_FONTS = 3  # inside each other, around a whole equation
_SIZES = re.compile(r"\\(left|right|[bB]igg?[lr]?)")


def rows(lexemes: Sequence[Lexeme]) -> list[Row]:
    joined: list[Row] = []
    depth = 0  # of the brackets that the last row leaves open
    for row in _physical(list(_fonts_by_side(lexemes))[::-1]):
        if not (marks := content(row)):
            continue
        if joined and marks[0] in RELATIONS:
            joined[-1] = _without_last(joined[-1], marks[0])
        if joined and _continues(joined[-1], marks, depth):
            joined[-1] += [lexeme for lexeme in row if lexeme.text != "&"]
        else:
            joined.append(row)
            depth = 0
        kinds = [kind for kind, _ in meanings(row)]
        depth += kinds.count("OPEN") - kinds.count("CLOSE")
    return joined


def meanings(row: Row) -> list[Meaning]:
    return [SYMBOLS.get(lexeme.text, ("", "")) for lexeme in row]


def content(lexemes: Sequence[Lexeme]) -> list[str]:
    return [each.text for each in lexemes if each.text not in SPACES and each.text not in GAPS]


def _fonts_by_side(lexemes: Sequence[Lexeme]) -> Iterator[Lexeme]:
    r"""\mathbf{a = b} as \mathbf{a} = \mathbf{b}, so that the relation is in no brackets."""
    openers: list[Row] = []  # of the braces that only hold a font, or nothing
    printed = depth = 0  # how many of those are open in the result, and how many other groups
    pending, last, brackets = list(reversed(lexemes)), "&", 0
    while pending:
        lexeme = pending.pop()
        text, starts = lexeme.text, last in _BEFORE_SIDE or last.startswith(r"\begin")
        last = last if text == " " else text
        may_open = not depth and len(openers) < _MAX_FONTS
        if may_open and _FONT.fullmatch(text) and pending and pending[-1].text == "{":
            openers.append([lexeme, pending.pop()])
            last = "{"
        elif may_open and text == "{" and starts:
            openers.append([lexeme])
        elif not depth and openers and text == "}":
            openers.pop()
            if printed > len(openers):
                printed -= 1
                yield lexeme
        elif not depth and (text in ("&", r"\\") or (not brackets and _parts(text, pending))):
            yield from [lexeme._replace(text="}", end=lexeme.start)] * printed
            printed = 0
            yield lexeme
        else:
            if text != " ":
                yield from (part for opener in openers[printed:] for part in opener)
                printed = len(openers)
            depth = max(0, depth + (text == "{") - (text == "}"))
            brackets = max(0, brackets + (text in ("(", "[", r"\{")) - (text in (")", "]", r"\}")))
            yield lexeme


def _parts(text: str, pending: Sequence[Lexeme]) -> bool:
    """Whether it stands between two sides or two statements, or after the last."""
    is_stop = text == "." and content(pending[-3:])[-1:] == ["}"]
    return text in RELATIONS or text in GAPS or text == "," or is_stop


def _without_last(row: Row, relation: str) -> Row:
    """Some repeat a relation at the end of one row and the start of the next."""
    end = max(at for at, lexeme in enumerate(row) if content([lexeme]))
    return row[:end] if end and RELATIONS.get(row[end].text) == RELATIONS[relation] else row


def _continues(row: Row, marks: list[str], depth: int) -> bool:
    earlier = content(row[-200:])
    if marks[0] in RELATIONS:
        return False
    is_open = earlier and (earlier[-1] in OPERATORS or earlier[-1] in RELATIONS)
    if depth > 0 or (is_open and earlier[-2:-1] not in (["^"], ["_"])):
        return True
    if marks[0] in ("-", "−"):  # it may start an equation of its own
        return RELATIONS.keys().isdisjoint(marks) or RELATIONS.keys().isdisjoint(content(row))
    return marks[0] in OPERATORS


def _physical(pending: list[Lexeme]) -> Iterator[Row]:
    """The rows as they are printed. `pending` is in reverse order."""
    row: Row = []
    braces = 0
    while pending:
        text = pending[-1].text
        braces += (text == "{") - (text == "}")
        name = text.partition("{")[2].rstrip("*}") if text.startswith(r"\begin{") else ""
        if name and not (_ROWS.fullmatch(name) or (name in _SYSTEMS and _ends_statement(row))):
            row.append(_environment(pending))
        elif name or text.startswith(r"\end{") or (text in _ROW_ENDS and braces <= 0):
            pending.pop()
            _drop_layout(name, pending)
            yield _without_fence(row)
            row = []
        else:
            _extend(row, pending.pop(), pending)
    yield _without_fence(row)


def _environment(pending: list[Lexeme]) -> Lexeme:
    """A matrix, or a definition by cases, as one lexeme."""
    opener, last = pending[-1], pending[0]
    closer = opener.text.replace("begin", "end", 1)
    inside = take(pending, opener.text, closer)
    end = pending[-1].start if pending else last.end
    return Lexeme(f"{opener.text}{''.join(typed(inside))}{closer}", opener.start, end)


def typed(lexemes: Sequence[Lexeme]) -> list[str]:
    """The text of each lexeme. A space keeps a command apart from a letter that follows it."""
    texts = [lexeme.text for lexeme in lexemes]
    return [
        f"{text} " if text[0] == "\\" and text[-1].isalpha() and after[:1].isalpha() else text
        for text, after in zip(texts, [*texts[1:], ""], strict=False)
    ]


def _extend(row: Row, lexeme: Lexeme, pending: list[Lexeme]) -> None:
    if lexeme.text in (r"\left", r"\right") and pending and pending[-1].text == ".":
        pending.pop()
    elif _TEXT.fullmatch(lexeme.text):
        row += _text(lexeme, pending)
    elif lexeme.text in _ANNOTATED:
        row += _annotated(lexeme, pending)
    elif lexeme.text in ("_", "^") and row and RELATIONS.get(row[-1].text) == "→":
        row[-1] = row[-1]._replace(text=_remarked("→", take(pending)))
    elif row and ((pair := row[-1].text + lexeme.text) in RELATIONS or pair == "=>"):
        row[-1] = row[-1]._replace(text=pair, end=lexeme.end)
    else:
        row.append(lexeme)


def _ends_statement(row: Row) -> bool:
    """Whether an array that came next would stand alone, and be no part of a formula."""
    lead = [mark for mark in content(row[-20:]) if not _SIZES.fullmatch(mark) and mark != r"\{"]
    return not lead or lead[-1] not in {*RELATIONS, *OPERATORS, *"([|})"}


def _drop_layout(name: str, pending: list[Lexeme]) -> None:
    if name and [each.text for each in pending[-3:]] in (["]", "t", "["], ["]", "b", "["]):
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
    if _BOLD_MATH.fullmatch(words):
        opener = command._replace(text=r"\boldsymbol")
        body = [x for x in inside if x.text not in ("$", r"\boldmath")]
        return [opener, opener._replace(text="{"), *body, Lexeme("}", command.start, end)]
    if _CONNECTIVE.fullmatch(words.strip()) and (
        command.text != r"\mathrm" or words.strip().isalpha()
    ):
        return [Lexeme(PROSE + words.strip(), command.start, end)]
    braces = [Lexeme(brace, command.start, end) for brace in "{}"]
    return [command, braces[0], *inside, braces[1]]


def _annotated(command: Lexeme, pending: list[Lexeme]) -> Row:
    """What has a remark over or under it."""
    if pending and pending[-1].text == "[":
        take(pending, "[", "]")
    remark = take(pending)
    if command.text == r"\xrightarrow":
        return [command._replace(text=_remarked("→", remark))]
    below = take(pending)
    if (
        content(remark) == [r"\sim"]
        and command.text == r"\overset"
        and RELATIONS.keys().isdisjoint(content(below))
        and below
    ):
        return [
            command._replace(text=r"\tilde"),
            command._replace(text="{"),
            *below,
            below[-1]._replace(text="}"),
        ]
    if len(marks := content(below)) == 1 and marks[0] in RELATIONS:
        return [command._replace(text=_remarked(marks[0], remark), end=below[-1].end)]
    if command.text == r"\underset" and _is_letter(marks) and _is_label(content(remark)):
        sub, start, end = (command._replace(text=each) for each in "_{}")
        return [*below, sub, start, *remark, end]
    is_aside = command.text == r"\underset" and not {r"\sum", r"\prod"} & {*marks}
    return below if is_aside or r"\times" in content(remark) else [command, *below]


def _is_letter(marks: Sequence[str]) -> bool:
    letters = [each for each in marks if each not in "{}" and not _FONT.fullmatch(each)]
    return len(letters) == 1 and letters[0].isupper()


def _is_label(marks: Sequence[str]) -> bool:
    """Such as the Z under a P. A size, or words, only annotate."""
    return not any(each in (r"\times", "×", "(") or _TEXT.fullmatch(each) for each in marks)


def _remarked(relation: str, remark: Sequence[Lexeme]) -> str:
    """Some remarks make another relation. One that is not checked is written as ≈."""
    words = "".join(text for text in content(remark) if text.isalnum() or text == "?").lower()
    match RELATIONS[relation], words:
        case "→", "p" | "d":
            return f"→{words}"
        case "=", "def":
            return ":="
        case "∼", "iid" | "ind":
            return relation
        case ("→" | "∼", _) | (_, "h0" | "d" | "p" | "as" | "?"):
            return "≈"
    return relation
