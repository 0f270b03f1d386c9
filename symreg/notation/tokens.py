"""Mathematics as tokens. This settles all that depends on TeX's habits rather than on grammar:
the many spellings of a symbol, arguments without braces, and which bars are brackets.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from symreg.notation.characters import (
    ACCENTED,
    ACCENTS,
    GREEK,
    PAIR,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    WORD,
    unescape_name,
)
from symreg.notation.errors import BracketError, NotationError


class Token(NamedTuple):
    type: str
    value: str
    start: int
    end: int


_SPELLINGS = {
    ("SIGN", "+"): "+",
    ("SIGN", "-"): "- − –",
    ("OPERATOR", "*"): r"* · × ⋅ \cdot \times \ast \star",
    ("OPERATOR", "/"): r"/ ÷ \div",
    ("RELATION", "="): r"= == := \equiv \coloneqq \triangleq",
    ("RELATION", "!="): r"!= ≠ \ne \neq \not=",
    ("RELATION", "<"): r"< \lt",
    ("RELATION", ">"): r"> \gt",
    ("RELATION", "<="): r"<= ≤ \le \leq \leqslant \leqq",
    ("RELATION", ">="): r">= ≥ \ge \geq \geqslant \geqq",
    ("FOLD", "Σ"): r"Σ ∑ \sum \Sigma sum",
    ("FOLD", "Π"): r"Π ∏ \prod prod",
    ("ACCENT", "hat"): r"\hat \widehat",
    ("ACCENT", "tilde"): r"\tilde \widetilde",
    ("ACCENT", "bar"): r"\bar \overline \widebar",
    ("FRAC", ""): r"\frac \dfrac \tfrac \cfrac \nicefrac",
    ("OVER", ""): r"\over",
    ("SQRT", ""): r"\sqrt sqrt",
    ("SURD", ""): "√",
    ("SUB", "_"): "_",
    ("SUP", "^"): "^",
    ("SUP", "**"): "**",
    ("COMMA", ","): r", ; \\",
    ("OPEN", "("): "(",
    ("OPEN", "["): r"[ \lbrack",
    ("OPEN", "{"): "{",
    ("OPEN", "\\{"): r"\{ \lbrace",
    ("OPEN", "|"): r"\lvert \left| \left\vert \bigl| \Bigl|",
    ("CLOSE", "("): ")",
    ("CLOSE", "["): r"] \rbrack",
    ("CLOSE", "{"): "}",
    ("CLOSE", "\\{"): r"\} \rbrace",
    ("CLOSE", "|"): r"\rvert \right| \right\vert \bigr| \Bigr|",
    ("BAR", "|"): r"| \mid \vert",
    ("WORD", "ε"): r"ϵ \epsilon epsilon",
    ("WORD", "μ"): "µ",
    ("WORD", "φ"): r"\varphi",
    ("WORD", "∂"): r"∂ \partial",
    ("WORD", "…"): r"… ... \ldots \dots \cdots \dotsc \dotsb",
    ("WORD", "ln"): r"\ln \log log",
    ("WORD", "exp"): r"\exp",
    ("WORD", "E"): r"\E",
    ("WORD", "Var"): r"\Var \var",
    ("WORD", "Cov"): r"\Cov \cov",
}
_MEANINGS = {
    **{prefix + name: ("WORD", letter) for letter, name in GREEK.items() for prefix in ("\\", "")},
    **{typed: meaning for meaning, spellings in _SPELLINGS.items() for typed in spellings.split()},
    **{mark: ("MARK", accent) for accent, mark in ACCENTS.items()},
}
_LARGE = {small: plain for table in (SUBSCRIPTS, SUPERSCRIPTS) for plain, small in table.items()}
_FONT = r"\\(?:math(?:rm|it|sf|tt|bb|cal|scr|op)|text(?:rm|it|sf|tt|normal)?|operatorname\*?|mbox)"
_ESCAPED = (
    r"\\[\#$%&_{}\ ]|\\text\{[^{}]*\}|\{(?:\\grave\{\}|\{\}[_^]\{[^{}]*\}|\\[A-Za-z]+|[^\w{}])\}"
)
_TOKEN = re.compile(
    rf"""
      (?P<space>[\s~]+|\{{\}}|\\[,;:!>\s]|\\(?:q?quad|(?:no)?limits|(?:display|text)style|substack
        |(?:left|right)(?!\s*(?:[|.]|\\vert))|middle|[bB]igg?(?:m|[lr](?!\|))?)(?![A-Za-z]))
    | (?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    | {_FONT}\s*\{{(?P<text>(?:[^\W_]|[\ ./!?@-]|{_ESCAPED})++)\}}
    | \\text\s*\{{(?P<plain>[^{{}}\\]++)\}}
    | `(?P<quoted>[^`]++)`
    | (?P<font>{_FONT}(?![A-Za-z]))
    | (?P<pair>{PAIR.pattern})
    | (?P<sub>[{"".join(SUBSCRIPTS.values())}]+)
    | (?P<sup>[{"".join(SUPERSCRIPTS.values())}]+)
    | (?P<accented>[{ACCENTED}])
    | (?P<word>{WORD.pattern})
    | (?P<symbol>\\(?:left|right|[bB]ig[lr])\s*(?:\||\\vert)|\\not=|\\[A-Za-z]+|\\.
        |\*\*|[<>=!:]=|\.\.\.|.)
    """,
    re.VERBOSE | re.DOTALL,
)
_ARGUMENTS = {"FRAC": 2, "ACCENT": 1, "SUB": 1, "SUP": 1}
_ENDS_OPERAND = {"NUMBER", "WORD", "TEXT", "CLOSE", "MARK"}


def tokenize(source: str) -> list[Token]:
    """The tokens of `source`, whose brackets are known to match."""
    return _match_brackets(list(_scan(source)))


def _scan(source: str) -> Iterator[Token]:
    at, previous = 0, Token("", "", 0, 0)
    owed = [0]  # at each depth of braces, how many arguments the last command still takes
    while match := _TOKEN.match(source, at):
        at = match.end()
        if match.lastgroup in ("space", "font"):
            continue
        tokens = _tokens(match)
        first = tokens[0]
        if owed[-1] and previous.value != "**" and match.lastgroup in ("number", "word", "pair"):
            tokens, at = [_argument(match, previous)], match.start() + 1
        elif first.value == "*" and previous.type in ("SUB", "SUP", "OPEN"):
            tokens = [first._replace(type="WORD")]
        for previous in tokens:
            owed[-1] = max(owed[-1] - 1, 0) + _ARGUMENTS.get(previous.type, 0)
            if previous.type == "OPEN":
                owed.append(0)
            elif previous.type == "CLOSE" and len(owed) > 1:
                owed.pop()
            yield previous


def _argument(match: re.Match[str], command: Token) -> Token:
    r"""Without braces an argument is one character, as in \frac12 and x_iy_i."""
    start, end = match.span()
    if match.lastgroup != "number":
        kind, value = _MEANINGS.get(match[0][0], ("WORD", match[0][0]))
        return Token(kind, value, start, start + 1)
    if end > start + 1 and (command.type in ("SUB", "SUP") or "." in match[0]):
        raise NotationError(f"TeX would take only one digit: write {{{match[0]}}}", start, end)
    return Token("NUMBER", match[0][0], start, start + 1)


def _tokens(match: re.Match[str]) -> list[Token]:
    text, (start, end) = match[0], match.span()

    def script(kind: str, inside: str, start: int) -> list[Token]:
        inner = [(token.type, token.value) for token in _scan(inside)]
        pairs = [(kind, ""), ("OPEN", "{"), *inner, ("CLOSE", "{")]
        return [Token(*pair, start, end) for pair in pairs]

    match match.lastgroup:
        case "number":
            return [Token("NUMBER", text, start, end)]
        case "text":
            return [Token("TEXT", unescape_name(match["text"].strip(" ")), start, end)]
        case "plain" | "quoted":
            return [Token("TEXT", match[match.lastgroup], start, end)]
        case "pair":  # S_xy, as people type it and terminals show it
            return [Token("WORD", text[0], start, start + 1), *script("SUB", text[2:], start + 1)]
        case "sub" | "sup":
            return script(match.lastgroup.upper(), "".join(_LARGE[c] for c in text), start)
        case "accented":
            letter, mark = list(unicodedata.normalize("NFD", text))
            return [Token("WORD", letter, start, end), Token(*_MEANINGS[mark], start, end)]
        case "word":
            return [Token(*_MEANINGS.get(text, ("WORD", text)), start, end)]
    if meaning := _MEANINGS.get("".join(text.split())):
        return [Token(*meaning, start, end)]
    raise NotationError(f"{text} is not part of the notation that symreg reads", start, end)


def _match_brackets(tokens: list[Token]) -> list[Token]:
    """Check that brackets pair up, and decide whether each bar opens, closes or means "given"."""
    later = _later_bars(tokens)
    unclosed: list[Token] = []
    for place, token in enumerate(tokens):
        if token.type == "BAR":
            follows = place > 0 and tokens[place - 1].type in _ENDS_OPERAND
            if follows and unclosed and unclosed[-1].value == "|":
                kind = "CLOSE"
            else:
                kind = "GIVEN" if follows and later[place] % 2 == 0 else "OPEN"
            token = tokens[place] = token._replace(type=kind)
        if token.type == "OPEN":
            unclosed.append(token)
        elif token.type == "CLOSE":
            if all(opened.value != token.value for opened in reversed(unclosed)):
                raise BracketError("this bracket closes nothing", token.start, token.end)
            if unclosed[-1].value != token.value:
                break
            unclosed.pop()
    if unclosed:
        raise BracketError("this bracket is never closed", unclosed[-1].start, unclosed[-1].end)
    return tokens


def _later_bars(tokens: list[Token]) -> dict[int, int]:
    """For each bar, how many more follow it inside the same brackets."""
    later, counts = {}, [0]
    for place in reversed(range(len(tokens))):
        kind = tokens[place].type
        if kind == "CLOSE":
            counts.append(0)
        elif kind == "OPEN" and len(counts) > 1:
            counts.pop()
        elif kind == "BAR":
            later[place] = counts[-1]
            counts[-1] += 1
    return later
