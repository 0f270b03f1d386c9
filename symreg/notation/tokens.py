"""Mathematics as tokens. This settles all that depends on TeX's habits rather than on grammar:
the many spellings of a symbol, arguments without braces, fonts, and which bars are brackets.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from symreg.errors import LimitError
from symreg.notation.brackets import pair_brackets
from symreg.notation.characters import (
    ACCENTED,
    PAIR,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    WORD,
    unescape_name,
)
from symreg.notation.errors import BracketError, NotationError
from symreg.notation.symbols import SYMBOLS


class Token(NamedTuple):
    type: str
    value: str
    start: int
    end: int
    bold: bool = False


_LARGE = {small: plain for table in (SUBSCRIPTS, SUPERSCRIPTS) for plain, small in table.items()}
_FONT = (
    r"\\(?:math(?:rm|it|sf|tt|bb|cal|scr|op)|text(?:rm|it|sf|tt|normal)?|operatorname\*?|mbox"
    r"|rm|sf|cal)"
)
_ESCAPED = (
    r"\\[\#$%&_{}\ ]|\\text\{[^{}]*\}|\{(?:\\grave\{\}|\{\}[_^]\{[^{}]*\}|\\[A-Za-z]+|[^\w{}])\}"
)
_GAP = r"(?:\\[,;:\ ]|\\thinspace\s*|[~\u00a0\u2009\u202f])"  # between groups of three digits
_NUMBER = rf"""
    (?: (?:[1-9][0-9]{{0,2}}(?:(?:{_GAP}|\{{,\}}|,\\!)[0-9]{{3}})+(?![0-9])|[0-9]+|(?=\.[0-9]))
        (?:\.(?:(?:[0-9]{{3}}{_GAP})+[0-9]{{1,3}}(?![0-9])|[0-9]+))? )
    (?P<exponent>[eE][-+−]?[0-9]+(?!\.[0-9]))?"""
_ARROW = r"(?:\\(?:to|(?:long)?rightarrow)(?![A-Za-z])|[→⟶]|->)"
_AS_N_GROWS = rf"\s*[nNT]\s*{_ARROW}\s*(?:\\infty|∞)\s*"
_PADDING = r"(?:\s|~|\\[,;:!\ ]|\\q?quad)*+"
_MODE = rf"(?:[pPdD]|\{{{_PADDING}(?:[pPdD]|{_FONT}\s*(?:\{{[pPdD]\}}|[pPdD])){_PADDING}\}})"
_IID = rf"\{{\s*(?:{_FONT}\s*)?(?i:\{{i\.?i\.?d\.?\}}|i\.?i\.?d\.?)\s*\}}"
_SIZE = r"(?:\s|\\[!,]|\\left|\\[bB]igg?l?)*+"  # before a bracket
_MATRIX = r"\{(?:[bp]?matrix|smallmatrix|array)\}"
_TOKEN = re.compile(
    rf"""
      (?P<fence>\\(?:(?P<opens>left|[bB]igg?l)|right|[bB]igg?r)\s*(?P<bar>\\?\||‖|\\[vV]ert(?![A-Za-z])))
    | (?P<space>\s+|\{{\}}|\\[,;:!>\s]|\\(?:q?quad|(?:no)?limits|(?:display|text)style|substack
        |(?:left|right)(?!\s*\.)|middle|[bB]igg?[lmr]?)(?![A-Za-z]))
    | (?P<tie>~[\s~]*)
    | (?P<number>{_NUMBER})
    | (?P<plim>(?:\\?plim(?![^\W_]|_[^{{\\])|p\\lim|{_FONT}\s*\{{plim\}})
        (?:(?:\\limits)?_\{{{_AS_N_GROWS}\}})?)
    | (?P<convergence>\\xrightarrow\s*(?:\[(?:{_AS_N_GROWS})?\])?\s*{_MODE}
        | \\(?:overset|stackrel)\s*{_MODE}\s*(?:{_ARROW}|\{{\s*{_ARROW}\s*\}})
        | {_ARROW}(?:[_^]{_MODE}|[ᵖₚᵈ]))
    | (?P<iid>\\(?:overset|stackrel|underset)\s*{_IID}\s*(?:\\sim|\{{\s*\\sim\s*\}})
        | (?:\\sim|∼)[_^]{_IID})
    | (?P<independent>(?:\\perp|⊥)(?:\s|\\!)*(?:\\perp|⊥))
    | (?P<begin>\\begin{_MATRIX}(?:(?<=array\}})\s*\{{[lcr|\s]*\}})?)
    | (?P<end>(?:\\\\\s*)?\\end{_MATRIX})
    | (?P<ones>\\math(?:bbm?|ds)\s*(?:\{{1\}}|1)|[𝟏𝟙])
    | {_FONT}\s*\{{(?P<text>(?:[^\W_]|[\ ./!?@-]|{_ESCAPED})++)\}}
    | \\text\s*\{{(?P<plain>[^{{}}\\]++)\}}
    | `(?P<quoted>[^`]++)`
    | (?P<font>{_FONT}(?![A-Za-z]))
    | (?P<pair>{PAIR.pattern})
    | (?P<sub>[{"".join(SUBSCRIPTS.values())}]+)
    | (?P<sup>[{"".join(SUPERSCRIPTS.values())}]+)
    | (?P<accented>[{ACCENTED}])
    | (?P<word>{WORD.pattern})
    | (?P<symbol>\\not=|\\[A-Za-z]+|\\.|\*\*|[<>=!:]=|=:|->|\.\.\.|.)
    """,
    re.VERBOSE | re.DOTALL,
)
# After one of these a ~ says "is distributed as": N(m, v), F(a, b), F_{a, b}, t_{n-2}, t(n-2), χ².
_LAW = re.compile(
    rf"""(?:\\[,;:]\s*)*+(?:iid\s+)?(?:{_FONT}\s*)?\{{?
        (?: (?:N|Normal|F|𝒩)\}}?(?:_\w)?{_SIZE}[(\[][^,=~]*+,
          | [tF]\}}?\s*(?:_(?!\{{?[ij])|[{"".join(SUBSCRIPTS[c] for c in "0123456789nk")}])
          | t\}}?{_SIZE}\( )
    | [^=~]*?(?:\bchi|χ)[\^_²]  # which may be scaled, as in σ²χ²
    """,
    re.VERBOSE,
)
_FORMULA = re.compile(
    r"""\[\s*+(?P<response>[^\[\]~]*?[\w)}`])(?:\s|\\[,;:])*+(?:~|∼|\\sim(?![A-Za-z]))
        (?P<terms>(?!\s*[+*/|=])[^\[\]~]+?)(?:\\right\s*)?\]""",
    re.VERBOSE,
)
# What stands in square brackets after one of these is its argument, and no model formula.
_OPERATORS = {"v", "var", "cov", "corr", "cor", "sd", "se", "ln", "exp", "abs", "mean"}
_ARGUMENTS = {"FRAC": 2, "ACCENT": 1, "SUB": 1, "SUP": 1, "BOLD": 1}
_STARTS_OPERAND = {"WORD", "TEXT", "OPEN", "ACCENT", "FRAC", "FOLD"}
_ENDS_OPERAND = {"NUMBER", "WORD", "TEXT", "CLOSE", "MARK", "PRIME", "TOP", "FORMULA"}
_RUNS = ("number", "word", "pair")  # of which an argument without braces takes one character
_NOTHING = Token("", "", 0, 0)
_MAX_EXPONENT_DIGITS = 3


def tokenize(source: str) -> list[Token]:
    """The tokens of `source`, whose brackets are known to match."""
    tokens = _settle_bars(_apply_fonts(list(_scan(source))))
    _check_brackets(tokens)
    padded = [_NOTHING, *tokens, _NOTHING, _NOTHING, _NOTHING]
    return [
        _in_context(source, token, padded[at], padded[at + 2 : at + 5])
        for at, token in enumerate(tokens)
    ]


@dataclass
class _Level:
    """The state of the scan at one depth of brackets."""

    opener: str = ""
    owed: int = 0  # how many arguments the last command still takes
    base: Token = _NOTHING  # the last token that is not in a subscript or a superscript
    in_script: bool = False


def _scan(source: str) -> Iterator[Token]:
    at, previous, levels = 0, _NOTHING, [_Level()]
    while match := _TOKEN.match(source, at):
        at, level = match.end(), levels[-1]
        if match.lastgroup in ("space", "font"):
            continue
        if match.lastgroup == "tie":
            law = level.base.type in _ENDS_OPERAND and _LAW.match(source, at)
            tokens = [Token("RELATION", "∼", *match.span())] if law else []
        elif match[0] == "[" and (formula := _model_formula(source, match.start(), level.base)):
            tokens, at = [formula], formula.end
        elif level.owed and previous.value != "**" and match.lastgroup in _RUNS:
            tokens, at = [_argument(match, previous)], match.start() + 1
        else:
            tokens = _tokens(match)
        for token in tokens:
            previous = _after(previous, token, levels[-1])
            _advance(levels, previous)
            yield previous


def _after(previous: Token, token: Token, level: _Level) -> Token:
    """A token whose type depends on what has come before."""
    if token.value == "*" and previous.type in ("SUB", "SUP", "OPEN"):
        return token._replace(type="WORD")
    if token.value == "\\\\" and level.opener == "matrix":
        return token._replace(type="ROW")
    if (token.type, token.value) == ("BOLD", "") and (level.owed or previous.type == "SQRT"):
        return token._replace(value="argument")
    return token


def _advance(levels: list[_Level], token: Token) -> None:
    if token.type == "CLOSE" and len(levels) > 1:
        levels.pop()
        if not levels[-1].in_script:
            levels[-1].base = token
        return
    level = levels[-1]
    level.in_script = token.type in ("SUB", "SUP") or (level.in_script and level.owed > 0)
    if not level.in_script:
        level.base = token
    level.owed = max(level.owed - 1, 0)
    if token.value != "switch" or token.type != "BOLD":
        level.owed += _ARGUMENTS.get(token.type, 0)
    if token.type == "OPEN":
        levels.append(_Level(token.value))


def _model_formula(source: str, at: int, statistic: Token) -> Token | None:
    """The [x ~ z] of R²[x ~ z]."""
    if statistic.type not in ("WORD", "TEXT", "CLOSE", "MARK", "PRIME"):
        return None
    found = _FORMULA.match(source, at)
    if found is None:
        return None
    if "~" in found[0] and (statistic.value == "E" or statistic.value.lower() in _OPERATORS):
        return None
    formula = re.sub(r"\\[,;:! ]", " ", f"{found['response']} ~ {found['terms'].strip()}")
    return Token("FORMULA", re.sub(r"\\(?:mid|vert)\b", "|", formula).strip(), *found.span())


def _argument(match: re.Match[str], command: Token) -> Token:
    r"""Without braces an argument is one character, as in \frac12 and x_iy_i."""
    start, first = match.start(), match[0][0]
    if match.lastgroup != "number":
        return Token(*SYMBOLS.get(first, ("WORD", first)), start, start + 1)
    digits = re.split(r"[^0-9.]", match[0])[0]
    if digits[1:] and (command.type in ("SUB", "SUP") or "." in digits):
        reason = f"TeX would take only one digit: write {{{digits}}}"
        raise NotationError(reason, start, start + len(digits))
    return Token("NUMBER", first, start, start + 1)


def _tokens(match: re.Match[str]) -> list[Token]:
    text, (start, end) = match[0], match.span()

    def script(kind: str, inside: str, start: int) -> list[Token]:
        inner = [(token.type, token.value) for token in _scan(inside)]
        pairs = [(kind, ""), ("OPEN", "{"), *inner, ("CLOSE", "{")]
        return [Token(*pair, start, end) for pair in pairs]

    match match.lastgroup:
        case "number":
            return [Token("NUMBER", _decimal(match), start, end)]
        case "ones":
            return [Token("NUMBER", "1", start, end, bold=True)]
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
            return [Token("WORD", letter, start, end), Token(*SYMBOLS[mark], start, end)]
        case "word":
            return [Token(*SYMBOLS.get(text, ("WORD", text)), start, end)]
        case "fence":
            kind = "OPEN" if match["opens"] else "CLOSE"
            return [Token(kind, SYMBOLS[match["bar"]][1], start, end)]
        case "plim":
            return [Token("FUNCTION", "plim", start, end)]
        case "convergence":
            remark = re.sub(r"\\[A-Za-z]+", "", unicodedata.normalize("NFKC", text))
            return [Token("RELATION", "→p" if "p" in remark.lower() else "→d", start, end)]
        case "iid":
            return [Token("RELATION", "∼", start, end)]
        case "independent":
            return [Token("RELATION", "⊥", start, end)]
        case "begin" | "end":
            return [Token("OPEN" if match["begin"] else "CLOSE", "matrix", start, end)]
    if meaning := SYMBOLS.get(text):
        return [Token(*meaning, start, end)]
    raise NotationError(f"{text} is not part of the notation that symreg reads", start, end)


def _decimal(number: re.Match[str]) -> str:
    r"""Plain digits for 1\,000 and for 1e-3."""
    exponent = number["exponent"] or ""
    digits = re.sub(r"[^0-9.]", "", number[0].removesuffix(exponent))
    if not exponent:
        return digits
    if len(exponent.lstrip("eE+-−0")) > _MAX_EXPONENT_DIGITS:
        raise LimitError(f"the exponent of a number is limited to {_MAX_EXPONENT_DIGITS} digits")
    return format(Decimal(digits + exponent.replace("−", "-")), "f")


def _apply_fonts(tokens: list[Token]) -> list[Token]:
    r"""Mark what is bold, and drop the commands with their braces, which do not show in print.

    A number is bold only on the font's own line: not in \mathbf{X_1} or \mathbf{\frac{1}{n} X}.
    """
    kept: list[Token] = []
    braces: list[tuple[bool, int | None]] = []  # whether each is dropped, and `depth` outside it
    depth: int | None = None  # how many braces were open where the bold font began
    command: Token | None = None  # one that still waits for its argument
    for token in tokens:
        if token.type == "BOLD":
            if token.value == "switch":
                depth = len(braces)
            else:
                command = command or token
            continue
        dropped = False
        if (token.type, token.value) == ("OPEN", "{"):
            dropped = command is not None and command.value != "argument"
            braces.append((dropped, depth))
            depth = len(braces) if command else depth
        elif (token.type, token.value) == ("CLOSE", "{") and braces:
            dropped, depth = braces.pop()
        elif token.type == "NUMBER" and not command:
            is_argument = bool(kept) and kept[-1].type in ("SUB", "SUP", "FRAC")
            if depth == len(braces) and not is_argument:
                token = token._replace(bold=True)
        elif command or depth is not None:
            token = token._replace(bold=True)
        is_accent = token.type == "ACCENT"  # \boldsymbol\hat{y} reaches on to the y
        command = command._replace(value="argument") if command and is_accent else None
        if (token.type, token.value, token.bold) == ("NUMBER", "11", True):  # ιι' as \mathbf{11'}
            kept += [token._replace(value="1")] * 2
        elif not dropped:
            kept.append(token)
    if command:
        raise NotationError("this font covers nothing", command.start, command.end)
    if any(dropped for dropped, _ in braces):
        raise BracketError("the brace of a font is never closed", tokens[0].start, tokens[-1].end)
    return kept


def _in_context(source: str, token: Token, before: Token, after: list[Token]) -> Token:
    """A token whose type depends on its neighbours."""
    typed, following = source[token.start : token.end], after[0]
    if token.type == "PRIME" and before.type not in _ENDS_OPERAND:  # the whole of a superscript
        return token._replace(type="TOP")
    if token.type == "FOLD" and typed in ("sum", "prod") and following[:2] == ("OPEN", "("):
        return token._replace(type="CALL")
    if typed in ("Σ", r"\Sigma") and token.type == "FOLD" and (token.bold or _is_no_summand(after)):
        return token._replace(type="WORD", bold=True)
    is_trace = token.value in ("tr", "Tr", "trace") and token.type in ("WORD", "TEXT")
    if is_trace and following.type in _STARTS_OPERAND and not typed.startswith("`"):
        return token._replace(type="FUNCTION", value="tr")
    return token


def _is_no_summand(after: list[Token]) -> bool:
    """Whether a Σ before these tokens can only be a matrix, as in Σ ≻ 0, Σ⁻¹ and Σ_xx."""
    first = after[2] if after[1].type == "OPEN" else after[1]
    if after[0].type == "SUB":
        return first.type == "WORD" and {*first.value} <= {*"xzXZ"}
    if after[0].type == "SUP":
        is_half = first.type == "FRAC" or first.value == "1"  # no sum runs up to 1
        return is_half or first.type in ("SIGN", "PRIME")
    return after[0].type in ("", "RELATION", "CLOSE", "COMMA", "PRIME")


def _check_brackets(tokens: list[Token]) -> None:
    strays = [tokens[at] for at in sorted(pair_brackets([each[:2] for each in tokens]).strays)]
    for stray in strays:
        if stray.type == "CLOSE":
            raise BracketError("this bracket closes nothing", stray.start, stray.end)
    if strays:
        raise BracketError("this bracket is never closed", strays[-1].start, strays[-1].end)


def _settle_bars(tokens: list[Token]) -> list[Token]:
    """Decide whether each bar opens, closes or means "given"."""
    later = _later_bars(tokens)
    unclosed: list[Token] = []
    for place, token in enumerate(tokens):
        if token.type == "BAR":
            follows = place > 0 and tokens[place - 1].type in _ENDS_OPERAND
            if follows and unclosed and unclosed[-1].value == token.value:
                kind = "CLOSE"
            elif follows and token.value == "|" and later[place] % 2 == 0:
                kind = "GIVEN"
            else:
                kind = "OPEN"
            token = tokens[place] = token._replace(type=kind)
        if token.type == "OPEN":
            unclosed.append(token)
        elif token.type == "CLOSE" and unclosed:
            unclosed.pop()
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
        elif kind == "BAR" and tokens[place].value == "|":
            later[place] = counts[-1]
            counts[-1] += 1
    return later
