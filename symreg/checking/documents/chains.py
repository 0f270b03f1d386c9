"""Rows as chains: sides joined by relations. One display may hold several, and one may go on
through several displays.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from symreg.checking.documents.macros import Lexeme
from symreg.checking.documents.masking import CODE, blank
from symreg.checking.documents.rows import (
    GAPS,
    OPERATORS,
    PROSE,
    RELATIONS,
    Row,
    content,
    meanings,
    rows,
    typed,
)
from symreg.checking.documents.scanning import MathSpan
from symreg.checking.links import ARGUMENT, GROUP_MEAN
from symreg.errors import SymregError
from symreg.notation.brackets import pair_brackets
from symreg.notation.errors import BracketError
from symreg.notation.syntax import EXTENSIONS, Node, parse

_ARROW = re.compile(r"\\((long)?(left|right)+arrow|implies|iff|therefore)|[⇒⇔→⟶]|=>", re.IGNORECASE)
_BREAKS = {",", ";", ":", r"\colon", r"\forall", r"\because", r"\land", r"\wedge", r"\&"}
_MARKUP = re.compile(r"\\[A-Za-z]+|<[^<>]*>|\.[\w-]+\[")  # the last is xaringan's
_ROW_OF_BLOCKS = re.compile(r"\[[^\[\]]*\\q?quad|[\[(][^\[\]()|]*(\\[,;: ]\s*){2}(?!\||\\mid)")
_OLD_FONT = re.compile(r"\{\s*\\(?:rm|it|sf|cal)\b\s*")
_FONT_IN_WORD = re.compile(r"(?<=\\operatorname\{)\\[a-z]+\s*\{(\w)\}")
_OBJECTIVE = re.compile(
    r"(?:\\arg\s*)?(?:\\(?:min|max)|\\[a-z*]+\{arg[^{}]*\})\s*"
    r"(?:_\s*(?:\{(?:[^{}]|\{[^{}]*\})*\}|\\?\w+))?"
)
# The size in X_{n \times k}, or a label of bookdown.
_ANNOTATION = re.compile(r"(?<!1)(?<!1\})_\s*\{[^{}]*\\times[^{}]*\}|\(\\#eq.*")
_GRADIENT = re.compile(r"\\nabla\s*_\s*(\\[A-Za-z]+|\w|\{(?:[^{}]|\{[^{}]*\})*\})")
_CALL = r"\s*(?=[^_(\s][^(]{0,20}\(([^(),]+?)(?:\\right)?\))"  # J(w), with w as its group
_OF_ARGUMENT = re.compile(r"\\nabla" + _CALL)
_BARE_GRADIENT = re.compile(r"^\\nabla(\^\{?2\}?)?\s*\\?[A-Za-z]+$")  # ∇J, for ∇J(w)
_HESSIAN = re.compile(r"\\nabla\^\{?2\}?" + _CALL)
_PRIMED = re.compile(r"([fgQSLJ])'(\((\\?[A-Za-z]+)\))")  # f′(b)
_DIFFERENTIAL = re.compile(r"frac\{\s*d\s*(\w)\s*\}\{\s*\1\s*\}")  # dy/y
_EITHER_INDEX = re.compile(r"\\sum\s*_\s*\{\s*i\s*\\neq?\s*j\s*\}")
_ORDER = re.compile(r"(?<![A-Za-z\\])[oO]_\{?[pP]\b")
_EXAMPLE = re.compile(r"((?<!_)[xyr]|epsilon)\^\{\(([ij])\)\}(?![_^])")  # x⁽ⁱ⁾, in machine learning
_PENALISED = re.compile(r"(hat\s*(?:\\beta|\{\\beta\}))\((?:k|\\lambda)\)")  # a name to define
_EXTREME = re.compile(r"_\{?\\(min|max)\b\}?")
_GROUP_MEAN = re.compile(r"\\(?:bar|overline)\s*\{?[yY]\}?(?=_\{?[0-9A-MO-Zc])")
_GIVEN_X = re.compile(
    r"(?:\\mid|\\vert|(?<!\\)\|)\s*(?:\\[a-z]+\s*)?\{?[xX][^|()\]]*(?<!\\})$"
)  # before a law
_TRANSPOSE = re.compile(r"'|\^\s*\{?\s*(?:T|\\top|\\prime|\\intercal)")
_SIGMA = re.compile(r"\\Sigma(?![a-z]|[^=+]*?_\s*\{?[ijt]\b)")  # with no index after it
_ENOUGH = 5000  # characters of a chain, to tell what kind it is
_LONGEST_VARIABLE = 12  # lexemes before the bar of a condition, as in a bold β̂
_GENERALISED = re.compile(r"\^\s*-\s*[^\d\s]")
_INNER_PRODUCT = re.compile(r"\\langle([^,]+?),((?:(?!\\langle)[^,])+?)(?:\\right)?\\rangle")
_SYMBOLIC_LABEL = re.compile(r"([_^])(?:\\(perp|dagger)\b|\+)")  # as in P^⊥ and β̂₊
_BLOCK_OF_INVERSE = re.compile(r"([A-Z]\}?|\\Sigma|\\Omega)\^\{([012]{2})\}(?!_)")  # as A¹² is
_OPEN_INTERVAL = re.compile(r"^(?:\\left)?\][^,]+,|,[^,]+\[$")  # ]0, 1], as the French write it
_IN_NUMBER = re.compile(r"\d(?:,\d|\.\\(?:overline|bar|dot))")


@dataclass(eq=False)
class Side:
    formula: MathSpan
    lexemes: list[Lexeme]
    relation: Lexeme | None = None  # to the side before
    stray: Lexeme | None = None  # a bracket without a partner
    has_other_prime: bool = False  # one that marks another variable

    @cached_property
    def _pieces(self) -> list[str]:
        return typed(self.lexemes)

    @cached_property
    def text(self) -> str:
        return _FONT_IN_WORD.sub(r"\1", _OLD_FONT.sub(r"\\mathrm{", "".join(self._pieces)))

    @cached_property
    def _parsed(self) -> Node | SymregError:
        return syntax(self.text)

    @property
    def tree(self) -> Node | str:
        """The syntax, or why there is none."""
        return "its prime is no transpose" if self.has_other_prime else _or_reason(self._parsed)

    @property
    def objective(self) -> Node | str:
        """The S(a, b) in min S(a, b)."""
        prefix = _OBJECTIVE.match(self.text)
        return _or_reason(syntax(self.text[prefix.end() :])) if prefix else self.tree

    @property
    def stray_bracket(self) -> Lexeme | None:
        """Not one whose partner is in the prose, nor one in code between dollar signs."""
        stray, formula = self.stray, self.formula
        if stray is None or stray.text not in "()[]" or not isinstance(self._parsed, BracketError):
            return None
        if self.text.count("(") == self.text.count(")") and stray.text in "()":
            return None  # its partner is outside the braces of a font
        if _OPEN_INTERVAL.search(self.text) or _has_partner_in_words(stray, formula):
            return None
        outside = formula.after if stray.text in "([" else formula.context.rpartition("\n")[2]
        is_inside = outside.count("(") == outside.count(")") and re.search(r"[\\^_]", self.text)
        return stray if formula.display or is_inside else None

    @property
    def operator(self) -> str:
        """The relation to the side before."""
        return RELATIONS[self.relation.text] if self.relation else ""

    @property
    def line(self) -> int:
        return self.formula.page.line(self.offset())

    def offset(self, at: int = 0) -> int:
        """The place on the page of a place in `text`."""
        for lexeme, piece in zip(self.lexemes, self._pieces, strict=True):
            if (at := at - len(piece)) < 0:
                return lexeme.start
        last = self.lexemes[-1] if self.lexemes else self.relation
        return last.start if last else self.formula.start


@dataclass(eq=False)
class RelationChain:
    sides: list[Side]
    follows: bool  # whether another chain of its formula comes before it
    lead: str  # the words in the formula, or the arrow, that come just before it
    trail: str = ""  # those that come just after it

    @property
    def formula(self) -> MathSpan:
        return self.sides[0].formula

    @property
    def says_something(self) -> bool:
        """Whether it is more than an expression, or the i = 1 of i = 1, ..., n."""
        return len(self.sides) > 1 and self.sides[0].text not in ("i", "j")

    @property
    def is_expression(self) -> bool:
        """Whether it is a display with no relation."""
        return self.formula.display and len(self.sides) == 1 and bool(self.sides[0].lexemes)

    @cached_property
    def text(self) -> str:
        return " = ".join(side.text for side in self.sides)[:_ENOUGH]


def _has_partner_in_words(stray: Lexeme, formula: MathSpan) -> bool:
    r"""As in \text{(only if } y = 0)."""
    words = "".join(
        each.text for row in rows(formula.lexemes) for each in row if each.text.startswith(PROSE)
    )
    surplus = words.count("(") - words.count(")")
    return stray.text in "()" and surplus != 0 and (surplus > 0) == (stray.text == ")")


def syntax(text: str) -> Node | SymregError:
    """What only annotates a side is blanked, so that places in the text stay right."""
    if CODE in text:
        return SymregError("it holds the result of code")
    if _ROW_OF_BLOCKS.search(text):
        return SymregError("blocks are read only in a bmatrix")
    if _DIFFERENTIAL.search(text):
        return SymregError("a differential is not read")
    if _EITHER_INDEX.search(text):
        return SymregError("a sum over i ≠ j may run over either index")
    if _ORDER.search(text):
        return SymregError("an order of magnitude is not read")
    if _GENERALISED.search(text):
        return SymregError("a generalised inverse is not read")
    if not text:
        return SymregError("one side is words, or is missing")
    text = _SYMBOLIC_LABEL.sub(lambda found: f"{found[1]}{{{found[2] or 'plus'}}}", text)
    text = _INNER_PRODUCT.sub(r"((\1)^\\top(\2))", text)
    text = _BLOCK_OF_INVERSE.sub(r"\1_{inv\2}", text)
    text = _PENALISED.sub(r"\1_{ridge}", text)
    text = _GROUP_MEAN.sub(rf"\\text{{{GROUP_MEAN}}}", text)
    text = _EXTREME.sub(r"_{\1}", _EXAMPLE.sub(r"\1_{ \2 }", text))
    if _TRANSPOSE.search(text):
        text = _SIGMA.sub(r"\\bm Σ ", text)
    text = _BARE_GRADIENT.sub(rf"\g<0>(\\text{{{ARGUMENT}}})", text)
    text = text.replace(r"\partial_", r"\nabla_")
    text = _HESSIAN.sub(r"\\frac{\\partial^2}{\\partial \1 \\partial \1'}", text)
    text = _PRIMED.sub(r"\\frac{\\partial \1\2}{\\partial \3}", text)
    for gradient in (_GRADIENT, _OF_ARGUMENT):
        text = gradient.sub(r"\\frac\\partial{\\partial \1}", text)
    try:
        text = _ANNOTATION.sub(lambda found: blank(found[0]), text)
        return parse(_GIVEN_X.sub("", text), EXTENSIONS)
    except SymregError as error:
        return error


def _or_reason(parsed: Node | SymregError) -> Node | str:
    return parsed if isinstance(parsed, Node) else getattr(parsed, "reason", str(parsed))


def chains(
    formula: MathSpan, unfinished: RelationChain | None
) -> tuple[list[RelationChain], RelationChain | None]:
    """The chains that start in a formula, and the one that a further row would continue."""
    found: list[RelationChain] = []
    main = None if re.search(r"\w", _MARKUP.sub("", formula.before)) else unfinished
    lead = ""
    for row in rows(formula.lexemes):
        first = True  # what comes later in a row is an aside, unless an arrow leads to it
        for piece in _pieces(formula, row):
            if isinstance(piece, str):
                lead += f" {piece} "
                if found and found[-1].trail.count(" ") < 20:
                    found[-1].trail += f" {piece} "
                first = bool(_ARROW.fullmatch(piece)) or (first and row[0].text.startswith(PROSE))
                continue
            if len(piece) == 1 and piece[0].text.startswith("H_"):
                lead += f" {piece[0].text} "
                continue
            if main and first and content(piece[0].lexemes)[:1] in ([], ["+"]):
                last = main.sides[-1]
                main.sides[-1:] = [
                    replace(last, lexemes=last.lexemes + piece[0].lexemes),
                    *piece[1:],
                ]
            else:
                found.append(RelationChain(piece, bool(found), lead))
                main = found[-1] if first else main
            lead, first = "", False
    if found:
        found[-1].trail += formula.after
    if (
        len(found) == 1
        and not found[0].sides[1:]
        and (words := formula.before.rstrip()).endswith("=")
    ):
        at = formula.start - len(formula.before) + len(words)  # as in Var($b$) = $c$
        right = replace(found[0].sides[0], relation=Lexeme("=", at - 1, at))
        found[0].sides = [Side(formula, []), right]
    return found, main


def _pieces(formula: MathSpan, row: Row) -> Iterator[list[Side] | str]:
    """The statements of a row, and the words and arrows between them."""
    depths, strays = pair_brackets(meanings(row))
    marks = [at for at, each in enumerate(row) if content([each])]
    sides = [Side(formula, [])]
    for at, lexeme in enumerate(row):
        text = lexeme.text
        if text in GAPS and not depths[at]:
            after = bisect(marks, at)
            between = 0 < after < len(marks)
            neighbours = {row[marks[after - 1]].text, row[marks[after]].text} if between else {"="}
            breaks = not any(each in RELATIONS or each in OPERATORS for each in neighbours)
            if breaks and text != "&" and sides[1:]:
                breaks = not _is_factor(content(row[at : at + _ENOUGH]))
        else:
            is_listing = text == "," and _is_conditioned(sides)
            breaks = not (depths[at] or is_listing) and _breaks(row, at, bool(strays))
        if breaks:
            yield from _finished(sides)
            yield text.removeprefix(PROSE) if text not in GAPS else ""
            sides = [Side(formula, [])]
        elif text in RELATIONS and not depths[at]:
            sides.append(Side(formula, [], lexeme))
        elif text != "&":
            sides[-1].lexemes.append(lexeme)
            sides[-1].stray = lexeme if at in strays else sides[-1].stray
    yield from _finished(sides)


def _is_factor(rest: list[str]) -> bool:
    """Whether the end of a row goes on with a product of matrices, and is no remark on it."""
    is_statement = any(x in RELATIONS or x in _BREAKS or x.startswith(PROSE) for x in rest)
    return not is_statement and rest[:1] != ["("] and bool(_TRANSPOSE.search("".join(rest)))


def _is_conditioned(sides: list[Side]) -> bool:
    """Whether a comma would go on with the condition of y | X, β ∼ N(Xβ, σ²I)."""
    bars = [x for x in sides[0].lexemes[:_LONGEST_VARIABLE] if x.text in ("|", r"\mid")]
    return not sides[1:] and len(bars) == 1


def _breaks(row: Row, at: int, unbalanced: bool) -> bool:
    text = row[at].text
    around = "".join(each.text[:9] for each in row[max(0, at - 1) : at + 2]) if text in ",." else ""
    if text == ",":
        return not (unbalanced or _IN_NUMBER.match(around))
    if text == ".":  # a full stop, unless it is in a number or in ...
        return not (_IN_NUMBER.match(around) or re.search(r"\.[\d.]", around))
    return text in _BREAKS or bool(_ARROW.fullmatch(text)) or text.startswith(PROSE)


def _finished(sides: list[Side]) -> Iterator[list[Side]]:
    for side in sides:
        kept = [at for at, each in enumerate(side.lexemes) if content([each]) and each.text != ","]
        side.lexemes = side.lexemes[kept[0] : kept[-1] + 1] if kept else []
    if sides[1:] or sides[0].lexemes:
        yield sides
