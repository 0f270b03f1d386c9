"""TeX's macros: reading their definitions, and expanding them. Nothing is executed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from symreg.errors import LimitError

MAX_EXPANSION = 100_000  # lexemes that the macros of one formula may produce
GROWTH = 200  # lexemes that macros may produce for each that is typed, over a whole document
MAX_DEFINITION = 5000  # characters


class Lexeme(NamedTuple):
    """A command or a character, with the span of the page that it came from."""

    text: str
    start: int
    end: int
    final: bool = False  # \let gave it its built-in meaning, whatever is defined later


class Macro(NamedTuple):
    body: Sequence[Lexeme]
    arguments: int = 0
    default: Sequence[Lexeme] | None = None  # of the first argument, which is then optional


class MacroDefinition(NamedTuple):
    name: str
    meaning: Macro | str  # \let copies the meaning of another command
    start: int
    end: int


_LEXEME = re.compile(
    r"""(?<![0-9])(?P<comment>%[^\n]*)
        | (?P<overlaid>\\(?:only|uncover|visible|onslide|alert|action|color|textcolor))<[^<>]{0,30}>
        | (?P<row>\\\\)\*?(?:\[[^\]\n]{0,20}(?:pt|em|ex|mm|cm|in|skip)\])?
        | \\(?:begin|end)\{[A-Za-z]+\*?\} | \\[A-Za-z]+ | \\. | \#[1-9] | \s+ | .""",
    re.VERBOSE | re.DOTALL,
)
_DEFINITION = re.compile(
    r"""\\(?:(?P<kind>(?:new|renew|provide)command|DeclareRobustCommand|DeclareMathOperator
                |DeclarePairedDelimiter)\*?\s*(?:\{\s*(?P<braced>\\[A-Za-z]+)\s*\}|(?P<bare>\\[A-Za-z]+))
                \s*(?:\[(?P<count>[0-9])\]\s*)?(?:\[(?P<default>[^\]\n]{0,200})\]\s*)?
            | [gex]?def\s*(?P<defined>\\[A-Za-z]+)\s*(?P<parameters>(?:\#[1-9])*)\s*(?=\{)
            | let\s*(?P<copy>\\[A-Za-z]+)\s*=?\s*(?P<original>\\[A-Za-z]+))""",
    re.VERBOSE,
)
_DELIMITER = re.compile(r"\$\$?|\\[\[\]()]|\\(?:begin|end)\{[A-Za-z]+\*?\}")
# What only decorates a formula, as macros that leave the mathematics.
_DECORATIONS = {
    (0, ""): "nonumber notag pause displaystyle textstyle scriptstyle limits nolimits hfill qed "
    "qedhere onslide small footnotesize scriptsize tiny large Large normalsize allowbreak hline "
    "displaybreak centering noindent strut mathstrut checkmark square blacksquare xspace relax",
    (1, ""): "label tag vspace phantom hphantom vphantom eqref ref mspace",
    (1, "#1"): "boxed ensuremath alert only uncover visible cancel bcancel xcancel smash lefteqn "
    "mathclap mathrlap mathllap mathrel mathbin shoveleft shoveright structure Aboxed mathop",
    (1, r"\quad "): "hspace",
    (2, "#2"): "cancelto class style href",
    (1, r"\\\text{#1 }\\"): "intertext shortintertext",
}
_COLOURED = {r"\color": 1, r"\textcolor": 1, r"\bbox": 0, r"\colorbox": 1}
_BRACED = (r"\underbrace", r"\overbrace", r"\underbracket", r"\overbracket")


def lex(text: str, start: int = 0, end: int | None = None) -> Iterator[Lexeme]:
    for match in _LEXEME.finditer(text, start, len(text) if end is None else end):
        if match.lastgroup != "comment":
            written = match["overlaid"] or match["row"] or match[0]
            yield Lexeme(" " if written.isspace() else written, *match.span())


def definitions(text: str) -> Iterator[MacroDefinition]:
    at, closers = 0, _closing_braces(text)
    while match := _DEFINITION.search(text, at):
        if match["copy"]:
            at = match.end()
            yield MacroDefinition(match["copy"], match["original"], match.start(), at)
            continue
        body, at = _group(text, match.end(), closers)
        count = int(match["count"] or 0) + len(match["parameters"] or "") // 2
        if match["kind"] == "DeclareMathOperator":
            body = [*lex(r"\operatorname{"), *body, *lex("}")]
        elif match["kind"] == "DeclarePairedDelimiter":
            closer, at = _group(text, at, closers)
            body, count = [*lex(r"\left"), *body, *lex(r"#1\right"), *closer], 1
        default = None if match["default"] is None else list(lex(match["default"]))
        name = match["braced"] or match["bare"] or match["defined"]
        yield MacroDefinition(name, Macro(body, count, default), match.start(), at)


def _closing_braces(text: str) -> dict[int, int]:
    """The place of each brace's partner. They are found in one pass, since many may have none."""
    closers, unclosed = {}, []
    for match in re.finditer(r"\\.|[{}]", text):
        if match[0] == "{":
            unclosed.append(match.start())
        elif match[0] == "}" and unclosed:
            closers[unclosed.pop()] = match.start()
    return closers


def _group(text: str, at: int, closers: Mapping[int, int]) -> tuple[list[Lexeme], int]:
    """The argument that starts here, and where it ends."""
    first = next((each for each in lex(text, at, at + MAX_DEFINITION) if each.text != " "), None)
    if first and first.text != "{":
        return [first], first.end
    if first and first.start in closers and closers[first.start] < at + MAX_DEFINITION:
        return list(lex(text, first.end, closers[first.start])), closers[first.start] + 1
    return [], at


class Macros:
    def __init__(self) -> None:
        self._macros = dict(_decorations())
        self.aliases: dict[str, str] = {}  # the macros that open or close mathematics, as text
        self._allowance = MAX_EXPANSION

    def define(self, definition: MacroDefinition) -> None:
        meaning = definition.meaning
        if isinstance(meaning, str):
            meaning = self._macros.get(meaning) or Macro([Lexeme(meaning, 0, 0, final=True)])
        self._macros[definition.name] = meaning
        self.aliases.pop(definition.name, None)
        body = "".join(lexeme.text for lexeme in meaning.body).strip()
        if _DELIMITER.fullmatch(body):
            self.aliases[definition.name] = body

    def spellings(self, command: str) -> list[str]:
        r"""The command, and the macros that stand for just it, as \eeq does for \end{equation}."""
        return [command, *(name for name, alias in self.aliases.items() if alias == command)]

    def expand(self, lexemes: Sequence[Lexeme]) -> list[Lexeme]:
        done: list[Lexeme] = []
        pending = list(reversed(lexemes))
        self._allowance = min(self._allowance + GROWTH * len(lexemes), MAX_EXPANSION)
        while pending:
            lexeme = pending.pop()
            if lexeme.text in self._macros and not lexeme.final:
                replacement = _call(self._macros[lexeme.text], lexeme, pending)
            elif lexeme.text in _COLOURED or lexeme.text in _BRACED:
                replacement = _undecorated(lexeme.text, pending)
            else:
                done.append(lexeme)
                continue
            self._allowance -= len(replacement) + 1
            if self._allowance < 0:
                raise LimitError(f"the macro {lexeme.text} is recursive, or expands too far")
            pending.extend(reversed(replacement))
        return done


def take(pending: list[Lexeme], opener: str = "{", closer: str = "}") -> list[Lexeme]:
    """Remove the next argument from the end of `pending`, which is in reverse order."""
    if _peek(pending) != opener:
        return [pending.pop()] if pending else []
    taken, depth = [pending.pop()], 1
    while pending and depth:
        taken.append(pending.pop())
        depth += (taken[-1].text == opener) - (taken[-1].text == closer)
    return taken[1:-1]


def _peek(pending: list[Lexeme]) -> str:
    while pending and pending[-1].text == " ":
        pending.pop()
    return pending[-1].text if pending else ""


def _call(macro: Macro, call: Lexeme, pending: list[Lexeme]) -> list[Lexeme]:
    def placed(lexemes: Sequence[Lexeme]) -> list[Lexeme]:
        return [lexeme._replace(start=call.start, end=end) for lexeme in lexemes]

    end, arguments = call.end, []
    if macro.arguments and _peek(pending) == "*":
        pending.pop()
    if macro.default is not None:
        arguments.append(
            take(pending, "[", "]") if _peek(pending) == "[" else placed(macro.default)
        )
    arguments += [take(pending) for _ in range(macro.arguments - len(arguments))]
    if arguments and pending:
        end = max(end, pending[-1].start)
    numbered = {f"#{number}": argument for number, argument in enumerate(arguments, start=1)}
    return [part for lexeme in placed(macro.body) for part in numbered.get(lexeme.text, [lexeme])]


def _undecorated(command: str, pending: list[Lexeme]) -> list[Lexeme]:
    if command in _BRACED:
        content = take(pending)
        if _peek(pending) in ("_", "^"):
            pending.pop()
            take(pending)
        return content
    if _peek(pending) == "[":
        take(pending, "[", "]")
    colour = "".join(each.text for _ in range(_COLOURED[command]) for each in take(pending))
    content = take(pending) if _peek(pending) == "{" else []
    return [] if colour.lower() in ("white", "#ffffff") else content  # which only keeps a place


@cache
def _decorations() -> dict[str, Macro]:
    return {
        f"\\{name}": Macro(list(lex(body)), count)
        for (count, body), names in _DECORATIONS.items()
        for name in names.split()
    }
