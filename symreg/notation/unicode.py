"""Terms as one line of Unicode, for a terminal."""

from collections.abc import Sequence
from typing import ClassVar

from symreg.kernel.terms import (
    ONE,
    Add,
    Derivative,
    Div,
    Fold,
    Mul,
    N,
    Name,
    Neg,
    Number,
    Relation,
    Sum,
    Term,
)
from symreg.notation.characters import (
    ACCENTS,
    ELLIPSIS,
    PAIR,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    WORD,
    printable,
)
from symreg.notation.printer import Printer, arrange, is_letter, is_name, runs_on


def unicode(term: Term | Relation) -> str:
    return PRINTER.show(term)


class UnicodePrinter(Printer):
    minus, times, partial, given = "−", "·", "∂", "|"
    prime = "′"
    relations: ClassVar = {"!=": "≠", "<=": "≤", ">=": "≥", "→d": "→ᵈ"} | {
        sign: sign for sign in "=<>⪰≻⪯≺∼∈⊥"
    }
    stacks_fractions = False

    def name(self, name: Name, sub: str = "", sup: str = "") -> str:
        text = name.base if WORD.fullmatch(name.base) or name.base == ELLIPSIS else f"`{name.base}`"
        if name.accent:
            text = text + ACCENTS[name.accent] if len(text) == 1 else f"{name.accent}({text})"
        subs = ",".join(filter(None, [name.sub, sub]))
        if PAIR.fullmatch(pair := f"{text}_{subs}") and not set(subs) <= SUBSCRIPTS.keys():
            text, subs = pair, ""
        return printable(text + self.scripts(subs, name.sup or sup))

    def mean(self, operand: Term, name: Name, sub: str, sup: str) -> str:
        shown = self.show(operand)
        text = (
            shown + ACCENTS["bar"] if is_letter(operand) and len(shown) == 1 else f"mean({shown})"
        )
        return text + self.scripts(name.sub + sub, sup)

    def operator(self, word: str) -> str:
        return word

    def enclose(self, text: str, brackets: str = "()") -> str:
        return brackets[0] + text + brackets[1]

    def scripts(self, sub: str, sup: str) -> str:
        return _script("_", sub, SUBSCRIPTS) + _script("^", sup, SUPERSCRIPTS)

    def fraction(self, numerator: Term, denominator: Term) -> str:
        top = arrange(numerator)
        last = top.factors[-1] if isinstance(top, Mul) else top
        shown = self.bracketed(top, Add, Neg, Div, Derivative, *[type(top)] * runs_on(last))
        return f"{shown}/{self.bracketed(denominator, Add, Neg, Mul, Div, Fold, Derivative)}"

    def rate(self, top: str, bottom: Sequence[str]) -> str:
        return self.enclose(f"{top}/{self.enclose(' '.join(bottom)) if bottom[1:] else bottom[0]}")

    def root(self, operand: Term) -> str:
        shown = self.show(operand)
        is_tight = (is_name(operand) or isinstance(operand, Number)) and "(" not in shown
        return "√" + (shown if is_tight else f"({shown})")

    def fold_sign(self, fold: Fold, lower: str, upper: str) -> str:
        sign = "Σ" if isinstance(fold, Sum) else "Π"
        if (fold.lower, fold.upper, fold.skip) == (ONE, N, None):
            return sign + self.scripts(self.show(fold.index), "")
        return sign + self.scripts(lower, upper)

    def formula(self, label: str) -> str:
        return printable(f"[{label}]")

    def blocks(self, rows: Sequence[Sequence[str]]) -> str:
        return "[" + "; ".join(", ".join(row) for row in rows) + "]"


def _script(mark: str, text: str, small: dict[str, str]) -> str:
    tight = text.replace(" ", "")
    if all(character in small for character in tight):
        return "".join(small[character] for character in tight)
    return mark + (text if len(text) == 1 else f"{{{text}}}")


PRINTER = UnicodePrinter()
