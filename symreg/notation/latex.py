"""Terms as LaTeX mathematics. It needs amsmath and nothing else."""

import re
from collections.abc import Sequence
from typing import ClassVar

from symreg.kernel.terms import Fold, Name, Relation, Sum, Term
from symreg.notation.characters import ELLIPSIS, GREEK, escape_name
from symreg.notation.printer import Printer, is_letter

_TALL = re.compile(r"\\(frac|sum|prod|begin)(?![a-z])")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")
_BRACKETS = {"‖": r"\|", "{": r"\{", "}": r"\}"}
_FORMULA_PIECE = re.compile(r"`[^`]*`|[\w.]+|\*\*|\S")
_IN_FORMULAS = {"~": r"\sim", "|": r"\mid", **{sign: sign for sign in ("**", *"+-*/:()")}}


def latex(term: Term | Relation) -> str:
    return PRINTER.show(term)


class LatexPrinter(Printer):
    minus, times, partial, given = "-", r"\cdot", r"\partial", r"\mid"
    prime = "'"
    relations: ClassVar = {
        "=": "=",
        "!=": r"\ne",
        "<": "<",
        "<=": r"\le",
        ">": ">",
        ">=": r"\ge",
        "⪰": r"\succeq",
        "≻": r"\succ",
        "⪯": r"\preceq",
        "≺": r"\prec",
        "∼": r"\sim",
        "→d": r"\xrightarrow{d}",
        "∈": r"\in",
        "⊥": r"\perp",
    }
    stacks_fractions = True

    def name(self, name: Name, sub: str = "", sup: str = "") -> str:
        text = _word(name.base)
        if name.accent:
            wide = {"bar": "overline"}.get(name.accent, f"wide{name.accent}")
            text = f"\\{wide if len(name.base) > 1 else name.accent}{{{text}}}"
        subs = ",".join(filter(None, [_label(name.sub), sub]))
        return text + self.scripts(subs, _label(name.sup) or sup)

    def mean(self, operand: Term, name: Name, sub: str, sup: str) -> str:
        bar = "bar" if is_letter(operand) else "overline"
        return f"\\{bar}{{{self.show(operand)}}}" + self.scripts(_label(name.sub) + sub, sup)

    def operator(self, word: str) -> str:
        return {"E": "E", "ln": r"\ln", "exp": r"\exp"}.get(word) or f"\\operatorname{{{word}}}"

    def enclose(self, text: str, brackets: str = "()") -> str:
        left, right = (_BRACKETS.get(bracket, bracket) for bracket in brackets)
        if _TALL.search(text) or (left == right and "|" in text):
            return f"\\left{left} {text} \\right{right}"
        return f"\\lvert {text} \\rvert" if left == "|" else f"{left}{text}{right}"

    def scripts(self, sub: str, sup: str) -> str:
        marked = (("_", sub), ("^", sup))
        return "".join(m + (s if len(s) == 1 else f"{{{s}}}") for m, s in marked if s)

    def join(self, letters: Sequence[str]) -> str:
        spaced = (f"{text} " if _ENDS_IN_COMMAND.search(text) else text for text in letters)
        return "".join(spaced).rstrip()

    def fraction(self, numerator: Term, denominator: Term) -> str:
        return self.rate(self.show(numerator), [self.show(denominator)])

    def rate(self, top: str, bottom: Sequence[str]) -> str:
        return r"\frac{" + top + "}{" + r" \, ".join(bottom) + "}"

    def root(self, operand: Term) -> str:
        return f"\\sqrt{{{self.show(operand)}}}"

    def fold_sign(self, fold: Fold, lower: str, upper: str) -> str:
        sign = r"\sum" if isinstance(fold, Sum) else r"\prod"
        return f"{sign}_{{{lower}}}" + (f"^{{{upper}}}" if upper else "")

    def formula(self, label: str) -> str:
        pieces = _FORMULA_PIECE.findall(label)
        return (
            "["
            + " ".join(
                _IN_FORMULAS.get(piece)
                or (piece if piece.isascii() and piece.isdecimal() else _word(piece))
                for piece in pieces
            )
            + "]"
        )

    def blocks(self, rows: Sequence[Sequence[str]]) -> str:
        lines = r" \\ ".join(" & ".join(row) for row in rows)
        return rf"\begin{{bmatrix}} {lines} \end{{bmatrix}}"

    def gap(self, left: str, right: str) -> str:
        """Upright words and wide bars would run together with their neighbours."""
        touching = right.startswith((r"\mathrm", r"\overline")) or re.search(
            r"\\mathrm\{\w*\}$", left
        )
        return r" \, " if touching else super().gap(left, right)


def _word(text: str) -> str:
    if text == ELLIPSIS:
        return r"\cdots"
    if text in GREEK:
        return f"\\{GREEK[text]}"
    if len(text) == 1 and text.isascii() and text.isalpha():
        return text
    return f"\\mathrm{{{escape_name(text)}}}"


def _label(text: str) -> str:
    """A script that is part of a name, such as 1, *, adj or α/2,n-2."""
    if not re.fullmatch(r"[\w*/,.+-]*", text) or "_" in text:
        return _word(text)
    words = re.sub(r"[^\W\d]+", lambda word: _word(word[0]) + " " * (word[0] in GREEK), text)
    return words.rstrip()


PRINTER = LatexPrinter()
